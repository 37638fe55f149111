//! Finds the first step after which a result is wrong.

use crate::edit::{Bisection, Taken};
use crate::ir::Global;
use crate::pipeline::Watch;
use crate::{Module, Optimized, Optimizer};

pub struct Culprit {
    /// As `--opt-bisect-limit` counts.
    pub number: usize,
    /// Whether it counts the steps of the suspect alone.
    pub is_alone: bool,
    pub taken: Taken,
    /// The text of the function in which the step was taken.
    pub before: String,
    pub after: String,
}

/// Searches by halves. `suspect` is a function whose result is wrong. It is tried alone first, since
/// that spares optimizing and checking all the others each time.
pub fn bisect(
    module: &Module,
    optimizer: &Optimizer,
    suspect: Option<Global>,
    is_wrong: impl Fn(&Optimized) -> bool,
) -> Option<Culprit> {
    let search = |only: Option<Global>| {
        let run = |limit| {
            let (bisection, only) = (Bisection::new(limit), only.map(|only| [only].into_iter().collect()));
            let watch = Watch { only, bisection: Some(bisection.clone()), ..Watch::default() };
            (optimizer.watch(module.original(), &watch), bisection.taken())
        };
        let (whole, mut steps) = run(usize::MAX);
        if !is_wrong(&whole) {
            return None;
        }
        let limits: Vec<usize> = (1..=steps.len()).collect();
        let number = *limits.get(limits.partition_point(|&limit| !is_wrong(&run(limit).0)))?;
        let taken = steps.swap_remove(number - 1);
        let text = |limit| {
            let module = run(limit).0.module;
            let func = module.ir.functions.iter().find(|func| func.global == taken.function)?;
            Some(module.function_text(func))
        };
        Some(Culprit {
            number,
            is_alone: only.is_some(),
            before: text(number - 1)?,
            after: text(number)?,
            taken,
        })
    };
    suspect.and_then(|suspect| search(Some(suspect))).or_else(|| search(None))
}
