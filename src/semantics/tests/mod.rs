//! The semantics against the wording of the language reference.

mod cases;
mod folding;
mod llvm;

pub use cases::{Case, cases};

use super::*;
use crate::ir::{Flags, Float, Int, Op, Predicate};

fn all(width: u32) -> impl Iterator<Item = Int> + Clone {
    (0..1 << width).map(move |bits| Int::new(width, bits))
}

/// The language reference's wording of each flag, in numbers that cannot overflow.
#[test]
fn flags_give_poison_as_unbounded_arithmetic_says() {
    for width in 1..=5 {
        let (unsigned, signed) = (0..1i128 << width, -1i128 << (width - 1)..1 << (width - 1));
        for (a, b) in all(width).flat_map(|a| all(width).map(move |b| (a, b))) {
            let (ua, ub, sa, sb) = (a.unsigned() as i128, b.unsigned() as i128, a.signed(), b.signed());
            let oversized = ub >= width.into();
            for (op, flags, expected) in [
                (Op::Add, Flags::NUW, !unsigned.contains(&(ua + ub))),
                (Op::Add, Flags::NSW, !signed.contains(&(sa + sb))),
                (Op::Sub, Flags::NO_WRAP, !unsigned.contains(&(ua - ub)) || !signed.contains(&(sa - sb))),
                (Op::Mul, Flags::NUW, !unsigned.contains(&(ua * ub))),
                (Op::Mul, Flags::NSW, !signed.contains(&(sa * sb))),
                (Op::Shl, Flags::empty(), oversized),
                (Op::Shl, Flags::NUW, oversized || !unsigned.contains(&(ua << ub))),
                (Op::Shl, Flags::NSW, oversized || !signed.contains(&(sa << ub))),
                (Op::LShr, Flags::EXACT, oversized || ua % (1 << ub) != 0),
                (Op::AShr, Flags::EXACT, oversized || sa % (1 << ub) != 0),
                (Op::UDiv, Flags::EXACT, ua.checked_rem(ub).unwrap_or(ua) != 0),
                (Op::SDiv, Flags::EXACT, sa.checked_rem(sb).unwrap_or(sa) != 0),
                (Op::Or, Flags::DISJOINT, ua | ub != ua + ub),
                (Op::ICmp(Predicate::Ult), Flags::SAMESIGN, (sa < 0) != (sb < 0)),
                (Op::Abs, Flags::EDGE, !signed.contains(&sa.abs())),
                (Op::Cttz, Flags::EDGE, ua == 0),
                (Op::ZExt, Flags::NNEG, sa < 0),
            ] {
                assert_eq!(is_poison(op, flags, &[a, b], width), expected, "{op:?} {flags:?} {a:?} {b:?}");
            }
            assert_eq!(is_undefined(Op::SRem, &[a, b]), sb == 0 || !signed.contains(&(sa / sb)));
        }
    }
    for a in all(5) {
        assert_eq!(is_poison(Op::Trunc, Flags::NUW, &[a], 3), a.unsigned() > 7);
        assert_eq!(is_poison(Op::Trunc, Flags::NSW, &[a], 3), !(-4..4).contains(&a.signed()));
    }
}

#[test]
fn only_the_sources_of_poison_give_it_without_flags() {
    for case in cases(&[1, 16], &[Format::Single, Format::Double]) {
        let Case { op, from, to, .. } = case;
        let gives =
            case.inputs.iter().any(|input| float_poison(op, Flags::empty(), from, to, input).is_one());
        assert_eq!(gives, is_poison_source(op), "{op:?} on {from}");
    }
}

#[test]
fn roots_and_fused_sums_are_those_of_the_machine() {
    let mut rng = fastrand::Rng::with_seed(0);
    let bits = |value: f64| Int::new(64, value.to_bits().into());
    for _ in 0..2000 {
        let [a, b, c] = [(); 3].map(|()| f64::from_bits(rng.u64(..f64::INFINITY.to_bits()) >> rng.u8(..14)));
        assert_eq!(bits(a).square_root(Format::Double), bits(a.sqrt()), "{a:e}");
        for c in [c, -(a * b).min(f64::MAX)] {
            let fused = bits(a).multiply_add(bits(b), bits(c), Format::Double);
            assert_eq!(fused, bits(a.mul_add(b, c)), "{a:e} {b:e} {c:e}");
        }
    }
}

#[test]
fn floats_are_classified_in_every_format() {
    for float in [Float::Half, Float::BFloat, Float::Single, Float::Double, Float::X87, Float::Quad] {
        let class = |value| classify(float, Format::of(float).unwrap().exactly(value).unwrap());
        let classes = [-0.0, 1.5, f64::NEG_INFINITY, f64::NAN].map(class);
        assert_eq!(classes, [Class::Zero, Class::Normal, Class::Infinite, Class::Nan]);
        assert_eq!(classify(float, Int::one(float.width())), Class::Subnormal);
    }
    assert_eq!(Format::Single.exactly(0.1), None);
    assert_eq!(Format::Half.exactly(65536.0), None);
}

#[test]
fn a_chosen_nan_is_preferred_or_has_an_operands_payload() {
    let half = |bits| Int::new(16, bits);
    let chosen = |from, operands: &[Int]| {
        let nans = all(NAN_CHOICE)
            .map(|choice| choose_nan(Op::FAdd, from, Format::Half, operands, choice).unsigned());
        nans.collect::<std::collections::BTreeSet<_>>().into_iter().collect::<Vec<_>>()
    };
    assert_eq!(chosen(Format::Half, &[half(0x7c00), half(0)]), [0x7e00, 0xfe00]);
    assert_eq!(
        chosen(Format::Half, &[half(0), half(0xfc01)]),
        [0x7c01, 0x7e00, 0x7e01, 0xfc01, 0xfe00, 0xfe01]
    );
    assert_eq!(chosen(Format::Half, &[half(0), half(0), half(0x7e05)]), [0x7e00, 0x7e05, 0xfe00, 0xfe05]);
    assert_eq!(chosen(Format::Single, &[Int::new(32, 0x7f80_0001)]), [0x7e00, 0xfe00]);
}
