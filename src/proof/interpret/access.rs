//! Stack slots, loads, stores and atomic operations.

use smallvec::SmallVec;

use super::memory::{Contents, Object};
use super::promise::Promise;
use super::value::{lane_count, lane_width, leaves, reinterpret, to_bytes};
use super::{Background, Datum, Event, Lane, Machine, Provenance, Side, Stop, Volatile};
use crate::ir::{
    Constant, ConstantKind, Detail, Flags, GlobalKind, Int, Metadata, Op, Piece, Predicate, Type, TypeKind,
    Value, ValueData,
};

const MAX_SLOT: u64 = 1 << 26;

/// An access whose metadata promises that it overlaps certain others never.
pub(super) struct Tagged<'a> {
    place: Place,
    size: u64,
    writes: bool,
    inst: &'a ValueData,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Place {
    pub object: Provenance,
    pub offset: u64,
}

/// Objects.
impl<'a> Machine<'a> {
    /// Looks at an object of either kind.
    pub fn inspect<T>(&self, object: Provenance, look: impl FnOnce(&Object) -> T) -> Option<T> {
        match object {
            Provenance::Outer(index) => Some(look(&self.world.object(index))),
            Provenance::Local(index) => Some(look(&self.slots[index as usize].0)),
            Provenance::None | Provenance::Any => None,
        }
    }

    pub fn contents(&mut self, object: Provenance) -> &mut Contents {
        match object {
            Provenance::Local(index) => &mut self.slots[index as usize].1,
            Provenance::Outer(index) => {
                for missing in self.outer.len() as u32..=index {
                    self.outer.push(Contents::new(&self.world.object(missing)));
                }
                &mut self.outer[index as usize]
            }
            Provenance::None | Provenance::Any => unreachable!("only located pointers have contents"),
        }
    }

    /// The object that `pointer` belongs to, which for one made from an integer goes by `size` bytes there.
    pub fn owner(&self, pointer: Lane, size: u64) -> Provenance {
        if pointer.provenance != Provenance::Any {
            return pointer.provenance;
        }
        let slots = (0..self.slots.len() as u32).map(Provenance::Local);
        let holds = |&object: &Provenance| {
            self.inspect(object, |object| object.offset_of(pointer.bits, size).is_some()) == Some(true)
        };
        slots
            .chain((0..self.world.object_count()).map(Provenance::Outer))
            .find(holds)
            .unwrap_or(Provenance::Any)
    }

    /// Where `size` bytes at `pointer` are.
    pub fn locate(&self, pointer: Lane, size: u64) -> Result<Place, Stop> {
        let address =
            pointer.defined().ok_or(Stop::Undefined("an access through an undef or poison pointer"))?;
        let object = self.owner(pointer, size);
        match self.inspect(object, |object| object.offset_of(address, size)) {
            Some(Some(offset)) => Ok(Place { object, offset }),
            Some(None) => Err(Stop::Undefined("an access outside the object that the pointer belongs to")),
            None => Err(Stop::Undefined("an access through a null or dangling pointer")),
        }
    }

    /// A new stack slot, aligned no better than it must be.
    pub(super) fn push_slot(&mut self, size: u64, align: u64, ty: Type) -> Result<Lane, Stop> {
        let width = lane_width(self.cx(), ty)?;
        let quarter = (1u128 << (width - 1)) >> 1;
        let start = self.slots.last().map_or(0, |(last, _)| last.address + u128::from(last.size) + 16);
        let address = start.max(quarter).next_multiple_of(2 * u128::from(align)) + u128::from(align);
        if size > MAX_SLOT || address + u128::from(size) >= 2 * quarter {
            return Err(Stop::Unsupported("a very large stack slot"));
        }
        let object = Object { address, private: true, ..Object::new(size, Background::Undef) };
        let contents = Contents::new(&object);
        self.slots.push((object, contents));
        Ok(Lane::pointer(Int::new(width, address), Provenance::Local(self.slots.len() as u32 - 1)))
    }

    pub(super) fn alloca(&mut self, inst: Value, content: Type) -> Result<Datum, Stop> {
        let func = self.func();
        let count = match func.operands(inst) {
            &[count] => self.definite(count, "an `alloca` of undef or poison size")?.unsigned(),
            _ => 1,
        };
        let each = self.cx().alloc_size(content).ok_or(Stop::Unsupported("a stack slot of no fixed size"))?;
        let size = u64::try_from(count.saturating_mul(each.into())).unwrap_or(u64::MAX);
        // Without an alignment, the target's preferred one holds.
        let align = func[inst].access().and_then(|access| access.align).map(|log| 1 << log);
        let align = align.unwrap_or(self.cx().abi_align(content).unwrap_or(1).max(16));
        let pointer = self.push_slot(size, align, func[inst].ty)?;
        let starts =
            |user| func.callee(user).is_some_and(|g| self.program.name(g).starts_with("llvm.lifetime.start"));
        let dormant = self.side == Side::Source
            && func
                .users(inst)
                .any(|user| starts(user) || func[user].op.is_pure() && func.users(user).any(starts));
        self.contents(pointer.provenance).alive = !dormant;
        Ok([pointer].into())
    }
}

/// Bytes.
impl<'a> Machine<'a> {
    pub fn read_byte(&mut self, object: Provenance, offset: u64) -> Result<Lane, Stop> {
        let contents = self.contents(object);
        if !contents.alive {
            return Ok(Lane::poison(8));
        }
        contents.written.get(offset).map_or_else(|| self.background_byte(object, offset), Ok)
    }

    pub(super) fn background_byte(&mut self, object: Provenance, offset: u64) -> Result<Lane, Stop> {
        match self.contents(object).background {
            Background::Undef => Ok(Lane::undef(8)),
            Background::Zero => Ok(Lane::new(Int::zero(8))),
            Background::Arbitrary(key) => Ok(self.world.byte(key, offset)),
            Background::Initializer => {
                let global =
                    self.inspect(object, |object| self.program.global(object.name.as_ref()?)).flatten();
                let initializer = global.and_then(|global| match &self.cx().globals[global].kind {
                    GlobalKind::Variable(variable) => variable.initializer.as_ref(),
                    _ => None,
                });
                self.constant_byte(
                    initializer.ok_or(Stop::Unsupported("a global that only one side defines"))?,
                    offset,
                )
            }
        }
    }

    /// Padding is undef in LLVM, and zero in practice, so each side gets the one that is safe for it.
    fn padding(&self, width: u32) -> Lane {
        if self.side == Side::Source { Lane::undef(width) } else { Lane::new(Int::zero(width)) }
    }

    fn constant_byte(&mut self, mut constant: &Constant, mut offset: u64) -> Result<Lane, Stop> {
        let cx = self.cx();
        loop {
            let parts = match &constant.kind {
                ConstantKind::Null => return Ok(Lane::new(Int::zero(8))),
                ConstantKind::Undef => return Ok(Lane::undef(8)),
                ConstantKind::Poison => return Ok(Lane::poison(8)),
                ConstantKind::Bytes(bytes) => {
                    let byte = bytes.get(offset as usize);
                    return Ok(byte.map_or(self.padding(8), |&byte| Lane::new(Int::new(8, byte.into()))));
                }
                ConstantKind::Aggregate(parts) if !constant.ty.is_vector() => parts,
                _ => {
                    let value = self.constant(constant)?;
                    let bytes = to_bytes(cx, &value, |width| self.padding(width));
                    return Ok(bytes.get(offset as usize).copied().unwrap_or(self.padding(8)));
                }
            };
            let (index, start) = match *constant.ty.kind() {
                TypeKind::Array { element, .. } => {
                    let stride = cx.alloc_size(element).unwrap_or(0).max(1);
                    ((offset / stride) as usize, offset - offset % stride)
                }
                _ => {
                    let starts =
                        (0..parts.len()).filter_map(|at| Some((at, cx.field_offset(constant.ty, at)?)));
                    starts.take_while(|&(_, start)| start <= offset).last().unwrap_or((0, 0))
                }
            };
            let Some(part) = parts.get(index) else { return Ok(self.padding(8)) };
            (constant, offset) = (part, offset - start);
        }
    }

    pub(super) fn write_bytes(&mut self, place: Place, bytes: &[Lane]) -> Result<(), Stop> {
        if self.inspect(place.object, |object| object.constant) == Some(true) {
            return Err(Stop::Undefined("a store to a constant"));
        }
        if !self.contents(place.object).alive {
            return Err(Stop::Undefined("a store to a dead stack slot"));
        }
        self.writes += 1;
        for (offset, &byte) in (place.offset..).zip(bytes) {
            if !matches!(byte.provenance, Provenance::None | Provenance::Any) {
                self.contents(byte.provenance).stored = true;
            }
            self.contents(place.object).written.set(offset, byte);
        }
        self.contents(place.object).changed = true;
        Ok(())
    }

    /// Checks an access by `inst`, and records what it promises.
    pub(super) fn reach(
        &mut self,
        inst: Value,
        pointer: Lane,
        size: u64,
        writes: bool,
    ) -> Result<Place, Stop> {
        let data = &self.func()[inst];
        let place = self.locate(pointer, size)?;
        let atomic = data.op != Op::Call && data.access().is_none_or(|access| access.special.is_some());
        let constant_tag =
            data.attachment("tbaa").and_then(|tag| self.cx().tuple(tag)).is_some_and(|tag| tag.len() > 3);
        let contents = self.contents(place.object);
        contents.released &= atomic;
        contents.invariant |=
            constant_tag || data.attachments.iter().any(|found| found.kind.starts_with("invariant"));
        if self.side == Side::Source && has_alias_metadata(data) {
            self.tagged.push(Tagged { place, size, writes, inst: data });
        }
        Ok(place)
    }

    /// Whether the run may have broken a promise about aliasing, which would be undefined behaviour.
    pub(super) fn may_have_aliased(&self) -> bool {
        let tag = |inst: &'a ValueData| -> Option<&'a Metadata> {
            inst.attachment("tbaa").or(inst.attachment("tbaa.struct"))
        };
        let clash = |a: &Tagged<'a>, b: &Tagged<'a>| {
            let overlap =
                a.place.offset < b.place.offset + b.size && b.place.offset < a.place.offset + a.size;
            let typed_apart = tag(a.inst).zip(tag(b.inst)).is_some_and(|(a, b)| a != b);
            let scoped_apart =
                a.inst.attachment("noalias").is_some() && b.inst.attachment("alias.scope").is_some();
            a.place.object == b.place.object
                && overlap
                && (a.writes || b.writes)
                && (typed_apart || scoped_apart)
        };
        let mut contents = self.outer.iter().chain(self.slots.iter().map(|(_, contents)| contents));
        contents.any(|contents| contents.invariant && contents.changed)
            || self.tagged.iter().any(|a| self.tagged.iter().any(|b| clash(a, b)))
    }
}

pub(super) fn has_alias_metadata(inst: &ValueData) -> bool {
    inst.attachments
        .iter()
        .any(|found| matches!(&*found.kind, "tbaa" | "tbaa.struct" | "noalias" | "alias.scope"))
}

/// Typed accesses.
impl<'a> Machine<'a> {
    fn size_of(&self, ty: Type) -> Result<u64, Stop> {
        self.cx().store_size(ty).ok_or(Stop::Unsupported("an access of no fixed size"))
    }

    fn read(&mut self, place: Place, ty: Type, promise: &Promise) -> Result<Datum, Stop> {
        let contents = self.contents(place.object);
        if let (Background::Arbitrary(key), None) = (contents.background, contents.written.get(place.offset))
        {
            self.world.prepare(key, place.offset, ty, promise)?;
        }
        let mut value = Datum::new();
        for (leaf, within) in leaves(self.cx(), ty)? {
            let start = place.offset + within;
            let bytes =
                (start..start + self.size_of(leaf)?).map(|offset| self.read_byte(place.object, offset));
            let mut bytes = bytes.collect::<Result<SmallVec<[Lane; 8]>, _>>()?;
            let has_local = |lanes: &[Lane]| lanes.iter().any(|lane| lane.is_local());
            let (had_local, lanes) = (has_local(&bytes), reinterpret(self.cx(), &mut bytes, leaf)?);
            if had_local && !has_local(&lanes) {
                self.doubt("part of the address of a stack slot is loaded");
            }
            value.extend(lanes);
        }
        Ok(value)
    }

    /// The bytes of a value in memory.
    fn image(&self, ty: Type, mut value: &[Lane]) -> Result<SmallVec<[Lane; 8]>, Stop> {
        let mut bytes = SmallVec::new();
        for (leaf, within) in leaves(self.cx(), ty)? {
            let lanes = value.split_off(..lane_count(leaf)).unwrap_or_default();
            bytes.resize(within as usize, self.padding(8));
            bytes.extend(to_bytes(self.cx(), lanes, |width| self.padding(width)));
        }
        bytes.resize(self.size_of(ty)? as usize, self.padding(8));
        Ok(bytes)
    }

    /// Runs a `load`, `store`, `atomicrmw`, `cmpxchg` or `fence`, which others may observe.
    pub(super) fn access(&mut self, inst: Value) -> Result<(Datum, Option<Event>), Stop> {
        let (func, cx) = (self.func(), self.cx());
        let (data, operands) = (&func[inst], func.operands(inst));
        let has = |word| keywords(data).any(|found| found == word);
        let (acquire, release) = (has("acquire"), has("release"));
        let both = has("acq_rel") || has("seq_cst");
        let acquire = (acquire || both) && data.op != Op::Store;
        let release = (release || both) && data.op != Op::Load;
        let (pointer, ty) = match data.op {
            Op::Fence => return Ok((Datum::new(), Some(Event::Fence { acquire, release }))),
            Op::Load => (operands[0], data.ty),
            Op::Store => (operands[1], func[operands[0]].ty),
            _ => (operands[0], func[operands[1]].ty),
        };
        let (pointer, size) = (self.scalar(pointer)?, self.size_of(ty)?);
        let place = self.reach(inst, pointer, size, data.op != Op::Load)?;
        let align = match data.access() {
            Some(access) => access.align.map(|log| 1 << log).or(cx.abi_align(ty)),
            None => {
                keywords(data).skip_while(|&word| word != "align").nth(1).and_then(|align| align.parse().ok())
            }
        };
        self.check_alignment(pointer, align.unwrap_or(size))?;

        let (result, stored) = match data.op {
            Op::Load => {
                let promise = Promise::default().with_metadata(cx, data);
                let mut value = self.read(place, ty, &promise)?;
                self.hold_to(&promise, ty, &mut value)?;
                (value, None)
            }
            Op::Store => (Datum::new(), Some(self.operand(operands[0])?)),
            _ => {
                let old = self.read(place, ty, &Promise::default())?;
                self.update(inst, ty, old)?
            }
        };
        let bytes = stored.map_or(Ok(SmallVec::new()), |value| self.image(ty, &value))?;
        if !bytes.is_empty() {
            self.write_bytes(place, &bytes)?;
        }

        let volatile = has("volatile") || data.access().is_some_and(|access| access.volatile);
        let volatile = volatile.then(|| Volatile { pointer, size, stored: bytes.into_vec() });
        // Nothing synchronizes through a variable that no thread writes.
        let is_fixed =
            self.inspect(place.object, |o| o.constant || o.steady && o.background == Background::Initializer);
        let visible = self.contents(place.object).shared && is_fixed == Some(false);
        let (acquire, release) = (acquire && visible, release && visible);
        let observed = volatile.is_some() || acquire || release;
        Ok((result, observed.then_some(Event::Access { volatile, acquire, release })))
    }

    pub(super) fn check_alignment(&mut self, pointer: Lane, align: u64) -> Result<(), Stop> {
        let aligned = pointer.bits.unsigned().is_multiple_of(align.max(1).into());
        // A slot that happens to be aligned well enough could as well be placed where it is not.
        let assured = |object: &Object| object.address.trailing_zeros() >= align.trailing_zeros();
        if aligned && pointer.is_local() && self.inspect(pointer.provenance, assured) == Some(false) {
            self.doubt("a stack slot may be misaligned");
        }
        if aligned { Ok(()) } else { Err(Stop::Undefined("a misaligned access")) }
    }

    /// The result of an `atomicrmw` or `cmpxchg` that found `old`, and what it stores.
    fn update(&mut self, inst: Value, ty: Type, old: Datum) -> Result<(Datum, Option<Datum>), Stop> {
        let func = self.func();
        let (data, operands) = (&func[inst], func.operands(inst));
        let given = self.operand(operands[1])?;
        if data.op == Op::CmpXchg {
            let equal = self.lanewise(
                Op::ICmp(Predicate::Eq),
                Flags::empty(),
                ty,
                Type::bool(),
                &[old[0], given[0]],
            )?;
            let success = equal.defined().ok_or(Stop::Unsupported("a `cmpxchg` of undef or poison"))?;
            if keywords(data).any(|word| word == "weak") {
                self.doubt("a weak `cmpxchg` may fail");
            }
            let stored = if success.is_one() { Some(self.operand(operands[2])?) } else { None };
            return Ok(([old[0], equal].into_iter().collect(), stored));
        }
        let op = match keywords(data).find(|&word| word != "volatile").unwrap_or_default() {
            "xchg" => return Ok((old, Some(given))),
            "max" => Op::SMax,
            "min" => Op::SMin,
            "usub_sat" => Op::USubSat,
            name => Op::from_name(name).ok_or(Stop::Unsupported("an unusual `atomicrmw`"))?,
        };
        let new = old.iter().zip(&given).map(|(&a, &b)| self.lanewise(op, Flags::empty(), ty, ty, &[a, b]));
        let new = new.collect::<Result<_, _>>()?;
        Ok((old, Some(new)))
    }
}

/// The words of an atomic instruction, such as its ordering.
fn keywords(inst: &ValueData) -> impl Iterator<Item = &str> {
    let pieces = if let Detail::Verbatim(pieces) = &inst.detail { &pieces[..] } else { &[] };
    let texts =
        pieces.iter().filter_map(|piece| if let Piece::Text(text) = piece { Some(text) } else { None });
    let special = inst.access().and_then(|access| access.special.as_deref());
    texts
        .chain(special)
        .flat_map(|text| text.split([' ', '\t', '\r', '\n', ',']))
        .filter(|word| !word.is_empty())
}
