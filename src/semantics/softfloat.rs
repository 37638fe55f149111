//! Arithmetic on concrete floats, by the port of LLVM's `APFloat`.

use rustc_apfloat::ieee::{self, IeeeFloat, Quad, Semantics};
use rustc_apfloat::{Float, FloatConvert, Round, Status};

use super::{Floats, Format};
use crate::ir::{Int, Op};

struct Small<const BITS: usize, const EXPONENT: usize>;

impl<const BITS: usize, const EXPONENT: usize> Semantics for Small<BITS, EXPONENT> {
    const BITS: usize = BITS;
    const EXP_BITS: usize = EXPONENT;
}

/// Evaluates `$body` with `$float` as the type of `$format`.
macro_rules! in_format {
    ($format:expr, $float:ident => $body:expr) => {
        in_format!(@ $format, $float, $body;
            Tiny IeeeFloat<Small<6, 3>>, Byte IeeeFloat<Small<8, 4>>, Half ieee::Half, BFloat ieee::BFloat,
            Single ieee::Single, Double ieee::Double, X87 ieee::X87DoubleExtended, Quad Quad)
    };
    (@ $format:expr, $float:ident, $body:expr; $($name:ident $ty:ty),*) => {
        match $format {
            $(Format::$name => {
                type $float = $ty;
                $body
            })*
        }
    };
}

impl Floats for Int {
    fn arithmetic(self, op: Op, other: Int, format: Format) -> Int {
        let bits = in_format!(format, F => {
            let (a, b) = (F::from_bits(self.unsigned()), F::from_bits(other.unsigned()));
            let result = match op {
                Op::FAdd => a + b,
                Op::FSub => a - b,
                Op::FMul => a * b,
                Op::FDiv => a / b,
                _ => a.c_fmod(b),
            };
            result.value.to_bits()
        });
        Int::new(format.width(), bits)
    }

    fn multiply_add(self, factor: Int, addend: Int, format: Format) -> Int {
        let bits = in_format!(format, F => {
            let [a, b, c] = [self, factor, addend].map(|bits| F::from_bits(bits.unsigned()));
            a.mul_add(b, c).value.to_bits()
        });
        Int::new(format.width(), bits)
    }

    fn square_root(self, format: Format) -> Int {
        let value = widen(self, format);
        if value.is_nan() || value.is_negative() && !value.is_zero() {
            return format.nan();
        }
        if !value.is_finite_non_zero() {
            return self;
        }
        // Two digits beyond the format's own, the last of them sticky, decide the rounding.
        let (exponent, digits) = (value.ilogb().div_euclid(2), format.fraction_width() as i32 + 3);
        let root = root_digits(value.scalbn(126 - 2 * exponent).to_u128(128).value, digits);
        narrow(Quad::from_u128(root).value.scalbn(exponent + 1 - digits), format)
    }

    fn round(self, direction: Round, format: Format) -> Int {
        narrow(widen(self, format).round_to_integral(direction).value, format)
    }

    fn convert(self, from: Format, to: Format) -> Int {
        narrow(widen(self, from), to)
    }

    fn to_float(self, signed: bool, format: Format) -> Int {
        let bits = in_format!(format, F => {
            let rounded = if signed { F::from_i128(self.signed()) } else { F::from_u128(self.unsigned()) };
            rounded.value.to_bits()
        });
        Int::new(format.width(), bits)
    }

    fn to_integer(self, format: Format, signed: bool, width: u32) -> (Int, Int) {
        let whole = widen(self, format).round_to_integral(Round::TowardZero).value;
        let converted = whole.abs().to_u128(Int::MAX_WIDTH as usize);
        let magnitude = Int::new(width, converted.value);
        let greatest = match (signed, whole.is_negative()) {
            (true, true) => Int::signed_min(width),
            (true, false) => Int::signed_max(width),
            (false, true) => Int::zero(width),
            (false, false) => Int::all_ones(width),
        };
        let fits = !converted.status.contains(Status::INVALID_OP) && converted.value <= greatest.unsigned();
        (if whole.is_negative() { -magnitude } else { magnitude }, Int::bool(fits))
    }
}

/// The leading binary digits of a square root, by long division. The last is set if the rest are not all zero.
fn root_digits(mut radicand: u128, digits: i32) -> u128 {
    let (mut root, mut rest) = (0, 0);
    for _ in 0..digits {
        (root, rest, radicand) = (root << 1, rest << 2 | radicand >> 126, radicand << 2);
        if rest > 2 * root {
            (root, rest) = (root + 1, rest - 2 * root - 1);
        }
    }
    root | u128::from(rest != 0 || radicand != 0)
}

/// The widest format holds every value of the others.
fn widen(bits: Int, format: Format) -> Quad {
    in_format!(format, F => F::from_bits(bits.unsigned()).convert(&mut false).value)
}

fn narrow(value: Quad, format: Format) -> Int {
    let bits = in_format!(format, F => FloatConvert::<F>::convert(value, &mut false).value.to_bits());
    Int::new(format.width(), bits)
}
