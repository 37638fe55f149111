//! Bit-vector terms, shared and folded as they are built. Only numbers ever reach the solver's input.

use std::cell::RefCell;
use std::ops;

use indexmap::IndexSet;
use rustc_apfloat::Round;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::operator::{DIRECTIONS, Operator};
use crate::ir::{Int, Op};
use crate::semantics::{Bits, Floats, Format};

/// Holds terms. Each follows its operands.
#[derive(Default)]
pub struct Script {
    nodes: RefCell<IndexSet<Node, FxBuildHasher>>,
}

/// A bit vector that depends on unknowns.
#[derive(Clone, Copy)]
pub struct Symbolic<'s> {
    script: &'s Script,
    pub(super) id: usize,
    width: u32,
}

#[derive(PartialEq, Eq, Hash)]
struct Node {
    width: u32,
    operator: Operator,
    operands: SmallVec<[usize; 3]>,
}

impl Script {
    pub fn constant(&self, value: Int) -> Symbolic<'_> {
        self.add(value.width(), Operator::Constant(value), &[])
    }

    /// A new unknown.
    pub fn variable(&self, width: u32) -> Symbolic<'_> {
        let serial = self.nodes.borrow().len();
        self.add(width, Operator::Unknown(serial), &[])
    }

    fn add(&self, width: u32, operator: Operator, operands: &[Symbolic]) -> Symbolic<'_> {
        let mut operands: SmallVec<_> = operands.iter().map(|operand| operand.id).collect();
        if operator.commutes() {
            operands[..2].sort_unstable();
        }
        let id = self.nodes.borrow_mut().insert_full(Node { width, operator, operands }).0;
        Symbolic { script: self, id, width }
    }
}

impl<'s> Symbolic<'s> {
    /// Whether both are the very same term.
    pub fn is_identical(self, other: Symbolic) -> bool {
        self.id == other.id
    }

    pub(super) fn operator(self) -> Operator {
        self.script.nodes.borrow()[self.id].operator
    }

    pub(super) fn operands(self) -> SmallVec<[Self; 3]> {
        self.script.nodes.borrow()[self.id].operands.iter().map(|&id| self.sibling(id)).collect()
    }

    /// The term of this script that has that `id`.
    pub(super) fn sibling(self, id: usize) -> Self {
        Symbolic { id, width: self.script.nodes.borrow()[id].width, ..self }
    }

    /// This term and all those inside it, each after its operands.
    pub(super) fn parts(self) -> Vec<Self> {
        self.parts_with(&[])
    }

    /// Likewise, with those of `others`.
    pub(super) fn parts_with(self, others: &[Symbolic]) -> Vec<Self> {
        let nodes = self.script.nodes.borrow();
        let mut needed = vec![false; nodes.len()];
        others.iter().chain([&self]).for_each(|term| needed[term.id] = true);
        for (id, node) in nodes.iter().enumerate().rev() {
            if needed[id] {
                node.operands.iter().for_each(|&operand| needed[operand] = true);
            }
        }
        (0..nodes.len()).filter(|&id| needed[id]).map(|id| self.sibling(id)).collect()
    }

    /// Builds this term anew from its leaves up, with what `replace` makes of each part.
    pub(super) fn rewritten(self, mut replace: impl FnMut(Self) -> Self) -> Self {
        let mut rebuilt = FxHashMap::<usize, Self>::default();
        for part in self.parts() {
            let operands: SmallVec<[_; 3]> =
                part.operands().iter().map(|operand| rebuilt[&operand.id]).collect();
            let term = if operands.is_empty() { part } else { part.operator().apply(&operands, part.width) };
            rebuilt.insert(part.id, replace(term));
        }
        rebuilt[&self.id]
    }

    /// `operator` on this term and the `others`.
    fn build(self, operator: Operator, others: &[Self], width: u32) -> Self {
        let operands: SmallVec<[_; 3]> = [self].iter().chain(others).copied().collect();
        let values: Option<SmallVec<[_; 3]>> = operands.iter().map(|operand| operand.as_constant()).collect();
        match values {
            Some(values) if width <= Int::MAX_WIDTH && !operator.involves_x87() => {
                self.constant(operator.apply(&values, width))
            }
            _ => self.script.add(width, operator, &operands),
        }
    }

    fn unary(self, operator: Operator) -> Self {
        self.build(operator, &[], self.width)
    }

    fn binary(self, operator: Operator, other: Self) -> Self {
        self.build(operator, &[other], self.width)
    }

    fn test(self, operator: Operator, other: Self) -> Self {
        if self.is_identical(other) {
            return self.truth(operator == Operator::Equals);
        }
        self.build(operator, &[other], 1)
    }

    /// `and` or `or`, told apart by the constant that leaves the other operand as it is.
    fn lattice(self, operator: Operator, other: Self, neutral: Int) -> Self {
        for (a, b) in [(self, other), (other, self)] {
            if a.as_constant() == Some(neutral) || b.as_constant() == Some(!neutral) || a.is_identical(b) {
                return b;
            }
        }
        self.binary(operator, other)
    }

    fn resize(self, width: u32, extension: Operator) -> Self {
        if width == self.width {
            return self;
        }
        self.build(if width < self.width { Operator::Truncate } else { extension }, &[], width)
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident |$a:ident, $b:ident| $term:expr;)*) => {$(
        impl<'s> ops::$trait for Symbolic<'s> {
            type Output = Symbolic<'s>;

            fn $method(self, $b: Self) -> Self {
                let $a = self;
                $term
            }
        }
    )*};
}

operators! {
    Add add |a, b| a.binary(Operator::Add, b);
    Sub sub |a, b| a.binary(Operator::Sub, b);
    Mul mul |a, b| a.binary(Operator::Mul, b);
    BitAnd bitand |a, b| a.lattice(Operator::And, b, Int::all_ones(a.width));
    BitOr bitor |a, b| a.lattice(Operator::Or, b, Int::zero(a.width));
    BitXor bitxor |a, b| a.binary(Operator::Xor, b);
}

impl ops::Not for Symbolic<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.unary(Operator::Not)
    }
}

impl ops::Neg for Symbolic<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.number(0) - self
    }
}

impl Bits for Symbolic<'_> {
    fn width(self) -> u32 {
        self.width
    }

    fn constant(self, value: Int) -> Self {
        self.script.constant(value)
    }

    fn as_constant(self) -> Option<Int> {
        if let Operator::Constant(value) = self.operator() { Some(value) } else { None }
    }

    fn udiv(self, divisor: Self) -> Self {
        self.binary(Operator::UDiv, divisor)
    }

    fn urem(self, divisor: Self) -> Self {
        self.binary(Operator::URem, divisor)
    }

    fn sdiv(self, divisor: Self) -> Self {
        self.binary(Operator::SDiv, divisor)
    }

    fn srem(self, divisor: Self) -> Self {
        self.binary(Operator::SRem, divisor)
    }

    fn shift_left(self, amount: Self) -> Self {
        self.binary(Operator::ShiftLeft, amount)
    }

    fn shift_right(self, amount: Self) -> Self {
        self.binary(Operator::ShiftRight, amount)
    }

    fn shift_right_signed(self, amount: Self) -> Self {
        self.binary(Operator::ShiftRightSigned, amount)
    }

    fn population(self) -> Self {
        self.unary(Operator::Population)
    }

    fn low_zeros(self) -> Self {
        self.unary(Operator::TrailingZeros)
    }

    fn reversed(self) -> Self {
        self.unary(Operator::Reversed)
    }

    fn zext(self, width: u32) -> Self {
        self.resize(width, Operator::ZeroExtend)
    }

    fn sext(self, width: u32) -> Self {
        self.resize(width, Operator::SignExtend)
    }

    fn equals(self, other: Self) -> Self {
        self.test(Operator::Equals, other)
    }

    fn ult(self, other: Self) -> Self {
        self.test(Operator::Ult, other)
    }

    fn slt(self, other: Self) -> Self {
        self.test(Operator::Slt, other)
    }

    fn product_overflows(self, other: Self, signed: bool) -> Self {
        self.build(Operator::ProductOverflows { signed }, &[other], 1)
    }

    fn select(self, then: Self, otherwise: Self) -> Self {
        match self.as_constant() {
            Some(condition) if condition.is_zero() => otherwise,
            None if !then.is_identical(otherwise) => {
                self.build(Operator::Select, &[then, otherwise], then.width)
            }
            _ => then,
        }
    }
}

/// A model may be spurious where x87 or `frem` takes part, since their results are left open.
impl Floats for Symbolic<'_> {
    fn arithmetic(self, op: Op, other: Self, format: Format) -> Self {
        self.binary(Operator::Arithmetic(op, format), other)
    }

    fn multiply_add(self, factor: Self, addend: Self, format: Format) -> Self {
        self.build(Operator::Arithmetic(Op::Fma, format), &[factor, addend], self.width)
    }

    fn square_root(self, format: Format) -> Self {
        self.unary(Operator::Arithmetic(Op::Sqrt, format))
    }

    fn round(self, direction: Round, format: Format) -> Self {
        let index = DIRECTIONS.iter().position(|known| known.0 == direction).expect("all are listed");
        self.unary(Operator::Round(index, format))
    }

    fn convert(self, from: Format, to: Format) -> Self {
        self.build(Operator::Convert { from, to }, &[], to.width())
    }

    fn to_float(self, signed: bool, format: Format) -> Self {
        self.build(Operator::ToFloat { signed, format }, &[], format.width())
    }

    fn to_integer(self, format: Format, signed: bool, width: u32) -> (Self, Self) {
        (
            self.build(Operator::ToInteger { signed, format }, &[], width),
            self.build(Operator::Fits { signed, format, width }, &[], 1),
        )
    }
}
