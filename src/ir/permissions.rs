//! What a function, its module and its target permit an optimizer to assume and to do.
//!
//! The reader sums this up once for each function. No pass looks at the attributes themselves.

use rayon::prelude::*;

use super::{
    Attribute, Behavior, ConstantKind, Context, Family, Flags, Float, Function, Global, Intrinsic, Metadata,
    Module, Op, Restrictions, Signature, Type,
};

/// Under these personalities a hardware fault unwinds too, even out of a `nounwind` function.
const ASYNCHRONOUS_PERSONALITIES: [&str; 3] =
    ["__C_specific_handler", "_except_handler3", "_except_handler4"];

/// The calling conventions that pass any number of values, and give none of them a fixed meaning.
const OPEN_CONVENTIONS: &str = "fastcc coldcc tailcc swiftcc swifttailcc preserve_mostcc preserve_allcc \
    arm_apcscc arm_aapcscc arm_aapcs_vfpcc ptx_device spir_func win64cc x86_64_sysvcc x86_fastcallcc \
    x86_stdcallcc x86_thiscallcc";

bitflags::bitflags! {
    /// The ways in which a function differs from a plain one of C.
    #[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
    struct Traits: u16 {
        const VALID_NULL = 1;
        const FLUSHES = 1 << 1;
        const FLUSHES_SINGLE = 1 << 2;
        const NO_IMPLICIT_FLOAT = 1 << 3;
        const STRICT_FLOAT = 1 << 4;
        const COROUTINE = 1 << 5;
        const ASYNCHRONOUS = 1 << 6;
        const CALLS_TWICE_RETURNING = 1 << 7;
        const SANITIZED = 1 << 8;
        const MUST_PROGRESS = 1 << 9;
        const NO_MEMSET = 1 << 10;
        /// It has no frame, and its body is assembly.
        const NAKED = 1 << 11;
        /// What a call does may differ from what the body says.
        const OPAQUE = 1 << 12;
        const FIXED_SIGNATURE = 1 << 13;
        /// The module may be for an LLVM before 19.
        const OLD_LLVM = 1 << 14;
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Permissions(Traits);

impl Permissions {
    /// Whether an object may be at the null of this address space.
    pub fn null_is_valid(self, space: u32) -> bool {
        space != 0 || self.0.contains(Traits::VALID_NULL)
    }

    /// Whether `ty` is a pointer, or a vector of them, at whose null no object can be.
    pub fn null_is_invalid(self, ty: Type) -> bool {
        ty.address_space().is_some_and(|space| !self.null_is_valid(space))
    }

    /// Whether arithmetic on this format may take a subnormal operand or result for zero. Only some
    /// targets heed the mode for `float` alone, so the general mode counts for it too.
    pub fn flushes_denormals(self, float: Float) -> bool {
        self.0.contains(Traits::FLUSHES) || float == Float::Single && self.0.contains(Traits::FLUSHES_SINGLE)
    }

    /// Whether arithmetic on this format is that of IEEE 754, rounded to nearest.
    pub fn has_default_arithmetic(self, float: Float) -> bool {
        !self.flushes_denormals(float) && !self.is_strict_float()
    }

    /// Whether work on integers or memory may move to floating-point or vector registers.
    pub fn allows_implicit_float(self) -> bool {
        !self.0.contains(Traits::NO_IMPLICIT_FLOAT)
    }

    /// Whether bytes that were only copied may be loaded, stored or passed at this type.
    pub fn may_carry(self, ty: Type) -> bool {
        self.allows_implicit_float() || !ty.is_vector() && !ty.is_aggregate() && ty.float().is_none()
    }

    /// Whether the rounding mode may vary, and floating-point exceptions may be seen.
    pub fn is_strict_float(self) -> bool {
        self.0.contains(Traits::STRICT_FLOAT)
    }

    /// Whether it is a coroutine that is yet to be split. Its caller runs while it is suspended,
    /// and it may go on in another thread.
    pub fn is_coroutine(self) -> bool {
        self.0.contains(Traits::COROUTINE)
    }

    /// Whether control goes only where the edges lead, so that memory is read only where the code shows it.
    pub fn has_plain_paths(self) -> bool {
        !self.is_coroutine() && !self.has_hidden_paths() && !self.catches_faults()
    }

    /// Whether a hardware fault may unwind to one of its pads.
    pub fn catches_faults(self) -> bool {
        self.0.contains(Traits::ASYNCHRONOUS)
    }

    /// Whether it calls a function such as `setjmp`, and so has paths that are not in its graph.
    pub fn has_hidden_paths(self) -> bool {
        self.0.contains(Traits::CALLS_TWICE_RETURNING)
    }

    /// Whether a loop without effects must end.
    pub fn must_progress(self) -> bool {
        self.0.contains(Traits::MUST_PROGRESS)
    }

    /// Whether it may load what the program would not have. A sanitizer would report that, and the
    /// frame of a suspended coroutine may be gone.
    pub fn allows_needless_loads(self) -> bool {
        !self.0.intersects(Traits::SANITIZED | Traits::COROUTINE)
    }

    /// Whether stores may become a call of `llvm.memset`, for which the code generator may call the library.
    pub fn allows_memset(self) -> bool {
        !self.0.contains(Traits::NO_MEMSET)
    }

    /// Whether a rule may build this. LLVM 19 brought `scmp` and `ucmp`, and the `nneg` without which
    /// `uitofp` is slower than `sitofp`.
    pub fn allows_operator(self, op: Op, flags: Flags) -> bool {
        let is_recent = op.family() == Family::ThreeWay || op == Op::UIToFP && flags.contains(Flags::NNEG);
        !is_recent || !self.0.contains(Traits::OLD_LLVM)
    }

    /// Whether a load means the same here as in `callee`, just after the call.
    pub fn may_load_for(self, callee: Permissions) -> bool {
        !self.0.intersects(Traits::NAKED | Traits::ASYNCHRONOUS)
            && !callee.0.contains(Traits::ASYNCHRONOUS)
            && (self.null_is_valid(0) || !callee.null_is_valid(0))
            && self.0.contains(Traits::SANITIZED) == callee.0.contains(Traits::SANITIZED)
    }

    /// Whether callers may rely on what its body shows.
    pub fn shows_its_behavior(self) -> bool {
        !self.0.intersects(Traits::NAKED | Traits::OPAQUE | Traits::COROUTINE)
    }

    /// Whether it may be given other parameters, once all its calls are known.
    pub fn allows_new_signature(self) -> bool {
        self.shows_its_behavior() && !self.0.contains(Traits::FIXED_SIGNATURE)
    }
}

impl Traits {
    fn of_attribute(attribute: &Attribute) -> Traits {
        let flushes = |mode: &str| mode.split(',').any(|part| !matches!(part.trim(), "" | "ieee"));
        match attribute {
            Attribute::Word(word) => match word.as_str() {
                "null_pointer_is_valid" => Traits::VALID_NULL,
                "noimplicitfloat" => Traits::NO_IMPLICIT_FLOAT,
                "strictfp" => Traits::STRICT_FLOAT,
                "presplitcoroutine" => Traits::COROUTINE,
                "sanitize_address" | "sanitize_hwaddress" | "sanitize_memtag" | "sanitize_thread"
                | "sanitize_type" => Traits::SANITIZED,
                "mustprogress" | "willreturn" => Traits::MUST_PROGRESS,
                "naked" => Traits::NAKED,
                // A call marked `builtin` may be taken for the library's function instead.
                "nobuiltin" | "noipa" | "returns_twice" => Traits::OPAQUE,
                _ => Traits::empty(),
            },
            Attribute::Pair(key, value) => match (key.as_str(), value.as_deref().unwrap_or_default()) {
                ("null-pointer-is-valid", "true") => Traits::VALID_NULL,
                ("denormal-fp-math", mode) if flushes(mode) => Traits::FLUSHES,
                ("denormal-fp-math-f32", mode) if flushes(mode) => Traits::FLUSHES_SINGLE,
                ("coroutine.presplit", _) => Traits::COROUTINE,
                ("no-builtins" | "no-builtin-memset", _) => Traits::NO_MEMSET,
                ("loader-replaceable" | "thunk", _) => Traits::OPAQUE,
                ("interrupt" | "modular-format" | "vector-function-abi-variant", _) => {
                    Traits::FIXED_SIGNATURE
                }
                _ => Traits::empty(),
            },
            _ => Traits::empty(),
        }
    }

    fn of_signature(cx: &Context, signature: &Signature) -> Traits {
        let mut traits: Traits = cx.expand(&signature.attributes).map(Traits::of_attribute).collect();
        let is_asynchronous = signature.personality.as_ref().is_some_and(|personality| {
            personality.contains(&mut |part| {
                matches!(part.kind, ConstantKind::Global(global)
                    if ASYNCHRONOUS_PERSONALITIES.contains(&&*cx.globals[global].name))
            })
        });
        traits.set(Traits::ASYNCHRONOUS, is_asynchronous);
        let convention = &signature.convention;
        if !convention.is_empty() && !OPEN_CONVENTIONS.split(' ').any(|open| open == convention) {
            traits |= Traits::FIXED_SIGNATURE;
        }
        traits
    }

    /// Not every front end marks its coroutines.
    fn of_body(cx: &Context, func: &Function) -> Traits {
        let mut traits = Traits::empty();
        for call in func.all_insts().filter(|&inst| func[inst].op.is_call()) {
            let mut behavior =
                func.callee(call).map_or_else(Behavior::default, |callee| *cx.behavior(callee));
            if let Some(site) = func[call].call() {
                cx.narrow_behavior(&mut behavior, &site.attributes);
            }
            if behavior.restrictions.contains(Restrictions::RETURNS_TWICE) {
                traits |= Traits::CALLS_TWICE_RETURNING;
            } else if behavior.intrinsic == Some(Intrinsic::Coroutine) {
                traits |= Traits::COROUTINE;
            }
        }
        if cx.globals[func.global].name == "memset" { traits | Traits::NO_MEMSET } else { traits }
    }
}

impl Context {
    /// What the function `global` permits.
    #[inline]
    pub fn permissions(&self, global: Global) -> Permissions {
        self.permissions[global]
    }

    /// Whether `caller` lets its calls of `callee` be taken for those of the library.
    pub fn allows_builtin(&self, caller: Global, callee: Global) -> bool {
        let refuses = |attribute: &Attribute| {
            matches!(attribute, Attribute::Pair(key, _)
                if key == "no-builtins" || key.strip_prefix("no-builtin-") == Some(&self.globals[callee].name))
        };
        self.signature(caller).is_some_and(|signature| !self.expand(&signature.attributes).any(refuses))
    }

    /// Whether the module flag of this name is there, and not zero.
    pub(super) fn has_flag(&self, name: &str) -> bool {
        self.flags.iter().any(|node| {
            matches!(self.tuple(node), Some([_, Metadata::String(flag), Metadata::Int(value)])
                if flag == name && !value.is_zero())
        })
    }
}

impl Module {
    /// Sums up what each function permits, once the whole module is read.
    pub fn settle_permissions(&mut self) {
        let cx = &mut self.context;
        let mut shared = Traits::empty();
        shared.set(Traits::ASYNCHRONOUS, cx.has_flag("eh-asynch"));
        shared.set(Traits::NO_MEMSET, !cx.target.has_library);
        shared.set(Traits::OLD_LLVM, cx.dialect.version < 19);
        for global in cx.globals.keys() {
            if let Some(signature) = cx.signature(global) {
                cx.permissions[global] = Permissions(shared | Traits::of_signature(cx, signature));
            }
        }
        let found: Vec<Traits> = self.functions.par_iter().map(|func| Traits::of_body(cx, func)).collect();
        for (func, traits) in self.functions.iter().zip(found) {
            cx.permissions[func.global].0 |= traits;
        }
    }
}
