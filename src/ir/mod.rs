//! LLVM IR in memory: modules, functions in SSA form, types and constants.
//!
//! What the optimizer reasons about is structured. All else is kept as the text it was read from.

mod annotations;
mod attribute;
mod behavior;
mod callees;
mod constant;
mod debug;
mod detail;
mod dwarf;
mod flags;
mod function;
mod int;
mod intrinsic;
mod layout;
mod library;
mod metadata;
mod module;
mod op;
mod permissions;
mod predicate;
mod promise;
mod prototype;
mod set;
mod target;
mod types;
mod typing;
mod work;

pub use annotations::Annotations;
pub use attribute::{Attribute, Attributes};
pub use behavior::{Behavior, Intrinsic, Promises, Restrictions, Touch};
pub use constant::{Constant, ConstantExpr, ConstantKind};
pub use debug::{DebugArgument, DebugForm, DebugKind, DebugRecord, DebugSize};
pub use detail::{Access, Bundle, Call, Detail, Piece, Tail};
pub use dwarf::{DebugOperand, DebugWord};
pub use flags::Flags;
pub use function::{Block, Bookmark, Edit, Function, Logging, Value, ValueData};
pub use int::Int;
pub use layout::{DataLayout, PointerLayout};
pub use library::Library;
pub use metadata::{Attachment, Attachments, Metadata};
pub use module::{Context, Dialect, Global, GlobalData, GlobalKind, Linkage, Module, Signature, Variable};
pub use op::{Family, Op, Path};
pub use permissions::Permissions;
pub use predicate::{FloatClasses, FloatPredicate, Predicate};
pub use promise::{Change, Fate};
pub use set::EntitySet;
pub use target::Target;
pub use types::{Float, Lanes, Type, TypeKind};
pub use work::Work;

/// A short piece of source text, such as a name.
pub type Text = compact_str::CompactString;
