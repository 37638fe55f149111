//! The names of the intrinsics that are operators, such as `llvm.umin.v4i32`.

use std::fmt::Write;

use crate::ir::{Family, Float, FloatClasses, Op, Type};

/// The operator that the function of this name computes. The classes of `is.fpclass` are still to be read.
pub fn operator(name: &str) -> Option<Op> {
    let name = name.strip_prefix("llvm.")?;
    // Recent LLVMs take the name without its types, too.
    named(name).or_else(|| {
        let (stem, _) = name.rsplit_once('.')?;
        named(stem).or_else(|| named(stem.rsplit_once('.')?.0).filter(|op| op.family() == Family::ThreeWay))
    })
}

fn named(name: &str) -> Option<Op> {
    let with_other_names = [Op::FTrunc, Op::IsFpClass(FloatClasses(0))];
    let mut candidates =
        Op::from_name(name).filter(|op| op.is_intrinsic()).into_iter().chain(with_other_names);
    candidates.find(|op| op.intrinsic_name() == name)
}

/// Writes the name of the function that computes `op` between these types.
pub fn mangle(out: &mut String, op: Op, operand: Type, result: Type) {
    _ = write!(out, "llvm.{}", op.intrinsic_name());
    if op.family() == Family::ThreeWay {
        write_suffix(out, result);
    }
    write_suffix(out, operand);
}

fn write_suffix(out: &mut String, ty: Type) {
    out.push('.');
    if let Some(lanes) = ty.lanes() {
        _ = write!(out, "{}v{}", if lanes.scalable { "nx" } else { "" }, lanes.count);
    }
    _ = match ty.float() {
        Some(Float::BFloat) => write!(out, "bf16"),
        Some(Float::DoubleDouble) => write!(out, "ppcf128"),
        Some(float) => write!(out, "f{}", float.width()),
        None => write!(out, "{}", ty.scalar()),
    };
}
