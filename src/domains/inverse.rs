//! What the result of a total operator says about an operand.

use super::{Fact, KnownBits, Range, transfer};
use crate::ir::{Int, Op, Predicate};

/// A fact about the operand at `index`, of `width` bits, given the result and the other operand, if
/// there is one. `None` means that no value of the operand gives this result.
pub fn inverse(op: Op, index: usize, result: &Fact, other: &Fact, width: u32) -> Option<Fact> {
    use Op::*;
    let (zero, all_ones, least) = (Int::zero(width), Int::all_ones(width), Int::signed_min(width));
    let at_least = |low: Int| Range::new(low, all_ones);
    match (op, index, other.as_constant()) {
        (ICmp(predicate), ..) if let Some(holds) = result.as_bool() => {
            let predicate = if holds { predicate } else { predicate.inverse() };
            let predicate = if index == 0 { predicate } else { predicate.swapped() };
            let range = Range::allowed(predicate, other.range())?;
            Some(if predicate == Predicate::Eq { *other } else { range.into() })
        }
        (Add, ..) => Some(transfer(Sub, &[*result, *other], width)),
        (Sub, 0, _) => Some(transfer(Add, &[*result, *other], width)),
        (Sub, ..) => Some(transfer(Sub, &[*other, *result], width)),
        (Xor, ..) => Some(transfer(Xor, &[*result, *other], width)),
        (And, ..) => {
            let bits = KnownBits { zeros: result.zeros() & other.ones(), ones: result.ones() };
            Fact::new(bits, at_least(result.unsigned_min()))
        }
        (Or, ..) => {
            let bits = KnownBits { zeros: result.zeros(), ones: result.ones() & other.zeros() };
            Fact::new(bits, Range::new(zero, result.unsigned_max()))
        }
        (UMin, ..) | (URem | USubSat, 0, _) => Some(at_least(result.unsigned_min()).into()),
        (UMax | UAddSat, ..) => Some(Range::new(zero, result.unsigned_max()).into()),
        (SMin, ..) => Some(Range::new(result.signed_min(), !least).into()),
        (SMax, ..) => Some(Range::new(least, result.signed_max()).into()),
        (SRem, 0, _) if result.signed_min().signed() > 0 => {
            Some(Range::new(result.signed_min(), !least).into())
        }
        (SRem, 0, _) if result.is_negative() => Some(Range::new(least, result.signed_max()).into()),
        (LShr | AShr, 0, Some(by)) if by.shift_amount() < width => unshift(op, result, by.shift_amount()),
        (Shl, 0, Some(by)) => {
            let range = if result.is_nonzero() { Range::except(zero) } else { Range::full(width) };
            Fact::new(result.bits().map(|bits| bits.lshr(by.shift_amount())), range)
        }
        (ZExt | SExt, ..) => {
            let possible = transfer(op, &[Fact::unknown(width)], result.width()).meet(*result)?;
            Some(transfer(Trunc, &[possible], width))
        }
        (Trunc, ..) => {
            Fact::new(result.bits().map(|bits| bits.zext(width)), at_least(result.unsigned_min().zext(width)))
        }
        (BSwap | BitReverse, ..) if !result.is_nonzero() || result.as_constant().is_some() => {
            Some(transfer(op, &[*result], width))
        }
        (Abs, ..) if !result.unsigned_max().is_negative() => {
            Some(Range::new(-result.unsigned_max(), result.unsigned_max()).into())
        }
        (CtPop, ..) => {
            let [fewest, most] = [result.unsigned_min(), result.unsigned_max()].map(Int::shift_amount);
            Some(Range::new(Int::low_mask(width, fewest), !all_ones.lshr(most)).into())
        }
        (Ctlz, ..) => {
            let [fewest, most] = [result.unsigned_min(), result.unsigned_max()].map(Int::shift_amount);
            Some(Range::new(least.lshr(most), all_ones.lshr(fewest)).into())
        }
        (UAddOverflow | SAddOverflow | UMulOverflow | SMulOverflow, _, Some(constant))
        | (USubOverflow | SSubOverflow, 0, Some(constant))
            if let Some(overflowed) = result.as_bool() =>
        {
            let safe = without_overflow(op, constant);
            if overflowed { safe.complement().map(Fact::from) } else { Some(safe.into()) }
        }
        (Mul | Abs | BSwap | BitReverse, ..) | (Shl | LShr | AShr, 0, _) if result.is_nonzero() => {
            Some(Fact::nonzero(width))
        }
        _ => Some(Fact::unknown(width)),
    }
}

/// Exactly the first operands on which an overflow test with this second operand is false.
pub fn without_overflow(op: Op, constant: Int) -> Range {
    let width = constant.width();
    let (zero, least, greatest) = (Int::zero(width), Int::signed_min(width), Int::signed_max(width));
    match op {
        _ if constant.is_zero() => Range::full(width),
        Op::UAddOverflow => Range::new(zero, !constant),
        Op::USubOverflow => Range::new(constant, !zero),
        Op::SAddOverflow if constant.is_negative() => Range::new(least - constant, greatest),
        Op::SAddOverflow => Range::new(least, greatest - constant),
        Op::SSubOverflow if constant.is_negative() => Range::new(least, greatest + constant),
        Op::SSubOverflow => Range::new(least + constant, greatest),
        Op::UMulOverflow => Range::new(zero, Int::new(width, (!zero).unsigned() / constant.unsigned())),
        _ if constant.is_all_ones() => Range::except(least),
        _ => {
            let [a, b] =
                [least, greatest].map(|end| Int::from_signed(width, end.signed() / constant.signed()));
            if constant.is_negative() { Range::new(b, a) } else { Range::new(a, b) }
        }
    }
}

/// The values that a right shift by less than the width takes into `result`.
fn unshift(op: Op, result: &Fact, by: u32) -> Option<Fact> {
    let width = result.width();
    let amount = Fact::constant(Int::new(width, by.into()));
    let range = transfer(op, &[Fact::unknown(width), amount], width).meet(*result)?.range();
    let fits = range.span().leading_zeros() >= by;
    let range = Range::new(range.first() << by, range.last() << by | Int::low_mask(width, by));
    Fact::new(result.bits().map(|bits| bits << by), if fits { range } else { Range::full(width) })
}
