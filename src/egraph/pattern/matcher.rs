//! Matches a rule's left side by backtracking, with commutative operands in both orders.
//!
//! On one edge a phi is just its operand, so a pattern with phis is matched once for each edge.

use egg::Id;
use smallvec::SmallVec;

use super::index::Pattern;
use super::subject::{Application, Subject};
use crate::ir::{Block, Constant, Flags, Op, Type};
use crate::rules::{Form, Literal, Sort, Term};

pub type Values<R> = SmallVec<[Option<R>; 8]>;

pub struct Match<R> {
    pub values: Values<R>,
    /// By sort, the type of a lane.
    pub types: SmallVec<[Option<Type>; 6]>,
    /// The type and flags of the root.
    pub ty: Type,
    pub flags: Flags,
    /// Where the phis are, and how many edges lead there.
    pub phis: Option<(Block, usize)>,
    /// The values on each edge after the first.
    pub later_edges: Vec<Values<R>>,
    /// The inner nodes that were matched, each after the operand in whose class it was found.
    pub premises: Vec<(R, Id)>,
}

pub struct Matcher<'a, S: Subject> {
    subject: &'a S,
    pattern: &'a Pattern,
    current: Match<S::Ref>,
    edge: usize,
    found: &'a mut Vec<Match<S::Ref>>,
    /// Matching stops when `found` is this long.
    most: usize,
}

/// What is left to match, as a list on the stack.
struct Goal<'g, R> {
    term: &'g Term,
    against: R,
    next: Option<&'g Goal<'g, R>>,
}

/// Of one pattern at one node in one search. A class of `n` nodes can match a deep pattern `n^k` times.
const MAX_MATCHES: usize = 64;

impl<R: Copy> Match<R> {
    /// The same on the first edge. This is several times as fast as a derived `Clone`.
    fn copy(&self) -> Match<R> {
        Match {
            values: SmallVec::from_slice(&self.values),
            types: SmallVec::from_slice(&self.types),
            later_edges: Vec::new(),
            premises: self.premises.clone(),
            ..*self
        }
    }
}

/// `len` blanks. Most patterns are tried only to fail, so this must be quick.
fn blanks<T: Copy, const N: usize>(len: usize) -> SmallVec<[Option<T>; N]>
where
    [Option<T>; N]: smallvec::Array<Item = Option<T>>,
{
    if len <= N { SmallVec::from_buf_and_len([None; N], len) } else { vec![None; len].into() }
}

impl<'a, S: Subject> Matcher<'a, S> {
    /// Replaces the contents of `found` by the matches of `pattern` at `root`.
    pub fn search(
        subject: &'a S,
        (pattern, swapped): (&'a Pattern, bool),
        root: Application<S::Ref>,
        found: &'a mut Vec<Match<S::Ref>>,
    ) {
        found.clear();
        let current = Match {
            values: blanks(pattern.rewrite.variables.len()),
            types: blanks(pattern.rewrite.sorts.len()),
            ty: root.ty,
            flags: root.flags,
            phis: None,
            later_edges: Vec::new(),
            premises: Vec::new(),
        };
        Matcher { subject, pattern, current, edge: 0, found, most: MAX_MATCHES }.match_root(root, swapped);
        found.retain_mut(|first| Self::extend_to_all_edges(subject, pattern, root, swapped, first));
    }

    fn extend_to_all_edges(
        subject: &S,
        pattern: &Pattern,
        root: Application<S::Ref>,
        swapped: bool,
        first: &mut Match<S::Ref>,
    ) -> bool {
        let Some((block, edges)) = first.phis else { return true };
        let mut shared = pattern.shared.iter().filter_map(|&at| first.values[at]);
        if !shared.all(|value| subject.is_above(value, block)) {
            return false;
        }
        let mut current = first.copy();
        for (value, variable) in current.values.iter_mut().zip(&pattern.rewrite.variables) {
            *value = value.filter(|_| !variable.per_edge);
        }
        // Backtracking leaves `current` as it was, ready for the next edge.
        let mut matcher = Matcher { subject, pattern, current, edge: 0, found: &mut Vec::new(), most: 1 };
        (1..edges).all(|edge| {
            matcher.edge = edge;
            matcher.match_root(root, swapped);
            matcher.found.pop().map(|on_edge| first.later_edges.push(on_edge.values)).is_some()
        })
    }

    fn match_root(&mut self, root: Application<S::Ref>, swapped: bool) {
        let left = &self.pattern.rewrite.left;
        if self.bind_type(left.sort, root.ty).is_some() {
            self.match_application(left, root, swapped, None);
        }
    }

    fn solve(&mut self, goal: Option<&Goal<S::Ref>>) {
        if self.found.len() >= self.most {
            return;
        }
        let Some(&Goal { term, against, next }) = goal else {
            return self.found.push(self.current.copy());
        };
        let subject = self.subject;
        let Some(before) = self.bind_type(term.sort, subject.ty(against)) else { return };
        match term.form {
            Form::Variable(variable) => self.match_variable(variable, against, next),
            Form::Literal(literal)
                if subject.number(against).is_some_and(|number| is_literal(&number, literal)) =>
            {
                self.solve(next);
            }
            // Poison may stand for `undef`: what refines the one refines the other.
            Form::Undef if subject.undefined(against).is_some() => self.solve(next),
            Form::Poison if subject.undefined(against) == Some(true) => self.solve(next),
            // A pattern overlooks flags, which is to assume what `freeze` makes of their poison.
            Form::Apply { op: Op::Freeze, ref operands, .. }
                if !matches!(operands[0].form, Form::Variable(_)) && !subject.is_private(against) => {}
            Form::Apply { .. } | Form::Phi(_) => {
                let wanted = if let Form::Apply { op, .. } = term.form { op } else { Op::Phi }.index();
                for application in subject.applications(against).filter(|found| found.op.index() == wanted) {
                    let premises = self.current.premises.len();
                    if let Some(node) = application.node {
                        self.current.premises.push((against, node));
                    }
                    self.match_application(term, application, false, next);
                    self.match_application(term, application, true, next);
                    self.current.premises.truncate(premises);
                }
            }
            _ => {}
        }
        self.current.types[term.sort] = before;
    }

    fn match_variable(&mut self, variable: usize, against: S::Ref, next: Option<&Goal<S::Ref>>) {
        match self.current.values[variable] {
            Some(bound) if self.subject.same(bound, against) => self.solve(next),
            None if !self.pattern.rewrite.variables[variable].constant
                || self.subject.number(against).is_some() =>
            {
                self.current.values[variable] = Some(against);
                self.solve(next);
                self.current.values[variable] = None;
            }
            _ => {}
        }
    }

    fn match_application(
        &mut self,
        term: &Term,
        found: Application<S::Ref>,
        swapped: bool,
        next: Option<&Goal<S::Ref>>,
    ) {
        let goal = |term, at: usize, next| Goal { term, against: found.operands[at], next };
        match (&term.form, found.block) {
            (Form::Phi(incoming), Some(block))
                if !swapped && self.current.phis.is_none_or(|(at, _)| at == block) =>
            {
                let before = self.current.phis.replace((block, found.operands.len()));
                self.solve(Some(&goal(incoming, self.edge, next)));
                self.current.phis = before;
            }
            (Form::Apply { op, flags, operands, .. }, _) => {
                let found_op = if swapped { found.op.commuted() } else { Some(found.op) };
                if found_op != Some(*op)
                    || !found.flags.contains(*flags)
                    || *op == Op::BitCast && self.subject.ty(found.operands[0]).lanes() != found.ty.lanes()
                {
                    return;
                }
                let first = usize::from(swapped);
                match &operands[..] {
                    [a] => self.solve(Some(&goal(a, 0, next))),
                    // The second operand is the likelier to be a constant, and so to fail at once.
                    [a, b] => self.solve(Some(&goal(b, 1 - first, Some(&goal(a, first, next))))),
                    [a, b, c] => self.solve(Some(&goal(c, 2, Some(&goal(b, 1, Some(&goal(a, 0, next))))))),
                    _ => {}
                }
            }
            _ => {}
        }
    }

    /// If the sort admits lanes of this type, fixes it, and returns what it was before.
    fn bind_type(&mut self, sort: usize, ty: Type) -> Option<Option<Type>> {
        let lane = ty.scalar();
        let fits = match (self.current.types[sort], self.pattern.rewrite.sorts[sort]) {
            (Some(fixed), _) | (None, Sort::Exactly(fixed)) => fixed == lane,
            (None, Sort::Integer) => lane.int_width().is_some(),
            (None, Sort::Float) => lane.float().is_some(),
            (None, Sort::Pointer) => lane.is_ptr(),
            (None, Sort::Any) => !lane.is_token(),
        };
        fits.then(|| self.current.types[sort].replace(lane))
    }
}

fn is_literal(number: &Constant, literal: Literal) -> bool {
    match number.as_bits() {
        Some(bits) => literal.bits(number.ty.scalar()) == Some(bits),
        None => literal == Literal::Null && number.is_zero(),
    }
}
