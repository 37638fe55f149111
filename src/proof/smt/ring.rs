//! Sums, products and left shifts as polynomials modulo 2^n.
//!
//! Two terms with the same polynomial are equal, however they are bracketed. A shift is a product
//! with the atom `1 << n`, and a truncation passes through to the atoms.

use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Symbolic;
use super::operator::Operator;
use crate::ir::Int;
use crate::semantics::Bits;

/// A product that would have more monomials than this, or one of a higher degree, is an atom. Repeated
/// squaring doubles the degree each time, and six binomials multiplied out still fit.
const MAX_SIZE: usize = 64;

/// From sorted lists of atoms, by their ids, to coefficients that are not zero.
#[derive(Clone, PartialEq, Eq, Hash, Default)]
struct Polynomial(BTreeMap<Vec<usize>, Int>);

/// The polynomials of the low bits of terms, by their ids and those widths.
#[derive(Default)]
pub struct Ring(FxHashMap<(usize, u32), Rc<Polynomial>>);

/// An equal term, in which the parts that have one polynomial are one term.
pub fn merge_polynomials(goal: Symbolic) -> Symbolic {
    let (mut ring, mut firsts) = (Ring::default(), FxHashMap::default());
    goal.rewritten(|term| {
        if let (Operator::Equals, &[a, b]) = (term.operator(), &term.operands()[..]) {
            let difference = ring.polynomial(a - b, a.width());
            return difference.as_constant(a.width()).map_or(term, |value| term.truth(value.is_zero()));
        }
        if term.width() == 1 {
            return term;
        }
        let polynomial = ring.polynomial(term, term.width());
        match polynomial.as_constant(term.width()) {
            Some(value) => term.constant(value),
            None => *firsts.entry(polynomial).or_insert(term),
        }
    })
}

impl Ring {
    /// `term`, multiplied out.
    pub fn expand<'s>(&mut self, term: Symbolic<'s>) -> Symbolic<'s> {
        let polynomial = self.polynomial(term, term.width());
        let monomials = polynomial.0.iter().map(|(atoms, &coefficient)| {
            let scale = (!coefficient.is_one()).then(|| term.constant(coefficient));
            let factors = atoms.iter().map(|&id| term.sibling(id)).chain(scale);
            factors.reduce(|a, b| a * b).unwrap_or_else(|| term.number(1))
        });
        monomials.reduce(|a, b| a + b).unwrap_or_else(|| term.number(0))
    }

    fn polynomial(&mut self, term: Symbolic, width: u32) -> Rc<Polynomial> {
        if let Some(known) = self.0.get(&(term.id, width)) {
            return known.clone();
        }
        let polynomial =
            Rc::new(self.open(term, width).unwrap_or_else(|| Polynomial::atom(term.zext(width))));
        self.0.insert((term.id, width), polynomial.clone());
        polynomial
    }

    /// `None` for an atom.
    fn open(&mut self, term: Symbolic, width: u32) -> Option<Polynomial> {
        use Operator::*;
        let operands = term.operands();
        let (minus_one, mut of) = (Int::all_ones(width), |term| self.polynomial(term, width));
        match (term.operator(), &operands[..]) {
            (Constant(value), _) => Some(Polynomial::constant(value.zext(width))),
            (Add, &[a, b]) => Some(of(a).plus(&of(b), Int::one(width))),
            (Sub, &[a, b]) => Some(of(a).plus(&of(b), minus_one)),
            (Not, &[a]) => Some(Polynomial::constant(minus_one).plus(&of(a), minus_one)),
            (Mul, &[a, b]) => of(a).times(&of(b)),
            (ShiftLeft, &[a, amount]) => {
                of(a).times(&Polynomial::atom(a.number(1).shift_left(amount).zext(width)))
            }
            (Truncate | ZeroExtend | SignExtend, &[a]) if width <= a.width() => {
                Some(Polynomial::clone(&of(a)))
            }
            (ZeroExtend, &[a]) => Some(Polynomial::atom(a.zext(width))),
            (SignExtend, &[a]) => Some(Polynomial::atom(a.sext(width))),
            _ => None,
        }
    }
}

impl Polynomial {
    fn constant(value: Int) -> Polynomial {
        Polynomial::monomial(Vec::new(), value)
    }

    fn monomial(atoms: Vec<usize>, coefficient: Int) -> Polynomial {
        let mut polynomial = Polynomial::default();
        polynomial.add(atoms, coefficient);
        polynomial
    }

    fn atom(term: Symbolic) -> Polynomial {
        let variable = || Polynomial::monomial(vec![term.id], Int::one(term.width()));
        term.as_constant().map_or_else(variable, Polynomial::constant)
    }

    fn as_constant(&self, width: u32) -> Option<Int> {
        self.0.iter().try_fold(Int::zero(width), |_, (atoms, &value)| atoms.is_empty().then_some(value))
    }

    fn add(&mut self, atoms: Vec<usize>, coefficient: Int) {
        let sum = self.0.remove(&atoms).map_or(coefficient, |known| known + coefficient);
        if !sum.is_zero() {
            self.0.insert(atoms, sum);
        }
    }

    /// `self + scale * other`
    fn plus(&self, other: &Polynomial, scale: Int) -> Polynomial {
        let mut sum = self.clone();
        other.0.iter().for_each(|(atoms, &coefficient)| sum.add(atoms.clone(), scale * coefficient));
        sum
    }

    fn times(&self, other: &Polynomial) -> Option<Polynomial> {
        let degree = |polynomial: &Polynomial| polynomial.0.keys().map(Vec::len).max().unwrap_or_default();
        if (self.0.len() * other.0.len()).max(degree(self) + degree(other)) > MAX_SIZE {
            return None;
        }
        let mut product = Polynomial::default();
        for (left, &a) in &self.0 {
            for (right, &b) in &other.0 {
                let mut atoms = [&left[..], right].concat();
                atoms.sort_unstable();
                product.add(atoms, a * b);
            }
        }
        Some(product)
    }
}
