//! Constants, phis, and the pure operators on whole values.

use super::unknowns::{HANDLE, width_of};
use super::{Encoder, SymbolicLane, Trail, select};
use crate::ir::{Attribute, Block, Constant, ConstantKind, Context, Int, Op, Type, Value, ValueData};
use crate::proof::interpret::{Side, field_lanes, lane_types};
use crate::proof::validate::fingerprint::Fingerprint;
use crate::semantics::Bits;

/// Those of a 128-bit vector of bytes. A lane at an unknown index costs a term for each, so wider values are
/// only tested.
const MAX_LANES: usize = 16;

impl<'s> Encoder<'_, 's> {
    pub(super) fn operands(&mut self, inst: Value) -> Option<Vec<Vec<SymbolicLane<'s>>>> {
        self.func.operands(inst).iter().map(|&operand| self.operand(operand)).collect()
    }

    fn operand(&mut self, value: Value) -> Option<Vec<SymbolicLane<'s>>> {
        self.values.get(&value).cloned().or_else(|| self.constant(self.func.constant(value)?))
    }

    fn constant(&mut self, constant: &Constant) -> Option<Vec<SymbolicLane<'s>>> {
        if let ConstantKind::Aggregate(parts) = &constant.kind {
            return Some(parts.iter().map(|part| self.constant(part)).collect::<Option<Vec<_>>>()?.concat());
        }
        let (script, lanes) = (self.unknowns.script, lanes_of(self.cx, constant.ty)?);
        let lane = |ty: Type| {
            let zero = Int::zero(width_of(ty)?);
            let bits = match constant.kind {
                ConstantKind::Bits(bits) => script.constant(bits),
                ConstantKind::Null | ConstantKind::Poison => script.constant(zero),
                // Zero is one choice for the source. The target may make another at each use.
                ConstantKind::Undef if self.side == Side::Source => script.constant(zero),
                ConstantKind::Global(_) => {
                    self.unknowns.apply(Fingerprint::of_constant(self.program, constant), &[], HANDLE)
                }
                _ => return None,
            };
            Some(SymbolicLane { bits, poison: bits.truth(constant.is_poison()) })
        };
        lanes.into_iter().map(lane).collect()
    }

    pub(super) fn instruction(
        &mut self,
        inst: Value,
        incoming: &[(Block, Trail<'s>)],
    ) -> Option<Vec<SymbolicLane<'s>>> {
        let data = &self.func[inst];
        let types = lanes_of(self.cx, data.ty)?;
        if data.op == Op::Phi {
            let is_modelled = data.flags.is_empty() || self.side == Side::Source;
            return if is_modelled { self.phi(inst, incoming) } else { None };
        }
        if !data.op.is_pure() {
            return self.effect(inst, &types);
        }
        let mut operands = self.operands(inst)?;
        if self.side == Side::Target && has_unencoded_promise(data) {
            return None;
        }
        let Some(call) = data.call() else { return self.pure(inst, &types, &operands) };
        for (operand, attributes) in operands.iter_mut().zip(&call.arguments) {
            *operand = self.hold_to(attributes, std::mem::take(operand));
        }
        let value = self.pure(inst, &types, &operands)?;
        Some(self.hold_to(&call.result, value))
    }

    fn phi(&mut self, phi: Value, incoming: &[(Block, Trail<'s>)]) -> Option<Vec<SymbolicLane<'s>>> {
        let mut merged = None::<Vec<SymbolicLane>>;
        for &(from, path) in incoming {
            let value = self.operand(self.func.incoming(phi, from)?)?;
            merged = Some(select(path.taken, &value, merged.as_ref().unwrap_or(&value)));
        }
        merged
    }

    fn pure(
        &mut self,
        inst: Value,
        types: &[Type],
        operands: &[Vec<SymbolicLane<'s>>],
    ) -> Option<Vec<SymbolicLane<'s>>> {
        let (func, data) = (self.func, &self.func[inst]);
        let (first, last) = (operands.first()?, operands.last()?);
        let [first_ty, last_ty] = [0, operands.len() - 1].map(|index| func[func.operands(inst)[index]].ty);
        let across = |at: usize| operands.iter().map(|value| value[at % value.len()]).collect::<Vec<_>>();
        let is = |index: SymbolicLane<'s>, at: usize| {
            let width = index.bits.width().max(32);
            !index.poison & index.bits.zext(width).is(at as i128)
        };
        let poison = |lane: SymbolicLane<'s>| lane.poisoned_if(lane.poison.truth(true));
        match data.op {
            Op::Freeze => {
                let freeze = |lane: &SymbolicLane<'s>| {
                    let bits = lane.poison.select(self.choose("freeze", lane.bits.width()), lane.bits);
                    SymbolicLane { bits, poison: bits.truth(false) }
                };
                Some(first.iter().map(freeze).collect())
            }
            Op::BitCast if first.len() == types.len() => Some(first.clone()),
            Op::BitCast => self.regroup(first, types),
            Op::ExtractValue(path) => Some(first[field_lanes(self.cx, first_ty, &path).ok()?].to_vec()),
            Op::InsertValue(path) => {
                let mut whole = first.clone();
                whole[field_lanes(self.cx, first_ty, &path).ok()?].copy_from_slice(last);
                Some(whole)
            }
            Op::ExtractElement => {
                let lanes = first.iter().enumerate();
                Some(vec![
                    lanes.fold(poison(first[0]), |other, (at, lane)| lane.or_else(is(last[0], at), other)),
                ])
            }
            Op::InsertElement => {
                let outside =
                    (0..first.len()).fold(last[0].poison.truth(true), |none, at| none & !is(last[0], at));
                let lane = |(at, &lane): (usize, &SymbolicLane<'s>)| {
                    operands[1][0].or_else(is(last[0], at), lane).poisoned_if(outside)
                };
                Some(first.iter().enumerate().map(lane).collect())
            }
            Op::ShuffleVector => {
                let mask = func.constant(func.operands(inst)[2])?;
                let pick = |at| {
                    let index = mask.element(at, Type::int(32))?.as_int();
                    let lane = index
                        .and_then(|index| first.iter().chain(&operands[1]).nth(index.unsigned() as usize));
                    Some(lane.copied().unwrap_or(poison(first[0])))
                };
                (0..types.len()).map(pick).collect()
            }
            op if let Some(op) = op.reduces_by() => {
                let ty = data.ty;
                let combine =
                    |so_far, &lane: &SymbolicLane<'s>| self.lane(op, data.flags, ty, ty, &[so_far, lane]);
                Some(vec![first[1..].iter().try_fold(first[0], combine)?])
            }
            op => {
                let ops = op.fields().map_or(vec![op], Vec::from);
                let count = types.len() / ops.len();
                let lane = |(at, &ty): (usize, &Type)| {
                    let from = if op == Op::Select { ty } else { last_ty.scalar() };
                    self.lane(ops[at / count], data.flags, from, ty, &across(at % count))
                };
                types.iter().enumerate().map(lane).collect()
            }
        }
    }

    /// A `bitcast` that changes the number of lanes.
    fn regroup(&self, lanes: &[SymbolicLane<'s>], types: &[Type]) -> Option<Vec<SymbolicLane<'s>>> {
        let (from, to) = (lanes[0].bits.width(), width_of(types[0])?);
        let total = from * lanes.len() as u32;
        if total > Int::MAX_WIDTH {
            return None;
        }
        let start = |at: usize, width: u32| {
            if self.cx.layout.big_endian { total - (at as u32 + 1) * width } else { at as u32 * width }
        };
        let place = |(at, lane): (usize, &SymbolicLane<'s>)| {
            lane.bits.zext(total).shift_left(lane.bits.zext(total).number(start(at, from).into()))
        };
        let whole = lanes.iter().enumerate().map(place).reduce(|a, b| a | b)?;
        let cut = |at: usize| {
            let low = start(at, to);
            let overlapping = lanes
                .iter()
                .enumerate()
                .filter(|&(at, _)| start(at, from) < low + to && low < start(at, from) + from);
            let poison = overlapping.fold(whole.truth(false), |any, (_, lane)| any | lane.poison);
            SymbolicLane { bits: whole.shift_right(whole.number(low.into())).zext(to), poison }
        };
        Some((0..types.len()).map(cut).collect())
    }
}

fn lanes_of(cx: &Context, ty: Type) -> Option<Vec<Type>> {
    let fixed = ty.lanes().is_none_or(|lanes| !lanes.scalable);
    let lanes = lane_types(cx, ty).ok()?.into_vec();
    (fixed && lanes.len() <= MAX_LANES).then_some(lanes)
}

/// Leaving out a promise makes an instruction more defined, which is safe for the source alone.
fn has_unencoded_promise(inst: &ValueData) -> bool {
    let lists = inst.call().into_iter().flat_map(|call| call.arguments.iter().chain([&call.result]));
    let is_encoded = |found: &Attribute| matches!(found.keyword(), "range" | "noundef" | "immarg");
    inst.attachments().iter().any(|found| matches!(&*found.kind, "range" | "noundef" | "fpmath"))
        || !lists.flat_map(|list| list.iter()).all(is_encoded)
}
