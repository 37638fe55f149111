//! `eqopt cc` and `eqopt cargo`: eqopt inside a build, between a compiler's optimizer and its code generator.
//!
//! Whatever goes wrong with eqopt's part, the build goes on with the compiler's own result.

pub mod cargo;
pub mod cc;
mod jobs;
mod rustc;
mod stage;
mod toolchain;
mod unit;

use std::ffi::{OsStr, OsString};
use std::fmt::Display;
use std::path::Path;
use std::process::{Command, ExitCode, ExitStatus, Output};

use tempfile::TempDir;

use super::failure::Failure;

pub const ENVIRONMENT: &str = "\
Environment:
  EQOPT_FLAGS     eqopt's own options, such as '-O3 --rules /path/mine.rules'
  EQOPT_CAPTURE   A directory that gets the IR of each module, as the compiler optimized it";

/// Puts `--` after the name of a launcher, so that all that follows is the other program's.
pub fn shield(args: &mut Vec<OsString>) {
    if let [_, command, first, ..] = &args[..]
        && (command == "cc" || command == "cargo")
        && !["-h", "--help", "--"].iter().any(|own| first == own)
    {
        args.insert(2, "--".into());
    }
}

/// Does the work of the wrappers that `eqopt cargo` sets up, if this process was started as one.
/// They are links to eqopt, and are known by their paths.
pub fn run_as_wrapper(args: &[OsString]) -> Option<Result<ExitCode, Failure>> {
    let (link, args) = args.split_first()?;
    let (link, folder) = (Path::new(link), Path::new(link).parent()?);
    if link.ends_with(cargo::RUSTC_WRAPPER) {
        Some(rustc::compile(folder, args))
    } else if folder.ends_with(rustc::LINKER_FOLDER) {
        Some(rustc::link(folder.parent()?, args))
    } else {
        None
    }
}

/// Runs a program on the streams of this process.
fn run_plainly(command: &mut Command) -> Result<ExitStatus, Failure> {
    log::debug!("running {command:?}");
    command.status().map_err(|error| cannot_run(command.get_program(), error))
}

/// Runs a program, and gives what it printed or else why it failed.
fn run_quietly(command: &mut Command) -> Result<Output, String> {
    log::debug!("running {command:?}");
    let run = command.output();
    let program = command.get_program().display();
    match run {
        Ok(run) if run.status.success() => Ok(run),
        Ok(run) => {
            Err(format!("{program} failed ({}):\n{}", run.status, String::from_utf8_lossy(&run.stderr)))
        }
        Err(error) => Err(format!("{program} could not be run: {error}")),
    }
}

fn cannot_run(program: &OsStr, cause: impl Display) -> Failure {
    Failure::cannot("run", Path::new(program), cause)
}

/// As a shell reports it.
fn exit_code(status: ExitStatus) -> ExitCode {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return ExitCode::from(128 | signal as u8);
    }
    status.code().and_then(|code| u8::try_from(code).ok()).map_or(ExitCode::FAILURE, ExitCode::from)
}

fn scratch_folder() -> Result<TempDir, Failure> {
    let folder = tempfile::Builder::new().prefix("eqopt-").tempdir();
    folder.map_err(|error| Failure::cannot("write to", &std::env::temp_dir(), error))
}

/// Makes `link` another name of this program.
fn link_to_eqopt(link: &Path) -> Result<(), Failure> {
    #[cfg(not(unix))]
    use std::fs::hard_link as make_link;
    #[cfg(unix)]
    use std::os::unix::fs::symlink as make_link;

    let made = std::env::current_exe().and_then(|eqopt| make_link(eqopt, link));
    made.map_err(|error| Failure::cannot("create", link, error))
}

/// In the output of a build, a message must say whose it is.
fn note(source: &str, message: impl Display) -> String {
    format!("eqopt: note: {source}: {message}\n")
}

fn left_alone(source: &str, reason: impl Display) -> String {
    note(source, format_args!("not optimized, since {reason}"))
}

fn warning(source: &str, cause: impl Display) -> String {
    format!(
        "eqopt: warning: {source}: the compiler's own result is used, since {}\n",
        cause.to_string().trim_end()
    )
}
