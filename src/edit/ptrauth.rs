//! Keeps a call that authenticates its callee indirect, as LLVM requires.

use crate::ir::{Function, Op, Value};

/// Any pass may find out which function such a call names, so this follows the last of them. It puts
/// a cast that changes nothing between the function and the call.
pub fn hide_authenticated_callees(func: &mut Function) {
    let is_exposed = |&inst: &Value| {
        func[inst].call().is_some_and(|site| site.bundles.iter().any(|bundle| bundle.tag == "ptrauth"))
            && func.callee(inst).is_some()
    };
    let calls: Vec<Value> = func.all_insts().filter(is_exposed).collect();
    for call in calls {
        let last = func.operands(call).len() - 1;
        let callee = func.operands(call)[last];
        let ty = func[callee].ty;
        let cast = func.create_before(call, Op::BitCast, ty, &[callee]);
        func.set_operand(call, last, cast);
    }
}
