//! Decides whether two small terms of sums and products are equal, by multiplying both out.

use std::collections::BTreeMap;

use crate::ir::{Function, Int, Op, Value, Work};

/// The most terms in a polynomial. A product of two takes the square of this, which is the budget of one
/// value.
const MAX_TERMS: usize = Work::NEAR;

/// The coefficient, never zero, of each sorted list of factors.
type Polynomial = BTreeMap<Vec<Value>, Int>;

/// Whether two integers have the same bits under the total operators. It recurses over their trees.
pub fn are_equal(func: &Function, a: Value, b: Value) -> bool {
    expand(func, a).is_some_and(|of_a| expand(func, b) == Some(of_a))
}

fn expand(func: &Function, value: Value) -> Option<Polynomial> {
    let one = Int::one(func[value].ty.int_width()?);
    let times = |operand: Value, by: Int| {
        Some(expand(func, operand)?.into_iter().map(move |(it, own)| (it, own * by)))
    };
    match (func[value].op, func.operands(value)) {
        _ if let Some(constant) = func.int(value) => sum([(Vec::new(), constant)]),
        (Op::Add, &[a, b]) => sum(times(a, one)?.chain(times(b, one)?)),
        (Op::Sub, &[a, b]) => sum(times(a, one)?.chain(times(b, -one)?)),
        (Op::Shl, &[a, b]) if let Some(amount) = func.int(b) => sum(times(a, one << amount.shift_amount())?),
        (Op::Mul, &[a, b]) => {
            let (left, right) = (expand(func, a)?, expand(func, b)?);
            let pairs = left.iter().flat_map(|a| right.iter().map(move |b| (a, b)));
            sum(pairs.map(|((a, &of_a), (b, &of_b))| ([&a[..], b].concat(), of_a * of_b)))
        }
        _ => sum([(vec![value], one)]),
    }
}

fn sum(terms: impl IntoIterator<Item = (Vec<Value>, Int)>) -> Option<Polynomial> {
    let mut sum = Polynomial::new();
    for (mut factors, coefficient) in terms {
        factors.sort_unstable();
        sum.entry(factors).and_modify(|total| *total = *total + coefficient).or_insert(coefficient);
    }
    sum.retain(|_, coefficient| !coefficient.is_zero());
    (sum.len() <= MAX_TERMS).then_some(sum)
}
