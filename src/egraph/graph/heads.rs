//! What a value looks like from outside, as a set that quickly tells which patterns cannot match it.

use crate::ir::{Constant, Op, Type};

/// Operators, and traits of constants and types. Some operators share a bit.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
#[repr(Rust, packed(8))]
pub struct Heads(u128);

impl Heads {
    pub const CONSTANT: Heads = Heads(1 << 127);
    pub const ZERO: Heads = Heads(1 << 126);
    pub const ALL_ONES: Heads = Heads(1 << 125);
    pub const UNDEFINED: Heads = Heads(1 << 124);
    pub const BOOL: Heads = Heads(1 << 123);
    pub const POINTER: Heads = Heads(1 << 122);
    /// Of a second operand that is the first again, or of a phi that has one operand besides itself.
    pub const REPEATED: Heads = Heads(1 << 121);
    const FIRST_PREDICATE: usize = 110;

    /// A comparison shares its bit with the one that takes the operands exchanged.
    pub fn of(op: Op) -> Heads {
        let bit = match op {
            Op::ICmp(predicate) => Heads::FIRST_PREDICATE + predicate.min(predicate.swapped()) as usize,
            _ => op.index() % Heads::FIRST_PREDICATE,
        };
        Heads(1 << bit)
    }

    pub fn of_type(ty: Type) -> Heads {
        match ty.int_width() {
            Some(1) => Heads::BOOL,
            None if ty.scalar().is_ptr() => Heads::POINTER,
            _ => Heads::default(),
        }
    }

    /// A vector that is spelled lane by lane may be uniform but for its undefined lanes.
    pub fn of_constant(constant: &Constant) -> Heads {
        let traits = match constant.as_bits() {
            Some(bits) if bits.is_zero() => Heads::ZERO,
            Some(bits) if bits.is_all_ones() => Heads::ALL_ONES,
            Some(_) => Heads::default(),
            None if constant.is_undef_or_poison() => Heads::UNDEFINED,
            None => Heads::ZERO.with(Heads::ALL_ONES),
        };
        traits.with(Heads::CONSTANT).with(Heads::of_type(constant.ty))
    }

    pub fn with(self, other: Heads) -> Heads {
        Heads(self.0 | other.0)
    }

    pub fn common(self, other: Heads) -> Heads {
        Heads(self.0 & other.0)
    }

    pub fn covers(self, other: Heads) -> bool {
        other.0 & !self.0 == 0
    }
}
