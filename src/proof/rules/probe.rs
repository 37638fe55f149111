//! Tests a rule on scalars for one choice of its constants after another, to find out where it holds.

use super::claim::{Claim, Computation, Meaning, stored_width};
use super::equations;
use super::sampler::Sampler;
use super::witness::{Judge, Judgement};
use crate::ir::Int;
use crate::rules::Rewrite;
use crate::semantics::Scalar;

/// Every value of the other variables is tried if they have at most this many bits together, since that takes
/// little longer than a sample.
const EXHAUSTIVE_BITS: u32 = 8;
/// Otherwise so many rows are drawn once. They are cheap to try again, and one that refuted other constants
/// comes first.
const FIXED_ROWS: usize = 96;
/// As many are drawn anew, since they must lie near the constants at hand.
const FRESH_ROWS: usize = 96;
/// The rows with poison in them. What matters there is only which variables are poison, so few suffice.
const POISONED_ROWS: usize = 16;
/// After so many rows, an operator on numbers has shown what it does: a result that varies half the time is
/// all but sure to have done so.
const EARLY_ROWS: usize = 24;
/// How many operators are watched: as many as fit a [`Variety`], with three bits for each.
const WATCHED: usize = 42;

/// For each operator, whether its result has varied, and whether it has differed from each of two operands.
/// Constants under which it does not, such as a mask of zero, say nothing about a rule.
#[derive(Clone, Copy, Default)]
pub struct Variety(u128);

#[derive(Clone, Copy, PartialEq)]
pub enum Validity {
    Holds,
    Fails,
    /// The conditions never hold, the left side is always poison, or an operator is idle.
    Degenerate,
}

pub struct Probe<'c> {
    judge: Judge<'c>,
    sampler: Sampler,
    /// The input and the variable of each constant.
    constants: Vec<(usize, usize)>,
    /// The other inputs.
    free: Vec<usize>,
    /// Values of those. The last to refute the rule comes first.
    rows: Vec<Vec<Int>>,
    is_exhaustive: bool,
    /// The operators that depend on more than constants.
    watched: Vec<usize>,
}

/// `None` if the rule does not apply at these types.
pub fn probe<T>(rewrite: &Rewrite, types: &[Scalar], examine: impl FnOnce(&mut Probe) -> T) -> Option<T> {
    let claim = Claim::new(rewrite, rewrite.kind, types)?;
    Some(examine(&mut Probe::new(&claim)))
}

impl<'c> Probe<'c> {
    fn new(claim: &'c Claim) -> Probe<'c> {
        let (mut constants, mut free) = (Vec::new(), Vec::new());
        for (at, input) in claim.inputs.iter().enumerate() {
            match input.meaning {
                Meaning::Variable(index) if claim.rewrite.variables[index].constant => {
                    constants.push((at, index))
                }
                _ => free.push(at),
            }
        }
        let mut varies = Vec::<bool>::new();
        for node in &claim.nodes {
            varies.push(match &node.computation {
                Computation::Variable { bits, .. } => free.contains(bits),
                Computation::Apply(operation) => operation.operands.iter().any(|&operand| varies[operand]),
                computation => !matches!(computation, Computation::Constant(_)),
            });
        }
        let is_watched =
            |&node: &usize| varies[node] && matches!(claim.nodes[node].computation, Computation::Apply(_));
        let watched = (claim.right.nodes.start..claim.nodes.len()).filter(is_watched).take(WATCHED).collect();
        let judge = Judge::new(claim);
        let sampler = Sampler::new(&judge);
        let mut probe =
            Probe { judge, sampler, constants, free, rows: Vec::new(), is_exhaustive: false, watched };
        probe.draw_rows();
        probe
    }

    fn draw_rows(&mut self) {
        let inputs = &self.judge.claim.inputs;
        let width = |&at: &usize| match inputs[at].meaning {
            Meaning::Poison(_) => 0,
            _ => stored_width(inputs[at].ty),
        };
        let bits: u32 = self.free.iter().map(width).sum();
        self.is_exhaustive = bits <= EXHAUSTIVE_BITS;
        if self.is_exhaustive {
            let row = |mut number: u128| {
                let digit = |at| {
                    let own = number & ((1 << width(at)) - 1);
                    number >>= width(at);
                    Int::new(width(at).max(1), own)
                };
                self.free.iter().map(digit).collect()
            };
            self.rows = (0..1 << bits).map(row).collect();
            self.sampler.rng.shuffle(&mut self.rows);
        } else {
            self.rows = (0..FIXED_ROWS).map(|_| self.draw_row(false)).collect();
        }
        if inputs.iter().any(|input| matches!(input.meaning, Meaning::Poison(_))) {
            let poisoned: Vec<_> = (0..POISONED_ROWS).map(|_| self.draw_row(true)).collect();
            self.rows.extend(poisoned);
        }
    }

    fn draw_row(&mut self, has_poison: bool) -> Vec<Int> {
        let Probe { judge: Judge { claim, run, .. }, sampler, .. } = self;
        let draw = |&at: &usize| {
            run.inputs[at] = match claim.inputs[at].meaning {
                Meaning::Poison(_) => Int::bool(has_poison && sampler.rng.u8(..3) == 0),
                _ => sampler.draw(claim.inputs[at].ty, &run.inputs),
            };
            run.inputs[at]
        };
        self.free.iter().map(draw).collect()
    }

    /// How many inputs have been judged.
    pub fn work(&self) -> usize {
        self.judge.evaluations
    }

    /// Values of all variables, on which the comparisons of the rule are often close.
    pub fn draw_values(&mut self) -> Vec<Int> {
        let comparisons = equations::comparisons(self.judge.claim);
        let steered = if self.sampler.rng.bool() { &comparisons[..] } else { &[] };
        self.sampler.draw_at_thresholds(&mut self.judge, steered);
        self.judge.claim.values_of_variables(&self.judge.run.inputs)
    }

    /// Values of the variables, in which the constants are drawn anew, or are those of one of `near` but for a few.
    pub fn draw_constants(&mut self, near: &[Vec<Int>]) -> Vec<Int> {
        let (claim, sampler) = (self.judge.claim, &mut self.sampler);
        let model = if sampler.rng.u8(..4) == 0 { None } else { sampler.rng.choice(near) };
        let mut values = model.cloned().unwrap_or_else(|| claim.values_of_variables(&[]));
        let mut drawn: Vec<Int> = self.constants.iter().map(|&(_, index)| values[index]).collect();
        let mut order: Vec<usize> = (0..drawn.len()).collect();
        sampler.rng.shuffle(&mut order);
        let count = if model.is_some() { sampler.rng.usize(1..=3) } else { order.len() };
        for &slot in order.iter().take(count) {
            let (input, index) = self.constants[slot];
            let ty = claim.inputs[input].ty;
            drawn[slot] = match sampler.rng.u8(..4) {
                0 => Int::new(ty.width(), sampler.rng.u128(..)),
                1 => Int::new(ty.width(), sampler.rng.u128(1..=ty.width().into())),
                _ => sampler.draw(ty, &drawn),
            };
            values[index] = drawn[slot];
        }
        values
    }

    /// What other constants must show to be like these. A comparison inside is taken to vary, since samples may
    /// well miss where it does.
    pub fn variety(&mut self, values: &[Int]) -> Variety {
        let (claim, Variety(shown)) = (self.judge.claim, self.survey(values, Variety::default()).1);
        let conditions =
            self.mask(|node| claim.nodes[node].ty.width() == 1 && node != claim.left.parts[0], 1);
        Variety(shown | conditions)
    }

    /// Judges the constants among these values of the variables. A failure is certain, and the rest is as far as tested.
    pub fn judge(&mut self, values: &[Int], required: Variety) -> Validity {
        self.survey(values, required).0
    }

    fn survey(&mut self, values: &[Int], Variety(required): Variety) -> (Validity, Variety) {
        self.constants.iter().for_each(|&(input, index)| self.judge.run.inputs[input] = values[index]);
        let claim = self.judge.claim;
        let early = required & self.mask(|node| claim.nodes[node].ty.width() > 1, 7);
        let (mut shown, mut first, mut defined) = (0, Vec::new(), 0);
        for at in 0..self.rows.len() + if self.is_exhaustive { 0 } else { FRESH_ROWS } {
            match self.rows.get(at) {
                Some(row) => {
                    self.free.iter().zip(row).for_each(|(&input, &bits)| self.judge.run.inputs[input] = bits)
                }
                None => drop(self.draw_row(false)),
            }
            match self.judge.judge() {
                Judgement::Differ => {
                    if let Some(rows) = self.rows.get_mut(..=at) {
                        rows.rotate_right(1);
                    }
                    return (Validity::Fails, Variety(shown));
                }
                Judgement::Agree if self.is_defined() => {
                    shown |= self.observe(&mut first);
                    defined += 1;
                }
                _ => {}
            }
            if defined == EARLY_ROWS && early & !shown != 0
                || defined == 0 && at == 2 * EARLY_ROWS && required != 0
            {
                break;
            }
        }
        let is_lively = required & !shown == 0;
        (if is_lively { Validity::Holds } else { Validity::Degenerate }, Variety(shown))
    }

    fn is_defined(&self) -> bool {
        self.judge.run.outcome(self.judge.claim.left.parts[0]).poison.is_zero()
            && self.judge.run.trapped.is_zero()
    }

    /// The variety in the row that was just judged, against the `first` one.
    fn observe(&self, first: &mut Vec<Int>) -> u128 {
        let (claim, run) = (self.judge.claim, &self.judge.run);
        if first.is_empty() {
            first.extend(self.watched.iter().map(|&node| run.bits(node)));
        }
        let mut shown = 0;
        for (slot, (&node, &earlier)) in self.watched.iter().zip(&*first).enumerate() {
            let Computation::Apply(operation) = &claim.nodes[node].computation else { continue };
            let others = operation.operands.iter().rev().take(2).map(|&operand| run.bits(operand));
            for (bit, other) in [earlier].into_iter().chain(others).enumerate() {
                shown |= u128::from(other != run.bits(node)) << (3 * slot + bit);
            }
        }
        shown
    }

    /// These of the three bits, for each watched node that passes `test`.
    fn mask(&self, test: impl Fn(usize) -> bool, bits: u128) -> u128 {
        let slots = self.watched.iter().enumerate().filter(|&(_, &node)| test(node));
        slots.fold(0, |mask, (slot, _)| mask | bits << (3 * slot))
    }
}
