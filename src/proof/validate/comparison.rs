//! Which functions of two modules are checked, alone or through their callers, and what follows for each.

use indexmap::IndexMap;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::fingerprint::Fingerprint;
use super::trial::{Checked, Pair};
use super::{Counterexample, Effort, Verdict, library, named_by, variables};
use crate::ir::{Attributes, Constant, ConstantKind, Function, Global, GlobalKind, Linkage, Module, Value};
use crate::proof::interpret::{Program, Scope, Usage};

pub(super) struct Comparison<'a> {
    before: &'a Module,
    programs: &'a [Program<'a>; 2],
    effort: Effort<'a>,
    /// The functions that are run when they are called, since they cannot be judged alone.
    entered: FxHashSet<&'a str>,
    /// The globals that the two modules do not declare alike.
    altered: FxHashSet<&'a str>,
    /// The functions that keep their interface, and differ.
    changed: FxHashSet<&'a str>,
    /// What both modules may do with each local variable. The optimizer may have found that code is dead.
    usages: FxHashMap<&'a str, Usage>,
}

impl<'a> Comparison<'a> {
    pub(super) fn new(
        [before, after]: [&'a Module; 2],
        programs: &'a [Program<'a>; 2],
        effort: Effort<'a>,
    ) -> Self {
        let [entered, altered, changed] = Default::default();
        let (mut usages, later) =
            (variables::usages(before, &programs[0]), variables::usages(after, &programs[1]));
        usages
            .iter_mut()
            .for_each(|(name, usage)| *usage &= later.get(name).copied().unwrap_or(Usage::all()));
        Comparison { before, programs, effort, entered, altered, changed, usages }
    }

    /// Sorts the globals into kinds. Gives the names to report on, with the verdicts that need no run.
    pub(super) fn survey(&mut self, after: &'a Module) -> IndexMap<&'a str, Option<Verdict>> {
        let [old, new] = self.programs;
        let same_layout = Fingerprint::have_one_layout(old.cx, new.cx);
        let mut findings = IndexMap::new();
        for (global, data) in old.cx.globals.iter() {
            let (name, twin) = (data.name.as_str(), new.global(&data.name));
            let is_altered = match twin {
                Some(twin) => Fingerprint::of_global(old.cx, global) != Fingerprint::of_global(new.cx, twin),
                // An unused declaration may go, whatever removed its uses.
                None => !is_function(old, global),
            };
            self.altered.extend(is_altered.then_some(name));
            let unchecked = |why: &str| Some(Verdict::Unchecked(why.into()));
            let verdict = match (old.body(global), twin.and_then(|twin| new.body(twin))) {
                (Some(a), Some(b)) if interface(old, global) != interface(new, b.global) => {
                    self.entered.insert(old.name(a.global));
                    None
                }
                (Some(a), Some(b)) => {
                    let same = same_layout
                        && Fingerprint::of_function(old.cx, a) == Fingerprint::of_function(new.cx, b);
                    self.changed.extend((!same).then_some(name));
                    None
                }
                (Some(_), None) if twin.is_none() && data.linkage == Linkage::Local => {
                    self.entered.insert(name);
                    Some(Verdict::Removed)
                }
                (Some(_), None)
                    if data.linkage == Linkage::External
                        && twin.is_none_or(|twin| is_function(new, twin)) =>
                {
                    Some(Verdict::Refuted(Counterexample::lost_definition()))
                }
                (Some(_), None) => unchecked("the second module has no definition of it that can be read"),
                (None, Some(_)) => unchecked("the first module has no definition of it that can be read"),
                (None, None) => match data.kind {
                    GlobalKind::Variable(_)
                        if data.linkage != Linkage::Local && self.altered.contains(name) =>
                    {
                        unchecked("it is a variable, and its declaration changed")
                    }
                    _ => continue,
                },
            };
            findings.insert(name, verdict);
        }
        let added = after
            .functions
            .iter()
            .map(|func| new.name(func.global))
            .filter(|name| old.global(name).is_none());
        self.entered.extend(added);
        findings
    }

    /// Checks each function that changed or names an entered one. A local function that fails alone
    /// may be right for all that its callers pass, so it is entered, and they are checked in turn.
    pub(super) fn check_all(&mut self) -> IndexMap<&'a str, Checked> {
        let [old, new] = self.programs;
        let mut checked = IndexMap::<&str, Checked>::new();
        let (mut due, mut newly_entered) = (self.changed.clone(), self.entered.clone());
        while !due.is_empty() || !newly_entered.is_empty() {
            let pairs = self.before.functions.par_iter().filter_map(|source| {
                let name = old.name(source.global);
                let target = new.function(name).filter(|_| !self.entered.contains(name))?;
                let wanted = due.contains(name)
                    || named_by(source).any(|global| newly_entered.contains(old.name(global)));
                wanted.then(|| (name, self.check([source, target])))
            });
            let results: Vec<_> = pairs.collect();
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
        Pair { programs: self.programs, functions, scope, usages: &self.usages }.check(&self.effort)
    }

    /// Whether every call of this function is known, so that it need only be right for those.
    fn may_be_specialized(&self, name: &str) -> bool {
        let Some(source) = self.programs[0].function(name) else { return false };
        let is_unnamed_pointer = |&param: &Value| source[param].ty.is_ptr() && source.name(param).is_empty();
        let may_be_promoted = self.looks_promoted(name) || source.params().iter().any(is_unnamed_pointer);
        (may_be_promoted || !self.effort.modular) && has_only_known_callers(self.before, source.global)
    }

    /// Promoting a pointer to the pointer that it leads to keeps the function's type, but the parameter
    /// gets another name or loses its promises.
    fn looks_promoted(&self, name: &str) -> bool {
        let params = |program: &Program<'a>| {
            let func = program.function(name)?;
            let attributes = &program.cx.signature(func.global)?.params;
            Some(func.params().iter().map(move |&param| (func[param].ty, func.name(param))).zip(attributes))
        };
        params(&self.programs[0]).zip(params(&self.programs[1])).is_some_and(|(before, after)| {
            before.zip(after).any(|(((ty, old), had), ((_, new), has))| {
                ty.is_ptr() && (old != new || has.len() < had.len())
            })
        })
    }

    /// The verdict on a function, or `None` if it is unchanged and nothing speaks against it.
    pub(super) fn conclude(&self, name: &str, checked: &IndexMap<&str, Checked>) -> Option<Verdict> {
        let own = checked.get(name).map(|checked| &checked.verdict);
        if !self.entered.contains(name) {
            return own
                .filter(|own| self.changed.contains(name) || matches!(own, Verdict::Refuted(_)))
                .cloned();
        }
        let (global, own) = (self.programs[0].global(name)?, own.filter(|_| !self.looks_promoted(name)));
        let callers = || checked.iter().filter(|(caller, _)| !self.entered.contains(*caller));
        let inputs = callers().filter_map(|(_, checked)| checked.ran.get(&global)).sum();
        let witness = callers().find_map(|(caller, checked)| match &checked.verdict {
            Verdict::Refuted(example) if checked.ran_when_refuted.contains(&global) => {
                Some((caller, example))
            }
            _ => None,
        });
        Some(match (witness, own) {
            (Some(_), Some(own)) => own.clone(),
            (Some((&caller, example)), None) => {
                Verdict::Refuted(Counterexample { caller: Some(caller.into()), ..example.clone() })
            }
            (None, Some(Verdict::Refuted(example))) => {
                Verdict::Specialized { example: example.clone(), inputs }
            }
            (None, _) if inputs > 0 => Verdict::Tested { inputs, undecided: 0, through_callers: true },
            (None, _) => Verdict::Unchecked(
                "its signature changed, and no run of a caller went through it to the end".into(),
            ),
        })
    }
}

/// What callers must agree on with a function.
fn interface(program: &Program, global: Global) -> impl PartialEq {
    let by_value =
        |params: &[Attributes]| params.iter().map(|param| param.get("byval").cloned()).collect::<Vec<_>>();
    program.cx.signature(global).map(|signature| (signature.ty, by_value(&signature.params)))
}

fn is_function(program: &Program, global: Global) -> bool {
    matches!(program.cx.globals[global].kind, GlobalKind::Function(_))
}

/// Whether a function is local, is named only as a callee, and is called by another.
fn has_only_known_callers(module: &Module, global: Global) -> bool {
    let globals = &module.context.globals;
    let is_named =
        |constant: &Constant| constant.contains(&mut |part| part.kind == ConstantKind::Global(global));
    let in_initializer = globals.values().any(|data| match &data.kind {
        GlobalKind::Variable(variable) => variable.initializer.as_ref().is_some_and(is_named),
        _ => false,
    });
    if globals[global].linkage != Linkage::Local || globals[global].named_elsewhere || in_initializer {
        return false;
    }
    let mut is_called = false;
    for func in &module.functions {
        let is_callee =
            |(user, index)| func.callee(user) == Some(global) && index + 1 == func.operands(user).len();
        for (_, value) in func.constants().filter(|(constant, _)| is_named(constant)) {
            if !func.uses(value).all(is_callee) {
                return false;
            }
            is_called |= func.global != global;
        }
    }
    is_called
}
