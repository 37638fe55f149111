//! The operators that take or give floats. `from` is the type of the last operand, `to` the result's.

use rustc_apfloat::Round as Direction;

use super::integer::first_two;
use super::{Bits, Floats, Format, Scalar, compute, poison};
use crate::ir::{Family, Flags, FloatClasses, FloatPredicate, Int, Op, Type};

/// The width of the choice that [`choose_nan`] takes: a bit for each of its four questions.
pub const NAN_CHOICE: u32 = 4;

/// What any lanewise `op` gives as a total operator: a float that an integer cannot hold becomes zero.
/// A NaN from an operator that [`chooses_nan`] is one of several that LLVM allows. So is the result of
/// `fmuladd`: it rounds its product only if it is given a fourth operand, of one bit, that says so.
pub fn compute_float<B: Floats>(op: Op, from: Scalar, to: Scalar, operands: &[B]) -> B {
    use {Op::*, Scalar::Float};
    let (a, b) = first_two(operands);
    let sign_bit = || a.constant(Int::signed_min(a.width()));
    match (op, from, to) {
        (FNeg, ..) => a ^ sign_bit(),
        (FAbs, Float(format), _) => format.magnitude(a),
        (CopySign, Float(format), _) => format.magnitude(a) | (b & sign_bit()),
        (FAdd | FSub | FMul | FDiv | FRem, Float(format), _) => a.arithmetic(op, b, format),
        (Fma | FMulAdd, Float(format), _) => {
            let fused = a.multiply_add(b, operands[2], format);
            let unfused = || a.arithmetic(FMul, b, format).arithmetic(FAdd, operands[2], format);
            operands.get(3).map_or(fused, |rounds| rounds.select(unfused(), fused))
        }
        (Canonicalize, Float(format), _) => format.is_nan(a).select(a.constant(format.nan()), a),
        (IsFpClass(classes), Float(format), _) => is_in_classes(classes, format, a),
        (Sqrt, Float(format), _) => a.square_root(format),
        (MinNum | MaxNum | Minimum | Maximum, Float(format), _) => extremum(op, format, a, b),
        (Floor, Float(format), _) => a.round(Direction::TowardNegative, format),
        (Ceil, Float(format), _) => a.round(Direction::TowardPositive, format),
        (FTrunc, Float(format), _) => a.round(Direction::TowardZero, format),
        (Round, Float(format), _) => a.round(Direction::NearestTiesToAway, format),
        (RoundEven | Rint | NearbyInt, Float(format), _) => a.round(Direction::NearestTiesToEven, format),
        (FCmp(predicate), Float(format), _) => compare(predicate, format, a, b),
        (FPTrunc | FPExt, Float(from), Float(to)) => a.convert(from, to),
        (UIToFP | SIToFP, _, Float(format)) => a.to_float(op == SIToFP, format),
        (FPToUI | FPToSI, Float(format), _) => {
            let (integer, fits) = a.to_integer(format, op == FPToSI, to.width());
            fits.select(integer, integer.number(0))
        }
        _ => compute(op, operands, to.width()),
    }
}

/// Whether any lanewise `op` with these flags gives poison from operands that are not poison.
pub fn float_poison<B: Floats>(op: Op, flags: Flags, from: Scalar, to: Scalar, operands: &[B]) -> B {
    let mut found = match (op, from) {
        (Op::FPToUI | Op::FPToSI, Scalar::Float(format)) => {
            !operands[0].to_integer(format, op == Op::FPToSI, to.width()).1
        }
        _ => poison(op, flags, operands, to.width()),
    };
    if flags.intersects(Flags::NNAN | Flags::NINF) {
        // The flags of a `select` say nothing of the operand that it does not pick.
        let seen = if op == Op::Select { 0 } else { op.arity() };
        let operands_seen = operands.iter().take(seen).map(|&operand| (from, operand));
        for (ty, value) in operands_seen.chain([(to, compute_float(op, from, to, operands))]) {
            let Scalar::Float(format) = ty else { continue };
            found = found | (value.truth(flags.contains(Flags::NNAN)) & format.is_nan(value));
            found = found | (value.truth(flags.contains(Flags::NINF)) & format.is_infinite(value));
        }
    }
    found
}

/// Whether `op` is free in the sign and payload of a NaN that it gives. The others keep bits.
pub fn chooses_nan(op: Op) -> bool {
    match op {
        Op::FNeg | Op::FAbs | Op::CopySign => false,
        Op::FPTrunc | Op::FPExt => true,
        _ => matches!(op.family(), Family::Float | Family::FloatIntrinsic),
    }
}

/// One of the NaNs that an operator may give. From the lowest, the bits of `choice` say: whether
/// it is negative; whether it has an operand's payload; whose; and whether it may still signal.
/// The third bit without the second stands for the payload of a third operand.
pub fn choose_nan<B: Bits>(op: Op, from: Format, to: Format, operands: &[B], choice: B) -> B {
    let bit = |index| choice.shift_right(choice.number(index)).zext(1);
    let (a, b) = first_two(operands);
    let (mut inherits, mut source) = (bit(1), bit(2).select(b, a));
    if let Some(&third) = operands.get(2) {
        (inherits, source) = (bit(1) | bit(2), bit(1).select(source, third));
    }
    let fraction = source & source.constant(Int::low_mask(from.width(), from.fraction_width()));
    let wide = fraction.zext(from.width().max(to.width()));
    let gap = wide.number(from.fraction_width().abs_diff(to.fraction_width()).into());
    let grows = from.fraction_width() < to.fraction_width();
    let payload = if grows { wide.shift_left(gap) } else { wide.shift_right(gap) }.zext(to.width());

    let preferred = a.constant(to.nan());
    let unchanged = a.constant(to.infinity()) | payload;
    let may_signal = bit(3) & a.truth(op != Op::Canonicalize);
    let inherited = (may_signal & !payload.is(0)).select(unchanged, preferred | payload);
    let positive = (inherits & from.is_nan(source)).select(inherited, preferred);
    bit(0).select(positive | a.constant(Int::signed_min(to.width())), positive)
}

/// [`compute_float`] on numbers, or `None` if it is poison or a type is not supported.
pub fn evaluate_float(op: Op, operand_ty: Type, result_ty: Type, operands: &[Int]) -> Option<Int> {
    if op == Op::Select {
        return Some(operands[0].select(operands[1], operands[2]));
    }
    let (from, to) = (Scalar::of(operand_ty)?, Scalar::of(result_ty)?);
    let canonical = operands.iter().all(|&bits| from.is_canonical(bits));
    (canonical && float_poison(op, Flags::empty(), from, to, operands).is_zero())
        .then(|| compute_float(op, from, to, operands))
}

fn is_in_classes<B: Bits>(FloatClasses(mask): FloatClasses, format: Format, a: B) -> B {
    let has = |bit: u32| a.truth(mask >> bit & 1 == 1);
    let signed = |rank: u32| a.sign().select(has(5 - rank), has(6 + rank));
    let is_below = |bound: Int| format.magnitude(a).ult(a.constant(bound));
    let tiny = format.is_zero(a).select(signed(0), signed(1));
    let finite = is_below(format.least_normal()).select(tiny, signed(2));
    let number = is_below(format.infinity()).select(finite, signed(3));
    format.is_nan(a).select(is_below(format.nan()).select(has(0), has(1)), number)
}

/// -0.0 lies below 0.0. `minnum` and `maxnum` pass over a NaN, even one that signals, as LLVM may.
fn extremum<B: Bits>(op: Op, format: Format, a: B, b: B) -> B {
    let rank = |x: B| x.sign().select(!format.magnitude(x), x);
    let is_less = rank(a).slt(rank(b));
    let ordered =
        if matches!(op, Op::MinNum | Op::Minimum) { is_less.select(a, b) } else { is_less.select(b, a) };
    if matches!(op, Op::MinNum | Op::MaxNum) {
        format.is_nan(a).select(b, format.is_nan(b).select(a, ordered))
    } else {
        (format.is_nan(a) | format.is_nan(b)).select(a.constant(format.nan()), ordered)
    }
}

fn compare<B: Bits>(predicate: FloatPredicate, format: Format, a: B, b: B) -> B {
    // Floats are ordered as the integers of the same sign and magnitude, in which both zeros are one.
    let rank = |x: B| x.sign().select(-format.magnitude(x), format.magnitude(x));
    let holds_on = |outcome| a.truth(predicate.0 & outcome != 0);
    let unequal =
        rank(a).slt(rank(b)).select(holds_on(FloatPredicate::LESS), holds_on(FloatPredicate::GREATER));
    let ordered = rank(a).equals(rank(b)).select(holds_on(FloatPredicate::EQUAL), unequal);
    (format.is_nan(a) | format.is_nan(b)).select(holds_on(FloatPredicate::UNORDERED), ordered)
}
