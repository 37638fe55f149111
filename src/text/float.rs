//! Floating-point literals, to and from their bits.
//!
//! A decimal or plain hexadecimal literal is a `double`, and stands for a narrower float only if
//! that has the very same value. Each other format has a letter of its own after the `0x`.

use std::fmt::{self, Write};

use rustc_apfloat::ieee::{BFloat, Double, Half, Single};
use rustc_apfloat::{Float as _, FloatConvert};

use crate::ir::{Float, Int};

pub const NAMES: [(Float, &str); 7] = [
    (Float::Half, "half"),
    (Float::BFloat, "bfloat"),
    (Float::Single, "float"),
    (Float::Double, "double"),
    (Float::X87, "x86_fp80"),
    (Float::Quad, "fp128"),
    (Float::DoubleDouble, "ppc_fp128"),
];

const DOUBLE_FRACTION: u32 = 52;
const DOUBLE_EXPONENT: u64 = 0x7ff << DOUBLE_FRACTION;

/// The bits of `literal` in this format, if it is one of its values.
pub fn parse(literal: &str, format: Float) -> Option<Int> {
    let hex = |digits: &str| if digits.is_empty() { Some(0) } else { u64::from_str_radix(digits, 16).ok() };
    let halves = |(a, b)| Some((u128::from(hex(a)?), u128::from(hex(b)?)));
    let bits = match (literal.strip_prefix("0x").and_then(|digits| digits.split_at_checked(1)), format) {
        (Some(("H", digits)), Float::Half) | (Some(("R", digits)), Float::BFloat) => hex(digits)?.into(),
        (Some(("K", digits)), Float::X87) => {
            halves(digits.split_at(digits.len().min(4))).map(|(high, low)| high << 64 | low)?
        }
        (Some(("L", digits)), Float::Quad) | (Some(("M", digits)), Float::DoubleDouble) => {
            halves(digits.split_at_checked(16).unwrap_or(("", digits))).map(|(low, high)| high << 64 | low)?
        }
        (Some(_), _) => from_double(hex(&literal[2..])?, format)?,
        (None, _) => from_double(literal.parse::<f64>().ok()?.to_bits(), format)?,
    };
    Some(Int::new(format.width(), bits))
}

fn from_double(double: u64, format: Float) -> Option<u128> {
    match format {
        Float::Half => narrow::<Half>(double),
        Float::BFloat => narrow::<BFloat>(double),
        Float::Single => narrow::<Single>(double),
        Float::Double => Some(double.into()),
        Float::X87 | Float::Quad | Float::DoubleDouble => None,
    }
}

fn narrow<Narrow: rustc_apfloat::Float>(double: u64) -> Option<u128>
where
    Double: FloatConvert<Narrow>,
{
    let (value, mut inexact) = (Double::from_bits(double.into()), false);
    let bits = value.convert(&mut inexact).value.to_bits();
    // Converting sets the quiet bit of a NaN, which a literal must be able to leave clear.
    let quiet = if value.is_signaling() { 1 << (Narrow::PRECISION - 2) } else { 0 };
    (!inexact).then_some(bits & !quiet)
}

fn widen(single: u32) -> u64 {
    let value = f32::from_bits(single);
    if value.is_nan() {
        u64::from(single >> 31) << 63 | DOUBLE_EXPONENT | u64::from(single << 9) << (DOUBLE_FRACTION - 32)
    } else {
        f64::from(value).to_bits()
    }
}

/// Writes a literal as LLVM does: in decimal if seven digits give these very bits back.
pub fn write(out: &mut impl Write, bits: Int, format: Float) -> fmt::Result {
    let (high, low) = ((bits.unsigned() >> 64) as u64, bits.unsigned() as u64);
    let double = match format {
        Float::Half => return write!(out, "0xH{low:04X}"),
        Float::BFloat => return write!(out, "0xR{low:04X}"),
        Float::X87 => return write!(out, "0xK{high:04X}{low:016X}"),
        Float::Quad => return write!(out, "0xL{low:016X}{high:016X}"),
        Float::DoubleDouble => return write!(out, "0xM{low:016X}{high:016X}"),
        Float::Single => widen(low as u32),
        Float::Double => low,
    };
    let decimal = format!("{:.6e}", f64::from_bits(double));
    match decimal.split_once('e').map(|(digits, exponent)| (digits, exponent.parse::<i32>())) {
        Some((digits, Ok(exponent))) if decimal.parse().map(f64::to_bits) == Ok(double) => {
            write!(out, "{digits}e{exponent:+03}")
        }
        _ => write!(out, "0x{double:016X}"),
    }
}
