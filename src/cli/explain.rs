//! `eqopt explain`

use std::path::PathBuf;
use std::process::ExitCode;

use super::batch::{Done, Inputs};
use super::failure::Failure;
use super::output;
use super::settings::Settings;
use super::table::{Table, counted, side_by_side};
use crate::lab::explain::{Explanation, explain};
use crate::lab::names::label;
use crate::lab::{graph, is_named};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    inputs: Inputs,

    /// The function to explain [default: the only one in the file]
    #[arg(long, value_name = "NAME")]
    function: Option<String>,

    /// Draw the first saturated e-graph for Graphviz, with the chosen nodes filled
    #[arg(long, value_name = "FILE")]
    dot: Option<PathBuf>,

    /// Write that e-graph in extraction-gym's format
    #[arg(long, value_name = "FILE")]
    egraph_json: Option<PathBuf>,

    #[command(flatten)]
    settings: Settings,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let optimizer = args.settings.optimizer()?;
    let batch = args.inputs.each(&args.settings, |item, module| {
        let mut names = module.ir.functions.iter().map(|func| module.name(func.global));
        let is_meant =
            |name: &str| args.function.as_ref().map_or(names.len() == 0, |wanted| is_named(name, wanted));
        if let Some(unread) = module.source.left_alone().iter().find(|unread| is_meant(&unread.name)) {
            let cause =
                format!("@{} has unknown syntax (line {}: {})", unread.name, unread.line, unread.reason);
            return Err(Failure::cannot("explain", item.path, cause));
        }
        let index = match &args.function {
            Some(wanted) => names.position(|name| is_named(name, wanted)),
            None if names.len() == 1 => Some(0),
            None => {
                let cause = format!("it defines {} functions; choose one with --function", names.len());
                return Err(Failure::cannot("explain", item.path, cause));
            }
        };
        Ok(index.map(|index| {
            let (explanation, optimized) = explain(module, index, &optimizer);
            item.remark(&optimized);
            explanation
        }))
    })?;
    let batch = batch.filter_map(|explanation| explanation);
    if let Some(wanted) = &args.function
        && batch.files.is_empty()
        && batch.failures.is_empty()
    {
        return Err(Failure::no_function(wanted));
    }
    if args.dot.is_some() || args.egraph_json.is_some() {
        match &batch.files[..] {
            [] => {}
            [done] => write_graph(&args, &done.result)?,
            _ => {
                return Err(Failure::new(
                    "several inputs define that function; give the one whose e-graph you want",
                ));
            }
        }
    }
    if args.inputs.json {
        output::print_json(&batch)?;
    } else {
        output::print(batch.files.iter().map(render).collect::<Vec<_>>().join("\n"))?;
    }
    Ok(batch.status())
}

fn write_graph(args: &Args, explanation: &Explanation) -> Result<(), Failure> {
    if explanation.graph.is_empty() {
        output::note(format_args!("the e-graph of @{} is empty", explanation.function));
    }
    if let Some(path) = &args.dot {
        output::write(path, graph::dot(&explanation.graph))?;
    }
    if let Some(path) = &args.egraph_json {
        output::write(path, format!("{:#}\n", graph::gym_json(&explanation.graph)))?;
    }
    Ok(())
}

fn render(Done { short, result, .. }: &Done<Explanation>) -> String {
    let Explanation {
        function, input, output, values, searches, not_taken, graph_passes, budgets_hit, ..
    } = result;
    let headings = [format!("input: {}", input.size), format!("output: {}", output.size)];
    let mut text = format!(
        "{} in {short}\n\n{}",
        label(function),
        side_by_side(&headings, &input.text, &[&output.text])
    );
    if input.text == output.text {
        text += "\nNothing changed.\n";
    }
    for value in values {
        text += &format!("\n{}: {}  ->  {}\n", value.value, value.old, value.new);
        for step in &value.steps {
            text += &format!("  {} ({})\n      {}  ->  {}\n", step.rule, step.place, step.from, step.to);
        }
        if value.steps.is_empty() {
            text += "  by no rule: the value is computed already\n";
        }
    }
    for search in searches {
        text += &format!(
            "\nSearch of {} for {}:\n",
            counted(search.instructions, "instruction"),
            search.results.join(", ")
        );
        let mut table = Table::new(&[">  iteration", ">nodes", ">classes", "banned rules"]);
        for (number, iteration) in (1..).zip(&search.iterations) {
            table.row(&[&number, &iteration.nodes, &iteration.classes, &iteration.banned.join(", ")]);
        }
        text += &format!("{table}  {search}\n");
    }
    if !not_taken.is_empty() {
        text += "\nCheaper, but not taken:\n";
    }
    for refused in not_taken {
        text.extend(refused.forms.iter().map(|(value, form)| format!("  {value}: {form}\n")));
        text += &format!("      {}\n", refused.reason);
    }
    if !graph_passes.is_empty() {
        text += "\nGraph passes:\n";
        text.extend(graph_passes.iter().map(|step| format!("  {}: {}\n", step.step, step.description)));
    }
    if !budgets_hit.is_empty() {
        text += &format!("\nBudgets hit: {}\n", budgets_hit.join(", "));
    }
    text
}
