//! `libcalls`: folds calls of the C library on constant data, and removes allocations that nothing reads.
//!
//! It terminates because each step removes a call.

mod allocations;
mod strings;

use super::Unit;
use crate::analysis::effects;
use crate::edit;
use crate::ir::{ConstantKind, Context, Function, Global, Linkage, Op, Tail, Value};

pub fn run(Unit { func, cx, journal, .. }: &mut Unit) {
    let mut calls = Vec::new();
    for (constant, value) in func.constants() {
        if let ConstantKind::Global(callee) = constant.kind
            && cx.signature(callee).is_some_and(|signature| !signature.defined)
            && (strings::knows(&cx.globals[callee].name) || allocations::knows(cx, callee))
        {
            calls.extend(func.users(value).map(|call| (call, callee)));
        }
    }
    for (call, callee) in calls {
        if !func.is_placed(call) || !journal.may_step() || !is_builtin(func, cx, call, callee) {
            continue;
        }
        let name = &cx.globals[callee].name;
        if let Some(value) = strings::fold(func, cx, call, name) {
            journal.note("libcalls/fold", || format!("folded a call of @{name}"));
            func.replace_all_uses(call, value);
            edit::remove_with_operands(func, cx, call);
        } else if allocations::remove(func, cx, call, callee) {
            journal.note("libcalls/allocation", || format!("removed a needless call of @{name}"));
        }
    }
}

/// Whether `call` is a plain call of `callee`, and may be taken to do what the library's function does.
fn is_builtin(func: &Function, cx: &Context, call: Value, callee: Global) -> bool {
    let (Some(site), Some(signature)) = (func[call].call(), cx.signature(callee)) else { return false };
    let name = &cx.globals[callee].name;
    let is_refused = || {
        effects::call_has(func, cx, call, "nobuiltin")
            || cx.has_attribute(func.global, "no-builtins")
            || cx.has_attribute(func.global, &format!("no-builtin-{name}"))
    };
    func[call].op == Op::Call
        && func.callee(call) == Some(callee)
        && cx.globals[callee].linkage == Linkage::External
        && (site.ty, &site.convention) == (signature.ty, &signature.convention)
        && site.tail != Some(Tail::Must)
        && site.bundles.is_empty()
        && (effects::call_has(func, cx, call, "builtin") || !is_refused())
}
