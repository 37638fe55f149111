//! What the shape of a rule says about how to run it. No rule needs an annotation.

use smallvec::SmallVec;

use crate::cost::Model;
use crate::ir::{Family, Op};
use crate::rules::{Builtin, Form, Kind, Literal, Rewrite, Sort, Term};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Growth {
    /// It makes no term larger, and does not match everywhere.
    None,
    /// The right side has more operations than the left.
    Enlarges,
    /// It rearranges three or more values, whatever they are, into operations that are no fewer and no
    /// cheaper, as associativity and distribution do. Such a rule matches its own results.
    Regroups,
}

impl Growth {
    pub fn of(rewrite: &Rewrite, cost: &Model) -> Growth {
        // Casts meet and cancel, so moving them through phis comes to an end. Other operators may go round a loop.
        if rewrite.alternatives() > 1 {
            let is_cast =
                |term: &&Term| term.op().is_none_or(|op| op == Op::Phi || op.family() == Family::Cast);
            return if operations(rewrite, &rewrite.right).iter().all(is_cast) {
                Growth::None
            } else {
                Growth::Enlarges
            };
        }
        let [left, right] = [&rewrite.left, &rewrite.right].map(|side| operations(rewrite, side));
        if right.len() < left.len() {
            return Growth::None;
        }
        // A negation is mostly absorbed by what it meets.
        let solid = |side: &[&Term]| side.iter().filter(|term| !is_not(term)).count();
        let is_larger = right.len() > left.len() && solid(&right) > solid(&left);
        let is_general =
            !rewrite.left.parts().any(|part| rewrite.is_constant(part) || matches!(part.form, Form::Phi(_)))
                && rewrite.conditions.is_empty()
                && rewrite.variables.len() >= 3;
        let uses = |side: &Term| side.parts().filter(|part| matches!(part.form, Form::Variable(_))).count();
        let keeps_uses = uses(&rewrite.right) >= uses(&rewrite.left);
        let price = |term: &&Term| {
            if let Form::Apply { op, .. } = term.form { cost.cost(cost.plain(op), 1.0) } else { 0 }
        };
        let pays = right.iter().map(price).sum::<u64>() < left.iter().map(price).sum();
        if left.len() > 1 && is_general && keeps_uses && !pays {
            Growth::Regroups
        } else if is_larger {
            Growth::Enlarges
        } else {
            Growth::None
        }
    }
}

/// Whether the right side has fewer operations than the left, and no phi.
pub fn shrinks(rewrite: &Rewrite) -> bool {
    rewrite.alternatives() == 0
        && operations(rewrite, &rewrite.right).len() < operations(rewrite, &rewrite.left).len()
}

/// How many instructions deep a refinement looks, if it names what no single instruction shows as it stands.
pub fn reach(rewrite: &Rewrite) -> Option<u32> {
    /// What a right side takes out of a vector or an aggregate is sought so much further down.
    const INSERTIONS: u32 = 4;
    fn height(term: &Term) -> u32 {
        term.operands().iter().map(height).max().map_or(0, |below| below + 1)
    }
    let extracts = |part: &Term| matches!(part.op(), Some(Op::ExtractValue(_) | Op::ExtractElement));
    let further = if rewrite.right.parts().any(extracts) { INSERTIONS } else { 0 };
    let is_hidden = |part: &Term| part.op() == Some(Op::Phi) || part.form.has_parts_apart();
    (rewrite.kind == Kind::Refinement && rewrite.parts().any(is_hidden))
        .then(|| height(&rewrite.left) + further)
}

/// Whether both sides add the same offsets to a pointer, and differ at most in their flags and brackets.
pub fn respells(rewrite: &Rewrite) -> bool {
    fn steps(side: &Term) -> impl Iterator<Item = (Option<Op>, Option<&Form>)> {
        let inner = side.parts().filter(|part| !matches!(part.op(), Some(Op::Gep(_))));
        inner.map(|part| (part.op(), part.op().is_none().then_some(&part.form)))
    }
    matches!(rewrite.left.op(), Some(Op::Gep(_))) && steps(&rewrite.left).eq(steps(&rewrite.right))
}

/// The place of the operand of a binary operator that is the only variable of which a rule needs facts.
pub fn tested_operand(rewrite: &Rewrite) -> Option<usize> {
    fn is_about(rewrite: &Rewrite, term: &Term, operand: &Term) -> bool {
        match term.form {
            Form::Variable(_) if term.form == operand.form => true,
            _ if rewrite.is_constant(term) => true,
            _ => {
                !term.operands().is_empty()
                    && term.operands().iter().all(|part| is_about(rewrite, part, operand))
            }
        }
    }
    let (operands @ [_, _], [_, ..]) = (rewrite.left.operands(), &rewrite.conditions[..]) else {
        return None;
    };
    operands.iter().position(|operand| rewrite.conditions.iter().all(|test| is_about(rewrite, test, operand)))
}

fn is_not(term: &Term) -> bool {
    matches!(&term.form, Form::Apply { op: Op::Xor, operands, .. } if operands[1].form == Form::Literal(Literal::Int(-1)))
}

/// The instructions that one side stands for, each counted once.
fn operations<'a>(rewrite: &Rewrite, side: &'a Term) -> SmallVec<[&'a Term; 8]> {
    let mut distinct = SmallVec::new();
    for part in side.parts().filter(|part| !part.operands().is_empty() && !rewrite.is_constant(part)) {
        if !distinct.contains(&part) {
            distinct.push(part);
        }
    }
    distinct
}

/// Whether it is total over the reals.
pub fn is_ring_operator(op: Op) -> bool {
    matches!(op, Op::FAdd | Op::FSub | Op::FMul | Op::FNeg)
}

/// Whether a rule is an identity between polynomials in its variables. One that is exact for floats is that too.
pub fn holds_over_reals(rewrite: &Rewrite) -> bool {
    let is_polynomial = |part: &Term| match part.form {
        Form::Apply { op, .. } => is_ring_operator(op),
        Form::Variable(_) => !rewrite.is_constant(part),
        _ => false,
    };
    rewrite.conditions.is_empty() && rewrite.left.parts().chain(rewrite.right.parts()).all(is_polynomial)
}

/// Whether a refinement may rest on facts that hold only in the lanes, and on the paths, where its result is
/// used. It must keep lanes apart, and may not trap where its conditions fail.
pub fn heeds_uses(rewrite: &Rewrite) -> bool {
    let Rewrite { left, right, conditions, .. } = rewrite;
    let is_lanewise = |part: &Term| match part.form {
        Form::Apply { op, .. } => op.is_lanewise() && op != Op::BitCast,
        Form::Variable(_) | Form::Literal(_) | Form::Undef | Form::Poison => true,
        _ => matches!(part.form, Form::Builtin(Builtin::ZeroFit | Builtin::SignFit | Builtin::Width, _)),
    };
    let is_division = |part: &Term| matches!(part.form, Form::Apply { op, .. } if op.is_division());
    let repeats_divisor = |part: &Term| {
        matches!(part.form, Form::Apply { op: Op::UDiv | Op::URem, .. })
            && is_division(left)
            && part.operands()[1] == left.operands()[1]
            && matches!(part.operands()[1].form, Form::Variable(_))
    };
    [left, right].into_iter().chain(conditions).flat_map(Term::parts).all(is_lanewise)
        && right.parts().all(|part| !is_division(part) || rewrite.is_constant(part) || repeats_divisor(part))
}

/// Whether it has an operator that may take a subnormal number for zero. Rules are proved without that.
pub fn may_flush(rewrite: &Rewrite) -> bool {
    let flushes = |op: Op| match op {
        Op::FNeg | Op::FAbs | Op::CopySign => false,
        Op::FCmp(_) | Op::FPExt | Op::FPTrunc => true,
        _ => matches!(op.family(), Family::Float | Family::FloatIntrinsic),
    };
    let is_integer =
        |sort: &Sort| *sort == Sort::Integer || matches!(sort, Sort::Exactly(ty) if ty.is_integer());
    !rewrite.sorts.iter().all(is_integer) && rewrite.parts().any(|part| part.op().is_some_and(flushes))
}
