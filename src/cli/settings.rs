//! The options that say how to optimize, which the main command and the laboratory share.

use std::path::{Path, PathBuf};

use clap::builder::RangedU64ValueParser;

use super::failure::{Failure, name};
use super::rule_files::add_files;
use super::table::counted;
use super::{input, output};
use crate::cost::Goal;
use crate::egraph::{Extractor, Level};
use crate::ir::Work;
use crate::pipeline::{PASSES, Schedule};
use crate::proof::rules::Status;
use crate::rules::{Rule, built_in_groups};
use crate::{Costs, Optimizer, Options, Rules};

#[derive(clap::Args)]
pub struct Settings {
    #[arg(short, long, value_name = "LIST", help = passes_help(), help_heading = "Optimization")]
    passes: Option<Schedule>,

    /// How hard to search
    #[arg(short = 'O', value_name = "LEVEL", value_enum, default_value_t, help_heading = "Optimization")]
    level: Level,

    /// How to choose among the forms of a region
    #[arg(long, value_name = "EXTRACTOR", value_enum, default_value_t, help_heading = "Optimization")]
    extract: Extractor,

    /// What to make small: `size`, `speed`, `both`, or a file with a table of costs [default: both]
    #[arg(long, value_name = "MODEL", help_heading = "Optimization")]
    cost: Option<PathBuf>,

    /// Optimize functions marked `optnone` too, as are all that clang gives without -O
    #[arg(long, help_heading = "Optimization")]
    ignore_optnone: bool,

    /// Optimize only the functions whose names match, such as 'lua*'
    #[arg(long, value_name = "GLOB", help_heading = "Optimization")]
    only_function: Vec<glob::Pattern>,

    /// Compare each cached answer of an analysis with a fresh one, which is slow
    #[arg(long, help_heading = "Optimization")]
    check_analyses: bool,

    /// Allow the syntax of LLVM N in the output [default: only what the input shows]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(14..=22), help_heading = "Optimization")]
    pub llvm: Option<u32>,

    #[command(flatten)]
    pub rules: RuleChoice,

    /// E-graph nodes for each instruction [default: 12, or 60 at -O3]
    #[arg(long, value_name = "N", value_parser = budget(), help_heading = "Budgets")]
    max_nodes: Option<usize>,

    /// Matches of rules for each instruction [default: 80, or 400 at -O3]
    #[arg(long, value_name = "N", value_parser = budget(), help_heading = "Budgets")]
    max_matches: Option<usize>,

    /// Times that one pass may change one function
    #[arg(long, value_name = "N", default_value_t = Optimizer::ROUNDS, value_parser = budget(), help_heading = "Budgets")]
    max_rounds: usize,

    /// Steps of the passes' walks for each value and operand of a function
    #[arg(long, value_name = "N", default_value_t = Work::PER_VALUE, value_parser = budget(), help_heading = "Budgets")]
    max_work: usize,
}

#[derive(clap::Args)]
pub struct RuleChoice {
    /// Add the rules of this file, or of the .rules files in this directory
    #[arg(long = "rules", value_name = "FILE_OR_DIR", help_heading = "Rules")]
    added: Vec<PathBuf>,

    /// Start from no rules instead of the built-in ones
    #[arg(long, help_heading = "Rules")]
    no_default_rules: bool,

    /// Turn off the rules and groups whose names match, such as 'udiv-*', or the rules of a file, such as 'shifts'
    #[arg(long, value_name = "GLOB", help_heading = "Rules")]
    disable_rule: Vec<glob::Pattern>,

    /// Use just constant folding and the rules that are proved at 32 bits
    #[arg(long, help_heading = "Rules")]
    proved_only: bool,

    /// Use added rules without first proving or testing that they hold
    #[arg(long, help_heading = "Rules")]
    unchecked: bool,
}

fn passes_help() -> String {
    let names: Vec<_> = PASSES.iter().map(|pass| pass.name).collect();
    format!("Run these passes, separated by commas: {}, verify, default, repeat(LIST)", names.join(", "))
}

fn budget() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=1_000_000)
}

impl Settings {
    pub fn optimizer(&self) -> Result<Optimizer, Failure> {
        self.optimizer_with(self.rules.load()?)
    }

    pub fn optimizer_with(&self, rules: Rules) -> Result<Optimizer, Failure> {
        let options = Options {
            passes: self.passes.clone().unwrap_or_default(),
            level: self.level,
            extractor: self.extract,
            max_nodes: self.max_nodes,
            max_matches: self.max_matches,
            max_rounds: self.max_rounds,
            max_work: self.max_work,
            ignore_optnone: self.ignore_optnone,
            only_functions: self.only_function.clone(),
        };
        let mut optimizer = Optimizer::with_options(rules, self.costs()?, options);
        optimizer.checks_analyses |= self.check_analyses;
        Ok(optimizer)
    }

    /// The files and directories that may be read.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.rules.added.iter().chain(&self.cost)
    }

    /// Whether the user chose rules or budgets, and so wants to hear when a budget runs out.
    pub fn is_experiment(&self) -> bool {
        !self.rules.added.is_empty()
            || (self.max_nodes, self.max_matches) != (None, None)
            || (self.max_rounds, self.max_work) != (Optimizer::ROUNDS, Work::PER_VALUE)
    }

    fn costs(&self) -> Result<Costs, Failure> {
        match self.cost.as_deref() {
            None => Ok(Costs::default()),
            Some(word) if word == Path::new("both") => Ok(Costs::default().aiming_at(Goal::Both)),
            Some(word) if word == Path::new("size") => Ok(Costs::size()),
            Some(word) if word == Path::new("speed") => Ok(Costs::speed()),
            Some(path) if !path.exists() => Err(Failure::new(format!(
                "--cost takes `size`, `speed`, `both` or a file, and there is no file {}",
                name(path)
            ))),
            Some(path) => Costs::read(&input::text(path)?).map_err(|error| Failure::in_file(path, error)),
        }
    }
}

impl RuleChoice {
    pub fn load(&self) -> Result<Rules, Failure> {
        let mut rules = if self.no_default_rules { Rules::none() } else { Rules::built_in() };
        let mut idle: Vec<_> = self.disable_rule.iter().collect();
        let mut is_disabled = |rule: &Rule| {
            idle.retain(|pattern| !means(pattern, rule));
            self.disable_rule.iter().any(|pattern| means(pattern, rule))
        };
        // Turning off a built-in rule makes room for another version of it.
        rules.0.retain(|rule| !is_disabled(rule));
        add_files(&mut rules, &self.added, !self.unchecked)?;
        rules.0.retain(|rule| !is_disabled(rule));
        idle.retain(|pattern| !built_in_groups().iter().any(|group| pattern.matches(group)));
        if let Some(pattern) = idle.first() {
            return Err(Failure::no_rule(pattern));
        }
        if self.proved_only {
            self.note_left_out(&rules);
            rules.keep_proved();
        }
        Ok(rules)
    }

    /// Whether an added rule with this verdict is used.
    pub fn admits(&self, status: Status) -> bool {
        if self.proved_only { status == Status::Proved } else { status != Status::Refuted || self.unchecked }
    }

    fn note_left_out(&self, rules: &Rules) {
        let count = rules.0.iter().filter(|rule| !rule.is_built_in() && !rule.is_proved).count();
        if count > 0 {
            let reason =
                if self.unchecked { "--unchecked proves none" } else { "there is no proof at 32 bits" };
            output::note(format!("--proved-only leaves out {}, as {reason}", counted(count, "added rule")));
        }
    }
}

/// Whether a glob on the command line is about this rule. A file takes its name without wildcards.
pub fn means(pattern: &glob::Pattern, rule: &Rule) -> bool {
    rule.names().any(|name| pattern.matches(name)) || rule.is_in_file(pattern.as_str())
}
