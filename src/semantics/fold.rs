//! Folding an instruction whose operands are constants.
//!
//! The result is a refinement: an `undef` may be given a value, and undefined behaviour becomes poison.

use smallvec::SmallVec;

use super::{Scalar, chooses_nan, compute_float, float_poison, is_undefined};
use crate::ir::{Constant, ConstantKind, Context, Family, Flags, Int, Op, Type, TypeKind};

/// No vector or array with more elements than this is spelled out, since a short `zeroinitializer` can stand
/// for billions. The vectors of real machines have fewer.
const MAX_ELEMENTS: u64 = 1024;

/// A constant of type `ty` that may replace the pure `op` on these operands.
pub fn fold(cx: &Context, op: Op, flags: Flags, ty: Type, operands: &[&Constant]) -> Option<Constant> {
    match (op, operands) {
        (Op::Select, &[condition, ..]) if !condition.ty.is_vector() => select(operands),
        (Op::BitCast, &[value]) if value.ty == ty => Some(value.clone()),
        (Op::BitCast, &[value]) if value.ty.lanes() != ty.lanes() => regroup(cx, value, ty),
        (Op::Freeze, &[value]) => freeze(value),
        (Op::Gep(_), &[base, ref indices @ ..]) => address(ty, base, indices),
        (Op::ExtractValue(path), &[whole]) => path.iter().try_fold(whole.clone(), |part, &index| {
            part.element(index as usize, cx.element(part.ty, index.into())?)
        }),
        (Op::InsertValue(path), &[whole, part]) => insert(cx, whole, &path, part),
        (Op::ExtractElement, &[vector, index]) => match position(vector.ty, index)? {
            Some(index) => vector.element(index as usize, ty),
            None => Some(Constant::poison(ty)),
        },
        (Op::InsertElement, &[vector, lane, index]) => match position(ty, index)? {
            Some(index) => insert(cx, vector, &[index], lane),
            None => Some(Constant::poison(ty)),
        },
        (Op::ShuffleVector, &[first, second, mask]) => shuffle(ty, [first, second], mask),
        (_, &[vector]) if let Some(op) = op.reduces_by() => {
            let mut lanes = elements(cx, vector)?.into_iter();
            let first = lanes.next()?;
            lanes.try_fold(first, |so_far, lane| fold_lane(op, flags, ty, &[&so_far, &lane]))
        }
        _ if op.family() == Family::Checked => checked(cx, op, ty, operands),
        _ if op.is_lanewise() => by_lane(ty, operands, &|lanes| fold_lane(op, flags, ty.scalar(), lanes)),
        _ => None,
    }
}

fn by_lane(
    ty: Type,
    operands: &[&Constant],
    fold_lane: &dyn Fn(&[&Constant]) -> Option<Constant>,
) -> Option<Constant> {
    let Some(lanes) = ty.lanes() else { return fold_lane(operands) };
    let uniform = operands.iter().all(|operand| operand.parts().is_empty());
    let results = (0..if uniform { 1 } else { lanes.count as usize }).map(|index| {
        let lanes = operands.iter().map(|operand| operand.element(index, operand.ty.scalar()));
        let lanes: SmallVec<[Constant; 3]> = lanes.collect::<Option<_>>()?;
        fold_lane(&lanes.iter().collect::<SmallVec<[_; 3]>>())
    });
    Some(Constant::aggregate(ty, results.collect::<Option<_>>()?))
}

fn fold_lane(op: Op, flags: Flags, ty: Type, operands: &[&Constant]) -> Option<Constant> {
    use Op::{Add, BitCast, FCmp, FNeg, ICmp, IntToPtr, Or, PtrToAddr, PtrToInt, Select, Sub, Trunc, Xor};
    let is_undef = |operand: &Constant| operand.kind == ConstantKind::Undef;
    let last = operands.last()?;
    if op == Select {
        return select(operands);
    }
    if operands.iter().any(|operand| operand.is_poison())
        || (op.is_division() || op.is_shift()) && is_undef(last)
    {
        return Some(Constant::poison(ty));
    }
    let onto = match op {
        Add | Sub | Xor | Trunc | BitCast | FNeg => true,
        ICmp(predicate) => predicate.is_equality(),
        _ => false,
    };
    if onto && operands.iter().any(|operand| is_undef(operand)) {
        let cancels = op == Xor && operands.iter().all(|operand| is_undef(operand));
        return Some(if cancels { Constant::zero(ty) } else { Constant::undef(ty) });
    }
    if matches!(op, PtrToInt | PtrToAddr | IntToPtr | BitCast) && (last.is_zero() || is_undef(last)) {
        return (!matches!(ty.kind(), TypeKind::Other(_))).then(|| Constant::zero(ty));
    }

    // The only pointer with known bits is null, whose width does not matter.
    let from = if last.ty.is_ptr() && matches!(op, ICmp(_)) { Scalar::Int(1) } else { Scalar::of(last.ty)? };
    let to = Scalar::of(ty)?;
    let bits = operands.iter().map(|operand| match (&operand.kind, from.format()) {
        (&ConstantKind::Bits(bits), _) => from.is_canonical(bits).then_some(bits),
        (ConstantKind::Undef, Some(format)) if chooses_nan(op) || matches!(op, FCmp(_)) => Some(format.nan()),
        (ConstantKind::Undef, _) if op == Or => Some(Int::all_ones(from.width())),
        (ConstantKind::Undef | ConstantKind::Null, _) => Some(Int::zero(from.width())),
        _ => None,
    });
    let bits: SmallVec<[Int; 3]> = bits.collect::<Option<_>>()?;
    Some(if is_undefined(op, &bits) || float_poison(op, flags, from, to, &bits).is_one() {
        Constant::poison(ty)
    } else {
        Constant::bits(ty, compute_float(op, from, to, &bits))
    })
}

fn select(operands: &[&Constant]) -> Option<Constant> {
    let &[condition, then, otherwise] = operands else { return None };
    let taken = match condition.kind {
        ConstantKind::Poison => return Some(Constant::poison(then.ty)),
        ConstantKind::Undef => then.is_undef_or_poison(),
        _ => condition.as_bits()?.is_one(),
    };
    Some(if taken { then } else { otherwise }.clone())
}

fn checked(cx: &Context, op: Op, ty: Type, operands: &[&Constant]) -> Option<Constant> {
    // Both fields must see the same value of an `undef`.
    let settle = |operand: &&Constant| {
        by_lane(operand.ty, &[operand], &|lane| match lane[0].kind {
            ConstantKind::Undef => Some(Constant::zero(lane[0].ty)),
            _ => Some(lane[0].clone()),
        })
    };
    let settled: Vec<Constant> = operands.iter().map(settle).collect::<Option<_>>()?;
    let operands: Vec<&Constant> = settled.iter().collect();
    let fields = op.fields()?.into_iter().zip(0..);
    let fields = fields.map(|(op, index)| fold(cx, op, Flags::empty(), cx.element(ty, index)?, &operands));
    Some(Constant::aggregate(ty, fields.collect::<Option<_>>()?))
}

fn freeze(value: &Constant) -> Option<Constant> {
    match &value.kind {
        ConstantKind::Expr(_) | ConstantKind::Other { .. } => None,
        ConstantKind::Undef | ConstantKind::Poison => {
            (!matches!(value.ty.kind(), TypeKind::Other(_))).then(|| Constant::zero(value.ty))
        }
        ConstantKind::Aggregate(parts) => {
            Some(Constant::aggregate(value.ty, parts.iter().map(freeze).collect::<Option<_>>()?))
        }
        _ => Some(value.clone()),
    }
}

fn address(ty: Type, base: &Constant, indices: &[&Constant]) -> Option<Constant> {
    if base.is_poison() || indices.iter().any(|index| index.is_poison()) {
        return Some(Constant::poison(ty));
    }
    let stays = indices.iter().all(|index| index.is_zero() || index.is_undef_or_poison());
    (base.ty == ty && stays).then(|| base.clone())
}

/// The lane that `index` names, if that is known; `Some(None)` if it lies outside the vector.
fn position(vector: Type, index: &Constant) -> Option<Option<u32>> {
    let lanes = vector.lanes()?;
    let index = match index.kind {
        ConstantKind::Poison => return Some(None),
        ConstantKind::Undef => Int::all_ones(index.ty.int_width()?),
        _ => index.as_int()?,
    };
    let inside = u32::try_from(index.unsigned()).ok().filter(|&index| index < lanes.count);
    (inside.is_some() || !lanes.scalable).then_some(inside)
}

fn elements(cx: &Context, whole: &Constant) -> Option<Vec<Constant>> {
    let len = cx.count(whole.ty)?;
    let element = |index| whole.element(index as usize, cx.element(whole.ty, index)?);
    if len > MAX_ELEMENTS { None } else { (0..len).map(element).collect() }
}

fn insert(cx: &Context, whole: &Constant, path: &[u32], part: &Constant) -> Option<Constant> {
    let Some((&index, rest)) = path.split_first() else { return Some(part.clone()) };
    let mut elements = elements(cx, whole)?;
    let slot = elements.get_mut(index as usize)?;
    *slot = insert(cx, slot, rest, part)?;
    Some(Constant::aggregate(whole.ty, elements))
}

fn shuffle(ty: Type, sources: [&Constant; 2], mask: &Constant) -> Option<Constant> {
    let count = sources[0].ty.lanes()?.count as usize;
    let shuffled = by_lane(ty, &[mask], &|index| match index[0].as_int() {
        Some(index) => {
            let index = index.unsigned() as usize;
            sources.get(index / count)?.element(index % count, ty.scalar())
        }
        None => index[0].is_undef_or_poison().then(|| Constant::new(ty.scalar(), index[0].kind.clone())),
    })?;
    // A uniform mask gives one lane, which has a short form only if it is a number.
    match shuffled.parts() {
        [lane] => {
            let lanes =
                ty.lanes().filter(|lanes| !lanes.scalable && u64::from(lanes.count) <= MAX_ELEMENTS)?;
            Some(Constant::aggregate(ty, vec![lane.clone(); lanes.count as usize]))
        }
        _ => Some(shuffled),
    }
}

/// A `bitcast` that changes the number of lanes. Lanes that are not defined become zeros.
fn regroup(cx: &Context, value: &Constant, ty: Type) -> Option<Constant> {
    if matches!(ty.kind(), TypeKind::Other(_)) {
        return None;
    }
    if value.is_undef_or_poison() {
        return Some(Constant::new(ty, value.kind.clone()));
    }
    if value.is_zero() {
        return Some(Constant::zero(ty));
    }
    let (from, to) = (Scalar::of(value.ty)?.width(), Scalar::of(ty)?.width());
    let mut sources = if value.ty.is_vector() { elements(cx, value)? } else { vec![value.clone()] };
    if cx.layout.big_endian {
        sources.reverse();
    }
    let mut bits = Vec::new();
    for source in &sources {
        let lane = if source.is_undef_or_poison() { Int::zero(from) } else { source.as_bits()? };
        bits.extend((0..from).map(|index| lane.lshr(index).unsigned() & 1));
    }
    let gather = |bits: &[u128]| Int::new(to, bits.iter().rev().fold(0, |high, bit| high << 1 | bit));
    let mut lanes: Vec<_> =
        bits.chunks(to as usize).map(|bits| Constant::bits(ty.scalar(), gather(bits))).collect();
    if cx.layout.big_endian {
        lanes.reverse();
    }
    if ty.is_vector() { Some(Constant::aggregate(ty, lanes)) } else { lanes.pop() }
}
