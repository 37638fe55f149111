//! The solver's terms against the operators on numbers, and the solver as a process.

mod facts;
mod goals;

use std::time::Duration;

use rayon::prelude::*;

use super::*;
use crate::ir::{Flags, Int, Op};
use crate::semantics::tests::{Case, cases};
use crate::semantics::{Bits, Floats, Format, chooses_nan, compute_float, float_poison, undefined};

const AMPLE: Limit = Limit::Time(Duration::from_secs(120));

fn z3() -> Solver {
    Solver::find(Some("z3")).unwrap().unwrap()
}

/// The result, with one NaN for all, and whether it is poison without flags, with them, or undefined.
fn meaning<B: Floats>(case: &Case, operands: &[B]) -> [B; 4] {
    let Case { op, from, to, .. } = *case;
    let mut result = compute_float(op, from, to, operands);
    if let Some(format) = to.format()
        && chooses_nan(op)
    {
        result = format.is_nan(result).select(result.constant(format.nan()), result);
    }
    let poison = |flags| float_poison(op, flags, from, to, operands);
    [result, poison(Flags::empty()), poison(op.flags()), undefined(op, operands)]
}

#[test]
#[ignore = "needs z3"]
fn terms_mean_what_numbers_do() {
    let solver = z3();
    let mut cases = cases(&[1, 5], &[Format::Tiny, Format::Byte]);
    cases.extend(crate::semantics::tests::cases(&[16], &[]).into_iter().filter(|case| case.op == Op::BSwap));
    cases
        .retain(|case| case.op != Op::FRem && (case.op, case.from.format()) != (Op::Fma, Some(Format::Tiny)));
    cases.par_iter().for_each(|case| {
        let script = Script::default();
        let [mut given, mut differs] = [true, false].map(|truth| script.constant(Int::bool(truth)));
        for input in
            case.inputs.iter().step_by(if chooses_nan(case.op) { 1 + case.inputs.len() / 24 } else { 1 })
        {
            // Constants would be folded before they reach the solver.
            let unknowns: Vec<_> = input.iter().map(|value| script.variable(value.width())).collect();
            given =
                unknowns.iter().zip(input).fold(given, |all, (x, &value)| all & x.equals(x.constant(value)));
            let pairs = meaning(case, &unknowns).into_iter().zip(meaning(case, input));
            differs = pairs.fold(differs, |any, (term, value)| any | !term.equals(term.constant(value)));
        }
        let answer = solver.check(Encoding::Exact, given & differs, &[], AMPLE).unwrap();
        assert_eq!(answer, Answer::Unsatisfiable, "{:?} from {} to {}", case.op, case.from, case.to);
    });
}

#[test]
#[ignore = "needs z3"]
fn a_solver_gives_models_and_survives_its_limit() {
    let (solver, script) = (z3(), Script::default());
    let [x, y] = [64, 64].map(|width| script.variable(width));
    let hard = !(x.udiv(y) * y + x.urem(y)).equals(x);
    for limit in [Limit::Time(Duration::from_millis(50)), Limit::Steps(100_000)] {
        assert_eq!(solver.check(Encoding::Exact, hard, &[], limit).unwrap(), Answer::Unknown);
    }
    let answer = solver.check(Encoding::Exact, (x * x.number(3)).is(-6), &[x, x.sign()], AMPLE).unwrap();
    assert_eq!(answer, Answer::Satisfied(vec![Int::from_signed(64, -2), Int::bool(true)]));
}
