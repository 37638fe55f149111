//! What attributes promise about a value, whether they stand on a call or on the function that it calls.

use crate::ir::{
    Attribute, Block, Constant, ConstantKind, Context, EntitySet, Function, Op, Signature, Value,
};

/// The attributes of a parameter, or of the result of a call.
pub fn result_attributes<'a>(
    func: &'a Function,
    cx: &'a Context,
    value: Value,
) -> impl Iterator<Item = &'a Attribute> {
    let declared = match func[value].op {
        Op::Param(index) => cx.signature(func.global).and_then(|own| own.params.get(index as usize)),
        _ => callee(func, cx, value).map(|callee| &callee.result),
    };
    func[value].call().map(|call| &call.result).into_iter().chain(declared).flat_map(|list| list.iter())
}

/// The attributes of the operand at `index` of a call. Only arguments have any.
pub fn argument_attributes<'a>(
    func: &'a Function,
    cx: &'a Context,
    call: Value,
    index: usize,
) -> impl Iterator<Item = &'a Attribute> {
    let written = func[call].call().and_then(|call| call.arguments.get(index));
    let declared = callee(func, cx, call).and_then(|callee| callee.params.get(index));
    written.into_iter().chain(declared).flat_map(|list| list.iter())
}

/// Whether an intrinsic operator has attributes or metadata that may make it poison.
pub fn has_promises(func: &Function, inst: Value) -> bool {
    let data = &func[inst];
    data.call().is_some_and(|call| call.arguments.iter().chain([&call.result]).any(|on| !on.is_empty()))
        || data.attachment("range").is_some()
}

/// The name of the function that a `call` names directly, or nothing.
pub fn callee_name<'a>(func: &Function, cx: &'a Context, inst: Value) -> &'a str {
    func.callee(inst).filter(|_| func[inst].op == Op::Call).map_or("", |global| &cx.globals[global].name)
}

/// `Some(true)` for a call of `llvm.scmp`, and `Some(false)` for one of `llvm.ucmp`.
pub fn is_signed_three_way(func: &Function, cx: &Context, inst: Value) -> Option<bool> {
    if func[inst].op != Op::Call {
        return None;
    }
    match callee_name(func, cx, inst).get(.."llvm.scmp.".len())? {
        "llvm.scmp." => Some(true),
        "llvm.ucmp." => Some(false),
        _ => None,
    }
}

/// The condition that holds after a call of `llvm.assume` or `llvm.experimental.guard`.
pub fn assumption(func: &Function, cx: &Context, inst: Value) -> Option<Value> {
    let assumes = func[inst].op == Op::Call && cx.assumers().contains(&func.callee(inst)?);
    assumes.then(|| func.arguments(inst).first().copied())?
}

/// The blocks that may hold a call with an [`assumption`].
pub fn assuming_blocks(func: &Function, cx: &Context) -> EntitySet<Block> {
    let assumes = |callee: &Constant| matches!(callee.kind, ConstantKind::Global(global) if cx.assumers().contains(&global));
    let mut blocks = EntitySet::default();
    if !cx.assumers().is_empty() {
        let calls = func.constants_that(assumes).flat_map(|(_, callee)| func.users(callee));
        blocks.extend(calls.filter_map(|call| func.block_of(call)));
    }
    blocks
}

/// Whether no object is at the null of this pointer's address space.
pub fn null_is_invalid(func: &Function, cx: &Context, pointer: Value) -> bool {
    func[pointer].ty.address_space() == Some(0) && !cx.has_attribute(func.global, "null_pointer_is_valid")
}

/// A declaration speaks for a call only if that is made at its type.
fn callee<'a>(func: &Function, cx: &'a Context, call: Value) -> Option<&'a Signature> {
    let ty = func[call].call()?.ty;
    cx.signature(func.callee(call)?).filter(|signature| signature.ty == ty)
}
