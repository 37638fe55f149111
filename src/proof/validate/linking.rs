//! What a linker and a loader see of two modules: their settings, symbols and variables.
//!
//! Each difference is listed here as harmless or as wrong, or else it is undecided.

use rustc_hash::FxHashMap;

use super::fingerprint::Fingerprint;
use super::outline::Symbol;
use super::signatures;
use super::verdict::{Counterexample, Verdict};
use super::version::Version;
use crate::ir::{Constant, ConstantKind, Global, GlobalKind, Linkage, Op, Variable};
use crate::proof::interpret::Usage;

/// The verdict on what belongs to no one global.
pub fn settings([old, new]: &[Version; 2]) -> Option<Verdict> {
    let (before, after) = (&old.outline.settings, &new.outline.settings);
    let (a, b) = (old.program.cx, new.program.cx);
    if a.structs.iter().any(|(name, body)| b.structs.get(name).is_some_and(|other| other != body)) {
        return Some(Verdict::undecided("a named type has another body"));
    }
    let one_layout = Fingerprint::have_one_layout(a, b);
    // LLVM writes out the layout that a bare triple implies.
    let is_spelled_out = |key: &str| key == "target datalayout" && one_layout && !before.contains_key(key);
    let key = first_difference(before, after, &is_spelled_out)?;
    Some(Verdict::undecided(format!("`{key}` differs")))
}

/// The verdict on what is said of the global of this name, apart from the body of a function.
pub fn symbol(versions @ [old, new]: &[Version; 2], name: &str) -> Option<Verdict> {
    let globals = [old.program.global(name), new.program.global(name)];
    let is_intrinsic = |(version, global): (&Version, Option<Global>)| {
        global
            .is_some_and(|global| name.starts_with("llvm.") && version.program.cx.signature(global).is_some())
    };
    let verdict = match globals {
        // LLVM knows an intrinsic by its name, whatever is declared.
        _ if versions.iter().zip(globals).any(is_intrinsic) => None,
        [Some(before), Some(after)] => kept(versions, [before, after]),
        [Some(before), None] => lost(versions, before),
        [None, Some(after)] => added(new, after),
        [None, None] => None,
    };
    match verdict? {
        Verdict::Refuted(_) if name.bytes().all(|byte| byte.is_ascii_digit()) => {
            Some(Verdict::undecided("it differs, and has only a number to be known by"))
        }
        verdict => Some(verdict),
    }
}

fn lost([old, new]: &[Version; 2], global: Global) -> Option<Verdict> {
    let entry = old.entry(global);
    if !old.is_definition(global) {
        None
    } else if !entry.is_discardable() {
        Some(lost_definition(old, global))
    } else if old.is_local(global) && !entry.clause("section").is_empty() {
        Some(Verdict::undecided("it is gone, and a linker or a loader may look for it in its section"))
    } else {
        // The linker may take this module's copy of a comdat, and then needs all of it.
        let group = entry.clause("comdat");
        let splits = !group.is_empty()
            && !old.is_local(global)
            && new.outline.globals.values().any(|other| other.clause("comdat") == group);
        splits.then(|| Verdict::undecided("it is gone, and the rest of its comdat is not"))
    }
}

fn lost_definition(old: &Version, global: Global) -> Verdict {
    if old.program.cx.globals[global].linkage == Linkage::External {
        refuted("is defined", "has no definition")
    } else {
        Verdict::undecided("its definition is gone")
    }
}

fn added(new: &Version, global: Global) -> Option<Verdict> {
    if !new.is_definition(global) {
        new.is_named(global).then(|| Verdict::undecided("only the second module needs it from another"))
    } else if !new.is_local(global) || !new.entry(global).clause("section").is_empty() {
        Some(Verdict::undecided("only the second module defines it"))
    } else {
        signatures::added(new, global)
    }
}

fn kept(versions @ [old, new]: &[Version; 2], globals @ [before, after]: [Global; 2]) -> Option<Verdict> {
    let entries = [old.entry(before), new.entry(after)];
    let is_copy = entries[0].clause("linkage") == "available_externally";
    let is_idle = |version: &Version, global| version.is_local(global) || !version.is_definition(global);
    match (old.is_definition(before), new.is_definition(after)) {
        // No program can tell what is said of a symbol that nothing names and nothing exports.
        _ if is_idle(old, before) && is_idle(new, after) && !new.is_named(after) && is_inert(new, after) => {
            return None;
        }
        (true, false) if !is_copy => return Some(lost_definition(old, before)),
        (false, true) => return Some(Verdict::undecided("only the second module defines it")),
        (true, true) if new.is_local(after) && !entries[0].is_discardable() => {
            return Some(refuted("is visible", "is local"));
        }
        _ => {}
    }
    let (a, b) = (&old.program.cx.globals[before], &new.program.cx.globals[after]);
    let of_kind = match (&a.kind, &b.kind) {
        (GlobalKind::Variable(a), GlobalKind::Variable(b)) => variable(versions, globals, [a, b]),
        (GlobalKind::Function(_), GlobalKind::Function(_)) => signatures::compare(versions, globals),
        (GlobalKind::Alias, GlobalKind::Alias) => None,
        _ => Some(Verdict::undecided("it is another kind of global")),
    };
    let is_excused = |key: &str| is_harmless(versions, globals, key);
    let clause = first_difference(&entries[0].clauses, &entries[1].clauses, &is_excused)
        .map(|key| changed_clause(entries, key));
    let placement = (a.ty.address_space() != b.ty.address_space() || !keeps_alignment(versions, globals))
        .then(|| Verdict::undecided("its alignment or address space differs"));
    let unread = (entries[0].unread != entries[1].unread)
        .then(|| Verdict::Unchecked("it differs, and has syntax that eqopt does not know".into()));
    [of_kind, clause, placement, unread].into_iter().flatten().reduce(Verdict::or_worse)
}

/// Whether it does nothing merely by being there, as an entry in `.init_array` does. A local function
/// is run on its own, so its attributes matter.
fn is_inert(version: &Version, global: Global) -> bool {
    version.entry(global).clause("section").is_empty() && version.program.body(global).is_none()
}

fn is_harmless([old, new]: &[Version; 2], [before, after]: [Global; 2], key: &str) -> bool {
    let (was, is) = (old.entry(before).clause(key), new.entry(after).clause(key));
    match key {
        "linkage" => was == "available_externally" && is.is_empty() && !new.is_definition(after),
        "unnamed_addr" => {
            let is_unseen = !new.usage(after).intersects(Usage::COMPARED | Usage::ESCAPES);
            is.is_empty()
                || was == "unnamed_addr"
                || (new.is_local(after) || is == "local_unnamed_addr") && (is_unseen || !was.is_empty())
        }
        "personality" => {
            let has_pads = |version: &Version, global| {
                version.program.body(global).is_some_and(|func| {
                    func.all_insts().any(|inst| matches!(func[inst].op, Op::Invoke | Op::Resume))
                })
            };
            // Inlining brings a callee's personality along.
            !has_pads(new, after)
                || was.is_empty() && old.outline.globals.values().any(|other| other.clause(key) == is)
        }
        _ => false,
    }
}

fn changed_clause(entries: [&Symbol; 2], key: &str) -> Verdict {
    let [before, after] = entries.map(|entry| match entry.clause(key) {
        "" => "nothing".to_owned(),
        spelled => format!("`{spelled}`"),
    });
    if key.starts_with('!') || key == "attributes" {
        Verdict::undecided(format!("it differs in its `{key}`"))
    } else {
        Verdict::undecided(format!("its {key} changes from {before} to {after}"))
    }
}

/// A definition may be aligned better, unless it has a place among others in a section.
fn keeps_alignment([old, new]: &[Version; 2], [before, after]: [Global; 2]) -> bool {
    let least = |version: &Version, global: Global| {
        let data = &version.program.cx.globals[global];
        let GlobalKind::Variable(variable) = &data.kind else { return data.align };
        data.align.or(version.program.cx.abi_align(variable.content))
    };
    let is_own = matches!(new.program.cx.globals[after].linkage, Linkage::Local | Linkage::External)
        && new.is_definition(after)
        && new.entry(after).clause("section").is_empty();
    let (was, is) = (least(old, before), least(new, after));
    was == is || is_own && was < is
}

fn variable(
    versions @ [old, new]: &[Version; 2],
    [before, after]: [Global; 2],
    [a, b]: [&Variable; 2],
) -> Option<Verdict> {
    if let Some((first, second)) = a.initializer.as_ref().zip(b.initializer.as_ref()) {
        // An optimizer may run a constructor, and keep what that leaves in the variables.
        let is_settled = old.program.cx.globals[before].linkage == Linkage::External
            && old.program.global("llvm.global_ctors").is_none();
        match compare(versions, first, second) {
            Likeness::Refines => {}
            Likeness::Differs if is_settled => return Some(refuted("has one initial value", "has another")),
            _ => return Some(Verdict::undecided("its initializer differs")),
        }
    }
    let is_unwritten = new.is_local(after) && !new.usage(after).contains(Usage::WRITTEN);
    let keeps_constness = a.constant == b.constant || is_unwritten && !b.externally_initialized;
    (a.content != b.content || a.externally_initialized != b.externally_initialized || !keeps_constness)
        .then(|| Verdict::undecided("it differs in its type, or in who may write to it"))
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Likeness {
    Refines,
    Unknown,
    Differs,
}

/// The reader bounds the nesting of constants.
fn compare(versions @ [old, new]: &[Version; 2], a: &Constant, b: &Constant) -> Likeness {
    let length = |constant: &Constant| match &constant.kind {
        ConstantKind::Aggregate(parts) => Some(parts.len()),
        ConstantKind::Bytes(bytes) => Some(bytes.len()),
        _ => None,
    };
    if a.ty != b.ty {
        return Likeness::Unknown;
    }
    if Fingerprint::of_constant(&old.program, a) == Fingerprint::of_constant(&new.program, b) {
        return Likeness::Refines;
    }
    match (&a.kind, &b.kind, length(a).or(length(b))) {
        (.., Some(length)) => {
            let part = |at: usize| {
                let ty = old.program.cx.element(a.ty, at as u64)?;
                Some(compare(versions, &a.element(at, ty)?, &b.element(at, ty)?))
            };
            (0..length).map(|at| part(at).unwrap_or(Likeness::Unknown)).max().unwrap_or(Likeness::Refines)
        }
        (ConstantKind::Poison, ..) | (ConstantKind::Undef, ConstantKind::Bits(_) | ConstantKind::Null, _) => {
            Likeness::Refines
        }
        (ConstantKind::Bits(_), ConstantKind::Bits(_), _) => Likeness::Differs,
        _ => Likeness::Unknown,
    }
}

/// The first key, in the order of the alphabet, that has two values and no excuse.
fn first_difference<'a>(
    before: &'a FxHashMap<String, String>,
    after: &'a FxHashMap<String, String>,
    is_excused: &dyn Fn(&str) -> bool,
) -> Option<&'a str> {
    let keys = before.keys().chain(after.keys()).map(String::as_str);
    keys.filter(|&key| before.get(key) != after.get(key) && !is_excused(key)).min()
}

fn refuted(before: &str, after: &str) -> Verdict {
    Verdict::Refuted(Counterexample::from_outside(before, after))
}
