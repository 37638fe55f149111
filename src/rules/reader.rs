//! From the text of a file to its rules.

use std::sync::Arc;

use super::syntax::List;
use super::{Origin, Rule, RuleError, check_distinct, expand, lint, parse, syntax};
use crate::ir::Text;

/// The rules in `text`, each well formed. Whether two are the same is for [`check_distinct`] to say.
pub fn read(file: &str, text: &str) -> Result<Vec<Rule>, RuleError> {
    let file: Arc<str> = file.into();
    let mut rules = Vec::new();
    expand::each_rule(&syntax::forms(text)?, &mut |form, groups| {
        let origin = Origin { file: file.clone(), line: form.line, is_built_in: false };
        rules_of(form, &origin, groups).map(|both| rules.extend(both))
    })?;
    rules.iter().try_for_each(lint::check)?;
    Ok(rules)
}

/// The one or two rules of a form that is neither a loop nor a group. They are not linted.
pub(super) fn rules_of(
    form: &List,
    origin: &Origin,
    groups: &[Text],
) -> Result<impl Iterator<Item = Rule>, RuleError> {
    let (rule, reversed) = parse::rules(form, origin)?;
    // A rule such as associativity is its own reverse, given commutation.
    let reversed = reversed.filter(|reversed| {
        check_distinct(std::slice::from_ref(&rule), std::slice::from_ref(reversed)).is_ok()
    });
    Ok(std::iter::once(rule).chain(reversed).map(|rule| Rule { groups: groups.to_vec(), ..rule }))
}
