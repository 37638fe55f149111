//! `eqopt cc` and `eqopt cargo`: eqopt inside a build, between a compiler's optimizer and its code generator.
//!
//! Whatever goes wrong with eqopt's part, the build goes on with the compiler's own result.

pub mod cargo;
pub mod cc;
mod jobs;
mod messages;
mod process;
mod rustc;
mod stage;
mod toolchain;
mod unit;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use super::failure::Failure;

pub const ENVIRONMENT: &str = "\
Environment:
  EQOPT_FLAGS     eqopt's own options, such as '-O3 --rules /path/mine.rules'
  EQOPT_CAPTURE   A directory that gets the IR of each module, as the compiler optimized it";

/// Puts `--` after the name of a launcher, so that all that follows is the other program's.
pub fn end_own_options(args: &mut Vec<OsString>) {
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
