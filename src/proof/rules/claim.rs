//! What a rule claims at one choice of types.
//!
//! For all *inputs* that satisfy the conditions, there are *choices* with which the sides agree.
//! The inputs are the variables, the flags behind `same`, and all that the right side leaves open:
//! an `undef`, a `freeze`, which NaN, the sign of a zero under `nsz`. The choices are what the left
//! side of a refinement leaves open. A pointer has its provenance in the bits above its address.

use std::ops::Range;

use smallvec::SmallVec;

use crate::ir::{Flags, Int, Op};
use crate::rules::{Builtin, Form, Kind, Literal, Rewrite, Sort, Term};
use crate::semantics::{NAN_CHOICE, Scalar, chooses_nan};

/// Enough for that of `null`, that of `inttoptr`, and two objects.
pub const PROVENANCE: u32 = 2;

pub struct Claim<'r> {
    pub rewrite: &'r Rewrite,
    pub kind: Kind,
    /// The type of each of the rule's sorts.
    pub types: Vec<Scalar>,
    /// Whether an input matters depends only on the inputs before it.
    pub inputs: Vec<Input>,
    pub choices: Vec<Scalar>,
    /// Each follows its operands. The conditions come first, then the right side, then the left.
    pub nodes: Vec<Node>,
    pub conditions: Vec<usize>,
    pub right: Side,
    pub left: Side,
    /// Both sides of this identity end in an operator that chooses its NaN, so any two NaNs agree.
    pub nans_agree: bool,
}

#[derive(Clone, Copy)]
pub struct Input {
    pub ty: Scalar,
    pub meaning: Meaning,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Meaning {
    /// Whether the matched instruction carries this flag, which the rule does not name.
    Flag(Flags),
    /// Whether this variable is poison.
    Poison(usize),
    Variable(usize),
    /// Something that is left open.
    Open,
}

#[derive(Default)]
pub struct Side {
    pub nodes: Range<usize>,
    pub root: usize,
}

pub struct Node {
    pub ty: Scalar,
    pub step: Step,
}

pub enum Step {
    Variable {
        bits: usize,
        poison: Option<usize>,
    },
    Constant(Int),
    Poison,
    Undef(Pick),
    Freeze(usize, Pick),
    /// Whether this input, which says that a variable is poison, is false.
    Clear(usize),
    Apply(Operation),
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

/// The bits that stand for a value of this type.
pub fn stored_width(ty: Scalar) -> u32 {
    ty.width() + if matches!(ty, Scalar::Pointer(_)) { PROVENANCE } else { 0 }
}

impl<'r> Claim<'r> {
    /// `None` if the rule does not apply at these types.
    pub fn new(rewrite: &'r Rewrite, kind: Kind, types: &[Scalar]) -> Option<Claim<'r>> {
        let Rewrite { left, right, .. } = rewrite;
        let is_identity = kind == Kind::Identity;
        let nans_agree = is_identity && [left, right].iter().all(|side| root(side).is_some_and(chooses_nan));
        let claim = Claim {
            rewrite,
            kind,
            types: types.to_vec(),
            inputs: Vec::new(),
            choices: Vec::new(),
            nodes: Vec::new(),
            conditions: Vec::new(),
            right: Side::default(),
            left: Side::default(),
            nans_agree,
        };
        let mut builder = Builder { claim, known: Vec::new() };
        builder.declare_inputs();

        let total = Reading { role: Role::Total, visible: !nans_agree };
        for condition in &rewrite.conditions {
            let node = builder.node(condition, total)?;
            builder.claim.conditions.push(node);
        }
        // A `freeze` has one value for all its users, which cannot follow each value of an `undef`.
        let pinned = root(left) == Some(Op::Freeze) && has_live_undef(right);
        let reading = |role| if is_identity { total } else { Reading { role, visible: true } };
        builder.claim.right = builder.side(right, reading(Role::Right))?;
        builder.claim.left = builder.side(left, reading(if pinned { Role::Pinned } else { Role::Left }))?;
        Some(builder.claim)
    }

    /// The types that the rule leaves open, or the root's if there are none.
    pub fn open_types(&self) -> Vec<Scalar> {
        let is_open = |&(index, _): &(usize, _)| !matches!(self.rewrite.sorts[index], Sort::Exactly(_));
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

    pub fn input(&self, meaning: Meaning) -> Option<usize> {
        self.inputs.iter().position(|input| input.meaning == meaning)
    }

    /// The operators that are applied.
    pub fn operators(&self) -> impl Iterator<Item = Op> {
        self.nodes.iter().filter_map(|node| {
            if let Step::Apply(operation) = &node.step { Some(operation.op) } else { None }
        })
    }
}

fn root(term: &Term) -> Option<Op> {
    match &term.form {
        Form::Apply { op, .. } => Some(*op),
        Form::Phi(inner) => root(inner),
        _ => None,
    }
}

fn has_live_undef(term: &Term) -> bool {
    term.form == Form::Undef || (root(term) != Some(Op::Freeze) && term.operands().iter().any(has_live_undef))
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// A condition, a side of an identity, or a part of a right side that is computed beforehand.
    Total,
    Right,
    Left,
    /// A part of the left side that stays in the function with whatever value it has.
    Pinned,
}

#[derive(Clone, Copy, PartialEq)]
struct Reading {
    role: Role,
    /// Whether the bits of a NaN reach the result.
    visible: bool,
}

struct Builder<'r> {
    claim: Claim<'r>,
    known: Vec<(&'r Term, Reading, usize)>,
}

impl<'r> Builder<'r> {
    fn declare_inputs(&mut self) {
        let Rewrite { left, right, variables, .. } = self.claim.rewrite;
        if let Form::Apply { op, flags, .. } = left.form
            && right.parts().any(|term| matches!(term.form, Form::Apply { same: true, .. }))
            && (op != Op::Select || self.claim.types[left.sort].format().is_some())
        {
            let without_exact_meaning = Flags::FAST - (Flags::NNAN | Flags::NINF | Flags::NSZ);
            for flag in op.flags() - flags - without_exact_meaning {
                self.input(Scalar::Int(1), Meaning::Flag(flag));
            }
        }
        for (index, variable) in variables.iter().enumerate() {
            if self.claim.kind == Kind::Refinement && !variable.constant {
                self.input(Scalar::Int(1), Meaning::Poison(index));
            }
            let occurrence = left.parts().find(|term| term.form == Form::Variable(index));
            self.input(self.claim.types[occurrence.unwrap_or(left).sort], Meaning::Variable(index));
        }
    }

    fn input(&mut self, ty: Scalar, meaning: Meaning) -> usize {
        self.claim.inputs.push(Input { ty, meaning });
        self.claim.inputs.len() - 1
    }

    fn pick(&mut self, ty: Scalar, role: Role) -> Pick {
        if role != Role::Left {
            return Pick::Input(self.input(ty, Meaning::Open));
        }
        self.claim.choices.push(ty);
        Pick::Choice(self.claim.choices.len() - 1)
    }

    fn side(&mut self, term: &'r Term, reading: Reading) -> Option<Side> {
        let start = self.claim.nodes.len();
        let root = self.node(term, reading)?;
        Some(Side { nodes: start..self.claim.nodes.len(), root })
    }

    fn node(&mut self, term: &'r Term, mut reading: Reading) -> Option<usize> {
        let rewrite = self.claim.rewrite;
        match reading.role {
            Role::Right if rewrite.is_constant(term) => reading.role = Role::Total,
            Role::Left if root(term) == Some(Op::Freeze) && *term != rewrite.left => {
                reading.role = Role::Pinned
            }
            _ => {}
        }
        reading.visible |= reading.role == Role::Left;
        // Equal parts of the left may be one instruction, and equal parts of an identity are one class.
        let may_share = reading.role != Role::Right && term.form != Form::Undef;
        if let Some(&(.., node)) =
            self.known.iter().find(|known| may_share && known.1 == reading && known.0 == term)
        {
            return Some(node);
        }

        let ty = self.claim.types[term.sort];
        let step = match &term.form {
            &Form::Variable(index) => Step::Variable {
                bits: self.claim.input(Meaning::Variable(index))?,
                poison: self.claim.input(Meaning::Poison(index)).filter(|_| reading.role != Role::Total),
            },
            Form::Literal(literal) => Step::Constant(literal.bits_in(ty)?.zext(stored_width(ty))),
            Form::Undef => Step::Undef(self.pick(ty, reading.role)),
            Form::Poison => Step::Poison,
            Form::Phi(inner) => return self.node(inner, reading),
            Form::Builtin(Builtin::Width, operand) => {
                Step::Constant(Literal::Int(self.claim.types[operand.sort].width().into()).bits_in(ty)?)
            }
            Form::Builtin(Builtin::NoUndef, operand) => {
                let Form::Variable(index) = operand.form else { return None };
                self.claim.input(Meaning::Poison(index)).map_or(Step::Constant(Int::bool(true)), Step::Clear)
            }
            Form::Builtin(fit, _) => {
                let op = if *fit == Builtin::SignFit { Op::SExt } else { Op::ZExt };
                Step::Apply(self.operation(term, op, reading)?)
            }
            Form::Apply { op: Op::Freeze, operands, .. } => {
                Step::Freeze(self.node(&operands[0], reading)?, self.pick(ty, reading.role))
            }
            Form::Apply { op, operands, .. } if self.claim.types[operands[0].sort].admits(*op, ty) => {
                Step::Apply(self.operation(term, *op, reading)?)
            }
            Form::Apply { .. } => return None,
        };
        self.claim.nodes.push(Node { ty, step });
        self.known.push((term, reading, self.claim.nodes.len() - 1));
        Some(self.claim.nodes.len() - 1)
    }

    fn operation(&mut self, term: &'r Term, op: Op, reading: Reading) -> Option<Operation> {
        let Reading { role, visible } = reading;
        let visible_below = match op {
            Op::BitCast | Op::CopySign => true,
            Op::FCmp(_) | Op::FPToSI | Op::FPToUI => false,
            _ => visible && !chooses_nan(op),
        };
        let operands = term
            .operands()
            .iter()
            .map(|operand| self.node(operand, Reading { role, visible: visible_below }));
        let operands: SmallVec<_> = operands.collect::<Option<_>>()?;

        let left = &self.claim.rewrite.left;
        let written =
            |term: &Term| if let Form::Apply { flags, .. } = term.form { flags } else { Flags::empty() };
        let inherits = std::ptr::eq(term, left) || matches!(term.form, Form::Apply { same: true, .. });
        let carried = if role == Role::Total { Flags::empty() } else { op.flags() };
        let flags = carried & (written(term) | if inherits { written(left) } else { Flags::empty() });
        let optional =
            self.claim.inputs.iter().enumerate().filter_map(|(index, input)| match input.meaning {
                Meaning::Flag(flag) if inherits && carried.contains(flag) => Some((flag, index)),
                _ => None,
            });
        let optional: SmallVec<[_; 3]> = optional.collect();

        let may_flip = self.claim.types[term.sort].format().is_some()
            && (flags.contains(Flags::NSZ) || optional.iter().any(|&(flag, _)| flag == Flags::NSZ));
        let zeros = match op {
            _ if !may_flip => 0,
            // Elsewhere the sign of a zero operand can show only in the sign of a zero result.
            Op::FDiv | Op::CopySign => operands.len() + 1,
            _ => 1,
        };
        let flips = (0..zeros).map(|_| self.pick(Scalar::Int(1), role)).collect();
        let nan = (chooses_nan(op) && visible).then(|| self.pick(Scalar::Int(NAN_CHOICE), role));
        // Below the root it has other users, which have seen what it chose.
        let chooser = if std::ptr::eq(term, left) { role } else { Role::Pinned };
        let rounds = (op == Op::FMulAdd).then(|| self.pick(Scalar::Int(1), chooser));
        Some(Operation { op, operands, total: role == Role::Total, flags, optional, flips, nan, rounds })
    }
}
