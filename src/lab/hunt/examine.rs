//! Optimizes one module, and checks the result.

use super::flaw::{Flaw, FlawKind, Outcome};
use super::{stand_ins, structure};
use crate::egraph::Recording;
use crate::pipeline::Watch;
use crate::proof::Effort;
use crate::{Module, Optimized, Optimizer};

/// Generated functions are small, so few inputs reach most of what they do.
pub const INPUTS: u32 = 100;

pub fn optimize(optimizer: &Optimizer, text: &str) -> Result<Optimized, Flaw> {
    let module = Module::read(text).map_err(|error| FlawKind::Unreadable.of(text, error))?;
    let optimized = optimizer.watch(module, &Watch { level: Recording::Rules, ..Watch::default() });
    match optimized.faults().first() {
        Some(fault) => Err(FlawKind::Crash.of(text, fault)),
        None => Ok(optimized),
    }
}

/// Optimizes a module, and validates the printed result on so many inputs.
pub fn examine(optimizer: &Optimizer, text: &str, inputs: u32) -> Result<(Optimized, Outcome), Flaw> {
    let optimized = optimize(optimizer, text)?;
    let outcome = judge(text, &optimized.to_string(), inputs)?;
    Ok((optimized, outcome))
}

/// Whether `result` is valid, keeps to what `text` permits, and refines it on so many inputs.
pub fn judge(text: &str, result: &str, inputs: u32) -> Result<Outcome, Flaw> {
    let read = |module: &str, kind: FlawKind| Module::read(module).map_err(|error| kind.of(text, error));
    let (before, after) = (read(text, FlawKind::Unreadable)?, read(result, FlawKind::Invalid)?);
    if let Some(breach) = structure::breach(&before.ir, &after.ir) {
        return Err(FlawKind::Forbidden.of(text, breach));
    }
    let effort = Effort { inputs, modular: true, ..Effort::default() };
    let validation = match stand_ins::substitute(text, result) {
        Some([before, after]) => {
            read(&before, FlawKind::Unreadable)?.validate(&read(&after, FlawKind::Invalid)?, &effort)
        }
        None => before.validate(&after, &effort),
    };
    if let Some(finding) = validation.refuted().next() {
        return Err(FlawKind::Miscompile.of(text, finding));
    }
    let tested = validation.findings.iter().any(|finding| finding.verdict.has_agreed());
    Ok(if tested { Outcome::Passed } else { Outcome::Skipped })
}
