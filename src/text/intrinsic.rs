//! The names of the intrinsics that are operators, such as `llvm.umin.v4i32`.

use std::fmt::Write;

use crate::ir::{Float, Op, Type};

/// The operator that the function of this name computes.
pub fn operator(name: &str) -> Option<Op> {
    let name = name.strip_prefix("llvm.")?;
    // Recent LLVMs take the name without its type, too.
    let op = Op::from_name(name).or_else(|| Op::from_name(name.rsplit_once('.')?.0))?;
    op.is_intrinsic().then_some(op)
}

/// Writes the name of the function that computes `op` on operands of type `ty`.
pub fn mangle(out: &mut String, op: Op, ty: Type) {
    _ = write!(out, "llvm.{}.", op.name());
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
