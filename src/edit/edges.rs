//! Adding, removing and redirecting edges.

use smallvec::SmallVec;

use super::dead::remove_if_dead;
use super::loop_hints::{LOOP, set_loop, shared_loop};
use super::records::hand_back_records;
use crate::ir::{Block, Constant, Context, Function, Op, Type, Value, Work};

/// Values side by side, such as one for each phi of a block.
pub type Row = SmallVec<[Value; 4]>;

/// These blocks, each once, in the order of their numbers.
pub fn unique(blocks: &[Block]) -> SmallVec<[Block; 8]> {
    let mut blocks = SmallVec::from_slice(blocks);
    blocks.sort_unstable();
    blocks.dedup();
    blocks
}

/// What the phis of `to` take on the edges from `from`.
pub fn values_from(func: &Function, from: Block, to: Block) -> Row {
    let mut row = Row::new();
    for phi in func.phis(to) {
        row.push(func.incoming(phi, from).expect("a phi has an entry for each edge"));
    }
    row
}

/// [`values_from`] for all predecessors of one block at once, in linear time.
pub struct Arrivals {
    predecessors: SmallVec<[Block; 8]>,
    width: usize,
    values: SmallVec<[Value; 16]>,
}

impl Arrivals {
    pub fn new(func: &Function, block: Block) -> Arrivals {
        let (predecessors, width) = (unique(func.predecessors(block)), func.phis(block).count());
        func.work().spend(func.predecessors(block).len());
        let mut values = SmallVec::from_elem(func.terminator(block), predecessors.len() * width);
        for (column, phi) in func.phis(block).enumerate() {
            for (value, from) in func.entries(phi) {
                let row = predecessors.binary_search(&from).expect("a phi has entries for edges only");
                values[row * width + column] = value;
            }
        }
        Arrivals { predecessors, width, values }
    }

    /// Each once.
    pub fn predecessors(&self) -> &[Block] {
        &self.predecessors
    }

    /// One value for each phi, or nothing if `from` is no predecessor.
    pub fn get(&self, from: Block) -> Option<&[Value]> {
        let row = self.predecessors.binary_search(&from).ok()?;
        Some(&self.values[row * self.width..][..self.width])
    }
}

/// A terminator without a result, not yet in a block.
pub fn create_terminator(func: &mut Function, op: Op, operands: &[Value], targets: &[Block]) -> Value {
    let terminator = func.create(op, Type::void(), operands);
    for &target in targets {
        func.push_target(terminator, target);
    }
    terminator
}

/// Ends `block` in `new`, which takes over the source location, and the loop metadata unless an edge goes.
///
/// A target of `new` that has phis must be a successor already.
pub fn replace_terminator(func: &mut Function, block: Block, new: Value) {
    replace_terminator_with(func, block, new, |func, to| values_from(func, block, to));
}

/// The same for any targets. `row` says what a target's phis take on the new edges.
pub fn replace_terminator_with(
    func: &mut Function,
    block: Block,
    new: Value,
    row: impl Fn(&Function, Block) -> Row,
) {
    let old = func.terminator(block);
    let mut gains: SmallVec<[(Block, isize); 8]> = SmallVec::new();
    for (terminator, gain) in [(old, -1), (new, 1)] {
        let with_phis = func.targets(terminator).iter().filter(|&&to| func.phis(to).next().is_some());
        gains.extend(with_phis.map(|&to| (to, gain)));
    }
    gains.sort_unstable();
    for edges in gains.chunk_by(|a, b| a.0 == b.0) {
        let (to, gain) = (edges[0].0, edges.iter().map(|edge| edge.1).sum::<isize>());
        if gain > 0 {
            add_entries(func, block, to, &row(func, to), gain.unsigned_abs());
        } else {
            remove_edges(func, block, to, gain.unsigned_abs());
        }
    }
    // The edge that goes may be the one that closed the loop, and the other may close an outer one.
    let keeps_loop = func[new].op == Op::Br && unique(func.targets(new)) == unique(func.targets(old));
    for attachment in func[old].annotations.clone().attachments() {
        let is_kept = attachment.kind == "dbg" || attachment.kind == LOOP && keeps_loop;
        if is_kept && func[new].attachment(&attachment.kind).is_none() {
            func[new].annotations.attach([attachment.clone()]);
        }
    }
    func.pass_debug_records(old, new);
    func.remove(old);
    func.append(new, block);
}

/// Ends `block` in a plain branch to `to`, which is a successor already or has no phis.
pub fn jump(func: &mut Function, block: Block, to: Block) {
    let branch = create_terminator(func, Op::Br, &[], &[to]);
    replace_terminator(func, block, branch);
}

/// Has the branch or switch that ends `block` always go to `to`, and removes what only it needed.
pub fn decide(func: &mut Function, cx: &Context, block: Block, to: Block) {
    let tested = func.operands(func.terminator(block))[0];
    jump(func, block, to);
    remove_if_dead(func, cx, tested);
}

/// Makes a call and a jump of the `invoke` that ends `block`.
pub fn invoke_to_call(func: &mut Function, block: Block) {
    let invoke = func.terminator(block);
    let call = func.create(Op::Call, func[invoke].ty, &Row::from_slice(func.operands(invoke)));
    func.pass_debug_records(invoke, call);
    func[call].annotations = func[invoke].annotations.clone();
    func[call].annotations.retain(|attachment| !matches!(&*attachment.kind, "prof" | LOOP));
    func.name_after(call, invoke);
    func.insert_before(call, invoke);
    func.replace_all_uses(invoke, call);
    jump(func, block, func.targets(invoke)[0]);
}

/// Leaves nothing but `unreachable` in a block that no defined run enters.
pub fn clear_block(func: &mut Function, block: Block) {
    let first = func.first(block).expect("every block ends in a terminator");
    if func[first].op != Op::Unreachable {
        end_unreachable(func, first);
    }
}

/// Replaces `first` and all that follows it in its block by `unreachable`.
pub fn end_unreachable(func: &mut Function, first: Value) {
    let block = func.block_of(first).expect("the instruction is in a block");
    let tail: SmallVec<[Value; 8]> = std::iter::successors(Some(first), |&inst| func.next(inst)).collect();
    let unreachable = create_terminator(func, Op::Unreachable, &[], &[]);
    replace_terminator(func, block, unreachable);
    for &inst in tail.iter().rev() {
        // What uses it now lies in blocks that were cut off.
        if func.is_used(inst) {
            let poison = func.intern(Constant::poison(func[inst].ty));
            func.replace_all_uses(inst, poison);
        }
        func.remove(inst);
    }
}

/// Sends every edge from a source to `old` to `new` instead, whose phis take that source's values.
///
/// If a source reaches `new` already, it must be with these values.
pub(super) fn redirect(func: &mut Function, sources: &[(Block, &[Value])], old: Block, new: Block) {
    for &(from, values) in sources {
        let edges = move_edges(func, from, old, new);
        add_entries(func, from, new, values, edges);
        remove_edges(func, from, old, edges);
    }
}

/// Removes `blocks`, which only lead on to `to`. Their predecessors, the sources, go there directly.
///
/// The phis of `to` take each source's row, on any edges that it had there before too.
pub fn bypass(func: &mut Function, blocks: &[Block], to: Block, sources: &[(Block, Row)]) {
    let bypassed = unique(blocks);
    let stale =
        unique(&blocks.iter().copied().chain(sources.iter().map(|source| source.0)).collect::<Vec<_>>());
    for from in stale {
        remove_edges(func, from, to, edges_between(func, from, to));
    }
    let passes_loop = blocks.iter().any(|&block| func[func.terminator(block)].attachment(LOOP).is_some());
    for &(from, _) in sources {
        // With no edge to `to`, the metadata that a source has is about another loop.
        let terminator = func.terminator(from);
        let has_loop = func[terminator].attachment(LOOP).is_some();
        if has_loop && edges_between(func, from, to) > 0 || !has_loop && passes_loop {
            let shared = shared_loop(func, from, &bypassed, to);
            set_loop(func, terminator, shared);
        }
    }
    for &block in blocks.iter().rev() {
        hand_back_records(func, block);
        func.remove_block(block);
        for from in unique(func.predecessors(block)) {
            move_edges(func, from, block, to);
        }
    }
    for (from, row) in sources {
        add_entries(func, *from, to, row, edges_between(func, *from, to));
    }
}

/// Has `head` jump straight to `to`, with this row, in place of choosing among `arms` that only lead there.
pub fn collapse(func: &mut Function, head: Block, arms: &[Block], to: Block, row: Row) {
    let shared = shared_loop(func, head, &unique(arms), to);
    // What an arm's debug records say is not true of all the runs through `head`.
    for inst in arms.iter().flat_map(|&arm| func.insts(arm)).collect::<SmallVec<[Value; 4]>>() {
        func.take_debug_records(inst);
    }
    jump(func, head, arms.first().copied().unwrap_or(to));
    bypass(func, arms, to, &[(head, row)]);
    set_loop(func, func.terminator(head), shared);
}

/// Sends each edge to the block that stands for its target. Where that is another, neither has phis.
pub fn retarget_all(func: &mut Function, stands_for: impl Fn(Block) -> Block) {
    for block in func.blocks().collect::<Vec<_>>() {
        retarget(func, block, &stands_for);
    }
}

/// Leaves the phis to the caller.
fn retarget(func: &mut Function, from: Block, stands_for: impl Fn(Block) -> Block) {
    let terminator = func.terminator(from);
    func.work().spend(func.targets(terminator).len());
    for index in (0..func.targets(terminator).len()).rev() {
        let old = func.targets(terminator)[index];
        if stands_for(old) != old {
            func.set_target(terminator, index, stands_for(old));
        }
    }
}

/// The same for the edges to one block. Returns how many they are.
fn move_edges(func: &mut Function, from: Block, old: Block, new: Block) -> usize {
    let count = edges_between(func, from, old);
    replace_target(func, func.terminator(from), old, new, count);
    count
}

/// A phi or terminator names `old` so many times. Up to a few are found without reading all its entries.
fn replace_target(func: &mut Function, inst: Value, old: Block, new: Block, count: usize) {
    if count <= Work::FEW {
        for _ in 0..count {
            func.set_target(inst, func.entry_for(inst, old).expect("they were counted"), new);
        }
        return;
    }
    func.work().spend(func.targets(inst).len());
    for index in (0..func.targets(inst).len()).rev() {
        if func.targets(inst)[index] == old {
            func.set_target(inst, index, new);
        }
    }
}

fn add_entries(func: &mut Function, from: Block, to: Block, values: &[Value], count: usize) {
    let phis: SmallVec<[Value; 8]> = func.phis(to).collect();
    debug_assert_eq!(phis.len(), values.len());
    for (&phi, &value) in phis.iter().zip(values) {
        for _ in 0..count {
            func.push_entry(phi, value, from);
        }
    }
}

/// Reads the shorter of the two lists that have them.
fn edges_between(func: &Function, from: Block, to: Block) -> usize {
    let (successors, predecessors) = (func.successors(from), func.predecessors(to));
    let (list, wanted) =
        if successors.len() < predecessors.len() { (successors, to) } else { (predecessors, from) };
    func.work().spend(list.len());
    list.iter().filter(|&&block| block == wanted).count()
}

/// Removes from each phi of `to` so many entries for `from`. Up to a few are found without reading them all.
fn remove_edges(func: &mut Function, from: Block, to: Block, count: usize) {
    if count > Work::FEW {
        return remove_entries(func, to, count, |source| source == from);
    }
    for _ in 0..count {
        for phi in func.phis(to).collect::<SmallVec<[Value; 8]>>() {
            func.swap_remove_entry(phi, func.entry_for(phi, from).expect("a phi has an entry for each edge"));
        }
    }
}

/// Removes from each phi of `block` up to `count` entries for predecessors that are gone.
pub(super) fn remove_entries(
    func: &mut Function,
    block: Block,
    count: usize,
    is_gone: impl Fn(Block) -> bool,
) {
    for phi in func.phis(block).collect::<SmallVec<[Value; 8]>>() {
        let (mut end, mut left) = (func.targets(phi).len(), count);
        func.work().spend(end);
        while left > 0
            && let Some(index) = func.targets(phi)[..end].iter().rposition(|&from| is_gone(from))
        {
            func.swap_remove_entry(phi, index);
            (end, left) = (index, left - 1);
        }
    }
}

/// Tells the successors of `new` that the edges which came from `old` now come from `new`.
pub(super) fn rename_source(func: &mut Function, old: Block, new: Block) {
    let mut targets = SmallVec::<[Block; 8]>::from_slice(func.successors(new));
    targets.sort_unstable();
    for edges in targets.chunk_by(|a, b| a == b) {
        for phi in func.phis(edges[0]).collect::<SmallVec<[Value; 8]>>() {
            replace_target(func, phi, old, new, edges.len());
        }
    }
}
