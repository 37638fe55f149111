//! The analyses that passes hand on to each other.
//!
//! Each keeps itself true from the function's log. What it has found stays on the safe side as the code
//! improves, and so loses precision. Hence a pass gets a fresh start where that would know more.

use std::rc::Rc;

use super::alias::Aliases;
use super::clobbers::{Clobbers, Markers};
use super::facts::{Facts, Induction};
use super::flow::Flow;
use super::view::View;
use crate::ir::Function;

/// Beside each analysis stands the revision at which it was last started afresh.
#[derive(Default)]
pub struct Cache {
    facts: Facts,
    facts_revision: Option<u64>,
    clobbers: Clobbers,
    aliases_revision: Option<u64>,
    writes_revision: Option<(u64, Markers)>,
    flow: Rc<Flow>,
}

impl Cache {
    pub fn flow(&mut self, func: &Function) -> Rc<Flow> {
        if !self.flow.is_current(func) {
            self.flow = Rc::new(Flow::of(func));
        }
        self.flow.clone()
    }

    /// Facts that may not have heard of the latest flags.
    pub fn facts(&mut self, func: &Function, induction: Induction) -> &mut Facts {
        self.facts.resume(func, induction);
        &mut self.facts
    }

    pub fn fresh_facts(&mut self, func: &Function, induction: Induction) -> &mut Facts {
        if is_stale(&mut self.facts_revision, func.revision()) {
            self.facts.reset();
        }
        self.facts(func, induction)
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
