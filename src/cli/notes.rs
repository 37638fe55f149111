//! What the user must be told about a run, though it gave a result.

use crate::Optimized;

/// The exit status of a check that found nothing wrong, and showed too little.
pub const UNDECIDED: u8 = 3;
/// `EX_SOFTWARE` of `sysexits.h`.
pub const INTERNAL_ERROR: u8 = 70;

/// One note for each reason why functions were not optimized.
pub fn skipped(Optimized { module, report }: &Optimized) -> Vec<String> {
    let mut notes = Vec::new();
    if let Some(&first) = report.optnone.first() {
        let which = some(module.name(first), report.optnone.len());
        notes.push(format!("skipped {which}, marked `optnone`; pass --ignore-optnone to override that"));
    }
    let unread = module.source.left_alone();
    if let Some(first) = unread.first() {
        let which = some(&first.name, unread.len());
        let (line, reason) = (first.line, &first.reason);
        notes.push(match first.has_unknown_syntax() {
true => format!("skipped {which}, for unknown syntax (line {line}: {reason}); eqopt knows the IR of LLVM 14 to 22, so emit that"),
false => format!("skipped {which}, since {reason}"),
});
    }
    notes
}

pub fn exhausted(Optimized { module, report }: &Optimized) -> Option<String> {
    let mut stopped =
        report.functions.iter().filter_map(|func| Some((func.global, func.exhausted().next()?)));
    let (first, budget) = stopped.next()?;
    Some(format!(
        "stopped at a budget ({budget}) in {}; the result is valid, and --max-nodes, --max-matches, \
         --max-rounds and --max-work allow more",
        some(module.name(first), 1 + stopped.count())
    ))
}

pub fn faults(optimized: &Optimized) -> Vec<String> {
    optimized.faults().iter().map(|fault| format!("internal error: {fault}")).collect()
}

/// Names the first of `count` functions.
fn some(first: &str, count: usize) -> String {
    match count {
        1 => format!("@{first}"),
        2 => format!("@{first} and 1 more function"),
        _ => format!("@{first} and {} more functions", count - 1),
    }
}
