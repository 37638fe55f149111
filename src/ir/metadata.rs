//! Metadata on instructions, and debug records.

use std::sync::Arc;

use super::{Int, Piece, Text, Value};

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Metadata {
    /// `!N`. `Context::tuple` looks through it.
    Ref(u32),
    /// `!{…}`. An attachment may hold one directly.
    Tuple(Arc<[Metadata]>),
    /// `!"…"`, without the quotes.
    String(Text),
    Int(Int),
    /// Anything else, as spelled.
    Other(Text),
}

/// `!kind node` after an instruction.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Attachment {
    pub kind: Text,
    pub node: Metadata,
}

/// A `#dbg_…` record or a call of `llvm.dbg.…`. It hangs on the instruction that follows it.
///
/// Its values are not uses. `Function::survivor` says what each stands for when it is printed.
#[derive(Clone, PartialEq, Debug)]
pub struct DebugRecord {
    /// The whole line. `Piece::Operand` indexes `values`.
    pub pieces: Vec<Piece>,
    pub values: Vec<Value>,
}
