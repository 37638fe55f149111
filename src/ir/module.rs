//! A module: the bodies of its functions, and the context that all of them read.

use std::slice;
use std::sync::OnceLock;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use rustc_hash::FxHashMap;

use super::callees::Behaviors;
use super::{
    Attribute, Attributes, Constant, DataLayout, DebugSize, Flags, Function, Metadata, Op, Permissions,
    Target, Text, Type, TypeKind,
};

pub struct Module {
    pub context: Context,
    /// The definitions that were understood, in the order of the file.
    pub functions: Vec<Function>,
}

/// All of a module but its bodies, so that these can be optimized in parallel.
#[derive(Clone, Default)]
pub struct Context {
    pub dialect: Dialect,
    pub layout: DataLayout,
    pub target: Target,
    pub globals: PrimaryMap<Global, GlobalData>,
    /// The bodies of identified structs. An opaque one has none.
    pub structs: FxHashMap<Type, Type>,
    pub attribute_groups: FxHashMap<u32, Attributes>,
    /// The numbered metadata nodes that are plain tuples. Equal ones are always named by one number.
    pub metadata: FxHashMap<u32, Metadata>,
    /// The members of `!llvm.module.flags`.
    pub flags: Vec<Metadata>,
    pub(super) permissions: SecondaryMap<Global, Permissions>,
    /// Filled by the first call of `behavior`, which must come after the whole module is read.
    pub behaviors: OnceLock<Behaviors>,
    /// The sizes of the variables and types in the debug info, by their nodes' numbers.
    pub debug_sizes: FxHashMap<u32, DebugSize>,
}

/// Which syntax the output may use.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Dialect {
    /// The oldest LLVM that the file can be from.
    pub version: u32,
    pub typed_pointers: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Global(u32);
entity_impl!(Global, "@");

#[derive(Clone, Debug)]
pub struct GlobalData {
    /// As spelled after the `@`.
    pub name: Text,
    /// The type of its address.
    pub ty: Type,
    pub linkage: Linkage,
    /// Whether its address may equal that of another global with the same contents.
    pub unnamed_addr: bool,
    pub align: Option<u64>,
    /// Whether more than the operands of `Module::functions` depends on it: an initializer, an alias,
    /// metadata, a function left alone, the rest of its comdat, the numbers of later globals,
    /// its own prologue.
    pub named_elsewhere: bool,
    pub kind: GlobalKind,
}

#[derive(Clone, Debug)]
pub enum GlobalKind {
    Variable(Variable),
    Function(Signature),
    /// An `alias` or `ifunc`.
    Alias,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Linkage {
    /// `private` or `internal`: every use is in this module.
    Local,
    External,
    /// `linkonce_odr`, `weak_odr`, `available_externally`: an equivalent definition may replace it.
    Equivalent,
    /// `weak`, `linkonce`, `common`, `appending`: any definition may replace it.
    Interposable,
    /// `extern_weak`, or an absolute symbol: its address may be null.
    Optional,
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub content: Type,
    pub constant: bool,
    pub externally_initialized: bool,
    pub initializer: Option<Constant>,
}

#[derive(Clone, PartialEq, Debug)]
pub struct Signature {
    /// A function type.
    pub ty: Type,
    pub defined: bool,
    /// The calling convention as spelled, or nothing.
    pub convention: Text,
    pub result: Attributes,
    pub params: Vec<Attributes>,
    pub attributes: Attributes,
    pub personality: Option<Constant>,
}

impl Default for Dialect {
    fn default() -> Dialect {
        Dialect { version: 14, typed_pointers: false }
    }
}

impl Dialect {
    /// Whether its LLVM is known to have this operator, of those that came after 14 and before 19.
    pub fn has(self, op: Op) -> bool {
        self.version >= 15 || !matches!(op, Op::IsFpClass(_))
    }

    /// The flags that this dialect can write on `op` with a result of type `ty`.
    pub fn flags(self, op: Op, ty: Type) -> Flags {
        match op {
            Op::Select | Op::Phi | Op::Call if ty.float().is_none() => Flags::empty(),
            _ if self.version >= op.flag_version(op.flags()) => op.flags(),
            Op::Gep(_) => Flags::INBOUNDS | Flags::NUSW,
            _ => Flags::empty(),
        }
    }
}

impl Context {
    /// The body of an identified struct. Any other type, an opaque struct too, is its own.
    pub fn resolve(&self, ty: Type) -> Type {
        match ty.kind() {
            TypeKind::Named(_) => self.structs.get(&ty).copied().unwrap_or(ty),
            _ => ty,
        }
    }

    /// The type of a struct's field at `index`, or of any element of an array or vector.
    pub fn element(&self, ty: Type, index: u64) -> Option<Type> {
        match self.resolve(ty).kind() {
            TypeKind::Struct { fields, .. } => fields.get(usize::try_from(index).ok()?).copied(),
            TypeKind::Array { element, .. } | TypeKind::Vector { element, .. } => Some(*element),
            _ => None,
        }
    }

    pub fn signature(&self, global: Global) -> Option<&Signature> {
        match &self.globals[global].kind {
            GlobalKind::Function(signature) => Some(signature),
            _ => None,
        }
    }

    /// These attributes, with each group replaced by its members.
    pub fn expand<'a>(&'a self, attributes: &'a Attributes) -> impl Iterator<Item = &'a Attribute> {
        Expansion { groups: &self.attribute_groups, list: attributes.iter(), members: [].iter() }
    }

    /// Whether the function `global` has this attribute.
    pub fn has_attribute(&self, global: Global, keyword: &str) -> bool {
        self.signature(global).is_some_and(|signature| {
            self.expand(&signature.attributes).any(|found| found.keyword() == keyword)
        })
    }

    /// The members of a metadata tuple, given directly or by number.
    pub fn tuple<'a>(&'a self, node: &'a Metadata) -> Option<&'a [Metadata]> {
        let node = if let Metadata::Ref(id) = node { self.metadata.get(id)? } else { node };
        if let Metadata::Tuple(members) = node { Some(members) } else { None }
    }
}

struct Expansion<'a> {
    groups: &'a FxHashMap<u32, Attributes>,
    list: slice::Iter<'a, Attribute>,
    /// What is left of the latest group.
    members: slice::Iter<'a, Attribute>,
}

impl<'a> Iterator for Expansion<'a> {
    type Item = &'a Attribute;

    #[inline]
    fn next(&mut self) -> Option<&'a Attribute> {
        loop {
            if let Some(member) = self.members.next() {
                return Some(member);
            }
            let attribute = self.list.next()?;
            let Attribute::Group(id) = attribute else { return Some(attribute) };
            if let Some(group) = self.groups.get(id) {
                self.members = group.iter();
            }
        }
    }
}
