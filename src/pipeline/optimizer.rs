//! Optimizing a module: which of its functions take part, and what happens when a pass fails.

use std::fmt;

use cranelift_entity::SecondaryMap;

use super::driver::Driver;
use super::{Costs, Fault, Module, Report, Rules, Schedule, Watch};
use crate::analysis::calls::add_names;
use crate::egraph::{Budget, Engine};
use crate::ir::{Context, Function, Work};
use crate::rules::Rule;

/// Optimizes modules with one set of rules and costs. It can serve many threads at once.
///
/// ```
/// use eqopt::{Costs, Module, Optimizer, Rules};
///
/// let mut rules = Rules::none();
/// rules.add("mine.rules", "(rule triple (add (add ?x ?x) ?x) = (mul ?x 3))")?;
/// let module = Module::read(
///     "define i8 @f(i8 %x) {
///        %twice = add i8 %x, %x
///        %thrice = add i8 %twice, %x
///        ret i8 %thrice
///      }",
/// )?;
/// let optimized = Optimizer::new(rules, Costs::size()).optimize(module);
/// assert!(optimized.to_string().contains("mul i8 %x, 3"));
/// # Ok::<(), eqopt::Error>(())
/// ```
pub struct Optimizer {
    pub(crate) rules: Rules,
    pub(crate) costs: Costs,
    pub(super) engine: Engine,
    pub(crate) schedule: Schedule,
    /// How often one pass may change one function.
    pub(crate) rounds: usize,
    /// The steps of work for each value and operand of a function.
    pub(crate) work: usize,
    pub(crate) ignore_optnone: bool,
    /// If there are any, a function whose name matches none is left as it is.
    pub(crate) only: Vec<glob::Pattern>,
    /// Whether each cached answer of an analysis is compared with a fresh one.
    pub(crate) checks_analyses: bool,
}

/// An optimized module. It displays as LLVM IR, in the dialect that it was read in.
pub struct Optimized {
    pub(crate) module: Module,
    pub(crate) report: Report,
}

impl Optimizer {
    /// A function of real code settles in about three, so this only ends passes that undo each other.
    pub(crate) const ROUNDS: usize = 16;

    /// An optimizer that runs the default pipeline.
    pub fn new(rules: Rules, costs: Costs) -> Optimizer {
        Optimizer::with_budget(rules, costs, Budget::default())
    }

    pub(crate) fn with_budget(rules: Rules, costs: Costs, budget: Budget) -> Optimizer {
        let engine = Engine::new(&rules.0, &costs.0.general_model(), budget);
        let (schedule, rounds, work) =
            (Schedule::default().at(budget.level), Optimizer::ROUNDS, Work::PER_VALUE);
        let (only, checks_analyses) = (Vec::new(), cfg!(debug_assertions));
        Optimizer {
            rules,
            costs,
            engine,
            schedule,
            rounds,
            work,
            ignore_optnone: false,
            only,
            checks_analyses,
        }
    }

    /// The same optimizer, with these rules after its own.
    pub(crate) fn extended(&self, more: impl IntoIterator<Item = Rule>) -> Optimizer {
        let rules = Rules(self.rules.0.iter().cloned().chain(more).collect());
        Optimizer {
            schedule: self.schedule.clone(),
            rounds: self.rounds,
            work: self.work,
            ignore_optnone: self.ignore_optnone,
            only: self.only.clone(),
            checks_analyses: self.checks_analyses,
            ..Optimizer::with_budget(rules, self.costs.clone(), self.engine.budget)
        }
    }

    /// Optimizes every function but those marked `optnone`, in parallel on rayon's current pool.
    pub fn optimize(&self, module: Module) -> Optimized {
        self.watch(module, &Watch::default())
    }

    /// A fault may leave half-made changes in the callers of a function too. So the module is read
    /// again, and optimized without what failed. Each attempt leaves out more than the one before.
    pub(crate) fn watch(&self, mut module: Module, watch: &Watch) -> Optimized {
        let mut faults = Vec::new();
        loop {
            match self.attempt(&mut module, watch, &faults) {
                Ok(report) => return Optimized { module, report: Report { faults, ..report } },
                Err(more) => faults.extend(more),
            }
            module = module.original();
            watch.bisection.iter().for_each(|bisection| bisection.restart());
        }
    }

    /// `name` is as spelled after the `@`.
    pub(crate) fn selects(&self, name: &str) -> bool {
        self.only.is_empty() || self.only.iter().any(|pattern| pattern.matches(name.trim_matches('"')))
    }

    fn attempt(&self, module: &mut Module, watch: &Watch, faults: &[Fault]) -> Result<Report, Vec<Fault>> {
        if self.schedule.is_empty() {
            return Ok(Report::default());
        }
        let ir = &mut module.ir;
        let (mut place, mut failed, mut optnone) = (SecondaryMap::new(), SecondaryMap::new(), Vec::new());
        for (global, _) in faults.iter().flat_map(|fault| &fault.function) {
            failed[*global] = true;
        }
        for (index, func) in ir.functions.iter().enumerate() {
            place[func.global] = index;
        }
        let aside: Vec<Function> = ir
            .functions
            .extract_if(.., |func| {
                if !self.selects(&ir.context.globals[func.global].name) {
                    return true;
                }
                let refuses = !self.ignore_optnone && ir.context.has_attribute(func.global, "optnone");
                optnone.extend(refuses.then_some(func.global));
                refuses
                    || failed[func.global]
                    || watch.only.as_ref().is_some_and(|only| !only.contains(&func.global))
            })
            .collect();
        for func in &aside {
            pin_globals(func, &mut ir.context);
        }
        // Later tools would skip it.
        for func in &mut ir.functions {
            if self.ignore_optnone && ir.context.has_attribute(func.global, "optnone") {
                crate::edit::drop_attribute(func, &mut ir.context, "optnone");
            }
        }
        let report = Driver { optimizer: self, watch, faults }.run(ir)?;
        ir.functions.extend(aside);
        ir.functions.sort_by_key(|func| place[func.global]);
        Ok(Report { optnone, ..report })
    }
}

impl Default for Optimizer {
    /// With the built-in rules and the default costs.
    fn default() -> Optimizer {
        Optimizer::new(Rules::built_in(), Costs::default())
    }
}

/// The passes do not see this function, so they must not change what it names.
fn pin_globals(func: &Function, cx: &mut Context) {
    let mut named = Vec::new();
    func.constants().for_each(|(constant, _)| add_names(constant, &mut named));
    named.into_iter().for_each(|global| cx.globals[global].named_elsewhere = true);
}

impl Optimized {
    /// The bugs in eqopt that showed. The module is sound in spite of them, but less optimized.
    pub fn faults(&self) -> &[Fault] {
        &self.report.faults
    }

    /// The steps of work that the passes took in all functions. It is the same on every run.
    pub fn work(&self) -> usize {
        self.report.functions.iter().map(|function| function.work).sum()
    }
}

impl fmt::Display for Optimized {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.module.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::super::schedule::Step;
    use super::super::{Pass, Run};
    use super::*;
    use crate::passes::Unit;

    const CALLEE: &str = "define internal i32 @callee(ptr %p) {\n  %v = load i32, ptr %p\n  ret i32 %v\n}\n";
    const BAD: &str = "define i32 @bad(ptr %p) {\n  %idle = add i32 1, 1 ; stays\n  %v = call i32 @callee(ptr %p)\n  ret i32 %v\n}\n";
    const GOOD: &str = "define i32 @good() {\n  ret i32 0\ndead:\n  br label %dead\n}\n";

    /// Runs the default pipeline, then `pass`.
    fn optimize_then(pass: &'static Pass) -> (String, Vec<String>) {
        let mut optimizer = Optimizer::default();
        optimizer.schedule.steps.push(Step::Pass(pass));
        let optimized = optimizer.optimize(Module::read([CALLEE, BAD, GOOD].concat()).unwrap());
        (optimized.to_string(), optimized.faults().iter().map(Fault::to_string).collect())
    }

    fn is_bad(unit: &Unit) -> bool {
        unit.cx.globals[unit.func.global].name == "bad"
    }

    #[test]
    fn a_panic_leaves_its_function_and_the_signatures_it_calls() {
        let (text, faults) =
            optimize_then(&Pass { name: "buggy", run: Run::Function(|unit| assert!(!is_bad(unit), "oops")) });
        assert_eq!(faults, ["@bad is left as it was, because `buggy` failed: oops"]);
        assert!(text.contains(BAD) && text.contains("@callee(ptr %p) {") && !text.contains("dead"), "{text}");
    }

    #[test]
    fn an_invalid_result_is_not_printed() {
        fn drop_call(unit: &mut Unit) {
            if let Some(first) = unit.func.first(unit.func.entry())
                && is_bad(unit)
            {
                unit.func.detach(first);
                unit.func.append(first, unit.func.entry());
            }
        }
        let (text, faults) = optimize_then(&Pass { name: "buggy", run: Run::Function(drop_call) });
        assert!(
            faults.len() == 1 && faults[0].starts_with("@bad") && faults[0].contains("not valid"),
            "{faults:?}"
        );
        assert!(text.contains(BAD), "{text}");
    }

    #[test]
    fn a_module_pass_that_panics_is_left_out() {
        let (text, faults) = optimize_then(&Pass { name: "buggy", run: Run::Module(|_| panic!("oops")) });
        assert_eq!(faults, ["`buggy` is left out, because it failed: oops"]);
        assert!(!text.contains("dead"), "{text}");
    }

    #[test]
    fn a_pass_that_never_settles_is_stopped() {
        static RESTLESS: Pass = Pass {
            name: "restless",
            run: Run::Function(|unit| {
                let entry = unit.func.entry();
                unit.func.set_block_name(entry, unit.func.block_name(entry).clone() + "x");
            }),
        };
        let mut schedule = Schedule::default();
        schedule.steps = vec![Step::Repeat(vec![Step::Pass(&RESTLESS)])];
        let optimized =
            Optimizer { schedule, rounds: 3, ..Optimizer::default() }.optimize(Module::read(CALLEE).unwrap());
        assert!(optimized.to_string().contains("\nxxx:"), "{optimized}");
        assert!(optimized.report.functions[0].exhausted().eq(["rounds"]));
    }
}
