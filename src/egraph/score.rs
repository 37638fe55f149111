//! The measure that each move lowers: the cost, and then the distance from LLVM's canonical form.

use crate::ir::{Family, Int, Op, Predicate};

/// A cost in the high bits and, to break ties, the distance in the low ones.
pub type Score = i64;

/// Each instruction is at most 5 from its canonical form, so those of one move do not add up to a unit of cost.
const TIE_BITS: u32 = 12;

/// Two scores at least this far apart differ in cost.
pub const REAL_GAIN: Score = 1 << (TIE_BITS - 1);

/// `last` is the instruction's last operand, if that is a constant.
pub fn score(cost: u64, op: Op, last: Option<Int>) -> Score {
    of_cost(cost) + awkwardness(op, last)
}

pub fn of_cost(cost: u64) -> Score {
    (cost << TIE_BITS) as Score
}

/// How far an instruction is from the form that LLVM's later passes expect.
fn awkwardness(op: Op, last: Option<Int>) -> Score {
    use Predicate::*;
    let at_sign =
        |bound: Int| bound == Int::signed_min(bound.width()) || bound == Int::signed_max(bound.width());
    match (op, last) {
        (Op::ICmp(Eq | Ne), bound) => bound.is_some_and(|bound| !bound.is_zero()).into(),
        (Op::ICmp(Ule | Uge | Sle | Sge), Some(_)) => 5,
        (Op::ICmp(Ult | Ugt), Some(bound)) if at_sign(bound) => 4,
        (Op::ICmp(predicate), _) => 2 + Score::from(predicate.is_signed()),
        (Op::SDiv | Op::SRem, _) => 2,
        (Op::Sub, Some(_)) | (Op::SExt | Op::AShr | Op::SIToFP | Op::FShr, _) => 1,
        (Op::Mul | Op::UDiv | Op::URem, Some(factor)) if factor.is_power_of_two() => 1,
        _ => (op.family() == Family::Select).into(),
    }
}
