//! The machine code that `llc` makes of eqopt's results: `cargo bench --bench machine [-- PROGRAM…]`.
//!
//! It needs what `programs` needs, and `valgrind`.

#[path = "../../src/lab/pipelines.rs"]
mod pipelines;
mod sources;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use sources::{PROGRAMS, output};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const WORKLOADS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/programs/workloads");
const FOR_SIZE: [&str; 3] =
    ["-force-attribute=minsize", "-force-attribute=optsize", "-passes=forceattrs,default<Oz>"];

/// What one module comes to.
struct Code {
    bytes: f64,
    /// The instructions that its workload executes, and what that prints.
    run: Option<(f64, Vec<u8>)>,
}

fn main() -> Result<()> {
    let wanted: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    if let Some(name) = wanted.iter().find(|&name| PROGRAMS.iter().all(|program| program.name != name)) {
        return Err(format!("no program is named {name}").into());
    }
    println!(
        "Bytes of code and executed instructions: eqopt's over those of `peer`, of -O2 alone and of -Oz alone."
    );
    println!("{:14}{:>16}{:>16}{:>8}", "", "against peer", "after -O2", "-Oz");
    let mut rows = Vec::new();
    for program in &PROGRAMS {
        if wanted.is_empty() || wanted.iter().any(|name| name == program.name) {
            let input = program.build(&Path::new(env!("CARGO_TARGET_TMPDIR")).join("programs"))?;
            let row = ratios(program.name, &input)?;
            print_row(program.name, row);
            rows.push(row);
        }
    }
    let mean = |column: usize| {
        let found: Vec<f64> = rows.iter().filter_map(|row| row[column]).collect();
        (!found.is_empty()).then(|| found.iter().product::<f64>().powf(1.0 / found.len() as f64))
    };
    print_row("geometric mean", std::array::from_fn(mean));
    Ok(())
}

fn ratios(name: &str, input: &Path) -> Result<[Option<f64>; 5]> {
    let scratch = tempfile::tempdir()?;
    let [ours, theirs] = ["eqopt.ll", "opt.ll"].map(|file| scratch.path().join(file));
    let workload = ["c", "cpp"].map(|kind| Path::new(WORKLOADS).join(name).with_extension(kind));
    let workload = workload.iter().find(|source| source.exists());
    let eqopt = std::env::var_os("EQOPT").unwrap_or(env!("CARGO_BIN_EXE_eqopt").into());
    let compare = |passes: &[&str], from: &Path, workload| -> Result<[Option<f64>; 2]> {
        output(Command::new("opt-22").args(passes).args(["-S", "-o"]).args([&theirs, input]))?;
        output(Command::new(&eqopt).arg("-o").args([&ours, from]))?;
        let (ours, theirs) = (generate(&ours, workload)?, generate(&theirs, workload)?);
        let executed = match ours.run.zip(theirs.run) {
            Some((ours, theirs)) if ours.1 != theirs.1 => {
                return Err(format!("{name} prints something else").into());
            }
            runs => runs.map(|(ours, theirs)| ours.0 / theirs.0),
        };
        Ok([Some(ours.bytes / theirs.bytes), executed])
    };
    let peer = compare(&[&format!("-passes={}", pipelines::passes("peer", 22))], input, workload)?;
    let fast = compare(&["-O2"], &theirs, workload)?;
    let small = compare(&FOR_SIZE, &theirs, None)?;
    Ok([peer[0], peer[1], fast[0], fast[1], small[0]])
}

fn generate(module: &Path, workload: Option<&PathBuf>) -> Result<Code> {
    let [object, program, counts] = ["o", "exe", "counts"].map(|kind| module.with_extension(kind));
    output(
        Command::new("llc-22")
            .args(["-O2", "-filetype=obj", "-relocation-model=pic", "-o"])
            .args([&object, module]),
    )?;
    let sections = String::from_utf8(output(Command::new("llvm-size-22").arg("-A").arg(&object))?.stdout)?;
    let code = sections.lines().filter(|line| line.starts_with(".text"));
    let bytes = code.filter_map(|line| line.split_whitespace().nth(1)?.parse::<f64>().ok()).sum();
    let Some(workload) = workload else { return Ok(Code { bytes, run: None }) };
    output(
        Command::new("clang-22")
            .args([&object, workload])
            .args(["-O2", "-lm", "-lstdc++", "-o"])
            .arg(&program),
    )?;
    let run = output(
        Command::new("valgrind")
            .args([
                "--tool=cachegrind",
                "--cache-sim=no",
                &format!("--cachegrind-out-file={}", counts.display()),
            ])
            .arg(program)
            .current_dir(WORKLOADS),
    )?;
    let counts = fs::read_to_string(counts)?;
    let executed = counts.rsplit_once("summary:").ok_or("valgrind gives no count")?.1.trim().parse()?;
    Ok(Code { bytes, run: Some((executed, run.stdout)) })
}

fn print_row(name: &str, row: [Option<f64>; 5]) {
    let cell = |ratio: Option<f64>| ratio.map_or(" ".repeat(8), |ratio| format!("{ratio:8.3}"));
    println!("{name:14}{}", row.map(cell).concat());
}
