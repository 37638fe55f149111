//! Constants. They belong to no function, so globals' initializers and operands are alike.

use std::sync::Arc;

use super::{Flags, Global, Int, Op, Text, Type};

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Constant {
    pub ty: Type,
    pub kind: ConstantKind,
}

/// Each number has one form, so equal numbers are equal constants.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum ConstantKind {
    /// The bits of an integer or float. At a vector type, those of every lane.
    Bits(Int),
    /// `null`, `none`, or `zeroinitializer` at a type that `Bits` cannot hold.
    Null,
    Undef,
    Poison,
    Global(Global),
    /// The fields of a struct, or the elements of an array or vector.
    Aggregate(Arc<[Constant]>),
    /// An array of `i8`, written `c"…"`.
    Bytes(Arc<[u8]>),
    Expr(Arc<ConstantExpr>),
    /// Anything else that may stand as an operand, as spelled: a `blockaddress`, inline assembly,
    /// metadata, an integer wider than 128 bits. `names` holds the globals in it.
    Other {
        text: Arc<str>,
        names: Arc<Vec<Global>>,
    },
}

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct ConstantExpr {
    pub op: Op,
    pub flags: Flags,
    pub operands: Vec<Constant>,
    /// The `inrange(…)` of a `getelementptr` as spelled; before LLVM 19, the index of the marked operand.
    pub in_range: Option<Text>,
}

impl Constant {
    pub fn new(ty: Type, kind: ConstantKind) -> Constant {
        Constant { ty, kind }
    }

    /// An integer or float with these bits, or a vector with them in every lane.
    pub fn bits(ty: Type, bits: Int) -> Constant {
        Constant::new(ty, ConstantKind::Bits(bits))
    }

    pub fn int(value: Int) -> Constant {
        Constant::bits(Type::int(value.width()), value)
    }

    pub fn zero(ty: Type) -> Constant {
        match ty.int_width().or_else(|| Some(ty.float()?.width())) {
            Some(width) => Constant::bits(ty, Int::zero(width)),
            None => Constant::new(ty, ConstantKind::Null),
        }
    }

    pub fn undef(ty: Type) -> Constant {
        Constant::new(ty, ConstantKind::Undef)
    }

    pub fn poison(ty: Type) -> Constant {
        Constant::new(ty, ConstantKind::Poison)
    }

    /// A struct, array or vector. A vector of equal lanes takes its short form.
    pub fn aggregate(ty: Type, elements: Vec<Constant>) -> Constant {
        use ConstantKind::{Bits, Null, Poison, Undef};
        match &elements[..] {
            [first, rest @ ..]
                if ty.is_vector()
                    && matches!(first.kind, Bits(_) | Null | Undef | Poison)
                    && rest.iter().all(|lane| lane == first) =>
            {
                Constant::new(ty, first.kind.clone())
            }
            _ => Constant::new(ty, ConstantKind::Aggregate(elements.into())),
        }
    }

    pub fn as_bits(&self) -> Option<Int> {
        match self.kind {
            ConstantKind::Bits(bits) => Some(bits),
            _ => None,
        }
    }

    /// The value of an integer, or of every lane of an integer vector.
    pub fn as_int(&self) -> Option<Int> {
        if self.ty.float().is_none() { self.as_bits() } else { None }
    }

    pub fn is_zero(&self) -> bool {
        self.kind == ConstantKind::Null || self.as_bits().is_some_and(Int::is_zero)
    }

    pub fn is_poison(&self) -> bool {
        self.kind == ConstantKind::Poison
    }

    pub fn is_undef_or_poison(&self) -> bool {
        matches!(self.kind, ConstantKind::Undef | ConstantKind::Poison)
    }

    /// Whether two uses of it may see different values.
    pub fn holds_undef(&self) -> bool {
        self.contains(&mut |part| part.kind == ConstantKind::Undef)
    }

    /// The lane, field or element at `index`, whose type is `ty`.
    pub fn element(&self, index: usize, ty: Type) -> Option<Constant> {
        use ConstantKind::*;
        match &self.kind {
            Null => Some(Constant::zero(ty)),
            Bits(_) | Undef | Poison => Some(Constant::new(ty, self.kind.clone())),
            Aggregate(elements) => elements.get(index).cloned(),
            Bytes(bytes) => bytes.get(index).map(|&byte| Constant::int(Int::new(8, byte.into()))),
            Global(_) | Expr(_) | Other { .. } => None,
        }
    }

    /// The lanes of a vector that spells them out. Any other constant is its own one lane.
    pub fn lanes(&self) -> &[Constant] {
        if let ConstantKind::Aggregate(lanes) = &self.kind { lanes } else { std::slice::from_ref(self) }
    }

    /// The constants directly inside this one, the operands of an expression too.
    pub fn parts(&self) -> &[Constant] {
        match &self.kind {
            ConstantKind::Aggregate(elements) => elements,
            ConstantKind::Expr(expr) => &expr.operands,
            _ => &[],
        }
    }

    /// Whether this constant, or one anywhere inside it, passes `test`. The reader bounds the nesting.
    pub fn contains(&self, test: &mut impl FnMut(&Constant) -> bool) -> bool {
        test(self) || self.parts().iter().any(|part| part.contains(test))
    }
}
