//! An allocation that is only written, freed and tested for null need not happen.

use super::builtin::library_call;
use crate::analysis::promises::{argument_attributes, null_is_invalid};
use crate::analysis::transfer::Transfer;
use crate::analysis::walker::{Role, Walker};
use crate::edit;
use crate::ir::{Constant, Context, Function, Int, Library, Op, Predicate, Value};

/// Removes a call that frees null, or an allocation with all its uses. Returns whether it did.
pub fn remove(func: &mut Function, cx: &Context, call: Value, function: Library) -> bool {
    let is_null = |value: Value| {
        func.constant(value).is_some_and(Constant::is_zero) && null_is_invalid(func, cx, value)
    };
    let uses = match function {
        Library::Free(_, index) if is_null(func.arguments(call)[index]) => Some(Vec::new()),
        Library::Allocate(family) => idle_uses(func, cx, call, family),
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

/// Whether an allocation may be taken to succeed. It must fail on an alignment that is no power of two.
fn may_succeed(func: &Function, cx: &Context, allocation: Value) -> bool {
    func.arguments(allocation).iter().enumerate().all(|(index, &argument)| {
        func.int(argument).is_some_and(Int::is_power_of_two)
            || !argument_attributes(func, cx, allocation, index).any(|found| found.keyword() == "allocalign")
    })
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
                    && may_succeed(func, cx, allocation)
                    && found.offset == Some(0)
                    && matches!(func[user].op, Op::ICmp(predicate) if predicate.is_equality())
            }
            Role::Argument(Transfer::TO) if Transfer::of(func, cx, user).is_some() => true,
            Role::Argument(index) => library_call(func, cx, user) == Some(Library::Free(family, index)),
            _ => false,
        }
    });
    is_idle.then_some(uses)
}
