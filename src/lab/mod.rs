//! The laboratory: measuring eqopt against LLVM, trying rules on real code, and explaining results.

pub mod llvm;
