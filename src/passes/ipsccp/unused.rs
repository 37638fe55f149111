//! Parameters that nothing uses go, with their arguments.

use crate::analysis::address;
use crate::analysis::calls::CallSite;
use crate::edit::{self, Journal};
use crate::ir::{Module, Value};

pub fn drop_params(module: &mut Module, index: usize, sites: &[CallSite], journal: &mut Journal) {
    let (func, cx) = (&module.functions[index], &module.context);
    let is_unused = |&param: &Value| {
        !func.is_used(param)
            && address::param_attributes(func, cx, param).is_some_and(|found| !edit::is_reserved(found))
    };
    if !func.params().iter().any(is_unused) || edit::signature_obstacle(module, func, sites).is_some() {
        return;
    }
    let unused: Vec<bool> = func.params().iter().map(is_unused).collect();
    journal.note("ipsccp/unused-parameter", || "removed unused parameters".into());
    remove_params(module, index, sites, &unused);
}

/// Removes the parameters that are marked, and their arguments.
pub fn remove_params(module: &mut Module, index: usize, sites: &[CallSite], marks: &[bool]) {
    let dropped: Vec<_> = marks.iter().map(|is_marked| is_marked.then(Vec::new)).collect();
    let callee = module.functions[index].global;
    edit::replace_params(&mut module.functions[index], &mut module.context, &dropped);
    for site in sites {
        edit::replace_arguments(
            &mut module.functions[site.caller],
            &module.context,
            site.call,
            callee,
            &dropped,
        );
    }
}
