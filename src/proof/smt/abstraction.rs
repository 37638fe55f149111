//! Prepares a goal for a solver that sees each hard operation as an unknown.
//!
//! The new goal is true exactly where the old one is, since it only gains lemmas that always hold. All
//! the loss is in hiding the operations, which can add models and never takes one away.

use super::Symbolic;
use super::circuits::circuit;
use super::lemmas::{self, Application};
use super::operator::Operator;
use super::ring::Ring;
use crate::ir::Int;
use crate::semantics::Bits;

/// Lemmas on pairs are stated for this many operations, since their number grows with the square: here to
/// about 800.
const MAX_PAIRED: usize = 40;

/// Whether a solver that is told all about `term` is likely not to finish.
pub fn is_hard(term: Symbolic) -> bool {
    use Operator::*;
    match (term.operator(), &term.operands()[..]) {
        (Mul | ProductOverflows { .. }, factors) => {
            factors.iter().all(|factor| factor.as_constant().is_none())
        }
        (UDiv | URem | SDiv | SRem, [_, divisor]) => !divisor.as_constant().is_some_and(Int::is_power_of_two),
        (operator, _) => operator.formats().is_some(),
    }
}

pub fn relax(goal: Symbolic) -> Symbolic {
    let goal = goal.rewritten(spelled_out);
    let mut ring = Ring::default();
    let goal = hard_parts(goal).into_iter().fold(goal, |goal, part| match part.operator() {
        Operator::Mul => goal & part.equals(ring.expand(part)),
        _ => goal & lemmas::link(&application(part)),
    });

    let amounts = shift_amounts(goal);
    let hidden: Vec<_> = hard_parts(goal).into_iter().map(application).collect();
    let mut relaxed = goal;
    for (index, one) in hidden.iter().enumerate() {
        relaxed = relaxed & lemmas::about(one);
        for other in &hidden[..index.min(MAX_PAIRED)] {
            relaxed = relaxed & lemmas::between(one, other, &amounts);
        }
    }
    relaxed
}

/// `term` in fewer kinds of hard operations.
fn spelled_out(term: Symbolic) -> Symbolic {
    match (term.operator(), &term.operands()[..]) {
        (Operator::SDiv, &[a, b]) => a.absolute().udiv(b.absolute()).negated_if(a.sign() ^ b.sign()),
        (Operator::SRem, &[a, b]) => a.absolute().urem(b.absolute()).negated_if(a.sign()),
        (operator, &[a]) => circuit(operator, a, term.width()).unwrap_or(term),
        _ => term,
    }
}

fn hard_parts(goal: Symbolic) -> Vec<Symbolic> {
    goal.parts().into_iter().filter(|&part| is_hard(part)).collect()
}

fn application(term: Symbolic) -> Application<Symbolic> {
    Application { operator: term.operator(), operands: term.operands(), result: term }
}

fn shift_amounts(goal: Symbolic) -> Vec<Symbolic> {
    let is_shift =
        |part: &Symbolic| matches!(part.operator(), Operator::ShiftRight | Operator::ShiftRightSigned);
    goal.parts().into_iter().filter(is_shift).map(|shift| shift.operands()[1]).collect()
}
