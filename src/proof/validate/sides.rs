//! The state of two runs that go side by side.

use crate::ir::Type;
use crate::proof::interpret::{Callee, Machine, Provenance, Reply, Stop, World};

/// What each side did.
pub struct Difference {
    pub before: String,
    pub after: String,
}

/// One object, as the source and the target know it.
pub type Twins = [Provenance; 2];

pub struct Lockstep<'a> {
    pub world: &'a World<'a>,
    pub source: Machine<'a>,
    pub target: Machine<'a>,
    /// The stack slots that unknown code has kept a pointer to.
    pub escaped: Vec<Twins>,
    /// How each call of unknown code ended.
    pub replies: Vec<(Callee, Type, Reply)>,
    pub difference: Option<Difference>,
}

/// Why the comparison of one event ended early.
pub enum Interruption {
    Differed(Difference),
    Stopped(Stop),
}

impl From<Stop> for Interruption {
    fn from(stop: Stop) -> Interruption {
        Interruption::Stopped(stop)
    }
}
