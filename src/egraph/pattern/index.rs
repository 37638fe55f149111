//! Rules by the operator at their root, and by the operators of its operands and of theirs.

use std::sync::Arc;

use smallvec::SmallVec;

use super::shape::{Growth, may_flush, reach, shrinks};
use super::subject::{Application, Subject};
use crate::egraph::graph::heads::Heads;
use crate::ir::{Op, Predicate};
use crate::rules::{Builtin, Form, Literal, Rewrite, Sort, Term};

pub struct Pattern {
    /// Its place in the list that the engine was given.
    pub rule: usize,
    pub rewrite: Arc<Rewrite>,
    /// The variables that stand for one value on all the edges of a phi.
    pub shared: Vec<usize>,
    /// Whether the right side makes all other forms of the left idle. Such patterns are tried first.
    pub subsumes: bool,
    pub growth: Growth,
    pub may_flush: bool,
    pub shrinks: bool,
    pub alternatives: usize,
    /// How deep the forms of instructions must be spelled out for it, if at all.
    pub reach: Option<u32>,
    /// What it asks of the operands of its first and of its second operand, all together.
    inner_needs: [Heads; 2],
}

pub struct Index {
    patterns: Vec<Pattern>,
    /// For each operator and predicate at the root.
    buckets: Vec<Vec<Group>>,
}

/// The patterns that ask the same of the first operand.
struct Group {
    subsumes: bool,
    needs: Heads,
    entries: Vec<Entry>,
}

struct Entry {
    /// Of the second and third operands.
    needs: [Heads; 2],
    pattern: u32,
    swapped: bool,
}

impl Default for Index {
    fn default() -> Index {
        let buckets = (0..Op::COUNT + Predicate::ALL.len()).map(|_| Vec::new()).collect();
        Index { patterns: Vec::new(), buckets }
    }
}

impl Index {
    pub fn insert(&mut self, rule: usize, rewrite: Arc<Rewrite>, growth: Growth) {
        let pattern = self.patterns.len() as u32;
        let subsumes = subsumes(&rewrite);
        let mut enter = |op, [first, needs @ ..]: [Heads; 3], swapped| {
            let groups = &mut self.buckets[bucket(op)];
            let known = groups.iter().position(|group| group.subsumes == subsumes && group.needs == first);
            let at = known.unwrap_or_else(|| {
                let at = if subsumes { 0 } else { groups.len() };
                groups.insert(at, Group { subsumes, needs: first, entries: Vec::new() });
                at
            });
            groups[at].entries.push(Entry { needs, pattern, swapped });
        };
        let mut needs = [Heads::default(); 3];
        match &rewrite.left.form {
            Form::Apply { op, operands, .. } => {
                needs.iter_mut().zip(operands).for_each(|(need, operand)| *need = need_of(&rewrite, operand));
                let is_doubled =
                    matches!(&operands[..], [a, b] if a == b && matches!(a.form, Form::Variable(_)));
                let repeats = if is_doubled { Heads::REPEATED } else { Heads::default() };
                let [first, second, third] = needs;
                enter(*op, [first, second.with(repeats), third], false);
                if let Some(commuted) = op.commuted() {
                    enter(commuted, [second, first.with(repeats), third], true);
                }
            }
            Form::Phi(alternatives) => {
                needs[usize::from(alternatives.len() > 1)] = need_of(&rewrite, &alternatives[0]);
                let is_own_or_first = |other: &Term| other.form == Form::Itself || *other == alternatives[0];
                if matches!(alternatives[0].form, Form::Variable(at) if !rewrite.variables[at].per_edge)
                    && alternatives.iter().all(is_own_or_first)
                {
                    needs[1] = needs[1].with(Heads::REPEATED);
                }
                enter(Op::Phi, needs, false);
            }
            _ => {}
        }
        let (mut shared, alternatives) = (Vec::new(), rewrite.alternatives());
        if alternatives > 0 {
            [&rewrite.left, &rewrite.right]
                .into_iter()
                .for_each(|side| variables_in_phis(side, false, &mut shared));
        }
        shared.retain(|&variable| !rewrite.variables[variable].per_edge);
        let (may_flush, reach) = (may_flush(&rewrite), reach(&rewrite));
        let shrinks = reach.is_some() && shrinks(&rewrite);
        let mut inner_needs = [Heads::default(); 2];
        if reach.is_none() && alternatives == 0 {
            for (needs, operand) in inner_needs.iter_mut().zip(rewrite.left.operands()) {
                *needs =
                    operand.operands().iter().fold(*needs, |all, inner| all.with(need_of(&rewrite, inner)));
            }
        }
        self.patterns.push(Pattern {
            inner_needs,
            rule,
            rewrite,
            shared,
            subsumes,
            growth,
            may_flush,
            shrinks,
            alternatives,
            reach,
        });
    }

    pub fn has_root(&self, op: Op) -> bool {
        !self.buckets[bucket(op)].is_empty()
    }

    /// The patterns that may match at `root`, each with whether it takes the two operands exchanged.
    pub fn candidates<S: Subject>(
        &self,
        subject: &S,
        root: Application<S::Ref>,
    ) -> SmallVec<[(&Pattern, bool); 16]> {
        let (mut found, mut inner) = (self.by_operands(subject, root), [None; 2]);
        let mut inner_heads = |at: usize| {
            *inner[at].get_or_insert_with(|| {
                let forms =
                    root.operands.get(at).into_iter().flat_map(|&operand| subject.applications(operand));
                forms
                    .flat_map(|form| form.operands)
                    .fold(Heads::default(), |all, &it| all.with(subject.heads(it)))
            })
        };
        found.retain(|&mut (pattern, swapped)| {
            let mut needs = pattern.inner_needs.into_iter().enumerate();
            needs.all(|(at, needs)| {
                needs == Heads::default() || inner_heads(at ^ usize::from(swapped)).covers(needs)
            })
        });
        found
    }

    /// The same, judging by the operands alone.
    pub fn by_operands<S: Subject>(
        &self,
        subject: &S,
        root: Application<S::Ref>,
    ) -> SmallVec<[(&Pattern, bool); 16]> {
        let (groups, mut found) = (&self.buckets[bucket(root.op)], SmallVec::new());
        if groups.is_empty() {
            return found;
        }
        let heads = subject.operand_heads(root);
        for group in groups.iter().filter(|group| heads[0].covers(group.needs)) {
            for entry in &group.entries {
                if heads[1].covers(entry.needs[0]) && heads[2].covers(entry.needs[1]) {
                    found.push((&self.patterns[entry.pattern as usize], entry.swapped));
                }
            }
        }
        found
    }
}

fn bucket(op: Op) -> usize {
    if let Op::ICmp(predicate) = op { Op::COUNT + predicate as usize } else { op.index() }
}

/// Whether the right side is a constant, or a part of the left that is at most negated or resized.
fn subsumes(rewrite: &Rewrite) -> bool {
    let is_variable = |term: &Term| matches!(term.form, Form::Variable(_));
    let resizes = |term: &Term| match term.form {
        Form::Apply { op, .. } => matches!(op, Op::Trunc | Op::ZExt | Op::SExt),
        _ => matches!(term.form, Form::Builtin(Builtin::ZeroFit | Builtin::SignFit, _)),
    };
    let is_nearly_part = match (&rewrite.right.form, rewrite.right.operands(), rewrite.left.operands()) {
        (Form::Apply { op: Op::Xor, .. }, [part, mask], _) => {
            is_variable(part) && mask.form == Form::Literal(Literal::Int(-1))
        }
        (_, [part], [inner]) if is_variable(part) => {
            resizes(&rewrite.right) && resizes(&rewrite.left) && !is_variable(inner)
        }
        _ => false,
    };
    is_nearly_part || is_variable(&rewrite.right) || rewrite.is_constant(&rewrite.right)
}

fn need_of(rewrite: &Rewrite, term: &Term) -> Heads {
    let of_sort = match rewrite.sorts[term.sort] {
        Sort::Exactly(ty) => Heads::of_type(ty),
        Sort::Pointer => Heads::POINTER,
        _ => Heads::default(),
    };
    of_sort.with(match term.form {
        Form::Field(_) | Form::Callee(_) | Form::Itself => return Heads::default(),
        Form::Apply { op, .. } => Heads::of(op),
        Form::Phi(_) => Heads::of(Op::Phi),
        Form::Variable(variable) if !rewrite.variables[variable].constant => Heads::default(),
        Form::Literal(Literal::Int(0)) => Heads::ZERO,
        Form::Literal(Literal::Int(-1)) => Heads::ALL_ONES,
        Form::Undef | Form::Poison => Heads::UNDEFINED,
        _ => Heads::CONSTANT,
    })
}

fn variables_in_phis(term: &Term, inside: bool, found: &mut Vec<usize>) {
    if let Form::Variable(variable) = term.form
        && inside
    {
        found.push(variable);
    }
    let inside = inside || matches!(term.form, Form::Phi(_));
    term.operands().iter().for_each(|operand| variables_in_phis(operand, inside, found));
}
