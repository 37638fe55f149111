//! The top level of a module, as tokens.
//!
//! The IR holds what the optimizer needs, and the rest of a file is only copied. That rest is read
//! here, from the text, so that nothing in it can differ unnoticed.

use rustc_hash::FxHashMap;

use crate::proof::interpret::{Program, digest, is_hint};
use crate::text::{Lexer, Token, of_token};

type Word<'a> = (Token, &'a str);

const LINKAGES: &str = "private internal available_externally linkonce weak common appending extern_weak \
    linkonce_odr weak_odr external";

/// The other keywords that may come first, by what they decide.
const QUALIFIERS: [(&str, &str); 6] = [
    ("preemption", "dso_local dso_preemptable"),
    ("visibility", "default hidden protected"),
    ("DLL storage", "dllimport dllexport"),
    ("thread_local", "thread_local"),
    ("unnamed_addr", "unnamed_addr local_unnamed_addr"),
    ("linkage", LINKAGES),
];

const CLAUSES_OF_FUNCTIONS: &str = "section partition comdat gc prefix prologue personality align";

/// Named metadata that has no bearing on code.
const IDLE: [&str; 3] = ["!llvm.ident", "!llvm.dbg.cu", "!llvm.commandline"];

#[derive(Default)]
pub struct Outline {
    /// The triple, the data layout, the assembly and the named metadata, by what messages call them.
    pub settings: FxHashMap<String, String>,
    pub globals: FxHashMap<String, Symbol>,
}

#[derive(Default)]
pub struct Symbol {
    /// All that is said of a global but its type, initializer, alignment, signature and body.
    pub clauses: FxHashMap<String, String>,
    /// A hash of the whole text of a function whose body was not understood.
    pub unread: Option<u64>,
}

impl Symbol {
    pub fn clause(&self, key: &str) -> &str {
        self.clauses.get(key).map_or("", String::as_str)
    }

    /// Whether a module may drop it when nothing there names it.
    pub fn is_discardable(&self) -> bool {
        matches!(self.clause("linkage"), "internal" | "linkonce" | "linkonce_odr" | "available_externally")
    }

    /// The global that an alias is another name for, if it is exactly that.
    pub fn aliasee(&self) -> Option<&str> {
        self.clause("alias")
            .strip_prefix("ptr @")
            .or_else(|| Some(self.clause("alias").rsplit_once("* @")?.1))
    }
}

impl Outline {
    pub fn read(text: &str, program: &Program) -> Outline {
        let mut lexer = Lexer::new(text);
        let mut words: Vec<Word> = Vec::new();
        while let token = Token::next(&mut lexer)
            && token != Token::End
        {
            words.push((token, lexer.slice()));
        }
        let (mut outline, mut selections) = (Outline::default(), FxHashMap::default());
        let reader = Reader { program };
        for item in split(&words, &starts_item) {
            match *item {
                [(Token::Global, name), _, ref rest @ ..] => outline.add(name, reader.variable(rest)),
                [(_, "define" | "declare"), ref rest @ ..] => {
                    let Some(at) = rest.iter().position(|&(token, _)| token == Token::Global) else {
                        continue;
                    };
                    outline.add(rest[at].1, reader.function(rest, at));
                }
                [(Token::Comdat, name), .., (_, kind)] => _ = selections.insert(of_token(name), kind),
                [(_, "target"), (_, what), .., (_, value)] => {
                    outline.extend(&format!("target {what}"), value)
                }
                [(_, "module"), .., (_, line)] => outline.extend("module asm", line),
                [(Token::MetadataName, name), ref rest @ ..] if !IDLE.contains(&name) => {
                    outline.extend(name, &reader.spell(rest));
                }
                _ => {}
            }
        }
        for (name, entry) in &mut outline.globals {
            if let Some(comdat) = entry.clauses.get_mut("comdat") {
                let group =
                    comdat.split_once('$').map_or(name.as_str(), |(_, rest)| rest.trim_end_matches(" )"));
                *comdat = format!("${group} {}", selections.get(group).unwrap_or(&""));
            }
        }
        outline
    }

    fn extend(&mut self, key: &str, value: &str) {
        if value != "\"\"" {
            self.settings.entry(key.into()).or_default().push_str(value);
        }
    }

    fn add(&mut self, name: &str, mut entry: Symbol) {
        let is_local = matches!(entry.clause("linkage"), "private" | "internal");
        let stays_here = is_local || matches!(entry.clause("visibility"), "hidden" | "protected");
        let is_implied = |key: &str, value: &str| {
            matches!(key, "align" | "addrspace")
                || key == "preemption" && (stays_here || value == "dso_preemptable")
                || matches!((key, value), ("linkage", "external") | ("visibility", "default"))
                || key.strip_prefix('!').is_some_and(is_hint)
        };
        entry.clauses.retain(|key, value| !is_implied(key, value));
        if is_local {
            entry.clauses.insert("linkage".into(), "internal".into());
        }
        self.globals.insert(of_token(name).into(), entry);
    }
}

struct Reader<'a> {
    program: &'a Program<'a>,
}

impl Reader<'_> {
    /// `words` follow the `=` of a variable, an alias or an ifunc.
    fn variable(&self, words: &[Word]) -> Symbol {
        let is_kind = |&(_, word): &Word| matches!(word, "global" | "constant" | "alias" | "ifunc");
        let (lead, rest) = words.split_at(words.iter().position(is_kind).unwrap_or(0));
        let mut entry = self.qualified(lead);
        let starts_attributes = |words: &[Word], at: usize| {
            matches!(words[at].0, Token::AttributeGroup | Token::String)
                && !matches!(words[at - 1].1, "c" | "=" | "section" | "partition" | "code_model")
        };
        let parts = split(rest, &|words, at| words[at].0 == Token::Comma || starts_attributes(words, at));
        for (index, part) in parts.into_iter().enumerate().skip(1) {
            match (rest[0].1, part) {
                (kind @ ("alias" | "ifunc"), [_, target @ ..]) if index == 1 => {
                    self.note(&mut entry, kind, target)
                }
                (_, [(Token::Comma, _), clause @ ..]) => self.note(&mut entry, clause[0].1, clause),
                _ => self.note(&mut entry, "attributes", part),
            }
        }
        entry
    }

    /// `words` follow `define` or `declare`, and have the name at `at`.
    fn function(&self, words: &[Word], at: usize) -> Symbol {
        let body = self.program.global(&of_token(words[at].1)).and_then(|global| {
            self.program.cx.signature(global)?.defined.then(|| self.program.body(global).is_some())
        });
        let groups = split(words, &|words, at| words[at].0 == Token::OpenBrace);
        let end = words.len() - if body.is_some() { groups.last().map_or(0, |body| body.len()) } else { 0 };
        let mut entry = self.qualified(&words[..end]);
        let starts_clause = |words: &[Word], at: usize| {
            words[at].0 == Token::MetadataName
                || CLAUSES_OF_FUNCTIONS.split(' ').any(|key| key == words[at].1)
        };
        for clause in split(&words[at..end], &starts_clause).into_iter().skip(1) {
            self.note(&mut entry, clause[0].1, clause);
        }
        for pair in words[..at].windows(2).filter(|pair| pair[0].0 == Token::MetadataName) {
            self.note(&mut entry, pair[0].1, pair);
        }
        entry.unread = (body == Some(false)).then(|| digest(self.spell(words)));
        entry
    }

    fn qualified(&self, words: &[Word]) -> Symbol {
        let mut entry = Symbol::default();
        for part in split(words, &|words, at| words[at].0 != Token::OpenParen) {
            let is_listed = |(_, keywords): &&(&str, &str)| keywords.split(' ').any(|word| word == part[0].1);
            if let Some((key, _)) = QUALIFIERS.iter().find(is_listed) {
                self.note(&mut entry, key, part);
            }
        }
        entry
    }

    fn note(&self, entry: &mut Symbol, key: &str, words: &[Word]) {
        entry.clauses.entry(key.into()).or_default().push_str(&self.spell(words));
    }

    /// With content in place of the numbers of metadata and of attribute groups.
    fn spell(&self, words: &[Word]) -> String {
        let spell = |&(token, text): &Word| match token {
            Token::MetadataRef => format!("!{:x}", self.program.digests.of_text(text)),
            Token::AttributeGroup => {
                let group = text[1..].parse().ok().and_then(|id| self.program.cx.attribute_groups.get(&id));
                format!("#{:x}", digest(group))
            }
            Token::Global | Token::Comdat => format!("{}{}", &text[..1], of_token(text)),
            _ => text.to_owned(),
        };
        words.iter().map(spell).collect::<Vec<_>>().join(" ")
    }
}

fn starts_item(words: &[Word], at: usize) -> bool {
    let next = words.get(at + 1).map(|&(token, _)| token);
    match words[at] {
        (Token::Word, "target") => next != Some(Token::OpenParen),
        (Token::Word, word) => {
            let keywords =
                "define declare attributes module source_filename deplibs uselistorder uselistorder_bb";
            keywords.split(' ').any(|keyword| keyword == word)
        }
        (Token::String | Token::AttributeGroup, _) => false,
        _ => next == Some(Token::Equals),
    }
}

/// Cuts before each word but the first that is outside all brackets and passes `starts`.
fn split<'w, 'a>(words: &'w [Word<'a>], starts: &dyn Fn(&[Word], usize) -> bool) -> Vec<&'w [Word<'a>]> {
    let (mut parts, mut start, mut depth) = (Vec::new(), 0, 0usize);
    for (at, &(token, _)) in words.iter().enumerate() {
        if depth == 0 && at > 0 && starts(words, at) {
            parts.push(&words[start..at]);
            start = at;
        }
        match token {
            Token::OpenParen | Token::OpenBracket | Token::OpenBrace | Token::Less => depth += 1,
            Token::CloseParen | Token::CloseBracket | Token::CloseBrace | Token::Greater => {
                depth = depth.saturating_sub(1);
            }
            _ => {}
        }
    }
    if start < words.len() {
        parts.push(&words[start..]);
    }
    parts
}
