//! Translation validation: whether each function of one module refines its namesake in another.
//!
//! A function is run before and after on many inputs, and a loop-free one is also given to the
//! solver. Only a run refutes: a model from the solver is one more input. Nothing here knows why
//! the optimizer did what it did; the two have only `ir`, `text` and `semantics` in common.
//!
//! All else that is said of a global, or of the module, is compared as it is written. A difference
//! that nothing here knows to be harmless or wrong is undecided.

mod comparison;
mod describe;
mod effort;
mod encode;
mod fingerprint;
mod inference;
mod library;
mod linking;
mod lockstep;
mod observe;
mod outline;
mod pair;
mod sides;
mod signatures;
mod symbolic;
mod trial;
mod unmodelled;
mod variables;
mod verdict;
mod version;

use crate::ir::Module;
use crate::text::Source;
use comparison::Comparison;
pub use effort::Effort;
pub use verdict::{Finding, Validation, Verdict};
use version::Version;

/// Judges all that differs between two modules, each with the text that it was read from.
pub fn validate(modules: [(&Module, &Source); 2], effort: &Effort) -> Validation {
    let versions = modules.map(|(module, source)| Version::new(module, source.text()));
    let mut comparison = Comparison::new(&versions, *effort);
    let surveyed = comparison.survey();
    let checked = comparison.check_all();
    let whole = linking::settings(&versions).map(|verdict| Finding { name: "".into(), verdict });
    let findings = surveyed.into_iter().filter_map(|(name, verdict)| {
        let verdict =
            comparison.conclude(name, &checked).into_iter().chain(verdict).reduce(Verdict::or_worse)?;
        Some(Finding { name: name.into(), verdict })
    });
    let findings: Vec<Finding> = whole.into_iter().chain(findings).collect();
    let before = &versions[0];
    let judged = findings.iter().filter(|finding| before.program.function(&finding.name).is_some()).count();
    let solver_trouble = checked.into_values().find_map(|checked| checked.solver_trouble);
    Validation { unchanged: before.module.functions.len() - judged, findings, solver_trouble }
}
