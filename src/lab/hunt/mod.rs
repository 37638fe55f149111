//! Hunting miscompiles: random modules go through the optimizer, and each result is checked.

mod examine;
mod flaw;
mod programs;
mod reduce;
mod stand_ins;
mod structure;
#[cfg(test)]
mod tests;

use crate::parallel;
use crate::proof::{generate, rules};
use crate::{Costs, Optimized, Optimizer, Rules};
use examine::{INPUTS, examine, optimize};
use flaw::FlawKind;
pub use flaw::{Flaw, Outcome};
pub use programs::{Csmith, Stress};

/// One module in so many is optimized twice. An order that depends on chance shows in many.
const RERUN_PERIOD: u64 = 4;

/// Functions for the rules that generated ones seldom reach.
const EXAMPLES: &str = include_str!("../../../rules/examples.ll");

/// Checks the module that `seed` generates. A flaw comes with as small a module as still has it.
pub fn generated(optimizer: &Optimizer, seed: u64) -> Result<Outcome, Flaw> {
    let examine = |text: &str| {
        let (optimized, outcome) = examine(optimizer, text, INPUTS)?;
        // These functions are too small to need all the usual rounds, unless two steps undo each other.
        let restless = optimized.report.functions.iter().find(|function| function.out_of_rounds);
        if let Some(function) = restless
            && optimizer.rounds >= Optimizer::ROUNDS
        {
            let name = optimized.module.name(function.global);
            return Err(FlawKind::Unsettled.of(text, format!("@{name} runs out of rounds")));
        }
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
