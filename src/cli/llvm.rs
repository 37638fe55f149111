//! The options that choose LLVM's `opt`.

use std::path::PathBuf;
use std::time::Duration;

use super::failure::Failure;
use crate::lab::llvm::Tool;
use crate::lab::opt::Opt;

#[derive(clap::Args)]
pub struct OptChoice {
    /// LLVM's opt [default: the newest opt or opt-NN on PATH that reads the input]
    #[arg(long, value_name = "PATH")]
    opt: Option<PathBuf>,

    /// Stop a run of opt after this long
    #[arg(long, value_name = "SECONDS", default_value = "120", value_parser = seconds)]
    timeout: Duration,
}

/// Reads the time limit of another program.
pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.001..=1e6).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("expected a number from 0.001 to 1000000")
}

impl OptChoice {
    pub fn find(&self) -> Result<Opt, Failure> {
        let candidates = match &self.opt {
            Some(path) => vec![
                Tool::at(path).map_err(|trouble| Failure::new(format!("{} {trouble}", path.display())))?,
            ],
            None => Tool::installed("opt"),
        };
        if candidates.is_empty() {
            return Err(Failure::new(
                "LLVM's `opt` is not on PATH; install it (`apt install llvm-22` on Debian, `brew install llvm` \
                 on macOS), or name it with --opt",
            ));
        }
        Ok(Opt { candidates, timeout: self.timeout })
    }
}
