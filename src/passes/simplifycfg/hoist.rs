//! What every successor of a branch begins with is done once, before the branch.

use smallvec::SmallVec;

use super::likeness::are_alike;
use super::sweep::Sweep;
use crate::analysis::effects::{always_continues, is_hint, touch};
use crate::analysis::motion::is_speculatable;
use crate::cost::Price;
use crate::edit;
use crate::ir::{Block, Change, Context, Function, Op, Touch, Value, Work};
use crate::passes::shape::{belongs_to, body, is_undefined};

/// How far into each successor the search goes. Each instruction of one is compared with each of another,
/// which makes `Work::FAR` pairs.
const WINDOW: usize = 2 * Work::FEW;

pub fn hoist_into(sweep: &mut Sweep, head: Block) -> bool {
    let (func, cx) = (&*sweep.func, sweep.cx);
    let (branch, before) = (func.terminator(head), func.revision());
    let successors = func.successors(head);
    if !matches!(func[branch].op, Op::Br | Op::Switch) || successors.len() < 2 {
        return false;
    }
    if matches!(*successors, [a, b] if !belongs_to(func, a, head) || !belongs_to(func, b, head)) {
        return false;
    }
    let mut arms = edit::unique(successors);
    arms.retain(|&mut arm| !is_undefined(func, arm));
    if arms.len() < 2 || !arms.iter().all(|&arm| belongs_to(func, arm, head)) {
        return false;
    }
    let (mut cursor, mut passed) = (func.first(arms[0]), 0);
    while let Some(inst) = cursor
        && sweep.func.next(inst).is_some()
        && passed < WINDOW
    {
        let func = &*sweep.func;
        cursor = func.next(inst);
        let twin_in = |&arm: &Block| {
            let twin = body(func, arm).take(WINDOW).find(|&twin| is_same(func, cx, inst, twin));
            twin.filter(|&twin| may_rise(func, cx, twin))
        };
        let may_be_shared =
            |&operand: &Value| func.use_count(operand) > 1 && func.block_of(operand) != Some(arms[0]);
        let twins: Option<SmallVec<[Value; 2]>> = if func.operands(inst).iter().all(may_be_shared) {
            arms[1..].iter().map(twin_in).collect()
        } else {
            None
        };
        let Some(twins) = twins.filter(|twins| may_rise(func, cx, inst) && pays(sweep, head, inst, twins))
        else {
            passed += 1;
            continue;
        };
        let func = &mut *sweep.func;
        func.move_before(inst, branch);
        for twin in twins {
            edit::weaken(func, inst, Change::Merged(twin));
            func.replace(twin, inst);
        }
    }
    sweep.func.revision() != before
}

/// The twins go, but a load that was the operand of its user becomes an instruction, unless that rises too.
fn pays(sweep: &Sweep, head: Block, inst: Value, twins: &[Value]) -> bool {
    let func = &*sweep.func;
    let fusions: Price =
        twins.iter().chain([&inst]).map(|&load| sweep.model.present_fusion(func, load)).sum();
    let saving =
        sweep.price(inst).run(0.0) * twins.len() as f32 - fusions.run(1.0 / (twins.len() + 1) as f32);
    fusions == Price::FREE
        || twins.iter().all(|&twin| are_used_alike(func, inst, twin))
        || sweep.pays(saving, head)
}

/// Whether each of the two has one user, and those would be the same if the two were.
fn are_used_alike(func: &Function, a: Value, b: Value) -> bool {
    let Some((x, y)) = func.sole_user(a).zip(func.sole_user(b)) else { return false };
    let renamed = func.operands(x).iter().map(|operand| if *operand == a { &b } else { operand });
    (func[x].op, func[x].ty) == (func[y].op, func[y].ty) && renamed.eq(func.operands(y))
}

fn is_same(func: &Function, cx: &Context, a: Value, b: Value) -> bool {
    let op = func[a].op;
    let is_swapped =
        || op.commuted() == Some(op) && func.operands(a).iter().eq(func.operands(b).iter().rev());
    op == func[b].op && (func.operands(a) == func.operands(b) || is_swapped()) && are_alike(func, cx, a, b)
}

/// Whether an instruction may move above all that precedes it in its block. Its operands are not
/// among that, since its twin in another arm has them too.
fn may_rise(func: &Function, cx: &Context, inst: Value) -> bool {
    let (own, is_harmless) = (touch(func, cx, inst), is_speculatable(func, cx, inst));
    let is_ordered = own.contains(Touch::WRITE) || !always_continues(func, cx, inst);
    let is_in_the_way = |earlier: Value| {
        let other = touch(func, cx, earlier);
        !is_harmless && !always_continues(func, cx, earlier)
            || is_ordered && (!other.is_empty() || matches!(func[earlier].op, Op::Alloca(_)))
            || !own.is_empty() && other.contains(Touch::WRITE)
    };
    !is_hint(func, cx, inst) && !func.before(inst).any(is_in_the_way)
}
