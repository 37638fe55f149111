//! Bounds on the differences of values, read as mathematical integers.

use super::guards::Point;
use crate::ir::Value;

/// `low + gap <= high`.
#[derive(Clone, Copy)]
pub struct Bound {
    pub low: Value,
    pub high: Value,
    pub gap: i128,
}

/// A value that a walk has reached, at least `gap` beyond the start.
#[derive(Clone, Copy)]
pub struct Reached {
    pub value: Value,
    pub gap: i128,
    /// Whether a condition was on the way. Its gap then holds for all choices of `undef`.
    pub tested: bool,
}

/// The signed or the unsigned order, with what is known of it at a point.
#[derive(Clone, Copy)]
pub struct Order<'a> {
    pub bounds: &'a [Bound],
    pub signed: bool,
    pub point: &'a Point,
}
