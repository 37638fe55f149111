//! The embedded check: every input if they are few, and otherwise edge and seeded random ones.

use super::claim::{Meaning, stored_width};
use super::equations;
use super::sampler::Sampler;
use super::solving::Decision;
use super::verdict::{Counterexample, Verdict};
use super::witness::{Judge, Judgement};
use crate::ir::Int;

/// More than a rule about scalars has. A claim with more comparisons gets fewer rounds at their thresholds.
const USUAL_COMPARISONS: usize = 8;
/// Two variables of eight bits and two of one, so that a usual rule is settled at the decisive width.
const LAST_RESORT_BITS: u32 = 18;

/// How hard to test at each choice of types.
#[derive(Clone, Copy)]
pub struct Effort {
    /// All inputs are tried if the variables have at most this many bits together.
    pub exhaustive_bits: u32,
    pub samples: usize,
}

#[derive(Clone, Copy, Default)]
pub struct Tally {
    /// The inputs on which the conditions held and the sides agreed.
    pub agreed: usize,
    /// Those on which it is not known whether they agree.
    pub unsettled: usize,
    /// Whether every input was settled.
    pub exhaustive: bool,
}

/// `None` if the claim is false, and then the judge holds the inputs that show it.
pub fn test(judge: &mut Judge, effort: Effort) -> Option<Tally> {
    let variables = judge.claim.inputs.iter().filter(|input| matches!(input.meaning, Meaning::Variable(_)));
    let bits: u32 = variables.map(|input| stored_width(input.ty)).sum();
    let mut tally = Tally::default();
    if bits <= effort.exhaustive_bits {
        let allowance = (16 << bits).max(1 << 16);
        while judge.evaluations < allowance {
            tally.record(judge.judge())?;
            if !advance(&mut judge.run.inputs, &judge.run.inputs_seen) {
                return Some(Tally { exhaustive: tally.unsettled == 0, ..tally });
            }
        }
    }

    let mut sampler = Sampler::new(judge);
    let (enough, allowance) = (tally.agreed + effort.samples, judge.evaluations + 8 * effort.samples);
    let mut applicable: Option<Vec<Int>> = None;
    while tally.agreed < enough && judge.evaluations < allowance {
        // Conditions that rarely hold are more likely to hold near an input on which they did.
        let is_near = applicable.is_some() && !judge.claim.conditions.is_empty() && sampler.rng.bool();
        if is_near && let Some(inputs) = &applicable {
            judge.run.inputs.copy_from_slice(inputs);
        }
        for (index, input) in judge.claim.inputs.iter().enumerate() {
            if !is_near || sampler.rng.bool() {
                judge.run.inputs[index] = match input.meaning {
                    Meaning::Poison(_) => Int::bool(sampler.rng.u8(..8) == 0),
                    _ => sampler.draw(input.ty, &judge.run.inputs),
                };
            }
        }
        let judgement = judge.judge();
        if judgement == Judgement::Agree {
            applicable.get_or_insert_default().clone_from(&judge.run.inputs);
        }
        tally.record(judgement)?;
    }
    test_at_constants(judge, &mut sampler, effort.samples, &mut tally)?;
    test_at_thresholds(judge, &mut sampler, effort.samples / 3, &mut tally)?;
    Some(tally)
}

/// Gives each variable the value of each constant term, on `most` inputs at most.
fn test_at_constants(judge: &mut Judge, sampler: &mut Sampler, most: usize, tally: &mut Tally) -> Option<()> {
    let (constants, mut tried) = (sampler.literals.clone(), 0);
    for (index, input) in judge.claim.inputs.iter().enumerate() {
        if !matches!(input.meaning, Meaning::Variable(_)) {
            continue;
        }
        for constant in &constants {
            let value = constant.sext(stored_width(input.ty));
            if tried < most && input.ty.is_canonical(value) {
                tried += 1;
                sampler.draw_defined(judge);
                judge.run.inputs[index] = value;
                tally.record(judge.judge())?;
            }
        }
    }
    Some(())
}

/// Tries inputs on which the operands of the rule's comparisons are equal, or nearly so.
fn test_at_thresholds(
    judge: &mut Judge,
    sampler: &mut Sampler,
    rounds: usize,
    tally: &mut Tally,
) -> Option<()> {
    let comparisons = equations::comparisons(judge.claim);
    // Each comparison costs an evaluation in each round, and a shuffle has one for each pair of lanes.
    let affordable = (rounds * USUAL_COMPARISONS).checked_div(comparisons.len()).unwrap_or(0);
    for _ in 0..rounds.min(affordable) {
        sampler.draw_at_thresholds(judge, &comparisons);
        tally.record(judge.judge())?;
    }
    Some(())
}

/// Tries every input, if they are few enough, of a claim that the solver cannot decide.
pub fn exhaust(judge: &mut Judge) -> Decision {
    *judge = Judge::new(judge.claim);
    match test(judge, Effort { exhaustive_bits: LAST_RESORT_BITS, samples: 0 }) {
        Some(tally) if tally.exhaustive => Decision::True,
        Some(_) => Decision::Open,
        None => Decision::False,
    }
}

/// The verdict on a claim that the inputs of `judge` refute.
pub fn refutation(judge: &mut Judge) -> Verdict {
    shrink(judge);
    Verdict::Refuted(Counterexample::new(judge.claim, &judge.run.inputs))
}

/// Makes the inputs that refute a claim plainer, as long as they still do.
fn shrink(judge: &mut Judge) {
    for index in 0..judge.run.inputs.len() {
        let width = judge.run.inputs[index].width();
        let masks =
            [Int::zero(width)].into_iter().chain((0..width).rev().map(|bit| !(Int::one(width) << bit)));
        for mask in masks.take(if judge.claim.inputs[index].ty.format().is_some() { 1 } else { usize::MAX }) {
            let before = judge.run.inputs[index];
            judge.run.inputs[index] = before & mask;
            if before & mask != before && judge.judge() != Judgement::Differ {
                judge.run.inputs[index] = before;
            }
        }
    }
}

impl Tally {
    pub fn applies(&self) -> bool {
        self.agreed + self.unsettled > 0
    }

    fn record(&mut self, judgement: Judgement) -> Option<()> {
        self.agreed += usize::from(judgement == Judgement::Agree);
        self.unsettled += usize::from(judgement == Judgement::Unsettled);
        (judgement != Judgement::Differ).then_some(())
    }
}

/// Counts up, over the inputs that had a bearing only. Returns whether there was a next value.
fn advance(inputs: &mut [Int], seen: &[bool]) -> bool {
    for (input, &seen) in inputs.iter_mut().zip(seen).rev() {
        let has_more = seen && !input.is_all_ones();
        *input = if has_more { *input + Int::one(input.width()) } else { Int::zero(input.width()) };
        if has_more {
            return true;
        }
    }
    false
}
