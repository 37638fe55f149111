//! The behavior of each function of a module, summed up once from its attributes or the table of intrinsics.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::behavior::Places;
use super::{
    Attribute, Attributes, Behavior, Context, Global, Intrinsic, Linkage, Restrictions, Signature, Touch,
    Type, intrinsic, library,
};

#[derive(Clone, Default)]
pub struct Behaviors {
    functions: SecondaryMap<Global, Behavior>,
    groups: FxHashMap<u32, Behavior>,
    /// For an intrinsic that is declared as its row says, one bit for each immediate operand.
    immediates: SecondaryMap<Global, Option<u8>>,
    memset: Option<Global>,
    /// Whether a module flag lets another definition take the place of an exported one at run time.
    interposition: bool,
    assume: Option<Global>,
    assumers: Vec<Global>,
}

impl Behavior {
    fn of_function(name: &str, signature: &Signature, groups: &FxHashMap<u32, Behavior>) -> Behavior {
        let mut behavior = Behavior::default();
        behavior.learn(&signature.attributes, groups);
        for (touch, attributes) in behavior.params.iter_mut().zip(&signature.params) {
            *touch = Touch::allowed_by(attributes);
        }
        if library::returns_twice(name) {
            behavior.restrictions |= Restrictions::RETURNS_TWICE;
        }
        behavior
    }
}

impl Behaviors {
    fn new(cx: &Context) -> Behaviors {
        let mut table =
            Behaviors { interposition: cx.has_flag("SemanticInterposition"), ..Behaviors::default() };
        for (&id, attributes) in &cx.attribute_groups {
            let mut behavior = Behavior::default();
            behavior.learn(attributes, &FxHashMap::default());
            table.groups.insert(id, behavior);
        }
        for (global, data) in &cx.globals {
            let Some(signature) = cx.signature(global) else { continue };
            let declared = Behavior::of_function(&data.name, signature, &table.groups);
            table.functions[global] = declared;
            if let Some(name) = intrinsic_name(&data.name) {
                table.add_intrinsic(cx, global, name, signature.ty);
                table.functions[global].restrictions |= declared.restrictions;
            }
        }
        table
    }

    fn add_intrinsic(&mut self, cx: &Context, global: Global, name: &str, ty: Type) {
        self.functions[global] = intrinsic::behavior(cx, name, ty);
        self.immediates[global] = intrinsic::immediates(cx, name, ty).ok().flatten();
        let is_plain_memset =
            || matches!(ty.as_function(), Some((_, &[to, _, _, _], _)) if to.address_space() == Some(0));
        match self.functions[global].intrinsic {
            Some(Intrinsic::MemSet) if is_plain_memset() => _ = self.memset.get_or_insert(global),
            Some(Intrinsic::Assume) => {
                self.assume.get_or_insert(global);
                self.assumers.push(global);
            }
            Some(Intrinsic::Guard) => self.assumers.push(global),
            _ => {}
        }
    }
}

/// What follows `llvm.`. A name that spells out an odd type is in quotes.
fn intrinsic_name(name: &str) -> Option<&str> {
    name.trim_matches('"').strip_prefix("llvm.")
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

    /// What the attributes of a function or call permit it to do. Here `other` is what it may do to all
    /// other memory, where elsewhere it is what it may do to some.
    pub fn permitted_by(&self, attributes: &Attributes) -> Behavior {
        let mut behavior = Behavior::default();
        self.narrow_behavior(&mut behavior, attributes);
        for attribute in self.expand(attributes) {
            if let Attribute::Applied(word, effects) = attribute
                && word == "memory"
            {
                behavior.other &= Places::parse(effects).default;
            }
        }
        behavior
    }

    /// `llvm.assume`, if the module has it.
    pub fn assume(&self) -> Option<Global> {
        self.behaviors().assume
    }

    /// The intrinsics of the module whose call states a condition.
    pub fn assumers(&self) -> &[Global] {
        &self.behaviors().assumers
    }

    /// For a call of `global` at the type `ty`: one bit for each argument that must be a plain constant,
    /// if the table of intrinsics says. The error is the prototype that the call should have had.
    pub fn check_intrinsic(&self, global: Global, ty: Type) -> Result<Option<u8>, String> {
        let known = self.behaviors().immediates[global];
        if known.is_some() && self.signature(global).is_some_and(|signature| signature.ty == ty) {
            return Ok(known);
        }
        intrinsic_name(&self.globals[global].name)
            .map_or(Ok(None), |name| intrinsic::immediates(self, name, ty))
    }

    fn behaviors(&self) -> &Behaviors {
        self.behaviors.get_or_init(|| Behaviors::new(self))
    }
}
