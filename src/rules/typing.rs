//! Infers the types of a rule by unification.

use smallvec::SmallVec;

use super::{Field, Form, Shape, Sort, Term};
use crate::ir::{Float, Op, Type, TypeKind};

/// A lane's type or a shape that is being inferred, as an index into [`Types`].
pub type Unknown = usize;

/// What is known of a type.
#[derive(Clone, Copy, PartialEq)]
pub enum Bound {
    Free,
    /// Free too, and `any` if nothing says more.
    Open,
    /// An integer or a pointer.
    Comparable,
    Is(Sort),
    Has(Shape),
}

#[derive(Clone, Copy)]
enum Link {
    Root(Bound),
    SameAs(Unknown),
}

#[derive(Default)]
pub struct Types {
    entries: SmallVec<[Link; 32]>,
    /// The sort of an aggregate, one of its fields, and the sort and shape of that.
    fields: Vec<(Unknown, Field, [Unknown; 2])>,
    /// Whether the terms may differ in their numbers of lanes.
    pub has_shapes: bool,
}

/// Two bounds that no type meets, in words.
pub struct Clash(pub String, pub String);

pub const INTEGER: Bound = Bound::Is(Sort::Integer);
pub const FLOAT: Bound = Bound::Is(Sort::Float);
pub const POINTER: Bound = Bound::Is(Sort::Pointer);

pub const SCALAR: Bound = Bound::Has(Shape::Scalar);
pub const VECTOR: Bound = Bound::Has(Shape::Vector);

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
            (Bound::Open, _) => other != Bound::Free,
            (Bound::Comparable, _) => other == self || INTEGER.covers(other) || other == POINTER,
            (INTEGER, Bound::Is(Sort::Exactly(ty))) => ty.int_width().is_some(),
            (FLOAT, Bound::Is(Sort::Exactly(ty))) => ty.float().is_some(),
            _ => self == other,
        }
    }

    fn describe(self) -> String {
        match self {
            Bound::Free | Bound::Open | Bound::Is(Sort::Any) | Bound::Has(Shape::Any) => "any type".into(),
            SCALAR => "a scalar".into(),
            VECTOR => "a vector".into(),
            Bound::Is(Sort::Aggregate) => "an aggregate".into(),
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
        self.entries.push(Link::Root(bound));
        self.entries.len() - 1
    }

    pub fn find(&self, mut unknown: Unknown) -> (Unknown, Bound) {
        loop {
            match self.entries[unknown] {
                Link::Root(bound) => return (unknown, bound),
                Link::SameAs(other) => unknown = other,
            }
        }
    }

    pub fn require(&mut self, unknown: Unknown, wanted: Bound) -> Result<(), Clash> {
        let (root, known) = self.find(unknown);
        if known.covers(wanted) {
            self.entries[root] = Link::Root(wanted);
        } else if !wanted.covers(known) {
            return Err(Clash(known.describe(), wanted.describe()));
        }
        Ok(())
    }

    pub fn unify(&mut self, a: Unknown, b: Unknown) -> Result<(), Clash> {
        let ((a, _), (b, bound)) = (self.find(a), self.find(b));
        if a != b {
            self.require(a, bound)?;
            self.entries[b] = Link::SameAs(a);
        }
        Ok(())
    }

    pub fn unify_terms(&mut self, a: &Term, b: &Term) -> Result<(), Clash> {
        self.unify(a.sort, b.sort)?;
        self.unify(a.shape, b.shape)
    }

    /// A term of any shape.
    pub fn term(&mut self, form: Form, bound: Bound) -> Term {
        Term { sort: self.fresh(bound), shape: self.fresh(Bound::Free), form }
    }

    /// Gives `unknown` this sort if it is still open.
    pub fn default_to(&mut self, unknown: Unknown, sort: Sort) {
        if let (root, Bound::Free) = self.find(unknown) {
            self.entries[root] = Link::Root(Bound::Is(sort));
        }
    }

    /// The sort and shape of `op` on these operands, of which it has the right number.
    pub fn apply(&mut self, op: Op, operands: &[Term]) -> Result<[Unknown; 2], Clash> {
        if !op.is_lanewise() && !matches!(op, Op::Freeze | Op::Gep(_)) {
            return self.apply_to_whole(op, operands);
        }
        operands.iter().try_for_each(|operand| self.unify(operands[0].shape, operand.shape))?;
        Ok([self.apply_to_lane(op, operands)?, operands[0].shape])
    }

    /// Any type that is made from the whole of these operands.
    pub fn opaque(&mut self, operands: &[Term]) -> Result<[Unknown; 2], Clash> {
        self.has_shapes = true;
        operands.iter().try_for_each(|operand| self.require(operand.sort, Bound::Open))?;
        Ok([self.fresh(Bound::Open), self.fresh(Bound::Free)])
    }

    /// Gives one type to each field that the rule reaches in several places.
    pub fn unify_fields(&mut self) -> Result<(), Clash> {
        let fields = std::mem::take(&mut self.fields);
        // Each round may show that two more aggregates are of one type.
        for _ in 0..fields.len() {
            for (at, (whole, field, ours)) in fields.iter().enumerate() {
                for (other_whole, other, theirs) in &fields[..at] {
                    if field == other && self.find(*whole).0 == self.find(*other_whole).0 {
                        self.unify(ours[0], theirs[0])?;
                        self.unify(ours[1], theirs[1])?;
                    }
                }
            }
        }
        Ok(())
    }

    fn apply_to_whole(&mut self, op: Op, operands: &[Term]) -> Result<[Unknown; 2], Clash> {
        let opaque = self.opaque(operands)?;
        match (op, operands) {
            (Op::ExtractElement, [vector, index]) => {
                self.require_lane(vector, index)?;
                Ok([vector.sort, index.shape])
            }
            (Op::InsertElement, [vector, value, index]) => {
                self.require_lane(vector, index)?;
                self.unify(vector.sort, value.sort)?;
                self.require(value.shape, SCALAR)?;
                Ok([vector.sort, vector.shape])
            }
            (Op::ShuffleVector, [first, second, mask]) => {
                self.unify_terms(first, second)?;
                self.require(first.shape, VECTOR)?;
                self.require(mask.sort, Bound::Is(Sort::Exactly(Type::int(32))))?;
                self.require(mask.shape, VECTOR)?;
                Ok([first.sort, mask.shape])
            }
            (Op::ExtractValue(_), [whole, field]) => {
                self.require_field(whole, field, opaque).map(|()| opaque)
            }
            (Op::InsertValue(_), [whole, value, field]) => {
                self.require_field(whole, field, [value.sort, value.shape])?;
                Ok([whole.sort, whole.shape])
            }
            (Op::Load | Op::Store, [.., address]) => {
                self.require(address.sort, POINTER)?;
                self.require(address.shape, SCALAR)?;
                Ok(opaque)
            }
            (_, [vector]) if op.reduces_by().is_some() => {
                self.require(vector.sort, INTEGER)?;
                self.require(vector.shape, VECTOR)?;
                Ok([vector.sort, self.fresh(SCALAR)])
            }
            _ => Ok(opaque),
        }
    }

    fn require_lane(&mut self, vector: &Term, index: &Term) -> Result<(), Clash> {
        self.require(vector.shape, VECTOR)?;
        self.require(index.sort, INTEGER)?;
        self.require(index.shape, SCALAR)
    }

    fn require_field(&mut self, whole: &Term, field: &Term, ty: [Unknown; 2]) -> Result<(), Clash> {
        if let Form::Field(field) = field.form {
            self.fields.push((whole.sort, field, ty));
        }
        self.require(whole.sort, Bound::Is(Sort::Aggregate))?;
        self.require(whole.shape, SCALAR)
    }

    fn apply_to_lane(&mut self, op: Op, operands: &[Term]) -> Result<Unknown, Clash> {
        use crate::ir::Family::*;
        let (alike, takes, gives) = match (op, op.family()) {
            (_, Integer | IntegerIntrinsic) => (operands, INTEGER, None),
            (_, Float | FloatIntrinsic) => (operands, FLOAT, None),
            (_, ThreeWay) => (operands, INTEGER, Some(INTEGER)),
            (_, Overflow) => (operands, INTEGER, Some(boolean())),
            (Op::ICmp(_), _) => (operands, Bound::Comparable, Some(boolean())),
            (Op::FCmp(_) | Op::IsFpClass(_), _) => (operands, FLOAT, Some(boolean())),
            (Op::Trunc | Op::ZExt | Op::SExt, _) => (operands, INTEGER, Some(INTEGER)),
            (Op::FPTrunc | Op::FPExt, _) => (operands, FLOAT, Some(FLOAT)),
            (Op::FPToUI | Op::FPToSI, _) => (operands, FLOAT, Some(INTEGER)),
            (Op::UIToFP | Op::SIToFP, _) => (operands, INTEGER, Some(FLOAT)),
            (Op::PtrToInt | Op::PtrToAddr, _) => (operands, POINTER, Some(INTEGER)),
            (Op::IntToPtr, _) => (operands, INTEGER, Some(POINTER)),
            (Op::AddrSpaceCast, _) => (operands, POINTER, Some(POINTER)),
            (Op::Gep(_), _) => {
                for offset in &operands[1..] {
                    self.require(offset.sort, INTEGER)?;
                    self.unify(operands[1].sort, offset.sort)?;
                }
                (&operands[..1], POINTER, None)
            }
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
    shape_roots: Vec<Unknown>,
    pub shapes: Vec<Shape>,
}

/// Where a term stands, which decides what becomes of a type that the left side has not shown.
#[derive(Clone, Copy, PartialEq)]
pub enum Position {
    Left,
    Right,
    Condition,
}

impl Numbering<'_> {
    pub fn new(types: &Types) -> Numbering<'_> {
        Numbering {
            types,
            roots: SmallVec::new(),
            sorts: Vec::new(),
            shape_roots: Vec::new(),
            shapes: Vec::new(),
        }
    }

    /// Replaces each unknown in `term` by an index into `sorts` or `shapes`, or names a part whose type is open.
    pub fn settle(&mut self, term: &mut Term, place: Position) -> Result<(), &'static str> {
        let (root, bound) = self.types.find(term.sort);
        term.sort = match self.roots.iter().position(|&known| known == root) {
            Some(index) => index,
            None => {
                let sort = match (bound, &term.form) {
                    (Bound::Is(sort), _) => sort,
                    (Bound::Open, _) | (Bound::Free, Form::Apply { op: Op::BitCast, .. } | Form::Phi(_)) => {
                        Sort::Any
                    }
                    _ => Sort::Integer,
                };
                match (sort, place) {
                    (Sort::Exactly(_), _) | (_, Position::Left) => self.number(root, sort),
                    (Sort::Integer, Position::Condition) => self.number(root, Sort::Exactly(Type::int(32))),
                    _ => return Err(term.form.name()),
                }
            }
        };
        term.shape = self.settle_shape(term.shape, place).ok_or_else(|| term.form.name())?;
        term.operands_mut().iter_mut().try_for_each(|operand| self.settle(operand, place))
    }

    /// What the left side does not show to be a vector is a scalar.
    fn settle_shape(&mut self, unknown: Unknown, place: Position) -> Option<usize> {
        if !self.types.has_shapes {
            return Some(0);
        }
        let (root, bound) = self.types.find(unknown);
        let shape = match (bound, place) {
            _ if let Some(index) = self.shape_roots.iter().position(|&known| known == root) => {
                return Some(index);
            }
            (VECTOR, Position::Left) => Shape::Vector,
            (VECTOR, _) => return None,
            (Bound::Free, Position::Left) => Shape::Any,
            _ => Shape::Scalar,
        };
        self.shape_roots.push(root);
        self.shapes.push(shape);
        Some(self.shapes.len() - 1)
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
