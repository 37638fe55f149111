//! The rule language: reading, typing and linting. `docs/rules.md` is its manual.

mod built_in;
mod duplicates;
mod expand;
mod lint;
mod parse;
mod reader;
mod rule;
mod syntax;
mod terms;
#[cfg(test)]
mod tests;
mod typing;
mod words;

pub use built_in::{built_in, built_in_groups, resolve};
pub use duplicates::check_distinct;
pub use reader::read;
pub use rule::{
    Builtin, Field, Form, Kind, Literal, MAX_FIELDS, Origin, REVERSED, Rewrite, Rule, Shape, Sort, Term,
    Variable,
};

/// A mistake in a file of rules.
#[derive(Clone, PartialEq, Eq, Debug, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct RuleError {
    pub line: usize,
    pub message: String,
}

impl RuleError {
    pub fn new(line: usize, message: impl Into<String>) -> RuleError {
        RuleError { line, message: message.into() }
    }
}
