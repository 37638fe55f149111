//! The diagrams against the operators on numbers, and the search against all inputs of narrow terms.

use fastrand::Rng;

use super::diagram::{Diagrams, Word};
use super::search::smaller_form;
use super::term::{Expression, Part};
use crate::domains::{Fact, Range};
use crate::ir::{Family, Flags, Int, Op, Predicate};
use crate::semantics::{Bits, compute, evaluate, is_poison};

fn operators() -> Vec<Op> {
    let names =
        "add sub mul udiv sdiv urem srem shl lshr ashr and or xor umin umax smin smax abs ctpop ctlz cttz
        bitreverse fshl fshr uadd.sat usub.sat sadd.sat ssub.sat uadd.overflow sadd.overflow usub.overflow
        ssub.overflow umul.overflow smul.overflow";
    names
        .split_whitespace()
        .map(|name| Op::from_name(name).unwrap())
        .chain(Predicate::ALL.map(Op::ICmp))
        .collect()
}

fn result_width(op: Op, width: u32) -> u32 {
    if matches!(op.family(), Family::Compare | Family::Overflow) { 1 } else { width }
}

/// Every tuple of values of these widths.
fn tuples(widths: &[u32]) -> impl Iterator<Item = Vec<Int>> {
    (0..1u128 << widths.iter().sum::<u32>()).map(|mut bits| {
        let take = |&width: &u32| {
            let value = Int::new(width, bits);
            bits >>= width;
            value
        };
        widths.iter().map(take).collect()
    })
}

#[test]
fn diagrams_compute_what_numbers_do() {
    for (width, op) in (1..=4).flat_map(|width| operators().into_iter().map(move |op| (width, op))) {
        let diagrams = Diagrams::new(u32::MAX);
        let variables: Vec<_> = (0..op.arity()).map(|number| diagrams.variable(number, width)).collect();
        let result = |operands: &[_]| match (op, operands) {
            (Op::Ctlz | Op::Cttz, &[operand]) => Word::count_zeros(operand, op == Op::Ctlz),
            _ => compute(op, operands, result_width(op, width)),
        };
        for values in tuples(&vec![width; op.arity()]).step_by(if op.arity() == 3 { 7 } else { 1 }) {
            let constants: Vec<_> = values.iter().map(|&value| diagrams.constant(value)).collect();
            let here =
                variables.iter().zip(&constants).map(|(a, b)| a.equals(*b)).reduce(|a, b| a & b).unwrap();
            // A constant last operand takes shorter ways.
            let mixed = [&variables[..op.arity() - 1], &constants[op.arity() - 1..]].concat();
            for operands in [&variables, &mixed] {
                assert_eq!(
                    result(operands).greatest(here),
                    evaluate(op, &values, result_width(op, width)),
                    "{op:?} {values:?}"
                );
            }
        }
    }
}

fn random_term(rng: &mut Rng, width: u32, operators: &[Op]) -> Expression {
    let mut term = Expression { defined: rng.u8(..4), is_deep: true, ..Expression::default() };
    let any = |rng: &mut Rng| Int::new(width, rng.u128(..));
    for leaf in 0..2 {
        term.leaves.push(if rng.u8(..4) == 0 {
            Range::new(any(rng), any(rng)).into()
        } else {
            Fact::unknown(width)
        });
        term.push(Part::Leaf(leaf));
        term.push(Part::Constant(any(rng)));
    }
    for _ in 0..rng.usize(2..7) {
        let pick = |rng: &mut Rng, width: u32| {
            let fitting: Vec<_> = (0..term.parts.len()).filter(|&index| term.width(index) == width).collect();
            if rng.bool() { fitting.last().copied() } else { rng.choice(fitting) }
        };
        let (op, result, operands) = match (pick(rng, 1), rng.u8(..6)) {
            (Some(test), 0 | 1) => (Op::Select, width, vec![Some(test), pick(rng, width), pick(rng, width)]),
            (Some(test), 2) => (Op::Select, 1, vec![Some(test), pick(rng, 1), pick(rng, 1)]),
            (Some(test), 3) => ([Op::ZExt, Op::SExt][rng.usize(..2)], width, vec![Some(test)]),
            _ => {
                let op = operators[rng.usize(..operators.len())];
                (op, result_width(op, width), (0..op.arity()).map(|_| pick(rng, width)).collect())
            }
        };
        let flags = Flags::from_bits_retain(rng.u16(..)) & (op.flags() - Flags::FAST);
        term.push(Part::apply(op, flags, result, &operands.into_iter().flatten().collect::<Vec<_>>()));
    }
    term
}

/// The value of the last part, or `None` for poison.
fn run(parts: &[Part], leaves: &[Option<Int>]) -> Option<Int> {
    let mut values: Vec<Option<Int>> = Vec::new();
    for &part in parts {
        let operands: Vec<_> = part.operands().map(|operand| values[operand]).collect();
        values.push(match part {
            Part::Leaf(leaf) => leaves[leaf],
            Part::Constant(value) => Some(value),
            Part::Apply { op: Op::Select, .. } => {
                operands[0].and_then(|test| operands[if test.is_one() { 1 } else { 2 }])
            }
            Part::Apply { op, flags, width, .. } => operands
                .into_iter()
                .collect::<Option<Vec<_>>>()
                .filter(|operands| !is_poison(op, flags, operands, width))
                .map(|operands| evaluate(op, &operands, width)),
        });
    }
    values.pop().flatten()
}

#[test]
fn every_form_found_refines_its_term() {
    let (mut rng, operators, mut found) = (Rng::with_seed(1), operators(), 0);
    for _ in 0..3000 {
        let width = rng.u32(2..=4);
        let term = random_term(&mut rng, width, &operators);
        if let Some(guess) = smaller_form(&term) {
            found += 1;
            let parts = [&term.parts[..], &guess].concat();
            for values in tuples(&[width, width, 1, 1]) {
                let is_poison = |leaf: usize| values[2 + leaf].is_one() && !term.is_defined(leaf);
                let leaves = [0, 1].map(|leaf| (!is_poison(leaf)).then_some(values[leaf]));
                if (0..2).all(|leaf| is_poison(leaf) || term.leaves[leaf].contains(values[leaf]))
                    && let Some(expected) = run(&term.parts, &leaves)
                {
                    assert_eq!(run(&parts, &leaves), Some(expected), "{term:?} as {guess:?} on {leaves:?}");
                }
            }
        }
    }
    assert!(found > 1000, "only {found} forms were found");
}
