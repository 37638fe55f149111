//! Who knows better than eqopt, and the examples that this makes of cuts.

use super::clock::Clock;
use super::example::{Example, Occurrence, draft_between};
use super::{lift, search};
use crate::lab::cut::outcome::{OptResult, after_opt};
use crate::lab::cut::shrink::{Gain, Minimal, shrink};
use crate::lab::cut::{module_text, read, size};
use crate::lab::llvm::ToolError;
use crate::lab::opt::Opt;
use crate::parallel;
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
pub type CutWithOccurrences = (String, Vec<Occurrence>);

impl Teacher {
    pub fn examples(
        &self,
        cuts: &[CutWithOccurrences],
        student: &Optimizer,
        prover: Prover,
        clock: &Clock,
    ) -> Result<Vec<Example>, ToolError> {
        match self {
            Teacher::Opt(opt, pipeline) => {
                let texts: Vec<&str> = cuts.iter().map(|(text, _)| text.as_str()).collect();
                let judge = |cuts: &[&str]| {
                    if clock.is_late() {
                        Ok(vec![None; cuts.len()])
                    } else {
                        gains(opt, pipeline, student, cuts)
                    }
                };
                Ok(parallel::filter_map(&shrink(TARGET, &texts, &judge)?, |minimal| shrunk(minimal, cuts)))
            }
            Teacher::Search => Ok(parallel::filter_map(cuts, |cut| {
                if clock.is_late() { None } else { searched(cut, student, prover) }
            })),
            Teacher::Saved(_) | Teacher::Absent => Ok(Vec::new()),
        }
    }
}

/// What `opt` does better than the student on each cut.
fn gains(
    opt: &Opt,
    pipeline: &str,
    student: &Optimizer,
    cuts: &[&str],
) -> Result<Vec<Option<Gain>>, ToolError> {
    let results = after_opt(opt, pipeline, TARGET, cuts)?;
    Ok(parallel::map_indices(cuts.len(), &|index| {
        let (OptResult { text, size: goal }, module) = (results[index].clone()?, read(TARGET, cuts[index])?);
        if goal >= size(&module.ir.functions[0]) {
            return None;
        }
        let ours = size(&student.optimize(module).module.ir.functions[0]);
        (goal < ours).then(|| Gain { result: text, size: goal, saving: ours - goal })
    }))
}

fn shrunk(Minimal { text, gain, origins }: &Minimal, cuts: &[CutWithOccurrences]) -> Option<Example> {
    let old = read(TARGET, text)?;
    // The result may call what a cut does not declare.
    let new = Module::read(module_text(TARGET, &gain.result)).ok();
    let mut occurrences = Vec::new();
    for origin in origins {
        occurrences.extend_from_slice(&cuts[origin.index].1);
    }
    Some(Example {
        module: old.source.text().into(),
        function: old.ir.functions[0].global,
        draft: new.and_then(|new| draft_between((&old, &old.ir.functions[0]), (&new, &new.ir.functions[0]))),
        goal: gain.size,
        saving: gain.saving,
        occurrences,
    })
}

fn searched(
    (text, occurrences): &CutWithOccurrences,
    student: &Optimizer,
    prover: Prover,
) -> Option<Example> {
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
        occurrences: occurrences.clone(),
    };
    let ours = example.attempt(student).size;
    (goal < ours).then(|| Example { saving: ours - goal, ..example })
}
