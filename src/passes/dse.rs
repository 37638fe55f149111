//! `dse`: removes the writes that nothing reads, and those that change nothing.
//!
//! It terminates because each step removes an instruction.

use smallvec::SmallVec;

use super::Unit;
use super::shape::entry_slots;
use crate::analysis::address::{self, Address};
use crate::analysis::alias::{Aliases, Location, Origin, Trips};
use crate::analysis::clobbers::{self, Clobbers, Known, Markers, State};
use crate::analysis::transfer::Transfer;
use crate::analysis::view::View;
use crate::analysis::walker::{Role, Walker};
use crate::analysis::{effects, promises};
use crate::edit::remove_with_operands;
use crate::ir::{Block, Change, Constant, Context, Function, Intrinsic, Op, Value, Work};

/// How many effects the search for a reader passes. Each is also asked whether it overwrites.
const MAX_EFFECTS: usize = Work::FAR / 3;

pub fn run(unit: &mut Unit) {
    remove_unread_slots(unit);
    let Unit { func, cx, dominators: dom, cache, changes, journal, .. } = unit;
    let (mut writes, mut ends) = (Vec::new(), Vec::new());
    for inst in changes.blocks(dom).flat_map(|block| func.insts(block)) {
        match func[inst].op {
            Op::Store if func[inst].is_simple_access() => writes.push(inst),
            Op::Call if Transfer::of(func, cx, inst).is_some() => writes.push(inst),
            Op::Call if effects::intrinsic(func, cx, inst) == Some(Intrinsic::LifetimeEnd) => ends.push(inst),
            _ => {}
        }
    }
    if !writes.is_empty() {
        let view = View { func, cx, dom };
        let clobbers = cache.clobbers(view, Markers::All);
        // Each of these leaves memory as it is, so they may go together.
        let idle: Vec<Value> =
            writes.extract_if(.., |&mut write| changes_nothing(view, clobbers, write)).collect();
        for write in idle {
            if !journal.may_step() {
                return;
            }
            journal.note("dse/idle-store", || "removed a store of what is already there".into());
            remove_with_operands(func, cx, write);
        }
        for &write in writes.iter().rev() {
            if journal.may_step() && is_unread(View { func, cx, dom }, &mut clobbers.aliases, write) {
                journal.note("dse/dead-store", || "removed a write that nothing reads".into());
                remove_with_operands(func, cx, write);
            }
        }
    }
    for end in ends {
        if journal.may_step()
            && let Some(start) = start_of_empty_lifetime(func, cx, end)
        {
            journal.note("dse/empty-lifetime", || "removed a lifetime in which nothing happens".into());
            remove_with_operands(func, cx, start);
            remove_with_operands(func, cx, end);
        }
    }
}

/// Removes each slot that is only written, wherever in it, with all that writes it.
fn remove_unread_slots(Unit { func, cx, journal, .. }: &mut Unit) {
    let (mut walker, mut writes) = (Walker::default(), Vec::new());
    for slot in entry_slots(func) {
        writes.clear();
        let is_unread = func.is_placed(slot)
            && walker.all(func, cx, slot, |found| {
                if found.role != Role::Derive {
                    writes.push(found.user);
                }
                match found.role {
                    Role::Derive => true,
                    Role::Store => func[found.user].is_simple_access(),
                    Role::Argument(_) if effects::is_lifetime_marker(func, cx, found.user) => true,
                    Role::Argument(Transfer::TO) => Transfer::of(func, cx, found.user).is_some(),
                    _ => false,
                }
            });
        if is_unread && !writes.is_empty() && journal.may_step() {
            journal.note("dse/unread-slot", || {
                format!("removed the slot %{}, which nothing reads", func.name(slot))
            });
            writes.iter().for_each(|&write| remove_with_operands(func, cx, write));
        }
    }
}

/// Whether a fill repeats part of an earlier one, or a copy is from fresh memory to fresh memory. A copy of
/// fresh memory to any other must stay, for that may hold poison.
fn repeats_contents(view: View, clobbers: &mut Clobbers, to: &Location, transfer: Transfer) -> bool {
    let View { func, cx, .. } = view;
    let mut is_fresh = |location: &Location| match location.origin {
        Origin::Local(slot) if matches!(func[slot].op, Op::Alloca(_)) => {
            match clobbers.state_before(view, location, to.inst) {
                State::After(write) => {
                    write == slot
                        || effects::intrinsic(func, cx, write) == Some(Intrinsic::LifetimeStart)
                            && clobbers::marks_slot(func, cx, write, slot)
                }
                state => state == State::Entry,
            }
        }
        _ => false,
    };
    let to = &to.clone().untagged();
    if transfer.is_copy() {
        return transfer.size.is_some()
            && is_fresh(&Location::new(func, cx, to.inst, transfer.from, transfer.size).untagged())
            && is_fresh(to);
    }
    let State::After(write) = clobbers.state_before(view, to, to.inst) else { return false };
    // A write with a type could be passed over by a later load, which this fill now stops.
    Transfer::of(func, cx, write).is_some_and(|earlier| {
        !earlier.is_copy()
            && earlier.from == transfer.from
            && func[write].attachments().iter().all(|attachment| attachment.kind == "dbg")
            && Location::new(func, cx, write, earlier.to, earlier.size).position_of(to).is_some()
    })
}

fn changes_nothing(view: View, clobbers: &mut Clobbers, store: Value) -> bool {
    let View { func, cx, .. } = view;
    let value = func.operands(store)[if func[store].op == Op::Store { 0 } else { Transfer::FROM }];
    // Only a constant, or a value that is used twice, can have been stored before.
    let may_repeat = func.constant(value).is_some() || func.use_count(value) > 1;
    if func[store].op == Op::Store && !may_repeat && func[value].op != Op::Load {
        return false;
    }
    let Some(location) = written(func, cx, store) else { return false };
    // A write that changed a constant would be undefined, and any bytes will do for poison.
    let is_constant = matches!(location.origin, Origin::Global(_)) && location.is_constant(func, cx);
    if is_constant || func.constant(value).is_some_and(Constant::is_poison) {
        return !location.may_initialize(func, cx);
    } else if let Some(transfer) = Transfer::of(func, cx, store) {
        return repeats_contents(view, clobbers, &location, transfer) && !location.may_initialize(func, cx);
    }
    let is_reloaded = func[value].op == Op::Load
        && func[value].is_simple_access()
        && Address::of(func, cx, func.operands(value)[0]) == location.address;
    if !is_reloaded && !may_repeat || is_reloaded && location.may_initialize(func, cx) {
        return false;
    }
    // A store may give its bytes a new type, so an earlier write of another type still counts.
    let location = location.untagged();
    let state = clobbers.state_before(view, &location, store);
    let tag = |access: Value| func[access].attachment("tbaa");
    let gives_new_type = match state {
        _ if is_reloaded => tag(value) != tag(store),
        State::After(write) => tag(write).is_some() && tag(write) != tag(store),
        _ => false,
    };
    let is_weaker = |write: Value| {
        func[write].op == Op::Store && promises::loses(func, write, Change::Reused(Some(store)))
    };
    if gives_new_type || !is_reloaded && matches!(state, State::After(write) if is_weaker(write)) {
        return false;
    }
    // Undefined bytes are known as zeros, which is right for a load but not for a store.
    let is_plain = |constant: &Constant| constant.parts().is_empty() && !constant.ty.is_aggregate();
    let is_defined = |state| match state {
        State::After(write) if func[write].op == Op::Store => {
            func.constant(func.operands(write)[0]).is_some_and(is_plain)
        }
        State::After(write) => Transfer::of(func, cx, write).is_some_and(|transfer| !transfer.is_copy()),
        _ => false,
    };
    match clobbers::known_at(func, cx, &location, func[value].ty, state) {
        _ if is_reloaded => clobbers.state_before(view, &location, value) == state,
        Some(Known::Value(known)) => known == value,
        Some(Known::Constant(known)) => {
            func.constant(value) == Some(&known) && (known.is_undef_or_poison() || is_defined(state))
        }
        None => false,
    }
}

/// The pointer and size of what a store or transfer is sure to write.
fn destination(func: &Function, cx: &Context, inst: Value) -> Option<(Value, Option<u64>)> {
    match (func[inst].op, func.operands(inst)) {
        (Op::Store, &[value, pointer]) => Some((pointer, cx.store_size(func[value].ty))),
        _ => Transfer::of(func, cx, inst).map(|transfer| (transfer.to, transfer.size)),
    }
}

fn written(func: &Function, cx: &Context, inst: Value) -> Option<Location> {
    destination(func, cx, inst).map(|(pointer, size)| Location::new(func, cx, inst, pointer, size))
}

fn overwrites(func: &Function, cx: &Context, inst: Value, location: &Location) -> bool {
    let Some((pointer, Some(size))) = destination(func, cx, inst) else { return false };
    Some(size) >= location.size && location.position_in(&Address::of(func, cx, pointer), size).is_some()
}

/// Whether on every path from `write` its bytes are overwritten, or cease to be, before they can be read.
fn is_unread(view: View, aliases: &mut Aliases, write: Value) -> bool {
    let View { func, cx, dom } = view;
    let Some(location) = written(func, cx, write) else { return false };
    let is_own = |object: Value| match func[object].op {
        Op::Alloca(_) => true,
        _ => address::param_attributes(func, cx, object).is_some_and(|attributes| attributes.has("byval")),
    };
    // A call that does not come back may lead to a second return, after which a slot is read.
    let slot = match location.origin {
        Origin::Local(object) if is_own(object) && !cx.permissions(func.global).has_hidden_paths() => {
            Some(object)
        }
        _ => None,
    };
    // Only for a fixed place in a slot does the search follow cycles.
    let is_fixed = |value| func.block_of(value).is_none_or(|home| home == func.entry());
    let may_cycle = slot.is_some() && location.address.values().all(is_fixed);
    let trips = if may_cycle { Trips::Below(func.entry()) } else { Trips::Same };
    let (mut steps, mut queries) = (0, 0);
    let (mut seen, mut pending) = (SmallVec::<[Block; 16]>::new(), SmallVec::<[Value; 8]>::new());
    let mut following = func.next(write);
    while let Some(inst) = following.take().or_else(|| pending.pop()) {
        steps += 1;
        if steps + pending.len() > Work::FAR || queries > MAX_EFFECTS {
            return false;
        }
        let op = func[inst].op;
        if effects::is_lifetime_marker(func, cx, inst) {
            if slot.is_some_and(|slot| clobbers::marks_slot(func, cx, inst, slot)) {
                continue;
            }
        } else if !op.is_pure()
            && !matches!(op, Op::Phi | Op::Br | Op::Switch)
            && !effects::is_hint(func, cx, inst)
        {
            queries += 1;
            let is_seen_outside = slot.is_none() && !effects::always_continues(func, cx, inst);
            if is_seen_outside || aliases.may_read(view, inst, &location, trips) {
                return false;
            }
            if overwrites(func, cx, inst, &location) {
                continue;
            }
        }
        following = func.next(inst);
        let home = if op.is_terminator() { func.block_of(inst) } else { None };
        for &next in home.map_or(&[][..], |home| func.successors(home)) {
            if !may_cycle && home.is_some_and(|home| dom.goes_back(home, next)) || seen.len() > Work::FAR {
                return false;
            }
            if !seen.contains(&next) {
                seen.push(next);
                pending.extend(func.first(next));
            }
        }
    }
    true
}

/// The start of the lifetime that `end` ends, if only markers stand between them.
fn start_of_empty_lifetime(func: &Function, cx: &Context, end: Value) -> Option<Value> {
    let before = func.before(end);
    let mut markers =
        before.take(2 * Work::FEW).take_while(|&inst| effects::is_lifetime_marker(func, cx, inst));
    let start = markers.find(|&marker| func.arguments(marker) == func.arguments(end))?;
    (effects::intrinsic(func, cx, start) == Some(Intrinsic::LifetimeStart)).then_some(start)
}
