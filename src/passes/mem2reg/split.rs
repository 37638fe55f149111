//! Splits a slot into parts that are each loaded and stored whole, at one type.
//!
//! Every load or store cuts the slot at both its ends. An integer that spans several parts is taken
//! apart or put together with shifts, and a `memcpy` or `memset` becomes one access for each part.

use std::ops::Range;

use smallvec::SmallVec;

use crate::analysis::address::{self, Address, Base, align_at};
use crate::analysis::transfer::Transfer;
use crate::analysis::walker::{PointerUse, Role, Walker};
use crate::analysis::{contents, effects};
use crate::edit::{Builder, Place, is_convertible, is_whole_bytes};
use crate::ir::{Constant, Context, Function, Intrinsic, Op, Path, Type, Value};

/// The most scalars in an aggregate that is loaded or stored as one.
const MAX_LEAVES: usize = 16;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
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
    kind: Kind,
    bytes: Range<u64>,
}

pub struct Part {
    bytes: Range<u64>,
    ty: Option<Type>,
    is_read: bool,
    /// Whether one load reads both it and other parts.
    is_rejoined: bool,
    /// Whether it is accessed both as a pointer and as a number.
    is_punned: bool,
    /// Whether it is accessed as a float or vector, which no one cast makes a pointer of.
    is_float: bool,
    slot: Option<Value>,
}

/// A scalar or vector inside a type.
struct Leaf {
    offset: u64,
    size: u64,
    ty: Type,
    path: Vec<u32>,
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
            _ => Slice::of(func, cx, slot, size, found).map(|slice| self.slices.push(slice)).is_some(),
        })
    }

    /// Whether it is only loaded and stored as the type that it was made for.
    pub fn is_whole(&self, func: &Function, slot: Value) -> bool {
        self.slices.iter().all(|slice| match slice.kind {
            Kind::Load(ty) | Kind::Store(ty) => func[slot].op == Op::Alloca(ty) && slice.bytes.start == 0,
            kind => matches!(kind, Kind::Begin | Kind::End),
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
            if let Kind::Load(ty) | Kind::Store(ty) = slice.kind {
                let bytes = |leaf: &Leaf| {
                    slice.bytes.start + leaf.offset..slice.bytes.start + leaf.offset + leaf.size
                };
                scalars.extend(
                    leaves(cx, ty)?.iter().map(|leaf| (bytes(leaf), leaf.ty, slice.kind == Kind::Load(ty))),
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
        for slice in self.slices.iter().filter(|slice| matches!(slice.kind, Kind::Load(_))) {
            if let Some(inside) = within(&parts, &slice.bytes).filter(|inside| inside.len() > 1) {
                parts[inside].iter_mut().for_each(|part| part.is_rejoined = true);
            }
        }
        for slice in self.slices.iter().filter(|slice| slice.kind == Kind::CopyOut) {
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
        let hull = |wanted: fn(Kind) -> bool| {
            let all = self.slices.iter().filter(|slice| wanted(slice.kind)).map(|slice| slice.bytes.clone());
            all.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or(0..0)
        };
        let out = hull(|kind| kind == Kind::CopyOut);
        let passing = |other: Range<u64>| out.start.max(other.start)..out.end.min(other.end);
        let filled = passing(hull(|kind| matches!(kind, Kind::Fill(_))));
        let held =
            |part: &Part| part.bytes.end.min(filled.end).saturating_sub(part.bytes.start.max(filled.start));
        passing(hull(|kind| kind == Kind::CopyIn)).is_empty()
            && (filled.is_empty() || parts.iter().map(held).sum::<u64>() == filled.end - filled.start)
    }

    /// A copy of bytes that were never written makes them `undef`. Leaving it out could leave poison there.
    fn copies_no_gap(&self, parts: &[Part]) -> bool {
        let size = |bytes: &Range<u64>| bytes.end - bytes.start;
        self.slices.iter().filter(|slice| slice.kind == Kind::CopyOut).all(|slice| {
            let inside = within(parts, &slice.bytes).map_or(&[][..], |inside| &parts[inside]);
            inside.iter().map(|part| size(&part.bytes)).sum::<u64>() == size(&slice.bytes)
        })
    }

    /// The stores that splitting drops because nothing reads them, with the bytes that each writes.
    pub fn unread_stores(&self, parts: &[Part]) -> impl Iterator<Item = (Value, &Range<u64>)> {
        let is_unread =
            |bytes| within(parts, bytes).is_some_and(|inside| parts[inside].iter().all(|part| !part.is_read));
        let stores = self.slices.iter().filter(|slice| matches!(slice.kind, Kind::Store(_)));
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
                (if role == Role::Load { Kind::Load(ty) } else { Kind::Store(ty) }, size)
            }
            Role::Argument(index) => match effects::intrinsic(func, cx, inst)? {
                Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd
                    if index + 1 != func.arguments(inst).len() =>
                {
                    return None;
                }
                Intrinsic::LifetimeStart if start == 0 && effects::marks_whole(func, inst, slot_size) => {
                    (Kind::Begin, slot_size)
                }
                Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd => (Kind::End, 0),
                _ => {
                    let transfer = Transfer::of(func, cx, inst)?;
                    let kind = match index {
                        Transfer::TO if transfer.is_copy() => Kind::CopyIn,
                        Transfer::TO => Kind::Fill(func.int(transfer.from)?.unsigned() as u8),
                        Transfer::FROM => Kind::CopyOut,
                        _ => return None,
                    };
                    let is_own = |pointer| Address::of(func, cx, pointer).base == Base::Value(slot);
                    let is_plain = kind != Kind::CopyOut || !is_own(transfer.to);
                    if !is_plain {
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
        if let Kind::Begin | Kind::End = self.kind {
            return Some(0);
        }
        let mut inside = parts[within(parts, &self.bytes)?].iter().filter(|part| part.is_read);
        let count = inside.clone().count() as isize;
        match self.kind {
            Kind::Fill(byte) => {
                inside.all(|part| contents::repeated(cx, byte, part.ty()).is_some()).then_some(-1)
            }
            Kind::CopyIn | Kind::CopyOut => {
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
            Kind::Load(ty) => {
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
            Kind::Store(ty) => {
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
            Kind::CopyIn | Kind::CopyOut => {
                retries.extend(other_slot(builder.func, cx, self));
                let argument = self.other_end();
                let (pointer, align) = (
                    builder.func.operands(inst)[argument],
                    Transfer::alignment(builder.func, cx, inst, argument),
                );
                for (part, own) in live {
                    let offset = (part.bytes.start - start) as i64;
                    let other = Place { pointer, offset, align: align_at(align, offset), inbounds: true };
                    let (from, to) = if self.kind == Kind::CopyIn { (other, own) } else { (own, other) };
                    let value = builder.load(from, part.ty());
                    builder.store(to, value);
                }
            }
            Kind::Fill(_) | Kind::Begin => {
                for (part, own) in live {
                    let filled = if let Kind::Fill(byte) = self.kind {
                        contents::repeated(cx, byte, part.ty())
                    } else {
                        None
                    };
                    let value = builder.func.intern(filled.unwrap_or(Constant::undef(part.ty())));
                    builder.store(own, value);
                }
            }
            Kind::End => {}
        }
    }

    fn other_end(&self) -> usize {
        if self.kind == Kind::CopyIn { Transfer::FROM } else { Transfer::TO }
    }
}

/// The slot at the other end of a copy.
fn other_slot(func: &Function, cx: &Context, copy: &Slice) -> Option<Value> {
    address::entry_slot(func, cx, func.operands(copy.inst)[copy.other_end()])
}

impl Part {
    fn ty(&self) -> Type {
        self.ty.expect("some access gave each part its type")
    }

    fn place(&self) -> Option<Place> {
        Some(Place { pointer: self.slot?, offset: 0, align: 1, inbounds: true })
    }

    /// Whether a load or store of its type moves all the bits of its bytes.
    fn is_copyable(&self, cx: &Context) -> bool {
        cx.bit_size(self.ty()).is_some_and(|bits| bits % 8 == 0)
    }

    /// Chooses a type that holds values of `ty` too without loss: a pointer for its provenance, and
    /// the finest lanes since poison spreads through a lane.
    fn accommodate(&mut self, cx: &Context, ty: Type) -> Option<()> {
        let old = *self.ty.get_or_insert(ty);
        let lanes = |ty: Type| ty.lanes().map_or(1, |lanes| lanes.count);
        let (coarse, fine) =
            if (lanes(ty), ty.is_ptr()) > (lanes(old), old.is_ptr()) { (old, ty) } else { (ty, old) };
        self.ty = Some(fine);
        self.is_punned |= fine.is_ptr() != coarse.is_ptr();
        let is_number = |ty: Type| ty.float().is_some() || ty.is_vector();
        let is_lossless = is_convertible(cx, coarse, fine) && lanes(fine) % lanes(coarse) == 0;
        self.is_float |= is_number(ty);
        (is_lossless && !(self.is_float && fine.is_ptr())).then_some(())
    }
}

/// The runs of bytes that some scalar covers, and none starts or ends in.
fn cut(scalars: &[(Range<u64>, Type, bool)]) -> Vec<Part> {
    let mut ends: Vec<(u64, i32)> =
        scalars.iter().flat_map(|(bytes, ..)| [(bytes.start, 1), (bytes.end, -1)]).collect();
    ends.sort_unstable();
    let (mut parts, mut depth, mut start) = (Vec::new(), 0, 0);
    for (end, change) in ends {
        if depth > 0 && end > start {
            parts.push(Part {
                bytes: start..end,
                ty: None,
                is_read: false,
                is_rejoined: false,
                is_punned: false,
                is_float: false,
                slot: None,
            });
        }
        (depth, start) = (depth + change, end);
    }
    parts
}

/// The indices of the parts inside `bytes`, unless one is only partly so.
fn within(parts: &[Part], bytes: &Range<u64>) -> Option<Range<usize>> {
    let first = parts.partition_point(|part| part.bytes.end <= bytes.start);
    let last = parts.partition_point(|part| part.bytes.start < bytes.end).max(first);
    let is_clean =
        first == last || parts[first].bytes.start >= bytes.start && parts[last - 1].bytes.end <= bytes.end;
    is_clean.then_some(first..last)
}

fn leaves(cx: &Context, ty: Type) -> Option<SmallVec<[Leaf; 1]>> {
    let mut leaves = SmallVec::new();
    let mut pending = SmallVec::<[_; 1]>::from_buf([(0, ty, Vec::new())]);
    for _ in 0..4 * MAX_LEAVES {
        let Some((offset, ty, path)) = pending.pop() else { break };
        if !ty.is_aggregate() {
            leaves.push(Leaf { offset, size: cx.store_size(ty)?, ty, path });
            continue;
        }
        for (index, (at, element)) in contents::elements(cx, ty)?.into_iter().enumerate().rev() {
            pending.push((offset + at, element, [&path[..], &[index as u32]].concat()));
        }
    }
    (pending.is_empty() && (1..=MAX_LEAVES).contains(&leaves.len())).then_some(leaves)
}

fn parts_of<'a>(parts: &'a [Part], start: u64, leaf: &Leaf) -> &'a [Part] {
    let first = start + leaf.offset;
    &parts[within(parts, &(first..first + leaf.size)).expect("every scalar cuts at its ends")]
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
