//! What may become of each attribute between two modules. One that is not listed must stay as it is.

use super::rights::allowed_by;
use crate::ir::Attribute;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum AttributeRole {
    /// It says nothing of what a program does.
    Hint,
    /// A promise that the interpreter holds each run to.
    Run,
    /// A promise that no run checks. It may be dropped, and needs a reason to be added.
    Pledge,
    /// It decides how a value is passed.
    Abi,
    Fixed,
}

/// One thing that attributes of the role [`AttributeRole::Pledge`] promise, however they spell it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Pledge<'a> {
    /// It never writes, or never reads, this location of `memory(…)`. For a parameter all are alike.
    Spares {
        location: &'static str,
        writes: bool,
    },
    /// It does not keep this part of a pointer: through its result, or in any other way.
    Forgets {
        part: &'static str,
        by_result: bool,
    },
    Other(&'a Attribute),
}

const LOCATIONS: [&str; 6] = ["argmem", "other", "errnomem", "inaccessiblemem", "target_mem0", "target_mem1"];

const LIMITS_ON_ACCESS: [&str; 7] = [
    "argmemonly",
    "inaccessiblemem_or_argmemonly",
    "inaccessiblememonly",
    "memory",
    "readnone",
    "readonly",
    "writeonly",
];

/// Each part of a pointer that may be captured, with the part that includes it.
const PARTS: [(&str, &str); 4] = [
    ("address_is_null", "address"),
    ("address", "address"),
    ("read_provenance", "provenance"),
    ("provenance", "provenance"),
];

pub fn role(attribute: &Attribute) -> AttributeRole {
    if let Attribute::Pair(key, _) = attribute {
        return if key == "alloc-family" { AttributeRole::Pledge } else { AttributeRole::Fixed };
    }
    match attribute.keyword() {
        "alwaysinline" | "cold" | "hot" | "immarg" | "inlinehint" | "minsize" | "noinline" | "optdebug"
        | "optnone" | "optsize" => AttributeRole::Hint,
        "align"
        | "dereferenceable"
        | "dereferenceable_or_null"
        | "nofpclass"
        | "nonnull"
        | "noreturn"
        | "noundef"
        | "nounwind"
        | "range" => AttributeRole::Run,
        "allocalign"
        | "allockind"
        | "allocptr"
        | "allocsize"
        | "captures"
        | "dead_on_return"
        | "dead_on_unwind"
        | "initializes"
        | "mustprogress"
        | "noalias"
        | "nocallback"
        | "nocapture"
        | "nocreateundeforpoison"
        | "nofree"
        | "norecurse"
        | "nosync"
        | "returned"
        | "speculatable"
        | "willreturn"
        | "writable" => AttributeRole::Pledge,
        keyword if LIMITS_ON_ACCESS.contains(&keyword) => AttributeRole::Pledge,
        "byref" | "byval" | "inalloca" | "inreg" | "nest" | "noext" | "preallocated" | "signext" | "sret"
        | "swiftasync" | "swifterror" | "swiftself" | "zeroext" => AttributeRole::Abi,
        _ => AttributeRole::Fixed,
    }
}

/// What the attributes at one position pledge together.
pub fn pledges<'a>(attributes: impl IntoIterator<Item = &'a Attribute>) -> Vec<Pledge<'a>> {
    let mut found = Vec::new();
    for attribute in attributes {
        add_pledges(attribute, &mut found);
    }
    found
}

fn add_pledges<'a>(attribute: &'a Attribute, found: &mut Vec<Pledge<'a>>) {
    match (attribute, attribute.keyword()) {
        _ if role(attribute) != AttributeRole::Pledge => {}
        (_, "nocapture") => add_forgotten("none", found),
        (Attribute::Applied(_, kept), "captures") => add_forgotten(kept, found),
        (_, keyword) if LIMITS_ON_ACCESS.contains(&keyword) => {
            for location in LOCATIONS {
                let allowed = allowed_by(attribute, location);
                if !allowed.read {
                    found.push(Pledge::Spares { location, writes: false });
                }
                if !allowed.write {
                    found.push(Pledge::Spares { location, writes: true });
                }
            }
        }
        _ => found.push(Pledge::Other(attribute)),
    }
}

/// Adds what `captures(KEPT)` rules out.
fn add_forgotten(kept: &str, found: &mut Vec<Pledge>) {
    let (otherwise, by_result) = kept.split_once("ret:").unwrap_or((kept, kept));
    for (list, by_result) in [(otherwise, false), (by_result, true)] {
        for (part, whole) in PARTS {
            if !list.split(',').any(|word| [part, whole].contains(&word.trim())) {
                found.push(Pledge::Forgets { part, by_result });
            }
        }
    }
}

/// The attributes of one role, with the alignment of what is passed in memory among those of the ABI.
pub fn with_role<'a>(attributes: &[&'a Attribute], wanted: AttributeRole) -> Vec<&'a Attribute> {
    let in_memory = attributes.iter().any(|attribute| matches!(attribute.keyword(), "byval" | "byref"));
    let has_role = |attribute: &&Attribute| match attribute {
        Attribute::Align(_) if in_memory => wanted == AttributeRole::Abi,
        _ => role(attribute) == wanted,
    };
    attributes.iter().copied().filter(has_role).collect()
}
