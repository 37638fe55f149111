//! LLVM's own tools, found on `PATH` and run as child processes.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use wait_timeout::ChildExt;

/// The answer takes no work, but a large program may load slowly on a busy machine.
const VERSION_TIMEOUT: Duration = Duration::from_secs(20);

#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct Tool {
    pub path: PathBuf,
    /// LLVM's major version.
    pub version: u32,
}

pub struct ToolOutput {
    pub output: String,
    pub time: Duration,
}

#[derive(Debug, thiserror::Error)]
pub enum ToolError {
    #[error("could not be run: {0}")]
    Unavailable(#[from] io::Error),
    #[error("was stopped after {} s", .0.as_secs_f64())]
    TimedOut(Duration),
    #[error("crashed ({0}): {1}")]
    Crashed(ExitStatus, String),
    #[error("failed: {0}")]
    Refused(String),
}

impl Tool {
    /// Asks the program for its version.
    pub fn at(path: &Path) -> Result<Tool, ToolError> {
        let version = release(path)?.split('.').next().and_then(|major| major.parse().ok());
        let version = version.ok_or_else(no_llvm)?;
        Ok(Tool { path: path.to_owned(), version })
    }

    /// Each `NAME` and `NAME-NN` on `PATH`: one for each version, the newest first.
    pub fn installed(name: &str) -> Vec<Tool> {
        let search_path = std::env::var_os("PATH").unwrap_or_default();
        let mut tools = Vec::from_iter(which::which(name).ok().and_then(|path| Tool::at(&path).ok()));
        for folder in std::env::split_paths(&search_path) {
            let Ok(files) = fs::read_dir(folder) else { continue };
            for file in files.flatten() {
                if let Some(suffix) =
                    file.file_name().to_str().and_then(|own| own.strip_prefix(name)?.strip_prefix('-'))
                    && let Ok(version) = suffix.parse()
                {
                    tools.push(Tool { path: file.path(), version });
                }
            }
        }
        tools.sort_by_key(|tool| Reverse(tool.version));
        tools.dedup_by_key(|tool| tool.version);
        tools
    }

    pub fn newest(name: &str) -> Option<Tool> {
        Tool::installed(name).into_iter().next()
    }

    /// LLVM's whole version, such as `22.1.8`.
    pub fn release(&self) -> Result<String, ToolError> {
        release(&self.path)
    }

    pub fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// Runs it on `input`. When this returns, the child is gone.
    pub fn run(&self, args: &[&str], input: &[u8], timeout: Duration) -> Result<ToolOutput, ToolError> {
        run(&self.path, args, input, timeout)
    }
}

fn release(program: &Path) -> Result<String, ToolError> {
    let said = run(program, &["--version"], b"", VERSION_TIMEOUT)?.output;
    let release = said.split_once("LLVM version ").and_then(|(_, rest)| rest.split_whitespace().next());
    release.map(String::from).ok_or_else(no_llvm)
}

fn no_llvm() -> ToolError {
    ToolError::Refused("`--version` names no LLVM".into())
}

fn run(program: &Path, args: &[&str], input: &[u8], timeout: Duration) -> Result<ToolOutput, ToolError> {
    let mut command = Command::new(program);
    command.args(args);
    execute(command, input, timeout)
}

/// The streams are files, so that neither side can block the other.
pub fn execute(mut command: Command, input: &[u8], timeout: Duration) -> Result<ToolOutput, ToolError> {
    let (mut stdin, stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?);
    stdin.write_all(input)?;
    stdin.rewind()?;
    command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    log::debug!("running {command:?}");
    let start = Instant::now();
    let mut child = command.spawn()?;
    let Some(status) = child.wait_timeout(timeout)? else {
        child.kill()?;
        child.wait()?;
        return Err(ToolError::TimedOut(timeout));
    };
    let time = start.elapsed();
    if status.success() {
        return Ok(ToolOutput { output: contents(stdout)?, time });
    }
    let complaint = contents(stderr)?.lines().next().unwrap_or("no message").to_owned();
    Err(if status.code() == Some(1) {
        ToolError::Refused(complaint)
    } else {
        ToolError::Crashed(status, complaint)
    })
}

fn contents(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    // The comments in assembly hold names as they are.
    Ok(String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
}
