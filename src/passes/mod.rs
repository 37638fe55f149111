//! The passes that work on the control-flow graph and on memory.

pub mod adce;
pub mod argpromotion;
pub mod correlated_propagation;
pub mod dse;
pub mod function_attrs;
pub mod indvars;
pub mod infer_flags;
pub mod ipsccp;
pub mod join_latches;
pub mod jump_threading;
pub mod libcalls;
pub mod load_elim;
mod logic;
pub mod loop_rotate;
pub mod loop_weights;
pub mod mem2reg;
pub mod memcpyopt;
pub mod preserve_registers;
mod shape;
pub mod simplifycfg;
pub mod sink;
pub mod split_branches;
pub mod tail_calls;
mod unit;

pub use crate::edit::Journal;
pub use unit::{Fuel, Program, Swept, Unit};
