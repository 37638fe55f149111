//! The rules that are compiled in, and the references to them in other files.

use std::sync::LazyLock;

use indexmap::IndexMap;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::reader::read_unlinted;
use super::{Rule, RuleError, expand, syntax};
use crate::ir::Text;

/// The name and text of each of `rules/*.rules`.
pub(super) const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/rule_files.rs"));

/// The names of those that lack a proof at 32 bits, one to a line. A test holds it against the record of proofs.
const UNPROVED: &str = include_str!("../../rules/unproved.txt");

/// A test lints them, which spares every run the time.
pub fn built_in() -> Vec<Rule> {
    let files = FILES.par_iter().flat_map_iter(|(file, text)| {
        read_unlinted(file, text, true)
            .unwrap_or_else(|error| panic!("{file}:{}: {}", error.line, error.message))
    });
    let mut rules: Vec<Rule> = files.collect();
    // A rule that is written in Rust may stand in several groups, and is one rule for all that.
    let mut natives = Vec::<Rule>::new();
    for native in rules.extract_if(.., |rule| rule.rewrite.is_none()) {
        match natives.iter_mut().find(|known| known.name == native.name) {
            Some(known) => known.groups.extend(native.groups),
            None => natives.push(native),
        }
    }
    let unproved: FxHashSet<&str> = unproved_names().collect();
    for rule in &mut rules {
        rule.is_proved = !unproved.contains(rule.name.as_str());
    }
    rules.extend(natives);
    rules
}

pub fn unproved_names() -> impl Iterator<Item = &'static str> {
    UNPROVED.lines().filter(|line| !line.is_empty() && !line.starts_with(';'))
}

/// The names of their groups, those without a rule too.
pub fn built_in_groups() -> &'static [Text] {
    static GROUPS: LazyLock<Vec<Text>> = LazyLock::new(|| {
        let of_file = |text| expand::each_rule(&syntax::forms(text)?, &mut |_, _| Ok(()));
        FILES
            .iter()
            .flat_map(|(_, text)| of_file(text).expect("the built-in rules are well formed"))
            .collect()
    });
    &GROUPS
}

/// The built-in rules that these `(native NAME)` forms mean, each once. They join the forms' groups.
pub fn resolve(references: &[Rule]) -> Result<Vec<Rule>, RuleError> {
    let all = if references.is_empty() { Vec::new() } else { built_in() };
    let mut meant = IndexMap::<&Text, Rule>::new();
    for Rule { name, origin, groups, .. } in references {
        let is_meant = |rule: &&Rule| rule.names().any(|own| own == name) || rule.is_in_file(name);
        if !all.iter().any(|rule| is_meant(&rule)) && !built_in_groups().contains(name) {
            return Err(RuleError::new(
                origin.line,
                format!("no rule named `{name}` is built in, and no group"),
            ));
        }
        for rule in all.iter().filter(is_meant) {
            let known = &mut meant.entry(&rule.name).or_insert_with(|| rule.clone()).groups;
            for group in groups {
                if !known.contains(group) {
                    known.push(group.clone());
                }
            }
        }
    }
    Ok(meant.into_values().collect())
}
