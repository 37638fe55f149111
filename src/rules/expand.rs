//! Unrolls `for`, and opens `group`.

use std::slice;

use super::RuleError;
use super::syntax::{List, MAX_DEPTH, Syntax};
use crate::ir::Text;

/// The rules of one file, after unrolling. Nested loops multiply, so a few lines can ask for any number. This
/// is several times all the built-in ones.
pub const MAX_RULES: usize = 20_000;
/// The words and lists of one rule. Each loop can double them, and no readable rule comes near this.
pub const MAX_SIZE: usize = 500;
/// The characters of one word. Each loop can double those too, and this is more than a line holds.
pub const MAX_WORD: usize = 200;

const GROUP_FORM: &str = "expected `(group NAME FORM…)`";

/// Gets a form and the names of the groups around it.
type Visit<'a> = dyn FnMut(&List, &[Text]) -> Result<(), RuleError> + 'a;

/// `(for NAMES (ROW…) BODY…)`, with a value in each row for each name.
struct Loop<'a> {
    names: Vec<&'a str>,
    rows: Vec<&'a [Syntax]>,
    body: Vec<&'a List>,
}

/// `(group NAME BODY…)`
struct Group<'a> {
    name: &'a Syntax,
    body: Vec<&'a List>,
}

/// What stands around a form, innermost last.
#[derive(Default)]
struct Nesting<'a> {
    variables: Vec<(&'a str, Syntax)>,
    groups: Vec<Text>,
    /// The groups that have been met, of which some may hold no rule.
    named: Vec<Text>,
}

/// Visits each form that is neither a loop nor a group, once for each round of the loops around it.
/// Returns the names of the groups.
pub fn each_rule(forms: &[List], visit: &mut Visit) -> Result<Vec<Text>, RuleError> {
    let mut total = 0usize;
    for form in forms {
        total = total.saturating_add(count(form)?);
        if total > MAX_RULES {
            return Err(form.error(format!("with this form the file has more than {MAX_RULES} rules")));
        }
    }
    let mut nesting = Nesting::default();
    forms.iter().try_for_each(|form| nesting.unroll(form, visit))?;
    Ok(nesting.named)
}

/// An empty group counts as one rule, since a loop around it takes time too.
fn count(form: &List) -> Result<usize, RuleError> {
    let (rounds, body) = match (Loop::read(form)?, Group::read(form)?) {
        (Some(Loop { rows, body, .. }), _) => (rows.len(), body),
        (_, Some(Group { body, .. })) => (1, body),
        _ => return Ok(1),
    };
    let round = body.into_iter().try_fold(0usize, |sum, form| Ok(sum.saturating_add(count(form)?)))?;
    Ok(round.max(1).saturating_mul(rounds))
}

impl<'a> Group<'a> {
    fn read(form: &'a List) -> Result<Option<Group<'a>>, RuleError> {
        if form.head() != Some("group") {
            return Ok(None);
        }
        let malformed = || form.error(GROUP_FORM);
        let [_, name, body @ ..] = &form.items[..] else { return Err(malformed()) };
        let body = body.iter().map(Syntax::list).collect::<Option<_>>().ok_or_else(malformed)?;
        Ok(Some(Group { name, body }))
    }
}

impl<'a> Loop<'a> {
    fn read(form: &'a List) -> Result<Option<Loop<'a>>, RuleError> {
        if form.head() != Some("for") {
            return Ok(None);
        }
        let malformed = || form.error("expected `(for $NAME (WORD…) FORM…)`");
        let [_, variables, Syntax::List(rows), body @ ..] = &form.items[..] else { return Err(malformed()) };
        let names = variables.list().map_or(slice::from_ref(variables), |list| &list.items).iter();
        let names = names.map(|name| name.word()?.strip_prefix('$').filter(|name| !name.is_empty()));
        let names: Vec<_> = names.collect::<Option<_>>().ok_or_else(malformed)?;
        let rows = rows.items.iter().map(|row| match (variables, row) {
            (Syntax::Word(_), _) => Ok(slice::from_ref(row)),
            (_, Syntax::List(row)) if row.items.len() == names.len() => Ok(&row.items[..]),
            _ => Err(row.list().unwrap_or(rows).error(format!("`{row}` does not match `{variables}`"))),
        });
        let rows: Vec<_> = rows.collect::<Result<_, _>>()?;
        let body: Vec<_> = body.iter().map(Syntax::list).collect::<Option<_>>().ok_or_else(malformed)?;
        if rows.is_empty() || body.is_empty() {
            Err(malformed())
        } else {
            Ok(Some(Loop { names, rows, body }))
        }
    }
}

impl<'a> Nesting<'a> {
    fn unroll(&mut self, form: &'a List, visit: &mut Visit) -> Result<(), RuleError> {
        if let Some(Group { name, body }) = Group::read(form)? {
            let Syntax::Word(name) = self.substitute(name, form, 1, &mut 0)? else {
                return Err(form.error(GROUP_FORM));
            };
            self.groups.push(name);
            body.iter().try_for_each(|form| self.unroll(form, visit))?;
            self.named.extend(self.groups.pop());
            return Ok(());
        }
        let Some(Loop { names, rows, body }) = Loop::read(form)? else {
            return visit(&self.substitute_list(form, 1, &mut 0)?, &self.groups);
        };
        let outer = self.variables.len();
        for row in rows {
            let mut size = 0;
            let values = row.iter().map(|value| self.substitute(value, form, 1, &mut size));
            let values: Vec<_> = values.collect::<Result<_, _>>()?;
            self.variables.extend(names.iter().copied().zip(values));
            body.iter().try_for_each(|form| self.unroll(form, visit))?;
            self.variables.truncate(outer);
        }
        Ok(())
    }

    fn substitute_list(&self, list: &List, depth: usize, size: &mut usize) -> Result<List, RuleError> {
        if depth > MAX_DEPTH {
            return Err(list.error(format!("lists nest more than {MAX_DEPTH} deep")));
        }
        let mut items = Vec::with_capacity(list.items.len());
        for item in &list.items {
            items.push(self.substitute(item, list, depth, size)?);
        }
        Ok(List { line: list.line, items })
    }

    fn substitute(
        &self,
        item: &Syntax,
        parent: &List,
        depth: usize,
        size: &mut usize,
    ) -> Result<Syntax, RuleError> {
        *size += 1;
        if *size > MAX_SIZE {
            return Err(parent.error(format!("a rule may have at most {MAX_SIZE} words and lists")));
        }
        let word = match item {
            Syntax::List(list) => return self.substitute_list(list, depth + 1, size).map(Syntax::List),
            Syntax::Word(word) => word,
        };
        let (mut result, mut rest) = (Text::default(), word.as_str());
        while let Some(at) = rest.bytes().position(|byte| byte == b'$') {
            let tail = &rest[at + 1..];
            let known = self.variables.iter().filter(|(name, _)| tail.starts_with(name));
            let Some((name, value)) = known.max_by_key(|(name, _)| name.len()) else {
                return Err(parent.error(format!("no `for` around `{word}` gives it a value")));
            };
            match value {
                Syntax::Word(value) => result.extend([&rest[..at], value]),
                Syntax::List(list) if word[1..] == **name => {
                    return self.substitute_list(list, depth + 1, size).map(Syntax::List);
                }
                Syntax::List(_) => return Err(parent.error(format!("`{value}` cannot be part of `{word}`"))),
            }
            rest = &tail[name.len()..];
        }
        result.push_str(rest);
        if result.len() > MAX_WORD {
            return Err(parent.error(format!("a word may have at most {MAX_WORD} characters")));
        }
        Ok(Syntax::Word(result))
    }
}
