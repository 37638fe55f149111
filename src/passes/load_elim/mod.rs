//! `load-elim`: removes the loads that no one dominating access makes redundant.
//!
//! A load whose value is at hand on every edge into a join becomes a phi, and so does one that
//! lacks it on one edge that is seldom taken, such as the entry of a loop. One that reads part of a
//! stored integer becomes a shift. Loads of which every path from a branch makes one become a load
//! before it, and loads that only feed one phi become a load after it. A load from a slot that only
//! ever gets one value becomes that value. A phi that repeats an earlier one, with the loads that feed it,
//! becomes that phi.
//!
//! It terminates because each step lowers the number of loads and phis, or moves a load against the
//! order of the blocks.

mod available;
mod hoist;
mod partial;
mod repeated;
mod sink;
mod uniform;

use super::Unit;

pub fn run(unit: &mut Unit) {
    uniform::run(unit);
    available::run(unit);
    repeated::run(unit);
    sink::run(unit);
}
