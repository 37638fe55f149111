//! An interpreter for LLVM IR, made to compare two runs.
//!
//! A [`Machine`] runs one function from one [`Event`] to the next. A [`World`] stands for all that
//! is outside it, and makes up arguments, memory and results when they are first asked for.
//!
//! The two sides of a comparison err in opposite directions, so that a difference is a real one.
//! Where the interpreter cannot be exact, the source gets more behaviours than LLVM gives it (more
//! undef bits, more poison, undefined behaviour sooner) and the target gets fewer. What neither
//! covers is recorded as a *doubt*, and a run in doubt refutes nothing. What it has no meaning for goes
//! into a *ledger*, and runs whose ledgers differ confirm nothing.

mod access;
mod aliasing;
mod bytes;
mod call;
mod choice;
mod compute;
mod control;
mod digests;
mod event;
mod intrinsic;
mod invocation;
mod keywords;
mod lanewise;
mod ledger;
mod machine;
mod memory;
mod objects;
mod program;
mod promise;
mod pure_call;
mod rights;
mod roles;
mod unknown;
mod value;
mod world;

pub use choice::{Choices, Side, Strategy};
pub use digests::{MUST_PROGRESS, digest, is_hint};
pub use event::{Ending, Event, Reply, Stop, Volatile};
pub use invocation::Invocation;
pub use keywords::is_volatile;
pub use lanewise::REWRITING;
pub use machine::{Machine, Scope};
pub use memory::{Background, Fate, Object};
pub use program::Program;
pub use roles::{AttributeRole, Pledge, pledges, role, with_role};
pub use unknown::{Argument, Callee, Request};
pub use value::{Datum, Lane, Provenance, field_lanes, lane_types, reinterpret};
pub use world::{Hints, Usage, World, mix};
