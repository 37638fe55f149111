//! As much of an operand as bears on the price of its user.

use crate::ir::{Constant, ConstantKind, Family, Function, Int, Op, Type, Value};

#[derive(Clone, Copy, PartialEq)]
pub struct Operand {
    pub ty: Type,
    pub(super) source: Source,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Source {
    /// Some value in a register.
    Unknown,
    Computed(Op),
    /// An integer, or null.
    Number(Int),
    Global,
    /// A constant that is loaded from a pool.
    Pooled,
    Undefined,
}

impl Operand {
    pub fn of(func: &Function, value: Value) -> Operand {
        // A `freeze` makes no code.
        let source = if func[value].op == Op::Freeze { func.operands(value)[0] } else { value };
        func.constant(value)
            .map_or_else(|| Operand::computed(func.operation(source).0, func[value].ty), Operand::constant)
    }

    pub fn unknown(ty: Type) -> Operand {
        Operand { ty, source: Source::Unknown }
    }

    pub fn computed(op: Op, ty: Type) -> Operand {
        Operand { ty, source: Source::Computed(op) }
    }

    pub fn constant(constant: &Constant) -> Operand {
        let source = match constant.kind {
            _ if constant.is_undef_or_poison() => Source::Undefined,
            _ if !constant.ty.is_vector()
                && let Some(number) = constant.as_int() =>
            {
                Source::Number(number)
            }
            _ if constant.is_zero() => Source::Number(Int::zero(64)),
            ConstantKind::Global(_) | ConstantKind::Expr(_) => Source::Global,
            _ => Source::Pooled,
        };
        Operand { ty: constant.ty, source }
    }

    pub(super) fn number(self) -> Option<Int> {
        if let Source::Number(number) = self.source { Some(number) } else { None }
    }

    /// Whether it is a slot or an offset, which an access takes as its addressing mode.
    pub(super) fn is_address(self) -> bool {
        matches!(self.source, Source::Computed(Op::Gep(_) | Op::Alloca(_)))
    }

    /// Whether it is the outcome of a three-way comparison.
    pub(super) fn is_ordering(self) -> bool {
        matches!(self.source, Source::Computed(Op::UCmp | Op::SCmp))
    }

    /// Whether it is left in the flags.
    pub fn is_comparison(self) -> bool {
        matches!(self.source, Source::Computed(op) if matches!(op.family(), Family::Compare | Family::Overflow))
            && !self.ty.is_vector()
    }
}
