//! `eqopt rules learn`

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::ProgressBar;
use serde_json::json;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use crate::cli::batch::{Inputs, spinner};
use crate::cli::failure::{Failure, name};
use crate::cli::llvm::{OptChoice, seconds};
use crate::cli::settings::Settings;
use crate::cli::table::{Table, counted};
use crate::cli::{input, output};
use crate::lab::learn::{
    Clock, Findings, Gap, InputFile, Learned, Learner, Progress, Teacher, needs_teacher, text,
};
use crate::proof::smt::Solver;

/// How often progress is told where there is no terminal to show it: an hour's run leaves a log of 120 lines.
const QUIET_TIME: Duration = Duration::from_secs(30);
/// The exit status after a second interrupt, which is how a shell reports a death by `SIGINT`.
const INTERRUPTED: i32 = 130;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    inputs: Inputs,

    /// Write the rules to this file
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,

    /// The teacher: `classical`, `peer`, `O2`, `O3`, a list of opt's passes, a file that holds the result for the one input, or `none` for a search
    #[arg(long, value_name = "WHAT", default_value = "classical")]
    against: String,

    /// Stop after this long, and write what is learned by then
    #[arg(long, value_name = "N", value_parser = minutes)]
    minutes: Option<Duration>,

    /// A solver that reads SMT-LIB from standard input, with any arguments [default: z3, if on PATH]
    #[arg(long, value_name = "COMMAND")]
    solver: Option<String>,

    #[command(flatten)]
    opt: OptChoice,

    /// Stop a run of opt after this long
    #[arg(long, value_name = "SECONDS", default_value = "120", value_parser = seconds)]
    timeout: Duration,

    #[command(flatten)]
    settings: Settings,
}

fn minutes(text: &str) -> Result<Duration, &'static str> {
    seconds(text).map(|time| 60 * time)
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let solver = Solver::find(args.solver.as_deref()).map_err(Failure::new)?.ok_or_else(|| {
        Failure::new("no rule is learned without a proof, and no z3 is on PATH; install it, or name a solver with --solver")
    })?;
    output::check_writable(&args.output)?;
    let clock = Clock::start(args.minutes);
    for signal in [SIGINT, SIGTERM] {
        flag::register_conditional_shutdown(signal, INTERRUPTED, clock.interrupt.clone())
            .map_err(Failure::new)?;
        flag::register(signal, clock.interrupt.clone()).map_err(Failure::new)?;
    }
    let baseline = args.settings.optimizer()?;
    let (teacher, absence) = teacher(&args)?;
    let batch = args.inputs.each(&args.settings, |item, module| {
        if let Some(failure) = absence.as_ref()
            && needs_teacher(&module)
        {
            return Err(Failure::new(format!(
                "{}: {failure}, or learn without it by --against none",
                name(item.path)
            )));
        }
        if clock.is_late() {
            return Ok(None);
        }
        match InputFile::new(module, &baseline, &teacher) {
            Ok((input, optimized)) => {
                item.remark(&optimized);
                Ok(Some(input))
            }
            Err(_) if clock.is_interrupted() => Ok(None),
            Err(trouble) => Err(Failure::cannot("learn from", item.path, format_args!("opt {trouble}"))),
        }
    })?;
    let (status, count) = (batch.status(), batch.files.len());
    if count == 0 {
        return Ok(status);
    }
    let inputs: Vec<InputFile> = batch.files.into_iter().filter_map(|done| done.result).collect();
    if inputs.len() < count {
        output::note(format_args!("there was no time for {}", counted(count - inputs.len(), "file")));
    }

    let (bar, told) = (spinner("learning".into()), Mutex::new(Instant::now()));
    let listener = |status: &Progress| show(status, &bar, &told);
    let findings = Learner {
        baseline: &baseline,
        teacher: &teacher,
        solver: &solver,
        clock: &clock,
        listener: &listener,
    }
    .learn(inputs);
    bar.finish_and_clear();
    let findings = findings.map_err(Failure::new)?;
    output::write(&args.output, text(&findings.rules))?;

    let ending =
        if clock.is_interrupted() { Some("interrupted") } else { clock.is_late().then_some("out of time") };
    if args.inputs.json {
        let Findings { rules, examples, is_tried, progress } = &findings;
        let rules: Vec<_> = rules.iter().map(entry).collect();
        output::print_json(&json!({
            "rules": rules, "examples": examples, "tried": is_tried, "gap": progress, "stopped": ending,
            "failures": batch.failures,
        }))?;
    } else if args.output == Path::new("-") {
        output::tell(render(&findings, &args.output, ending).trim_end());
    } else {
        output::print(render(&findings, &args.output, ending))?;
    }
    Ok(status)
}

/// Examples that are spelled out need no `opt`, so that its absence is not yet a failure.
fn teacher(args: &Args) -> Result<(Teacher, Option<Failure>), Failure> {
    let teacher = match args.against.as_str() {
        "none" => Teacher::Search,
        "input" => {
            return Err(Failure::new(
                "the input teaches nothing; `--against none` searches for cheaper terms",
            ));
        }
        _ if let Some(saved) = args.inputs.saved_result(&args.against)? => {
            Teacher::Saved(input::module(saved, None)?.into())
        }
        pipeline => match args.opt.find_for_cuts(args.timeout, "rules learn") {
            Ok(opt) => Teacher::Opt(opt, pipeline.to_owned()),
            Err(failure) => return Ok((Teacher::Absent, Some(failure))),
        },
    };
    Ok((teacher, None))
}

fn show(
    &Progress { round, cuts: [done, all], examples, rules }: &Progress,
    bar: &ProgressBar,
    told: &Mutex<Instant>,
) {
    let (examples, rules) = (counted(examples, "example"), counted(rules, "rule"));
    let line = format!("round {}: {done} of {all} cuts, {examples}, {rules}", round.max(1));
    if !bar.is_hidden() {
        bar.set_message(line);
    } else if let Ok(mut told) = told.lock()
        && told.elapsed() >= QUIET_TIME
    {
        *told = Instant::now();
        output::tell(line);
    }
}

fn entry(Learned { rule, text, example, saving, functions }: &Learned) -> serde_json::Value {
    json!({ "name": *rule.name, "rule": text, "example": example, "saving": saving, "functions": functions })
}

fn render(
    Findings { rules, examples, is_tried, progress }: &Findings,
    file: &Path,
    ending: Option<&str>,
) -> String {
    let ending = ending.map_or(String::new(), |ending| format!(" ({ending})"));
    let mut text = format!(
        "Learned {} from {}{ending}: {}\n",
        counted(rules.len(), "rule"),
        counted(*examples, "example"),
        name(file)
    );
    let (before, after) = (progress.before, progress.after);
    if before.instructions == 0 {
        return text + "There is no gap to the teacher.\n";
    }
    let closed = before.instructions.saturating_sub(after.instructions);
    text += &format!(
        "{} {:.0}% of the gap to the teacher: {closed} of {}, and all of it in {} of {}.\n",
        if *is_tried { "The file closes" } else { "Judged by its examples alone, the file closes" },
        100.0 * closed as f64 / before.instructions as f64,
        counted(before.instructions, "instruction"),
        before.functions.saturating_sub(after.functions),
        counted(before.functions, "function"),
    );
    let mut rest: Vec<_> = progress.rest.iter().collect();
    rest.sort_by_key(|(_, gap)| std::cmp::Reverse(gap.instructions));
    let mut table = Table::new(&["not learned", ">instructions", ">functions"]);
    for (obstacle, Gap { instructions, functions }) in rest {
        table.row(&[&obstacle.words(), instructions, functions]);
    }
    if table.is_empty() { text } else { format!("{text}\n{table}") }
}
