//! The rule language: reading, typing and linting. `docs/rules.md` is its manual.

mod rule;

pub use rule::{Builtin, Form, Kind, Literal, Origin, Rewrite, Rule, Sort, Term, Variable};
