//! The laboratory: measuring eqopt against LLVM, trying rules on real code, and explaining results.

pub mod bisect;
pub mod compare;
pub mod explain;
pub mod graph;
pub mod hunt;
pub mod listing;
pub mod llvm;
mod measure;
pub mod missed;
pub mod opt;
pub mod page;
pub mod profile;
pub mod trial;

pub use measure::{Milliseconds, Size};

use crate::rules::Rule;
use crate::text::unescape;

/// Whether the user means the function that is spelled `name`. The `@`, quotes and escapes are optional.
pub fn is_named(name: &str, wanted: &str) -> bool {
    let bytes = |spelled: &str| unescape(spelled.trim_matches('"'));
    bytes(name) == bytes(wanted.strip_prefix('@').unwrap_or(wanted))
}

/// Where a rule is written, as `file:line`.
pub fn place(rule: &Rule) -> String {
    format!("{}:{}", rule.origin.file, rule.origin.line)
}
