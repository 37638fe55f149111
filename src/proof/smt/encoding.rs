//! The ways of putting a goal to a solver.

use super::operator::Operator;
use super::query::Query;
use super::{Symbolic, abstraction, bit_vectors, integers};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Encoding {
    /// Bit vectors, with an unknown and some lemmas for each hard operation.
    Abstract,
    /// Linear integer arithmetic, with an unknown and some lemmas for each product.
    Integers,
    Exact,
}

impl Encoding {
    /// Those that are worth trying on `goal`, the quickest first and the exact one last.
    pub fn suited_to(goal: Symbolic) -> Vec<Encoding> {
        let parts = goal.parts();
        let mut encodings = Vec::new();
        if parts.iter().any(|&part| abstraction::is_hard(part)) {
            encodings.push(Encoding::Abstract);
        }
        let multiplies = |part: &Symbolic| match part.operator() {
            Operator::Mul => true,
            operator => operator.is_integer_arithmetic() && abstraction::is_hard(*part),
        };
        if parts.iter().any(multiplies) {
            encodings.push(Encoding::Integers);
        }
        encodings.push(Encoding::Exact);
        encodings
    }

    pub(super) fn query(self, goal: Symbolic, wanted: &[Symbolic]) -> Query {
        match self {
            Encoding::Abstract => bit_vectors::query(abstraction::relax(goal), wanted, abstraction::is_hard),
            Encoding::Integers if goal.parts_with(wanted).into_iter().all(integers::can_state) => {
                integers::query(goal, wanted)
            }
            Encoding::Integers | Encoding::Exact => bit_vectors::query(goal, wanted, |_| false),
        }
    }
}
