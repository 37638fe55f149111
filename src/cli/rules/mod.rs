//! `eqopt rules`

mod ablate;
mod check;
mod learn;
mod list;
mod profile;
mod trial;

use std::process::ExitCode;

use super::failure::Failure;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show what is lost on real code when each file, group or rule is turned off
    Ablate(ablate::Args),
    /// Prove rules, or find counterexamples to them
    Check(check::Args),
    /// Learn general, proved rules from where opt, a search or given examples do better
    Learn(learn::Args),
    /// Show all rules, each with its file and line
    List(list::Args),
    /// Show how often each rule matches and is used, and the time that its search takes
    Profile(profile::Args),
    /// Prove new rules, and show what they change on real code
    Trial(trial::Args),
}

pub fn run(command: Command) -> Result<ExitCode, Failure> {
    match command {
        Command::Ablate(args) => ablate::run(args),
        Command::Check(args) => check::run(args),
        Command::Learn(args) => learn::run(args),
        Command::List(args) => list::run(args),
        Command::Profile(args) => profile::run(args),
        Command::Trial(args) => trial::run(args),
    }
}
