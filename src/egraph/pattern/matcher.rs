//! Matches a rule's left side by backtracking, with commutative operands in both orders.
//!
//! On one edge a phi is just its operand, so a pattern with phis is matched once for each edge.

use egg::Id;
use smallvec::SmallVec;

use super::index::{Candidate, Pattern};
use super::subject::{Application, Subject};
use crate::ir::{Block, Constant, Flags, Op, Path, Type, Work};
use crate::rules::{Field, Form, Literal, MAX_FIELDS, Shape, Sort, Term};

pub type Bindings<R> = SmallVec<[Option<R>; 8]>;

pub struct Match<R> {
    /// Of the variables that are the same on every edge.
    pub values: Bindings<R>,
    /// By sort, the type of a lane; and then by shape, a type with that many lanes.
    pub types: SmallVec<[Option<Type>; 6]>,
    pub fields: [Option<Path>; MAX_FIELDS],
    /// The load or store.
    pub access: Option<R>,
    /// The root, with its type and flags.
    pub root: R,
    pub ty: Type,
    pub flags: Flags,
    /// What `same` stands for.
    pub lent: Flags,
    /// Where the phis are, and how many edges lead there.
    pub phis: Option<(Block, usize)>,
    pub edges: Vec<EdgeMatch<R>>,
    /// The inner nodes that were matched, each after the operand in whose class it was found.
    pub premises: Vec<(R, Id)>,
}

/// What was matched on one edge into the block of the phis.
pub struct EdgeMatch<R> {
    pub alternative: usize,
    pub values: Bindings<R>,
    pub access: Option<R>,
}

pub struct Matcher<'a, S: Subject> {
    subject: &'a S,
    pattern: &'a Pattern,
    root: Application<'a, S::Ref>,
    is_swapped: bool,
    current: Match<S::Ref>,
    edge: usize,
    alternative: usize,
    /// The most edges that a phi has had so far.
    edges_seen: usize,
    found: &'a mut Vec<Match<S::Ref>>,
    /// Matching stops when `found` is this long.
    most: usize,
    goals_tried: usize,
}

/// What is left to match, as a list on the stack.
struct Goal<'g, R> {
    term: &'g Term,
    against: R,
    /// Whether it may be a scalar in place of a vector, as the condition of a select may.
    is_condition: bool,
    next: Next<'g, R>,
}

type Next<'g, R> = Option<&'g Goal<'g, R>>;

/// Of one pattern at one node in one search. A class of `n` nodes can match a deep pattern `n^k` times.
const MAX_MATCHES: usize = 2 * Work::NEAR;

impl<R: Copy> Match<R> {
    /// The same without its edges. This is several times as fast as a derived `Clone`.
    fn copy(&self) -> Match<R> {
        Match {
            values: SmallVec::from_slice(&self.values),
            types: SmallVec::from_slice(&self.types),
            edges: Vec::new(),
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
    /// Replaces the contents of `found` by the matches of `pattern` at `root`. Returns how many goals it tried.
    pub fn search(
        subject: &'a S,
        &Candidate { ref pattern, swapped: is_swapped, .. }: &'a Candidate,
        root: Application<'a, S::Ref>,
        found: &'a mut Vec<Match<S::Ref>>,
    ) -> usize {
        found.clear();
        let current = Match {
            values: blanks(pattern.rewrite.variables.len()),
            types: blanks(pattern.rewrite.sorts.len() + pattern.rewrite.shapes.len()),
            fields: [None; MAX_FIELDS],
            access: None,
            root: root.own,
            ty: root.ty,
            flags: root.flags,
            lent: Flags::all(),
            phis: None,
            edges: Vec::new(),
            premises: Vec::new(),
        };
        let (edge, alternative, edges_seen, most) = (0, 0, 0, MAX_MATCHES);
        let mut matcher = Matcher {
            subject,
            pattern,
            root,
            is_swapped,
            current,
            edge,
            alternative,
            edges_seen,
            found,
            most,
            goals_tried: 0,
        };
        matcher.match_root();
        if pattern.alternatives > 0 {
            matcher.match_other_edges();
        }
        matcher.goals_tried
    }

    /// Finds the first edge that has the first alternative, and extends each match there to all edges.
    fn match_other_edges(&mut self) {
        let mut matches = self.take_plausible();
        while matches.is_empty() && self.pattern.alternatives > 1 && self.edge + 1 < self.edges_seen {
            self.edge += 1;
            self.match_root();
            matches = self.take_plausible();
        }
        let first = self.edge;
        self.most = 1;
        *self.found = matches.into_iter().filter_map(|start| self.extend(start, first)).collect();
    }

    fn take_plausible(&mut self) -> Vec<Match<S::Ref>> {
        let mut matches = std::mem::take(self.found);
        matches.retain(|found| self.shares_from_above(found));
        matches
    }

    fn shares_from_above(&self, found: &Match<S::Ref>) -> bool {
        let mut shared = self.pattern.shared.iter().filter_map(|&at| found.values[at]);
        found.phis.is_some_and(|(block, _)| shared.all(|value| self.subject.is_above(value, block)))
    }

    fn extend(&mut self, start: Match<S::Ref>, first: usize) -> Option<Match<S::Ref>> {
        let (count, premises) = (start.phis?.1, start.premises.clone());
        self.alternative = 0;
        let (own, mut edges) = (self.leave_edge(start), Vec::new());
        for edge in (0..count).filter(|&edge| edge != first) {
            let on_edge = (0..self.pattern.alternatives).find_map(|alternative| {
                (self.edge, self.alternative) = (edge, alternative);
                self.match_root();
                self.found.pop()
            })?;
            edges.push(self.leave_edge(on_edge));
        }
        let access = own.access;
        edges.insert(first, own);
        let whole = Match { edges, access, premises, ..self.current.copy() };
        self.shares_from_above(&whole).then_some(whole)
    }

    /// Goes on from this match, with all that differs by edge taken out of it.
    fn leave_edge(&mut self, mut found: Match<S::Ref>) -> EdgeMatch<S::Ref> {
        let edge = EdgeMatch {
            alternative: self.alternative,
            values: found.values.clone(),
            access: found.access.take(),
        };
        for (value, variable) in found.values.iter_mut().zip(&self.pattern.rewrite.variables) {
            if variable.per_edge {
                *value = None;
            }
        }
        found.premises.clear();
        self.current = found;
        edge
    }

    /// Backtracking leaves `current` as it was.
    fn match_root(&mut self) {
        let (term, root) = (&self.pattern.rewrite.left, self.root);
        let goal = Goal { term, against: root.own, is_condition: false, next: None };
        self.with_type(&goal, root.ty, |this| this.match_application(&goal, root, this.is_swapped));
    }

    fn solve(&mut self, goal: Next<S::Ref>) {
        self.goals_tried += 1;
        match goal {
            _ if self.found.len() >= self.most => {}
            None => self.found.push(self.current.copy()),
            Some(Goal { term: Term { form: Form::Callee(name), .. }, against, next, .. }) => {
                if self.subject.is_named(*against, name) {
                    self.solve(*next);
                }
            }
            Some(goal) => self.with_type(goal, self.subject.ty(goal.against), |this| this.match_form(goal)),
        }
    }

    fn match_form(&mut self, goal: &Goal<S::Ref>) {
        let (subject, &Goal { term, against, next, .. }) = (self.subject, goal);
        match term.form {
            Form::Variable(variable) => self.match_variable(variable, against, next),
            Form::Literal(literal)
                if subject.number(against).is_some_and(|number| is_literal(&number, literal)) =>
            {
                self.solve(next);
            }
            Form::Itself if subject.same(against, self.root.own) => self.solve(next),
            // Poison may stand for `undef`: what refines the one refines the other.
            Form::Undef if subject.undefined(against).is_some() => self.solve(next),
            Form::Poison if subject.undefined(against) == Some(true) => self.solve(next),
            // A pattern overlooks flags, which is to assume what `freeze` makes of their poison.
            Form::Apply { op: Op::Freeze, ref operands, .. }
                if !matches!(operands[0].form, Form::Variable(_)) && !subject.is_private(against) => {}
            _ if let Some(wanted) = term.op().map(Op::index) => {
                for application in subject.applications(against).filter(|found| found.op.index() == wanted) {
                    let premises = self.current.premises.len();
                    if let Some(node) = application.node {
                        self.current.premises.push((against, node));
                    }
                    self.match_application(goal, application, false);
                    if application.op.commuted().is_some() {
                        self.match_application(goal, application, true);
                    }
                    self.current.premises.truncate(premises);
                }
            }
            _ => {}
        }
    }

    fn match_variable(&mut self, variable: usize, against: S::Ref, next: Next<S::Ref>) {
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

    fn match_application(&mut self, goal: &Goal<S::Ref>, found: Application<S::Ref>, swapped: bool) {
        let Form::Apply { op, flags, lends, ref operands, .. } = goal.term.form else {
            return self.match_phi(goal, found);
        };
        if !found.flags.contains(flags) {
            return;
        }
        let lent = self.current.lent;
        if lends {
            self.current.lent &= found.flags;
        }
        let inner = |term, at: usize, next| Goal { term, against: found.operands[at], next, ..*goal };
        let (first, next) = (usize::from(swapped), goal.next);
        match (found.op, &operands[..]) {
            (
                Op::ExtractValue(path) | Op::InsertValue(path),
                [values @ .., Term { form: Form::Field(field), .. }],
            ) => {
                self.with_field(*field, path, |this| this.match_all(values, found.operands, next));
            }
            (own, _) if Some(op) != if swapped { own.commuted() } else { Some(own) } => {}
            (Op::Load | Op::Store, _) => {
                let before = self.current.access.replace(found.own);
                if before.is_none_or(|before| self.subject.same(before, found.own)) {
                    self.match_all(operands, found.operands, next);
                }
                self.current.access = before;
            }
            (Op::BitCast, _)
                if !goal.term.is_recast()
                    && self.subject.ty(found.operands[0]).lanes() != found.ty.lanes() => {}
            (Op::Select, [c, a, b]) => {
                let condition = Goal { is_condition: true, ..inner(c, 0, next) };
                self.solve(Some(&inner(b, 2, Some(&inner(a, 1, Some(&condition))))));
            }
            (Op::Call, _) => self.match_all(operands, found.operands, next),
            (_, [a]) => self.solve(Some(&Goal {
                is_condition: goal.is_condition && a.shape == goal.term.shape,
                ..inner(a, 0, next)
            })),
            // The second operand is the likelier to be a constant, and so to fail at once.
            (_, [a, b]) if op != Op::ExtractElement => {
                self.solve(Some(&inner(b, 1 - first, Some(&inner(a, first, next)))))
            }
            _ => self.match_all(operands, found.operands, next),
        }
        self.current.lent = lent;
    }

    fn match_all(&mut self, terms: &[Term], values: &[S::Ref], next: Next<S::Ref>) {
        match (terms, values) {
            ([], []) => self.solve(next),
            ([term, terms @ ..], [against, values @ ..]) => {
                self.match_all(
                    terms,
                    values,
                    Some(&Goal { term, against: *against, is_condition: false, next }),
                );
            }
            _ => {}
        }
    }

    fn match_phi(&mut self, goal: &Goal<S::Ref>, found: Application<S::Ref>) {
        let (alternatives, Some(block)) = (goal.term.operands(), found.block) else { return };
        self.edges_seen = self.edges_seen.max(found.operands.len());
        if let Some(&against) = found.operands.get(self.edge)
            && self.current.phis.is_none_or(|(at, _)| at == block)
        {
            let term = &alternatives[self.alternative.min(alternatives.len() - 1)];
            let before = self.current.phis.replace((block, found.operands.len()));
            self.solve(Some(&Goal { term, against, ..*goal }));
            self.current.phis = before;
        }
    }

    /// Goes on if `field` can stand for `path`.
    fn with_field(&mut self, field: Field, path: Path, then: impl FnOnce(&mut Self)) {
        let Field::Named(name) = field else {
            if matches!(path[..], [number] if field == Field::Number(number)) {
                then(self);
            }
            return;
        };
        let overlaps = |other: &Path| other.starts_with(&path) || path.starts_with(other);
        let is_numbered = |part: &Term| part.form == Form::Field(Field::Number(path[0]));
        let is_free = || {
            !self.current.fields.iter().flatten().any(overlaps)
                && !self.pattern.rewrite.parts().any(is_numbered)
        };
        if self.current.fields[name].map_or_else(is_free, |bound| bound == path) {
            let before = self.current.fields[name].replace(path);
            then(self);
            self.current.fields[name] = before;
        }
    }

    /// Goes on if the goal's term can have this type.
    #[inline]
    fn with_type(&mut self, goal: &Goal<S::Ref>, ty: Type, then: impl FnOnce(&mut Self)) {
        // Most rules work lane by lane, and most of their terms are of a type that was met before.
        if self.pattern.rewrite.shapes.is_empty() && self.current.types[goal.term.sort] == Some(ty) {
            then(self)
        } else {
            self.with_new_type(goal, ty, then)
        }
    }

    #[inline(never)]
    fn with_new_type(&mut self, goal: &Goal<S::Ref>, ty: Type, then: impl FnOnce(&mut Self)) {
        let (&Term { sort, shape, .. }, rewrite, lane) = (goal.term, &self.pattern.rewrite, ty.scalar());
        let fits = match (self.current.types[sort], rewrite.sorts[sort]) {
            (Some(fixed), _) | (None, Sort::Exactly(fixed)) => fixed == lane,
            (None, Sort::Integer) => lane.int_width().is_some(),
            (None, Sort::Float) => lane.float().is_some(),
            (None, Sort::Pointer) => lane.is_ptr(),
            (None, Sort::Aggregate) => lane.is_aggregate(),
            (None, Sort::Any) => !lane.is_token(),
        };
        let slot = rewrite.sorts.len() + shape;
        let lanes = self.current.types.get(slot).copied();
        let has_shape = || match (lanes.flatten(), rewrite.shapes[shape]) {
            (Some(fixed), _) => {
                fixed.lanes() == ty.lanes() || goal.is_condition && !ty.is_vector() && !goal.term.is_recast()
            }
            (None, Shape::Any) => true,
            (None, shape) => ty.is_vector() == (shape == Shape::Vector),
        };
        if !fits || lanes.is_some() && !has_shape() {
            return;
        }
        let before = self.current.types[sort].replace(lane);
        if lanes == Some(None) {
            self.current.types[slot] = Some(ty);
        }
        then(self);
        self.current.types[sort] = before;
        if lanes == Some(None) {
            self.current.types[slot] = None;
        }
    }
}

fn is_literal(number: &Constant, literal: Literal) -> bool {
    match number.as_bits() {
        Some(bits) => literal.bits(number.ty.scalar()) == Some(bits),
        None => literal == Literal::Null && number.is_zero(),
    }
}
