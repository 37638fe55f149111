//! `loop-weights`: gives the back end better odds for the branches of loops than it would guess.
//!
//! Without a profile, LLVM takes every loop to make 32 trips, and to be skipped as often as not. A loop that calls
//! mostly makes a few, and then it is a loss to align it, or to spill the rest of the function for its sake.
//! Only a branch without weights gets any, so a profile stands, and a second run changes nothing.

use cranelift_entity::SecondaryMap;

use super::Unit;
use super::shape::conditional;
use crate::analysis::effects;
use crate::analysis::frequency::{GUESS_UNIT, cold_blocks};
use crate::analysis::loops::{Loop, Loops};
use crate::edit;
use crate::ir::{Block, Context, EntitySet, Function, Value};

/// The trips of a loop that calls: a guess, which has to be far below the 32 of LLVM and above one.
const TRIPS: u64 = 4;
/// The weights of the edge into a loop, and of the one that goes past it. They are the least that favour the
/// loop.
const ENTERING: u64 = 2;
const SKIPPING: u64 = 1;

/// What a loop does, outside its cold blocks.
#[derive(Clone, Copy, Default)]
struct LoopSummary {
    calls: bool,
    /// The blocks that may leave it. They share the end of each run.
    exits: u64,
}

struct Survey<'a> {
    loops: &'a Loops,
    cold: EntitySet<Block>,
    summaries: SecondaryMap<Loop, LoopSummary>,
}

pub fn run(Unit { func, cx, dominators: dom, cache, model, journal, .. }: &mut Unit) {
    if !model.knows_registers() || !model.minds_time() || !dom.has_cycle(func) {
        return;
    }
    let flow = cache.flow(func);
    let mut survey = Survey {
        loops: flow.loops(func, dom),
        cold: cold_blocks(func, cx, dom),
        summaries: SecondaryMap::new(),
    };
    dom.reverse_postorder().iter().for_each(|&block| survey.observe(func, cx, block));
    for &block in dom.reverse_postorder() {
        let branch = func.terminator(block);
        if let Some(weights) = survey.weights(func, block)
            && func[branch].attachment("prof").is_none()
            && journal.may_step()
        {
            edit::set_weights(func, branch, &weights.map(|weight| weight * GUESS_UNIT));
            journal.note_at("loop-weights/guess", func, block);
        }
    }
}

impl Survey<'_> {
    fn observe(&mut self, func: &Function, cx: &Context, block: Block) {
        let Some(own) = self.loops.innermost(block) else { return };
        if self.cold.contains(block) {
            return;
        }
        let is_exit = |&to: &Block| !self.loops.contains(own, to) && !self.cold.contains(to);
        self.summaries[own].exits += u64::from(func.successors(block).iter().any(is_exit));
        let is_call = |inst: Value| func[inst].op.is_call() && effects::intrinsic(func, cx, inst).is_none();
        if !self.summaries[own].calls && func.insts(block).any(is_call) {
            let mut around = Some(own);
            while let Some(outer) = around.filter(|&outer| !self.summaries[outer].calls) {
                self.summaries[outer].calls = true;
                around = self.loops.parent(outer);
            }
        }
    }

    /// The back end knows best how to weigh a cold edge.
    fn weights(&self, func: &Function, block: Block) -> Option<[u64; 2]> {
        let (_, [yes, no]) = conditional(func, block)?;
        if self.cold.contains(yes) || self.cold.contains(no) {
            return None;
        }
        if let Some(own) = self.loops.innermost(block)
            && let stays = [yes, no].map(|to| self.loops.contains(own, to))
            && stays != [true; 2]
        {
            let LoopSummary { calls, exits } = self.summaries[own];
            return calls.then(|| stays.map(|stays| if stays { TRIPS * exits.max(1) - 1 } else { 1 }));
        }
        let enters = [yes, no].map(|to| self.enters_loop(func, block, to));
        (enters[0] != enters[1]).then(|| enters.map(|enters| if enters { ENTERING } else { SKIPPING }))
    }

    /// Whether the edge leads to the header of a loop from outside, directly or through one block.
    fn enters_loop(&self, func: &Function, from: Block, to: Block) -> bool {
        let is_entry = |to: Block| {
            let own = self.loops.innermost(to);
            own.is_some_and(|own| self.loops.header(own) == to && !self.loops.contains(own, from))
        };
        is_entry(to) || matches!(*func.successors(to), [next] if is_entry(next))
    }
}
