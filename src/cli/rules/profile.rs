//! `eqopt rules profile`

use std::process::ExitCode;

use serde_json::json;

use crate::cli::batch::Inputs;
use crate::cli::failure::Failure;
use crate::cli::output;
use crate::cli::settings::Settings;
use crate::cli::table::{Table, counted};
use crate::lab::profile::{Character, RuleProfile, profile, summarize};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    inputs: Inputs,

    #[command(flatten)]
    settings: Settings,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let optimizer = args.settings.optimizer()?;
    let batch = args.inputs.each(&args.settings, |item, module| {
        let (profile, optimized) = profile(module, &optimizer);
        item.remark(&optimized);
        Ok(profile)
    })?;
    let rules = summarize(&batch.results().collect::<Vec<_>>(), &optimizer);
    if args.inputs.json {
        output::print_json(&json!({ "rules": rules, "failures": batch.failures }))?;
    } else if !batch.files.is_empty() {
        output::print(render(&rules))?;
    }
    Ok(batch.status())
}

fn render(rules: &[RuleProfile]) -> String {
    let mut table = Table::new(&["rule", ">matched", ">applied", ">used", ">search ms", "remark"]);
    for rule in rules {
        let remark = match rule.character {
            Character::Explosive => {
                format!("explosive: led {} to a budget", counted(rule.explosions, "function"))
            }
            Character::Used => String::new(),
            Character::Unused => "unused".into(),
            Character::Idle => "idle".into(),
        };
        table.row(&[&rule.name, &rule.matched, &rule.applied, &rule.used, &rule.search_ms, &remark]);
    }
    let count = |character| rules.iter().filter(|rule| rule.character == character).count();
    format!(
        "{table}\n{}: {} used, {} explosive, {} unused (applied, but in no result), {} idle (never applied)\n",
        counted(rules.len(), "rule"),
        count(Character::Used),
        count(Character::Explosive),
        count(Character::Unused),
        count(Character::Idle),
    )
}
