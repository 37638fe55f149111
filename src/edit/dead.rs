//! Removing instructions that are not needed.

use smallvec::{SmallVec, smallvec};

use crate::analysis::effects::is_removable;
use crate::ir::{Context, EntitySet, Function, Op, Value, Work};

/// Removes every instruction that no effect depends on, cycles of phis included.
pub fn remove_dead(func: &mut Function, cx: &Context) {
    let mut live = EntitySet::with_capacity(func.value_bound());
    let (mut stack, mut removable) = (Vec::new(), Vec::new());
    for inst in func.all_insts() {
        if is_removable(func, cx, inst) {
            removable.push(inst);
        } else if live.insert(inst) {
            stack.push(inst);
            while let Some(user) = stack.pop() {
                stack.extend(func.operands(user).iter().filter(|&&operand| live.insert(operand)));
            }
        }
    }
    for inst in removable {
        if !live.contains(inst) {
            func.remove(inst);
        }
    }
}

/// The same, near the blocks that have changed since a revision. It finds only small cycles.
pub fn remove_unused_since(func: &mut Function, cx: &Context, revision: u64) {
    let changed = func.blocks().filter(|&block| func.block_revision(block) > revision);
    let is_unused = |&inst: &Value| match func.is_used(inst) {
        true => func[inst].op == Op::Phi && is_dead_cycle(func, inst),
        false => is_removable(func, cx, inst),
    };
    let unused: Vec<Value> = changed.flat_map(|block| func.insts(block)).filter(is_unused).collect();
    if unused.iter().any(|&inst| func.is_used(inst)) {
        return remove_dead(func, cx);
    }
    unused.into_iter().for_each(|inst| remove_if_dead(func, cx, inst));
}

/// Whether a few pure instructions, each the only user of the one before, lead back to a phi.
fn is_dead_cycle(func: &Function, phi: Value) -> bool {
    let only_user = |&value: &Value| {
        func.sole_user(value).filter(|&user| func[user].op.is_pure() || func[user].op == Op::Phi)
    };
    std::iter::successors(only_user(&phi), only_user).take(Work::FEW).any(|user| user == phi)
}

/// Removes an unused instruction, whatever its effect, and then the operands that nothing else needs.
pub fn remove_with_operands(func: &mut Function, cx: &Context, inst: Value) {
    let operands = SmallVec::<[Value; 6]>::from_slice(func.operands(inst));
    func.remove(inst);
    operands.into_iter().for_each(|operand| remove_if_dead(func, cx, operand));
}

/// Removes `value` if it is an instruction that nothing needs, and then its operands likewise.
pub fn remove_if_dead(func: &mut Function, cx: &Context, value: Value) {
    let mut stack: SmallVec<[Value; 8]> = smallvec![value];
    while let Some(inst) = stack.pop() {
        if func.is_placed(inst) && !func.is_used(inst) && is_removable(func, cx, inst) {
            stack.extend_from_slice(func.operands(inst));
            func.remove(inst);
        }
    }
}
