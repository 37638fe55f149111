//! The rule prover.
//!
//! A rule is tested at many choices of types, and then, given a solver, proved at the usual ones.
//! Both ways evaluate the same [`claim`] through `semantics`.

mod cache;
mod claim;
mod edges;
mod elaborate;
mod equations;
mod instances;
mod ladder;
mod layout;
mod loading;
mod probe;
mod prover;
mod reals;
mod record;
mod run;
mod sampler;
mod solving;
mod testing;
#[cfg(test)]
mod tests;
mod verdict;
mod witness;

pub use loading::{Admission, screen};
pub use probe::{Probe, Validity, Variety, probe};
pub use prover::Prover;
pub use record::Record;
pub use verdict::{Status, Verdict};
