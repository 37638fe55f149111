//! The words of a rule: operators, flags and literals.

use std::ops::RangeInclusive;
use std::slice;

use super::syntax::Syntax;
use super::{Builtin, Literal};
use crate::ir::{Family, Flags, FloatClasses, FloatPredicate, Op, Path, Predicate, Type};

/// What the first word of a list stands for.
#[derive(Clone, Copy, PartialEq)]
pub enum Head {
    Operator(Op),
    Builtin(Builtin),
    Phi,
    Recast,
    Not,
    Neg,
    Pow2,
    Finite,
    Splat,
}

impl Head {
    /// Takes a comparison's predicate off `rest`.
    pub fn read(name: &str, rest: &mut &[Syntax]) -> Result<Head, String> {
        let op = match name {
            "phi" => return Ok(Head::Phi),
            "recast" => return Ok(Head::Recast),
            "not" => return Ok(Head::Not),
            "neg" => return Ok(Head::Neg),
            "finite" => return Ok(Head::Finite),
            "pow2" => return Ok(Head::Pow2),
            "splat" => return Ok(Head::Splat),
            "log2" => Op::Cttz,
            "ptradd" => Op::Gep(Type::int(8)),
            "extractvalue" => Op::ExtractValue(Path::default()),
            "insertvalue" => Op::InsertValue(Path::default()),
            "getelementptr" => {
                return Err("write a `getelementptr` as the bytes that it adds, with `ptradd`".into());
            }
            "is.fpclass" => {
                let classes =
                    rest.split_off_first().and_then(Syntax::word).and_then(FloatClasses::from_names);
                Op::IsFpClass(classes.ok_or("`is.fpclass` must be followed by classes, such as `nan|pinf`")?)
            }
            "icmp" | "fcmp" => {
                let word = rest.split_off_first().and_then(Syntax::word).unwrap_or_default();
                let op = match name {
                    "icmp" => Predicate::from_name(word).map(Op::ICmp),
                    _ => FloatPredicate::from_name(word).map(Op::FCmp),
                };
                op.ok_or_else(|| {
                    format!("`{name}` must be followed by one of its predicates, such as `ult`")
                })?
            }
            _ => match Op::from_name(name).or_else(|| Predicate::from_name(name).map(Op::ICmp)) {
                Some(op) => op,
                None => {
                    let builtin = Builtin::NAMES.iter().find(|known| known.0 == name);
                    let head = builtin.map(|known| Head::Builtin(known.1));
                    return head.ok_or_else(|| format!("`{name}` is not an operator"));
                }
            },
        };
        match op.fields() {
            Some([result, overflow]) => {
                Err(format!("name the fields of `{name}`: `{}` and `{}`", result.name(), overflow.name()))
            }
            None if op.family() < Family::Phi || matches!(op, Op::Load | Op::Store | Op::Call) => {
                Ok(Head::Operator(op))
            }
            None => Err(format!("rules cannot name `{name}`")),
        }
    }

    /// How many operands it takes, a field or a callee among them.
    pub fn arity(self) -> RangeInclusive<usize> {
        match self {
            Head::Operator(Op::Gep(_)) => 2..=usize::MAX,
            Head::Operator(Op::Call) | Head::Phi => 1..=usize::MAX,
            Head::Operator(op @ (Op::ExtractValue(_) | Op::InsertValue(_))) => {
                op.arity() + 1..=op.arity() + 1
            }
            Head::Operator(op) => op.arity()..=op.arity(),
            _ => 1..=1,
        }
    }

    pub fn flags(self) -> Flags {
        match self {
            Head::Operator(op) => op.flags(),
            Head::Neg => Op::Sub.flags(),
            _ => Flags::empty(),
        }
    }
}

pub fn literal(word: &str) -> Option<Literal> {
    match word {
        "null" => Some(Literal::Null),
        "min" => Some(Literal::SignedMin),
        "max" => Some(Literal::SignedMax),
        _ => integer(word).map(Literal::Int).or_else(|| Some(Literal::Float(float(word)?.to_bits()))),
    }
}

/// Takes leading flags off `rest`. A list of flags, as a `for` may supply, stands for its members.
pub fn take_flags(rest: &mut &[Syntax], flags: &mut Flags, same: &mut bool) {
    let flag = |item: &Syntax| match item.word().filter(|word| !word.starts_with(['?', '#']))? {
        "same" => Some((Flags::empty(), true)),
        "edge" => Some((Flags::EDGE, false)),
        word => Some((Flags::from_keyword(word)?, false)),
    };
    while let Some(first) = rest.first() {
        let group = first.list().map_or(slice::from_ref(first), |list| &list.items);
        let found = group.iter().try_fold((*flags, *same), |(flags, same), item| {
            flag(item).map(|(more, also)| (flags | more, same | also))
        });
        let Some(found) = found else { return };
        (*flags, *same) = found;
        *rest = &rest[1..];
    }
}

fn integer(word: &str) -> Option<i128> {
    let hexadecimal = |digits| i128::from_str_radix(digits, 16).ok();
    match word {
        _ if let Some(digits) = word.strip_prefix("0x") => hexadecimal(digits),
        _ if let Some(digits) = word.strip_prefix("-0x") => hexadecimal(digits)?.checked_neg(),
        _ => word.parse().ok(),
    }
}

fn float(word: &str) -> Option<f64> {
    match word {
        "inf" => Some(f64::INFINITY),
        "-inf" => Some(f64::NEG_INFINITY),
        "nan" => Some(f64::from_bits(0x7ff8 << 48)),
        _ => word.parse().ok().filter(|value: &f64| value.is_finite() && word.contains(['.', 'e'])),
    }
}
