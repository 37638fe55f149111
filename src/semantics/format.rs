//! How floats are laid out in bits.

use std::fmt;

use super::{Bits, Floats};
use crate::ir::{Float, Int, Op, Type};

/// A binary floating-point format, from narrow to wide. LLVM lacks the first two: they are IEEE 754
/// formats so small that a rule can be tried on all their values.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum Format {
    Tiny,
    Byte,
    Half,
    BFloat,
    Single,
    Double,
    X87,
    Quad,
}

/// The type of one lane.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum Scalar {
    Int(u32),
    Float(Format),
    Pointer(u32),
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Class {
    Nan,
    Infinite,
    Zero,
    Subnormal,
    Normal,
}

impl Format {
    /// `ppc_fp128` has none: it is a pair of doubles, on which nothing is computed.
    pub fn of(float: Float) -> Option<Format> {
        match float {
            Float::Half => Some(Format::Half),
            Float::BFloat => Some(Format::BFloat),
            Float::Single => Some(Format::Single),
            Float::Double => Some(Format::Double),
            Float::X87 => Some(Format::X87),
            Float::Quad => Some(Format::Quad),
            Float::DoubleDouble => None,
        }
    }

    pub fn width(self) -> u32 {
        [6, 8, 16, 16, 32, 64, 80, 128][self as usize]
    }

    pub fn exponent_width(self) -> u32 {
        [3, 4, 5, 8, 8, 11, 15, 15][self as usize]
    }

    /// The bits after the binary point. Only x87 also stores the one before it.
    pub fn fraction_width(self) -> u32 {
        [2, 3, 10, 7, 23, 52, 63, 112][self as usize]
    }

    pub fn infinity(self) -> Int {
        Int::signed_max(self.width()) & !Int::low_mask(self.width(), self.fraction_width())
    }

    /// The quiet NaN that is positive and has no payload.
    pub fn nan(self) -> Int {
        self.infinity() | (Int::one(self.width()) << (self.fraction_width() - 1))
    }

    /// The greatest finite number.
    pub fn greatest(self) -> Int {
        let lowest_exponent = Int::one(self.width()) << (self.width() - 1 - self.exponent_width());
        Int::signed_max(self.width()) - lowest_exponent
    }

    pub fn least_normal(self) -> Int {
        let lowest_exponent = Int::one(self.width()) << (self.width() - 1 - self.exponent_width());
        lowest_exponent | (Int::one(self.width()) << self.fraction_width())
    }

    pub fn magnitude<B: Bits>(self, a: B) -> B {
        a & a.constant(Int::signed_max(self.width()))
    }

    pub fn is_nan<B: Bits>(self, a: B) -> B {
        a.constant(self.infinity()).ult(self.magnitude(a))
    }

    pub fn is_infinite<B: Bits>(self, a: B) -> B {
        self.magnitude(a).equals(a.constant(self.infinity()))
    }

    pub fn is_zero<B: Bits>(self, a: B) -> B {
        self.magnitude(a).is(0)
    }

    /// Whether these bits are a number's one encoding. Only x87 has others.
    pub fn is_canonical(self, a: Int) -> bool {
        self != Format::X87 || a.lshr(63).zext(1).is_zero() == a.lshr(64).zext(15).is_zero()
    }

    /// `value`, if this format holds it exactly.
    pub fn exactly(self, value: f64) -> Option<Int> {
        let double = Int::new(64, value.to_bits().into());
        let bits = double.convert(Format::Double, self);
        (bits.convert(self, Format::Double) == double).then_some(bits)
    }

    /// The double that is nearest to `a`.
    pub fn approximate(self, a: Int) -> f64 {
        f64::from_bits(a.convert(self, Format::Double).unsigned() as u64)
    }
}

impl Scalar {
    /// The lane of an integer or float type.
    pub fn of(ty: Type) -> Option<Scalar> {
        ty.int_width().map(Scalar::Int).or_else(|| Format::of(ty.float()?).map(Scalar::Float))
    }

    pub fn width(self) -> u32 {
        match self {
            Scalar::Int(width) | Scalar::Pointer(width) => width,
            Scalar::Float(format) => format.width(),
        }
    }

    /// Whether the sizes allow `op` from this type to `result`.
    pub fn admits(self, op: Op, result: Scalar) -> bool {
        let is_pointer = |scalar| matches!(scalar, Scalar::Pointer(_));
        match op {
            Op::Trunc | Op::FPTrunc => self.width() > result.width(),
            Op::ZExt | Op::SExt | Op::FPExt => self.width() < result.width(),
            Op::BitCast => self.width() == result.width() && is_pointer(self) == is_pointer(result),
            Op::PtrToAddr => self.width() >= result.width(),
            Op::UCmp | Op::SCmp => result.width() > 1,
            Op::BSwap => self.width().is_multiple_of(16),
            _ => true,
        }
    }

    /// Whether these bits are the one encoding of a value of this type.
    pub fn is_canonical(self, bits: Int) -> bool {
        self.format().is_none_or(|format| format.is_canonical(bits))
    }

    pub fn format(self) -> Option<Format> {
        if let Scalar::Float(format) = self { Some(format) } else { None }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        const FORMATS: [&str; 8] = ["f6", "f8", "half", "bfloat", "float", "double", "x86_fp80", "fp128"];
        match *self {
            Scalar::Int(width) => write!(f, "i{width}"),
            Scalar::Float(format) => f.write_str(FORMATS[format as usize]),
            Scalar::Pointer(width) => write!(f, "ptr{width}"),
        }
    }
}

pub fn classify(float: Float, bits: Int) -> Class {
    let Some(format) = Format::of(float) else { return classify(Float::Double, bits.zext(64)) };
    match format.magnitude(bits) {
        magnitude if magnitude > format.infinity() || !format.is_canonical(bits) => Class::Nan,
        magnitude if magnitude == format.infinity() => Class::Infinite,
        magnitude if magnitude >= format.least_normal() => Class::Normal,
        magnitude if magnitude.is_zero() => Class::Zero,
        _ => Class::Subnormal,
    }
}
