//! Small diamonds and triangles become selects.
//!
//! The arms then run on both outcomes, so they must be cheap and harmless. A `select` keeps the
//! poison of the arm not chosen from spreading, which lets the arms keep their flags.

use smallvec::SmallVec;

use super::{Sweep, belongs_to, body, conditional, jump_target};
use crate::analysis::motion::may_speculate;
use crate::edit;
use crate::ir::{Block, Change, Context, Function, Op, Value};

/// The most instructions that an arm may have, however cheap they are.
const MAX_LENGTH: usize = 8;
/// The most that the arms may cost together, and the most selects, where the join goes with them.
const MAX_WORK: usize = 4;
const MAX_SELECTS: usize = 3;

/// What the body of `arm` costs on a path that did not need it, if it may run there at all.
pub fn cost(func: &Function, cx: &Context, arm: Block) -> Option<usize> {
    if body(func, arm).enumerate().any(|(index, inst)| index == MAX_LENGTH || func[inst].op == Op::Store) {
        return None;
    }
    body(func, arm).try_fold(0, |sum, inst| {
        let is_offset = || func.operands(inst)[1..].iter().all(|&index| func.int(index).is_some());
        let cost = match func[inst].op {
            Op::Trunc | Op::BitCast | Op::PtrToInt | Op::IntToPtr | Op::Freeze | Op::ExtractValue(_) => 0,
            Op::Gep(_) if is_offset() => 0,
            Op::UDiv | Op::SDiv | Op::URem | Op::SRem | Op::FDiv | Op::FRem | Op::Sqrt | Op::Call => 4,
            op if op.reduces_by().is_some() => 4,
            _ => 1,
        };
        may_speculate(func, cx, inst).then_some(sum + cost)
    })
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
    let exit = |arm| jump_target(func, arm).filter(|_| belongs_to(func, arm, head));
    // The last block on each way to the join.
    let (join, ends) = match (exit(yes), exit(no)) {
        (Some(a), Some(b)) if a == b && yes != no => (a, targets),
        (Some(a), _) if a == no => (no, [yes, head]),
        (_, Some(b)) if b == yes => (yes, [head, no]),
        _ => return false,
    };
    let arms: SmallVec<[Block; 2]> = ends.into_iter().filter(|&end| end != head).collect();
    let Some(work) = arms.iter().map(|&arm| cost(func, cx, arm)).sum::<Option<usize>>() else { return false };
    let [if_true, if_false] = ends.map(|end| edit::values_from(func, end, join));
    let differing = || func.phis(join).zip(if_true.iter().zip(&if_false)).filter(|(_, (a, b))| a != b);
    let selects = differing().count();
    let is_worth_it = if func.predecessors(join).len() == 2 {
        work <= MAX_WORK && selects <= MAX_SELECTS
    } else {
        let hides_thread = |(phi, (&a, &b)): (Value, (&Value, &Value))| {
            (func.constant(a).is_some() || func.constant(b).is_some()) && decides_branch(func, phi, join)
        };
        work <= 1 && selects <= arms.len() && !differing().any(hides_thread)
    };
    let branch = func.terminator(head);
    if !is_worth_it || work > 0 && edit::likely_target(func, cx, branch).is_some() {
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

/// Whether the terminator of `block` tests `phi`, as it is or against a constant.
fn decides_branch(func: &Function, phi: Value, block: Block) -> bool {
    let terminator = func.terminator(block);
    let compares_phi = |tested: Value| matches!((func[tested].op, func.operands(tested)), (Op::ICmp(_), &[a, b]) if a == phi && func.constant(b).is_some());
    matches!(func[terminator].op, Op::Br | Op::Switch)
        && func.operands(terminator).first().is_some_and(|&tested| tested == phi || compares_phi(tested))
}

/// A branch between two returns becomes the return of a select.
pub fn flatten_returns(sweep: &mut Sweep, head: Block) -> bool {
    let (func, cx) = (&mut *sweep.func, sweep.cx);
    let Some((condition, arms)) = conditional(func, head) else { return false };
    let returns = arms.map(|arm| func.terminator(arm));
    if arms[0] == arms[1]
        || returns.iter().any(|&exit| func[exit].op != Op::Ret)
        || !arms.iter().all(|&arm| belongs_to(func, arm, head))
        || arms
            .iter()
            .map(|&arm| cost(func, cx, arm))
            .sum::<Option<usize>>()
            .is_none_or(|work| work > MAX_WORK)
    {
        return false;
    }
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
