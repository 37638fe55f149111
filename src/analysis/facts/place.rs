//! What the conditions that guard a place add to the fact of a value.

use smallvec::SmallVec;

use super::flags::domain;
use super::guards::{
    CONDITION_DEPTH, Guard, NEAREST_GUARDS, Point, Source, constrained_operands, depth_of, tested,
};
use super::{DEPTH, Query, either};
use crate::analysis::poison::is_stable_at;
use crate::analysis::promises::null_is_invalid;
use crate::domains::{Fact, Range, inverse, transfer};
use crate::ir::{Block, Flags, Function, Int, Op, Predicate, Value, Work};

/// A value that a condition is searched for, with what is known of it so far.
#[derive(Clone, Copy)]
struct Goal<'a> {
    value: Value,
    fact: &'a Fact,
    /// Where the condition is evaluated, and how deep the other values in it are judged there.
    point: &'a Point,
    depth: u32,
}

impl Query<'_> {
    /// The best fact that there is, for the value that a caller asked about.
    pub(super) fn best_at(&mut self, value: Value, point: &Point) -> Option<Fact> {
        let fact = self.at(value, point, DEPTH)?;
        let may_be_null = self.func[value].ty.is_ptr() && !fact.is_nonzero();
        if may_be_null && self.was_dereferenced(value, point) {
            fact.meet(Fact::nonzero(fact.width()))
        } else {
            Some(fact)
        }
    }

    /// With a `depth` of 0 this is what holds everywhere, with 1 it adds the guards, and with more it
    /// also judges the operands again, in case a guard has come after the value's definition.
    pub(super) fn at(&mut self, value: Value, point: &Point, depth: u32) -> Option<Fact> {
        let func = self.func;
        if let Some(bits) = func.int(value) {
            return Some(Fact::constant(bits));
        } else if let Op::Constant(_) = func[value].op {
            return func.constant(value).and_then(|constant| self.of_constant(constant, self.width(value)?));
        }
        let fact = self.everywhere(value);
        if depth == 0 || fact.as_constant().is_some() {
            return Some(fact);
        }
        let fact = self.guarded(value, fact, point, depth - 1)?;
        let may_sharpen = depth > 1
            && func[value].op.is_pure()
            && fact.as_constant().is_none()
            && self.has_guarded_operand(value, point, 2 * (depth - 1));
        if may_sharpen && self.spend() {
            fact.meet(self.compute(value, point, depth - 1)?)
        } else {
            Some(fact)
        }
    }

    /// Whether a guard since the definition of `value` may name what it is computed from.
    fn has_guarded_operand(&self, value: Value, point: &Point, reach: u32) -> bool {
        let guards = &self.facts.guards;
        let named = guards.summary(point, self.rank(value).unwrap_or(0));
        named != 0
            && (matches!(self.func[value].op, Op::ExtractValue(_))
                || named & self.summarize(value, reach) & !guards.summary_of(value) != 0)
    }

    /// Applies the guards since the definition of `value` to `fact`.
    #[inline]
    pub(super) fn guarded(&mut self, value: Value, fact: Fact, point: &Point, depth: u32) -> Option<Fact> {
        if self.facts.guards.summary_of(value) == 0 || point.is_above(self.rank(value).unwrap_or(0)) {
            return Some(fact);
        }
        self.guarded_since(self.rank(value).unwrap_or(0), value, fact, point, depth)
    }

    fn guarded_since(
        &mut self,
        rank: u32,
        value: Value,
        fact: Fact,
        point: &Point,
        depth: u32,
    ) -> Option<Fact> {
        let (own, mut naming) =
            (self.facts.guards.summary_of(value), SmallVec::<[Guard; NEAREST_GUARDS]>::new());
        let chain = self.facts.guards.chain(point, rank).filter(|guard| guard.summary & own != 0);
        chain.take(NEAREST_GUARDS).for_each(|guard| naming.push(guard));
        self.func.work().spend(Work::QUERY * (1 + naming.len()));
        // In the order of execution, so that a test for one value can trim the end of an earlier range.
        naming.iter().rev().try_fold(fact, |fact, guard| self.apply(guard, value, fact, depth))
    }

    fn apply(&mut self, guard: &Guard, value: Value, fact: Fact, depth: u32) -> Option<Fact> {
        let func = self.func;
        let (condition, outcome, place) = match guard.source {
            _ if let Some(condition @ (test, holds, _)) = self.condition(guard) => {
                return match bound_on(func, test, value, fact.width()) {
                    Some((predicate, bound)) => fact.within(Range::satisfying(
                        if holds { predicate } else { predicate.inverse() },
                        bound,
                    )?),
                    None => fact.meet(self.implied(guard, condition, value, depth.min(1))?),
                };
            }
            Source::Join(block) => return self.on_all_ways(block, value, fact, depth),
            Source::Edge(from, to)
                if let Some(switch) = func.last(from).filter(|&last| func[last].op == Op::Switch)
                    && let Some(operand) =
                        tested(func, switch).filter(|&operand| self.width(operand).is_some()) =>
            {
                if operand == value {
                    return self.switched(from, to, fact);
                }
                if !self.mentions(operand, value, CONDITION_DEPTH) {
                    return Some(fact);
                }
                let possible = self.everywhere(operand);
                (operand, self.switched(from, to, possible)?, switch)
            }
            _ => return Some(fact),
        };
        let point = self.origin(guard, place);
        self.deduce(condition, outcome, Goal { value, fact: &fact, point: &point, depth }, CONDITION_DEPTH)
    }

    /// What the condition of a guard says of `value`. Many places share a guard, so this is remembered.
    fn implied(
        &mut self,
        guard: &Guard,
        (condition, holds, place): (Value, bool, Value),
        value: Value,
        depth: u32,
    ) -> Option<Fact> {
        let (key, unknown) = ((place, holds, value, depth), self.unknown(value));
        if let Some(&known) = self.facts.implied.get(&key) {
            return known;
        }
        if !self.mentions(condition, value, CONDITION_DEPTH) {
            return Some(unknown);
        }
        let goal = Goal { value, fact: &unknown, point: &self.origin(guard, place), depth };
        let fact = self.deduce(condition, Fact::bool(holds), goal, CONDITION_DEPTH);
        if self.hypotheses.is_empty() && self.nesting <= 1 {
            self.facts.implied.insert(key, fact);
        }
        fact
    }

    fn on_all_ways(&mut self, block: Block, value: Value, fact: Fact, depth: u32) -> Option<Fact> {
        let rank = self.dom.parent(block).map_or(0, |above| self.dom.rank(above));
        let mut joined = None;
        for from in self.ways_in(block).collect::<SmallVec<[Block; 8]>>() {
            if !self.spend() || joined == Some(fact) {
                return Some(fact);
            }
            let point = self.edge(from, block);
            joined = either(joined, self.guarded_since(rank, value, fact, &point, depth));
        }
        fact.meet(joined?)
    }

    /// Narrows the fact of an operand of `inst` by the conditions under which the result is used.
    pub(super) fn where_used(
        &mut self,
        inst: Value,
        operand: Value,
        mut fact: Fact,
        point: &Point,
    ) -> Option<Fact> {
        let (func, mut used) = (self.func, inst);
        for _ in 0..DEPTH {
            if func.use_count(used) != 1 || fact.as_constant().is_some() {
                break;
            }
            let Some((user, index)) = func.uses(used).next() else { break };
            match (func[user].op, func.block_of(user)) {
                (Op::Phi, Some(block)) => {
                    let point = self.edge(func.targets(user)[index], block);
                    return self.guarded(operand, fact, &point, 1);
                }
                (Op::Select, _) if index > 0 => {
                    let implied =
                        self.under(func.operands(user)[0], Fact::bool(index == 1), operand, fact, point)?;
                    if implied != fact && is_stable_at(func, self.cx, self.dom, operand, inst) {
                        fact = implied;
                    }
                }
                (op, _)
                    if op.is_lanewise()
                        && !op.is_division()
                        && op != Op::BitCast
                        && func[user].call().is_none() => {}
                _ => break,
            }
            used = user;
        }
        Some(fact)
    }

    /// Narrows `fact`, about `value`, by supposing that `condition` has this outcome.
    pub(super) fn under(
        &mut self,
        condition: Value,
        outcome: Fact,
        value: Value,
        fact: Fact,
        point: &Point,
    ) -> Option<Fact> {
        self.deduce(condition, outcome, Goal { value, fact: &fact, point, depth: 0 }, CONDITION_DEPTH)
    }

    fn mentions(&self, tree: Value, value: Value, reach: u32) -> bool {
        tree == value
            || reach.checked_sub(depth_of(self.func, tree)).is_some_and(|reach| {
                constrained_operands(self.func, self.cx, tree)
                    .iter()
                    .any(|&operand| self.mentions(operand, value, reach))
            })
    }

    /// What is left of the goal's fact, given that `tree` is not poison and satisfies `outcome`.
    fn deduce(&mut self, tree: Value, outcome: Fact, goal: Goal, reach: u32) -> Option<Fact> {
        let func = self.func;
        if tree == goal.value {
            return goal.fact.meet(outcome);
        }
        if let Some(constant) = func.int(tree) {
            return outcome.contains(constant).then_some(*goal.fact);
        }
        if outcome.is_unknown() || !self.mentions(tree, goal.value, reach) || !self.spend() {
            return Some(*goal.fact);
        }
        let reach = reach - depth_of(func, tree);
        match (func.operation(tree), if outcome.width() == 1 { outcome.as_bool() } else { None }) {
            ((Op::Select, &[condition, if_true, if_false]), _) => {
                let mut arm = |arm: Value, taken: bool| {
                    let fact = self.deduce(condition, Fact::bool(taken), goal, reach)?;
                    self.deduce(arm, outcome, Goal { fact: &fact, ..goal }, reach)
                };
                either(arm(if_true, true), arm(if_false, false))
            }
            ((Op::And, &[a, b]), Some(false)) | ((Op::Or, &[a, b]), Some(true)) => {
                either(self.deduce(a, outcome, goal, reach), self.deduce(b, outcome, goal, reach))
            }
            _ => {
                let mut fact = *goal.fact;
                for (index, &operand) in constrained_operands(func, self.cx, tree).iter().enumerate() {
                    if self.mentions(operand, goal.value, reach) && self.width(operand).is_some() {
                        let implied = self.operand_given(tree, index, &outcome, goal)?;
                        fact = self.deduce(operand, implied, Goal { fact: &fact, ..goal }, reach)?;
                    }
                }
                Some(fact)
            }
        }
    }

    /// A fact about one operand of `inst`, given that it is not poison and satisfies `result`.
    fn operand_given(&mut self, inst: Value, index: usize, result: &Fact, goal: Goal) -> Option<Fact> {
        let ((op, operands), flags) = (self.func.operation(inst), self.func[inst].flags);
        let unknown = self.unknown(operands[index]);
        let width = unknown.width();
        let fact = match (op, operands) {
            (Op::Call | Op::BitCast | Op::PtrToInt, _) if result.width() == width => *result,
            (Op::Gep(_), _)
                if flags.contains(Flags::INBOUNDS)
                    && result.is_nonzero()
                    && null_is_invalid(self.func, self.cx, inst) =>
            {
                Fact::nonzero(width)
            }
            (Op::Call | Op::BitCast | Op::PtrToInt | Op::Gep(_), _) => unknown,
            (Op::Trunc, _) if !flags.is_empty() => {
                transfer(if flags.contains(Flags::NUW) { Op::ZExt } else { Op::SExt }, &[*result], width)
            }
            (_, [_]) => inverse(op, index, result, &unknown, width)?,
            _ => {
                let logical = width == 1 && matches!(op, Op::And | Op::Or);
                let other = if logical {
                    unknown
                } else {
                    self.at(operands[1 - index], goal.point, goal.depth.min(1))?
                };
                let fact = inverse(op, index, result, &other, width)?;
                match flags.contains(Flags::SAMESIGN) {
                    true => fact.meet(Fact::of_bits(other.bits().only(Int::signed_min(width)))?)?,
                    false => fact,
                }
            }
        };
        domain(op, flags, index, width, result.width()).map_or(Some(fact), |range| fact.within(range))
    }
}

/// The predicate and the constant, if `test` plainly compares `value` with one. Most conditions do.
fn bound_on(func: &Function, test: Value, value: Value, width: u32) -> Option<(Predicate, Int)> {
    let (Op::ICmp(predicate), &[tested, bound]) = (func[test].op, func.operands(test)) else { return None };
    if tested != value || !func[test].flags.is_empty() {
        return None;
    }
    let bound = func.constant(bound)?;
    Some((predicate, if bound.is_zero() { Int::zero(width) } else { bound.as_int()? }))
}
