//! A rule about phis or memory, as rules about values alone.
//!
//! On each edge a phi is its operand, so there is a rule for each alternative. `self` is what the left side
//! was before, which by induction is what the right side was. A load is any value, and the same bytes at another
//! type are a `bitcast` of it, which is how LLVM defines that cast. A store is the value that it writes.

use crate::ir::{Flags, Op, Type};
use crate::rules::{Form, Rewrite, Shape, Sort, Term, Variable};

/// The rule holds if all of these do.
pub fn split(rewrite: &Rewrite) -> Vec<Rewrite> {
    (0..rewrite.alternatives().max(1)).map(|alternative| on_edge(rewrite, alternative)).collect()
}

fn on_edge(whole: &Rewrite, alternative: usize) -> Rewrite {
    let mut rule = whole.clone();
    let mut earlier = whole.right.clone();
    if whole.left.parts().any(|part| part.form == Form::Itself) {
        replace(&mut earlier, &mut |part| {
            (part.op() == Some(Op::Phi)).then(|| unknown(&mut rule, "?earlier", part))
        });
    }
    let load = whole.left.parts().find(|part| part.op() == Some(Op::Load));
    let loaded = load.map(|load| unknown(&mut rule, "?loaded", load));
    for side in [&mut rule.left, &mut rule.right] {
        replace(side, &mut |part| match (&part.form, part.op()) {
            (Form::Phi(terms), _) => Some(terms[alternative.min(terms.len() - 1)].clone()),
            (_, Some(Op::Store)) => Some(recast(&part.operands()[0], &whole.left.operands()[0])),
            _ => None,
        });
        replace(side, &mut |part| match (&part.form, part.op()) {
            (Form::Itself, _) => Some(earlier.clone()),
            (_, Some(Op::Load)) => Some(recast(loaded.as_ref()?, part)),
            _ => None,
        });
    }
    let is_elsewhere = |part: &Term| {
        matches!(part.form, Form::Variable(at) if rule.variables[at].per_edge)
            && rule.left.parts().all(|own| own != part)
    };
    rule.conditions.retain(|condition| !condition.parts().any(is_elsewhere));
    forget_idle_types(&mut rule);
    rule
}

/// Replaces the outermost terms for which there is another.
fn replace(term: &mut Term, other: &mut dyn FnMut(&Term) -> Option<Term>) {
    match other(term) {
        Some(new) => *term = new,
        None => term.operands_mut().iter_mut().for_each(|operand| replace(operand, other)),
    }
}

/// A new variable with the type of `like`.
fn unknown(rule: &mut Rewrite, name: &str, like: &Term) -> Term {
    rule.variables.push(Variable { name: name.into(), constant: false, per_edge: false });
    Term { form: Form::Variable(rule.variables.len() - 1), ..*like }
}

fn recast(value: &Term, like: &Term) -> Term {
    if (value.sort, value.shape) == (like.sort, like.shape) {
        return value.clone();
    }
    let operands = vec![value.clone()];
    Term {
        form: Form::Apply { op: Op::BitCast, flags: Flags::empty(), same: false, lends: false, operands },
        ..*like
    }
}

/// A type that no term has any more must not pass for the width of a proof.
fn forget_idle_types(rule: &mut Rewrite) {
    let used: Vec<_> = rule.parts().map(|part| (part.sort, part.shape)).collect();
    for (at, sort) in rule.sorts.iter_mut().enumerate() {
        if used.iter().all(|used| used.0 != at) {
            *sort = Sort::Exactly(Type::bool());
        }
    }
    for (at, shape) in rule.shapes.iter_mut().enumerate() {
        if used.iter().all(|used| used.1 != at) {
            *shape = Shape::Scalar;
        }
    }
}
