//! Parameters that serve only to compute each other, round a cycle of calls.
//!
//! Each counts as dead until it is seen to reach an effect, a result, or a parameter that is not dead.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::unused::remove_params;
use crate::analysis::{address, effects};
use crate::edit;
use crate::ir::{Context, Function, Global, Value, Work};
use crate::passes::Program;

/// The most instructions that a dead parameter may feed. They are gathered for every parameter of every
/// recursive function.
const MAX_DEPENDANTS: usize = 2 * Work::NEAR;

/// The number of a function, and a position among its parameters.
type Param = (usize, usize);

/// All that a parameter leads to.
struct Dependants {
    /// The parameter, and the instructions without effects that are computed from it.
    values: IndexSet<Value, FxBuildHasher>,
    /// The parameters that get one of those.
    receivers: Vec<Param>,
}

pub fn drop_params(program: &mut Program) {
    let dead = dead_params(program);
    let Some(&(first, _)) = dead.keys().next().filter(|&&(first, _)| program.journals[first].may_step())
    else {
        return;
    };
    program.journals[first]
        .note("ipsccp/circular-parameter", || "removed parameters that only feed each other".into());
    let functions: IndexSet<usize, FxBuildHasher> = dead.keys().map(|&(index, _)| index).collect();
    for index in functions {
        let positions = 0..program.module.functions[index].params().len();
        let marks: Vec<bool> = positions.map(|position| dead.contains_key(&(index, position))).collect();
        remove_params(program.module, index, program.calls.sites(index), &marks);
    }
    for ((index, _), dependants) in dead {
        dependants.values.into_iter().skip(1).for_each(|inst| program.module.functions[index].remove(inst));
    }
}

fn dead_params(program: &Program) -> IndexMap<Param, Dependants, FxBuildHasher> {
    let (module, graph, cx) = (&*program.module, program.calls, &program.module.context);
    let is_open = |&index: &usize| {
        let func = &module.functions[index];
        graph.is_recursive(index)
            && graph.knows_callers(cx, func)
            && edit::signature_obstacle(module, func, graph.sites(index)).is_none()
    };
    let open: Vec<usize> = (0..module.functions.len()).filter(is_open).collect();
    let numbers: FxHashMap<Global, usize> =
        open.iter().map(|&index| (module.functions[index].global, index)).collect();
    let mut dead = IndexMap::<Param, Dependants, FxBuildHasher>::default();
    let mut senders = FxHashMap::<Param, Vec<Param>>::default();
    for index in open {
        let func = &module.functions[index];
        for (position, &param) in func.params().iter().enumerate() {
            let Some(dependants) = Dependants::of(func, cx, param, &numbers) else { continue };
            dependants
                .receivers
                .iter()
                .for_each(|&to| senders.entry(to).or_default().push((index, position)));
            dead.insert((index, position), dependants);
        }
    }
    let mut live: Vec<Param> = senders.keys().copied().filter(|param| !dead.contains_key(param)).collect();
    while let Some(param) = live.pop() {
        for sender in senders.remove(&param).unwrap_or_default() {
            if dead.swap_remove(&sender).is_some() {
                live.push(sender);
            }
        }
    }
    dead.sort_unstable_keys();
    dead
}

impl Dependants {
    /// `None` if the parameter matters in any other way. `numbers` has the functions that may lose parameters.
    fn of(
        func: &Function,
        cx: &Context,
        param: Value,
        numbers: &FxHashMap<Global, usize>,
    ) -> Option<Dependants> {
        address::param_attributes(func, cx, param).filter(|found| !edit::is_reserved(found))?;
        let (mut dependants, mut next) =
            (Dependants { values: IndexSet::from_iter([param]), receivers: Vec::new() }, 0);
        while let Some(&value) = dependants.values.get_index(next) {
            next += 1;
            for (user, position) in func.uses(value) {
                if func[user].op.is_call() {
                    let callee = func.callee(user)?;
                    if position >= func.arguments(user).len() {
                        return None;
                    }
                    dependants.receivers.push((*numbers.get(&callee)?, position));
                } else if effects::is_removable(func, cx, user) && dependants.values.len() <= MAX_DEPENDANTS {
                    dependants.values.insert(user);
                } else {
                    return None;
                }
            }
        }
        Some(dependants)
    }
}
