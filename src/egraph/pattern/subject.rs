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

    /// What the index of patterns goes by.
    fn operand_heads(&self, root: Application<Self::Ref>) -> [Heads; 3] {
        operand_heads(self, root)
    }

    /// The heads of all that the operand of `root` at this place is computed from.
    fn inner_heads(&self, root: Application<Self::Ref>, at: usize) -> Heads {
        root.operands.get(at).map_or_else(Heads::default, |&operand| inner_heads(self, operand))
    }

    /// Its value, if it is a plain number or a vector of them.
    fn number(&self, of: Self::Ref) -> Option<Cow<'_, Constant>>;

    /// Whether it is `undef` or poison, and then whether it is poison.
    fn undefined(&self, of: Self::Ref) -> Option<bool>;

    /// Each way in which it is computed.
    fn applications(&self, of: Self::Ref) -> impl Iterator<Item = Application<'_, Self::Ref>>;

    /// Whether it is the function of this name.
    fn is_named(&self, _of: Self::Ref, _name: &str) -> bool {
        false
    }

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
    /// What it computes. In an e-graph this is the node's own id.
    pub own: R,
    pub op: Op,
    pub ty: Type,
    pub flags: Flags,
    pub operands: &'a [R],
    /// The block of a phi node.
    pub block: Option<Block>,
    /// The node, if matches are to be explained.
    pub node: Option<Id>,
}

/// The heads of the first three operands. For a phi, those that all its operands have, and those that any has.
#[inline]
pub fn operand_heads<S: Subject + ?Sized>(subject: &S, root: Application<S::Ref>) -> [Heads; 3] {
    let mut heads = [Heads::default(); 3];
    let is_repeated = if root.op == Op::Phi {
        let each = root.operands.iter().map(|&operand| subject.heads(operand));
        let both = each.map(|own| (own, own)).reduce(|(all, any), (own, _)| (all.common(own), any.with(own)));
        (heads[0], heads[1]) = both.unwrap_or_default();
        let mut others = root.operands.iter().filter(|&&operand| !subject.same(operand, root.own));
        others.next().is_none_or(|&first| others.all(|&other| subject.same(other, first)))
    } else {
        heads.iter_mut().zip(root.operands).for_each(|(heads, &operand)| *heads = subject.heads(operand));
        matches!(*root.operands, [a, b] if subject.same(a, b))
    };
    if is_repeated {
        heads[1] = heads[1].with(Heads::REPEATED);
    }
    heads
}

pub fn inner_heads<S: Subject + ?Sized>(subject: &S, of: S::Ref) -> Heads {
    let mut all = Heads::default();
    for form in subject.applications(of) {
        form.operands.iter().for_each(|&operand| all = all.with(subject.heads(operand)));
    }
    all
}
