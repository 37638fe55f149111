//! Every set of three bits against the values it stands for, and random sets of up to 128.

use fastrand::Rng;

use super::{Fact, KnownBits, Range, inverse, transfer, without_overflow};
use crate::ir::{Family, Int, Op, Predicate};
use crate::semantics::evaluate;

fn ints(width: u32) -> impl Iterator<Item = Int> + Clone {
    (0..1 << width).map(move |bits| Int::new(width, bits))
}

fn pairs<T: Copy>(items: impl Iterator<Item = T> + Clone) -> impl Iterator<Item = (T, T)> + Clone {
    items.clone().flat_map(move |a| items.clone().map(move |b| (a, b)))
}

fn ranges(width: u32) -> impl Iterator<Item = Range> + Clone {
    pairs(ints(width)).map(|(first, last)| Range::new(first, last))
}

fn descriptions(width: u32) -> impl Iterator<Item = (KnownBits, Range)> {
    pairs(ints(width))
        .flat_map(move |(zeros, ones)| ranges(width).map(move |range| (KnownBits { zeros, ones }, range)))
}

/// Every fact of this width, with its values.
fn facts(width: u32) -> Vec<(Fact, Vec<Int>)> {
    let all: indexmap::IndexSet<Fact> =
        descriptions(width).filter_map(|(bits, range)| Fact::new(bits, range)).collect();
    all.into_iter().map(|fact| (fact, ints(width).filter(|&x| fact.contains(x)).collect())).collect()
}

/// The values that pass a test, one bit for each.
fn set(width: u32, test: impl Fn(Int) -> bool) -> u32 {
    ints(width).filter(|&x| test(x)).map(|x| 1 << x.unsigned()).sum()
}

fn members(range: Range) -> u32 {
    set(range.width(), |x| range.contains(x))
}

fn holds(predicate: Predicate, a: Int, b: Int) -> bool {
    evaluate(Op::ICmp(predicate), &[a, b], 1).is_one()
}

/// Each operator that applies at this width, with the widths of its operands and result.
fn signatures(width: u32) -> Vec<(Op, Vec<u32>, u32)> {
    let named = |names: &'static str| names.split_whitespace().map(|name| Op::from_name(name).unwrap());
    let plain = named(
        "add sub mul udiv sdiv urem srem shl lshr ashr and or xor umin umax smin smax abs ctpop ctlz cttz
         bitreverse fshl fshr uadd.sat usub.sat sadd.sat ssub.sat",
    );
    let tests = named("uadd.overflow sadd.overflow usub.overflow ssub.overflow umul.overflow smul.overflow");
    let plain = plain.chain(width.is_multiple_of(16).then_some(Op::BSwap));
    let mut all: Vec<_> = plain.map(|op| (op, vec![width; op.arity()], width)).collect();
    all.extend(tests.chain(Predicate::ALL.map(Op::ICmp)).map(|op| (op, vec![width; 2], 1)));
    all.extend(named("ucmp scmp").map(|op| (op, vec![width; 2], width.max(2))));
    all.push((Op::Select, vec![1, width, width], width));
    all.extend(
        [1, width / 2]
            .into_iter()
            .filter(|to| (1..width).contains(to))
            .map(|to| (Op::Trunc, vec![width], to)),
    );
    if width < 127 {
        all.extend(named("zext sext").map(|op| (op, vec![width], width + 2)));
    }
    all
}

#[test]
fn a_reduction_holds_what_any_lanes_give() {
    let reductions = Op::names().filter_map(Op::from_name).filter_map(|op| Some((op, op.reduces_by()?)));
    for (reduction, binary) in reductions {
        for (lane, values) in facts(3) {
            let whole = transfer(reduction, &[lane], 3);
            assert!(values.iter().all(|&value| whole.contains(value)), "{reduction:?} {lane:?}");
            for so_far in ints(3).filter(|&so_far| whole.contains(so_far)) {
                let holds = |&value: &Int| whole.contains(evaluate(binary, &[so_far, value], 3));
                assert!(values.iter().all(holds), "{reduction:?} {lane:?}");
            }
        }
    }
}

#[test]
fn operations_on_ranges_are_the_best_possible() {
    for width in 1..=3 {
        let exactly = |values: u32| ranges(width).find(|&range| members(range) == values);
        let check_hull = |range: Option<Range>, values: u32| {
            let covers = |range: &Range| members(*range) & values == values && values != 0;
            let best = ranges(width).filter(covers).map(Range::span).min();
            assert_eq!(range.filter(covers).map(Range::span), best);
            assert_eq!(range.is_some(), values != 0);
        };
        for (a, b) in pairs(ranges(width)) {
            let (either, common) = (members(a) | members(b), members(a) & members(b));
            assert_eq!(a.exact_union(b), exactly(either), "{a:?} {b:?}");
            assert_eq!(a.exact_intersection(b), exactly(common), "{a:?} {b:?}");
            assert_eq!(a.contains_range(b), either == members(a));
            assert_eq!((a.union(b), a.intersection(b)), (b.union(a), b.intersection(a)));
            check_hull(Some(a.union(b)), either);
            check_hull(a.intersection(b), common);
        }
        for range in ranges(width) {
            assert_eq!(range.complement(), exactly(set(width, |x| !range.contains(x))));
            let (predicate, bound, offset) = range.as_comparison();
            assert_eq!(set(width, |x| holds(predicate, x + offset, bound)), members(range));
            for predicate in Predicate::ALL {
                let allowed =
                    set(width, |x| ints(width).any(|y| range.contains(y) && holds(predicate, x, y)));
                assert_eq!(Range::allowed(predicate, range), exactly(allowed));
            }
        }
    }
}

#[test]
fn a_fact_has_the_values_common_to_its_bits_and_range() {
    for (bits, range) in (1..=4).flat_map(descriptions) {
        let fits = |x: Int| range.contains(x) && (x & bits.zeros | !x & bits.ones).is_zero();
        let (width, fact) = (range.width(), Fact::new(bits, range));
        assert_eq!(set(width, |x| fact.is_some_and(|fact| fact.contains(x))), set(width, fits));
        let Some(fact) = fact else { continue };
        assert_eq!(Fact::new(fact.bits(), fact.range()), Some(fact));
        let values = || ints(width).filter(|&x| fits(x));
        assert_eq!((Some(fact.unsigned_min()), Some(fact.unsigned_max())), (values().min(), values().max()));
        assert_eq!(Some(fact.signed_min().signed()), values().map(Int::signed).min());
        assert_eq!(Some(fact.signed_max().signed()), values().map(Int::signed).max());
    }
}

#[test]
fn join_and_meet_lose_no_value() {
    for ((a, xs), (b, ys)) in pairs(facts(3).iter()) {
        assert!(xs.iter().chain(ys).all(|&x| a.join(*b).contains(x)));
        assert!(xs.iter().filter(|x| ys.contains(x)).all(|&x| a.meet(*b).unwrap().contains(x)));
        assert_eq!(a.meet(*b), b.meet(*a));
    }
}

#[test]
fn transfer_is_sound_on_all_narrow_facts() {
    for width in 1..=3 {
        let facts = facts(width);
        for (op, _, result) in signatures(width).into_iter().filter(|(op, ..)| op.arity() < 3) {
            let seconds = &facts[..if op.arity() == 2 { facts.len() } else { 1 }];
            for ((a, xs), (b, ys)) in facts.iter().flat_map(|a| seconds.iter().map(move |b| (a, b))) {
                let fact = transfer(op, &[*a, *b][..op.arity()], result);
                for (&x, &y) in xs.iter().flat_map(|x| ys.iter().map(move |y| (x, y))) {
                    let value = evaluate(op, &[x, y][..op.arity()], result);
                    assert!(fact.contains(value), "{op:?} of {a:?} and {b:?} gives {value}, not in {fact:?}");
                }
            }
        }
    }
}

fn of_any_size(rng: &mut Rng, width: u32) -> Int {
    Int::new(width, rng.u128(..)).lshr(rng.u32(..=width))
}

/// A value near an edge, and a fact that holds for it.
fn random_member(rng: &mut Rng, width: u32) -> (Int, Fact) {
    let edges = [Int::zero(width), Int::all_ones(width), Int::signed_min(width), Int::signed_max(width)];
    let value = of_any_size(rng, width) ^ edges[rng.usize(..4)];
    (value, fact_about(rng, value))
}

fn fact_about(rng: &mut Rng, value: Int) -> Fact {
    let width = value.width();
    let [below, above, mask] = [(); 3].map(|()| of_any_size(rng, width));
    let bits = KnownBits::constant(value).only([mask, !mask, Int::zero(width)][rng.usize(..3)]);
    let range = match rng.u8(..5) {
        0 => Range::single(value),
        1 => Range::full(width),
        _ => Range::new(value - below.lshr(1), value + above.lshr(1)),
    };
    Fact::new(bits, range).unwrap()
}

#[test]
fn the_operands_without_overflow_are_exact() {
    for width in 1..=4 {
        for (op, ..) in signatures(width).into_iter().filter(|(op, ..)| op.family() == Family::Overflow) {
            for constant in ints(width) {
                let safe = set(width, |x| evaluate(op, &[x, constant], 1).is_zero());
                assert_eq!(members(without_overflow(op, constant)), safe, "{op:?} {constant}");
            }
        }
    }
}

#[test]
fn transfer_and_inverse_are_sound_on_random_facts() {
    let mut rng = Rng::with_seed(1);
    for width in [1, 2, 3, 4, 5, 8, 13, 16, 32, 64, 127, 128] {
        for (op, widths, result) in signatures(width) {
            for _ in 0..2000 {
                let (values, facts): (Vec<_>, Vec<_>) =
                    widths.iter().map(|&width| random_member(&mut rng, width)).unzip();
                let (value, fact) = (evaluate(op, &values, result), transfer(op, &facts, result));
                assert!(fact.contains(value), "{op:?} {values:?} {facts:?}: {fact:?}");
                if op.arity() >= 3 {
                    continue;
                }
                for index in 0..op.arity() {
                    let (outcome, other) = (fact_about(&mut rng, value), facts[op.arity() - 1 - index]);
                    let operand = inverse(op, index, &outcome, &other, width);
                    assert!(
                        operand.is_some_and(|it| it.contains(values[index])),
                        "{op:?} {values:?} {outcome:?}"
                    );
                }
            }
        }
    }
}

#[test]
fn transfer_is_sharp_on_common_shapes() {
    let between = |low, high| Fact::from(Range::new(Int::from_signed(8, low), Int::from_signed(8, high)));
    let (any, just) = (Fact::unknown(8), |value| between(value, value));
    for (op, a, b, expected) in [
        (Op::Add, between(-3, 4), between(10, 20), between(7, 24)),
        (Op::Mul, between(-3, 4), between(2, 5), between(-15, 20)),
        (Op::UDiv, any, just(10), between(0, 25)),
        (Op::URem, any, between(1, 10), between(0, 9)),
        (Op::SDiv, any, just(-4), between(-31, 32)),
        (Op::SRem, any, just(10), between(-9, 9)),
        (Op::Shl, between(-2, 3), just(2), between(-8, 12)),
        (Op::AShr, any, between(4, 100), between(-8, 7)),
        (Op::And, any, between(0, 10), between(0, 10)),
        (Op::Or, between(-4, 3), between(-8, 7), between(-8, 7)),
        (Op::Xor, between(3, 9), just(-1), between(-10, -4)),
        (Op::SMax, any, just(5), between(5, 127)),
        (Op::USubSat, between(0, 50), just(20), between(0, 30)),
    ] {
        assert_eq!(transfer(op, &[a, b], 8).range(), expected.range(), "{op:?}");
    }
    let multiple_of_four = transfer(Op::Shl, &[any, just(2)], 8);
    assert_eq!(transfer(Op::ICmp(Predicate::Eq), &[multiple_of_four, between(5, 7)], 1), Fact::bool(false));
}
