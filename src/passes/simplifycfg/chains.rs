//! Tests of one value against several constants become one switch.
//!
//! The tests may be joined by `or` or `and` in one condition, or follow each other in blocks.
//! Each may be decided though the value has some `undef` bits, but a switch on those is undefined.
//! So the value is frozen, unless it is known to have none.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::dispatch::{Dispatch, Edge};
use super::sweep::Sweep;
use crate::analysis::frequency;
use crate::analysis::poison::is_stable_at;
use crate::cost::{Model, Price};
use crate::domains::Range;
use crate::edit;
use crate::ir::{Block, Context, Function, Int, Op, Value, Work};
use crate::passes::logic::Logic;
use crate::passes::shape::{belongs_to, body, conditional};

/// The most values of one comparison that are spelled out as cases. They are listed before they are priced,
/// and a range may have any size.
const MAX_SPAN: u128 = Work::FEW as u128;

/// A terminator read as a switch.
struct AsSwitch {
    switch: Dispatch,
    /// The comparisons in its condition. A real switch stands for two.
    comparisons: usize,
    /// The instructions that go with the terminator.
    own: SmallVec<[Value; 4]>,
}

impl AsSwitch {
    /// Whether its cases are no larger than what tests them now, in `block`. A range of many is.
    fn pays(&self, func: &Function, cx: &Context, model: &Model, block: Block) -> bool {
        let insts = self.own.iter().copied().chain([func.terminator(block)]);
        let now: Price = insts.map(|inst| model.of(func, cx, inst)).sum();
        model.cases(self.switch.cases.len()).size <= now.size
    }

    /// Whether it may test `value` in place of its own. A `freeze` that only it sees then goes with it.
    fn repeats(&mut self, func: &Function, value: Value) -> bool {
        let source = |value: Value| (func[value].op == Op::Freeze).then(|| func.operands(value)[0]);
        let mut tested = self.switch.value;
        if let Some(thawed) = source(tested)
            && func.use_count(tested) == 1
        {
            self.own.push(std::mem::replace(&mut tested, thawed));
        }
        tested == value || Some(tested) == source(value)
    }
}

pub fn gather(sweep: &mut Sweep, head: Block) -> bool {
    let (func, cx, model) = (&mut *sweep.func, sweep.cx, sweep.model);
    if !may_be_chain(func, head) {
        return false;
    }
    let Some(AsSwitch { mut switch, comparisons, .. }) =
        read(func, cx, head).filter(|test| test.pays(func, cx, model, head))
    else {
        return false;
    };
    let is_switch = func[func.terminator(head)].op == Op::Switch;
    let mut covered: FxHashSet<Int> = switch.cases.iter().map(|case| case.0).collect();
    // For each target, the block that says what its phis take.
    let mut sources: FxHashMap<Block, Block> = func.successors(head).iter().map(|&to| (to, head)).collect();
    let mut links = Vec::new();
    while let link = switch.default.target
        && func.predecessors(link).len() == 1
        && link != head
        && belongs_to(func, link, links.last().copied().unwrap_or(head))
        && let Some(mut next) = read(func, cx, link)
        && next.repeats(func, switch.value)
        && body(func, link).all(|inst| next.own.contains(&inst))
        && next.pays(func, cx, model, link)
    {
        for to in edit::unique(func.successors(link)) {
            let source = *sources.entry(to).or_insert(link);
            if source != link && edit::values_from(func, source, to) != edit::values_from(func, link, to) {
                let detour = edit::split_predecessors(func, to, &[link]);
                sources.insert(detour, link);
                let edges =
                    next.switch.cases.iter_mut().map(|case| &mut case.1).chain([&mut next.switch.default]);
                edges.filter(|edge| edge.target == to).for_each(|edge| edge.target = detour);
                sweep.visited.insert(detour);
            }
        }
        next.switch.cases.retain(|case| covered.insert(case.0));
        append(&mut switch, next.switch);
        links.push(link);
    }
    if links.is_empty() && (is_switch || comparisons < 2) {
        return false;
    }
    let terminator = func.terminator(head);
    if switch.cases.len() > 1 && !is_stable_at(func, cx, sweep.dom, switch.value, terminator) {
        let frozen = func.create_before(terminator, Op::Freeze, func[switch.value].ty, &[switch.value]);
        func.name_after(frozen, switch.value);
        switch.value = frozen;
    }
    switch.write_through(func, cx, head, |to| sources[&to]);
    for link in links {
        let tested = func.operands(func.terminator(link))[0];
        edit::clear_block(func, link);
        func.remove_block(link);
        edit::remove_if_dead(func, cx, tested);
    }
    true
}

/// Most branches are ruled out without being read.
fn may_be_chain(func: &Function, head: Block) -> bool {
    let is_bare_test =
        |&next: &Block| func.successors(next).len() > 1 && body(func, next).nth(Work::FEW / 2).is_none();
    match conditional(func, head) {
        Some((condition, targets)) => match func[condition].op {
            Op::ICmp(_) => {
                targets.iter().any(|next| func.predecessors(*next).len() == 1 && is_bare_test(next))
            }
            op => matches!(op, Op::And | Op::Or | Op::Select),
        },
        None => func[func.terminator(head)].op == Op::Switch && is_bare_test(&func.successors(head)[0]),
    }
}

/// Puts `next` in the place of the default, whose weight its edges share.
fn append(switch: &mut Dispatch, next: Dispatch) {
    let total = next.cases.iter().map(|case| case.1.weight).sum::<u64>() + next.default.weight;
    let (available, count) = (switch.default.weight, next.cases.len() as u64 + 1);
    let share = |edge: Edge| {
        let weight =
            available.saturating_mul(edge.weight).checked_div(total).unwrap_or(available.div_ceil(count));
        Edge { weight, ..edge }
    };
    switch.cases.extend(next.cases.iter().map(|&(case, edge)| (case, share(edge))));
    switch.default = share(next.default);
}

fn read(func: &Function, cx: &Context, block: Block) -> Option<AsSwitch> {
    let terminator = func.terminator(block);
    let Some((condition, targets)) = conditional(func, block) else {
        return Some(AsSwitch {
            switch: Dispatch::of_switch(func, cx, terminator)?,
            comparisons: 2,
            own: smallvec![],
        });
    };
    [true, false].into_iter().find_map(|outcome| {
        let (mut tested, mut values, mut own) = (None, SmallVec::<[Int; 8]>::new(), SmallVec::new());
        let (mut stack, mut comparisons): (SmallVec<[Value; 4]>, _) = (smallvec![condition], 0);
        while let Some(part) = stack.pop() {
            if func.use_count(part) != 1 {
                return None;
            }
            own.push(part);
            if let Some(logic) = Logic::read(func, part).filter(|logic| logic.outcome == outcome) {
                stack.extend(logic.parts);
                continue;
            }
            let (value, cases) = compared(func, part, outcome, &mut own)?;
            if *tested.get_or_insert(value) != value || cases.is_empty() {
                return None;
            }
            values.extend(cases);
            comparisons += 1;
        }
        values.sort_unstable();
        values.dedup();
        let weights = frequency::weights(func, cx, terminator).unwrap_or_else(|| smallvec![0, 0]);
        let edge = |side: bool, parts: usize| {
            let index = usize::from(!side);
            Edge { target: targets[index], weight: weights[index].div_ceil(parts as u64) }
        };
        let cases = values.iter().map(|&value| (value, edge(outcome, values.len()))).collect();
        Some(AsSwitch {
            switch: Dispatch { value: tested?, default: edge(!outcome, 1), cases },
            comparisons,
            own,
        })
    })
}

/// The value that a comparison tests, and the few values for which it has this outcome.
fn compared(
    func: &Function,
    compare: Value,
    outcome: bool,
    own: &mut SmallVec<[Value; 4]>,
) -> Option<(Value, SmallVec<[Int; 8]>)> {
    let (Op::ICmp(predicate), &[value, bound]) = (func[compare].op, func.operands(compare)) else {
        return None;
    };
    let range = Range::satisfying(if outcome { predicate } else { predicate.inverse() }, func.int(bound)?)?;
    if range.span().unsigned() >= MAX_SPAN || range.width() == 1 {
        return None;
    }
    let cases = (0..=range.span().unsigned()).map(|step| range.first() + Int::new(range.width(), step));
    let step = match *func.operands(value) {
        [base, constant] if func.use_count(value) == 1 => func.int(constant).map(|constant| (base, constant)),
        _ => None,
    };
    let (base, cases) = match (func[value].op, step) {
        (Op::Add, Some((base, offset))) => (base, cases.map(|case| case - offset).collect()),
        // The rules make such a test of two cases that differ in one bit.
        (Op::And, Some((base, mask))) if (!mask).is_power_of_two() => {
            let possible = cases.filter(|&case| case & mask == case);
            (base, possible.flat_map(|case| [case, case | !mask]).collect())
        }
        _ => return Some((value, cases.collect())),
    };
    own.push(value);
    Some((base, cases))
}
