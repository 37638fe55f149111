//! `libcalls`: folds calls of the C library and of intrinsics on constant data, and removes allocations that nothing reads.
//!
//! It terminates because each step removes a call.

mod allocations;
mod builtin;
mod intrinsics;
mod letters;
mod sizes;
mod strings;

use self::builtin::{is_plain, library_call};
use super::Unit;
use crate::analysis::effects;
use crate::edit;
use crate::ir::{ConstantKind, Intrinsic};

pub fn run(Unit { func, cx, journal, .. }: &mut Unit) {
    let mut calls = Vec::new();
    for (constant, value) in func.constants() {
        let ConstantKind::Global(callee) = constant.kind else { continue };
        let kind = match cx.behavior(callee).intrinsic {
            Some(Intrinsic::Other) if let Some(kind) = intrinsics::kind(&cx.globals[callee].name) => {
                Some(kind)
            }
            Some(Intrinsic::ObjectSize) => None,
            None if cx.library(callee).is_some() => None,
            _ => continue,
        };
        calls.extend(func.users(value).map(|call| (call, callee, kind)));
    }
    for (call, callee, kind) in calls {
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
            None if let Some(kind) = kind
                && is_plain(func, cx, call) =>
            {
                intrinsics::fold(func, cx, call, kind)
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
