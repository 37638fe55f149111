//! Writes a polynomial as operations again, with common factors pulled out and powers by squaring.

use smallvec::{SmallVec, smallvec};

use crate::egraph::linear::Ring;
use crate::egraph::pattern::Target;
use crate::ir::{Constant, Flags, Int, Op, Type, Value};

/// Each factor that is pulled out costs a pass over the terms, and may nest the result deeper.
const MAX_FACTORINGS: usize = 32;
/// A list up to this long is combined from the left, so that its first terms can leave a loop together.
/// A longer one is halved, which keeps the result shallow.
const MAX_IN_A_ROW: usize = 6;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Operand {
    Number(Int),
    Value(Value),
    /// The result of an earlier step of the recipe.
    Step(usize),
}

#[derive(Clone)]
pub struct Monomial {
    pub coefficient: Int,
    /// With their exponents. The constant term has none.
    pub factors: SmallVec<[(Operand, u128); 2]>,
}

/// An operand, and whether it is to be subtracted.
type Signed = (Operand, bool);

/// Operations that exist nowhere yet, so that they can be counted before any is made.
pub struct Recipe {
    ring: Ring,
    ty: Type,
    flags: Flags,
    steps: Vec<(Op, SmallVec<[Operand; 2]>)>,
    result: Operand,
    factorings: usize,
}

impl Recipe {
    /// Computes the sum of `terms` or, given a `comparison` for equality, how that compares with zero.
    pub fn new(ring: Ring, ty: Type, flags: Flags, terms: Vec<Monomial>, comparison: Option<Op>) -> Recipe {
        let mut recipe =
            Recipe { ring, ty, flags, steps: Vec::new(), result: Operand::Number(ring.zero), factorings: 0 };
        recipe.result = match comparison {
            Some(op) => recipe.compare(op, terms),
            None => recipe.total(terms),
        };
        recipe
    }

    pub fn operations(&self) -> usize {
        self.steps.len()
    }

    pub fn build<T: Target>(
        &self,
        target: &mut T,
        leaf: impl Fn(&mut T, Value) -> T::Built,
    ) -> Option<T::Built> {
        let mut built = Vec::with_capacity(self.steps.len());
        let operand = |target: &mut T, built: &[T::Built], operand| match operand {
            Operand::Number(number) => target.build_constant(Constant::bits(self.ty, number)),
            Operand::Value(value) => leaf(target, value),
            Operand::Step(at) => built[at],
        };
        for (op, operands) in &self.steps {
            let ty = if let Op::ICmp(_) = op { self.ty.with_scalar(Type::bool()) } else { self.ty };
            let operands: SmallVec<[_; 2]> = operands.iter().map(|&it| operand(target, &built, it)).collect();
            built.push(target.build(*op, ty, self.flags, &operands)?);
        }
        Some(operand(target, &built, self.result))
    }

    /// What is subtracted changes sides, and the constant goes to the right.
    fn compare(&mut self, op: Op, mut left: Vec<Monomial>) -> Operand {
        let ring = self.ring;
        if left.iter().all(|term| term.factors.is_empty() || ring.is_negative(term.coefficient)) {
            left.iter_mut().for_each(|term| term.coefficient = -term.coefficient);
        }
        let moves = |term: &mut Monomial| term.factors.is_empty() || ring.is_negative(term.coefficient);
        let right = left
            .extract_if(.., moves)
            .map(|term| Monomial { coefficient: -term.coefficient, ..term })
            .collect();
        let sides = smallvec![self.total(left), self.total(right)];
        self.step(op, sides)
    }

    fn total(&mut self, terms: Vec<Monomial>) -> Operand {
        match self.sum(terms) {
            (sum, false) => sum,
            (sum, true) if self.ring.plus == Op::FAdd => self.step(Op::FNeg, smallvec![sum]),
            (sum, true) => self.step(Op::Sub, smallvec![Operand::Number(self.ring.zero), sum]),
        }
    }

    /// The constant comes last.
    fn sum(&mut self, mut terms: Vec<Monomial>) -> Signed {
        let ring = self.ring;
        let constant = terms.extract_if(.., |term| term.factors.is_empty()).last();
        let constant = constant.map(|term| (Operand::Number(term.coefficient), false));
        while self.factor(&mut terms).is_some() {}
        // A coefficient can take the sign that would otherwise need an operation of its own.
        let mut lacks_plus =
            constant.is_none() && terms.iter().all(|term| ring.is_negative(term.coefficient));
        let mut summands = Vec::with_capacity(terms.len());
        for term in &terms {
            let (product, scale) = (self.product(&term.factors), self.scale(term));
            summands.push(match scale {
                None => (product, ring.is_negative(term.coefficient)),
                Some(_) if std::mem::take(&mut lacks_plus) => {
                    (self.step(ring.times, smallvec![product, Operand::Number(term.coefficient)]), false)
                }
                Some(scale) => {
                    (self.step(ring.times, smallvec![product, scale]), ring.is_negative(term.coefficient))
                }
            });
        }
        if summands.is_empty() {
            return constant.unwrap_or((Operand::Number(ring.zero), false));
        }
        let sum = self.combine(ring.plus, &summands);
        constant.map_or(sum, |constant| self.combine(ring.plus, &[sum, constant]))
    }

    /// Makes one term of those that have the commonest factor, if two have any. A scale is a factor too.
    fn factor(&mut self, terms: &mut Vec<Monomial>) -> Option<()> {
        let mut all: SmallVec<[Operand; 8]> = terms.iter().filter_map(|term| self.scale(term)).collect();
        all.extend(terms.iter().flat_map(|term| &term.factors).map(|&(factor, _)| factor));
        all.sort_unstable();
        let &[common, _, ..] = all.chunk_by(PartialEq::eq).max_by_key(|run| run.len())? else { return None };
        if self.factorings == MAX_FACTORINGS {
            return None;
        }
        self.factorings += 1;
        let exponent =
            |term: &Monomial| term.factors.iter().find(|factor| factor.0 == common).map(|factor| factor.1);
        let has_it = |term: &Monomial| self.scale(term) == Some(common) || exponent(term).is_some();
        let place = terms.iter().position(has_it)?;
        let mut group: Vec<Monomial> = terms.extract_if(.., |term| has_it(term)).collect();
        let (ring, mut whole) =
            (self.ring, Monomial { coefficient: self.ring.one, factors: SmallVec::new() });
        if let Operand::Number(scale) = common {
            for Monomial { coefficient, .. } in &mut group {
                *coefficient = if *coefficient == scale { ring.one } else { ring.opposite(ring.one) };
            }
            whole.coefficient = scale;
        } else {
            let least = group.iter().filter_map(exponent).min()?;
            for Monomial { factors, .. } in &mut group {
                factors.iter_mut().filter(|factor| factor.0 == common).for_each(|factor| factor.1 -= least);
                factors.retain(|factor| factor.1 > 0);
            }
            whole.factors.push((common, least));
        }
        let (quotient, is_negated) = self.sum(group);
        whole.factors.push((quotient, 1));
        if is_negated {
            whole.coefficient = ring.opposite(whole.coefficient);
        }
        terms.insert(place, whole);
        Some(())
    }

    /// The magnitude of a coefficient, unless that is one.
    fn scale(&self, &Monomial { coefficient, .. }: &Monomial) -> Option<Operand> {
        let scale =
            if self.ring.is_negative(coefficient) { self.ring.opposite(coefficient) } else { coefficient };
        (scale != self.ring.one).then_some(Operand::Number(scale))
    }

    /// One squaring for each bit of the highest exponent.
    fn product(&mut self, powers: &[(Operand, u128)]) -> Operand {
        let odd = powers.iter().filter(|power| power.1 % 2 == 1);
        let mut factors: SmallVec<[Signed; 4]> = odd.map(|power| (power.0, false)).collect();
        let halves: Vec<_> =
            powers.iter().filter(|power| power.1 > 1).map(|power| (power.0, power.1 / 2)).collect();
        if !halves.is_empty() {
            let root = self.product(&halves);
            factors.push((self.step(self.ring.times, smallvec![root, root]), false));
        }
        self.combine(self.ring.times, &factors).0
    }

    fn combine(&mut self, op: Op, list: &[Signed]) -> Signed {
        let (left, right) = match list.len() {
            1 => return list[0],
            len => list.split_at(if len <= MAX_IN_A_ROW { len - 1 } else { len / 2 }),
        };
        let minus = if op == Op::FAdd { Op::FSub } else { Op::Sub };
        match (self.combine(op, left), self.combine(op, right)) {
            ((a, false), (b, true)) | ((b, true), (a, false)) => (self.step(minus, smallvec![a, b]), false),
            ((a, is_negated), (b, _)) => (self.step(op, smallvec![a, b]), is_negated),
        }
    }

    fn step(&mut self, op: Op, operands: SmallVec<[Operand; 2]>) -> Operand {
        self.steps.push((op, operands));
        Operand::Step(self.steps.len() - 1)
    }
}
