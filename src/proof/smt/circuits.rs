//! Conversions and rounding of floats, in terms of their bits. These circuits are a small fraction of
//! what a solver makes of its own theory of floats. They cover the formats of IEEE 754.

use rustc_apfloat::Round;

use super::operator::{DIRECTIONS, Operator};
use crate::ir::Int;
use crate::semantics::{Bits, Format};

/// Holds every exponent, and every difference of two, with its sign.
const EXPONENT_WIDTH: u32 = 18;

/// The number `digits * 2^exponent`, without a sign.
struct Scaled<B> {
    digits: B,
    exponent: B,
}

/// What `operator` gives in `width` bits, if it has a circuit.
pub fn circuit<B: Bits>(operator: Operator, a: B, width: u32) -> Option<B> {
    match operator {
        _ if operator.involves_x87() => None,
        Operator::Round(direction, format) => Some(round(a, DIRECTIONS[direction].0, format)),
        Operator::Convert { from, to } => {
            let finite = Scaled::of(a, from).rounded_to(to);
            let magnitude = from.is_infinite(a).select(a.constant(to.infinity()), finite);
            Some(from.is_nan(a).select(a.constant(to.nan()), with_sign(a.sign(), magnitude)))
        }
        Operator::ToFloat { signed, format } => {
            let is_negative = a.truth(signed) & a.sign();
            let number = Scaled { digits: a.negated_if(is_negative), exponent: exponent(a, 0) };
            Some(with_sign(is_negative, number.rounded_to(format)))
        }
        Operator::ToInteger { format, .. } => Some(whole_part(a, format, width).0.negated_if(a.sign())),
        Operator::Fits { signed, format, width } => {
            let (whole, is_short) = whole_part(a, format, width);
            let least = a.constant(if signed { Int::signed_min(width) } else { Int::zero(width) });
            Some(is_short & a.sign().select(!least.ult(whole), !(a.truth(signed) & whole.sign())))
        }
        _ => None,
    }
}

fn round<B: Bits>(a: B, direction: Round, format: Format) -> B {
    let (magnitude, fraction) = (format.magnitude(a), i128::from(format.fraction_width()));
    let power = |exponent: i128| a.number((bias(format) + exponent) << fraction);
    let places = a.number(bias(format) + fraction) - magnitude.shift_right(a.number(fraction));
    // Below 1 the neighbours are 0 and 1, which are far apart in their bits.
    let is_small = magnitude.ult(power(0));
    let unit = is_small.select(power(0), a.number(1).shift_left(places));
    let half = is_small.select(power(-1), unit.shift_right(a.number(1)));
    let below = is_small.select(a.number(0), magnitude & a.number(-1).shift_left(places));
    let rest = magnitude ^ below;
    let goes_up = match direction {
        Round::NearestTiesToEven => half.ult(rest) | (half.equals(rest) & !(below & unit).is(0)),
        Round::NearestTiesToAway => !rest.ult(half),
        Round::TowardPositive => !a.sign() & !rest.is(0),
        Round::TowardNegative => a.sign() & !rest.is(0),
        Round::TowardZero => a.truth(false),
    };
    magnitude.ult(power(fraction)).select(with_sign(a.sign(), goes_up.select(below + unit, below)), a)
}

/// The magnitude of `a` without its fraction, and whether `width` bits hold that.
fn whole_part<B: Bits>(a: B, format: Format, width: u32) -> (B, B) {
    let Scaled { digits, exponent: scale } = Scaled::of(a, format);
    let digits = digits.zext(width.max(format.width()).max(EXPONENT_WIDTH));
    let amount = scale.absolute().zext(digits.width());
    let whole = scale.sign().select(digits.shift_right(amount), digits.shift_left(amount));
    let is_finite = format.magnitude(a).ult(a.constant(format.infinity()));
    let is_short = scale.slt(exponent(a, i128::from(width) - i128::from(format.fraction_width())));
    (whole.zext(width), is_finite & is_short)
}

impl<B: Bits> Scaled<B> {
    /// The magnitude of a finite float.
    fn of(a: B, format: Format) -> Scaled<B> {
        let fraction = i128::from(format.fraction_width());
        let field = format.magnitude(a).shift_right(a.number(fraction)).zext(EXPONENT_WIDTH);
        let (stored, is_subnormal) = (a & a.number((1 << fraction) - 1), field.is(0));
        Scaled {
            digits: is_subnormal.select(stored, stored | a.number(1 << fraction)),
            exponent: is_subnormal.select(field.number(1), field) - field.number(bias(format) + fraction),
        }
    }

    /// The same number, with the highest of `width` digits set unless it is zero.
    fn normalized(self, width: u32) -> Scaled<B> {
        let (mut digits, mut moved) = (self.digits.zext(width), self.exponent.number(0));
        for step in (0..=(width - 1).ilog2()).rev().map(|power| 1 << power) {
            let has_room = digits.shift_right(digits.number(i128::from(width) - step)).is(0);
            digits = has_room.select(digits.shift_left(digits.number(step)), digits);
            moved = moved | has_room.select(moved.number(step), moved.number(0));
        }
        Scaled { digits, exponent: self.exponent - moved }
    }

    /// The bits of the nearest float.
    fn rounded_to(self, format: Format) -> B {
        let width = self.digits.width().max(format.width());
        let Scaled { digits, exponent: scale } = self.normalized(width);
        let (top, fraction) = (i128::from(width) - 1, i128::from(format.fraction_width()));
        // One less than the field of the exponent, since the leading digit is added to it.
        let field = scale + scale.number(top + bias(format) - 1);
        let is_subnormal = field.sign();
        let excess = scale.number(top - fraction - 1) - is_subnormal.select(field, field.number(0));
        let amount = excess.zext(width);

        let with_guard = digits.shift_right(amount);
        let (kept, is_inexact) =
            (with_guard.shift_right(digits.number(1)), !with_guard.shift_left(amount).equals(digits));
        let goes_up = with_guard.zext(1) & (is_inexact | kept.zext(1));
        let high =
            is_subnormal.select(field.number(0), field).zext(width).shift_left(digits.number(fraction));
        let finite = (high + kept + goes_up.zext(width)).zext(format.width());

        let bounded =
            field.slt(field.number(2 * bias(format))).select(finite, finite.constant(format.infinity()));
        (digits.is(0) | excess.number(top).ult(excess)).select(finite.number(0), bounded)
    }
}

fn bias(format: Format) -> i128 {
    (1 << (format.exponent_width() - 1)) - 1
}

fn exponent<B: Bits>(any: B, value: i128) -> B {
    any.constant(Int::from_signed(EXPONENT_WIDTH, value))
}

fn with_sign<B: Bits>(is_negative: B, magnitude: B) -> B {
    is_negative.select(magnitude | magnitude.constant(Int::signed_min(magnitude.width())), magnitude)
}
