//! LLVM IR in memory: modules, functions in SSA form, types and constants.
//!
//! What the optimizer reasons about is structured. All else is kept as the text it was read from.

mod attribute;
mod behavior;
mod constant;
mod debug;
mod detail;
mod function;
mod int;
mod layout;
mod metadata;
mod module;
mod op;
mod permissions;
mod set;
mod types;
mod typing;

pub use attribute::{Attribute, Attributes};
pub use behavior::{Behavior, Intrinsic, Promises, Touch};
pub use constant::{Constant, ConstantExpr, ConstantKind};
pub use debug::{DebugArgument, DebugForm, DebugKind, DebugRecord, DebugSize};
pub use detail::{Access, Bundle, Call, Detail, Piece, Tail};
pub use function::{Block, Bookmark, Edit, Function, Logging, Value, ValueData};
pub use int::Int;
pub use layout::{DataLayout, PointerLayout};
pub use metadata::{Attachment, Attachments, Metadata};
pub use module::{Context, Dialect, Global, GlobalData, GlobalKind, Linkage, Module, Signature, Variable};
pub use op::{Family, Flags, FloatPredicate, Op, Path, Predicate};
pub use permissions::Permissions;
pub use set::EntitySet;
pub use types::{Float, Lanes, Type, TypeKind};

/// A short piece of source text, such as a name.
pub type Text = compact_str::CompactString;
