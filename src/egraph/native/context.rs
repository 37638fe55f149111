//! An arm of a select is looked at only when the condition has one value, so it may assume that value.
//! The same holds of each operand of a boolean `and` or `or`.

use egg::Id;
use smallvec::SmallVec;

use super::intervals::{RangeTest, tests};
use super::normal_form::logical;
use super::search::Search;
use crate::egraph::graph::values::has_latitude;
use crate::ir::{Int, Op, Predicate, Value, Work};

/// How deep an arm is rebuilt. Each level above a part that is decided takes a new node.
const DEPTH: u32 = 4;

/// How many values of one arm are looked at. A tree of selects would otherwise have a hundred within
/// [`DEPTH`].
const FUEL: usize = 3 * Work::FEW;

/// How many levels of logic in the condition are learnt from. Each may double what every value is tested against.
const LOGIC_DEPTH: u32 = 2;

pub fn assume(search: &mut Search, root: Value) -> Option<()> {
    let func = search.func;
    let (op, ty, operands) = (func[root].op, func[root].ty, func.operands(root));
    // Which operand is assumed, with what value, in which other.
    let cases: &[(usize, bool, usize)] = match op {
        Op::Select if logical(func, root) == Some(Op::And) => &[(0, true, 1), (1, true, 0)],
        Op::Select if logical(func, root) == Some(Op::Or) => &[(0, false, 2), (2, false, 0)],
        Op::Select => &[(0, true, 1), (0, false, 2)],
        _ if ty.int_width() != Some(1) => &[],
        Op::And => &[(0, true, 1), (1, true, 0)],
        _ => &[(0, false, 1), (1, false, 0)],
    };
    for &(condition, holds, arm) in cases {
        if !func[operands[arm]].op.is_lanewise() {
            continue;
        }
        let mut known = Assumptions { equal: SmallVec::new(), tests: SmallVec::new(), fuel: FUEL };
        known.learn(search, operands[condition], holds, LOGIC_DEPTH);
        if let Some(simpler) = known.apply(search, operands[arm], DEPTH) {
            let mut classes: SmallVec<[Id; 3]> =
                operands.iter().map(|&operand| search.class(operand)).collect();
            classes[arm] = simpler;
            let class = search.graph.apply(op, ty, &classes);
            search.equals(class);
        }
    }
    Some(())
}

struct Assumptions {
    /// Classes of integers, and the constants that they equal.
    equal: SmallVec<[(Id, Int); 4]>,
    tests: SmallVec<[RangeTest; 4]>,
    fuel: usize,
}

impl Assumptions {
    fn learn(&mut self, search: &mut Search, condition: Value, holds: bool, depth: u32) {
        let (func, class) = (search.func, search.class(condition));
        let (op, operands) = (func[condition].op, func.operands(condition));
        self.equal.push((class, Int::bool(holds)));
        for test in tests(search.graph, class) {
            let Some(range) = (if holds { Some(test.range) } else { test.range.complement() }) else {
                continue;
            };
            self.tests.push(RangeTest { range, ..test });
            self.equal.extend(range.as_constant().map(|constant| (test.subject, constant)));
        }
        let both = if holds { Op::And } else { Op::Or };
        match op {
            Op::ICmp(predicate) => {
                let sides = [search.class(operands[0]), search.class(operands[1])];
                for (other, outcome) in implied(if holds { predicate } else { predicate.inverse() }) {
                    let class = search.graph.existing(Op::ICmp(other), func[condition].ty, &sides);
                    self.equal.extend(class.map(|class| (class, Int::bool(outcome))));
                }
            }
            _ if depth == 0 => {}
            Op::Xor if func.int(operands[1]).is_some_and(Int::is_one) => {
                self.learn(search, operands[0], !holds, depth - 1)
            }
            _ if op == both || op == Op::Select && logical(func, condition) == Some(both) => {
                let parts = operands.iter().filter(|&&operand| func.constant(operand).is_none());
                parts.for_each(|&part| self.learn(search, part, holds, depth - 1));
            }
            _ => {}
        }
    }

    /// What `value` is under the assumptions, if that is anything else.
    fn apply(&mut self, search: &mut Search, value: Value, depth: u32) -> Option<Id> {
        let func = search.func;
        let (data, operands) = (&func[value], func.operands(value));
        if func.constant(value).is_some() {
            return None;
        }
        self.fuel = self.fuel.checked_sub(1)?;
        let class = search.class(value);
        if let Some(constant) = self.decide(search, class) {
            return Some(search.graph.add_int(data.ty, constant));
        }
        let mixes_lanes = data.op == Op::BitCast && func[operands[0]].ty.lanes() != data.ty.lanes();
        if depth == 0 || !data.op.is_lanewise() || has_latitude(data.op, data.flags) || mixes_lanes {
            return None;
        }
        let simpler: SmallVec<[Option<Id>; 3]> =
            operands.iter().map(|&operand| self.apply(search, operand, depth - 1)).collect();
        if simpler.iter().all(Option::is_none) {
            return None;
        }
        let classes = search.substituted(operands, &simpler);
        Some(search.graph.apply(data.op, data.ty, &classes))
    }

    fn decide(&self, search: &Search, class: Id) -> Option<Int> {
        if let Some(&(_, constant)) = self.equal.iter().find(|known| known.0 == class) {
            return Some(constant);
        } else if search.graph[class].ty.int_width() != Some(1) {
            return None;
        }
        for asked in tests(search.graph, class) {
            for known in self.tests.iter().filter(|known| known.subject == asked.subject) {
                let passes = asked.range.contains_range(known.range);
                if passes || !asked.range.overlaps(known.range) {
                    return Some(Int::bool(passes));
                }
            }
        }
        None
    }
}

/// The other comparisons of the same operands that this one decides.
fn implied(predicate: Predicate) -> impl Iterator<Item = (Predicate, bool)> {
    use Predicate::*;
    let weaker: &[Predicate] = match predicate {
        Eq => &[Ule, Uge, Sle, Sge],
        Ult => &[Ule, Ne],
        Ugt => &[Uge, Ne],
        Slt => &[Sle, Ne],
        Sgt => &[Sge, Ne],
        _ => &[],
    };
    weaker.iter().copied().chain([predicate]).flat_map(|holds| [(holds, true), (holds.inverse(), false)])
}
