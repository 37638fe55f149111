//! What can be known about a function without changing it.
//!
//! Apart from the dominator tree and the verifier, every analysis assumes that each block is
//! reachable, or else empty but for an `unreachable`.

pub mod address;
pub mod alias;
pub mod cache;
pub mod calls;
pub mod changes;
pub mod clobbers;
pub mod contents;
pub mod dominators;
pub mod effects;
pub mod facts;
pub mod flow;
pub mod frequency;
pub mod loops;
pub mod motion;
pub mod poison;
pub mod promises;
pub mod termination;
#[cfg(test)]
mod tests;
pub mod transfer;
pub mod verifier;
pub mod view;
pub mod walker;
