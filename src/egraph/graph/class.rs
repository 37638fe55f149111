//! What is known of a class, anywhere in the function, under the total operators.

use std::ops::{Index, IndexMut};
use std::rc::Rc;

use egg::{Analysis, DidMerge, EGraph, Id};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::heads::Heads;
use super::language::{Head, Home, Node};
use crate::analysis::dominators::Dominators;
use crate::domains::{self, Fact};
use crate::ir::{Constant, Family, Op, Type, Value};

#[derive(Clone, Debug)]
pub struct Class {
    pub ty: Type,
    /// An index into `Classes::constants`.
    pub constant: Option<u32>,
    /// Of an integer, or of every lane of an integer vector.
    pub bits: Option<Fact>,
    pub home: Home,
    pub heads: Heads,
    /// The values that compute it where they are not poison, the latest last. Some may be removed.
    pub members: SmallVec<[Value; 4]>,
    /// The last sweep in which it was merged with another class.
    pub merged: Option<Sweep>,
    sharpened: u8,
}

/// The walks over a function in one round.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Sweep {
    /// While it is lifted. The phis of loops are leaves.
    Open,
    /// Once those phis are joined to their operands.
    Closed,
}

/// A range can shrink by one on each trip round a cycle of phis, so this bounds the trips.
const MAX_SHARPENINGS: u8 = 6;

/// What egg keeps with a class. The facts themselves stand in one table, which spares each look at
/// them a search of egg's map.
#[derive(Debug)]
pub enum ClassData {
    /// At this id in the table.
    Listed(Id),
    /// What one node says of its class now, on its way to a merge.
    Remade(Box<Class>),
}

pub struct Classes {
    /// By canonical id.
    table: Vec<Class>,
    pub dom: Rc<Dominators>,
    pub constants: IndexSet<Constant, FxBuildHasher>,
    /// While this is set, it collects the classes that egg changes.
    pub changed: Option<Vec<Id>>,
}

impl Classes {
    pub fn new(dom: Rc<Dominators>) -> Classes {
        Classes { table: Vec::new(), dom, constants: IndexSet::default(), changed: None }
    }

    pub fn reserve(&mut self, classes: usize) {
        self.table.reserve(classes);
    }

    /// Whether all that is defined at `upper` is defined at `lower` too.
    pub fn encloses(&self, upper: Home, lower: Home) -> bool {
        match (upper, lower) {
            (Home::In(upper), Home::In(lower)) => self.dom.dominates(upper, lower),
            _ => upper <= lower,
        }
    }

    fn deeper(&self, a: Home, b: Home) -> Home {
        if self.encloses(a, b) {
            b
        } else if self.encloses(b, a) {
            a
        } else {
            Home::Nowhere
        }
    }
}

impl Index<Id> for Classes {
    type Output = Class;

    fn index(&self, canonical: Id) -> &Class {
        &self.table[usize::from(canonical)]
    }
}

impl IndexMut<Id> for Classes {
    fn index_mut(&mut self, canonical: Id) -> &mut Class {
        &mut self.table[usize::from(canonical)]
    }
}

impl Class {
    /// What one node says of its class.
    #[inline]
    fn of(egraph: &EGraph<Node, Classes>, node: &Node) -> Class {
        let mut operands = SmallVec::<[&Class; 4]>::new();
        node.operands.iter().for_each(|&operand| operands.push(&egraph.analysis[egraph.find(operand)]));
        let below = |own| operands.iter().fold(own, |home, class| egraph.analysis.deeper(home, class.home));
        let (constant, home) = match node.head {
            Head::Constant(index) => (Some(index), Home::Outside),
            Head::Phi(block) => (None, Home::In(block)),
            Head::Leaf(_, home) | Head::Access(_, home) => (None, below(home)),
            Head::Op(_) => (None, below(Home::Outside)),
        };
        let bits = node.ty.int_width().map(|width| {
            let known = match node.head {
                Head::Constant(index) => of_constant(&egraph.analysis.constants[index as usize]),
                Head::Phi(_) => operands.iter().filter_map(|class| class.bits).reduce(Fact::join),
                Head::Op(op) => of_operator(op, &operands, width),
                _ => None,
            };
            known.unwrap_or_else(|| Fact::unknown(width))
        });
        let heads = match constant {
            Some(index) => Heads::of_constant(&egraph.analysis.constants[index as usize]),
            None => node.op().map(Heads::of).unwrap_or_default().with(Heads::of_type(node.ty)),
        };
        Class {
            ty: node.ty,
            constant,
            bits,
            home,
            heads,
            members: SmallVec::new(),
            merged: None,
            sharpened: 0,
        }
    }
}

impl Analysis<Node> for Classes {
    type Data = ClassData;

    fn make(egraph: &mut EGraph<Node, Self>, node: &Node, id: Id) -> ClassData {
        let class = Class::of(egraph, node);
        // Explanations spend ids on terms that get no class. Nothing reads their rows.
        while egraph.analysis.table.len() < usize::from(id) {
            egraph.analysis.table.push(class.clone());
        }
        egraph.analysis.table.push(class);
        ClassData::Listed(id)
    }

    fn remake(egraph: &mut EGraph<Node, Self>, node: &Node, _: Id) -> ClassData {
        ClassData::Remade(Box::new(Class::of(egraph, node)))
    }

    fn merge(&mut self, into: &mut ClassData, from: ClassData) -> DidMerge {
        let ClassData::Listed(into) = *into else { unreachable!("egg merges into what `make` gave it") };
        let mut from = match from {
            ClassData::Listed(id) => Class { members: std::mem::take(&mut self[id].members), ..self[id] },
            ClassData::Remade(class) => *class,
        };
        let is_higher = self.encloses(from.home, self[into].home);
        let into = &mut self[into];
        debug_assert_eq!(into.ty, from.ty);
        let (old_bits, old_home) = (into.bits, into.home);
        if let (Some(a), Some(b)) = (into.bits, from.bits)
            && a != b
            && (into.sharpened < MAX_SHARPENINGS || from.constant.is_some())
        {
            // Facts contradict each other only in a class that no execution computes.
            into.bits = a.meet(b).or(into.bits);
            into.sharpened = into.sharpened.saturating_add((into.bits != old_bits).into());
        }
        if is_higher {
            into.home = from.home;
        }
        // A constant class drops its other nodes.
        into.heads = match (into.constant, from.constant) {
            (Some(_), _) => into.heads,
            (_, Some(_)) => from.heads,
            _ => into.heads.with(from.heads),
        };
        into.constant = into.constant.or(from.constant);
        into.members.append(&mut from.members);
        DidMerge(
            into.bits != old_bits || into.home != old_home,
            into.bits != from.bits || into.home != from.home,
        )
    }

    fn modify(egraph: &mut EGraph<Node, Self>, id: Id) {
        if let Some(changed) = &mut egraph.analysis.changed {
            changed.push(id);
        }
    }
}

/// The bits that all lanes of a constant share.
pub fn of_constant(constant: &Constant) -> Option<Fact> {
    let of_lanes =
        || constant.lanes().iter().filter_map(Constant::as_int).map(Fact::constant).reduce(Fact::join);
    constant.as_int().map(Fact::constant).or_else(of_lanes)
}

/// Whether `domains::transfer` knows this operator, given integer operands.
pub fn has_transfer(op: Op) -> bool {
    matches!(op.family(), Family::Integer | Family::IntegerIntrinsic | Family::Overflow | Family::Select)
        || matches!(op, Op::ICmp(_) | Op::UCmp | Op::SCmp | Op::Trunc | Op::ZExt | Op::SExt)
}

fn of_operator(op: Op, operands: &[&Class], width: u32) -> Option<Fact> {
    if !has_transfer(op) && op != Op::BitCast && op.family() != Family::Reduction {
        return None;
    }
    Some(match *operands {
        [a] => domains::transfer(op, &[a.bits?], width),
        [a, b] => domains::transfer(op, &[a.bits?, b.bits?], width),
        [a, b, c] => domains::transfer(op, &[a.bits?, b.bits?, c.bits?], width),
        _ => return None,
    })
}
