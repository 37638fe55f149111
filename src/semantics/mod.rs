//! What each operator computes, and when it is poison or undefined.
//!
//! This is stated once, over an algebra of bit vectors. On [`Int`](crate::ir::Int) it folds
//! constants and interprets functions; on a solver's terms it proves rules and results.

mod algebra;
mod float;
mod fold;
mod format;
mod integer;
mod softfloat;
#[cfg(test)]
pub mod tests;

pub use algebra::{Bits, Floats};
pub use float::{NAN_CHOICE, choose_nan, chooses_nan, compute_float, evaluate_float, float_poison};
pub use fold::fold;
pub use format::{Class, Format, Scalar, classify};
pub use integer::{compute, evaluate, is_poison, is_poison_source, is_undefined, poison, undefined};
