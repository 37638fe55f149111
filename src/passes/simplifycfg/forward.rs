//! Blocks that add nothing to a path: the only successor of their only predecessor, or empty.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::sweep::Sweep;
use crate::analysis::motion;
use crate::edit::{self, Arrivals, Row};
use crate::ir::{Block, Function, Op, Value, Work};
use crate::passes::shape::{body, has_direct_edges, jump_target};

/// An empty block with more edges into it stays, or a chain of such blocks would take quadratic time.
const MAX_EDGES: usize = Work::FAR / 2;

pub fn merge_successor(sweep: &mut Sweep, block: Block) -> bool {
    let (func, cx) = (&mut *sweep.func, sweep.cx);
    let is_sole =
        |&next: &Block| next != block && func.predecessors(next).len() == 1 && !func[next].address_taken;
    let Some(next) = jump_target(func, block).filter(is_sole) else { return false };
    if !motion::may_join_predecessor(func, cx, next) {
        return false;
    }
    edit::merge_into_predecessor(func, next);
    true
}

/// Removes the predecessors of `block` that hold nothing but phis for its own and a jump.
pub fn bypass_empty_predecessors(sweep: &mut Sweep, block: Block) -> bool {
    let func = &*sweep.func;
    let is_candidate = |&&empty: &&Block| {
        is_empty(func, empty, block)
            && may_hand_on_loop(sweep, empty, block)
            && !joins_latches(sweep, empty, block)
    };
    let candidates: SmallVec<[Block; 4]> =
        func.predecessors(block).iter().filter(is_candidate).copied().collect();
    if candidates.is_empty() {
        return false;
    }
    let arrivals = Arrivals::new(func, block);
    let (mut bypassed, mut rows) = (Vec::new(), FxHashMap::<Block, Row>::default());
    for empty in candidates {
        let through = Arrivals::new(func, empty);
        let row_of = |from: Block| -> Row {
            let taken = through.get(from).expect("it is a predecessor");
            let translate =
                |value| func.phis(empty).position(|phi| phi == value).map_or(value, |index| taken[index]);
            arrivals.get(empty).expect("it is a predecessor").iter().copied().map(translate).collect()
        };
        // Two edges from one block cannot bring different values.
        let agrees = |&from: &Block| {
            let known = arrivals.get(from).or_else(|| rows.get(&from).map(|row| &row[..]));
            known.is_none_or(|known| *known == *row_of(from))
        };
        if through.predecessors().iter().all(agrees) {
            rows.extend(through.predecessors().iter().map(|&from| (from, row_of(from))));
            bypassed.push(empty);
        }
    }
    let mut sources: Vec<(Block, Row)> = rows.into_iter().collect();
    sources.sort_unstable();
    edit::bypass(sweep.func, &bypassed, block, &sources);
    for (from, _) in sources {
        sweep.revisit(from);
    }
    !bypassed.is_empty()
}

fn is_empty(func: &Function, empty: Block, next: Block) -> bool {
    let feeds_next_only = |phi| {
        func.uses(phi).all(|(user, index)| {
            func[user].op == Op::Phi
                && func.block_of(user) == Some(next)
                && func.targets(user)[index] == empty
        })
    };
    jump_target(func, empty).is_some()
        && body(func, empty).next().is_none()
        && empty != next
        && !func[empty].address_taken
        && (1..=MAX_EDGES).contains(&func.predecessors(empty).len())
        && func.predecessors(empty).iter().all(|&from| has_direct_edges(func, from))
        && func.phis(empty).all(feeds_next_only)
}

/// Whether `empty` is the only latch of a loop, and `join-latches` would make it again.
fn joins_latches(sweep: &Sweep, empty: Block, header: Block) -> bool {
    let func = &*sweep.func;
    let comes_back = |phi: Value| {
        let next = func.incoming(phi, empty).expect("a phi has an entry for each edge");
        func.block_of(next) == Some(empty) && func.operands(next).contains(&phi)
    };
    let latches = func.predecessors(header).iter().filter(|&&from| sweep.dom.dominates(header, from));
    sweep.model.knows_registers()
        && sweep.dom.dominates(header, empty)
        && latches.eq([&empty])
        && func.phis(header).any(comes_back)
}

/// A latch hands its loop metadata to its predecessors. Neither it nor they may come to speak for another loop.
fn may_hand_on_loop(sweep: &Sweep, empty: Block, header: Block) -> bool {
    let func = &*sweep.func;
    let loop_of = |block: Block| func[func.terminator(block)].attachment("llvm.loop");
    let closes_another =
        |from: Block| func.successors(from).iter().any(|&to| to != header && sweep.is_back_edge(from, to));
    let mixes_loops = |&from: &Block| match loop_of(from) {
        None => loop_of(empty).is_some() && closes_another(from),
        own => {
            sweep.is_back_edge(empty, header)
                && own != loop_of(empty)
                && !func.successors(from).contains(&header)
        }
    };
    !func.predecessors(empty).iter().any(mixes_loops)
}
