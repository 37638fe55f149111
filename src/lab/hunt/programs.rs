//! Random programs from other generators, judged by LLVM's own tools.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use tempfile::TempDir;

use super::examine::{INPUTS, examine, optimize};
use super::flaw::{Flaw, FlawKind, Outcome};
use crate::Optimizer;
use crate::lab::llvm::{Tool, ToolError, execute};

/// For a step that is known to end, so it need only be ample on a busy machine.
const PATIENCE: Duration = Duration::from_secs(120);
/// Some of Csmith's programs run for ever. Nearly all others take milliseconds.
const REFERENCE_LIMIT: Duration = Duration::from_secs(3);

const CSMITH_SHAPE: &str =
    "--max-funcs 5 --max-block-depth 4 --max-array-dim 2 --max-array-len-per-dim 5 --no-argc";
/// Inlining the wrappers of Csmith's arithmetic gives the optimizer branches and constants to work on.
const PARTLY_OPTIMIZED: [&str; 3] = [
    "-passes=function(sroa),cgscc(inline),function(sroa)",
    "-passes=cgscc(inline),function(loop-mssa(loop-rotate))",
    "-passes=function(sroa),cgscc(inline),function(sroa,instcombine<no-verify-fixpoint>,simplifycfg,loop-mssa(loop-rotate,licm))",
];

fn installed(name: &str) -> Result<Tool, String> {
    Tool::newest(name).ok_or(format!("no {name} is on PATH; install LLVM"))
}

/// C programs that print a checksum of all that they computed.
pub struct Csmith {
    csmith: PathBuf,
    headers: PathBuf,
    /// Csmith leaves a file where it runs.
    scratch: TempDir,
    clang: PathBuf,
    opt: Tool,
    lli: Tool,
}

impl Csmith {
    pub fn find() -> Result<Csmith, String> {
        let csmith =
            which::which("csmith").map_err(|_| "no csmith is on PATH; install csmith and libcsmith-dev")?;
        let headers = csmith.ancestors().nth(2).unwrap_or(Path::new("/usr")).join("include/csmith");
        if !headers.is_dir() {
            return Err(format!("Csmith's headers are not in {}; install libcsmith-dev", headers.display()));
        }
        let (opt, lli) = (installed("opt")?, installed("lli")?);
        let clang = which::which(format!("clang-{}", opt.version)).or_else(|_| which::which("clang"));
        let clang = clang.map_err(|_| format!("no clang is on PATH; install clang-{}", opt.version))?;
        let scratch =
            TempDir::new().map_err(|error| format!("cannot make a temporary directory: {error}"))?;
        Ok(Csmith { csmith, headers, scratch, clang, opt, lli })
    }

    /// The program must print the same with and without eqopt, from raw and from partly optimized IR.
    pub fn check(&self, optimizer: &Optimizer, seed: u64) -> Result<Result<Outcome, Flaw>, ToolError> {
        let raw = self.compile(seed)?;
        let expected = match self.run(&raw, REFERENCE_LIMIT) {
            Err(ToolError::TimedOut(_)) => return Ok(Ok(Outcome::Skipped)),
            finished => finished?,
        };
        let passes = PARTLY_OPTIMIZED[seed as usize % PARTLY_OPTIMIZED.len()];
        let partly = self.opt.run(&["-S", passes], raw.as_bytes(), PATIENCE)?.output;
        let check = |input: &String| {
            let output = optimize(optimizer, input)?.to_string();
            match self.run(&output, 10 * REFERENCE_LIMIT) {
                Ok(printed) if printed == expected => Ok(()),
                Ok(printed) => Err(FlawKind::Miscompile
                    .of(input, format!("it prints `{}`, not `{}`", printed.trim(), expected.trim()))),
                Err(trouble @ ToolError::Refused(_)) => {
                    Err(FlawKind::Invalid.of(input, format!("lli {trouble}")))
                }
                Err(trouble) => Err(FlawKind::Miscompile.of(input, format!("the program {trouble}"))),
            }
        };
        Ok([raw, partly].iter().try_for_each(check).map(|()| Outcome::Passed))
    }

    fn compile(&self, seed: u64) -> Result<String, ToolError> {
        let mut csmith = Command::new(&self.csmith);
        let folder = TempDir::new_in(&self.scratch)?;
        csmith.current_dir(&folder).args(CSMITH_SHAPE.split(' ')).args(["--seed", &seed.to_string()]);
        let source = execute(csmith, b"", PATIENCE)?.output;
        let mut clang = Command::new(&self.clang);
        clang.args(
            "-x c - -o - -S -emit-llvm -w -O2 -Xclang -disable-llvm-passes -fno-discard-value-names -I"
                .split(' '),
        );
        clang.arg(&self.headers);
        Ok(execute(clang, source.as_bytes(), PATIENCE)?.output)
    }

    fn run(&self, module: &str, limit: Duration) -> Result<String, ToolError> {
        Ok(self.lli.run(&["-jit-kind=mcjit", "-O0", "-"], module.as_bytes(), limit)?.output)
    }
}

/// Modules of odd types and vector operations, which mean little but must come out valid.
pub struct Stress {
    stress: Tool,
    opt: Tool,
}

impl Stress {
    pub fn find() -> Result<Stress, String> {
        Ok(Stress { stress: installed("llvm-stress")?, opt: installed("opt")? })
    }

    pub fn check(&self, optimizer: &Optimizer, seed: u64) -> Result<Result<Outcome, Flaw>, ToolError> {
        let options = [format!("-seed={}", seed as u32), format!("-size={}", 20 + seed % 16 * 12)];
        let input = self.stress.run(&[&options[0], &options[1]], b"", PATIENCE)?.output;
        Ok(examine(optimizer, &input, INPUTS / 10).and_then(|(optimized, _)| {
            let verified = self.opt.run(
                &["-passes=verify", "-disable-output"],
                optimized.to_string().as_bytes(),
                PATIENCE,
            );
            verified
                .map(|_| Outcome::Passed)
                .map_err(|trouble| FlawKind::Invalid.of(&input, format!("opt {trouble}")))
        }))
    }
}
