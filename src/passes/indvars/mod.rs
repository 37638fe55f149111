//! `indvars`: removes a counter of a loop that another one can stand in for.
//!
//! It terminates because each step removes a phi.

mod counter;
mod derive;
mod exit;

use self::counter::{Counter, Cycle};
use self::exit::Exit;
use super::Unit;
use crate::analysis::facts::Induction;
use crate::analysis::view::View;
use crate::ir::{Block, Work};

pub fn run(unit: &mut Unit) {
    let headers: Vec<Block> = unit.changes.blocks(unit.dominators).collect();
    for header in headers {
        while unit.journal.may_step()
            && let Some(step) = remove_counter(unit, header)
        {
            unit.journal.note_at(step, unit.func, header);
        }
    }
}

fn remove_counter(unit: &mut Unit, header: Block) -> Option<&'static str> {
    let view @ View { func, cx, dom } = View { func: unit.func, cx: unit.cx, dom: unit.dominators };
    let cycle = Cycle::at(view, header)?;
    let counters: Vec<Counter> =
        func.phis(header).filter_map(|phi| Counter::of(func, cx, cycle, phi)).take(Work::FEW).collect();
    if counters.len() < 2 {
        return None;
    }
    for &counter in &counters {
        if counter.other_uses(func).iter().sum::<usize>() != 1 || func[counter.phi].ty.is_ptr() {
            continue;
        }
        let flow = unit.cache.flow(func);
        let loops = flow.loops(func, dom);
        if let Some(exit) = Exit::of(view, unit.cache.facts(func, Induction::Off), loops, cycle, counter)
            && let Some(plan) = counters.iter().find_map(|&substitute| exit.plan(view, cycle, substitute))
        {
            plan.apply(unit.func, unit.cx, cycle);
            return Some("indvars/exit");
        }
    }
    for &derived in counters.iter().rev() {
        if let Some(plan) = counters.iter().find_map(|&model| derive::plan(view, cycle, derived, model)) {
            plan.apply(unit.func, unit.cx, cycle);
            return Some("indvars/derive");
        }
    }
    None
}
