//! Runs the commands of the README.

use std::os::unix::fs::symlink;

use crate::sandbox::{EQOPT, Run, Sandbox};

#[test]
#[ignore = "needs clang-22, llvm-22, make and z3"]
fn its_commands_succeed() {
    let sandbox = Sandbox::with(&[
        ("clock.c", include_str!("../samples/clock.c")),
        ("samples/tour.ll", include_str!("../samples/tour.ll")),
    ]);
    // Of cargo's commands only `run` is tried, as the others would build this test again.
    sandbox.script("bin/cargo", r#"[ "$1" != run ] || { shift 3; eqopt "$@"; }"#);
    symlink(EQOPT, sandbox.path("bin/eqopt")).unwrap();
    symlink(which::which("clang-22").unwrap(), sandbox.path("bin/clang")).unwrap();
    let path = format!("{}:{}", sandbox.path("bin").display(), std::env::var("PATH").unwrap());
    let blocks = include_str!("../README.md").split("```sh\n").skip(1);
    let script: String = blocks.map(|rest| rest.split_once("```").unwrap().0).collect();
    Run::of(sandbox.command("sh", "-exc").arg(script).env("PATH", path)).exits(0).prints(&[
        "define",
        "0 refuted",
        "Wins:",
        "two-zero-digits",
        "urem i32 %0, 3600",
    ]);
    assert!(sandbox.path("report.html").exists() && sandbox.path("clock.o").exists());
}
