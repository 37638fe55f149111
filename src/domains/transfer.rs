//! What each total operator makes of facts about its operands.

use super::{Fact, KnownBits, Range};
use crate::ir::{Family, Int, Op, Predicate};
use crate::semantics::evaluate;

/// A shift by at most this many different amounts is worked out for each of them. That is sharper, but costs
/// a join for each. Eight cover an amount that is masked to the bits of a byte.
const FEW_AMOUNTS: u32 = 8;

/// A fact about `op` on any operands that satisfy these facts. `width` is that of the result.
pub fn transfer(op: Op, operands: &[Fact], width: u32) -> Fact {
    use Op::*;
    if let Some(binary) = op.reduces_by() {
        return reduce(binary, &operands[0]);
    }
    if op == BitCast {
        return recast(&operands[0], width);
    }
    if let Some(fact) = enumerate(op, operands, width) {
        return fact;
    }
    let (a, b) = (&operands[0], &operands[operands.len() - 1]);
    let verdict = |known: Option<bool>| known.map_or(Fact::unknown(1), Fact::bool);
    match op {
        Add | Sub | Xor if a.is_unknown() || b.is_unknown() => Fact::unknown(width),
        ZExt => both(a.bits().map_filling(|bits| bits.zext(width)), map(unsigned(a), |end| end.zext(width))),
        SExt => both(a.bits().map(|bits| bits.sext(width)), map(signed(a), |end| end.sext(width))),
        CtPop | Ctlz | Cttz => count(op, a),
        Abs => abs(a),
        UCmp => order(Predicate::Ult, a, b, width),
        SCmp => order(Predicate::Slt, a, b, width),
        _ if operands.iter().all(Fact::is_unknown) => Fact::unknown(width),
        Add => both(a.bits().sum(b.bits(), false), a.range().plus(b.range())),
        Sub => subtract(a, b),
        Mul => multiply(a, b),
        UDiv => divide(a, b),
        URem => remainder(a, b),
        SDiv => divide_signed(a, b),
        SRem => remainder_signed(a, b),
        Shl | LShr | AShr => shift(op, a, b),
        And => and(a, b),
        Or => not(&and(&not(a), &not(b))),
        Xor => xor(a, b),
        UMin | UMax | SMin | SMax => extremum(op, a, b),
        UAddSat | USubSat | SAddSat | SSubSat => saturate(op, a, b),
        BSwap | BitReverse => only_bits(a.bits().map(|bits| evaluate(op, &[bits], width))),
        FShl | FShr => funnel(op, a, &operands[1], b),
        Trunc => truncate(a, width),
        Select => match a.as_bool() {
            Some(true) => operands[1],
            Some(false) => *b,
            None => operands[1].join(*b),
        },
        ICmp(predicate) => verdict(decide(predicate, a, b)),
        _ if op.family() == Family::Overflow => verdict(overflows(op, a, b)),
        _ => Fact::unknown(width),
    }
}

/// The lanes of `width` bits that are cut or joined from lanes with this fact. Their order does not matter.
fn recast(lanes: &Fact, width: u32) -> Fact {
    let from = lanes.width();
    if from == width {
        *lanes
    } else if from.is_multiple_of(width) {
        let piece = |start: u32| lanes.bits().map(|bits| Int::new(width, bits.lshr(start).unsigned()));
        only_bits((0..from).step_by(width as usize).map(piece).fold(piece(0), KnownBits::join))
    } else if width.is_multiple_of(from) {
        let starts = (0..width).step_by(from as usize);
        let repeated =
            |bits: Int| starts.clone().fold(Int::zero(width), |all, start| all | bits.zext(width) << start);
        only_bits(lanes.bits().map(repeated))
    } else {
        Fact::unknown(width)
    }
}

/// The outcome of a comparison, if it is the same for all values of both sides.
pub fn decide(predicate: Predicate, a: &Fact, b: &Fact) -> Option<bool> {
    use Predicate::*;
    let either = |always: bool, never: bool| (always || never).then_some(always);
    match predicate {
        Eq if let Some(value) = b.as_constant() => either(a.as_constant() == Some(value), !a.contains(value)),
        Eq => either(false, a.meet(*b).is_none()),
        Ult => either(a.unsigned_max() < b.unsigned_min(), a.unsigned_min() >= b.unsigned_max()),
        Slt => either(
            a.signed_max().signed() < b.signed_min().signed(),
            a.signed_min().signed() >= b.signed_max().signed(),
        ),
        Ugt | Sgt => decide(predicate.swapped(), b, a),
        Ne | Uge | Ule | Sge | Sle => decide(predicate.inverse(), a, b).map(|holds| !holds),
    }
}

/// The exact answer, where the operands can be only one or two tuples of values.
fn enumerate(op: Op, operands: &[Fact], width: u32) -> Option<Fact> {
    if operands.iter().any(|operand| operand.width() > 1 && operand.is_unknown()) {
        return None;
    }
    let mut tuples = [[Int::bool(false); 3]; 2];
    let mut varies = false;
    for (index, operand) in operands.iter().enumerate() {
        [tuples[0][index], tuples[1][index]] = match operand.as_constant() {
            Some(value) => [value; 2],
            None if std::mem::replace(&mut varies, true) => return None,
            None => operand.as_pair()?,
        };
    }
    let result = |tuple: usize| Fact::constant(evaluate(op, &tuples[tuple][..operands.len()], width));
    Some(if varies { result(0).join(result(1)) } else { result(0) })
}

/// Two sound descriptions of one result, which therefore have a value in common.
fn both(bits: KnownBits, range: Range) -> Fact {
    Fact::new(bits, range).expect("a total operator has a result")
}

fn only_bits(bits: KnownBits) -> Fact {
    both(bits, Range::full(bits.width()))
}

fn narrow(fact: Fact, range: Range) -> Fact {
    fact.within(range).expect("a total operator has a result")
}

/// The least and greatest value in one of the two orders.
type Bounds = [Int; 2];

fn unsigned(fact: &Fact) -> Bounds {
    [fact.unsigned_min(), fact.unsigned_max()]
}

fn signed(fact: &Fact) -> Bounds {
    [fact.signed_min(), fact.signed_max()]
}

/// The image of an interval under a monotone function.
fn map([low, high]: Bounds, function: impl Fn(Int) -> Int) -> Range {
    Range::new(function(low), function(high))
}

/// The signed interval around the results at the four corners, unless one of them has no result.
fn corners(a: Bounds, b: Bounds, function: impl Fn(i128, i128) -> Option<i128>) -> Option<[i128; 2]> {
    let [[a0, a1], [b0, b1]] = [a, b].map(|bounds| bounds.map(Int::signed));
    let results = [function(a0, b0)?, function(a0, b1)?, function(a1, b0)?, function(a1, b1)?];
    Some([results.into_iter().min()?, results.into_iter().max()?])
}

fn fit_signed(width: u32, ends: [i128; 2]) -> Option<Range> {
    let [low, high] = ends.map(|end| Int::from_signed(width, end));
    ([low.signed(), high.signed()] == ends).then(|| Range::new(low, high))
}

/// What any number of lanes that satisfy one fact give when `op` combines them.
fn reduce(op: Op, lane: &Fact) -> Fact {
    match op {
        Op::UMin | Op::UMax | Op::SMin | Op::SMax => *lane,
        Op::And | Op::Or => only_bits(lane.bits()),
        Op::Xor => only_bits(lane.bits().only(lane.zeros())),
        _ => only_bits(KnownBits::aligned(lane.width(), lane.bits().trailing_zeros())),
    }
}

fn order(less: Predicate, a: &Fact, b: &Fact, width: u32) -> Fact {
    let outcomes = [(less, -1), (Predicate::Eq, 0), (less.swapped(), 1)].into_iter();
    let possible = outcomes.filter(|&(test, _)| decide(test, a, b) != Some(false));
    let results = possible.map(|(_, result)| Fact::constant(Int::from_signed(width, result)));
    results.reduce(Fact::join).expect("a total operator has a result")
}

fn not(a: &Fact) -> Fact {
    both(!a.bits(), Range::new(!a.range().last(), !a.range().first()))
}

fn subtract(a: &Fact, b: &Fact) -> Fact {
    both(a.bits().sum(!b.bits(), true), a.range().plus(b.range().negated()))
}

fn multiply(a: &Fact, b: &Fact) -> Fact {
    let width = a.width();
    let mut fact = only_bits(a.bits().product(b.bits()));
    if a.is_unknown() || b.is_unknown() {
        return fact;
    }
    if overflows(Op::UMulOverflow, a, b) == Some(false) {
        let range = Range::new(a.unsigned_min() * b.unsigned_min(), a.unsigned_max() * b.unsigned_max());
        fact = narrow(fact, range);
    }
    let range = corners(signed(a), signed(b), i128::checked_mul).and_then(|ends| fit_signed(width, ends));
    range.map_or(fact, |range| narrow(fact, range))
}

fn divide(a: &Fact, b: &Fact) -> Fact {
    let width = a.width();
    let quotient = |a: Int, b: Int| evaluate(Op::UDiv, &[a, b], width);
    let low = quotient(a.unsigned_min(), b.unsigned_max());
    Range::new(low, quotient(a.unsigned_max(), b.unsigned_min())).into()
}

/// A remainder differs from its dividend by a multiple of the divisor.
fn remainder_bits(a: &Fact, b: &Fact) -> KnownBits {
    a.bits().only(Int::low_mask(a.width(), b.bits().trailing_zeros()))
}

fn remainder(a: &Fact, b: &Fact) -> Fact {
    let width = a.width();
    if a.unsigned_max() < b.unsigned_min() {
        return *a;
    }
    if let Some(divisor) = b.as_constant() {
        let [low, high] = unsigned(a).map(|end| evaluate(Op::URem, &[end, divisor], width));
        if a.unsigned_min() - low == a.unsigned_max() - high {
            return both(remainder_bits(a, b), Range::new(low, high));
        }
    }
    let limit = if b.is_nonzero() { b.unsigned_max() - Int::one(width) } else { Int::all_ones(width) };
    both(remainder_bits(a, b), Range::new(Int::zero(width), limit.min(a.unsigned_max())))
}

fn divide_signed(a: &Fact, b: &Fact) -> Fact {
    let width = a.width();
    let [low, high] = signed(b);
    let range = if low.signed() > 0 || high.is_negative() {
        corners(signed(a), [low, high], i128::checked_div).and_then(|ends| fit_signed(width, ends))
    } else {
        // No quotient is larger than its dividend, save the 1 or -1 of a zero divisor.
        let size = abs(a).unsigned_max().max(Int::one(width));
        (!size.is_negative()).then(|| Range::new(-size, size))
    };
    range.map_or(Fact::unknown(width), Fact::from)
}

fn remainder_signed(a: &Fact, b: &Fact) -> Fact {
    let (width, divisor) = (a.width(), abs(b));
    if a.is_non_negative() {
        return remainder(a, &divisor);
    }
    if abs(a).unsigned_max() < divisor.unsigned_min() {
        return *a;
    }
    let (mut low, mut high) = (a.signed_min().signed(), a.signed_max().signed().max(0));
    if b.is_nonzero() {
        let limit = (divisor.unsigned_max().min(Int::signed_min(width)) - Int::one(width)).signed();
        (low, high) = (low.max(-limit), high.min(limit));
    }
    both(remainder_bits(a, b), Range::new(Int::from_signed(width, low), Int::from_signed(width, high)))
}

fn shift(op: Op, a: &Fact, amount: &Fact) -> Fact {
    let width = a.width();
    let [least, most] = unsigned(amount).map(Int::shift_amount);
    if most - least < FEW_AMOUNTS {
        // The width stands for all oversized amounts.
        return (least + 1..=most)
            .filter(|&by| by == width || amount.contains(Int::new(width, by.into())))
            .fold(shift_by(op, a, least), |fact, by| fact.join(shift_by(op, a, by)));
    }
    let [low, high] = unsigned(a);
    match op {
        Op::Shl => {
            let bits = KnownBits::aligned(width, a.bits().trailing_zeros() + least);
            let fits = most <= high.leading_zeros();
            both(bits, if fits { Range::new(low << least, high << most) } else { Range::full(width) })
        }
        Op::LShr => Range::new(low.lshr(most), high.lshr(least)).into(),
        _ => {
            let [low, high] = signed(a);
            let low = low.ashr(if low.is_negative() { least } else { most });
            Range::new(low, high.ashr(if high.is_negative() { most } else { least })).into()
        }
    }
}

fn shift_by(op: Op, a: &Fact, by: u32) -> Fact {
    match op {
        _ if by == 0 => *a,
        Op::Shl => {
            let range = a.range();
            let fits = by <= range.span().leading_zeros();
            let range = if fits {
                map([range.first(), range.last()], |end| end << by)
            } else {
                Range::full(a.width())
            };
            both(a.bits().map_filling(|bits| bits << by), range)
        }
        Op::LShr => both(a.bits().map_filling(|bits| bits.lshr(by)), map(unsigned(a), |end| end.lshr(by))),
        _ => both(a.bits().map(|bits| bits.ashr(by)), map(signed(a), |end| end.ashr(by))),
    }
}

fn funnel(op: Op, high: &Fact, low: &Fact, amount: &Fact) -> Fact {
    let width = high.width();
    let Some(amount) = amount.as_constant() else { return Fact::unknown(width) };
    let shift = |high: Int, low: Int| evaluate(op, &[high, low, amount], width);
    only_bits(KnownBits { zeros: shift(high.zeros(), low.zeros()), ones: shift(high.ones(), low.ones()) })
}

/// A bitwise operation keeps the sign bits that both operands have.
fn bitwise(bits: KnownBits, a: &Fact, b: &Fact) -> Fact {
    let width = a.width();
    let greatest = Int::low_mask(width, width - a.sign_bits().min(b.sign_bits()));
    both(bits, Range::new(!greatest, greatest))
}

fn and(a: &Fact, b: &Fact) -> Fact {
    for (kept, mask) in [(a, b), (b, a)] {
        if (kept.zeros() | mask.ones()).is_all_ones() {
            return *kept;
        }
    }
    // Most are masks on a value of which nothing is known.
    if let Some(mask) = b.as_constant().filter(|mask| a.is_unknown() && !mask.is_negative()) {
        return both(a.bits() & b.bits(), Range::new(Int::zero(a.width()), mask));
    }
    let fact = bitwise(a.bits() & b.bits(), a, b);
    let limit = a.unsigned_max().min(b.unsigned_max());
    if limit < fact.unsigned_max() { narrow(fact, Range::new(Int::zero(a.width()), limit)) } else { fact }
}

fn xor(a: &Fact, b: &Fact) -> Fact {
    let sign = Int::signed_min(a.width());
    for (flipped, mask) in [(a, b), (b, a)] {
        let Some(mask) = mask.as_constant() else { continue };
        // Flipping known bits, or the sign, moves all values by one amount. Flipping the others mirrors them.
        let (range, free) = (flipped.range(), !flipped.bits().known() & !sign);
        if (mask & free).is_zero() || mask & free == free {
            let ends = [range.first() ^ mask, range.last() ^ mask];
            let [first, last] = if (mask & free).is_zero() { ends } else { [ends[1], ends[0]] };
            return both(flipped.bits() ^ KnownBits::constant(mask), Range::new(first, last));
        }
    }
    bitwise(a.bits() ^ b.bits(), a, b)
}

fn extremum(op: Op, a: &Fact, b: &Fact) -> Fact {
    let first_wins = match op {
        Op::UMin => Predicate::Ule,
        Op::UMax => Predicate::Uge,
        Op::SMin => Predicate::Sle,
        _ => Predicate::Sge,
    };
    let winning = |a: &Fact, b: &Fact| a.within(Range::allowed(first_wins, b.range())?);
    let either = [winning(a, b), winning(b, a)].into_iter().flatten().reduce(Fact::join);
    let bounds = if first_wins.is_signed() { signed } else { unsigned };
    narrow(either.expect("one of the two wins"), monotone(op, bounds(a), bounds(b)))
}

/// The image of two intervals under an operator that takes `a[0], b[0]` to its least result.
fn monotone(op: Op, a: Bounds, b: Bounds) -> Range {
    let end = |index: usize| evaluate(op, &[a[index], b[index]], a[0].width());
    Range::new(end(0), end(1))
}

fn saturate(op: Op, a: &Fact, b: &Fact) -> Fact {
    let bounds = if matches!(op, Op::SAddSat | Op::SSubSat) { signed } else { unsigned };
    let [low, high] = bounds(b);
    monotone(op, bounds(a), if matches!(op, Op::USubSat | Op::SSubSat) { [high, low] } else { [low, high] })
        .into()
}

fn abs(a: &Fact) -> Fact {
    let width = a.width();
    if a.is_non_negative() {
        return *a;
    }
    if a.is_negative() {
        return subtract(&Fact::constant(Int::zero(width)), a);
    }
    let low = a.unsigned_min().min(-a.unsigned_max());
    let bits = a.bits().only(Int::low_mask(width, a.bits().trailing_zeros() + 1));
    both(bits, Range::new(low, a.signed_max().max(-a.signed_min())))
}

fn count(op: Op, a: &Fact) -> Fact {
    let (width, [low, high]) = (a.width(), unsigned(a));
    let ends = match op {
        Op::Ctlz => [high.leading_zeros(), low.leading_zeros()],
        Op::Cttz if a.is_nonzero() => {
            [a.bits().trailing_zeros(), a.ones().trailing_zeros().min(width - 1 - high.leading_zeros())]
        }
        Op::Cttz => [a.bits().trailing_zeros(), width],
        // Each bound is strict unless the value with all free bits alike is in the range.
        _ => [
            a.ones().count_ones() + u32::from(!a.contains(a.ones())),
            (!a.zeros()).count_ones() - u32::from(!a.contains(!a.zeros())),
        ],
    };
    let [least, most] = ends.map(|end| Int::new(width, end.into()));
    Range::new(least, most).into()
}

fn truncate(a: &Fact, width: u32) -> Fact {
    let range = a.range();
    let fits = range.span().unsigned() < Int::all_ones(width).unsigned();
    let range =
        if fits { map([range.first(), range.last()], |end| end.zext(width)) } else { Range::full(width) };
    both(a.bits().map(|bits| bits.zext(width)), range)
}

fn overflows(op: Op, a: &Fact, b: &Fact) -> Option<bool> {
    let width = a.width();
    let at = |a: Int, b: Int| evaluate(op, &[a, b], 1).is_one();
    let is_signed = matches!(op, Op::SAddOverflow | Op::SSubOverflow | Op::SMulOverflow);
    let [[a0, a1], [b0, b1]] = [a, b].map(if is_signed { signed } else { unsigned });
    if op == Op::SMulOverflow {
        let [low, high] = corners([a0, a1], [b0, b1], i128::checked_mul)?;
        let always = low > Int::signed_max(width).signed() || high < Int::signed_min(width).signed();
        return (always || fit_signed(width, [low, high]).is_some()).then_some(always);
    }
    let [b0, b1] = if matches!(op, Op::USubOverflow | Op::SSubOverflow) { [b1, b0] } else { [b0, b1] };
    // A signed result overflows on the side of its first operand, so the two ends may do so on opposite sides.
    match (at(a0, b0), at(a1, b1)) {
        (false, false) => Some(false),
        (true, true) if !is_signed || a0.is_negative() == a1.is_negative() => Some(true),
        _ => None,
    }
}
