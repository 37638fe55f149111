//! `indvars`: removes a counter of a loop that another one can stand in for.
//!
//! It terminates because each step removes a phi.

mod counter;
mod derive;
mod exit;

use self::counter::{Counter, Cycle};
use self::exit::Exit;
use super::Unit;
use crate::analysis::alias::View;
use crate::analysis::facts::Induction;
use crate::analysis::loops::Loops;
use crate::ir::{Block, Work};

pub fn run(unit: &mut Unit) {
    let headers: Vec<Block> = unit.changes.blocks(unit.dominators).collect();
    let mut loops = None;
    for header in headers {
        while unit.journal.may_step()
            && let Some(step) = remove_counter(unit, &mut loops, header)
        {
            unit.journal.note_at(step, unit.func, header);
        }
    }
}

fn remove_counter(unit: &mut Unit, loops: &mut Option<Loops>, header: Block) -> Option<&'static str> {
    let view @ View { func, cx, dom } = View { func: unit.func, cx: unit.cx, dom: unit.dominators };
    let cycle = Cycle::at(view, header)?;
    let counters: Vec<Counter> =
        func.phis(header).filter_map(|phi| Counter::of(func, cx, cycle, phi)).take(Work::FEW).collect();
    let has_one_use =
        |counter: &&Counter| counters.len() > 1 && counter.other_uses(func).iter().sum::<usize>() == 1;
    let by_exit =
        counters.iter().filter(has_one_use).filter(|counter| !func[counter.phi].ty.is_ptr()).find_map(
            |&counter| {
                let loops = loops.get_or_insert_with(|| Loops::new(func, dom));
                let exit = Exit::of(view, unit.cache.facts(func, Induction::Off), loops, cycle, counter)?;
                counters.iter().find_map(|&heir| exit.plan(view, cycle, heir))
            },
        );
    if let Some(plan) = by_exit {
        plan.apply(unit.func, unit.cx, cycle);
        return Some("indvars/exit");
    }
    let mut pairs =
        counters.iter().rev().flat_map(|&derived| counters.iter().map(move |&model| (derived, model)));
    pairs
        .find_map(|(derived, model)| derive::plan(view, cycle, derived, model))?
        .apply(unit.func, unit.cx, cycle);
    Some("indvars/derive")
}
