//! What an operator's flags add to its transfer function, by ruling out the cases that are poison.

use crate::domains::{Fact, KnownBits, Range, transfer};
use crate::ir::{Flags, Int, Op};

/// A fact about the results that are neither poison nor undefined, if there are any.
pub fn transfer_flagged(op: Op, flags: Flags, operands: &mut [Fact], width: u32) -> Option<Fact> {
    for (index, operand) in operands.iter_mut().enumerate() {
        if let Some(range) = domain(op, flags, index, operand.width(), width) {
            *operand = operand.within(range)?;
        }
    }
    let mut fact = transfer(op, operands, width);
    if flags.is_empty() || operands.len() != 2 {
        return Some(fact);
    }
    let (a, b) = (operands[0], operands[1]);
    if flags.intersects(Flags::NUW | Flags::DISJOINT) {
        fact = fact.meet(without_wrapping(op, false, a, b)?)?;
    }
    if flags.contains(Flags::NSW) {
        fact = fact.meet(without_wrapping(op, true, a, b)?)?;
    }
    // A negative factor is at least half the unsigned range, so no factor above 1 goes with it.
    if op == Op::Mul && flags == Flags::NO_WRAP && a.signed_min().signed().max(b.signed_min().signed()) > 1 {
        fact = fact.within(Range::new(Int::zero(width), Int::signed_max(width)))?;
    }
    // These lose no set bit of the first operand.
    let keeps_nonzero = flags.contains(Flags::EXACT) || op == Op::Shl || op == Op::Mul && b.is_nonzero();
    if keeps_nonzero && a.is_nonzero() { fact.meet(Fact::nonzero(width)) } else { Some(fact) }
}

/// The values that the operand at `index` must have whatever the others are, unless that is all of them.
pub fn domain(op: Op, flags: Flags, index: usize, width: u32, result_width: u32) -> Option<Range> {
    let zero = Int::zero(width);
    match (op, index) {
        (Op::Shl | Op::LShr | Op::AShr, 1) => Some(Range::new(zero, Int::new(width, (width - 1).into()))),
        (Op::UDiv | Op::SDiv | Op::URem | Op::SRem, 1) => Some(Range::except(zero)),
        _ if flags.is_empty() => None,
        (Op::Ctlz | Op::Cttz, _) => Some(Range::except(zero)),
        (Op::Abs, _) => Some(Range::except(Int::signed_min(width))),
        (Op::ZExt, _) => Some(Range::new(zero, Int::signed_max(width))),
        (Op::Trunc, _) => {
            let greatest = Int::low_mask(width, result_width - u32::from(flags.contains(Flags::NSW)));
            Some(Range::new(if flags.contains(Flags::NUW) { zero } else { !greatest }, greatest))
        }
        _ => None,
    }
}

/// A result that does not wrap is that of the saturating operator.
fn without_wrapping(op: Op, signed: bool, a: Fact, b: Fact) -> Option<Fact> {
    let width = a.width();
    let saturating = match (op, signed) {
        (Op::Add | Op::Or, false) => Op::UAddSat,
        (Op::Add, true) => Op::SAddSat,
        (Op::Sub, false) => Op::USubSat,
        (Op::Sub, true) => Op::SSubSat,
        (Op::Mul, _) => return Some(product(signed, a, b)),
        _ => {
            let [least, most] =
                [b.unsigned_min(), b.unsigned_max()].map(|by| Int::one(width) << by.shift_amount());
            // The greatest power of two is negative as a factor, though no shift that keeps the sign is.
            return match signed && most.is_negative() {
                true => Fact::of_bits(KnownBits::only(a.bits(), Int::signed_min(width))),
                false => Some(product(signed, a, Range::new(least, most).into())),
            };
        }
    };
    Some(transfer(saturating, &[a, b], width))
}

fn product(signed: bool, a: Fact, b: Fact) -> Fact {
    let width = a.width();
    if !signed {
        let times = |a: Int, b: Int| {
            Int::new(width, a.unsigned().saturating_mul(b.unsigned()).min(Int::all_ones(width).unsigned()))
        };
        return Range::new(
            times(a.unsigned_min(), b.unsigned_min()),
            times(a.unsigned_max(), b.unsigned_max()),
        )
        .into();
    }
    let [[a0, a1], [b0, b1]] = [a, b].map(|fact| [fact.signed_min().signed(), fact.signed_max().signed()]);
    let mut corners = [(a0, b0), (a0, b1), (a1, b0), (a1, b1)].map(|(a, b)| a.saturating_mul(b));
    corners.sort_unstable();
    let clamp = |end: i128| {
        Int::from_signed(width, end.clamp(Int::signed_min(width).signed(), Int::signed_max(width).signed()))
    };
    Range::new(clamp(corners[0]), clamp(corners[3])).into()
}
