//! Finds a rule that is given twice: by name, or by shape up to renaming and commutation.

use std::hash::{BuildHasher, Hash};

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Form, Rewrite, Rule, RuleError, Term};

/// The pairs of terms that one comparison may visit, since each commutative operator doubles them. Past that,
/// two rules count as different, which is harmless.
const MAX_STEPS: usize = 10_000;
/// The rules of one outline that a new rule is compared with, latest first. It keeps the time linear for a
/// file of thousands that look alike.
const MAX_RIVALS: usize = 64;

/// Checks that none of `added` repeats another, or one of `known`.
pub fn check_distinct(known: &[Rule], added: &[Rule]) -> Result<(), RuleError> {
    let mut names: FxHashMap<&str, &Rule> = FxHashMap::default();
    let mut outlines: FxHashMap<u64, Vec<(&Rule, &Rewrite)>> = FxHashMap::default();
    for (index, rule) in known.iter().chain(added).enumerate() {
        let repeats = |what: &str, other: &Rule| {
            let (Rule { name, origin, .. }, at) = (other, rule.origin.line);
            let message = format!("rule `{}` {what} `{name}` at {}:{}", rule.name, origin.file, origin.line);
            Err(RuleError::new(at, message))
        };
        let is_new = index >= known.len();
        if let Some(other) = names.insert(&rule.name, rule)
            && is_new
        {
            return repeats("has the same name as", other);
        }
        let Some(rewrite) = &rule.rewrite else { continue };
        let rivals = outlines.entry(outline_of_rewrite(rewrite)).or_default();
        let mut recent = rivals.iter().rev().take(if is_new { MAX_RIVALS } else { 0 });
        if let Some((other, _)) = recent.find(|(_, other)| same_shape(rewrite, other)) {
            return repeats("is a duplicate of", other);
        }
        rivals.push((rule, rewrite));
    }
    Ok(())
}

fn hash(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

fn outline_of_rewrite(rewrite: &Rewrite) -> u64 {
    let conditions: Vec<_> = conditions(rewrite).map(|term| outline(rewrite, term)).collect();
    hash((rewrite.kind, outline(rewrite, &rewrite.left), outline(rewrite, &rewrite.right), conditions))
}

/// In an order that does not depend on how they are written.
fn conditions(rewrite: &Rewrite) -> impl Iterator<Item = &Term> {
    let mut conditions: Vec<_> = rewrite.conditions.iter().collect();
    conditions.sort_by_cached_key(|term| outline(rewrite, term));
    conditions.into_iter()
}

/// A hash that renaming and commutation leave alone.
fn outline(rewrite: &Rewrite, term: &Term) -> u64 {
    let operands: Vec<_> = term.operands().iter().map(|operand| outline(rewrite, operand)).collect();
    let form = match &term.form {
        Form::Variable(index) => {
            hash((rewrite.variables[*index].constant, rewrite.variables[*index].per_edge))
        }
        Form::Apply { op, flags, same, .. } => {
            let swapped = op.commuted().map(|op| (op, vec![operands[1], operands[0]]));
            hash((flags, same, swapped.into_iter().chain([(*op, operands)]).min()))
        }
        leaf @ (Form::Literal(_) | Form::Field(_) | Form::Callee(_)) => hash(leaf),
        form => hash((form.name(), operands)),
    };
    hash((rewrite.sorts[term.sort], form))
}

fn same_shape(a: &Rewrite, b: &Rewrite) -> bool {
    let mut pending: Vec<_> = conditions(a).zip(conditions(b)).collect();
    pending.extend([(&a.right, &b.right), (&a.left, &b.left)]);
    let mut attempts =
        vec![Correspondence { pending, variables: Vec::new(), sorts: Vec::new(), shapes: Vec::new() }];
    for _ in 0..MAX_STEPS {
        let Some(mut attempt) = attempts.pop() else { return false };
        let Some((x, y)) = attempt.pending.pop() else { return true };
        let is_alike = (a.sorts[x.sort], a.shapes.get(x.shape), x.operands().len())
            == (b.sorts[y.sort], b.shapes.get(y.shape), y.operands().len());
        if !is_alike
            || !pair(&mut attempt.sorts, x.sort, y.sort)
            || !pair(&mut attempt.shapes, x.shape, y.shape)
        {
            continue;
        }
        let matches = match (&x.form, &y.form) {
            (&Form::Variable(x), &Form::Variable(y)) => {
                let (v, w) = (&a.variables[x], &b.variables[y]);
                (v.constant, v.per_edge) == (w.constant, w.per_edge) && pair(&mut attempt.variables, x, y)
            }
            (
                Form::Apply { op, flags, same, operands, .. },
                Form::Apply { op: other, flags: f, same: s, .. },
            ) => {
                if op.commuted() == Some(*other) && (flags, same) == (f, s) {
                    let mut swapped = attempt.clone();
                    swapped.pending.extend(operands.iter().rev().zip(y.operands()));
                    attempts.push(swapped);
                }
                (op, flags, same) == (other, f, s)
            }
            (Form::Phi(_) | Form::Builtin(..), other) => x.form.name() == other.name(),
            (leaf, other) => leaf == other,
        };
        if matches {
            attempt.pending.extend(x.operands().iter().zip(y.operands()));
            attempts.push(attempt);
        }
    }
    false
}

/// A partial correspondence between two rules.
#[derive(Clone)]
struct Correspondence<'a> {
    pending: Vec<(&'a Term, &'a Term)>,
    variables: Vec<(usize, usize)>,
    sorts: Vec<(usize, usize)>,
    shapes: Vec<(usize, usize)>,
}

/// Adds a pair, unless that leaves `pairs` no longer one to one.
fn pair(pairs: &mut Vec<(usize, usize)>, x: usize, y: usize) -> bool {
    let known = pairs.iter().find(|pair| pair.0 == x || pair.1 == y).copied();
    if known.is_none() {
        pairs.push((x, y));
    }
    known.is_none_or(|known| known == (x, y))
}
