//! What is cheap to say of products, quotients and float arithmetic.
//!
//! Each lemma is true of all operands, whichever NaN an operation gives. They are stated in any
//! algebra, so that tests can try them on numbers.

use smallvec::{SmallVec, smallvec};

use super::operator::Operator;
use crate::ir::{Int, Op};
use crate::semantics::{Bits, Floats, Format};

#[derive(Clone)]
pub struct Application<B> {
    pub operator: Operator,
    pub operands: SmallVec<[B; 3]>,
    pub result: B,
}

/// A lemma that brings in other hard operations.
pub fn link<B: Floats>(one: &Application<B>) -> B {
    let r = one.result;
    let (Operator::Arithmetic(Op::Fma, format), &[a, b, c]) = (one.operator, &one.operands[..]) else {
        return r.truth(true);
    };
    if one.operator.involves_x87() {
        return r.truth(true);
    }
    let product = a.arithmetic(Op::FMul, b, format);
    let is_exact = |x: B| format.is_zero(x) | is_number(format, x, 1.0) | !is_finite(format, x);
    // A product that only rounds to zero keeps its sign, where the sum of two zeros need not.
    let adds_nothing = format.is_zero(c) & (c.sign() | !format.is_zero(product));
    let is_unfused = is_exact(a) | is_exact(b) | adds_nothing | format.is_nan(c);
    implies(is_unfused, same_float(format, r, product.arithmetic(Op::FAdd, c, format)))
        & implies(format.is_zero(c), same_magnitude(format, r, product))
}

/// A lemma on one operation: mostly what it gives on special operands.
pub fn about<B: Bits>(one: &Application<B>) -> B {
    let Application { operator, operands, result: r } = without_subtraction(one);
    let has_one_bit_at_most = |b: B| (b & (b - b.number(1))).is(0);
    match (operator, &operands[..]) {
        (Operator::Mul, &[a, b]) => both_ways(a, b, |a, b| {
            implies(has_one_bit_at_most(b), r.equals(a.shift_left(b.low_zeros())))
                & implies(b.is(-1), r.equals(-a))
                & implies(b.zext(1) & r.is(0), a.is(0))
        }),
        (Operator::UDiv, &[a, b]) => implies(
            has_one_bit_at_most(b),
            r.equals(b.is(0).select(r.number(-1), a.shift_right(b.low_zeros()))),
        ),
        (Operator::URem, &[a, b]) => implies(has_one_bit_at_most(b), r.equals(a & (b - b.number(1)))),
        _ if operator.involves_x87() => r.truth(true),
        (Operator::Arithmetic(Op::FAdd, format), &[a, b]) => {
            both_ways(a, b, |a, b| about_sum(format, a, b, r))
        }
        (Operator::Arithmetic(Op::FMul, format), &[a, b]) => {
            both_ways(a, b, |a, b| about_product(format, a, b, r))
        }
        (Operator::Arithmetic(Op::FDiv, format), &[a, b]) => about_quotient(format, a, b, r),
        (Operator::Arithmetic(Op::FRem, format), &[a, b]) => {
            let [x, y, z] = [a, b, r].map(|float| format.magnitude(float));
            let is_nan = !is_finite(format, a) | format.is_nan(b) | y.is(0);
            let size = z.ult(y) & implies(x.ult(y), z.equals(x)) & implies(x.equals(y), z.is(0));
            nan_or(format, r, is_nan, r.sign().equals(a.sign()) & size)
        }
        (Operator::Arithmetic(Op::Sqrt, format), &[a]) => {
            let is_nan = format.is_nan(a) | (a.sign() & !format.is_zero(a));
            let is_ordinary = |x: B| !x.sign() & !format.is_zero(x) & is_finite(format, x);
            nan_or(format, r, is_nan, is_ordinary(a).select(is_ordinary(r), r.equals(a)))
        }
        _ => r.truth(true),
    }
}

/// A lemma on two operations: mostly that like operands give like results. A shift by one of the
/// `amounts` may move from one factor to the other.
pub fn between<B: Bits>(one: &Application<B>, other: &Application<B>, amounts: &[B]) -> B {
    let (one, mut other) = (without_subtraction(one), without_subtraction(other));
    let widths = |x: &Application<B>| (x.operands[0].width(), x.result.width());
    if one.operator != other.operator || widths(&one) != widths(&other) {
        return one.result.truth(true);
    }
    let straight = in_order(&one, &other, amounts);
    if !one.operator.commutes() {
        return straight;
    }
    other.operands.swap(0, 1);
    straight & in_order(&one, &other, amounts)
}

fn in_order<B: Bits>(one: &Application<B>, other: &Application<B>, amounts: &[B]) -> B {
    let (r, s) = (one.result, other.result);
    let pairs = one.operands.iter().zip(&other.operands);
    let are_equal = pairs.fold(r.truth(true), |all, (&x, &y)| all & x.equals(y));
    match (one.operator, &one.operands[..], &other.operands[..]) {
        (Operator::Mul, &[a, b], &[c, d]) => {
            let cancels =
                |a: B, b: B, c: B, d: B| implies(b.equals(d) & b.zext(1) & r.equals(s), a.equals(c));
            let moves = |n: B, a: B, b: B, c: B, d: B| a.shift_left(n).equals(c) & d.shift_left(n).equals(b);
            let amounts = amounts.iter().filter(|amount| amount.width() == r.width());
            let are_alike =
                amounts.fold(are_equal, |any, &n| any | moves(n, a, b, c, d) | moves(n, c, d, a, b));
            implies(are_alike, r.equals(s)) & cancels(a, b, c, d) & cancels(b, a, d, c)
        }
        (operator, ..) if operator.formats().is_none() => implies(are_equal, r.equals(s)),
        (operator, ..) if operator.involves_x87() => r.truth(true),
        (Operator::Arithmetic(op, format), &[a, b, ref rest @ ..], &[c, d, ref others @ ..]) => {
            let same_size = |x: B, y: B| format.magnitude(x).equals(format.magnitude(y));
            let (sizes_agree, signs_agree) =
                (same_size(a, c) & same_size(b, d), (a.sign() ^ b.sign()).equals(c.sign() ^ d.sign()));
            match op {
                Op::Fma => {
                    implies(sizes_agree & signs_agree & rest[0].equals(others[0]), same_float(format, r, s))
                }
                Op::FAdd => implies(sizes_agree & signs_agree, same_magnitude(format, r, s)),
                _ => implies(sizes_agree, same_magnitude(format, r, s)),
            }
        }
        (Operator::Arithmetic(_, format), ..) => implies(are_equal, same_float(format, r, s)),
        _ => r.truth(true),
    }
}

fn about_sum<B: Bits>(format: Format, a: B, b: B, r: B) -> B {
    let [x, y, z] = [a, b, r].map(|float| format.magnitude(float));
    let cancel = x.equals(y) & (a.sign() ^ b.sign());
    let is_nan = format.is_nan(a) | format.is_nan(b) | (cancel & format.is_infinite(a));
    let facts = z.is(0).equals(cancel | (x.is(0) & y.is(0)))
        & cancel.select(!r.sign(), implies(!x.ult(y), r.sign().equals(a.sign())))
        & implies(format.is_infinite(a) | y.is(0), z.equals(x))
        & implies(a.equals(b), z.equals(doubled(format, x)));
    nan_or(format, r, is_nan, facts)
}

fn about_product<B: Bits>(format: Format, a: B, b: B, r: B) -> B {
    let [x, y, z] = [a, b, r].map(|float| format.magnitude(float));
    let is_nan = format.is_nan(a)
        | format.is_nan(b)
        | (x.is(0) & format.is_infinite(b))
        | (y.is(0) & format.is_infinite(a));
    let facts = r.sign().equals(a.sign() ^ b.sign())
        & implies(x.is(0) | format.is_infinite(a) | is_number(format, b, 1.0), z.equals(x))
        & implies(is_number(format, b, 2.0), z.equals(doubled(format, x)));
    nan_or(format, r, is_nan, facts)
}

fn about_quotient<B: Bits>(format: Format, a: B, b: B, r: B) -> B {
    let [x, y, z] = [a, b, r].map(|float| format.magnitude(float));
    let is_extreme = x.is(0) | format.is_infinite(a);
    let is_nan = format.is_nan(a) | format.is_nan(b) | (is_extreme & x.equals(y));
    let facts = r.sign().equals(a.sign() ^ b.sign())
        & implies(is_extreme | is_number(format, b, 1.0), z.equals(x))
        & implies(y.is(0), format.is_infinite(r))
        & implies(format.is_infinite(b), z.is(0))
        & implies(x.equals(y), is_number(format, r, 1.0));
    nan_or(format, r, is_nan, facts)
}

/// A difference of floats as the sum that it is.
fn without_subtraction<B: Bits>(one: &Application<B>) -> Application<B> {
    let (Operator::Arithmetic(Op::FSub, format), &[a, b]) = (one.operator, &one.operands[..]) else {
        return one.clone();
    };
    let operands = smallvec![a, b ^ b.constant(Int::signed_min(b.width()))];
    Application { operator: Operator::Arithmetic(Op::FAdd, format), operands, result: one.result }
}

/// `r` is a NaN exactly if `is_nan`, and otherwise the `facts` hold.
fn nan_or<B: Bits>(format: Format, r: B, is_nan: B, facts: B) -> B {
    is_nan.select(format.is_nan(r), !format.is_nan(r) & facts)
}

fn doubled<B: Bits>(format: Format, magnitude: B) -> B {
    let [unit, infinity] = [format.least_normal(), format.infinity()].map(|bits| magnitude.constant(bits));
    let sum = magnitude + magnitude.ult(unit).select(magnitude, unit);
    sum.ult(infinity).select(sum, infinity)
}

fn is_finite<B: Bits>(format: Format, a: B) -> B {
    format.magnitude(a).ult(a.constant(format.infinity()))
}

/// Whether `a` has this magnitude.
fn is_number<B: Bits>(format: Format, a: B, magnitude: f64) -> B {
    format.exactly(magnitude).map_or(a.truth(false), |bits| format.magnitude(a).equals(a.constant(bits)))
}

fn same_float<B: Bits>(format: Format, a: B, b: B) -> B {
    a.equals(b) | (format.is_nan(a) & format.is_nan(b))
}

fn same_magnitude<B: Bits>(format: Format, a: B, b: B) -> B {
    same_float(format, format.magnitude(a), format.magnitude(b))
}

fn both_ways<B: Bits>(a: B, b: B, lemma: impl Fn(B, B) -> B) -> B {
    lemma(a, b) & lemma(b, a)
}

fn implies<B: Bits>(premise: B, conclusion: B) -> B {
    !premise | conclusion
}
