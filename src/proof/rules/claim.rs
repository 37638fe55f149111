//! What a rule claims at one choice of types.
//!
//! For all *inputs* that satisfy the conditions, there are *choices* with which the sides agree.
//! The inputs are the variables, the flags behind `same`, and all that the right side leaves open:
//! an `undef`, a `freeze`, which NaN, the sign of a zero under `nsz`. The choices are what the left
//! side of a refinement leaves open. Vectors and aggregates are taken apart into scalars.
//! A pointer has its provenance in the bits above its address.

use std::ops::Range;

use smallvec::SmallVec;

use crate::ir::{Flags, Int, Op};
use crate::rules::{Kind, Rewrite, Sort};
use crate::semantics::Scalar;

/// Enough for that of `null`, that of `inttoptr`, and two objects.
pub const PROVENANCE: u32 = 2;

pub struct Claim<'r> {
    pub rewrite: &'r Rewrite,
    pub kind: Kind,
    /// The type of each of the rule's sorts.
    pub types: Vec<Scalar>,
    /// Whether an input matters depends only on the inputs before it.
    pub inputs: Vec<Input>,
    pub choices: Vec<Choice>,
    /// Each follows its operands. The conditions come first, then the right side, then the left.
    pub nodes: Vec<Node>,
    pub conditions: Vec<usize>,
    pub right: SideNodes,
    pub left: SideNodes,
    /// Both sides of this identity end in an operator that chooses its NaN, so any two NaNs agree.
    pub nans_agree: bool,
}

#[derive(Clone, Copy)]
pub struct Input {
    pub ty: Scalar,
    pub meaning: Meaning,
}

#[derive(Clone, Copy)]
pub struct Choice {
    pub ty: Scalar,
    /// The lane or field of its term, and so the part of the result that it most likely bears on.
    pub part: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Meaning {
    /// Whether the matched instruction carries this flag, which the rule does not name.
    Flag(Flags),
    /// Whether the next input, a part of this variable, is poison.
    Poison(usize),
    Variable(usize),
    /// Something that is left open.
    Open,
}

#[derive(Default)]
pub struct SideNodes {
    pub nodes: Range<usize>,
    /// Its lanes or fields, or its one value.
    pub parts: Parts,
}

/// Indices of nodes.
pub type Parts = SmallVec<[usize; 2]>;

pub struct Node {
    pub ty: Scalar,
    pub computation: Computation,
}

pub enum Computation {
    Variable {
        bits: usize,
        poison: Option<usize>,
    },
    Constant(Int),
    Poison,
    Undef(Pick),
    Freeze(usize, Pick),
    /// Whether this input is false.
    Clear(usize),
    Apply(Operation),
    /// A `ptradd`. If it may be `inbounds`, there is the first of the inputs that place the objects: whether one
    /// may be at null, and then where that of each provenance starts and ends.
    Offset(Operation, Option<usize>),
}

pub struct Operation {
    pub op: Op,
    pub operands: SmallVec<[usize; 3]>,
    /// It gives neither poison nor undefined behaviour.
    pub total: bool,
    pub flags: Flags,
    /// Flags that it has if their input is true.
    pub optional: SmallVec<[(Flags, usize); 3]>,
    /// Whether to flip the sign of each zero operand, and last of a zero result. Empty without `nsz`.
    pub flips: SmallVec<[Pick; 3]>,
    /// Which NaN it gives, where that can be seen.
    pub nan: Option<Pick>,
    /// Whether an `fmuladd` rounds its product.
    pub rounds: Option<Pick>,
}

#[derive(Clone, Copy)]
pub enum Pick {
    Input(usize),
    Choice(usize),
}

impl Operation {
    /// One without flags that leaves nothing open.
    pub fn plain(op: Op, operands: &[usize], total: bool) -> Operation {
        let (flags, optional, flips) = Default::default();
        Operation { op, operands: operands.into(), total, flags, optional, flips, nan: None, rounds: None }
    }
}

/// The bits that stand for a value of this type.
pub fn stored_width(ty: Scalar) -> u32 {
    ty.width() + if matches!(ty, Scalar::Pointer(_)) { PROVENANCE } else { 0 }
}

impl Claim<'_> {
    /// The types that the rule leaves open, or the root's if there are none.
    pub fn open_types(&self) -> Vec<Scalar> {
        let is_open = |&(index, _): &(usize, _)| {
            !matches!(self.rewrite.sorts[index], Sort::Exactly(_) | Sort::Aggregate)
        };
        let mut open: Vec<_> =
            self.types.iter().copied().enumerate().filter(is_open).map(|(_, ty)| ty).collect();
        if open.is_empty() {
            open.extend(
                self.rewrite.left.parts().map(|term| self.types[term.sort]).max_by_key(|ty| ty.width()),
            );
        }
        // Sorts are numbered from the root down, and a cast reads better from operand to result.
        open.reverse();
        open
    }

    /// The bits that `inputs` give each variable, or its first part.
    pub fn values_of_variables(&self, inputs: &[Int]) -> Vec<Int> {
        let mut values = vec![Int::bool(false); self.rewrite.variables.len()];
        for (input, &bits) in self.inputs.iter().zip(inputs).rev() {
            if let Meaning::Variable(index) = input.meaning {
                values[index] = bits;
            }
        }
        values
    }

    /// The operators that are applied.
    pub fn operators(&self) -> impl Iterator<Item = Op> {
        self.nodes.iter().filter_map(|node| {
            if let Computation::Apply(operation) = &node.computation { Some(operation.op) } else { None }
        })
    }
}
