//! Which functions of two modules are checked, alone or through their callers, and what follows for each.

use indexmap::{IndexMap, IndexSet};

use rustc_hash::{FxHashMap, FxHashSet};

use super::effort::Effort;
use super::fingerprint::Fingerprint;
use super::pair::Pair;
use super::trial::Checked;
use super::verdict::{Counterexample, Verdict};
use super::version::{Version, named_by};
use super::{library, linking, signatures, unmodelled};
use crate::ir::{Attributes, Function, Global, GlobalData, GlobalKind, Op, Value};
use crate::parallel;
use crate::proof::interpret::{Program, Scope, Usage};

pub(super) struct Comparison<'a> {
    versions: &'a [Version<'a>; 2],
    programs: [&'a Program<'a>; 2],
    effort: Effort<'a>,
    /// The functions that are run when they are called, since they cannot be judged alone.
    entered: FxHashSet<&'a str>,
    /// The globals that the two modules do not declare alike.
    altered: FxHashSet<&'a str>,
    /// The constants and aliases that stand for something else, which a run shows.
    revised: FxHashSet<&'a str>,
    /// The functions that keep their interface, and differ.
    changed: FxHashSet<&'a str>,
    /// What both modules may do with each local variable. The optimizer may have found that code is dead.
    usages: FxHashMap<&'a str, Usage>,
}

impl<'a> Comparison<'a> {
    pub(super) fn new(versions: &'a [Version<'a>; 2], effort: Effort<'a>) -> Self {
        let ([entered, altered, revised, changed], usages) = Default::default();
        let programs = versions.each_ref().map(|version| &version.program);
        Comparison { versions, programs, effort, entered, altered, revised, changed, usages }
    }

    /// Sorts the globals into kinds. Gives their names, with the verdicts that need no run.
    pub(super) fn survey(&mut self) -> IndexMap<&'a str, Option<Verdict>> {
        let [old, new] = self.programs;
        let same_layout = Fingerprint::have_one_layout(old.cx, new.cx);
        let names = self.programs.iter().flat_map(|program| program.cx.globals.values());
        let names: IndexSet<&str> = names.map(|data| data.name.as_str()).collect();
        let mut findings = IndexMap::new();
        for name in names {
            let mut verdict = linking::symbol(self.versions, name);
            if let Some(global) = old.global(name) {
                self.sort_global(global, verdict.is_some());
            }
            match (old.function(name), new.function(name)) {
                (Some(_), Some(_)) if self.is_emptied(name) => {
                    self.entered.insert(name);
                    verdict = verdict.or(Some(Verdict::Removed));
                }
                (Some(a), Some(b)) if interface(old, a.global) != interface(new, b.global) => {
                    self.entered.insert(name);
                }
                (Some(a), Some(b)) => {
                    let same =
                        same_layout && Fingerprint::of_function(old, a) == Fingerprint::of_function(new, b);
                    if !same {
                        self.changed.insert(name);
                    }
                }
                (Some(a), None) if new.global(name).is_none() => {
                    if self.versions[0].is_local(a.global) {
                        self.entered.insert(name);
                    }
                    verdict = verdict.or(Some(Verdict::Removed));
                }
                (None, Some(_)) if old.global(name).is_none() => _ = self.entered.insert(name),
                _ => {}
            }
            findings.insert(name, verdict);
        }
        findings
    }

    /// Whether a local function has lost its last mention, and its code with it.
    fn is_emptied(&self, name: &str) -> bool {
        let [before, after] = self.versions;
        let [Some(source), Some(target)] = self.programs.map(|program| program.function(name)) else {
            return false;
        };
        after.is_local(target.global)
            && before.is_named(source.global)
            && !after.is_named(target.global)
            && target.all_insts().all(|inst| target[inst].op == Op::Unreachable)
    }

    /// Decides how runs treat a global of the first module. It `differs` if it has a verdict of its own.
    fn sort_global(&mut self, global: Global, differs: bool) {
        let [before, after] = self.versions;
        let [old, new] = self.programs;
        let (name, data) = (old.name(global), &old.cx.globals[global]);
        let twin = new.global(name);
        let extent = |program: &Program, global: Global| match &program.cx.globals[global] {
            GlobalData { kind: GlobalKind::Variable(variable), align, .. } if variable.constant => {
                variable.initializer.as_ref().map(|initializer| (initializer.ty, *align))
            }
            _ => None,
        };
        let is_followed = twin.is_some_and(|twin| {
            matches!(data.kind, GlobalKind::Alias)
                || extent(old, global).is_some_and(|extent_before| extent(new, twin) == Some(extent_before))
        });
        let is_altered = match twin {
            Some(twin) => Fingerprint::of_global(old, global) != Fingerprint::of_global(new, twin),
            // An unused declaration may go, whatever removed its uses.
            None => old.cx.signature(global).is_none(),
        };
        if is_followed && differs {
            self.revised.insert(name);
        } else if is_altered {
            self.altered.insert(name);
        }

        if before.is_local(global) && matches!(data.kind, GlobalKind::Variable(_)) {
            let (had, has) = (before.usage(global), twin.map_or(Usage::all(), |twin| after.usage(twin)));
            let mut usage = had & has;
            // Stores may go because nothing reads, or loads because nothing writes, but not each for the other.
            if (had - has).contains(Usage::READ | Usage::WRITTEN) {
                usage |= Usage::WRITTEN;
                self.altered.insert(name);
            }
            self.usages.insert(name, usage);
        }
    }

    /// Checks each function that changed or names an entered or revised global. A local function that fails alone
    /// may be right for all that its callers pass, so it is entered, and they are checked in turn.
    pub(super) fn check_all(&mut self) -> IndexMap<&'a str, Checked> {
        let [old, new] = self.programs;
        let mut checked = IndexMap::<&str, Checked>::new();
        let (mut due, mut newly_entered) = (self.changed.clone(), &self.entered | &self.revised);
        while !due.is_empty() || !newly_entered.is_empty() {
            let results = parallel::filter_map(&self.versions[0].module.functions, |source| {
                let name = old.name(source.global);
                let target = new.function(name)?;
                let wanted = due.contains(name)
                    || named_by(source).any(|global| newly_entered.contains(old.name(global)));
                (wanted && !self.entered.contains(name)).then(|| (name, self.check([source, target])))
            });

            let refuted = results.iter().filter(|(_, result)| matches!(result.verdict, Verdict::Refuted(_)));
            newly_entered =
                refuted.map(|&(name, _)| name).filter(|name| self.may_be_specialized(name)).collect();
            self.entered.extend(&newly_entered);
            checked.extend(results);
            due.clear();
        }
        checked
    }

    fn check(&self, functions: [&'a Function; 2]) -> Checked {
        let understood = library::understood(self.programs, functions);
        let scope =
            Scope { deep: false, entered: &self.entered, altered: &self.altered, understood: &understood };
        let pair =
            Pair { programs: self.programs, functions, scope, revised: &self.revised, usages: &self.usages };
        let mut checked = pair.check(&self.effort);
        if let Some(why) = unmodelled::change(self.programs, functions) {
            checked.verdict = checked.verdict.or_worse(Verdict::undecided(why));
        }
        checked
    }

    /// Whether every call of this function is known, so that it need only be right for those.
    fn may_be_specialized(&self, name: &str) -> bool {
        let Some(source) = self.programs[0].function(name) else { return false };
        let is_unnamed_pointer = |&param: &Value| source[param].ty.is_ptr() && source.name(param).is_empty();
        // A pointer that is promoted to the pointer that it holds leaves the signature as it was.
        let may_be_promoted = self.looks_promoted(name)
            || self.effort.modular && source.params().iter().any(is_unnamed_pointer);
        self.versions[0].has_only_direct_calls(source.global)
            && (may_be_promoted
                || (!self.effort.modular || self.assumes_more(name))
                    && self.versions[0].has_other_caller(source.global))
    }

    /// Whether a parameter has gained an attribute, which only its callers can be held to.
    fn assumes_more(&self, name: &str) -> bool {
        let [had, has] = self.programs.map(|program| program.cx.signature(program.global(name)?));
        had.zip(has).is_some_and(|(had, has)| {
            let mut params = had.params.iter().zip(&has.params);
            params.any(|(had, has)| has.iter().any(|attribute| !had.contains(attribute)))
        })
    }

    fn looks_promoted(&self, name: &str) -> bool {
        let [before, after] = self.programs.map(|program| program.global(name));
        before.zip(after).is_some_and(|globals| signatures::looks_promoted(self.versions, globals.into()))
    }

    /// The verdict on a function, or `None` if it is unchanged and nothing speaks against it.
    pub(super) fn conclude(&self, name: &str, checked: &IndexMap<&str, Checked>) -> Option<Verdict> {
        let own = checked.get(name).map(|checked| &checked.verdict);
        if self.is_emptied(name) {
            return None;
        } else if !self.entered.contains(name) {
            let is_clear = matches!(own, Some(Verdict::Proved { .. } | Verdict::Tested { .. }));
            return if is_clear && !self.changed.contains(name) { None } else { own.cloned() };
        }
        let (global, target) = self.programs[0].global(name).zip(self.programs[1].function(name))?;
        let own = if self.looks_promoted(name) || self.assumes_more(name) { None } else { own };
        let unmodelled = self.programs[0]
            .body(global)
            .and_then(|source| unmodelled::change(self.programs, [source, target]));
        let callers = || checked.iter().filter(|(caller, _)| !self.entered.contains(*caller));
        let inputs = callers().filter_map(|(_, checked)| checked.ran.get(&global)).sum();
        let witness = callers().find_map(|(caller, checked)| match &checked.verdict {
            Verdict::Refuted(example) if checked.ran_when_refuted.contains(&global) => {
                Some((caller, example))
            }
            _ => None,
        });
        let verdict = match (witness, own) {
            (Some(_), Some(own)) => own.clone(),
            (Some((&caller, example)), None) => {
                Verdict::Refuted(Counterexample { caller: Some(caller.into()), ..example.clone() })
            }
            (None, Some(Verdict::Refuted(example))) => {
                Verdict::Specialized { example: example.clone(), inputs }
            }
            (None, _) if inputs > 0 => Verdict::Tested { inputs, through_callers: true },
            (None, _) => Verdict::Unchecked(
                "its signature changed, and no run of a caller went through it to the end".into(),
            ),
        };
        Some(match unmodelled {
            Some(why) => verdict.or_worse(Verdict::undecided(why)),
            None => verdict,
        })
    }
}

/// What callers must agree on with a function.
fn interface(program: &Program, global: Global) -> impl PartialEq {
    let by_value =
        |params: &[Attributes]| params.iter().map(|param| param.get("byval").cloned()).collect::<Vec<_>>();
    program.cx.signature(global).map(|signature| (signature.ty, by_value(&signature.params)))
}
