//! A condition that is the `and` or the `or` of two others, in either of its spellings.

use crate::ir::{Function, Int, Op, Value};

/// A condition that has `outcome` exactly when one of its parts has.
pub struct Logic {
    pub whole: Value,
    pub parts: [Value; 2],
    pub outcome: bool,
}

impl Logic {
    /// Only one with a single use can be taken apart.
    pub fn read(func: &Function, whole: Value) -> Option<Logic> {
        let is = |value: Value, truth: bool| func.int(value) == Some(Int::bool(truth));
        let (parts, outcome) = match (func[whole].op, func.operands(whole)) {
            _ if func.use_count(whole) != 1 => return None,
            (Op::Or, &[a, b]) => ([a, b], true),
            (Op::And, &[a, b]) => ([a, b], false),
            (Op::Select, &[a, yes, b]) if is(yes, true) => ([a, b], true),
            (Op::Select, &[a, b, no]) if is(no, false) => ([a, b], false),
            _ => return None,
        };
        Some(Logic { whole, parts, outcome })
    }
}
