//! How one function came to its result.

use std::fmt;

use serde::Serialize;

use super::{Size, place};
use crate::egraph::{GraphNode, Record, RegionRecord};
use crate::pipeline::{FunctionReport, Watch};
use crate::{Module, Optimized, Optimizer};

#[derive(Default, Serialize)]
pub struct Explanation {
    pub function: String,
    pub input: Snapshot,
    pub output: Snapshot,
    /// In the order in which they were made.
    pub values: Vec<ChangedValue>,
    pub searches: Vec<SearchReport>,
    pub not_taken: Vec<NotTaken>,
    pub graph_passes: Vec<PassStep>,
    pub budgets_hit: Vec<&'static str>,
    #[serde(skip)]
    pub graph: Vec<GraphNode>,
}

#[derive(Default, Serialize)]
pub struct Snapshot {
    pub text: String,
    #[serde(flatten)]
    pub size: Size,
}

#[derive(Serialize)]
pub struct ChangedValue {
    pub value: String,
    pub old: String,
    pub new: String,
    pub steps: Vec<RuleStep>,
}

#[derive(Serialize)]
pub struct RuleStep {
    pub rule: String,
    /// `file:line`
    pub place: String,
    pub from: String,
    pub to: String,
}

/// The saturation and extraction of one region.
#[derive(Serialize)]
pub struct SearchReport {
    pub results: Vec<String>,
    pub instructions: usize,
    pub iterations: Vec<Iteration>,
    pub stop: &'static str,
    pub cost_before: u64,
    pub cost: u64,
    pub lower_bound: u64,
}

#[derive(Serialize)]
pub struct Iteration {
    pub nodes: usize,
    pub classes: usize,
    pub banned: Vec<String>,
}

/// Cheaper forms of some values, which would have gone together.
#[derive(Serialize)]
pub struct NotTaken {
    pub forms: Vec<(String, String)>,
    pub reason: String,
}

impl SearchReport {
    pub fn of(region: &RegionRecord, optimizer: &Optimizer) -> SearchReport {
        let iterations = region.saturation.iterations.iter().map(|iteration| {
            let banned = iteration.banned.iter().map(|&rule| optimizer.rules.0[rule].name.to_string());
            Iteration { nodes: iteration.nodes, classes: iteration.classes, banned: banned.collect() }
        });
        SearchReport {
            results: region.roots.clone(),
            instructions: region.instructions,
            iterations: iterations.collect(),
            stop: region.saturation.stop.name(),
            cost_before: region.before,
            cost: region.cost,
            lower_bound: region.bound,
        }
    }
}

/// How it ended.
impl fmt::Display for SearchReport {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let SearchReport { stop, cost_before, cost, lower_bound, .. } = self;
        write!(f, "{stop}; cost {cost_before} -> {cost}, lower bound {lower_bound}")?;
        if cost == lower_bound { f.write_str(": proved optimal in this graph") } else { Ok(()) }
    }
}

#[derive(Serialize)]
pub struct PassStep {
    pub step: &'static str,
    pub description: String,
}

/// Explains the function at `index`. The whole module is optimized, since callers and callees matter.
pub fn explain(module: Module, index: usize, optimizer: &Optimizer) -> (Explanation, Optimized) {
    let version = |module: &Module| {
        let func = &module.ir.functions[index];
        Snapshot { text: module.function_text(func), size: Size::of(func, module, &optimizer.costs) }
    };
    let (global, input) = (module.ir.functions[index].global, version(&module));
    let optimized = optimizer.watch(module, &Watch { focus: Some(global), ..Watch::default() });
    let mut explanation = Explanation {
        function: optimized.module.name(global).to_owned(),
        input,
        output: version(&optimized.module),
        ..Explanation::default()
    };
    if let Some(report) = optimized.report.functions.iter().find(|report| report.global == global) {
        explanation.fill_in(report, optimizer);
    }
    (explanation, optimized)
}

impl Explanation {
    fn fill_in(&mut self, report: &FunctionReport, optimizer: &Optimizer) {
        let record = &report.record;
        for replacement in &record.replacements {
            let steps = replacement.steps.iter().map(|step| {
                let rule = &optimizer.rules.0[step.rule];
                RuleStep {
                    rule: rule.name.to_string(),
                    place: place(rule),
                    from: step.from.clone(),
                    to: step.to.clone(),
                }
            });
            let (value, old, new) =
                (replacement.value.clone(), replacement.old.clone(), replacement.new.clone());
            self.values.push(ChangedValue { value, old, new, steps: steps.collect() });
        }
        for region in &record.regions {
            self.searches.push(SearchReport::of(region, optimizer));
        }
        for refused in &record.refusals {
            self.not_taken.push(NotTaken { forms: refused.forms.clone(), reason: refused.reason.clone() });
        }
        for (step, description) in report.journal.steps.as_deref().unwrap_or_default() {
            self.graph_passes.push(PassStep { step, description: description.clone() });
        }
        self.budgets_hit = report.exhausted().collect();
        self.graph = first_graph(record);
    }
}

/// The e-graphs of the first regions that were searched, side by side, or else that of the first walk.
fn first_graph(record: &Record) -> Vec<GraphNode> {
    let Some(first) = record.regions.first() else { return record.graph.clone() };
    let mut all: Vec<GraphNode> = Vec::new();
    for region in record.regions.iter().take_while(|region| region.round == first.round) {
        let offset = all.iter().map(|node| node.class + 1).max().unwrap_or(0);
        all.extend(region.graph.iter().map(|node| {
            let operands = node.operands.iter().map(|class| class + offset).collect();
            GraphNode { class: node.class + offset, operands, ..node.clone() }
        }));
    }
    all
}
