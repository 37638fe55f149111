//! Edits of the control-flow graph, and the repair of SSA form after them.
//!
//! Every edit here leaves each phi with one entry for each edge, and none folds a phi on the way.
//! An edit may cut blocks off from the entry. [`remove_unreachable`] deletes those first and folds
//! phis afterwards, since folding one in a dead loop would make an instruction its own operand.

mod access;
mod blocks;
mod dead;
mod edges;
mod journal;
mod loop_hints;
mod promises;
mod ptrauth;
mod records;
mod salvage;
mod signature;
mod ssa;
mod unreachable;
mod weights;

pub use access::{Builder, Place, is_convertible, is_whole_bytes};
pub use blocks::{join_exits, merge_into_predecessor, split_groups, split_predecessors};
pub use dead::{remove_dead, remove_if_dead, remove_unused_since, remove_with_operands};
pub use edges::{
    Arrivals, Row, bypass, clear_block, collapse, create_terminator, decide, end_unreachable, invoke_to_call,
    jump, replace_terminator, replace_terminator_with, retarget_all, unique, values_from,
};
pub use journal::{Bisection, Journal, Taken};
pub use loop_hints::take_loop_hints;
pub use promises::{inherit, weaken};
pub use ptrauth::hide_authenticated_callees;
pub use records::sink_debug_records;
pub use salvage::salvage_debug_records;
pub use signature::{
    disown_param, drop_attribute, is_reserved, replace_arguments, replace_params, signature_obstacle,
};
pub use ssa::{create_phi, repair_uses};
pub use unreachable::{fold_phi, fold_phis, remove_unreachable, tidy};
pub use weights::{set_weights, swap_targets};
