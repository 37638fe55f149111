//! Removing blocks that cannot be reached, and the phis that this leaves with one value.

use super::edges::{create_terminator, remove_entries, unique};
use crate::analysis::dominators::Dominators;
use crate::ir::{Block, EntitySet, Function, Op, Value};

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
    let mut frontier = Vec::new();
    for &block in &dead {
        frontier.extend(func.successors(block).iter().filter(|&&to| reached.contains(to)));
    }
    let frontier = unique(&frontier);
    for &block in &frontier {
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
    for block in frontier {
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
    let mut others = func.operands(phi).iter().filter(|&&value| value != phi);
    if let Some(&first) = others.next()
        && others.all(|&value| value == first)
    {
        func.replace(phi, first);
    }
}
