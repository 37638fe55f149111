//! What an instruction may do besides computing its result.

use super::address::{self, Address};
use crate::ir::{
    self, Attribute, Attributes, Behavior, Constant, ConstantKind, Context, Detail, Function, Int, Intrinsic,
    Op, Piece, Promises, Touch, Value, ValueData,
};

/// The metadata that can make an instruction poison at worst, wherever it stands.
const HARMLESS_METADATA: [&str; 8] =
    ["dbg", "range", "nonnull", "align", "fpmath", "prof", "unpredictable", "annotation"];

/// What a `call`, `invoke` or `callbr` may do, by its callee, its attributes and its bundles.
pub fn behavior(func: &Function, cx: &Context, call: Value) -> Behavior {
    let mut behavior = func.callee(call).map_or_else(Behavior::default, |callee| *cx.behavior(callee));
    let Some(site) = func[call].call() else { return behavior };
    for bundle in site.bundles.iter().filter(|_| behavior.intrinsic != Some(Intrinsic::Assume)) {
        let touch = match bundle.tag.as_str() {
            "ptrauth" | "kcfi" | "convergencectrl" => continue,
            "deopt" | "funclet" => Touch::READ,
            _ => Touch::ACCESS,
        };
        behavior.arguments |= touch;
        behavior.hidden |= touch;
        behavior.other |= touch;
    }
    if is_volatile_transfer(func, call, behavior.intrinsic) {
        behavior.hidden = Touch::ACCESS;
        behavior.promises -= Promises::WILLRETURN;
    }
    cx.narrow_behavior(&mut behavior, &site.attributes);
    behavior
}

/// The intrinsic that a `call` names.
#[inline]
pub fn intrinsic(func: &Function, cx: &Context, inst: Value) -> Option<Intrinsic> {
    if func[inst].op != Op::Call {
        return None;
    }
    cx.behavior(func.callee(inst)?).intrinsic
}

/// What a call with this behavior may do with the pointer that is its operand `index`.
pub fn argument_touch(func: &Function, behavior: &Behavior, call: Value, index: usize) -> Touch {
    let Some(attributes) = func[call].call().and_then(|site| site.arguments.get(index)) else {
        return if behavior.intrinsic == Some(Intrinsic::Assume) { Touch::empty() } else { Touch::all() };
    };
    if attributes.has("byval") {
        return Touch::READ;
    }
    let by_callee = behavior.params.get(index).copied().unwrap_or(Touch::all());
    by_callee & Touch::allowed_by(attributes) & (behavior.arguments | !Touch::ACCESS)
}

/// Whether the call site or its callee has this function attribute.
pub fn call_has(func: &Function, cx: &Context, call: Value, keyword: &str) -> bool {
    let promise = match keyword {
        "nounwind" => Promises::NOUNWIND,
        "willreturn" => Promises::WILLRETURN,
        "noreturn" => Promises::NORETURN,
        _ => {
            let written = |attributes| cx.expand(attributes).any(|found| found.keyword() == keyword);
            return func[call].call().is_some_and(|site| written(&site.attributes))
                || func.callee(call).is_some_and(|callee| cx.has_attribute(callee, keyword));
        }
    };
    behavior(func, cx, call).promises.contains(promise)
}

/// What an instruction may do to any memory. A volatile or ordered access both reads and writes.
#[inline]
pub fn touch(func: &Function, cx: &Context, inst: Value) -> Touch {
    use Op::*;
    let data = &func[inst];
    match data.op {
        Load | Store if data.access().is_some_and(|access| access.volatile || access.is_ordered()) => {
            Touch::ACCESS
        }
        Load => Touch::READ,
        Store => Touch::WRITE,
        Call | Invoke | CallBr => {
            let copies = |site: &ir::Call| site.arguments.iter().any(|argument| argument.has("byval"));
            let touch = behavior(func, cx, inst).memory();
            if !touch.contains(Touch::READ) && data.call().is_some_and(copies) {
                touch | Touch::READ
            } else {
                touch
            }
        }
        Fence | CmpXchg | AtomicRmw | VaArg | CatchPad | CatchRet => Touch::ACCESS,
        _ => Touch::empty(),
    }
}

pub fn may_read(func: &Function, cx: &Context, inst: Value) -> bool {
    touch(func, cx, inst).contains(Touch::READ)
}

/// As in LLVM, the hints count as writes.
pub fn may_write(func: &Function, cx: &Context, inst: Value) -> bool {
    touch(func, cx, inst).contains(Touch::WRITE)
}

/// Whether it may unwind: out of the function or, for an `invoke`, to its pad.
pub fn may_throw(func: &Function, cx: &Context, inst: Value) -> bool {
    match func[inst].op {
        Op::Call | Op::Invoke | Op::CallBr => !behavior(func, cx, inst).promises.contains(Promises::NOUNWIND),
        Op::Resume | Op::CleanupRet | Op::CatchSwitch => true,
        _ => false,
    }
}

/// Whether, short of undefined behaviour, control goes on to the next instruction or a normal successor.
pub fn always_continues(func: &Function, cx: &Context, inst: Value) -> bool {
    use Op::*;
    match func[inst].op {
        Call | Invoke | CallBr => behavior(func, cx, inst).promises.contains(Promises::CONTINUES),
        Load | Store => func[inst].access().is_none_or(|access| !access.volatile),
        CmpXchg | AtomicRmw => !is_volatile_update(&func[inst]),
        Ret | Resume | Unreachable | CatchPad | CatchSwitch | CleanupRet => false,
        _ => true,
    }
}

/// Whether it is a lifetime marker, an `assume` or the declaration of an alias scope.
pub fn is_hint(func: &Function, cx: &Context, inst: Value) -> bool {
    use Intrinsic::*;
    matches!(intrinsic(func, cx, inst), Some(Assume | LifetimeStart | LifetimeEnd | ScopeDeclaration))
}

pub fn is_lifetime_marker(func: &Function, cx: &Context, inst: Value) -> bool {
    matches!(intrinsic(func, cx, inst), Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd))
}

/// Whether a lifetime marker speaks of at least `size` bytes. Since LLVM 22 it has no size, and always does.
pub fn marks_whole(func: &Function, marker: Value, size: u64) -> bool {
    let &[marked, _] = func.arguments(marker) else { return true };
    func.int(marked).is_some_and(|marked| marked.unsigned() >= size.into())
}

/// Whether it may go once its result is unused. A hint may if it says nothing.
#[inline]
pub fn is_removable(func: &Function, cx: &Context, inst: Value) -> bool {
    match func[inst].op {
        Op::Phi | Op::Alloca(_) => true,
        Op::Load => !may_write(func, cx, inst),
        Op::Call => is_removable_call(func, cx, inst),
        op => op.is_pure(),
    }
}

fn is_removable_call(func: &Function, cx: &Context, call: Value) -> bool {
    let behavior = behavior(func, cx, call);
    match (behavior.intrinsic, func.arguments(call)) {
        (Some(Intrinsic::Assume), &[condition]) => {
            func.int(condition).is_some_and(Int::is_one)
                && func[call]
                    .call()
                    .is_some_and(|site| site.bundles.iter().all(|bundle| bundle.tag == "ignore"))
        }
        (Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd), &[.., pointer]) => {
            func.constant(pointer).is_some_and(Constant::is_undef_or_poison)
        }
        _ => {
            behavior.promises.contains(Promises::CONTINUES)
                && !behavior.memory().contains(Touch::WRITE)
                && !is_assembly_with_side_effects(func, call)
        }
    }
}

/// Whether it may, as it stands, also run where it did not before: it has no effect and cannot be
/// undefined. A load must still not be moved across a write.
pub fn is_speculatable(func: &Function, cx: &Context, inst: Value) -> bool {
    let data = &func[inst];
    let demands = |attributes: &Attributes| attributes.iter().any(is_demand);
    is_speculatable_without_promises(func, cx, inst)
        && !data.call().is_some_and(|site| demands(&site.result) || site.arguments.iter().any(demands))
        && (data.op != Op::Load
            || data.attachments.iter().all(|found| HARMLESS_METADATA.contains(&&*found.kind)))
}

/// Whether it is speculatable after [`drop_promises`].
pub fn is_speculatable_without_promises(func: &Function, cx: &Context, inst: Value) -> bool {
    let (data, operands) = (&func[inst], func.operands(inst));
    match data.op {
        Op::UDiv | Op::URem => func.int(operands[1]).is_some_and(|divisor| !divisor.is_zero()),
        Op::SDiv | Op::SRem => func.int(operands[1]).is_some_and(|divisor| {
            let may_overflow = || func.int(operands[0]).is_none_or(|n| n == Int::signed_min(n.width()));
            !(divisor.is_zero() || divisor.is_all_ones() && may_overflow())
        }),
        Op::Load => {
            let watched = ["sanitize_address", "sanitize_hwaddress", "sanitize_thread", "sanitize_memtag"];
            let is_safe = |size| {
                Address::of(func, cx, operands[0]).is_readable(
                    func,
                    cx,
                    size,
                    address::alignment(func, cx, inst),
                )
            };
            data.is_simple_access()
                && cx.store_size(data.ty).is_some_and(is_safe)
                && !address::may_stray(func, cx, operands[0])
                && !watched.iter().any(|sanitizer| cx.has_attribute(func.global, sanitizer))
        }
        Op::Call => {
            let behavior = behavior(func, cx, inst);
            behavior.promises.contains(Promises::SPECULATABLE | Promises::CONTINUES)
                && behavior.memory().is_empty()
                && data.call().is_some_and(|site| site.tail != Some(ir::Tail::Must))
                && !call_has(func, cx, inst, "convergent")
        }
        op => op.is_pure(),
    }
}

/// Drops the metadata and attributes whose breach is undefined behaviour: they hold only where it stood.
pub fn drop_promises(data: &mut ValueData) {
    data.attachments.retain(|attachment| HARMLESS_METADATA.contains(&&*attachment.kind));
    if let Detail::Call(site) = &mut data.detail {
        for attributes in site.arguments.iter_mut().chain([&mut site.result]) {
            attributes.retain(|attribute| !is_demand(attribute));
        }
    }
}

fn is_demand(attribute: &Attribute) -> bool {
    matches!(attribute.keyword(), "noundef" | "dereferenceable" | "dereferenceable_or_null")
}

fn is_volatile_transfer(func: &Function, call: Value, intrinsic: Option<Intrinsic>) -> bool {
    matches!(intrinsic, Some(Intrinsic::MemCpy | Intrinsic::MemMove | Intrinsic::MemSet))
        && !func.arguments(call).last().and_then(|&flag| func.int(flag)).is_some_and(Int::is_zero)
}

fn is_volatile_update(data: &ValueData) -> bool {
    let says_volatile = |piece: &_| matches!(piece, Piece::Text(text) if text.contains("volatile"));
    matches!(&data.detail, Detail::Verbatim(pieces) if pieces.iter().any(says_volatile))
}

fn is_assembly_with_side_effects(func: &Function, call: Value) -> bool {
    let callee = func.operands(call).last().and_then(|&callee| func.constant(callee));
    matches!(callee, Some(Constant { kind: ConstantKind::Other { text, .. }, .. }) if text.contains("sideeffect"))
}
