//! Intervals on the circle of integers of one width.

use crate::ir::{Int, Predicate};

/// The values from `first` up to and including `last`, wrapping. It is never empty.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Range {
    pub(super) first: Int,
    pub(super) last: Int,
}

impl Range {
    pub fn new(first: Int, last: Int) -> Range {
        if (last - first).is_all_ones() { Range::full(first.width()) } else { Range { first, last } }
    }

    /// From `low` up to, but without, `high`, as LLVM writes ranges. Equal ends give every value.
    pub fn half_open(low: Int, high: Int) -> Range {
        Range::new(low, high - Int::one(low.width()))
    }

    pub fn full(width: u32) -> Range {
        Range { first: Int::zero(width), last: Int::all_ones(width) }
    }

    pub fn single(value: Int) -> Range {
        Range { first: value, last: value }
    }

    /// Every value but this one.
    pub fn except(value: Int) -> Range {
        Range::half_open(value + Int::one(value.width()), value)
    }

    /// The values `x` for which `x predicate bound` holds.
    pub fn satisfying(predicate: Predicate, bound: Int) -> Option<Range> {
        Range::allowed(predicate, Range::single(bound))
    }

    /// The values `x` for which `x predicate y` holds for some `y` in `other`.
    pub fn allowed(predicate: Predicate, other: Range) -> Option<Range> {
        use Predicate::*;
        let width = other.width();
        let (least, low, high) = match predicate.is_signed() {
            true => (Int::signed_min(width), other.signed_min(), other.signed_max()),
            false => (Int::zero(width), other.unsigned_min(), other.unsigned_max()),
        };
        match predicate {
            Eq => Some(other),
            Ne => Some(other.as_constant().map_or(Range::full(width), Range::except)),
            Ult | Slt => (high != least).then(|| Range::half_open(least, high)),
            Ule | Sle => Some(Range::new(least, high)),
            Ugt | Sgt => (low != !least).then(|| Range::new(low + Int::one(width), !least)),
            Uge | Sge => Some(Range::new(low, !least)),
        }
    }

    pub fn width(self) -> u32 {
        self.first.width()
    }

    pub fn first(self) -> Int {
        self.first
    }

    pub fn last(self) -> Int {
        self.last
    }

    /// One less than the number of its values.
    pub fn span(self) -> Int {
        self.last - self.first
    }

    pub fn is_full(self) -> bool {
        self.span().is_all_ones()
    }

    pub fn as_constant(self) -> Option<Int> {
        (self.first == self.last).then_some(self.first)
    }

    pub fn unsigned_min(self) -> Int {
        if self.wraps() { Int::zero(self.width()) } else { self.first }
    }

    pub fn unsigned_max(self) -> Int {
        if self.wraps() { Int::all_ones(self.width()) } else { self.last }
    }

    pub fn signed_min(self) -> Int {
        if self.wraps_signed() { Int::signed_min(self.width()) } else { self.first }
    }

    pub fn signed_max(self) -> Int {
        if self.wraps_signed() { Int::signed_max(self.width()) } else { self.last }
    }

    pub fn contains(self, value: Int) -> bool {
        value - self.first <= self.span()
    }

    pub fn contains_range(self, other: Range) -> bool {
        self.is_full() || self.contains(other.first) && other.span() <= self.last - other.first
    }

    pub fn overlaps(self, other: Range) -> bool {
        self.contains(other.first) || other.contains(self.first)
    }

    /// Each value plus `amount`.
    pub fn offset(self, amount: Int) -> Range {
        Range::new(self.first + amount, self.last + amount)
    }

    pub fn negated(self) -> Range {
        Range::new(-self.last, -self.first)
    }

    /// The sums of a value of each.
    pub fn plus(self, other: Range) -> Range {
        if self.span() > !other.span() {
            return Range::full(self.width());
        }
        Range::new(self.first + other.first, self.last + other.last)
    }

    pub fn complement(self) -> Option<Range> {
        (!self.is_full()).then(|| Range::half_open(self.last + Int::one(self.width()), self.first))
    }

    /// The smallest range that holds both.
    pub fn union(self, other: Range) -> Range {
        self.exact_union(other)
            .unwrap_or_else(|| Range::new(self.first, other.last).tighter(Range::new(other.first, self.last)))
    }

    /// The union, if it is a range.
    pub fn exact_union(self, other: Range) -> Option<Range> {
        if self.contains_range(other) {
            return Some(self);
        }
        if other.contains_range(self) {
            return Some(other);
        }
        let reaches = |a: Range, b: Range| a.contains(b.first) || a.contains(b.first - Int::one(a.width()));
        match (reaches(self, other), reaches(other, self)) {
            (true, true) => Some(Range::full(self.width())),
            (true, false) => Some(Range::new(self.first, other.last)),
            (false, true) => Some(Range::new(other.first, self.last)),
            (false, false) => None,
        }
    }

    /// The smallest range that holds the values common to both, if there are any.
    pub fn intersection(self, other: Range) -> Option<Range> {
        self.exact_intersection(other).or_else(|| self.overlaps(other).then(|| self.tighter(other)))
    }

    /// The intersection, if it is a range: neither empty, which [`Self::overlaps`] tells, nor in two pieces.
    pub fn exact_intersection(self, other: Range) -> Option<Range> {
        if self.contains_range(other) {
            return Some(other);
        }
        if other.contains_range(self) {
            return Some(self);
        }
        match (self.contains(other.first), other.contains(self.first)) {
            (true, false) => Some(Range::new(other.first, self.last)),
            (false, true) => Some(Range::new(self.first, other.last)),
            _ => None,
        }
    }

    /// `(predicate, bound, offset)`, such that `x + offset predicate bound` holds for exactly its values.
    /// The offset is zero where it can be, and the form is LLVM's canonical one.
    pub fn as_comparison(self) -> (Predicate, Int, Int) {
        let width = self.width();
        let (zero, one) = (Int::zero(width), Int::one(width));
        let (before, after) = (self.first - one, self.last + one);
        match (self.first, self.last) {
            _ if self.is_full() => (Predicate::Uge, zero, zero),
            (first, last) if first == last => (Predicate::Eq, first, zero),
            _ if before == after => (Predicate::Ne, before, zero),
            (first, _) if first == Int::signed_min(width) => (Predicate::Slt, after, zero),
            (_, last) if last == Int::signed_max(width) => (Predicate::Sgt, before, zero),
            (first, _) if first.is_zero() => (Predicate::Ult, after, zero),
            (_, last) if last.is_all_ones() => (Predicate::Ugt, before, zero),
            (first, _) => (Predicate::Ult, after - first, -first),
        }
    }

    /// Whether it steps from the greatest unsigned value to zero.
    pub fn wraps(self) -> bool {
        self.first > self.last
    }

    /// Whether it steps from the greatest signed value to the least.
    pub fn wraps_signed(self) -> bool {
        self.first.signed() > self.last.signed()
    }

    /// The one with fewer values. Ties are broken alike in either order, in favour of one that does not wrap.
    fn tighter(self, other: Range) -> Range {
        std::cmp::min_by_key(self, other, |range| (range.span(), range.first))
    }
}
