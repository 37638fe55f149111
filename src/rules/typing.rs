//! Infers the types of a rule by unification.

use smallvec::SmallVec;

use super::{Form, Sort, Term};
use crate::ir::{Float, Op, Type, TypeKind};

/// A type that is being inferred, as an index into [`Types`].
pub type Unknown = usize;

/// What is known of a type.
#[derive(Clone, Copy, PartialEq)]
pub enum Bound {
    Free,
    /// An integer or a pointer.
    Comparable,
    Is(Sort),
}

#[derive(Clone, Copy)]
enum Entry {
    Root(Bound),
    SameAs(Unknown),
}

#[derive(Default)]
pub struct Types(SmallVec<[Entry; 16]>);

/// Two bounds that no type meets, in words.
pub struct Clash(pub String, pub String);

pub const INTEGER: Bound = Bound::Is(Sort::Integer);
pub const FLOAT: Bound = Bound::Is(Sort::Float);
pub const POINTER: Bound = Bound::Is(Sort::Pointer);

pub fn boolean() -> Bound {
    Bound::Is(Sort::Exactly(Type::bool()))
}

/// The sort that a suffix such as `i8` or `fp` names.
pub fn sort_named(name: &str) -> Option<Sort> {
    let float = |float| Some(Sort::Exactly(Type::new(TypeKind::Float(float))));
    match name {
        "int" => Some(Sort::Integer),
        "fp" => Some(Sort::Float),
        "ptr" => Some(Sort::Pointer),
        "any" => Some(Sort::Any),
        "half" => float(Float::Half),
        "bfloat" => float(Float::BFloat),
        "float" => float(Float::Single),
        "double" => float(Float::Double),
        "x86_fp80" => float(Float::X87),
        "fp128" => float(Float::Quad),
        _ => {
            let width = name.strip_prefix('i')?.parse().ok().filter(|width| (1..=128).contains(width))?;
            Some(Sort::Exactly(Type::int(width)))
        }
    }
}

impl Bound {
    /// Whether every type within `other` is within this. `any` is a promise to cover all types, so
    /// nothing narrows it.
    fn covers(self, other: Bound) -> bool {
        match (self, other) {
            (Bound::Free, _) => true,
            (Bound::Comparable, _) => other == self || INTEGER.covers(other) || other == POINTER,
            (INTEGER, Bound::Is(Sort::Exactly(ty))) => ty.int_width().is_some(),
            (FLOAT, Bound::Is(Sort::Exactly(ty))) => ty.float().is_some(),
            _ => self == other,
        }
    }

    fn describe(self) -> String {
        match self {
            Bound::Free | Bound::Is(Sort::Any) => "any type".into(),
            Bound::Comparable => "an integer or a pointer".into(),
            INTEGER => "an integer".into(),
            FLOAT => "a float".into(),
            POINTER => "a pointer".into(),
            Bound::Is(Sort::Exactly(ty)) => {
                crate::semantics::Scalar::of(ty).map_or_else(String::new, |scalar| scalar.to_string())
            }
        }
    }
}

impl Types {
    pub fn fresh(&mut self, bound: Bound) -> Unknown {
        self.0.push(Entry::Root(bound));
        self.0.len() - 1
    }

    pub fn find(&self, mut unknown: Unknown) -> (Unknown, Bound) {
        loop {
            match self.0[unknown] {
                Entry::Root(bound) => return (unknown, bound),
                Entry::SameAs(other) => unknown = other,
            }
        }
    }

    pub fn require(&mut self, unknown: Unknown, wanted: Bound) -> Result<(), Clash> {
        let (root, known) = self.find(unknown);
        if known.covers(wanted) {
            self.0[root] = Entry::Root(wanted);
        } else if !wanted.covers(known) {
            return Err(Clash(known.describe(), wanted.describe()));
        }
        Ok(())
    }

    pub fn unify(&mut self, a: Unknown, b: Unknown) -> Result<(), Clash> {
        let ((a, _), (b, bound)) = (self.find(a), self.find(b));
        if a != b {
            self.require(a, bound)?;
            self.0[b] = Entry::SameAs(a);
        }
        Ok(())
    }

    /// Gives `unknown` this sort if it is still open.
    pub fn default_to(&mut self, unknown: Unknown, sort: Sort) {
        if let (root, Bound::Free) = self.find(unknown) {
            self.0[root] = Entry::Root(Bound::Is(sort));
        }
    }

    /// The type of `op` on these operands, of which it has the right number.
    pub fn apply(&mut self, op: Op, operands: &[Term]) -> Result<Unknown, Clash> {
        use crate::ir::Family::*;
        let (alike, takes, gives) = match (op, op.family()) {
            (_, Integer | IntegerIntrinsic) => (operands, INTEGER, None),
            (_, Float | FloatIntrinsic) => (operands, FLOAT, None),
            (_, ThreeWay) => (operands, INTEGER, Some(INTEGER)),
            (_, Overflow) => (operands, INTEGER, Some(boolean())),
            (Op::ICmp(_), _) => (operands, Bound::Comparable, Some(boolean())),
            (Op::FCmp(_), _) => (operands, FLOAT, Some(boolean())),
            (Op::Trunc | Op::ZExt | Op::SExt, _) => (operands, INTEGER, Some(INTEGER)),
            (Op::FPTrunc | Op::FPExt, _) => (operands, FLOAT, Some(FLOAT)),
            (Op::FPToUI | Op::FPToSI, _) => (operands, FLOAT, Some(INTEGER)),
            (Op::UIToFP | Op::SIToFP, _) => (operands, INTEGER, Some(FLOAT)),
            (Op::PtrToInt | Op::PtrToAddr, _) => (operands, POINTER, Some(INTEGER)),
            (Op::IntToPtr, _) => (operands, INTEGER, Some(POINTER)),
            (Op::BitCast, _) => (operands, Bound::Free, Some(Bound::Free)),
            (Op::Select, _) => {
                self.require(operands[0].sort, boolean())?;
                (&operands[1..], Bound::Free, None)
            }
            _ => (operands, Bound::Free, None),
        };
        for operand in alike {
            self.require(operand.sort, takes)?;
            self.unify(alike[0].sort, operand.sort)?;
        }
        Ok(gives.map_or(alike[0].sort, |bound| self.fresh(bound)))
    }
}

/// Numbers the inferred types, in the order in which terms are settled.
pub struct Numbering<'a> {
    types: &'a Types,
    roots: SmallVec<[Unknown; 4]>,
    pub sorts: Vec<Sort>,
}

/// Where a term stands, which decides what becomes of a type that the left side has not shown.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Left,
    Right,
    Condition,
}

impl Numbering<'_> {
    pub fn new(types: &Types) -> Numbering<'_> {
        Numbering { types, roots: SmallVec::new(), sorts: Vec::new() }
    }

    /// Replaces each unknown in `term` by an index into `sorts`, or names a part whose type is open.
    pub fn settle(&mut self, term: &mut Term, place: Place) -> Result<(), &'static str> {
        let (root, bound) = self.types.find(term.sort);
        term.sort = match self.roots.iter().position(|&known| known == root) {
            Some(index) => index,
            None => {
                let sort = match (bound, &term.form) {
                    (Bound::Is(sort), _) => sort,
                    (Bound::Free, Form::Apply { op: Op::BitCast, .. } | Form::Phi(_)) => Sort::Any,
                    _ => Sort::Integer,
                };
                match (sort, place) {
                    (Sort::Exactly(_), _) | (_, Place::Left) => self.number(root, sort),
                    (Sort::Integer, Place::Condition) => self.number(root, Sort::Exactly(Type::int(32))),
                    _ => return Err(term.form.name()),
                }
            }
        };
        term.operands_mut().iter_mut().try_for_each(|operand| self.settle(operand, place))
    }

    fn number(&mut self, root: Unknown, sort: Sort) -> usize {
        let exact = self.sorts.iter().position(|&known| known == sort && matches!(sort, Sort::Exactly(_)));
        exact.unwrap_or_else(|| {
            self.roots.push(root);
            self.sorts.push(sort);
            self.sorts.len() - 1
        })
    }
}
