//! `eqopt rules trial`

use std::path::PathBuf;
use std::process::ExitCode;

use serde::Serialize;
use serde_json::json;

use crate::Rules;
use crate::cli::batch::{Batch, InFile, Inputs};
use crate::cli::failure::{Failure, name};
use crate::cli::llvm::{MachineChoice, cannot_measure};
use crate::cli::rule_files::add_files;
use crate::cli::settings::Settings;
use crate::cli::table::{Table, change, counted, side_by_side};
use crate::cli::{notes, output};
use crate::egraph::RuleRecord;
use crate::lab::machine::Llc;
use crate::lab::names::label;
use crate::lab::place;
use crate::lab::trial::{Change, FileTrial, Trial, Workload};
use crate::parallel;
use crate::proof::rules::{Prover, Status};
use crate::proof::smt::Solver;
use crate::rules::Rule;

/// An example is shown only if it is at most this many lines long, which is about one screen.
const EXAMPLE_LINES: usize = 60;

#[derive(clap::Args)]
pub struct Args {
    /// The rules to try: a file, or a directory of .rules files
    #[arg(value_name = "NEW.rules")]
    new: PathBuf,

    #[command(flatten)]
    inputs: Inputs,

    /// The SMT-LIB solver that proves them [default: z3, if it is on PATH]
    #[arg(long, value_name = "COMMAND")]
    solver: Option<String>,

    #[command(flatten)]
    machine: MachineChoice,

    #[command(flatten)]
    settings: Settings,
}

#[derive(Serialize)]
struct RuleReport<'a> {
    name: String,
    place: String,
    status: Status,
    /// What exactly was shown, or the counterexample.
    proof: String,
    /// Absent for a rule that is refuted, and so was not tried.
    #[serde(flatten)]
    effect: Option<RuleEffect<'a>>,
}

#[derive(Serialize)]
struct RuleEffect<'a> {
    matched: usize,
    applied: usize,
    used: usize,
    /// `pattern` or `condition`, if the rule never applied.
    failed_at: Option<&'static str>,
    helped: Functions<'a>,
    hurt: Functions<'a>,
}

/// Some of the functions in which a rule applied.
#[derive(Serialize)]
struct Functions<'a> {
    count: usize,
    cost_change: i128,
    #[serde(skip_serializing_if = "Option::is_none")]
    bytes_change: Option<i128>,
    /// The smallest of them, since that is the easiest to read.
    example: Option<InFile<'a, Change>>,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let llc = args.machine.find()?;
    let old = args.settings.rules.load()?;
    let mut all = old.clone();
    add_files(&mut all, std::slice::from_ref(&args.new), false)?;
    let new = all.0.split_off(old.0.len());
    if new.is_empty() {
        return Err(Failure::new(format!("{} holds no rule", name(&args.new))));
    }
    let solver = Solver::find(args.solver.as_deref()).map_err(Failure::new)?;
    let prover = Prover::new(solver.as_ref());
    let mut reports = parallel::try_map(&new, |rule| prove(rule, prover))?;

    let is_tried = |report: &RuleReport| args.settings.rules.admits(report.status);
    for (rule, report) in new.into_iter().zip(&reports) {
        if is_tried(report) {
            all.0.push(rule);
        }
    }
    let batch =
        if all.0.len() > old.0.len() { try_out(&args, old, all, llc.as_ref())? } else { Batch::default() };
    if !batch.files.is_empty() {
        for (index, report) in reports.iter_mut().filter(|report| is_tried(report)).enumerate() {
            report.effect = Some(RuleEffect::of(index, &batch));
        }
    }

    let without: Workload = batch.results().map(FileTrial::baseline).sum();
    let with: Workload = batch.results().map(|outcome| outcome.total).sum();
    if args.inputs.json {
        output::print_json(
            &json!({ "rules": reports, "without": without, "with": with, "failures": batch.failures }),
        )?;
    } else {
        let mut parts: Vec<String> = reports.iter().map(render).collect();
        if !batch.files.is_empty() {
            parts.push(totals(without, with).to_string());
        }
        output::print(parts.join("\n"))?;
    }
    Ok(match reports.iter().map(|report| report.status).max() {
        Some(Status::Refuted) => ExitCode::FAILURE,
        Some(Status::Undecided) if batch.status() == ExitCode::SUCCESS => notes::UNDECIDED.into(),
        _ => batch.status(),
    })
}

fn prove<'a>(rule: &Rule, prover: Prover) -> Result<RuleReport<'a>, Failure> {
    let (status, proof) = match &rule.rewrite {
        Some(rewrite) => {
            let verdict = prover.check(rewrite).map_err(Failure::new)?;
            (verdict.status(), verdict.to_string())
        }
        None => (Status::Tested, "written in Rust".into()),
    };
    Ok(RuleReport { name: rule.name.to_string(), place: place(rule), status, proof, effect: None })
}

fn try_out(args: &Args, old: Rules, all: Rules, llc: Option<&Llc>) -> Result<Batch<FileTrial>, Failure> {
    let (baseline, candidate) = (args.settings.optimizer_with(old)?, args.settings.optimizer_with(all)?);
    args.inputs.each(&args.settings, |item, module| {
        let trial = Trial { baseline: &baseline, candidate: &candidate, llc };
        let (outcome, optimized) = trial.run(module).map_err(|trouble| cannot_measure(item.path, trouble))?;
        item.remark(&optimized);
        Ok(outcome)
    })
}

impl<'a> RuleEffect<'a> {
    /// Of the rule at `index` among those that were tried.
    fn of(index: usize, batch: &'a Batch<FileTrial>) -> RuleEffect<'a> {
        let mut record = RuleRecord::default();
        batch.results().for_each(|outcome| record += outcome.records[index]);
        let RuleRecord { matched, applied, used, .. } = record;
        let has_bytes = batch.results().any(|outcome| outcome.total.size.bytes.is_some());
        let [mut helped, mut hurt] = [Functions::none(has_bytes), Functions::none(has_bytes)];
        for done in &batch.files {
            for change in done.result.changes.iter().filter(|change| change.rules.contains(&index)) {
                match change.growth() {
                    ..0 => helped.add(done.example(change)),
                    0 => {}
                    1.. => hurt.add(done.example(change)),
                }
            }
        }
        let failed_at = (applied == 0).then_some(if matched == 0 { "pattern" } else { "condition" });
        RuleEffect { matched, applied, used, failed_at, helped, hurt }
    }
}

impl<'a> Functions<'a> {
    fn none(has_bytes: bool) -> Functions<'a> {
        Functions { count: 0, cost_change: 0, bytes_change: has_bytes.then_some(0), example: None }
    }

    fn add(&mut self, new: InFile<'a, Change>) {
        self.count += 1;
        self.cost_change += new.change.cost();
        if let Some(bytes) = &mut self.bytes_change {
            *bytes += new.change.growth();
        }
        let length = |example: &InFile<Change>| example.change.without.size.instructions;
        if self.example.as_ref().is_none_or(|old| length(&new) < length(old)) {
            self.example = Some(new);
        }
    }
}

fn render(RuleReport { name, place, status, proof, effect }: &RuleReport) -> String {
    let mut text = format!("{name} ({place}): {status}\n  {}\n", proof.replace('\n', "\n  "));
    let Some(RuleEffect { matched, applied, used, helped, hurt, .. }) = effect else { return text };
    let times = |count| counted(count, "time");
    if *matched == 0 {
        return text + "  never applied: its pattern matched nothing\n";
    }
    if *applied == 0 {
        return text
            + &format!(
                "  never applied: its pattern matched {}, but its condition failed\n",
                times(*matched)
            );
    }
    text += &format!(
        "  matched {}, applied {}, in the result {}\n",
        times(*matched),
        times(*applied),
        times(*used)
    );
    for (verb, Functions { count, cost_change, bytes_change, example }) in
        [("helped", helped), ("hurt", hurt)]
    {
        text += &format!("  {verb} {}", counted(*count, "function"));
        if let Some(InFile { short, change, .. }) = example {
            let bytes = bytes_change.map(|bytes| format!("bytes {bytes:+}, ")).unwrap_or_default();
            text +=
                &format!(" ({bytes}cost {cost_change:+}), such as {} in {short}", label(&change.function));
            text.extend(listing(change).lines().map(|line| format!("\n    {line}")));
        }
        text += "\n";
    }
    text
}

fn listing(change: &Change) -> String {
    let Some([without, with]) = &change.texts else { return String::new() };
    let headings = [format!("without: {}", change.without.size), format!("with: {}", change.with.size)];
    if without.lines().count() > EXAMPLE_LINES {
        return format!("{}; `eqopt explain` shows it", headings.join("; "));
    }
    side_by_side(&headings, without, &[with])
}

fn totals(without: Workload, with: Workload) -> Table {
    let mut table = Table::new(&["", ">without", ">with", ">change"]);
    let figures = |load: Workload| {
        [
            ("instructions", Some(load.size.instructions)),
            ("cost", Some(load.size.cost)),
            ("bytes of machine code", load.size.bytes),
            ("e-graph nodes", Some(load.nodes)),
            ("functions at a budget", Some(load.budgets_hit)),
            ("ms in passes", Some(load.ms.0.round() as u64)),
        ]
    };
    for ((title, old), (_, new)) in figures(without).into_iter().zip(figures(with)) {
        if let Some((old, new)) = old.zip(new) {
            table.row(&[&title, &old, &new, &change(old, new)]);
        }
    }
    table
}
