//! `eqopt rules check`

use std::fmt::Write;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use indicatif::ProgressBar;

use serde_json::json;

use crate::Rules;
use crate::cli::failure::Failure;
use crate::cli::llvm::seconds;
use crate::cli::rule_files::add_files;
use crate::cli::settings::means;
use crate::cli::table::counted;
use crate::cli::{notes, output};
use crate::lab::{hunt, place};
use crate::parallel;
use crate::proof::rules::{Prover, Record, Status, Verdict};
use crate::proof::smt::{Solver, SolverError};
use crate::rules::Rule;

/// How many random modules the rules written in Rust are tried on: as many as `eqopt hunt` tries by default.
const GENERATED: u64 = 1000;

#[derive(clap::Args)]
pub struct Args {
    /// Files of rules, or directories of .rules files [default: the built-in rules]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,

    /// Check only the rules whose names match, such as 'udiv-*'
    #[arg(long, value_name = "GLOB")]
    only: Option<glob::Pattern>,

    /// A solver that reads SMT-LIB from standard input, with any arguments [default: z3, if on PATH]
    #[arg(long, value_name = "COMMAND")]
    solver: Option<String>,

    /// Only test the rules, even if a solver is installed
    #[arg(long, conflicts_with = "solver")]
    no_solver: bool,

    /// The solver's time for each query [default: a fixed number of z3's steps]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,

    /// Prove each rule only up to 8 bits, or the narrowest width that it applies to, and test the rest
    #[arg(long, conflicts_with = "no_solver")]
    brief: bool,

    /// Renew proved.txt and unproved.txt in this directory, checking only the rules that the first lacks
    #[arg(long, value_name = "DIR", conflicts_with_all = ["no_solver", "brief", "timeout"])]
    record: Option<PathBuf>,

    /// Leave out the rules that hold
    #[arg(short, long)]
    quiet: bool,

    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let mut rules = if args.files.is_empty() { Rules::built_in() } else { Rules::none() };
    add_files(&mut rules, &args.files, false)?;
    let all = rules.0.clone();
    if let Some(pattern) = &args.only {
        rules.0.retain(|rule| means(pattern, rule));
    }
    if rules.0.is_empty() {
        let which = args.only.map_or(String::new(), |pattern| format!(" that matches `{pattern}`"));
        return Err(Failure::new(format!("there is no rule{which} to check")));
    }
    let solver =
        if args.no_solver { None } else { Solver::find(args.solver.as_deref()).map_err(Failure::new)? };
    let mut record = Record::default();
    if let Some(folder) = &args.record {
        if solver.is_none() {
            return Err(Failure::new("--record needs a solver: install z3, or name one with --solver"));
        }
        record = read_record(folder)?;
        rules.0.retain(|rule| rule.rewrite.is_some() && !record.has(rule));
    }
    if solver.is_none() && !args.no_solver {
        output::note(
            "no z3 is on PATH, so the rules are only tested; install it, or name a solver with --solver",
        );
    }

    let mut prover = Prover::new(solver.as_ref());
    (prover.limit, prover.is_brief) = (args.timeout, args.brief);
    let mut verdicts = check(&rules, prover).map_err(Failure::new)?;
    if let Some(folder) = &args.record {
        for (rule, verdict) in &verdicts {
            if verdict.status() == Status::Proved {
                record.add(rule);
            }
        }
        for (name, text) in record.files(&all) {
            output::write(&folder.join(name), text)?;
        }
    }

    let (summary, worst) = (summary(&verdicts), verdicts.iter().map(|(_, verdict)| verdict.status()).max());
    verdicts.retain(|(_, verdict)| !args.quiet || verdict.status() > Status::Tested);
    if args.json {
        output::print_json(&verdicts.iter().map(|(rule, verdict)| entry(rule, verdict)).collect::<Vec<_>>())?;
    } else {
        output::print(report(&mut verdicts) + &summary)?;
    }
    Ok(match worst {
        Some(Status::Refuted) => ExitCode::FAILURE,
        Some(Status::Undecided) => notes::UNDECIDED.into(),
        _ => ExitCode::SUCCESS,
    })
}

/// An empty one if the folder has none yet.
fn read_record(folder: &Path) -> Result<Record, Failure> {
    let path = folder.join(Record::PROVED);
    match fs::read_to_string(&path) {
        Ok(text) => Ok(Record::read(&text)),
        Err(error) if error.kind() == ErrorKind::NotFound && folder.is_dir() => Ok(Record::default()),
        Err(error) => Err(Failure::cannot("read", &path, error)),
    }
}

fn check<'r>(rules: &'r Rules, prover: Prover) -> Result<Vec<(&'r Rule, Verdict)>, SolverError> {
    let progress = ProgressBar::new(rules.0.len() as u64);
    let exercise =
        rules.0.iter().any(|rule| rule.rewrite.is_none()).then(|| hunt::exercise(rules, GENERATED));
    let numbered: Vec<(usize, &Rule)> = rules.0.iter().enumerate().collect();
    let verdicts = parallel::try_map(&numbered, |&(index, rule)| {
        let start = Instant::now();
        let verdict = match &rule.rewrite {
            Some(rewrite) => prover.check(rewrite),
            None => Ok(exercise.as_ref().expect("there is a rule written in Rust").verdict(index)),
        };
        log::debug!("checked {} in {:.3} s", rule.name, start.elapsed().as_secs_f64());
        progress.inc(1);
        verdict.map(|verdict| (rule, verdict))
    });

    progress.finish_and_clear();
    verdicts
}

/// The rules that do not hold come last, where a terminal still shows them.
fn report(verdicts: &mut [(&Rule, Verdict)]) -> String {
    verdicts.sort_by_key(|(_, verdict)| verdict.status().max(Status::Tested));
    let mut text = String::new();
    for (rule, verdict) in verdicts {
        let _ = writeln!(text, "{:9} {}: {}: {verdict}", verdict.status(), place(rule), rule.name);
    }
    text
}

fn summary(verdicts: &[(&Rule, Verdict)]) -> String {
    if verdicts.is_empty() {
        return "no rule is left to check\n".to_owned();
    }
    let mut counts = Vec::new();
    for status in Status::ALL {
        let count = verdicts.iter().filter(|(_, verdict)| verdict.status() == status).count();
        if count > 0 {
            counts.push(format!("{count} {status}"));
        }
    }
    format!("{}: {}\n", counted(verdicts.len(), "rule"), counts.join(", "))
}

fn entry(rule: &Rule, verdict: &Verdict) -> serde_json::Value {
    let counterexample = if let Verdict::Refuted(example) = verdict { Some(example) } else { None };
    json!({
        "name": *rule.name,
        "file": *rule.origin.file,
        "line": rule.origin.line,
        "status": verdict.status(),
        "shown": verdict.to_string(),
        "counterexample": counterexample,
    })
}
