//! Regions of arithmetic that can be regrouped: terms over a few leaves, each written in a longer form
//! than it needs. A function comes back to its terms in other blocks and other forms, so that its results
//! have parts in common which no instruction shows, and which a later block may be the first to compute.

use super::{Generator, Ty};
use crate::ir::Op;

/// No term is written with more operators, so that several fit one region of the e-graph.
const MAX_SIZE: usize = 9;

/// Operators that obey the laws of sums and products.
#[derive(Clone, Copy)]
pub struct Algebra {
    plus: Op,
    /// What undoes `plus`.
    minus: Option<Op>,
    times: Op,
    /// Operators that obey fewer laws.
    others: &'static [Op],
}

const RING: Algebra = {
    use Op::*;
    Algebra { plus: Add, minus: Some(Sub), times: Mul, others: &[Shl, Shl, Shl, UDiv, SDiv, URem, LShr, Xor] }
};
const SHIFTS: &[Op] = &[Op::Shl, Op::LShr, Op::AShr, Op::Xor, Op::Add];

const REALS: Algebra =
    Algebra { plus: Op::FAdd, minus: Some(Op::FSub), times: Op::FMul, others: &[Op::FDiv] };

pub const ALGEBRAS: [Algebra; 10] = [
    RING,
    RING,
    RING,
    RING,
    RING,
    Algebra { plus: Op::Xor, minus: Some(Op::Xor), times: Op::And, others: SHIFTS },
    Algebra { plus: Op::Or, minus: None, times: Op::And, others: SHIFTS },
    Algebra { plus: Op::And, minus: None, times: Op::Or, others: SHIFTS },
    Algebra { plus: Op::SMax, minus: None, times: Op::SMin, others: &[Op::Add, Op::UMin, Op::UMax] },
    REALS,
];

impl Algebra {
    pub fn is_real(self) -> bool {
        self.plus == REALS.plus
    }
}

#[derive(Clone)]
pub enum Tree {
    Leaf(String),
    Node(Op, Box<[Tree; 2]>),
}

fn node(op: Op, a: Tree, b: Tree) -> Tree {
    Tree::Node(op, Box::new([a, b]))
}

impl Tree {
    fn size(&self) -> usize {
        match self {
            Tree::Leaf(_) => 0,
            Tree::Node(_, parts) => 1 + parts[0].size() + parts[1].size(),
        }
    }

    fn is_available(&self, pool: &[(Ty, String)]) -> bool {
        match self {
            Tree::Leaf(leaf) => !leaf.starts_with('%') || pool.iter().any(|(_, name)| name == leaf),
            Tree::Node(_, parts) => parts.iter().all(|part| part.is_available(pool)),
        }
    }
}

impl Generator<'_> {
    /// The type of the terms.
    pub(super) fn carrier(&self) -> Ty {
        if self.algebra.is_real() { self.float } else { self.main }
    }

    /// Computes one result of a region.
    pub(super) fn region(&mut self) -> String {
        let mut term = self.compound(2);
        for _ in 0..self.rng.u8(1..4) {
            let longer = self.disguise(term.clone());
            if longer.size() <= MAX_SIZE {
                term = longer;
            }
        }
        self.write_term(&term)
    }

    /// Gives a result a use that keeps it alive.
    pub(super) fn use_region(&mut self) {
        let (ty, result) = (self.carrier(), self.region());
        if ty.bits() <= 128 && self.chance(40) {
            let place = self.pick(&["@shared", "getelementptr (i8, ptr @shared, i64 16)"]);
            self.emit(format_args!("store {ty} {result}, ptr {place}, align 4"));
        } else {
            self.observe(ty, result);
        }
    }

    fn leaf(&mut self) -> Tree {
        let ty = self.carrier();
        let first: Vec<String> = self.pooled(ty).into_iter().take(3).collect();
        Tree::Leaf(match self.rng.u8(..40) {
            0..6 => self.constant(ty),
            6..13 => self.value(ty, 0),
            13 => self.call_for(ty),
            _ => self.pick(&first),
        })
    }

    fn term(&mut self, depth: u32) -> Tree {
        let earlier = self.terms.iter().filter(|term| term.size() <= 3 && term.is_available(&self.pool));
        match self.rng.choice(earlier.collect::<Vec<_>>()).cloned() {
            _ if depth == 0 || self.chance(30) => self.leaf(),
            Some(term) if self.chance(45) => term,
            _ => self.compound(depth),
        }
    }

    fn compound(&mut self, depth: u32) -> Tree {
        let (ty, Algebra { plus, minus, times, others }) = (self.carrier(), self.algebra);
        let other = self.pick(others);
        let op = self.pick(&[plus, plus, plus, minus.unwrap_or(plus), times, times, times, other]);
        let (a, b) = (self.term(depth - 1), self.term(depth - 1));
        let b = if op.is_shift() && self.chance(80) {
            Tree::Leaf(self.constant_below(ty, ty.width()))
        } else if op.is_division() && self.chance(40) {
            node(Op::Or, b, Tree::Leaf(ty.splat(1)))
        } else {
            b
        };
        self.terms.push(node(op, a.clone(), b.clone()));
        node(op, a, b)
    }

    /// Applies one law somewhere in `term`, in the direction that hides its short form.
    fn disguise(&mut self, term: Tree) -> Tree {
        let Algebra { plus, minus, times, .. } = self.algebra;
        let Tree::Node(op, parts) = term else { return self.pad(term) };
        let ([a, b], commutes) = (*parts, op == plus || op == times);
        let (a, b) = if commutes && self.rng.bool() { (b, a) } else { (a, b) };
        let is_sum = |inner| inner == plus || Some(inner) == minus;
        match a {
            Tree::Node(inner, parts)
                if is_sum(inner) && (op == times || op == Op::Shl) && self.chance(80) =>
            {
                let [x, y] = *parts;
                node(inner, node(op, x, b.clone()), node(op, y, b))
            }
            Tree::Node(inner, parts)
                if (commutes && inner == op || is_sum(op) && is_sum(inner)) && self.chance(70) =>
            {
                let [x, y] = *parts;
                node(inner, node(op, x, b), y)
            }
            _ if self.chance(25) => self.pad(node(op, a, b)),
            _ if op.is_shift() || self.rng.bool() => node(op, self.disguise(a), b),
            _ => node(op, a, self.disguise(b)),
        }
    }

    /// Adds to `term` what cancels or is absorbed.
    fn pad(&mut self, term: Tree) -> Tree {
        let (Algebra { plus, minus, times, .. }, extra) = (self.algebra, self.term(1));
        match minus {
            Some(minus) => node(minus, node(plus, extra.clone(), term), extra),
            None => node(plus, node(times, term.clone(), extra), term),
        }
    }

    fn write_term(&mut self, term: &Tree) -> String {
        match term {
            Tree::Leaf(leaf) => leaf.clone(),
            Tree::Node(op, parts) => {
                let operands = [self.write_term(&parts[0]), self.write_term(&parts[1])];
                self.apply(*op, self.carrier(), &operands)
            }
        }
    }
}
