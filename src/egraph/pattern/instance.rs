//! Decides the conditions of a match, and builds its right side.

use smallvec::SmallVec;

use super::index::Pattern;
use super::matcher::Match;
use super::subject::Subject;
use crate::domains::{self, Fact};
use crate::egraph::graph::class::has_transfer;
use crate::ir::{Block, Constant, Family, Flags, Int, Op, Permissions, Predicate, Type};
use crate::rules::{Builtin, Form, Literal, Sort, Term};
use crate::semantics;

/// Where conditions get their facts, and right sides are built.
pub trait Target: Subject {
    type Built: Copy + From<Self::Ref>;

    fn permissions(&self) -> Permissions;
    fn fact(&mut self, of: Self::Ref) -> Option<Fact>;

    /// The outcome of a comparison, where more is known than the fact of each side.
    fn compare(&mut self, predicate: Predicate, a: Self::Ref, b: Self::Ref) -> Option<bool>;

    /// Whether it is neither `undef` nor poison.
    fn is_defined(&mut self, of: Self::Ref) -> bool;

    fn build_constant(&mut self, constant: Constant) -> Self::Built;

    fn build(&mut self, op: Op, ty: Type, flags: Flags, operands: &[Self::Built]) -> Option<Self::Built>;

    fn build_phi(&mut self, block: Block, ty: Type, operands: &[Self::Built]) -> Option<Self::Built>;
}

pub struct Instance<'a, T: Target> {
    pub target: &'a mut T,
    pub pattern: &'a Pattern,
    pub found: &'a Match<T::Ref>,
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

impl<T: Target> Instance<'_, T> {
    /// The right side, if the rule applies and that is well typed.
    pub fn result(&mut self) -> Option<T::Built> {
        if self.flushes() || !self.holds() {
            return None;
        }
        self.build_term(&self.pattern.rewrite.right, 0, false)
    }

    /// Whether the function may flush subnormals, or round in another way than the rule was proved for.
    /// Under `reassoc` a result is not exact anyway.
    fn flushes(&self) -> bool {
        let fixed = self
            .pattern
            .rewrite
            .sorts
            .iter()
            .map(|sort| if let Sort::Exactly(ty) = *sort { Some(ty) } else { None });
        let mut floats = self.found.types.iter().copied().chain(fixed).filter_map(|ty| ty?.float());
        self.pattern.may_flush
            && !self.found.flags.contains(Flags::REASSOC)
            && floats.any(|float| !self.target.permissions().has_default_arithmetic(float))
    }

    /// Whether every condition is known to hold, in every lane and on every edge.
    fn holds(&mut self) -> bool {
        let conditions = &self.pattern.rewrite.conditions;
        conditions.is_empty()
            || (0..=self.found.later_edges.len()).all(|edge| {
                let lanes = self.distinct_lanes(edge);
                conditions.iter().all(|condition| (0..lanes).all(|lane| self.is_true(condition, edge, lane)))
            })
    }

    fn is_true(&mut self, condition: &Term, edge: usize, lane: usize) -> bool {
        if let Form::Builtin(Builtin::NoUndef, operand) = &condition.form {
            return self.variable(operand, edge).is_some_and(|value| self.target.is_defined(value));
        }
        if let Some(outcome) = self.evaluate(condition, edge, lane).and_then(Known::exact) {
            return outcome.is_one();
        }
        let Form::Apply { op: Op::ICmp(predicate), ref operands, .. } = condition.form else { return false };
        let sides = self.variable(&operands[0], edge).zip(self.variable(&operands[1], edge));
        sides.and_then(|(a, b)| self.target.compare(predicate, a, b)) == Some(true)
    }

    /// `as_condition`: the term selects, so it may be a scalar in a rule that matched vectors.
    fn build_term(&mut self, term: &Term, edge: usize, as_condition: bool) -> Option<T::Built> {
        let ty = self.found.ty.with_scalar(self.lane_type(term)?);
        if self.pattern.rewrite.is_constant(term) {
            return self.compute(term, ty, edge).map(|constant| self.target.build_constant(constant));
        }
        match &term.form {
            Form::Variable(_) => {
                let value = self.variable(term, edge)?;
                let own = self.target.ty(value);
                (own == ty || as_condition && !own.is_vector()).then(|| value.into())
            }
            Form::Undef => Some(self.target.build_constant(Constant::undef(ty))),
            Form::Poison => Some(self.target.build_constant(Constant::poison(ty))),
            Form::Phi(incoming) => {
                let (block, edges) = self.found.phis?;
                let operands: Option<Vec<_>> =
                    (0..edges).map(|edge| self.build_term(incoming, edge, false)).collect();
                self.target.build_phi(block, ty, &operands?)
            }
            Form::Apply { op, flags, same, operands } => {
                if !is_well_typed(*op, self.lane_type(&operands[0])?, ty.scalar())
                    || !self.target.permissions().allows_operator(*op)
                {
                    return None;
                }
                let mut built = SmallVec::<[T::Built; 3]>::new();
                for (at, operand) in operands.iter().enumerate() {
                    built.push(self.build_term(operand, edge, *op == Op::Select && at == 0)?);
                }
                let inherited = if *same { self.found.flags } else { Flags::empty() };
                self.target.build(*op, ty, *flags | inherited, &built)
            }
            Form::Builtin(builtin, operand) => {
                let built = self.build_term(operand, edge, false)?;
                match fitting_cast(*builtin, self.lane_type(operand)?.int_width()?, ty.int_width()?) {
                    Some(cast) => self.target.build(cast, ty, Flags::empty(), &[built]),
                    None => Some(built),
                }
            }
            Form::Literal(_) => None,
        }
    }

    fn compute(&mut self, term: &Term, ty: Type, edge: usize) -> Option<Constant> {
        if ty.scalar().is_ptr() && matches!(term.form, Form::Literal(Literal::Null) | Form::Variable(_)) {
            return Some(Constant::zero(ty));
        }
        let lanes = self.distinct_lanes(edge);
        let mut lane = |lane, ty| Some(Constant::bits(ty, self.evaluate(term, edge, lane)?.exact()?));
        if lanes == 1 {
            return lane(0, ty);
        }
        Some(Constant::aggregate(ty, (0..lanes).map(|at| lane(at, ty.scalar())).collect::<Option<_>>()?))
    }

    fn evaluate(&mut self, term: &Term, edge: usize, lane: usize) -> Option<Known> {
        let ty = self.lane_type(term)?;
        match &term.form {
            Form::Variable(_) => {
                let value = self.variable(term, edge)?;
                let bits = self.target.number(value).map(|number| number.element(lane, ty)?.as_bits());
                bits.map_or_else(
                    || self.target.fact(value).map(Known::Within),
                    |bits| bits.map(Known::Exactly),
                )
            }
            Form::Literal(literal) => literal.bits(ty).map(Known::Exactly),
            Form::Builtin(Builtin::Width, operand) => {
                let width = u128::from(semantics::Scalar::of(self.lane_type(operand)?)?.width());
                Some(Int::new(ty.int_width()?, width))
                    .filter(|bits| bits.unsigned() == width)
                    .map(Known::Exactly)
            }
            Form::Builtin(builtin, operand) => {
                match fitting_cast(*builtin, self.lane_type(operand)?.int_width()?, ty.int_width()?) {
                    Some(cast) => self.evaluate_operator(cast, ty, std::slice::from_ref(operand), edge, lane),
                    None => self.evaluate(operand, edge, lane),
                }
            }
            Form::Apply { op, operands, .. } => self.evaluate_operator(*op, ty, operands, edge, lane),
            Form::Undef | Form::Poison | Form::Phi(_) => None,
        }
    }

    fn evaluate_operator(
        &mut self,
        op: Op,
        ty: Type,
        operands: &[Term],
        edge: usize,
        lane: usize,
    ) -> Option<Known> {
        let from = self.lane_type(&operands[0]).filter(|&from| is_well_typed(op, from, ty))?;
        let mut known = SmallVec::<[Known; 3]>::new();
        for operand in operands {
            known.push(self.evaluate(operand, edge, lane)?);
        }
        let mut bits = [Int::bool(false); 3];
        let is_exact =
            bits.iter_mut().zip(&known).all(|(bits, operand)| operand.exact().map(|it| *bits = it).is_some());
        let exact = is_exact.then(|| &bits[..known.len()]);
        Some(match (exact, ty.int_width().filter(|_| has_transfer(op))) {
            (Some(bits), Some(width)) => Known::Exactly(semantics::evaluate(op, bits, width)),
            (Some(bits), None) => Known::Exactly(semantics::evaluate_float(op, from, ty, bits)?),
            (None, width) => {
                let facts: SmallVec<[Fact; 3]> = known.iter().map(|operand| operand.fact()).collect();
                Known::Within(domains::transfer(op, &facts, width?))
            }
        })
    }

    fn values(&self, edge: usize) -> &[Option<T::Ref>] {
        edge.checked_sub(1).map_or(&self.found.values, |later| &self.found.later_edges[later])
    }

    fn variable(&self, term: &Term, edge: usize) -> Option<T::Ref> {
        if let Form::Variable(variable) = term.form { self.values(edge)[variable] } else { None }
    }

    fn lane_type(&self, term: &Term) -> Option<Type> {
        if let Sort::Exactly(ty) = self.pattern.rewrite.sorts[term.sort] {
            Some(ty)
        } else {
            self.found.types[term.sort]
        }
    }

    /// 1, unless a variable stands for a constant whose lanes differ.
    fn distinct_lanes(&self, edge: usize) -> usize {
        if !self.found.ty.is_vector() {
            return 1;
        }
        let numbers = self.values(edge).iter().filter_map(|&value| self.target.number(value?));
        numbers.fold(1, |most, number| most.max(number.lanes().len()))
    }
}

fn fitting_cast(builtin: Builtin, from: u32, to: u32) -> Option<Op> {
    let extension = if builtin == Builtin::SignFit { Op::SExt } else { Op::ZExt };
    (from != to).then_some(if from < to { extension } else { Op::Trunc })
}

/// Sorts say nothing of which type is the wider, so a cast is checked match by match.
fn is_well_typed(op: Op, from: Type, to: Type) -> bool {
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
