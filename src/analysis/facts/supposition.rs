//! Rules out one value of an integer by running the guards of a place on it.
//!
//! A fact has room for one range and some bits. What a guard says of a remainder or of a few bits
//! together does not fit there, but it is easily tried on the one value that a question names.

use smallvec::SmallVec;

use super::Query;
use super::guards::{Guard, NEAREST_GUARDS, Point, Source, tested};
use crate::domains::{Fact, transfer};
use crate::ir::{Family, Function, Int, Op, Value};

/// How many operators deep a guard is computed: a comparison and three under it. Nothing is cached, so each
/// further level could double the work.
const DEPTH: u32 = 4;

impl Query<'_> {
    /// Whether `point` is never reached with `value` equal to `supposed`.
    pub(super) fn rules_out(&self, value: Value, supposed: Int, point: &Point) -> bool {
        let (func, guards) = (self.func, &self.facts.guards);
        let (own, run) = (guards.summary_of(value), |tree| evaluate(func, tree, (value, supposed), DEPTH));
        let contradicts = |guard: Guard| match (self.condition(&guard), guard.source) {
            (Some((condition, holds, _)), _) => run(condition) == Some(Fact::bool(!holds)),
            (None, Source::Edge(from, to)) => func.last(from).is_some_and(|last| {
                let outcome = tested(func, last).and_then(|operand| run(operand)?.as_constant());
                outcome.and_then(|outcome| func.target_for(last, outcome)).is_some_and(|target| target != to)
            }),
            _ => false,
        };
        let chain = guards.chain(point, self.rank(value).unwrap_or(0));
        own != 0 && chain.filter(|guard| guard.summary & own != 0).take(NEAREST_GUARDS).any(contradicts)
    }
}

/// What an integer `tree` is, unless it is poison, if one value has these bits.
fn evaluate(func: &Function, tree: Value, supposed: (Value, Int), depth: u32) -> Option<Fact> {
    if let Some(bits) = func.int(tree).or((tree == supposed.0).then_some(supposed.1)) {
        return Some(Fact::constant(bits));
    }
    let ((op, operands), width) = (func.operation(tree), func[tree].ty.int_width()?);
    let is_arithmetic = matches!(op.family(), Family::Integer | Family::IntegerIntrinsic | Family::Overflow)
        || matches!(op, Op::ICmp(_) | Op::Select | Op::Trunc | Op::ZExt | Op::SExt);
    if !is_arithmetic || depth == 0 {
        return Some(Fact::unknown(width));
    }
    let mut facts = SmallVec::<[Fact; 3]>::new();
    for &operand in operands {
        let Some(fact) = evaluate(func, operand, supposed, depth - 1) else {
            return Some(Fact::unknown(width));
        };
        facts.push(fact);
    }
    Some(transfer(op, &facts, width))
}
