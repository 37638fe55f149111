//! Reads a tree of instructions as a polynomial: a chain of `plus`, whose terms are chains of `times`.
//!
//! What only the tree uses is *private*: it dies if the tree is rebuilt.

use smallvec::{SmallVec, smallvec};

use super::recipe::{Monomial, Operand};
use crate::analysis::address;
use crate::egraph::linear::{Combination, Ring};
use crate::egraph::scope::{Order, Scope};
use crate::ir::{Constant, Flags, Function, Int, Op, Type, Value, Work};
use crate::semantics::Format;

/// What lets arithmetic on floats be regrouped.
pub const LICENCE: Flags = Flags::REASSOC.union(Flags::NSZ);

pub struct Reader<'a> {
    pub func: &'a Function,
    pub scope: Scope<'a>,
    pub ring: Ring,
    pub ty: Type,
    /// An instruction of the ring, or an equality, which is read as the difference of its sides.
    pub root: Value,
    /// The most instructions that are opened.
    pub limit: usize,
    /// Whether two integers have no bit in common.
    pub are_disjoint: &'a mut dyn FnMut(Value, Value) -> bool,
}

/// How far to read.
#[derive(Clone, Copy)]
pub enum Opening {
    /// The private sums, and so many shared ones.
    Sums(usize),
    /// The private sums, and the private products in them.
    Products,
}

#[derive(Default)]
pub struct Polynomial {
    /// Those from outer loops come first, so that what is invariant is combined first.
    pub terms: Vec<Monomial>,
    /// The instructions that were opened.
    pub private: SmallVec<[Value; 8]>,
    pub shared: SmallVec<[Value; 8]>,
    /// The terms that are private, and could be opened as products.
    pub products: SmallVec<[Value; 8]>,
    /// Whether a term is a sum that was left closed because others use it.
    pub has_shared_sum: bool,
    /// How many summands were collected into others, or cancelled.
    pub collected: usize,
}

type Part = (Order, Operand);

impl Reader<'_> {
    /// `None` if a coefficient is beyond the ring's reach.
    pub fn polynomial(&mut self, opening: Opening) -> Option<Polynomial> {
        let Reader { func, scope, ring, root, .. } = *self;
        let (mut read, mut summands) = (Polynomial::default(), 1);
        let sum = ring.flatten([(self.part(root), ring.one)], |&(_, part), uses| {
            let value = self.openable(part, &read)?;
            let is_private = value == root
                || uses == func.use_count(value)
                    && !read.shared.iter().any(|&user| func.operands(user).contains(&value));
            if !is_private && !matches!(opening, Opening::Sums(most) if read.shared.len() < most) {
                read.has_shared_sum |= continues(func, ring.plus, value);
                return None;
            }
            let Some(parts) = self.summands(value) else {
                if is_private && is_product(func, ring, value) {
                    read.products.push(value);
                }
                return None;
            };
            summands = summands + parts.len() - 1;
            if is_private { &mut read.private } else { &mut read.shared }.push(value);
            Some(parts)
        })?;
        func.work().spend(Work::QUERY * summands);
        let mut monomials = Vec::with_capacity(sum.len());
        for ((order, part), mut coefficient) in sum {
            let mut factors = smallvec![((order, part), Ring::integers().one)];
            if let (Operand::Value(value), Opening::Products) = (part, opening)
                && read.products.contains(&value)
            {
                factors = self.product(value, &mut read)?;
            }
            let mut monomial = SmallVec::<[_; 2]>::new();
            for ((order, factor), exponent) in factors {
                let exponent = if matches!(ring.times, Op::Mul | Op::FMul) { exponent.unsigned() } else { 1 };
                if let Operand::Value(value) = factor {
                    monomial.push((scope.depth(func, value), order, value, exponent));
                } else if let Operand::Number(number) = factor {
                    coefficient = ring.multiply(coefficient, ring.power(number, exponent)?)?;
                }
            }
            monomial.sort_unstable_by(|a, b| b.cmp(a));
            monomials.push((monomial, coefficient));
        }
        for (monomial, coefficient) in ring.flatten(monomials, |_, _| None)?.into_iter().rev() {
            let factors = monomial.into_iter().rev().map(|(.., value, power)| (Operand::Value(value), power));
            read.terms.push(Monomial { coefficient, factors: factors.collect() });
        }
        read.collected = summands - read.terms.len();
        Some(read)
    }

    /// The factors of a private product, with their exponents.
    fn product(&self, whole: Value, read: &mut Polynomial) -> Option<Combination<Part>> {
        let exponents = Ring::integers();
        exponents.flatten([(self.part(whole), exponents.one)], |&(_, part), uses| {
            let value = self.openable(part, read)?;
            if value != whole && uses != self.func.use_count(value) {
                return None;
            }
            let factors = self.factors(value)?;
            read.private.push(value);
            Some(factors.into_iter().map(|factor| (factor, exponents.one)).collect())
        })
    }

    /// Two uses of `undef` are no like terms, and an index of another width is extended as a whole.
    fn openable(&self, part: Operand, read: &Polynomial) -> Option<Value> {
        let (func, Operand::Value(value)) = (self.func, part) else { return None };
        let is_undef = |&operand: &Value| func.constant(operand).is_some_and(Constant::holds_undef);
        let is_open = func[value].op.is_pure()
            && (value == self.root || func[value].ty == self.ty || func[value].ty.is_ptr())
            && read.private.len() < self.limit
            && !func.operands(value).iter().any(is_undef);
        is_open.then_some(value)
    }

    /// `value` as a combination of its operands.
    fn summands(&mut self, value: Value) -> Option<Combination<Part>> {
        let Reader { func, ring, root, .. } = *self;
        let (op, (a, b)) = (operator(func, value), sides(func, value)?);
        let is_sum = continues(func, ring.plus, value) || value == root && matches!(op, Op::ICmp(_));
        if !is_sum {
            return None;
        }
        let (first, second, one, minus_one) = (self.part(a), self.part(b), ring.one, ring.opposite(ring.one));
        let mut parts: Combination<Part> = match (ring.plus, op) {
            _ if op == ring.plus => smallvec![(first, one), (second, one)],
            _ if op == ring.times && self.number(b).is_some() => smallvec![(first, self.number(b)?)],
            _ if op == ring.times => smallvec![(second, self.number(a)?)],
            (_, Op::Sub | Op::FSub | Op::ICmp(_)) => smallvec![(first, one), (second, minus_one)],
            (_, Op::FNeg) => smallvec![(first, minus_one)],
            (_, Op::Shl) => smallvec![(first, one << func.int(b)?.shift_amount())],
            (_, Op::Xor) => smallvec![(first, minus_one), (second, one)],
            (_, Op::Or) if (self.are_disjoint)(a, b) => smallvec![(first, one), (second, one)],
            (Op::Xor, Op::Or) => smallvec![(first, !func.int(b)?), (second, one)],
            (_, Op::PtrToInt | Op::BitCast)
                if func[a].ty.is_ptr() && self.scope.cx.address_width(func[a].ty) == Some(one.width()) =>
            {
                smallvec![(first, one)]
            }
            (_, Op::Gep(source)) => {
                let indices = &func.operands(value)[1..];
                let numbers = indices.iter().map(|&index| func.int(index));
                let (offset, strides) = address::offsets(self.scope.cx, source, numbers, one.width())?;
                let mut parts = smallvec![(first, one), (constant(offset), one)] as Combination<Part>;
                for (at, stride) in strides {
                    func[indices[at]].ty.int_width()?;
                    parts.push((self.part(indices[at]), Int::new(one.width(), stride.into())));
                }
                parts
            }
            _ => return None,
        };
        // Either zero of a float adds nothing, under `nsz`.
        let is_zero =
            |number| number == ring.zero || ring.plus == Op::FAdd && ring.opposite(number) == ring.zero;
        parts.retain(|&mut ((_, part), _)| !matches!(part, Operand::Number(number) if is_zero(number)));
        Some(parts)
    }

    /// `value` as a product of two.
    fn factors(&self, value: Value) -> Option<[Part; 2]> {
        let (func, ring, (a, b)) = (self.func, self.ring, sides(self.func, value)?);
        is_product(func, ring, value).then_some(match func[value].op {
            Op::Shl => [self.part(a), constant(ring.one << func.int(b)?.shift_amount())],
            Op::Sub | Op::FNeg => [self.part(b), constant(ring.opposite(ring.one))],
            _ => [self.part(a), self.part(b)],
        })
    }

    fn part(&self, value: Value) -> Part {
        self.number(value)
            .map_or_else(|| (self.scope.order(self.func, value), Operand::Value(value)), constant)
    }

    fn number(&self, value: Value) -> Option<Int> {
        let constant = self.func.constant(value)?;
        match constant.ty.float() {
            Some(float) => {
                constant.as_bits().filter(|&bits| Format::of(float).is_some_and(|it| it.is_canonical(bits)))
            }
            None if constant.ty.is_ptr() => constant.is_zero().then_some(self.ring.zero),
            None => constant.as_int(),
        }
    }
}

/// An `or` with a constant continues a chain of `and` as a summand, and never as a factor. So does its dual.
fn is_product(func: &Function, ring: Ring, value: Value) -> bool {
    match ring.times {
        Op::And | Op::Or => operator(func, value) == ring.times,
        times => continues(func, times, value),
    }
}

fn constant(number: Int) -> Part {
    (Order::default(), Operand::Number(number))
}

/// A quick test, by form alone, of whether `value` may continue a chain of `chain`.
pub fn continues(func: &Function, chain: Op, value: Value) -> bool {
    let (op, operands) = (operator(func, value), func.operands(value));
    let has_number =
        || operands.iter().any(|&operand| func.constant(operand).is_some_and(|it| it.as_bits().is_some()));
    match (chain, op) {
        (Op::FAdd | Op::FMul, Op::FNeg) => true,
        (Op::FAdd | Op::FMul, _) if !func[value].flags.contains(LICENCE) => false,
        _ if op == chain => true,
        (Op::Add, Op::Sub | Op::Or | Op::PtrToInt) | (Op::FAdd, Op::FSub) => true,
        (Op::Add, Op::Gep(_) | Op::BitCast) => func[value].ty.is_ptr(),
        (Op::Add, Op::Xor) => func.int(operands[1]).is_some_and(Int::is_all_ones),
        (Op::Mul, Op::Sub) => func.int(operands[0]).is_some_and(Int::is_zero),
        (Op::Add | Op::Mul, Op::Shl) | (Op::Xor, Op::Or) => func.int(operands[1]).is_some(),
        (Op::Add, Op::Mul) | (Op::FAdd, Op::FMul) => has_number(),
        (Op::Xor | Op::Or, Op::And) | (Op::And, Op::Or) => func[value].op == op && has_number(),
        _ => false,
    }
}

/// A select that is a logical `and` or `or` counts as that.
pub fn operator(func: &Function, value: Value) -> Op {
    if func[value].op == Op::Select { logical(func, value).unwrap_or(Op::Select) } else { func[value].op }
}

/// The first and the last operand of [`operator`].
fn sides(func: &Function, value: Value) -> Option<(Value, Value)> {
    match *func.operands(value) {
        [condition, yes, _] if operator(func, value) == Op::And => Some((condition, yes)),
        ref operands => Some((*operands.first()?, *operands.last()?)),
    }
}

/// `And` or `Or`, if this select is that operation on its condition and one arm.
pub fn logical(func: &Function, select: Value) -> Option<Op> {
    let &[condition, yes, no] = func.operands(select) else { return None };
    match (func.int(yes), func.int(no)) {
        _ if func[condition].ty != func[select].ty => None,
        (_, Some(no)) if no.is_zero() => Some(Op::And),
        (Some(yes), _) if yes.is_one() => Some(Op::Or),
        _ => None,
    }
}
