//! What is known of a term under a match: for conditions, and for the constants of a right side.

use super::index::Pattern;
use super::matcher::Match;
use super::subject::Subject;
use super::target::{Ref, Target};
use crate::domains::{self, Fact};
use crate::egraph::graph::class::has_transfer;
use crate::ir::{Constant, Context, Family, Int, Op, Type};
use crate::rules::{Builtin, Form, Literal, Shape, Sort, Term};
use crate::semantics::{self, Scalar};

/// A match, seen at its root or on one edge of its phis.
pub struct Instance<'a, T: Target> {
    pub(super) target: &'a mut T,
    pub(super) cx: &'a Context,
    pub(super) pattern: &'a Pattern,
    pub(super) found: &'a Match<Ref<T>>,
    pub(super) edge: Option<usize>,
}

/// What is known of one lane of a term.
#[derive(Clone, Copy)]
enum Known {
    Exactly(Int),
    Within(Fact),
}

impl Known {
    fn exact(self) -> Option<Int> {
        match self {
            Known::Exactly(bits) => Some(bits),
            Known::Within(fact) => fact.as_constant(),
        }
    }

    fn fact(self) -> Fact {
        match self {
            Known::Exactly(bits) => Fact::constant(bits),
            Known::Within(fact) => fact,
        }
    }
}

impl<'a, T: Target> Instance<'a, T> {
    pub fn new(target: &'a mut T, cx: &'a Context, pattern: &'a Pattern, found: &'a Match<Ref<T>>) -> Self {
        Instance { target, cx, pattern, found, edge: None }
    }

    /// Whether a condition is known to hold in every lane, and on every edge that has its variables.
    pub(super) fn holds(&mut self, condition: &Term) -> bool {
        if self.found.edges.is_empty() || self.is_bound(condition) {
            return self.holds_here(condition);
        }
        let is_shared = |part: &Term| matches!(part.form, Form::Variable(at) if !self.pattern.rewrite.variables[at].per_edge);
        condition.parts().filter(|part| is_shared(part)).all(|part| self.is_bound(part))
            && (0..self.found.edges.len()).all(|edge| {
                self.on_edge(edge, |this| !this.is_bound(condition) || this.holds_here(condition))
            })
    }

    pub(super) fn on_edge<U>(&mut self, edge: usize, then: impl FnOnce(&mut Self) -> U) -> U {
        self.edge = Some(edge);
        self.target.move_to(self.found.phis.map(|(block, _)| (block, edge)));
        let result = then(self);
        self.edge = None;
        self.target.move_to(None);
        result
    }

    pub(super) fn compute(&mut self, term: &Term, ty: Type) -> Option<Constant> {
        if ty.scalar().is_ptr() && matches!(term.form, Form::Literal(Literal::Null) | Form::Variable(_)) {
            return Some(Constant::zero(ty));
        }
        let lanes = self.distinct_lanes(term)?;
        let mut lane = |lane, ty| Some(Constant::bits(ty, self.evaluate(term, lane)?.exact()?));
        if lanes == 1 {
            return lane(0, ty);
        }
        Some(Constant::aggregate(ty, (0..lanes).map(|at| lane(at, ty.scalar())).collect::<Option<_>>()?))
    }

    pub(super) fn variable(&self, term: &Term) -> Option<Ref<T>> {
        let Form::Variable(variable) = term.form else { return None };
        self.found.values[variable].or_else(|| self.found.edges[self.edge?].values[variable])
    }

    pub(super) fn lane_type(&self, term: &Term) -> Option<Type> {
        if let Sort::Exactly(ty) = self.pattern.rewrite.sorts[term.sort] {
            Some(ty)
        } else {
            self.found.types[term.sort]
        }
    }

    pub(super) fn type_of(&self, term: &Term) -> Option<Type> {
        let (rewrite, lane) = (&self.pattern.rewrite, self.lane_type(term)?);
        match rewrite.shapes.get(term.shape) {
            None => Some(self.found.ty.with_scalar(lane)),
            Some(Shape::Scalar) => Some(lane),
            Some(_) => Some(self.found.types[rewrite.sorts.len() + term.shape]?.with_scalar(lane)),
        }
    }

    fn is_bound(&self, term: &Term) -> bool {
        term.parts().all(|part| !matches!(part.form, Form::Variable(_)) || self.variable(part).is_some())
    }

    fn holds_here(&mut self, condition: &Term) -> bool {
        match &condition.form {
            Form::Builtin(Builtin::NoUndef, operand) => {
                self.variable(operand).is_some_and(|value| self.target.is_defined(value))
            }
            Form::Builtin(Builtin::NoPoison, operand) => {
                self.variable(operand).is_some_and(|value| self.target.is_never_poison(value))
            }
            _ => self
                .distinct_lanes(condition)
                .is_some_and(|lanes| (0..lanes).all(|lane| self.is_true(condition, lane))),
        }
    }

    fn is_true(&mut self, condition: &Term, lane: usize) -> bool {
        if let Some(outcome) = self.evaluate(condition, lane).and_then(Known::exact) {
            return outcome.is_one();
        }
        let Form::Apply { op: Op::ICmp(predicate), ref operands, .. } = condition.form else { return false };
        let sides = self.variable(&operands[0]).zip(self.variable(&operands[1]));
        sides.and_then(|(a, b)| self.target.compare(predicate, a, b)) == Some(true)
    }

    fn evaluate(&mut self, term: &Term, lane: usize) -> Option<Known> {
        let ty = self.lane_type(term)?;
        match &term.form {
            Form::Variable(_) => {
                let value = self.variable(term)?;
                if let Some(number) = self.target.subject().number(value) {
                    return number.element(lane, ty)?.as_bits().map(Known::Exactly);
                }
                self.target.fact(value).map(Known::Within)
            }
            Form::Literal(literal) => literal.bits(ty).map(Known::Exactly),
            Form::Builtin(builtin, operand) if builtin.is_of_type() => {
                let number = self.measure(*builtin, operand, lane)?.into();
                let bits = Int::new(ty.int_width()?, number);
                (bits.unsigned() == number).then_some(Known::Exactly(bits))
            }
            Form::Builtin(builtin, operand) => {
                match fitting_cast(*builtin, self.lane_type(operand)?.int_width()?, ty.int_width()?) {
                    Some(cast) => self.evaluate_operator(cast, ty, std::slice::from_ref(operand), lane),
                    None => self.evaluate(operand, lane),
                }
            }
            Form::Apply { op: Op::ExtractElement | Op::ShuffleVector, operands, .. } => {
                let (index, vectors) = operands.split_last()?;
                let index = usize::try_from(self.evaluate(index, lane)?.exact()?.unsigned()).ok()?;
                let count = self.measure(Builtin::Count, &vectors[0], 0)? as usize;
                self.evaluate(vectors.get(index / count)?, index % count)
            }
            Form::Apply { op, operands, .. } => self.evaluate_operator(*op, ty, operands, lane),
            _ => None,
        }
    }

    /// A builtin that looks at the type of `operand`.
    fn measure(&self, builtin: Builtin, operand: &Term, lane: usize) -> Option<u64> {
        let ty = self.lane_type(operand)?;
        match builtin {
            Builtin::Width => {
                Scalar::of(ty).map(Scalar::width).or_else(|| self.cx.address_width(ty)).map(u64::from)
            }
            Builtin::Lane => Some(lane as u64),
            Builtin::NoNull => Some(self.target.permissions().null_is_invalid(ty).into()),
            // Fields that lie deeper do not add up to those that are counted.
            _ if ty.is_aggregate() && self.found.fields.iter().flatten().any(|path| path.len() > 1) => None,
            _ => self.cx.count(self.type_of(operand)?),
        }
    }

    fn evaluate_operator(&mut self, op: Op, ty: Type, operands: &[Term], lane: usize) -> Option<Known> {
        let from = self.lane_type(&operands[0]).filter(|&from| is_well_typed(op, from, ty))?;
        let width = if has_transfer(op) { ty.int_width() } else { None };
        let compute = |bits: &[Int]| match width {
            Some(width) => Some(Known::Exactly(semantics::evaluate(op, bits, width))),
            None => semantics::evaluate_float(op, from, ty, bits).map(Known::Exactly),
        };
        let estimate = |facts: &[Fact]| Some(Known::Within(domains::transfer(op, facts, width?)));
        let a = self.evaluate(&operands[0], lane)?;
        let Some(second) = operands.get(1) else {
            return a.exact().map_or_else(|| estimate(&[a.fact()]), |a| compute(&[a]));
        };
        let b = self.evaluate(second, lane)?;
        let Some(third) = operands.get(2) else {
            let exact = a.exact().zip(b.exact());
            return exact.map_or_else(|| estimate(&[a.fact(), b.fact()]), |(a, b)| compute(&[a, b]));
        };
        let all = [a, b, self.evaluate(third, lane)?];
        match all.map(Known::exact) {
            [Some(a), Some(b), Some(c)] => compute(&[a, b, c]),
            _ => estimate(&all.map(Known::fact)),
        }
    }

    /// 1, unless the lanes of `term` may differ. `None` if there is no telling how many they are.
    fn distinct_lanes(&self, term: &Term) -> Option<usize> {
        if self.pattern.rewrite.shapes.is_empty() && !self.found.ty.is_vector() {
            return Some(1);
        }
        let differs = |part: &Term| {
            matches!(part.form, Form::Builtin(Builtin::Lane, _))
                || self
                    .variable(part)
                    .and_then(|value| self.target.subject().number(value))
                    .is_some_and(|number| number.lanes().len() > 1)
        };
        let ty = self.type_of(term)?;
        if ty.is_vector() && term.parts().any(differs) { self.cx.count(ty)?.try_into().ok() } else { Some(1) }
    }
}

pub fn fitting_cast(builtin: Builtin, from: u32, to: u32) -> Option<Op> {
    let extension = if builtin == Builtin::SignFit { Op::SExt } else { Op::ZExt };
    (from != to).then_some(if from < to { extension } else { Op::Trunc })
}

/// Sorts say nothing of which type is the wider, so a cast is checked match by match.
pub fn is_well_typed(op: Op, from: Type, to: Type) -> bool {
    if op.family() == Family::ThreeWay {
        return to.int_width() > Some(1);
    }
    if op.family() != Family::Cast {
        return op != Op::BSwap || to.int_width().is_some_and(|width| width.is_multiple_of(16));
    }
    let width = |ty: Type| ty.int_width().or_else(|| Some(ty.float()?.width()));
    match op {
        Op::Trunc | Op::FPTrunc => width(from) > width(to),
        Op::ZExt | Op::SExt | Op::FPExt => width(from) < width(to),
        Op::BitCast if from.is_ptr() => from.address_space() == to.address_space(),
        Op::BitCast => width(from).is_some() && width(from) == width(to),
        Op::AddrSpaceCast => from.address_space() != to.address_space(),
        _ => true,
    }
}
