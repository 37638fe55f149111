//! The command line. Each subcommand has a file, with its `Args` and its `run`.

mod batch;
mod compare;
mod dashes;
mod explain;
mod failure;
mod hunt;
mod input;
mod launch;
mod llvm;
mod missed;
mod notes;
mod optimize;
mod output;
mod rule_files;
mod rules;
mod settings;
mod stats;
mod table;
mod verify;

use std::num::NonZeroU16;
use std::process::ExitCode;
use std::thread::available_parallelism;

use clap::{CommandFactory, Parser, Subcommand};

use failure::Failure;

const EXAMPLES: &str = "\
Examples:
  eqopt in.ll -o out.ll                      Optimize a file
  clang -S -emit-llvm -o - x.c | eqopt --ignore-optnone
                                             Optimize a C file's unoptimized IR
  eqopt in.ll -p saturate --stats            Run one pass, and say what it did
  eqopt in.ll --rules mine.rules --verify    Add rules, and check the result
  eqopt compare in.ll --html report.html     Compare with LLVM's opt
  make CC='eqopt cc clang'                   Use it in a build

As in opt, a long option may start with one dash. RUST_LOG=debug logs each pass as it runs.

Exit status: 0 on success, 1 for bad input or a refuted rule or result, 2 for wrong usage,
3 if a check stays undecided, 70 for an internal error (the output is still written).";

/// The stack of each worker is as large as that of a main thread on Linux, so that a module fares alike on
/// both.
const STACK_SIZE: usize = 8 << 20;

/// An equality-saturation optimizer for LLVM IR
#[derive(Parser)]
#[command(version, after_help = EXAMPLES, args_conflicts_with_subcommands = true, args_override_self = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,

    #[command(flatten)]
    optimize: optimize::Args,

    /// Use up to N threads [default: one for each core]
    #[arg(short, long, value_name = "N", global = true, help_heading = None)]
    jobs: Option<NonZeroU16>,
}

#[derive(Subcommand)]
enum Command {
    /// Run a C or C++ compiler with eqopt after its optimizer, as in `make CC="eqopt cc clang"`
    #[command(after_help = launch::ENVIRONMENT)]
    Cc(launch::cc::Args),
    /// Run cargo with eqopt after rustc's optimizer, as in `eqopt cargo test --release`
    #[command(after_help = launch::ENVIRONMENT)]
    Cargo(launch::cargo::Args),
    /// Check that each function of one file refines its namesake in another
    Verify(verify::Args),
    /// Look for miscompiles on random programs
    Hunt(hunt::Args),
    /// Compare eqopt's result with that of LLVM's opt
    Compare(compare::Args),
    /// Show which rules and passes made a function's result
    Explain(explain::Args),
    /// Find the improvements that LLVM's -O2 misses, as minimal functions
    Missed(missed::Args),
    /// List, prove, try, profile and ablate rewrite rules
    #[command(subcommand)]
    Rules(rules::Command),
    /// Print a script that completes eqopt's arguments in a shell
    Completions { shell: clap_complete::Shell },
}

/// Runs the `eqopt` command on the arguments of the process.
pub fn run_command() -> ExitCode {
    env_logger::init();
    let mut args: Vec<_> = std::env::args_os().collect();
    let outcome = launch::run_as_wrapper(&args).unwrap_or_else(|| {
        launch::end_own_options(&mut args);
        let args = dashes::doubled(args, &mut Cli::command());
        run(Cli::parse_from(args.unwrap_or_else(|error| error.exit())))
    });
    outcome.unwrap_or_else(|failure| {
        output::tell(failure.render());
        ExitCode::FAILURE
    })
}

fn run(cli: Cli) -> Result<ExitCode, Failure> {
    let threads = cli.jobs.map_or(0, |jobs| most_threads().min(jobs.get().into()));
    rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .stack_size(STACK_SIZE)
        .build_global()
        .map_err(Failure::new)?;
    match cli.command {
        // On a thread of the pool, no step waits for another thread to wake.
        None => rayon::scope(|_| optimize::run(cli.optimize)),
        Some(Command::Cc(args)) => launch::cc::run(args),
        Some(Command::Cargo(args)) => launch::cargo::run(args),
        Some(Command::Verify(args)) => verify::run(args),
        Some(Command::Hunt(args)) => hunt::run(args),
        Some(Command::Compare(args)) => compare::run(args),
        Some(Command::Explain(args)) => explain::run(args),
        Some(Command::Missed(args)) => missed::run(args),
        Some(Command::Rules(command)) => rules::run(command),
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "eqopt", &mut script);
            output::print(String::from_utf8_lossy(&script)).map(|()| ExitCode::SUCCESS)
        }
    }
}

/// Idle workers look for work in each other's queues, so thousands of them get nothing done.
fn most_threads() -> usize {
    available_parallelism().map_or(1, usize::from).max(4) * 4
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_arguments_are_consistent() {
        Cli::command().debug_assert();
    }
}
