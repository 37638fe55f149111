//! How often each block runs for one call of its function.
//!
//! The odds of a branch come from its profile, and otherwise from hints: `llvm.expect`, cold targets,
//! and the exits of loops. They flow down from the entry, and each loop multiplies what enters it.

use std::rc::Rc;

use cranelift_entity::{EntityRef, SecondaryMap};
use smallvec::{SmallVec, smallvec};

use super::dominators::Dominators;
use super::effects;
use super::loops::{Loop, Loops};
use crate::ir::{Block, ConstantKind, Context, EntitySet, Function, Intrinsic, Metadata, Op, Value};
use crate::semantics::compute;

/// The odds of an edge that a hint calls unlikely, as LLVM's `lower-expect` gives them.
const UNLIKELY: f32 = 1.0 / 2000.0;
/// Each sweep over the blocks settles one more level of nested loops. Deeper ones are underrated.
const MAX_NESTING: u32 = 3;
/// No block counts as hotter, which keeps costs within their type. It is what [`MAX_NESTING`] loops make of
/// the 16 trips that a cost file may give each.
const MAX_FREQUENCY: f32 = 4096.0;

/// The lesser weight of a branch whose odds `loop-weights` has guessed. It is a large prime, so that a
/// count is seldom taken for it, and a later run does not take the guess for a profile.
pub const GUESS_UNIT: u64 = 997;

pub type Odds = SmallVec<[f32; 2]>;

pub struct Frequencies {
    blocks: SecondaryMap<Block, Option<f32>>,
    cold: EntitySet<Block>,
    loops: Rc<Loops>,
    /// For each loop, how often an exit is passed for each time that it is taken.
    exits: SecondaryMap<Loop, f32>,
    /// One more than the highest index of a block that `loops` knows.
    block_bound: usize,
}

/// Between two blocks, by their ranks.
struct Edge {
    from: u32,
    to: u32,
    odds: f32,
}

/// What flows into a block on one sweep over the function.
#[derive(Clone, Default)]
struct Traffic {
    entering: f32,
    /// Along back edges.
    returning: f32,
    /// How often it runs for each time that it is entered.
    scale: f32,
}

impl Traffic {
    fn frequency(&self) -> f32 {
        f32::min(self.entering * self.scale, MAX_FREQUENCY)
    }

    /// Makes ready for another sweep, with the scale that this one has shown.
    fn renew(&mut self) {
        if self.returning > 0.0 {
            self.scale = 1.0 / f32::max(1.0 - self.returning / self.frequency(), 1.0 / MAX_FREQUENCY);
        }
        (self.entering, self.returning) = (0.0, 0.0);
    }
}

/// One sweep over the edges, which are in the order of their sources.
fn propagate(edges: &[Edge], traffic: &mut [Traffic]) {
    traffic[0].entering = 1.0;
    for &Edge { from, to, odds } in edges {
        let (passed, target) = (traffic[from as usize].frequency() * odds, &mut traffic[to as usize]);
        *if to > from { &mut target.entering } else { &mut target.returning } += passed;
    }
}

impl Frequencies {
    /// A loop without a profile makes `trips` trips.
    pub fn new(func: &Function, cx: &Context, dom: &Dominators, loops: Rc<Loops>, trips: f32) -> Frequencies {
        let (order, mut nesting) = (dom.reverse_postorder(), 0);
        let (cold, mut exits) = (cold_blocks(func, cx, dom), SecondaryMap::<Loop, f32>::new());
        for (block, own) in order.iter().filter_map(|&block| Some((block, loops.innermost(block)?))) {
            nesting = nesting.max(loops.depth(block));
            if func.successors(block).iter().any(|&to| !loops.contains(own, to) && !cold.contains(to)) {
                exits[own] += trips;
            }
        }
        let mut this =
            Frequencies { blocks: SecondaryMap::new(), cold, loops, exits, block_bound: func.block_bound() };
        let mut edges = Vec::with_capacity(2 * order.len());
        for (from, &block) in order.iter().enumerate() {
            let edge = |to: Block, odds: f32| Edge { from: from as u32, to: dom.rank(to), odds };
            match func.successors(block) {
                &[to] => edges.push(edge(to, 1.0)),
                targets => edges.extend(
                    targets.iter().zip(&this.odds(func, cx, block)).map(|(&to, &odds)| edge(to, odds)),
                ),
            }
        }
        let mut traffic = vec![Traffic { scale: 1.0, ..Traffic::default() }; order.len()];
        for sweep in 0..=nesting.min(MAX_NESTING) {
            if sweep > 0 {
                traffic.iter_mut().for_each(Traffic::renew);
            }
            propagate(&edges, &mut traffic);
        }
        this.blocks.resize(func.block_bound());
        for (&block, traffic) in order.iter().zip(traffic) {
            this.blocks[block] = Some(traffic.frequency());
        }
        this
    }

    pub fn loops(&self) -> &Loops {
        &self.loops
    }

    /// A block that was made since has what its older predecessors pass on.
    pub fn of(&self, func: &Function, block: Block) -> f32 {
        self.blocks[block].unwrap_or_else(|| {
            let share = |&from: &Block| self.blocks[from].unwrap_or(1.0) / func.successors(from).len() as f32;
            func.predecessors(block).iter().map(share).sum()
        })
    }

    /// How often the edges between two blocks are taken.
    pub fn of_edge(&self, func: &Function, cx: &Context, from: Block, to: Block) -> f32 {
        let share = match func.successors(from) {
            targets @ ([_] | [_, _]) => {
                let odds = targets.iter().zip(self.odds(func, cx, from));
                odds.filter(|edge| *edge.0 == to).map(|edge| edge.1).sum()
            }
            // To read a wide switch for each of its edges would take quadratic time.
            targets => 1.0 / targets.len() as f32,
        };
        self.of(func, from) * share
    }

    /// For each edge out of `block`, the share of its runs that take it.
    pub fn odds(&self, func: &Function, cx: &Context, block: Block) -> Odds {
        let targets = func.successors(block);
        if targets.len() < 2 {
            return smallvec![1.0; targets.len()];
        }
        let terminator = func.terminator(block);
        let mut odds = Odds::new();
        if let Some(weights) = weights(func, cx, terminator) {
            weights.iter().for_each(|&weight| odds.push(weight.max(1) as f32));
        } else {
            let expected = expected_target(func, cx, terminator);
            targets.iter().for_each(|&to| odds.push(self.guess(block, to, expected)));
        }
        let total: f32 = odds.iter().sum();
        odds.iter_mut().for_each(|share| *share /= total);
        odds
    }

    /// The weight of an edge, where an ordinary one has 1.
    fn guess(&self, from: Block, to: Block, expected: Option<Block>) -> f32 {
        let leaves = |own| to.index() < self.block_bound && !self.loops.contains(own, to);
        match (expected, self.loops.innermost(from)) {
            (Some(expected), _) if to == expected => 1.0,
            (Some(_), _) => UNLIKELY,
            _ if self.cold.contains(to) => UNLIKELY,
            (_, Some(own)) if leaves(own) => 1.0 / f32::max(self.exits[own] - 1.0, UNLIKELY),
            _ => 1.0,
        }
    }
}

/// The blocks that unwind, call a cold function or end the program, and those that lead only to such.
pub fn cold_blocks(func: &Function, cx: &Context, dom: &Dominators) -> EntitySet<Block> {
    let mut cold = EntitySet::with_capacity(func.block_bound());
    let is_cold =
        |kind: &ConstantKind| matches!(*kind, ConstantKind::Global(global) if cx.behavior(global).is_cold);
    for (_, callee) in func.constants_that(|constant| is_cold(&constant.kind)) {
        let calls = func.users(callee).filter(|&user| func[user].op.is_call());
        cold.extend(calls.filter_map(|call| func.block_of(call)));
    }
    for &block in dom.reverse_postorder().iter().rev() {
        let is_cold = match (func[func.terminator(block)].op, func.successors(block)) {
            (Op::Ret, _) => false,
            (Op::Invoke, &[next, pad]) => {
                cold.insert(pad);
                cold.contains(next)
            }
            (_, targets) => targets.iter().all(|&to| cold.contains(to)),
        };
        if is_cold {
            cold.insert(block);
        }
    }
    cold
}

/// Where a branch or switch goes if the `llvm.expect` that it tests is right.
fn expected_target(func: &Function, cx: &Context, terminator: Value) -> Option<Block> {
    let expected = |value: Value| {
        let is_hint = effects::intrinsic(func, cx, value) == Some(Intrinsic::Expect);
        if is_hint && let &[_, number] = func.arguments(value) { func.int(number) } else { None }
    };
    let tested = *func.operands(terminator).first()?;
    if func[terminator].op.is_call() {
        return None;
    }
    let outcome = match (func[tested].op, func.operands(tested)) {
        (Op::ICmp(predicate), &[value, bound]) => {
            compute(Op::ICmp(predicate), &[expected(value)?, func.int(bound)?], 1)
        }
        _ => expected(tested)?,
    };
    func.target_for(terminator, outcome)
}

/// The `!prof` weight of each edge, if the terminator has a profile.
pub fn weights(func: &Function, cx: &Context, terminator: Value) -> Option<SmallVec<[u64; 2]>> {
    let [Metadata::String(kind), members @ ..] = cx.tuple(func[terminator].attachment("prof")?)? else {
        return None;
    };
    let weight = |member: &Metadata| match member {
        Metadata::Int(weight) => Some(weight.unsigned().min(u32::MAX.into()) as u64),
        _ => None,
    };
    let weights: SmallVec<_> = members.iter().filter_map(weight).collect();
    let is_guess = weights.contains(&GUESS_UNIT) && weights.iter().all(|weight| weight % GUESS_UNIT == 0);
    (kind == "branch_weights" && !is_guess && weights.len() == func.targets(terminator).len())
        .then_some(weights)
}
