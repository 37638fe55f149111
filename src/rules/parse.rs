//! From one form to a typed rule.

use std::slice;

use smallvec::SmallVec;

use super::syntax::{List, Syntax};
use super::typing::{
    Bound, Clash, FLOAT, INTEGER, Numbering, POINTER, Place, Types, Unknown, boolean, sort_named,
};
use super::{Builtin, Form, Kind, Literal, Origin, REVERSED, Rewrite, Rule, RuleError, Sort, Term, Variable};
use crate::ir::{Flags, FloatPredicate, Op, Predicate};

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
        if let Some(rewrite) = rule.rewrite.as_mut().filter(|rewrite| {
            rewrite.left.parts().chain(rewrite.right.parts()).any(|part| part.form.is_beyond_bits())
        }) {
            rewrite.kind = Kind::Refinement;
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
            (name, Some(Parser::default().rewrite(form, rest).map_err(named)?))
        }
        (Some("rule"), _) => return Err(form.error(RULE_FORM)),
        _ => return Err(form.error("a form starts with `rule`, `native`, `group` or `for`")),
    };
    Ok(Rule { name: name.clone(), origin: origin.clone(), groups: Vec::new(), rewrite, is_proved: false })
}

/// Until the end, the `sort` of each term is an [`Unknown`].
#[derive(Default)]
struct Parser<'a> {
    types: Types,
    variables: Vec<Variable>,
    variable_types: SmallVec<[Unknown; 8]>,
    named_types: SmallVec<[(&'a str, Unknown); 2]>,
}

/// What the first word of a list stands for.
enum Head {
    Operator(Op),
    Builtin(Builtin),
    Phi,
    Not,
    Neg,
    Pow2,
    Finite,
}

impl<'a> Parser<'a> {
    fn rewrite(mut self, form: &'a List, items: &'a [Syntax]) -> Result<Rewrite, RuleError> {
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

        let mut left = self.term(left, form)?;
        let bound = self.variables.len();
        let mut right = self.term(right, form)?;
        self.types.unify(left.sort, right.sort).map_err(|Clash(left, right)| {
            form.error(format!("the left side is {left}, but the right side is {right}"))
        })?;
        let mut conditions = Vec::with_capacity(tests.len());
        for test in tests {
            let condition = self.term(test, form)?;
            self.types.require(condition.sort, boolean()).map_err(|Clash(found, _)| {
                form.error(format!("the condition `{test}` is {found}, but must be i1"))
            })?;
            conditions.push(condition);
        }
        if let Some(Variable { name, .. }) = self.variables.get(bound) {
            return Err(form.error(format!("`{name}` does not occur on the left")));
        }

        self.variable_types.iter().for_each(|&ty| self.types.default_to(ty, Sort::Integer));
        let mut numbering = Numbering::new(&self.types);
        let sides = [(&mut left, Place::Left), (&mut right, Place::Right)];
        for (term, place) in
            sides.into_iter().chain(conditions.iter_mut().map(|term| (term, Place::Condition)))
        {
            numbering.settle(term, place).map_err(|part| {
                form.error(format!("the type of `{part}` does not follow from the left; name it, as in `:T`"))
            })?;
        }
        Ok(Rewrite { kind, left, right, conditions, variables: self.variables, sorts: numbering.sorts })
    }

    fn term(&mut self, syntax: &'a Syntax, parent: &List) -> Result<Term, RuleError> {
        let (word, place) = match syntax {
            Syntax::Word(word) => (word.as_str(), parent),
            Syntax::List(list) => (
                list.head().ok_or_else(|| list.error(format!("`{syntax}` must start with an operator")))?,
                list,
            ),
        };
        let (name, suffixes) =
            word.split_at(word.bytes().position(|byte| byte == b':').unwrap_or(word.len()));
        let term = match syntax {
            Syntax::Word(_) => self.leaf(name).map_err(|message| place.error(message))?,
            Syntax::List(list) => self.application(name, list)?,
        };
        if let Some(suffixes) = suffixes.strip_prefix(':') {
            for suffix in suffixes.split(':') {
                let declared = self.declared(suffix).ok_or_else(|| {
                    place.error(format!(
                        "`{suffix}` is not a type; write one such as i8, double, fp, ptr, any or T"
                    ))
                })?;
                self.types.unify(term.sort, declared).map_err(|Clash(found, wanted)| {
                    place.error(format!("`{syntax}` is {found}, but is declared {wanted}"))
                })?;
            }
        }
        Ok(term)
    }

    fn declared(&mut self, suffix: &'a str) -> Option<Unknown> {
        if !suffix.starts_with(|first: char| first.is_ascii_uppercase()) {
            return Some(self.types.fresh(Bound::Is(sort_named(suffix)?)));
        }
        let known = self.named_types.iter().find(|(name, _)| *name == suffix).map(|&(_, ty)| ty);
        Some(known.unwrap_or_else(|| {
            let ty = self.types.fresh(Bound::Free);
            self.named_types.push((suffix, ty));
            ty
        }))
    }

    fn leaf(&mut self, word: &str) -> Result<Term, String> {
        let (form, bound) = match word {
            _ if word.len() > 1 && word.starts_with(['?', '#']) => return Ok(self.variable(word)),
            "undef" => (Form::Undef, Bound::Free),
            "poison" => (Form::Poison, Bound::Free),
            "null" => (Form::Literal(Literal::Null), POINTER),
            "true" | "false" => (Form::Literal(Literal::Int((word == "true").into())), boolean()),
            "min" => (Form::Literal(Literal::SignedMin), INTEGER),
            "max" => (Form::Literal(Literal::SignedMax), INTEGER),
            _ => match (integer(word), float(word)) {
                (Some(value), _) => (Form::Literal(Literal::Int(value)), INTEGER),
                (_, Some(value)) => (Form::Literal(Literal::Float(value.to_bits())), FLOAT),
                _ if word == "same" || Flags::from_keyword(word).is_some() => {
                    return Err(format!("the flag `{word}` must come right after its operator"));
                }
                _ => {
                    return Err(format!("`{word}` is neither a literal nor a variable such as `?x` or `#c`"));
                }
            },
        };
        Ok(Term { sort: self.types.fresh(bound), form })
    }

    fn variable(&mut self, name: &str) -> Term {
        let index = self.variables.iter().position(|known| known.name == name).unwrap_or_else(|| {
            let (constant, per_edge) = (name.starts_with('#'), name.ends_with('*'));
            self.variables.push(Variable { name: name.into(), constant, per_edge });
            self.variable_types.push(self.types.fresh(Bound::Free));
            self.variables.len() - 1
        });
        Term { sort: self.variable_types[index], form: Form::Variable(index) }
    }

    fn application(&mut self, name: &str, list: &'a List) -> Result<Term, RuleError> {
        let mut rest = &list.items[1..];
        let (mut flags, mut same) = (Flags::empty(), false);
        take_flags(&mut rest, &mut flags, &mut same);
        let head = head(name, &mut rest).map_err(|message| list.error(message))?;
        take_flags(&mut rest, &mut flags, &mut same);

        let (arity, allowed) = match head {
            Head::Operator(op) => (op.arity(), op.flags()),
            Head::Neg => (1, Op::Sub.flags()),
            _ => (1, Flags::empty()),
        };
        if !allowed.contains(flags) || (same && allowed.is_empty()) {
            let flag = (flags - allowed).iter_names().next().map_or("same", |(flag, _)| flag);
            return Err(list.error(format!("`{name}` cannot carry the flag `{}`", flag.to_lowercase())));
        }
        let mut operands = Vec::with_capacity(arity.max(2));
        for operand in rest {
            operands.push(self.term(operand, list)?);
        }
        if operands.len() != arity {
            let noun = if arity == 1 { "operand" } else { "operands" };
            return Err(list.error(format!("`{name}` takes {arity} {noun}, but has {}", operands.len())));
        }
        self.build(head, flags, same, operands).map_err(|Clash(found, wanted)| {
            list.error(format!("`{list}` is ill-typed: {found} meets {wanted}"))
        })
    }

    fn build(
        &mut self,
        head: Head,
        flags: Flags,
        same: bool,
        mut operands: Vec<Term>,
    ) -> Result<Term, Clash> {
        let ty = operands[0].sort;
        let number = |value| Term { sort: ty, form: Form::Literal(Literal::Int(value)) };
        let op = match head {
            Head::Operator(op) => op,
            Head::Not => {
                operands.push(number(-1));
                Op::Xor
            }
            Head::Neg => {
                operands.insert(0, number(0));
                Op::Sub
            }
            Head::Pow2 => {
                operands = vec![self.build(Head::Operator(Op::CtPop), flags, same, operands)?, number(1)];
                Op::ICmp(Predicate::Eq)
            }
            Head::Finite => {
                let infinity =
                    Term { sort: ty, form: Form::Literal(Literal::Float(f64::INFINITY.to_bits())) };
                operands = vec![self.build(Head::Operator(Op::FAbs), flags, same, operands)?, infinity];
                Op::FCmp(FloatPredicate(FloatPredicate::LESS))
            }
            Head::Phi => return Ok(Term { sort: ty, form: Form::Phi(Box::new(operands.remove(0))) }),
            Head::Builtin(builtin) => {
                if matches!(builtin, Builtin::ZeroFit | Builtin::SignFit) {
                    self.types.require(ty, INTEGER)?;
                }
                let sort = self.types.fresh(if builtin == Builtin::NoUndef { boolean() } else { INTEGER });
                return Ok(Term { sort, form: Form::Builtin(builtin, Box::new(operands.remove(0))) });
            }
        };
        let sort = self.types.apply(op, &operands)?;
        if op == Op::Select && !flags.is_empty() {
            self.types.require(sort, FLOAT)?;
        }
        Ok(Term { sort, form: Form::Apply { op, flags, same, operands } })
    }
}

/// Takes a comparison's predicate off `rest`.
fn head(name: &str, rest: &mut &[Syntax]) -> Result<Head, String> {
    let op = match name {
        "phi" => return Ok(Head::Phi),
        "not" => return Ok(Head::Not),
        "neg" => return Ok(Head::Neg),
        "finite" => return Ok(Head::Finite),
        "pow2" => return Ok(Head::Pow2),
        "zfit" => return Ok(Head::Builtin(Builtin::ZeroFit)),
        "sfit" => return Ok(Head::Builtin(Builtin::SignFit)),
        "width" => return Ok(Head::Builtin(Builtin::Width)),
        "noundef" => return Ok(Head::Builtin(Builtin::NoUndef)),
        "log2" => Op::Cttz,
        "icmp" | "fcmp" => {
            let word = rest.split_off_first().and_then(Syntax::word).unwrap_or_default();
            let op = match name {
                "icmp" => Predicate::from_name(word).map(Op::ICmp),
                _ => FloatPredicate::from_name(word).map(Op::FCmp),
            };
            op.ok_or_else(|| format!("`{name}` must be followed by one of its predicates, such as `ult`"))?
        }
        _ => Op::from_name(name)
            .or_else(|| Predicate::from_name(name).map(Op::ICmp))
            .ok_or_else(|| format!("`{name}` is not an operator"))?,
    };
    if op == Op::Freeze || (op.is_lanewise() && op != Op::AddrSpaceCast) {
        Ok(Head::Operator(op))
    } else {
        Err(format!("rules cannot name `{name}`"))
    }
}

/// Takes leading flags off `rest`. A list of flags, as a `for` may supply, stands for its members.
fn take_flags(rest: &mut &[Syntax], flags: &mut Flags, same: &mut bool) {
    let flag = |item: &Syntax| match item.word().filter(|word| !word.starts_with(['?', '#']))? {
        "same" => Some((Flags::empty(), true)),
        "edge" => Some((Flags::EDGE, false)),
        word => Some((Flags::from_keyword(word)?, false)),
    };
    while let Some(first) = rest.first() {
        let group = first.list().map_or(slice::from_ref(first), |list| &list.items);
        let found = group.iter().try_fold((*flags, *same), |(flags, same), item| {
            flag(item).map(|(more, also)| (flags | more, same | also))
        });
        let Some(found) = found else { return };
        (*flags, *same) = found;
        *rest = &rest[1..];
    }
}

fn integer(word: &str) -> Option<i128> {
    let hexadecimal = |digits| i128::from_str_radix(digits, 16).ok();
    match word.split_once("0x") {
        Some(("", digits)) => hexadecimal(digits),
        Some(("-", digits)) => hexadecimal(digits)?.checked_neg(),
        _ => word.parse().ok(),
    }
}

fn float(word: &str) -> Option<f64> {
    match word {
        "inf" => Some(f64::INFINITY),
        "-inf" => Some(f64::NEG_INFINITY),
        "nan" => Some(f64::from_bits(0x7ff8 << 48)),
        _ => word.parse().ok().filter(|value: &f64| value.is_finite() && word.contains(['.', 'e'])),
    }
}
