//! Bounds that follow from others by the arithmetic of whole numbers.
//!
//! | Given | It follows that |
//! |---|---|
//! | `i < n / k` | `i * k + j < n`, for `j < k` |
//! | `i < n` | `i * k + j < n * k`, for `j < k`, if `n * k` does not wrap |
//! | `i < n * k` | `i / k < n` |
//! | `j < n - i` | `i + j < n`, if `n - i` does not wrap |
//!
//! Each left side is bounded by a value that fits its type, which also shows that it does not wrap.

use smallvec::SmallVec;

use super::Query;
use super::order::{Order, Reached};
use crate::domains::Fact;
use crate::ir::{Flags, Function, Op, Value};

#[derive(Clone, Copy, PartialEq)]
enum Factor {
    /// A positive number below 2^62, so that an `i128` holds its product with a 65-bit gap.
    Constant(i128),
    Variable(Value),
}

impl Factor {
    fn of(func: &Function, operand: Value, is_shift: bool) -> Option<Factor> {
        let Some(constant) = func.int(operand) else {
            return (!is_shift).then_some(Factor::Variable(operand));
        };
        let number = match constant.shift_amount() {
            _ if !is_shift => constant.signed(),
            amount if amount < constant.width().min(62) => 1 << amount,
            _ => return None,
        };
        (1..1 << 62).contains(&number).then_some(Factor::Constant(number))
    }

    fn is_at_most(self, other: Factor) -> bool {
        self == other || matches!((self, other), (Factor::Constant(a), Factor::Constant(b)) if a <= b)
    }
}

/// The ways to read a value as another one times a factor.
fn products(func: &Function, value: Value) -> SmallVec<[(Value, Factor); 2]> {
    let readings: &[(usize, bool)] = match func.operation(value).0 {
        Op::Mul => &[(0, false), (1, false)],
        Op::Shl => &[(0, true)],
        _ => &[],
    };
    let operands = func.operation(value).1;
    let read =
        |&(at, is_shift): &(usize, bool)| Some((operands[at], Factor::of(func, operands[1 - at], is_shift)?));
    readings.iter().filter_map(read).filter(|&(base, _)| func.constant(base).is_none()).collect()
}

/// A value as another one divided by a factor, and whether that division is signed.
fn quotient(func: &Function, value: Value) -> Option<(Value, Factor, bool)> {
    let (op @ (Op::UDiv | Op::SDiv | Op::LShr | Op::AShr), &[dividend, by]) = func.operation(value) else {
        return None;
    };
    Some((dividend, Factor::of(func, by, op.is_shift())?, matches!(op, Op::SDiv | Op::AShr)))
}

impl Query<'_> {
    /// The greatest `gap` found such that `low + gap <= high`.
    pub(super) fn gap_by_arithmetic(&mut self, order: Order, low: Value, high: Value) -> Option<i128> {
        let func = self.func;
        let (op, operands) = func.operation(low);
        let is_fit = matches!(op, Op::Add | Op::Or | Op::Mul | Op::Shl | Op::UDiv | Op::LShr);
        if !is_fit || self.width(low)? > 64 || !self.spend() {
            return None;
        }
        match (op, operands) {
            // Neither order puts `a | b` above `a + b`, if both are natural numbers.
            (Op::Add | Op::Or, &[a, b]) => [(a, b), (b, a)].into_iter().find_map(|(a, b)| {
                let scaled = self.gap_of_product(order, a, Some(b), high);
                if scaled.is_none() && op == Op::Add {
                    self.gap_of_sum(order, low, a, b, high)
                } else {
                    scaled
                }
            }),
            (Op::Mul | Op::Shl, _) => self.gap_of_product(order, low, None, high),
            _ => self.gap_of_quotient(order, low, high),
        }
    }

    fn gap_of_product(
        &mut self,
        order: Order,
        product: Value,
        extra: Option<Value>,
        high: Value,
    ) -> Option<i128> {
        let (func, mut best) = (self.func, None);
        for (base, factor) in products(func, product) {
            let variable = if let Factor::Variable(value) = factor { Some(value) } else { None };
            let mut parts = [Some(base), variable, extra].into_iter().flatten();
            if order.signed && !parts.all(|part| self.is_natural(order, part)) {
                continue;
            }
            for above in self.above(order, base) {
                let Some(limit) = self.scaled_limit(order, above, factor, high) else { continue };
                if variable.is_none_or(|value| self.is_stable(order, value)) {
                    let is_divisor = quotient(func, above.value).is_some_and(|(_, by, _)| by == factor);
                    let slack = self.slack(order, above.gap, factor, extra, is_divisor);
                    best = best.max(slack.and_then(|slack| self.gap_through(order, slack, limit, high)));
                }
            }
        }
        best
    }

    /// A value that `above` times the factor does not exceed.
    fn scaled_limit(&mut self, order: Order, above: Reached, factor: Factor, high: Value) -> Option<Value> {
        let func = self.func;
        let is_product = |&(base, by): &(Value, Factor)| base == above.value && factor.is_at_most(by);
        if func[high].flags.contains(no_wrap(order)) && products(func, high).iter().any(is_product) {
            return (above.tested || self.is_stable(order, above.value)).then_some(high);
        }
        let (dividend, _, is_signed) = quotient(func, above.value).filter(|it| factor.is_at_most(it.1))?;
        // In the signed order, a quotient above a natural number has a positive dividend.
        let is_plain = match (order.signed, is_signed) {
            (false, false) => true,
            (false, true) => false,
            (true, _) => is_signed && above.gap > 0 || self.is_natural(order, dividend),
        };
        (is_plain && (above.tested || self.is_stable(order, dividend))).then_some(dividend)
    }

    /// At least how much `steps` times the factor exceeds `extra`, unless it may fall short of it.
    fn slack(
        &mut self,
        order: Order,
        steps: i128,
        factor: Factor,
        extra: Option<Value>,
        is_nonzero: bool,
    ) -> Option<i128> {
        let slack = match (factor, extra) {
            (Factor::Constant(factor), None) => steps.checked_mul(factor)?,
            (Factor::Constant(factor), Some(extra)) => {
                steps.checked_mul(factor)? - self.at(extra, order.point, 1)?.unsigned_max().unsigned() as i128
            }
            (Factor::Variable(_), None) => i128::from(is_nonzero) * steps,
            (Factor::Variable(_), Some(_)) if steps <= 0 => return None,
            (Factor::Variable(factor), Some(extra)) => self.gap(order, extra, factor)?,
        };
        (slack >= 0).then_some(slack)
    }

    fn gap_of_quotient(&mut self, order: Order, low: Value, high: Value) -> Option<i128> {
        let func = self.func;
        let (dividend, factor, _) = quotient(func, low)?;
        if order.signed {
            return None;
        }
        // A product that wraps is only smaller.
        self.above(order, dividend).into_iter().filter(|above| above.tested).find_map(|above| {
            let (base, _) = products(func, above.value).into_iter().find(|(_, by)| by.is_at_most(factor))?;
            self.gap_through(order, above.gap.min(1), base, high)
        })
    }

    fn gap_of_sum(
        &mut self,
        order: Order,
        sum: Value,
        start: Value,
        length: Value,
        high: Value,
    ) -> Option<i128> {
        let func = self.func;
        if order.bounds.is_empty() || order.signed && !func[sum].flags.contains(Flags::NSW) {
            return None;
        }
        self.above(order, length).into_iter().filter(|above| above.tested).find_map(|above| {
            let (Op::Sub, &[end, taken]) = func.operation(above.value) else { return None };
            let is_exact = taken == start
                && (func[above.value].flags.contains(no_wrap(order))
                    || !order.signed && self.gap(order, start, end).is_some());
            if is_exact { self.gap_through(order, above.gap, end, high) } else { None }
        })
    }

    /// The values that `value` does not exceed, itself included.
    fn above(&mut self, order: Order, value: Value) -> SmallVec<[Reached; 4]> {
        let all = self.walk(order, value, true);
        all.iter().for_each(|reached| self.facts.memo.read(reached.value));
        all.into_iter().filter(|reached| reached.gap >= 0).collect()
    }

    /// The gap to `high` of a value that is `gap` below `limit`.
    fn gap_through(&mut self, order: Order, gap: i128, limit: Value, high: Value) -> Option<i128> {
        let rest = if limit == high { 0 } else { self.gap(order, limit, high)? };
        gap.checked_add(rest)
    }

    fn is_natural(&mut self, order: Order, value: Value) -> bool {
        self.at(value, order.point, 1).as_ref().is_some_and(Fact::is_non_negative)
    }
}

fn no_wrap(order: Order) -> Flags {
    if order.signed { Flags::NSW } else { Flags::NUW }
}
