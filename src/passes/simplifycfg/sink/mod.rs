//! What several blocks end with is done once, after they join. Operands that differ become phis.
//!
//! The blocks are read backwards side by side, as *rows* of one instruction from each. A row's
//! operands form rows again, and each of those that differs and is not sunk in turn costs a phi.
//! The blocks may be all or some predecessors of a join, or exits of the function.

mod account;
mod rows;

use std::hash::{Hash, Hasher};

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHasher};
use smallvec::SmallVec;

use self::account::{Account, Join};
use self::rows::{RowSearch, column, is_passive, is_uniform};
use super::likeness::hash_shape;
use super::sweep::Sweep;
use crate::analysis::effects::is_hint;
use crate::analysis::motion::is_bound_to_return;
use crate::edit::{self, Arrivals, Row};
use crate::ir::{Block, Change, Flags, Function, Op, Value, Work};
use crate::passes::shape::jump_target;

/// The most rows that one step sinks, and the most instructions that the search for a row passes. All that is
/// wanted is priced again after each row, which is quadratic.
const MAX_ROWS: usize = 3 * Work::FEW;

struct CommonTail {
    blocks: Vec<Block>,
    /// Each before the rows that it uses.
    rows: Vec<Row>,
    gain: f32,
}

pub fn sink_into(sweep: &mut Sweep, join: Block) -> bool {
    let func = &*sweep.func;
    let predecessors = func.predecessors(join);
    let has_tail =
        |&from: &Block| from != join && jump_target(func, from).is_some() && last(func, from).is_some();
    if sweep.keeps_tails
        || predecessors.len() < 2
        || predecessors.iter().filter(|from| has_tail(from)).nth(1).is_none()
    {
        return false;
    }
    if matches!(predecessors, &[a, b] if !may_end_alike(func, a, b, join)) {
        return false;
    }
    let arrivals = Arrivals::new(func, join);
    let blocks: Vec<Block> = arrivals.predecessors().iter().copied().filter(has_tail).collect();
    let is_whole = blocks.len() == predecessors.len();
    if is_whole && let Some(tail) = CommonTail::new(sweep, &blocks, Join::Existing(&arrivals)) {
        tail.apply(sweep, join);
        return true;
    }
    if predecessors.len() == 2 {
        return false;
    }
    // A block for both an entry and a latch of a loop would be a second way into it.
    let (latches, entries): (Vec<Block>, Vec<Block>) =
        blocks.iter().partition(|&&from| sweep.is_back_edge(from, join));
    let tails =
        [entries, latches].map(|blocks| CommonTail::for_groups(sweep, &blocks, Join::Split(&arrivals)));
    let before = func.revision();
    for tail in tails.iter().flatten() {
        let shared = edit::split_predecessors(sweep.func, join, &tail.blocks);
        if tail.blocks.iter().any(|&block| sweep.visited.contains(block) && !sweep.is_back_edge(block, join))
        {
            sweep.visited.insert(shared);
        }
        tail.apply(sweep, shared);
    }
    sweep.func.revision() != before
}

/// A quick test that rules out most joins of two blocks.
fn may_end_alike(func: &Function, a: Block, b: Block, join: Block) -> bool {
    let is_pair = |x: Value, y: Value| x != y && func[x].op == func[y].op && func.callee(x) == func.callee(y);
    let [x, y] = [a, b].map(|block| previous_effect(func, func.terminator(block)));
    x.zip(y).is_some_and(|(x, y)| is_pair(x, y))
        || func.phis(join).any(|phi| is_pair(func.operands(phi)[0], func.operands(phi)[1]))
}

/// Gives blocks that leave the function in like ways one exit, if one of them has changed `since`.
pub fn merge_exits(sweep: &mut Sweep, since: u64) -> bool {
    if sweep.keeps_tails {
        return false;
    }
    let before = sweep.func.revision();
    let mut exits = sweep.dom.reverse_postorder().to_vec();
    exits.retain(|&block| sweep.func.successors(block).is_empty());
    for op in [Op::Ret, Op::Resume, Op::Unreachable] {
        let (func, cx) = (&*sweep.func, sweep.cx);
        let is_exit = |&block: &Block| {
            func[func.terminator(block)].op == op
                && (op != Op::Ret
                    || !previous_effect(func, func.terminator(block))
                        .is_some_and(|inst| is_bound_to_return(func, cx, inst)))
        };
        let blocks: Vec<Block> = exits.iter().copied().filter(is_exit).collect();
        if blocks.iter().all(|&block| func.block_revision(block) <= since) {
            continue;
        }
        let whole = CommonTail::new(sweep, &blocks, Join::Exit);
        for tail in
            whole.map_or_else(|| CommonTail::for_groups(sweep, &blocks, Join::Exit), |tail| vec![tail])
        {
            if !sweep.journal.may_step() {
                break;
            }
            let exit = edit::join_exits(sweep.func, &tail.blocks);
            tail.apply(sweep, exit);
            sweep.note("simplifycfg/merge-exits", exit);
        }
    }
    sweep.func.revision() != before
}

/// The instruction just before the terminator, unless it is a phi.
fn last(func: &Function, block: Block) -> Option<Value> {
    func.previous(func.terminator(block)).filter(|&inst| func[inst].op != Op::Phi)
}

/// The nearest instruction before `inst` that is not passive.
fn previous_effect(func: &Function, inst: Value) -> Option<Value> {
    let earlier = func.before(inst);
    earlier.take(MAX_ROWS).find(|&inst| !is_passive(func, inst)).filter(|&inst| func[inst].op != Op::Phi)
}

impl CommonTail {
    /// Those of distinct groups of these blocks that end alike, or else in the very same way.
    fn for_groups(sweep: &Sweep, blocks: &[Block], join: Join) -> Vec<CommonTail> {
        let func = &*sweep.func;
        let group = |blocks: &[Block], with_operands: bool| {
            let mut groups = IndexMap::<u64, SmallVec<[Block; 4]>, FxBuildHasher>::default();
            for &block in blocks {
                let Some(inst) = previous_effect(func, func.terminator(block)).or(last(func, block)) else {
                    continue;
                };
                let mut hasher = FxHasher::default();
                hash_shape(func, inst, &mut hasher);
                for &operand in if with_operands { func.operands(inst) } else { &[] } {
                    (func.block_of(operand) != Some(block)).then_some(operand).hash(&mut hasher);
                }
                groups.entry(hasher.finish()).or_default().push(block);
            }
            groups.into_values().filter(|group| group.len() > 1)
        };
        let mut tails = Vec::new();
        if blocks.len() < 2 {
            return tails;
        }
        for alike in group(blocks, false) {
            let parts = group(&alike, true).filter(|same| same.len() < alike.len());
            let same: Vec<CommonTail> =
                parts.filter_map(|same| CommonTail::new(sweep, &same, join)).collect();
            match CommonTail::new(sweep, &alike, join) {
                Some(tail) if tail.gain >= same.iter().map(|tail| tail.gain).sum() => tails.push(tail),
                _ => tails.extend(same),
            }
        }
        tails
    }

    /// The rows whose sinking saves most, if any save something.
    fn new(sweep: &Sweep, blocks: &[Block], join: Join) -> Option<CommonTail> {
        let (func, cx) = (&*sweep.func, sweep.cx);
        if blocks.len() < 2 {
            return None;
        }
        let copies = blocks.len() as isize - 1;
        let mut search = RowSearch { func, cx, model: sweep.model, blocks, wanted: IndexMap::default() };
        let mut effects: Row = blocks.iter().map(|&block| func.terminator(block)).collect();
        let is_dead_end = func[effects[0]].op == Op::Unreachable;
        let (mut saved, mut rows, mut best) = (0, Vec::<Row>::new(), None);
        match join {
            Join::Existing(arrivals) | Join::Split(arrivals) => {
                let rows: Vec<&[Value]> =
                    blocks.iter().map(|&block| arrivals.get(block)).collect::<Option<_>>()?;
                for column in 0..rows[0].len() {
                    search.want(rows.iter().map(|row| row[column]).collect());
                }
                if matches!(join, Join::Existing(_)) {
                    saved = search.wanted.len() as isize;
                }
            }
            Join::Exit if is_dead_end => {}
            Join::Exit => {
                search.want_operands(&effects);
                saved = copies;
            }
        }
        let first: Vec<Row> = search.wanted.keys().cloned().collect();
        let mut account = None;
        let mut left: SmallVec<[usize; 4]> =
            blocks.iter().map(|&block| func.insts(block).take(2 * MAX_ROWS).count() - 1).collect();
        loop {
            // The sweep's measure must fall too.
            if saved >= search.wanted.len() as isize
                && (!rows.is_empty() || matches!(join, Join::Exit) && !is_dead_end)
            {
                let account = account.get_or_insert_with(|| Account::open(sweep, blocks, join, &first));
                let gain = account.gain(&rows, search.wanted.keys(), &left);
                if gain > best.map_or(0.0, |(_, most)| most) {
                    best = Some((rows.len(), gain));
                }
            }
            let next_effects =
                || effects.iter().map(|&inst| previous_effect(func, inst)).collect::<Option<Row>>();
            let row = search.passive_row(1).or_else(|| next_effects().filter(|row| search.may_sink(row)));
            let Some(row) = row.or_else(|| search.passive_row(usize::MAX)) else {
                break;
            };
            if rows.len() >= MAX_ROWS {
                break;
            }
            if !is_passive(func, row[0]) {
                effects.clone_from(&row);
            }
            search.wanted.shift_remove(&row);
            search.want_operands(&row);
            saved += if is_hint(func, cx, row[0]) { 0 } else { copies };
            left.iter_mut().for_each(|left| *left -= 1);
            rows.push(row);
        }
        let (count, gain) = best?;
        rows.truncate(count);
        Some(CommonTail { blocks: blocks.to_vec(), rows, gain })
    }

    /// The predecessors of `join` are its blocks.
    fn apply(&self, sweep: &mut Sweep, join: Block) {
        let func = &mut *sweep.func;
        let arrivals = Arrivals::new(func, join);
        let mut phis = FxHashMap::<Row, Value>::default();
        for (column, phi) in func.phis(join).collect::<Row>().into_iter().enumerate() {
            let row =
                self.blocks.iter().map(|&block| arrivals.get(block).expect("it is a predecessor")[column]);
            let first = *phis.entry(row.collect()).or_insert(phi);
            if first != phi {
                edit::weaken(func, first, Change::Reused(Some(phi)));
                func.replace(phi, first);
            }
        }
        for row in &self.rows {
            let kept = row[0];
            for index in 0..func.operands(kept).len() {
                let operands = column(func, row, index);
                if !is_uniform(&operands) {
                    let phi = *phis.entry(operands).or_insert_with_key(|operands| {
                        let phi = edit::create_phi(
                            func,
                            join,
                            func[operands[0]].ty,
                            func.name(operands[0]).clone(),
                        );
                        operands
                            .iter()
                            .zip(&self.blocks)
                            .for_each(|(&value, &from)| func.push_entry(phi, value, from));
                        phi
                    });
                    // The flags of a phi that was there speak only for its own users.
                    func[phi].flags = Flags::empty();
                    func.set_operand(kept, index, phi);
                }
            }
            func.move_before(kept, func.insertion_point(join).expect("jumps lead to no pad"));
            if let Some(phi) = phis.remove(row) {
                func.replace(phi, kept);
            }
            for &other in &row[1..] {
                edit::weaken(func, kept, Change::Merged(other));
                func.replace(other, kept);
            }
        }
        edit::sink_debug_records(func, join);
        for &block in &self.blocks {
            if let &[head] = sweep.func.predecessors(block) {
                sweep.revisit(head);
            }
        }
    }
}
