//! The embedded check: every input if they are few, and otherwise edge and seeded random ones.

use fastrand::Rng;

use super::claim::{Claim, Meaning, Step, stored_width};
use super::equations;
use super::run::Run;
use super::solving::Decision;
use super::witness::{Judge, Judgement};
use crate::ir::Int;
use crate::semantics::{Format, Scalar};

/// A claim with more comparisons gets fewer rounds at their thresholds.
const USUAL_COMPARISONS: usize = 8;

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
    match test(judge, Effort { exhaustive_bits: 18, samples: 0 }) {
        Some(tally) if tally.exhaustive => Decision::True,
        Some(_) => Decision::Open,
        None => Decision::False,
    }
}

/// Makes the inputs that refute a claim plainer, as long as they still do.
pub fn shrink(judge: &mut Judge) {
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

/// The values of the terms that hold no variable.
fn constant_terms(claim: &Claim) -> Vec<Int> {
    let mut run = Run::new(claim, &Int::zero);
    run.evaluate(0..claim.nodes.len());
    let mut values = Vec::<Option<Int>>::new();
    for (index, node) in claim.nodes.iter().enumerate() {
        let is_constant = match &node.step {
            Step::Apply(operation) => operation.operands.iter().all(|&operand| values[operand].is_some()),
            step => matches!(step, Step::Constant(_)),
        };
        values.push(is_constant.then(|| run.bits(index)));
    }
    values.into_iter().flatten().collect()
}

pub struct Sampler {
    pub rng: Rng,
    /// The numbers that the rule names, or computes from those.
    literals: Vec<Int>,
}

impl Sampler {
    pub fn new(judge: &Judge) -> Sampler {
        let literals = constant_terms(judge.claim);
        let widths = judge.claim.types.iter().map(|ty| u64::from(ty.width()));
        let seed = widths.fold(0u64, |seed, width| seed.wrapping_mul(131).wrapping_add(width));
        Sampler { rng: Rng::with_seed(seed), literals }
    }

    /// Draws every input anew, with no poison.
    fn draw_defined(&mut self, judge: &mut Judge) {
        for (index, input) in judge.claim.inputs.iter().enumerate() {
            judge.run.inputs[index] = match input.meaning {
                Meaning::Poison(_) => Int::bool(false),
                _ => self.draw(input.ty, &judge.run.inputs),
            };
        }
    }

    /// The same, and then steers some of the comparisons to where they tip over.
    pub fn draw_at_thresholds(&mut self, judge: &mut Judge, comparisons: &[([usize; 2], bool)]) {
        self.draw_defined(judge);
        let (rng, mut pinned) = (&mut self.rng, Vec::new());
        for &(nodes, is_condition) in comparisons {
            if rng.u8(..8) < if is_condition { 7 } else { 5 } {
                let gap = if rng.u8(..4) == 0 { rng.i128(-1..=1) } else { 0 };
                equations::solve(&mut judge.run, nodes, gap, &mut pinned, rng);
            }
        }
    }

    pub fn draw(&mut self, ty: Scalar, others: &[Int]) -> Int {
        let width = stored_width(ty);
        let [first, second] = [(); 2].map(|()| {
            let related = self.rng.usize(..others.len() + self.literals.len());
            let related = others.iter().chain(&self.literals).nth(related).copied();
            related.filter(|value| value.width() > 1).map(|value| value.sext(width))
        });
        let value = match (ty, first) {
            (_, Some(related)) if self.rng.u8(..3) == 0 => self.vary(related, second.unwrap_or(related)),
            (Scalar::Float(format), _) => self.float(format),
            _ => self.integer(width),
        };
        if ty.is_canonical(value) { value } else { Int::zero(width) }
    }

    fn vary(&mut self, a: Int, b: Int) -> Int {
        let (width, one) = (a.width(), Int::one(a.width()));
        let full = Int::new(width, width.into());
        let amount = a.shift_amount();
        let ones = Int::all_ones(width);
        let variants = [
            a,
            a,
            a,
            !a,
            -a,
            a + one,
            a - one,
            a ^ Int::signed_min(width),
            full - a,
            one << amount,
            ones << amount,
            ones.lshr(amount),
            a & b,
            a & !b,
            a | b,
            a + b,
            a * b,
        ];
        variants[self.rng.usize(..variants.len())]
    }

    fn integer(&mut self, width: u32) -> Int {
        let (one, random) = (Int::one(width), Int::new(width, self.rng.u128(..)));
        let place = self.rng.u32(..width);
        let nudge = Int::from_signed(width, self.rng.i128(-2..=2));
        match self.rng.u8(..10) {
            0 | 1 => nudge,
            2 => Int::signed_min(width) + nudge,
            3 => Int::new(width, place.into()),
            4 => Int::new(width, width.into()) + nudge,
            5 => one << place,
            6 => Int::low_mask(width, place) ^ Int::from_signed(width, self.rng.i128(-1..=0)),
            7 => random.ashr(place),
            8 => random << place,
            _ => random,
        }
    }

    fn float(&mut self, format: Format) -> Int {
        let (width, rng) = (format.width(), &mut self.rng);
        let (one, infinity, normal) = (Int::one(width), format.infinity(), format.least_normal());
        let fraction = Int::new(width, rng.u128(..)) & Int::low_mask(width, format.fraction_width());
        let plain = format.exactly(f64::from(rng.u8(1..=12)) / 4.0).unwrap_or(normal);
        let power = format.exactly(f64::from(rng.u8(..130)).exp2()).unwrap_or(plain);
        let magnitudes = [
            Int::zero(width),
            Int::zero(width),
            one,
            normal,
            fraction,
            infinity,
            infinity - one,
            format.nan(),
            infinity | fraction,
            plain,
            plain,
            plain | fraction,
            power,
            Int::new(width, rng.u128(..)),
        ];
        magnitudes[rng.usize(..magnitudes.len())] ^ (Int::new(width, rng.u128(..2)) << (width - 1))
    }
}
