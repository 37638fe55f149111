//! `ipsccp`: carries constants across functions.
//!
//! A parameter that every call gives the same constant becomes it, and then goes, as does any other
//! parameter that is unused or only passed round a recursion. Of the others, it is noted what range
//! all calls keep to. A call of a function that always returns one constant has its uses replaced. A
//! local variable that is never written counts as a constant.
//!
//! It terminates because each step removes a parameter, or the uses of one or of a call, or narrows a range.

mod circular;
mod ranges;
mod unused;
mod variables;

use self::ranges::Callers;
use super::{Journal, Program};
use crate::analysis::calls::CallSite;
use crate::analysis::{address, motion};
use crate::edit;
use crate::ir::{Attributes, Constant, Function, Module, Op};

pub fn run(program: &mut Program) {
    let graph = program.calls;
    let is_due =
        |program: &Program, index| !graph.sites(index).is_empty() && program.is_new_or_newly_called(index);
    let is_open =
        |module: &Module, index: usize| graph.knows_callers(&module.context, &module.functions[index]);
    let mut callers = Callers::default();
    for &index in graph.bottom_up().iter().rev() {
        if is_open(program.module, index) && is_due(program, index) {
            bind_params(program.module, index, graph.sites(index), &mut program.journals[index]);
            callers.narrow_params(program.module, index, graph.sites(index), &mut program.journals[index]);
        }
    }
    for &index in graph.bottom_up() {
        if !is_due(program, index) {
            continue;
        }
        let Program { module, journals, .. } = program;
        if graph.is_final(&module.context, &module.functions[index]) {
            forward_result(module, index, graph.sites(index), journals);
        }
        if is_open(module, index) && journals[index].may_step() {
            unused::drop_params(module, index, graph.sites(index), &mut journals[index]);
        }
    }
    variables::mark_constant(program.module, program.journals);
    circular::drop_params(program);
    empty_abandoned(program);
}

/// A local function that has lost its last call keeps its name, and no code.
fn empty_abandoned(Program { module, calls, journals, .. }: &mut Program) {
    for (index, func) in module.functions.iter_mut().enumerate() {
        let first = func.first(func.entry()).expect("a block has a terminator");
        if calls.is_abandoned(&module.context, index, func)
            && func[first].op != Op::Unreachable
            && journals[index].may_step()
        {
            journals[index]
                .note("ipsccp/abandoned", || "emptied the function, which nothing calls any more".into());
            edit::end_unreachable(func, first);
            edit::remove_unreachable(func);
        }
    }
}

/// The one constant among these, if none is missing.
fn only<'a>(mut constants: impl Iterator<Item = Option<&'a Constant>>) -> Option<Constant> {
    let first = constants.next()??;
    let is_undefined = first.contains(&mut Constant::is_undef_or_poison);
    (!is_undefined && constants.all(|other| other == Some(first))).then(|| first.clone())
}

fn bind_params(module: &mut Module, index: usize, sites: &[CallSite], journal: &mut Journal) {
    for position in 0..module.functions[index].params().len() {
        let (func, cx) = (&module.functions[index], &module.context);
        let param = func.params()[position];
        let arguments = sites
            .iter()
            .map(|site| (site.caller, module.functions[site.caller].arguments(site.call)[position]));
        let fresh = arguments.filter(|&passed| passed != (index, param));
        let Some(constant) =
            only(fresh.map(|(caller, argument)| module.functions[caller].constant(argument)))
        else {
            continue;
        };
        let is_plain = address::param_attributes(func, cx, param)
            .is_some_and(|found| !edit::is_reserved(found) && !found.passes_copy());
        let is_address = constant.ty.address_space().is_some()
            && !(constant.is_zero() && cx.permissions(func.global).null_is_invalid(constant.ty));
        if !func.is_used(param)
            || !journal.may_step()
            || !is_plain
            || is_address && !allows_globals(module, func, sites)
        {
            continue;
        }
        journal
            .note("ipsccp/argument", || format!("every call passes one constant as %{}", func.name(param)));
        let func = &mut module.functions[index];
        let value = func.intern(constant);
        func.replace_all_uses(param, value);
        if is_address {
            let global = func.global;
            let behavior = module.context.behavior_mut(global);
            behavior.other |= behavior.arguments;
            edit::disown_param(module, global, position, sites);
        }
    }
}

/// Whether the written attributes let the function do to any memory what they let it do to its arguments'.
fn allows_globals(module: &Module, func: &Function, sites: &[CallSite]) -> bool {
    let cx = &module.context;
    let allows = |attributes: &Attributes| {
        let permitted = cx.permitted_by(attributes);
        permitted.other.contains(permitted.arguments)
    };
    let site_allows = |site: &CallSite| {
        module.functions[site.caller][site.call].call().is_none_or(|call| allows(&call.attributes))
    };
    cx.permissions(func.global).shows_its_behavior()
        && sites.iter().all(site_allows)
        && cx.signature(func.global).is_none_or(|signature| allows(&signature.attributes))
}

fn forward_result(module: &mut Module, index: usize, sites: &[CallSite], journals: &mut [Journal]) {
    let func = &module.functions[index];
    let exits = func.blocks().map(|block| func.terminator(block)).filter(|&last| func[last].op == Op::Ret);
    let Some(constant) = only(exits.map(|ret| func.constant(*func.operands(ret).first()?))) else { return };
    for &CallSite { caller, call } in sites {
        let func = &mut module.functions[caller];
        if func.is_used(call)
            && journals[caller].may_step()
            && !motion::is_must_tail(func, call)
            && func[call].call().is_some_and(|site| site.bundles.is_empty())
            // The address of a thread's variable is another once a coroutine has gone on in another thread.
            && (constant.as_bits().is_some() || !module.context.permissions(func.global).is_coroutine())
        {
            journals[caller]
                .note("ipsccp/result", || format!("the call %{} always gives one constant", func.name(call)));
            let value = func.intern(constant.clone());
            func.replace_all_uses(call, value);
        }
    }
}
