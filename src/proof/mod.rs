//! Checking that rules and results are right.

mod interpret;
pub mod rules;
pub mod smt;
mod validate;

pub use validate::{Effort, Finding, Validation, Verdict, validate};
