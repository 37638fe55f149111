//! `loop-rotate`: a loop that tests at its top gets a copy of the test before it, and then tests at its bottom.
//!
//! That saves a jump on each trip, and what the body always loads can then be loaded before the loop.
//! Each copy spends fuel.

use super::Unit;
use super::jump_threading::copy;
use super::shape::{conditional, has_direct_edges};
use crate::analysis::dominators::Dominators;
use crate::analysis::flow::Flow;
use crate::cost::{Extra, Operand, Price};
use crate::edit;
use crate::ir::{Block, Function, Op, Value};

/// The share of such loops that the back end fails to lay out with the test at the bottom. Nothing here tells
/// which they are, so the odds are even.
const UNROTATED: f32 = 0.5;

struct Rotation {
    header: Block,
    body: Block,
    entries: Vec<Block>,
    latches: Vec<Block>,
}

pub fn run(unit: &mut Unit) {
    if !unit.model.knows_registers() || !unit.model.minds_time() {
        return;
    }
    // Loops that touch would have to be surveyed again, so the later one waits for the next run.
    let flow = unit.cache.flow(unit.func);
    let (rotations, start) = (survey(unit, &flow), unit.func.revision());
    for rotation in rotations {
        let Rotation { header, body, ref entries, ref latches } = rotation;
        let mut blocks = [&header, &body].into_iter().chain(entries).chain(latches);
        if blocks.all(|&block| unit.func.block_revision(block) <= start)
            && unit.journal.may_step()
            && unit.fuel.spend(unit.func.insts(header).count())
        {
            rotate(unit, &rotation);
            unit.journal.note_at("loop-rotate/rotate", unit.func, header);
        }
    }
    unit.tidy();
}

fn survey(Unit { func, cx, dominators, model, .. }: &Unit, flow: &Flow) -> Vec<Rotation> {
    let (func, dom): (&Function, &Dominators) = (func, dominators);
    let rotation = |header: Block| {
        let (_, [yes, no]) = conditional(func, header)?;
        let is_latch = |from: &Block| dom.goes_back(*from, header);
        if !func.predecessors(header).iter().any(is_latch) {
            return None;
        }
        let (latches, entries): (Vec<Block>, Vec<Block>) =
            edit::unique(func.predecessors(header)).into_iter().partition(is_latch);
        let loops = flow.loops(func, dom);
        let own = loops.innermost(header).filter(|&own| loops.header(own) == header)?;
        let body = match [yes, no].map(|to| loops.contains(own, to)) {
            [true, false] => yes,
            [false, true] => no,
            _ => return None,
        };
        let stays = |&latch: &Block| {
            dom.dominates(header, latch) && func.successors(latch).iter().all(|&to| loops.contains(own, to))
        };
        if !latches.iter().all(stays)
            || !entries.iter().all(|&from| has_direct_edges(func, from))
            || func.predecessors(body).len() > 1
            || func[header].address_taken
            || !copy::is_short(func, header)
            || !copy::may_copy(func, cx, header)
        {
            return None;
        }
        let frequencies = model.frequencies(flow, func, cx, dom);
        let price = |inst: Value| match func[inst].op {
            Op::Phi => Price::FREE,
            // What is used beyond the header comes to need a phi.
            _ if func.users(inst).any(|user| func.block_of(user) != Some(header)) => {
                model.of(func, cx, inst) + model.on_edge(Operand::unknown(func[inst].ty))
            }
            _ => model.of(func, cx, inst),
        };
        let growth = func.insts(header).map(price).sum::<Price>() - model.extra(Extra::Jump);
        let saving = model.extra(Extra::Jump).only_time() * UNROTATED - growth.run(0.0);
        (model.weigh(saving, frequencies.of(func, body)) > 0.0).then_some(Rotation {
            header,
            body,
            entries,
            latches,
        })
    };
    dom.reverse_postorder().iter().copied().filter_map(rotation).collect()
}

/// The body's first block comes to head the loop. It gets a block before it, for what leaves the loop.
fn rotate(
    Unit { func, cx, dominators, .. }: &mut Unit,
    Rotation { header, body, entries, latches }: &Rotation,
) {
    let (test, shared) = (func.terminator(*header), edit::take_loop_hints(func, latches));
    edit::take_loop_hints(func, &[*header]);
    copy::copy_for(func, cx, dominators, *header, &[(None, entries.clone())]);
    func[test].annotations.attach(shared);
    if let Some(&guard) = func.predecessors(*body).iter().find(|&from| from != header) {
        edit::split_predecessors(func, *body, &[guard]);
    }
}
