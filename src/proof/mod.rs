//! Checking that rules and results are right.

mod generate;
mod interpret;
pub mod rules;
pub mod smt;
mod validate;

pub use generate::generate;
pub use validate::{Effort, Validation, Verdict, validate};
