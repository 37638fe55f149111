//! Translation validation: whether each function of one module refines its namesake in another.
//!
//! A function is run before and after on many inputs, and a loop-free one is also given to the
//! solver. Only a run refutes: a model from the solver is one more input. Nothing here knows why
//! the optimizer did what it did; the two have only `ir` and `semantics` in common.

mod comparison;
mod describe;
mod encode;
mod fingerprint;
mod library;
mod lockstep;
mod observe;
mod symbolic;
mod trial;
mod variables;
mod verdict;

use std::time::Duration;

use super::interpret::Program;
use super::smt::Solver;
use crate::ir::{ConstantKind, Function, Global, Module};
use comparison::Comparison;
pub use verdict::{Counterexample, Finding, Validation, Verdict};

/// How hard to try.
#[derive(Clone, Copy)]
pub struct Effort<'a> {
    /// The most inputs for one function. Long runs leave time for fewer.
    pub inputs: u32,
    pub seed: u64,
    pub solver: Option<&'a Solver>,
    pub solver_limit: Duration,
    /// Whether the optimizer is known to specialize no function to what its callers pass.
    pub modular: bool,
}

impl Default for Effort<'_> {
    fn default() -> Self {
        Effort { inputs: 400, seed: 0, solver: None, solver_limit: Duration::from_secs(2), modular: false }
    }
}

/// Judges every function that `before` defines and `after` does not have unchanged.
pub fn validate(before: &Module, after: &Module, effort: &Effort) -> Validation {
    let programs = [Program::new(before), Program::new(after)];
    let mut comparison = Comparison::new([before, after], &programs, *effort);
    let surveyed = comparison.survey(after);
    let checked = comparison.check_all();
    let findings = surveyed.into_iter().filter_map(|(name, verdict)| {
        let verdict = verdict.or_else(|| comparison.conclude(name, &checked))?;
        Some(Finding { name: name.into(), verdict })
    });
    let findings: Vec<Finding> = findings.collect();
    let judged = findings.iter().filter(|finding| programs[0].function(&finding.name).is_some()).count();
    let solver_trouble = checked.into_values().find_map(|checked| checked.solver_trouble);
    Validation { unchanged: before.functions.len() - judged, findings, solver_trouble }
}

/// The globals in the operands of a function.
fn named_by(func: &Function) -> impl Iterator<Item = Global> {
    let mut found = Vec::new();
    for (constant, _) in func.constants() {
        constant.contains(&mut |part| {
            found.extend(if let ConstantKind::Global(global) = part.kind { Some(global) } else { None });
            false
        });
    }
    found.into_iter()
}
