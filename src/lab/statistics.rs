//! What a run did, for users of the library.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use indexmap::IndexMap;

use rustc_hash::FxHashMap;

use super::Size;
use crate::egraph::{Recording, RuleRecord};
use crate::pipeline::{Report, Watch};
use crate::{Module, Optimized, Optimizer};

/// What [`Optimizer::optimize_with_statistics`] did to a module.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Statistics {
    /// The size of all functions in the input.
    pub before: Size,
    /// Their size in the result.
    pub after: Size,
    /// The functions that were optimized, in the order of the file.
    pub functions: Vec<FunctionStatistics>,
    /// Each of the optimizer's rules, the most used first.
    pub rules: Vec<RuleStatistics>,
    /// How often each step of a graph pass was taken, such as `mem2reg/promote`.
    pub steps: Vec<(&'static str, usize)>,
    /// The time that each pass took, on all threads together.
    pub passes: Vec<(&'static str, Duration)>,
}

/// What a run did to one function.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FunctionStatistics {
    /// As spelled after the `@`.
    pub name: String,
    /// Its size in the input.
    pub before: Size,
    /// Its size in the result.
    pub after: Size,
    /// The most nodes that an e-graph of it had.
    pub nodes: usize,
    /// The steps of work that its passes took. It is the same on every run.
    pub work: usize,
    /// The budgets that cut its optimization short: `work`, `nodes`, `matches`, `rounds` or `fuel`.
    pub budgets_hit: Vec<&'static str>,
    /// The time that its passes took.
    pub time: Duration,
}

/// What one rule did in a whole module.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RuleStatistics {
    /// The rule's name.
    pub name: String,
    /// How often its pattern matched.
    pub matched: usize,
    /// How often its conditions held too.
    pub applied: usize,
    /// How many replacements it had a part in.
    pub used: usize,
}

impl Optimizer {
    /// Gives the same result as [`Optimizer::optimize`], and takes somewhat longer.
    ///
    /// ```
    /// let module = eqopt::Module::read("define i8 @f(i8 %x) {\n  %y = add i8 %x, 0\n  ret i8 %y\n}")?;
    /// let (_, statistics) = eqopt::Optimizer::default().optimize_with_statistics(module);
    /// assert_eq!((statistics.before.instructions, statistics.after.instructions), (2, 1));
    /// assert_eq!((&*statistics.functions[0].name, statistics.rules[0].used), ("f", 1));
    /// # Ok::<(), eqopt::Error>(())
    /// ```
    pub fn optimize_with_statistics(&self, module: Module) -> (Optimized, Statistics) {
        let sizes = |module: &Module| -> FxHashMap<_, _> {
            let globals = module.ir.functions.iter().map(|func| func.global);
            globals.zip(Size::of_each(module, &self.costs, None)).collect()
        };
        let before = sizes(&module);
        let optimized = self.watch(module, &Watch { level: Recording::Rules, ..Watch::default() });
        let (Optimized { module, report }, after) = (&optimized, sizes(&optimized.module));
        let functions = report.functions.iter().map(|function| FunctionStatistics {
            name: module.name(function.global).to_owned(),
            before: before[&function.global],
            after: after[&function.global],
            nodes: function.record.nodes,
            work: function.work,
            budgets_hit: function.exhausted().collect(),
            time: function.time(),
        });
        let statistics = Statistics {
            before: before.values().copied().sum(),
            after: after.values().copied().sum(),
            functions: functions.collect(),
            rules: rules(report, self),
            steps: steps(report),
            passes: passes(report),
        };
        (optimized, statistics)
    }
}

pub fn rules(report: &Report, optimizer: &Optimizer) -> Vec<RuleStatistics> {
    let records = optimizer.rules.0.iter().zip(report.rule_totals(optimizer.rules.0.len()));
    let rules = records.map(|(rule, RuleRecord { matched, applied, used, .. })| RuleStatistics {
        name: rule.name.to_string(),
        matched,
        applied,
        used,
    });
    let mut rules: Vec<_> = rules.collect();
    rules.sort_by_key(|rule| Reverse(rule.used));
    rules
}

pub fn steps(report: &Report) -> Vec<(&'static str, usize)> {
    let mut counts = BTreeMap::<&str, usize>::new();
    for (step, count) in report.functions.iter().flat_map(|function| &function.journal.counts) {
        *counts.entry(step).or_default() += count;
    }
    counts.into_iter().collect()
}

pub fn passes(report: &Report) -> Vec<(&'static str, Duration)> {
    let mut times = IndexMap::<&str, Duration>::new();
    for &(pass, time) in
        report.functions.iter().flat_map(|function| &function.times).chain(&report.module_times)
    {
        *times.entry(pass).or_default() += time;
    }
    times.into_iter().collect()
}
