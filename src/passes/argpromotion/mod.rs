//! `argpromotion`: passes by value what a local function only reads through a pointer parameter.
//!
//! Callees come before their callers, so a parameter that is only handed down a chain of calls is
//! promoted all the way up in one run.
//!
//! It terminates because each step takes a pointer parameter from a function, and gives it new ones
//! only for loads that it loses to its callers. A function in a cycle of calls would get those loads
//! back, so it gains no pointers.

mod promotable;
mod safety;

use self::promotable::{Group, Obstacle, Promotable, registers};
use self::safety::Safety;
use super::Program;
use crate::analysis::address::{self, Address, Extent, align_at};
use crate::analysis::calls::CallSite;
use crate::analysis::walker::{Role, Walker};
use crate::cost::{Extra, Model, Price};
use crate::edit::{self, Builder, Place};
use crate::ir::{Context, Function, Module, Op, Type, Value};

pub fn run(program: &mut Program) {
    let (graph, mut walker, mut safety) = (program.calls, Walker::default(), Safety::new(program.module));
    for &index in graph.bottom_up() {
        if !program.is_new_or_newly_called(index) || !program.journals[index].may_step() {
            continue;
        }
        let groups = choose(program, index, &mut walker, &mut safety);
        let Program { module, journals, .. } = program;
        for member in groups.iter().flat_map(|group| &group.members) {
            let func = &module.functions[index];
            let describe = || format!("passed what is read of {} by value", spell(func, member.index));
            journals[index].note("argpromotion/promote", describe);
        }
        if !groups.is_empty() {
            let callee = &module.context.globals[module.functions[index].global].name;
            for site in graph.sites(index) {
                journals[site.caller].note("argpromotion/call", || {
                    format!("passed values to @{callee} in place of a pointer")
                });
            }
            promote(module, index, graph.sites(index), &groups, &mut walker);
        }
    }
}

/// The groups of parameters to promote. The log says why each other pointer is refused.
fn choose(
    Program { module, calls: graph, costs, .. }: &mut Program,
    index: usize,
    walker: &mut Walker,
    safety: &mut Safety,
) -> Vec<Group> {
    let (func, cx, sites) = (&module.functions[index], &module.context, graph.sites(index));
    let refuse = |module: &Module, param: usize, reason: &str| {
        let func = &module.functions[index];
        log::debug!(
            "@{}: {} is not promoted: {reason}",
            module.context.globals[func.global].name,
            spell(func, param)
        );
    };
    let mut promotables = Vec::new();
    for param in (0..func.params().len()).filter(|&param| func[func.params()[param]].ty.is_ptr()) {
        if !graph.knows_callers(cx, func) {
            refuse(module, param, "not every call is known");
            continue;
        }
        match Promotable::new(func, cx, walker, param) {
            Ok(promotable) => promotables.push(promotable),
            Err(reason) => refuse(module, param, reason),
        }
    }
    if promotables.is_empty() {
        return Vec::new();
    }
    let obstacle = edit::signature_obstacle(module, func, sites);
    let taken: u64 = func.params().iter().map(|&param| registers(func[param].ty).unwrap_or(2)).sum();
    let mut spare = cx.target.argument_registers.map(|all| all as i64 - taken as i64);
    let (model, mut groups) = (costs.model(cx, func.global), Group::all(promotables));
    let mut check = |module: &mut Module, group: &Group| {
        if let Some(obstacle) = obstacle {
            return Err(obstacle);
        }
        group.check_parts(module, index, sites, graph.is_recursive(index))?;
        check_cost(module, &model, sites, group)?;
        safety.check(module, index, sites, group)?;
        spare.as_mut().map_or(Ok(()), |spare| take_registers(spare, group))
    };
    groups.retain(|group| {
        let Err(reason) = check(module, group) else { return true };
        group.members.iter().for_each(|member| refuse(module, member.index, reason));
        false
    });
    groups
}

/// Each call makes the loads that the callee made once, unless it passes a slot, whose parts are mostly at hand.
fn check_cost(module: &Module, model: &Model, sites: &[CallSite], group: &Group) -> Result<(), Obstacle> {
    let (load, copy) = (model.plain(Op::Load) + model.plain(Op::Gep(Type::int(8))), model.extra(Extra::Copy));
    let (parts, mut saving) = (group.parts.len() as f32, Price::FREE);
    for member in &group.members {
        saving += load * member.loads.len() as f32 + copy.only_time() - copy.run(0.0) * (parts - 1.0);
        for site in sites {
            let caller = &module.functions[site.caller];
            let is_slot =
                address::entry_slot(caller, &module.context, caller.arguments(site.call)[member.index])
                    .is_some();
            if !is_slot && !member.is_byval {
                saving = saving - (load * parts - copy).run(0.0);
            }
        }
    }
    if !model.knows_registers() || model.weigh(saving, 1.0) >= 0.0 {
        Ok(())
    } else {
        Err("its calls would grow by more than it saves")
    }
}

fn take_registers(spare: &mut i64, group: &Group) -> Result<(), Obstacle> {
    let extra = group.extra_registers().filter(|extra| extra <= spare);
    *spare -= extra.ok_or("the target cannot pass these arguments")?;
    Ok(())
}

fn spell(func: &Function, param: usize) -> String {
    match func.name(func.params()[param]).as_str() {
        "" => format!("parameter {}", param + 1),
        name => format!("%{name}"),
    }
}

fn promote(module: &mut Module, index: usize, sites: &[CallSite], groups: &[Group], walker: &mut Walker) {
    let members = || groups.iter().flat_map(|group| group.members.iter().map(move |member| (group, member)));
    let (callee, count) = (module.functions[index].global, module.functions[index].params().len());
    // The loads for a recursive call are new loads of the parameters, and go with the old ones.
    let mut arguments = vec![vec![None; count]; sites.len()];
    for (site, arguments) in sites.iter().zip(&mut arguments) {
        for (group, member) in members() {
            let caller = &mut module.functions[site.caller];
            arguments[member.index] = Some(load_parts(caller, &module.context, site.call, group, member));
        }
    }
    let (func, mut params, mut derived) = (&mut module.functions[index], vec![None; count], Vec::new());
    let mut forwarded = Vec::new();
    for (group, member) in members() {
        let old = func.params()[member.index];
        let new: Vec<Value> =
            group.parts.iter().map(|part| func.create(Op::Param(0), part.ty, &[])).collect();
        if !func.name(old).is_empty() {
            for &param in &new {
                func.set_name(param, format!("{}.val", func.name(old)).into());
            }
        }
        if member.is_written {
            copy_to_slot(func, &module.context, old, group, &new);
        } else {
            let mut loads = Vec::new();
            walker.all(func, &module.context, old, |found| {
                match found.role {
                    Role::Load => loads.push((found.user, group.find(found.offset, func[found.user].ty))),
                    Role::Derive => derived.push(found.user),
                    _ => {}
                }
                true
            });
            forwarded.extend(
                loads.into_iter().map(|(load, part)| (load, new[part.expect("each load reads a part")])),
            );
        }
        params[member.index] = Some(new);
    }
    edit::replace_params(func, &mut module.context, &params);
    for (site, arguments) in sites.iter().zip(&arguments) {
        edit::replace_arguments(
            &mut module.functions[site.caller],
            &module.context,
            site.call,
            callee,
            arguments,
        );
    }
    let func = &mut module.functions[index];
    forwarded.into_iter().for_each(|(load, param)| func.replace(load, param));
    derived.into_iter().for_each(|pointer| func.remove(pointer));
}

/// Loads each part before a call. Only a load that the callee was sure to make lends its promises.
fn load_parts(
    func: &mut Function,
    cx: &Context,
    call: Value,
    group: &Group,
    member: &Promotable,
) -> Vec<Value> {
    let pointer = func.arguments(call)[member.index];
    let address = Address::of(func, cx, pointer);
    let base_align = if address.terms.is_empty() { address.base.extent(func, cx).align } else { 1 };
    let known_align = align_at(base_align, address.offset).max(member.extent.align);
    let loads = group.parts.iter().map(|part| {
        let sure = member.sure_load(part);
        let align = align_at(known_align, part.offset).max(sure.map_or(1, |load| load.align));
        let place = Place { pointer, offset: part.offset, align, inbounds: false };
        let load = Builder { func, cx, next: call }.load(place, part.ty);
        func[load].annotations.attach(sure.into_iter().flat_map(|load| load.promises.iter().cloned()));
        if !func.name(pointer).is_empty() {
            func.set_name(load, format!("{}.val", func.name(pointer)).into());
        }
        load
    });
    loads.collect()
}

/// A `byval` parameter that is written becomes a slot of the callee's own, for `mem2reg` to promote.
fn copy_to_slot(func: &mut Function, cx: &Context, old: Value, group: &Group, new: &[Value]) {
    let attributes = address::param_attributes(func, cx, old).expect("it is a parameter");
    let ty = promotable::byval_type(attributes).expect("only a copy may be written");
    let align = Extent::promised_by(cx, attributes).align.max(group.members[0].widest_align);
    let (like, next) = (func[old].ty, func.first(func.entry()).expect("a block has a terminator"));
    let mut builder = Builder { func, cx, next };
    let slot = builder.alloca(ty, like, align);
    for (part, &value) in group.parts.iter().zip(new) {
        builder.store(
            Place { pointer: slot, offset: part.offset, align: align_at(align, part.offset), inbounds: true },
            value,
        );
    }
    func.name_after(slot, old);
    func.replace_all_uses(old, slot);
}
