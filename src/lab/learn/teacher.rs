//! Who knows better than eqopt, and the examples that this makes of cuts.

use rayon::prelude::*;

use super::clock::Clock;
use super::example::{Example, Site, draft_between};
use super::{lift, search};
use crate::lab::cut::outcome::{after_opt, as_cut};
use crate::lab::cut::shrink::{Minimal, shrink};
use crate::lab::cut::{module_text, read, size};
use crate::lab::llvm::Trouble;
use crate::lab::opt::Opt;
use crate::proof::rules::Prover;
use crate::{Module, Optimizer};

/// Rules hold on every target. LLVM narrows arithmetic only to the widths that it is told are native.
const TARGET: &str = "target datalayout = \"n8:16:32:64\"";

pub enum Teacher {
    /// A pipeline of LLVM's.
    Opt(Opt, String),
    /// An enumeration of small terms.
    Search,
    /// The module that the input should become. Its functions are examples as they stand.
    Saved(Box<Module>),
    /// There are only the examples that the input spells out.
    Absent,
}

/// The text of a cut, and where it occurs.
pub type Cutting = (String, Vec<Site>);

/// What `opt` does better on a cut.
#[derive(Clone)]
struct Lead {
    result: String,
    goal: usize,
    saving: usize,
}

impl Teacher {
    pub fn examples(
        &self,
        cuts: &[Cutting],
        student: &Optimizer,
        prover: Prover,
        clock: &Clock,
    ) -> Result<Vec<Example>, Trouble> {
        match self {
            Teacher::Opt(opt, pipeline) => {
                let texts: Vec<&str> = cuts.iter().map(|(text, _)| text.as_str()).collect();
                let judge = |cuts: &[&str]| match clock.is_late() {
                    true => Ok(vec![None; cuts.len()]),
                    false => leads(opt, pipeline, student, cuts),
                };
                Ok(shrink(TARGET, &texts, judge)?
                    .into_par_iter()
                    .filter_map(|minimal| shrunk(minimal, cuts))
                    .collect())
            }
            Teacher::Search => {
                let in_time = cuts.par_iter().filter(|_| !clock.is_late());
                Ok(in_time.filter_map(|cut| searched(cut, student, prover)).collect())
            }
            Teacher::Saved(_) | Teacher::Absent => Ok(Vec::new()),
        }
    }
}

fn leads(
    opt: &Opt,
    pipeline: &str,
    student: &Optimizer,
    cuts: &[&str],
) -> Result<Vec<Option<Lead>>, Trouble> {
    let results = after_opt(opt, pipeline, TARGET, cuts, |module, func| (size(func), as_cut(module, func)))?;
    let leads = cuts.par_iter().zip(results).map(|(text, theirs)| {
        let ((goal, result), module) = (theirs?, read(TARGET, text)?);
        if goal >= size(&module.ir.functions[0]) {
            return None;
        }
        let ours = size(&student.optimize(module).module.ir.functions[0]);
        (goal < ours).then(|| Lead { result, goal, saving: ours - goal })
    });
    Ok(leads.collect())
}

fn shrunk(Minimal { text, finding, origins }: Minimal<Lead>, cuts: &[Cutting]) -> Option<Example> {
    let old = read(TARGET, &text)?;
    // The result may call what a cut does not declare.
    let new = Module::read(module_text(TARGET, &finding.result)).ok();
    Some(Example {
        module: old.source.text().into(),
        function: old.ir.functions[0].global,
        draft: new.and_then(|new| draft_between((&old, &old.ir.functions[0]), (&new, &new.ir.functions[0]))),
        goal: finding.goal,
        saving: finding.saving,
        sites: origins.iter().flat_map(|origin| &cuts[origin.index].1).copied().collect(),
    })
}

fn searched((text, sites): &Cutting, student: &Optimizer, prover: Prover) -> Option<Example> {
    let module = read(TARGET, text)?;
    let func = &module.ir.functions[0];
    let mut draft = lift::left_side(&module, func)?;
    let shared = lift::used_elsewhere(&mut draft, &module, func);
    let (right, saving) = search::cheaper(&draft, &shared, prover)?;
    draft.rewrite.right = right;
    let (function, goal) = (func.global, size(func).saturating_sub(saving));
    let example = Example {
        module: module.source.text().into(),
        function,
        draft: Some(draft),
        goal,
        saving,
        sites: sites.clone(),
    };
    let ours = example.attempt(student).size;
    (goal < ours).then(|| Example { saving: ours - goal, ..example })
}
