//! Removing blocks that cannot be reached and instructions that are not needed.

use smallvec::{SmallVec, smallvec};

use super::edges::remove_entries;
use super::{create_terminator, unique};
use crate::analysis::dominators::Dominators;
use crate::analysis::effects::is_removable;
use crate::ir::{Block, Context, EntitySet, Function, Op, Value};

/// After edges have changed: deletes what was cut off, and brings the dominator tree up to date.
pub fn tidy(func: &mut Function, dom: &mut Dominators) {
    if !dom.is_current(func) {
        dom.refresh(func);
        if func.blocks().any(|block| !dom.is_reachable(block)) {
            remove_unreachable(func);
            dom.follow_removal(func);
        }
    }
}

/// Deletes the blocks that the entry does not reach, then folds the phis that this leaves trivial.
/// A block whose address is taken stays, empty but for an `unreachable`.
pub fn remove_unreachable(func: &mut Function) {
    let mut reached = EntitySet::with_capacity(func.block_bound());
    let mut stack = vec![func.entry()];
    reached.insert(func.entry());
    while let Some(block) = stack.pop() {
        stack.extend(func.successors(block).iter().filter(|&&next| reached.insert(next)));
    }
    let is_emptied = |block: Block| {
        func[block].address_taken && func.first(block).is_some_and(|first| func[first].op == Op::Unreachable)
    };
    let dead: Vec<Block> =
        func.blocks().filter(|&block| !reached.contains(block) && !is_emptied(block)).collect();
    let bereft: Vec<Block> = dead
        .iter()
        .flat_map(|&block| func.successors(block))
        .copied()
        .filter(|&to| reached.contains(to))
        .collect();
    let bereft = unique(&bereft);
    for &block in &bereft {
        remove_entries(func, block, usize::MAX, |from| !reached.contains(from));
    }
    // Predecessors are listed in about the order of their blocks, and are quickest to drop from the end.
    for &block in dead.iter().rev() {
        if func[block].address_taken {
            while let Some(inst) = func.last(block) {
                func.remove(inst);
            }
            let unreachable = create_terminator(func, Op::Unreachable, &[], &[]);
            func.append(unreachable, block);
        } else {
            func.remove_block(block);
        }
    }
    for block in bereft {
        fold_phis(func, block);
    }
}

/// Replaces each phi of a reachable block that has one value, itself aside, by that value.
pub fn fold_phis(func: &mut Function, block: Block) {
    let mut cursor = func.first(block);
    while let Some(phi) = cursor.filter(|&inst| func[inst].op == Op::Phi) {
        cursor = func.next(phi);
        fold_phi(func, phi);
    }
}

/// Replaces a phi that has one value, itself aside, by that value.
pub fn fold_phi(func: &mut Function, phi: Value) {
    let mut others = func.operands(phi).iter().copied().filter(|&value| value != phi);
    let only = others.next().filter(|&first| others.all(|value| value == first));
    drop(others);
    if let Some(value) = only {
        func.replace(phi, value);
    }
}

/// Removes every instruction that no effect depends on, cycles of phis included.
pub fn remove_dead(func: &mut Function, cx: &Context) {
    let mut live = EntitySet::with_capacity(func.value_bound());
    let (mut stack, mut doubtful) = (Vec::new(), Vec::new());
    for inst in func.all_insts() {
        if is_removable(func, cx, inst) {
            doubtful.push(inst);
        } else if live.insert(inst) {
            stack.push(inst);
            while let Some(user) = stack.pop() {
                stack.extend(func.operands(user).iter().filter(|&&operand| live.insert(operand)));
            }
        }
    }
    for inst in doubtful {
        if !live.contains(inst) {
            func.remove(inst);
        }
    }
}

/// The same, near the blocks that have changed since a revision. It finds only small cycles.
pub fn remove_unused_since(func: &mut Function, cx: &Context, revision: u64) {
    let changed = func.blocks().filter(|&block| func.block_revision(block) > revision);
    let is_unused = |&inst: &Value| match func.is_used(inst) {
        true => func[inst].op == Op::Phi && serves_only_itself(func, inst),
        false => is_removable(func, cx, inst),
    };
    let unused: Vec<Value> = changed.flat_map(|block| func.insts(block)).filter(is_unused).collect();
    if unused.iter().any(|&inst| func.is_used(inst)) {
        return remove_dead(func, cx);
    }
    unused.into_iter().for_each(|inst| remove_if_dead(func, cx, inst));
}

/// Whether a few pure instructions, each the only user of the one before, lead back to a phi.
fn serves_only_itself(func: &Function, phi: Value) -> bool {
    let only_user = |&value: &Value| {
        func.sole_user(value).filter(|&user| func[user].op.is_pure() || func[user].op == Op::Phi)
    };
    std::iter::successors(only_user(&phi), only_user).take(8).any(|user| user == phi)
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
