//! The rule language: reading, typing and linting. `docs/rules.md` is its manual.

mod duplicates;
mod expand;
mod lint;
mod parse;
mod rule;
mod syntax;
#[cfg(test)]
mod tests;
mod typing;

use std::sync::Arc;

use rayon::prelude::*;

pub use duplicates::check_distinct;
pub use rule::{Builtin, Form, Kind, Literal, Origin, REVERSED, Rewrite, Rule, Sort, Term, Variable};

/// The name and text of each of `rules/*.rules`.
const BUILT_IN: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/rule_files.rs"));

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

/// The rules in `text`, each well formed. Whether two are the same is for [`check_distinct`] to say.
pub fn read(file: &str, text: &str) -> Result<Vec<Rule>, RuleError> {
    let rules = read_unlinted(file, text)?;
    rules.iter().try_for_each(lint::check)?;
    Ok(rules)
}

/// The rules that are compiled in. A test lints them, which spares every run the time.
pub fn built_in() -> Vec<Rule> {
    let files = BUILT_IN.par_iter().flat_map_iter(|(file, text)| {
        read_unlinted(file, text).unwrap_or_else(|error| panic!("{file}:{}: {}", error.line, error.message))
    });
    files.collect()
}

impl Rule {
    pub fn is_built_in(&self) -> bool {
        BUILT_IN.iter().any(|&(file, _)| *file == *self.origin.file)
    }
}

fn read_unlinted(file: &str, text: &str) -> Result<Vec<Rule>, RuleError> {
    let file: Arc<str> = file.into();
    let mut rules = Vec::new();
    expand::each_rule(&syntax::forms(text)?, &mut |form| {
        let (rule, reversed) = parse::rules(form, &file)?;
        // A rule such as associativity is its own reverse, given commutation.
        let reversed = reversed.filter(|reversed| {
            check_distinct(std::slice::from_ref(&rule), std::slice::from_ref(reversed)).is_ok()
        });
        rules.push(rule);
        rules.extend(reversed);
        Ok(())
    })?;
    Ok(rules)
}
