//! The tokens of LLVM's assembly language. A token is a kind and a span: it owns no text.

use logos::{FilterResult, Logos};
use memchr::{memchr, memchr2, memchr3, memmem};

pub type Lexer<'s> = logos::Lexer<'s, Token>;

#[derive(Logos, Clone, Copy, PartialEq, Eq, Debug)]
#[logos(skip r"[ \t\r\n]+")]
pub enum Token {
    /// A keyword, or a type such as `i32`.
    #[regex(r"[a-zA-Z_][a-zA-Z0-9_]*")]
    Word,
    #[regex(r"[-a-zA-Z$._0-9]+:")]
    Label,
    #[regex(r"%[-a-zA-Z$._][-a-zA-Z$._0-9]*|%[0-9]+")]
    #[token("%\"", close_quote)]
    Local,
    #[regex(r"@[-a-zA-Z$._][-a-zA-Z$._0-9]*|@[0-9]+")]
    #[token("@\"", close_quote)]
    Global,
    #[regex(r"\$[-a-zA-Z$._][-a-zA-Z$._0-9]*")]
    #[token("$\"", close_quote)]
    Comdat,
    #[regex(r"![-a-zA-Z$._\\][-a-zA-Z$._0-9\\]*")]
    MetadataName,
    #[regex(r"![0-9]+")]
    MetadataRef,
    #[regex(r"#[0-9]+")]
    AttributeGroup,
    #[regex(r"#dbg_[a-z_]+")]
    DebugRecord,
    #[regex(r"\^[0-9]+")]
    SummaryRef,
    #[regex(r"-?[0-9]+")]
    Integer,
    #[regex(r"[-+]?[0-9]+\.[0-9]*([eE][-+]?[0-9]+)?|0x[KLMHR]?[0-9a-fA-F]+")]
    Float,
    #[token("\"", close_quote)]
    String,
    #[token("(")]
    OpenParen,
    #[token(")")]
    CloseParen,
    #[token("[")]
    OpenBracket,
    #[token("]")]
    CloseBracket,
    #[token("{")]
    OpenBrace,
    #[token("}")]
    CloseBrace,
    #[token("<")]
    Less,
    #[token(">")]
    Greater,
    #[token(",")]
    Comma,
    #[token("=")]
    Equals,
    #[token("*")]
    Star,
    #[token("!")]
    Bang,
    #[token("|")]
    Bar,
    #[token(":")]
    Colon,
    #[token("...")]
    Ellipsis,
    /// Text that is no token. A comment is skipped, unless it never ends.
    #[token(";", line_comment)]
    #[token("/*", block_comment)]
    Invalid,
    End,
}

impl Token {
    /// The next token, which is `End` from the end of the text on.
    #[inline]
    pub fn next(lexer: &mut Lexer) -> Token {
        // Most tokens follow one space, which is quicker to pass than to lex.
        if lexer.source().as_bytes().get(lexer.span().end) == Some(&b' ') {
            lexer.bump(1);
        }
        lexer.next().map_or(Token::End, |token| token.unwrap_or(Token::Invalid))
    }

    /// How a message names a token of this kind.
    pub fn describe(self) -> &'static str {
        match self {
            Token::Word => "a keyword",
            Token::Label => "a label",
            Token::Local => "a local name",
            Token::Global => "a global name",
            Token::Comdat => "the name of a comdat",
            Token::MetadataName | Token::MetadataRef => "metadata",
            Token::AttributeGroup => "an attribute group",
            Token::DebugRecord => "a debug record",
            Token::SummaryRef => "a summary entry",
            Token::Integer | Token::Float => "a number",
            Token::String => "a string",
            Token::OpenParen => "`(`",
            Token::CloseParen => "`)`",
            Token::OpenBracket => "`[`",
            Token::CloseBracket => "`]`",
            Token::OpenBrace => "`{`",
            Token::CloseBrace => "`}`",
            Token::Less => "`<`",
            Token::Greater => "`>`",
            Token::Comma => "`,`",
            Token::Equals => "`=`",
            Token::Star => "`*`",
            Token::Bang => "`!`",
            Token::Bar => "`|`",
            Token::Colon => "`:`",
            Token::Ellipsis => "`...`",
            Token::Invalid => "a stray character",
            Token::End => "the end of the file",
        }
    }
}

/// A quote is written `\22` inside a string, so the next one always ends it.
fn close_quote(lexer: &mut Lexer) -> bool {
    memchr(b'"', lexer.remainder().as_bytes()).map(|len| lexer.bump(len + 1)).is_some()
}

fn line_comment(lexer: &mut Lexer) -> logos::Skip {
    lexer.bump(line_length(lexer.remainder().as_bytes()));
    logos::Skip
}

fn block_comment(lexer: &mut Lexer) -> FilterResult<(), ()> {
    match memmem::find(lexer.remainder().as_bytes(), b"*/") {
        Some(len) => {
            lexer.bump(len + 2);
            FilterResult::Skip
        }
        None => FilterResult::Error(()),
    }
}

fn line_length(bytes: &[u8]) -> usize {
    memchr2(b'\n', b'\r', bytes).unwrap_or(bytes.len())
}

/// Finds the end of a function's body without making tokens, which is several times as fast.
///
/// `start` is just after the opening brace, and the result just after the closing one.
/// `on_global` is given the offset of each `@` on the way.
pub fn skip_body(text: &str, start: usize, mut on_global: impl FnMut(usize)) -> Option<usize> {
    let bytes = text.as_bytes();
    let (mut at, mut depth) = (start, 1usize);
    // One search takes three bytes at most. That for the rarer ones holds until it is passed.
    let mut rare = 0;
    while depth > 0 {
        if rare < at {
            rare = memchr3(b'{', b'"', b'/', &bytes[at..]).map_or(bytes.len(), |len| at + len);
        }
        at = memchr3(b'}', b';', b'@', &bytes[at..rare]).map_or(rare, |len| at + len) + 1;
        match bytes.get(at - 1)? {
            b'{' => depth += 1,
            b'}' => depth -= 1,
            b'@' => on_global(at - 1),
            b'"' => at += memchr(b'"', &bytes[at..])? + 1,
            b';' => at += line_length(&bytes[at..]),
            _ if bytes.get(at) == Some(&b'*') => at += 1 + memmem::find(&bytes[at + 1..], b"*/")? + 2,
            _ => {}
        }
    }
    Some(at)
}
