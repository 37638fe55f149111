//! Linear combinations: terms with weights from a ring, and the one way to flatten a tree into them.

use std::collections::BinaryHeap;

use smallvec::SmallVec;

use crate::ir::{Int, Op, Type};
use crate::semantics::{self, Floats, Format};

/// Two associative and commutative operators, of which `times` distributes over `plus`. Only sums have
/// opposites: `or` with `and`, and a minimum with its maximum, are strictly semirings.
#[derive(Clone, Copy)]
pub struct Ring {
    pub plus: Op,
    pub times: Op,
    pub zero: Int,
    pub one: Int,
    numbers: Numbers,
}

#[derive(Clone, Copy)]
enum Numbers {
    Wrapping,
    /// The integers, as far as 128 bits hold them.
    Exact,
    /// The reals, as far as the normal numbers of a format reach.
    Float(Format),
}

pub type Combination<T> = SmallVec<[(T, Int); 4]>;

impl Ring {
    /// The ring in which `plus` adds values of type `ty`.
    pub fn of(plus: Op, ty: Type) -> Option<Ring> {
        if plus == Op::FAdd {
            let format = Format::of(ty.float()?)?;
            let (zero, one) = (Int::zero(format.width()), format.exactly(1.0)?);
            return Some(Ring { plus, times: Op::FMul, zero, one, numbers: Numbers::Float(format) });
        }
        let width = ty.int_width()?;
        let (times, zero, one) = match plus {
            Op::Add => (Op::Mul, Int::zero(width), Int::one(width)),
            Op::Xor | Op::Or => (Op::And, Int::zero(width), Int::all_ones(width)),
            Op::And => (Op::Or, Int::all_ones(width), Int::zero(width)),
            Op::UMax => (Op::UMin, Int::zero(width), Int::all_ones(width)),
            Op::UMin => (Op::UMax, Int::all_ones(width), Int::zero(width)),
            Op::SMax => (Op::SMin, Int::signed_min(width), Int::signed_max(width)),
            Op::SMin => (Op::SMax, Int::signed_max(width), Int::signed_min(width)),
            _ => return None,
        };
        Some(Ring { plus, times, zero, one, numbers: Numbers::Wrapping })
    }

    pub fn integers() -> Ring {
        let (zero, one) = (Int::zero(Int::MAX_WIDTH), Int::one(Int::MAX_WIDTH));
        Ring { plus: Op::Add, times: Op::Mul, zero, one, numbers: Numbers::Exact }
    }

    /// `None` if the ring does not reach the sum.
    pub fn add(&self, a: Int, b: Int) -> Option<Int> {
        match self.numbers {
            Numbers::Wrapping => Some(semantics::evaluate(self.plus, &[a, b], a.width())),
            Numbers::Exact => Some(Int::from_signed(a.width(), a.signed().checked_add(b.signed())?)),
            Numbers::Float(_) if a == self.opposite(b) => Some(self.zero),
            Numbers::Float(format) => normal(format, a.arithmetic(self.plus, b, format)),
        }
    }

    /// `None` if the ring does not reach the product.
    pub fn multiply(&self, a: Int, b: Int) -> Option<Int> {
        match self.numbers {
            Numbers::Wrapping => Some(semantics::evaluate(self.times, &[a, b], a.width())),
            Numbers::Exact => Some(Int::from_signed(a.width(), a.signed().checked_mul(b.signed())?)),
            Numbers::Float(format) => normal(format, a.arithmetic(self.times, b, format)),
        }
    }

    pub fn power(&self, base: Int, exponent: u128) -> Option<Int> {
        if exponent == 1 {
            return Some(base);
        }
        let root = self.power(base, exponent / 2)?;
        let square = self.multiply(root, root)?;
        if exponent % 2 == 1 { self.multiply(square, base) } else { Some(square) }
    }

    pub fn opposite(&self, number: Int) -> Int {
        if self.plus == Op::FAdd { number ^ Int::signed_min(number.width()) } else { -number }
    }

    /// Whether a term of this weight is better subtracted.
    pub fn is_negative(&self, weight: Int) -> bool {
        matches!(self.plus, Op::Add | Op::FAdd) && weight.is_negative() && weight != self.opposite(weight)
    }

    /// Collects like terms, and replaces each term by its parts if `open` gives any. That is also told how
    /// many occurrences were collected. The result is sorted, greatest first, and has no weight of zero.
    ///
    /// The greatest term goes first. So where parts are less than their whole, a term that is reached in
    /// many ways is opened once, and the time is near linear in the size of a graph rather than of its tree.
    pub fn flatten<T: Ord>(
        &self,
        terms: impl IntoIterator<Item = (T, Int)>,
        mut open: impl FnMut(&T, usize) -> Option<Combination<T>>,
    ) -> Option<Combination<T>> {
        let (mut pending, mut flat) = (BinaryHeap::from_iter(terms), Combination::new());
        while let Some((term, mut weight)) = pending.pop() {
            let mut occurrences = 1;
            while pending.peek().is_some_and(|(next, _)| *next == term) {
                weight = self.add(weight, pending.pop()?.1)?;
                occurrences += 1;
            }
            if weight == self.zero {
                continue;
            }
            let Some(parts) = open(&term, occurrences) else {
                flat.push((term, weight));
                continue;
            };
            for (part, times) in parts {
                pending.push((part, self.multiply(weight, times)?));
            }
        }
        Some(flat)
    }
}

fn normal(format: Format, number: Int) -> Option<Int> {
    (format.least_normal()..format.infinity()).contains(&format.magnitude(number)).then_some(number)
}
