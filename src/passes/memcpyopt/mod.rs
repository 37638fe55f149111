//! `memcpyopt`: shortens chains of copies, and joins stores of constants that lie side by side.
//!
//! It terminates because each step removes a write, turns a copy into a fill or either into a store,
//! or makes a copy read from further up its chain.

mod forward;
mod join;

use super::Unit;

pub fn run(unit: &mut Unit) {
    forward::run(unit);
    join::run(unit);
}
