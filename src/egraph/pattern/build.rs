//! Builds the right side of a match.

use std::borrow::Cow;

use smallvec::SmallVec;

use super::instance::{Instance, fitting_cast, is_well_typed};
use super::shape::Growth;
use super::subject::Subject;
use super::target::Target;
use crate::ir::{Constant, Context, Flags, Op, Path, Type, TypeKind};
use crate::rules::{Field, Form, Sort, Term};

impl<T: Target> Instance<'_, T> {
    /// The right side, if the rule applies and that is well typed.
    pub fn result(&mut self) -> Option<T::Built> {
        let rewrite = &self.pattern.rewrite;
        if self.flushes() || self.multiplies_work() || !rewrite.conditions.iter().all(|test| self.holds(test))
        {
            return None;
        }
        self.build(&rewrite.right, false)
    }

    /// Whether the function may flush subnormals, or round in another way than the rule was proved for.
    /// Under `reassoc` a result is not exact anyway.
    fn flushes(&self) -> bool {
        let sorts = self.pattern.rewrite.sorts.iter();
        let fixed = sorts.map(|sort| if let Sort::Exactly(ty) = *sort { Some(ty) } else { None });
        let mut floats = self.found.types.iter().copied().chain(fixed).filter_map(|ty| ty?.float());
        self.pattern.may_flush
            && !self.found.flags.contains(Flags::REASSOC)
            && floats.any(|float| !self.target.permissions().has_default_arithmetic(float))
    }

    /// An operation that moves into a phi folds on the edges of the first alternative. If it stays on two others,
    /// nothing is gained. `Edges` has counted only the edges whose heads rule that alternative out.
    fn multiplies_work(&self) -> bool {
        self.pattern.growth == Growth::Enlarges
            && self.found.edges.iter().filter(|edge| edge.alternative > 0).count() > 1
    }

    /// `is_condition`: the term selects, so it may be a scalar in a rule that matched vectors.
    fn build(&mut self, term: &Term, is_condition: bool) -> Option<T::Built> {
        if let Form::Callee(name) = &term.form {
            return self.target.build_callee(name);
        }
        let ty = self.type_of(term)?;
        if self.pattern.rewrite.is_constant(term) {
            return self.compute(term, ty).map(|constant| self.target.build_constant(constant));
        }
        match &term.form {
            Form::Variable(_) => {
                let value = self.variable(term)?;
                let own = self.target.subject().ty(value);
                if own != ty && (!is_condition || own.is_vector()) {
                    return None;
                }
                // The conditions have taken its `undef` lanes for numbers, so it must not bring them back.
                match self.target.subject().number(value) {
                    Some(Cow::Owned(number)) => Some(self.target.build_constant(number)),
                    _ => self.target.reuse(value),
                }
            }
            Form::Itself => Some(self.found.root.into()),
            Form::Undef => Some(self.target.build_constant(Constant::undef(ty))),
            Form::Poison => Some(self.target.build_constant(Constant::poison(ty))),
            Form::Phi(alternatives) => {
                let (block, edges) = self.found.phis?;
                if is_opaque(ty) {
                    return None;
                }
                let on_edge = |edge: usize| {
                    let incoming =
                        &alternatives[self.found.edges[edge].alternative.min(alternatives.len() - 1)];
                    self.on_edge(edge, |this| this.build(incoming, false))
                };
                let operands: Vec<_> = (0..edges).map(on_edge).collect::<Option<_>>()?;
                self.target.build_phi(block, ty, &operands)
            }
            Form::Apply { op: Op::Load | Op::Store, operands, .. } => self.build_access(ty, operands),
            Form::Apply { operands, .. } if term.is_recast() && self.type_of(&operands[0])? == ty => {
                self.build(&operands[0], false)
            }
            Form::Apply { op, flags, same, operands, .. } => {
                let (op, operands) = self.with_path(*op, operands)?;
                if !self.admits(term, op, operands)
                    || !self.cx.dialect.has(op)
                    || !self.target.permissions().allows_operator(op, *flags)
                {
                    return None;
                }
                let lent = if *same { self.lent_flags() } else { Flags::empty() };
                let built = self.build_all(op, operands)?;
                self.target.build(op, ty, *flags | lent, &built)
            }
            Form::Builtin(builtin, operand) => {
                let built = self.build(operand, false)?;
                match fitting_cast(*builtin, self.lane_type(operand)?.int_width()?, ty.int_width()?) {
                    Some(cast) => self.target.build(cast, ty, Flags::empty(), &[built]),
                    None => Some(built),
                }
            }
            Form::Literal(_) | Form::Field(_) | Form::Callee(_) => None,
        }
    }

    fn build_all(&mut self, op: Op, operands: &[Term]) -> Option<SmallVec<[T::Built; 3]>> {
        let mut built = SmallVec::new();
        for (at, operand) in operands.iter().enumerate() {
            built.push(self.build(operand, op == Op::Select && at == 0)?);
        }
        Some(built)
    }

    /// The matched access, for the same bytes at another type.
    fn build_access(&mut self, ty: Type, operands: &[Term]) -> Option<T::Built> {
        let model = self.edge.map_or(self.found.access, |edge| self.found.edges[edge].access)?;
        let (before, after) = match operands {
            [value, _] => (self.type_of(&self.pattern.rewrite.left.operands()[0])?, self.type_of(value)?),
            _ => (self.target.subject().ty(model), ty),
        };
        let fills_whole_bytes = |ty: Type| {
            self.cx.bit_size(ty).is_some()
                && self.cx.bit_size(ty.scalar()).is_some_and(|bits| bits.is_multiple_of(8))
        };
        if is_opaque(before)
            || !is_recastable(self.cx, before, after)
            || !fills_whole_bytes(before)
            || !fills_whole_bytes(after)
        {
            return None;
        }
        let built = self.build_all(Op::Load, operands)?;
        self.target.build_access(model, after, &built)
    }

    /// The operator with its field, if it takes one, and the operands that are values.
    fn with_path<'t>(&self, op: Op, operands: &'t [Term]) -> Option<(Op, &'t [Term])> {
        let [values @ .., Term { form: Form::Field(field), .. }] = operands else {
            return Some((op, operands));
        };
        let path = match *field {
            Field::Number(number) => Path::new(vec![number]),
            Field::Named(name) => self.found.fields[name]?,
        };
        Some((if values.len() == 1 { Op::ExtractValue(path) } else { Op::InsertValue(path) }, values))
    }

    /// Whether the types of this match make `term` an instruction. The target knows about calls.
    fn admits(&self, term: &Term, op: Op, operands: &[Term]) -> bool {
        let types = || {
            Some((
                operands.iter().map(|operand| self.type_of(operand)).collect::<Option<Vec<_>>>()?,
                self.type_of(term)?,
            ))
        };
        match op {
            Op::Call => true,
            Op::Gep(_) => {
                types().is_some_and(|(from, to)| from[1].int_width() == self.cx.address_width(to.scalar()))
            }
            _ if term.is_recast() => types().is_some_and(|(from, to)| is_recastable(self.cx, from[0], to)),
            _ if op.is_lanewise() => self
                .lane_type(&operands[0])
                .zip(self.lane_type(term))
                .is_some_and(|(from, to)| is_well_typed(op, from, to)),
            _ => types().is_some_and(|(from, to)| self.cx.result_type(op, &from, to, &|_| None) == Ok(to)),
        }
    }

    /// Offsets that stay inside one object can be added up. Others may overflow then, so `nusw` alone is not lent.
    fn lent_flags(&self) -> Flags {
        let lent = self.found.lent;
        if lent.contains(Flags::INBOUNDS) { lent } else { lent - Flags::NUSW }
    }
}

/// Types such as `x86_amx` can be cast, but have neither constants nor phis.
fn is_opaque(ty: Type) -> bool {
    matches!(ty.kind(), TypeKind::Other(_))
}

fn is_recastable(cx: &Context, from: Type, to: Type) -> bool {
    !is_opaque(to) && cx.result_type(Op::BitCast, &[from], to, &|_| None).is_ok()
}
