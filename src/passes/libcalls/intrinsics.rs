//! The intrinsics that are no operators, where an argument decides the result.

use crate::ir::{Constant, ConstantKind, Context, Flags, Function, Int, Op, Value};
use crate::semantics::{self, Format};

/// What is known of an intrinsic besides that a poison argument gives poison.
#[derive(Clone, Copy)]
pub enum Kind {
    Plain,
    PointerMask,
    FixedProduct {
        is_signed: bool,
    },
    Power,
    Scaling,
    Reversal,
    /// An operator that is told the rounding mode, and whether its exceptions matter.
    Constrained(Op),
}

/// `name` is that of a function.
pub fn kind(name: &str) -> Option<Kind> {
    let is_type =
        |word: &str| word.contains(|letter: char| letter.is_ascii_digit()) && !word.starts_with(['e', 'l']);
    let words: Vec<&str> = name.strip_prefix("llvm.")?.split('.').take_while(|word| !is_type(word)).collect();
    Some(match words[..] {
        ["sin" | "cos" | "tan" | "exp" | "exp2" | "exp10" | "log" | "log2" | "log10"] => Kind::Plain,
        ["sshl" | "ushl" | "fptosi" | "fptoui", "sat"] => Kind::Plain,
        ["ptrmask"] => Kind::PointerMask,
        [sign @ ("smul" | "umul"), "fix"] | [sign @ ("smul" | "umul"), "fix", "sat"] => {
            Kind::FixedProduct { is_signed: sign == "smul" }
        }
        ["pow" | "powi"] => Kind::Power,
        ["ldexp"] => Kind::Scaling,
        ["vector", "reverse"] => Kind::Reversal,
        ["experimental", "constrained", "trunc"] => Kind::Constrained(Op::FTrunc),
        [
            "experimental",
            "constrained",
            name @ ("fadd" | "fsub" | "fmul" | "fdiv" | "frem" | "fma" | "fmuladd"),
        ]
        | [
            "experimental",
            "constrained",
            name @ ("floor" | "ceil" | "round" | "roundeven" | "rint" | "nearbyint"),
        ] => Kind::Constrained(Op::from_name(name)?),
        _ => return None,
    })
}

pub fn fold(func: &mut Function, cx: &Context, call: Value, kind: Kind) -> Option<Value> {
    let (ty, arguments) = (func[call].ty, func.arguments(call).to_vec());
    let says = |word: &str| {
        let mut kinds = arguments.iter().filter_map(|&argument| Some(&func.constant(argument)?.kind));
        kinds.any(|kind| matches!(kind, ConstantKind::Other { text, .. } if text.contains(word)))
    };
    if matches!(kind, Kind::Constrained(_)) && !says("\"fpexcept.ignore\"") && !says("\"fpexcept.maytrap\"") {
        return None;
    }
    if arguments.iter().any(|&argument| func.constant(argument).is_some_and(Constant::is_poison)) {
        return Some(func.intern(Constant::poison(ty)));
    }
    // An `undef` takes the value that suits.
    let is = |value: Value, number: Option<Int>| {
        let lanes = func.constant(value).map_or(&[][..], Constant::lanes);
        let suits =
            |lane: &Constant| lane.is_undef_or_poison() || number.is_some() && lane.as_bits() == number;
        !lanes.is_empty() && lanes.iter().all(suits)
    };
    let is_number = |value: Value, number: i8| is(value, exactly(func, value, number));
    let again = |value: Value| (func.callee(value) == func.callee(call)).then(|| func.arguments(value));
    let is_exact = ty.float().is_none_or(|float| !cx.permissions(func.global).flushes_denormals(float));
    let result = match (kind, &arguments[..]) {
        (Kind::PointerMask, &[pointer, mask]) => {
            let is_null = func.constant(pointer).is_some_and(Constant::is_zero);
            return (is_null || is_number(mask, -1) || again(pointer).is_some_and(|inner| inner[1] == mask))
                .then_some(pointer);
        }
        (Kind::FixedProduct { .. }, &[a, b, _]) if is_number(a, 0) || is_number(b, 0) => Constant::zero(ty),
        (Kind::FixedProduct { is_signed }, &[a, b, scale]) => {
            let (width, scale) = (ty.int_width()?, func.int(scale)?.unsigned());
            let one = (scale + u128::from(is_signed) < width.into()).then(|| Int::one(width) << scale as u32);
            return [(a, b), (b, a)].into_iter().find(|&(_, factor)| is(factor, one)).map(|(other, _)| other);
        }
        (Kind::Power, &[base, exponent]) if is_number(exponent, 0) || is_number(base, 1) => {
            Constant::bits(ty, exactly(func, base, 1)?)
        }
        (Kind::Power, &[base, exponent]) if is_exact && is_number(exponent, 1) => return Some(base),
        (Kind::Scaling, &[value, exponent]) if is_exact && is_number(exponent, 0) => return Some(value),
        (Kind::Reversal, &[vector]) => return Some(again(vector)?[0]),
        (Kind::Constrained(op), _) if is_exact && says("\"fpexcept.ignore\"") => {
            let is_usual = says("\"round.tonearest\"") || !says("\"round.");
            if !is_usual {
                return None;
            }
            let operands = arguments.get(..op.arity())?;
            return in_default_environment(func, cx, op, operands);
        }
        _ => return None,
    };
    Some(func.intern(result))
}

/// A small whole number in the type of `like`.
fn exactly(func: &Function, like: Value, number: i8) -> Option<Int> {
    match func[like].ty.int_width() {
        Some(width) => {
            Some(Int::from_signed(width, number.into())).filter(|bits| bits.signed() == number.into())
        }
        None => Format::of(func[like].ty.float()?)?.exactly(number.into()),
    }
}

/// What `op` gives where it rounds to nearest and raises nothing, as the plain operator does.
fn in_default_environment(func: &mut Function, cx: &Context, op: Op, operands: &[Value]) -> Option<Value> {
    let (ty, format) = (func[operands[0]].ty, Format::of(func[operands[0]].ty.float()?)?);
    if operands.iter().any(|&operand| func.constant(operand).is_some_and(Constant::is_undef_or_poison)) {
        return Some(func.intern(Constant::bits(ty, format.nan())));
    }
    let neutral = match op {
        Op::FAdd => format.exactly(-0.0),
        Op::FSub => format.exactly(0.0),
        Op::FMul | Op::FDiv => format.exactly(1.0),
        _ => None,
    };
    if neutral.is_some() && func.constant(operands[1]).and_then(Constant::as_bits) == neutral {
        return Some(operands[0]);
    }
    let constants: Vec<&Constant> =
        operands.iter().map(|&operand| func.constant(operand)).collect::<Option<_>>()?;
    let result = semantics::fold(cx, op, Flags::empty(), ty, &constants)?;
    Some(func.intern(result))
}
