//! Ends a loop by another counter, in place of one that only counts the trips.
//!
//! If the old test leaves on trip T, the new one leaves when the other counter has its value of
//! trip T. That counter must have had no such value before, and must not be poison.

use super::counter::{Counter, Cycle, ExitTest};
use crate::analysis::facts::Facts;
use crate::analysis::loops::Loops;
use crate::analysis::poison::is_stable_at;
use crate::analysis::view::View;
use crate::domains::{Fact, Range, transfer};
use crate::edit::{self, Builder};
use crate::ir::{Change, Constant, Context, Flags, Function, Int, Op, Predicate, Type, Value};

/// The way out of a loop by a counter that has no other use.
#[derive(Clone, Copy)]
pub struct Exit {
    counter: Counter,
    test: ExitTest,
    /// Whether the loop goes on if the comparison holds.
    stays_if: bool,
    /// The trip on which it leaves, counted from zero.
    trip: Linear,
    /// That is at most this.
    most: u128,
}

/// A constant, plus a multiple of a value if there is one.
#[derive(Clone, Copy)]
struct Linear {
    constant: Int,
    term: Option<(Value, Int)>,
}

/// An exit, restated in another counter.
pub struct Restatement {
    exit: Exit,
    substitute: Counter,
    /// The substitute's `phi` or `next`.
    tested: Value,
    /// How far that is from the substitute's start when the loop ends.
    distance: Linear,
}

impl Exit {
    pub fn of(view: View, facts: &mut Facts, loops: &Loops, cycle: Cycle, counter: Counter) -> Option<Exit> {
        let View { func, cx, dom } = view;
        let test = counter.test(view, cycle).filter(|test| func.use_count(test.comparison) == 1)?;
        let (Op::ICmp(predicate), &[a, b]) = (func[test.comparison].op, func.operands(test.comparison))
        else {
            return None;
        };
        let (predicate, bound) = if a == test.tested { (predicate, b) } else { (predicate.swapped(), a) };
        let stays = |index: usize| {
            loops.innermost(cycle.header).map(|own| loops.contains(own, func.targets(test.branch)[index]))
        };
        let stays_if = stays(0).filter(|&first| stays(1) != Some(first))?;
        let predicate = if stays_if { predicate } else { predicate.inverse() };
        let (Counter { start, step, .. }, place) = (counter, func.terminator(cycle.entry));
        let (is_ahead, one) = (test.tested == counter.next, Int::one(step.width()));
        let lead = if is_ahead { step } else { Int::zero(step.width()) };
        // With a step of one, the trip is the distance to the bound.
        let (trip, variable) = match (func.int(start), func.int(bound)) {
            (Some(start), Some(bound)) => {
                let constant = first_outside(Range::satisfying(predicate, bound)?, start + lead, step)?;
                return Some(Exit {
                    counter,
                    test,
                    stays_if,
                    trip: Linear { constant, term: None },
                    most: constant.unsigned(),
                });
            }
            (Some(start), None) => {
                (Linear { constant: -(start + lead) * step, term: Some((bound, step)) }, bound)
            }
            (None, Some(bound)) => {
                (Linear { constant: (bound - lead) * step, term: Some((start, -step)) }, start)
            }
            (None, None) => return None,
        };
        if !dom.is_available(func, variable, place) || !is_stable_at(func, cx, dom, variable, place) {
            return None;
        }
        let mut holds_at_first = |strict: Predicate| {
            let wanted = if is_ahead { strict } else { strict.swapped().inverse() };
            facts.compare_on_edge(View { func, cx, dom }, wanted, [start, bound], cycle.entry, cycle.header)
                == Some(true)
        };
        let meets_bound = match predicate {
            Predicate::Ne => step == one || step == -one,
            Predicate::Ult | Predicate::Slt => step == one && holds_at_first(predicate),
            Predicate::Ugt | Predicate::Sgt => step == -one && holds_at_first(predicate),
            _ => false,
        };
        if !meets_bound {
            return None;
        }
        let fact = facts.on_edge(View { func, cx, dom }, variable, cycle.entry, cycle.header)?;
        let op = if trip.term?.1 == one { Op::Add } else { Op::Sub };
        let most =
            transfer(op, &[Fact::constant(trip.constant), fact], step.width()).unsigned_max().unsigned();
        Some(Exit { counter, test, stays_if, trip, most })
    }

    /// `None` unless `substitute` can end the loop, with at most one new instruction before it.
    pub fn plan(self, view: View, cycle: Cycle, substitute: Counter) -> Option<Restatement> {
        let (View { func, dom, .. }, width) = (view, substitute.step.width());
        // Its values repeat after so many trips.
        let period = 1u128 << (width - substitute.step.trailing_zeros());
        let is_comparable = self.trip.term.is_none() || self.trip.constant.width() == width;
        if substitute.phi == self.counter.phi
            || self.most >= period
            || !is_comparable
            || !cycle.is_defined(view, substitute.start)
        {
            return None;
        }
        let prefers_next = self.test.tested == self.counter.next
            && dom.is_available(func, substitute.next, self.test.branch);
        let trips = Int::new(width, self.trip.constant.unsigned() + u128::from(prefers_next));
        let term = self.trip.term.map(|(value, factor)| (value, factor * substitute.step));
        let distance = Linear { constant: trips * substitute.step, term };
        let is_short = match (term, func.int(substitute.start)) {
            (None, _) => true,
            (Some((_, factor)), Some(start)) => is_unit(factor) || (start + distance.constant).is_zero(),
            (Some((_, factor)), None) if func[substitute.phi].ty.is_ptr() => {
                distance.constant.is_zero() && i32::try_from(factor.signed()).is_ok_and(i32::is_positive)
            }
            (Some((_, factor)), None) => distance.constant.is_zero() && is_unit(factor),
        };
        is_short.then_some(Restatement {
            exit: self,
            substitute,
            tested: if prefers_next { substitute.next } else { substitute.phi },
            distance,
        })
    }
}

/// How many steps from `first` leave `range`, unless the first to pass its end lands in it again.
fn first_outside(range: Range, first: Int, step: Int) -> Option<Int> {
    let room = if step.is_negative() { first - range.first() } else { range.last() - first };
    let count = if range.contains(first) { room.unsigned() / step.signed().unsigned_abs() + 1 } else { 0 };
    Some(Int::new(first.width(), count)).filter(|&count| !range.contains(first + count * step))
}

fn is_unit(factor: Int) -> bool {
    factor.is_one() || factor.is_all_ones()
}

impl Restatement {
    pub fn apply(self, func: &mut Function, cx: &Context, cycle: Cycle) {
        let Restatement { exit: Exit { counter, test, stays_if, most, .. }, substitute, tested, .. } = self;
        if !stays_in_range(func, substitute, most) {
            edit::weaken(func, substitute.next, Change::Rewired);
        }
        let next = func.terminator(cycle.entry);
        let end = self.end(Builder { func, cx, next });
        let predicate = if stays_if { Predicate::Ne } else { Predicate::Eq };
        let comparison = func.create_before(test.branch, Op::ICmp(predicate), Type::bool(), &[tested, end]);
        func.name_after(comparison, test.comparison);
        func.replace(test.comparison, comparison);
        func.remove(counter.next);
        func.remove(counter.phi);
    }

    fn end(&self, mut builder: Builder) -> Value {
        let (Linear { constant, term }, start) = (self.distance, self.substitute.start);
        let ty = builder.func[start].ty;
        if ty.is_ptr() {
            // A typed pointer needs no casts to step over what it points to.
            let size = |ty: Type| builder.cx.alloc_size(ty).filter(|&size| size > 0).map(i128::from);
            let unit = term.map_or(constant, |(_, factor)| factor).signed();
            let own = ty.pointee().and_then(|pointee| Some((pointee, size(pointee)?)));
            let (element, size) = own.filter(|&(_, size)| unit % size == 0).unwrap_or((Type::int(8), 1));
            let (index, stride) = match term {
                Some((value, _)) if unit == size => (value, element),
                Some((value, _)) => (value, Type::array((unit / size) as u64, element)),
                None => (
                    builder.func.intern(Constant::int(Int::from_signed(constant.width(), unit / size))),
                    element,
                ),
            };
            let base = builder.convert(start, ty.pointing_to(stride));
            let end = builder.create(Op::Gep(stride), ty.pointing_to(stride), &[base, index]);
            return builder.convert(end, ty);
        }
        let base = match builder.func.int(start) {
            Some(start) => builder.func.intern(Constant::int(start + constant)),
            None if constant.is_zero() => start,
            None => {
                let constant = builder.func.intern(Constant::int(constant));
                builder.create(Op::Add, ty, &[start, constant])
            }
        };
        match term {
            None => base,
            Some((value, factor)) if factor.is_one() => builder.create(Op::Add, ty, &[value, base]),
            Some((value, factor)) if factor.is_all_ones() => builder.create(Op::Sub, ty, &[base, value]),
            Some((value, factor)) => {
                let factor = builder.func.intern(Constant::int(factor));
                builder.create(Op::Mul, ty, &[value, factor])
            }
        }
    }
}

/// Whether the step of a counter keeps its promises on all trips up to `last`.
fn stays_in_range(func: &Function, counter: Counter, last: u128) -> bool {
    let Some(start) = func.int(counter.start) else { return false };
    let (width, flags, steps) = (start.width(), func[counter.next].flags, last as i128 + 1);
    let end = |start: i128, step: i128| step.checked_mul(steps)?.checked_add(start);
    let signed = end(start.signed(), counter.step.signed());
    let unsigned = end(start.unsigned() as i128, counter.step.unsigned() as i128);
    (!flags.contains(Flags::NSW) || signed.is_some_and(|end| Int::from_signed(width, end).signed() == end))
        && (!flags.contains(Flags::NUW) || unsigned.is_some_and(|end| end >> width == 0))
}
