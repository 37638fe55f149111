//! eqopt beside LLVM 22's `opt` on real programs: `cargo bench --bench programs [-- PROGRAM…]`.
//!
//! It needs Debian's `llvm-22`, `clang-22`, `g++` and `nlohmann-json3-dev`, and fetches the other sources
//! as crates. The IR stays in `target/tmp/programs`, where it serves `eqopt compare` and `eqopt rules trial`.

#[path = "../../src/lab/pipelines.rs"]
mod pipelines;
mod sources;
#[path = "../common/usage.rs"]
mod usage;

use std::path::Path;
use std::process::Command;

use sources::{PROGRAMS, output};
use usage::{eqopt, measure};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result<()> {
    let wanted = usage::arguments();
    let names = PROGRAMS.map(|program| program.name);
    if let Some(name) = wanted.iter().find(|name| !names.contains(&name.as_str())) {
        return Err(format!("no program is named {name}; there are {}", names.join(", ")).into());
    }
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("programs");
    println!(
        "Each figure is eqopt's over that of the classical pipeline. `copy` is the wall time of opt with no pass."
    );
    println!(
        "{:14}{}",
        "",
        ["instrs", "wall", "cpu", "memory", "copy"].map(|title| format!("{title:>8}")).concat()
    );
    let mut rows = Vec::new();
    for program in
        PROGRAMS.iter().filter(|program| wanted.is_empty() || wanted.iter().any(|name| name == program.name))
    {
        let row = ratios(&program.build(&folder)?)?;
        print_row(program.name, row);
        rows.push(row);
    }
    let mean =
        |column: usize| rows.iter().map(|row| row[column]).product::<f64>().powf(1.0 / rows.len() as f64);
    print_row("geometric mean", std::array::from_fn(mean));
    Ok(())
}

fn ratios(input: &Path) -> Result<[f64; 5]> {
    let scratch = tempfile::tempdir()?;
    let [our_result, their_result] = ["eqopt.ll", "opt.ll"].map(|name| scratch.path().join(name));
    let classical = format!("-passes={}", pipelines::passes("classical", 22));
    let opt = |passes: &str| {
        measure(Command::new("opt-22").args(["-S", passes, "-o"]).args([&their_result, input]))
    };
    let (copy, theirs) = (opt("-passes=verify")?, opt(&classical)?);
    let ours = measure(eqopt().arg("-o").args([&our_result, input]))?;
    let size = instructions(&our_result)? / instructions(&their_result)?;
    Ok([
        size,
        ours.wall / theirs.wall,
        ours.cpu / theirs.cpu,
        ours.memory / theirs.memory,
        copy.wall / theirs.wall,
    ])
}

/// Without hints, and only if LLVM accepts the file.
fn instructions(file: &Path) -> Result<f64> {
    output(Command::new("opt-22").args(["-disable-output", "-passes=verify"]).arg(file))?;
    let run = output(eqopt().args(["-disable-output", "-passes=verify", "--stats"]).arg(file))?;
    let stats = String::from_utf8(run.stderr)?;
    let count = stats.split_whitespace().skip_while(|&word| word != "instructions:").nth(1);
    Ok(count.ok_or("--stats gives no count")?.parse()?)
}

fn print_row(name: &str, row: [f64; 5]) {
    println!("{name:14}{}", row.map(|ratio| format!("{ratio:8.3}")).concat());
}
