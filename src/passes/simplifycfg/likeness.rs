//! When one instruction can do the work of several.

use std::hash::{Hash, Hasher};

use crate::analysis::{effects, motion, promises};
use crate::cost::Model;
use crate::ir::{Call, Change, Context, Detail, Function, Op, Tail, Value, Work};

/// Hashes some of what [`are_alike`] compares.
pub fn hash_shape(func: &Function, inst: Value, hasher: &mut impl Hasher) {
    (func[inst].op.index(), func[inst].ty, func.callee(inst)).hash(hasher);
    if let Detail::Verbatim(text) = func[inst].detail() {
        text.hash(hasher);
    }
}

/// Whether two instructions would do the same on the same operands, promises aside, and may be merged.
pub fn are_alike(func: &Function, cx: &Context, a: Value, b: Value) -> bool {
    let (x, y) = (&func[a], &func[b]);
    let operand_types = |inst| func.operands(inst).iter().map(|&operand| func[operand].ty);
    if x.op != y.op || x.ty != y.ty || !operand_types(a).eq(operand_types(b)) {
        return false;
    }
    let do_the_same = match (x.detail(), y.detail()) {
        _ if x.op.is_pure() => true,
        (Detail::Access(x), Detail::Access(y)) => {
            (x.volatile, &x.special, x.align.is_some()) == (y.volatile, &y.special, y.align.is_some())
        }
        (Detail::Call(x), Detail::Call(y)) => are_alike_calls(x, y),
        (x, y) => x == y,
    };
    let may_yield =
        |own, other| motion::may_merge(func, cx, own) && !promises::blocks(func, own, Change::Merged(other));
    do_the_same && may_yield(a, b) && may_yield(b, a)
}

fn are_alike_calls(x: &Call, y: &Call) -> bool {
    let tail = |call: &Call| call.tail.filter(|&tail| tail != Tail::May);
    (x.ty, &x.convention, &x.bundles, &x.attributes, tail(x))
        == (y.ty, &y.convention, &y.bundles, &y.attributes, tail(y))
}

/// Whether an operand may give way to a phi, without much worse machine code.
pub fn may_vary(func: &Function, cx: &Context, model: &Model, inst: Value, index: usize) -> bool {
    let operand = func.operands(inst)[index];
    let is_constant = func.constant(operand).is_some();
    // A slot whose address passes through a phi can no longer become a register, nor be told from other memory.
    let is_lent = |user: Value| func[user].op.is_call() && effects::intrinsic(func, cx, user).is_none();
    let is_slot = matches!(func[operand].op, Op::Alloca(_))
        && (model.minds_time() || !func.users(operand).take(Work::FEW).any(is_lent));
    let is_dear = match func[inst].op {
        Op::Load | Op::Store => is_slot && index + 1 == func.operands(inst).len(),
        Op::Gep(_) => is_slot,
        Op::ShuffleVector | Op::ExtractElement | Op::InsertElement | Op::Mul => is_constant,
        op => is_constant && (op.is_division() || op.is_shift()),
    };
    !is_dear && motion::may_vary(func, cx, inst, index)
}
