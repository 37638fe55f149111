//! `eqopt verify`: whether one module refines another. The main command's `--verify` is the same check.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use super::failure::{Failure, name};
use super::table::side_by_side;
use super::{input, notes, output};
use crate::edit::Taken;
use crate::lab::bisect::{Culprit, bisect};
use crate::proof::smt::Solver;
use crate::proof::{Effort, Validation};
use crate::{Module, Optimized, Optimizer};

#[derive(clap::Args)]
#[command(after_help = "\
Each function or variable that differs is proved, tested, refuted, undecided or not checkable.

Exit status: 1 if one is refuted or a file is not valid, 3 if one is undecided or not
checkable, 0 otherwise.")]
pub struct Args {
    /// LLVM IR, as text or bitcode; `-` is standard input
    before: PathBuf,

    /// What an optimizer made of it
    after: PathBuf,

    #[command(flatten)]
    checks: Checks,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Verification")]
pub struct Checks {
    /// Try each function on at most N inputs
    #[arg(long, value_name = "N", default_value_t = Effort::default().inputs, value_parser = clap::value_parser!(u32).range(1..))]
    inputs: u32,

    /// Draw other inputs
    #[arg(long, value_name = "N", default_value_t = Effort::default().seed)]
    seed: u64,

    /// Prove loop-free functions with this SMT-LIB solver [default: z3, if it is on PATH]
    #[arg(long, value_name = "COMMAND")]
    solver: Option<String>,

    /// Only test, even if there is a solver
    #[arg(long, conflicts_with = "solver")]
    no_solver: bool,

    /// Give the solver this long for each function
    #[arg(long, value_name = "MILLISECONDS", default_value_t = Effort::default().solver_limit.as_millis() as u32)]
    solver_limit: u32,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let before = input::module(&args.before, None)?;
    let after = input::module(&args.after, None).inspect_err(|_| {
        if args.after.is_file() {
            output::tell(format_args!("refuted: {} is not valid IR", name(&args.after)));
        }
    })?;
    let validation = args.checks.validate(&before, &after, false)?;
    output::print(format!("{validation}\n"))?;
    Ok(status(&validation))
}

impl Checks {
    /// Checks the text that would be written, and reports on standard error.
    pub fn verify(&self, optimized: &Optimized, optimizer: &Optimizer) -> Result<Validation, Failure> {
        let original = optimized.module.original();
        let judge = |optimized: &Optimized| {
            let after = Module::read(optimized.to_string());
            let after =
                after.map_err(|error| Failure::new(format!("the result is not valid IR: {error}")))?;
            self.validate(&original, &after, true)
        };
        let validation = judge(optimized)?;
        output::tell(&validation);
        let Some(first) = validation.refuted().next() else { return Ok(validation) };
        let mut globals = original.ir.functions.iter().map(|func| func.global);
        let suspect = globals.find(|&global| original.name(global) == first.name);
        let is_wrong =
            |optimized: &Optimized| judge(optimized).map_or(true, |found| found.refuted().next().is_some());
        if let Some(culprit) = bisect(&original, optimizer, suspect, is_wrong) {
            output::tell(blame(&original, &culprit));
        }
        Err(Failure::new(format!("the result for @{} is wrong, so none is written", first.name)))
    }

    fn validate(&self, before: &Module, after: &Module, modular: bool) -> Result<Validation, Failure> {
        let solver =
            if self.no_solver { None } else { Solver::find(self.solver.as_deref()).map_err(Failure::new)? };
        let solver_limit = Duration::from_millis(self.solver_limit.into());
        let effort =
            Effort { inputs: self.inputs, seed: self.seed, solver: solver.as_ref(), solver_limit, modular };
        let validation = before.validate(after, &effort);
        validation.solver_trouble.iter().for_each(output::note);
        Ok(validation)
    }
}

fn blame(module: &Module, Culprit { number, is_alone, taken, before, after }: &Culprit) -> String {
    let (Taken { step, description, .. }, name) = (taken, module.name(taken.function));
    let among = if *is_alone { " of that function alone" } else { "" };
    let listings = side_by_side(&["before".into(), "after".into()], before, &[after]);
    format!(
        "\nThe first wrong step is {step} on @{name}: {description}\nIt is step {number}{among}.\n\n{listings}"
    )
}

pub fn status(validation: &Validation) -> ExitCode {
    match validation.refuted().next() {
        Some(_) => ExitCode::FAILURE,
        None if validation.is_inconclusive() => notes::UNDECIDED.into(),
        None => ExitCode::SUCCESS,
    }
}
