//! eqopt's part in a build: one module in, one module out.
//!
//! The optimizer runs as a child process, so that not even a crash of it stops the build.

use std::env;
use std::ffi::OsString;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use clap::{CommandFactory, Parser};
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::messages::note;
use crate::cli::failure::Failure;
use crate::cli::notes::UNDECIDED;
use crate::cli::{Cli, dashes, output};

/// The versions that `--llvm` takes.
const KNOWN_LLVM: std::ops::RangeInclusive<u32> = 14..=22;
/// The most characters of a module's name that go into that of its captured file. With the hash, that stays
/// well within the 255 bytes that file systems allow.
const CAPTURED_NAME: usize = 100;

#[derive(Clone, Serialize, Deserialize)]
pub struct Stage {
    flags: Vec<String>,
    /// The files of rules and costs that the flags name.
    files: Vec<PathBuf>,
    capture: Option<PathBuf>,
    /// Where the launcher was started, which is what relative paths in the flags mean.
    folder: PathBuf,
}

pub struct Task<'a> {
    /// What messages call the module.
    pub name: &'a str,
    pub input: &'a Path,
    pub output: &'a Path,
    /// The version of LLVM that will read the output.
    pub llvm: Option<u32>,
    /// Whether other modules are being optimized on the other cores.
    pub is_one_of_many: bool,
}

impl Stage {
    /// From `EQOPT_FLAGS` and `EQOPT_CAPTURE`. A mistake in the flags stops the build.
    pub fn from_environment() -> Result<Stage, Failure> {
        let mistake = |cause: &str| Failure::new(format!("in EQOPT_FLAGS, {cause}"));
        let text = env::var_os("EQOPT_FLAGS").unwrap_or_default();
        let text = text.to_str().ok_or_else(|| mistake("the text is not UTF-8"))?;
        let flags = shlex::split(text).ok_or_else(|| mistake("a quote is not closed"))?;
        let words = ["eqopt"].into_iter().chain(flags.iter().map(String::as_str)).map(OsString::from);
        let parsed = dashes::doubled(words.collect(), &mut Cli::command()).and_then(Cli::try_parse_from);
        let cli = parsed.map_err(|error| {
            let text = error.to_string();
            let cause = text.lines().next().and_then(|line| line.strip_prefix("error: "));
            mistake(cause.unwrap_or("only options for optimizing are allowed"))
        })?;
        if cli.command.is_some() || cli.optimize.chooses_streams() {
            return Err(mistake("a command, an input or an output is named; the launcher chooses those"));
        }
        let folder = env::current_dir().map_err(|error| Failure::cannot("read", Path::new("."), error))?;
        let capture = env::var_os("EQOPT_CAPTURE").filter(|path| !path.is_empty());
        let files = cli.optimize.settings.files().map(|file| folder.join(file)).collect();
        Ok(Stage { flags, files, capture: capture.map(|path| folder.join(path)), folder })
    }

    /// Changes whenever an earlier result may be out of date: with the settings, their files, or eqopt itself.
    pub fn stamp(&self, state: &mut impl Hasher) {
        (&self.flags, &self.capture).hash(state);
        for root in self.files.iter().chain(&env::current_exe()) {
            for entry in WalkDir::new(root).sort_by_file_name() {
                if let Ok(entry) = entry
                    && let Ok(metadata) = fs::metadata(entry.path())
                    && metadata.is_file()
                {
                    (entry.path(), metadata.len(), metadata.modified().ok()).hash(state);
                }
            }
        }
    }

    /// Keeps a copy of the IR in `file`, if that was asked for, and gives a warning if it cannot.
    /// `identity` tells the module from all others of the build, so only its own rebuild replaces the copy.
    pub fn capture(&self, name: &str, identity: impl Hash, file: &Path) -> String {
        let Some(folder) = &self.capture else { return String::new() };
        let mut state = DefaultHasher::new();
        identity.hash(&mut state);
        let is_plain = |letter: &char| letter.is_ascii_alphanumeric() || "._-+".contains(*letter);
        let stem: String = name.chars().filter(is_plain).take(CAPTURED_NAME).collect();
        let copy = folder.join(format!("{stem}-{:012x}.ll", state.finish() >> 16));
        let text = fs::create_dir_all(folder).and_then(|()| fs::read_to_string(file));
        let text = text.map_err(|error| Failure::cannot("write", &copy, error));
        match text.and_then(|text| output::write(&copy, text)) {
            Ok(()) => String::new(),
            Err(failure) => format!("eqopt: warning: {name}: not captured: {failure}\n"),
        }
    }

    /// Gives what the optimizer had to say, or else why its result must not be used.
    pub fn optimize(&self, task: &Task) -> Result<String, String> {
        let unavailable = |error| format!("eqopt could not be run: {error}");
        let mut command = Command::new(env::current_exe().map_err(unavailable)?);
        // The user's flags come later, and so prevail.
        command.args(task.llvm.filter(|llvm| KNOWN_LLVM.contains(llvm)).map(|llvm| format!("--llvm={llvm}")));
        command.args(task.is_one_of_many.then_some("-j1"));
        command.arg(task.input).arg("-o").arg(task.output).args(&self.flags);
        let run = command.current_dir(&self.folder).stdin(Stdio::null()).output().map_err(unavailable)?;
        let said = String::from_utf8_lossy(&run.stderr);
        if !run.status.success() && run.status.code() != Some(UNDECIDED.into()) {
            return Err(format!("eqopt failed ({}):\n{said}", run.status));
        }
        let (mut text, mut report) = (String::new(), Vec::new());
        for line in said.lines() {
            match line.strip_prefix("note: ") {
                Some(message) => text += &note(task.name, message),
                None => report.push(line),
            }
        }
        if !report.is_empty() {
            text += &format!("eqopt: {}:\n{}\n", task.name, report.join("\n"));
        }
        Ok(text)
    }
}
