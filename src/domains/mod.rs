//! Sets of integers that are cheap to compute with: known bits, wrapping ranges, and both at once.
//!
//! Nothing here knows of poison. [`transfer`] follows the total, flag-free operators of `semantics`,
//! so what it gives holds for every member of an e-class, anywhere in a function.

mod fact;
mod inverse;
mod known_bits;
mod range;
#[cfg(test)]
mod tests;
mod transfer;

pub use fact::Fact;
pub use inverse::{inverse, without_overflow};
pub use known_bits::KnownBits;
pub use range::Range;
pub use transfer::{decide, transfer};
