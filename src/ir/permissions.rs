//! What a function, its module and its target permit an optimizer to assume and to do.
//!
//! The reader sums this up once for each function. No pass looks at the attributes themselves.

use super::{Attribute, ConstantKind, Context, Float, Global, Metadata, Module, Signature, Type};

/// Under these personalities a hardware fault unwinds too, even out of a `nounwind` function.
const ASYNCHRONOUS_PERSONALITIES: [&str; 3] =
    ["__C_specific_handler", "_except_handler3", "_except_handler4"];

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
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Permissions(Traits);

#[allow(dead_code)]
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

    /// Whether work on integers or memory may move to floating-point or vector registers.
    pub fn allows_implicit_float(self) -> bool {
        !self.0.contains(Traits::NO_IMPLICIT_FLOAT)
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

    /// Whether a hardware fault may unwind to one of its pads.
    pub fn catches_faults(self) -> bool {
        self.0.contains(Traits::ASYNCHRONOUS)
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
                _ => Traits::empty(),
            },
            Attribute::Pair(key, value) => match (key.as_str(), value.as_deref().unwrap_or_default()) {
                ("null-pointer-is-valid", "true") => Traits::VALID_NULL,
                ("denormal-fp-math", mode) if flushes(mode) => Traits::FLUSHES,
                ("denormal-fp-math-f32", mode) if flushes(mode) => Traits::FLUSHES_SINGLE,
                ("coroutine.presplit", _) => Traits::COROUTINE,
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
        traits
    }
}

impl Context {
    /// What the function `global` permits.
    #[allow(dead_code)]
    #[inline]
    pub fn permissions(&self, global: Global) -> Permissions {
        self.permissions[global]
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
        let shared = if cx.has_flag("eh-asynch") { Traits::ASYNCHRONOUS } else { Traits::empty() };
        for global in cx.globals.keys() {
            if let Some(signature) = cx.signature(global) {
                cx.permissions[global] = Permissions(shared | Traits::of_signature(cx, signature));
            }
        }
    }
}
