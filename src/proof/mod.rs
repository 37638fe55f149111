//! Checking that rules and results are right.

pub mod smt;
