//! Small terms over integers, apart from any function.

use smallvec::SmallVec;

use crate::domains::Fact;
use crate::ir::{Flags, Int, Op};

/// An index into `Expression::parts`.
pub type PartIndex = usize;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Part {
    /// An index into `Expression::leaves`.
    Leaf(usize),
    Constant(Int),
    /// It has as many operands as the operator takes.
    Apply {
        op: Op,
        flags: Flags,
        width: u32,
        operands: [u16; 3],
    },
}

/// Each part comes after its operands, and the last is the root.
#[derive(Clone, Default, PartialEq, Eq, Hash, Debug)]
pub struct Expression {
    pub leaves: SmallVec<[Fact; 4]>,
    /// One bit for each leaf that is neither poison nor `undef`.
    pub defined: u8,
    /// One bit for each part that other code needs too, so that doing without it saves nothing.
    pub shared: u32,
    /// Whether it is worth a long search.
    pub is_deep: bool,
    pub parts: Vec<Part>,
}

impl Part {
    pub fn apply(op: Op, flags: Flags, width: u32, operands: &[PartIndex]) -> Part {
        let operands = [0, 1, 2].map(|index| operands.get(index).map_or(0, |&operand| operand as u16));
        Part::Apply { op, flags, width, operands }
    }

    pub fn operands(self) -> impl Iterator<Item = PartIndex> {
        let (operands, count) = match self {
            Part::Apply { op, operands, .. } => (operands, op.arity()),
            _ => ([0; 3], 0),
        };
        operands.into_iter().take(count).map(PartIndex::from)
    }
}

impl Expression {
    pub fn push(&mut self, part: Part) -> PartIndex {
        self.parts.push(part);
        self.parts.len() - 1
    }

    pub fn is_defined(&self, leaf: usize) -> bool {
        self.defined >> leaf & 1 == 1
    }

    pub fn width(&self, index: PartIndex) -> u32 {
        match self.parts[index] {
            Part::Leaf(leaf) => self.leaves[leaf].width(),
            Part::Constant(value) => value.width(),
            Part::Apply { width, .. } => width,
        }
    }

    /// How often a leaf occurs in a part that is written out as a tree.
    pub fn occurrences(&self, index: PartIndex, leaf: usize) -> usize {
        let part = self.parts[index];
        usize::from(part == Part::Leaf(leaf))
            + part.operands().map(|operand| self.occurrences(operand, leaf)).sum::<usize>()
    }
}
