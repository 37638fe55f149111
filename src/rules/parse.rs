//! From one form to a typed rule.

use std::sync::Arc;

use super::syntax::{List, Syntax};
use super::terms::{Parser, lend_flags};
use super::typing::{Clash, Numbering, Position, boolean};
use super::{Kind, Origin, REVERSED, Rewrite, Rule, RuleError, Sort, Term, Variable};

const RULE_FORM: &str =
    "expected `(rule NAME LEFT = RIGHT)`, or `=>` or `<=>` for `=`, then perhaps `if CONDITION…`";

/// The rule that a form states. For `<=>` there is a second, from right to left.
pub fn rules(form: &List, origin: &Origin) -> Result<(Rule, Option<Rule>), RuleError> {
    let [keyword, Syntax::Word(name), left, arrow, right, rest @ ..] = &form.items[..] else {
        return Ok((rule(form, origin)?, None));
    };
    if arrow.word() != Some("<=>") {
        return Ok((rule(form, origin)?, None));
    }
    let one_way = |name: &str, left: &Syntax, right: &Syntax| {
        let mut items = vec![
            keyword.clone(),
            Syntax::Word(name.into()),
            left.clone(),
            Syntax::Word("=".into()),
            right.clone(),
        ];
        items.extend_from_slice(rest);
        let mut rule = rule(&List { line: form.line, items }, origin)?;
        let is_beyond_bits = |side: &Term| side.parts().any(|part| part.form.is_beyond_bits());
        if let Some(rewrite) = &mut rule.rewrite
            && (is_beyond_bits(&rewrite.left) || is_beyond_bits(&rewrite.right))
        {
            Arc::make_mut(rewrite).kind = Kind::Refinement;
        }
        Ok(rule)
    };
    Ok((one_way(name, left, right)?, Some(one_way(&format!("{name}{REVERSED}"), right, left)?)))
}

fn rule(form: &List, origin: &Origin) -> Result<Rule, RuleError> {
    let (name, rewrite) = match (form.head(), &form.items[..]) {
        (Some("native"), [_, Syntax::Word(name)]) => (name, None),
        (Some("native"), _) => return Err(form.error("expected `(native NAME)`")),
        (Some("rule"), [_, Syntax::Word(name), rest @ ..]) => {
            let named =
                |error: RuleError| RuleError::new(error.line, format!("rule `{name}`: {}", error.message));
            (name, Some(rewrite(form, rest).map_err(named)?.into()))
        }
        (Some("rule"), _) => return Err(form.error(RULE_FORM)),
        _ => return Err(form.error("a form starts with `rule`, `native`, `group` or `for`")),
    };
    Ok(Rule { name: name.clone(), origin: origin.clone(), groups: Vec::new(), rewrite, is_proved: false })
}

fn rewrite(form: &List, items: &[Syntax]) -> Result<Rewrite, RuleError> {
    let [left, arrow, right, rest @ ..] = items else { return Err(form.error(RULE_FORM)) };
    let kind = match arrow.word() {
        Some("=") => Kind::Identity,
        Some("=>") => Kind::Refinement,
        _ => return Err(form.error(RULE_FORM)),
    };
    let tests = match rest {
        [] => rest,
        [keyword, tests @ ..] if keyword.word() == Some("if") && !tests.is_empty() => tests,
        _ => return Err(form.error(RULE_FORM)),
    };

    let mut parser = Parser::default();
    let mut left = parser.left(left, form)?;
    let bound = parser.variables.len();
    let mut right = parser.term(right, form)?;
    parser.types.unify_terms(&left, &right).map_err(|Clash(left, right)| {
        form.error(format!("the left side is {left}, but the right side is {right}"))
    })?;
    let mut conditions = Vec::with_capacity(tests.len());
    for test in tests {
        let condition = parser.term(test, form)?;
        parser.types.require(condition.sort, boolean()).map_err(|Clash(found, _)| {
            form.error(format!("the condition `{test}` is {found}, but must be i1"))
        })?;
        conditions.push(condition);
    }
    if let Some(Variable { name, .. }) = parser.variables.get(bound) {
        return Err(form.error(format!("`{name}` does not occur on the left")));
    }
    let Parser { mut types, variables, variable_types, has_same, has_parts_apart, .. } = parser;
    types
        .unify_fields()
        .map_err(|Clash(one, other)| form.error(format!("a field is both {one} and {other}")))?;
    variable_types.iter().for_each(|&[sort, _]| types.default_to(sort, Sort::Integer));

    let mut numbering = Numbering::new(&types);
    let sides = [(&mut left, Position::Left), (&mut right, Position::Right)];
    for (term, place) in
        sides.into_iter().chain(conditions.iter_mut().map(|term| (term, Position::Condition)))
    {
        numbering.settle(term, place).map_err(|part| {
            form.error(format!("the type of `{part}` does not follow from the left; name it, as in `:T`"))
        })?;
    }
    if has_same {
        lend_flags(&mut left);
    }
    let kind = if has_parts_apart { Kind::Refinement } else { kind };
    Ok(Rewrite { kind, left, right, conditions, variables, sorts: numbering.sorts, shapes: numbering.shapes })
}
