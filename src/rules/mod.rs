//! The rule language: reading, typing and linting. `docs/rules.md` is its manual.

mod built_in;
mod duplicates;
mod error;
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
pub use error::RuleError;
pub use reader::read;
pub use rule::{
    Builtin, Field, Form, Kind, Literal, MAX_FIELDS, Origin, REVERSED, Rewrite, Rule, Shape, Sort, Term,
    Variable,
};
