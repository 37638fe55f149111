//! Constants, and the opcodes that constant expressions share with instructions.

use std::fmt::{self, Write};
use std::iter::repeat_n;

use super::types::{write_fields, write_type};
use super::{separated, write_number};
use crate::ir::{
    Constant, ConstantExpr, ConstantKind, Context, Family, Flags, Int, Lanes, Op, Type, TypeKind,
};
use crate::text::{float, name};

/// The first version of LLVM that reads `splat`.
const SPLAT: u32 = 18;

/// Without `splat`, a longer vector of equal lanes is written as a shuffle. A type can have billions of
/// lanes, so this only keeps the text small.
const MAX_LISTED_LANES: u32 = 1024;

pub fn write_typed_constant(out: &mut String, cx: &Context, constant: &Constant) -> fmt::Result {
    write_type(out, constant.ty)?;
    out.push(' ');
    write_constant(out, cx, constant)
}

pub fn write_constant(out: &mut String, cx: &Context, constant: &Constant) -> fmt::Result {
    let element = |out: &mut String, element: &Constant| write_typed_constant(out, cx, element);
    match (&constant.kind, cx.resolve(constant.ty).kind()) {
        (&ConstantKind::Bits(bits), &TypeKind::Vector { lanes, element }) => {
            write_splat(out, cx, lanes, element, bits)
        }
        (&ConstantKind::Bits(bits), &TypeKind::Float(format)) => float::write(out, bits, format),
        (ConstantKind::Bits(bits), TypeKind::Int(1)) => write!(out, "{bits}"),
        (ConstantKind::Bits(bits), _) => write_number(out, bits.signed()),
        (ConstantKind::Null, TypeKind::Ptr { .. }) => out.write_str("null"),
        (ConstantKind::Null, TypeKind::Token) => out.write_str("none"),
        (ConstantKind::Null, TypeKind::Int(_)) => out.write_str("0"),
        (ConstantKind::Null, _) => out.write_str("zeroinitializer"),
        (ConstantKind::Undef, _) => out.write_str("undef"),
        (ConstantKind::Poison, _) => out.write_str("poison"),
        (&ConstantKind::Global(global), _) => {
            out.push('@');
            out.write_str(&cx.globals[global].name)
        }
        (ConstantKind::Aggregate(fields), &TypeKind::Struct { packed, .. }) => {
            write_fields(out, packed, fields, element)
        }
        (ConstantKind::Aggregate(elements), _) => {
            out.push(if constant.ty.is_vector() { '<' } else { '[' });
            separated(out, elements.iter(), element)?;
            out.write_char(if constant.ty.is_vector() { '>' } else { ']' })
        }
        (ConstantKind::Bytes(bytes), _) => {
            out.push('c');
            name::quote(out, bytes);
            Ok(())
        }
        (ConstantKind::Expr(expr), _) => write_expression(out, cx, expr, constant.ty),
        (ConstantKind::Other { text, .. }, _) => out.write_str(text),
    }
}

fn write_splat(out: &mut String, cx: &Context, lanes: Lanes, element: Type, bits: Int) -> fmt::Result {
    if bits.is_zero() {
        return out.write_str("zeroinitializer");
    }
    let mut lane = String::new();
    write_typed_constant(&mut lane, cx, &Constant::bits(element, bits))?;
    if cx.dialect.version >= SPLAT {
        write!(out, "splat ({lane})")
    } else if lanes.scalable || lanes.count > MAX_LISTED_LANES {
        let ty = Type::new(TypeKind::Vector { lanes, element });
        let first = format!("{ty} insertelement ({ty} poison, {lane}, i32 0)");
        write!(out, "shufflevector ({first}, {ty} poison, {} zeroinitializer)", ty.with_scalar(Type::int(32)))
    } else {
        out.push('<');
        separated(out, repeat_n(&lane, lanes.count as usize), |out, lane| out.write_str(lane))?;
        out.write_char('>')
    }
}

fn write_expression(out: &mut String, cx: &Context, expr: &ConstantExpr, ty: Type) -> fmt::Result {
    write_opcode(out, expr.op, expr.flags);
    let marked = expr.in_range.as_ref().and_then(|text| text.parse::<usize>().ok());
    if let (Some(range), None) = (&expr.in_range, marked) {
        write!(out, " {range}")?;
    }
    out.push_str(" (");
    if let Op::Gep(source) = expr.op {
        write!(out, "{source}, ")?;
    }
    separated(out, expr.operands.iter().enumerate(), |out, (index, operand)| {
        if marked == Some(index) {
            out.push_str("inrange ");
        }
        write_typed_constant(out, cx, operand)
    })?;
    write_ending(out, expr.op, ty)?;
    out.write_char(')')
}

/// The name of an operator, with its flags and its predicate.
pub fn write_opcode(out: &mut String, op: Op, flags: Flags) {
    out.push_str(op.name());
    write_flags(out, flags);
    match op {
        Op::ICmp(predicate) => out.extend([" ", predicate.name()]),
        Op::FCmp(predicate) => out.extend([" ", predicate.name()]),
        _ => {}
    }
}

pub fn write_flags(out: &mut String, mut flags: Flags) {
    for (keyword, flag) in Flags::KEYWORDS {
        if flags.is_empty() {
            break;
        } else if flags.contains(flag) {
            flags -= flag;
            out.extend([" ", keyword]);
        }
    }
}

/// What follows the operands of a pure operator with a result of type `ty`.
pub fn write_ending(out: &mut String, op: Op, ty: Type) -> fmt::Result {
    match op {
        Op::ExtractValue(path) | Op::InsertValue(path) => {
            path.iter().try_for_each(|index| write!(out, ", {index}"))
        }
        _ if op.family() == Family::Cast => {
            out.push_str(" to ");
            write_type(out, ty)
        }
        _ => Ok(()),
    }
}
