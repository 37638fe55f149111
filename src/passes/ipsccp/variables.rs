//! A local variable that is never written counts as a constant.

use rayon::prelude::*;

use crate::analysis::walker::{PointerUse, Walker};
use crate::analysis::{address, calls};
use crate::edit::Journal;
use crate::ir::{Constant, ConstantKind, Function, Global, GlobalKind, Linkage, Module, Touch};

/// Marks as constant each local variable that nothing can write.
pub fn mark_constant(module: &mut Module, journals: &mut [Journal]) {
    let cx = &module.context;
    let is_open = |global: Global| {
        matches!(&cx.globals[global].kind, GlobalKind::Variable(variable)
            if cx.globals[global].linkage == Linkage::Local && !variable.constant && !variable.externally_initialized)
    };
    let may_name_variable = |constant: &Constant| match constant.kind {
        ConstantKind::Global(global) => is_open(global),
        _ => constant.as_bits().is_none(),
    };
    let mut written = calls::named_elsewhere(cx);
    if !cx.globals.keys().any(|global| is_open(global) && !written.contains(global)) {
        return;
    }
    // For each function, the variables that it only reads, and those that it may write.
    let scan = |walker: &mut Walker, func: &Function| {
        let (mut read, mut others) = (Vec::new(), Vec::new());
        for (constant, value) in func.constants_that(may_name_variable) {
            let only_reads =
                |found: PointerUse| (Touch::READ | Touch::ADDRESS).contains(found.touch(func, cx));
            match address::within_global(cx, constant) {
                None => calls::add_names(constant, &mut others),
                Some((global, _)) if !is_open(global) || written.contains(global) => {}
                Some((global, _)) if walker.all(func, cx, value, only_reads) => read.push(global),
                Some((global, _)) => others.push(global),
            }
        }
        (read, others)
    };
    let scans: Vec<_> = module.functions.par_iter().map_init(Walker::default, scan).collect();
    for (_, others) in &scans {
        written.extend(others.iter().copied());
    }
    for ((read, _), journal) in scans.into_iter().zip(journals) {
        for global in read {
            if !written.contains(global)
                && let GlobalKind::Variable(variable) = &mut module.context.globals[global].kind
            {
                if !variable.constant {
                    if !journal.may_step() {
                        continue;
                    }
                    journal
                        .note("ipsccp/constant-variable", || "found a variable that nothing writes".into());
                }
                variable.constant = true;
                journal.revisit = true;
            }
        }
    }
}
