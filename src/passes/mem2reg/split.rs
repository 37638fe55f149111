//! Splits a slot into parts that are each loaded and stored whole, at one type.
//!
//! Every load or store cuts the slot at both its ends. An integer that spans several parts is taken
//! apart or put together with shifts, and a `memcpy` or `memset` becomes one access for each part.

use std::ops::Range;

use super::parts::{Leaf, MAX_LEAVES, Part, cut, leaves, parts_of, within};
use crate::analysis::address::{self, Address, Base, align_at};
use crate::analysis::transfer::Transfer;
use crate::analysis::walker::{PointerUse, Role, Walker};
use crate::analysis::{contents, effects};
use crate::edit::{Builder, Place, is_whole_bytes};
use crate::ir::{Constant, Context, Function, Intrinsic, Op, Path, Type, Value};

#[derive(Clone, Copy, PartialEq)]
enum SliceKind {
    Load(Type),
    Store(Type),
    CopyIn,
    CopyOut,
    Fill(u8),
    Begin,
    End,
}

/// One use of some bytes of the slot.
struct Slice {
    inst: Value,
    kind: SliceKind,
    bytes: Range<u64>,
}

#[derive(Default)]
pub struct Slices {
    slices: Vec<Slice>,
    /// The casts and `getelementptr`s that lead to them.
    derived: Vec<Value>,
}

impl Slices {
    /// Finds the uses of a slot. Returns whether all are understood.
    pub fn gather(&mut self, func: &Function, cx: &Context, walker: &mut Walker, slot: Value) -> bool {
        self.slices.clear();
        self.derived.clear();
        // Whatever the count, an access of the first element is undefined unless there is one.
        let first = || if let Op::Alloca(ty) = func[slot].op { cx.alloc_size(ty) } else { None };
        let size = address::slot_size(func, cx, slot).or_else(first).unwrap_or(0);
        walker.all(func, cx, slot, |found| match found.role {
            Role::Derive => {
                self.derived.push(found.user);
                true
            }
            _ => {
                let Some(slice) = Slice::of(func, cx, slot, size, found) else { return false };
                self.slices.push(slice);
                true
            }
        })
    }

    /// Whether it is only loaded and stored as the type that it was made for.
    pub fn is_whole(&self, func: &Function, slot: Value) -> bool {
        self.slices.iter().all(|slice| match slice.kind {
            SliceKind::Load(ty) | SliceKind::Store(ty) => {
                func[slot].op == Op::Alloca(ty) && slice.bytes.start == 0
            }
            kind => matches!(kind, SliceKind::Begin | SliceKind::End),
        })
    }

    /// Makes the uses of a whole slot name it directly.
    pub fn redirect(&self, func: &mut Function, slot: Value) {
        self.derived.iter().for_each(|&pointer| func.replace(pointer, slot));
    }

    /// The parts, if splitting keeps the meaning and does not grow the code.
    pub fn plan(&self, func: &Function, cx: &Context) -> Option<Vec<Part>> {
        let mut scalars = Vec::new();
        for slice in &self.slices {
            if let SliceKind::Load(ty) | SliceKind::Store(ty) = slice.kind {
                let bytes = |leaf: &Leaf| {
                    slice.bytes.start + leaf.offset..slice.bytes.start + leaf.offset + leaf.size
                };
                scalars.extend(
                    leaves(cx, ty)?
                        .iter()
                        .map(|leaf| (bytes(leaf), leaf.ty, slice.kind == SliceKind::Load(ty))),
                );
            }
        }
        let mut parts = cut(&scalars);
        let mut growth = -1 - self.derived.len() as isize;
        for (bytes, ty, is_load) in &scalars {
            let inside = within(&parts, bytes)?;
            growth += 2 * (inside.len() as isize - 1);
            let is_whole = inside.len() == 1;
            for part in &mut parts[inside] {
                let piece =
                    is_whole_bytes(*ty).then(|| Type::int(8 * (part.bytes.end - part.bytes.start) as u32));
                part.accommodate(cx, if is_whole { *ty } else { piece? })?;
                part.is_read |= is_load;
            }
        }
        for slice in self.slices.iter().filter(|slice| matches!(slice.kind, SliceKind::Load(_))) {
            if let Some(inside) = within(&parts, &slice.bytes).filter(|inside| inside.len() > 1) {
                parts[inside].iter_mut().for_each(|part| part.is_rejoined = true);
            }
        }
        for slice in self.slices.iter().filter(|slice| slice.kind == SliceKind::CopyOut) {
            let inside = within(&parts, &slice.bytes)?;
            parts[inside].iter_mut().for_each(|part| part.is_read = true);
        }
        for slice in &self.slices {
            growth += slice.growth(func, cx, &parts)?;
        }
        (growth <= 0 && self.copies_only_parts(&parts) && self.copies_no_gap(&parts)).then_some(parts)
    }

    /// A part cannot carry raw bytes from one copy to another: it would lose provenance, and spread poison.
    fn copies_only_parts(&self, parts: &[Part]) -> bool {
        let hull = |wanted: fn(SliceKind) -> bool| {
            let all = self.slices.iter().filter(|slice| wanted(slice.kind)).map(|slice| slice.bytes.clone());
            all.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or(0..0)
        };
        let out = hull(|kind| kind == SliceKind::CopyOut);
        let passing = |other: Range<u64>| out.start.max(other.start)..out.end.min(other.end);
        let filled = passing(hull(|kind| matches!(kind, SliceKind::Fill(_))));
        let held =
            |part: &Part| part.bytes.end.min(filled.end).saturating_sub(part.bytes.start.max(filled.start));
        passing(hull(|kind| kind == SliceKind::CopyIn)).is_empty()
            && (filled.is_empty() || parts.iter().map(held).sum::<u64>() == filled.end - filled.start)
    }

    /// A copy of bytes that were never written makes them `undef`. Leaving it out could leave poison there.
    fn copies_no_gap(&self, parts: &[Part]) -> bool {
        let size = |bytes: &Range<u64>| bytes.end - bytes.start;
        self.slices.iter().filter(|slice| slice.kind == SliceKind::CopyOut).all(|slice| {
            let inside = within(parts, &slice.bytes).map_or(&[][..], |inside| &parts[inside]);
            inside.iter().map(|part| size(&part.bytes)).sum::<u64>() == size(&slice.bytes)
        })
    }

    /// The stores that splitting drops because nothing reads them, with the bytes that each writes.
    pub fn unread_stores(&self, parts: &[Part]) -> impl Iterator<Item = (Value, &Range<u64>)> {
        let is_unread =
            |bytes| within(parts, bytes).is_some_and(|inside| parts[inside].iter().all(|part| !part.is_read));
        let stores = self.slices.iter().filter(|slice| matches!(slice.kind, SliceKind::Store(_)));
        stores.filter(move |slice| is_unread(&slice.bytes)).map(|slice| (slice.inst, &slice.bytes))
    }

    /// Replaces the slot by one for each part that is read. Other slots that it was copied to or from
    /// may now be split too, and join `retries`.
    pub fn split(
        &mut self,
        func: &mut Function,
        cx: &Context,
        slot: Value,
        mut parts: Vec<Part>,
        retries: &mut Vec<Value>,
    ) -> Vec<(Value, Range<u64>)> {
        for part in parts.iter_mut().filter(|part| part.is_read) {
            let like = func[slot].ty;
            let new = Builder { func, cx, next: slot }.alloca(part.ty(), like, 1);
            func.name_after(new, slot);
            part.slot = Some(new);
        }
        for slice in &self.slices {
            slice.rewrite(&mut Builder { func, cx, next: slice.inst }, &parts, retries);
            func.remove(slice.inst);
        }
        self.derived.iter().for_each(|&pointer| func.remove(pointer));
        func.remove(slot);
        parts.iter().filter_map(|part| Some((part.slot?, part.bytes.clone()))).collect()
    }
}

impl Slice {
    fn of(func: &Function, cx: &Context, slot: Value, slot_size: u64, found: PointerUse) -> Option<Slice> {
        let PointerUse { user: inst, role, offset } = found;
        let start = u64::try_from(offset?).ok()?;
        let (kind, size) = match role {
            Role::Load | Role::Store if func[inst].access().is_none_or(|access| !access.volatile) => {
                let (_, ty) = address::accessed(func, inst)?;
                let size = cx.store_size(ty).or((func[slot].op == Op::Alloca(ty)).then_some(0))?;
                (if role == Role::Load { SliceKind::Load(ty) } else { SliceKind::Store(ty) }, size)
            }
            Role::Argument(index) => match effects::intrinsic(func, cx, inst)? {
                Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd
                    if index + 1 != func.arguments(inst).len() =>
                {
                    return None;
                }
                Intrinsic::LifetimeStart if start == 0 && effects::marks_whole(func, inst, slot_size) => {
                    (SliceKind::Begin, slot_size)
                }
                Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd => (SliceKind::End, 0),
                _ => {
                    let transfer = Transfer::of(func, cx, inst)?;
                    let kind = match index {
                        Transfer::TO if transfer.is_copy() => SliceKind::CopyIn,
                        Transfer::TO => SliceKind::Fill(func.int(transfer.from)?.unsigned() as u8),
                        Transfer::FROM => SliceKind::CopyOut,
                        _ => return None,
                    };
                    let is_own = |pointer| Address::of(func, cx, pointer).base == Base::Value(slot);
                    if kind == SliceKind::CopyOut && is_own(transfer.to) {
                        return None;
                    }
                    (kind, transfer.size?)
                }
            },
            _ => return None,
        };
        let end = start.checked_add(size).filter(|&end| end <= slot_size)?;
        Some(Slice { inst, kind, bytes: start..end })
    }

    /// How many instructions rewriting it adds, if it can be rewritten.
    fn growth(&self, func: &Function, cx: &Context, parts: &[Part]) -> Option<isize> {
        if let SliceKind::Begin | SliceKind::End = self.kind {
            return Some(0);
        }
        let mut inside = parts[within(parts, &self.bytes)?].iter().filter(|part| part.is_read);
        let count = inside.clone().count() as isize;
        match self.kind {
            SliceKind::Fill(byte) => {
                inside.all(|part| contents::repeated(cx, byte, part.ty()).is_some()).then_some(-1)
            }
            SliceKind::CopyIn | SliceKind::CopyOut => {
                // Accesses of another slot are likely to go in their turn.
                let each = if other_slot(func, cx, self).is_some() { 1 } else { 2 };
                let permissions = cx.permissions(func.global);
                inside
                    .all(|part| !part.is_punned && part.is_copyable(cx) && permissions.may_carry(part.ty()))
                    .then_some((each * count - 2).max(-1))
            }
            _ => Some(-1),
        }
    }

    fn rewrite(&self, builder: &mut Builder, parts: &[Part], retries: &mut Vec<Value>) {
        let (inst, start, cx) = (self.inst, self.bytes.start, builder.cx);
        let inside = within(parts, &self.bytes).map_or(&[][..], |inside| &parts[inside]);
        let live = inside.iter().filter_map(|part| Some((part, part.place()?)));
        match self.kind {
            SliceKind::Load(ty) => {
                let mut whole = builder.func.intern(Constant::poison(ty));
                for leaf in leaves(cx, ty).into_iter().flatten() {
                    let value = read(builder, parts, start, &leaf);
                    whole = match leaf.path.is_empty() {
                        true => value,
                        false => builder.create(Op::InsertValue(Path::new(leaf.path)), ty, &[whole, value]),
                    };
                }
                builder.func.replace_all_uses(inst, whole);
            }
            SliceKind::Store(ty) => {
                let mut whole = builder.func.operands(inst)[0];
                let is_assembled = is_assembled(builder.func, whole);
                if !is_assembled {
                    whole = freeze_if_rejoined(builder, inside, whole);
                }
                for leaf in leaves(cx, ty).into_iter().flatten() {
                    let mut value = whole;
                    if !leaf.path.is_empty() {
                        value =
                            builder.create(Op::ExtractValue(Path::new(leaf.path.clone())), leaf.ty, &[value]);
                    }
                    if is_assembled {
                        value = freeze_if_rejoined(builder, parts_of(parts, start, &leaf), value);
                    }
                    write(builder, parts, start, &leaf, value);
                }
            }
            SliceKind::CopyIn | SliceKind::CopyOut => {
                retries.extend(other_slot(builder.func, cx, self));
                let argument = self.other_end();
                let (pointer, align) = (
                    builder.func.operands(inst)[argument],
                    Transfer::alignment(builder.func, cx, inst, argument),
                );
                for (part, own) in live {
                    let offset = (part.bytes.start - start) as i64;
                    let other = Place { pointer, offset, align: align_at(align, offset), inbounds: true };
                    let (from, to) = if self.kind == SliceKind::CopyIn { (other, own) } else { (own, other) };
                    let value = builder.load(from, part.ty());
                    builder.store(to, value);
                }
            }
            SliceKind::Fill(_) | SliceKind::Begin => {
                for (part, own) in live {
                    let filled = if let SliceKind::Fill(byte) = self.kind {
                        contents::repeated(cx, byte, part.ty())
                    } else {
                        None
                    };
                    let value = builder.func.intern(filled.unwrap_or(Constant::undef(part.ty())));
                    builder.store(own, value);
                }
            }
            SliceKind::End => {}
        }
    }

    fn other_end(&self) -> usize {
        if self.kind == SliceKind::CopyIn { Transfer::FROM } else { Transfer::TO }
    }
}

/// The slot at the other end of a copy.
fn other_slot(func: &Function, cx: &Context, copy: &Slice) -> Option<Value> {
    address::entry_slot(func, cx, func.operands(copy.inst)[copy.other_end()])
}

fn read(builder: &mut Builder, parts: &[Part], start: u64, leaf: &Leaf) -> Value {
    let (inside, mut whole) = (parts_of(parts, start, leaf), None);
    for part in inside {
        let value = builder.load(part.place().expect("a part that is read has a slot"), part.ty());
        if inside.len() == 1 {
            return builder.convert(value, leaf.ty);
        }
        let bits = builder.convert(value, Type::int(8 * (part.bytes.end - part.bytes.start) as u32));
        let bits = builder.widen(bits, part.bytes.start - inside[0].bytes.start, leaf.ty);
        whole = Some(whole.map_or(bits, |low| builder.create(Op::Or, leaf.ty, &[low, bits])));
    }
    whole.expect("a scalar has a part")
}

/// Whether it is a constant with scalars put in one by one, so that no `undef` ties one to another.
fn is_assembled(func: &Function, value: Value) -> bool {
    let inner = |&value: &Value| match (func[value].op, func.operands(value)) {
        (Op::InsertValue(_), &[rest, element]) if !func[element].ty.is_aggregate() => Some(rest),
        _ => None,
    };
    std::iter::successors(Some(value), inner).take(MAX_LEAVES + 1).any(|value| func.constant(value).is_some())
}

/// Pieces of a value that may be `undef` need not fit together again.
fn freeze_if_rejoined(builder: &mut Builder, inside: &[Part], value: Value) -> Value {
    if inside.iter().filter(|part| part.is_rejoined).count() < 2 || builder.func.constant(value).is_some() {
        return value;
    }
    let ty = builder.func[value].ty;
    builder.create(Op::Freeze, ty, &[value])
}

fn write(builder: &mut Builder, parts: &[Part], start: u64, leaf: &Leaf, value: Value) {
    let inside = parts_of(parts, start, leaf);
    for (part, place) in inside.iter().filter_map(|part| Some((part, part.place()?))) {
        let Range { start, end } = part.bytes;
        let piece = if inside.len() == 1 {
            value
        } else {
            builder.extract(value, start - inside[0].bytes.start, end - start)
        };
        let piece = builder.convert(piece, part.ty());
        builder.store(place, piece);
    }
}
