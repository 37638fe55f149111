//! Operators on one lane: `semantics` gives the bits, and this adds poison, choices and pointers.

use std::hash::Hash;

use super::unknowns::width_of;
use super::{Encoder, SymbolicLane};
use crate::ir::{Family, Flags, Int, Op, Type};
use crate::proof::interpret::{REWRITING, Side, mix};
use crate::proof::smt::Symbolic;
use crate::semantics::{self, Bits, Scalar};

impl<'s> Encoder<'_, 's> {
    /// One lane of `op`. `from` is the type of the last operand and `to` that of the result.
    pub(super) fn lane(
        &mut self,
        op: Op,
        flags: Flags,
        from: Type,
        to: Type,
        operands: &[SymbolicLane<'s>],
    ) -> Option<SymbolicLane<'s>> {
        let mut bits: Vec<Symbolic<'s>> = operands.iter().map(|lane| lane.bits).collect();
        let mut poison = operands.iter().fold(bits[0].truth(false), |any, lane| any | lane.poison);
        if op == Op::Select {
            poison = operands[0].poison | bits[0].select(operands[1].poison, operands[2].poison);
        }
        let Some((from, to)) = Scalar::of(from).zip(Scalar::of(to)) else {
            return Some(self.pointer_lane(op, flags, from, to, &bits)?.poisoned_if(poison));
        };
        if op.is_division() {
            let worst = operands[0].poison.select(bits[0].constant(Int::signed_min(to.width())), bits[0]);
            self.undefined_if(operands[1].poison | semantics::undefined(op, &[worst, bits[1]]));
        }
        if self.side == Side::Target && flags.intersects(REWRITING) {
            return None;
        }
        let free_zero = |this: &mut Self, ty: Scalar, bits: Symbolic<'s>| match ty.format() {
            Some(format) if flags.contains(Flags::NSZ) => {
                let flips = format.is_zero(bits) & this.choose("zero", 1);
                flips.select(bits ^ bits.constant(Int::signed_min(format.width())), bits)
            }
            _ => bits,
        };
        if !matches!(op.family(), Family::Select | Family::Compare) {
            bits.iter_mut().for_each(|operand| *operand = free_zero(self, from, *operand));
        }
        if op == Op::FMulAdd {
            bits.push(self.choose("rounds", 1));
        }
        let mut result = semantics::compute_float(op, from, to, &bits);
        if semantics::chooses_nan(op)
            && let (Some(from), Some(to)) = (from.format(), to.format())
        {
            let nan = semantics::choose_nan(op, from, to, &bits, self.choose(op, semantics::NAN_CHOICE));
            result = to.is_nan(result).select(nan, result);
        }
        Some(SymbolicLane {
            bits: free_zero(self, to, result),
            poison: poison | semantics::float_poison(op, flags, from, to, &bits),
        })
    }

    fn pointer_lane(
        &mut self,
        op: Op,
        flags: Flags,
        from: Type,
        to: Type,
        bits: &[Symbolic<'s>],
    ) -> Option<SymbolicLane<'s>> {
        let result = match op {
            Op::Select => bits[0].select(bits[1], bits[2]),
            Op::ICmp(_) => {
                let width = u32::try_from(self.cx.bit_size(from)?).ok()?;
                if !from.is_ptr() || width > Int::MAX_WIDTH {
                    return None;
                }
                let address = |&handle: &Symbolic<'s>| {
                    let address = self.unknowns.apply("address", &[handle], width);
                    handle.is(0).select(address.number(0), address)
                };
                let addresses: Vec<_> = bits.iter().map(address).collect();
                let poison = semantics::poison(op, flags, &addresses, 1);
                return Some(SymbolicLane { bits: semantics::compute(op, &addresses, 1), poison });
            }
            Op::Gep(_) | Op::PtrToInt | Op::IntToPtr => {
                self.unknowns.apply((op, from, to), bits, width_of(to)?)
            }
            _ => return None,
        };
        let broken = |any, flag: Flags| any | self.unknowns.apply((op, to, flag), bits, 1);
        Some(SymbolicLane { bits: result, poison: flags.iter().fold(result.truth(false), broken) })
    }

    pub(super) fn choose(&mut self, kind: impl Hash, width: u32) -> Symbolic<'s> {
        let kind = mix((kind, width));
        let serial = self.choices.entry(kind).or_default();
        *serial += 1;
        self.unknowns.apply(("choice", kind, *serial), &[], width)
    }
}
