//! Damages a text at random. Most edits keep its grammar, so that many results get past the parser.

use fastrand::Rng;

const NUMBERS: [&str; 14] = [
    "0",
    "1",
    "-1",
    "2",
    "7",
    "31",
    "64",
    "128",
    "129",
    "4294967295",
    "4294967296",
    "-9223372036854775808",
    "18446744073709551615",
    "340282366920938463463374607431768211456",
];

const STRAYS: [&str; 20] = [
    "\"", "\\", ";", "/*", "(", ")", "[", "]", "{", "}", "<", "*", ",", ":", "!", "\r", "\t", "\0", "é",
    "\u{feff}",
];

/// `text` after a few edits, some of which borrow from `donor`.
pub fn mutate(rng: &mut Rng, text: &str, donor: &str) -> String {
    let edits = 1 + rng.usize(..3) * rng.usize(..3);
    (0..edits).fold(text.to_owned(), |text, _| {
        let split = if rng.u8(..4) == 0 { lines } else { tokens };
        edit(rng, split(&text), &split(donor))
    })
}

fn edit<'t>(rng: &mut Rng, mut parts: Vec<&'t str>, donor: &[&'t str]) -> String {
    let solid: Vec<usize> = (0..parts.len()).filter(|&at| !parts[at].trim().is_empty()).collect();
    let Some(&at) = rng.choice(&solid) else { return donor.concat() };
    let (part, near) = (parts[at], (at + rng.usize(..8)).min(parts.len() - 1));
    let pick = |rng: &mut Rng, from: &[&'t str]| rng.choice(from).copied().unwrap_or_default();
    let alike = |from: &[&'t str]| -> Vec<_> {
        from.iter().copied().filter(|other| kind(other) == kind(part)).collect()
    };
    match rng.u8(..20) {
        0 | 1 => parts[at] = "",
        2 => parts.insert(near, part),
        3 => parts.swap(at, near),
        4 => parts.insert(at, pick(rng, donor)),
        5 => parts.insert(at, pick(rng, &STRAYS)),
        6 if rng.bool() => parts.truncate(at),
        6 => drop(parts.splice(at..at, parts[at..=near].repeat(rng.usize(..400)))),
        // All of one name or type at once, which keeps a text well typed more often.
        7..=9 => {
            let other = pick(rng, &alike(if part.len() % 2 == 0 { donor } else { &parts }));
            parts.iter_mut().filter(|found| **found == part).for_each(|found| *found = other);
        }
        10..=14 if kind(part) == '0' => parts[at] = pick(rng, &NUMBERS),
        10..=12 => parts[at] = pick(rng, &alike(donor)),
        _ => parts[at] = pick(rng, &alike(&parts[at.saturating_sub(100)..parts.len().min(at + 100)])),
    }
    parts.concat()
}

fn lines(text: &str) -> Vec<&str> {
    text.split_inclusive('\n').collect()
}

/// Each name or number, and each other character alone.
fn tokens(text: &str) -> Vec<&str> {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || "%@!#?$._-".contains(c);
    let (mut rest, mut tokens) = (text, Vec::new());
    while let Some(first) = rest.chars().next() {
        let len = rest.find(|c| !is_in_name(c)).unwrap_or(rest.len()).max(first.len_utf8());
        tokens.push(&rest[..len]);
        rest = &rest[len..];
    }
    tokens
}

/// Equal for two numbers, two integer types, two words, or two names with one sigil.
fn kind(token: &str) -> char {
    match token.as_bytes() {
        [b'0'..=b'9' | b'-', ..] => '0',
        [b'i', b'0'..=b'9', ..] => 'i',
        [first, ..] if !first.is_ascii_alphabetic() => char::from(*first),
        _ => 'a',
    }
}
