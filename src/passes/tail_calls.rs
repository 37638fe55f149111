//! `tail-calls`: marks a call that only a return follows as `tail`, so that the back end may jump to the callee.
//!
//! The mark promises that the callee touches no slot of the caller's, so the caller must have none.

use super::Unit;
use crate::analysis::{address, effects};
use crate::ir::{Block, Function, Intrinsic, Op, Tail, Value};

pub fn run(Unit { func, cx, model, journal, .. }: &mut Unit) {
    let permissions = cx.permissions(func.global);
    let is_copy =
        |&param: &Value| address::param_attributes(func, cx, param).is_some_and(|found| found.passes_copy());
    if !model.knows_registers() || permissions.has_hidden_paths() || permissions.is_coroutine() {
        return;
    }
    let is_unmarked = |&call: &Value| {
        use Intrinsic::*;
        func[call].call().is_some_and(|site| site.tail.is_none() && site.bundles.is_empty())
            && matches!(effects::intrinsic(func, cx, call), None | Some(MemCpy | MemMove | MemSet))
    };
    let calls: Vec<Value> =
        func.blocks().filter_map(|block| last_call(func, block)).filter(is_unmarked).collect();
    let has_frame = || {
        func.params().iter().any(is_copy)
            || func.all_insts().any(|inst| {
                matches!(func[inst].op, Op::Alloca(_))
                    || effects::intrinsic(func, cx, inst) == Some(Intrinsic::Other)
            })
    };
    if calls.is_empty() || has_frame() {
        return;
    }
    for call in calls {
        if journal.may_step()
            && let Some(site) = func[call].call_mut()
        {
            site.tail = Some(Tail::May);
            journal.note("tail-calls/mark", || "marked a call as `tail`".into());
        }
    }
}

/// The call that `block` ends with, if the function then returns its result, or nothing.
pub(super) fn last_call(func: &Function, block: Block) -> Option<Value> {
    let end = func.terminator(block);
    let call = func.previous(end).filter(|&call| func[call].op == Op::Call)?;
    let exit = match (func[end].op, func.targets(end)) {
        (Op::Br, &[next]) => func.insertion_point(next)?,
        _ => end,
    };
    let gives_result = |&result: &Value| {
        result == call || func[result].op == Op::Phi && func.users(call).eq([result]) && exit != end
    };
    (func[exit].op == Op::Ret && func.operands(exit).iter().all(gives_result)).then_some(call)
}
