//! How one function came to its result.

use serde::Serialize;

use super::{Size, place};
use crate::egraph::GraphNode;
use crate::pipeline::Watch;
use crate::{Module, Optimized, Optimizer};

#[derive(Serialize)]
pub struct Explanation {
    pub function: String,
    pub input: Version,
    pub output: Version,
    /// In the order in which they were made.
    pub values: Vec<ChangedValue>,
    pub graph_passes: Vec<PassStep>,
    pub budgets_hit: Vec<&'static str>,
    #[serde(skip)]
    pub graph: Vec<GraphNode>,
}

#[derive(Serialize)]
pub struct Version {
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

#[derive(Serialize)]
pub struct PassStep {
    pub step: &'static str,
    pub description: String,
}

/// Explains the function at `index`. The whole module is optimized, since callers and callees matter.
pub fn explain(module: Module, index: usize, optimizer: &Optimizer) -> (Explanation, Optimized) {
    let version = |module: &Module| {
        let func = &module.ir.functions[index];
        Version { text: module.function_text(func), size: Size::of(func, module, &optimizer.costs) }
    };
    let (global, input) = (module.ir.functions[index].global, version(&module));
    let optimized = optimizer.watch(module, &Watch { focus: Some(global), ..Watch::default() });
    let report = optimized.report.functions.iter().find(|report| report.global == global);
    let values = report.iter().flat_map(|report| &report.record.replacements).map(|replacement| {
        let steps = replacement.steps.iter().map(|step| {
            let rule = &optimizer.rules.0[step.rule];
            RuleStep {
                rule: rule.name.to_string(),
                place: place(rule),
                from: step.from.clone(),
                to: step.to.clone(),
            }
        });
        let (value, old, new) = (replacement.value.clone(), replacement.old.clone(), replacement.new.clone());
        ChangedValue { value, old, new, steps: steps.collect() }
    });
    let steps = report.iter().flat_map(|report| &report.journal.steps).flatten();
    let explanation = Explanation {
        function: optimized.module.name(global).to_owned(),
        input,
        output: version(&optimized.module),
        values: values.collect(),
        graph_passes: steps
            .map(|(step, description)| PassStep { step, description: description.clone() })
            .collect(),
        budgets_hit: report.iter().flat_map(|report| report.exhausted()).collect(),
        graph: report.map(|report| report.record.graph.clone()).unwrap_or_default(),
    };
    (explanation, optimized)
}
