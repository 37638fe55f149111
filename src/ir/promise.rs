//! The table of promises: what becomes of each flag, kind of metadata and attribute of a value when
//! its instruction is changed.
//!
//! Metadata may always be dropped, so that is what happens to a kind without a row. An attribute may be
//! part of the calling convention, so one without a row blocks the change.

use Fate::*;

use super::{Attribute, Value};

/// The columns of the table.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Change {
    /// It stays, and also serves for this later instruction, or for one that promises nothing.
    Reused(Option<Value>),
    /// It also runs in place of this instruction, which is alike.
    Merged(Value),
    /// It runs as often as before, but in another loop or function.
    Moved,
    /// It also runs where it did not.
    Speculated,
    /// It handles the same bytes, or makes the same choice, at another type.
    Retyped,
    /// It is given other operands.
    Rewired,
    /// It accesses other memory, which holds the same but has another past.
    Relocated,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Fate {
    Keep,
    /// It stays if the other instruction makes it too.
    Share,
    /// The same, or if the value is `noundef`: then a breach is undefined at once, and never shows as poison.
    Bind,
    Drop,
    /// The change is not made, unless there is another instruction and that has it too.
    Block,
}

impl Change {
    /// The instruction that the changed one comes to stand for.
    pub fn other(self) -> Option<Value> {
        match self {
            Change::Reused(other) => other,
            Change::Merged(other) => Some(other),
            _ => None,
        }
    }

    #[rustfmt::skip]
    pub fn fate_of_flags(self) -> Fate {
        //       reused merged moved  specul. retyped rewired relocated
        self.of([Share, Share, Keep,  Keep,   Drop,   Drop,   Keep])
    }

    #[rustfmt::skip]
    pub fn fate_of_metadata(self, kind: &str) -> Fate {
        self.of(match kind {
            //                                                 reused merged moved  specul. retyped rewired relocated
            // A call must have a location if its function has one, and either is better than none.
            "dbg"                                          => [Keep,  Keep,  Drop,  Keep,   Keep,   Keep,   Keep],
            // A breach makes poison.
            "range" | "nonnull" | "align" | "nofpclass"    => [Bind,  Share, Keep,  Keep,   Drop,   Drop,   Keep],
            // These loosen what the instruction does.
            "fpmath"                                       => [Share, Share, Keep,  Keep,   Drop,   Drop,   Keep],
            "captures" | "mmra"                            => [Share, Share, Drop,  Drop,   Drop,   Drop,   Keep],
            // A breach is undefined behaviour.
            "noundef"                                      => [Keep,  Share, Keep,  Drop,   Keep,   Drop,   Keep],
            "tbaa" | "invariant.load"                      => [Keep,  Share, Keep,  Drop,   Keep,   Drop,   Drop],
            "dereferenceable" | "dereferenceable_or_null"  => [Keep,  Share, Keep,  Drop,   Drop,   Drop,   Keep],
            "tbaa.struct" | "invariant.group" | "nofree"
            | "noalias.addrspace" | "callees"              => [Keep,  Share, Drop,  Drop,   Drop,   Drop,   Drop],
            // The same, but only within some scope or loop.
            "alias.scope" | "noalias" | "llvm.access.group"
            | "llvm.mem.parallel_loop_access"              => [Keep,  Share, Drop,  Drop,   Keep,   Drop,   Drop],
            "llvm.loop"                                    => [Keep,  Share, Drop,  Drop,   Drop,   Drop,   Keep],
            // Hints.
            "prof" | "unpredictable" | "annotation"        => [Keep,  Share, Drop,  Keep,   Keep,   Drop,   Keep],
            "nontemporal"                                  => [Keep,  Share, Keep,  Drop,   Keep,   Drop,   Keep],
            "DIAssignID" | "nosanitize" | "pcsections"     => [Keep,  Share, Drop,  Drop,   Keep,   Drop,   Drop],
            _                                              => [Share, Share, Drop,  Drop,   Drop,   Drop,   Drop],
        })
    }

    /// Of an attribute on an argument or a result.
    #[rustfmt::skip]
    pub fn fate_of_attribute(self, attribute: &Attribute) -> Fate {
        self.of(match if let Attribute::Pair(..) = attribute { "" } else { attribute.keyword() } {
            //                                                 reused merged moved  specul. retyped rewired relocated
            // A breach makes poison.
            "range" | "nonnull" | "align" | "nofpclass"    => [Bind,  Share, Keep,  Keep,   Drop,   Drop,   Keep],
            // A breach is undefined behaviour.
            "noundef"                                      => [Keep,  Share, Keep,  Drop,   Keep,   Drop,   Keep],
            "dereferenceable" | "dereferenceable_or_null"  => [Keep,  Share, Keep,  Drop,   Drop,   Drop,   Keep],
            // What is done with a pointer, during the call and after.
            "noalias" | "nocapture" | "captures" | "nofree" | "readnone" | "readonly" | "writeonly"
            | "writable" | "initializes" | "dead_on_unwind" | "dead_on_return"
            | "returned"                                   => [Share, Share, Keep,  Drop,   Drop,   Drop,   Keep],
            // How a value is passed.
            "zeroext" | "signext" | "noext" | "inreg" | "alignstack" | "immarg" | "allocalign"
            | "allocptr"                                   => [Block, Block, Keep,  Keep,   Block,  Keep,   Keep],
            _                                              => [Block; 7],
        })
    }

    fn of(self, row: [Fate; 7]) -> Fate {
        row[match self {
            Change::Reused(_) => 0,
            Change::Merged(_) => 1,
            Change::Moved => 2,
            Change::Speculated => 3,
            Change::Retyped => 4,
            Change::Rewired => 5,
            Change::Relocated => 6,
        }]
    }
}
