//! The options that choose LLVM's `opt` and `llc`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::failure::Failure;
use crate::lab::llvm::{Tool, ToolError};
use crate::lab::machine::Llc;
use crate::lab::opt::Opt;

/// From this version on, `opt` reads calls of intrinsics that are not declared, as cuts have them.
const OLDEST_FOR_CUTS: u32 = 19;

#[derive(clap::Args)]
pub struct OptChoice {
    /// LLVM's opt [default: the newest opt or opt-NN on PATH that reads the input]
    #[arg(long, value_name = "PATH")]
    opt: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct LlcChoice {
    /// LLVM's llc [default: the newest llc or llc-NN on PATH]
    #[arg(long, value_name = "PATH")]
    llc: Option<PathBuf>,

    /// Stop a run of one of LLVM's tools after this long
    #[arg(long, value_name = "SECONDS", default_value = "120", value_parser = seconds)]
    pub timeout: Duration,
}

#[derive(clap::Args)]
pub struct MachineChoice {
    /// Run llc on the results, and judge them by their bytes of machine code
    #[arg(long)]
    machine: bool,

    #[command(flatten)]
    pub tools: LlcChoice,
}

/// Reads the time limit of another program.
pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.001..=1e6).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("expected a number from 0.001 to 1000000")
}

impl OptChoice {
    pub fn find(&self, timeout: Duration) -> Result<Opt, Failure> {
        let candidates = candidates("opt", self.opt.as_deref())?;
        if candidates.is_empty() { Err(missing("opt")) } else { Ok(Opt { candidates, timeout }) }
    }

    /// The newest alone, for a command that gives it cuts.
    pub fn find_for_cuts(&self, timeout: Duration, command: &str) -> Result<Opt, Failure> {
        let mut opt = self.find(timeout)?;
        opt.candidates.truncate(1);
        let (tool, version) = (opt.candidates[0].name(), opt.candidates[0].version);
        if version < OLDEST_FOR_CUTS {
            return Err(Failure::new(format!(
                "{tool} is from LLVM {version}; `{command}` needs LLVM {OLDEST_FOR_CUTS} or later"
            )));
        }
        Ok(opt)
    }
}

impl LlcChoice {
    /// It is an error only if the one that the user named cannot be run.
    pub fn find(&self) -> Result<Option<Llc>, Failure> {
        let newest = candidates("llc", self.llc.as_deref())?.into_iter().next();
        Ok(newest.map(|tool| Llc { tool, timeout: self.timeout }))
    }
}

impl MachineChoice {
    /// There is one if machine code was asked for. Naming an `llc` asks for it too.
    pub fn find(&self) -> Result<Option<Llc>, Failure> {
        if !self.machine && self.tools.llc.is_none() {
            return Ok(None);
        }
        self.tools.find()?.ok_or_else(|| missing("llc")).map(Some)
    }
}

/// That `llc` gave no code for a result of this file.
pub fn cannot_measure(path: &Path, trouble: ToolError) -> Failure {
    Failure::cannot("measure", path, format_args!("llc {trouble}"))
}

fn candidates(name: &str, chosen: Option<&Path>) -> Result<Vec<Tool>, Failure> {
    let Some(path) = chosen else { return Ok(Tool::installed(name)) };
    Ok(vec![Tool::at(path).map_err(|trouble| Failure::new(format!("{} {trouble}", path.display())))?])
}

fn missing(name: &str) -> Failure {
    Failure::new(format!(
        "LLVM's `{name}` is not on PATH; install it (`apt install llvm-22` on Debian, `brew install llvm` \
         on macOS), or name it with --{name}"
    ))
}
