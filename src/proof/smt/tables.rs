//! Moves operations into the entries of tables.
//!
//! A lane at an unknown index is a chain of selects, one for each value of the index. An operation on such
//! lanes equals that lane of the operations, and written so, it shares its terms with a side that computes first.

use smallvec::SmallVec;

use super::Symbolic;
use super::operator::Operator;
use crate::semantics::Bits;

/// An equal term, in which no operation is on constants and on tables with one index only.
pub fn enter_tables(goal: Symbolic) -> Symbolic {
    goal.rewritten(|term| {
        let operands = term.operands();
        let has_table = operands.iter().any(|&operand| is_table(operand));
        if has_table { entered(term.operator(), &operands, term.width()) } else { term }
    })
}

fn entered<'s>(operator: Operator, operands: &[Symbolic<'s>], width: u32) -> Symbolic<'s> {
    let by_entry = operands.iter().find_map(|&operand| first_entry(operand)).and_then(|[condition, ..]| {
        let branches = |&operand: &Symbolic<'s>| match first_entry(operand) {
            Some([own, entry, rest]) if own.is_identical(condition) => Some((entry, rest)),
            _ => operand.as_constant().map(|_| (operand, operand)),
        };
        let (entries, rests): (SmallVec<[_; 3]>, SmallVec<[_; 3]>) =
            operands.iter().map(branches).collect::<Option<_>>()?;
        Some(condition.select(operator.apply(&entries, width), entered(operator, &rests, width)))
    });
    by_entry.unwrap_or_else(|| operator.apply(operands, width))
}

/// The operands of a select whose condition is an equation.
fn first_entry(term: Symbolic) -> Option<[Symbolic; 3]> {
    match (term.operator(), &term.operands()[..]) {
        (Operator::Select, &[condition, entry, rest]) if condition.operator() == Operator::Equals => {
            Some([condition, entry, rest])
        }
        _ => None,
    }
}

/// Whether its first two conditions compare one index with constants.
fn is_table(term: Symbolic) -> bool {
    let index = |condition: Symbolic| match &condition.operands()[..] {
        [index, number] | [number, index] if number.as_constant().is_some() => Some(index.id),
        _ => None,
    };
    first_entry(term).is_some_and(|[first, _, rest]| {
        first_entry(rest).is_some_and(|[second, ..]| index(first).is_some() && index(first) == index(second))
    })
}
