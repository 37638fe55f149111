//! Small diamonds and triangles become selects.
//!
//! The arms then run on both outcomes, so they must be cheap and harmless. A `select` keeps the
//! poison of the arm not chosen from spreading, which lets the arms keep their flags.

use smallvec::SmallVec;

use super::sweep::Sweep;
use crate::analysis::motion::may_speculate;
use crate::cost::{Operand, Price};
use crate::edit;
use crate::ir::{Block, Change, Function, Op, Type, Value, Work};
use crate::passes::shape::{belongs_to, body, conditional, jump_target};

/// The most instructions that an arm may have, however cheap they are. A flattened diamond is the arm of the
/// next, and would be priced again at each level.
const MAX_LENGTH: usize = Work::FEW;
/// So much time hides behind the branch that goes, however well that is predicted.
const FREE_TIME: f32 = 0.5;
/// Where only size counts, so many times as much may be wasted as for a branch that cannot be predicted.
const SIZE_PATIENCE: f32 = 2.0;

/// The price of the body of `arm`, if it may run on a path that did not need it.
pub fn price(sweep: &Sweep, arm: Block) -> Option<Price> {
    let (func, cx) = (&*sweep.func, sweep.cx);
    let is_fit = |(index, inst): (usize, Value)| index < MAX_LENGTH && func[inst].op != Op::Store;
    let may_run =
        body(func, arm).enumerate().all(is_fit) && body(func, arm).all(|inst| may_speculate(func, cx, inst));
    may_run.then(|| body(func, arm).map(|inst| sweep.price(inst)).sum())
}

/// Whether to do without the branch of `head`, at this saving besides the branch itself. However much shorter
/// that is, no more time is wasted on the `work` of the two ways than a wrong prediction would take.
pub fn is_worth_it(sweep: &Sweep, head: Block, work: [Price; 2], saving: Price) -> bool {
    let [yes, no] = sweep.odds(head);
    let (waste, risk) =
        (work[0].only_time() * no + work[1].only_time() * yes, sweep.model.mispredictions(yes));
    let saving = saving + sweep.price(sweep.func.terminator(head)) + risk - waste;
    let bearable =
        if sweep.model.minds_time() { risk } else { sweep.model.mispredictions(0.5) * SIZE_PATIENCE };
    waste.time <= bearable.time + FREE_TIME && sweep.pays(saving, head)
}

/// What is saved if a select takes the place of the copies on two edges. It is negative as a rule.
fn select_saving(sweep: &Sweep, head: Block, operands @ [_, a, b]: [Value; 3]) -> Price {
    let (func, model, [yes, no]) = (&*sweep.func, sweep.model, sweep.odds(head));
    let [condition, first, second] = operands.map(|value| Operand::of(func, value));
    let (ty, copies) = (func[a].ty, model.on_edge(first).run(yes) + model.on_edge(second).run(no));
    let op = match (func.int(a), func.int(b)) {
        // These come down to the condition itself, and to logic on it.
        (Some(a), Some(b)) if (a - b).is_one() || (b - a).is_one() => {
            return copies - model.as_argument(condition);
        }
        (Some(_), _) | (_, Some(_)) if ty == Type::bool() => Op::And,
        _ => return copies - model.price(sweep.cx, Op::Select, ty, [condition, first, second].into_iter()),
    };
    copies
        - model.price(
            sweep.cx,
            op,
            ty,
            [condition, if func.int(a).is_some() { second } else { first }].into_iter(),
        )
}

/// Moves the body of `arm` to just before `place`.
pub fn lift_body(func: &mut Function, arm: Block, place: Value) {
    for inst in body(func, arm).collect::<SmallVec<[Value; MAX_LENGTH]>>() {
        func.move_before(inst, place);
        edit::weaken(func, inst, Change::Speculated);
    }
}

pub fn flatten(sweep: &mut Sweep, head: Block) -> bool {
    let (func, cx) = (&*sweep.func, sweep.cx);
    let Some((condition, targets @ [yes, no])) = conditional(func, head) else { return false };
    let exit = |arm| if belongs_to(func, arm, head) { jump_target(func, arm) } else { None };
    // The last block on each way to the join.
    let (join, ends) = match (exit(yes), exit(no)) {
        (Some(a), Some(b)) if a == b && yes != no => (a, targets),
        (Some(a), _) if a == no => (no, [yes, head]),
        (_, Some(b)) if b == yes => (yes, [head, no]),
        _ => return false,
    };
    let arms: SmallVec<[Block; 2]> = ends.into_iter().filter(|&end| end != head).collect();
    let [Some(first), Some(second)] =
        ends.map(|end| if end == head { Some(Price::FREE) } else { price(sweep, end) })
    else {
        return false;
    };
    let [if_true, if_false] = ends.map(|end| edit::values_from(func, end, join));
    let differing = || func.phis(join).zip(if_true.iter().zip(&if_false)).filter(|(_, (a, b))| a != b);
    let hides_thread = |(phi, (&a, &b)): (Value, (&Value, &Value))| {
        (func.constant(a).is_some() || func.constant(b).is_some()) && decides_branch(func, phi, join)
    };
    let is_whole = func.predecessors(join).len() == 2;
    if !is_whole && differing().any(hides_thread) {
        return false;
    }
    let (model, branch) = (sweep.model, func.terminator(head));
    let mut saving: Price =
        differing().map(|(_, (&a, &b))| select_saving(sweep, head, [condition, a, b])).sum();
    saving += model.jumps(arms.len(), sweep.odds(head)[0].min(sweep.odds(head)[1]));
    if is_whole {
        saving += model.plain(Op::Phi) * func.phis(join).count() as f32;
    } else {
        // One jump and one copy for each select are still needed.
        saving = saving
            - model.jumps(1, 0.0)
            - differing().map(|(phi, _)| model.on_edge(Operand::unknown(func[phi].ty))).sum();
    }
    let is_idiom = matches!(differing().collect::<SmallVec<[_; 1]>>()[..], [(_, (&a, &b))] if is_idiom(func, [condition, a, b]))
        && (first + second).count <= 1.0;
    if !is_idiom && !is_worth_it(sweep, head, [first, second], saving) {
        return false;
    }
    let phis: SmallVec<[Value; 4]> = func.phis(join).collect();
    let func = &mut *sweep.func;
    for &arm in &arms {
        lift_body(func, arm, branch);
    }
    let mut row = if_true;
    for ((value, other), phi) in row.iter_mut().zip(if_false).zip(phis) {
        if *value != other {
            *value = select(func, branch, [condition, *value, other]);
            func.name_after(*value, phi);
            func[*value].flags = func[phi].flags;
        }
    }
    edit::collapse(func, head, &arms, join, row);
    edit::remove_if_dead(func, cx, condition);
    true
}

/// Whether a select would choose among what its condition compares, as a minimum or a saturating difference does.
/// The rules then make one operation of it.
fn is_idiom(func: &Function, [condition, a, b]: [Value; 3]) -> bool {
    let compared =
        if let Op::ICmp(_) = func[condition].op { func.operands(condition) } else { return false };
    let is_given = |value: &Value| compared.contains(value) || func.int(*value).is_some();
    let is_made_of = |value: Value| {
        is_given(&value)
            || matches!(func[value].op, Op::Add | Op::Sub) && func.operands(value).iter().all(is_given)
    };
    is_made_of(a) && is_made_of(b) && (func.constant(a).is_none() || func.constant(b).is_none())
}

/// Whether the terminator of `block` tests `phi`, as it is or against a constant.
fn decides_branch(func: &Function, phi: Value, block: Block) -> bool {
    let terminator = func.terminator(block);
    let compares_phi = |tested: Value| matches!((func[tested].op, func.operands(tested)), (Op::ICmp(_), &[a, b]) if a == phi && func.constant(b).is_some());
    matches!(func[terminator].op, Op::Br | Op::Switch)
        && func.operands(terminator).first().is_some_and(|&tested| tested == phi || compares_phi(tested))
}

/// A branch between two returns becomes the return of a select.
pub fn flatten_returns(sweep: &mut Sweep, head: Block) -> bool {
    let (func, cx) = (&*sweep.func, sweep.cx);
    let Some((condition, arms)) = conditional(func, head) else { return false };
    let returns = arms.map(|arm| func.terminator(arm));
    if arms[0] == arms[1]
        || returns.iter().any(|&exit| func[exit].op != Op::Ret)
        || !arms.iter().all(|&arm| belongs_to(func, arm, head))
    {
        return false;
    }
    let [Some(first), Some(second)] = arms.map(|arm| price(sweep, arm)) else { return false };
    let mut saving = sweep.model.plain(Op::Ret).run(0.0);
    if let (&[a], &[b]) = (func.operands(returns[0]), func.operands(returns[1]))
        && a != b
    {
        saving += select_saving(sweep, head, [condition, a, b]);
    }
    if !is_worth_it(sweep, head, [first, second], saving) {
        return false;
    }
    let func = &mut *sweep.func;
    let branch = func.terminator(head);
    for arm in arms {
        lift_body(func, arm, branch);
    }
    if let (&[a], &[b]) = (func.operands(returns[0]), func.operands(returns[1]))
        && a != b
    {
        let result = select(func, branch, [condition, a, b]);
        func.set_operand(returns[0], 0, result);
    }
    edit::decide(func, cx, head, arms[0]);
    func.remove_block(arms[1]);
    true
}

/// A select that stands for `branch`, with what is known of its odds.
fn select(func: &mut Function, branch: Value, operands: [Value; 3]) -> Value {
    let select = func.create_before(branch, Op::Select, func[operands[1]].ty, &operands);
    edit::inherit(func, select, branch, Change::Retyped);
    select
}
