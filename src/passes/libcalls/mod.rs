//! `libcalls`: folds calls of the C library and of intrinsics on constant data, and removes allocations that nothing reads.
//!
//! It terminates because each step removes a call.

mod allocations;
mod intrinsics;
mod letters;
mod sizes;
mod strings;

use super::Unit;
use crate::analysis::{effects, motion};
use crate::edit;
use crate::ir::{Attribute, ConstantKind, Context, Function, Intrinsic, Library, Op, Value};

pub fn run(Unit { func, cx, journal, .. }: &mut Unit) {
    let mut calls = Vec::new();
    for (constant, value) in func.constants() {
        if let ConstantKind::Global(callee) = constant.kind
            && match cx.behavior(callee).intrinsic {
                Some(Intrinsic::Other) => intrinsics::kind(&cx.globals[callee].name).is_some(),
                Some(known) => known == Intrinsic::ObjectSize,
                None => cx.library(callee).is_some(),
            }
        {
            calls.extend(func.users(value).map(|call| (call, callee)));
        }
    }
    for (call, callee) in calls {
        if !func.is_placed(call) || !journal.may_step() || func.callee(call) != Some(callee) {
            continue;
        }
        let (name, function) = (&cx.globals[callee].name, library_call(func, cx, call));
        let folded = match function {
            Some(function) => {
                strings::fold(func, cx, call, function).or_else(|| letters::fold(func, cx, call, function))
            }
            None if effects::intrinsic(func, cx, call) == Some(Intrinsic::ObjectSize) => {
                sizes::fold(func, cx, call)
            }
            None if is_plain(func, cx, call) => {
                intrinsics::kind(name).and_then(|kind| intrinsics::fold(func, cx, call, kind))
            }
            None => None,
        };
        if let Some(value) = folded {
            journal.note("libcalls/fold", || format!("folded a call of @{name}"));
            func.replace_all_uses(call, value);
            edit::remove_with_operands(func, cx, call);
        } else if function.is_some_and(|function| allocations::remove(func, cx, call, function)) {
            journal.note("libcalls/allocation", || format!("removed a needless call of @{name}"));
        }
    }
}

/// Whether `call` has the type of its callee, and nothing depends on its being a call.
fn is_plain(func: &Function, cx: &Context, call: Value) -> bool {
    let parts = func[call].call().zip(func.callee(call).and_then(|callee| cx.signature(callee)));
    func[call].op == Op::Call
        && !motion::is_must_tail(func, call)
        && parts.is_some_and(|(site, callee)| {
            (site.ty, &site.convention) == (callee.ty, &callee.convention) && site.bundles.is_empty()
        })
}

/// The function of the library that `call` is a plain call of, if it may be taken for that.
fn library_call<'a>(func: &Function, cx: &'a Context, call: Value) -> Option<Library<'a>> {
    let (site, callee) = (func[call].call()?, func.callee(call)?);
    let signature = cx.signature(callee)?;
    let says = |attributes, keyword: &str| {
        cx.expand(attributes).any(|found| matches!(found, Attribute::Word(word) if word == keyword))
    };
    let is_refused = says(&site.attributes, "nobuiltin") || says(&signature.attributes, "nobuiltin");
    let is_builtin = is_plain(func, cx, call)
        && (says(&site.attributes, "builtin") || !is_refused && cx.allows_builtin(func.global, callee));
    if is_builtin { cx.library(callee) } else { None }
}
