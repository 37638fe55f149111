//! Which write a load reads from, and what it gives because of that.

mod known;
mod state;

pub use self::known::{Known, known_at, known_value, marks_slot};
pub use self::state::{Clobbers, Markers, State};
