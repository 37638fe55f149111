//! Operators that move values between lanes and fields, in terms of scalar ones.

use smallvec::smallvec;

use super::{Elaborator, Role};
use crate::ir::{Int, Op, Predicate};
use crate::proof::rules::claim::{Computation, Meaning, Operation, Parts};
use crate::rules::{Form, Term};
use crate::semantics::Scalar;

impl Elaborator<'_, '_> {
    pub(super) fn restructure(
        &mut self,
        term: &Term,
        op: Op,
        operands: &[Parts],
        role: Role,
    ) -> Option<Parts> {
        let span = |this: &Self| match term.operands() {
            [whole, .., Term { form: Form::Field(field), .. }] => {
                this.layout.span(this.claim.rewrite, whole, *field)
            }
            _ => None,
        };
        Some(match (op, operands) {
            (Op::ExtractValue(_), [whole]) => whole[span(self)?].into(),
            (Op::InsertValue(_), [whole, field]) => {
                let span = span(self)?;
                [&whole[..span.start], field, &whole[span.end..]].concat().into()
            }
            (Op::ExtractElement, [vector, index]) => smallvec![self.lane_at(vector, index[0], role)],
            (Op::InsertElement, [vector, value, index]) => {
                let with_value = |(at, &old): (usize, &usize)| {
                    let mut outcomes = vec![old; vector.len()];
                    outcomes[at] = value[0];
                    self.lane_at(&outcomes, index[0], role)
                };
                vector.iter().enumerate().map(with_value).collect()
            }
            (Op::ShuffleVector, [first, second, mask]) => {
                let both = [&first[..], second].concat();
                mask.iter().map(|&index| self.lane_at(&both, index, role)).collect()
            }
            (Op::BitCast, [value]) => {
                self.recast(value, &self.layout.parts(self.claim.rewrite, term)?, role)?
            }
            (_, [vector]) => {
                let (by, ty) = (op.reduces_by()?, self.claim.types[term.sort]);
                smallvec![vector.iter().copied().reduce(|a, b| self.plain(by, ty, &[a, b], role))?]
            }
            _ => return None,
        })
    }

    pub(super) fn equal(&mut self, a: usize, b: usize, role: Role) -> usize {
        self.plain(Op::ICmp(Predicate::Eq), Scalar::Int(1), &[a, b], role)
    }

    fn plain(&mut self, op: Op, ty: Scalar, operands: &[usize], role: Role) -> usize {
        self.push(ty, Computation::Apply(Operation::plain(op, operands, role == Role::Total)))
    }

    fn number(&mut self, width: u32, value: u128) -> usize {
        self.push(Scalar::Int(width), Computation::Constant(Int::new(width, value)))
    }

    /// A lane of a mask, from an input that has just enough bits.
    pub(super) fn mask_lane(&mut self, input: usize, last: u32) -> Computation {
        let bits =
            self.push(self.claim.inputs[input].ty, Computation::Variable { bits: input, poison: None });
        let wide = self.plain(Op::ZExt, Scalar::Int(32), &[bits], Role::Total);
        Computation::Apply(Operation::plain(Op::UMin, &[wide, self.number(32, last.into())], true))
    }

    /// The lane that `index` names. If there is none it is poison, or any value where there is no poison.
    fn lane_at(&mut self, lanes: &[usize], index: usize, role: Role) -> usize {
        let (ty, width) = (self.claim.nodes[lanes[0]].ty, self.claim.nodes[index].ty.width());
        let beyond =
            if role == Role::Total { Computation::Undef(self.pick(ty, role)) } else { Computation::Poison };
        let mut result = self.push(ty, beyond);
        for (at, &lane) in (0..=Int::all_ones(width).unsigned()).zip(lanes) {
            let at = self.number(width, at);
            let is_named = self.equal(index, at, role);
            result = self.plain(Op::Select, ty, &[is_named, lane, result], role);
        }
        result
    }

    /// The same bits in lanes of these types, for either order of bytes.
    fn recast(&mut self, lanes: &[usize], types: &[Scalar], role: Role) -> Option<Parts> {
        let (from, to) = (self.claim.nodes[lanes[0]].ty, types[0]);
        if lanes.len() == types.len() {
            return from
                .admits(Op::BitCast, to)
                .then(|| lanes.iter().map(|&lane| self.plain(Op::BitCast, to, &[lane], role)).collect());
        }
        if [from, to].iter().any(|ty| matches!(ty, Scalar::Pointer(_)))
            || lanes.len() * from.width() as usize != types.len() * to.width() as usize
        {
            return None;
        }
        let mut bits: Vec<usize> = lanes
            .iter()
            .map(|&lane| self.plain(Op::BitCast, Scalar::Int(from.width()), &[lane], role))
            .collect();
        let little: Vec<usize> = (0..types.len()).map(|at| self.slice(&bits, at, to.width(), role)).collect();
        bits.reverse();
        let big: Vec<usize> =
            (0..types.len()).rev().map(|at| self.slice(&bits, at, to.width(), role)).collect();
        let input = self.byte_order.unwrap_or_else(|| self.input(Scalar::Int(1), Meaning::Open));
        self.byte_order = Some(input);
        let is_little = self.push(Scalar::Int(1), Computation::Clear(input));
        let lane = |(little, big)| {
            let bits = self.plain(Op::Select, Scalar::Int(to.width()), &[is_little, little, big], role);
            self.plain(Op::BitCast, to, &[bits], role)
        };
        Some(little.into_iter().zip(big).map(lane).collect())
    }

    /// The piece of `width` bits with this number, out of the integers laid end to end, the lowest first.
    fn slice(&mut self, integers: &[usize], at: usize, width: u32, role: Role) -> usize {
        let (from, ty) = (self.claim.nodes[integers[0]].ty, Scalar::Int(width));
        let (each, start) = (from.width() as usize, at * width as usize);
        let mut result = self.number(width, 0);
        for (index, &integer) in
            integers.iter().enumerate().take((start + width as usize).div_ceil(each)).skip(start / each)
        {
            let down = self.number(from.width(), start.saturating_sub(index * each) as u128);
            let up = self.number(width, (index * each).saturating_sub(start) as u128);
            let lowered = self.plain(Op::LShr, from, &[integer, down], role);
            let fitted = self.plain(Op::ZExt, ty, &[lowered], role);
            let raised = self.plain(Op::Shl, ty, &[fitted, up], role);
            result = self.plain(Op::Or, ty, &[result, raised], role);
        }
        result
    }
}
