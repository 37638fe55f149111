//! Translation validation: whether each function of one module refines its namesake in another.
//!
//! A function is run before and after on many inputs, and a loop-free one is also given to the
//! solver. Only a run refutes: a model from the solver is one more input. Nothing here knows why
//! the optimizer did what it did; the two have only `ir` and `semantics` in common.

mod describe;
mod encode;
mod fingerprint;
mod lockstep;
mod observe;
mod symbolic;
mod trial;
mod variables;
mod verdict;

use std::time::Duration;

use indexmap::IndexMap;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::interpret::{Program, Scope, Usage};
use super::smt::Solver;
use crate::ir::{Attributes, Constant, ConstantKind, Function, Global, GlobalKind, Linkage, Module, Value};
use fingerprint::Fingerprint;
use trial::{Checked, Pair};
pub use verdict::{Counterexample, Finding, Validation, Verdict};

/// How hard to try.
#[derive(Clone, Copy)]
pub struct Effort<'a> {
    /// The most inputs for one function. Long runs leave time for fewer.
    pub inputs: u32,
    pub seed: u64,
    pub solver: Option<&'a Solver>,
    pub solver_limit: Duration,
    /// Whether the optimizer is known to specialize no function to what its callers pass.
    pub modular: bool,
}

impl Default for Effort<'_> {
    fn default() -> Self {
        Effort { inputs: 400, seed: 0, solver: None, solver_limit: Duration::from_secs(2), modular: false }
    }
}

/// Functions of the C library, by their stems, whose calls an optimizer may fold or exchange.
const LIBRARY: &str = "abs acos aligned_alloc asin atan atoi atol bcmp bcopy bzero calloc cbrt ceil copysign cos \
    exp exp10 exp2 fabs ffs floor fls fmax fmin fmod fprintf fputc fputs free fwrite isascii isdigit labs ldexp llabs \
    log log10 log2 malloc memccpy memchr memcmp memcpy memmove mempcpy memrchr memset pow printf putchar puts realloc \
    rint round sin snprintf sprintf sqrt stpcpy stpncpy strcat strchr strcmp strcpy strcspn strdup strlcpy strlen \
    strncat strncmp strncpy strndup strnlen strpbrk strrchr strspn strstr strtol strtoul tan toascii trunc wcslen";

/// Judges every function that `before` defines and `after` does not have unchanged.
pub fn validate(before: &Module, after: &Module, effort: &Effort) -> Validation {
    let programs = [Program::new(before), Program::new(after)];
    let mut comparison = Comparison::new([before, after], &programs, *effort);
    let mut findings = comparison.survey(after);
    let checked = comparison.check_all();
    for (name, verdict) in &mut findings {
        if verdict.is_none() {
            *verdict = comparison.conclude(name, &checked);
        }
    }
    let findings = findings
        .into_iter()
        .filter_map(|(name, verdict)| Some(Finding { name: name.into(), verdict: verdict? }));
    let findings: Vec<Finding> = findings.collect();
    let judged = findings.iter().filter(|finding| programs[0].function(&finding.name).is_some()).count();
    let solver_trouble = checked.into_values().find_map(|checked| checked.solver_trouble);
    Validation { unchanged: before.functions.len() - judged, findings, solver_trouble }
}

struct Comparison<'a> {
    before: &'a Module,
    programs: &'a [Program<'a>; 2],
    effort: Effort<'a>,
    /// The functions that are run when they are called, since they cannot be judged alone.
    entered: FxHashSet<&'a str>,
    altered: FxHashSet<&'a str>,
    changed: FxHashSet<&'a str>,
    /// What both modules may do with each local variable. The optimizer may have found that code is dead.
    usages: FxHashMap<&'a str, Usage>,
}

impl<'a> Comparison<'a> {
    fn new([before, after]: [&'a Module; 2], programs: &'a [Program<'a>; 2], effort: Effort<'a>) -> Self {
        let [entered, altered, changed] = Default::default();
        let (mut usages, later) =
            (variables::usages(before, &programs[0]), variables::usages(after, &programs[1]));
        usages
            .iter_mut()
            .for_each(|(name, usage)| *usage &= later.get(name).copied().unwrap_or(Usage::all()));
        Comparison { before, programs, effort, entered, altered, changed, usages }
    }

    /// Sorts the globals into kinds. Gives the names to report on, with the verdicts that need no run.
    fn survey(&mut self, after: &'a Module) -> IndexMap<&'a str, Option<Verdict>> {
        let [old, new] = self.programs;
        let same_layout = Fingerprint::have_one_layout(old.cx, new.cx);
        let mut findings = IndexMap::new();
        for (global, data) in old.cx.globals.iter() {
            let (name, twin) = (data.name.as_str(), new.global(&data.name));
            if twin.is_none_or(|twin| {
                Fingerprint::of_global(old.cx, global) != Fingerprint::of_global(new.cx, twin)
            }) {
                // An unused declaration may go, whatever removed its uses.
                let dropped = twin.is_none() && matches!(data.kind, GlobalKind::Function(_));
                self.altered.extend(Some(name).filter(|_| !dropped));
            }
            let unchecked = |why: &str| Some(Verdict::Unchecked(why.into()));
            let verdict = match (old.body(global), twin.and_then(|twin| new.body(twin))) {
                (Some(a), Some(b)) if interface(old, global) != interface(new, b.global) => {
                    self.entered.insert(old.name(a.global));
                    None
                }
                (Some(a), Some(b)) => {
                    let same = same_layout
                        && Fingerprint::of_function(old.cx, a) == Fingerprint::of_function(new.cx, b);
                    self.changed.extend(Some(name).filter(|_| !same));
                    None
                }
                (Some(_), None) if twin.is_none() && data.linkage == Linkage::Local => {
                    self.entered.insert(name);
                    Some(Verdict::Removed)
                }
                (Some(_), None)
                    if data.linkage == Linkage::External
                        && twin.is_none_or(|twin| {
                            matches!(new.cx.globals[twin].kind, GlobalKind::Function(_))
                        }) =>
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
    fn check_all(&mut self) -> IndexMap<&'a str, Checked> {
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
        let understood = self.understood(functions);
        let scope =
            Scope { deep: false, entered: &self.entered, altered: &self.altered, understood: &understood };
        Pair { programs: self.programs, functions, scope, usages: &self.usages }.check(&self.effort)
    }

    /// The library functions and allocators that one side calls more often than the other.
    fn understood(&self, functions: [&'a Function; 2]) -> FxHashSet<&'a str> {
        let mut surplus = IndexMap::<&str, isize>::new();
        for ((program, func), sign) in self.programs.iter().zip(functions).zip([1, -1]) {
            for (constant, value) in func.constants() {
                let ConstantKind::Global(global) = constant.kind else { continue };
                let name = program.name(global);
                let stems = [Some(name), name.strip_suffix(['f', 'l'])];
                let known = program.cx.has_attribute(global, "allockind")
                    || ["_Znw", "_Zna", "_ZdlPv", "_ZdaPv"].iter().any(|operator| name.starts_with(operator))
                    || name.starts_with("__") && name.ends_with("_chk")
                    || LIBRARY.split_whitespace().any(|stem| stems.contains(&Some(stem)));
                if known {
                    *surplus.entry(name).or_default() += sign * func.use_count(value) as isize;
                }
            }
        }
        surplus.into_iter().filter(|&(_, surplus)| surplus != 0).map(|(name, _)| name).collect()
    }

    /// Whether every call of this function is known, so that it need only be right for those.
    fn may_be_specialized(&self, name: &str) -> bool {
        let old = &self.programs[0];
        let Some(source) = old.function(name) else { return false };
        let (global, data) = (source.global, &old.cx.globals[source.global]);
        let is_unnamed_pointer = |&param: &Value| source[param].ty.is_ptr() && source[param].name.is_empty();
        let may_be_promoted = self.looks_promoted(name) || source.params().iter().any(is_unnamed_pointer);
        let is_named =
            |constant: &Constant| constant.contains(&mut |part| part.kind == ConstantKind::Global(global));
        let in_initializer = old.cx.globals.values().any(|data| {
            matches!(&data.kind, GlobalKind::Variable(variable) if variable.initializer.as_ref().is_some_and(is_named))
        });
        let mut is_called = false;
        let only_called = self.before.functions.iter().all(|func| {
            func.constants().filter(|(constant, _)| is_named(constant)).all(|(_, value)| {
                is_called |= func.global != global;
                func.uses(value).all(|(user, index)| {
                    func.callee(user) == Some(global) && index + 1 == func.operands(user).len()
                })
            })
        });
        data.linkage == Linkage::Local
            && (may_be_promoted || !self.effort.modular)
            && !data.named_elsewhere
            && !in_initializer
            && only_called
            && is_called
    }

    /// Promoting a pointer to the pointer that it leads to keeps the function's type, but the parameter
    /// gets another name or loses its promises.
    fn looks_promoted(&self, name: &str) -> bool {
        let params = |program: &Program<'a>| {
            let func = program.function(name)?;
            let attributes = &program.cx.signature(func.global)?.params;
            Some(func.params().iter().map(move |&param| &func[param]).zip(attributes))
        };
        params(&self.programs[0]).zip(params(&self.programs[1])).is_some_and(|(before, after)| {
            before
                .zip(after)
                .any(|((a, had), (b, has))| a.ty.is_ptr() && (a.name != b.name || has.0.len() < had.0.len()))
        })
    }

    /// The verdict on a function, or `None` if it is unchanged and nothing speaks against it.
    fn conclude(&self, name: &str, checked: &IndexMap<&str, Checked>) -> Option<Verdict> {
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

/// The globals in the operands of a function.
fn named_by(func: &Function) -> impl Iterator<Item = Global> {
    let mut found = Vec::new();
    for (constant, _) in func.constants() {
        constant.contains(&mut |part| {
            found.extend(if let ConstantKind::Global(global) = part.kind { Some(global) } else { None });
            false
        });
    }
    found.into_iter()
}
