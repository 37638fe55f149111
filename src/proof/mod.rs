//! Checking that rules and results are right.

mod generate;
mod interpret;
pub mod parallel;
pub mod rules;
pub mod smt;
mod validate;

pub use generate::generate;
pub use validate::{Effort, Validation, Verdict, validate};
