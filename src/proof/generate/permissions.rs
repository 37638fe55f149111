//! What a module, a function or a callee permits the optimizer to do.

use fastrand::Rng;

use super::{Generator, LaneType, Theme, Ty, pick};

/// The address space of `@far`, whose pointers have 32 bits.
const FAR: u32 = 3;

/// What all functions of a module have in common.
#[derive(Clone, Copy)]
pub struct ModulePlan {
    pub theme: Theme,
    /// The type of the pointers. Only `Theme::Pointers` leaves the first address space.
    pub pointer: Ty,
    /// Whether null is an address like any other. Such a module has a variable `@at.null` that nothing
    /// names, for a checker to put in null's place, and does nothing else that tells the two apart.
    pub null_is_valid: bool,
    /// The width of what pointers lead to under `Theme::Pointers`.
    pub word: u32,
}

impl ModulePlan {
    pub fn draw(rng: &mut Rng, theme: Theme) -> ModulePlan {
        let null_is_valid = theme == Theme::Pointers && rng.u8(..4) == 0;
        let space = if null_is_valid { pick(rng, &[0, FAR]) } else { 0 };
        let pointer = Ty::POINTER.with(LaneType::Pointer(space));
        ModulePlan { theme, pointer, null_is_valid, word: pick(rng, &[8, 32, 32, 64]) }
    }

    /// The variables that only some modules have.
    pub fn variables(self) -> String {
        let space = self.pointer.space_clause().map_or(String::new(), |space| space + " ");
        let wanted = [("far", self.pointer != Ty::POINTER), ("at.null", self.null_is_valid)];
        let names = wanted.into_iter().filter(|&(_, is_wanted)| is_wanted);
        names
            .map(|(name, _)| format!("@{name} = {space}global [8 x i32] zeroinitializer, align 16\n"))
            .collect()
    }

    /// The attribute that every function needs which may access null, with a space before it.
    pub fn null_attribute(self) -> &'static str {
        if self.null_is_valid && self.pointer == Ty::POINTER { " null_pointer_is_valid" } else { "" }
    }
}

impl Generator<'_> {
    /// Those of the function, each with a space before it.
    pub(super) fn function_attributes(&mut self) -> String {
        let flushes = if self.plan.theme == Theme::Floats { 8 } else { 0 };
        [
            self.plan.null_attribute(),
            if self.avoids_floats { " noimplicitfloat" } else { "" },
            self.maybe(10, " mustprogress"),
            self.maybe(6, " optsize"),
            self.maybe(4, " minsize"),
            self.maybe(flushes, " \"denormal-fp-math\"=\"preserve-sign,preserve-sign\""),
        ]
        .concat()
    }

    /// A call that may not be copied, or not be merged with another. Its argument tells it from all others.
    pub(super) fn restricted_call(&mut self, callee: usize) {
        let (name, declared, at_site) = RESTRICTED[callee];
        self.next_name += 1;
        let call = self.declared_call("void", name, &[(Ty::int(32), self.next_name.to_string())], declared);
        self.emit(format_args!("call {call}{at_site}"));
    }

    pub(super) fn restricted_callee(&mut self) -> usize {
        self.rng.usize(..RESTRICTED.len())
    }
}

/// A name, the attributes of its declaration, and those of its calls. The intrinsic is convergent unsaid.
const RESTRICTED: [(&str, &str, &str); 5] = [
    ("barrier", " convergent", ""),
    ("meet", "", " convergent"),
    ("once", " noduplicate", ""),
    ("apart", " nomerge", ""),
    ("llvm.nvvm.bar.warp.sync", "", ""),
];
