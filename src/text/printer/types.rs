//! Types, attributes and metadata: all that prints the same in any function.

use std::fmt::{self, Display, Write};

use super::{separated, write_number};
use crate::ir::{Attribute, Metadata, Type, TypeKind};
use crate::text::float;

impl Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write_type(f, *self)
    }
}

pub fn write_type<W: Write>(out: &mut W, ty: Type) -> fmt::Result {
    match ty.kind() {
        TypeKind::Void => out.write_str("void"),
        TypeKind::Int(width) => {
            out.write_char('i')?;
            write_number(out, *width)
        }
        TypeKind::Float(format) => out.write_str(float::NAMES[*format as usize].1),
        TypeKind::Ptr { space, pointee } => {
            match pointee {
                Some(pointee) => write_type(out, *pointee)?,
                None => out.write_str("ptr")?,
            }
            if *space != 0 {
                write!(out, " addrspace({space})")?;
            }
            if pointee.is_some() { out.write_char('*') } else { Ok(()) }
        }
        TypeKind::Vector { lanes, element } => {
            write!(out, "<{}{} x {element}>", if lanes.scalable { "vscale x " } else { "" }, lanes.count)
        }
        TypeKind::Array { len, element } => write!(out, "[{len} x {element}]"),
        TypeKind::Struct { packed, fields } => {
            write_fields(out, *packed, fields, |out, &ty| write_type(out, ty))
        }
        TypeKind::Named(name) => {
            out.write_char('%')?;
            out.write_str(name)
        }
        TypeKind::Function { result, params, variadic } => {
            write!(out, "{result} (")?;
            separated(out, params, |out, &ty| write_type(out, ty))?;
            close_parameters(out, params.len(), *variadic)
        }
        TypeKind::Token => out.write_str("token"),
        TypeKind::Label => out.write_str("label"),
        TypeKind::Metadata => out.write_str("metadata"),
        TypeKind::Other(text) => out.write_str(text),
    }
}

/// The fields of a struct type or constant, in their brackets.
pub fn write_fields<W: Write, T>(
    out: &mut W,
    packed: bool,
    fields: &[T],
    write: impl FnMut(&mut W, &T) -> fmt::Result,
) -> fmt::Result {
    let space = if fields.is_empty() { "" } else { " " };
    write!(out, "{}{{{space}", if packed { "<" } else { "" })?;
    separated(out, fields, write)?;
    write!(out, "{space}}}{}", if packed { ">" } else { "" })
}

pub fn close_parameters(out: &mut impl Write, count: usize, variadic: bool) -> fmt::Result {
    out.write_str(match (variadic, count) {
        (false, _) => ")",
        (true, 0) => "...)",
        (true, _) => ", ...)",
    })
}

/// Writes each attribute after a space.
pub fn write_attributes<'a>(
    out: &mut String,
    attributes: impl IntoIterator<Item = &'a Attribute>,
) -> fmt::Result {
    attributes.into_iter().try_for_each(|attribute| {
        out.push(' ');
        match attribute {
            Attribute::Word(word) => out.write_str(word),
            Attribute::Align(bytes) => write!(out, "align {bytes}"),
            Attribute::Dereferenceable(bytes) => write!(out, "dereferenceable({bytes})"),
            Attribute::Range(low, high) => {
                write!(out, "range(i{} {}, {})", low.width(), low.signed(), high.signed())
            }
            Attribute::Typed(keyword, ty) => write!(out, "{keyword}({ty})"),
            Attribute::Applied(keyword, arguments) => write!(out, "{keyword}({arguments})"),
            Attribute::Pair(key, None) => write!(out, "\"{key}\""),
            Attribute::Pair(key, Some(value)) => write!(out, "\"{key}\"=\"{value}\""),
            Attribute::Group(id) => write!(out, "#{id}"),
        }
    })
}

pub fn write_metadata(out: &mut String, node: &Metadata) -> fmt::Result {
    match node {
        Metadata::Ref(id) => {
            out.push('!');
            write_number(out, *id)
        }
        Metadata::Tuple(members) => {
            out.push_str("!{");
            separated(out, members.iter(), write_metadata)?;
            out.write_char('}')
        }
        Metadata::String(text) => write!(out, "!\"{text}\""),
        Metadata::Int(int) => write!(out, "i{} {int}", int.width()),
        Metadata::Other(text) => out.write_str(text),
    }
}
