//! An equality-saturation optimizer for LLVM IR.

mod analysis;
mod domains;
mod edit;
mod egraph;
mod ir;
mod passes;
mod proof;
mod rules;
mod semantics;
mod text;
