//! Bounds on a float, read off the instructions that compute it and the tests that it has passed, and the questions that they settle.
//!
//! Rounding never reverses an order, so the bounds of a result are among the results on the operands'
//! bounds. `nnan` and `ninf` count, so a bound means "this, or poison", and what follows is a refinement.

use super::float_compare::class_of;
use crate::egraph::pattern::Target;
use crate::egraph::site::Site;
use crate::egraph::terms::Item;
use crate::ir::{Attribute, Constant, Flags, FloatClasses, FloatPredicate, Int, Op, Value};
use crate::semantics::{Format, Scalar, compute_float, evaluate_float};

/// How many levels of operands are read. Nothing is remembered, so binary operators have up to `Work::NEAR`
/// values on the last.
const DEPTH: u32 = 5;
/// How many users of a value are searched for tests whose outcome is known. That is done for every value of
/// the tree.
const USERS: usize = 6;

/// The numbers from `low` to `high`, and perhaps NaNs. Either zero stands for both.
#[derive(Clone, Copy)]
struct Bounds {
    format: Format,
    low: Int,
    high: Int,
    nan: bool,
}

/// A test or a conversion to an integer that has one result within its operands' bounds, poison aside.
pub fn decide(site: &mut Site, inst: Value) -> Option<Item> {
    let (func, data, operands) = (site.func, &site.func[inst], site.func.operands(inst));
    let excluded = excluded_classes(site, operands[0]);
    let mut bounds = |at: usize| Some(Bounds::of(site, operands[at], DEPTH)?.under(data.flags));
    let only = if let Op::FCmp(predicate) = data.op {
        Int::bool(compare(predicate, bounds(0)?, bounds(1)?)?)
    } else if let Op::IsFpClass(FloatClasses(asked)) = data.op {
        let possible = bounds(0)?.classes() & !excluded;
        [0, possible].contains(&(asked & possible)).then_some(Int::bool(asked & possible != 0))?
    } else {
        let Bounds { low, high, .. } = bounds(0)?;
        let [low, high] =
            [low, high].map(|end| evaluate_float(data.op, func[operands[0]].ty, data.ty, &[end]));
        (low == high).then_some(low?)?
    };
    Some(site.constant(Constant::bits(data.ty, only)))
}

/// The classes in which a parameter is poison.
fn excluded_classes(site: &Site, value: Value) -> u16 {
    let Op::Param(index) = site.func[value].op else { return 0 };
    let attributes = site.scope.cx.signature(site.func.global).and_then(|own| own.params.get(index as usize));
    match attributes.and_then(|attributes| attributes.get("nofpclass")) {
        Some(Attribute::Applied(_, names)) => FloatClasses::from_names(names).map_or(0, |classes| classes.0),
        _ => 0,
    }
}

fn compare(predicate: FloatPredicate, a: Bounds, b: Bounds) -> Option<bool> {
    let possible = [
        (FloatPredicate::LESS, a.is_less(a.low, b.high)),
        (FloatPredicate::GREATER, a.is_less(b.low, a.high)),
        (FloatPredicate::EQUAL, !a.is_less(a.high, b.low) && !a.is_less(b.high, a.low)),
        (FloatPredicate::UNORDERED, a.nan || b.nan),
    ];
    let outcomes = possible.iter().fold(0, |all, &(outcome, may)| if may { all | outcome } else { all });
    [0, outcomes].contains(&(predicate.0 & outcomes)).then_some(predicate.0 & outcomes != 0)
}

impl Bounds {
    fn of(site: &mut Site, value: Value, depth: u32) -> Option<Bounds> {
        let (func, format) = (site.func, Format::of(site.func[value].ty.float()?)?);
        let all = Bounds { format, low: negate(format.infinity()), high: format.infinity(), nan: true };
        if let Some(constant) = func.constant(value) {
            return Some(all.of_constant(constant).unwrap_or(all));
        }
        let found = if depth > 0 { all.of_instruction(site, value, depth - 1) } else { None };
        let found = found.unwrap_or(all).under(func[value].flags).without(excluded_classes(site, value));
        let is_exact = site.scope.permissions.has_default_arithmetic(func[value].ty.float()?);
        Some(if is_exact && !func[value].ty.is_vector() { found.as_tested(site, value) } else { found })
    }

    /// Narrows them by each comparison of `value` or its magnitude with a number whose outcome is known at the site.
    fn as_tested(mut self, site: &mut Site, value: Value) -> Bounds {
        let func = site.func;
        let magnitude = func.users(value).take(USERS).find(|&user| func[user].op == Op::FAbs);
        for test in [value].into_iter().chain(magnitude).flat_map(|tested| func.users(tested).take(USERS)) {
            if let (Op::FCmp(predicate), &[tested, bound]) = (func[test].op, func.operands(test))
                && let Some(bound) = func.constant(bound).and_then(Constant::as_bits)
                && self.format.is_canonical(bound)
                && self.format.is_nan(bound).is_zero()
                && test != site.inst
                && site.scope.dom.is_available(func, test, site.inst)
                && let Some(outcome) = site.fact(test).and_then(|fact| fact.as_constant())
            {
                let FloatPredicate(outcomes) = if outcome.is_one() { predicate } else { predicate.inverse() };
                self = self.compared(outcomes, bound, tested != value);
            }
        }
        self
    }

    /// Only the values that compare with `bound`, perhaps by their magnitudes, in one of these ways.
    fn compared(self, outcomes: u8, bound: Int, by_magnitude: bool) -> Bounds {
        let (infinity, has) = (self.format.infinity(), |outcome| outcomes & outcome != 0);
        let end = |far: Int, towards: u8, away: u8| match () {
            () if has(towards) && bound != far => far,
            () if has(FloatPredicate::EQUAL) => bound,
            () if !has(away) => negate(far),
            () if bound == far => far - Int::one(far.width()),
            () => bound,
        };
        let canonical = |end: Int| if self.format.is_canonical(end) { end } else { bound };
        let high = canonical(end(infinity, FloatPredicate::GREATER, FloatPredicate::LESS));
        let low = canonical(end(negate(infinity), FloatPredicate::LESS, FloatPredicate::GREATER));
        let low = if by_magnitude { negate(high) } else { low };
        Bounds {
            low: if self.is_less(self.low, low) { low } else { self.low },
            high: if self.is_less(high, self.high) { high } else { self.high },
            nan: self.nan && has(FloatPredicate::UNORDERED),
            ..self
        }
    }

    /// The least and the greatest number of each class of numbers, from the lowest class up.
    fn ends_of_classes(self) -> impl DoubleEndedIterator<Item = [Int; 2]> {
        let (format, zero) = (self.format, Int::zero(self.format.width()));
        let (one, normal) = (Int::one(format.width()), format.least_normal());
        let tiny = [one, Int::low_mask(format.width(), format.fraction_width())];
        let positive = [[zero; 2], tiny, [normal, format.greatest()], [format.infinity(); 2]];
        positive.into_iter().rev().map(|[least, most]| [negate(most), negate(least)]).chain(positive)
    }

    /// Those that a value may have.
    fn classes(self) -> u16 {
        let meets = |&[low, high]: &[Int; 2]| !self.is_less(high, self.low) && !self.is_less(self.high, low);
        let numbers = self.ends_of_classes().filter(meets).map(|[low, _]| class_of(self.format, low));
        numbers.fold(if self.nan { FloatClasses::NAN } else { 0 }, |all, class| all | class)
    }

    /// Without the NaNs and the outermost classes that are `excluded`.
    fn without(self, excluded: u16) -> Bounds {
        if excluded == 0 {
            return self;
        }
        let left = self.classes() & !excluded;
        let ends = || self.ends_of_classes().filter(|&[low, _]| class_of(self.format, low) & left != 0);
        let nan = left & FloatClasses::NAN != 0;
        let hull = ends()
            .next()
            .zip(ends().next_back())
            .and_then(|(low, high)| self.around(&[low[0], high[1]], nan));
        hull.unwrap_or(Bounds { nan, ..self })
    }

    fn of_constant(self, constant: &Constant) -> Option<Bounds> {
        let lanes = constant.lanes().iter().filter(|lane| !lane.is_poison());
        let lanes = lanes.map(|lane| lane.as_bits().filter(|&bits| self.format.is_canonical(bits)));
        self.around(&lanes.collect::<Option<Vec<_>>>()?, false)
    }

    fn of_instruction(self, site: &mut Site, inst: Value, depth: u32) -> Option<Bounds> {
        use Op::*;
        let func = site.func;
        let (op, operands, to) = (func[inst].op, func.operands(inst), Scalar::Float(self.format));
        let mut bounds = |index: usize| Bounds::of(site, operands[index], depth);
        match op {
            SIToFP | UIToFP => {
                let width = func[operands[0]].ty.int_width()?;
                let least = if op == SIToFP { Int::signed_min(width) } else { Int::zero(width) };
                self.around(
                    &[least, !least].map(|end| compute_float(op, Scalar::Int(width), to, &[end])),
                    false,
                )
            }
            FNeg | Canonicalize | FPExt | FPTrunc | Floor | Ceil | FTrunc | Round | RoundEven | Rint
            | NearbyInt => {
                let a = bounds(0)?;
                self.around(
                    &[a.low, a.high].map(|end| compute_float(op, Scalar::Float(a.format), to, &[end])),
                    a.nan,
                )
            }
            Sqrt => {
                let (a, zero) = (bounds(0)?, Int::zero(self.format.width()));
                self.around(&[zero, compute_float(op, to, to, &[a.high])], a.nan || a.is_less(a.low, zero))
            }
            FAbs => bounds(0)?.magnitudes(),
            CopySign => bounds(0)?.magnitudes().and_then(|a| self.around(&[a.high, negate(a.high)], a.nan)),
            Select => bounds(1)?.join(bounds(2)?),
            FMul if operands[0] == operands[1] => {
                let a = bounds(0)?.magnitudes()?;
                self.around(&[a.low, a.high].map(|end| compute_float(op, to, to, &[end, end])), a.nan)
            }
            FAdd | FSub | FMul | FDiv | MinNum | MaxNum | Minimum | Maximum => {
                bounds(0)?.combine(op, bounds(1)?)
            }
            _ => None,
        }
    }

    fn combine(self, op: Op, other: Bounds) -> Option<Bounds> {
        if op == Op::FDiv && other.has_zero() {
            return None;
        }
        // A zero inside one range and an infinity at the end of the other give a NaN at no corner.
        let meets = |a: Bounds, b: Bounds| op == Op::FMul && a.has_zero() && b.has_infinity();
        let passes_over_nans = matches!(op, Op::MinNum | Op::MaxNum);
        let ends =
            |of: Bounds| [of.low, of.high, if of.nan && passes_over_nans { of.format.nan() } else { of.low }];
        let float = Scalar::Float(self.format);
        let corners = ends(self).map(|a| ends(other).map(|b| compute_float(op, float, float, &[a, b])));
        // Next to a corner that is a NaN, a product or a quotient is zero.
        let has_gap = corners.as_flattened().iter().any(|&corner| self.format.is_nan(corner).is_one());
        let inherits_nan = if passes_over_nans { self.nan && other.nan } else { self.nan || other.nan };
        let found =
            self.around(corners.as_flattened(), inherits_nan || meets(self, other) || meets(other, self))?;
        let zero = Int::zero(self.format.width());
        if has_gap && matches!(op, Op::FMul | Op::FDiv) {
            found.join(Bounds { low: zero, high: zero, ..found })
        } else {
            Some(found)
        }
    }

    /// The least bounds that hold these values. A function may take a subnormal for zero, so zero is among them.
    fn around(self, values: &[Int], nan: bool) -> Option<Bounds> {
        let is_nan = |&value: &Int| self.format.is_nan(value).is_one();
        let is_tiny = |&value: &Int| self.format.magnitude(value) < self.format.least_normal();
        let zero = values.iter().any(is_tiny).then(|| Int::zero(self.format.width()));
        let numbers = || values.iter().copied().filter(|value| !is_nan(value)).chain(zero);
        let low = numbers().reduce(|a, b| if self.is_less(b, a) { b } else { a })?;
        let high = numbers().reduce(|a, b| if self.is_less(a, b) { b } else { a })?;
        Some(Bounds { format: self.format, low, high, nan: nan || values.iter().any(is_nan) })
    }

    fn join(self, other: Bounds) -> Option<Bounds> {
        self.around(&[self.low, self.high, other.low, other.high], self.nan || other.nan)
    }

    fn magnitudes(self) -> Option<Bounds> {
        let [low, high] = [self.low, self.high].map(|end| self.format.magnitude(end));
        self.around(&[low, high, if self.has_zero() { Int::zero(low.width()) } else { low }], self.nan)
    }

    /// Without what these flags make poison.
    fn under(self, flags: Flags) -> Bounds {
        let trim = |end: Int| {
            let is_trimmed = flags.contains(Flags::NINF) && self.format.is_infinite(end).is_one();
            if is_trimmed { self.format.greatest() | (end & Int::signed_min(end.width())) } else { end }
        };
        Bounds {
            low: trim(self.low),
            high: trim(self.high),
            nan: self.nan && !flags.contains(Flags::NNAN),
            ..self
        }
    }

    fn has_zero(self) -> bool {
        let zero = Int::zero(self.format.width());
        !self.is_less(zero, self.low) && !self.is_less(self.high, zero)
    }

    fn has_infinity(self) -> bool {
        (self.format.is_infinite(self.low) | self.format.is_infinite(self.high)).is_one()
    }

    fn is_less(self, a: Int, b: Int) -> bool {
        let less = Op::FCmp(FloatPredicate(FloatPredicate::LESS));
        compute_float(less, Scalar::Float(self.format), Scalar::Int(1), &[a, b]).is_one()
    }
}

fn negate(number: Int) -> Int {
    number ^ Int::signed_min(number.width())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_comparison_keeps_every_value_that_passes_it() {
        let (format, float) = (Format::Tiny, Scalar::Float(Format::Tiny));
        let all = Bounds { format, low: negate(format.infinity()), high: format.infinity(), nan: true };
        let values = || (0..64).map(|bits| Int::new(6, bits));
        for bound in values().filter(|&bound| format.is_nan(bound).is_zero()) {
            for (outcomes, by_magnitude) in (0..32).map(|case| (case / 2, case % 2 == 1)) {
                let bounds = all.compared(outcomes, bound, by_magnitude);
                for value in values() {
                    let operands = [if by_magnitude { format.magnitude(value) } else { value }, bound];
                    let passes =
                        compute_float(Op::FCmp(FloatPredicate(outcomes)), float, Scalar::Int(1), &operands);
                    let is_inside = !all.is_less(value, bounds.low) && !all.is_less(bounds.high, value);
                    let is_kept = is_inside && bounds.classes() & class_of(format, value) != 0;
                    assert!(passes.is_zero() || is_kept, "{value:?} {outcomes} {bound:?}");
                }
            }
        }
    }

    /// Every pair of ranges with these ends, on every pair of values in them, in the smallest format.
    #[test]
    fn results_lie_within_their_bounds() {
        let (format, float) = (Format::Tiny, Scalar::Float(Format::Tiny));
        let all = Bounds { format, low: negate(format.infinity()), high: format.infinity(), nan: true };
        let holds = |bounds: Bounds, value: Int| match format.is_nan(value).is_one() {
            true => bounds.nan,
            false => !all.is_less(value, bounds.low) && !all.is_less(bounds.high, value),
        };
        let ends = [f64::NEG_INFINITY, -3.0, 0.0, 0.5, f64::INFINITY].map(|end| format.exactly(end).unwrap());
        let ranges = (0..ends.len()).flat_map(|high| (0..=high).map(move |low| [ends[low], ends[high]]));
        let ranges = ranges.flat_map(|ends| [false, true].map(|nan| all.around(&ends, nan).unwrap()));
        let values = |bounds| {
            (0..64).step_by(2).map(|bits| Int::new(6, bits)).filter(move |&value| holds(bounds, value))
        };
        for (a, b) in ranges.clone().flat_map(|a| ranges.clone().map(move |b| (a, b))) {
            for op in [Op::FAdd, Op::FSub, Op::FMul, Op::FDiv, Op::MinNum, Op::Maximum] {
                let Some(bounds) = a.combine(op, b) else { continue };
                for (x, y) in values(a).flat_map(|x| values(b).map(move |y| (x, y))) {
                    assert!(holds(bounds, compute_float(op, float, float, &[x, y])), "{op:?} {x:?} {y:?}");
                }
            }
        }
    }
}
