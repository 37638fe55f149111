//! What new rules change on real code, against the same run without them.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::llvm::ToolError;
use super::machine::Llc;
use super::{Milliseconds, Size, applied_rules};
use crate::egraph::{Recording, RuleRecord};
use crate::ir::{Function, Global};
use crate::parallel;
use crate::pipeline::{FunctionReport, Watch};
use crate::{Module, Optimized, Optimizer};

pub struct Trial<'a> {
    pub baseline: &'a Optimizer,
    /// Its rules are the baseline's, then the new ones.
    pub candidate: &'a Optimizer,
    /// If given, sizes are in machine code too.
    pub llc: Option<&'a Llc>,
}

/// The trial of one file.
pub struct FileTrial {
    /// One for each new rule.
    pub records: Vec<RuleRecord>,
    /// Of the whole file, with the new rules.
    pub total: Workload,
    /// The functions that may be different without the new rules.
    pub changes: Vec<Change>,
}

/// The size of a result, and the work that it took.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Workload {
    #[serde(flatten)]
    pub size: Size,
    /// The peak of each function's e-graph, summed.
    pub nodes: u64,
    pub ms: Milliseconds,
    /// The functions that hit a budget.
    pub budgets_hit: u64,
}

#[derive(Serialize)]
pub struct Change {
    pub function: String,
    /// The new rules that applied in it, by their place among the new ones.
    #[serde(skip)]
    pub rules: Vec<usize>,
    pub without: Workload,
    pub with: Workload,
    #[serde(skip)]
    global: Global,
    /// The function without and with the new rules, if the two differ.
    pub texts: Option<[String; 2]>,
}

impl Trial<'_> {
    /// Also gives the result with the new rules, for the notes on it.
    pub fn run(&self, module: Module) -> Result<(FileTrial, Optimized), ToolError> {
        let first_new = self.baseline.rules.0.len();
        let with = self.candidate.watch(module, &Watch { level: Recording::Rules, ..Watch::default() });
        let applied = |report: &FunctionReport| applied_rules(report, first_new);
        let touched = with.report.functions.iter().filter(|report| !applied(report).is_empty());
        let without = self.rerun(&with, touched.collect());

        let (results, mut loads) = self.measure(&with);
        if let Some(bytes) = self.llc.map(|llc| llc.bytes_of_each(&with.module)).transpose()? {
            for (func, load) in results.iter().zip(&mut loads) {
                load.size.bytes = Some(bytes.of(with.module.name(func.global)));
            }
        }
        let mut changes = Vec::new();
        if let Some(without) = &without {
            let index: FxHashMap<Global, usize> =
                results.iter().enumerate().map(|(index, func)| (func.global, index)).collect();
            let (old_results, old_loads) = self.measure(without);
            for (old, old_load) in old_results.into_iter().zip(old_loads) {
                let Some(&index) = index.get(&old.global) else { continue };
                let texts = [without.module.function_text(old), with.module.function_text(results[index])];
                changes.push(Change {
                    function: with.module.name(old.global).to_owned(),
                    rules: applied(&with.report.functions[index]),
                    global: old.global,
                    without: Workload { size: old_load.size.with_bytes(loads[index].size.bytes), ..old_load },
                    with: loads[index],
                    texts: (texts[0] != texts[1]).then_some(texts),
                });
            }
        }
        let differing: FxHashSet<_> =
            changes.iter().filter(|change| change.texts.is_some()).map(|change| change.global).collect();
        if let Some((llc, without)) = self.llc.zip(without)
            && !differing.is_empty()
        {
            let bytes = llc.bytes_of_some(without.module, &differing)?;
            for change in changes.iter_mut().filter(|change| change.texts.is_some()) {
                change.without.size.bytes = Some(bytes.of(&change.function));
            }
        }
        let records = with.report.rule_totals(self.candidate.rules.0.len()).split_off(first_new);
        Ok((FileTrial { records, total: loads.into_iter().sum(), changes }, with))
    }

    /// Runs the baseline on the functions in which a new rule applied: the others come out the same.
    /// A pass over the whole module spreads a change to callers and callees, so then it runs on all.
    fn rerun(&self, with: &Optimized, touched: Vec<&FunctionReport>) -> Option<Optimized> {
        if touched.is_empty() {
            return None;
        }
        let is_contained = touched.iter().all(|report| !report.entangled);
        let only: Option<FxHashSet<_>> =
            is_contained.then(|| touched.iter().map(|report| report.global).collect());
        let watch = Watch { level: Recording::Rules, only, ..Watch::default() };
        Some(self.baseline.watch(with.module.original(), &watch))
    }

    /// The result and the load for each report.
    fn measure<'a>(&self, Optimized { module, report }: &'a Optimized) -> (Vec<&'a Function>, Vec<Workload>) {
        let functions: FxHashMap<_, _> = module.ir.functions.iter().map(|func| (func.global, func)).collect();
        let loads = parallel::map(&report.functions, |report| Workload {
            size: Size::of(functions[&report.global], module, &self.baseline.costs),
            nodes: report.record.nodes as u64,
            ms: report.time().into(),
            budgets_hit: report.exhausted().next().is_some().into(),
        });
        (report.functions.iter().map(|report| functions[&report.global]).collect(), loads)
    }
}

impl FileTrial {
    /// Of the whole file, without the new rules.
    pub fn baseline(&self) -> Workload {
        let (mut load, changes) = (self.total, &self.changes);
        let without: Workload = changes.iter().map(|change| change.without).sum();
        let with: Workload = changes.iter().map(|change| change.with).sum();
        load.size.instructions = load.size.instructions - with.size.instructions + without.size.instructions;
        load.size.cost = load.size.cost - with.size.cost + without.size.cost;
        load.size.bytes =
            load.size.bytes.map(|all| all - with.size.bytes.unwrap_or(0) + without.size.bytes.unwrap_or(0));
        load.nodes = load.nodes - with.nodes + without.nodes;
        load.budgets_hit = load.budgets_hit - with.budgets_hit + without.budgets_hit;
        load.ms.0 += without.ms.0 - with.ms.0;
        load
    }
}

impl std::iter::Sum for Workload {
    fn sum<I: Iterator<Item = Workload>>(loads: I) -> Workload {
        loads.fold(Workload::default(), |a, b| Workload {
            size: a.size + b.size,
            nodes: a.nodes + b.nodes,
            ms: a.ms + b.ms,
            budgets_hit: a.budgets_hit + b.budgets_hit,
        })
    }
}

impl Change {
    /// By how much the new rules raise the cost.
    pub fn cost(&self) -> i128 {
        i128::from(self.with.size.cost) - i128::from(self.without.size.cost)
    }

    /// The same for the machine code, if that was measured.
    pub fn growth(&self) -> i128 {
        self.with.size.excess_over(self.without.size)
    }
}
