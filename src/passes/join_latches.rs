//! `join-latches`: leads the back edges of a loop through one block.
//!
//! If a phi stays the same along only some back edges, LLVM makes an inner loop of those. It then takes that for much
//! hotter than the rest, and gives it counters and registers of its own. A loop with one latch is left as it is,
//! which also makes this pass end.

use super::Unit;
use crate::analysis::dominators::Dominators;
use crate::edit;
use crate::ir::{Block, Function, Op, Value};

pub fn run(unit: &mut Unit) {
    if !unit.model.knows_registers() {
        return;
    }
    let Unit { func, dominators: dom, journal, .. } = unit;
    let loops: Vec<(Block, Vec<Block>)> = dom
        .reverse_postorder()
        .iter()
        .filter_map(|&header| Some((header, latches(func, dom, header)?)))
        .collect();
    for (header, latches) in loops {
        if !journal.may_step() {
            break;
        }
        let hints = edit::take_loop_hints(func, &latches);
        let latch = edit::split_predecessors(func, header, &latches);
        let jump = func.terminator(latch);
        func[jump].annotations.attach(hints);
        journal.note_at("join-latches/join", func, header);
    }
    unit.tidy();
}

/// The latches of a loop that would be taken for two.
fn latches(func: &Function, dom: &Dominators, header: Block) -> Option<Vec<Block>> {
    if func.predecessors(header).len() < 3 || !func.phis(header).any(|phi| func.operands(phi).contains(&phi))
    {
        return None;
    }
    let latches: Vec<Block> = edit::unique(func.predecessors(header))
        .into_iter()
        .filter(|&from| dom.dominates(header, from))
        .collect();
    let is_direct = |&latch: &Block| match func[func.terminator(latch)].op {
        Op::Invoke => func.successors(latch)[0] == header,
        op => matches!(op, Op::Br | Op::Switch),
    };
    // The phi that this leaves in the one latch is what has `simplifycfg` keep it.
    let rests_on_some = |phi: Value| {
        let rests = |&latch: &Block| func.incoming(phi, latch) == Some(phi);
        latches.iter().any(rests) && !latches.iter().all(rests)
    };
    (latches.iter().all(is_direct) && func.phis(header).any(rests_on_some)).then_some(latches)
}
