//! What a value looks like from outside, as a set that quickly tells which patterns cannot match it.

use crate::ir::{Constant, Op, Type};
use crate::rules::{Form, Literal, Rewrite, Sort, Term};

/// Operators, and traits of constants and types. Some operators share a bit.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
#[repr(Rust, packed(8))]
pub struct Heads(u128);

impl Heads {
    pub const CONSTANT: Heads = Heads(1 << 127);
    pub const ZERO: Heads = Heads(1 << 126);
    pub const ALL_ONES: Heads = Heads(1 << 125);
    pub const UNDEFINED: Heads = Heads(1 << 124);
    pub const BOOL: Heads = Heads(1 << 123);
    pub const POINTER: Heads = Heads(1 << 122);
    /// Of a second operand that is the first again, or of a phi that has one operand besides itself.
    pub const REPEATED: Heads = Heads(1 << 121);
    pub const ANY_CONSTANT: Heads = Heads(Heads::CONSTANT.0 | Heads::ZERO.0 | Heads::ALL_ONES.0);
    pub const ALL: Heads = Heads(u128::MAX);
    /// How many bits lie below the traits, and how many sets those can make.
    pub const OPERATORS: usize = Heads::REPEATED.0.ilog2() as usize;
    pub const TRAIT_SETS: usize = 1 << (128 - Heads::OPERATORS);
    /// The predicates fit between this bit and the traits.
    const FIRST_PREDICATE: usize = 110;

    /// A comparison shares its bit with the one that takes the operands exchanged.
    #[inline]
    pub fn of(op: Op) -> Heads {
        let bit = match op {
            Op::ICmp(predicate) => Heads::FIRST_PREDICATE + predicate.min(predicate.swapped()) as usize,
            _ => op.index() % Heads::FIRST_PREDICATE,
        };
        Heads(1 << bit)
    }

    pub fn of_type(ty: Type) -> Heads {
        match ty.int_width() {
            Some(1) => Heads::BOOL,
            None if ty.scalar().is_ptr() => Heads::POINTER,
            _ => Heads::default(),
        }
    }

    /// A vector that is spelled lane by lane may be uniform but for its undefined lanes.
    pub fn of_constant(constant: &Constant) -> Heads {
        let traits = match constant.as_bits() {
            Some(bits) if bits.is_zero() => Heads::ZERO,
            Some(bits) if bits.is_all_ones() => Heads::ALL_ONES,
            Some(_) => Heads::default(),
            None if constant.is_undef_or_poison() => Heads::UNDEFINED,
            None => Heads::ZERO.with(Heads::ALL_ONES),
        };
        traits.with(Heads::CONSTANT).with(Heads::of_type(constant.ty))
    }

    /// What a value must have to match a term of this rule.
    pub fn of_term(rewrite: &Rewrite, term: &Term) -> Heads {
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

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Its traits, as a number below [`Heads::TRAIT_SETS`].
    pub fn trait_set(self) -> usize {
        (self.0 >> Heads::OPERATORS) as usize
    }

    /// Its operators, as numbers below [`Heads::OPERATORS`].
    pub fn each_operator(self) -> impl Iterator<Item = usize> {
        let mut left = self.operators().0;
        std::iter::from_fn(move || {
            if left == 0 {
                return None;
            }
            let lowest = left.trailing_zeros();
            left &= left - 1;
            Some(lowest as usize)
        })
    }

    /// Only its operators.
    pub fn operators(self) -> Heads {
        Heads(self.0 & (Heads::REPEATED.0 - 1))
    }

    pub fn with(self, other: Heads) -> Heads {
        Heads(self.0 | other.0)
    }

    pub fn common(self, other: Heads) -> Heads {
        Heads(self.0 & other.0)
    }

    pub fn covers(self, other: Heads) -> bool {
        other.0 & !self.0 == 0
    }
}
