//! Terms of SMT-LIB as an algebra for `semantics`, and the solver that decides them.

mod script;
mod solver;
#[cfg(test)]
mod tests;

pub use script::{Script, Symbolic};
pub use solver::{Answer, Solver, SolverError};
