//! What calling a function may do, and how attributes say so.

use rustc_hash::FxHashMap;

use super::{Attribute, Attributes};

bitflags::bitflags! {
    /// What may be done to some memory, or through some pointer.
    #[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
    pub struct Touch: u8 {
        const READ = 1;
        const WRITE = 2;
        /// A copy of the pointer may outlive the call.
        const CAPTURE = 4;
        /// Where the pointer points may show, as in a comparison.
        const ADDRESS = 8;
        const ACCESS = 3;
    }

    #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    pub struct Promises: u8 {
        const NOUNWIND = 1;
        const WILLRETURN = 2;
        const NORETURN = 4;
        const SPECULATABLE = 8;
        const CONTINUES = 3;
    }

    /// What an optimizer must heed of a call, whatever it promises.
    #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    pub struct Restrictions: u8 {
        const NO_COPY = 1;
        const NO_MERGE = 2;
        /// As for a `convergent` call: it matters which runs share it.
        const PINNED = 3;
        /// It may take even uncaptured local objects back to an earlier time, as `llvm.stackrestore` does.
        const REWINDS = 4;
        /// Any later call may come back through it, as through `setjmp`.
        const RETURNS_TWICE = 8 | Self::REWINDS.bits() | Self::PINNED.bits();
        /// It depends on the floating-point environment.
        const STRICT_FLOAT = 16;
        /// No convergent call may come before it in its block.
        const LEADS_BLOCK = 32;
    }
}

/// The intrinsics that passes look for.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Intrinsic {
    Assume,
    /// `llvm.experimental.guard`, after which its condition holds.
    Guard,
    /// It must be followed by a `ret` of its result.
    Deoptimize,
    /// `llvm.expect`, which returns its first argument.
    Expect,
    LifetimeStart,
    LifetimeEnd,
    ScopeDeclaration,
    MemCpy,
    MemMove,
    MemSet,
    /// These two must not become calls of the library.
    InlineMemCpy,
    InlineMemSet,
    ObjectSize,
    ThreeWay,
    /// Only a coroutine that is yet to be split, or its first part, calls it.
    Coroutine,
    Other,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Behavior {
    pub promises: Promises,
    pub restrictions: Restrictions,
    /// What it does to the memory that its arguments point to.
    pub arguments: Touch,
    /// What it does to memory that the module cannot reach.
    pub hidden: Touch,
    /// What it does to all other memory.
    pub other: Touch,
    /// What it does with each of its first pointer parameters.
    pub params: [Touch; Behavior::PARAMS],
    pub intrinsic: Option<Intrinsic>,
    /// Whether it is declared to be rarely called.
    pub is_cold: bool,
}

impl Touch {
    /// What a parameter or argument with these attributes allows.
    pub fn allowed_by(attributes: &Attributes) -> Touch {
        attributes.iter().fold(Touch::all(), |touch, attribute| match attribute {
            Attribute::Word(word) => match word.as_str() {
                "nocapture" => touch - Touch::CAPTURE - Touch::ADDRESS,
                "readnone" => touch - Touch::ACCESS,
                "readonly" => touch - Touch::WRITE,
                "writeonly" => touch - Touch::READ,
                _ => touch,
            },
            Attribute::Applied(word, what) if word == "captures" && !what.contains("provenance") => {
                let shows_address = what.split([',', ':']).any(|part| part.trim() == "address");
                touch - Touch::CAPTURE - if shows_address { Touch::empty() } else { Touch::ADDRESS }
            }
            _ => touch,
        })
    }
}

/// That of a function of which nothing is known.
impl Default for Behavior {
    fn default() -> Behavior {
        Behavior {
            promises: Promises::empty(),
            restrictions: Restrictions::empty(),
            arguments: Touch::ACCESS,
            hidden: Touch::ACCESS,
            other: Touch::ACCESS,
            params: [Touch::all(); Behavior::PARAMS],
            intrinsic: None,
            is_cold: false,
        }
    }
}

impl Behavior {
    /// How many parameters are summed up. A behavior is copied for each question about a call, so it is
    /// kept to a few words. Any later parameter is taken to allow everything.
    pub const PARAMS: usize = 11;

    /// What it does to any memory at all.
    pub fn memory(&self) -> Touch {
        self.arguments | self.hidden | self.other
    }

    /// Adds what `other` says of the same function or call as a whole.
    pub fn narrow(&mut self, other: &Behavior) {
        self.promises |= other.promises;
        self.restrictions |= other.restrictions;
        self.is_cold |= other.is_cold;
        self.restrict(other.arguments, other.hidden, other.other);
    }

    /// What an operand bundle with this tag may do to any memory, and how it restricts its call.
    pub fn of_bundle(tag: &str) -> (Touch, Restrictions) {
        match tag {
            "ptrauth" | "kcfi" => (Touch::empty(), Restrictions::empty()),
            "convergencectrl" => (Touch::empty(), Restrictions::PINNED),
            "deopt" | "funclet" => (Touch::READ, Restrictions::empty()),
            "cfguardtarget" | "clang.arc.attachedcall" => (Touch::ACCESS, Restrictions::empty()),
            _ => (Touch::ACCESS, Restrictions::PINNED),
        }
    }

    /// The attributes of the call still narrow what a bundle adds. Those of an `assume` only state facts.
    pub fn add_bundle(&mut self, tag: &str) {
        if self.intrinsic != Some(Intrinsic::Assume) {
            let (touch, restrictions) = Behavior::of_bundle(tag);
            self.restrictions |= restrictions;
            self.widen(touch);
        }
    }

    /// Lets the restrictions overrule what was promised.
    pub fn heed_restrictions(&mut self) {
        if self.restrictions.contains(Restrictions::REWINDS) {
            self.widen(Touch::ACCESS);
        } else if self.restrictions.contains(Restrictions::STRICT_FLOAT) {
            self.hidden |= Touch::READ;
        }
    }

    fn widen(&mut self, touch: Touch) {
        self.arguments |= touch;
        self.hidden |= touch;
        self.other |= touch;
    }

    fn restrict(&mut self, arguments: Touch, hidden: Touch, other: Touch) {
        self.arguments &= arguments;
        self.hidden &= hidden;
        self.other &= other;
    }

    pub(super) fn learn(&mut self, attributes: &Attributes, groups: &FxHashMap<u32, Behavior>) {
        for attribute in attributes.iter() {
            match attribute {
                Attribute::Group(id) => self.narrow(&groups.get(id).copied().unwrap_or_default()),
                Attribute::Word(word) => self.learn_word(word),
                Attribute::Applied(word, effects) if word == "memory" => self.learn_memory(effects),
                _ => {}
            }
        }
    }

    fn learn_word(&mut self, word: &str) {
        let (none, any) = (Touch::empty(), Touch::ACCESS);
        match word {
            "nounwind" => self.promises |= Promises::NOUNWIND,
            "willreturn" => self.promises |= Promises::WILLRETURN,
            "noreturn" => self.promises |= Promises::NORETURN,
            "speculatable" => self.promises |= Promises::SPECULATABLE,
            "cold" => self.is_cold = true,
            "convergent" => self.restrictions |= Restrictions::PINNED,
            "noduplicate" => self.restrictions |= Restrictions::NO_COPY,
            "nomerge" => self.restrictions |= Restrictions::NO_MERGE,
            "returns_twice" => self.restrictions |= Restrictions::RETURNS_TWICE,
            "strictfp" => self.restrictions |= Restrictions::STRICT_FLOAT,
            "readnone" => self.restrict(none, none, none),
            "readonly" => self.restrict(Touch::READ, Touch::READ, Touch::READ),
            "writeonly" => self.restrict(Touch::WRITE, Touch::WRITE, Touch::WRITE),
            "argmemonly" => self.restrict(any, none, none),
            "inaccessiblememonly" => self.restrict(none, any, none),
            "inaccessiblemem_or_argmemonly" => self.restrict(any, any, none),
            _ => {}
        }
    }

    /// A place that is not known here counts as other memory.
    fn learn_memory(&mut self, effects: &str) {
        let Places { arguments, hidden, default, elsewhere } = Places::parse(effects);
        self.restrict(arguments, hidden, default | elsewhere);
    }
}

/// What `memory(…)` says of each place.
pub(super) struct Places {
    arguments: Touch,
    hidden: Touch,
    /// Of the memory that has no name of its own, such as globals.
    pub default: Touch,
    /// Of all the other named places together, such as `errnomem`.
    elsewhere: Touch,
}

impl Places {
    pub(super) fn parse(effects: &str) -> Places {
        let (mut default, mut elsewhere) = (Touch::empty(), Touch::empty());
        let (mut arguments, mut hidden) = (None, None);
        for effect in effects.split(',') {
            let (place, kind) = effect.split_once(':').unwrap_or(("", effect));
            let touch = match kind.trim() {
                "none" => Touch::empty(),
                "read" => Touch::READ,
                "write" => Touch::WRITE,
                _ => Touch::ACCESS,
            };
            match place.trim() {
                "" => default = touch,
                "argmem" => arguments = Some(touch),
                "inaccessiblemem" => hidden = Some(touch),
                _ => elsewhere |= touch,
            }
        }
        Places {
            arguments: arguments.unwrap_or(default),
            hidden: hidden.unwrap_or(default),
            default,
            elsewhere,
        }
    }
}
