//! From a draft to the text of a rule, with the usual shorthands and as few types as will do.

use std::fmt::Write;

use indexmap::IndexMap;

use super::draft::Draft;
use crate::ir::{Flags, Op, Predicate};
use crate::rules::{self, Form, Kind, Literal, Rewrite, Rule, Sort, Term};
use crate::semantics::Scalar;

/// Text, or a suffix that gives a type and may be left out.
#[derive(Clone)]
enum Piece {
    Text(String),
    Suffix(String),
    /// A suffix of the left side without which the rule would be more general.
    Restriction(String),
}

struct Printer<'a> {
    draft: &'a Draft,
    pieces: Vec<Piece>,
    names: IndexMap<usize, String>,
    /// The open sorts, in the order of their names.
    sorts: Vec<usize>,
    is_left: bool,
}

/// The rule that has this text after its name.
pub fn parse(text: &str) -> Option<Rule> {
    let rules = rules::read("learned", &format!("(rule learned {text})"));
    rules.inspect_err(|error| log::debug!("{error}, in {text}")).ok()?.pop()
}

/// All that follows the name of the rule. A type is left out if it can be inferred, or if the more general rule
/// that results `holds`. `None` if the language cannot state it.
pub fn rule_text(draft: &Draft, holds: impl Fn(&Rewrite) -> bool) -> Option<String> {
    let mut pieces = Printer::new(draft).rule();
    let read = |pieces: &[Piece]| parse(&joined(pieces, true))?.rewrite;
    let mut rewrite = read(&pieces)?;
    for may_generalize in [false, true] {
        for at in (0..pieces.len()).rev() {
            let is_restriction = match pieces[at] {
                Piece::Text(_) => continue,
                Piece::Suffix(_) => false,
                Piece::Restriction(_) => true,
            };
            let mut fewer = pieces.clone();
            fewer.remove(at);
            if let Some(new) = read(&fewer)
                && (new == rewrite || may_generalize && is_restriction && holds(&new))
            {
                (pieces, rewrite) = (fewer, new);
            }
        }
    }
    Some(joined(&pieces, true))
}

/// Both sides of a draft that is still its example, with the types of the left.
pub fn example_text(draft: &Draft) -> String {
    let types: indexmap::IndexSet<String> = (draft.rewrite.left.parts())
        .filter(|part| part.operands().is_empty() || part.sort != Draft::BOOL)
        .map(|part| draft.example.types[part.sort].to_string())
        .collect();
    format!("at {}: {}", Vec::from_iter(types).join(" and "), joined(&Printer::new(draft).rule(), false))
}

/// How the operator of a term is spelled, and its operands in that spelling.
pub fn spelling(term: &Term) -> (&'static str, &[Term]) {
    let is = |term: &Term, value| term.form == Form::Literal(Literal::Int(value));
    match (term.op(), term.operands()) {
        (Some(Op::Xor), all @ [_, mask]) if is(mask, -1) => ("not", &all[..1]),
        (Some(Op::Sub), all @ [zero, _]) if is(zero, 0) => ("neg", &all[1..]),
        (Some(Op::ICmp(Predicate::Eq)), [count, one]) if count.op() == Some(Op::CtPop) && is(one, 1) => {
            ("pow2", count.operands())
        }
        (Some(Op::ICmp(predicate)), all) => (predicate.name(), all),
        (_, all) => (term.form.name(), all),
    }
}

fn joined(pieces: &[Piece], with_types: bool) -> String {
    let texts = pieces.iter().map(|piece| match piece {
        Piece::Text(text) => text.as_str(),
        Piece::Suffix(suffix) | Piece::Restriction(suffix) if with_types => suffix,
        _ => "",
    });
    texts.collect()
}

impl<'a> Printer<'a> {
    fn new(draft: &'a Draft) -> Printer<'a> {
        Printer { draft, pieces: Vec::new(), names: IndexMap::new(), sorts: Vec::new(), is_left: true }
    }

    fn rule(mut self) -> Vec<Piece> {
        let Rewrite { kind, left, right, conditions, .. } = &self.draft.rewrite;
        self.term(left, false);
        self.is_left = false;
        self.text(if *kind == Kind::Identity { "  =  " } else { "  =>  " });
        self.term(right, false);
        for (at, condition) in conditions.iter().enumerate() {
            self.text(if at == 0 { "  if " } else { " " });
            self.term(condition, false);
        }
        self.pieces
    }

    fn text(&mut self, text: impl Into<String>) {
        self.pieces.push(Piece::Text(text.into()));
    }

    /// `is_amount`: it is how far a shift goes.
    fn term(&mut self, term: &Term, is_amount: bool) {
        let (name, operands) = spelling(term);
        let word = match term.form {
            Form::Variable(index) => self.name(index, term.sort, is_amount),
            Form::Literal(Literal::Int(value)) if term.sort == Draft::BOOL => (value != 0).to_string(),
            Form::Literal(literal) => literal.to_string().to_lowercase(),
            _ if operands.is_empty() => name.to_owned(),
            _ => format!("({name}"),
        };
        self.text(word);
        self.suffixes(term);
        if let Form::Apply { op, flags, same, .. } = term.form {
            match op {
                Op::FCmp(predicate) => self.text(format!(" {}", predicate.name())),
                Op::IsFpClass(classes) => self.text(format!(" {}", classes.0)),
                _ => {}
            }
            self.text(keywords(flags, same));
        }
        for (at, operand) in operands.iter().enumerate() {
            self.text(" ");
            self.term(operand, at == 1 && term.op().is_some_and(Op::is_shift));
        }
        if !operands.is_empty() {
            self.text(")");
        }
    }

    fn suffixes(&mut self, term: &Term) {
        let changes_sort = |operand: &Term| operand.sort != term.sort && term.sort != Draft::BOOL;
        let is_resized = matches!(term.form, Form::Builtin(..) | Form::Apply { op: Op::Trunc, .. })
            || term.operands().last().is_some_and(changes_sort);
        if !term.operands().is_empty() && !is_resized {
            return;
        }
        let ty = self.draft.example.types[term.sort];
        let (kind, name) = match self.draft.rewrite.sorts[term.sort] {
            Sort::Exactly(_) if matches!(ty, Scalar::Int(_)) => ("int", ty.to_string()),
            Sort::Exactly(_) => ("fp", ty.to_string()),
            Sort::Float => ("fp", self.sort_name(term.sort)),
            Sort::Pointer => ("ptr", self.sort_name(term.sort)),
            _ => ("int", self.sort_name(term.sort)),
        };
        self.pieces.push(Piece::Suffix(format!(":{kind}")));
        self.pieces.push(if self.is_left { Piece::Restriction } else { Piece::Suffix }(format!(":{name}")));
    }

    fn sort_name(&mut self, sort: usize) -> String {
        let at = self.sorts.iter().position(|&known| known == sort).unwrap_or_else(|| {
            self.sorts.push(sort);
            self.sorts.len() - 1
        });
        "TUVW".get(at..=at).map_or_else(|| format!("T{at}"), String::from)
    }

    fn name(&mut self, variable: usize, sort: usize, is_amount: bool) -> String {
        let (sigil, letters) = match (self.draft.rewrite.variables[variable].constant, is_amount) {
            (true, true) => ('#', "nmkj"),
            (true, false) => ('#', "abcdef"),
            (false, true) => ('?', "nmkj"),
            (false, false) if sort == Draft::BOOL => ('?', "cdef"),
            (false, false) if self.draft.rewrite.sorts[sort] == Sort::Pointer => ('?', "pqr"),
            (false, false) => ('?', "xyzwuv"),
        };
        let mut free = letters.chars().map(|letter| format!("{sigil}{letter}"));
        let fresh = free.find(|name| self.names.values().all(|taken| taken != name));
        self.names.entry(variable).or_insert(fresh.unwrap_or_else(|| format!("{sigil}v{variable}"))).clone()
    }
}

/// Each with a space before it.
fn keywords(mut flags: Flags, same: bool) -> String {
    let mut text = String::from(if same { " same" } else { "" });
    for (keyword, meant) in Flags::KEYWORDS.into_iter().chain([("edge", Flags::EDGE)]) {
        if flags.contains(meant) {
            let _ = write!(text, " {keyword}");
            flags -= meant;
        }
    }
    text
}
