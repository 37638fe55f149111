//! The words that say how an instruction accesses memory.

use crate::ir::{Detail, Piece, ValueData};

pub fn is_volatile(inst: &ValueData) -> bool {
    has_keyword(inst, "volatile") || inst.access().is_some_and(|access| access.volatile)
}

pub(super) fn has_keyword(inst: &ValueData, word: &str) -> bool {
    keywords(inst).any(|found| found == word)
}

/// The words of an atomic instruction, such as its ordering.
pub(super) fn keywords(inst: &ValueData) -> impl Iterator<Item = &str> {
    let pieces = if let Detail::Verbatim(pieces) = &inst.detail { &pieces[..] } else { &[] };
    let texts =
        pieces.iter().filter_map(|piece| if let Piece::Text(text) = piece { Some(text) } else { None });
    let special = inst.access().and_then(|access| access.special.as_deref());
    texts
        .chain(special)
        .flat_map(|text| text.split([' ', '\t', '\r', '\n', ',']))
        .filter(|word| !word.is_empty())
}
