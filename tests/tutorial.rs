//! Follows `docs/tutorial.md`.
//!
//! A block whose first line names a file in a comment is written to that file. In a `console` block, each
//! command is run, and the lines under it must be among what it prints, in order; `…` stands for any text.

use std::path::Path;

use crate::sandbox::{EQOPT, Run, Sandbox, assert_holds};

const TUTORIAL: &str = include_str!("../docs/tutorial.md");

#[test]
#[ignore = "needs clang-22, llvm-22, make and z3"]
fn its_commands_print_what_it_shows() {
    let sandbox = Sandbox::with(&[]);
    let mut commands = 0;
    for block in TUTORIAL.split("```").skip(1).step_by(2) {
        let (language, text) = block.split_once('\n').unwrap();
        if language == "console" {
            for exchange in format!("\n{text}").split("\n$ ").skip(1) {
                follow(&sandbox, exchange);
                commands += 1;
            }
        } else {
            sandbox.write(text.split_whitespace().nth(1).unwrap(), text);
        }
    }
    assert_eq!(commands, TUTORIAL.matches("\n$ ").count());
}

/// `exchange` is a command, then what it prints.
fn follow(sandbox: &Sandbox, exchange: &str) {
    let (command, shown) = exchange.split_once('\n').unwrap_or((exchange, ""));
    let status = command.split_once("# exit status ").map_or(0, |(_, status)| status.parse().unwrap());
    let path = format!("{}:{}", Path::new(EQOPT).parent().unwrap().display(), std::env::var("PATH").unwrap());
    let run = Run::of(sandbox.command("sh", "-c").arg(format!("exec 2>&1; {command}")).env("PATH", path));
    let squeeze = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let parts: Vec<_> = shown.split(['\n', '…']).map(squeeze).collect();
    assert_holds(&squeeze(&run.exits(status).stdout), &parts.iter().map(String::as_str).collect::<Vec<_>>());
}
