//! Whether the edges of a phi may fit a pattern. Matching finds that out one edge at a time, and slowly.

use smallvec::{SmallVec, smallvec};

use super::shape::Growth;
use super::subject::{Application, Subject};
use crate::egraph::graph::heads::Heads;
use crate::ir::Op;
use crate::rules::{Form, Rewrite, Term};

/// What a pattern asks of the phi at its root, or of the first phi among its operands.
pub struct Edges {
    operand: Option<usize>,
    /// What some edge brings.
    first: Heads,
    /// The sets of heads that suit it on an edge.
    kinds: SmallVec<[Heads; 3]>,
    tolerance: Tolerance,
}

/// How many edges may bring a value of another kind. On those, an operation that moves would stay.
#[derive(Clone, Copy)]
enum Tolerance {
    None,
    /// One that moves in gains nothing if it stays on two edges.
    One,
    /// One that moves out must leave more edges than it enters. A leaf may be a load, which absorbs it.
    FewerThanFirst,
}

impl Edges {
    pub fn of(rewrite: &Rewrite, growth: Growth) -> Option<Edges> {
        let (left, is_phi) = (&rewrite.left, |term: &Term| term.op() == Some(Op::Phi));
        let operand = if is_phi(left) { None } else { Some(left.operands().iter().position(is_phi)?) };
        let alternatives = operand.map_or(left, |at| &left.operands()[at]).operands();
        let needs = |term: &Term| match term.form {
            Form::Itself => Heads::of(Op::Phi),
            _ => Heads::of_term(rewrite, term),
        };
        let first = Heads::of_term(rewrite, &alternatives[0]);
        let moves_in = first.operators().is_empty()
            && !first.covers(Heads::CONSTANT)
            && rewrite.right.operands().iter().map(Term::op).eq([left.op()]);
        let (kinds, tolerance) = match alternatives {
            [_, _, ..] if growth == Growth::Enlarges => (smallvec![first], Tolerance::One),
            _ if moves_in && let Some(kinds) = absorbers(left) => (kinds, Tolerance::One),
            [cast, Term { form: Form::Variable(_), .. }] if operand.is_none() && cast.is_recast() => {
                let kinds = [Op::BitCast, Op::Load, Op::Phi].map(Heads::of);
                (kinds.into_iter().chain([Heads::CONSTANT]).collect(), Tolerance::FewerThanFirst)
            }
            _ => (alternatives.iter().map(needs).collect(), Tolerance::None),
        };
        Some(Edges { operand, first, kinds, tolerance })
    }

    pub fn may_fit<S: Subject>(&self, subject: &S, root: Application<S::Ref>, swapped: bool) -> bool {
        let fits = |phi: Application<S::Ref>| {
            let (mut firsts, mut others, mut computed) = (0, 0, 0);
            for &value in phi.operands {
                let heads = subject.heads(value);
                firsts += usize::from(heads.covers(self.first));
                if !self.kinds.iter().any(|&kind| heads.covers(kind)) {
                    others += 1;
                    computed += usize::from(!heads.operators().is_empty());
                }
            }
            match self.tolerance {
                Tolerance::None => firsts > 0 && others == 0,
                Tolerance::One => firsts > 0 && others <= 1,
                Tolerance::FewerThanFirst => computed < firsts,
            }
        };
        match self.operand.and_then(|at| root.operands.get(at ^ usize::from(swapped))) {
            Some(&operand) if !matches!(root.op, Op::Gep(_)) => {
                subject.applications(operand).any(|form| form.op == Op::Phi && fits(form))
            }
            _ => root.op != Op::Phi || fits(root),
        }
    }
}

/// All that the operator of `term` can vanish into: what undoes it, a constant, or a further phi.
fn absorbers(term: &Term) -> Option<SmallVec<[Heads; 3]>> {
    let undoing: &[Op] = match term.op()? {
        Op::Trunc | Op::ZExt | Op::SExt => &[Op::Trunc, Op::ZExt, Op::SExt],
        Op::ExtractValue(path) => &[Op::InsertValue(path), Op::Select],
        _ => return None,
    };
    Some(undoing.iter().chain(&[Op::Phi]).map(|&op| Heads::of(op)).chain([Heads::CONSTANT]).collect())
}
