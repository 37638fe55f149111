//! `eqopt hunt`: the campaign against miscompiles.

use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use indicatif::ProgressBar;

use super::failure::Failure;
use super::settings::Settings;
use super::{notes, output};
use crate::lab::hunt::{self, Csmith, Flaw, Outcome, Stress};
use crate::lab::llvm::ToolError;
use crate::parallel;

/// A source that gives this many cases in a row that show nothing is given up. Even if nine in ten were
/// skipped, chance would all but never make such a run.
const MAX_SKIPPED: u64 = 200;
/// The cases that run together: enough to keep the cores busy, while failures still show as the hunt goes on.
const CASES_AT_ONCE: u64 = 64;

#[derive(clap::Args)]
#[command(after_help = "\
Cases that show nothing, such as programs that never end, are replaced by others.

Exit status: 1 if a case fails or a tool is missing, 3 if too few cases show anything, 0 otherwise.")]
pub struct Args {
    /// Validate what becomes of N generated functions [default: 1000, if no other kind is asked for]
    #[arg(long, value_name = "N")]
    generated: Option<u64>,

    /// Run N Csmith programs with and without eqopt; needs csmith, clang and LLVM
    #[arg(long, value_name = "N", default_value_t = 0)]
    csmith: u64,

    /// Have LLVM verify what becomes of N modules from llvm-stress
    #[arg(long, value_name = "N", default_value_t = 0)]
    stress: u64,

    /// The seed of the first case of each kind
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u32,

    /// Save the input of each failure here
    #[arg(long, value_name = "DIR", default_value = "failures")]
    keep: PathBuf,

    #[command(flatten)]
    settings: Settings,
}

/// How many cases passed, failed and were skipped.
#[derive(Default)]
struct Tally {
    passed: u64,
    failed: u64,
    skipped: u64,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let mut optimizer = args.settings.optimizer()?;
    optimizer.checks_analyses = true;
    let csmith = (args.csmith > 0).then(Csmith::find).transpose().map_err(Failure::new)?;
    let stress = (args.stress > 0).then(Stress::find).transpose().map_err(Failure::new)?;
    let generated = args.generated.unwrap_or(if args.csmith == 0 && args.stress == 0 { 1000 } else { 0 });
    let mut tallies = Vec::new();
    if generated > 0 {
        tallies.push(args.campaign("generated", generated, &|seed| Ok(hunt::generated(&optimizer, seed)))?);
    }
    if let Some(stress) = stress {
        tallies.push(args.campaign("llvm-stress", args.stress, &|seed| stress.check(&optimizer, seed))?);
    }
    if let Some(csmith) = csmith {
        tallies.push(args.campaign("csmith", args.csmith, &|seed| csmith.check(&optimizer, seed))?);
    }
    let wanted = generated + args.stress + args.csmith;
    Ok(if tallies.iter().any(|tally| tally.failed > 0) {
        ExitCode::FAILURE
    } else if tallies.iter().map(|tally| tally.passed).sum::<u64>() < wanted {
        notes::UNDECIDED.into()
    } else {
        ExitCode::SUCCESS
    })
}

type Check<'a> = dyn Fn(u64) -> Result<Result<Outcome, Flaw>, ToolError> + Sync + 'a;

impl Args {
    /// Tries seeds in order until `wanted` cases have passed or failed.
    fn campaign(&self, kind: &str, wanted: u64, case: &Check) -> Result<Tally, Failure> {
        let (mut tally, mut next, mut skipped_in_a_row) = (Tally::default(), u64::from(self.seed), 0);
        let progress = ProgressBar::new(wanted);
        while tally.passed + tally.failed < wanted && skipped_in_a_row < MAX_SKIPPED {
            let (first, count) = (next, (wanted - tally.passed - tally.failed).min(CASES_AT_ONCE));
            next += count;
            let results = parallel::map_indices(count as usize, &|index| case(first + index as u64));
            for (seed, result) in (first..).zip(results) {
                let result =
                    result.map_err(|trouble| Failure::new(format!("{kind} {seed}: a tool {trouble}")))?;
                skipped_in_a_row =
                    if matches!(result, Ok(Outcome::Skipped)) { skipped_in_a_row + 1 } else { 0 };
                match result {
                    Ok(Outcome::Passed) => tally.passed += 1,
                    Ok(Outcome::Skipped) => tally.skipped += 1,
                    Err(flaw) => {
                        tally.failed += 1;
                        let path = self.keep.join(format!("{kind}-{seed}.ll"));
                        fs::create_dir_all(&self.keep)
                            .map_err(|error| Failure::cannot("create", &self.keep, error))?;
                        output::write(&path, &flaw.input)?;
                        progress.suspend(|| output::print(format_args!("{}: {flaw}\n", path.display())))?;
                    }
                }
            }
            progress.set_position(tally.passed + tally.failed);
        }
        progress.finish_and_clear();
        let Tally { passed, failed, skipped } = tally;
        output::print(format_args!("{kind}: {passed} passed, {failed} failed, {skipped} skipped\n"))?;
        Ok(tally)
    }
}
