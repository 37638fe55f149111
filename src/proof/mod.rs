//! Checking that rules and results are right.

pub mod rules;
pub mod smt;
