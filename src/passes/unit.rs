//! What a pass is given.

use cranelift_entity::SecondaryMap;

use crate::analysis::cache::Cache;
use crate::analysis::calls::CallGraph;
use crate::analysis::changes::Changes;
use crate::analysis::dominators::Dominators;
use crate::cost::{Model, Preference};
use crate::edit::{self, Journal};
use crate::egraph::{Engine, Record};
use crate::ir::{Block, Context, Function, Module};

/// A function being optimized. A pass finds no unreachable code in it and leaves none.
/// It edits the function only to improve it, so `Function::revision` tells whether it did.
pub struct Unit<'a> {
    pub func: &'a mut Function,
    pub cx: &'a Context,
    /// Current when a pass starts. A pass that changes edges refreshes it before further use.
    pub dominators: &'a mut Dominators,
    pub cache: &'a mut Cache,
    pub model: &'a Model,
    /// Since this pass last started.
    pub changes: &'a Changes,
    pub fuel: &'a mut Fuel,
    pub journal: &'a mut Journal,
    pub swept: &'a mut Swept,
    /// The rules, and the account of their uses.
    pub engine: &'a Engine,
    pub record: &'a mut Record,
}

/// The revisions that `simplifycfg` has seen.
#[derive(Default)]
pub struct Swept {
    /// Where the last sweep began.
    pub function: u64,
    /// Where no step was left, not even of those that compare blocks with each other.
    pub compared: u64,
    /// Where no step was left at each block.
    pub blocks: SecondaryMap<Block, u64>,
    /// Whether those sweeps left out the merging of tails.
    pub keeps_tails: bool,
}

/// The whole module, for a pass that works across calls. It edits the functions in place.
pub struct Program<'a> {
    pub module: &'a mut Module,
    /// As it was when the pass started.
    pub calls: &'a CallGraph,
    pub costs: &'a Preference,
    /// One for each function.
    pub journals: &'a mut [Journal],
    /// For each function, the revision at which this pass last ran.
    pub seen: &'a [Option<u64>],
}

impl Program<'_> {
    /// Whether a function, or what is known of its callees, has changed since the pass last ran.
    pub fn is_new(&self, index: usize) -> bool {
        self.seen[index] != Some(self.module.functions[index].revision()) || self.journals[index].revisit
    }

    /// The same of a function or any of its callers.
    pub fn is_new_or_newly_called(&self, index: usize) -> bool {
        self.is_new(index) || self.calls.sites(index).iter().any(|site| self.is_new(site.caller))
    }
}

impl Unit<'_> {
    /// To follow a change of edges.
    pub fn tidy(&mut self) {
        edit::tidy(self.func, self.dominators);
    }
}

/// Pays for the steps that lower no measure, such as copying a block. It is set once, from the input.
#[derive(Clone, Copy, Debug)]
pub struct Fuel {
    left: usize,
    pub ran_out: bool,
}

impl Fuel {
    pub fn new(amount: usize) -> Fuel {
        Fuel { left: amount, ran_out: false }
    }

    /// Whether that much is left.
    pub fn covers(&mut self, amount: usize) -> bool {
        self.ran_out |= amount > self.left;
        amount <= self.left
    }

    /// Takes `amount` if that much is left.
    pub fn spend(&mut self, amount: usize) -> bool {
        let is_covered = self.covers(amount);
        if is_covered {
            self.left -= amount;
        }
        is_covered
    }
}
