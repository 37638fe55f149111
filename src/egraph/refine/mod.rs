//! Refining: one walk down the dominator tree, which takes what gains at once. Most code needs no more.
//!
//! Each instruction is numbered, lifted into one e-graph for the whole function and simplified there,
//! and switched to the best of its forms and of what refinements offer. So its users are lifted from
//! code that is already improved, and no class rests on what a refinement has changed. Then the phis
//! of loops are joined to their operands, a second sweep takes up what that shows, and phis move.

mod address;
mod build;
mod chain;
mod choose;
mod correlate;
mod forms;
mod improve;
mod numbering;
mod phis;
mod reuse;
mod silhouette;
mod walk;
mod web;

pub use self::correlate::Correlation;
use self::walk::Walk;
use super::round::Round;
use crate::analysis::cache::Cache;
use crate::ir::Value;

/// Returns the changed instructions that a growing rule may match.
pub fn refine(round: &mut Round, cache: &mut Cache) -> Vec<Value> {
    let mut walk = Walk::new(round, cache);
    walk.sweep(Walk::visit);
    if walk.round.engine.searches() {
        if walk.close_loops() {
            walk.sweep(Walk::revisit);
        }
        walk.move_phis();
    }
    walk.finish()
}
