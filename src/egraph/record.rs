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
    pub lift: Duration,
    pub saturate: Duration,
    pub extract: Duration,
    pub rules: IndexMap<usize, RuleRecord, FxBuildHasher>,
    pub replacements: Vec<Replacement>,
    /// The saturated e-graph of the first round.
    pub graph: Vec<GraphNode>,
}

/// The budget that stopped saturation.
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
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug)]
pub struct Step {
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
