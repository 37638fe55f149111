//! What an instruction may do besides computing its result.

use crate::ir::{
    self, Attribute, Behavior, Constant, ConstantKind, Context, Detail, Function, Int, Intrinsic, Op, Piece,
    Promises, Touch, Value, ValueData,
};

/// What a `call`, `invoke` or `callbr` may do, by its callee, its attributes and its bundles.
pub fn behavior(func: &Function, cx: &Context, call: Value) -> Behavior {
    let mut behavior = func.callee(call).map_or_else(Behavior::default, |callee| *cx.behavior(callee));
    let Some(site) = func[call].call() else { return behavior };
    site.bundles.iter().for_each(|bundle| behavior.add_bundle(&bundle.tag));
    cx.narrow_behavior(&mut behavior, &site.attributes);
    behavior.heed_restrictions();
    if is_volatile(func, call, behavior.intrinsic) {
        behavior.hidden = Touch::ACCESS;
        behavior.promises -= Promises::WILLRETURN;
    }
    behavior
}

/// The intrinsic that a `call` names.
#[inline(always)]
pub fn intrinsic(func: &Function, cx: &Context, inst: Value) -> Option<Intrinsic> {
    if matches!(func[inst].op, Op::Call) { cx.behavior(func.callee(inst)?).intrinsic } else { None }
}

/// What a call with this behavior may do with the pointer that is its operand `index`.
pub fn argument_touch(func: &Function, behavior: &Behavior, call: Value, index: usize) -> Touch {
    let Some(attributes) = func[call].call().and_then(|site| site.arguments.get(index)) else {
        return if behavior.intrinsic == Some(Intrinsic::Assume) { Touch::empty() } else { Touch::all() };
    };
    match attributes
        .iter()
        .find(|attribute| matches!(attribute, Attribute::Typed(..)))
        .map(Attribute::keyword)
    {
        Some("byval") => return Touch::READ,
        // The memory becomes the callee's own, whatever it promises.
        Some("inalloca" | "preallocated") => return Touch::all(),
        _ => {}
    }
    let by_callee = behavior.params.get(index).copied().unwrap_or(Touch::all());
    by_callee & Touch::allowed_by(attributes) & (behavior.arguments | !Touch::ACCESS)
}

/// Whether a call never comes back to the next instruction or the normal successor.
pub fn never_returns(func: &Function, cx: &Context, call: Value) -> bool {
    behavior(func, cx, call).promises.contains(Promises::NORETURN)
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
        _ => behavior.promises.contains(Promises::CONTINUES) && !behavior.memory().contains(Touch::WRITE),
    }
}

/// Whether it is a volatile copy or fill, or assembly with side effects.
fn is_volatile(func: &Function, call: Value, intrinsic: Option<Intrinsic>) -> bool {
    use Intrinsic::*;
    match intrinsic {
        Some(MemCpy | MemMove | MemSet | InlineMemCpy | InlineMemSet) => {
            !func.arguments(call).last().and_then(|&flag| func.int(flag)).is_some_and(Int::is_zero)
        }
        Some(_) => false,
        None => {
            let callee = func.operands(call).last().and_then(|&callee| func.constant(callee));
            matches!(callee, Some(Constant { kind: ConstantKind::Other { text, .. }, .. }) if text.contains("sideeffect"))
        }
    }
}

fn is_volatile_update(data: &ValueData) -> bool {
    let says_volatile = |piece: &_| matches!(piece, Piece::Text(text) if text.contains("volatile"));
    matches!(data.detail(), Detail::Verbatim(pieces) if pieces.iter().any(says_volatile))
}
