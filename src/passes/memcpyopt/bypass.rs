//! Does without a slot that only stands between its users and the other end of a copy.
//!
//! A slot that is filled and then copied out is filled at the target instead. One that is copied into
//! and then only read is read at the source. All its uses must be in the copy's block, and nothing
//! among them may notice the difference.

use std::iter::successors;

use super::slot::{End, FixedCopy, Slot};
use crate::analysis::address::{self, Base};
use crate::analysis::alias::{Aliases, Location, Trips};
use crate::analysis::view::View;
use crate::analysis::{effects, promises};
use crate::edit::{Builder, Place};
use crate::ir::{Context, Function, Op, Touch, Type, Value, Work};

/// The slot, and the place that is to serve for it.
pub struct Bypass {
    copy: FixedCopy,
    slot: Slot,
    place: Place,
    /// The first instruction that needs the address.
    first: Value,
}

/// The slot that the copy reads is filled at the target.
pub fn plan_filling(view: View, aliases: &mut Aliases, copy: FixedCopy) -> Option<Bypass> {
    let View { func, cx, .. } = view;
    let slot = private_slot(func, cx, copy, copy.source)?;
    let span = span(func, &slot, copy, copy.source.inst, Function::previous)?;
    let target = Location::new(func, cx, copy.target.inst, copy.target.pointer, Some(copy.size)).untagged();
    let others = || slot.uses.iter().filter(|found| !copy.has(found.inst));
    let align = others().map(|found| found.align).max()?;
    let is_sure = span.iter().all(|&inst| effects::always_continues(func, cx, inst));
    let is_readable = target.address.is_readable(func, cx, copy.size, align);
    let is_writable = is_sure && (is_readable || copy.target.align >= align)
        || is_readable && may_write_early(func, cx, target.address.base, &span);
    let reads = others().any(|found| found.touch.contains(Touch::READ));
    let is_fit = is_writable
        && slot.is_filled_from(func, cx, *span.last()?, 0..slot.size.into())
        // The slot's users may write in ways that do not count for an `initializes` on the target.
        && !target.may_initialize(func, cx)
        && (!reads || may_read(func, cx, target.address.base))
        && span.iter().all(|&inst| aliases.touch(view, inst, &target, Trips::Same, Touch::ACCESS).is_empty());
    if is_fit { Bypass::new(view, copy, slot, &target, copy.target) } else { None }
}

/// The slot that the copy writes is read at the source.
pub fn plan_reading(view: View, aliases: &mut Aliases, copy: FixedCopy) -> Option<Bypass> {
    let View { func, cx, .. } = view;
    let slot = private_slot(func, cx, copy, copy.target)?;
    let others = || slot.uses.iter().filter(|found| !copy.has(found.inst));
    let align = others().map(|found| found.align).max()?;
    if others().any(|found| found.touch.contains(Touch::WRITE)) {
        return None;
    }
    let mut span = span(func, &slot, copy, copy.target.inst, Function::next)?;
    // What is passed by value has been read by the time that the callee runs.
    span.pop_if(|&mut last| {
        let by_value =
            |index| promises::argument_attributes(func, cx, last, index).any(|it| it.keyword() == "byval");
        let copied = func
            .arguments(last)
            .iter()
            .enumerate()
            .filter(|&(index, &it)| it == slot.value && by_value(index))
            .count();
        copied == others().filter(|found| found.inst == last).count()
    });
    let source = Location::new(func, cx, copy.source.inst, copy.source.pointer, Some(copy.size)).untagged();
    let is_fit = (copy.source.align >= align || source.address.is_readable(func, cx, copy.size, align))
        && span.iter().all(|&inst| !aliases.may_write(view, inst, &source, Trips::Same));
    if is_fit { Bypass::new(view, copy, slot, &source, copy.source) } else { None }
}

/// The slot of which `end` is the whole, if nothing learns its address.
fn private_slot(func: &Function, cx: &Context, copy: FixedCopy, end: End) -> Option<Slot> {
    let (value, _) = Slot::under(func, cx, end.pointer)
        .filter(|&(slot, offset)| offset == 0 && address::slot_size(func, cx, slot) == Some(copy.size))?;
    let slot = Slot::new(func, cx, value)?;
    let is_one_end = slot.uses.iter().filter(|found| copy.has(found.inst)).count() == 1;
    (is_one_end && !slot.is_merged && Touch::ACCESS.contains(slot.touch())).then_some(slot)
}

/// The instructions with effects from `start`, which is left out, as far as the last use of the slot.
fn span(
    func: &Function,
    slot: &Slot,
    copy: FixedCopy,
    start: Value,
    step: fn(&Function, Value) -> Option<Value>,
) -> Option<Vec<Value>> {
    let mut left = slot.uses.iter().filter(|found| !copy.has(found.inst)).count();
    let mut insts = successors(step(func, start), |&inst| step(func, inst)).take(Work::FAR);
    let mut span = Vec::new();
    while left > 0 {
        let inst =
            insts.find(|&inst| !func[inst].op.is_pure()).filter(|inst| !slot.markers.contains(inst))?;
        left -= slot.uses.iter().filter(|found| found.inst == inst).count();
        span.push(inst);
    }
    Some(span)
}

/// Whether nobody can tell that an object was written, if the instructions of `span` do not reach their end.
fn may_write_early(func: &Function, cx: &Context, base: Base, span: &[Value]) -> bool {
    let Base::Value(object) = base else { return false };
    let Some(attributes) = address::param_attributes(func, cx, object) else {
        return matches!(func[object].op, Op::Alloca(_));
    };
    let is_unseen =
        attributes.has("dead_on_unwind") || !span.iter().any(|&inst| effects::may_throw(func, cx, inst));
    attributes.has("byval")
        || attributes.has("noalias") && (attributes.has("writable") || attributes.has("sret")) && is_unseen
}

/// Whether the written attributes of the function let it read an object.
fn may_read(func: &Function, cx: &Context, base: Base) -> bool {
    let Some(signature) = cx.signature(func.global) else { return false };
    let permitted = cx.permitted_by(&signature.attributes);
    let allows = |attributes| (Touch::allowed_by(attributes) & permitted.arguments).contains(Touch::READ);
    match base {
        Base::Value(object) if matches!(func[object].op, Op::Alloca(_)) => true,
        Base::Value(object) if let Some(attributes) = address::param_attributes(func, cx, object) => {
            allows(attributes)
        }
        _ => permitted.other.contains(Touch::READ) && signature.params.iter().all(allows),
    }
}

impl Bypass {
    /// `None` unless the address of the other end can be had wherever that of the slot is used.
    fn new(view: View, copy: FixedCopy, slot: Slot, other: &Location, end: End) -> Option<Bypass> {
        let View { func, cx, dom } = view;
        let users = || func.users(slot.value).filter(|user| !slot.markers.contains(user));
        let first =
            users().min_by_key(|&user| (func.block_of(user).map(|it| dom.rank(it)), func.position(user)))?;
        let (pointer, offset) = match other.address.base {
            _ if dom.is_available(func, end.pointer, first) => (end.pointer, 0),
            Base::Value(base) if other.address.terms.is_empty() => (base, other.address.offset),
            _ => return None,
        };
        let is_fit = dom.is_available(func, pointer, first)
            && users().all(|user| user == first || dom.is_available(func, first, user))
            // The uses may promise that it is not null.
            && promises::null_is_invalid(func, cx, pointer)
            && slot.uses.iter().all(|found| {
                !func[found.inst].op.is_call()
                    || promises::null_is_invalid_across(func, cx, pointer, found.inst)
            });
        let place = Place { pointer, offset, align: end.align, inbounds: false };
        is_fit.then_some(Bypass { copy, slot, place, first })
    }

    pub fn apply(self, func: &mut Function, cx: &Context) {
        let Bypass { copy, slot, place, first } = self;
        let content = func[slot.value].ty.pointee().unwrap_or(Type::int(8));
        let pointer = Builder { func, cx, next: first }.pointer_to(place, content);
        slot.loosen(func);
        copy.remove(func);
        func.replace(slot.value, pointer);
    }
}
