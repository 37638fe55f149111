//! Finding and applying rules, alike over classes (identities) and instructions (refinements).

mod classes;
mod index;
mod instance;
mod matcher;
mod shape;
mod subject;

pub use index::{Index, Pattern};
pub use instance::{Instance, Target};
pub use matcher::{Match, Matcher};
pub use shape::{Growth, holds_over_reals, is_ring_operator};
pub use subject::{Application, Subject};
