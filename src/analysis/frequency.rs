//! How often each block runs for one call of its function.
//!
//! The odds of a branch come from its profile, and otherwise from hints: `llvm.expect`, cold targets,
//! and the exits of loops. They flow down from the entry, and each loop multiplies what enters it.

use cranelift_entity::{EntityRef, SecondaryMap};
use smallvec::{SmallVec, smallvec};

use super::dominators::Dominators;
use super::effects;
use super::loops::{Loop, Loops};
use crate::ir::{Block, ConstantKind, Context, EntitySet, Function, Intrinsic, Metadata, Op, Value};
use crate::semantics::compute;

/// The odds of an edge that a hint calls unlikely, as LLVM's `lower-expect` gives them.
const UNLIKELY: f32 = 1.0 / 2000.0;
/// Each trip over the blocks settles one more level of nested loops. Deeper ones are underrated.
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
    loops: Loops,
    /// For each loop, how often an exit is passed for each time that it is taken.
    exits: SecondaryMap<Loop, f32>,
    /// One more than the highest index of a block that `loops` knows.
    block_bound: usize,
}

impl Frequencies {
    /// A loop without a profile makes `trips` trips.
    pub fn new(func: &Function, cx: &Context, dom: &Dominators, trips: f32) -> Frequencies {
        let (loops, order) = (Loops::new(func, dom), dom.reverse_postorder());
        let (cold, mut exits) = (cold_blocks(func, cx, dom), SecondaryMap::<Loop, f32>::new());
        for (block, own) in order.iter().filter_map(|&block| Some((block, loops.innermost(block)?))) {
            if func.successors(block).iter().any(|&to| !loops.contains(own, to) && !cold.contains(to)) {
                exits[own] += trips;
            }
        }
        let nesting = order.iter().map(|&block| loops.depth(block)).max().unwrap_or(0);
        let mut this =
            Frequencies { blocks: SecondaryMap::new(), cold, loops, exits, block_bound: func.block_bound() };
        this.blocks.resize(func.block_bound());
        let odds: Vec<Odds> = order.iter().map(|&block| this.odds(func, cx, block)).collect();
        let mut scales = SecondaryMap::with_default(1.0);
        for _ in 0..=nesting.min(MAX_NESTING) {
            this.propagate(func, dom, &odds, &mut scales);
        }
        this
    }

    /// One trip over the blocks. It uses the `scales` of the headers, and renews them.
    fn propagate(
        &mut self,
        func: &Function,
        dom: &Dominators,
        odds: &[Odds],
        scales: &mut SecondaryMap<Block, f32>,
    ) {
        let (mut entering, mut returning) = (vec![0.0; odds.len()], vec![0.0; odds.len()]);
        entering[0] = 1.0;
        for (rank, &block) in dom.reverse_postorder().iter().enumerate() {
            let frequency = f32::min(entering[rank] * scales[block], MAX_FREQUENCY);
            self.blocks[block] = Some(frequency);
            for (&to, odds) in func.successors(block).iter().zip(&odds[rank]) {
                let to = dom.rank(to) as usize;
                *if to > rank { &mut entering[to] } else { &mut returning[to] } += frequency * odds;
            }
        }
        for (&block, returning) in dom.reverse_postorder().iter().zip(returning) {
            if returning > 0.0 {
                scales[block] = 1.0 / f32::max(1.0 - returning / self.of(func, block), 1.0 / MAX_FREQUENCY);
            }
        }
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
        let mut odds: Odds = match weights(func, cx, terminator) {
            Some(weights) => weights.iter().map(|&weight| weight.max(1) as f32).collect(),
            None => {
                let expected = expected_target(func, cx, terminator);
                targets.iter().map(|&to| self.guess(block, to, expected)).collect()
            }
        };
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
