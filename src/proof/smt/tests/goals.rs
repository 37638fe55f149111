//! Random goals, against their values on numbers. No rewriting may change such a value, and no
//! encoding may rule it out: that is all that a proof relies on.

use fastrand::Rng;
use rayon::prelude::*;

use super::{AMPLE, z3};
use crate::ir::Int;
use crate::proof::smt::abstraction::relax;
use crate::proof::smt::operator::Operator::{self, *};
use crate::proof::smt::ring::Ring;
use crate::proof::smt::{Answer, Encoding, Script, Symbolic, enter_tables, merge_polynomials};
use crate::semantics::Bits;

const RING: &[Operator] = &[Add, Sub, Mul, Not, ShiftLeft, Truncate, ZeroExtend, SignExtend, Equals];
const OTHERS: &[Operator] = &[
    UDiv,
    URem,
    SDiv,
    SRem,
    ShiftRight,
    ShiftRightSigned,
    ProductOverflows { signed: false },
    ProductOverflows { signed: true },
    And,
    Or,
    Xor,
    TrailingZeros,
    Reversed,
    Ult,
    Slt,
    Select,
];

/// Three unknowns, and terms of the same width that build on them and on each other.
struct Terms<'s> {
    unknowns: [Symbolic<'s>; 3],
    all: Vec<Symbolic<'s>>,
}

impl<'s> Terms<'s> {
    fn random(script: &'s Script, operators: &[Operator], count: usize, rng: &mut Rng) -> Terms<'s> {
        let width = rng.u32(1..=5);
        let unknowns = [(); 3].map(|()| script.variable(width));
        let mut all = unknowns.to_vec();
        all.extend([0, rng.u128(..)].map(|bits| script.constant(Int::new(width, bits))));
        for _ in 0..count {
            let [a, b, c] = [(); 3].map(|()| all[rng.usize(..all.len())]);
            let (operator, other) = (operators[rng.usize(..operators.len())], rng.u32(1..=8));
            let term = match operator {
                Select => c.zext(1).select(a, b),
                Truncate => (a.sext(other) * b.zext(other)).shift_left(c.zext(other)),
                ZeroExtend | SignExtend => operator.apply(&[a], other),
                Reversed => a.reversed().low_zeros(),
                _ => operator.apply(&[a, b], width),
            };
            all.push(if rng.bool() { term.zext(width) } else { term.sext(width) });
        }
        Terms { unknowns, all }
    }

    fn inputs(&self, rng: &mut Rng) -> [Int; 3] {
        self.unknowns.map(|unknown| Int::new(unknown.width(), rng.u128(..)))
    }

    fn value(&self, term: Symbolic, inputs: &[Int; 3]) -> Int {
        let position = |part| self.unknowns.iter().position(|unknown| unknown.is_identical(part));
        let folded = term.rewritten(|part| position(part).map_or(part, |index| part.constant(inputs[index])));
        folded.as_constant().unwrap()
    }

    /// That every term has the value that it has on these inputs.
    fn described(&self, inputs: &[Int; 3]) -> Symbolic<'s> {
        let facts = self.all.iter().map(|&term| term.equals(term.constant(self.value(term, inputs))));
        facts.reduce(|a, b| a & b).unwrap()
    }
}

#[test]
fn polynomials_keep_every_value() {
    (0..1000).into_par_iter().for_each(|seed| {
        let (script, rng) = (Script::default(), &mut Rng::with_seed(seed));
        let terms = Terms::random(&script, &[RING, RING, &[Xor, ShiftRight]].concat(), 12, rng);
        let inputs = [(); 4].map(|()| terms.inputs(rng));
        for &term in &terms.all {
            for equal in [merge_polynomials(term), Ring::default().expand(term)] {
                assert!(
                    inputs.iter().all(|at| terms.value(equal, at) == terms.value(term, at)),
                    "seed {seed}"
                );
            }
        }
    });
}

#[test]
fn terms_with_one_polynomial_are_merged() {
    let script = Script::default();
    let [x, y, n] = [(); 3].map(|()| script.variable(32));
    let (factored, expanded) = (((x + y) * (x - y)).shift_left(n), x.shift_left(n) * x - y * y.shift_left(n));
    assert_eq!(merge_polynomials(factored.equals(expanded)).as_constant(), Some(Int::bool(true)));
    assert_eq!(merge_polynomials(factored.ult(expanded)).as_constant(), Some(Int::bool(false)));
    assert_eq!(merge_polynomials(factored.equals(expanded + x)).as_constant(), None);
}

#[test]
fn an_operation_on_tables_is_a_table_of_operations() {
    (0..200).into_par_iter().for_each(|seed| {
        let (script, rng) = (Script::default(), &mut Rng::with_seed(seed));
        let terms = Terms::random(&script, &[Add, Xor], 3, rng);
        let one = terms.all[0].number(1);
        let mut table = |index: usize| {
            let mut any = || terms.all[rng.usize(..terms.all.len())];
            (0..3).fold(any(), |rest, at| terms.unknowns[index].is(at).select(any(), rest))
        };
        let term = (table(0) * table(0)).udiv(table(1)) + (!table(2) - one).shift_left(table(2));
        for inputs in [(); 8].map(|()| terms.inputs(rng)) {
            assert_eq!(terms.value(enter_tables(term), &inputs), terms.value(term, &inputs), "seed {seed}");
        }
    });

    let script = Script::default();
    let [index, a, b, c, d] = [(); 5].map(|()| script.variable(32));
    let lane = |first, second| index.is(1).select(second, index.is(0).select(first, index.number(0)));
    assert!(enter_tables(lane(a, b) * lane(c, d)).is_identical(lane(a * c, b * d)));
}

#[test]
fn a_relaxed_goal_is_true_where_the_goal_is() {
    (0..1000).into_par_iter().for_each(|seed| {
        let (script, rng) = (Script::default(), &mut Rng::with_seed(seed));
        let terms = Terms::random(&script, &[RING, OTHERS].concat(), 12, rng);
        let inputs = terms.inputs(rng);
        assert!(terms.value(relax(terms.described(&inputs)), &inputs).is_one(), "seed {seed}");
    });
}

#[test]
#[ignore = "needs z3"]
fn the_integers_admit_every_value() {
    let solver = z3();
    (0..600).into_par_iter().for_each(|seed| {
        let (script, rng) = (Script::default(), &mut Rng::with_seed(seed));
        let terms = Terms::random(&script, &[RING, OTHERS].concat(), 9, rng);
        let inputs = terms.inputs(rng);
        let answer = solver.check(Encoding::Integers, terms.described(&inputs), &terms.unknowns, AMPLE);
        assert_eq!(answer.unwrap(), Answer::Satisfied(inputs.into()), "seed {seed}");
    });
}
