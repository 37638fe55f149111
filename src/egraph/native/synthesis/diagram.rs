//! Bit vectors as binary decision diagrams, in which equal functions are the same node.
//!
//! The bits of all variables are interleaved, the most significant at the root. Sums, comparisons
//! and bitwise logic then stay linear in the width. What does not runs out of steps.

use std::cell::RefCell;
use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Neg, Not, Sub};

use super::bdd::{Bit, FALSE, Store, TRUE};
use crate::domains::{Range, without_overflow};
use crate::ir::{Int, Op};
use crate::semantics::Bits;

/// Levels from one bit of a variable to its next. That is room for all leaves of a term, and a variable for
/// the poison of each.
const STRIDE: u32 = 16;

pub struct Diagrams(RefCell<Store>);

#[derive(Clone, Copy)]
pub struct Word<'a> {
    diagrams: &'a Diagrams,
    start: u32,
    width: u32,
}

impl Diagrams {
    pub fn new(steps: u32) -> Diagrams {
        Diagrams(RefCell::new(Store::new(steps)))
    }

    pub fn is_exhausted(&self) -> bool {
        self.0.borrow().steps == 0
    }

    /// The variable of this number, which is below 16.
    pub fn variable(&self, number: usize, width: u32) -> Word<'_> {
        self.word(width, |store, index| store.node(level(number, width, index), FALSE, TRUE))
    }

    pub fn constant(&self, value: Int) -> Word<'_> {
        self.word(value.width(), |_, index| (value.unsigned() >> index & 1) as Bit)
    }

    fn word(&self, width: u32, mut bit: impl FnMut(&mut Store, u32) -> Bit) -> Word<'_> {
        let store = &mut *self.0.borrow_mut();
        if store.words.is_empty() {
            // Most searches need no proof, so this waits for the first word.
            store.reserve();
        }
        let start = store.words.len() as u32;
        for index in 0..width {
            let bit = bit(store, index);
            store.words.push(bit);
        }
        Word { diagrams: self, start, width }
    }
}

/// Truth values go above all else, since they pick between whole words.
fn level(number: usize, width: u32, index: u32) -> u32 {
    1 + number as u32 + STRIDE * if width == 1 { Int::MAX_WIDTH } else { index }
}

impl<'a> Word<'a> {
    fn bit(self, store: &Store, index: u32) -> Bit {
        store.words[(self.start + index) as usize]
    }

    fn zip(self, other: Self, mut combine: impl FnMut(&mut Store, Bit, Bit) -> Bit) -> Self {
        self.diagrams
            .word(self.width, |store, index| combine(store, self.bit(store, index), other.bit(store, index)))
    }

    /// One bit, accumulated from the least significant bits of both up.
    fn fold(self, other: Self, start: Bit, step: impl Fn(&mut Store, Bit, Bit, Bit) -> Bit) -> Self {
        self.diagrams.word(1, |store, _| {
            (0..self.width).fold(start, |so_far, index| {
                step(store, self.bit(store, index), other.bit(store, index), so_far)
            })
        })
    }

    /// A word whose every bit is one of these, or else zero.
    fn rewire(self, width: u32, source: impl Fn(u32) -> Option<u32>) -> Self {
        self.diagrams.word(width, |store, index| {
            source(index).filter(|&from| from < self.width).map_or(FALSE, |from| self.bit(store, from))
        })
    }

    fn sum(self, other: Self, mut carry: Bit) -> Self {
        self.zip(other, |store, a, b| {
            let half = store.xor(a, b);
            let bit = store.xor(half, carry);
            carry = store.majority(a, b, carry);
            bit
        })
    }

    fn shift(self, amount: Self, by: impl Fn(Self, u32) -> Self) -> Self {
        if let Some(amount) = amount.as_constant() {
            return by(self, amount.shift_amount());
        }
        let stages = self.width.next_power_of_two().ilog2();
        let shifted = (0..stages)
            .fold(self, |word, stage| amount.rewire(1, |_| Some(stage)).select(by(word, 1 << stage), word));
        amount.rewire(self.width, |index| Some(index + stages)).is(0).select(shifted, by(self, self.width))
    }

    /// Long division: the quotient and the remainder.
    fn divide(self, divisor: Self) -> (Self, Self) {
        let kept = match divisor.as_constant() {
            Some(constant) if !constant.is_zero() => self.width - constant.leading_zeros(),
            _ => self.width,
        };
        let (divisor, mut quotient) = (divisor.zext(kept), self.number(0));
        let mut rest = divisor.number(0);
        for index in (0..self.width).rev() {
            let doubled = rest.rewire(kept, |to| to.checked_sub(1))
                | self.rewire(kept, |to| (to == 0).then_some(index));
            let fits = rest.sign() | !doubled.ult(divisor);
            rest = fits.select(doubled - divisor, doubled);
            quotient = quotient | fits.rewire(self.width, |to| (to == index).then_some(0));
        }
        (quotient, rest.zext(self.width))
    }

    /// How many zeros come before the first one, from either end. A chain of choices is far smaller
    /// than the sum by which `semantics` states this.
    pub fn count_zeros(self, leading: bool) -> Self {
        (0..self.width).rev().fold(self.number(self.width.into()), |further, count| {
            let index = if leading { self.width - 1 - count } else { count };
            self.rewire(1, |_| Some(index)).select(self.number(count.into()), further)
        })
    }

    pub fn is_in(self, range: Range) -> Self {
        let (from, to) = (!self.ult(self.constant(range.first())), !self.constant(range.last()).ult(self));
        if range.wraps() { from | to } else { from & to }
    }

    pub fn is_never(self) -> bool {
        self.as_constant().is_some_and(Int::is_zero)
    }

    /// Changes as few bits of the variables as it meets on one path, so that this truth value holds.
    pub fn satisfy(self, variables: &mut [Int]) {
        let store = &*self.diagrams.0.borrow();
        let mut node = store.nodes[self.bit(store, 0) as usize];
        while node.level > 0 {
            let (number, index) = ((node.level - 1) % STRIDE, (node.level - 1) / STRIDE % Int::MAX_WIDTH);
            let variable = &mut variables[number as usize];
            let mask = Int::one(variable.width()) << index;
            let is_set = node.low == FALSE || node.high != FALSE && !(*variable & mask).is_zero();
            *variable = if is_set { *variable | mask } else { *variable & !mask };
            node = store.nodes[if is_set { node.high } else { node.low } as usize];
        }
    }

    /// Its greatest unsigned value where `condition` holds.
    pub fn greatest(self, condition: Self) -> Int {
        let store = &mut *self.diagrams.0.borrow_mut();
        let (mut remaining, mut value) = (condition.bit(store, 0), 0);
        for index in (0..self.width).rev() {
            let with_bit = store.choose(self.bit(store, index), remaining, FALSE);
            if with_bit != FALSE {
                (remaining, value) = (with_bit, value | 1 << index);
            }
        }
        Int::new(self.width, value)
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident |$a:ident $(, $b:ident)?| $body:expr;)*) => {$(
        impl $trait for Word<'_> {
            type Output = Self;

            fn $method(self $(, $b: Self)?) -> Self {
                let $a = self;
                $body
            }
        }
    )*};
}

operators! {
    Not not |a| a.zip(a, |store, a, _| store.not(a));
    Neg neg |a| a.number(0) - a;
    BitAnd bitand |a, b| a.zip(b, |store, a, b| store.choose(a, b, FALSE));
    BitOr bitor |a, b| a.zip(b, |store, a, b| store.choose(a, TRUE, b));
    BitXor bitxor |a, b| a.zip(b, Store::xor);
    Add add |a, b| a.sum(b, FALSE);
    Sub sub |a, b| a.sum(!b, TRUE);
    Mul mul |a, b| product(a, b);
}

fn product<'a>(a: Word<'a>, b: Word<'a>) -> Word<'a> {
    match (a.as_constant(), b.as_constant()) {
        (Some(_), None) => product(b, a),
        (_, Some(factor)) if (-factor).count_ones() < factor.count_ones() => -product(a, -b),
        _ => {
            let mut sum = a.number(0);
            for index in 0..a.width {
                let bit = b.rewire(1, |_| Some(index));
                if !bit.is_never() {
                    sum = bit.select(sum + a.rewire(a.width, |to| to.checked_sub(index)), sum);
                }
            }
            sum
        }
    }
}

impl Bits for Word<'_> {
    fn width(self) -> u32 {
        self.width
    }

    fn constant(self, value: Int) -> Self {
        self.diagrams.constant(value)
    }

    fn as_constant(self) -> Option<Int> {
        let store = &*self.diagrams.0.borrow();
        let mut bits = (0..self.width).rev().map(|index| self.bit(store, index));
        let value = bits.try_fold(0, |value, bit| (bit <= TRUE).then_some(value << 1 | u128::from(bit)))?;
        Some(Int::new(self.width, value))
    }

    fn udiv(self, divisor: Self) -> Self {
        self.divide(divisor).0
    }

    fn urem(self, divisor: Self) -> Self {
        self.divide(divisor).1
    }

    fn shift_left(self, amount: Self) -> Self {
        self.shift(amount, |word, by| word.rewire(word.width, |index| index.checked_sub(by)))
    }

    fn shift_right(self, amount: Self) -> Self {
        self.shift(amount, |word, by| word.rewire(word.width, |index| Some(index + by)))
    }

    fn shift_right_signed(self, amount: Self) -> Self {
        self.shift(amount, |word, by| word.rewire(word.width, |index| Some((index + by).min(word.width - 1))))
    }

    fn population(self) -> Self {
        self.diagrams.word(self.width, |store, place| {
            // By the number of ones in the bits not yet seen: this bit of the count.
            let mut results: Vec<Bit> =
                (0..=self.width).map(|count| count.unbounded_shr(place) & 1).collect();
            let bits = if place <= self.width.ilog2() { self.width } else { 0 };
            for index in 0..bits {
                let bit = self.bit(store, index);
                results = results.windows(2).map(|pair| store.choose(bit, pair[1], pair[0])).collect();
            }
            results[0]
        })
    }

    fn reversed(self) -> Self {
        self.rewire(self.width, |index| Some(self.width - 1 - index))
    }

    fn zext(self, width: u32) -> Self {
        self.rewire(width, Some)
    }

    fn sext(self, width: u32) -> Self {
        self.rewire(width, |index| Some(index.min(self.width - 1)))
    }

    fn equals(self, other: Self) -> Self {
        self.fold(other, TRUE, |store, a, b, so_far| {
            let differs = store.xor(a, b);
            store.choose(differs, FALSE, so_far)
        })
    }

    fn ult(self, other: Self) -> Self {
        (!self).fold(other, FALSE, Store::majority)
    }

    fn slt(self, other: Self) -> Self {
        let sign = self.constant(Int::signed_min(self.width));
        (self ^ sign).ult(other ^ sign)
    }

    fn sign(self) -> Self {
        self.rewire(1, |_| Some(self.width - 1))
    }

    fn product_overflows(self, other: Self, signed: bool) -> Self {
        let widen = |word: Self| if signed { word.sext(2 * self.width) } else { word.zext(2 * self.width) };
        match (self.as_constant(), other.as_constant()) {
            (Some(_), None) => other.product_overflows(self, signed),
            (_, Some(factor)) => {
                let safe = without_overflow(if signed { Op::SMulOverflow } else { Op::UMulOverflow }, factor);
                !self.is_in(safe)
            }
            _ if 2 * self.width <= Int::MAX_WIDTH => {
                !(widen(self) * widen(other)).equals(widen(self * other))
            }
            _ => {
                self.diagrams.0.borrow_mut().steps = 0;
                self.truth(false)
            }
        }
    }

    fn select(self, then: Self, otherwise: Self) -> Self {
        then.zip(otherwise, |store, a, b| store.choose(self.bit(store, 0), a, b))
    }
}
