//! Reading a constant as memory holds it.

use super::address::Address;
use crate::ir::{Constant, ConstantKind, Context, Float, Global, GlobalKind, Int, Type, TypeKind, Work};

/// The most elements of an aggregate or vector that are read one by one: the bytes of a 512-bit vector.
const MAX_ELEMENTS: u64 = 64;
/// The most places at which a load with an unknown index is tried. The search ends at the first that
/// differs, so it may be longer than others.
const MAX_POSITIONS: u64 = 4 * Work::FAR as u64;
/// How deep the aggregates in a loaded type may nest. Each level multiplies the reads by its elements.
const MAX_NESTING: u32 = 3;

/// What a global holds for as long as the program runs.
pub fn constant_contents(cx: &Context, global: Global) -> Option<&Constant> {
    let data = &cx.globals[global];
    let GlobalKind::Variable(variable) = &data.kind else { return None };
    let is_final = variable.constant && !variable.externally_initialized && !cx.is_interposable(global);
    if is_final { variable.initializer.as_ref() } else { None }
}

/// Whether a `bitcast` turns the one type into the other, as storing and loading would.
pub fn is_bitcastable(cx: &Context, from: Type, to: Type) -> bool {
    match (from.address_space(), to.address_space()) {
        _ if from == to => true,
        (None, None) => cx.bit_size(from).is_some_and(|bits| bits % 8 == 0 && Some(bits) == cx.bit_size(to)),
        (a, b) => a == b && from.lanes() == to.lanes(),
    }
}

/// The offset and type of each element of a struct or array, or of a vector of whole bytes.
pub fn elements(cx: &Context, ty: Type) -> Option<Vec<(u64, Type)>> {
    let (count, element, stride) = match *cx.resolve(ty).kind() {
        TypeKind::Struct { ref fields, .. } => {
            return fields
                .iter()
                .enumerate()
                .map(|(at, &field)| Some((cx.field_offset(ty, at)?, field)))
                .collect();
        }
        _ => sequence(cx, ty)?,
    };
    (count <= MAX_ELEMENTS).then(|| (0..count).map(|index| (index * stride, element)).collect())
}

/// The length, element and stride of an array, or of a vector of whole bytes.
fn sequence(cx: &Context, ty: Type) -> Option<(u64, Type, u64)> {
    match *ty.kind() {
        TypeKind::Array { len, element } => Some((len, element, cx.alloc_size(element)?)),
        TypeKind::Vector { lanes, element } if !lanes.scalable => {
            let bits = cx.bit_size(element).filter(|bits| bits % 8 == 0)?;
            Some((lanes.count.into(), element, bits / 8))
        }
        _ => None,
    }
}

/// What a load of type `ty` gives from memory in which every byte is `byte`.
pub fn repeated(cx: &Context, byte: u8, ty: Type) -> Option<Constant> {
    if byte == 0 {
        return cx.store_size(ty).map(|_| Constant::zero(ty));
    }
    let width = number_width(ty)?;
    Some(Constant::bits(ty, Int::new(width, u128::from_ne_bytes([byte; 16]))))
}

/// What a load of type `ty` gives at `offset` in `stored`.
pub fn read(cx: &Context, stored: &Constant, offset: u64, ty: Type) -> Option<Constant> {
    read_nested(cx, stored, offset, ty, MAX_NESTING)
}

/// What a load of type `ty` gives at `address`, whatever its indices are, in an object that holds just `stored`.
pub fn read_at_any_index(cx: &Context, stored: &Constant, address: &Address, ty: Type) -> Option<Constant> {
    let (last, period) = (cx.alloc_size(stored.ty)?.checked_sub(cx.store_size(ty)?)?, address.period()?);
    let mut offsets = (address.offset as u64 % period..=last).step_by(period.try_into().ok()?);
    if last / period >= MAX_POSITIONS {
        return None;
    }
    let first = read(cx, stored, offsets.next()?, ty)?;
    offsets.all(|offset| read(cx, stored, offset, ty).as_ref() == Some(&first)).then_some(first)
}

fn read_nested(cx: &Context, stored: &Constant, offset: u64, ty: Type, depth: u32) -> Option<Constant> {
    let size = cx.store_size(ty)?;
    let (part, offset) = narrow(cx, stored, offset, size, Some(ty))?;
    match part.kind {
        _ if part.ty == ty && offset == 0 => Some(part),
        ConstantKind::Null => Some(Constant::zero(ty)),
        ConstantKind::Undef | ConstantKind::Poison => Some(Constant::new(ty, part.kind)),
        _ if ty.is_aggregate() || ty.is_vector() => {
            let depth = depth.checked_sub(1)?;
            let element = |(at, element)| read_nested(cx, &part, offset + at, element, depth);
            Some(Constant::aggregate(ty, elements(cx, ty)?.into_iter().map(element).collect::<Option<_>>()?))
        }
        _ if size > u64::from(Int::MAX_WIDTH / 8) => None,
        _ => {
            let mut bits = 0u128;
            for index in 0..size {
                let place = if cx.layout.big_endian { size - 1 - index } else { index };
                bits |= u128::from(byte_at(cx, &part, offset + index)?) << (8 * place);
            }
            if bits == 0 {
                Some(Constant::zero(ty))
            } else {
                Some(Constant::bits(ty, Int::new(number_width(ty)?, bits)))
            }
        }
    }
}

/// The innermost part of `whole` that holds all these bytes, or the first of type `wanted`; and
/// their offset in it.
fn narrow(
    cx: &Context,
    whole: &Constant,
    mut offset: u64,
    size: u64,
    wanted: Option<Type>,
) -> Option<(Constant, u64)> {
    let holds = |ty, offset: u64| {
        offset.checked_add(size).zip(cx.store_size(ty)).is_some_and(|(end, all)| end <= all)
    };
    if !holds(whole.ty, offset) {
        return None;
    }
    let mut part = whole.clone();
    while Some(part.ty) != wanted
        && let Some((index, start, ty)) = element_at(cx, part.ty, offset)
        && holds(ty, offset - start)
        && let Some(element) = part.element(index, ty)
    {
        (part, offset) = (element, offset - start);
    }
    Some((part, offset))
}

/// The index, offset and type of the last element that starts at or before `offset`.
pub fn element_at(cx: &Context, ty: Type, offset: u64) -> Option<(usize, u64, Type)> {
    if let TypeKind::Struct { fields, .. } = cx.resolve(ty).kind() {
        let field = |index| {
            Some((index, cx.field_offset(ty, index).filter(|&start| start <= offset)?, fields[index]))
        };
        return (0..fields.len()).rev().find_map(field);
    }
    let (count, element, stride) = sequence(cx, ty)?;
    let index = offset.checked_div(stride).filter(|&index| index < count)?;
    Some((index.try_into().ok()?, index * stride, element))
}

/// Padding and undefined bytes read as zero.
pub fn byte_at(cx: &Context, whole: &Constant, offset: u64) -> Option<u8> {
    let (part, offset) = narrow(cx, whole, offset, 1, None)?;
    match part.kind {
        ConstantKind::Bits(bits) if !part.ty.is_vector() => {
            let size = u64::from(number_width(part.ty)? / 8);
            let place = if cx.layout.big_endian { size - 1 - offset } else { offset };
            Some((bits.unsigned() >> (8 * place)) as u8)
        }
        ConstantKind::Null | ConstantKind::Undef | ConstantKind::Poison => Some(0),
        ConstantKind::Aggregate(_) if part.ty.is_aggregate() => Some(0),
        _ => None,
    }
}

/// The width of an integer or float, or of each lane, if it fills whole bytes in the plain order.
pub fn number_width(ty: Type) -> Option<u32> {
    let float = || ty.float().filter(|&float| float != Float::DoubleDouble).map(Float::width);
    ty.int_width().or_else(float).filter(|width| width % 8 == 0)
}
