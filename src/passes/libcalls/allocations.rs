//! An allocation that is only written, freed and tested for null need not happen.

use super::is_builtin;
use crate::analysis::transfer::Transfer;
use crate::analysis::walker::{Role, Walker};
use crate::edit;
use crate::ir::{Attribute, Constant, Context, Function, Global, Int, Op, Predicate, Value};

#[derive(PartialEq)]
enum Duty {
    Allocate,
    Free,
}

/// What a function does, and in which family of allocators.
fn duty(cx: &Context, function: Global) -> Option<(Duty, &str)> {
    match cx.globals[function].name.as_str() {
        "malloc" | "calloc" => return Some((Duty::Allocate, "malloc")),
        "free" => return Some((Duty::Free, "malloc")),
        "_Znwm" | "_Znwj" => return Some((Duty::Allocate, "_Znwm")),
        "_Znam" | "_Znaj" => return Some((Duty::Allocate, "_Znam")),
        "_ZdlPv" | "_ZdlPvm" | "_ZdlPvj" => return Some((Duty::Free, "_Znwm")),
        "_ZdaPv" | "_ZdaPvm" | "_ZdaPvj" => return Some((Duty::Free, "_Znam")),
        // It fails on an alignment that is no power of two.
        "aligned_alloc" | "memalign" => return None,
        _ => {}
    }
    let (mut duty, mut family) = (None, None);
    for attribute in cx.expand(&cx.signature(function)?.attributes) {
        match attribute {
            Attribute::Applied(word, kinds) if word == "allockind" && !kinds.contains("realloc") => {
                duty = Some(if kinds.contains("free") { Duty::Free } else { Duty::Allocate });
            }
            Attribute::Pair(key, value) if key == "alloc-family" => family = value.as_deref(),
            _ => {}
        }
    }
    duty.zip(family)
}

pub fn knows(cx: &Context, function: Global) -> bool {
    duty(cx, function).is_some()
}

/// Removes a call that frees null, or an allocation with all its uses. Returns whether it did.
pub fn remove(func: &mut Function, cx: &Context, call: Value, callee: Global) -> bool {
    let is_null = |value: Value| func.constant(value).is_some_and(Constant::is_zero);
    let uses = match duty(cx, callee) {
        Some((Duty::Free, _))
            if !func.is_used(call)
                && freed(func, call).is_some_and(|index| is_null(func.arguments(call)[index])) =>
        {
            Some(Vec::new())
        }
        Some((Duty::Allocate, family)) if func[call].ty.is_ptr() => idle_uses(func, cx, call, family),
        _ => None,
    };
    let Some(uses) = uses else { return false };
    for &user in &uses {
        if let Op::ICmp(predicate) = func[user].op {
            let outcome = func.intern(Constant::int(Int::bool(predicate == Predicate::Ne)));
            func.replace_all_uses(user, outcome);
        }
        func.remove(user);
    }
    edit::remove_with_operands(func, cx, call);
    true
}

/// The index of the only pointer among the arguments.
fn freed(func: &Function, call: Value) -> Option<usize> {
    let mut pointers =
        (0..func.arguments(call).len()).filter(|&index| func[func.arguments(call)[index]].ty.is_ptr());
    pointers.next().filter(|_| pointers.next().is_none())
}

/// All that uses an allocation, if none of it reads the memory or lets the address out.
fn idle_uses(func: &Function, cx: &Context, allocation: Value, family: &str) -> Option<Vec<Value>> {
    let mut uses = Vec::new();
    let is_idle = Walker::default().all(func, cx, allocation, |found| {
        let user = found.user;
        uses.push(user);
        match found.role {
            Role::Derive => true,
            Role::Store => func[user].is_simple_access(),
            Role::Compare => {
                let has_null = func
                    .operands(user)
                    .iter()
                    .any(|&side| func.constant(side).is_some_and(Constant::is_zero));
                has_null
                    && found.offset == Some(0)
                    && matches!(func[user].op, Op::ICmp(predicate) if predicate.is_equality())
            }
            Role::Argument(Transfer::TO) if Transfer::of(func, cx, user).is_some() => true,
            Role::Argument(index) => func.callee(user).is_some_and(|callee| {
                duty(cx, callee) == Some((Duty::Free, family))
                    && is_builtin(func, cx, user, callee)
                    && freed(func, user) == Some(index)
                    && !func.is_used(user)
            }),
            _ => false,
        }
    });
    is_idle.then_some(uses)
}
