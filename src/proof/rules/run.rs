//! Evaluates a claim, on numbers or on a solver's terms.

use std::ops::Range;

use super::claim::{Claim, Computation, Meaning, Operation, PROVENANCE, Pick, SideNodes, stored_width};
use crate::ir::{Flags, Int, Op};
use crate::rules::Kind;
use crate::semantics::{
    Floats, NAN_CHOICE, Scalar, choose_nan, chooses_nan, compute, compute_float, float_poison, undefined,
};

/// What a node gives, or the first part of a side. The other two are truth values.
#[derive(Clone, Copy)]
pub struct Evaluation<B> {
    pub bits: B,
    pub poison: B,
    pub undefined: B,
}

/// Set `inputs`, then ask for the `premise`, the `right` side and the `left`, in that order.
pub struct Run<'c, B> {
    pub claim: &'c Claim<'c>,
    no: B,
    outcomes: Vec<Evaluation<B>>,
    /// Whether one of the nodes that were last evaluated has undefined behaviour.
    pub trapped: B,
    pub inputs: Vec<B>,
    pub choices: Vec<B>,
    /// Set for each that may have had a bearing, so that a search can skip the values of the others.
    pub inputs_seen: Vec<bool>,
    pub choices_seen: Vec<bool>,
}

impl<'c, B: Floats> Run<'c, B> {
    /// `fresh` gives the first value of an input or choice of some width.
    pub fn new(claim: &'c Claim, fresh: &dyn Fn(u32) -> B) -> Run<'c, B> {
        let no = fresh(1).truth(false);
        Run {
            claim,
            no,
            trapped: no,
            outcomes: vec![Evaluation { bits: no, poison: no, undefined: no }; claim.nodes.len()],
            inputs: claim.inputs.iter().map(|input| fresh(stored_width(input.ty))).collect(),
            choices: claim.choices.iter().map(|choice| fresh(stored_width(choice.ty))).collect(),
            inputs_seen: vec![false; claim.inputs.len()],
            choices_seen: vec![false; claim.choices.len()],
        }
    }

    /// Whether the conditions hold.
    pub fn premise(&mut self) -> B {
        for (seen, input) in self.inputs_seen.iter_mut().zip(&self.claim.inputs) {
            *seen = matches!(input.meaning, Meaning::Flag(_) | Meaning::Poison(_));
        }
        self.evaluate(0..self.claim.right.nodes.start);
        self.claim.conditions.iter().fold(!self.no, |all, &node| all & self.outcomes[node].bits)
    }

    pub fn right(&mut self) -> Evaluation<B> {
        self.side(&self.claim.right)
    }

    pub fn left(&mut self) -> Evaluation<B> {
        self.choices_seen.fill(false);
        self.side(&self.claim.left)
    }

    /// Whether the sides agree in all their parts, as they were last evaluated.
    pub fn agree(&self, left: Evaluation<B>, right: Evaluation<B>) -> B {
        let pairs = self.claim.left.parts.iter().zip(&self.claim.right.parts);
        let all = pairs.fold(!self.no, |all, (&old, &new)| all & self.parts_agree(old, new));
        if self.claim.kind == Kind::Refinement { left.undefined | (!right.undefined & all) } else { all }
    }

    fn parts_agree(&self, old: usize, new: usize) -> B {
        let (left, right) = (self.outcomes[old], self.outcomes[new]);
        let equal = left.bits.equals(right.bits);
        match (self.claim.kind, self.claim.nodes[old].ty) {
            (Kind::Refinement, _) => left.poison | (!right.poison & equal),
            (Kind::Identity, Scalar::Float(format)) if self.claim.nans_agree => {
                equal | (format.is_nan(left.bits) & format.is_nan(right.bits))
            }
            (Kind::Identity, _) => equal,
        }
    }

    /// A division is made in every lane, whichever of them the result takes.
    fn side(&mut self, side: &SideNodes) -> Evaluation<B> {
        self.evaluate(side.nodes.clone());
        Evaluation { undefined: self.trapped, ..self.outcomes[side.parts[0]] }
    }

    pub fn outcome(&self, node: usize) -> Evaluation<B> {
        self.outcomes[node]
    }

    /// What a node gave when it was last evaluated.
    pub fn bits(&self, node: usize) -> B {
        self.outcomes[node].bits
    }

    pub fn evaluate(&mut self, nodes: Range<usize>) {
        let no = self.no;
        let plain = |bits| Evaluation { bits, poison: no, undefined: no };
        self.trapped = no;
        for index in nodes {
            let node = &self.claim.nodes[index];
            self.outcomes[index] = match node.computation {
                Computation::Variable { bits, poison } => {
                    let poison = poison.map_or(no, |input| self.inputs[input]);
                    Evaluation { bits: self.pick(Pick::Input(bits), !poison), poison, undefined: no }
                }
                Computation::Constant(value) => plain(no.constant(value)),
                Computation::Poison => {
                    Evaluation { poison: !no, ..plain(no.constant(Int::zero(stored_width(node.ty)))) }
                }
                Computation::Undef(pick) => plain(self.pick(pick, !no)),
                Computation::Freeze(operand, pick) => {
                    let Evaluation { bits, poison, undefined } = self.outcomes[operand];
                    Evaluation { bits: poison.select(self.pick(pick, poison), bits), poison: no, undefined }
                }
                Computation::Clear(input) => plain(!self.pick(Pick::Input(input), !no)),
                Computation::Apply(ref operation) => self.apply(operation, node.ty),
                Computation::Offset(ref operation, objects) => {
                    self.offset(operation, objects, node.ty.width())
                }
            };
        }
    }

    fn pick(&mut self, pick: Pick, matters: B) -> B {
        let (seen, value) = match pick {
            Pick::Input(index) => (&mut self.inputs_seen[index], self.inputs[index]),
            Pick::Choice(index) => (&mut self.choices_seen[index], self.choices[index]),
        };
        *seen |= !is_false(matters);
        value
    }

    fn apply(&mut self, operation: &Operation, to: Scalar) -> Evaluation<B> {
        let Operation { op, flags, ref operands, ref optional, ref flips, .. } = *operation;
        let last = operands[operands.len() - 1];
        let from = self.claim.nodes[last].ty;
        let rounds = operation.rounds.map(|pick| self.pick(pick, !self.no));
        let mut bits = [rounds.unwrap_or(self.no); 4];
        let bits = &mut bits[..operands.len() + usize::from(rounds.is_some())];
        let mut poison = self.no;
        for (bits, &operand) in bits.iter_mut().zip(operands) {
            let outcome = self.outcomes[operand];
            (*bits, poison) = (outcome.bits, poison | outcome.poison);
            if matches!(from, Scalar::Pointer(_)) && !matches!(op, Op::Select | Op::BitCast) {
                *bits = bits.zext(from.width());
            }
        }

        if !operation.total {
            let [first, second] = [operands[0], last].map(|operand| self.outcomes[operand].poison);
            if op == Op::Select {
                poison = first | bits[0].select(self.outcomes[operands[1]].poison, second);
            } else if op.is_division() {
                // A dividend that is poison may as well be the one that overflows.
                let dividend = first.select(self.no.constant(Int::signed_min(from.width())), bits[0]);
                self.trapped = self.trapped | second | undefined(op, &[dividend, bits[1]]);
            }
            poison = poison | float_poison(op, flags, from, to, bits);
            for &(flag, input) in optional {
                poison = poison | (self.inputs[input] & float_poison(op, flag, from, to, bits));
            }
        }

        let nsz = optional
            .iter()
            .find(|&&(flag, _)| flag == Flags::NSZ)
            .map_or(!self.no, |&(_, input)| self.inputs[input]);
        let (result_flip, operand_flips) =
            flips.split_last().map_or((None, &[][..]), |(last, rest)| (Some(*last), rest));
        for (bits, &flip) in bits.iter_mut().zip(operand_flips) {
            *bits = self.flip_zero(*bits, from, flip, nsz & !poison);
        }
        let mut result = match (op, to) {
            (Op::BitCast, Scalar::Pointer(_)) => bits[0],
            (Op::IntToPtr, Scalar::Pointer(width)) => {
                let provenance = self.no.constant(Int::one(width + PROVENANCE) << width);
                bits[0].zext(width).zext(width + PROVENANCE) | provenance
            }
            _ => compute_float(op, from, to, bits),
        };
        if let Some(flip) = result_flip {
            result = self.flip_zero(result, to, flip, nsz & !poison);
        }
        if chooses_nan(op) {
            result = self.settle_nan(operation, [from, to], bits, result, !poison);
        }
        Evaluation { bits: result, poison, undefined: self.no }
    }

    /// A `ptradd` at this width. The result keeps the provenance of its base.
    fn offset(&mut self, operation: &Operation, objects: Option<usize>, width: u32) -> Evaluation<B> {
        let Evaluation { bits: base, mut poison, .. } = self.outcomes[operation.operands[0]];
        let (no, provenance) = (self.no, base.shift_right(base.number(width.into())));
        let object = objects.map(|first| self.object(first, provenance));
        let is_outside =
            |at: B| object.map_or(no, |(exists, start, end)| !exists | at.ult(start) | end.ult(at));
        let (mut address, mut total) = (base.zext(width), base.zext(width).number(0));
        let (mut moves, mut strays, mut wraps_signed, mut wraps_unsigned) = (no, is_outside(address), no, no);
        for &operand in &operation.operands[1..] {
            let Evaluation { bits: offset, poison: is_poison, .. } = self.outcomes[operand];
            let next = address + offset;
            (poison, moves, strays) = (poison | is_poison, moves | !offset.is(0), strays | is_outside(next));
            wraps_unsigned = wraps_unsigned | next.ult(address);
            wraps_signed = wraps_signed
                | offset.sign().select(address.ult(next), next.ult(address))
                | compute(Op::SAddOverflow, &[total, offset], 1);
            (address, total) = (next, total + offset);
        }
        let has = |flag: Flags| {
            let optional = operation.optional.iter().find(|optional| optional.0 == flag);
            no.truth(operation.flags.contains(flag)) | optional.map_or(no, |optional| self.inputs[optional.1])
        };
        let in_bounds = has(Flags::INBOUNDS);
        poison = poison
            | (in_bounds & moves & strays)
            | ((in_bounds | has(Flags::NUSW)) & wraps_signed)
            | (has(Flags::NUW) & wraps_unsigned);
        let bits = provenance.shift_left(base.number(width.into())) | address.zext(base.width());
        Evaluation { bits, poison, undefined: no }
    }

    /// Whether the pointers of this provenance have an object, and its first and last address in bounds. No object
    /// wraps round, or takes more than half of all addresses. That of null exists only where null is valid.
    fn object(&mut self, first: usize, provenance: B) -> (B, B, B) {
        let is_null_valid = self.pick(Pick::Input(first), !self.no);
        let [start, end] = [1, 2].map(|bound| {
            let each = (0..1 << PROVENANCE).map(|at| {
                let is_own = provenance.is(at as i128);
                (is_own, self.pick(Pick::Input(first + 2 * at + bound), is_own))
            });
            each.reduce(|(_, earlier), (is_own, own)| (is_own, is_own.select(own, earlier)))
                .expect("there are several")
                .1
        });
        let is_placed = is_null_valid | (!provenance.is(0) & !start.is(0));
        (is_placed & !end.ult(start) & !(end - start).sign(), start, end)
    }

    fn flip_zero(&mut self, value: B, ty: Scalar, pick: Pick, allowed: B) -> B {
        let may = ty.format().map_or(self.no, |format| allowed & format.is_zero(value));
        (may & self.pick(pick, may)).select(compute_float(Op::FNeg, ty, ty, &[value]), value)
    }

    fn settle_nan(
        &mut self,
        operation: &Operation,
        types: [Scalar; 2],
        operands: &[B],
        result: B,
        matters: B,
    ) -> B {
        let [Scalar::Float(from), Scalar::Float(to)] = types else { return result };
        let is_nan = to.is_nan(result);
        if is_false(is_nan) {
            return result;
        }
        // A NaN that only goes into more arithmetic need only pass on a payload.
        let [first, mut later, third] =
            [0b1010, 0b1110, 0b1100].map(|choice| self.no.constant(Int::new(NAN_CHOICE, choice)));
        if operands.len() > 2 {
            later = from.is_nan(operands[1]).select(later, third);
        }
        let choice = match operation.nan {
            Some(pick) => self.pick(pick, is_nan & matters),
            None => from.is_nan(operands[0]).select(first, later),
        };
        is_nan.select(choose_nan(operation.op, from, to, operands, choice), result)
    }
}

fn is_false<B: Floats>(truth: B) -> bool {
    truth.as_constant().is_some_and(Int::is_zero)
}
