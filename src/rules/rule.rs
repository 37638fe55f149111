//! A rule as it is after reading: shorthands expanded, every term typed.

use std::path::Path;
use std::sync::Arc;
use std::{fmt, iter, slice};

use smallvec::SmallVec;

use crate::ir::{Family, Flags, Int, Op, Text, Type};
use crate::semantics::Scalar;

/// What the name of a `<=>` rule gets for its direction from right to left.
pub const REVERSED: &str = "/reversed";

/// How many fields one rule may give names to. A match has room for each, so it is small.
pub const MAX_FIELDS: usize = 4;

#[derive(Clone, Debug)]
pub struct Rule {
    pub name: Text,
    pub origin: Origin,
    /// The groups that it stands in, besides its file.
    pub groups: Vec<Text>,
    /// `None` for a rule written in Rust.
    pub rewrite: Option<Arc<Rewrite>>,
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
    /// The types of the rule's lanes, which terms name by index. Each is `Exactly` a type or occurs on the left.
    pub sorts: Vec<Sort>,
    /// Its numbers of lanes, likewise. There are none if the rule works lane by lane.
    pub shapes: Vec<Shape>,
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
    /// A struct or an array.
    Aggregate,
    Any,
    Exactly(Type),
}

/// How many lanes a type may have.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Shape {
    Scalar,
    Vector,
    Any,
}

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Term {
    /// An index into `Rewrite::sorts`.
    pub sort: usize,
    /// An index into `Rewrite::shapes`, or 0 if there are none.
    pub shape: usize,
    pub form: Form,
}

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Form {
    /// An index into `Rewrite::variables`.
    Variable(usize),
    Literal(Literal),
    Undef,
    Poison,
    /// `same`: it also takes those flags that it can carry and all the terms that `lends` have.
    /// A `Gep` adds bytes, and a `BitCast` between two shapes may change the number of lanes.
    Apply {
        op: Op,
        flags: Flags,
        same: bool,
        lends: bool,
        operands: Vec<Term>,
    },
    /// A phi with one of these terms on each edge, and the first on some. All the phis of one match are in
    /// one block, and take the term of the same number on an edge, or their only one.
    Phi(Vec<Term>),
    /// On an edge, the phi that is the left side.
    Itself,
    /// The last operand of an `extractvalue` or `insertvalue`.
    Field(Field),
    /// The last operand of a call.
    Callee(Text),
    Builtin(Builtin, Box<Term>),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Field {
    Number(u32),
    /// Any field, at any depth, that overlaps no other in the rule. The number is below [`MAX_FIELDS`].
    Named(usize),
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
    /// How many lanes or fields its operand has.
    Count,
    /// In each lane of its operand, the number of that lane.
    Lane,
    /// Whether no object has the address of null, for pointers of its operand's type.
    NoNull,
    /// A whole condition of a refinement: its operand, a variable, is neither `undef` nor poison.
    NoUndef,
    /// The same, but it may be `undef`.
    NoPoison,
}

impl Builtin {
    pub const NAMES: [(&str, Builtin); 8] = [
        ("zfit", Builtin::ZeroFit),
        ("sfit", Builtin::SignFit),
        ("width", Builtin::Width),
        ("count", Builtin::Count),
        ("lane", Builtin::Lane),
        ("nonull", Builtin::NoNull),
        ("noundef", Builtin::NoUndef),
        ("nopoison", Builtin::NoPoison),
    ];

    /// Whether it looks only at its operand's type.
    pub fn is_of_type(self) -> bool {
        matches!(self, Builtin::Width | Builtin::Count | Builtin::Lane | Builtin::NoNull)
    }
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
            Form::Builtin(builtin, _) if builtin.is_of_type() => true,
            Form::Undef | Form::Poison | Form::Phi(_) | Form::Itself => false,
            Form::Apply { op, .. } if !is_computable(*op) || term.is_recast() => false,
            _ => term.operands().iter().all(|operand| self.is_constant(operand)),
        }
    }

    /// The terms of both sides and of the conditions.
    pub fn parts(&self) -> Parts<'_> {
        let mut pending: SmallVec<_> = self.conditions.iter().rev().collect();
        pending.push(&self.right);
        pending.push(&self.left);
        Parts { pending }
    }

    /// How many kinds of edge its phis tell apart: none if it has no phi.
    pub fn alternatives(&self) -> usize {
        let phis = self.left.parts().filter(|part| matches!(part.form, Form::Phi(_)));
        phis.map(|phi| phi.operands().len()).max().unwrap_or(0)
    }
}

/// Whether conditions, and the constant parts of a right side, can be computed through it.
pub(super) fn is_computable(op: Op) -> bool {
    op.is_lanewise() || matches!(op, Op::Freeze | Op::ExtractElement | Op::ShuffleVector)
}

impl Term {
    pub fn op(&self) -> Option<Op> {
        match self.form {
            Form::Apply { op, .. } => Some(op),
            Form::Phi(_) => Some(Op::Phi),
            _ => None,
        }
    }

    /// Those that are written on its operator.
    pub fn flags(&self) -> Flags {
        if let Form::Apply { flags, .. } = self.form { flags } else { Flags::empty() }
    }

    pub fn is_variable(&self) -> bool {
        matches!(self.form, Form::Variable(_))
    }

    pub fn is_literal(&self) -> bool {
        matches!(self.form, Form::Literal(_))
    }

    /// Whether it is a `bitcast` that may change the number of lanes.
    pub fn is_recast(&self) -> bool {
        self.op() == Some(Op::BitCast) && self.operands()[0].shape != self.shape
    }

    pub fn operands(&self) -> &[Term] {
        match &self.form {
            Form::Apply { operands, .. } | Form::Phi(operands) => operands,
            Form::Builtin(_, operand) => slice::from_ref(operand),
            _ => &[],
        }
    }

    pub fn operands_mut(&mut self) -> &mut [Term] {
        match &mut self.form {
            Form::Apply { operands, .. } | Form::Phi(operands) => operands,
            Form::Builtin(_, operand) => slice::from_mut(operand),
            _ => &mut [],
        }
    }

    /// This term and all those inside it.
    pub fn parts(&self) -> Parts<'_> {
        let mut pending = SmallVec::new();
        pending.push(self);
        Parts { pending }
    }
}

/// Terms, each followed by those inside it, from its last operand to its first.
pub struct Parts<'a> {
    pending: SmallVec<[&'a Term; 16]>,
}

impl<'a> Iterator for Parts<'a> {
    type Item = &'a Term;

    fn next(&mut self) -> Option<&'a Term> {
        let term = self.pending.pop()?;
        for operand in term.operands() {
            self.pending.push(operand);
        }
        Some(term)
    }
}

impl Form {
    /// Whether only a refinement can have it.
    pub fn is_beyond_bits(&self) -> bool {
        match *self {
            Form::Undef | Form::Poison | Form::Apply { op: Op::Freeze, .. } => true,
            Form::Apply { flags, same, .. } => same || !flags.is_empty(),
            _ => false,
        }
    }

    /// Whether poison does not simply pass through it, so that a rule with it is a refinement, however written.
    pub fn has_parts_apart(&self) -> bool {
        matches!(self, Form::Apply { op, .. }
            if matches!(op.family(), Family::Structure | Family::Reduction) || *op == Op::Call)
    }

    /// What messages call it.
    pub fn name(&self) -> &'static str {
        match self {
            Form::Variable(_) => "variable",
            Form::Literal(_) => "literal",
            Form::Undef => "undef",
            Form::Poison => "poison",
            Form::Apply { op: Op::Gep(_), .. } => "ptradd",
            Form::Apply { op, .. } => op.name(),
            Form::Itself => "self",
            Form::Field(_) => "field",
            Form::Callee(_) => "callee",
            Form::Phi(_) => "phi",
            Form::Builtin(builtin, _) => Builtin::NAMES[*builtin as usize].0,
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
