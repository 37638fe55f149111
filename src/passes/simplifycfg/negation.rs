//! The opposite of a condition, where that takes no new instruction.

use crate::ir::{Constant, Function, Int, Op, Value};

/// `x`, if `value` is `xor x, true`.
pub fn negated(func: &Function, value: Value) -> Option<Value> {
    let (Op::Xor, &[a, b]) = (func[value].op, func.operands(value)) else { return None };
    [(a, b), (b, a)]
        .into_iter()
        .find(|&(_, mask)| func.int(mask).is_some_and(Int::is_all_ones))
        .map(|pair| pair.0)
}

/// Whether [`invert`] can negate `condition` for its one user without a new instruction.
pub fn is_invertible(func: &Function, condition: Value) -> bool {
    func.int(condition).is_some()
        || negated(func, condition).is_some()
        || matches!(func[condition].op, Op::ICmp(_) | Op::FCmp(_)) && func.use_count(condition) == 1
}

/// The opposite of an invertible condition. A comparison changes in place.
pub fn invert(func: &mut Function, condition: Value) -> Value {
    if let Some(value) = func.int(condition) {
        return func.intern(Constant::int(!value));
    }
    let inverse = match func[condition].op {
        Op::ICmp(predicate) => Op::ICmp(predicate.inverse()),
        Op::FCmp(predicate) => Op::FCmp(predicate.inverse()),
        _ => return negated(func, condition).expect("the condition is invertible"),
    };
    // A new value, so that no debug record takes the opposite for the original.
    let opposite = func.duplicate(condition);
    func[opposite].op = inverse;
    func.take_debug_records(opposite);
    func.insert_before(opposite, condition);
    opposite
}
