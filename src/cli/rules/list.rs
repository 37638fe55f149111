//! `eqopt rules list`

use std::process::ExitCode;

use serde_json::json;

use crate::cli::failure::Failure;
use crate::cli::output;
use crate::cli::settings::{RuleChoice, means};
use crate::cli::table::Table;
use crate::lab::place;
use crate::rules::{Kind, Rule};

#[derive(clap::Args)]
pub struct Args {
    /// Show only the rules whose names match, such as 'udiv-*'
    #[arg(value_name = "GLOB")]
    pattern: Option<glob::Pattern>,

    /// Print the list as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    rules: RuleChoice,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let mut rules = args.rules.load()?;
    if let Some(pattern) = &args.pattern {
        rules.0.retain(|rule| means(pattern, rule));
        if rules.0.is_empty() {
            return Err(Failure::new(format!("no rule matches `{pattern}`")));
        }
    }
    if args.json {
        output::print_json(&rules.0.iter().map(entry).collect::<Vec<_>>())?;
    } else {
        let mut table = Table::new(&["rule", "kind", "proved", "place", "groups"]);
        for rule in &rules.0 {
            let proved = if rule.is_proved { "yes" } else { "no" };
            table.row(&[&rule.name, &kind(rule), &proved, &place(rule), &rule.groups.join(" ")]);
        }
        output::print(table)?;
    }
    Ok(ExitCode::SUCCESS)
}

fn entry(rule: &Rule) -> serde_json::Value {
    let groups: Vec<&str> = rule.groups.iter().map(|group| group.as_str()).collect();
    json!({
        "name": *rule.name,
        "kind": kind(rule),
        "proved": rule.is_proved,
        "file": *rule.origin.file,
        "line": rule.origin.line,
        "groups": groups,
    })
}

fn kind(rule: &Rule) -> &'static str {
    match rule.rewrite.as_ref().map(|rewrite| rewrite.kind) {
        Some(Kind::Identity) => "identity",
        Some(Kind::Refinement) => "refinement",
        None => "native",
    }
}
