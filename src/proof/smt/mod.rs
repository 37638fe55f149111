//! Terms of SMT-LIB as an algebra for `semantics`, and the solver that decides them.
//!
//! A solver that is given a wide product, quotient or float operation as a circuit hardly ever
//! finishes. So a goal can also be put to it in two relaxed [`Encoding`]s, which forget part of what
//! these mean. What has no model there has none at all, but a model that is found there may be spurious.

mod abstraction;
mod bit_vectors;
mod circuits;
mod encoding;
mod integers;
mod lemmas;
mod operator;
mod products;
mod query;
mod ring;
mod script;
mod solver;
mod tables;
#[cfg(test)]
mod tests;

pub use encoding::Encoding;
pub use ring::merge_polynomials;
pub use script::{Script, Symbolic};
pub use solver::{Answer, Limit, Solver, SolverError};
pub use tables::enter_tables;
