//! What saturation did to one function, for `--stats` and the laboratory.

use std::time::Duration;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

/// Each level records all that the one before does. None changes the result.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug, Default)]
pub enum Recording {
    /// Sizes, budgets and the time of each phase.
    #[default]
    Totals,
    /// What each rule matched and contributed.
    Rules,
    /// The time that each rule's search took.
    Profile,
    /// Each replacement with its proof, and the e-graph.
    Proofs,
}

/// Summed over all rounds. Rules are named by their index in the list that the engine was given.
#[derive(Clone, Default, Debug)]
pub struct Record {
    pub level: Recording,
    pub rounds: usize,
    /// The most nodes that the e-graph had.
    pub nodes: usize,
    pub exhausted: Option<Limit>,
    pub refine: Duration,
    pub lift: Duration,
    pub saturate: Duration,
    pub extract: Duration,
    pub rules: IndexMap<usize, RuleRecord, FxBuildHasher>,
    pub replacements: Vec<Replacement>,
    /// The cheaper forms that were not taken.
    pub refusals: Vec<Refused>,
    /// From [`Recording::Rules`] on.
    pub regions: Vec<RegionRecord>,
    /// The e-graph of the first round's walk.
    pub graph: Vec<GraphNode>,
}

/// One search of one region.
#[derive(Clone, Default, Debug)]
pub struct RegionRecord {
    /// The round, counted from 0.
    pub round: usize,
    pub instructions: usize,
    /// The names of its results.
    pub roots: Vec<String>,
    pub saturation: Saturation,
    /// The cost of the region as it stood, and as it was extracted.
    pub before: u64,
    pub cost: u64,
    /// Nothing in the graph that may be taken costs less.
    pub bound: u64,
    pub graph: Vec<GraphNode>,
}

#[derive(Clone, Default, Debug)]
pub struct Saturation {
    pub iterations: Vec<Iteration>,
    pub stop: Stop,
}

/// The graph as one iteration left it.
#[derive(Clone, Debug)]
pub struct Iteration {
    pub nodes: usize,
    pub classes: usize,
    pub banned: Vec<usize>,
}

/// Why the saturation of a region ended.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default, Debug)]
pub enum Stop {
    #[default]
    Saturated,
    Nodes,
    Matches,
    Iterations,
}

impl Stop {
    pub fn name(self) -> &'static str {
        match self {
            Stop::Saturated => "saturated",
            Stop::Nodes => "node limit",
            Stop::Matches => "match limit",
            Stop::Iterations => "iteration limit",
        }
    }
}

/// Terms that would have replaced some values together.
#[derive(Clone, PartialEq, Debug)]
pub struct Refused {
    /// Each value, and its term.
    pub forms: Vec<(String, String)>,
    pub reason: String,
}

/// The budget that stopped the search for rules.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Limit {
    Nodes,
    Matches,
}

#[derive(Clone, Copy, Default, Debug)]
pub struct RuleRecord {
    /// How often the pattern matched.
    pub matched: usize,
    /// How often the conditions held too.
    pub applied: usize,
    /// How many replacements it had a part in.
    pub used: usize,
    pub time: Duration,
}

/// One value that changed. Terms are written in the rule language.
#[derive(Clone, Debug)]
pub struct Replacement {
    pub value: String,
    pub old: String,
    pub new: String,
    /// Empty if the value was only found to be computed already.
    pub steps: Vec<ProofStep>,
}

#[derive(Clone, Debug)]
pub struct ProofStep {
    pub rule: usize,
    pub from: String,
    pub to: String,
}

#[derive(Clone, Debug)]
pub struct GraphNode {
    pub class: usize,
    pub label: String,
    /// Classes.
    pub operands: Vec<usize>,
    pub cost: u64,
    /// Whether the lowered function computes its class this way.
    pub chosen: bool,
    /// Whether an effect or a terminator uses its class.
    pub root: bool,
}
