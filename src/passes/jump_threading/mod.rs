//! Sends a predecessor of a branch straight to the successor that it is known to take.
//!
//! The block in between is copied for that predecessor. Each copy spends fuel; all other steps
//! lower the number of edges.
//!
//! A round first asks the analyses about every edge, and then edits. Their answers are about runs
//! of the program, and an edit only takes runs off an old edge, so they hold for the whole round.

pub(super) mod copy;
mod outcome;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use self::copy::Body;
use self::outcome::{Analyses, Path};
use super::Unit;
use super::shape::{has_direct_edges, jump_target};
use crate::analysis::changes::Changes;
use crate::analysis::flow::Flow;
use crate::edit::{self, Arrivals};
use crate::ir::{Block, Context, Function, Op, Value, Work};

/// A copy knows more than the original, and about so many of its instructions fold later, or fewer if it has
/// calls. That is not counted on where only size matters.
const LIKELY_FOLDS: f32 = 8.0;
/// No hotter edge pays for a larger copy: a guess is not that good.
const MAX_FREQUENCY: f32 = 4.0;
/// The most blocks between a join and a branch that are searched for conditions on its phis. Each is
/// evaluated for every edge into the join.
const MAX_PATH: usize = 3;

/// What the analyses found at one branch.
struct Branch {
    block: Block,
    /// The successor that each of some predecessors leads to.
    known: FxHashMap<Block, Block>,
    /// In the header of a loop, only those may be threaded.
    is_header: bool,
}

pub fn run(unit: &mut Unit) {
    let mut changes = unit.changes.clone();
    loop {
        let before = unit.func.revision();
        let flow = unit.cache.flow(unit.func);
        let (branches, settled) = survey(unit, &changes, &flow);
        for (block, target) in settled {
            if !unit.journal.may_step() {
                break;
            }
            edit::decide(unit.func, unit.cx, block, target);
            unit.journal.note_at("jump-threading/correlated-phis", unit.func, block);
        }
        // A copy can rename only the values that exist.
        if !branches.is_empty() {
            edit::salvage_debug_records(unit.func, unit.cx);
        }
        for branch in branches {
            if !unit.journal.may_step() {
                break;
            }
            if !branch.known.is_empty()
                || unit.func.revision() != before
                || copy::only_tests_phi(unit.func, branch.block)
            {
                thread(unit, &branch, &flow);
            }
        }
        if unit.func.revision() == before {
            return;
        }
        // What a copied phi folds to is true only of the runs that still pass it.
        edit::salvage_debug_records(unit.func, unit.cx);
        unit.tidy();
        let flow = unit.cache.flow(unit.func);
        super::simplifycfg::sweep(unit, &flow);
        changes = Changes::since(unit.func, unit.dominators, Some(before));
    }
}

/// The joins that end in a branch, and the other branches that have only one outcome.
fn survey(unit: &mut Unit, changes: &Changes, flow: &Flow) -> (Vec<Branch>, Vec<(Block, Block)>) {
    let (func, cx, dom) = (&*unit.func, unit.cx, &*unit.dominators);
    let mut analyses = Analyses::new(dom, unit.cache);
    let (mut branches, mut settled) = (Vec::new(), Vec::new());
    for block in changes.blocks(dom) {
        if !unit.journal.may_step() {
            break;
        } else if !ends_in_choice(func, block) {
            continue;
        }
        if func.predecessors(block).len() < 2 {
            settled.extend(only_outcome(func, cx, block).map(|target| (block, target)));
            continue;
        }
        if !copy::is_short(func, block) || !analyses.may_depend_on_edge(func, cx, block) {
            continue;
        }
        if !copy::may_copy(func, cx, block) {
            continue;
        }
        let arrivals = Arrivals::new(func, block);
        let latches = || arrivals.predecessors().iter().filter(|&&from| dom.goes_back(from, block));
        let is_header = latches().next().is_some();
        if !latches().all(|&latch| dom.dominates(block, latch)) {
            continue;
        }
        let mut known = FxHashMap::default();
        for &from in arrivals.predecessors() {
            if !unit.journal.may_step() {
                break;
            }
            let mut path =
                Path { func, cx, from, blocks: &[block], arrivals: &arrivals, analyses: Some(&mut analyses) };
            known.extend(path.target(block).map(|target| (from, target)));
        }
        if is_header && !known.is_empty() {
            let loops = flow.loops(func, dom);
            let own = loops.innermost(block).expect("it heads a loop");
            // A thread that ended inside the loop would be a second entry to it.
            known.retain(|&from, &mut target| {
                !loops.contains(own, target) && !carries_own_value(func, from, block, &arrivals)
            });
        }
        branches.push(Branch { block, known, is_header });
    }
    (branches, settled)
}

fn ends_in_choice(func: &Function, block: Block) -> bool {
    matches!(func[func.terminator(block)].op, Op::Br | Op::Switch | Op::IndirectBr)
        && func.successors(block).len() > 1
}

/// Whether a copy of `header` for this edge would mix its values with those of the trip before.
fn carries_own_value(func: &Function, from: Block, header: Block, arrivals: &Arrivals) -> bool {
    let row = arrivals.get(from).expect("it is a predecessor");
    from == header || row.iter().any(|&value| func.block_of(value) == Some(header))
}

/// Where `block` goes, if it goes there from each edge into the join above it that can lead to it at all.
fn only_outcome(func: &Function, cx: &Context, block: Block) -> Option<Block> {
    let mut blocks = SmallVec::<[Block; MAX_PATH + 1]>::from_slice(&[block]);
    while let (&[above], true) = (func.predecessors(blocks[0]), blocks.len() <= MAX_PATH) {
        blocks.insert(0, above);
    }
    let tested = func.operands(func.terminator(block))[0];
    let is_phi_of_join =
        |&value: &Value| func[value].op == Op::Phi && func.block_of(value) == Some(blocks[0]);
    if !(2..=Work::FEW).contains(&func.predecessors(blocks[0]).len())
        || !is_phi_of_join(&tested) && !func.operands(tested).iter().any(is_phi_of_join)
    {
        return None;
    }
    let (arrivals, mut only) = (Arrivals::new(func, blocks[0]), None);
    for &from in arrivals.predecessors() {
        let mut path = Path { func, cx, from, blocks: &blocks, arrivals: &arrivals, analyses: None };
        if blocks.windows(2).all(|step| path.target(step[0]).is_none_or(|target| target == step[1])) {
            let target = path.target(block)?;
            if *only.get_or_insert(target) != target {
                return None;
            }
        }
    }
    only
}

fn thread(unit: &mut Unit, branch: &Branch, flow: &Flow) {
    let (func, cx, block) = (&*unit.func, unit.cx, branch.block);
    if branch.is_header && branch.known.is_empty()
        || func.predecessors(block).is_empty()
        || !copy::is_short(func, block)
    {
        return;
    }
    let arrivals = Arrivals::new(func, block);
    let mut successors = func.successors(block).to_vec();
    successors.sort_unstable();
    let (mut routes, mut others) = (Vec::new(), Vec::new());
    for &from in arrivals.predecessors() {
        // Earlier threads of this round bring new edges, and constants on them.
        let mut path = Path { func, cx, from, blocks: &[block], arrivals: &arrivals, analyses: None };
        // They may also have moved the edge that was found, if it led back to a header.
        let known =
            branch.known.get(&from).copied().filter(|target| successors.binary_search(target).is_ok());
        let target = known.or_else(|| if branch.is_header { None } else { path.target(block) });
        match target {
            Some(target) if has_direct_edges(func, from) => routes.push((target, from)),
            _ => others.push(from),
        }
    }
    let may_inline = !branch.is_header && copy::only_tests_phi(func, block);
    if routes.is_empty() && !may_inline {
        return;
    }
    routes.sort_unstable();
    let mut groups: Vec<(Option<Block>, Vec<Block>)> = routes
        .chunk_by(|a, b| a.0 == b.0)
        .map(|run| (Some(run[0].0), run.iter().map(|route| route.1).collect()))
        .collect();
    if may_inline {
        // A predecessor that jumps to a bare test of its condition may as well test that itself.
        for from in others.extract_if(.., |&mut from| jump_target(func, from).is_some()) {
            groups.push((None, vec![from]));
        }
    }
    let (model, body) = (unit.model, Body::new(func, cx, unit.model, block));
    let is_complete = others.is_empty();
    // The last group keeps the original.
    let last = if is_complete { groups.pop() } else { None };
    let folds = if model.minds_time() { LIKELY_FOLDS / (1 + body.calls) as f32 } else { 0.0 };
    let credit = model.plain(Op::Add).run(0.0) * folds;
    let gain = |(_, group): &(_, Vec<Block>)| {
        let saving = body.saving(func, &arrivals, group, is_complete) + credit;
        if saving.size >= 0.0 || !model.minds_time() {
            return model.weigh(saving, 0.0);
        }
        let frequencies = model.frequencies(flow, func, cx, unit.dominators);
        let frequency: f32 = group.iter().map(|&from| frequencies.of_edge(func, cx, from, block)).sum();
        model.weigh(saving, frequency.min(MAX_FREQUENCY))
    };
    let left = last.as_ref().map_or(&others, |last| &last.1);
    let shed = body.shed(func, left, last.as_ref().is_some_and(|last| last.0.is_some()));
    let is_affordable = groups.iter().map(gain).sum::<f32>() + model.weigh(shed, 0.0) >= 0.0;
    if !is_affordable {
        groups.retain(|group| gain(group) >= 0.0);
    }
    if !groups.is_empty() {
        if !unit.fuel.spend(groups.len() * body.fuel()) {
            return;
        }
        copy::copy_for(unit.func, cx, unit.dominators, block, &groups);
        unit.journal.note_at("jump-threading/thread", unit.func, block);
    }
    if let Some((Some(target), _)) = last
        && is_affordable
        && unit.journal.may_step()
    {
        edit::decide(unit.func, cx, block, target);
        unit.journal.note_at("jump-threading/decide", unit.func, block);
    }
}
