//! `eqopt missed`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use serde_json::json;

use super::batch::{Inputs, spinner};
use super::failure::{Failure, name};
use super::llvm::{LlcChoice, OptChoice};
use super::settings::Settings;
use super::table::counted;
use super::{notes, output};
use crate::lab::llvm::Tool;
use crate::lab::missed::{Findings, Judges, MachineCode, Releases, Reproducer, Shape, find, harvest};
use crate::proof::Effort;
use crate::proof::smt::Solver;

/// A few show that a shape recurs, and keep it on one screen with its code. `--emit` lists more.
const PLACES_SHOWN: usize = 3;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    inputs: Inputs,

    /// Write each shape to this directory, as a report in Markdown and as an @src and @tgt pair for Alive2
    #[arg(long, value_name = "DIR")]
    emit: Option<PathBuf>,

    /// Show at most this many shapes
    #[arg(long, value_name = "N", default_value_t = 10)]
    top: usize,

    #[command(flatten)]
    opt: OptChoice,

    #[command(flatten)]
    tools: LlcChoice,

    #[command(flatten)]
    settings: Settings,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let optimizer = args.settings.optimizer()?;
    let opt = args.opt.find_for_cuts(args.tools.timeout, "missed")?;
    let tool = opt.candidates[0].name();
    let llc = args.tools.find()?;
    if llc.is_none() {
        output::note("no llc is on PATH, so shapes are ranked by IR, and some may be longer in machine code");
    }
    let release =
        |tool: &Tool| tool.release().map_err(|trouble| Failure::new(format!("{} {trouble}", tool.name())));
    let releases = Releases {
        opt: release(&opt.candidates[0])?,
        llc: if let Some(llc) = &llc { release(&llc.tool)? } else { String::new() },
    };
    let solver = Solver::find(None).map_err(Failure::new)?;
    let mut batch = args.inputs.each(&args.settings, |item, module| {
        let (samples, optimized) = harvest(&name(item.path), item.short, module, &optimizer);
        item.remark(&optimized);
        Ok(samples)
    })?;
    let mut samples = Vec::new();
    for done in &mut batch.files {
        samples.append(&mut done.result);
    }
    let spinner = spinner(format!("shrinking the cuts against {tool}"));
    let effort = Effort { solver: solver.as_ref(), ..Effort::default() };
    let findings = find(samples, &optimizer, &Judges { opt: &opt, llc: llc.as_ref(), effort: &effort });
    spinner.finish_and_clear();
    let findings = findings.map_err(|(tool, trouble)| Failure::new(format!("{tool} {trouble}")))?;

    for Reproducer { src, tgt, validation, .. } in &findings.refuted {
        output::tell(format_args!("internal error: this result is {validation}\n{src}{tgt}"));
    }
    if let Some(folder) = &args.emit {
        emit(folder, &findings.shapes, &releases)?;
    }
    if args.inputs.json {
        let Findings { examined, shapes, longer, refuted } = &findings;
        let with_report = |shape: &Shape| {
            let mut value = json!(shape);
            value["markdown"] = shape.markdown(&releases).into();
            value
        };
        let shapes: Vec<_> = shapes.iter().map(with_report).collect();
        output::print_json(&json!({
            "opt": tool, "examined": examined, "shapes": shapes, "longer": longer, "refuted": refuted,
            "failures": batch.failures,
        }))?;
    } else if !batch.files.is_empty() {
        output::print(render(&findings, &tool, args.top))?;
    }
    Ok(if findings.refuted.is_empty() { batch.status() } else { notes::INTERNAL_ERROR.into() })
}

fn emit(folder: &Path, shapes: &[Shape], releases: &Releases) -> Result<(), Failure> {
    std::fs::create_dir_all(folder).map_err(|error| Failure::cannot("create", folder, error))?;
    let file = |rank: usize| folder.join(format!("missed-{rank:03}.ll"));
    let next = file(shapes.len() + 1);
    if next.exists() {
        output::note(format_args!("{} and those after it are from an earlier run", name(&next)));
    }
    for (rank, shape) in (1..).zip(shapes) {
        output::write(&file(rank), shape.pair())?;
        output::write(&file(rank).with_extension("md"), shape.markdown(releases))?;
    }
    Ok(())
}

fn render(findings: &Findings, tool: &str, top: usize) -> String {
    let Findings { examined, shapes, longer, .. } = findings;
    let (values, found) = (counted(*examined, "changed value"), counted(shapes.len(), "shape"));
    let dropped =
        if *longer > 0 { format!(", besides {longer} with longer machine code") } else { String::new() };
    let mut text = format!("Among {values}: {found} that {tool} -O2 misses{dropped}\n");
    for (rank, Shape { frequency, example, places, .. }) in (1..).zip(shapes).take(top) {
        let Reproducer { saving, src, tgt, validation, machine, .. } = example;
        let (saving, frequency) = (counted(*saving, "instruction"), counted(*frequency, "place"));
        text += &format!("\n; {rank}. Saves {saving} at {frequency}; {validation}\n");
        if let Some(MachineCode { llvm, tgt, .. }) = machine {
            text += &format!(
                ";   machine code: from {} to {} instructions, and from {} to {} bytes\n",
                llvm.instructions, tgt.instructions, llvm.bytes, tgt.bytes
            );
        }
        let places = places.iter().take(PLACES_SHOWN);
        text.extend(
            places.map(|place| format!(";   {}\n", place.to_string().replace(char::is_control, " "))),
        );
        text += &format!("{src}{tgt}");
    }
    if shapes.len() > top {
        text += &format!("\n{} more: see --top and --emit\n", shapes.len() - top);
    }
    text
}
