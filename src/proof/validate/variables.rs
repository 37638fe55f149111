//! What a whole module does with its globals, which limits what a function can find in the local ones.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{
    Attribute, Constant, ConstantKind, Context, Function, Global, GlobalKind, Module, Op, Value,
};
use crate::proof::interpret::{Program, Usage};

/// The usage of each global that anything names. A function that is only called has none.
pub fn usages(module: &Module, program: &Program) -> FxHashMap<Global, Usage> {
    let cx = &module.context;
    let elsewhere = cx.globals.iter().filter(|(_, data)| data.named_elsewhere);
    let mut found: FxHashMap<Global, Usage> = elsewhere.map(|(global, _)| (global, Usage::all())).collect();
    let mut note = |constant: &Constant, usage: &mut dyn FnMut() -> Usage| {
        constant.contains(&mut |part| {
            if let ConstantKind::Global(global) = part.kind {
                *found.entry(global).or_insert(Usage::empty()) |= usage();
            }
            false
        });
    };
    for data in cx.globals.values() {
        if let GlobalKind::Variable(variable) = &data.kind {
            variable.initializer.iter().for_each(|initializer| note(initializer, &mut Usage::all));
        }
    }
    for func in &module.functions {
        for (constant, value) in func.constants() {
            note(constant, &mut || {
                let is_callee =
                    |(user, index)| func.callee(user).is_some() && index + 1 == func.operands(user).len();
                let is_function = |part: &Constant| matches!(part.kind, ConstantKind::Global(global) if cx.signature(global).is_some());
                let usage = if is_function(constant) && func.uses(value).all(is_callee) {
                    Usage::empty()
                } else if constant.ty.is_ptr() && !constant.contains(&mut |part| is_function(part)) {
                    follow(program, func, value)
                } else {
                    Usage::all()
                };
                if usage.contains(Usage::RETURNED) { Usage::all() } else { usage }
            });
        }
    }
    found
}

/// What is done through `pointer` and the pointers made from it, also by the functions that get them.
pub fn follow<'a>(program: &Program<'a>, start: &'a Function, pointer: Value) -> Usage {
    let (mut usage, mut pending, mut seen) =
        (Usage::empty(), vec![(start, pointer, false)], FxHashSet::default());
    while !usage.is_all()
        && let Some((func, pointer, is_passed)) = pending.pop()
    {
        if !seen.insert((func.global, pointer, is_passed)) {
            continue;
        }
        for (user, index) in func.uses(pointer) {
            let callee = func.callee(user).map_or("", |callee| program.name(callee));
            let is_final = |&callee: &Global| !program.cx.is_interposable(callee);
            let receiver = match func.callee(user).filter(is_final).and_then(|callee| program.body(callee)) {
                Some(body) if index < func.arguments(user).len() => {
                    body.params().get(index).map(|&param| (body, param, true))
                }
                _ => None,
            };
            let is_null = |&operand: &Value| func.constant(operand).is_some_and(Constant::is_zero);
            usage |= match (func[user].op, index) {
                (Op::Gep(_) | Op::BitCast | Op::AddrSpaceCast | Op::Select | Op::Phi | Op::Freeze, _) => {
                    pending.push((func, user, is_passed));
                    continue;
                }
                (Op::ICmp(_), _) if func.operands(user).iter().any(is_null) => continue,
                (Op::ICmp(_), _) => Usage::COMPARED,
                (Op::Ret, _) if !is_passed => Usage::RETURNED,
                (Op::Load, _) => Usage::READ,
                (Op::Store, 1) => Usage::WRITTEN,
                (Op::AtomicRmw | Op::CmpXchg, 0) => Usage::READ | Usage::WRITTEN,
                (Op::Call, 0) if callee.starts_with("llvm.mem") => Usage::WRITTEN,
                (Op::Call, 1) if callee.starts_with("llvm.mem") => Usage::READ,
                _ if receiver.is_some() && lent(program.cx, func, user, index).is_all() => {
                    pending.extend(receiver);
                    continue;
                }
                (Op::Call | Op::Invoke, _) => lent(program.cx, func, user, index),
                _ => Usage::all(),
            };
        }
    }
    usage
}

/// What a call may do through its operand at `index`.
fn lent(cx: &Context, func: &Function, call: Value, index: usize) -> Usage {
    let declared = func.callee(call).and_then(|callee| cx.signature(callee)?.params.get(index));
    let given = func[call].call().and_then(|call| call.arguments.get(index));
    let attributes = || declared.into_iter().chain(given).flat_map(|list| list.iter());
    let has = |keyword| attributes().any(|found| found.keyword() == keyword);
    let keeps_none = |found: &Attribute| match found {
        Attribute::Applied(word, kept) => word == "captures" && kept == "none",
        _ => false,
    };
    if has("byval") {
        Usage::READ
    } else if !has("nocapture") && !attributes().any(keeps_none) {
        Usage::all()
    } else if has("readnone") {
        Usage::empty()
    } else if has("readonly") {
        Usage::READ
    } else if has("writeonly") {
        Usage::WRITTEN
    } else {
        Usage::READ | Usage::WRITTEN
    }
}
