//! The operators on integers.

use super::Bits;
use crate::ir::{Flags, Int, Op, Predicate};

/// The `width` bits that `op` gives as a total operator: an oversized shift or a zero divisor has
/// SMT-LIB's result. It covers the integer families, comparisons, `select` and the casts that only resize.
pub fn compute<B: Bits>(op: Op, operands: &[B], width: u32) -> B {
    use Op::*;
    let (a, b) = first_two(operands);
    match op {
        Add => a + b,
        Sub => a - b,
        Mul => a * b,
        UDiv => a.udiv(b),
        URem => a.urem(b),
        SDiv => a.sdiv(b),
        SRem => a.srem(b),
        Shl => a.shift_left(b),
        LShr => a.shift_right(b),
        AShr => a.shift_right_signed(b),
        And => a & b,
        Or => a | b,
        Xor => a ^ b,

        UMin => a.ult(b).select(a, b),
        UMax => a.ult(b).select(b, a),
        SMin => a.slt(b).select(a, b),
        SMax => a.slt(b).select(b, a),
        Abs => a.absolute(),
        CtPop => a.population(),
        Ctlz => a.reversed().low_zeros(),
        Cttz => a.low_zeros(),
        BSwap => swap_bytes(a),
        BitReverse => a.reversed(),
        FShl | FShr => {
            let full = a.number(width.into());
            let amount = operands[2].urem(full);
            let (left, right) = if op == FShl { (amount, full - amount) } else { (full - amount, amount) };
            a.shift_left(left) | b.shift_right(right)
        }
        UAddSat => overflows(UAddOverflow, a, b).select(a.number(-1), a + b),
        USubSat => overflows(USubOverflow, a, b).select(a.number(0), a - b),
        SAddSat => overflows(SAddOverflow, a, b).select(signed_limit(a), a + b),
        SSubSat => overflows(SSubOverflow, a, b).select(signed_limit(a), a - b),

        ICmp(predicate) => compare(predicate, a, b),
        UCmp => b.ult(a).zext(width) - a.ult(b).zext(width),
        SCmp => b.slt(a).zext(width) - a.slt(b).zext(width),
        Trunc | ZExt | PtrToInt | PtrToAddr | IntToPtr | BitCast => a.zext(width),
        SExt => a.sext(width),
        Select => a.select(b, operands[2]),
        _ => overflows(op, a, b),
    }
}

/// Whether `op` with these flags gives poison from operands that are not poison.
pub fn poison<B: Bits>(op: Op, flags: Flags, operands: &[B], width: u32) -> B {
    let (a, b) = first_two(operands);
    let oversized = if op.is_shift() { !b.ult(b.number(width.into())) } else { a.truth(false) };
    flags.iter().fold(oversized, |poison, flag| poison | breaks(op, flag, a, b, width))
}

/// Whether `op` is undefined behaviour on operands that are not poison.
pub fn undefined<B: Bits>(op: Op, operands: &[B]) -> B {
    let (a, b) = first_two(operands);
    match op {
        Op::UDiv | Op::URem => b.is(0),
        Op::SDiv | Op::SRem => b.is(0) | (is_least(a) & b.is(-1)),
        _ => a.truth(false),
    }
}

/// [`compute`] on numbers.
pub fn evaluate(op: Op, operands: &[Int], width: u32) -> Int {
    compute(op, operands, width)
}

/// [`poison`] on numbers.
pub fn is_poison(op: Op, flags: Flags, operands: &[Int], width: u32) -> bool {
    poison(op, flags, operands, width).is_one()
}

/// [`undefined`] on numbers.
pub fn is_undefined(op: Op, operands: &[Int]) -> bool {
    undefined(op, operands).is_one()
}

/// Whether `op`, without flags, can give poison from operands that are not poison.
pub fn is_poison_source(op: Op) -> bool {
    use Op::*;
    op.is_shift()
        || matches!(op, FPToUI | FPToSI | ExtractElement | InsertElement | ShuffleVector | AddrSpaceCast)
        || !op.is_pure()
}

/// Whether the promise that `flag` makes of `op` is broken.
fn breaks<B: Bits>(op: Op, flag: Flags, a: B, b: B, width: u32) -> B {
    use Op::*;
    match (op, flag) {
        (Add, Flags::NUW) => overflows(UAddOverflow, a, b),
        (Add, Flags::NSW) => overflows(SAddOverflow, a, b),
        (Sub, Flags::NUW) => overflows(USubOverflow, a, b),
        (Sub, Flags::NSW) => overflows(SSubOverflow, a, b),
        (Mul, Flags::NUW) => overflows(UMulOverflow, a, b),
        (Mul, Flags::NSW) => overflows(SMulOverflow, a, b),
        (Shl, Flags::NUW) => !a.shift_left(b).shift_right(b).equals(a),
        (Shl, Flags::NSW) => !a.shift_left(b).shift_right_signed(b).equals(a),
        (Trunc, Flags::NUW) => !a.zext(width).zext(a.width()).equals(a),
        (Trunc, Flags::NSW) => !a.zext(width).sext(a.width()).equals(a),
        (UDiv, Flags::EXACT) => !a.urem(b).is(0),
        (SDiv, Flags::EXACT) => !a.srem(b).is(0),
        (LShr | AShr, Flags::EXACT) => !a.shift_right(b).shift_left(b).equals(a),
        (Or, Flags::DISJOINT) => !(a & b).is(0),
        (ZExt | UIToFP, Flags::NNEG) => a.sign(),
        (ICmp(_), Flags::SAMESIGN) => a.sign() ^ b.sign(),
        (Abs, Flags::EDGE) => is_least(a),
        (Ctlz | Cttz, Flags::EDGE) => a.is(0),
        _ => a.truth(false),
    }
}

fn overflows<B: Bits>(op: Op, a: B, b: B) -> B {
    match op {
        Op::UAddOverflow => (a + b).ult(a),
        Op::SAddOverflow => (!(a ^ b) & (a ^ (a + b))).sign(),
        Op::USubOverflow => a.ult(b),
        Op::SSubOverflow => ((a ^ b) & (a ^ (a - b))).sign(),
        Op::UMulOverflow => a.product_overflows(b, false),
        Op::SMulOverflow => a.product_overflows(b, true),
        _ => unreachable!("{} is not an operator on integers", op.name()),
    }
}

fn compare<B: Bits>(predicate: Predicate, a: B, b: B) -> B {
    match predicate {
        Predicate::Eq => a.equals(b),
        Predicate::Ne => !a.equals(b),
        Predicate::Ult => a.ult(b),
        Predicate::Uge => !a.ult(b),
        Predicate::Ugt => b.ult(a),
        Predicate::Ule => !b.ult(a),
        Predicate::Slt => a.slt(b),
        Predicate::Sge => !a.slt(b),
        Predicate::Sgt => b.slt(a),
        Predicate::Sle => !b.slt(a),
    }
}

/// A lone operand stands for both.
pub(super) fn first_two<B: Bits>(operands: &[B]) -> (B, B) {
    (operands[0], *operands.get(1).unwrap_or(&operands[0]))
}

fn is_least<B: Bits>(a: B) -> B {
    a.equals(a.constant(Int::signed_min(a.width())))
}

/// The end of the signed range that lies on the side of `a`.
fn signed_limit<B: Bits>(a: B) -> B {
    let least = a.constant(Int::signed_min(a.width()));
    a.sign().select(least, !least)
}

fn swap_bytes<B: Bits>(a: B) -> B {
    (0..i128::from(a.width() / 8)).fold(a.number(0), |swapped, index| {
        swapped.shift_left(a.number(8)) | (a.shift_right(a.number(8 * index)) & a.number(0xff))
    })
}
