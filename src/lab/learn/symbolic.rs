//! Frees the widths of a concrete rule and gives its constants names, under the condition that this needs.

use indexmap::IndexMap;

use super::bank::is_numeric;
use super::draft::{Draft, Point, distinct_parts, edit, without_flags};
use super::notation::spelling;
use super::points::{Points, failing_near};
use super::{conditions, formulas};
use crate::ir::{Op, Predicate, Type};
use crate::proof::rules::{Prover, Verdict};
use crate::rules::{Form, Literal, Sort, Term};
use crate::semantics::Scalar;

/// The most constants of one rule. The terms over them grow with the cube of their number.
const MAX_SYMBOLS: usize = 8;
/// The most conditions that are tried. With the failures that each adds, the points still fit the 256 that a
/// search for one keeps.
const MAX_ROUNDS: usize = 8;
/// The failures that a counterexample adds. One alone could be dodged by a condition that names it.
const NEW_FAILURES: usize = 12;
/// How many parts of formulas and conditions one more free constant is worth: those of one comparison with an
/// operator in it.
const WORTH_OF_FREEDOM: isize = 5;

/// Which literals get names.
#[derive(Clone, Copy, PartialEq)]
enum Naming {
    None,
    /// All but 0, -1, the ends of the signed range, and a 1 that is no shift's amount. Equal ones share a name.
    Ordinary,
    /// All but those of `not` and `neg`, and a zero or -1 that is compared with. Each has a name of its own.
    All,
}

/// General forms of `concrete` that pass the tests, the best first.
pub fn generalize(concrete: &Draft) -> impl Iterator<Item = Draft> {
    let mut named: Vec<Draft> =
        [Naming::Ordinary, Naming::All].map(|naming| name_constants(concrete, naming)).into();
    named.dedup_by(|a, b| a.rewrite == b.rewrite);
    let plain = name_constants(concrete, Naming::None);
    let is_tried = named[0].rewrite == plain.rewrite;
    let mut general: Vec<Draft> = named.into_iter().filter_map(complete).collect();
    general.sort_by_key(|draft| -merit(draft));
    // Completing it takes time, and is seldom needed.
    let mut last_resort = (!is_tried).then_some(plain);
    general.into_iter().chain(std::iter::from_fn(move || complete(last_resort.take()?)))
}

fn name_constants(concrete: &Draft, naming: Naming) -> Draft {
    let mut draft = concrete.clone();
    draft.free_types();
    let (mut left, mut right) = (draft.rewrite.left.clone(), draft.rewrite.right.clone());
    // A literal is known by its value, or else by the operation that it stands in.
    let mut names = IndexMap::<(Term, usize), Term>::new();
    let mut name = |literal: &mut Term, place: (Term, usize)| {
        let bits = draft.example.bits(literal);
        let key = if naming == Naming::All { place } else { (literal.clone(), 0) };
        *literal = names.entry(key).or_insert_with(|| draft.add_variable(literal.sort, Some(bits))).clone();
    };
    for side in [&mut left, &mut right] {
        edit(side, &mut |part| {
            let parent = without_flags(part);
            for (at, operand) in part.operands_mut().iter_mut().enumerate() {
                if is_named(concrete, operand, Some(&parent), naming) {
                    name(operand, (parent.clone(), at));
                }
            }
        });
    }
    if is_named(concrete, &right, None, naming) {
        let place = (right.clone(), 0);
        name(&mut right, place);
    }
    (draft.rewrite.left, draft.rewrite.right) = (left, right);
    draft
}

fn is_named(draft: &Draft, term: &Term, parent: Option<&Term>, naming: Naming) -> bool {
    let Form::Literal(literal) = term.form else { return false };
    let is_idiom = |parent: &Term| matches!(spelling(parent).0, "not" | "neg") || parent.sort == Draft::BOOL;
    let is_shifted_by_it =
        |parent: &Term| parent.op().is_some_and(Op::is_shift) && parent.operands()[1] == *term;
    is_numeric(draft, term.sort)
        && match (naming, literal) {
            (Naming::None, _) => false,
            (Naming::Ordinary, Literal::Int(1)) => parent.is_some_and(is_shifted_by_it),
            (Naming::Ordinary, _) => {
                !matches!(literal, Literal::Int(-1..=1) | Literal::SignedMin | Literal::SignedMax)
            }
            (Naming::All, Literal::Int(-1..=0)) => !parent.is_none_or(is_idiom),
            (Naming::All, _) => true,
        }
}

/// Finds formulas for the constants that only the right side has, and then a condition.
fn complete(mut draft: Draft) -> Option<Draft> {
    if draft.rewrite.variables.iter().filter(|variable| variable.constant).count() > MAX_SYMBOLS {
        return None;
    }
    let count = draft.add_sort(Sort::Exactly(Type::int(32)), Scalar::Int(32));
    let is_unknown = |part: &Term| part.is_variable() && draft.rewrite.left.parts().all(|own| own != part);
    let unknowns = distinct_parts(&draft.rewrite.right, &is_unknown);
    let (mut known, mut computed) = (Vec::new(), Vec::new());
    if !unknowns.is_empty() {
        known = Points::of(&draft, &[]).holding;
    }
    for unknown in &unknowns {
        let formula = formulas::solve(&draft, unknown, &mut known)?;
        draft.replace(unknown, &formula);
        computed.push(formula);
    }

    let (given, mut points) = (draft.rewrite.conditions.len(), Points::of(&draft, &known));
    for _ in 0..MAX_ROUNDS {
        draft.rewrite.conditions.truncate(given);
        let found = conditions::find(&draft, &points, &computed, count)?;
        draft.rewrite.conditions.extend(found);
        let Some(failure) = counterexample(&draft) else { return Some(without_equations(draft)) };
        points.failing.extend(failing_near(&draft, &failure, NEW_FAILURES));
    }
    None
}

fn counterexample(draft: &Draft) -> Option<Point> {
    [Prover::glancing(), Prover::tester()].into_iter().find_map(|prover| match prover.check(&draft.rewrite) {
        Ok(Verdict::Refuted(found)) => Some(Point { types: found.types, values: found.values }),
        _ => None,
    })
}

/// A constant that must equal a literal or another constant is written as that.
fn without_equations(mut draft: Draft) -> Draft {
    let sides = |condition: &Term| match (condition.op(), condition.operands()) {
        (Some(Op::ICmp(Predicate::Eq)), [a @ Term { form: Form::Variable(_), .. }, b])
            if b.operands().is_empty() =>
        {
            Some([a.clone(), b.clone()])
        }
        _ => None,
    };
    loop {
        let rewrite = &mut draft.rewrite;
        let Some(at) =
            rewrite.conditions.iter().position(|it| rewrite.is_constant(it) && sides(it).is_some())
        else {
            return draft;
        };
        let [old, new] = sides(&rewrite.conditions.remove(at)).expect("it is an equation");
        draft.replace(&old, &new);
    }
}

/// How general it is, for how much there is to read.
fn merit(draft: &Draft) -> isize {
    let rewrite = &draft.rewrite;
    let is_symbol = |part: &Term| part.is_variable() && rewrite.is_constant(part);
    // An equation takes away about one constant's freedom.
    let equations =
        rewrite.conditions.iter().filter(|condition| condition.op() == Some(Op::ICmp(Predicate::Eq)));
    let freedom = distinct_parts(&rewrite.left, &is_symbol).len() as isize - equations.count() as isize;
    WORTH_OF_FREEDOM * freedom - rewrite.parts().count() as isize
}
