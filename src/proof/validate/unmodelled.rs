//! Changes to a body that neither a run nor the solver would notice.

use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use super::fingerprint::Fingerprint;
use super::version::named_by;
use crate::ir::{Block, Function, Value};
use crate::proof::interpret::{Invocation, MUST_PROGRESS, Program, digest};

/// Why `target` cannot be judged by what it computes.
pub fn change(
    programs @ [old, new]: [&Program; 2],
    functions @ [source, target]: [&Function; 2],
) -> Option<String> {
    if let Some(why) = hidden_paths(old, source).or(hidden_paths(new, target))
        && Fingerprint::of_function(old, source) != Fingerprint::of_function(new, target)
    {
        return Some(format!("{why}, which is not modelled"));
    }
    let [before, after] = [0, 1].map(|side| skeleton(programs[side], functions[side]));
    if before != after {
        return Some("it has calls that may be convergent, and they or its control flow changed".into());
    }
    if calls_with(new, target, "noduplicate").len() > calls_with(old, source, "noduplicate").len() {
        return Some("it copies a call that may be `noduplicate`".into());
    }
    let mut wanted = promises(new, target);
    // Inlining brings the metadata of callees along.
    let (mut pending, mut seen) = (vec![source], FxHashSet::default());
    while !wanted.is_empty()
        && let Some(func) = pending.pop()
    {
        let mut known: FxHashSet<u64> = promises(old, func).into_iter().map(|(_, promise)| promise).collect();
        if ["mustprogress", "willreturn"].iter().any(|keyword| old.cx.has_attribute(func.global, keyword)) {
            known.insert(digest(MUST_PROGRESS));
        }
        wanted.retain(|(_, promise)| !known.contains(promise));
        pending.extend(
            named_by(func).filter(|&global| seen.insert(global)).filter_map(|global| old.body(global)),
        );
    }
    wanted.first().map(|(kind, _)| format!("it has new `!{kind}` metadata, which is not modelled"))
}

/// Why control may leave or enter `func` in ways that no run takes.
fn hidden_paths(program: &Program, func: &Function) -> Option<&'static str> {
    let permissions = program.cx.permissions(func.global);
    if permissions.is_coroutine() {
        Some("it is a coroutine")
    } else if permissions.has_hidden_paths() {
        Some("it calls a function that returns twice")
    } else {
        permissions.catches_faults().then_some("a hardware fault may unwind in it")
    }
}

/// What its metadata promises and no run checks, each with the kind of the attachment.
fn promises<'a>(program: &Program, func: &'a Function) -> Vec<(&'a str, u64)> {
    let mut found = Vec::new();
    for inst in func.all_insts() {
        for attachment in func[inst].attachments() {
            for promise in program.digests.unchecked_promises(attachment) {
                found.push((attachment.kind.as_str(), promise));
            }
        }
    }
    found
}

/// The calls that may have this attribute.
pub fn calls_with(program: &Program, func: &Function, keyword: &str) -> Vec<Value> {
    let may_have =
        |&inst: &Value| Invocation::of(program.cx, func, inst).is_some_and(|site| site.may_have(keyword));
    func.all_insts().filter(may_have).collect()
}

/// A hash of the control flow and of the calls in it that may be convergent, if there are any.
fn skeleton(program: &Program, func: &Function) -> Option<u64> {
    let blocks: IndexSet<Block> = func.blocks().collect();
    let call = |inst| {
        let block = func.block_of(inst).and_then(|block| blocks.get_index_of(&block));
        (block, func.callee(inst).map(|callee| program.name(callee)))
    };
    let calls: Vec<_> = calls_with(program, func, "convergent").into_iter().map(call).collect();
    let edges =
        |&block: &Block| func.successors(block).iter().map(|next| blocks.get_index_of(next)).collect();
    (!calls.is_empty()).then(|| digest((calls, blocks.iter().map(edges).collect::<Vec<Vec<_>>>())))
}
