//! Proves a claim with a solver.
//!
//! The solver looks for inputs on which no strategy so far makes the sides agree. The evaluator
//! then judges them, so a refutation never rests on the solver alone, and finds one more strategy
//! if there is one.

use std::time::{Duration, Instant};

use super::claim::{Claim, Input};
use super::run::Run;
use super::witness::{Judge, Judgement, Witness, agrees};
use crate::ir::Int;
use crate::proof::smt::{Answer, Script, Solver, SolverError};
use crate::semantics::Bits;

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Decision {
    True,
    /// The judge holds the inputs that show it.
    False,
    Open,
}

pub fn prove(judge: &mut Judge, solver: &Solver, limit: Duration) -> Result<Decision, SolverError> {
    let deadline = Instant::now() + limit;
    let script = Script::default();
    let mut run = Run::new(judge.claim, |width| script.variable(width));
    let mut goal = run.premise();
    let right = run.right();
    for strategy in &judge.strategies {
        goal = goal & !agrees(&mut run, strategy, right);
    }
    while let Some(limit) = deadline.checked_duration_since(Instant::now()) {
        judge.run.inputs = match solver.check(goal, &run.inputs, limit)? {
            Answer::Unsatisfiable => return Ok(Decision::True),
            Answer::Unknown => break,
            Answer::Satisfied(inputs) => inputs,
        };
        let canonical = |(input, &bits): (&Input, _)| input.ty.format().is_none_or(|f| f.is_canonical(bits));
        if !judge.claim.inputs.iter().zip(&judge.run.inputs).all(canonical) {
            break;
        }
        let strategy = match judge.judge() {
            Judgement::Differ => return Ok(Decision::False),
            Judgement::Inapplicable => break,
            Judgement::Agree => judge.strategies[0].clone(),
            Judgement::Unsettled => match choices(judge.claim, &judge.run.inputs, solver, limit)? {
                Answer::Unsatisfiable => return Ok(Decision::False),
                Answer::Unknown => break,
                Answer::Satisfied(choices) => choices.into_iter().map(Witness::Constant).collect(),
            },
        };
        // Without choices the sides can only agree because the model was spurious.
        if strategy.is_empty() {
            break;
        }
        goal = goal & !agrees(&mut run, &strategy, right);
    }
    Ok(Decision::Open)
}

/// Whether the conditions can hold.
pub fn applies(claim: &Claim, solver: &Solver, limit: Duration) -> Result<Decision, SolverError> {
    let script = Script::default();
    let premise = Run::new(claim, |width| script.variable(width)).premise();
    Ok(match solver.check(premise, &[], limit)? {
        Answer::Satisfied(_) => Decision::True,
        Answer::Unsatisfiable => Decision::False,
        Answer::Unknown => Decision::Open,
    })
}

/// Choices with which the sides agree on these inputs.
fn choices(claim: &Claim, inputs: &[Int], solver: &Solver, limit: Duration) -> Result<Answer, SolverError> {
    let script = Script::default();
    let mut run = Run::new(claim, |width| script.variable(width));
    run.inputs.iter_mut().zip(inputs).for_each(|(input, &value)| *input = input.constant(value));
    let (premise, right, left) = (run.premise(), run.right(), run.left());
    solver.check(premise & run.agree(left, right), &run.choices, limit)
}
