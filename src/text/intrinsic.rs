//! The names of the intrinsics that are operators, such as `llvm.umin.v4i32`.

use std::fmt::Write;

use crate::ir::{Float, Op, Type};

/// The operator that the function of this name computes.
pub fn operator(name: &str) -> Option<Op> {
    let name = name.strip_prefix("llvm.")?;
    // Recent LLVMs take the name without its type, too.
    named(name).or_else(|| named(name.rsplit_once('.')?.0))
}

fn named(name: &str) -> Option<Op> {
    let op = Op::from_name(name).filter(|op| op.is_intrinsic()).unwrap_or(Op::FTrunc);
    (op.intrinsic_name() == name).then_some(op)
}

/// Writes the name of the function that computes `op` on operands of type `ty`.
pub fn mangle(out: &mut String, op: Op, ty: Type) {
    _ = write!(out, "llvm.{}.", op.intrinsic_name());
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
