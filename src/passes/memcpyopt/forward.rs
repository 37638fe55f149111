//! Gives a copy the bytes that its source was written with, so that the source may die.

use std::iter::successors;

use crate::analysis::address::{self, Address};
use crate::analysis::alias::{Aliases, Location, Trips};
use crate::analysis::clobbers::{self, Known, State};
use crate::analysis::dominators::Dominators;
use crate::analysis::transfer::Transfer;
use crate::analysis::view::View;
use crate::analysis::walker::{Role, Walker};
use crate::analysis::{effects, promises};
use crate::edit::{self, Builder, Place};
use crate::ir::{Attributes, Change, Context, Function, Intrinsic, Op, Touch, Type, Value, Work};
use crate::passes::Unit;

pub fn run(Unit { func, cx, dominators: dom, cache, changes, journal, .. }: &mut Unit) {
    let calls: Vec<Value> =
        changes.insts(func, dom).filter(|&inst| Transfer::of(func, cx, inst).is_some()).collect();
    let (aliases, mut walker) = (cache.aliases(func), Walker::default());
    for call in calls {
        if !journal.may_step() {
            return;
        }
        let Some(transfer) = Transfer::of(func, cx, call) else { continue };
        let is_idle = transfer.size == Some(0)
            || transfer.is_copy() && is_same_address(func, cx, transfer.to, transfer.from);
        let step = if is_idle {
            func.remove(call);
            Some("memcpyopt/idle")
        } else if let Some(value) = small_constant(func, cx, call, transfer) {
            replace_by_store(func, cx, call, value);
            Some("memcpyopt/store")
        } else if transfer.is_copy() {
            share_constant(func, cx, dom, &mut walker, call, transfer).or_else(|| {
                last_write(View { func, cx, dom }, aliases, call, transfer)
                    .map(|write| forward(func, cx, call, write))
            })
        } else {
            None
        };
        if let Some(step) = step {
            journal.note(step, || "simplified a copy or fill".into());
            [transfer.to, transfer.from].into_iter().for_each(|old| edit::remove_if_dead(func, cx, old));
        }
    }
}

fn is_same_address(func: &Function, cx: &Context, a: Value, b: Value) -> bool {
    Address::of(func, cx, a) == Address::of(func, cx, b)
}

/// The integer that a fill, or a copy of a constant, writes if one store can.
fn small_constant(func: &mut Function, cx: &Context, call: Value, transfer: Transfer) -> Option<Value> {
    let ty = Type::int(8 * transfer.size.filter(|size| matches!(size, 1 | 2 | 4 | 8))? as u32);
    let written = Location::new(func, cx, call, transfer.to, transfer.size);
    match clobbers::known_at(func, cx, &written, ty, State::After(call))? {
        Known::Constant(constant) if constant.as_int().is_some() => Some(func.intern(constant)),
        _ => None,
    }
}

fn replace_by_store(func: &mut Function, cx: &Context, call: Value, value: Value) {
    let (pointer, align) =
        (func.operands(call)[Transfer::TO], Transfer::alignment(func, cx, call, Transfer::TO));
    Builder { func, cx, next: call }.store(Place { pointer, offset: 0, align, inbounds: true }, value);
    func.remove(call);
}

/// A slot that only ever holds a copy of constant memory gives way to that memory.
fn share_constant(
    func: &mut Function,
    cx: &Context,
    dom: &Dominators,
    walker: &mut Walker,
    call: Value,
    transfer: Transfer,
) -> Option<&'static str> {
    let slot = address::entry_slot(func, cx, transfer.to)
        .filter(|&slot| is_same_address(func, cx, slot, transfer.to))?;
    let source = Location::new(func, cx, call, transfer.from, transfer.size);
    // A byte that is read before the copy, or beside it, is `undef`, and that of the source might be poison.
    let is_stand_in = !func.is_placed(transfer.from)
        && transfer.size == address::slot_size(func, cx, slot)
        && source.is_constant(func, cx)
        && func[slot].ty.address_space() == func[transfer.from].ty.address_space()
        && source.address.is_readable(
            func,
            cx,
            address::slot_size(func, cx, slot)?,
            address::alignment(func, cx, slot),
        );
    let mut markers = vec![call];
    let is_only_read = is_stand_in
        && walker.all(func, cx, slot, |found| match found.role {
            Role::Argument(_) if effects::is_lifetime_marker(func, cx, found.user) => {
                markers.push(found.user);
                effects::intrinsic(func, cx, found.user) == Some(Intrinsic::LifetimeEnd)
                    || func.block_of(found.user) == func.block_of(call) && func.precedes(found.user, call)
            }
            Role::Argument(Transfer::TO) if found.user == call => true,
            Role::Merge => false,
            Role::Derive => true,
            _ => Touch::READ.contains(found.touch(func, cx)) && dom.is_available(func, call, found.user),
        });
    if !is_only_read {
        return None;
    }
    markers.into_iter().for_each(|marker| func.remove(marker));
    let ty = func[slot].ty;
    let pointer = Builder { func, cx, next: slot }.convert(transfer.from, ty);
    func.replace(slot, pointer);
    Some("memcpyopt/constant-slot")
}

/// The instructions that run before `inst`, last first, as far as there is one path.
fn history(func: &Function, inst: Value) -> impl Iterator<Item = Value> {
    let before = |&inst: &Value| {
        func.previous(inst).or_else(|| match *func.predecessors(func.block_of(inst)?) {
            [only] => func.last(only),
            _ => None,
        })
    };
    successors(before(&inst), before).take(Work::FAR).filter(|&inst| !func[inst].op.is_pure())
}

/// The store, fill or copy that wrote all that `copy` reads, if `copy` can take its bytes from the same.
fn last_write(view: View, aliases: &mut Aliases, copy: Value, transfer: Transfer) -> Option<Value> {
    let View { func, cx, .. } = view;
    let source = Location::new(func, cx, copy, transfer.from, transfer.size);
    let write = history(func, copy).find(|&inst| aliases.may_write(view, inst, &source, Trips::Same))?;
    if func[write].op == Op::Store {
        let (stored, ty) = (Location::of(func, cx, write)?, func[func.operands(write)[0]].ty);
        let is_exact =
            stored.address == source.address && stored.size.is_some() && stored.size == source.size;
        let is_fit = !ty.is_aggregate() && cx.permissions(func.global).may_carry(ty);
        return (is_exact && is_fit && func[write].is_simple_access()).then_some(write);
    }
    let first = Transfer::of(func, cx, write)?;
    if promises::blocks(func, copy, Change::Rewired) {
        return None;
    }
    let written = Location::new(func, cx, write, first.to, first.size);
    let offset = written
        .position_of(&source)
        .or((written.address == source.address && first.length == transfer.length).then_some(0))?;
    if !first.is_copy() {
        let is_plain =
            |call: Value, transfer: Transfer| !transfer.is_inline && func.operands(call).len() == 5;
        let fits = |argument: usize| {
            func[func.operands(write)[argument]].ty == func[func.operands(copy)[argument]].ty
        };
        return (fits(Transfer::TO)
            && fits(Transfer::LENGTH)
            && is_plain(write, first)
            && is_plain(copy, transfer))
        .then_some(write);
    }
    let origin = Location::new(func, cx, copy, first.from, transfer.size).untagged();
    let target = Location::new(func, cx, copy, transfer.to, transfer.size).untagged();
    let is_intact = offset == 0
        && first.kind == Intrinsic::MemCpy
        && first.from != transfer.from
        && func[first.from].ty == func[transfer.from].ty
        && history(func, copy)
            .take_while(|&inst| inst != write)
            .all(|inst| !aliases.may_write(view, inst, &origin, Trips::Same))
        && (transfer.kind == Intrinsic::MemMove
            || origin.address == target.address
            || !aliases.may_alias(view, &origin, &target, Trips::Same));
    is_intact.then_some(write)
}

fn forward(func: &mut Function, cx: &Context, copy: Value, write: Value) -> &'static str {
    let Some(first) = Transfer::of(func, cx, write) else {
        replace_by_store(func, cx, copy, func.operands(write)[0]);
        return "memcpyopt/store";
    };
    // An alignment goes with its pointer.
    let aligns = [(copy, Transfer::TO), (write, Transfer::FROM)].map(|(call, index)| {
        let given = func[call].call().and_then(|site| site.arguments[index].get("align"));
        (index, given.cloned())
    });
    edit::weaken(func, copy, Change::Rewired);
    func.set_operand(copy, Transfer::FROM, first.from);
    let model = if first.is_copy() { copy } else { write };
    let (callee, ty) =
        (*func.operands(model).last().expect("a call has a callee"), func[model].call().map(|site| site.ty));
    func.set_operand(copy, func.operands(copy).len() - 1, callee);
    if let (Some(site), Some(ty)) = (func[copy].call_mut(), ty) {
        // What the call said of memory, it said of other operands.
        (site.ty, site.attributes) = (ty, Attributes::default());
        for (index, align) in aligns {
            site.arguments[index] = align.into_iter().collect();
        }
    }
    "memcpyopt/forward"
}
