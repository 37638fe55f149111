//! `mem2reg`: turns stack slots into SSA values.
//!
//! A slot that is accessed at several offsets or types is first split into slots of one scalar each.
//! It terminates because each step removes a slot, and those that splitting adds are never split again.

mod debug;
mod parts;
mod promote;
mod split;

use std::collections::VecDeque;

use self::promote::Promoter;
use self::split::Slices;
use super::Unit;
use super::shape::entry_slots;
use crate::analysis::walker::Walker;

pub fn run(unit: &mut Unit) {
    let Unit { func, cx, dominators, fuel, journal, .. } = unit;
    let mut slots = VecDeque::from(entry_slots(func));
    let mut retries = Vec::new();
    let (mut walker, mut slices, mut promoter) = (Walker::default(), Slices::default(), None);
    while journal.may_step() {
        if slots.is_empty() {
            retries.sort_unstable();
            retries.dedup();
            slots.extend(retries.drain(..));
        }
        let Some(slot) = slots.pop_front() else { break };
        if !func.is_placed(slot) || !slices.gather(func, cx, &mut walker, slot) {
            continue;
        }
        let name = func.name(slot).clone();
        if slices.is_whole(func, slot) {
            slices.redirect(func, slot);
            let promoter = promoter.get_or_insert_with(|| Promoter::new(func, cx, dominators));
            if promoter.plan(func, fuel, slot) {
                journal.note("mem2reg/promote", || format!("promoted the slot %{name}"));
                promoter.promote(func, fuel, slot, &mut retries);
            }
        } else if let Some(parts) = slices.plan(func, cx) {
            journal.note("mem2reg/split", || format!("split the slot %{name} into {} values", parts.len()));
            let promoter = promoter.get_or_insert_with(|| Promoter::new(func, cx, dominators));
            for (store, bytes) in slices.unread_stores(&parts) {
                promoter.variables.assign_part(func, cx, slot, store, bytes);
            }
            for (part, bytes) in slices.split(func, cx, slot, parts, &mut retries) {
                if promoter.plan(func, fuel, part) {
                    promoter.variables.share(slot, part, &bytes);
                    promoter.promote(func, fuel, part, &mut retries);
                }
            }
            promoter.variables.vacate(slot);
        }
    }
    if let Some(promoter) = promoter {
        promoter.finish(func);
    }
}
