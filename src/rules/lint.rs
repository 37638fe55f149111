//! Where each kind of term may stand.

use super::rule::{Parts, is_computable};
use super::typing::Position;
use super::{Builtin, Form, Kind, Literal, Rewrite, Rule, RuleError, Sort, Term};
use crate::ir::Op;
use crate::semantics::Scalar;

/// The commutative operators of one left side. Each doubles the ways in which it can match, here to 4,096.
pub const MAX_COMMUTATIVE: usize = 12;

pub fn check(rule: &Rule) -> Result<(), RuleError> {
    let fail = |cause| RuleError::new(rule.origin.line, format!("rule `{}`: {cause}", rule.name));
    if !rule.names().flat_map(str::chars).all(|c| c.is_ascii_alphanumeric() || "-_.+/".contains(c)) {
        return Err(fail("a name has only letters, digits and the characters - _ . + /".to_owned()));
    }
    rule.rewrite.as_deref().map_or(Ok(()), check_rewrite).map_err(fail)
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
    let lends = |term: &Term| matches!(term.form, Form::Apply { lends: true, .. });
    if right.parts().any(|term| matches!(term.form, Form::Apply { same: true, .. }))
        && !left.parts().any(lends)
    {
        return Err("`same` needs an operator on the left to take its flags from".into());
    }
    check_phis(rewrite)?;
    check_accesses(rewrite)?;
    check_term(rewrite, left, Position::Left, false)?;
    check_term(rewrite, right, Position::Right, false)?;
    conditions.iter().try_for_each(|condition| match &condition.form {
        Form::Builtin(Builtin::NoUndef | Builtin::NoPoison, operand)
            if rewrite.kind == Kind::Refinement && operand.is_variable() =>
        {
            Ok(())
        }
        _ => check_term(rewrite, condition, Position::Condition, false),
    })
}

fn check_phis(rewrite: &Rewrite) -> Result<(), String> {
    let (alternatives, phis) =
        (rewrite.alternatives(), || rewrite.parts().filter(|part| part.op() == Some(Op::Phi)));
    if alternatives == 0 && phis().next().is_some() {
        return Err("a `phi` on the right needs one on the left, which gives it a block".into());
    }
    if phis().any(|phi| ![1, alternatives].contains(&phi.operands().len())) {
        return Err(format!("each `phi` must have one term, or {alternatives} as on the left"));
    }
    let has_itself = |side: &Term| side.parts().any(|part| part.form == Form::Itself);
    if has_itself(&rewrite.left) && rewrite.left.op() != Some(Op::Phi) {
        return Err("`self` needs a left side that starts with `phi`".into());
    }
    if has_itself(&rewrite.right) && (rewrite.kind == Kind::Refinement || !has_itself(&rewrite.left)) {
        return Err("`self` may stand on the right only in an identity that has it on the left".into());
    }
    Ok(())
}

/// A rule knows nothing of memory, so it can only make the one access that it matches in another way.
fn check_accesses(rewrite: &Rewrite) -> Result<(), String> {
    let Rewrite { left, right, kind, .. } = rewrite;
    let all = accesses(rewrite.parts());
    let Some(&first) = all.first() else { return Ok(()) };
    let name = first.form.name();
    let matched = accesses(left.parts());
    let stores = all.iter().filter(|access| access.op() == Some(Op::Store)).count();
    let phis = rewrite.parts().filter(|part| part.op() == Some(Op::Phi));
    let on_edges: usize = phis.map(|phi| accesses(phi.parts()).len()).sum();
    let is_same =
        |other: &&Term| other.op() == first.op() && other.operands().last() == first.operands().last();
    if *kind == Kind::Refinement {
        Err(format!("`{name}` may only stand in an identity, without lanes, fields, `ptradd` or `call`"))
    } else if left.op() == Some(Op::Load) {
        Err("a left side cannot start with `load`".into())
    } else if stores > 0 && (stores != 2 || [left.op(), right.op()] != [Some(Op::Store); 2]) {
        Err("a `store` must be the whole of both sides".into())
    } else if matched.is_empty()
        || matched.iter().any(|&other| other != first)
        || !all.iter().all(is_same)
        || ![0, all.len()].contains(&on_edges)
    {
        Err(format!("a rule may make only the one `{name}` that it matches, with the same address and place"))
    } else {
        Ok(())
    }
}

fn accesses(parts: Parts<'_>) -> Vec<&Term> {
    parts.filter(|part| matches!(part.op(), Some(Op::Load | Op::Store))).collect()
}

fn check_term(rewrite: &Rewrite, term: &Term, place: Position, in_phi: bool) -> Result<(), String> {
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
        (Some(what), Position::Condition, _) => return Err(format!("a condition cannot name {what}")),
        (Some(what), _, Kind::Identity) => return Err(format!("an identity cannot name {what}; use `=>`")),
        _ => {}
    }

    let fault = match &term.form {
        Form::Variable(index)
            if rewrite.variables[*index].per_edge && !in_phi && place != Position::Condition =>
        {
            Some(format!(
                "`{}` differs by edge, so it may only stand inside `phi`",
                rewrite.variables[*index].name
            ))
        }
        Form::Literal(literal) => misfit(*literal, rewrite.sorts[term.sort]),
        Form::Apply { same: true, .. } if place == Position::Left => {
            Some("`same` may only stand on the right".into())
        }
        Form::Apply { op, .. }
            if place == Position::Condition && (!is_computable(*op) || term.is_recast()) =>
        {
            Some(format!("a condition cannot name `{name}`"))
        }
        Form::Apply { op: Op::Gep(_), operands, .. } if place == Position::Left && operands.len() > 2 => {
            Some("on the left, each `ptradd` has one offset".into())
        }
        Form::Apply { op: Op::ShuffleVector, operands, .. } if !rewrite.is_constant(&operands[2]) => {
            Some("the mask of a `shufflevector` must be a constant".into())
        }
        Form::Apply { .. } if term.is_recast() => None,
        Form::Apply { op, operands, .. } => ill_typed(rewrite, *op, operands[0].sort, term.sort),
        Form::Phi(_) if in_phi => Some("phis cannot nest".into()),
        Form::Phi(_) if place == Position::Condition => Some("a condition cannot name `phi`".into()),
        Form::Itself if !in_phi => Some("`self` may only stand inside `phi`".into()),
        Form::Builtin(Builtin::NoUndef | Builtin::NoPoison, _) => {
            Some(format!("`{name}` takes a variable, and is a whole condition of a refinement"))
        }
        Form::Builtin(..) if place == Position::Left => Some(format!("`{name}` cannot stand on the left")),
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
