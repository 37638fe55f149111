//! From a rule without phis and a choice of types to a [`Claim`].

mod operations;
mod structure;

use super::claim::{
    Choice, Claim, Computation, Input, Meaning, Node, PROVENANCE, Parts, Pick, SideNodes, stored_width,
};
use super::layout::Layout;
use crate::ir::{Int, Op};
use crate::rules::{Builtin, Form, Kind, Rewrite, Term};
use crate::semantics::{Scalar, chooses_nan};

impl<'r> Claim<'r> {
    /// For scalars of these types. `None` if the rule does not apply there.
    pub fn new(rewrite: &'r Rewrite, kind: Kind, types: &[Scalar]) -> Option<Claim<'r>> {
        Claim::laid_out(rewrite, kind, &Layout { types: types.to_vec(), ..Layout::default() })
    }

    pub fn laid_out(rewrite: &'r Rewrite, kind: Kind, layout: &Layout) -> Option<Claim<'r>> {
        let Rewrite { left, right, .. } = rewrite;
        let is_identity = kind == Kind::Identity;
        let nans_agree = is_identity && [left, right].iter().all(|side| side.op().is_some_and(chooses_nan));
        let (inputs, choices, nodes, conditions, [left_side, right_side]) = Default::default();
        let types = layout.types.clone();
        let claim = Claim {
            rewrite,
            kind,
            types,
            inputs,
            choices,
            nodes,
            conditions,
            right: right_side,
            left: left_side,
            nans_agree,
        };
        let (known, variables, spaces, opaque) = Default::default();
        let mut elaborator =
            Elaborator { claim, layout, known, variables, spaces, opaque, byte_order: None, part: 0 };
        elaborator.declare_flags();
        elaborator.declare_variables()?;

        let total = Reading { role: Role::Total, visible: !nans_agree };
        for condition in &rewrite.conditions {
            let parts = elaborator.term(condition, total)?;
            elaborator.claim.conditions.extend(parts);
        }
        // A `freeze` has one value for all its users, which cannot follow each value of an `undef`.
        let pinned = left.op() == Some(Op::Freeze) && has_live_undef(right);
        let reading = |role| if is_identity { total } else { Reading { role, visible: true } };
        elaborator.claim.right = elaborator.side(right, reading(Role::Right))?;
        elaborator.claim.left =
            elaborator.side(left, reading(if pinned { Role::Pinned } else { Role::Left }))?;
        Some(elaborator.claim)
    }
}

fn has_live_undef(term: &Term) -> bool {
    term.form == Form::Undef || (term.op() != Some(Op::Freeze) && term.operands().iter().any(has_live_undef))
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

struct Elaborator<'r, 'l> {
    claim: Claim<'r>,
    layout: &'l Layout,
    known: Vec<(&'r Term, Reading, Parts)>,
    /// For each variable, the input that holds each of its parts.
    variables: Vec<Vec<usize>>,
    /// For some sorts of pointers, the first of the inputs that place their objects.
    spaces: Vec<(usize, usize)>,
    /// The terms of whose value nothing is known, with an input for each part.
    opaque: Vec<(&'r Term, Vec<usize>)>,
    /// The input that says whether the target is big-endian.
    byte_order: Option<usize>,
    /// The lane or field that is being made.
    part: usize,
}

impl<'r> Elaborator<'r, '_> {
    fn declare_variables(&mut self) -> Option<()> {
        let rewrite = self.claim.rewrite;
        for (index, variable) in rewrite.variables.iter().enumerate() {
            let occurrence = rewrite.parts().find(|term| term.form == Form::Variable(index));
            let mut inputs = Vec::new();
            for ty in occurrence.map_or(Some(Vec::new()), |term| self.layout.parts(rewrite, term))? {
                if self.claim.kind == Kind::Refinement && !variable.constant {
                    self.input(Scalar::Int(1), Meaning::Poison(index));
                }
                let bits = self.last_lane(index).map(|last| Scalar::Int(last.ilog2() + 1));
                inputs.push(self.input(bits.unwrap_or(ty), Meaning::Variable(index)));
            }
            self.variables.push(inputs);
        }
        Some(())
    }

    /// If this variable is the mask of a matched shuffle, the greatest number that it can hold.
    fn last_lane(&self, variable: usize) -> Option<u32> {
        let shuffles = self.claim.rewrite.left.parts().filter(|part| part.op() == Some(Op::ShuffleVector));
        let masked =
            shuffles.map(Term::operands).filter(|operands| operands[2].form == Form::Variable(variable));
        masked.filter_map(|operands| Some(2 * self.layout.lanes(&operands[0])? - 1)).min()
    }

    fn input(&mut self, ty: Scalar, meaning: Meaning) -> usize {
        self.claim.inputs.push(Input { ty, meaning });
        self.claim.inputs.len() - 1
    }

    /// The input that says whether this part of a variable is poison, if it can be.
    fn poison_of(&self, input: usize) -> Option<usize> {
        input.checked_sub(1).filter(|&before| matches!(self.claim.inputs[before].meaning, Meaning::Poison(_)))
    }

    fn pick(&mut self, ty: Scalar, role: Role) -> Pick {
        if role != Role::Left {
            return Pick::Input(self.input(ty, Meaning::Open));
        }
        self.claim.choices.push(Choice { ty, part: self.part });
        Pick::Choice(self.claim.choices.len() - 1)
    }

    /// The first of the inputs that place the objects of this term's pointers.
    fn objects(&mut self, pointer: &Term) -> usize {
        let known = self.spaces.iter().find(|known| known.0 == pointer.sort).map(|known| known.1);
        known.unwrap_or_else(|| {
            let first = self.input(Scalar::Int(1), Meaning::Open);
            for _ in 0..2 << PROVENANCE {
                self.input(Scalar::Int(self.claim.types[pointer.sort].width()), Meaning::Open);
            }
            self.spaces.push((pointer.sort, first));
            first
        })
    }

    fn push(&mut self, ty: Scalar, computation: Computation) -> usize {
        self.claim.nodes.push(Node { ty, computation });
        self.claim.nodes.len() - 1
    }

    fn side(&mut self, term: &'r Term, reading: Reading) -> Option<SideNodes> {
        let start = self.claim.nodes.len();
        let parts = self.term(term, reading).filter(|parts| !parts.is_empty())?;
        Some(SideNodes { nodes: start..self.claim.nodes.len(), parts })
    }

    fn term(&mut self, term: &'r Term, mut reading: Reading) -> Option<Parts> {
        let rewrite = self.claim.rewrite;
        match reading.role {
            Role::Right if rewrite.is_constant(term) => reading.role = Role::Total,
            Role::Left if term.op() == Some(Op::Freeze) && *term != rewrite.left => {
                reading.role = Role::Pinned
            }
            _ => {}
        }
        reading.visible |= reading.role == Role::Left;
        // Equal parts of the left may be one instruction, and equal parts of an identity are one class.
        let may_share = reading.role != Role::Right && term.form != Form::Undef;
        if let Some((.., parts)) =
            self.known.iter().find(|known| may_share && known.1 == reading && known.0 == term)
        {
            return Some(parts.clone());
        }
        let parts = match &term.form {
            Form::Apply { op, .. } => self.application(term, *op, reading)?,
            Form::Builtin(Builtin::ZeroFit, _) => self.application(term, Op::ZExt, reading)?,
            Form::Builtin(Builtin::SignFit, _) => self.application(term, Op::SExt, reading)?,
            Form::Builtin(Builtin::NoUndef | Builtin::NoPoison, operand) => {
                let Form::Variable(index) = operand.form else { return None };
                let inputs: Vec<_> =
                    self.variables[index].iter().filter_map(|&input| self.poison_of(input)).collect();
                inputs.into_iter().map(|input| self.push(Scalar::Int(1), Computation::Clear(input))).collect()
            }
            _ => self.by_part(term, |this, ty| this.leaf(term, ty, reading.role))?,
        };
        self.known.push((term, reading, parts.clone()));
        Some(parts)
    }

    fn by_part(
        &mut self,
        term: &Term,
        mut computation: impl FnMut(&mut Self, Scalar) -> Option<Computation>,
    ) -> Option<Parts> {
        let types = self.layout.parts(self.claim.rewrite, term)?;
        let node = |(part, ty)| {
            self.part = part;
            computation(self, ty).map(|computation| self.push(ty, computation))
        };
        types.into_iter().enumerate().map(node).collect()
    }

    fn leaf(&mut self, term: &Term, ty: Scalar, role: Role) -> Option<Computation> {
        let number = |value: u32| {
            let bits = Int::new(ty.width(), value.into());
            (bits.unsigned() == value.into()).then_some(Computation::Constant(bits))
        };
        match &term.form {
            &Form::Variable(index) if let Some(last) = self.last_lane(index) => {
                Some(self.mask_lane(self.variables[index][self.part], last))
            }
            &Form::Variable(index) => {
                let bits = self.variables[index][self.part];
                Some(Computation::Variable {
                    bits,
                    poison: if role == Role::Total { None } else { self.poison_of(bits) },
                })
            }
            Form::Literal(literal) => {
                Some(Computation::Constant(literal.bits_in(ty)?.zext(stored_width(ty))))
            }
            Form::Undef => Some(Computation::Undef(self.pick(ty, role))),
            Form::Poison => Some(Computation::Poison),
            Form::Builtin(Builtin::Width, operand) => number(self.claim.types[operand.sort].width()),
            Form::Builtin(Builtin::Count, operand) => number(self.layout.count(self.claim.rewrite, operand)?),
            Form::Builtin(Builtin::Lane, _) => number(self.part as u32),
            Form::Builtin(Builtin::NoNull, operand) => Some(Computation::Clear(self.objects(operand))),
            _ => None,
        }
    }
}
