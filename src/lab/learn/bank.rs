//! Short terms over the constants and widths of a draft, with their values at some points.

use rustc_hash::FxHashSet;

use super::draft::{Draft, Point, apply, builtin, distinct_parts, leaf, number};
use crate::ir::{Int, Op};
use crate::rules::{Builtin, Form, Literal, Sort, Term};
use crate::semantics::{Scalar, evaluate};

/// Terms of one sort. Of those with the same values, only the shortest is there.
pub struct Bank {
    sort: usize,
    /// The leaves come first, and then one operator on those.
    pub entries: Vec<Entry>,
    pub leaves: usize,
    operators: Vec<Op>,
    seen: FxHashSet<Vec<Int>>,
}

pub struct Entry {
    pub term: Term,
    /// How hard it is to read.
    pub size: usize,
    /// Whether it names a constant of the draft, rather than literals and widths alone.
    pub is_symbolic: bool,
    /// Its value at each point. The first is the example.
    pub values: Vec<Int>,
}

/// An operator on one or two entries, which is too long to be one itself.
#[derive(Clone, Copy)]
pub struct Compound<'b> {
    op: Op,
    operands: [&'b Entry; 2],
}

const UNARY: [Op; 4] = [Op::Cttz, Op::Ctlz, Op::CtPop, Op::Abs];
/// Of two terms that are equally long, the one with the earlier operator is taken.
const BINARY: [Op; 8] = [Op::Xor, Op::Add, Op::Sub, Op::And, Op::Or, Op::Shl, Op::LShr, Op::AShr];

impl Bank {
    /// Over the constants of the left side. `computed` are further leaves.
    pub fn of_constants(draft: &Draft, sort: usize, points: &[&Point], computed: &[Term]) -> Bank {
        let (rewrite, width) = (&draft.rewrite, |sort: usize| draft.example.types[sort].width());
        let mut bank = Bank::new(sort, operators(draft));
        let is_symbol = |part: &Term| part.is_variable() && rewrite.is_constant(part);
        let (own, others): (Vec<_>, Vec<_>) =
            distinct_parts(&rewrite.left, &is_symbol).into_iter().rev().partition(|part| part.sort == sort);
        let literals =
            [Literal::Int(0), Literal::Int(-1), Literal::Int(1), Literal::SignedMin, Literal::SignedMax];
        for term in own.into_iter().chain(literals.map(|literal| leaf(sort, Form::Literal(literal)))) {
            bank.add_leaf(term, 1, points);
        }
        bank.add_leaf(number(sort, 2), 2, points);
        let own_width = width_of(draft, sort, sort);
        bank.add_leaf(own_width.clone(), 1, points);
        bank.add_leaf(apply(Op::Sub, sort, [own_width, number(sort, 1)]), 2, points);
        for other in others {
            let casts =
                if width(other.sort) < width(sort) { &[Op::ZExt, Op::SExt][..] } else { &[Op::Trunc] };
            casts.iter().for_each(|&cast| bank.add_leaf(apply(cast, sort, [other.clone()]), 2, points));
        }
        for other in free_integers(draft).filter(|&other| other != sort) {
            bank.add_leaf(width_of(draft, other, sort), 2, points);
            if width(other) < width(sort) {
                for edge in [Literal::Int(-1), Literal::SignedMin] {
                    bank.add_leaf(apply(Op::ZExt, sort, [leaf(other, Form::Literal(edge))]), 2, points);
                }
                bank.add_leaf(
                    apply(Op::ZExt, sort, [leaf(other, Form::Literal(Literal::SignedMin))]),
                    2,
                    points,
                );
            }
        }
        for term in computed.iter().filter(|term| term.sort == sort) {
            bank.add_leaf(term.clone(), term.parts().count(), points);
        }
        bank.combine_leaves()
    }

    /// Over the widths alone, as numbers of the sort `sort`.
    pub fn of_widths(draft: &Draft, sort: usize, points: &[&Point]) -> Bank {
        let mut bank = Bank::new(sort, vec![Op::Add, Op::Sub]);
        free_integers(draft).for_each(|other| bank.add_leaf(width_of(draft, other, sort), 1, points));
        bank.entries.iter_mut().for_each(|entry| entry.is_symbolic = true);
        for value in [1, 2, 3, 4, 8, 16, 32, 64] {
            bank.add_leaf(number(sort, value), 1, points);
        }
        bank.combine_leaves()
    }

    fn new(sort: usize, operators: Vec<Op>) -> Bank {
        Bank { sort, entries: Vec::new(), leaves: 0, operators, seen: FxHashSet::default() }
    }

    fn add_leaf(&mut self, term: Term, size: usize, points: &[&Point]) {
        let values: Vec<Int> = points.iter().map(|point| point.bits(&term)).collect();
        if self.seen.insert(values.clone()) {
            self.entries.push(Entry { is_symbolic: names_constant(&term), term, size, values });
        }
    }

    fn combine_leaves(mut self) -> Bank {
        self.leaves = self.entries.len();
        let mut compounds = Vec::new();
        self.each_compound(&self.entries, &mut |compound| compounds.push(compound));
        compounds.sort_by_key(Compound::size);
        let (mut more, mut seen) = (Vec::new(), self.seen.clone());
        for compound in compounds {
            let values: Vec<Int> = (0..self.entries[0].values.len()).map(|at| compound.value(at)).collect();
            if seen.insert(values.clone()) {
                let (term, size) = (compound.term(self.sort), compound.size());
                more.push(Entry { term, size, is_symbolic: compound.is_symbolic(), values });
            }
        }
        self.entries.extend(more);
        self
    }

    /// Visits the terms of two operators, which are too many to keep.
    pub fn each_longer<'b>(&'b self, visit: &mut dyn FnMut(Compound<'b>)) {
        self.each_compound(&self.entries[self.leaves..], visit);
    }

    /// Visits each operator on one of `firsts`, and on a leaf on either side of that.
    fn each_compound<'b>(&'b self, firsts: &'b [Entry], visit: &mut dyn FnMut(Compound<'b>)) {
        for &op in &self.operators {
            let (is_unary, commutes) = (op.arity() == 1, op.commuted().is_some());
            for a in firsts {
                if is_unary {
                    visit(Compound { op, operands: [a, a] });
                    continue;
                }
                for b in &self.entries[..self.leaves] {
                    visit(Compound { op, operands: [a, b] });
                    if !commutes {
                        visit(Compound { op, operands: [b, a] });
                    }
                }
            }
        }
    }
}

impl Compound<'_> {
    pub fn value(&self, point: usize) -> Int {
        let operands = self.operands.map(|entry| entry.values[point]);
        evaluate(self.op, &operands, operands[0].width())
    }

    pub fn size(&self) -> usize {
        let is_rare = !BINARY.contains(&self.op) && self.op != Op::Mul;
        1 + usize::from(is_rare)
            + self.operands[..self.op.arity()].iter().map(|entry| entry.size).sum::<usize>()
    }

    pub fn is_symbolic(&self) -> bool {
        self.operands.iter().any(|entry| entry.is_symbolic)
    }

    pub fn term(&self, sort: usize) -> Term {
        let operands = self.operands[..self.op.arity()].iter().map(|entry| entry.term.clone());
        apply(self.op, sort, operands.collect::<Vec<_>>())
    }
}

/// The sorts of integers whose widths are free.
fn free_integers(draft: &Draft) -> impl Iterator<Item = usize> {
    (0..draft.rewrite.sorts.len()).filter(|&sort| draft.rewrite.sorts[sort] == Sort::Integer)
}

/// Whether constants of this sort are given names.
pub fn is_numeric(draft: &Draft, sort: usize) -> bool {
    matches!(draft.example.types[sort], Scalar::Int(2..))
}

/// The width of the sort `of`, as a number of the sort `sort`.
fn width_of(draft: &Draft, of: usize, sort: usize) -> Term {
    let variables = draft.rewrite.left.parts().filter(|part| part.sort == of && part.is_variable());
    builtin(Builtin::Width, sort, variables.last().cloned().unwrap_or_else(|| number(of, 0)))
}

fn names_constant(term: &Term) -> bool {
    match term.form {
        Form::Variable(_) => true,
        Form::Builtin(..) => false,
        _ => term.operands().iter().any(names_constant),
    }
}

/// Products and quotients are hard to prove things about, so only a rule that has one gets more.
fn operators(draft: &Draft) -> Vec<Op> {
    let has = |test: fn(Op) -> bool| draft.rewrite.parts().any(|part| part.op().is_some_and(test));
    let mut operators = [&BINARY[..], &UNARY, &[Op::UMin, Op::UMax]].concat();
    if has(|op| op == Op::Mul || op.is_division()) {
        operators.extend([Op::Mul, Op::UDiv, Op::URem, Op::SDiv, Op::SRem]);
    }
    let mut own = draft.rewrite.parts().filter_map(Term::op);
    operators.extend(own.find(|op| matches!(op, Op::BitReverse | Op::SMin | Op::SMax)));
    operators
}
