//! The conditions known to hold at each place, as chains that run up the dominator tree.
//!
//! A guard names a branch or an assume, never its condition, which may be replaced meanwhile. Its
//! summary of the values in that condition is only a filter, so a stale one costs just precision.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::memo::Memo;
use super::{Query, either};
use crate::analysis::effects::intrinsic;
use crate::analysis::promises::{assuming_blocks, assumption};
use crate::domains::{Fact, Range};
use crate::ir::{Block, Context, EntitySet, Family, Function, Int, Intrinsic, Op, Value, Work};

/// How deep a condition is looked into. By [`depth_of`], that is enough for an `and` of comparisons with
/// two operators of arithmetic under each.
pub const CONDITION_DEPTH: u32 = 6;
/// How many of the nearest guards a query considers. Passing one only tests a bit, so this search goes
/// further than one that asks a question at each place.
const CHAIN_LENGTH: usize = 3 * Work::NEAR;
/// How many of those that may name a value are tried on it. They are candidates, with some to spare for the
/// guards that only share its bit in a summary.
pub const NEAREST_GUARDS: usize = 3 * Work::FEW / 2;

/// A set of the values that conditions name. They take its bits in turn, so only distant ones share a bit.
pub type Summary = u64;

#[derive(Clone, Copy)]
pub enum Source {
    /// The start of the function, or an edge that says nothing.
    Nothing,
    Edge(Block, Block),
    Assume(Value),
    /// Every way into this block tests some of the same values.
    Join(Block),
}

#[derive(Clone, Copy)]
pub struct Guard {
    pub source: Source,
    pub summary: Summary,
    /// The rank of the last block whose values it can be about.
    rank: u32,
    /// The index of the next guard up. The first guard of all ends every chain.
    parent: u32,
}

/// Just before an instruction, or on an edge from a terminator.
#[derive(Clone, Copy)]
pub struct Point {
    nearest: Guard,
    pub place: Value,
}

impl Point {
    /// Whether all its guards come before the block of this rank.
    pub fn is_above(&self, rank: u32) -> bool {
        self.nearest.rank < rank
    }
}

/// What a switch says of its operand on its edges to one block.
pub struct Cases {
    /// The join of the cases that lead there.
    listed: Option<Fact>,
    /// For the default: the runs of consecutive cases that lead elsewhere, in order.
    excluded: Option<Vec<Range>>,
}

#[derive(Default)]
pub struct Guards {
    all: Vec<Guard>,
    /// For the first `built` blocks in reverse postorder: the nearest guard of the terminator, and the
    /// summary of its condition.
    exits: SecondaryMap<Block, (u32, Summary)>,
    built: usize,
    cases: FxHashMap<(Block, Block), Cases>,
    /// For a value that the conditions so far name, one more than its bit in a summary.
    bits: SecondaryMap<Value, u8>,
    named: u32,
    assuming: EntitySet<Block>,
    /// Whether a condition has changed since it was summarized.
    pub are_stale: bool,
}

const ROOT: Guard = Guard { source: Source::Nothing, summary: 0, rank: 0, parent: 0 };

impl Guards {
    /// The guards of a point, nearest first, up to the block of this rank.
    pub fn chain(&self, point: &Point, rank: u32) -> impl Iterator<Item = Guard> {
        let parent = |guard: &Guard| (guard.parent != 0).then(|| self.all[guard.parent as usize]);
        std::iter::successors(Some(point.nearest), parent)
            .take(CHAIN_LENGTH)
            .take_while(move |guard| guard.rank >= rank)
    }

    /// What those guards name.
    pub fn summary(&self, point: &Point, rank: u32) -> Summary {
        self.chain(point, rank).fold(0, |all, guard| all | guard.summary)
    }

    pub fn summary_of(&self, value: Value) -> Summary {
        self.bits[value].checked_sub(1).map_or(0, |bit| 1 << bit)
    }

    pub fn reset(&mut self) {
        self.all.clear();
        self.cases.clear();
        self.bits.clear();
        (self.built, self.named, self.are_stale) = (0, 0, false);
    }

    pub fn without_findings(&self) -> Guards {
        let (all, exits, bits, assuming) =
            (self.all.clone(), self.exits.clone(), self.bits.clone(), self.assuming.clone());
        Guards { all, exits, bits, assuming, cases: FxHashMap::default(), ..*self }
    }

    /// After `value` has changed. If it is part of a guard, facts may from now on rest on its new operands.
    pub fn follow_change(&mut self, func: &Function, value: Value, memo: &mut Memo) {
        if self.summary_of(value) != 0 || !func[value].op.is_pure() && func[value].op != Op::Phi {
            self.are_stale = true;
            self.cases.clear();
            read_tree(func, value, CONDITION_DEPTH + 1, memo);
        }
    }

    /// The summary of the condition that `test` is about. Its values get their bits, if they have none.
    fn name_all(&mut self, func: &Function, cx: &Context, test: Value, memo: &mut Memo) -> Summary {
        memo.read(test);
        summarize(func, cx, func.operands(test)[0], CONDITION_DEPTH, &mut |value| {
            memo.read(value);
            if self.bits[value] == 0 {
                self.bits[value] = 1 + (self.named % Summary::BITS) as u8;
                self.named += 1;
            }
            self.summary_of(value)
        })
    }

    fn push(&mut self, guard: Guard) -> u32 {
        self.all.push(guard);
        self.all.len() as u32 - 1
    }
}

impl Query<'_> {
    pub(super) fn before(&mut self, place: Value) -> Point {
        let func = self.func;
        let Some(block) = func.block_of(place) else { return Point { nearest: ROOT, place } };
        let (exit, _) = self.exit(block);
        let mut nearest = self.facts.guards.all[exit as usize];
        while let Source::Assume(assume) = nearest.source
            && func.block_of(assume).is_none_or(|home| home == block && !func.precedes(assume, place))
        {
            nearest = self.facts.guards.all[nearest.parent as usize];
        }
        Point { nearest, place }
    }

    pub(super) fn edge(&mut self, from: Block, to: Block) -> Point {
        let (parent, summary) = self.exit(from);
        let nearest = match summary {
            0 => self.facts.guards.all[parent as usize],
            _ => Guard { source: Source::Edge(from, to), summary, rank: self.dom.rank(from), parent },
        };
        Point { nearest, place: self.func.terminator(from) }
    }

    /// Where a guard's condition is evaluated.
    pub(super) fn origin(&self, guard: &Guard, place: Value) -> Point {
        Point { nearest: self.facts.guards.all[guard.parent as usize], place }
    }

    /// The edges by which a block is entered from outside the loop that it may head.
    pub(super) fn ways_in(&self, block: Block) -> impl Iterator<Item = Block> + use<'_> {
        self.func.predecessors(block).iter().copied().filter(move |&from| !self.dom.dominates(block, from))
    }

    /// What the conditions so far name of a value and of those that it is computed from.
    pub(super) fn summarize(&self, value: Value, depth: u32) -> Summary {
        summarize(self.func, self.cx, value, depth, &mut |value| self.facts.guards.summary_of(value))
    }

    fn exit(&mut self, block: Block) -> (u32, Summary) {
        let count = self.dom.rank(block) as usize + 1;
        if self.facts.guards.built < count {
            self.build_first(count);
        }
        self.facts.guards.exits[block]
    }

    #[inline(never)]
    fn build_first(&mut self, count: usize) {
        let (order, guards) = (self.dom.reverse_postorder(), &mut self.facts.guards);
        if guards.all.is_empty() {
            guards.all.reserve(order.len() + 1);
            guards.all.push(ROOT);
            self.facts.memo.reserve(self.func);
            guards.exits.resize(self.func.block_bound());
            guards.bits.resize(self.func.value_bound());
            guards.assuming = assuming_blocks(self.func, self.cx);
        }
        for &block in &order[std::mem::replace(&mut guards.built, count)..count] {
            self.build(block);
        }
    }

    fn build(&mut self, block: Block) {
        let (func, cx, rank) = (self.func, self.cx, self.dom.rank(block));
        func.work().spend(Work::QUERY + func.predecessors(block).len());
        let mut parent = self.dom.parent(block).map_or(0, |above| self.entrance(block, above));
        let may_assume = self.facts.guards.assuming.contains(block);
        let insts = func.insts(block).take_while(|_| may_assume);
        let assumes = insts.filter(|&inst| assumption(func, cx, inst).is_some());
        for assume in assumes.take(CHAIN_LENGTH) {
            let summary = self.facts.guards.name_all(func, cx, assume, &mut self.facts.memo);
            parent = self.facts.guards.push(Guard { source: Source::Assume(assume), summary, rank, parent });
        }
        let test = func.last(block).filter(|&last| tested(func, last).is_some());
        let summary = test.map_or(0, |test| self.facts.guards.name_all(func, cx, test, &mut self.facts.memo));
        self.facts.guards.exits[block] = (parent, summary);
    }

    /// The nearest guard at the start of a block, whose immediate dominator is `above`.
    fn entrance(&mut self, block: Block, above: Block) -> u32 {
        let (parent, tested) = self.facts.guards.exits[above];
        let (source, summary) = match self.ways_in(block).all(|from| from == above) {
            true => (Source::Edge(above, block), tested),
            false => (Source::Join(block), self.tested_on_all_ways(block, above)),
        };
        let guard = Guard { source, summary, rank: self.dom.rank(above), parent };
        if summary == 0 { parent } else { self.facts.guards.push(guard) }
    }

    /// The two edges of the branch in `above` cancel each other, so one more test must be on some way.
    fn tested_on_all_ways(&self, block: Block, above: Block) -> Summary {
        let guards = &self.facts.guards;
        let (stop, forks) = (guards.exits[above].0, self.func[self.func.terminator(above)].op == Op::Br);
        let (mut on_all, mut further) = (Summary::MAX, 0);
        for (count, from) in self.ways_in(block).enumerate() {
            if count == Work::FEW || self.dom.goes_back(from, block) || on_all == 0 {
                return 0;
            }
            let (mut next, mut on_this) = guards.exits[from];
            further |= if forks && from == above { 0 } else { on_this };
            for _ in 0..Work::FEW {
                if next == stop {
                    break;
                }
                let guard = guards.all[next as usize];
                let cancels = forks && matches!(guard.source, Source::Edge(from, _) if from == above);
                further |= if cancels { 0 } else { guard.summary };
                (next, on_this) = (guard.parent, on_this | guard.summary);
            }
            on_all &= on_this;
        }
        on_all & further
    }

    /// The `i1` that a branch or an assume tests, and the outcome that this guard stands for.
    pub(super) fn condition(&self, guard: &Guard) -> Option<(Value, bool, Value)> {
        let func = self.func;
        match guard.source {
            Source::Assume(assume) => Some((*func.operands(assume).first()?, true, assume)),
            Source::Edge(from, to) => {
                let branch = func.last(from).filter(|&last| func[last].op == Op::Br)?;
                let &[if_true, if_false] = func.targets(branch) else { return None };
                ((if_true == to) != (if_false == to))
                    .then(|| (func.operands(branch)[0], if_true == to, branch))
            }
            _ => None,
        }
    }

    /// Narrows `fact`, about the operand of the switch that ends `from`, to the values that lead to `to`.
    pub(super) fn switched(&mut self, from: Block, to: Block, mut fact: Fact) -> Option<Fact> {
        let cases = &mut self.facts.guards.cases;
        if !cases.contains_key(&(from, to)) {
            sort_cases(self.func, from, cases);
        }
        let Some(Cases { listed, excluded }) = cases.get(&(from, to)) else { return Some(fact) };
        let Some(excluded) = excluded else { return fact.meet((*listed)?) };
        for end in [Range::first, Range::last] {
            let value = end(fact.range());
            let run = excluded.get(excluded.partition_point(|run| run.last() < value));
            if let Some(run) = run.filter(|run| run.contains(value)) {
                fact = fact.within(run.complement()?)?;
            }
        }
        Some(fact)
    }
}

/// Records what each target of a switch is reached on, all at once since there may be thousands.
fn sort_cases(func: &Function, from: Block, cases: &mut FxHashMap<(Block, Block), Cases>) {
    let switch = func.terminator(from);
    let default = func.targets(switch)[0];
    let mut elsewhere: Vec<Int> = Vec::new();
    for (case, to) in func.entries(switch).skip(1).filter(|&(_, to)| to != default) {
        let value = func.int(case).expect("a case is a constant of the operand's type");
        let Cases { listed, .. } = cases.entry((from, to)).or_insert(Cases { listed: None, excluded: None });
        *listed = either(*listed, Some(Fact::constant(value)));
        elsewhere.push(value);
    }
    elsewhere.sort_unstable();
    let runs =
        elsewhere.chunk_by(|&a, &b| (b - a).is_one()).map(|run| Range::new(run[0], run[run.len() - 1]));
    cases.insert((from, default), Cases { listed: None, excluded: Some(runs.collect()) });
}

/// The value that a terminator picks its successor by.
pub fn tested(func: &Function, terminator: Value) -> Option<Value> {
    if matches!(func[terminator].op, Op::Br | Op::Switch) {
        func.operands(terminator).first().copied()
    } else {
        None
    }
}

/// The argument that a call of `llvm.expect` returns.
pub fn expect_operand(func: &Function, cx: &Context, call: Value) -> Option<Value> {
    (intrinsic(func, cx, call) == Some(Intrinsic::Expect)).then(|| func.arguments(call)[0])
}

/// The operands about which the result of an instruction can say something.
#[inline(always)]
pub fn constrained_operands<'a>(func: &'a Function, cx: &Context, inst: Value) -> &'a [Value] {
    let (op, operands) = func.operation(inst);
    match op.family() {
        Family::Integer | Family::IntegerIntrinsic | Family::Overflow | Family::Select
            if op.arity() < 3 || op == Op::Select =>
        {
            operands
        }
        _ if matches!(op, Op::ICmp(_) | Op::Trunc | Op::ZExt | Op::SExt | Op::PtrToInt) => operands,
        _ if matches!(op, Op::Gep(_)) || op == Op::BitCast && func[inst].ty.is_ptr() => &operands[..1],
        _ if op == Op::Call && expect_operand(func, cx, inst).is_some() => &operands[..1],
        _ => &[],
    }
}

/// How much of [`CONDITION_DEPTH`] it takes to look through an instruction. Logic is cheap, arithmetic dear.
pub fn depth_of(func: &Function, inst: Value) -> u32 {
    if func[inst].ty.int_width() == Some(1) { 1 } else { 2 }
}

/// The union of `bit` over a value and those that it is computed from, constants aside.
fn summarize(
    func: &Function,
    cx: &Context,
    value: Value,
    depth: u32,
    bit: &mut impl FnMut(Value) -> Summary,
) -> Summary {
    if let Op::Constant(_) = func[value].op {
        return 0;
    }
    let own = bit(value);
    let Some(depth) = depth.checked_sub(depth_of(func, value)) else { return own };
    constrained_operands(func, cx, value)
        .iter()
        .fold(own, |summary, &operand| summary | summarize(func, cx, operand, depth, bit))
}

fn read_tree(func: &Function, value: Value, depth: u32, memo: &mut Memo) {
    memo.read(value);
    if let Some(depth) = depth.checked_sub(1) {
        // No operator that a condition is looked through has more operands than a `select`.
        for &operand in func.operands(value).iter().take(Op::Select.arity()) {
            let below = if func[operand].op.is_pure() { depth } else { 0 };
            read_tree(func, operand, below, memo);
        }
    }
}
