//! Metadata on instructions.

use std::sync::Arc;

use smallvec::SmallVec;

use super::{Int, Text};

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

pub type Attachments = SmallVec<[Attachment; 1]>;
