//! The words that say how an instruction accesses memory.

use crate::ir::{Detail, Piece, ValueData};

pub fn is_volatile(inst: &ValueData) -> bool {
    has_keyword(inst, "volatile") || inst.access().is_some_and(|access| access.volatile)
}

pub(super) fn has_keyword(inst: &ValueData, word: &str) -> bool {
    keywords(inst).contains(&word)
}

/// The words of an atomic instruction, such as its ordering.
pub(super) fn keywords(inst: &ValueData) -> Vec<&str> {
    let mut words = Vec::new();
    let mut add =
        |text| words.extend(str::split(text, [' ', '\t', '\r', '\n', ',']).filter(|word| !word.is_empty()));
    if let Detail::Verbatim(pieces) = inst.detail() {
        for piece in pieces.iter() {
            if let Piece::Text(text) = piece {
                add(text.as_str());
            }
        }
    }
    if let Some(special) = inst.access().and_then(|access| access.special.as_deref()) {
        add(special.as_str());
    }
    words
}
