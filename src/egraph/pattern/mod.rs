//! Finding and applying rules, alike over classes (identities) and instructions (refinements).

mod build;
mod classes;
mod edges;
mod index;
mod instance;
mod matcher;
mod shape;
mod sieve;
mod subject;
mod target;

pub use index::{Candidate, Index, Pattern};
pub use instance::Instance;
pub use matcher::{Match, Matcher};
pub use shape::{Growth, heeds_uses, holds_over_reals, is_ring_operator};
pub use subject::{Application, Subject, inner_heads, operand_heads};
pub use target::Target;
