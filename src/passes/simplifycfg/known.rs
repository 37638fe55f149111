//! What dominating branches say of later branches, switches and phis.
//!
//! All is decided first and edited afterwards, since the analyses need the graph as it was.

use super::dispatch::Dispatch;
use crate::analysis::dominators::Dominators;
use crate::analysis::facts::Induction;
use crate::analysis::view::View;
use crate::domains::Fact;
use crate::edit;
use crate::ir::{Block, Function, Int, Op, Value, Work};
use crate::passes::Unit;
use crate::passes::shape::{conditional, is_undefined};

/// From this many cases on, LLVM's back end may make a switch a jump table.
const TABLE_CASES: usize = 4;

enum Finding {
    Takes(Block),
    Narrower(Dispatch),
    /// The default of the switch, a block of its own, is never reached.
    DeadDefault(Block),
    /// The phi is this condition.
    Repeats(Value, Value),
}

pub fn apply(unit: &mut Unit) {
    let (func, cx, dom) = (&*unit.func, unit.cx, &*unit.dominators);
    let (facts, mut findings) = (unit.cache.facts(func, Induction::On), Vec::new());
    for &block in dom.reverse_postorder() {
        for phi in func.phis(block) {
            findings.extend(
                repeated_condition(func, dom, phi, block).map(|same| (block, Finding::Repeats(phi, same))),
            );
        }
        findings.extend(repeated_branch(func, dom, block).map(|target| (block, Finding::Takes(target))));
        if let Some(switch) = Dispatch::of_switch(func, cx, func.terminator(block)) {
            let fact = facts.at(View { func, cx, dom }, switch.value, func.terminator(block));
            findings.extend(fact.and_then(|fact| narrow(func, switch, fact)).map(|finding| (block, finding)));
        }
    }
    // Last first: an edit may remove values that only findings further down name.
    for (block, finding) in findings.into_iter().rev() {
        if !unit.journal.may_step() {
            return;
        }
        match finding {
            Finding::Takes(target) => edit::jump(unit.func, block, target),
            Finding::Narrower(switch) => switch.write(unit.func, cx, block),
            Finding::DeadDefault(default) => edit::clear_block(unit.func, default),
            Finding::Repeats(phi, condition) => unit.func.replace(phi, condition),
        }
        unit.journal.note_at("simplifycfg/known-condition", unit.func, block);
    }
}

fn repeated_branch(func: &Function, dom: &Dominators, block: Block) -> Option<Block> {
    let (condition, targets) =
        conditional(func, block).filter(|&(condition, _)| func.use_count(condition) > 1)?;
    func.users(condition).take(Work::FEW).filter(|&user| func[user].op == Op::Br).find_map(|earlier| {
        let head = func.block_of(earlier).filter(|&head| dom.strictly_dominates(head, block))?;
        let side = func.targets(earlier).iter().position(|&to| dom.edge_dominates(func, head, to, block))?;
        Some(targets[side])
    })
}

/// The value tested above `block`, if on each edge the phi takes the constant that this value has there.
fn repeated_condition(func: &Function, dom: &Dominators, phi: Value, block: Block) -> Option<Value> {
    let head = dom.parent(block)?;
    let test = func.terminator(head);
    let (Op::Br | Op::Switch, &[tested, ..]) = (func[test].op, func.operands(test)) else { return None };
    let agrees = |(value, from): (Value, Block)| {
        func.int(value).and_then(|value| func.target_for(test, value)).is_some_and(|to| {
            let is_case = func[test].op == Op::Br || to != func.targets(test)[0];
            let is_only_edge = || func.targets(test).iter().filter(|&&other| other == to).count() == 1;
            is_case
                && if from == head {
                    to == block && is_only_edge()
                } else {
                    dom.edge_dominates(func, head, to, from)
                }
        })
    };
    let is_small = func.targets(test).len() <= Work::NEAR;
    (func[tested].ty == func[phi].ty && is_small && func.entries(phi).all(agrees)).then_some(tested)
}

fn narrow(func: &Function, mut switch: Dispatch, fact: Fact) -> Option<Finding> {
    let count = switch.cases.len();
    switch.cases.retain(|case| fact.contains(case.0));
    let default = switch.default.target;
    if !is_undefined(func, default) && !switch.cases.is_empty() && is_covered(fact, switch.cases.len()) {
        if switch.cases.len() >= TABLE_CASES && func.predecessors(default).len() == 1 {
            return Some(Finding::DeadDefault(default));
        }
        switch.replace_default();
        switch.prune(func);
    }
    (switch.cases.len() < count).then_some(Finding::Narrower(switch))
}

/// Whether a fact admits no more than this many values.
fn is_covered(fact: Fact, count: usize) -> bool {
    let (first, span) = (fact.range().first(), fact.range().span().unsigned());
    let free_bits = (!(fact.zeros() | fact.ones())).count_ones();
    let admitted = || (0..=span).filter(|&step| fact.contains(first + Int::new(first.width(), step))).count();
    // The values are counted only where that takes time in proportion to the cases.
    1usize.checked_shl(free_bits).is_some_and(|values| values <= count)
        || span < 16 * count as u128 && admitted() <= count
}
