//! Where conditions get their facts, and right sides are built.

use super::subject::Subject;
use crate::domains::Fact;
use crate::ir::{Block, Constant, Flags, Op, Permissions, Predicate, Type};

pub type Ref<T> = <<T as Target>::Subject as Subject>::Ref;

/// What a target cannot tell or build is `None` or false, and then the rule does not apply.
pub trait Target {
    type Subject: Subject;
    type Built: Copy + From<Ref<Self>>;

    fn subject(&self) -> &Self::Subject;

    fn permissions(&self) -> Permissions;

    fn fact(&mut self, of: Ref<Self>) -> Option<Fact>;

    /// The outcome of a comparison, where more is known than the fact of each side.
    fn compare(&mut self, _: Predicate, _: Ref<Self>, _: Ref<Self>) -> Option<bool> {
        None
    }

    /// Whether it is neither `undef` nor poison.
    fn is_defined(&mut self, _: Ref<Self>) -> bool {
        false
    }

    fn is_never_poison(&mut self, of: Ref<Self>) -> bool {
        self.is_defined(of)
    }

    /// Has it ask and build on this edge into a block from now on, or else at the root again.
    fn move_to(&mut self, _edge: Option<(Block, usize)>) {}

    /// What a variable stands for, as a part of the right side.
    fn reuse(&mut self, of: Ref<Self>) -> Option<Self::Built> {
        Some(of.into())
    }

    fn build_constant(&mut self, constant: Constant) -> Self::Built;

    fn build(&mut self, op: Op, ty: Type, flags: Flags, operands: &[Self::Built]) -> Option<Self::Built>;

    fn build_phi(&mut self, _: Block, _: Type, _: &[Self::Built]) -> Option<Self::Built> {
        None
    }

    /// The load or store that `model` is, in its place, with these operands and for a value of this type.
    fn build_access(&mut self, _model: Ref<Self>, _: Type, _: &[Self::Built]) -> Option<Self::Built> {
        None
    }

    /// The function of this name.
    fn build_callee(&mut self, _name: &str) -> Option<Self::Built> {
        None
    }
}
