//! `eqopt rules ablate`

use std::cmp::Reverse;
use std::fmt::Display;
use std::process::ExitCode;

use serde::Serialize;
use serde_json::json;

use crate::cli::batch::{Batch, InFile, Inputs};
use crate::cli::failure::Failure;
use crate::cli::llvm::{MachineChoice, cannot_measure};
use crate::cli::output;
use crate::cli::settings::{Settings, means};
use crate::cli::table::{Table, counted};
use crate::lab::Size;
use crate::lab::ablate::{Ablation, Change, Effect, Granularity, Part};
use crate::lab::names::label;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    inputs: Inputs,

    /// What to turn off at a time
    #[arg(long, value_name = "WHAT", value_enum, default_value_t)]
    by: Granularity,

    /// Try only what has a rule that this names, as --disable-rule would
    #[arg(long, value_name = "GLOB")]
    only: Vec<glob::Pattern>,

    /// Optimize whole modules again, which is slower and also shows what is lost across calls
    #[arg(long)]
    whole: bool,

    #[command(flatten)]
    machine: MachineChoice,

    #[command(flatten)]
    settings: Settings,
}

/// The size of one file's result, and an effect for each part.
type FileEffects = (Size, Vec<Effect>);

/// What turning off one part does to all files. A loss is a growth.
#[derive(Default, Serialize)]
struct Loss<'a> {
    name: &'a str,
    rules: usize,
    /// Counts of functions.
    rerun: usize,
    worse: usize,
    better: usize,
    instructions: i128,
    cost: i128,
    #[serde(skip_serializing_if = "Option::is_none")]
    bytes: Option<i128>,
    /// The function that loses the most.
    example: Option<InFile<'a, Change>>,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let (optimizer, llc) = (args.settings.optimizer()?, args.machine.find()?);
    let rules = &optimizer.rules;
    if let Some(idle) = args.only.iter().find(|pattern| !rules.0.iter().any(|rule| means(pattern, rule))) {
        return Err(Failure::no_rule(idle));
    }
    let mut parts = args.by.parts(&rules.0);
    let is_chosen = |&rule: &usize| args.only.iter().any(|pattern| means(pattern, &rules.0[rule]));
    parts.retain(|part| args.only.is_empty() || part.rules.iter().any(is_chosen));

    let batch = args.inputs.each(&args.settings, |item, module| {
        let failure = |trouble| cannot_measure(item.path, trouble);
        let ablation = Ablation::new(module, &optimizer, llc.as_ref()).map_err(failure)?;
        item.remark(&ablation.optimized);
        let mut effects = Vec::new();
        for part in &parts {
            effects.push(if ablation.depends_on(part) {
                let reduced = args.settings.optimizer_with(part.taken_from(rules))?;
                ablation.effect(part, &reduced, args.whole).map_err(failure)?
            } else {
                Effect::default()
            });
        }
        Ok((ablation.size(), effects))
    })?;

    let size: Size = batch.results().map(|&(size, _)| size).sum();
    let mut losses: Vec<_> =
        parts.iter().enumerate().map(|(index, part)| Loss::of(index, part, &batch, llc.is_some())).collect();
    losses.sort_by_key(|loss| Reverse((loss.bytes, loss.cost, loss.instructions, loss.rerun)));
    if args.inputs.json {
        output::print_json(
            &json!({ "by": args.by, "size": size, "losses": losses, "failures": batch.failures }),
        )?;
    } else if !batch.files.is_empty() {
        output::print(render(size, &losses))?;
    }
    Ok(batch.status())
}

impl<'a> Loss<'a> {
    fn of(index: usize, part: &'a Part, batch: &'a Batch<FileEffects>, has_bytes: bool) -> Loss<'a> {
        let mut loss = Loss { name: &part.name, rules: part.rules.len(), ..Loss::default() };
        let (mut with, mut without, mut worst) = (Size::default(), Size::default(), 0);
        for done in &batch.files {
            let effect = &done.result.1[index];
            loss.rerun += effect.rerun;
            for change in &effect.changes {
                (with, without) = (with + change.with, without + change.without);
                loss.worse += usize::from(change.loss() > 0);
                loss.better += usize::from(change.loss() < 0);
                if change.loss() > worst {
                    (worst, loss.example) = (change.loss(), Some(done.example(change)));
                }
            }
        }
        let growth = |of: fn(Size) -> u64| i128::from(of(without)) - i128::from(of(with));
        Loss {
            instructions: growth(|size| size.instructions),
            cost: growth(|size| size.cost),
            bytes: has_bytes.then(|| growth(|size| size.bytes.unwrap_or(0))),
            ..loss
        }
    }
}

fn render(size: Size, losses: &[Loss]) -> String {
    let figure = if size.bytes.is_some() { ">bytes" } else { ">cost" };
    let mut table = Table::new(&[
        "without",
        ">rules",
        ">rerun",
        ">worse",
        ">better",
        ">instructions",
        figure,
        ">share",
        "loses most",
    ]);
    let changing: Vec<_> =
        losses.iter().filter(|loss| loss.worse + loss.better > 0 || loss.instructions != 0).collect();
    for loss in &changing {
        let (lost, of) = loss.bytes.zip(size.bytes).unwrap_or((loss.cost, size.cost));
        let example = match &loss.example {
            Some(example) => format!("{} in {}", label(&example.change.function), example.short),
            None => String::new(),
        };
        let cells: [&dyn Display; _] = [
            &loss.name,
            &loss.rules,
            &loss.rerun,
            &loss.worse,
            &loss.better,
            &format!("{:+}", loss.instructions),
            &format!("{lost:+}"),
            &format!("{:+.2}%", 100.0 * lost as f64 / of.max(1) as f64),
            &example,
        ];
        table.row(&cells);
    }
    let idle = losses.iter().filter(|loss| loss.rerun == 0).count();
    format!(
        "With all rules: {size}\n\n{}{} in all: {} changed a size, {} applied but changed none, {idle} never applied\n",
        if table.is_empty() { String::new() } else { format!("{table}\n") },
        counted(losses.len(), "ablation"),
        changing.len(),
        losses.len() - changing.len() - idle,
    )
}
