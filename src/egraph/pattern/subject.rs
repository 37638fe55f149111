//! What a pattern is matched against.

use std::borrow::Cow;

use egg::Id;

use crate::egraph::graph::heads::Heads;
use crate::ir::{Block, Constant, Flags, Op, Type};

pub trait Subject {
    /// A class or a value.
    type Ref: Copy;

    fn ty(&self, of: Self::Ref) -> Type;

    fn same(&self, a: Self::Ref, b: Self::Ref) -> bool;

    fn heads(&self, of: Self::Ref) -> Heads;

    /// Its value, if it is a plain number or a vector of them.
    fn number(&self, of: Self::Ref) -> Option<Cow<'_, Constant>>;

    /// Whether it is `undef` or poison, and then whether it is poison.
    fn undefined(&self, of: Self::Ref) -> Option<bool>;

    /// Each way in which it is computed.
    fn applications(&self, of: Self::Ref) -> impl Iterator<Item = Application<'_, Self::Ref>>;

    /// Whether it serves the root of the match alone.
    fn is_private(&self, _of: Self::Ref) -> bool {
        true
    }

    /// Whether it keeps its value from any predecessor of `block` into `block`.
    fn is_above(&self, of: Self::Ref, block: Block) -> bool;
}

/// A node or an instruction.
#[derive(Clone, Copy)]
pub struct Application<'a, R> {
    pub op: Op,
    pub ty: Type,
    pub flags: Flags,
    pub operands: &'a [R],
    /// The block of a phi node.
    pub block: Option<Block>,
    /// The node, if matches are to be explained.
    pub node: Option<Id>,
}
