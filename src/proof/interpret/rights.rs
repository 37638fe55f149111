//! What attributes let a function do with memory.

use crate::ir::Attribute;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Rights {
    pub read: bool,
    pub write: bool,
}

impl Rights {
    pub const NONE: Rights = Rights { read: false, write: false };
    pub const ALL: Rights = Rights { read: true, write: true };
}

/// What these attributes of a function allow at `location`, which is named as in `memory(…)`.
pub(super) fn rights<'a>(attributes: impl Iterator<Item = &'a Attribute>, location: &str) -> Rights {
    let mut rights = Rights::ALL;
    for attribute in attributes {
        let own = allowed_by(attribute, location);
        rights.read &= own.read;
        rights.write &= own.write;
    }
    rights
}

pub(super) fn allowed_by(attribute: &Attribute, location: &str) -> Rights {
    let allowed = match (attribute, attribute.keyword()) {
        (Attribute::Applied(_, text), "memory") => {
            let parts = || text.split(',').map(|part| part.split_once(':').unwrap_or(("", part)));
            let at = |wanted| parts().find(|(place, _)| place.trim() == wanted);
            at(location).or(at("")).map_or("none", |(_, access)| access.trim())
        }
        (_, "readnone") => "none",
        (_, "readonly") => "read",
        (_, "writeonly") => "write",
        (_, "argmemonly") if location != "argmem" => "none",
        (_, "inaccessiblememonly") if location != "inaccessiblemem" => "none",
        (_, "inaccessiblemem_or_argmemonly") if location == "other" => "none",
        _ => return Rights::ALL,
    };
    Rights { read: allowed.starts_with("read"), write: allowed.ends_with("write") }
}
