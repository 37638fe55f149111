//! Comparisons of two values, by their facts and by the comparisons that guard a place.
//!
//! Each dominating comparison is a bound on the difference of two values, read as mathematical
//! integers. A short walk along such bounds adds them up.

use smallvec::SmallVec;

use super::Query;
use super::guards::{CONDITION_DEPTH, Guard, NEAREST_GUARDS, Point, expect_operand};
use super::order::{Bound, Order, Reached};
use crate::analysis::alias;
use crate::analysis::poison::is_stable_at;
use crate::domains::{Fact, decide, transfer};
use crate::ir::{Flags, Int, Op, Predicate, Value, Work};

/// How many of the nearest comparisons of two variables are considered: as many as the guards of one value.
const RELATIONS: usize = NEAREST_GUARDS;
/// How many bounds a walk from one value collects. Each relation can give it one.
const BOUNDS: usize = RELATIONS;

/// `low predicate high` holds, and the predicate is `eq`, `ne`, or one that puts the lesser first.
#[derive(Clone, Copy)]
struct Relation {
    predicate: Predicate,
    low: Value,
    high: Value,
    same_sign: bool,
}

type Relations = SmallVec<[Relation; RELATIONS]>;

impl Query<'_> {
    pub(super) fn compare(
        &mut self,
        predicate: Predicate,
        a: Value,
        b: Value,
        point: &Point,
    ) -> Option<bool> {
        self.width(a)?;
        self.compare_here(predicate, a, b, point)
            .or_else(|| self.compare_phi(predicate, a, b))
            .or_else(|| self.compare_phi(predicate.swapped(), b, a))
    }

    fn compare_here(&mut self, predicate: Predicate, a: Value, b: Value, point: &Point) -> Option<bool> {
        let func = self.func;
        let verdict = |equal: bool| Some(equal == (predicate == Predicate::Eq));
        if a == b {
            return decide(predicate, &Fact::bool(true), &Fact::bool(true));
        }
        if predicate.is_equality() && alias::are_distinct(func, self.cx, a, b) {
            return verdict(false);
        }
        let is_constant = |value: Value| func.constant(value).is_some();
        if is_constant(a) && !is_constant(b) {
            return self.compare_here(predicate.swapped(), b, a, point);
        }
        let right = self.at(b, point, super::DEPTH)?;
        let is_zero = right.as_constant().is_some_and(Int::is_zero);
        let left = if is_zero { self.best_at(a, point) } else { self.at(a, point, super::DEPTH) }?;
        if let Some(outcome) = decide(predicate, &left, &right) {
            return Some(outcome);
        }
        if right.as_constant().is_none() || !is_constant(b) {
            return self.relate(predicate, a, b, point);
        }
        // One range cannot record every hole that the guards make, so the value in question is tried on each.
        let is_excluded = predicate.is_equality()
            && (!is_zero && self.guarded(a, right, point, 0).is_none()
                || func.int(b).is_some_and(|supposed| self.rules_out(a, supposed, point)));
        if is_excluded { verdict(false) } else { None }
    }

    /// Tries the comparison on each edge into the block of `phi`, where `other` is the same on all.
    fn compare_phi(&mut self, predicate: Predicate, phi: Value, other: Value) -> Option<bool> {
        let func = self.func;
        let block = func.block_of(phi)?;
        if func[phi].op != Op::Phi || func.operands(phi).len() > Work::FEW {
            return None;
        }
        let home = func.block_of(other);
        let twin = home == Some(block) && func[other].op == Op::Phi;
        if !twin && home.is_some_and(|home| !self.dom.strictly_dominates(home, block)) {
            return None;
        }
        let mut outcome = None;
        for (operand, from) in func.entries(phi).filter(|&(operand, _)| twin || operand != phi) {
            let other = if twin { func.incoming(other, from)? } else { other };
            let point = self.edge(from, block);
            if operand == other && !is_stable_at(func, self.cx, self.dom, other, point.place) {
                return None;
            }
            let here = self.compare_here(predicate, operand, other, &point)?;
            if outcome.replace(here) == Some(!here) {
                return None;
            }
        }
        outcome
    }

    /// Whether it is worth asking how two variables are related.
    pub(super) fn are_compared(&self, a: Value, b: Value, point: &Point) -> bool {
        let guards = &self.facts.guards;
        let (of_a, of_b, rank) = (guards.summary_of(a), guards.summary_of(b), self.rank(a).max(self.rank(b)));
        let names_both = |guard: Guard| guard.summary & of_a != 0 && guard.summary & of_b != 0;
        a != b && of_a != 0 && of_b != 0 && guards.chain(point, rank.unwrap_or(0)).any(names_both)
    }

    pub(super) fn relate(&mut self, predicate: Predicate, a: Value, b: Value, point: &Point) -> Option<bool> {
        use Predicate::*;
        if a != b && (self.is_isolated(a, b, point) || self.is_isolated(b, a, point)) {
            return None;
        }
        let relations = self.relations(point);
        let stated = |predicate: Predicate| {
            relations
                .iter()
                .any(|it| it.predicate == predicate && [[a, b], [b, a]].contains(&[it.low, it.high]))
        };
        let differ = stated(Ne);
        if predicate.is_equality() && (differ || stated(Eq)) {
            return Some(differ == (predicate == Ne));
        }
        let orders: &[bool] = match predicate {
            Eq | Ne => &[false, true],
            _ => &[predicate.is_signed()],
        };
        orders.iter().find_map(|&signed| {
            let bounds = self.bounds(&relations, signed, point);
            let mut gap = |low: Value, high: Value| {
                let order = Order { bounds: &bounds, signed, point };
                let plain = self.gap(order, low, high);
                let scaled = if plain > Some(0) { None } else { self.gap_by_arithmetic(order, low, high) };
                plain.max(scaled).map(|gap| if gap == 0 && differ { 1 } else { gap })
            };
            // At least how far `b` is above `a`, and `a` above `b`.
            let (up, down) = (gap(a, b), gap(b, a));
            let (always, never) = match predicate {
                Eq | Ne => (up == Some(0) && down == Some(0), up.max(down) > Some(0)),
                Ult | Slt | Uge | Sge => (up > Some(0), down >= Some(0)),
                Ugt | Sgt | Ule | Sle => (down > Some(0), up >= Some(0)),
            };
            (always || never).then_some(always != matches!(predicate, Ne | Uge | Sge | Ule | Sle))
        })
    }

    /// Whether nothing relates `value` to `other`: neither is an operation, and no guard names `value`.
    fn is_isolated(&self, value: Value, other: Value, point: &Point) -> bool {
        let (func, guards) = (self.func, &self.facts.guards);
        func.constant(value).is_none()
            && !func[value].op.is_pure()
            && !func[other].op.is_pure()
            && guards.summary(point, self.rank(value).unwrap_or(0)) & guards.summary_of(value) == 0
    }

    fn relations(&self, point: &Point) -> Relations {
        let mut relations = Relations::new();
        // Not every guard compares two variables, so more of them are read.
        for (condition, holds, _) in
            self.facts.guards.chain(point, 0).take(2 * RELATIONS).filter_map(|guard| self.condition(&guard))
        {
            self.collect(condition, holds, CONDITION_DEPTH, &mut relations);
        }
        relations
    }

    fn collect(&self, condition: Value, holds: bool, depth: u32, relations: &mut Relations) {
        use Predicate::*;
        let func = self.func;
        if depth == 0 || relations.len() == RELATIONS {
            return;
        }
        let is = |value: Value, constant: bool| func.int(value) == Some(Int::bool(constant));
        let implied: &[(Value, bool)] = match func.operation(condition) {
            (Op::ICmp(predicate), &[a, b]) => {
                if func.int(a).is_some()
                    || func.constant(b).is_some_and(|it| it.is_zero() || it.as_int().is_some())
                {
                    return;
                }
                let (predicate, low, high) = match if holds { predicate } else { predicate.inverse() } {
                    greater @ (Ugt | Uge | Sgt | Sge) => (greater.swapped(), b, a),
                    predicate => (predicate, a, b),
                };
                let same_sign = func[condition].flags.contains(Flags::SAMESIGN);
                return relations.push(Relation { predicate, low, high, same_sign });
            }
            (Op::USubOverflow, &[a, b]) => {
                let (predicate, low, high) = if holds { (Ult, a, b) } else { (Ule, b, a) };
                return relations.push(Relation { predicate, low, high, same_sign: false });
            }
            (Op::And, &[a, b]) if holds => &[(a, true), (b, true)],
            (Op::Or, &[a, b]) if !holds => &[(a, false), (b, false)],
            (Op::Xor, &[a, b]) if is(b, true) => &[(a, !holds)],
            (Op::Select, &[test, a, b]) if is(b, !holds) => &[(test, true), (a, holds)],
            (Op::Select, &[test, a, b]) if is(a, !holds) => &[(test, false), (b, holds)],
            (Op::Call, _) if let Some(operand) = expect_operand(func, self.cx, condition) => {
                &[(operand, holds)]
            }
            _ => &[],
        };
        for &(operand, holds) in implied {
            self.collect(operand, holds, depth - 1, relations);
        }
    }

    /// What the relations say in one of the two orders, with constant offsets taken off their sides.
    fn bounds(&mut self, relations: &Relations, signed: bool, point: &Point) -> SmallVec<[Bound; RELATIONS]> {
        use Predicate::*;
        let mut bounds = SmallVec::new();
        for &Relation { predicate, low, high, same_sign } in relations {
            // The orders agree between two values that are not negative.
            let applies = match predicate {
                _ if predicate == Ne || self.width(low).is_none() => false,
                _ if predicate == Eq || predicate.is_signed() == signed || same_sign => true,
                _ => self
                    .at(if signed { high } else { low }, point, 1)
                    .is_some_and(|fact| fact.is_non_negative()),
            };
            if applies {
                let [(low, below), (high, above)] = [low, high].map(|side| self.split(side, signed, point));
                let gap = i128::from(matches!(predicate, Ult | Slt)) + below - above;
                bounds.push(Bound { low, high, gap });
                if predicate == Eq {
                    bounds.push(Bound { low: high, high: low, gap: -gap });
                }
            }
        }
        bounds
    }

    /// A value as another plus a constant, without wrapping. The constant fits in 65 bits.
    fn split(&mut self, value: Value, signed: bool, point: &Point) -> (Value, i128) {
        let func = self.func;
        let (op @ (Op::Add | Op::Sub | Op::Or), &[base, constant]) = func.operation(value) else {
            return (value, 0);
        };
        let Some(constant) = func.int(constant).filter(|constant| constant.width() <= 64) else {
            return (value, 0);
        };
        let (flags, sign) = (self.flags_at(value, point), if op == Op::Sub { -1 } else { 1 });
        if flags.intersects(Flags::DISJOINT | if signed { Flags::NSW } else { Flags::NUW }) {
            return (base, sign * if signed { constant.signed() } else { constant.unsigned() as i128 });
        }
        let offset = sign * constant.signed();
        let size = Int::new(constant.width(), offset.unsigned_abs());
        let overflow = match (signed, offset < 0) {
            _ if op == Op::Or || size.is_negative() => return (value, 0),
            (false, false) => Op::UAddOverflow,
            (false, true) => Op::USubOverflow,
            (true, false) => Op::SAddOverflow,
            (true, true) => Op::SSubOverflow,
        };
        let fits = |fact: Fact| transfer(overflow, &[fact, Fact::constant(size)], 1) == Fact::bool(false);
        if self.at(base, point, 1).is_some_and(fits) { (base, offset) } else { (value, 0) }
    }

    /// The greatest `gap` found such that `low + gap <= high`.
    pub(super) fn gap(&mut self, order: Order, low: Value, high: Value) -> Option<i128> {
        let above = self.walk(order, low, true);
        let below = self.walk(Order { bounds: &[], ..order }, high, false);
        let mut best = None;
        for up in &above {
            for down in &below {
                let gap = up.gap + down.gap;
                if down.value == up.value && gap >= 0 && (up.tested || self.is_stable(order, up.value)) {
                    best = best.max(Some(gap));
                }
            }
        }
        best
    }

    /// The values that bound `start` from above, or else from below.
    pub(super) fn walk(&mut self, order: Order, start: Value, upward: bool) -> SmallVec<[Reached; BOUNDS]> {
        let Order { bounds, signed, point } = order;
        let mut reached = SmallVec::<[Reached; BOUNDS]>::new();
        reached.push(Reached { value: start, gap: 0, tested: false });
        for next in 0..BOUNDS {
            let Some(&from) = reached.get(next) else { break };
            let mut reach = |value: Value, gap: i128, tested: bool| {
                let (gap, tested) = (from.gap + gap, from.tested || tested);
                if reached.len() < BOUNDS && !reached.iter().any(|old| old.value == value && old.gap >= gap) {
                    reached.push(Reached { value, gap, tested });
                }
            };
            let (base, offset) = self.split(from.value, signed, point);
            if base != from.value {
                reach(base, if upward { -offset } else { offset }, false);
            }
            for &operand in self.bounding_operands(from.value, upward, signed) {
                reach(operand, 0, false);
            }
            for bound in bounds.iter().filter(|bound| bound.low == from.value) {
                reach(bound.high, bound.gap, true);
            }
        }
        reached
    }

    pub(super) fn is_stable(&self, order: Order, value: Value) -> bool {
        is_stable_at(self.func, self.cx, self.dom, value, order.point.place)
    }

    /// The operands that an instruction never exceeds, or else never falls short of.
    fn bounding_operands(&self, inst: Value, upward: bool, signed: bool) -> &[Value] {
        let (op, operands) = self.func.operation(inst);
        let no_wrap = self.func[inst].flags.contains(Flags::NUW);
        match (op, upward, signed) {
            (Op::SMin, true, true) | (Op::SMax, false, true) => operands,
            (Op::UMin | Op::And, true, false) | (Op::UMax | Op::Or | Op::UAddSat, false, false) => operands,
            (Op::LShr | Op::UDiv | Op::URem | Op::USubSat, true, false) => &operands[..1],
            (Op::Sub, true, false) | (Op::Shl, false, false) if no_wrap => &operands[..1],
            (Op::Add, false, false) if no_wrap => operands,
            _ => &[],
        }
    }
}
