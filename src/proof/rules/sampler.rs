//! Draws inputs for a claim: edge values, relatives of its literals and of each other, and random ones.

use fastrand::Rng;

use super::claim::{Claim, Computation, Meaning, stored_width};
use super::equations;
use super::run::Run;
use super::witness::Judge;
use crate::ir::Int;
use crate::semantics::{Format, Scalar};

pub struct Sampler {
    pub rng: Rng,
    /// The numbers that the rule names, or computes from those.
    pub literals: Vec<Int>,
}

impl Sampler {
    pub fn new(judge: &Judge) -> Sampler {
        let literals = constant_terms(judge.claim);
        let widths = judge.claim.types.iter().map(|ty| u64::from(ty.width()));
        let seed = widths.fold(0u64, |seed, width| seed.wrapping_mul(131).wrapping_add(width));
        Sampler { rng: Rng::with_seed(seed), literals }
    }

    /// Draws every input anew, with no poison.
    pub fn draw_defined(&mut self, judge: &mut Judge) {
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

/// The values of the terms that hold no variable.
fn constant_terms(claim: &Claim) -> Vec<Int> {
    let mut run = Run::new(claim, &Int::zero);
    run.evaluate(0..claim.nodes.len());
    let mut values = Vec::<Option<Int>>::new();
    for (index, node) in claim.nodes.iter().enumerate() {
        let is_constant = match &node.computation {
            Computation::Apply(operation) => {
                operation.operands.iter().all(|&operand| values[operand].is_some())
            }
            computation => matches!(computation, Computation::Constant(_)),
        };
        values.push(is_constant.then(|| run.bits(index)));
    }
    values.into_iter().flatten().collect()
}
