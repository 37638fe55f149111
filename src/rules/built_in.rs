//! The rules that are compiled in, and the references to them in other files.

use std::sync::Arc;

use indexmap::IndexMap;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::reader::rules_of;
use super::syntax::{List, Syntax};
use super::{Origin, Rule, RuleError};
use crate::ir::Text;

// `FILES` has the name of each of `rules/*.rules` and its rules, as `build.rs` unrolls them. `GROUPS` names their groups.
include!(concat!(env!("OUT_DIR"), "/unrolled.rs"));

/// The names of those that lack a proof at 32 bits, one to a line. A test holds it against the record of proofs.
const UNPROVED: &str = include_str!("../../rules/unproved.txt");

/// A test lints them, which spares every run the time.
pub fn built_in() -> Vec<Rule> {
    let mut rules: Vec<Rule> =
        FILES.par_iter().flat_map_iter(|(file, lines)| rules_in(file, lines)).collect();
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

fn rules_in(file: &str, lines: &str) -> Vec<Rule> {
    let (file, mut rules) = (Arc::<str>::from(file), Vec::new());
    for unrolled in lines.lines() {
        let mut fields = unrolled.splitn(3, '\t');
        let [line, groups, form] = [(); 3].map(|()| fields.next().unwrap_or_default());
        let origin = Origin { file: file.clone(), line: line.parse().unwrap_or_default(), is_built_in: true };
        let groups: Vec<Text> = groups.split_terminator(' ').map(Text::from).collect();
        match rules_of(&list(&mut &form[1..], origin.line), &origin, &groups) {
            Ok(both) => rules.extend(both),
            Err(error) => panic!("{file}:{}: {}", error.line, error.message),
        }
    }
    rules
}

/// Reads on after the opening parenthesis of a list, as that displays itself.
fn list(rest: &mut &str, line: usize) -> List {
    let mut items = Vec::with_capacity(8);
    loop {
        let end =
            rest.bytes().position(|byte| matches!(byte, b' ' | b'(' | b')')).expect("the list is closed");
        let (word, mark) = (&rest[..end], rest.as_bytes()[end]);
        *rest = &rest[end + 1..];
        if !word.is_empty() {
            items.push(Syntax::Word(word.into()));
        }
        match mark {
            b'(' => items.push(Syntax::List(list(rest, line))),
            b')' => return List { line, items },
            _ => {}
        }
    }
}

pub fn unproved_names() -> impl Iterator<Item = &'static str> {
    UNPROVED.lines().filter(|line| !line.is_empty() && !line.starts_with(';'))
}

/// The names of their groups, those without a rule too.
pub fn built_in_groups() -> &'static [&'static str] {
    GROUPS
}

/// The built-in rules that these `(native NAME)` forms mean, each once. They join the forms' groups.
pub fn resolve(references: &[Rule]) -> Result<Vec<Rule>, RuleError> {
    let all = if references.is_empty() { Vec::new() } else { built_in() };
    let mut meant = IndexMap::<&Text, Rule>::new();
    for Rule { name, origin, groups, .. } in references {
        let is_meant = |rule: &&Rule| rule.names().any(|own| own == name) || rule.is_in_file(name);
        if !all.iter().any(|rule| is_meant(&rule)) && !GROUPS.contains(&name.as_str()) {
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
