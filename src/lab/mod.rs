//! The laboratory: measuring eqopt against LLVM, trying rules on real code, and explaining results.

pub mod ablate;
pub mod bisect;
pub mod compare;
mod cut;
pub mod explain;
pub mod graph;
pub mod hunt;
pub mod learn;
pub mod listing;
pub mod llvm;
pub mod machine;
mod measure;
pub mod missed;
pub mod names;
pub mod opt;
pub mod page;
mod pipelines;
pub mod profile;
pub mod statistics;
pub mod trial;

pub use measure::{Milliseconds, Size};
pub use names::is_named;
pub use statistics::{FunctionStatistics, RuleStatistics, Statistics};

use crate::pipeline::FunctionReport;
use crate::rules::Rule;

/// Such as `1 function` or `2 functions`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Where a rule is written, as `file:line`.
pub fn place(rule: &Rule) -> String {
    format!("{}:{}", rule.origin.file, rule.origin.line)
}

/// The rules from the place `first` on that applied in a function, by their places counted from there.
fn applied_rules(report: &FunctionReport, first: usize) -> Vec<usize> {
    let applied = report.record.rules.iter().filter(|(_, record)| record.applied > 0);
    applied.filter_map(|(rule, _)| rule.checked_sub(first)).collect()
}
