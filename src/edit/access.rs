//! New loads and stores, in either dialect of pointers, and conversions between what they carry.

use super::promises::{inherit, weaken};
use crate::analysis::address;
use crate::analysis::contents::is_bitcastable;
use crate::ir::{Change, Constant, Context, Detail, Flags, Function, Int, Op, Type, Value};

/// Some bytes past a pointer.
#[derive(Clone, Copy)]
pub struct Place {
    pub pointer: Value,
    pub offset: i64,
    /// The alignment of the sum.
    pub align: u64,
    /// Whether the pointer itself is in the object that is accessed.
    pub inbounds: bool,
}

/// Creates instructions just before `next`.
pub struct Builder<'a> {
    pub func: &'a mut Function,
    pub cx: &'a Context,
    pub next: Value,
}

impl Builder<'_> {
    pub fn create(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        self.func.create_before(self.next, op, ty, operands)
    }

    pub fn load(&mut self, place: Place, ty: Type) -> Value {
        let pointer = self.pointer_to(place, ty);
        let load = self.create(Op::Load, ty, &[pointer]);
        self.func[load].set_detail(Detail::aligned(place.align));
        load
    }

    /// A load that stands for each of `loads`, with the promises that all of them make. The first of
    /// them, which is about to go, gives up the others.
    pub fn load_like(&mut self, pointer: Value, loads: &[Value]) -> Value {
        let (func, cx) = (&*self.func, self.cx);
        let align = loads.iter().map(|&load| address::alignment(func, cx, load)).min().unwrap_or(1);
        let load = self.load(Place { pointer, offset: 0, align, inbounds: true }, func[loads[0]].ty);
        loads[1..].iter().for_each(|&other| weaken(self.func, loads[0], Change::Merged(other)));
        inherit(self.func, load, loads[0], Change::Moved);
        load
    }

    pub fn store(&mut self, place: Place, value: Value) -> Value {
        let pointer = self.pointer_to(place, self.func[value].ty);
        let store = self.create(Op::Store, Type::void(), &[value, pointer]);
        self.func[store].set_detail(Detail::aligned(place.align));
        store
    }

    /// A slot in the address space of the pointer type `like`.
    pub fn alloca(&mut self, ty: Type, like: Type, align: u64) -> Value {
        let slot = self.func.create(Op::Alloca(ty), like.pointing_to(ty), &[]);
        self.func[slot].set_detail(Detail::aligned(align));
        self.func.insert_before(slot, self.next);
        slot
    }

    /// The address of `place`, typed to point to `ty`.
    pub fn pointer_to(&mut self, place: Place, ty: Type) -> Value {
        let (mut pointer, like) = (place.pointer, self.func[place.pointer].ty);
        if place.offset != 0 {
            let (byte, width) = (Type::int(8), self.cx.index_width(like).unwrap_or(64).min(Int::MAX_WIDTH));
            let bytes = self.convert(pointer, like.pointing_to(byte));
            let offset = self.func.intern(Constant::int(Int::from_signed(width, place.offset.into())));
            pointer = self.create(Op::Gep(byte), like.pointing_to(byte), &[bytes, offset]);
            self.func[pointer].flags.set(Flags::INBOUNDS | Flags::NUSW, place.inbounds);
        }
        self.convert(pointer, like.pointing_to(ty))
    }

    /// The same bits at a type for which [`is_convertible`] holds.
    pub fn convert(&mut self, value: Value, ty: Type) -> Value {
        let from = self.func[value].ty;
        match (from.is_ptr(), ty.is_ptr()) {
            _ if from == ty => value,
            (true, false) => self.create(Op::PtrToInt, ty, &[value]),
            (false, true) => self.create(Op::IntToPtr, ty, &[value]),
            _ => self.create(Op::BitCast, ty, &[value]),
        }
    }

    /// The `size` bytes that memory would hold at `offset` in an integer of whole bytes.
    pub fn extract(&mut self, whole: Value, offset: u64, size: u64) -> Value {
        let (ty, part) = (self.func[whole].ty, Type::int(8 * size as u32));
        let shifted = self.shift(Op::LShr, whole, offset, size);
        if ty == part { shifted } else { self.create(Op::Trunc, part, &[shifted]) }
    }

    /// An integer of type `ty` that has the narrower `part` at `offset` in memory, and zeros elsewhere.
    pub fn widen(&mut self, part: Value, offset: u64, ty: Type) -> Value {
        let size = self.cx.store_size(self.func[part].ty).expect("an integer has a size");
        let wide = self.create(Op::ZExt, ty, &[part]);
        self.shift(Op::Shl, wide, offset, size)
    }

    fn shift(&mut self, op: Op, value: Value, offset: u64, size: u64) -> Value {
        let ty = self.func[value].ty;
        let width = ty.int_width().expect("only integers are shifted");
        let below = if self.cx.layout.big_endian { u64::from(width / 8) - offset - size } else { offset };
        if below == 0 {
            return value;
        }
        let amount = self.func.intern(Constant::int(Int::new(width, (8 * below).into())));
        self.create(op, ty, &[value, amount])
    }
}

/// Whether one cast turns the one type into the other, as storing and loading would.
pub fn is_convertible(cx: &Context, from: Type, to: Type) -> bool {
    let is_address = |pointer: Type, int: Type| {
        let is_integral =
            pointer.address_space().is_some_and(|space| !cx.layout.non_integral.contains(&space));
        pointer.is_ptr() && is_integral && is_whole_bytes(int) && cx.bit_size(pointer) == cx.bit_size(int)
    };
    is_bitcastable(cx, from, to) || is_address(from, to) || is_address(to, from)
}

/// Whether it is a lone integer that leaves no bit of its bytes unused.
pub fn is_whole_bytes(ty: Type) -> bool {
    !ty.is_vector() && ty.int_width().is_some_and(|width| width % 8 == 0)
}
