//! The limits of one validation.

use std::time::Duration;

use crate::proof::smt::Solver;

/// How hard to try.
#[derive(Clone, Copy)]
pub struct Effort<'a> {
    /// The most inputs for one function. Long runs leave time for fewer.
    pub inputs: u32,
    pub seed: u64,
    pub solver: Option<&'a Solver>,
    pub solver_limit: Duration,
    /// Whether the optimizer is known to specialize no function to what its callers pass.
    pub modular: bool,
}

impl Default for Effort<'_> {
    fn default() -> Self {
        Effort { inputs: 400, seed: 0, solver: None, solver_limit: Duration::from_secs(2), modular: false }
    }
}
