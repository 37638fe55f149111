//! `function-attrs`: finds what each function of the module may do, for the passes over its callers.
//!
//! What it finds stays in the `Context` and is not printed. Callees come first, and a call within a
//! cycle counts for what is known of it already. It terminates because knowledge only grows.

use rayon::prelude::*;

use super::Program;
use crate::analysis::address::{self, Address};
use crate::analysis::alias::Origin;
use crate::analysis::dominators::Dominators;
use crate::analysis::effects;
use crate::analysis::walker::Walker;
use crate::ir::{Behavior, Context, Function, GlobalKind, Op, Promises, Touch, Value};

pub fn run(program: &mut Program) {
    let graph = program.calls;
    for level in graph.levels() {
        let news = |walker: &mut Walker, &index: &usize| {
            let (func, cx) = (&program.module.functions[index], &program.module.context);
            // Only callers gain by what is found.
            if !program.is_new(index) || graph.sites(index).is_empty() || !graph.is_final(cx, func) {
                return None;
            }
            let new = narrowed(func, cx, walker);
            (new != *cx.behavior(func.global)).then_some((index, func.global, new))
        };
        let found: Vec<_> = level.par_iter().map_init(Walker::default, news).collect();
        for (index, global, new) in found.into_iter().flatten() {
            if !program.journals[index].may_step() {
                return;
            }
            program.journals[index]
                .note("function-attrs/infer", || "found more of what the function may do".into());
            *program.module.context.behavior_mut(global) = new;
            graph.sites(index).iter().for_each(|site| program.journals[site.caller].revisit = true);
        }
    }
}

/// What is known of a function, with what its body shows.
fn narrowed(func: &Function, cx: &Context, walker: &mut Walker) -> Behavior {
    let mut behavior = *cx.behavior(func.global);
    behavior.narrow(&infer(func, cx, behavior.promises));
    for (touch, &param) in behavior.params.iter_mut().zip(func.params()) {
        if func[param].ty.is_ptr() && !touch.is_empty() {
            *touch &= through(func, cx, walker, param);
        }
    }
    behavior
}

fn infer(func: &Function, cx: &Context, known: Promises) -> Behavior {
    let none = Touch::empty();
    let promises = (Promises::CONTINUES | Promises::NORETURN) - known;
    let mut found = Behavior { promises, arguments: none, hidden: none, other: none, ..Behavior::default() };
    if func.blocks().any(|block| func[func.terminator(block)].op == Op::Ret) {
        found.promises -= Promises::NORETURN;
    }
    for inst in func.all_insts().filter(|&inst| !func[inst].op.is_pure()) {
        match func[inst].op {
            Op::Load | Op::Store if func[inst].is_simple_access() => {
                let (pointer, _) = address::accessed(func, inst).expect("it is a load or a store");
                add_access(&mut found, func, cx, pointer, effects::touch(func, cx, inst));
            }
            Op::Call | Op::Invoke | Op::CallBr if !effects::is_hint(func, cx, inst) => {
                add_call(&mut found, func, cx, inst)
            }
            Op::Call
            | Op::Phi
            | Op::Br
            | Op::Switch
            | Op::Ret
            | Op::Unreachable
            | Op::Alloca(_)
            | Op::LandingPad => {}
            Op::Resume => found.promises -= Promises::NOUNWIND,
            _ => {
                found.promises -= if effects::may_throw(func, cx, inst) {
                    Promises::CONTINUES
                } else {
                    Promises::WILLRETURN
                };
                (found.arguments, found.hidden, found.other) = (Touch::ACCESS, Touch::ACCESS, Touch::ACCESS);
            }
        }
        if !found.promises.intersects(Promises::CONTINUES)
            && found.arguments & found.hidden & found.other == Touch::ACCESS
        {
            return found;
        }
    }
    if found.promises.contains(Promises::WILLRETURN) && Dominators::new(func).has_cycle(func) {
        found.promises -= Promises::WILLRETURN;
    }
    found
}

fn add_call(found: &mut Behavior, func: &Function, cx: &Context, call: Value) {
    let callee = effects::behavior(func, cx, call);
    found.promises &= callee.promises | Promises::NORETURN;
    found.hidden |= callee.hidden;
    found.other |= callee.other;
    found.arguments |= callee.other;
    for (index, &argument) in func.arguments(call).iter().enumerate() {
        if func[argument].ty.address_space().is_some() {
            add_access(
                found,
                func,
                cx,
                argument,
                effects::argument_touch(func, &callee, call, index) & Touch::ACCESS,
            );
        }
    }
}

fn add_access(found: &mut Behavior, func: &Function, cx: &Context, pointer: Value, touch: Touch) {
    if (found.arguments & found.other).contains(touch) {
        return;
    }
    match Origin::of(func, cx, Address::of(func, cx, pointer).base) {
        Origin::Local(object) if matches!(func[object].op, Op::Alloca(_)) => {}
        Origin::Local(object) if matches!(func[object].op, Op::Param(_)) => found.arguments |= touch,
        Origin::Param => found.arguments |= touch,
        Origin::Global(global) if matches!(&cx.globals[global].kind, GlobalKind::Variable(variable) if variable.constant) =>
            {}
        Origin::Global(_) => found.other |= touch,
        _ => (found.arguments, found.other) = (found.arguments | touch, found.other | touch),
    }
}

/// What a function does through a pointer parameter. Once that is captured, it may do anything.
fn through(func: &Function, cx: &Context, walker: &mut Walker, param: Value) -> Touch {
    let mut touch = Touch::empty();
    let is_kept = walker.all(func, cx, param, |found| {
        touch |= found.touch(func, cx);
        !touch.contains(Touch::CAPTURE)
    });
    if is_kept { touch } else { Touch::all() }
}
