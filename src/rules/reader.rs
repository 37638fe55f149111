//! From the text of a file to its rules.

use std::sync::Arc;

use super::{Origin, Rule, RuleError, check_distinct, expand, lint, parse, syntax};

/// The rules in `text`, each well formed. Whether two are the same is for [`check_distinct`] to say.
pub fn read(file: &str, text: &str) -> Result<Vec<Rule>, RuleError> {
    let rules = read_unlinted(file, text, false)?;
    rules.iter().try_for_each(lint::check)?;
    Ok(rules)
}

pub(super) fn read_unlinted(file: &str, text: &str, is_built_in: bool) -> Result<Vec<Rule>, RuleError> {
    let file: Arc<str> = file.into();
    let mut rules = Vec::new();
    expand::each_rule(&syntax::forms(text)?, &mut |form, groups| {
        let (rule, reversed) =
            parse::rules(form, &Origin { file: file.clone(), line: form.line, is_built_in })?;
        // A rule such as associativity is its own reverse, given commutation.
        let reversed = reversed.filter(|reversed| {
            check_distinct(std::slice::from_ref(&rule), std::slice::from_ref(reversed)).is_ok()
        });
        let both = std::iter::once(rule).chain(reversed);
        rules.extend(both.map(|rule| Rule { groups: groups.to_vec(), ..rule }));
        Ok(())
    })?;
    Ok(rules)
}
