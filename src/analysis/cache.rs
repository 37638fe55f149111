//! The analyses that passes hand on to each other, for as long as none of them edits the function.
//!
//! A pass may keep one through its own edits, as far as that analysis allows. The next pass then
//! gets a fresh one, in the same memory.

use super::alias::{Aliases, View};
use super::clobbers::{Clobbers, Markers};
use super::facts::{Facts, Induction};
use crate::ir::Function;

/// Beside each analysis stands the revision that it was begun at.
#[derive(Default)]
pub struct Cache {
    facts: Facts,
    facts_revision: Option<u64>,
    /// A later revision of which the facts are still true.
    facts_kept: Option<u64>,
    clobbers: Clobbers,
    aliases_revision: Option<u64>,
    writes_revision: Option<(u64, Markers)>,
}

impl Cache {
    /// Facts that are true, though they may know less than fresh ones.
    pub fn facts(&mut self, func: &Function, induction: Induction) -> &mut Facts {
        if self.facts_kept != Some(func.revision()) {
            return self.fresh_facts(func, induction);
        }
        self.facts.set_induction(induction);
        &mut self.facts
    }

    pub fn fresh_facts(&mut self, func: &Function, induction: Induction) -> &mut Facts {
        if is_stale(&mut self.facts_revision, func.revision()) {
            self.facts.reset();
            self.facts_kept = None;
        }
        self.facts.set_induction(induction);
        &mut self.facts
    }

    /// Declares that the facts have survived all edits since they were handed out.
    pub fn keep_facts(&mut self, func: &Function) {
        self.facts_kept = Some(func.revision());
    }

    pub fn aliases(&mut self, func: &Function) -> &mut Aliases {
        if is_stale(&mut self.aliases_revision, func.revision()) {
            self.clobbers.aliases.reset();
        }
        &mut self.clobbers.aliases
    }

    pub fn clobbers(&mut self, view: View, markers: Markers) -> &mut Clobbers {
        self.aliases(view.func);
        if is_stale(&mut self.writes_revision, (view.func.revision(), markers)) {
            self.clobbers.list_writes(view, markers);
        }
        &mut self.clobbers
    }
}

/// Whether `stamp` was other than `now`, which it becomes.
fn is_stale<T: Copy + PartialEq>(stamp: &mut Option<T>, now: T) -> bool {
    stamp.replace(now) != Some(now)
}
