//! Whether the edges of a phi may fit a pattern. Matching finds that out one edge at a time, and slowly.

use smallvec::SmallVec;

use super::shape::Growth;
use super::subject::{Application, Subject};
use crate::egraph::graph::heads::Heads;
use crate::ir::Op;
use crate::rules::{Form, Rewrite, Term};

/// What a pattern asks of the phi at its root, or of the first phi among its operands.
pub struct Edges {
    operand: Option<usize>,
    /// Each edge brings a value with one of these sets of heads, but for the `exceptions`.
    kinds: SmallVec<[Heads; 3]>,
    exceptions: usize,
    /// What some edge brings.
    first: Heads,
}

impl Edges {
    pub fn of(rewrite: &Rewrite, growth: Growth) -> Option<Edges> {
        let (left, is_phi) = (&rewrite.left, |term: &Term| term.op() == Some(Op::Phi));
        let operand = if is_phi(left) { None } else { Some(left.operands().iter().position(is_phi)?) };
        let alternatives = operand.map_or(left, |at| &left.operands()[at]).operands();
        let needs = |term: &Term| Heads::of_term(rewrite, term);
        let first = needs(&alternatives[0]);
        let resizes = |term: &Term| matches!(term.op(), Some(Op::Trunc | Op::ZExt | Op::SExt));
        // An operation that moves in and stays on two edges gains nothing.
        let (kinds, exceptions) = if growth == Growth::Enlarges && alternatives.len() > 1 {
            ([first].into_iter().collect(), 1)
        } else if resizes(left)
            && first.is_empty()
            && rewrite.right.operands().iter().map(Term::op).eq([left.op()])
        {
            // Nor does a cast, which vanishes only into a constant, another cast or a further phi.
            let absorbing = [Op::Trunc, Op::ZExt, Op::SExt, Op::Phi].map(Heads::of);
            (absorbing.into_iter().chain([Heads::CONSTANT]).collect(), 1)
        } else {
            let kind = |term: &Term| if term.form == Form::Itself { Heads::of(Op::Phi) } else { needs(term) };
            (alternatives.iter().map(kind).collect(), 0)
        };
        Some(Edges { operand, kinds, exceptions, first })
    }

    pub fn may_fit<S: Subject>(&self, subject: &S, root: Application<S::Ref>, swapped: bool) -> bool {
        let fits = |phi: Application<S::Ref>| {
            let (mut has_first, mut exceptions) = (false, 0);
            for &value in phi.operands {
                let heads = subject.heads(value);
                has_first |= heads.covers(self.first);
                exceptions += usize::from(!self.kinds.iter().any(|&kind| heads.covers(kind)));
            }
            has_first && exceptions <= self.exceptions
        };
        match self.operand.and_then(|at| root.operands.get(at ^ usize::from(swapped))) {
            Some(&operand) if !matches!(root.op, Op::Gep(_)) => {
                subject.applications(operand).any(|form| form.op == Op::Phi && fits(form))
            }
            _ => root.op != Op::Phi || fits(root),
        }
    }
}
