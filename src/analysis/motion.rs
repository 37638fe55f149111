//! Whether an instruction may be copied, merged, reused, speculated, or given a phi for an operand.
//!
//! The answers take in the tables of intrinsics and of promises, and what the function permits.
//! Whether memory allows the move is a question for alias analysis.

use super::address::{self, Address, Base};
use super::{effects, promises};
use crate::ir::{
    Behavior, Block, Change, Context, Function, GlobalKind, Int, Intrinsic, Op, Promises, Restrictions, Tail,
    Touch, Type, TypeKind, Value,
};

/// Whether some of its runs may go to a copy, with a phi for the result.
pub fn may_copy(func: &Function, cx: &Context, inst: Value) -> bool {
    fits_phi(func[inst].ty)
        && match func[inst].op {
            Op::Alloca(_) => false,
            op if op.is_call() => {
                !effects::behavior(func, cx, inst).restrictions.contains(Restrictions::NO_COPY)
            }
            op => !op.is_pad(),
        }
}

/// Whether it may become one with an instruction on another path that does the same.
pub fn may_merge(func: &Function, cx: &Context, inst: Value) -> bool {
    fits_phi(func[inst].ty)
        && match func[inst].op {
            Op::Alloca(_) | Op::Phi | Op::CallBr | Op::IndirectBr => false,
            Op::Call | Op::Invoke => is_mergeable(func, inst, &effects::behavior(func, cx, inst)),
            _ => true,
        }
}

fn is_mergeable(func: &Function, call: Value, behavior: &Behavior) -> bool {
    !behavior.restrictions.contains(Restrictions::NO_MERGE) && !is_must_tail(func, call)
}

/// Whether an equal, earlier call may give the result of this one, if no write comes between them.
pub fn may_reuse_call(func: &Function, cx: &Context, call: Value) -> bool {
    let behavior = effects::behavior(func, cx, call);
    !behavior.memory().contains(Touch::WRITE)
        && is_mergeable(func, call, &behavior)
        && !func[call].ty.is_token()
        && func.callee(call).is_some()
        && func[call].call().is_some_and(|site| site.bundles.is_empty())
        && is_same_on_each_thread(func, cx)
}

/// A coroutine may go on in another thread, where the address of a thread's variable is another.
fn is_same_on_each_thread(func: &Function, cx: &Context) -> bool {
    !cx.permissions(func.global).is_coroutine()
}

/// Whether the instructions of a block may follow those of its predecessor in one block.
pub fn may_join_predecessor(func: &Function, cx: &Context, block: Block) -> bool {
    let mut callees = func.insts(block).filter_map(|inst| func.callee(inst));
    !callees.any(|callee| cx.behavior(callee).restrictions.contains(Restrictions::LEADS_BLOCK))
}

/// Whether a call must stay just before its `ret`.
pub fn is_bound_to_return(func: &Function, cx: &Context, inst: Value) -> bool {
    is_must_tail(func, inst) || effects::intrinsic(func, cx, inst) == Some(Intrinsic::Deoptimize)
}

pub fn is_must_tail(func: &Function, inst: Value) -> bool {
    func[inst].call().is_some_and(|site| site.tail == Some(Tail::Must))
}

/// Whether the operand at `index` may give way to a phi.
pub fn may_vary(func: &Function, cx: &Context, inst: Value, index: usize) -> bool {
    let operands = func.operands(inst);
    let (operand, is_constant) = (operands[index], func.constant(operands[index]).is_some());
    let has_role = func[operand].access().is_some_and(|access| access.special.is_some())
        || address::param_attributes(func, cx, operand).is_some_and(|found| found.has("swifterror"));
    fits_phi(func[operand].ty)
        && !has_role
        && match func[inst].op {
            Op::Load | Op::Store => true,
            Op::Gep(_) => index == 0 || !is_constant,
            Op::ShuffleVector => index < 2,
            // Any constant that an intrinsic takes may be an immediate, and any slot may be wanted itself.
            Op::Call if effects::intrinsic(func, cx, inst).is_some() => {
                let is_slot = matches!(func[operand].op, Op::Alloca(_));
                index < func.arguments(inst).len()
                    && !is_constant
                    && !is_slot
                    && !effects::is_hint(func, cx, inst)
            }
            // The constraints of inline assembly may ask for a constant too.
            Op::Call => {
                let is_indirect = func.constant(operands[operands.len() - 1]).is_none();
                index < func.arguments(inst).len() && (is_indirect || func.callee(inst).is_some())
                    || is_indirect && index + 1 == operands.len()
            }
            op => op.is_pure(),
        }
}

/// A target's own type may be like a token.
fn fits_phi(ty: Type) -> bool {
    !matches!(ty.kind(), TypeKind::Token | TypeKind::Other(_))
}

/// Whether it may, as it stands, also run where it did not before: it has no effect and cannot be
/// undefined. A load must still not be moved across a write.
pub fn is_speculatable(func: &Function, cx: &Context, inst: Value) -> bool {
    may_speculate(func, cx, inst) && !promises::loses(func, inst, Change::Speculated)
}

/// Whether it is speculatable once it has been weakened for that.
pub fn may_speculate(func: &Function, cx: &Context, inst: Value) -> bool {
    let (data, operands, permissions) = (&func[inst], func.operands(inst), cx.permissions(func.global));
    let has_float = || operands.iter().chain([&inst]).any(|&value| func[value].ty.float().is_some());
    let is_harmless = match data.op {
        Op::UDiv | Op::URem => func.int(operands[1]).is_some_and(|divisor| !divisor.is_zero()),
        Op::SDiv | Op::SRem => func.int(operands[1]).is_some_and(|divisor| {
            let may_overflow = || func.int(operands[0]).is_none_or(|n| n == Int::signed_min(n.width()));
            !(divisor.is_zero() || divisor.is_all_ones() && may_overflow())
        }),
        Op::Load => permissions.allows_needless_loads() && is_safe_load(func, cx, inst),
        Op::Call => is_total_call(func, cx, inst),
        Op::PtrToInt | Op::IntToPtr => [operands[0], inst].iter().all(|&value| {
            func[value].ty.address_space().is_none_or(|space| !cx.layout.non_integral.contains(&space))
        }),
        op => op.is_pure(),
    };
    is_harmless
        && !(permissions.is_strict_float() && has_float())
        && !promises::blocks(func, inst, Change::Speculated)
}

fn is_safe_load(func: &Function, cx: &Context, load: Value) -> bool {
    let (pointer, align) = (func.operands(load)[0], address::alignment(func, cx, load));
    let is_readable = |size| {
        let address = Address::of(func, cx, pointer);
        address.is_readable(func, cx, size, align) && is_permitted_to_read(func, cx, address.base)
    };
    func[load].is_simple_access()
        && cx.store_size(func[load].ty).is_some_and(is_readable)
        && !address::may_stray(func, cx, pointer)
}

/// Whether the attributes of the function and of its parameters let it read the memory at `base`.
fn is_permitted_to_read(func: &Function, cx: &Context, base: Base) -> bool {
    let Some(signature) = cx.signature(func.global) else { return false };
    let permitted = || cx.permitted_by(&signature.attributes);
    let reads_through = |param| {
        address::param_attributes(func, cx, param).is_some_and(|found| {
            Touch::allowed_by(found).contains(Touch::READ)
                && (found.has("byval") || permitted().arguments.contains(Touch::READ))
        })
    };
    match base {
        Base::Global(global) => {
            matches!(&cx.globals[global].kind, GlobalKind::Variable(variable) if variable.constant)
                || permitted().other.contains(Touch::READ)
        }
        Base::Value(value) => match func[value].op {
            Op::Alloca(_) => true,
            Op::Param(_) => reads_through(value),
            // The result of a call may be based on any parameter.
            _ => {
                let mut pointers = func.params().iter().filter(|&&param| func[param].ty.is_ptr());
                permitted().other.contains(Touch::READ) && pointers.all(|&param| reads_through(param))
            }
        },
    }
}

fn is_total_call(func: &Function, cx: &Context, call: Value) -> bool {
    let behavior = effects::behavior(func, cx, call);
    behavior.promises == Promises::SPECULATABLE | Promises::CONTINUES
        && behavior.restrictions.is_empty()
        && behavior.memory().is_empty()
        && func[call].call().is_some_and(|site| site.bundles.is_empty())
        && !is_must_tail(func, call)
        && is_same_on_each_thread(func, cx)
        && !promises::callee_demands(func, cx, call)
}
