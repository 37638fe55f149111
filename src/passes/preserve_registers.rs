//! `preserve-registers`: a local function that is called often saves its callers' registers, once for all of them.
//!
//! It gets the convention `preserve_mostcc`. Its callers then keep their values where they are, and mostly need
//! not set up again an argument that the next call takes too. It terminates because no function gets it twice.

use super::Program;
use super::tail_calls::last_call;
use crate::analysis::calls::CallSite;
use crate::analysis::effects;
use crate::cost::{Extra, Model, Price};
use crate::edit;
use crate::ir::{Attribute, Context, Function, GlobalKind, Module, Op, Promises, Type, TypeKind, Value};

const CONVENTION: &str = "preserve_mostcc";
/// Before this version of LLVM, the convention also restored the register of the result.
const RESULT_VERSION: u32 = 17;
/// Any other string attribute may put code before the prologue, which would not keep to the convention.
const PLAIN_KEYS: &str = "frame-pointer min-legal-vector-width probe-stack stack-protector-buffer-size target-cpu \
    target-features tune-cpu";
/// The values that a call spares from moving, besides its arguments, and the share of its arguments that it
/// spares. Both are estimates, and below one because many values are in a saved register anyway.
const OTHER_VALUES: f32 = 0.6;
const ARGUMENTS: f32 = 0.6;
/// A function without calls comes to use all registers at about so many instructions. It is an estimate, in
/// place of a register allocation.
const FULL_LENGTH: f32 = 40.0;

pub fn run(Program { module, calls, costs, journals, .. }: &mut Program) {
    for &index in calls.bottom_up() {
        let (func, sites) = (&module.functions[index], calls.sites(index));
        let model = |func: &Function| costs.model(&module.context, func.global);
        // Each call would push and pop more than it spares.
        let is_for_size = |func: &Function| !model(func).minds_time();
        if is_for_size(func)
            && calls.knows_callers(&module.context, func)
            && may_preserve(module, func, sites)
            && sites.iter().all(|site| is_for_size(&module.functions[site.caller]))
            && pays(module, &model(func), func, sites)
            && journals[index].may_step()
        {
            set_convention(module, index, sites);
            journals[index].note("preserve-registers/convention", || format!("gave it `{CONVENTION}`"));
        }
    }
}

/// An unwinder restores only the registers of C's convention, so the function must not unwind.
fn may_preserve(module: &Module, func: &Function, sites: &[CallSite]) -> bool {
    let cx = &module.context;
    let Some(signature) = cx.signature(func.global) else { return false };
    let TypeKind::Function { result, .. } = *signature.ty.kind() else { return false };
    let fills_one_register = |ty: Type| !ty.is_aggregate() && cx.bit_size(ty).is_some_and(|bits| bits <= 64);
    let is_plain = |attribute: &Attribute| match attribute {
        Attribute::Pair(key, _) => key.ends_with("-math") || PLAIN_KEYS.split(' ').any(|plain| plain == key),
        _ => true,
    };
    let is_plain_call = |site: &CallSite| {
        let call = &module.functions[site.caller][site.call];
        call.op == Op::Call
            && call
                .call()
                .is_some_and(|call| call.bundles.is_empty() && call.convention == signature.convention)
    };
    matches!(signature.convention.as_str(), "" | "fastcc")
        && !cx.target.is_windows
        && cx.behavior(func.global).promises & (Promises::NOUNWIND | Promises::NORETURN) == Promises::NOUNWIND
        && (result.is_void() || fills_one_register(result) && cx.dialect.version >= RESULT_VERSION)
        && !signature
            .params
            .iter()
            .any(|param| edit::is_reserved(param) && !param.has("returned") || param.has("sret"))
        && cx.expand(&signature.attributes).all(is_plain)
        && !cx.permissions(func.global).has_hidden_paths()
        && sites.iter().all(is_plain_call)
        && edit::signature_obstacle(module, func, sites).is_none()
}

fn pays(module: &Module, model: &Model, func: &Function, sites: &[CallSite]) -> bool {
    let spared = |site: &CallSite| {
        let caller = &module.functions[site.caller];
        if is_last(caller, site.call) {
            return 0.0;
        }
        let is_needed_again =
            |&&argument: &&Value| caller.constant(argument).is_none() && caller.use_count(argument) > 1;
        OTHER_VALUES + ARGUMENTS * caller.arguments(site.call).iter().filter(is_needed_again).count() as f32
    };
    let clobbering: Vec<Value> =
        func.all_insts().filter(|&inst| clobbers(func, &module.context, inst)).collect();
    let used = if clobbering.is_empty() { func.all_insts().count() as f32 / FULL_LENGTH } else { 1.0 };
    // A jump to a callee becomes a call, and a jump to the end.
    let tail_calls = clobbering.iter().filter(|&&call| is_last(func, call)).count() as f32;
    let saving = model.extra(Extra::Keep) * sites.iter().map(spared).sum()
        - model.extra(Extra::Preserve) * used.min(1.0)
        - model.extra(Extra::Jump) * tail_calls;
    model.extra(Extra::Preserve) != Price::FREE && model.weigh(saving, 1.0) > 0.0
}

/// Whether it is a call that changes the registers that the convention keeps, and comes back.
fn clobbers(func: &Function, cx: &Context, inst: Value) -> bool {
    use crate::ir::Intrinsic::{MemCpy, MemMove, MemSet};
    func[inst].call().is_some_and(|call| call.convention != CONVENTION)
        && matches!(effects::intrinsic(func, cx, inst), None | Some(MemCpy | MemMove | MemSet))
        && !effects::never_returns(func, cx, inst)
}

fn is_last(func: &Function, call: Value) -> bool {
    func.block_of(call).and_then(|block| last_call(func, block)) == Some(call)
}

fn set_convention(module: &mut Module, index: usize, sites: &[CallSite]) {
    let func = &mut module.functions[index];
    if let GlobalKind::Function(signature) = &mut module.context.globals[func.global].kind {
        signature.convention = CONVENTION.into();
    }
    func.mark_edited(func.terminator(func.entry()));
    for site in sites {
        if let Some(call) = module.functions[site.caller][site.call].call_mut() {
            call.convention = CONVENTION.into();
        }
    }
}
