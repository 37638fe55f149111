//! Bit vectors of 1 to 128 bits. Wider integers pass through the optimizer untouched.

use std::{fmt, ops};

/// A bit vector with wrapping arithmetic. Bits past `width` are zero. The order is the unsigned one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(Rust, packed(8))]
pub struct Int {
    bits: u128,
    width: u32,
}

/// By width, the bits that it has. Looking one up takes a third of the time of a wide shift.
const MASKS: &[u128; 256] = &{
    let (mut masks, mut width) = ([0; 256], 0);
    while width < masks.len() {
        masks[width] = !u128::MAX.unbounded_shl(width as u32);
        width += 1;
    }
    masks
};

fn mask(width: u32) -> u128 {
    MASKS[usize::from(width as u8)]
}

impl Int {
    pub const MAX_WIDTH: u32 = 128;

    /// The low `width` bits of `bits`.
    pub fn new(width: u32, bits: u128) -> Int {
        debug_assert!((1..=Int::MAX_WIDTH).contains(&width));
        Int { bits: bits & mask(width), width }
    }

    /// The same, where no bit past `width` is set.
    pub fn fitting(width: u32, bits: u128) -> Int {
        debug_assert_eq!(bits & !mask(width), 0);
        Int { bits, width }
    }

    pub fn from_signed(width: u32, value: i128) -> Int {
        Int::new(width, value as u128)
    }

    pub fn bool(value: bool) -> Int {
        Int::new(1, value.into())
    }

    pub fn zero(width: u32) -> Int {
        Int::new(width, 0)
    }

    pub fn one(width: u32) -> Int {
        Int::new(width, 1)
    }

    pub fn all_ones(width: u32) -> Int {
        Int::new(width, u128::MAX)
    }

    pub fn signed_min(width: u32) -> Int {
        !Int::signed_max(width)
    }

    pub fn signed_max(width: u32) -> Int {
        Int::fitting(width, mask(width - 1))
    }

    /// The value whose lowest `count` bits are set.
    pub fn low_mask(width: u32, count: u32) -> Int {
        Int::fitting(width, mask(count.min(width)))
    }

    pub fn width(self) -> u32 {
        self.width
    }

    pub fn unsigned(self) -> u128 {
        self.bits
    }

    pub fn signed(self) -> i128 {
        (if self.is_negative() { self.bits | !mask(self.width) } else { self.bits }) as i128
    }

    pub fn is_zero(self) -> bool {
        self.unsigned() == 0
    }

    pub fn is_one(self) -> bool {
        self.unsigned() == 1
    }

    pub fn is_all_ones(self) -> bool {
        (!self).is_zero()
    }

    pub fn is_negative(self) -> bool {
        self.unsigned() > mask(self.width - 1)
    }

    pub fn is_power_of_two(self) -> bool {
        self.unsigned().is_power_of_two()
    }

    pub fn count_ones(self) -> u32 {
        self.unsigned().count_ones()
    }

    pub fn leading_zeros(self) -> u32 {
        self.unsigned().leading_zeros() - (128 - self.width)
    }

    pub fn trailing_zeros(self) -> u32 {
        self.unsigned().trailing_zeros().min(self.width)
    }

    /// This value as a shift amount: anything past the width counts as the width.
    pub fn shift_amount(self) -> u32 {
        self.unsigned().min(self.width.into()) as u32
    }

    pub fn lshr(self, amount: u32) -> Int {
        Int::new(self.width, self.unsigned().unbounded_shr(amount))
    }

    pub fn ashr(self, amount: u32) -> Int {
        Int::from_signed(self.width, self.signed().unbounded_shr(amount))
    }

    /// Truncates, or extends with zeros.
    pub fn zext(self, width: u32) -> Int {
        Int::new(width, self.bits)
    }

    /// Truncates, or extends with the sign.
    pub fn sext(self, width: u32) -> Int {
        Int::from_signed(width, self.signed())
    }
}

macro_rules! binary_operators {
    ($($trait:ident $method:ident $make:ident $compute:expr;)*) => {$(
        impl ops::$trait for Int {
            type Output = Int;

            fn $method(self, other: Int) -> Int {
                debug_assert_eq!(self.width(), other.width());
                Int::$make(self.width, $compute(self.bits, other.bits))
            }
        }
    )*};
}

binary_operators! {
    Add add new u128::wrapping_add;
    Sub sub new u128::wrapping_sub;
    Mul mul new u128::wrapping_mul;
    BitAnd bitand fitting ops::BitAnd::bitand;
    BitOr bitor fitting ops::BitOr::bitor;
    BitXor bitxor fitting ops::BitXor::bitxor;
}

impl ops::Shl<u32> for Int {
    type Output = Int;

    fn shl(self, amount: u32) -> Int {
        Int::new(self.width, self.unsigned().unbounded_shl(amount))
    }
}

impl ops::Not for Int {
    type Output = Int;

    fn not(self) -> Int {
        Int::new(self.width, !self.bits)
    }
}

impl ops::Neg for Int {
    type Output = Int;

    fn neg(self) -> Int {
        Int::zero(self.width) - self
    }
}

/// As LLVM prints it: signed, or `true` and `false`.
impl fmt::Display for Int {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.width == 1 { self.is_one().fmt(f) } else { self.signed().fmt(f) }
    }
}

impl fmt::Debug for Int {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "i{} {self}", self.width())
    }
}
