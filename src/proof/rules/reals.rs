//! The check for rules that `reassoc` or `arcp` allow to round differently: both sides must be
//! the same rational function. Expanding them decides that, so it needs no solver.

use fastrand::Rng;
use rustc_hash::FxHashMap;

use super::claim::{Claim, Meaning};
use super::run::Run;
use super::verdict::{Counterexample, Verdict};
use crate::ir::{Flags, Int, Op};
use crate::rules::{Form, Kind, Literal, Rewrite, Sort, Term};
use crate::semantics::{Format, Scalar};

/// The terms that a product of polynomials may have before it is given up. Nested products grow
/// exponentially, and no readable rule comes near it.
const MAX_TERMS: usize = 10_000;
/// Two different rational functions differ nearly everywhere, so only the conditions can make a try miss.
const ATTEMPTS: usize = 200;

/// The verdict over the reals, if the rule's flags call for one.
pub fn check(rewrite: &Rewrite) -> Option<Verdict> {
    let mut expander = Expander::default();
    let left = expander.read(&rewrite.left, false, true);
    if !(expander.reciprocal || expander.roundings > 1)
        || !promises(&rewrite.left).contains(promises(&rewrite.right))
    {
        return None;
    }
    let right = expander.read(&rewrite.right, false, false);
    let equal =
        left.zip(right).and_then(|(left, right)| Some(left.plus(&right.negated()?)?.numerator.0.is_empty()));
    Some(match equal {
        Some(true) => Verdict::ProvedOverReals,
        _ => counterexample(rewrite).map_or(Verdict::UndecidedOverReals, Verdict::Refuted),
    })
}

/// The flags that are written in `term`.
fn promises(term: &Term) -> Flags {
    term.parts().map(Term::flags).collect()
}

/// Small whole numbers on which the sides differ by more than rounding explains.
fn counterexample(rewrite: &Rewrite) -> Option<Counterexample> {
    let types = rewrite.sorts.iter().map(|sort| match *sort {
        Sort::Exactly(ty) => Scalar::of(ty),
        Sort::Integer => Some(Scalar::Int(32)),
        _ => Some(Scalar::Float(Format::Double)),
    });
    let claim = Claim::new(rewrite, Kind::Refinement, &types.collect::<Option<Vec<_>>>()?)?;
    let format = claim.types[rewrite.left.sort].format()?;
    let (mut run, mut rng) = (Run::new(&claim, &Int::zero), Rng::with_seed(0));
    (0..ATTEMPTS).find_map(|_| {
        for (value, input) in run.inputs.iter_mut().zip(&claim.inputs) {
            if let Meaning::Variable(_) = input.meaning {
                let number = rng.i8(-3..10);
                let integer = Int::from_signed(value.width(), number.into());
                *value = input.ty.format().map_or(Some(integer), |format| format.exactly(number.into()))?;
            }
        }
        let (premise, right, left) = (run.premise(), run.right(), run.left());
        let [a, b] = [left, right].map(|side| format.approximate(side.bits));
        let differ = a.is_finite() && b.is_finite() && (a - b).abs() > 0.01 * (1.0 + a.abs());
        (premise.is_one() && left.poison.is_zero() && differ)
            .then(|| Counterexample { over_reals: true, ..Counterexample::new(&claim, &run.inputs) })
    })
}

#[derive(Default)]
struct Expander<'r> {
    /// The unknowns: variables, and parts of the left side that must be computed as they stand.
    atoms: Vec<&'r Term>,
    /// The operators of the left side that need not round.
    roundings: usize,
    reciprocal: bool,
}

impl<'r> Expander<'r> {
    /// `loose`: the user of `term` has `reassoc`, which LLVM takes to reach its operands.
    fn read(&mut self, term: &'r Term, loose: bool, is_left: bool) -> Option<Fraction> {
        use Op::{FAdd, FDiv, FMul, FNeg, FSub};
        let known = self.atoms.iter().position(|&atom| atom == term);
        match term.form {
            _ if known.is_some() => {}
            Form::Literal(Literal::Float(bits)) if f64::from_bits(bits).is_finite() => {
                return Fraction::number(f64::from_bits(bits));
            }
            Form::Apply { op: FNeg, ref operands, .. } => {
                return self.read(&operands[0], loose, is_left)?.negated();
            }
            Form::Apply { op: op @ (FAdd | FSub | FMul | FDiv), flags, ref operands, .. } => {
                let (reassociates, reciprocal) =
                    (flags.contains(Flags::REASSOC), op == FDiv && flags.contains(Flags::ARCP));
                if !is_left || loose || reassociates || reciprocal {
                    self.roundings += 1;
                    self.reciprocal |= reciprocal;
                    let a = self.read(&operands[0], reassociates, is_left)?;
                    let b = self.read(&operands[1], reassociates, is_left)?;
                    return match op {
                        FAdd => a.plus(&b),
                        FSub => a.plus(&b.negated()?),
                        FMul => a.times(&b),
                        _ => a.times(&b.inverse()?),
                    };
                }
            }
            _ => {}
        }
        let atom = known.unwrap_or_else(|| {
            self.atoms.push(term);
            self.atoms.len() - 1
        });
        Some(Fraction {
            numerator: Polynomial::monomial(vec![atom], 1),
            denominator: Polynomial::constant(1),
        })
    }
}

/// The operations on it give `None` where a number or a polynomial grows too large.
struct Fraction {
    numerator: Polynomial,
    denominator: Polynomial,
}

impl Fraction {
    fn number(value: f64) -> Option<Fraction> {
        let shift =
            (0..100).find(|&shift| (value * 2f64.powi(shift)).fract() == 0.0 && value.abs() < 1e30)?;
        let numerator = Polynomial::constant((value * 2f64.powi(shift)) as i128);
        Some(Fraction { numerator, denominator: Polynomial::constant(1 << shift) })
    }

    fn plus(&self, other: &Fraction) -> Option<Fraction> {
        let mut numerator = self.numerator.times(&other.denominator)?;
        for (monomial, coefficient) in other.numerator.times(&self.denominator)?.0 {
            numerator.add(monomial, coefficient)?;
        }
        Some(Fraction { numerator, denominator: self.denominator.times(&other.denominator)? })
    }

    fn times(&self, other: &Fraction) -> Option<Fraction> {
        let numerator = self.numerator.times(&other.numerator)?;
        Some(Fraction { numerator, denominator: self.denominator.times(&other.denominator)? })
    }

    fn negated(&self) -> Option<Fraction> {
        self.times(&Fraction::number(-1.0)?)
    }

    fn inverse(self) -> Option<Fraction> {
        (!self.numerator.0.is_empty())
            .then_some(Fraction { numerator: self.denominator, denominator: self.numerator })
    }
}

/// From sorted lists of atoms to coefficients that are not zero.
#[derive(Default)]
struct Polynomial(FxHashMap<Vec<usize>, i128>);

impl Polynomial {
    fn constant(value: i128) -> Polynomial {
        Polynomial::monomial(Vec::new(), value)
    }

    fn monomial(atoms: Vec<usize>, coefficient: i128) -> Polynomial {
        let mut polynomial = Polynomial::default();
        polynomial.add(atoms, coefficient).expect("adding to zero does not overflow");
        polynomial
    }

    fn add(&mut self, monomial: Vec<usize>, coefficient: i128) -> Option<()> {
        let sum = self.0.remove(&monomial).unwrap_or(0).checked_add(coefficient)?;
        if sum != 0 {
            self.0.insert(monomial, sum);
        }
        Some(())
    }

    fn times(&self, other: &Polynomial) -> Option<Polynomial> {
        if self.0.len() * other.0.len() > MAX_TERMS {
            return None;
        }
        let mut product = Polynomial::default();
        for (left, a) in &self.0 {
            for (right, b) in &other.0 {
                let mut monomial = [&left[..], right].concat();
                monomial.sort_unstable();
                product.add(monomial, a.checked_mul(*b)?)?;
            }
        }
        Some(product)
    }
}
