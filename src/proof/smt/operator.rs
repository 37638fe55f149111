//! The primitives of `semantics`, as data.

use rustc_apfloat::Round;

use crate::ir::{Int, Op};
use crate::semantics::{Floats, Format};

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Operator {
    Constant(Int),
    /// With a serial number.
    Unknown(usize),

    Add,
    Sub,
    Mul,
    UDiv,
    URem,
    SDiv,
    SRem,
    ProductOverflows {
        signed: bool,
    },

    And,
    Or,
    Xor,
    Not,
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
    Population,
    TrailingZeros,
    Reversed,
    Truncate,
    ZeroExtend,
    SignExtend,

    Equals,
    Ult,
    Slt,
    Select,

    /// `fadd`, `fsub`, `fmul`, `fdiv`, `frem`, `fma` or `sqrt`.
    Arithmetic(Op, Format),
    /// With an index into [`DIRECTIONS`].
    Round(usize, Format),
    Convert {
        from: Format,
        to: Format,
    },
    ToFloat {
        signed: bool,
        format: Format,
    },
    ToInteger {
        signed: bool,
        format: Format,
    },
    /// Whether an integer of this width holds the float.
    Fits {
        signed: bool,
        format: Format,
        width: u32,
    },
}

/// Each with its name in SMT-LIB.
pub const DIRECTIONS: [(Round, &str); 5] = [
    (Round::NearestTiesToEven, "RNE"),
    (Round::NearestTiesToAway, "RNA"),
    (Round::TowardPositive, "RTP"),
    (Round::TowardNegative, "RTN"),
    (Round::TowardZero, "RTZ"),
];

impl Operator {
    /// Its result of `width` bits, in any algebra. It must have an operand.
    pub fn apply<B: Floats>(self, operands: &[B], width: u32) -> B {
        use Operator::*;
        let (a, b) = (operands[0], operands[operands.len().min(2) - 1]);
        match self {
            Constant(_) | Unknown(_) => unreachable!("a leaf has no operands"),
            Add => a + b,
            Sub => a - b,
            Mul => a * b,
            UDiv => a.udiv(b),
            URem => a.urem(b),
            SDiv => a.sdiv(b),
            SRem => a.srem(b),
            ProductOverflows { signed } => a.product_overflows(b, signed),
            And => a & b,
            Or => a | b,
            Xor => a ^ b,
            Not => !a,
            ShiftLeft => a.shift_left(b),
            ShiftRight => a.shift_right(b),
            ShiftRightSigned => a.shift_right_signed(b),
            Population => a.population(),
            TrailingZeros => a.low_zeros(),
            Reversed => a.reversed(),
            Truncate | ZeroExtend => a.zext(width),
            SignExtend => a.sext(width),
            Equals => a.equals(b),
            Ult => a.ult(b),
            Slt => a.slt(b),
            Select => a.select(b, operands[2]),
            Arithmetic(Op::Fma, format) => a.multiply_add(b, operands[2], format),
            Arithmetic(Op::Sqrt, format) => a.square_root(format),
            Arithmetic(op, format) => a.arithmetic(op, b, format),
            Round(direction, format) => a.round(DIRECTIONS[direction].0, format),
            Convert { from, to } => a.convert(from, to),
            ToFloat { signed, format } => a.to_float(signed, format),
            ToInteger { signed, format } => a.to_integer(format, signed, width).0,
            Fits { signed, format, width } => a.to_integer(format, signed, width).1,
        }
    }

    /// Whether its first two operands may change places.
    pub fn commutes(self) -> bool {
        use Operator::*;
        matches!(self, Add | Mul | ProductOverflows { .. } | And | Or | Xor | Equals)
            || matches!(self, Arithmetic(Op::FAdd | Op::FMul | Op::Fma, _))
    }

    pub fn is_integer_arithmetic(self) -> bool {
        use Operator::*;
        matches!(self, Add | Sub | Mul | UDiv | URem | SDiv | SRem | ProductOverflows { .. })
    }

    /// The formats of the floats that it takes and gives, if there are any.
    pub fn formats(self) -> Option<[Format; 2]> {
        use Operator::*;
        match self {
            Convert { from, to } => Some([from, to]),
            Arithmetic(_, format)
            | Round(_, format)
            | ToFloat { format, .. }
            | ToInteger { format, .. }
            | Fits { format, .. } => Some([format; 2]),
            _ => None,
        }
    }

    /// x87 has no counterpart in SMT-LIB, and bits that encode no number, so nothing is said of it.
    pub fn involves_x87(self) -> bool {
        self.formats().is_some_and(|formats| formats.contains(&Format::X87))
    }
}
