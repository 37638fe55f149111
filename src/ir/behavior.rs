//! What calling a function may do, summed up once from its attributes and its name.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::{Attribute, Attributes, Context, Global, Linkage, Signature, Type};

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
        /// It may take even uncaptured local objects back to an earlier time: `setjmp`, `llvm.stackrestore`.
        const REWINDS = 16;
        const CONTINUES = 3;
    }
}

/// The intrinsics that passes look for.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Intrinsic {
    Assume,
    LifetimeStart,
    LifetimeEnd,
    ScopeDeclaration,
    MemCpy,
    MemMove,
    MemSet,
    Other,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Behavior {
    pub promises: Promises,
    /// What it does to the memory that its arguments point to.
    pub arguments: Touch,
    /// What it does to memory that the module cannot reach.
    pub hidden: Touch,
    /// What it does to all other memory.
    pub other: Touch,
    /// What it does with each of its first pointer parameters.
    pub params: [Touch; Behavior::PARAMS],
    pub intrinsic: Option<Intrinsic>,
}

#[derive(Clone, Default)]
pub struct Behaviors {
    functions: SecondaryMap<Global, Behavior>,
    groups: FxHashMap<u32, Behavior>,
    memset: Option<Global>,
    /// Whether a module flag lets another definition take the place of an exported one at run time.
    interposition: bool,
    assume: Option<Global>,
    assumers: Vec<Global>,
}

/// Intrinsics that only compute a result, and cannot trap.
const TOTAL_INTRINSICS: &str = "abs acos asin atan atan2 bitreverse bswap canonicalize ceil copysign cos cosh ctlz \
    ctpop cttz exp exp10 exp2 fabs floor fma fmuladd fptosi fptoui frexp fshl fshr ldexp llrint llround log log10 \
    log2 lrint lround maximum maximumnum maxnum minimum minimumnum minnum modf nearbyint objectsize pow powi ptrmask \
    rint round roundeven sadd scmp sin sincos sinh smax smin smul sqrt sshl ssub stepvector tan tanh trunc uadd \
    ucmp umax umin umul ushl usub vscale";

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
            arguments: Touch::ACCESS,
            hidden: Touch::ACCESS,
            other: Touch::ACCESS,
            params: [Touch::all(); Behavior::PARAMS],
            intrinsic: None,
        }
    }
}

impl Behavior {
    pub const PARAMS: usize = 11;

    /// What it does to any memory at all.
    pub fn memory(&self) -> Touch {
        self.arguments | self.hidden | self.other
    }

    /// Adds what `other` says of the same function or call as a whole.
    pub fn narrow(&mut self, other: &Behavior) {
        self.promises |= other.promises;
        self.restrict(other.arguments, other.hidden, other.other);
    }

    fn restrict(&mut self, arguments: Touch, hidden: Touch, other: Touch) {
        self.arguments &= arguments;
        self.hidden &= hidden;
        self.other &= other;
    }

    fn learn(&mut self, attributes: &Attributes, groups: &FxHashMap<u32, Behavior>) {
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
            "returns_twice" => self.promises |= Promises::REWINDS,
            "speculatable" => self.promises |= Promises::SPECULATABLE,
            "readnone" => self.restrict(none, none, none),
            "readonly" => self.restrict(Touch::READ, Touch::READ, Touch::READ),
            "writeonly" => self.restrict(Touch::WRITE, Touch::WRITE, Touch::WRITE),
            "argmemonly" => self.restrict(any, none, none),
            "inaccessiblememonly" => self.restrict(none, any, none),
            "inaccessiblemem_or_argmemonly" => self.restrict(any, any, none),
            _ => {}
        }
    }

    /// Reads the inside of `memory(…)`. A place that is not known here counts as other memory.
    fn learn_memory(&mut self, effects: &str) {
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
        self.restrict(arguments.unwrap_or(default), hidden.unwrap_or(default), default | elsewhere);
    }

    /// LLVM gives an intrinsic its attributes whatever its declaration says.
    fn of_intrinsic(name: &str) -> Option<Behavior> {
        use Intrinsic::*;
        let (none, read, write, any) = (Touch::empty(), Touch::READ, Touch::WRITE, Touch::ACCESS);
        let of = |intrinsic, promises, hidden, pointers: &[Touch]| {
            let mut params = [Touch::all(); Behavior::PARAMS];
            params[..pointers.len()].copy_from_slice(pointers);
            let arguments = pointers.iter().fold(none, |all, &touch| all | touch) & any;
            Some(Behavior { promises, arguments, hidden, other: none, params, intrinsic: Some(intrinsic) })
        };
        let continues = Promises::CONTINUES;
        let total = of(Other, continues | Promises::SPECULATABLE, none, &[]);
        match name.split('.').collect::<Vec<_>>()[..] {
            ["assume"] => of(Assume, continues, write, &[]),
            ["lifetime", "start", ..] => of(LifetimeStart, continues, none, &[any, any]),
            ["lifetime", "end", ..] => of(LifetimeEnd, continues, none, &[any, any]),
            ["experimental", "noalias", "scope", "decl"] => of(ScopeDeclaration, continues, any, &[]),
            ["memcpy" | "memmove" | "memset", "element", ..] => None,
            ["memcpy", ..] => of(MemCpy, continues, none, &[write, read]),
            ["memmove", ..] => of(MemMove, continues, none, &[write, read]),
            ["memset", ..] => of(MemSet, continues, none, &[write]),
            ["stackrestore", ..] | ["eh", "sjlj", "setjmp"] => {
                Some(Behavior { promises: Promises::REWINDS, intrinsic: Some(Other), ..Behavior::default() })
            }
            ["masked", "load", ..] => of(Other, continues, none, &[read]),
            ["sideeffect" | "pseudoprobe"] => of(Other, continues, any, &[]),
            ["trap" | "ubsantrap"] => of(Other, Promises::NOUNWIND | Promises::NORETURN, write, &[]),
            ["expect" | "donothing", ..] | ["is", "constant", ..] => of(Other, continues, none, &[]),
            ["is", "fpclass", ..] | ["vector", "reduce" | "reverse" | "extract" | "insert", ..] => total,
            [first, ..] if TOTAL_INTRINSICS.split(' ').any(|known| known == first) => total,
            _ => None,
        }
    }

    fn of_function(name: &str, signature: &Signature, groups: &FxHashMap<u32, Behavior>) -> Behavior {
        let intrinsic = name.strip_prefix("llvm.");
        intrinsic.and_then(Behavior::of_intrinsic).unwrap_or_else(|| {
            let mut behavior =
                Behavior { intrinsic: intrinsic.map(|_| Intrinsic::Other), ..Behavior::default() };
            behavior.learn(&signature.attributes, groups);
            for (touch, attributes) in behavior.params.iter_mut().zip(&signature.params) {
                *touch = Touch::allowed_by(attributes);
            }
            behavior
        })
    }
}

impl Context {
    /// What a call of `global` may do.
    pub fn behavior(&self, global: Global) -> &Behavior {
        &self.behaviors().functions[global]
    }

    /// For a pass that finds out more about a function, or changes its parameters.
    pub fn behavior_mut(&mut self, global: Global) -> &mut Behavior {
        self.behaviors();
        &mut self.behaviors.get_mut().expect("the table was just filled").functions[global]
    }

    /// A plain `llvm.memset` that the module names.
    pub fn memset(&self) -> Option<Global> {
        self.behaviors().memset
    }

    /// Whether a definition other than the module's, and unlike it, may be the one that counts.
    pub fn is_interposable(&self, global: Global) -> bool {
        match self.globals[global].linkage {
            Linkage::Local => false,
            Linkage::Interposable | Linkage::Optional => true,
            Linkage::External | Linkage::Equivalent => self.behaviors().interposition,
        }
    }

    /// Adds to `behavior` what the attributes of a call site say.
    pub fn narrow_behavior(&self, behavior: &mut Behavior, attributes: &Attributes) {
        behavior.learn(attributes, &self.behaviors().groups);
    }

    /// `llvm.assume`, if the module has it.
    pub fn assume(&self) -> Option<Global> {
        self.behaviors().assume
    }

    /// The intrinsics of the module whose call states a condition.
    pub fn assumers(&self) -> &[Global] {
        &self.behaviors().assumers
    }

    fn behaviors(&self) -> &Behaviors {
        self.behaviors.get_or_init(|| {
            let mut table =
                Behaviors { interposition: self.has_flag("SemanticInterposition"), ..Behaviors::default() };
            for (&id, attributes) in &self.attribute_groups {
                let mut behavior = Behavior::default();
                behavior.learn(attributes, &FxHashMap::default());
                table.groups.insert(id, behavior);
            }
            for (global, data) in &self.globals {
                if let Some(signature) = self.signature(global) {
                    table.functions[global] = Behavior::of_function(&data.name, signature, &table.groups);
                    if data.name.starts_with("llvm.memset.p0") {
                        table.memset.get_or_insert(global);
                    }
                    if matches!(&*data.name, "llvm.assume" | "llvm.experimental.guard") {
                        table.assumers.push(global);
                    }
                    if data.name == "llvm.assume"
                        && signature.ty.as_function() == Some((Type::void(), &[Type::bool()], false))
                    {
                        table.assume = Some(global);
                    }
                }
            }
            table
        })
    }
}
