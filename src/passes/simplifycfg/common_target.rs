//! Two branches in a row that share a target become one branch on a logical `and` or `or`.

use smallvec::SmallVec;

use super::negation::{invert, is_invertible};
use super::speculate::{is_worth_it, lift_body, price};
use super::sweep::Sweep;
use crate::analysis::frequency;
use crate::analysis::motion;
use crate::cost::{Operand, Price};
use crate::edit;
use crate::ir::{Block, Constant, Function, Int, Op, Type, Value, Work};
use crate::passes::shape::{belongs_to, conditional};

pub fn fold_into_predecessor(sweep: &mut Sweep, block: Block) -> bool {
    let &[head] = sweep.func.predecessors(block) else { return false };
    let (func, cx) = (&*sweep.func, sweep.cx);
    let (Some((mut first, outer)), Some((mut second, inner))) =
        (conditional(func, head), conditional(func, block))
    else {
        return false;
    };
    // Which edge of each branch leads to the shared target.
    let mut outer_side = usize::from(outer[0] == block);
    let shared = outer[outer_side];
    let Some(mut inner_side) = inner.iter().position(|&target| target == shared) else { return false };
    let (outer_branch, inner_branch) = (func.terminator(head), func.terminator(block));
    if !belongs_to(func, block, head)
        || inner[0] == inner[1]
        || !motion::may_join_predecessor(func, cx, block)
        || edit::values_from(func, head, shared) != edit::values_from(func, block, shared)
    {
        return false;
    }
    let Some(work) = price(sweep, block) else { return false };
    let work = if outer_side == 0 { [Price::FREE, work] } else { [work, Price::FREE] };
    let saving = Price::FREE - joining(sweep, [first, second], sweep.odds(head)[outer_side]);
    if !is_worth_it(sweep, head, work, saving) {
        return false;
    }
    let is_latch = outer.iter().any(|&to| sweep.is_back_edge(head, to));
    let func = &mut *sweep.func;
    let weights = frequency::weights(func, cx, outer_branch).zip(frequency::weights(func, cx, inner_branch));
    let odds = weights.map(|(outer, inner)| {
        let (direct, on) = (outer[outer_side], outer[1 - outer_side]);
        let share = |weight: u64, of: u64| ((weight as u128 * of as u128) >> 1) as u64;
        let to_shared = share(direct, inner[0] + inner[1]).saturating_add(share(on, inner[inner_side]));
        [to_shared, share(on, inner[1 - inner_side])]
    });
    lift_body(func, block, outer_branch);
    let originals = [first, second];
    if outer_side != inner_side && is_invertible(func, first) {
        (first, outer_side) = (invert(func, first), inner_side);
    } else if outer_side != inner_side && is_invertible(func, second) {
        (second, inner_side) = (invert(func, second), outer_side);
        edit::swap_targets(func, cx, inner_branch);
    }
    // A select, since the second condition may be poison where the first alone decides.
    let mut operands = [first, second, second];
    operands[1 + outer_side] = func.intern(Constant::int(Int::bool(inner_side == 0)));
    let both = func.create_before(outer_branch, Op::Select, Type::bool(), &operands);
    if !func.name(first).is_empty() {
        func.set_name(both, if inner_side == 0 { "either" } else { "both" }.into());
    }
    func.set_operand(inner_branch, 0, both);
    // It now closes the loop of `head` too, of which its metadata need not be true.
    if is_latch && func[outer_branch].attachment("llvm.loop") != func[inner_branch].attachment("llvm.loop") {
        func[inner_branch].annotations.retain(|attachment| attachment.kind != "llvm.loop");
    }
    let weights = odds.map(|[shared, other]| if inner_side == 0 { [shared, other] } else { [other, shared] });
    edit::set_weights(func, inner_branch, &weights.unwrap_or_default());
    edit::jump(func, head, block);
    edit::merge_into_predecessor(func, block);
    for condition in originals {
        edit::remove_if_dead(func, cx, condition);
    }
    sweep.revisit(head);
    true
}

/// What it takes to join two conditions, of which the first decides at these odds. For conditions on the
/// same variables it is nothing, since rules mostly make one of them. `split-branches` parts those that remain.
fn joining(sweep: &Sweep, conditions: [Value; 2], odds: f32) -> Price {
    let (func, model) = (&*sweep.func, sweep.model);
    if variables(func, conditions[0]) == variables(func, conditions[1]) {
        return Price::FREE;
    }
    model.joining(sweep.cx, conditions.map(|condition| Operand::of(func, condition)))
        + model.plain(Op::Br).only_time() * odds
}

/// What a condition compares or joins, without the constants that are applied to that.
fn variables(func: &Function, condition: Value) -> SmallVec<[Value; Work::FEW]> {
    let (mut found, mut open) = (SmallVec::new(), SmallVec::<[Value; Work::FEW]>::from_elem(condition, 1));
    let mut fuel = 0..Work::FEW;
    while let Some(value) = open.pop() {
        let operands = || func.operands(value).iter().copied().filter(|&it| func.constant(it).is_none());
        let is_open =
            func[value].op.is_lanewise() && (func[value].ty == Type::bool() || operands().count() == 1);
        if is_open && fuel.next().is_some() { open.extend(operands()) } else { found.push(value) }
    }
    found.sort_unstable();
    found.dedup();
    found
}
