//! What is lost on real code when some rules are turned off.
//!
//! Only the functions in which those rules applied are optimized again: the others would come out the same.
//! That rerun does not see across calls into the others. Where a pass over the whole module had a say in one
//! of its functions, the run with all rules is repeated in the same way, so that only the rules differ.

use indexmap::IndexMap;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::Size;
use super::llvm::ToolError;
use super::machine::{Bytes, Llc};
use crate::egraph::Recording;
use crate::ir::Global;
use crate::parallel;
use crate::pipeline::{FunctionReport, Watch};
use crate::rules::{REVERSED, Rule};
use crate::{Module, Optimized, Optimizer, Rules};

/// What is turned off at a time.
#[derive(Clone, Copy, Default, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Granularity {
    /// Each file of rules
    #[default]
    File,
    /// Each group that the files declare
    Group,
    /// Each rule, with both directions of one that has two
    Rule,
}

/// Rules that are turned off together.
pub struct Part {
    pub name: String,
    /// By their places among the optimizer's.
    pub rules: Vec<usize>,
}

/// One file, optimized with all rules.
pub struct Ablation<'a> {
    optimizer: &'a Optimizer,
    llc: Option<&'a Llc>,
    pub optimized: Optimized,
    bytes: Option<Bytes>,
}

/// What turning off one part does to one file.
#[derive(Default)]
pub struct Effect {
    /// How many functions were optimized again.
    pub rerun: usize,
    pub changes: Vec<Change>,
}

/// A function that comes out differently.
#[derive(Serialize)]
pub struct Change {
    pub function: String,
    #[serde(skip)]
    global: Global,
    pub with: Size,
    pub without: Size,
}

impl Granularity {
    /// In the order in which the rules have them.
    pub fn parts(self, rules: &[Rule]) -> Vec<Part> {
        let mut parts = IndexMap::<&str, Vec<usize>>::new();
        for (index, rule) in rules.iter().enumerate() {
            let names: Vec<&str> = match self {
                Granularity::File => vec![&rule.origin.file],
                Granularity::Group => rule.groups.iter().map(|group| group.as_str()).collect(),
                Granularity::Rule => vec![rule.name.strip_suffix(REVERSED).unwrap_or(&rule.name)],
            };
            names.into_iter().for_each(|name| parts.entry(name).or_default().push(index));
        }
        parts.values_mut().for_each(Vec::dedup);
        parts.into_iter().map(|(name, rules)| Part { name: name.to_owned(), rules }).collect()
    }
}

impl Part {
    /// All the others.
    pub fn taken_from(&self, all: &Rules) -> Rules {
        let kept = all.0.iter().enumerate().filter(|(index, _)| self.rules.binary_search(index).is_err());
        Rules(kept.map(|(_, rule)| rule.clone()).collect())
    }

    fn applied_in(&self, function: &FunctionReport) -> bool {
        let mut records = self.rules.iter().filter_map(|rule| function.record.rules.get(rule));
        records.any(|record| record.applied > 0 || record.used > 0)
    }
}

impl<'a> Ablation<'a> {
    pub fn new(
        module: Module,
        optimizer: &'a Optimizer,
        llc: Option<&'a Llc>,
    ) -> Result<Ablation<'a>, ToolError> {
        let optimized = optimizer.watch(module, &Watch { level: Recording::Rules, ..Watch::default() });
        let bytes = llc.map(|llc| llc.bytes_of_each(&optimized.module)).transpose()?;
        Ok(Ablation { optimizer, llc, optimized, bytes })
    }

    /// Of the whole file, with all rules.
    pub fn size(&self) -> Size {
        Size::of_each(&self.optimized.module, &self.optimizer.costs, self.bytes.as_ref()).into_iter().sum()
    }

    /// Whether turning off this part can change anything.
    pub fn depends_on(&self, part: &Part) -> bool {
        self.optimized.report.functions.iter().any(|function| part.applied_in(function))
    }

    /// `reduced` lacks the rules of `part`. With `is_whole`, it runs on every function.
    pub fn effect(&self, part: &Part, reduced: &Optimizer, is_whole: bool) -> Result<Effect, ToolError> {
        let Optimized { module: full, report } = &self.optimized;
        let touched: Vec<_> =
            report.functions.iter().filter(|function| is_whole || part.applied_in(function)).collect();
        let only = (!is_whole).then(|| touched.iter().map(|function| function.global).collect());
        let watch = Watch { only, ..Watch::default() };
        let rerun = |optimizer: &Optimizer| optimizer.watch(full.original(), &watch).module;
        let is_entangled =
            touched.len() < report.functions.len() && touched.iter().any(|function| function.entangled);
        let (without, again) = (rerun(reduced), is_entangled.then(|| rerun(self.optimizer)));
        let with = again.as_ref().unwrap_or(full);

        let counterparts: FxHashMap<_, _> =
            without.ir.functions.iter().map(|func| (func.global, func)).collect();
        let touched: FxHashSet<Global> = touched.iter().map(|function| function.global).collect();
        let mut changes = parallel::filter_map(&with.ir.functions, |func| {
            if !touched.contains(&func.global) {
                return None;
            }
            let other = counterparts[&func.global];
            (with.function_text(func) != without.function_text(other)).then(|| Change {
                function: with.name(func.global).to_owned(),
                global: func.global,
                with: Size::of(func, with, &self.optimizer.costs),
                without: Size::of(other, &without, &self.optimizer.costs),
            })
        });
        if let Some((llc, all)) = self.llc.zip(self.bytes.as_ref())
            && !changes.is_empty()
        {
            let changed = changes.iter().map(|change| change.global).collect();
            let generate = |module| llc.bytes_of_some(module, &changed);
            let (without, again) = (generate(without)?, again.map(generate).transpose()?);
            for change in &mut changes {
                change.with.bytes = Some(again.as_ref().unwrap_or(all).of(&change.function));
                change.without.bytes = Some(without.of(&change.function));
            }
        }
        Ok(Effect { rerun: touched.len(), changes })
    }
}

impl Change {
    /// In machine code if that was measured, or else in cost.
    pub fn loss(&self) -> i128 {
        self.without.excess_over(self.with)
    }
}
