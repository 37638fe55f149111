//! `eqopt compare`

use std::borrow::Cow;
use std::cmp::Reverse;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use serde_json::json;

use super::batch::{Batch, Done, Inputs};
use super::failure::{Failure, name};
use super::llvm::{MachineChoice, OptChoice, cannot_measure};
use super::settings::Settings;
use super::table::{Table, change, columns, counted, side_by_side};
use super::{input, output};
use crate::Module;
use crate::lab::compare::{FileComparison, FunctionComparison, Reference, Shown, Totals, Verdict, compare};
use crate::lab::listing::Listing;
use crate::lab::llvm::ToolError;
use crate::lab::names::label;
use crate::lab::opt::{Opt, without_optnone};
use crate::lab::page::page;
use crate::lab::{Size, is_named};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    inputs: Inputs,

    /// `classical`, `peer`, `input`, `O2`, `O3`, a list of opt's passes, or a file that holds the result for the one input
    #[arg(long, value_name = "WHAT", default_value = "classical")]
    against: String,

    #[command(flatten)]
    opt: OptChoice,

    #[command(flatten)]
    machine: MachineChoice,

    /// Show the input and both results for this function, side by side
    #[arg(long, value_name = "NAME", conflicts_with = "html")]
    function: Option<String>,

    /// List at most this many losses, wins and ties
    #[arg(long, value_name = "N", default_value_t = 10)]
    top: usize,

    /// Also write the report as a self-contained web page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,

    #[command(flatten)]
    settings: Settings,
}

/// The figure that stands beside the instructions in a table.
#[derive(Clone, Copy)]
struct Figure {
    /// For LLVM's column and eqopt's.
    headings: [&'static str; 2],
    gap: &'static str,
    of: fn(Size) -> Option<u64>,
}

const COST: Figure =
    Figure { headings: [">LLVM cost", ">eqopt cost"], gap: ">gap", of: |size| Some(size.cost) };
const BYTES: Figure =
    Figure { headings: [">LLVM bytes", ">eqopt bytes"], gap: ">gap in bytes", of: |size| size.bytes };

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let optimizer = args.settings.optimizer()?;
    let (saved, is_input) = (args.inputs.saved_result(&args.against)?, args.against == "input");
    let opt =
        if saved.is_some() || is_input { None } else { Some(args.opt.find(args.machine.tools.timeout)?) };
    let llc = args.machine.find()?;
    let shown = match (&args.function, &args.html) {
        (Some(name), _) => Shown::Named(name),
        (None, Some(_)) => Shown::All,
        (None, None) => Shown::None,
    };

    let mut batch = args.inputs.each(&args.settings, |item, module| {
        let reference = match (&opt, saved) {
            (Some(opt), _) => run_opt(opt, &args.against, &module, optimizer.ignore_optnone)
                .map_err(|cause| Failure::cannot("compare", item.path, cause))?,
            (None, Some(saved)) => {
                Reference { name: name(saved), result: Ok(input::module(saved, None)?), time: None }
            }
            (None, None) => {
                Reference { name: args.against.clone(), result: Ok(module.original()), time: None }
            }
        };
        let (comparison, optimized) = compare(&module, reference, &optimizer, llc.as_ref(), shown)
            .map_err(|trouble| cannot_measure(item.path, trouble))?;
        let functions = &comparison.functions;
        if let Some(saved) = saved
            && !functions.is_empty()
            && functions.iter().all(|function| function.llvm.is_none())
        {
            let cause = format!("{} defines none of its functions", name(saved));
            return Err(Failure::cannot("compare", item.path, cause));
        }
        item.remark(&optimized);
        Ok(comparison)
    })?;

    if let Some(path) = &args.html {
        write_page(path, &args.against, &mut batch)?;
    }
    if let Some(wanted) = &args.function {
        for done in &mut batch.files {
            done.result.functions.retain(|function| is_named(&function.name, wanted));
        }
        if !batch.files.is_empty() && batch.results().all(|comparison| comparison.functions.is_empty()) {
            return Err(Failure::no_function(wanted));
        }
    }
    let totals = Totals::sum(&batch.results().collect::<Vec<_>>());
    if args.inputs.json {
        let Batch { files, failures, .. } = &batch;
        output::print_json(
            &json!({ "against": args.against, "totals": totals, "files": files, "failures": failures }),
        )?;
    } else if args.function.is_some() {
        output::print(batch.files.iter().map(listings).collect::<String>())?;
    } else if !batch.files.is_empty() {
        output::print(summary(&args, &batch.files, totals, if llc.is_some() { BYTES } else { COST }))?;
    }
    Ok(batch.status())
}

/// The details are for the page alone, so they are then dropped from `batch`.
fn write_page(path: &Path, against: &str, batch: &mut Batch<FileComparison>) -> Result<(), Failure> {
    let files: Vec<_> = batch.files.iter().map(|done| (&*done.short, &done.result)).collect();
    let failures: Vec<_> = batch.failures.iter().map(|failed| failed.error.clone()).collect();
    output::write(path, page(against, &files, &failures).map_err(Failure::new)?)?;
    for done in &mut batch.files {
        done.result.functions.iter_mut().for_each(|function| function.detail = None);
    }
    Ok(())
}

/// A crash or a hang is a result. Input or passes that `opt` refuses are not.
fn run_opt(opt: &Opt, pipeline: &str, module: &Module, ignore_optnone: bool) -> Result<Reference, String> {
    let text = module.source.text();
    let text = if ignore_optnone { without_optnone(text).into() } else { Cow::from(text) };
    let (tool, outcome) = opt.run(pipeline, &text);
    let name = tool.name();
    match outcome {
        Ok(run) => {
            let result =
                Module::read(run.output).map_err(|error| format!("in the output of {name}, {error}"))?;
            Ok(Reference { name, result: Ok(result), time: Some(run.time.into()) })
        }
        Err(trouble @ (ToolError::Crashed(..) | ToolError::TimedOut(_))) => {
            Ok(Reference { name, result: Err(trouble.to_string()), time: None })
        }
        Err(trouble) => Err(format!("{name} {trouble}")),
    }
}

fn summary(args: &Args, files: &[Done<FileComparison>], totals: Totals, figure: Figure) -> String {
    let mut references: Vec<&str> = files.iter().map(|done| &*done.result.reference).collect();
    references.sort_unstable();
    references.dedup();
    references.retain(|&reference| reference != args.against);
    let by = if references.is_empty() { String::new() } else { format!(" ({})", references.join(", ")) };
    let mut text = format!("eqopt against {}{by}\n\n{}", args.against, file_table(files, totals, figure));
    for done in files {
        text += &trouble(done);
    }
    if let Some(llvm) = totals.llvm.filter(|llvm| llvm.instructions > 0) {
        let bytes = llvm
            .bytes
            .zip(totals.eqopt.bytes)
            .map(|(old, new)| format!(", machine code {}", change(old, new)));
        text += &format!(
            "\nCompared with LLVM's result: instructions {}, cost {}{}\n",
            change(llvm.instructions, totals.eqopt.instructions),
            change(llvm.cost, totals.eqopt.cost),
            bytes.unwrap_or_default()
        );
        text += &removed(files);
    }
    let groups = [
        (Some(Verdict::Loss), "Losses"),
        (Some(Verdict::Win), "Wins"),
        (Some(Verdict::Tie), "Ties"),
        (None, "Not in LLVM's result"),
    ];
    for (verdict, title) in groups {
        let mut group = Vec::new();
        for done in files {
            for function in done.result.functions.iter().filter(|function| function.verdict == verdict) {
                group.push((&*done.short, function));
            }
        }
        group.sort_by_key(|(_, function)| {
            Reverse((function.gap().map(i64::abs), function.input.instructions))
        });
        if !group.is_empty() || verdict.is_some() && totals.llvm.is_some() {
            let cut = if group.len() > args.top { format!(", {} shown", args.top) } else { String::new() };
            text += &format!("\n{title}: {}{cut}\n", counted(group.len(), "function"));
        }
        group.truncate(args.top);
        if !group.is_empty() {
            text += &function_table(&group, files.len() > 1, figure).to_string();
        }
    }
    text
}

/// A warning if LLVM removed functions, since the verdicts on the others then flatter eqopt.
fn removed(files: &[Done<FileComparison>]) -> String {
    let (mut count, mut kept) = (0, 0);
    for done in files.iter().filter(|done| done.result.trouble.is_none()) {
        for function in done.result.functions.iter().filter(|function| function.llvm.is_none()) {
            count += 1;
            kept += function.eqopt.instructions as usize;
        }
    }
    if count == 0 {
        return String::new();
    }
    format!(
        "LLVM removed {}, in which eqopt keeps {}. A win may be a caller that LLVM inlined into.\n",
        counted(count, "function"),
        counted(kept, "instruction")
    )
}

fn file_table(files: &[Done<FileComparison>], totals: Totals, figure: Figure) -> Table {
    let mut table = Table::new(&[
        ">input",
        ">LLVM",
        ">eqopt",
        figure.headings[0],
        figure.headings[1],
        ">LLVM ms",
        ">eqopt ms",
        ">losses",
        ">wins",
        ">ties",
        "file",
    ]);
    let mut add_row = |file: &str, totals: Totals| {
        table.row(&[
            &totals.input.instructions,
            &or_dash(totals.llvm.map(|size| size.instructions)),
            &totals.eqopt.instructions,
            &or_dash(totals.llvm.and_then(figure.of)),
            &or_dash((figure.of)(totals.eqopt)),
            &or_dash(totals.llvm_ms),
            &totals.eqopt_ms,
            &totals.losses,
            &totals.wins,
            &totals.ties,
            &file,
        ]);
    };
    for done in files {
        add_row(&done.short, done.result.totals);
    }
    if files.len() > 1 {
        add_row("total", totals);
    }
    table
}

fn function_table(functions: &[(&str, &FunctionComparison)], name_files: bool, figure: Figure) -> Table {
    let mut table = Table::new(&[
        ">input",
        ">LLVM",
        ">eqopt",
        figure.gap,
        figure.headings[0],
        figure.headings[1],
        ">eqopt ms",
        "function",
    ]);
    for (file, function) in functions {
        table.row(&[
            &function.input.instructions,
            &or_dash(function.llvm.map(|size| size.instructions)),
            &function.eqopt.instructions,
            &or_dash(function.gap().map(|gap| format!("{gap:+}"))),
            &or_dash(function.llvm.and_then(figure.of)),
            &or_dash((figure.of)(function.eqopt)),
            &function.eqopt_ms,
            &if name_files { format!("{} in {file}", label(&function.name)) } else { label(&function.name) },
        ]);
    }
    table
}

fn listings(done: &Done<FileComparison>) -> String {
    let mut text = trouble(done);
    for function in &done.result.functions {
        let Some(detail) = &function.detail else { continue };
        let llvm = function.llvm.map_or("no result".into(), |size| size.to_string());
        let headings = [
            format!("input: {}", function.input),
            format!("{}: {llvm}", done.result.reference),
            format!("eqopt: {}", function.eqopt),
        ];
        let listing = side_by_side(&headings, &detail.input, &[&detail.llvm, &detail.eqopt]);
        text += &format!("{} in {}\n\n{listing}\n", label(&function.name), done.short);
        if let Some([theirs, ours]) = &detail.assembly {
            text += &format!("{}\n", columns(&headings[1..], Listing::of_assembly(theirs, ours)));
        }
        let rules: Vec<_> = detail.rules.iter().map(|(name, count)| format!("{name} ({count})")).collect();
        if !rules.is_empty() {
            text += &format!("eqopt used: {}\n", rules.join(", "));
        }
    }
    text
}

fn trouble(Done { file, result, .. }: &Done<FileComparison>) -> String {
    match &result.trouble {
        Some(trouble) => format!("{file}: {} {trouble}\n", result.reference),
        None => String::new(),
    }
}

fn or_dash(value: Option<impl Display>) -> String {
    value.map_or("-".into(), |value| value.to_string())
}
