//! Hunting miscompiles: random modules go through the optimizer, and each result is checked.

mod programs;
mod reduce;
mod stand_ins;
mod structure;
#[cfg(test)]
mod tests;

use std::fmt;

use crate::egraph::Recording;
use crate::pipeline::Watch;
use crate::proof::{Effort, generate, parallel, rules};
use crate::{Costs, Module, Optimized, Optimizer, Rules};
pub use programs::{Csmith, Stress};

/// Generated functions are small, so few inputs reach most of what they do.
const INPUTS: u32 = 100;

/// One module in so many is optimized twice. An order that depends on chance shows in many.
const RERUN_PERIOD: u64 = 4;

/// Functions for the rules that generated ones seldom reach.
const EXAMPLES: &str = include_str!("../../../rules/examples.ll");

/// What went wrong with one module.
#[derive(Clone, Debug)]
pub struct Flaw {
    pub kind: FlawKind,
    pub message: String,
    /// The module that shows it.
    pub input: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum FlawKind {
    Unreadable,
    Crash,
    Invalid,
    Miscompile,
    Forbidden,
    Nondeterminism,
}

/// What became of a case without a flaw.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Outcome {
    Passed,
    /// It showed nothing, as a program that does not end.
    Skipped,
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let kind = match self.kind {
            FlawKind::Unreadable => "the input is refused",
            FlawKind::Crash => "an internal error",
            FlawKind::Invalid => "the result is not valid",
            FlawKind::Miscompile => "a miscompile",
            FlawKind::Forbidden => "a change that an attribute forbids",
            FlawKind::Nondeterminism => "two runs give different results",
        };
        write!(f, "{kind}: {}", self.message)
    }
}

impl FlawKind {
    fn of(self, input: &str, message: impl fmt::Display) -> Flaw {
        Flaw { kind: self, message: message.to_string(), input: input.to_owned() }
    }
}

/// Checks the module that `seed` generates. A flaw comes with as small a module as still has it.
pub fn generated(optimizer: &Optimizer, seed: u64) -> Result<Outcome, Flaw> {
    let examine = |text: &str| {
        let (optimized, outcome) = examine(optimizer, text, INPUTS)?;
        let same = !seed.is_multiple_of(RERUN_PERIOD)
            || optimize(optimizer, text)?.to_string() == optimized.to_string();
        if same { Ok(outcome) } else { Err(FlawKind::Nondeterminism.of(text, "they have the same input")) }
    };
    examine(&generate(seed)).map_err(|flaw| reduce::reduce(flaw, &|text| examine(text).err()))
}

/// How the rules did on the examples and on the first `count` generated modules.
pub struct Exercise {
    validated: usize,
    /// For each rule, in how many of the validated results it had a part.
    contributed: Vec<usize>,
    /// Each flaw, with the rules that had a part in its result.
    flaws: Vec<(Flaw, Vec<usize>)>,
}

impl Exercise {
    pub fn verdict(&self, rule: usize) -> rules::Verdict {
        match self.flaws.iter().find(|(_, suspects)| suspects.contains(&rule)) {
            Some((flaw, _)) => rules::Verdict::Suspect(format!("{flaw}\n{}", flaw.input.trim_end())),
            None => rules::Verdict::Native { contributed: self.contributed[rule], validated: self.validated },
        }
    }
}

/// Tests rules that cannot be proved, by validating what saturation makes with them.
pub fn exercise(rules: &Rules, count: u64) -> Exercise {
    let mut optimizer = Optimizer::new(rules.clone(), Costs::default());
    optimizer.schedule = "repeat(saturate)".parse().expect("it is a pass");
    let used = |optimized: &Optimized| -> Vec<usize> {
        let totals = optimized.report.rule_totals(rules.0.len());
        (0..totals.len()).filter(|&rule| totals[rule].used > 0).collect()
    };
    let mut modules = parallel::map_indices(count as usize, &|seed| generate(seed as u64));
    modules.append(&mut examples());
    let results = parallel::map(&modules, |text| examine(&optimizer, text, INPUTS / 4));
    let mut exercise = Exercise { validated: 0, contributed: vec![0; rules.0.len()], flaws: Vec::new() };
    for result in results {
        match result {
            Ok((optimized, Outcome::Passed)) => {
                exercise.validated += 1;
                used(&optimized).into_iter().for_each(|rule| exercise.contributed[rule] += 1);
            }
            Ok((_, Outcome::Skipped)) => {}
            Err(flaw) => {
                let flaw = reduce::reduce(flaw, &|text| examine(&optimizer, text, INPUTS).err());
                let suspects =
                    optimize(&optimizer, &flaw.input).map_or(Vec::new(), |optimized| used(&optimized));
                exercise.flaws.push((flaw, suspects));
            }
        }
    }
    exercise
}

/// Each example as a module of its own, with the declarations that precede them all.
fn examples() -> Vec<String> {
    let mut parts = EXAMPLES.split("\ndefine ");
    let declarations = parts.next().unwrap_or_default();
    parts.map(|function| format!("{declarations}\ndefine {function}")).collect()
}

fn optimize(optimizer: &Optimizer, text: &str) -> Result<Optimized, Flaw> {
    let module = Module::read(text).map_err(|error| FlawKind::Unreadable.of(text, error))?;
    let optimized = optimizer.watch(module, &Watch { level: Recording::Rules, ..Watch::default() });
    match optimized.faults().first() {
        Some(fault) => Err(FlawKind::Crash.of(text, fault)),
        None => Ok(optimized),
    }
}

/// Optimizes a module, and validates the printed result on so many inputs.
fn examine(optimizer: &Optimizer, text: &str, inputs: u32) -> Result<(Optimized, Outcome), Flaw> {
    let optimized = optimize(optimizer, text)?;
    let outcome = judge(text, &optimized.to_string(), inputs)?;
    Ok((optimized, outcome))
}

/// Whether `result` is valid, keeps to what `text` permits, and refines it on so many inputs.
fn judge(text: &str, result: &str, inputs: u32) -> Result<Outcome, Flaw> {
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
