//! Takes the functions of a module through a schedule.
//!
//! It ends because `repeat` goes round again only after a change, and a pass changes a function, or
//! the module, at most `Optimizer::rounds` times. A function's result depends on nothing that
//! another thread writes, so it is the same at any thread count.

use std::any::Any;
use std::cmp::Reverse;
use std::mem::take;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use rayon::prelude::*;

use super::progress::Logbook;
use super::schedule::Step;
use super::{Fault, FunctionReport, Optimizer, Pass, Report, Run, Watch};
use crate::analysis::cache::Cache;
use crate::analysis::calls::CallGraph;
use crate::analysis::changes::Changes;
use crate::analysis::dominators::Dominators;
use crate::analysis::verifier::verify;
use crate::cost::Model;
use crate::egraph::{Record, Recording};
use crate::ir::{Context, Function, Logging, Module};
use crate::passes::{Fuel, Journal, Program, Swept, Unit};
use crate::{edit, egraph, text};

/// Copies may make a function a few times as large, and a small one gets enough for a dozen copied blocks.
const FUEL_PER_VALUE: usize = 4;
const FUEL_PER_FUNCTION: usize = 256;
/// Every function has the work of so many values more than it has, so that no small one runs out.
const HEAD_START: usize = 512;

pub struct Driver<'a> {
    pub optimizer: &'a Optimizer,
    pub watch: &'a Watch,
    /// The faults of earlier attempts.
    pub faults: &'a [Fault],
}

/// A module on its way through the schedule.
struct Batch<'a> {
    module: &'a mut Module,
    /// One for each function.
    jobs: Vec<Job>,
    logbook: Logbook,
    calls: CallGraph,
    logging: Logging,
    /// Whether functions take turns, so that their steps have the same numbers on every run.
    is_serial: bool,
}

struct Job {
    report: FunctionReport,
    logbook: Logbook,
    model: Model,
    dominators: Dominators,
    searched: egraph::History,
    swept: Swept,
    fuel: Fuel,
    /// The steps of work that its passes may take in all.
    budget: usize,
    /// The last revision that is known to be valid.
    verified: u64,
    /// The pass to blame for a fault.
    running: &'static str,
}

impl Driver<'_> {
    /// After a fault, the module is in no state to be used.
    pub fn run(&self, module: &mut Module) -> Result<Report, Vec<Fault>> {
        let model = |func: &Function| self.optimizer.costs.0.model(&module.context, func.global);
        let jobs = module.functions.iter().map(|func| Job::new(func, model(func), self)).collect();
        let logging = if self.optimizer.checks_analyses { Logging::Checked } else { Logging::Open };
        let is_serial = self.watch.bisection.is_some();
        let mut batch = Batch {
            module,
            jobs,
            logbook: Logbook::default(),
            calls: CallGraph::default(),
            logging,
            is_serial,
        };
        batch.each_function(|func, _, job| {
            job.remove_unreachable(func);
            Ok(())
        })?;
        // The last steps go with the conclusion, which frees a function's records before the next one makes its own.
        let steps = &self.optimizer.schedule.steps[..];
        let (earlier, last) =
            steps.split_at(steps.iter().rposition(|step| !step.is_local()).map_or(0, |at| at + 1));
        self.module_steps(earlier, &mut batch)?;
        batch.each_function(|func, cx, job| {
            self.function_steps(last, func, cx, &mut Cache::default(), job)?;
            job.conclude(func, cx)
        })?;
        let functions = batch.jobs.into_iter().map(|job| job.finish(self.optimizer.rounds)).collect();
        Ok(Report { functions, module_times: batch.logbook.times(), ..Report::default() })
    }

    fn module_steps(&self, steps: &[Step], batch: &mut Batch) -> Result<(), Vec<Fault>> {
        for stage in steps.chunk_by(|a, b| a.is_local() && b.is_local()) {
            match stage {
                &[Step::Pass(pass @ &Pass { run: Run::Module(run), .. })] => {
                    self.module_pass(pass, run, batch)?
                }
                [step @ Step::Repeat(steps)] if !step.is_local() => loop {
                    let before = batch.revision();
                    self.module_steps(steps, batch)?;
                    if batch.revision() == before {
                        break;
                    }
                },
                _ => batch.each_function(|func, cx, job| {
                    self.function_steps(stage, func, cx, &mut Cache::default(), job)?;
                    job.shrink(func);
                    Ok(())
                })?,
            }
        }
        Ok(())
    }

    fn module_pass(
        &self,
        pass: &'static Pass,
        run: fn(&mut Program),
        batch: &mut Batch,
    ) -> Result<(), Vec<Fault>> {
        let before = batch.revision();
        let failed = self.faults.iter().any(|fault| fault.function.is_none() && fault.pass == pass.name);
        let is_stopped = self.watch.bisection.as_ref().is_some_and(|bisection| !bisection.may_step());
        if failed || is_stopped || !batch.logbook.of(pass).is_due(before, self.optimizer.rounds) {
            return Ok(());
        }
        let start = Instant::now();
        let revisions: Vec<u64> = batch.module.functions.iter().map(Function::revision).collect();
        let knows_more = batch.calls.refresh(batch.module);
        let (mut journals, mut seen) = (Vec::new(), Vec::new());
        for (job, &revision) in batch.jobs.iter_mut().zip(&revisions) {
            if knows_more {
                job.logbook.forget_module_passes();
            }
            journals.push(take(&mut job.report.journal));
            seen.push(job.logbook.of(pass).start(revision));
        }
        let mut program = Program {
            module: batch.module,
            calls: &batch.calls,
            costs: &self.optimizer.costs.0,
            journals: &mut journals,
            seen: &seen,
        };
        catch_unwind(AssertUnwindSafe(|| run(&mut program))).map_err(|panic| {
            vec![Fault { function: None, pass: pass.name, message: panic_message(panic) }]
        })?;
        for (index, (job, journal)) in batch.jobs.iter_mut().zip(journals).enumerate() {
            job.report.journal = journal;
            job.report.entangled |= batch.module.functions[index].revision() != revisions[index];
            if take(&mut job.report.journal.revisit) {
                job.start_over();
            }
            job.running = pass.name;
        }
        let after = batch.revision();
        batch.logbook.of(pass).note(before, after, start.elapsed());
        let is_watched = cfg!(debug_assertions) || !self.watch.print_after.is_empty();
        if is_watched { batch.each_function(|func, cx, job| self.inspect(func, cx, job)) } else { Ok(()) }
    }

    fn function_steps(
        &self,
        steps: &[Step],
        func: &mut Function,
        cx: &Context,
        cache: &mut Cache,
        job: &mut Job,
    ) -> Result<(), String> {
        for step in steps {
            match step {
                Step::Pass(pass) => self.function_pass(pass, func, cx, cache, job)?,
                Step::Repeat(steps) => loop {
                    let before = func.revision();
                    self.function_steps(steps, func, cx, cache, job)?;
                    if func.revision() == before {
                        break;
                    }
                },
            }
        }
        Ok(())
    }

    fn function_pass(
        &self,
        pass: &'static Pass,
        func: &mut Function,
        cx: &Context,
        cache: &mut Cache,
        job: &mut Job,
    ) -> Result<(), String> {
        let before = func.revision();
        let progress = job.logbook.of(pass);
        if !progress.is_due(before, self.optimizer.rounds)
            || !job.report.journal.may_step()
            || job.report.out_of_work.contains(&pass.name)
        {
            return Ok(());
        }
        job.running = pass.name;
        log::debug!("{} on @{}", pass.name, cx.globals[func.global].name);
        let start = Instant::now();
        // No pass can starve the others.
        let (work, share) = (func.work().clone(), job.budget.saturating_sub(job.report.work) / 2);
        let dominators = &mut job.dominators;
        dominators.refresh(func);
        let (since, journal) = (progress.start(before), &mut job.report.journal);
        let (engine, model, record) = (&self.optimizer.engine, &job.model, &mut job.report.record);
        let spent = work.allow(share, || match pass.run {
            Run::Saturate => {
                let history = &mut job.searched;
                egraph::run(
                    engine,
                    egraph::Task { func, cx, dom: dominators, model, cache, since, history, record, journal },
                )
            }
            Run::Function(run) | Run::Fixpoint(run) => {
                let (fuel, swept, changes) =
                    (&mut job.fuel, &mut job.swept, &Changes::since(func, dominators, since));
                run(&mut Unit {
                    func,
                    cx,
                    dominators,
                    cache,
                    model,
                    changes,
                    fuel,
                    journal,
                    swept,
                    engine,
                    record,
                })
            }
            Run::Module(_) => unreachable!("a local step holds no module pass"),
        });
        job.report.work += spent;
        if spent > share {
            job.report.out_of_work.push(pass.name);
        }
        progress.note(before, func.revision(), start.elapsed());
        self.inspect(func, cx, job)
    }

    /// What follows every pass.
    fn inspect(&self, func: &Function, cx: &Context, job: &mut Job) -> Result<(), String> {
        if self.watch.print_after.iter().any(|name| name == job.running || name == "all") {
            job.report.snapshots.push((job.running, text::print_function(func, cx)));
        }
        if cfg!(debug_assertions) { job.verify(func, cx) } else { Ok(()) }
    }
}

impl Batch<'_> {
    fn revision(&self) -> u64 {
        self.module.functions.iter().map(Function::revision).sum()
    }

    /// Starts with the largest, so that no thread is left alone with one at the end.
    fn each_function(
        &mut self,
        task: impl Fn(&mut Function, &Context, &mut Job) -> Result<(), String> + Sync,
    ) -> Result<(), Vec<Fault>> {
        let (cx, logging) = (&self.module.context, self.logging);
        let mut queue: Vec<_> = self.module.functions.iter_mut().zip(&mut self.jobs).collect();

        let attempt = |(func, job): (&mut Function, &mut Job)| {
            func.set_logging(logging);
            let outcome = catch_unwind(AssertUnwindSafe(|| task(func, cx, job)));
            func.set_logging(Logging::Closed);
            let message = outcome.map_or_else(|panic| Some(panic_message(panic)), Result::err)?;
            let function = Some((func.global, cx.globals[func.global].name.clone()));
            Some(Fault { function, pass: job.running, message })
        };
        let mut faults: Vec<Fault> = if self.is_serial {
            queue.into_iter().filter_map(attempt).collect()
        } else {
            queue.sort_by_cached_key(|(func, _)| Reverse(func.value_bound()));
            queue.into_iter().par_bridge().filter_map(attempt).collect()
        };
        faults.sort_by(|a, b| a.function.cmp(&b.function));
        if faults.is_empty() { Ok(()) } else { Err(faults) }
    }
}

impl Job {
    fn new(func: &Function, model: Model, Driver { optimizer, watch, .. }: &Driver) -> Job {
        let focused = watch.focus == Some(func.global);
        let level = match watch.bisection {
            _ if focused => Recording::Proofs,
            // A step is known by its rules.
            Some(_) => watch.level.max(Recording::Rules),
            None => watch.level,
        };
        Job {
            report: FunctionReport {
                global: func.global,
                record: Record { level, ..Record::default() },
                journal: Journal::new(func, focused, watch.bisection.clone()),
                times: Vec::new(),
                snapshots: Vec::new(),
                entangled: false,
                work: 0,
                out_of_work: Vec::new(),
                out_of_fuel: false,
                out_of_rounds: false,
            },
            logbook: Logbook::default(),
            model,
            dominators: Dominators::default(),
            searched: egraph::History::default(),
            swept: Swept::default(),
            fuel: Fuel::new(FUEL_PER_FUNCTION + FUEL_PER_VALUE * func.value_bound()),
            budget: optimizer.work.saturating_mul(HEAD_START + func.size()),
            verified: func.revision(),
            running: "",
        }
    }

    fn remove_unreachable(&mut self, func: &mut Function) {
        self.running = "remove-unreachable";
        if !self.report.journal.may_step() {
            return;
        }
        let before = func.revision();
        edit::tidy(func, &mut self.dominators);
        if func.revision() != before {
            self.report.journal.note("remove-unreachable", || "removed unreachable blocks".into());
        }
    }

    /// Has every pass look at the function again, since more is known of what it uses.
    fn start_over(&mut self) {
        self.report.entangled = true;
        self.logbook.forget_all();
        self.swept = Swept::default();
    }

    /// Frees what is soon made again, since all functions wait side by side for the passes over the module.
    fn shrink(&mut self, func: &mut Function) {
        self.dominators = Dominators::default();
        func.compact();
    }

    /// What follows the last pass, after which the record of searches is of no more use.
    fn conclude(&mut self, func: &mut Function, cx: &Context) -> Result<(), String> {
        (self.running, self.searched) = ("verify", egraph::History::default());
        edit::hide_authenticated_callees(func);
        edit::salvage_debug_records(func, cx);
        self.verify(func, cx)
    }

    fn verify(&mut self, func: &Function, cx: &Context) -> Result<(), String> {
        if func.revision() != self.verified {
            verify(func, cx).map_err(|fault| format!("the result is not valid: {fault}"))?;
            self.verified = func.revision();
        }
        Ok(())
    }

    fn finish(self, rounds: usize) -> FunctionReport {
        FunctionReport {
            times: self.logbook.times(),
            out_of_fuel: self.fuel.ran_out,
            out_of_rounds: self.logbook.has_reached(rounds),
            ..self.report
        }
    }
}

fn panic_message(panic: Box<dyn Any + Send>) -> String {
    let fixed = panic.downcast_ref::<&str>().map(|text| text.to_string());
    fixed.or_else(|| panic.downcast_ref::<String>().cloned()).unwrap_or_else(|| "it panicked".into())
}
