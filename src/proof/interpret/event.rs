//! What a run shows to the outside, and how the outside answers.

use super::{Datum, Lane, Request};

/// Why a run cannot go on.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Stop {
    Undefined(&'static str),
    /// The interpreter lacks this.
    Unsupported(&'static str),
    /// The input, rather than the code, is beyond the interpreter.
    Exotic(&'static str),
    OutOfSteps,
}

/// Something that can be observed from outside.
#[derive(Clone, Debug)]
pub enum Event {
    /// A call of unknown code that may have effects. It waits for a [`Reply`].
    Call(Box<Request>),
    Access {
        volatile: Option<Volatile>,
        acquire: bool,
        release: bool,
    },
    Fence {
        acquire: bool,
        release: bool,
    },
    End(Ending),
}

#[derive(Clone, Debug)]
pub struct Volatile {
    pub pointer: Lane,
    pub size: u64,
    /// The bytes of a store.
    pub stored: Vec<Lane>,
    /// Whether execution may end with it, as it may with a `store`.
    pub may_halt: bool,
}

#[derive(Clone, Debug)]
pub enum Ending {
    Return(Datum),
    Unwind,
    /// A trap, or a call without effects that does not return.
    Halt,
}

#[derive(Clone, Debug)]
pub enum Reply {
    Return(Datum),
    Unwind,
}
