//! Known bits and a range together, each as sharp as the other makes it.

use std::fmt;

use super::{KnownBits, Range};
use crate::ir::Int;

/// The integers that are in a range and have some known bits. There is always one.
///
/// Both ends of the range fit the bits, and the bits include all on which the range agrees.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(Rust, packed(4))]
pub struct Fact {
    zeros: u128,
    ones: u128,
    first: u128,
    last: u128,
    width: u32,
}

impl Fact {
    /// `None` if no value in the range has these bits.
    pub fn new(bits: KnownBits, mut range: Range) -> Option<Fact> {
        let fits = |end: Int| (end & bits.zeros | !end & bits.ones).is_zero();
        if !fits(range.first()) || !fits(range.last()) {
            let first = bits.round_up(range.first());
            if bits.is_contradictory() || !range.contains(first) {
                return None;
            }
            range = Range::new(first, bits.round_down(range.last()));
        }
        Some(Fact::pack(bits.meet(KnownBits::of_range(range)), range))
    }

    pub fn unknown(width: u32) -> Fact {
        Fact::pack(KnownBits::unknown(width), Range::full(width))
    }

    pub fn constant(value: Int) -> Fact {
        Fact::pack(KnownBits::constant(value), Range::single(value))
    }

    pub fn bool(value: bool) -> Fact {
        Fact::constant(Int::bool(value))
    }

    pub fn nonzero(width: u32) -> Fact {
        Range::except(Int::zero(width)).into()
    }

    /// `None` if they contradict themselves.
    pub fn of_bits(bits: KnownBits) -> Option<Fact> {
        Fact::new(bits, Range::full(bits.width()))
    }

    fn pack(bits: KnownBits, range: Range) -> Fact {
        Fact {
            zeros: bits.zeros.unsigned(),
            ones: bits.ones.unsigned(),
            first: range.first().unsigned(),
            last: range.last().unsigned(),
            width: range.width(),
        }
    }

    pub fn width(&self) -> u32 {
        self.width
    }

    pub fn zeros(&self) -> Int {
        Int::fitting(self.width, self.zeros)
    }

    pub fn ones(&self) -> Int {
        Int::fitting(self.width, self.ones)
    }

    pub fn bits(&self) -> KnownBits {
        KnownBits { zeros: self.zeros(), ones: self.ones() }
    }

    pub fn range(&self) -> Range {
        Range { first: Int::fitting(self.width, self.first), last: Int::fitting(self.width, self.last) }
    }

    pub fn as_constant(&self) -> Option<Int> {
        (self.first == self.last).then(|| self.ones())
    }

    /// Whether a constant is other than zero.
    pub fn as_bool(&self) -> Option<bool> {
        self.as_constant().map(|value| !value.is_zero())
    }

    /// Its values, if it is plain that there are just two.
    pub fn as_pair(&self) -> Option<[Int; 2]> {
        let range = self.range();
        (range.span().is_one() || (!self.bits().known()).is_power_of_two())
            .then(|| [range.first(), range.last()])
    }

    pub fn is_unknown(&self) -> bool {
        self.first == 0 && self.zeros | self.ones == 0 && Int::fitting(self.width, self.last).is_all_ones()
    }

    pub fn contains(&self, value: Int) -> bool {
        let bits = value.unsigned();
        bits & self.zeros == 0 && !bits & self.ones == 0 && self.range().contains(value)
    }

    /// Whether it is plain that `other` holds for all its values.
    pub fn implies(&self, other: &Fact) -> bool {
        self.bits().join(other.bits()) == other.bits() && other.range().contains_range(self.range())
    }

    pub fn is_nonzero(&self) -> bool {
        !self.contains(Int::zero(self.width))
    }

    pub fn is_negative(&self) -> bool {
        self.ones().is_negative()
    }

    pub fn is_non_negative(&self) -> bool {
        self.zeros().is_negative()
    }

    pub fn unsigned_min(&self) -> Int {
        Int::fitting(self.width, if self.first > self.last { self.ones } else { self.first })
    }

    pub fn unsigned_max(&self) -> Int {
        Int::new(self.width, if self.first > self.last { !self.zeros } else { self.last })
    }

    pub fn signed_min(&self) -> Int {
        let range = self.range();
        if range.wraps_signed() { self.ones() ^ self.free_sign() } else { range.first() }
    }

    pub fn signed_max(&self) -> Int {
        let range = self.range();
        if range.wraps_signed() { !self.zeros() ^ self.free_sign() } else { range.last() }
    }

    /// The sign bit, unless it is known.
    fn free_sign(&self) -> Int {
        Int::signed_min(self.width) & !self.bits().known()
    }

    /// How many of the highest bits are surely equal: at least one.
    pub fn sign_bits(&self) -> u32 {
        let count = |value: Int| if value.is_negative() { !value } else { value }.leading_zeros();
        count(self.signed_min()).min(count(self.signed_max()))
    }

    /// A fact that holds for the values of both.
    pub fn join(self, other: Fact) -> Fact {
        if self == other || self.is_unknown() {
            return self;
        }
        if other.is_unknown() {
            return other;
        }
        Fact::new(self.bits().join(other.bits()), self.range().union(other.range()))
            .expect("it holds the values of both")
    }

    /// A fact that holds for the values common to both, if there are any.
    pub fn meet(self, other: Fact) -> Option<Fact> {
        if self == other || other.is_unknown() {
            return Some(self);
        }
        if self.is_unknown() {
            return Some(other);
        }
        if let Some(value) = other.as_constant() {
            return self.contains(value).then_some(other);
        }
        Fact::new(self.bits().meet(other.bits()), self.range().intersection(other.range())?)
    }

    /// Its values that are in `range`.
    pub fn within(self, range: Range) -> Option<Fact> {
        if self.is_unknown() {
            return Some(range.into());
        }
        Fact::new(self.bits(), self.range().intersection(range)?)
    }
}

impl From<Range> for Fact {
    fn from(range: Range) -> Fact {
        Fact::pack(KnownBits::of_range(range), range)
    }
}

/// As `[4, 12] 0000??00`.
impl fmt::Debug for Fact {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "[{}, {}] ", self.range().first(), self.range().last())?;
        (0..self.width).rev().try_for_each(|bit| match (self.zeros >> bit & 1, self.ones >> bit & 1) {
            (1, _) => f.write_str("0"),
            (_, 1) => f.write_str("1"),
            _ => f.write_str("?"),
        })
    }
}
