//! Running the compiler's programs, and giving them a place to work.

use std::ffi::OsStr;
use std::fmt::Display;
use std::path::Path;
use std::process::{Command, ExitCode, ExitStatus, Output};

use tempfile::TempDir;

use crate::cli::failure::Failure;

/// Runs a program on the streams of this process.
pub fn run_plainly(command: &mut Command) -> Result<ExitStatus, Failure> {
    log::debug!("running {command:?}");
    command.status().map_err(|error| cannot_run(command.get_program(), error))
}

/// Runs a program, and gives what it printed or else why it failed.
pub fn run_quietly(command: &mut Command) -> Result<Output, String> {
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

pub fn cannot_run(program: &OsStr, cause: impl Display) -> Failure {
    Failure::cannot("run", Path::new(program), cause)
}

/// As a shell reports it.
pub fn exit_code(status: ExitStatus) -> ExitCode {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return ExitCode::from(128 | signal as u8);
    }
    status.code().and_then(|code| u8::try_from(code).ok()).map_or(ExitCode::FAILURE, ExitCode::from)
}

pub fn scratch_folder() -> Result<TempDir, Failure> {
    let folder = tempfile::Builder::new().prefix("eqopt-").tempdir();
    folder.map_err(|error| Failure::cannot("write to", &std::env::temp_dir(), error))
}

/// Makes `link` another name of this program.
pub fn link_to_eqopt(link: &Path) -> Result<(), Failure> {
    #[cfg(not(unix))]
    use std::fs::hard_link as make_link;
    #[cfg(unix)]
    use std::os::unix::fs::symlink as make_link;

    let made = std::env::current_exe().and_then(|eqopt| make_link(eqopt, link));
    made.map_err(|error| Failure::cannot("create", link, error))
}
