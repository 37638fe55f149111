//! The shapes of blocks that passes look for.

use crate::ir::{Block, Constant, ConstantKind, Context, Function, Op, Value};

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

/// Where a branch, switch or `indirectbr` goes if its operand is `constant`.
pub fn taken_on(func: &Function, cx: &Context, branch: Value, constant: &Constant) -> Option<Block> {
    let ConstantKind::Other { text, .. } = &constant.kind else {
        return func.target_for(branch, constant.as_int()?);
    };
    let own_name = &cx.globals[func.global].name;
    let label = text.strip_prefix("blockaddress(@")?.strip_prefix(own_name.as_str())?.strip_prefix(", %")?;
    func.targets(branch)
        .iter()
        .copied()
        .find(|&target| Some(func.block_name(target).as_str()) == label.strip_suffix(')'))
}

/// Whether the edges out of `block` may be led elsewhere. Those of an `indirectbr`, for one, may not.
pub fn has_direct_edges(func: &Function, block: Block) -> bool {
    matches!(func[func.terminator(block)].op, Op::Br | Op::Switch | Op::Invoke)
}

/// Whether an instruction is used only in its block, and by phis on the edges out of it.
pub fn is_local(func: &Function, inst: Value, block: Block) -> bool {
    func.uses(inst).all(|(user, index)| match func[user].op {
        Op::Phi => func.targets(user)[index] == block,
        _ => func.block_of(user) == Some(block),
    })
}

/// The `alloca`s of the entry block.
pub fn entry_slots(func: &Function) -> Vec<Value> {
    func.insts(func.entry()).filter(|&inst| matches!(func[inst].op, Op::Alloca(_))).collect()
}
