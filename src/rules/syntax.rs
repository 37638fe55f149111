//! From text to s-expressions that know their lines.
//!
//! `symbolic_expressions` has no comments or positions, and reads only one form. So the text is
//! first cut into comment-free forms, and the line of each opening parenthesis is remembered.

use std::fmt;

use symbolic_expressions::{Sexp, parser::parse_str};

use super::RuleError;
use crate::ir::Text;

/// How deeply parentheses may nest. It bounds every recursion over a rule, far below what a stack holds and
/// far above what a rule needs.
pub const MAX_DEPTH: usize = 64;

#[derive(Clone, PartialEq, Debug)]
pub enum Syntax {
    Word(Text),
    List(List),
}

#[derive(Clone, PartialEq, Debug)]
pub struct List {
    pub line: usize,
    pub items: Vec<Syntax>,
}

impl Syntax {
    pub fn word(&self) -> Option<&str> {
        if let Syntax::Word(word) = self { Some(word) } else { None }
    }

    pub fn list(&self) -> Option<&List> {
        if let Syntax::List(list) = self { Some(list) } else { None }
    }
}

impl List {
    pub fn head(&self) -> Option<&str> {
        self.items.first()?.word()
    }

    pub fn error(&self, message: impl Into<String>) -> RuleError {
        RuleError::new(self.line, message)
    }
}

impl fmt::Display for Syntax {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Syntax::Word(word) => f.write_str(word),
            Syntax::List(list) => list.fmt(f),
        }
    }
}

/// On one line.
impl fmt::Display for List {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let items: Vec<String> = self.items.iter().map(Syntax::to_string).collect();
        write!(f, "({})", items.join(" "))
    }
}

/// The outermost lists of a file.
pub fn forms(text: &str) -> Result<Vec<List>, RuleError> {
    let mut forms = Vec::new();
    let (mut form, mut openings, mut depth) = (String::new(), Vec::new(), 0);
    let lines = text.trim_start_matches('\u{feff}').lines().flat_map(|line| line.split('\r'));
    for (text, line) in lines.zip(1..) {
        let code = text.split_once(';').map_or(text, |(code, _)| code);
        for (at, character) in code.char_indices() {
            let fail = |message: String| Err(RuleError::new(line, message));
            match character {
                ' ' | '\t' if depth == 0 => continue,
                '(' if depth == MAX_DEPTH => return fail(format!("lists nest more than {MAX_DEPTH} deep")),
                '(' => {
                    depth += 1;
                    openings.push(line);
                }
                ')' if depth == 0 => return fail("this `)` closes nothing".into()),
                ')' => depth -= 1,
                '\0' | '\u{fffd}' => return fail("this is not UTF-8 text".into()),
                _ if character == '"' || !matches!(character, '\t' | ' '..='~') => {
                    return fail(format!("the character {character:?} may only stand in a comment"));
                }
                _ if depth == 0 => {
                    let word = code[at..].split([' ', '\t', '(', ')']).next().unwrap_or_default();
                    return fail(format!(
                        "expected `(rule …)` or a comment that starts with `;`, not `{word}`"
                    ));
                }
                _ => {}
            }
            form.push(if character == '\t' { ' ' } else { character });
            if depth == 0 {
                let sexp = parse_str(&form).map_err(|error| RuleError::new(line, error.to_string()))?;
                if let Syntax::List(list) = locate(sexp, &mut openings.drain(..)) {
                    forms.push(list);
                }
                form.clear();
            }
        }
        if depth > 0 {
            form.push(' ');
        }
    }
    match openings.first() {
        Some(&line) => Err(RuleError::new(line, "this form is never closed: a `)` is missing")),
        None => Ok(forms),
    }
}

fn locate(sexp: Sexp, lines: &mut impl Iterator<Item = usize>) -> Syntax {
    match sexp {
        Sexp::String(word) => Syntax::Word(word.into()),
        Sexp::List(items) => {
            let line = lines.next().unwrap_or_default();
            Syntax::List(List { line, items: items.into_iter().map(|item| locate(item, lines)).collect() })
        }
        Sexp::Empty => Syntax::Word(Text::default()),
    }
}
