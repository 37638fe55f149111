//! Proves a claim with a solver.
//!
//! The solver looks for inputs on which no strategy so far makes the sides agree. The evaluator
//! then judges them, so a refutation never rests on the solver alone, and finds one more strategy
//! if there is one. So the inputs may as well come from a relaxed encoding, and those are tried first.

use super::claim::{Claim, Input};
use super::run::Run;
use super::witness::{Judge, Judgement, Strategy, Witness, agrees};
use crate::ir::Int;
use crate::proof::smt::{
    Answer, Encoding, Limit, Script, Solver, SolverError, Symbolic, enter_tables, merge_polynomials,
};
use crate::semantics::Bits;

/// How often one encoding is asked again with one more strategy. It allows for all 16 NaNs of several
/// operators, and stops a choice that needs a new constant for every input.
const MAX_ROUNDS: usize = 64;

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Decision {
    True,
    /// The judge holds the inputs that show it.
    False,
    Open,
}

/// What comes of the inputs that a solver suggests.
enum Suggestion {
    Counterexample,
    Served(Strategy),
    Nothing,
}

/// Tries the encodings for which there is a limit.
pub fn prove(
    judge: &mut Judge,
    solver: &Solver,
    limit_for: &dyn Fn(Encoding) -> Option<Limit>,
) -> Result<Decision, SolverError> {
    let script = Script::default();
    let mut run = Run::new(judge.claim, &|width| script.variable(width));
    let mut goal = run.premise();
    let right = run.right();
    let mut strategies = judge.strategies.clone();
    for strategy in &strategies {
        goal = goal & !agrees(&mut run, strategy, right);
    }
    for encoding in Encoding::suited_to(simplified(goal)) {
        let Some(limit) = limit_for(encoding) else { continue };
        for _ in 0..MAX_ROUNDS {
            let answer = solver.check(encoding, simplified(goal), &run.inputs, limit)?;
            log::debug!("{encoding:?} at {:?}: {answer:?}", judge.claim.open_types());
            judge.run.inputs = match answer {
                Answer::Unsatisfiable => return Ok(Decision::True),
                Answer::Unknown => break,
                Answer::Satisfied(inputs) => inputs,
            };
            match examine(judge, solver, limit)? {
                Suggestion::Counterexample => return Ok(Decision::False),
                Suggestion::Served(strategy) if !strategies.contains(&strategy) => {
                    goal = goal & !agrees(&mut run, &strategy, right);
                    strategies.push(strategy);
                }
                // The model was spurious.
                _ => break,
            }
        }
    }
    Ok(Decision::Open)
}

fn simplified(goal: Symbolic) -> Symbolic {
    merge_polynomials(enter_tables(goal))
}

fn examine(judge: &mut Judge, solver: &Solver, limit: Limit) -> Result<Suggestion, SolverError> {
    let canonical = |(input, &bits): (&Input, _)| input.ty.is_canonical(bits);
    if !judge.claim.inputs.iter().zip(&judge.run.inputs).all(canonical) {
        return Ok(Suggestion::Nothing);
    }
    Ok(match judge.judge() {
        Judgement::Differ => Suggestion::Counterexample,
        Judgement::Inapplicable => Suggestion::Nothing,
        Judgement::Agree => Suggestion::Served(judge.strategies[0].clone()),
        Judgement::Unsettled => match choices(judge.claim, &judge.run.inputs, solver, limit)? {
            Answer::Unsatisfiable => Suggestion::Counterexample,
            Answer::Unknown => Suggestion::Nothing,
            Answer::Satisfied(choices) => {
                Suggestion::Served(choices.into_iter().map(Witness::Constant).collect())
            }
        },
    })
}

/// Whether the conditions can hold.
pub fn applies(claim: &Claim, solver: &Solver, limit: Limit) -> Result<Decision, SolverError> {
    let script = Script::default();
    let premise = Run::new(claim, &|width| script.variable(width)).premise();
    Ok(match solver.check(Encoding::Exact, premise, &[], limit)? {
        Answer::Satisfied(_) => Decision::True,
        Answer::Unsatisfiable => Decision::False,
        Answer::Unknown => Decision::Open,
    })
}

/// Choices with which the sides agree on these inputs.
fn choices(claim: &Claim, inputs: &[Int], solver: &Solver, limit: Limit) -> Result<Answer, SolverError> {
    let script = Script::default();
    let mut run = Run::new(claim, &|width| script.variable(width));
    run.inputs.iter_mut().zip(inputs).for_each(|(input, &value)| *input = input.constant(value));
    let (premise, right, left) = (run.premise(), run.right(), run.left());
    solver.check(Encoding::Exact, premise & run.agree(left, right), &run.choices, limit)
}
