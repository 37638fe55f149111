//! What accesses, calls and the instructions that are kept as text hold besides their operands.

use std::sync::Arc;

use thin_vec::ThinVec;

use super::{Attributes, Text, Type};

#[derive(Clone, PartialEq, Eq, Hash, Debug, Default)]
pub enum Detail {
    #[default]
    None,
    /// Of `load`, `store` and `alloca`.
    Access(Access),
    /// Of `call`, `invoke` and `callbr`, and of an intrinsic operator that was read with attributes.
    /// Equal ones are shared.
    Call(Arc<Call>),
    /// Of the instructions that no pass looks into: all that follows the opcode.
    Verbatim(ThinVec<Piece>),
}

#[derive(Clone, PartialEq, Eq, Hash, Debug, Default)]
pub struct Access {
    /// The base-2 logarithm of the alignment, if one is written.
    pub align: Option<u8>,
    pub volatile: bool,
    /// As spelled: the scope and ordering of an atomic access; `inalloca` or `swifterror` on an `alloca`.
    pub special: Option<Box<Text>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Tail {
    May,
    Must,
    Never,
}

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Call {
    pub tail: Option<Tail>,
    /// The calling convention as spelled, or nothing.
    pub convention: Text,
    /// The function type that it is called at.
    pub ty: Type,
    pub result: Attributes,
    /// One for each argument.
    pub arguments: Vec<Attributes>,
    pub attributes: Attributes,
    pub bundles: Vec<Bundle>,
}

/// An operand bundle, whose `len` operands follow those of the bundles before it.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Bundle {
    /// Without the quotes.
    pub tag: Text,
    pub len: usize,
}

/// Source text with holes for what may be renamed or replaced.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Piece {
    Text(Text),
    /// The operand at this index, without its type.
    Operand(u32),
    /// The successor at this index.
    Target(u32),
}

impl Detail {
    pub fn call_mut(&mut self) -> Option<&mut Call> {
        if let Detail::Call(call) = self { Some(Arc::make_mut(call)) } else { None }
    }

    /// That of a simple access, or an `alloca`, with this alignment in bytes.
    pub fn aligned(align: u64) -> Detail {
        Detail::Access(Access { align: Some(align.trailing_zeros() as u8), ..Access::default() })
    }
}

impl From<Call> for Detail {
    fn from(call: Call) -> Detail {
        Detail::Call(Arc::new(call))
    }
}

impl Access {
    /// Whether it is atomic, and more than `unordered`.
    pub fn is_ordered(&self) -> bool {
        self.special.as_ref().is_some_and(|special| !special.ends_with("unordered"))
    }

    /// Neither volatile nor atomic.
    pub fn is_simple(&self) -> bool {
        !self.volatile && self.special.is_none()
    }
}
