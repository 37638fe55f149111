//! What a load gives in a memory state, where the write that made the state tells.

use super::state::{State, is_invariant};
use crate::analysis::address::{self, Address, Base};
use crate::analysis::alias::{Location, Origin};
use crate::analysis::transfer::Transfer;
use crate::analysis::{contents, effects};
use crate::ir::{Attribute, Constant, Context, Function, Intrinsic, Op, Type, Value};

#[derive(Clone, Debug)]
pub enum Known {
    /// A stored value, of the load's type or one that a `bitcast` turns into it.
    Value(Value),
    Constant(Constant),
}

/// What the simple load of `location` gives in this state, if that is known without another load.
pub fn known_value(func: &Function, cx: &Context, location: &Location, state: State) -> Option<Known> {
    if is_invariant(func, location.inst) && !matches!(location.origin, Origin::Global(_)) {
        return None;
    }
    known_at(func, cx, location, func[location.inst].ty, state)
}

/// What `location` holds in this state, as a value of type `ty`.
pub fn known_at(func: &Function, cx: &Context, location: &Location, ty: Type, state: State) -> Option<Known> {
    let slot = if let Origin::Local(object) = location.origin { Some(object) } else { None };
    let write = match state {
        State::After(write) => write,
        State::Entry if slot.is_some_and(|slot| matches!(func[slot].op, Op::Alloca(_))) => {
            return Some(Known::Constant(Constant::undef(ty)));
        }
        State::Entry => return read_global(cx, &location.address, ty).map(Known::Constant),
        State::Join(_) => return None,
    };
    if let Some(known) = at_any_index(func, cx, &location.address, ty, write) {
        return Some(known);
    }
    if func[write].op == Op::Store {
        let &[value, pointer] = func.operands(write) else { return None };
        let offset = location.position_in(&Address::of(func, cx, pointer), cx.store_size(func[value].ty)?)?;
        if !func[write].is_simple_access() {
            return None;
        }
        if let Some(stored) = func.constant(value)
            && let Some(constant) = contents::read(cx, stored, offset, ty)
        {
            return Some(Known::Constant(constant));
        }
        return contents::is_bitcastable(cx, func[value].ty, ty).then_some(Known::Value(value));
    }
    if slot == Some(write) {
        return fresh_contents(func, cx, write, ty).map(Known::Constant);
    }
    if effects::intrinsic(func, cx, write) == Some(Intrinsic::LifetimeStart) {
        return marks_slot(func, cx, write, slot?).then(|| Known::Constant(Constant::undef(ty)));
    }
    let transfer = Transfer::of(func, cx, write)?;
    let offset = Location::new(func, cx, write, transfer.to, transfer.size).position_of(location)?;
    if !transfer.is_copy() {
        return contents::repeated(cx, func.int(transfer.from)?.unsigned() as u8, ty).map(Known::Constant);
    }
    let mut source = Address::of(func, cx, transfer.from);
    source.advance(offset as i64);
    read_global(cx, &source, ty).map(Known::Constant)
}

/// What a slot holds at `address`, whatever the indices are, if `write` fills all of it with one pattern.
fn at_any_index(func: &Function, cx: &Context, address: &Address, ty: Type, write: Value) -> Option<Known> {
    let (period, Base::Value(slot)) = (address.period()?, address.base) else { return None };
    let all = address::slot_size(func, cx, slot)?;
    let fills =
        |pointer, size| size == Some(all) && Address::of(func, cx, pointer) == Address::of(func, cx, slot);
    if let Some(fill) = Transfer::of(func, cx, write).filter(|it| !it.is_copy() && fills(it.to, it.size)) {
        return contents::repeated(cx, func.int(fill.from)?.unsigned() as u8, ty).map(Known::Constant);
    }
    let (Op::Store, &[value, pointer]) = (func[write].op, func.operands(write)) else { return None };
    if !func[write].is_simple_access() || !fills(pointer, cx.store_size(func[value].ty)) {
        return None;
    }
    if let Some(stored) = func.constant(value) {
        return contents::read_at_any_index(cx, stored, address, ty).map(Known::Constant);
    }
    let size = cx.store_size(ty).filter(|&size| Some(8 * size) == cx.bit_size(ty))?;
    let is_lane = period.is_multiple_of(size) && (address.offset as u64).is_multiple_of(size);
    let lane = splatted(func, value)?;
    (is_lane && func[lane].ty == ty).then_some(Known::Value(lane))
}

/// The value that an instruction puts in every lane.
fn splatted(func: &Function, vector: Value) -> Option<Value> {
    let (Op::ShuffleVector, &[first, _, mask]) = (func[vector].op, func.operands(vector)) else {
        return None;
    };
    let (Op::InsertElement, &[_, lane, index]) = (func[first].op, func.operands(first)) else { return None };
    (func.constant(mask)?.is_zero() && func.int(index)?.is_zero()).then_some(lane)
}

/// Whether a lifetime marker speaks of the whole of `slot`.
pub fn marks_slot(func: &Function, cx: &Context, marker: Value, slot: Value) -> bool {
    let marked = func.arguments(marker).last().map(|&pointer| Address::of(func, cx, pointer));
    marked.is_some_and(|marked| {
        marked.base == Base::Value(slot) && marked.offset == 0 && marked.terms.is_empty()
    }) && address::slot_size(func, cx, slot).is_some_and(|size| effects::marks_whole(func, marker, size))
}

fn read_global(cx: &Context, address: &Address, ty: Type) -> Option<Constant> {
    let Base::Global(global) = address.base else { return None };
    let stored = contents::constant_contents(cx, global)?;
    if stored.is_zero() {
        return contents::repeated(cx, 0, ty);
    }
    if !address.terms.is_empty() {
        return contents::read_at_any_index(cx, stored, address, ty);
    }
    contents::read(cx, stored, address.offset.try_into().ok()?, ty)
}

/// What the memory holds that an allocator has just returned.
fn fresh_contents(func: &Function, cx: &Context, call: Value, ty: Type) -> Option<Constant> {
    let kinds =
        cx.expand(&cx.signature(func.callee(call)?)?.attributes).find_map(|attribute| match attribute {
            Attribute::Applied(word, kinds) if word == "allockind" && !kinds.contains("realloc") => {
                Some(kinds)
            }
            _ => None,
        })?;
    if kinds.contains("zeroed") {
        return contents::repeated(cx, 0, ty);
    }
    kinds.contains("uninitialized").then(|| Constant::undef(ty))
}
