//! When one instruction can do the work of several, and what it may then still promise.

use std::hash::{Hash, Hasher};

use crate::analysis::address::param_attributes;
use crate::analysis::effects::{call_has, intrinsic, is_hint};
use crate::ir::{Attribute, Attributes, Call, Context, Detail, Function, Op, Tail, Value};

/// Hashes some of what [`are_alike`] compares.
pub fn hash_shape(func: &Function, inst: Value, hasher: &mut impl Hasher) {
    (func[inst].op.index(), func[inst].ty, func.callee(inst)).hash(hasher);
}

/// Whether two instructions would do the same on the same operands, promises aside.
pub fn are_alike(func: &Function, cx: &Context, a: Value, b: Value) -> bool {
    let (x, y) = (&func[a], &func[b]);
    let operand_types = |inst| func.operands(inst).iter().map(|&operand| func[operand].ty);
    if x.op != y.op || x.ty != y.ty || x.ty.is_token() || !operand_types(a).eq(operand_types(b)) {
        return false;
    }
    match (x.op, &x.detail, &y.detail) {
        (Op::Alloca(_) | Op::Phi | Op::CallBr | Op::IndirectBr, ..) => false,
        (op, ..) if op.is_pure() => true,
        (_, Detail::Access(x), Detail::Access(y)) => {
            (x.volatile, &x.special, x.align.is_some()) == (y.volatile, &y.special, y.align.is_some())
        }
        (_, Detail::Call(x), Detail::Call(y)) => {
            let is_fixed = |call| ["convergent", "nomerge"].iter().any(|word| call_has(func, cx, call, word));
            are_alike_calls(x, y) && !is_fixed(a) && !is_fixed(b) && !is_bound_to_return(func, cx, a)
        }
        (_, x, y) => x == y,
    }
}

fn are_alike_calls(x: &Call, y: &Call) -> bool {
    let binding = |attributes: &'_ Attributes| -> Vec<Attribute> {
        let passes_copy = attributes.iter().any(|attribute| matches!(attribute, Attribute::Typed(..)));
        attributes.iter().filter(|attribute| passes_copy || !is_promise(attribute)).cloned().collect()
    };
    let agree = |(x, y): (&Attributes, &Attributes)| x == y || binding(x) == binding(y);
    let tail = |call: &Call| call.tail.filter(|&tail| tail != Tail::May);
    (x.ty, &x.convention, &x.bundles, &x.attributes, tail(x))
        == (y.ty, &y.convention, &y.bundles, &y.attributes, tail(y))
        && x.arguments.iter().zip(&y.arguments).chain([(&x.result, &y.result)]).all(agree)
}

/// Whether a call must stay just before its `ret`.
pub fn is_bound_to_return(func: &Function, cx: &Context, inst: Value) -> bool {
    func[inst].call().is_some_and(|call| call.tail == Some(Tail::Must))
        || func
            .callee(inst)
            .is_some_and(|callee| cx.globals[callee].name.starts_with("llvm.experimental.deoptimize"))
}

fn is_promise(attribute: &Attribute) -> bool {
    let promises = ["noundef", "nonnull", "align", "dereferenceable", "dereferenceable_or_null", "range"];
    promises.contains(&attribute.keyword())
}

/// Leaves `kept` only the promises that `other`, which is alike, makes too.
pub fn unify(func: &mut Function, kept: Value, other: Value) {
    let other = func[other].clone();
    let data = &mut func[kept];
    data.flags &= other.flags;
    // A call must have a location if its function has one, and either is better than none.
    data.attachments.retain(|attachment| attachment.kind == "dbg" || other.attachments.contains(attachment));
    match (&mut data.detail, &other.detail) {
        (Detail::Access(x), Detail::Access(y)) => x.align = x.align.min(y.align),
        (Detail::Call(x), Detail::Call(y)) if data.op.is_call() => {
            x.tail = x.tail.filter(|_| x.tail == y.tail);
            for (x, y) in x.arguments.iter_mut().zip(&y.arguments).chain([(&mut x.result, &y.result)]) {
                x.retain(|attribute| y.contains(attribute));
            }
        }
        (x, y) if x != y => *x = Detail::None,
        _ => {}
    }
}

/// Whether an operand may give way to a phi, without invalid IR or much worse machine code.
pub fn may_vary(func: &Function, cx: &Context, inst: Value, index: usize) -> bool {
    let operand = func.operands(inst)[index];
    let is_constant = func.constant(operand).is_some();
    let is_special = func[operand].ty.is_token()
        || func[operand].access().is_some_and(|access| access.special.is_some())
        || param_attributes(func, cx, operand).is_some_and(|attributes| attributes.has("swifterror"));
    // A stack slot whose address passes through a phi can no longer become a register.
    let is_slot = matches!(func[operand].op, Op::Alloca(_));
    !is_special
        && match func[inst].op {
            Op::Load | Op::Store if index + 1 == func.operands(inst).len() => !is_slot,
            Op::Store => true,
            Op::Gep(_) => !is_slot && (index == 0 || !is_constant),
            Op::Call if intrinsic(func, cx, inst).is_some() => {
                !is_constant && !is_slot && !is_hint(func, cx, inst) && index < func.arguments(inst).len()
            }
            Op::Call => {
                let is_direct = func.callee(inst).is_some();
                let is_indirect =
                    func.operands(inst).last().is_some_and(|&callee| func.constant(callee).is_none());
                index < func.arguments(inst).len() && (is_direct || is_indirect)
                    || is_indirect && index + 1 == func.operands(inst).len()
            }
            Op::ShuffleVector | Op::ExtractElement | Op::InsertElement => !is_constant,
            op if op.is_division() || op.is_shift() || op == Op::Mul => !is_constant,
            op => op.is_pure(),
        }
}
