//! What a run is asked to record, and what it recorded.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use rustc_hash::FxHashSet;

use crate::edit::{Bisection, Journal};
use crate::egraph::{Limit, Record, Recording, RuleRecord};
use crate::ir::{Global, Text};

#[derive(Clone, Default)]
pub struct Watch {
    pub level: Recording,
    /// The function for which everything is recorded, whatever the level.
    pub focus: Option<Global>,
    /// The passes after which a function's text is kept.
    pub print_after: Vec<String>,
    /// If given, the other functions are left as they are.
    pub only: Option<FxHashSet<Global>>,
    /// Numbers the steps, and stops at its limit.
    pub bisection: Option<Arc<Bisection>>,
}

#[derive(Default)]
pub struct Report {
    /// One for each function that was optimized, in the order of the file.
    pub functions: Vec<FunctionReport>,
    /// The time that each pass over the whole module took.
    pub module_times: Vec<(&'static str, Duration)>,
    /// The functions that were left as they are because they ask for that.
    pub optnone: Vec<Global>,
    pub faults: Vec<Fault>,
}

pub struct FunctionReport {
    pub global: Global,
    pub record: Record,
    pub journal: Journal,
    /// The time that each pass took.
    pub times: Vec<(&'static str, Duration)>,
    /// The text after each pass that `Watch::print_after` names.
    pub snapshots: Vec<(&'static str, String)>,
    /// Whether a pass over the whole module changed it, so that its result depends on other functions.
    pub entangled: bool,
    /// The steps of work that its passes took.
    pub work: usize,
    /// The passes that ran out of work, and were not run again.
    pub out_of_work: Vec<&'static str>,
    pub out_of_fuel: bool,
    pub out_of_rounds: bool,
}

impl Report {
    /// What each of `count` rules did in all functions together.
    pub fn rule_totals(&self, count: usize) -> Vec<RuleRecord> {
        let mut totals = vec![RuleRecord::default(); count];
        for (&rule, record) in self.functions.iter().flat_map(|function| &function.record.rules) {
            totals[rule] += *record;
        }
        totals
    }
}

impl FunctionReport {
    pub fn time(&self) -> Duration {
        self.times.iter().map(|&(_, time)| time).sum()
    }

    /// The names of the budgets that cut its optimization short.
    pub fn exhausted(&self) -> impl Iterator<Item = &'static str> {
        let limit = self.record.exhausted.map(|limit| match limit {
            Limit::Nodes => "nodes",
            Limit::Matches => "matches",
        });
        let work = (!self.out_of_work.is_empty()).then_some("work");
        [work, limit, self.out_of_rounds.then_some("rounds"), self.out_of_fuel.then_some("fuel")]
            .into_iter()
            .flatten()
    }
}

/// A bug in eqopt that was caught before it reached the output: a panic, or a result that is not valid.
#[derive(Clone, Debug)]
pub struct Fault {
    /// The function that is left as it was. Without one, it is the pass that is left out.
    pub(super) function: Option<(Global, Text)>,
    pub(super) pass: &'static str,
    pub(super) message: String,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Fault { function, pass, message } = self;
        match function {
            Some((_, name)) => write!(f, "@{name} is left as it was, because `{pass}` failed: {message}"),
            None => write!(f, "`{pass}` is left out, because it failed: {message}"),
        }
    }
}

impl std::error::Error for Fault {}

impl std::ops::AddAssign for RuleRecord {
    fn add_assign(&mut self, other: RuleRecord) {
        self.matched += other.matched;
        self.applied += other.applied;
        self.used += other.used;
        self.time += other.time;
    }
}
