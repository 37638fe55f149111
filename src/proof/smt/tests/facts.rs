//! The lemmas and circuits on numbers: on all of them where they are few, and otherwise on a sample.

use fastrand::Rng;
use rayon::prelude::*;

use crate::ir::{Int, Op};
use crate::proof::smt::circuits::circuit;
use crate::proof::smt::lemmas::{Application, about, between, link};
use crate::proof::smt::operator::{DIRECTIONS, Operator};
use crate::semantics::{Bits, Floats, Format};

const FORMATS: [Format; 7] =
    [Format::Tiny, Format::Byte, Format::Half, Format::BFloat, Format::Single, Format::Double, Format::Quad];
const EXHAUSTIVE_BITS: u32 = 16;
const SAMPLES: usize = 4000;

/// Every list of `count` operands, or a sample that is rich in special ones and in like ones.
fn operands(count: u32, width: u32, format: Option<Format>) -> Vec<Vec<Int>> {
    if count * width <= EXHAUSTIVE_BITS {
        let split = |bits: u128| (0..count).map(|index| Int::new(width, bits >> (index * width))).collect();
        return (0..1 << (count * width)).map(split).collect();
    }
    let mut rng = Rng::with_seed(0);
    let mut draw = |earlier: &[Int]| {
        let (one, random, place) = (Int::one(width), Int::new(width, rng.u128(..)), rng.u32(..width));
        let sign = Int::new(width, rng.u128(..2)) << (width - 1);
        if let Some(&like) = rng.choice(earlier)
            && rng.u8(..3) > 0
        {
            return like ^ sign;
        }
        let mut options = vec![Int::zero(width), one << place, -(one << place), random, random.lshr(place)];
        if let Some(format) = format {
            let scale = rng.i32(-3..130);
            let power = format.exactly(f64::from(scale).exp2()).unwrap_or(random);
            let fraction = (random << place) & Int::low_mask(width, format.fraction_width());
            options.extend([format.infinity(), format.greatest(), format.nan(), fraction]);
            options.extend([power, power - one, power | fraction]);
            options.extend([0.5, 1.0, 2.0].into_iter().filter_map(|number| format.exactly(number)));
        }
        options[rng.usize(..options.len())] ^ sign
    };
    let mut list = || {
        let mut list = Vec::new();
        (0..count).for_each(|_| list.push(draw(&list)));
        list
    };
    (0..SAMPLES).map(|_| list()).collect()
}

/// Each with its number of operands and their width.
fn hard_operators() -> Vec<(Operator, u32, u32)> {
    use Operator::*;
    let integer = [Mul, UDiv, URem, ProductOverflows { signed: false }, ProductOverflows { signed: true }];
    let float = [Op::FAdd, Op::FSub, Op::FMul, Op::FDiv, Op::FRem, Op::Fma, Op::Sqrt];
    let at_width = |width| integer.map(|operator| (operator, 2, width));
    let in_format =
        |format: Format| float.map(|op| (Arithmetic(op, format), op.arity() as u32, format.width()));
    [1, 2, 3, 4, 7, 32]
        .into_iter()
        .flat_map(at_width)
        .chain(FORMATS.into_iter().flat_map(in_format))
        .collect()
}

fn format_of(operator: Operator) -> Option<Format> {
    operator.formats().map(|[from, _]| from)
}

/// A NaN that it gives is any NaN.
fn apply(operator: Operator, operands: &[Int], rng: &mut Rng) -> Application<Int> {
    let mut result = operator.apply(operands, operands[0].width());
    if let Some(format) = format_of(operator).filter(|format| format.is_nan(result).is_one()) {
        let other = format.infinity() | Int::new(format.width(), rng.u128(..));
        result = if format.is_nan(other).is_one() { other } else { result };
    }
    Application { operator, operands: operands.into(), result }
}

#[test]
fn the_lemmas_on_one_operation_hold() {
    hard_operators().into_par_iter().for_each(|(operator, arity, width)| {
        let mut rng = Rng::with_seed(0);
        for operands in operands(arity, width, format_of(operator)) {
            let one = apply(operator, &operands, &mut rng);
            assert!((about(&one) & link(&one)).is_one(), "{operator:?} on {operands:?}");
        }
    });
}

#[test]
fn the_lemmas_on_two_operations_hold() {
    hard_operators().into_par_iter().for_each(|(operator, arity, width)| {
        let mut rng = Rng::with_seed(0);
        let amounts = [0, 1, 2, width - 1, width].map(|amount| Int::new(width, amount.into()));
        let twin = match operator {
            Operator::Arithmetic(Op::FSub, format) => Some(Operator::Arithmetic(Op::FAdd, format)),
            _ => None,
        };
        for operands in operands(2 * arity, width, format_of(operator)) {
            let (first, second) = operands.split_at(arity as usize);
            for other in [operator].into_iter().chain(twin) {
                let [one, other] = [apply(operator, first, &mut rng), apply(other, second, &mut rng)];
                assert!(between(&one, &other, &amounts).is_one(), "{operator:?} on {operands:?}");
            }
        }
    });
}

#[test]
fn circuits_give_what_numbers_do() {
    use Operator::*;
    // Each with the widths of its operand and of its result.
    let mut operators = Vec::new();
    for format in FORMATS {
        let own = format.width();
        operators.extend((0..DIRECTIONS.len()).map(|direction| (Round(direction, format), own, own)));
        operators.extend(FORMATS.map(|to| (Convert { from: format, to }, own, to.width())));
        for (width, signed) in [1, 2, 4, 8, 16, 32, 64, 128].into_iter().flat_map(|w| [(w, false), (w, true)])
        {
            operators.push((ToFloat { signed, format }, width, own));
            operators.push((ToInteger { signed, format }, own, width));
            operators.push((Fits { signed, format, width }, own, 1));
        }
    }
    operators.into_par_iter().for_each(|(operator, from, to)| {
        let [source, target] = operator.formats().unwrap();
        for operands in operands(1, from, (!matches!(operator, ToFloat { .. })).then_some(source)) {
            let (a, expected) = (operands[0], operator.apply(&operands, to));
            let found = circuit(operator, a, to).unwrap();
            let is_open = match operator {
                ToInteger { signed, format } => !a.to_integer(format, signed, to).1,
                Round(..) | Convert { .. } => target.is_nan(expected) & target.is_nan(found),
                _ => a.truth(false),
            };
            assert!(
                is_open.is_one() || found == expected,
                "{operator:?} on {a:?}: {found:?}, not {expected:?}"
            );
        }
    });
}
