//! Copies of a fixed size, and all that is done with the slots at their ends.

use std::ops::Range;

use crate::analysis::address::{self, Address, Base};
use crate::analysis::transfer::Transfer;
use crate::analysis::walker::{PointerUse, Role, Walker};
use crate::analysis::{clobbers, effects, promises};
use crate::edit;
use crate::ir::{Attribute, Change, Context, Function, Op, Touch, Value, Work};

/// A `memcpy` or `memmove`, or a store of what has just been loaded for it alone.
#[derive(Clone, Copy)]
pub struct FixedCopy {
    pub source: End,
    pub target: End,
    pub size: u64,
}

/// One side of a copy.
#[derive(Clone, Copy)]
pub struct End {
    pub inst: Value,
    pub pointer: Value,
    pub align: u64,
}

impl FixedCopy {
    pub fn of(func: &Function, cx: &Context, inst: Value) -> Option<FixedCopy> {
        let copy = FixedCopy::of_transfer(func, cx, inst).or_else(|| FixedCopy::of_store(func, cx, inst))?;
        let space = |end: End| func[end.pointer].ty.address_space();
        (copy.size > 0 && space(copy.source) == space(copy.target)).then_some(copy)
    }

    fn of_transfer(func: &Function, cx: &Context, inst: Value) -> Option<FixedCopy> {
        let size = Transfer::of(func, cx, inst).filter(Transfer::is_copy)?.size?;
        let end = |index: usize| End {
            inst,
            pointer: func.operands(inst)[index],
            align: Transfer::alignment(func, cx, inst, index),
        };
        Some(FixedCopy { source: end(Transfer::FROM), target: end(Transfer::TO), size })
    }

    fn of_store(func: &Function, cx: &Context, store: Value) -> Option<FixedCopy> {
        let (Op::Store, &[load, _]) = (func[store].op, func.operands(store)) else { return None };
        if func[load].op != Op::Load || func.use_count(load) != 1 {
            return None;
        }
        let mut following = func.after(load).take(Work::FEW / 2);
        following.find(|&inst| !func[inst].op.is_pure()).filter(|&next| next == store)?;
        let end = |inst: Value| {
            let (pointer, _) = address::accessed(func, inst)?;
            if !func[inst].is_simple_access() {
                return None;
            }
            Some(End { inst, pointer, align: address::alignment(func, cx, inst) })
        };
        Some(FixedCopy { source: end(load)?, target: end(store)?, size: cx.store_size(func[load].ty)? })
    }

    pub fn has(&self, inst: Value) -> bool {
        inst == self.source.inst || inst == self.target.inst
    }

    /// What computed its pointers stays.
    pub fn remove(&self, func: &mut Function) {
        func.remove(self.target.inst);
        if func.is_placed(self.source.inst) {
            func.remove(self.source.inst);
        }
    }
}

/// An `alloca` of the entry block.
pub struct Slot {
    pub value: Value,
    pub size: u64,
    pub align: u64,
    pub uses: Vec<Use>,
    /// Each speaks of all of it.
    pub markers: Vec<Value>,
    /// Whether its address reaches a `phi` or `select`.
    pub is_merged: bool,
}

/// What an instruction does through one of its pointers.
pub struct Use {
    pub inst: Value,
    pub touch: Touch,
    /// The offset and size of the bytes that it is sure to access, if it accesses no others.
    pub bytes: Option<(i64, u64)>,
    /// The alignment of the slot that it may count on.
    pub align: u64,
}

impl Slot {
    /// The slot that a pointer is a constant number of bytes into, and that number.
    pub fn under(func: &Function, cx: &Context, pointer: Value) -> Option<(Value, i64)> {
        let Address { base: Base::Value(base), offset, terms, .. } = Address::of(func, cx, pointer) else {
            return None;
        };
        let is_slot = matches!(func[base].op, Op::Alloca(_)) && func.block_of(base) == Some(func.entry());
        let is_plain = func[base].access().is_none_or(|access| access.is_simple());
        (is_slot && is_plain && terms.is_empty()).then_some((base, offset))
    }

    pub fn new(func: &Function, cx: &Context, value: Value) -> Option<Slot> {
        let (size, align) = (address::slot_size(func, cx, value)?, address::alignment(func, cx, value));
        let mut slot = Slot { value, size, align, uses: Vec::new(), markers: Vec::new(), is_merged: false };
        let mut count = 0;
        let is_known = Walker::default().all(func, cx, value, |found| {
            count += 1;
            match found.role {
                Role::Derive => {}
                Role::Merge => slot.is_merged = true,
                _ if !effects::is_lifetime_marker(func, cx, found.user) => {
                    slot.uses.push(Use::new(func, cx, found, align));
                }
                _ if clobbers::marks_slot(func, cx, found.user, value) => slot.markers.push(found.user),
                _ => return false,
            }
            count <= Work::FAR
        });
        is_known.then_some(slot)
    }

    /// What any of its uses does.
    pub fn touch(&self) -> Touch {
        self.uses.iter().fold(Touch::empty(), |all, found| all | found.touch)
    }

    /// Whether these bytes are written before any is read, from `start` to the end of that block. A byte that is
    /// not would be `undef`, and in other memory it might be poison.
    pub fn is_filled_from(&self, func: &Function, cx: &Context, start: Value, bytes: Range<i128>) -> bool {
        let follows = |inst| func.block_of(inst) == func.block_of(start) && !func.precedes(inst, start);
        let mut uses: Vec<&Use> = self.uses.iter().filter(|found| follows(found.inst)).collect();
        func.work().spend(self.uses.len());
        uses.sort_by_key(|found| func.position(found.inst));
        // Once it has escaped, if only in an earlier lifetime, other instructions may read it too.
        if self.touch().contains(Touch::CAPTURE) {
            let is_use = |inst: &Value| uses.iter().any(|found| found.inst == *inst);
            let quiet = func.after(start).take(Work::NEAR);
            let last = quiet
                .take_while(|inst| {
                    is_use(inst) || self.markers.contains(inst) || !effects::may_read(func, cx, *inst)
                })
                .last();
            uses.retain(|found| !func.precedes(last.unwrap_or(start), found.inst));
        }
        let mut written = Vec::new();
        for together in uses.chunk_by(|a, b| a.inst == b.inst) {
            match *together {
                [only] if self.is_initialized_by(func, cx, only.inst) => return true,
                [only] if only.touch == Touch::WRITE => written.extend(only.bytes),
                _ => break,
            }
        }
        written.sort_unstable();
        let extend = |end: i128, &(offset, size): &(i64, u64)| {
            if i128::from(offset) <= end { end.max(i128::from(offset) + i128::from(size)) } else { end }
        };
        written.iter().fold(bytes.start, extend) >= bytes.end
    }

    /// Whether a call promises to write all of it, and not of a copy that it takes by value.
    fn is_initialized_by(&self, func: &Function, cx: &Context, call: Value) -> bool {
        let is_whole = |attribute: &Attribute| {
            matches!(attribute, Attribute::Applied(word, ranges)
                if word == "initializes" && ranges.replace(' ', "") == format!("(0,{})", self.size))
        };
        let Some(index) = func.arguments(call).iter().position(|&argument| argument == self.value) else {
            return false;
        };
        let attributes = || promises::argument_attributes(func, cx, call, index);
        func[call].op == Op::Call
            && attributes().any(is_whole)
            && attributes().all(|it| it.keyword() != "byval")
    }

    /// Makes it ready to share memory with something else.
    pub fn loosen(&self, func: &mut Function) {
        self.markers.iter().for_each(|&marker| func.remove(marker));
        self.uses.iter().for_each(|found| edit::weaken(func, found.inst, Change::Relocated));
    }
}

impl Use {
    fn new(func: &Function, cx: &Context, found: PointerUse, align: u64) -> Use {
        let (inst, touch) = (found.user, found.touch(func, cx));
        let plain = |size: Option<u64>, align| Use { inst, touch, bytes: found.offset.zip(size), align };
        match (found.role, Transfer::of(func, cx, inst)) {
            (Role::Load | Role::Store, _) if func[inst].is_simple_access() => {
                let size = address::accessed(func, inst).and_then(|(_, ty)| cx.store_size(ty));
                plain(size, address::alignment(func, cx, inst))
            }
            (Role::Argument(index @ (Transfer::TO | Transfer::FROM)), Some(transfer)) => {
                plain(transfer.size, Transfer::alignment(func, cx, inst, index))
            }
            (Role::Compare, _) => plain(None, align),
            // Other intrinsics may say something of the object that outlasts them.
            (Role::Argument(index), _)
                if func.callee(inst).is_none_or(|it| cx.behavior(it).intrinsic.is_none()) =>
            {
                let mut attributes = promises::argument_attributes(func, cx, inst, index);
                let spoils =
                    attributes.any(|found| matches!(found.keyword(), "dead_on_return" | "dead_on_unwind"));
                Use { touch: if spoils { touch | Touch::WRITE } else { touch }, ..plain(None, align) }
            }
            _ => Use { touch: Touch::all(), ..plain(None, align) },
        }
    }
}
