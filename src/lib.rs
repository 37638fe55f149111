//! An equality-saturation optimizer for LLVM IR.
//!
//! Read a [`Module`], give it to an [`Optimizer`], and print the result. An optimizer is made from
//! [`Rules`], [`Costs`] and [`Options`], and can give [`Statistics`] of a run.
//!
//! ```
//! use eqopt::{Module, Optimizer};
//!
//! let module = Module::read(
//!     "define i32 @f(i32 %x, i32 %y) {
//!        %sum = add i32 %x, %y
//!        %rest = sub i32 %sum, %y
//!        ret i32 %rest
//!      }",
//! )?;
//! let optimized = Optimizer::default().optimize(module);
//! assert!(optimized.to_string().contains("ret i32 %x"));
//! # Ok::<(), eqopt::Error>(())
//! ```

#![warn(missing_docs)]

mod analysis;
mod cli;
mod cost;
mod domains;
mod edit;
mod egraph;
mod ir;
mod lab;
mod parallel;
mod passes;
mod pipeline;
mod proof;
mod rules;
mod semantics;
mod text;

#[doc(hidden)]
pub use cli::run_command;
pub use egraph::{Extractor, Level};
pub use glob::Pattern;
pub use lab::{FunctionStatistics, RuleStatistics, Size, Statistics};
pub use pipeline::{Costs, Error, Fault, Module, Optimized, Optimizer, Options, Rules, Schedule};
#[doc(hidden)]
pub use proof::generate;
