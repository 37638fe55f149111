//! The main command: read, optimize, print.

use std::io::{IsTerminal, stdin};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::CommandFactory;
use clap::builder::PossibleValuesParser;
use clap::error::ErrorKind;

use super::failure::Failure;
use super::settings::Settings;
use super::stats::Stats;
use super::{Cli, input, notes, output, verify};
use crate::edit::{Bisection, Taken};
use crate::egraph::Recording;
use crate::pipeline::{PASSES, Watch};
use crate::text::Reprint;

#[derive(clap::Args)]
pub struct Args {
    /// LLVM IR, as text or bitcode; `-` is standard input [default: -]
    input: Option<PathBuf>,

    // A second file or a misspelt command, which deserves a better message than clap's.
    #[arg(hide = true)]
    surplus: Vec<PathBuf>,

    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Accepted as in opt: the output is always text
    #[arg(short = 'S')]
    text: bool,

    /// Write no output
    #[arg(long)]
    disable_output: bool,

    /// Print unchanged functions anew, instead of copying them from the input
    #[arg(long)]
    reprint: bool,

    /// Report sizes, the rules that contributed, times and exhausted budgets on standard error
    #[arg(long)]
    stats: bool,

    /// Show each function on standard error after this pass, or after `all`
    #[arg(long, value_name = "PASS", value_delimiter = ',', value_parser = pass_names(), hide_possible_values = true)]
    print_after: Vec<String>,

    /// Take only the first N steps, and list them on standard error; -1 takes and lists all
    #[arg(long, value_name = "N", allow_negative_numbers = true, value_parser = clap::value_parser!(i64).range(-1..))]
    opt_bisect_limit: Option<i64>,

    /// Check that each changed function refines its original, and write nothing if one does not
    #[arg(long)]
    verify: bool,

    #[command(flatten)]
    pub settings: Settings,

    #[command(flatten)]
    checks: verify::Checks,
}

impl Args {
    /// Whether they say what to read, or where to write.
    pub fn chooses_streams(&self) -> bool {
        self.input.is_some() || self.output.is_some() || self.disable_output
    }
}

fn pass_names() -> PossibleValuesParser {
    PossibleValuesParser::new(PASSES.iter().map(|pass| pass.name).chain(["all"]))
}

fn misuse(message: &str) -> ! {
    Cli::command().error(ErrorKind::InvalidValue, message).exit()
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    if args.input.is_none() && stdin().is_terminal() {
        misuse("name a file of LLVM IR, or pipe one in");
    }
    if let (Some(first), [second, ..]) = (&args.input, &args.surplus[..]) {
        let (first, second) = (first.display(), second.display());
        misuse(&format!(
            "expected one input, or a command before all else, but found `{first}` and `{second}`"
        ));
    }
    let standard = Path::new("-");
    let mut stats = Stats::start();
    // Reading starts on one thread, so the rules load meanwhile.
    let path = args.input.as_deref().unwrap_or(standard);
    let (module, optimizer) =
        rayon::join(|| input::module(path, args.settings.llvm), || args.settings.optimizer());
    let (optimizer, module) = (optimizer?, module?);
    let before = args.stats.then(|| module.instruction_count());
    stats.end_phase("read, and load rules");

    let level = if args.stats { Recording::Rules } else { Recording::Totals };
    let bisection = args.opt_bisect_limit.map(|limit| Bisection::new(limit.try_into().unwrap_or(usize::MAX)));
    let watch = Watch { level, print_after: args.print_after, bisection, ..Watch::default() };
    let mut optimized = optimizer.watch(module, &watch);
    stats.end_phase("optimize");
    let steps = watch.bisection.as_ref().map_or_else(Vec::new, |bisection| bisection.taken());
    for (number, taken) in (1..).zip(steps) {
        let Taken { function, step, description } = taken;
        output::tell(format_args!(
            "BISECT: running step ({number}) {step} on @{}: {description}",
            optimized.module.name(function)
        ));
    }
    let names = || optimized.module.ir.functions.iter().map(|func| optimized.module.name(func.global));
    if !optimizer.only.is_empty() && !names().any(|name| optimizer.selects(name)) {
        output::note("--only-function matches no function of this module");
    }
    for function in &optimized.report.functions {
        for (pass, text) in &function.snapshots {
            let name = optimized.module.name(function.global);
            output::tell(format_args!("; *** IR Dump After {pass} on @{name} ***\n{}\n", text.trim_end()));
        }
    }
    notes::skipped(&optimized).iter().for_each(output::note);
    if args.settings.is_experiment() {
        notes::exhausted(&optimized).iter().for_each(output::note);
    }
    notes::faults(&optimized).iter().for_each(output::tell);
    let mut status = ExitCode::SUCCESS;
    if args.verify {
        status = verify::status(&args.checks.verify(&optimized, &optimizer)?);
        stats.end_phase("verify");
    }

    let counts = before.map(|before| [before, optimized.module.instruction_count()]);
    if !args.disable_output {
        let reprint = if args.reprint { Reprint::All } else { Reprint::Changed };
        output::write(args.output.as_deref().unwrap_or(standard), optimized.module.drain(reprint))?;
        stats.end_phase("print");
    }
    if let Some(counts) = counts {
        output::tell(stats.render(counts, &optimized, &optimizer).trim_end());
    }
    let status = if optimized.faults().is_empty() { status } else { notes::INTERNAL_ERROR.into() };
    // The process is about to end, which frees these sooner than dropping them does.
    std::mem::forget((optimized, optimizer));
    Ok(status)
}
