//! Where each kind of term may stand.

use super::typing::Place;
use super::{Builtin, Form, Kind, Literal, Rewrite, Rule, RuleError, Sort, Term};
use crate::ir::Op;
use crate::semantics::Scalar;

/// The commutative operators of one left side. Each doubles the ways in which it can match.
pub const MAX_COMMUTATIVE: usize = 12;

pub fn check(rule: &Rule) -> Result<(), RuleError> {
    let fail = |cause| RuleError::new(rule.origin.line, format!("rule `{}`: {cause}", rule.name));
    if !rule.names().flat_map(str::chars).all(|c| c.is_ascii_alphanumeric() || "-_.+/".contains(c)) {
        return Err(fail("a name has only letters, digits and the characters - _ . + /".to_owned()));
    }
    rule.rewrite.as_ref().map_or(Ok(()), check_rewrite).map_err(fail)
}

fn check_rewrite(rewrite: &Rewrite) -> Result<(), String> {
    let Rewrite { left, right, conditions, .. } = rewrite;
    if !matches!(left.form, Form::Apply { .. } | Form::Phi(_)) {
        return Err("the left side must start with an operator".into());
    }
    if left == right {
        return Err("both sides are the same".into());
    }
    let commutes = |term: &&Term| matches!(term.form, Form::Apply { op, .. } if op.commuted().is_some());
    if left.parts().filter(commutes).count() > MAX_COMMUTATIVE {
        return Err(format!("the left side may have at most {MAX_COMMUTATIVE} commutative operators"));
    }
    let has_phi = |side: &Term| side.parts().any(|term| matches!(term.form, Form::Phi(_)));
    if has_phi(right) && !has_phi(left) {
        return Err("a `phi` on the right needs one on the left, which gives it a block".into());
    }
    check_term(rewrite, left, Place::Left, false)?;
    check_term(rewrite, right, Place::Right, false)?;
    conditions.iter().try_for_each(|condition| match &condition.form {
        Form::Builtin(Builtin::NoUndef, operand)
            if rewrite.kind == Kind::Refinement && matches!(operand.form, Form::Variable(_)) =>
        {
            Ok(())
        }
        _ => check_term(rewrite, condition, Place::Condition, false),
    })
}

fn check_term(rewrite: &Rewrite, term: &Term, place: Place, in_phi: bool) -> Result<(), String> {
    let name = term.form.name();
    let is_phi = matches!(term.form, Form::Phi(_));
    let beyond_bits = match term.form {
        Form::Undef | Form::Poison | Form::Apply { op: Op::Freeze | Op::FMulAdd, .. } => {
            Some(format!("`{name}`"))
        }
        Form::Apply { flags, same, .. } if same || !flags.is_empty() => Some(format!("flags on `{name}`")),
        _ => None,
    };
    match (beyond_bits, place, rewrite.kind) {
        (Some(what), Place::Condition, _) => return Err(format!("a condition cannot name {what}")),
        (Some(what), _, Kind::Identity) => return Err(format!("an identity cannot name {what}; use `=>`")),
        _ => {}
    }

    let fault = match &term.form {
        Form::Variable(index) if rewrite.variables[*index].per_edge && !in_phi => Some(format!(
            "`{}` differs by edge, so it may only stand inside `phi`",
            rewrite.variables[*index].name
        )),
        Form::Literal(literal) => misfit(*literal, rewrite.sorts[term.sort]),
        Form::Apply { same: true, .. } if place == Place::Left => {
            Some("`same` may only stand on the right".into())
        }
        Form::Apply { op, operands, .. } => ill_typed(rewrite, *op, operands[0].sort, term.sort),
        Form::Phi(_) if in_phi => Some("phis cannot nest".into()),
        Form::Phi(_) if place == Place::Condition || rewrite.kind == Kind::Refinement => {
            Some("`phi` may only stand on the sides of an identity".into())
        }
        Form::Builtin(Builtin::NoUndef, _) => {
            Some("`noundef` takes a variable, and is a whole condition of a refinement".into())
        }
        Form::Builtin(..) if place == Place::Left => Some(format!("`{name}` cannot stand on the left")),
        _ => None,
    };
    fault.map_or(Ok(()), Err)?;
    term.operands().iter().try_for_each(|operand| check_term(rewrite, operand, place, in_phi || is_phi))
}

fn misfit(literal: Literal, sort: Sort) -> Option<String> {
    let scalar = exact(sort)?;
    literal.bits_in(scalar).is_none().then(|| format!("{literal} does not fit {scalar}"))
}

fn ill_typed(rewrite: &Rewrite, op: Op, from: usize, to: usize) -> Option<String> {
    let resizes = matches!(op, Op::Trunc | Op::ZExt | Op::SExt | Op::FPTrunc | Op::FPExt);
    if resizes && from == to {
        return Some(format!("the operand and the result of `{}` have the same type", op.name()));
    }
    let (from, to) = (exact(rewrite.sorts[from])?, exact(rewrite.sorts[to])?);
    (!from.admits(op, to)).then(|| format!("there is no `{}` from {from} to {to}", op.name()))
}

fn exact(sort: Sort) -> Option<Scalar> {
    if let Sort::Exactly(ty) = sort { Scalar::of(ty) } else { None }
}
