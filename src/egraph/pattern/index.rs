//! Rules by the operator at their root, and by the operators of its operands and of theirs.

use std::sync::{Arc, OnceLock};

use smallvec::SmallVec;

use super::edges::Edges;
use super::shape::{Growth, may_flush, reach, respells, shrinks, tested_operand};
use super::sieve::Sieve;
use super::subject::{Application, Subject};
use crate::egraph::graph::heads::Heads;
use crate::ir::{Op, Predicate};
use crate::rules::{Builtin, Form, Literal, Rewrite, Term};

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
    /// Whether it only makes one address of the additions and products on its left.
    pub respells: bool,
    /// The operand that is the one variable in its conditions.
    pub tested_operand: Option<usize>,
    edges: Option<Edges>,
}

/// A pattern with one order of its operands.
pub struct Candidate {
    /// Of the first three operands.
    pub needs: [Heads; 3],
    /// Of the operands of its first and of its second operand, all together.
    inner_needs: [Heads; 2],
    pub pattern: Arc<Pattern>,
    pub swapped: bool,
}

pub type Candidates<'a> = SmallVec<[&'a Candidate; 12]>;

/// By the operator and predicate at the root.
pub struct Index(Vec<Bucket>);

#[derive(Default)]
struct Bucket {
    /// Those that subsume, and then the others, each in the order of the rules.
    candidates: Vec<Candidate>,
    /// One for each operand. Few programs use most operators.
    sieves: OnceLock<Box<[Sieve; 3]>>,
}

impl Default for Index {
    fn default() -> Index {
        Index((0..Op::COUNT + Predicate::ALL.len()).map(|_| Bucket::default()).collect())
    }
}

impl Bucket {
    fn insert(&mut self, candidate: Candidate) {
        let subsumes = candidate.pattern.subsumes;
        let place = self.candidates.partition_point(|other| other.pattern.subsumes || !subsumes);
        self.candidates.insert(place, candidate);
    }

    fn sieves(&self) -> &[Sieve; 3] {
        let of_operand = |at: usize| Sieve::new(self.candidates.iter().map(|candidate| candidate.needs[at]));
        self.sieves.get_or_init(|| Box::new([0, 1, 2].map(of_operand)))
    }
}

impl Pattern {
    pub fn new(rule: usize, rewrite: Arc<Rewrite>, growth: Growth) -> Arc<Pattern> {
        let (mut shared, alternatives) = (Vec::new(), rewrite.alternatives());
        if alternatives > 0 {
            variables_in_phis(&rewrite.left, false, &mut shared);
            variables_in_phis(&rewrite.right, false, &mut shared);
        }
        shared.retain(|&variable| !rewrite.variables[variable].per_edge);
        let reach = reach(&rewrite);
        Arc::new(Pattern {
            rule,
            shared,
            subsumes: subsumes(&rewrite),
            growth,
            may_flush: may_flush(&rewrite),
            shrinks: reach.is_some() && shrinks(&rewrite),
            alternatives,
            reach,
            respells: respells(&rewrite),
            tested_operand: tested_operand(&rewrite),
            edges: if alternatives > 0 { Edges::of(&rewrite, growth) } else { None },
            rewrite,
        })
    }
}

impl Index {
    pub fn insert(&mut self, pattern: &Arc<Pattern>) {
        let (rewrite, mut needs) = (&pattern.rewrite, [Heads::default(); 3]);
        let inner_needs = [0, 1].map(|at| match rewrite.left.operands().get(at) {
            Some(operand) if pattern.alternatives == 0 => {
                let each = operand.operands().iter().map(|inner| Heads::of_term(rewrite, inner));
                each.fold(Heads::default(), Heads::with)
            }
            _ => Heads::default(),
        });
        let mut enter = |op, needs, swapped| {
            self.0[bucket(op)].insert(Candidate { needs, inner_needs, pattern: pattern.clone(), swapped });
        };
        match &rewrite.left.form {
            Form::Apply { op, operands, .. } => {
                for (need, operand) in needs.iter_mut().zip(operands) {
                    *need = Heads::of_term(rewrite, operand);
                }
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
                needs[usize::from(alternatives.len() > 1)] = Heads::of_term(rewrite, &alternatives[0]);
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
    }

    pub fn has_root(&self, op: Op) -> bool {
        !self.0[bucket(op)].candidates.is_empty()
    }

    /// The patterns that may match at `root`, in the order in which they are to be tried.
    pub fn candidates<S: Subject>(&self, subject: &S, root: Application<S::Ref>) -> Candidates<'_> {
        let (mut found, bucket) = (Candidates::new(), &self.0[bucket(root.op)]);
        if bucket.candidates.is_empty() {
            return found;
        }
        let (heads, mut inner) = (subject.operand_heads(root), [None; 2]);
        let mut fits_further = |&Candidate { ref pattern, inner_needs, swapped, .. }: &Candidate| {
            (0..2).all(|at| {
                let (needs, at) = (inner_needs[at], at ^ usize::from(swapped));
                needs.is_empty()
                    || inner[at].get_or_insert_with(|| subject.inner_heads(root, at)).covers(needs)
            }) && pattern.edges.as_ref().is_none_or(|edges| edges.may_fit(subject, root, swapped))
        };
        let [first, second, third] = bucket.sieves();
        for (word, chunk) in bucket.candidates.chunks(Sieve::WIDTH).enumerate() {
            let mut left =
                first.pass(word, heads[0]) & second.pass(word, heads[1]) & third.pass(word, heads[2]);
            while left != 0 {
                let candidate = &chunk[left.trailing_zeros() as usize];
                if fits_further(candidate) {
                    found.push(candidate);
                }
                left &= left - 1;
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

fn variables_in_phis(term: &Term, inside: bool, found: &mut Vec<usize>) {
    if let Form::Variable(variable) = term.form
        && inside
    {
        found.push(variable);
    }
    let inside = inside || matches!(term.form, Form::Phi(_));
    term.operands().iter().for_each(|operand| variables_in_phis(operand, inside, found));
}
