//! `split-branches`: a branch on an `and` or an `or` becomes two branches, where that is cheaper on the target.
//!
//! It runs after the rules have had their chance to make one condition of the two. It terminates
//! because each step removes a logical operator.

use std::cell::LazyCell;

use rustc_hash::FxHashSet;

use super::Unit;
use super::logic::Logic;
use super::shape::conditional;
use crate::analysis::dominators::Dominators;
use crate::analysis::flow::Flow;
use crate::analysis::frequency;
use crate::analysis::poison::{Definedness, is_stable_at};
use crate::cost::{Operand, Price};
use crate::edit;
use crate::ir::{Block, Function, Op, Predicate, Value};

pub fn run(unit: &mut Unit) {
    let mut pending: Vec<Block> =
        unit.func.blocks().filter(|&block| logic(unit.func, block).is_some()).collect();
    if pending.is_empty() || !unit.model.knows_registers() {
        return;
    }
    // The cached frequencies may be older than the last change of a condition or a weight.
    let (cx, model, flow) = (unit.cx, unit.model, Flow::of(unit.func));
    let frequencies = model.frequencies(&flow, unit.func, cx, unit.dominators);
    let fragile = fragile_parts(unit, &pending);
    while let Some(block) = pending.pop() {
        let Some(logic) = logic(unit.func, block) else { continue };
        if !unit.journal.may_step() {
            continue;
        }
        let (func, branch) = (&*unit.func, unit.func.terminator(block));
        // Each part decides half of the runs that end in the outcome.
        let early = frequencies.odds(func, cx, block)[usize::from(!logic.outcome)] / 2.0;
        let skipped = if func.use_count(logic.parts[1]) == 1 {
            model.of(func, cx, logic.parts[1])
        } else {
            Price::FREE
        };
        let saving = model.joining(cx, logic.parts.map(|part| as_condition(func, part)))
            + skipped.only_time() * early
            - model.plain(Op::Br).run(1.0 - early)
            - model.mispredictions(early) * 0.5;
        if model.weigh(saving, frequencies.of(func, block)) > 0.0
            && func[branch].attachment("unpredictable").is_none()
        {
            let second = split(unit, block, &logic, fragile.contains(&logic.parts[0]));
            unit.journal.note_at("split-branches/split", unit.func, block);
            pending.extend([block, second]);
        }
    }
    unit.tidy();
}

/// Logic on conditions is split in its turn, and so is as good as a comparison.
fn as_condition(func: &Function, part: Value) -> Operand {
    match Logic::read(func, part) {
        Some(_) => Operand::computed(Op::ICmp(Predicate::Ne), func[part].ty),
        None => Operand::of(func, part),
    }
}

/// The parts that may be `undef`. The whole may be decided all the same, but a branch on the part is undefined.
fn fragile_parts(Unit { func, cx, dominators, .. }: &Unit, blocks: &[Block]) -> FxHashSet<Value> {
    let (dom, mut fragile): (&Dominators, FxHashSet<Value>) = (dominators, Default::default());
    let definedness = LazyCell::new(|| Definedness::new(func, cx, dom));
    for &block in blocks {
        let branch = func.terminator(block);
        let is_fragile = |&part: &Value| {
            !is_stable_at(func, cx, dom, part, branch)
                && !definedness.never_undef(part)
                && !definedness.is_defined_at(func, cx, dom, part, branch)
        };
        let mut open = vec![func.operands(branch)[0]];
        while let Some(Logic { parts, .. }) = open.pop().and_then(|part| Logic::read(func, part)) {
            fragile.extend(parts.into_iter().filter(is_fragile));
            open.extend(parts.into_iter().filter(|&part| Logic::read(func, part).is_some()));
        }
    }
    fragile
}

fn logic(func: &Function, block: Block) -> Option<Logic> {
    let (branch, (condition, [yes, no])) = (func.terminator(block), conditional(func, block)?);
    // A second way round a loop would not carry the metadata of the first.
    let is_plain = yes != no && func[branch].attachment("llvm.loop").is_none();
    if is_plain && func.block_of(condition) == Some(block) { Logic::read(func, condition) } else { None }
}

/// Returns the block that tests the second part.
fn split(Unit { func, cx, .. }: &mut Unit, block: Block, logic: &Logic, is_fragile: bool) -> Block {
    let (branch, side) = (func.terminator(block), usize::from(!logic.outcome));
    let (weights, targets) =
        (frequency::weights(func, cx, branch), [func.targets(branch)[0], func.targets(branch)[1]]);
    let ([mut first, second], row) = (logic.parts, edit::values_from(func, block, targets[side]));
    let next = edit::split_predecessors(func, targets[1 - side], &[block]);
    let test = edit::create_terminator(func, Op::Br, &[second], &targets);
    edit::replace_terminator_with(func, next, test, |_, _| row.clone());
    if is_fragile {
        first = freeze(func, first, branch);
    }
    func.set_operand(branch, 0, first);
    func.remove(logic.whole);
    for (part, place) in [(first, branch), (second, test)] {
        if func.is_placed(part) && Logic::read(func, part).is_some() {
            func.move_before(part, place);
        }
    }
    if let Some(weights) = weights {
        let (mut early, mut late) = ([weights[side]; 2], [weights[side]; 2]);
        (early[1 - side], late[1 - side]) = (weights[side] + 2 * weights[1 - side], 2 * weights[1 - side]);
        edit::set_weights(func, branch, &early);
        edit::set_weights(func, test, &late);
    }
    next
}

/// Logic is frozen in its parts, so that it can be split in its turn.
fn freeze(func: &mut Function, condition: Value, branch: Value) -> Value {
    if Logic::read(func, condition).is_none() {
        return func.create_before(branch, Op::Freeze, func[condition].ty, &[condition]);
    }
    let mut open = vec![condition];
    while let Some(whole) = open.pop() {
        for index in 0..func.operands(whole).len() {
            let part = func.operands(whole)[index];
            if Logic::read(func, part).is_some() {
                open.push(part);
            } else if func[part].op != Op::Freeze && func.int(part).is_none() {
                let frozen = func.create_before(whole, Op::Freeze, func[part].ty, &[part]);
                func.set_operand(whole, index, frozen);
            }
        }
    }
    condition
}
