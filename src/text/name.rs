//! How names and strings are spelled.
//!
//! `%a`, `%"a"` and `%"\61"` are one name. Each is held in one spelling, so that equal names are
//! equal strings: bare if it can be, and otherwise in quotes, with escapes only where needed.

use std::borrow::Cow;
use std::fmt::Write;

/// The one spelling of a name, given as it is after a sigil or before a colon. No name is empty text.
pub fn canonical(spelled: &str) -> Cow<'_, str> {
    if is_bare(spelled.as_bytes()) {
        return spelled.into();
    }
    let is_plain = |byte: &u8| matches!(byte, b' '..=b'~') && !matches!(byte, b'"' | b'\\');
    if let [b'"', inside @ .., b'"'] = spelled.as_bytes()
        && inside.iter().all(is_plain)
    {
        return if is_bare(inside) { &spelled[1..=inside.len()] } else { spelled }.into();
    }
    // A name derived from a quoted one has its quotes in the middle.
    let bytes = unescape(&spelled.replace('"', ""));
    let mut name = String::new();
    if is_bare(&bytes) {
        escape(&mut name, &bytes)
    } else {
        quote(&mut name, &bytes)
    }
    name.into()
}

/// The same for the name in a token, which takes no second look unless it is in quotes.
pub fn of_token(token: &str) -> Cow<'_, str> {
    if token[1..].starts_with('"') { canonical(&token[1..]) } else { token[1..].into() }
}

/// The number of a name such as `%7`. `%"7"` has none.
pub fn number(name: &str) -> Option<u32> {
    if is_numeric(name) { name.parse().ok() } else { None }
}

pub fn is_numeric(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_bare(name: &[u8]) -> bool {
    !name.first().is_some_and(u8::is_ascii_digit)
        && name.iter().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'$' | b'.' | b'_'))
}

/// The bytes that the inside of a string stands for.
pub fn unescape(text: &str) -> Vec<u8> {
    let digit = |byte: &u8| char::from(*byte).to_digit(16).map(|digit| digit as u8);
    let (mut rest, mut bytes) = (text.as_bytes(), Vec::with_capacity(text.len()));
    loop {
        let (byte, len) = match rest {
            [] => return bytes,
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', high, low, ..] if let (Some(high), Some(low)) = (digit(high), digit(low)) => {
                (high << 4 | low, 3)
            }
            [byte, ..] => (*byte, 1),
        };
        bytes.push(byte);
        rest = &rest[len..];
    }
}

pub fn quote(out: &mut String, bytes: &[u8]) {
    out.push('"');
    escape(out, bytes);
    out.push('"');
}

pub fn escape(out: &mut String, bytes: &[u8]) {
    for &byte in bytes {
        match byte {
            b' '..=b'~' if byte != b'"' && byte != b'\\' => out.push(byte.into()),
            _ => _ = write!(out, "\\{byte:02X}"),
        }
    }
}
