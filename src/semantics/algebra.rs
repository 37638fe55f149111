//! The primitives in which the operators are stated.

use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Neg, Not, Sub};

use rustc_apfloat::Round;

use super::Format;
use crate::ir::{Int, Op};

/// A bit vector. Every primitive is total, as in SMT-LIB, and a truth value has one bit.
pub trait Bits:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Not<Output = Self>
    + Neg<Output = Self>
{
    fn width(self) -> u32;
    /// `value`, in the algebra that `self` belongs to.
    fn constant(self, value: Int) -> Self;
    fn as_constant(self) -> Option<Int>;

    fn udiv(self, divisor: Self) -> Self;
    fn urem(self, divisor: Self) -> Self;
    fn shift_left(self, amount: Self) -> Self;
    fn shift_right(self, amount: Self) -> Self;
    fn shift_right_signed(self, amount: Self) -> Self;
    fn population(self) -> Self;
    fn reversed(self) -> Self;
    /// Truncates, or extends with zeros.
    fn zext(self, width: u32) -> Self;
    /// Truncates, or extends with the sign.
    fn sext(self, width: u32) -> Self;

    fn equals(self, other: Self) -> Self;
    fn ult(self, other: Self) -> Self;
    fn slt(self, other: Self) -> Self;
    fn product_overflows(self, other: Self, signed: bool) -> Self;
    fn select(self, then: Self, otherwise: Self) -> Self;

    /// `value`, at this width.
    fn number(self, value: i128) -> Self {
        self.constant(Int::from_signed(self.width(), value))
    }

    fn truth(self, value: bool) -> Self {
        self.constant(Int::bool(value))
    }

    fn is(self, value: i128) -> Self {
        self.equals(self.number(value))
    }

    fn sign(self) -> Self {
        self.slt(self.number(0))
    }

    fn negated_if(self, condition: Self) -> Self {
        condition.select(-self, self)
    }

    fn absolute(self) -> Self {
        self.negated_if(self.sign())
    }

    fn sdiv(self, divisor: Self) -> Self {
        self.absolute().udiv(divisor.absolute()).negated_if(self.sign() ^ divisor.sign())
    }

    fn srem(self, divisor: Self) -> Self {
        self.absolute().urem(divisor.absolute()).negated_if(self.sign())
    }

    /// The number of zeros below the lowest bit that is set.
    fn low_zeros(self) -> Self {
        (!self & (self - self.number(1))).population()
    }
}

/// IEEE 754 arithmetic on the bits of floats, rounded to nearest. Which NaN it gives is left open.
pub trait Floats: Bits {
    /// `fadd`, `fsub`, `fmul`, `fdiv` or `frem`.
    fn arithmetic(self, op: Op, other: Self, format: Format) -> Self;
    /// `self * factor + addend`, rounded once.
    fn multiply_add(self, factor: Self, addend: Self, format: Format) -> Self;
    fn square_root(self, format: Format) -> Self;
    /// To a whole number.
    fn round(self, direction: Round, format: Format) -> Self;
    fn convert(self, from: Format, to: Format) -> Self;
    fn to_float(self, signed: bool, format: Format) -> Self;
    /// This float rounded towards zero, and whether `width` bits hold that.
    fn to_integer(self, format: Format, signed: bool, width: u32) -> (Self, Self);
}

impl Bits for Int {
    fn width(self) -> u32 {
        Int::width(self)
    }

    fn constant(self, value: Int) -> Int {
        value
    }

    fn as_constant(self) -> Option<Int> {
        Some(self)
    }

    fn udiv(self, divisor: Int) -> Int {
        Int::new(self.width(), self.unsigned().checked_div(divisor.unsigned()).unwrap_or(u128::MAX))
    }

    fn urem(self, divisor: Int) -> Int {
        self.unsigned().checked_rem(divisor.unsigned()).map_or(self, |rest| Int::new(self.width(), rest))
    }

    fn shift_left(self, amount: Int) -> Int {
        self << amount.shift_amount()
    }

    fn shift_right(self, amount: Int) -> Int {
        self.lshr(amount.shift_amount())
    }

    fn shift_right_signed(self, amount: Int) -> Int {
        self.ashr(amount.shift_amount())
    }

    fn population(self) -> Int {
        Int::new(self.width(), self.count_ones().into())
    }

    fn reversed(self) -> Int {
        Int::new(self.width(), self.unsigned().reverse_bits() >> (Int::MAX_WIDTH - self.width()))
    }

    fn zext(self, width: u32) -> Int {
        Int::zext(self, width)
    }

    fn sext(self, width: u32) -> Int {
        Int::sext(self, width)
    }

    fn equals(self, other: Int) -> Int {
        Int::bool(self == other)
    }

    fn ult(self, other: Int) -> Int {
        Int::bool(self.unsigned() < other.unsigned())
    }

    fn slt(self, other: Int) -> Int {
        Int::bool(self.signed() < other.signed())
    }

    fn product_overflows(self, other: Int, signed: bool) -> Int {
        let wrapped = self * other;
        Int::bool(if signed {
            self.signed().checked_mul(other.signed()) != Some(wrapped.signed())
        } else {
            self.unsigned().checked_mul(other.unsigned()) != Some(wrapped.unsigned())
        })
    }

    fn select(self, then: Int, otherwise: Int) -> Int {
        if self.is_one() { then } else { otherwise }
    }
}
