//! The shapes of blocks that the steps look for.

use crate::ir::{Block, Function, Op, Value};

/// The target of the plain branch that ends `block`.
#[inline]
pub fn jump_target(func: &Function, block: Block) -> Option<Block> {
    let terminator = func.terminator(block);
    if let (Op::Br, &[target]) = (func[terminator].op, func.targets(terminator)) {
        Some(target)
    } else {
        None
    }
}

/// The condition of the branch that ends `block`, and its targets for true and false.
#[inline]
pub fn conditional(func: &Function, block: Block) -> Option<(Value, [Block; 2])> {
    let (&[yes, no], terminator) = (func.successors(block), func.terminator(block)) else { return None };
    (func[terminator].op == Op::Br).then(|| (func.operands(terminator)[0], [yes, no]))
}

/// The instructions of a block but its phis and its terminator.
pub fn body(func: &Function, block: Block) -> impl Iterator<Item = Value> {
    func.insts(block)
        .skip_while(|&inst| func[inst].op == Op::Phi)
        .take_while(|&inst| func.next(inst).is_some())
}

/// Whether `block` has no phis, and can be reached from `from` alone.
pub fn belongs_to(func: &Function, block: Block, from: Block) -> bool {
    block != from
        && !func[block].address_taken
        && func.predecessors(block).iter().all(|&predecessor| predecessor == from)
        && func.phis(block).next().is_none()
}

/// Whether entering `block` is undefined behaviour at once.
pub fn is_undefined(func: &Function, block: Block) -> bool {
    func[func.terminator(block)].op == Op::Unreachable && body(func, block).next().is_none()
}
