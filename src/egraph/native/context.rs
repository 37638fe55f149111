//! An arm of a select is looked at only when the condition has one value, so it may assume that value.
//! The same holds of each operand of a boolean `and` or `or`.

use egg::Id;
use smallvec::SmallVec;

use super::intervals::{Test, tests};
use super::normal_form::logical;
use super::search::Search;
use crate::egraph::graph::values::has_latitude;
use crate::ir::{Int, Op, Predicate, Value};

const DEPTH: u32 = 4;

/// How many values of one arm are looked at.
const FUEL: usize = 24;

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
        known.learn(search, operands[condition], holds, 2);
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
    tests: SmallVec<[Test; 4]>,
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
            self.tests.push(Test { range, ..test });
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
        simpler.iter().any(Option::is_some).then(|| {
            let pairs = operands.iter().zip(simpler);
            let classes: SmallVec<[Id; 3]> =
                pairs.map(|(&operand, new)| new.unwrap_or_else(|| search.class(operand))).collect();
            search.graph.apply(data.op, data.ty, &classes)
        })
    }

    fn decide(&self, search: &Search, class: Id) -> Option<Int> {
        let known = self.equal.iter().find(|known| known.0 == class).map(|known| known.1);
        known.or_else(|| {
            let asked =
                (search.graph[class].ty.int_width() == Some(1)).then(|| tests(search.graph, class))?;
            let pairs = asked.iter().flat_map(|asked| self.tests.iter().map(move |known| (asked, known)));
            pairs.filter(|(asked, known)| asked.subject == known.subject).find_map(|(asked, known)| {
                let passes = asked.range.contains_range(known.range);
                (passes || !asked.range.overlaps(known.range)).then_some(Int::bool(passes))
            })
        })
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
