//! `memcpyopt`: shortens chains of copies, does without the slots at their ends, and joins stores of
//! constants that lie side by side.
//!
//! It terminates because each step removes a write, turns a copy into a fill or either into a store,
//! or makes a copy read from further up its chain.

mod bypass;
mod coalesce;
mod forward;
mod join;
mod slot;

use self::slot::{FixedCopy, Slot};
use super::Unit;
use crate::analysis::view::View;
use crate::edit;
use crate::ir::Value;

pub fn run(unit: &mut Unit) {
    forward::run(unit);
    remove_slots(unit);
    join::run(unit);
}

/// Removes copies together with the slot at one of their ends.
fn remove_slots(Unit { func, cx, dominators: dom, cache, changes, journal, .. }: &mut Unit) {
    if !cx.permissions(func.global).has_plain_paths() {
        return;
    }
    let has_slot = |copy: FixedCopy| {
        [copy.source, copy.target].iter().any(|end| Slot::under(func, cx, end.pointer).is_some())
    };
    let writes: Vec<Value> = changes
        .insts(func, dom)
        .filter(|&inst| FixedCopy::of(func, cx, inst).is_some_and(has_slot))
        .collect();
    for write in writes {
        if !func.is_placed(write) || !journal.may_step() {
            continue;
        }
        let Some(copy) = FixedCopy::of(func, cx, write) else { continue };
        let (view, aliases) = (View { func, cx, dom }, cache.aliases(func));
        let step = if let Some(plan) = bypass::plan_filling(view, aliases, copy) {
            plan.apply(func, cx);
            "memcpyopt/fill-in-place"
        } else if let Some(plan) = bypass::plan_reading(view, aliases, copy) {
            plan.apply(func, cx);
            "memcpyopt/read-in-place"
        } else if let Some(step) = coalesce::try_copy(func, cx, copy) {
            step
        } else {
            continue;
        };
        journal.note(step, || "removed a copy and its slot".into());
        edit::remove_if_dead(func, cx, copy.source.pointer);
        edit::remove_if_dead(func, cx, copy.target.pointer);
    }
}
