//! Makes one slot of two that a copy connects, as a register allocator coalesces a move.
//!
//! The *guest* is copied whole, to or from some bytes of the *host*. The two can share those bytes if
//! neither is written while the other may still be read, except by a copy from that other. One of them
//! may escape, once the other is done with: from then on its accesses cannot be listed. Both lose their
//! lifetime markers, so a byte that is left `undef` after one must not have been written before it.

use std::ops::Range;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::slot::{FixedCopy, Slot};
use crate::analysis::{address, effects};
use crate::edit::{self, Builder, Place};
use crate::ir::{Block, Context, Detail, Function, Intrinsic, Touch, Type, Value, Work};

/// What one instruction does to the guest and to the host's share, in that order.
#[derive(Default)]
struct Event {
    touches: [Touch; 2],
    /// Whether nothing of the old contents is left.
    kills: [bool; 2],
    /// Whether it starts a lifetime in which a byte of the share may be read before it is written.
    exposes_share: [bool; 2],
    /// The same for any byte of the slot.
    exposes_slot: [bool; 2],
    /// Whether it may write to the slot, also beyond its share.
    writes: [bool; 2],
    /// Whether it leaves the two equal.
    is_copy: bool,
}

/// Those of each block, in order.
type Events = IndexMap<Block, Vec<(Value, Event)>, FxBuildHasher>;

pub fn try_copy(func: &mut Function, cx: &Context, copy: FixedCopy) -> Option<&'static str> {
    let mut ends = [Slot::under(func, cx, copy.source.pointer)?, Slot::under(func, cx, copy.target.pointer)?];
    let is_whole = |(slot, offset)| offset == 0 && address::slot_size(func, cx, slot) == Some(copy.size);
    if !is_whole(ends[0]) {
        ends.reverse();
    }
    let [(guest, _), (host, offset)] = ends;
    if guest == host || !is_whole(ends[0]) {
        return None;
    }
    let (guest, host) = (Slot::new(func, cx, guest)?, Slot::new(func, cx, host)?);
    let end = u64::try_from(offset).ok()?.checked_add(guest.size).filter(|&end| end <= host.size)?;
    let is_seen = |slot: &Slot| slot.touch().intersects(Touch::CAPTURE | Touch::ADDRESS);
    // A guest that escapes would take the rest of the host with it.
    if is_seen(&guest) && (is_seen(&host) || host.size > guest.size)
        || !offset.unsigned_abs().is_multiple_of(guest.align)
    {
        return None;
    }
    let shares = [(&guest, 0..guest.size.into()), (&host, offset.into()..end.into())];
    let (events, copies) = events(func, cx, shares, copy);
    if ![is_undisturbed, is_done_before_escape, starts_afresh]
        .iter()
        .all(|holds| (0..2).all(|own| holds(func, &events, own)))
    {
        return None;
    }
    guest.loosen(func);
    host.loosen(func);
    copies.iter().for_each(|copy| copy.remove(func));
    move_in(func, cx, &guest, &host, offset);
    Some("memcpyopt/coalesce")
}

/// Also returns the copies between the two, of which `first` is one.
fn events(
    func: &Function,
    cx: &Context,
    shares: [(&Slot, Range<i128>); 2],
    first: FixedCopy,
) -> (Events, Vec<FixedCopy>) {
    let mut all = IndexMap::<Value, Event, FxBuildHasher>::default();
    for (own, (slot, share)) in shares.iter().enumerate() {
        for &marker in &slot.markers {
            let event = all.entry(marker).or_default();
            event.kills[own] = true;
            if effects::intrinsic(func, cx, marker) == Some(Intrinsic::LifetimeStart) {
                event.exposes_share[own] = !slot.is_filled_from(func, cx, marker, share.clone());
                event.exposes_slot[own] = !slot.is_filled_from(func, cx, marker, 0..slot.size.into());
            }
        }
        for found in &slot.uses {
            let event = all.entry(found.inst).or_default();
            event.writes[own] |= found.touch.intersects(Touch::WRITE | Touch::CAPTURE);
            let bytes =
                found.bytes.map(|(start, size)| i128::from(start)..i128::from(start) + i128::from(size));
            if bytes.as_ref().is_none_or(|bytes| bytes.start < share.end && share.start < bytes.end) {
                let escapes = found.touch.contains(Touch::CAPTURE);
                event.touches[own] |= if escapes { Touch::all() } else { found.touch & Touch::ACCESS };
                event.kills[own] |= found.touch == Touch::WRITE
                    && bytes.is_some_and(|bytes| bytes.start <= share.start && share.end <= bytes.end);
            }
        }
    }
    let places = |copy: FixedCopy| [copy.source, copy.target].map(|end| Slot::under(func, cx, end.pointer));
    let [a, b] = places(first);
    let connects = |&copy: &FixedCopy| copy.size == first.size && [[a, b], [b, a]].contains(&places(copy));
    let (mut events, mut copies) = (Events::default(), Vec::new());
    for (inst, event) in all {
        let copy = FixedCopy::of(func, cx, inst).filter(connects);
        copies.extend(copy);
        let block = func.block_of(inst).expect("every user is in a block");
        events.entry(block).or_default().push((inst, Event { is_copy: copy.is_some(), ..event }));
    }
    events.values_mut().for_each(|list| list.sort_by_key(|&(inst, _)| func.position(inst)));
    (events, copies)
}

/// Whether the other one is never written while this one may be read.
fn is_undisturbed(func: &Function, events: &Events, own: usize) -> bool {
    holds_backwards(func, events, |event, is_live| {
        let disturbs = event.touches[1 - own].contains(Touch::WRITE) && !event.is_copy;
        (!disturbs || !is_live && event.touches[own].is_empty())
            .then(|| event.touches[own].contains(Touch::READ) || is_live && !event.kills[own])
    })
}

/// Whether this one is never accessed once the other has escaped.
fn is_done_before_escape(func: &Function, events: &Events, own: usize) -> bool {
    let escapes = |event: &Event| event.touches[1 - own].contains(Touch::CAPTURE);
    !events.values().flatten().any(|(_, event)| escapes(event))
        || holds_backwards(func, events, |event, is_needed| {
            let is_needed = is_needed || !event.touches[own].is_empty();
            if is_needed && escapes(event) { None } else { Some(is_needed) }
        })
}

/// Whether nothing can have written the bytes that this one may read as `undef`.
fn starts_afresh(func: &Function, events: &Events, own: usize) -> bool {
    let never_precedes = |writes: &dyn Fn(&Event) -> bool, exposes: &dyn Fn(&Event) -> bool| {
        holds_backwards(func, events, |event, is_exposed| {
            if is_exposed && writes(event) { None } else { Some(is_exposed || exposes(event)) }
        })
    };
    never_precedes(&|event| event.writes[own], &|event| event.exposes_slot[own])
        && never_precedes(&|event| event.touches[1 - own].contains(Touch::WRITE), &|event| {
            event.exposes_share[own]
        })
}

/// Carries a flag against the flow of control, clear at first. Returns whether no `step` objects.
fn holds_backwards(func: &Function, events: &Events, step: impl Fn(&Event, bool) -> Option<bool>) -> bool {
    let mut pending: Vec<(Block, bool)> = events.keys().map(|&block| (block, false)).collect();
    let mut flagged = FxHashSet::default();
    while let Some((block, at_end)) = pending.pop() {
        let own = events.get(&block).into_iter().flatten();
        match own.rev().try_fold(at_end, |flag, (_, event)| step(event, flag)) {
            Some(true) if flagged.len() <= Work::FAR => {
                let new = func.predecessors(block).iter().filter(|&&from| flagged.insert(from));
                pending.extend(new.map(|&from| (from, true)));
            }
            Some(false) => {}
            _ => return false,
        }
    }
    true
}

fn move_in(func: &mut Function, cx: &Context, guest: &Slot, host: &Slot, offset: i64) {
    if func.precedes(guest.value, host.value) {
        func.move_before(host.value, guest.value);
    }
    if guest.align > host.align {
        func[host.value].set_detail(Detail::aligned(guest.align));
    }
    let place = Place { pointer: host.value, offset, align: guest.align, inbounds: true };
    let content = func[guest.value].ty.pointee().unwrap_or(Type::int(8));
    let pointer = Builder { func, cx, next: guest.value }.pointer_to(place, content);
    func.replace(guest.value, pointer);
    edit::remove_if_dead(func, cx, pointer);
}
