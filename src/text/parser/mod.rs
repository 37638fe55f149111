//! A recursive-descent parser with one token of lookahead. This file has its cursor and its tables.
//!
//! It recurses only into types, constants and metadata, and no deeper than [`MAX_NESTING`].

mod annotations;
mod attribute;
mod body;
mod call;
mod constant;
mod data_layout;
mod global;
mod instruction;
mod locals;
mod metadata;
mod outline;
mod types;
mod uniquing;

use std::borrow::Cow;
use std::str::FromStr;
use std::sync::Arc;

use memchr::memchr2;
use rustc_hash::{FxHashMap, FxHashSet};

use self::annotations::Ending;
pub use self::outline::Outline;
use super::lexer::{Lexer, Token};
use super::{Span, name};
use crate::ir::{Annotations, Attribute, Call, Context, Global, Text, Type, TypeKind};

/// How deep types, constants and metadata may nest. All that reads them recurses, so this bounds the stack.
const MAX_NESTING: usize = 256;
/// How far the end of a line is looked for. A body on one line would otherwise take quadratic time.
const MAX_LINE_ENDING: usize = 256;

pub type Parsed<T> = Result<T, Box<Failure>>;

pub struct Failure {
    pub span: Span,
    pub message: String,
    /// Whether this may be good IR of a kind that is not understood.
    pub unknown: bool,
}

/// What the top level defines.
#[derive(Clone, Default)]
pub struct Tables {
    pub cx: Context,
    globals: FxHashMap<Text, Global>,
    /// Identified structs, and the types that other names stand for.
    types: FxHashMap<Text, Type>,
    metadata: FxHashSet<u32>,
    /// For each tuple that repeats another, the number that stands for both.
    repeats: FxHashMap<u32, u32>,
    /// A triple whose layout is not known here, unless the module states its own.
    unknown_triple: Option<Text>,
    /// The intrinsics that are called without a declaration.
    undeclared: FxHashSet<Global>,
}

/// What a part of the text tells about the whole module.
#[derive(Default)]
pub struct Findings {
    /// The latest version of LLVM that brought any of the syntax seen.
    pub version: u32,
    pub named_elsewhere: Vec<Global>,
    pub block_addresses: Vec<BlockAddress>,
    /// Intrinsics without a declaration, and the types that they are called at.
    pub undeclared: Vec<(Global, Type)>,
}

pub struct BlockAddress {
    pub function: Global,
    pub label: Text,
    span: Span,
}

/// A name that the top level uses, perhaps before its definition.
enum Mention {
    /// With the type that the use gives it.
    Global(Global, Option<Type>),
    Struct(Type),
    Metadata(u32),
}

pub struct Parser<'s> {
    text: &'s str,
    lexer: Lexer<'s>,
    token: Token,
    /// The end of the token before this one.
    previous_end: usize,
    /// How many types, constants and tuples enclose this token.
    depth: usize,
    /// The greatest depth of any part of the type being read.
    deepest: usize,
    /// Owned while the top level is read, which may use a name before defining it. Bodies share them.
    tables: Cow<'s, Tables>,
    mentions: Vec<(Mention, Span)>,
    findings: Findings,
    /// Spares this thread the lock that interning a type takes.
    interned: FxHashMap<TypeKind, Type>,
    /// Room to gather attributes in, and the lists of them that were met.
    attributes: Vec<Attribute>,
    lists: FxHashSet<Arc<[Attribute]>>,
    /// What the calls that were met hold besides their operands.
    calls: FxHashSet<Arc<Call>>,
    line_endings: FxHashMap<Ending<'s>, Annotations>,
}

impl Findings {
    pub fn absorb(&mut self, other: Findings) {
        self.version = self.version.max(other.version);
        self.named_elsewhere.extend(other.named_elsewhere);
        self.block_addresses.extend(other.block_addresses);
        self.undeclared.extend(other.undeclared);
    }
}

impl BlockAddress {
    pub fn unresolved<T>(&self) -> Parsed<T> {
        fail(self.span.clone(), format!("the function has no block `%{}`", self.label))
    }
}

#[cold]
fn fail<T>(span: Span, message: impl Into<String>) -> Parsed<T> {
    Err(Box::new(Failure { span, message: message.into(), unknown: false }))
}

#[cold]
fn give_up<T>(span: Span, message: impl Into<String>) -> Parsed<T> {
    Err(Box::new(Failure { span, message: message.into(), unknown: true }))
}

impl<'s> Parser<'s> {
    /// A parser for bodies.
    pub fn new(text: &'s str, tables: &'s Tables) -> Parser<'s> {
        Parser::with_tables(text, Cow::Borrowed(tables))
    }

    fn with_tables(text: &'s str, tables: Cow<'s, Tables>) -> Parser<'s> {
        Parser {
            text,
            lexer: Lexer::new(text),
            token: Token::End,
            previous_end: 0,
            depth: 0,
            deepest: 0,
            tables,
            mentions: Vec::new(),
            findings: Findings::default(),
            interned: FxHashMap::default(),
            attributes: Vec::new(),
            lists: FxHashSet::default(),
            calls: FxHashSet::default(),
            line_endings: FxHashMap::default(),
        }
    }

    pub fn take_findings(&mut self) -> Findings {
        std::mem::take(&mut self.findings)
    }

    fn cx(&self) -> &Context {
        &self.tables.cx
    }

    /// Notes syntax that came with this version of LLVM.
    fn since(&mut self, version: u32) {
        self.findings.version = self.findings.version.max(version);
    }

    fn seek(&mut self, offset: usize) {
        self.lexer = Lexer::new(self.text);
        self.lexer.bump(offset);
        self.advance();
    }

    fn advance(&mut self) {
        self.previous_end = self.lexer.span().end;
        self.token = Token::next(&mut self.lexer);
    }

    fn peek(&self) -> Token {
        Token::next(&mut self.lexer.clone())
    }

    fn span(&self) -> Span {
        self.lexer.span()
    }

    fn start(&self) -> usize {
        self.lexer.span().start
    }

    /// From `start` to the end of the last token taken. It is empty if none was taken since.
    fn span_from(&self, start: usize) -> Span {
        start..self.previous_end.max(start)
    }

    fn text_from(&self, start: usize) -> &'s str {
        &self.text[self.span_from(start)]
    }

    fn starts_line(&self) -> bool {
        self.text[self.previous_end..self.start()].contains('\n')
    }

    /// From this token on, or nothing if the line is very long.
    fn rest_of_line(&self) -> &'s str {
        let rest = &self.text[self.start()..];
        &rest[..memchr2(b'\n', b'\r', &rest.as_bytes()[..rest.len().min(MAX_LINE_ENDING)]).unwrap_or(0)]
    }

    fn slice(&self) -> &'s str {
        self.lexer.slice()
    }

    /// This token if it is a word, and otherwise nothing.
    fn word(&self) -> &'s str {
        if self.token == Token::Word { self.slice() } else { "" }
    }

    fn take(&mut self) -> &'s str {
        let slice = self.slice();
        self.advance();
        slice
    }

    fn eat(&mut self, token: Token) -> bool {
        let found = self.token == token;
        if found {
            self.advance();
        }
        found
    }

    #[inline]
    fn eat_word(&mut self, word: &str) -> bool {
        self.word() == word && self.eat(Token::Word)
    }

    #[inline]
    fn expect(&mut self, token: Token) -> Parsed<&'s str> {
        if self.token == token { Ok(self.take()) } else { self.expected(token.describe()) }
    }

    fn expect_word(&mut self, word: &str) -> Parsed<()> {
        if self.eat_word(word) { Ok(()) } else { self.expected(&format!("`{word}`")) }
    }

    #[cold]
    fn expected<T>(&self, what: &str) -> Parsed<T> {
        let message = match (self.token, self.slice()) {
            (Token::Invalid, slice) if slice.ends_with('"') => "this string is never closed".to_owned(),
            (Token::Invalid, "/*") => "this comment is never closed".to_owned(),
            (Token::Invalid, slice) => format!("expected {what}, found {slice:?}"),
            (Token::End | Token::String, _) => format!("expected {what}, found {}", self.token.describe()),
            (_, slice) => format!("expected {what}, found `{slice:.60}`"),
        };
        fail(self.span(), message)
    }

    /// The inside of a string, as spelled.
    fn string(&mut self) -> Parsed<&'s str> {
        let quoted = self.expect(Token::String)?;
        Ok(&quoted[1..quoted.len() - 1])
    }

    fn number<N: FromStr>(&mut self) -> Parsed<N> {
        self.number_in(Token::Integer)
    }

    /// The number in a token such as `12`, `!12` or `#12`.
    fn number_in<N: FromStr>(&mut self, token: Token) -> Parsed<N> {
        let span = self.span();
        let digits = &self.expect(token)?[usize::from(token != Token::Integer)..];
        digits.parse().or_else(|_| fail(span, "this number is out of range"))
    }

    /// Items with commas between them, and then `close`.
    fn list(&mut self, close: Token, mut item: impl FnMut(&mut Self) -> Parsed<()>) -> Parsed<()> {
        let mut more = self.token != close;
        while more {
            item(self)?;
            more = self.eat(Token::Comma);
        }
        if self.eat(close) { Ok(()) } else { self.expected(&format!("`,` or {}", close.describe())) }
    }

    fn parenthesized<T>(&mut self, inside: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.expect(Token::OpenParen)?;
        let result = inside(self)?;
        self.expect(Token::CloseParen)?;
        Ok(result)
    }

    /// Parses something that may hold more of its kind.
    fn nested<T>(&mut self, inside: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.check_depth(self.depth + 1)?;
        self.depth += 1;
        let result = inside(self);
        self.depth -= 1;
        result
    }

    fn check_depth(&self, depth: usize) -> Parsed<()> {
        if depth > MAX_NESTING {
            return fail(self.span(), format!("this is nested more than {MAX_NESTING} levels deep"));
        }
        Ok(())
    }

    /// Passes over a bracket and all up to its partner, and gives what is between them.
    fn skip_group(&mut self, open: Token) -> Parsed<&'s str> {
        let bracket = self.span();
        self.expect(open)?;
        let mut depth = 1usize;
        while depth > 0 {
            match self.token {
                Token::OpenParen | Token::OpenBracket | Token::OpenBrace => depth += 1,
                Token::CloseParen | Token::CloseBracket | Token::CloseBrace => depth -= 1,
                Token::End => return fail(bracket, "this bracket is never closed"),
                _ => {}
            }
            self.skip_token()?;
        }
        Ok(&self.text[bracket.end..self.previous_end - 1])
    }

    /// Passes over a token of text that is kept as it is, and notes what it names.
    fn skip_token(&mut self) -> Parsed<()> {
        match self.token {
            Token::Global => {
                let global = self.global(None)?;
                self.findings.named_elsewhere.push(global);
            }
            Token::Word if self.slice() == "blockaddress" => self.block_address()?,
            Token::MetadataRef => _ = self.metadata_ref()?,
            Token::Invalid => return self.expected("a token"),
            _ => self.advance(),
        }
        Ok(())
    }

    /// A use of a global, whose address must have type `ty` if that is given.
    fn global(&mut self, ty: Option<Type>) -> Parsed<Global> {
        let span = self.span();
        let name = name::of_token(self.expect(Token::Global)?);
        if let Cow::Owned(tables) = &mut self.tables {
            let global = tables.mention_global(&name);
            self.mentions.push((Mention::Global(global, ty), span));
            return Ok(global);
        }
        let Some(&global) = self.tables.globals.get(&*name) else { return undefined(self.text, span) };
        self.check_global(global, ty, span)?;
        Ok(global)
    }

    fn check_global(&self, global: Global, written: Option<Type>, span: Span) -> Parsed<()> {
        match (written, self.cx().globals[global].ty) {
            (Some(written), ty) if written != ty => mistyped(self.text, span, ty, written),
            _ => Ok(()),
        }
    }
}

#[cold]
fn undefined<T>(text: &str, span: Span) -> Parsed<T> {
    fail(span.clone(), format!("`{}` is not defined", &text[span]))
}

#[cold]
fn redefined<T>(text: &str, span: Span) -> Parsed<T> {
    fail(span.clone(), format!("`{}` is already defined", text[span].trim_end_matches(':')))
}

#[cold]
fn mistyped<T>(text: &str, span: Span, found: Type, expected: Type) -> Parsed<T> {
    fail(span.clone(), format!("`{:.60}` has type `{found}`, not `{expected}`", &text[span]))
}
