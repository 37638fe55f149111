//! Splitting and merging blocks.

use compact_str::format_compact;
use smallvec::SmallVec;

use super::edges::{Arrivals, create_terminator, jump, redirect, rename_source};
use super::ssa::create_phi;
use crate::ir::{Block, Function, Op, Value};

/// A new block named after `model`, placed after `previous`.
fn create_after(func: &mut Function, previous: Block, model: Block, suffix: &str) -> Block {
    let block = func.create_block();
    let name = func.block_name(model);
    let name = match name.strip_suffix('"') {
        _ if name.is_empty() || name.ends_with(suffix) => name.clone(),
        Some(open) => format_compact!("{open}{suffix}\""),
        None => format_compact!("{name}{suffix}"),
    };
    func.set_block_name(block, name);
    func.insert_block_after(block, previous);
    block
}

/// Moves `first` and all that follows it to the end of `block`.
fn move_tail(func: &mut Function, first: Value, block: Block) {
    let old = func.block_of(first).expect("the instruction is in a block");
    let mut cursor = Some(first);
    while let Some(inst) = cursor {
        cursor = func.next(inst);
        func.detach(inst);
        func.append(inst, block);
    }
    rename_source(func, old, block);
}

/// Leads the edges from these distinct predecessors to `block` through a new block, and returns that.
/// With one predecessor, this splits an edge. The edges must not unwind or be indirect.
pub fn split_predecessors(func: &mut Function, block: Block, predecessors: &[Block]) -> Block {
    split_groups(func, block, [predecessors])[0]
}

/// The same for several groups of predecessors that share none.
pub fn split_groups<'a>(
    func: &mut Function,
    block: Block,
    groups: impl IntoIterator<Item = &'a [Block]>,
) -> Vec<Block> {
    let arrivals = Arrivals::new(func, block);
    groups.into_iter().map(|group| split_group(func, block, group, &arrivals)).collect()
}

fn split_group(func: &mut Function, block: Block, predecessors: &[Block], arrivals: &Arrivals) -> Block {
    let row = |from| arrivals.get(from).expect("it is a predecessor");
    let last = *predecessors.last().expect("some edge is split");
    let join = create_after(func, last, block, ".join");
    let branch = create_terminator(func, Op::Br, &[], &[block]);
    func.append(branch, join);
    let mut columns = SmallVec::<[usize; 8]>::new();
    for (column, phi) in func.phis(block).collect::<SmallVec<[Value; 8]>>().into_iter().enumerate() {
        let mut value = row(last)[column];
        if predecessors.iter().any(|&from| row(from)[column] != value) {
            value = create_phi(func, join, func[phi].ty, func.name(phi).clone());
            columns.push(column);
        }
        func.push_entry(phi, value, join);
    }
    let rows: Vec<SmallVec<[Value; 4]>> = predecessors
        .iter()
        .map(|&from| columns.iter().rev().map(|&column| row(from)[column]).collect())
        .collect();
    let sources: Vec<_> = predecessors.iter().zip(&rows).map(|(&from, row)| (from, &row[..])).collect();
    redirect(func, &sources, block, join);
    join
}

/// Has blocks that leave the function by one kind of terminator jump to a new one that does, and returns that.
pub fn join_exits(func: &mut Function, blocks: &[Block]) -> Block {
    let last = *blocks.last().expect("some exit is joined");
    let join = create_after(func, last, last, ".exit");
    let exit = func.duplicate(func.terminator(last));
    func.take_debug_records(exit);
    func.append(exit, join);
    let results: Vec<Value> =
        blocks.iter().flat_map(|&block| func.operands(func.terminator(block))).copied().collect();
    for &block in blocks {
        jump(func, block, join);
    }
    if results.iter().any(|&result| result != results[0]) {
        let phi = create_phi(func, join, func[results[0]].ty, func.name(results[0]).clone());
        results.iter().zip(blocks).for_each(|(&result, &block)| func.push_entry(phi, result, block));
        func.set_operand(exit, 0, phi);
    }
    join
}

/// Appends a reachable block to its only predecessor, which ends in a plain branch.
pub fn merge_into_predecessor(func: &mut Function, block: Block) {
    let &[predecessor] = func.predecessors(block) else { panic!("the block has one predecessor") };
    while let Some(phi) = func.first(block).filter(|&first| func[first].op == Op::Phi) {
        func.replace(phi, func.operands(phi)[0]);
    }
    let (branch, first) = (func.terminator(predecessor), func.first(block).expect("it has a terminator"));
    func.pass_debug_records(branch, first);
    func.remove(branch);
    move_tail(func, first, predecessor);
    func.remove_block(block);
}
