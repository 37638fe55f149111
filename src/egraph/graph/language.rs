//! The nodes of the e-graph. They carry no flags, and every operator is total.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};

use egg::Id;
use smallvec::SmallVec;

use crate::ir::{Block, Op, Type, Value};

pub type Operands = SmallVec<[Id; 4]>;

#[derive(Debug)]
pub struct Node {
    pub head: Head,
    pub ty: Type,
    pub operands: Operands,
    /// The id under which it entered the graph. It takes no part in comparisons.
    pub id: Id,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum Head {
    /// A pure operator other than `freeze`.
    Op(Op),
    /// An index into the graph's constants, which are plain numbers: no `undef`, poison or address.
    Constant(u32),
    /// Equal to no other node: a parameter, a load, a call, a `freeze`, one use of an `undef`.
    Leaf(u32, Home),
    /// One operand for each predecessor of the block, with its value on leaving that predecessor.
    Phi(Block),
    /// This load or store, in its own place, at the type and with the operands of the node.
    Access(Value, Home),
}

/// A block such that a value depends only on what is defined in it and in its dominators.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum Home {
    /// It depends on parameters and constants alone.
    Outside,
    In(Block),
    /// No such block is known.
    Nowhere,
}

impl Node {
    pub fn new(head: Head, ty: Type, operands: &[Id]) -> Node {
        Node { head, ty, operands: copied(operands), id: Id::default() }
    }

    /// The operator that patterns see.
    pub fn op(&self) -> Option<Op> {
        match self.head {
            Head::Op(op) => Some(op),
            Head::Phi(_) => Some(Op::Phi),
            Head::Access(..) => Some(if self.ty.is_void() { Op::Store } else { Op::Load }),
            _ => None,
        }
    }

    fn key(&self) -> (Head, &[Id], Type) {
        (self.head, &self.operands, self.ty)
    }
}

/// egg copies a node several times as it adds it, and `SmallVec` would make a call each time.
#[inline]
fn copied(operands: &[Id]) -> Operands {
    match *operands {
        [] => Operands::new(),
        [a] => Operands::from_buf_and_len([a; 4], 1),
        [a, b] => Operands::from_buf_and_len([a, b, a, b], 2),
        _ => Operands::from_slice(operands),
    }
}

impl Clone for Node {
    fn clone(&self) -> Node {
        Node { operands: copied(&self.operands), ..*self }
    }
}

impl PartialEq for Node {
    fn eq(&self, other: &Node) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Node {}

impl PartialOrd for Node {
    fn partial_cmp(&self, other: &Node) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Node {
    fn cmp(&self, other: &Node) -> Ordering {
        self.key().cmp(&other.key())
    }
}

impl Hash for Node {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}

impl egg::Language for Node {
    type Discriminant = std::mem::Discriminant<Head>;

    fn discriminant(&self) -> Self::Discriminant {
        std::mem::discriminant(&self.head)
    }

    fn matches(&self, other: &Node) -> bool {
        self.head == other.head && self.ty == other.ty && self.operands.len() == other.operands.len()
    }

    fn children(&self) -> &[Id] {
        &self.operands
    }

    fn children_mut(&mut self) -> &mut [Id] {
        &mut self.operands
    }
}
