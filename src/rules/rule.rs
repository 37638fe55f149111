//! A rule as it is after reading: shorthands expanded, every term typed.

use std::path::Path;
use std::sync::Arc;
use std::{fmt, iter, slice};

use crate::ir::{Flags, Int, Op, Text, Type};
use crate::semantics::Scalar;

/// What the name of a `<=>` rule gets for its direction from right to left.
pub const REVERSED: &str = "/reversed";

#[derive(Clone, Debug)]
pub struct Rule {
    pub name: Text,
    pub origin: Origin,
    /// The groups that it stands in, besides its file.
    pub groups: Vec<Text>,
    /// `None` for a rule written in Rust.
    pub rewrite: Option<Rewrite>,
    /// Whether its verdict is "proved": by the record if it is built in, and otherwise as it was loaded.
    pub is_proved: bool,
}

#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Origin {
    pub file: Arc<str>,
    pub line: usize,
    /// Whether the file is one that is compiled in, and not just named like one.
    pub is_built_in: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Kind {
    /// `=`: both sides have the same bits under the total operators. It merges classes.
    Identity,
    /// `=>`: the right side may replace an instruction that has the form of the left.
    Refinement,
}

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Rewrite {
    pub kind: Kind,
    pub left: Term,
    pub right: Term,
    /// Terms of type `i1`, under the total operators, that must all be known to be true.
    pub conditions: Vec<Term>,
    pub variables: Vec<Variable>,
    /// The rule's types, which terms name by index. Each is `Exactly` a type or occurs on the left.
    pub sorts: Vec<Sort>,
}

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Variable {
    /// With its `?` or `#`.
    pub name: Text,
    /// `#c`: stands for a constant, which is never `undef` or poison.
    pub constant: bool,
    /// `?x*`: stands for another value on each edge of a phi.
    pub per_edge: bool,
}

/// What the type of a lane may be.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Sort {
    Integer,
    Float,
    Pointer,
    Any,
    Exactly(Type),
}

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Term {
    /// An index into `Rewrite::sorts`.
    pub sort: usize,
    pub form: Form,
}

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Form {
    /// An index into `Rewrite::variables`.
    Variable(usize),
    Literal(Literal),
    Undef,
    Poison,
    /// `same`: it also takes those flags of the left side's root that it can carry.
    Apply {
        op: Op,
        flags: Flags,
        same: bool,
        operands: Vec<Term>,
    },
    /// A phi with this term on each edge. All the phis of one match are in one block.
    Phi(Box<Term>),
    Builtin(Builtin, Box<Term>),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Literal {
    Int(i128),
    SignedMin,
    SignedMax,
    /// The bits of an `f64`.
    Float(u64),
    Null,
}

/// Functions for right sides and conditions.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Builtin {
    /// `zext`, `trunc` or nothing, as the widths need.
    ZeroFit,
    /// `sext`, `trunc` or nothing, as the widths need.
    SignFit,
    /// The width of its operand's type.
    Width,
    /// A whole condition of a refinement: its operand, a variable, is neither `undef` nor poison.
    NoUndef,
}

impl Rule {
    pub fn is_built_in(&self) -> bool {
        self.origin.is_built_in
    }

    /// Its own name, that of the `<=>` rule that it is the way back of, and those of its groups.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let own = iter::once(self.name.as_str()).chain(self.name.strip_suffix(REVERSED));
        own.chain(self.groups.iter().map(Text::as_str))
    }

    /// Whether `name` is the path of its file, or the end of that, with or without `.rules`.
    pub fn is_in_file(&self, name: &str) -> bool {
        let file = Path::new(&*self.origin.file);
        !name.is_empty() && (file.ends_with(name) || file.with_extension("").ends_with(name))
    }
}

impl Rewrite {
    /// Whether `term` is known when the rule applies, and so is computed rather than built.
    pub fn is_constant(&self, term: &Term) -> bool {
        match &term.form {
            Form::Variable(index) => self.variables[*index].constant,
            Form::Builtin(Builtin::Width, _) => true,
            Form::Undef | Form::Poison | Form::Phi(_) => false,
            _ => term.operands().iter().all(|operand| self.is_constant(operand)),
        }
    }
}

impl Term {
    pub fn operands(&self) -> &[Term] {
        match &self.form {
            Form::Apply { operands, .. } => operands,
            Form::Phi(operand) | Form::Builtin(_, operand) => slice::from_ref(operand),
            _ => &[],
        }
    }

    pub(super) fn operands_mut(&mut self) -> &mut [Term] {
        match &mut self.form {
            Form::Apply { operands, .. } => operands,
            Form::Phi(operand) | Form::Builtin(_, operand) => slice::from_mut(operand),
            _ => &mut [],
        }
    }

    /// This term and all those inside it.
    pub fn parts(&self) -> impl Iterator<Item = &Term> {
        let mut pending = vec![self];
        iter::from_fn(move || pending.pop().inspect(|term| pending.extend(term.operands())))
    }
}

impl Form {
    /// Whether only a refinement can have it.
    pub(super) fn is_beyond_bits(&self) -> bool {
        match *self {
            Form::Undef | Form::Poison | Form::Apply { op: Op::Freeze, .. } => true,
            Form::Apply { flags, same, .. } => same || !flags.is_empty(),
            _ => false,
        }
    }

    /// What messages call it.
    pub(super) fn name(&self) -> &'static str {
        match self {
            Form::Variable(_) => "variable",
            Form::Literal(_) => "literal",
            Form::Undef => "undef",
            Form::Poison => "poison",
            Form::Apply { op, .. } => op.name(),
            Form::Phi(_) => "phi",
            Form::Builtin(builtin, _) => ["zfit", "sfit", "width", "noundef"][*builtin as usize],
        }
    }
}

impl fmt::Display for Literal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Literal::Int(value) => write!(f, "{value}"),
            Literal::SignedMin => f.write_str("min"),
            Literal::SignedMax => f.write_str("max"),
            Literal::Float(bits) => write!(f, "{:?}", f64::from_bits(bits)),
            Literal::Null => f.write_str("null"),
        }
    }
}

impl Literal {
    /// Its bits in a lane of `ty`, if it fits that. `null` has none, since a type does not give its width.
    pub fn bits(self, ty: Type) -> Option<Int> {
        self.bits_in(Scalar::of(ty)?)
    }

    /// An integer fits if it is in the signed or the unsigned range, and a float if it is exact.
    pub fn bits_in(self, scalar: Scalar) -> Option<Int> {
        match (self, scalar) {
            (Literal::Int(value), Scalar::Int(width)) => {
                let bits = Int::from_signed(width, value);
                (bits.signed() == value || u128::try_from(value) == Ok(bits.unsigned())).then_some(bits)
            }
            (Literal::SignedMin, Scalar::Int(width)) => Some(Int::signed_min(width)),
            (Literal::SignedMax, Scalar::Int(width)) => Some(Int::signed_max(width)),
            (Literal::Float(bits), Scalar::Float(format)) => format.exactly(f64::from_bits(bits)),
            (Literal::Null, Scalar::Pointer(width)) => Some(Int::zero(width)),
            _ => None,
        }
    }
}
