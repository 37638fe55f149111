//! What a whole module does with its local variables, which limits what a function can find in them.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{
    Attribute, Constant, ConstantKind, Context, Function, Global, GlobalKind, Linkage, Module, Op, Value,
};
use crate::proof::interpret::{Program, Usage};

/// The usage of each local variable, by name.
pub fn usages<'a>(module: &'a Module, program: &Program) -> FxHashMap<&'a str, Usage> {
    let cx = &module.context;
    let locals =
        cx.globals.iter().filter(|(_, data)| data.linkage == Linkage::Local && !data.named_elsewhere);
    let variables = locals.filter(|(_, data)| matches!(data.kind, GlobalKind::Variable(_)));
    let mut found: FxHashMap<Global, Usage> = variables.map(|(global, _)| (global, Usage::empty())).collect();
    let mut note = |constant: &Constant, usage: &mut dyn FnMut() -> Usage| {
        constant.contains(&mut |part| {
            if let ConstantKind::Global(global) = part.kind {
                found.entry(global).and_modify(|known| *known |= usage());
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
                if constant.ty.is_ptr() { follow(program, func, value) } else { Usage::all() }
            });
        }
    }
    found.into_iter().map(|(global, usage)| (cx.globals[global].name.as_str(), usage)).collect()
}

/// What is done through `pointer` and the pointers made from it, also by the functions that get them.
fn follow<'a>(program: &Program<'a>, func: &'a Function, pointer: Value) -> Usage {
    let (mut usage, mut pending, mut seen) = (Usage::empty(), vec![(func, pointer)], FxHashSet::default());
    while let Some((func, pointer)) = pending.pop().filter(|_| !usage.is_all()) {
        if !seen.insert((func.global, pointer)) {
            continue;
        }
        for (user, index) in func.uses(pointer) {
            let callee = func.callee(user).map_or("", |callee| program.name(callee));
            let body = func
                .callee(user)
                .filter(|_| index < func.arguments(user).len())
                .and_then(|callee| program.body(callee));
            let receiver = body.and_then(|body| Some((body, *body.params().get(index)?)));
            usage |= match (func[user].op, index) {
                (Op::Gep(_) | Op::BitCast | Op::AddrSpaceCast | Op::Select | Op::Phi | Op::Freeze, _) => {
                    pending.push((func, user));
                    continue;
                }
                (Op::ICmp(_), _) => continue,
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
    match () {
        () if has("byval") => Usage::READ,
        () if !has("nocapture") && !attributes().any(keeps_none) => Usage::all(),
        () if has("readnone") => Usage::empty(),
        () if has("readonly") => Usage::READ,
        () if has("writeonly") => Usage::WRITTEN,
        () => Usage::READ | Usage::WRITTEN,
    }
}
