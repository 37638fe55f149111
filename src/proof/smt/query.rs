//! What a solver is asked.

/// The theories that a query needs.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Logic {
    Bits,
    Floats,
    Integers,
}

pub struct Query {
    pub logic: Logic,
    /// The declarations and assertions.
    pub commands: String,
    /// What the solver calls each term whose value is wanted.
    pub wanted: Vec<String>,
}
