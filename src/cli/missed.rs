//! `eqopt missed`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use serde_json::json;

use super::batch::{Inputs, spinner};
use super::failure::{Failure, name};
use super::llvm::OptChoice;
use super::settings::Settings;
use super::table::counted;
use super::{notes, output};
use crate::lab::missed::{Example, Findings, Shape, find, harvest};
use crate::proof::Effort;
use crate::proof::smt::Solver;

/// From this version on, `opt` reads calls of intrinsics that are not declared.
const OLDEST_OPT: u32 = 19;
const PLACES_SHOWN: usize = 3;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    inputs: Inputs,

    /// Write each shape to this directory, as an @src and @tgt pair for Alive2
    #[arg(long, value_name = "DIR")]
    emit: Option<PathBuf>,

    /// Show at most this many shapes
    #[arg(long, value_name = "N", default_value_t = 10)]
    top: usize,

    #[command(flatten)]
    opt: OptChoice,

    #[command(flatten)]
    settings: Settings,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let optimizer = args.settings.optimizer()?;
    let mut opt = args.opt.find()?;
    opt.candidates.truncate(1);
    let (tool, version) = (opt.candidates[0].name(), opt.candidates[0].version);
    if version < OLDEST_OPT {
        return Err(Failure::new(format!(
            "{tool} is from LLVM {version}; `missed` needs LLVM {OLDEST_OPT} or later"
        )));
    }
    let solver = Solver::find(None).map_err(Failure::new)?;
    let mut batch = args.inputs.each(&args.settings, |item, module| {
        let (samples, optimized) = harvest(&name(item.path), module, &optimizer);
        item.remark(&optimized);
        Ok(samples)
    })?;
    let samples = batch.files.iter_mut().flat_map(|done| std::mem::take(&mut done.result)).collect();
    let spinner = spinner(format!("shrinking the cuts against {tool}"));
    let findings = find(samples, &optimizer, &opt, &Effort { solver: solver.as_ref(), ..Effort::default() });
    spinner.finish_and_clear();
    let findings = findings.map_err(|trouble| Failure::new(format!("{tool} {trouble}")))?;

    for Example { src, tgt, validation, .. } in &findings.refuted {
        output::tell(format_args!("internal error: this result is {validation}\n{src}{tgt}"));
    }
    if let Some(folder) = &args.emit {
        emit(folder, &findings.shapes)?;
    }
    if args.inputs.json {
        let Findings { examined, shapes, refuted } = &findings;
        output::print_json(&json!({
            "opt": tool, "examined": examined, "shapes": shapes, "refuted": refuted, "failures": batch.failures,
        }))?;
    } else if !batch.files.is_empty() {
        output::print(render(&findings, &tool, args.top))?;
    }
    Ok(if findings.refuted.is_empty() { batch.status() } else { notes::INTERNAL_ERROR.into() })
}

fn emit(folder: &Path, shapes: &[Shape]) -> Result<(), Failure> {
    std::fs::create_dir_all(folder).map_err(|error| Failure::cannot("create", folder, error))?;
    let file = |rank: usize| folder.join(format!("missed-{rank:03}.ll"));
    let next = file(shapes.len() + 1);
    if next.exists() {
        output::note(format_args!("{} and those after it are from an earlier run", name(&next)));
    }
    (1..).zip(shapes).try_for_each(|(rank, shape)| output::write(&file(rank), shape.pair()))
}

fn render(findings: &Findings, tool: &str, top: usize) -> String {
    let Findings { examined, shapes, .. } = findings;
    let (values, found) = (counted(*examined, "changed value"), counted(shapes.len(), "shape"));
    let mut text = format!("Among {values}: {found} that {tool} -O2 misses\n");
    for (rank, Shape { frequency, example, places, .. }) in (1..).zip(shapes).take(top) {
        let Example { saving, src, tgt, validation, .. } = example;
        let (saving, frequency) = (counted(*saving, "instruction"), counted(*frequency, "place"));
        text += &format!("\n; {rank}. Saves {saving} at {frequency}; {validation}\n");
        text.extend(places.iter().take(PLACES_SHOWN).map(|place| format!(";   {place}\n")));
        text += &format!("{src}{tgt}");
    }
    if shapes.len() > top {
        text += &format!("\n{} more: see --top and --emit\n", shapes.len() - top);
    }
    text
}
