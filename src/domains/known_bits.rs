//! Which bits of an integer are known to be zero, and which to be one.

use std::ops::{BitAnd, BitOr, BitXor, Not};

use super::Range;
use crate::ir::Int;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct KnownBits {
    pub zeros: Int,
    pub ones: Int,
}

impl KnownBits {
    pub fn unknown(width: u32) -> KnownBits {
        KnownBits { zeros: Int::zero(width), ones: Int::zero(width) }
    }

    pub fn constant(value: Int) -> KnownBits {
        KnownBits { zeros: !value, ones: value }
    }

    /// The multiples of `2^count`.
    pub fn aligned(width: u32, count: u32) -> KnownBits {
        KnownBits { zeros: Int::low_mask(width, count), ones: Int::zero(width) }
    }

    /// The high bits on which all of a range agrees.
    pub fn of_range(range: Range) -> KnownBits {
        let width = range.width();
        let varying =
            if range.wraps() { width } else { width - (range.first() ^ range.last()).leading_zeros() };
        KnownBits::constant(range.first()).only(Int::all_ones(width) << varying)
    }

    pub fn width(self) -> u32 {
        self.zeros.width()
    }

    pub fn known(self) -> Int {
        self.zeros | self.ones
    }

    /// Whether it says of some bit that it is both.
    pub fn is_contradictory(self) -> bool {
        !(self.zeros & self.ones).is_zero()
    }

    /// How many of the lowest bits are known to be zero.
    pub fn trailing_zeros(self) -> u32 {
        (!self.zeros).trailing_zeros()
    }

    /// What either says.
    pub fn meet(self, other: KnownBits) -> KnownBits {
        KnownBits { zeros: self.zeros | other.zeros, ones: self.ones | other.ones }
    }

    /// What both say.
    pub fn join(self, other: KnownBits) -> KnownBits {
        KnownBits { zeros: self.zeros & other.zeros, ones: self.ones & other.ones }
    }

    /// Forgets the bits outside `mask`.
    pub fn only(self, mask: Int) -> KnownBits {
        self.map(|bits| bits & mask)
    }

    /// Moves bits about. A bit that `shuffle` fills with zero is unknown.
    pub fn map(self, shuffle: impl Fn(Int) -> Int) -> KnownBits {
        KnownBits { zeros: shuffle(self.zeros), ones: shuffle(self.ones) }
    }

    /// Moves bits about. A bit that `shuffle` fills with zero is known to be zero.
    pub fn map_filling(self, shuffle: impl Fn(Int) -> Int) -> KnownBits {
        KnownBits { zeros: !shuffle(!self.zeros), ones: shuffle(self.ones) }
    }

    /// `self + other + carry`. A carry is known where the least and the greatest sum agree on it.
    pub fn sum(self, other: KnownBits, carry: bool) -> KnownBits {
        let carry = Int::new(self.width(), carry.into());
        let (least, greatest) = (self.ones + other.ones + carry, !self.zeros + !other.zeros + carry);
        KnownBits::constant(least).only(self.known() & other.known() & !(least ^ greatest))
    }

    /// The low bits of a product depend on the low bits of its factors alone, past their trailing zeros.
    pub fn product(self, other: KnownBits) -> KnownBits {
        let run = |bits: KnownBits| (!bits.known()).trailing_zeros();
        let count = (run(self) + other.trailing_zeros()).min(run(other) + self.trailing_zeros());
        KnownBits::constant(self.ones * other.ones).only(Int::low_mask(self.width(), count))
    }

    /// The first value that fits, counting up from `start` and wrapping.
    pub fn round_up(self, start: Int) -> Int {
        let width = self.width();
        let wrong = start & self.zeros | !start & self.ones;
        if wrong.is_zero() {
            return start;
        }
        let tail = Int::low_mask(width, width - wrong.leading_zeros());
        if wrong & self.ones > wrong & self.zeros {
            return start & !tail | self.ones;
        }
        // The highest wrong bit must be cleared, which takes a carry into the next free bit above it.
        ((start | self.zeros | tail) + Int::one(width)) & !self.zeros | self.ones
    }

    /// The first value that fits, counting down from `start` and wrapping.
    pub fn round_down(self, start: Int) -> Int {
        !(!self).round_up(!start)
    }
}

impl Not for KnownBits {
    type Output = KnownBits;

    fn not(self) -> KnownBits {
        KnownBits { zeros: self.ones, ones: self.zeros }
    }
}

impl BitAnd for KnownBits {
    type Output = KnownBits;

    fn bitand(self, other: KnownBits) -> KnownBits {
        KnownBits { zeros: self.zeros | other.zeros, ones: self.ones & other.ones }
    }
}

impl BitOr for KnownBits {
    type Output = KnownBits;

    fn bitor(self, other: KnownBits) -> KnownBits {
        !(!self & !other)
    }
}

impl BitXor for KnownBits {
    type Output = KnownBits;

    fn bitxor(self, other: KnownBits) -> KnownBits {
        KnownBits::constant(self.ones ^ other.ones).only(self.known() & other.known())
    }
}
