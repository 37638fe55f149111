//! What the steps share on one trip over the blocks.

use cranelift_entity::SecondaryMap;

use crate::analysis::dominators::Dominators;
use crate::analysis::flow::Flow;
use crate::analysis::frequency::Frequencies;
use crate::cost::{Model, Price};
use crate::ir::{Block, Context, EntitySet, Function, Value};
use crate::passes::{Journal, Unit};

/// One visit of each block in reverse postorder, and more of those that a change gives a new chance.
///
/// A block is visited only after one of its predecessors, and a visit cuts no path to an earlier
/// block. So a step finds its block reachable, though dead code may lead into it.
pub struct Sweep<'a> {
    pub func: &'a mut Function,
    pub cx: &'a Context,
    /// From the start of the sweep. No step gives a way around a block that it keeps.
    pub dom: &'a Dominators,
    pub model: &'a Model,
    flow: &'a Flow,
    pub journal: &'a mut Journal,
    pub visited: EntitySet<Block>,
    pub again: Vec<Block>,
    pub keeps_tails: bool,
    /// By block, the last revision in which no step applied there.
    pub swept: &'a mut SecondaryMap<Block, u64>,
}

impl<'a> Sweep<'a> {
    pub fn new(unit: &'a mut Unit, flow: &'a Flow) -> Sweep<'a> {
        let visited = EntitySet::with_capacity(unit.func.block_bound());
        unit.swept.blocks.resize(unit.func.block_bound());
        let (func, journal) = (&mut *unit.func, &mut *unit.journal);
        Sweep {
            func,
            cx: unit.cx,
            dom: unit.dominators,
            model: unit.model,
            flow,
            journal,
            visited,
            again: Vec::new(),
            keeps_tails: unit.swept.keeps_tails,
            swept: &mut unit.swept.blocks,
        }
    }

    /// As they were when the pass first asked. A step hardly changes how often the blocks that it keeps run.
    fn frequencies(&self) -> &Frequencies {
        self.model.frequencies(self.flow, self.func, self.cx, self.dom)
    }

    pub fn frequency(&self, block: Block) -> f32 {
        if self.model.minds_time() { self.frequencies().of(self.func, block) } else { 1.0 }
    }

    /// The odds that the branch of `block` goes each way.
    pub fn odds(&self, block: Block) -> [f32; 2] {
        let odds = self.frequencies().odds(self.func, self.cx, block);
        [odds[0], odds[1]]
    }

    pub fn price(&self, inst: Value) -> Price {
        self.model.of(self.func, self.cx, inst)
    }

    /// Whether a change that saves this on each run of `block` lowers the cost.
    pub fn pays(&self, saving: Price, block: Block) -> bool {
        self.model.weigh(saving, self.frequency(block)) >= 0.0
    }

    pub fn note(&mut self, step: &'static str, block: Block) {
        self.journal.note_at(step, self.func, block);
    }

    /// A switch waits for the next sweep, or each of its many successors would have it read again.
    pub fn revisit(&mut self, block: Block) {
        if self.visited.contains(block)
            && self.func.has_block(block)
            && self.func.successors(block).len() <= 2
        {
            self.again.push(block);
        }
    }

    /// Whether the edge closes a cycle. Blocks made during the sweep close none.
    pub fn is_back_edge(&self, from: Block, to: Block) -> bool {
        self.dom.is_reachable(from) && self.dom.is_reachable(to) && self.dom.goes_back(from, to)
    }
}
