//! The teacher that needs no LLVM: it enumerates the terms of up to two operators over the parts of a term.
//!
//! A candidate must have the term's values on some samples, and the constant of its last operator is read off those.
//! One that the prover refutes adds a sample, and the search starts again.

use std::ops::ControlFlow;

use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use super::draft::{Draft, Point, apply, distinct_parts, integer, without_flags};
use crate::ir::{Int, Op, Predicate};
use crate::proof::rules::{Prover, Verdict, probe};
use crate::rules::{Form, Rewrite, Term};
use crate::semantics::{Scalar, evaluate};

/// The inputs that a candidate must match. Few wrong ones match so many, and one that does costs only a
/// restart.
const SAMPLES: usize = 40;
/// Each adds one sample. A term that still fools them differs on rare inputs, where more restarts would not
/// help.
const MAX_RESTARTS: usize = 12;
/// Each constant adds some twenty candidates for every part. The term's own literals come first, so only
/// distant relatives are cut.
const MAX_CONSTANTS: usize = 20;
const OPERATORS: [Op; 12] = {
    use Op::*;
    [Add, Sub, And, Or, Xor, Shl, LShr, AShr, UMin, UMax, SMin, SMax]
};

/// A term, and its values on the samples.
#[derive(Clone)]
struct Sampled {
    term: Term,
    values: Vec<Int>,
    /// The operations of the old term that it keeps alive, and how many it adds.
    keeps: u64,
    adds: u32,
}

struct Search<'a> {
    draft: &'a Draft,
    prover: Prover<'a>,
    wanted: Vec<Int>,
    /// The parts of the old term, but for itself and its literals.
    parts: Vec<Sampled>,
    /// How many operations die with the old term.
    price: u32,
    is_restating: bool,
}

/// Why a search ends early.
enum End {
    Found(Term, u32),
    Refuted(Point),
}

/// A right side with fewer operations, and how many it saves. The terms that are `shared` stay in any case.
pub fn cheaper(draft: &Draft, shared: &[Term], prover: Prover) -> Option<(Term, usize)> {
    search(draft, shared, prover, 0)
}

/// A right side with another operator at its root, and no more operations but for a `not` of a condition.
pub fn restated(draft: &Draft, prover: Prover) -> Option<Term> {
    let slack =
        if draft.rewrite.left.operands().iter().all(|operand| operand.sort == Draft::BOOL) { 2 } else { 1 };
    search(draft, &[], prover, slack).map(|(term, _)| term)
}

/// The old term counts for `slack` operations more than it has.
fn search(draft: &Draft, shared: &[Term], prover: Prover, slack: u32) -> Option<(Term, usize)> {
    let left = &draft.rewrite.left;
    let is_plain =
        |part: &Term| !matches!(part.form, Form::Undef | Form::Poison) && part.op() != Some(Op::Freeze);
    if !left.parts().all(|part| matches!(draft.example.types[part.sort], Scalar::Int(_)) && is_plain(part)) {
        return None;
    }
    let mut samples = samples(draft)?;
    for _ in 0..MAX_RESTARTS {
        let search = Search::new(draft, shared, &samples, prover);
        let search = Search { price: search.price + slack, is_restating: slack > 0, ..search };
        match search.run().break_value()? {
            End::Found(term, saving) => return Some((term, saving as usize)),
            End::Refuted(sample) => samples.insert(0, sample),
        }
    }
    None
}

/// Inputs on which the left side is defined. Those with a new result come first, since they tell most.
fn samples(draft: &Draft) -> Option<Vec<Point>> {
    let (left, types) = (&draft.rewrite.left, &draft.example.types);
    let drawn =
        probe(&draft.rewrite, types, |probe| Vec::from_iter((0..8 * SAMPLES).map(|_| probe.draw_values())))?;
    let points = drawn.into_iter().map(|values| Point { types: types.clone(), values });
    let mut counts = rustc_hash::FxHashMap::<Int, usize>::default();
    let mut ranked = Vec::new();
    for point in IndexSet::<Point>::from_iter(points.filter(|point| point.is_defined(left))) {
        let count = counts.entry(point.bits(left)).or_default();
        ranked.push((*count, point));
        *count += 1;
    }
    ranked.sort_by_key(|&(repeats, _)| repeats);
    (!ranked.is_empty()).then(|| ranked.into_iter().take(SAMPLES).map(|(_, point)| point).collect())
}

impl<'a> Search<'a> {
    fn new(draft: &'a Draft, shared: &[Term], samples: &[Point], prover: Prover<'a>) -> Search<'a> {
        let left = &draft.rewrite.left;
        let dies = |part: &Term| {
            part.op().is_some() && !shared.iter().flat_map(Term::parts).any(|kept| kept == part)
        };
        let dying = distinct_parts(left, &dies);
        let candidate = |term: &Term| Sampled {
            values: samples.iter().map(|sample| sample.bits(term)).collect(),
            keeps: dying
                .iter()
                .fold(0, |keeps, old| keeps << 1 | u64::from(term.parts().any(|part| part == old))),
            adds: 0,
            term: without_flags(term),
        };
        let parts = distinct_parts(left, &|part| part != left && !part.is_literal());
        let parts = parts.iter().rev().map(candidate).collect();
        Search {
            draft,
            prover,
            wanted: candidate(left).values,
            parts,
            price: dying.len() as u32,
            is_restating: false,
        }
    }

    fn run(&self) -> ControlFlow<End> {
        self.offer(&[], 0, |_| self.wanted[0], || integer(self.sort(), self.wanted[0]))?;
        for part in self.parts.iter().filter(|part| part.term.sort == self.sort()) {
            self.offer(&[part], 0, |at| part.values[at], || part.term.clone())?;
        }
        self.parts.iter().try_for_each(|part| self.finish(part))?;
        let mut seen: FxHashSet<Vec<Int>> = self.parts.iter().map(|part| part.values.clone()).collect();
        for part in self.parts.iter().filter(|part| cost(&[part], 2) < self.price) {
            for inner in self.steps_from(part) {
                if cost(&[&inner], 1) < self.price && seen.insert(inner.values.clone()) {
                    self.finish(&inner)?;
                }
            }
        }
        ControlFlow::Continue(())
    }

    fn sort(&self) -> usize {
        self.draft.rewrite.left.sort
    }

    fn width(&self, sort: usize) -> u32 {
        self.draft.example.types[sort].width()
    }

    /// The literals of the old term at this width, and some that follow from them.
    fn constants(&self, sort: usize) -> Vec<Int> {
        let (width, one) = (self.width(sort), Int::one(self.width(sort)));
        let literals = self.draft.rewrite.left.parts().filter(|part| part.is_literal());
        let own: Vec<Int> = literals.map(|literal| self.draft.example.bits(literal).sext(width)).collect();
        let mut all = [&own[..], &[Int::zero(width), one, -one]].concat();
        for (at, &a) in own.iter().enumerate() {
            for &b in &own[..at] {
                all.extend_from_slice(&[a + b, a - b, b - a]);
            }
        }
        for &a in &own {
            all.extend_from_slice(&[-a, !a, a + one, a - one, Int::new(width, a.trailing_zeros().into())]);
        }
        IndexSet::<Int>::from_iter(all).into_iter().take(MAX_CONSTANTS).collect()
    }

    /// Each operator on `a`, and on a constant or another part.
    fn steps_from(&self, a: &Sampled) -> Vec<Sampled> {
        let (own, mut steps) = (a.term.sort, Vec::new());
        let mut step = |op: Op, sort: usize, operands: &[&Sampled]| {
            let value = |at: usize| {
                let bits = [operands[0].values[at], operands[operands.len() - 1].values[at]];
                evaluate(op, &bits, self.width(sort))
            };
            steps.push(Sampled {
                term: apply(op, sort, Vec::from_iter(operands.iter().map(|operand| operand.term.clone()))),
                values: (0..self.wanted.len()).map(value).collect(),
                keeps: operands.iter().fold(0, |keeps, operand| keeps | operand.keeps),
                adds: 1,
            });
        };
        for sort in IndexSet::<usize>::from_iter(self.draft.rewrite.left.parts().map(|part| part.sort)) {
            self.casts(own, sort).iter().for_each(|&cast| step(cast, sort, &[a]));
        }
        let constant = |bits| Sampled {
            term: integer(own, bits),
            values: vec![bits; self.wanted.len()],
            keeps: 0,
            adds: 0,
        };
        let constants: Vec<_> = self.constants(own).into_iter().map(constant).collect();
        for b in constants.iter().chain(self.parts.iter().filter(|b| b.term.sort == own)) {
            let is_oversized = b.values.iter().all(|bits| bits.shift_amount() == bits.width());
            for op in OPERATORS {
                if !op.is_shift() || !is_oversized {
                    step(op, own, &[a, b]);
                }
            }
            step(Op::Sub, own, &[b, a]);
            Predicate::ALL.iter().for_each(|&predicate| step(Op::ICmp(predicate), Draft::BOOL, &[a, b]));
        }
        steps
    }

    fn casts(&self, from: usize, to: usize) -> &'static [Op] {
        match self.width(from).cmp(&self.width(to)) {
            std::cmp::Ordering::Less => &[Op::ZExt, Op::SExt],
            std::cmp::Ordering::Equal => &[],
            std::cmp::Ordering::Greater => &[Op::Trunc],
        }
    }

    /// Tries each last operator on `a`.
    fn finish(&self, a: &Sampled) -> ControlFlow<End> {
        let (own, sort, width) = (a.term.sort, self.sort(), self.width(self.sort()));
        for &cast in self.casts(own, sort) {
            let term = || apply(cast, sort, [a.term.clone()]);
            self.offer(&[a], 1, |at| evaluate(cast, &[a.values[at]], width), term)?;
        }
        let comparisons = Predicate::ALL.map(Op::ICmp);
        let arithmetic = if own == sort { &OPERATORS[..] } else { &[] };
        let comparisons = if sort == Draft::BOOL { &comparisons[..] } else { &[] };
        for &op in arithmetic.iter().chain(comparisons) {
            for bits in self.fitting_constants(op, a) {
                let term = || apply(op, sort, [a.term.clone(), integer(own, bits)]);
                self.offer(&[a], 1, |at| evaluate(op, &[a.values[at], bits], width), term)?;
            }
            for b in self.parts.iter().filter(|b| b.term.sort == own) {
                for [x, y] in [[a, b], [b, a]].into_iter().take(if op.commuted().is_some() { 1 } else { 2 }) {
                    let term = || apply(op, sort, [x.term.clone(), y.term.clone()]);
                    self.offer(&[x, y], 1, |at| evaluate(op, &[x.values[at], y.values[at]], width), term)?;
                }
            }
        }
        if own == sort {
            let total = self.wanted[0] + a.values[0];
            let term = || apply(Op::Sub, sort, [integer(sort, total), a.term.clone()]);
            self.offer(&[a], 1, |at| total - a.values[at], term)?;
        }
        if own == Draft::BOOL { self.select_by(a) } else { ControlFlow::Continue(()) }
    }

    fn select_by(&self, condition: &Sampled) -> ControlFlow<End> {
        let arms = |side: bool| {
            let taken = || (0..self.wanted.len()).filter(move |&at| condition.values[at].is_one() == side);
            let constant = taken().next().map(|at| Sampled {
                term: integer(self.sort(), self.wanted[at]),
                values: vec![self.wanted[at]; self.wanted.len()],
                keeps: 0,
                adds: 0,
            });
            let all = constant.into_iter().chain(self.parts.iter().cloned());
            all.into_iter().find(|arm| taken().all(|at| arm.values[at] == self.wanted[at]))
        };
        let Some((yes, no)) = arms(true).and_then(|yes| Some((yes, arms(false)?))) else {
            return ControlFlow::Continue(());
        };
        let term = || apply(Op::Select, self.sort(), [condition, &yes, &no].map(|part| part.term.clone()));
        self.offer(&[condition, &yes, &no], 1, |at| self.wanted[at], term)
    }

    /// The constants with which `op` on `a` may give the wanted values.
    fn fitting_constants(&self, op: Op, a: &Sampled) -> Vec<Int> {
        let (wanted, width) = (self.wanted.iter().copied(), a.values[0].width());
        let key =
            |signed: bool| move |bits: &Int| if signed { *bits ^ Int::signed_min(width) } else { *bits };
        let where_it_is = |truth: bool| {
            a.values.iter().zip(&self.wanted).filter(move |pair| pair.1.is_one() == truth).map(|pair| *pair.0)
        };
        let found = match op {
            Op::Add => Some(self.wanted[0] - a.values[0]),
            Op::Xor => Some(self.wanted[0] ^ a.values[0]),
            Op::And => wanted.reduce(|all, bits| all | bits),
            Op::Or => wanted.reduce(|all, bits| all & bits),
            Op::UMin | Op::SMin => wanted.max_by_key(key(op == Op::SMin)),
            Op::UMax | Op::SMax => wanted.min_by_key(key(op == Op::SMax)),
            Op::ICmp(Predicate::Eq) => where_it_is(true).next(),
            Op::ICmp(Predicate::Ne) => where_it_is(false).next(),
            Op::ICmp(p @ (Predicate::Ult | Predicate::Slt | Predicate::Ugt | Predicate::Sgt)) => {
                // The bound lies somewhere between the two kinds of sample, and most likely at an end.
                let is_less = matches!(p, Predicate::Ult | Predicate::Slt);
                let low = where_it_is(is_less).max_by_key(key(p.is_signed()));
                let high = where_it_is(!is_less).min_by_key(key(p.is_signed()));
                let [up, down] = [is_less, !is_less].map(|step| Int::new(width, step.into()));
                return low.map(|low| low + up).into_iter().chain(high.map(|high| high - down)).collect();
            }
            Op::Shl | Op::LShr | Op::AShr => {
                return (1..width).map(|amount| Int::new(width, amount.into())).collect();
            }
            _ => None,
        };
        found.into_iter().collect()
    }

    /// Ends the search if a term of `adds` operators over these operands is cheaper and has the wanted values,
    /// unless only poison refutes it.
    fn offer(
        &self,
        operands: &[&Sampled],
        adds: u32,
        value: impl Fn(usize) -> Int,
        term: impl FnOnce() -> Term,
    ) -> ControlFlow<End> {
        if cost(operands, adds) >= self.price || (0..self.wanted.len()).any(|at| value(at) != self.wanted[at])
        {
            return ControlFlow::Continue(());
        }
        self.put_to_prover(term(), self.price - cost(operands, adds))
    }

    fn put_to_prover(&self, right: Term, saving: u32) -> ControlFlow<End> {
        let rewrite = Rewrite { right, ..self.draft.rewrite.clone() };
        if self.is_restating && rewrite.right.parts().any(|part| part.op() == rewrite.left.op()) {
            return ControlFlow::Continue(());
        }
        match self.prover.check(&rewrite) {
            Ok(Verdict::Checked(_)) => ControlFlow::Break(End::Found(rewrite.right, saving)),
            Ok(Verdict::Refuted(found)) => {
                let sample = Point { types: found.types, values: found.values };
                let differs = sample.is_defined(&rewrite.left)
                    && sample.bits(&rewrite.left) != sample.bits(&rewrite.right);
                if differs { ControlFlow::Break(End::Refuted(sample)) } else { ControlFlow::Continue(()) }
            }
            _ => ControlFlow::Continue(()),
        }
    }
}

/// The operations of a term that has `adds` more than these operands.
fn cost(operands: &[&Sampled], adds: u32) -> u32 {
    let keeps = operands.iter().fold(0, |keeps, operand| keeps | operand.keeps);
    keeps.count_ones() + adds + operands.iter().map(|operand| operand.adds).sum::<u32>()
}
