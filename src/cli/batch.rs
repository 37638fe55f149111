//! What the laboratory's commands share: they work through many files, and carry on past a bad one.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::slice;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use super::failure::{Failure, name};
use super::settings::Settings;
use super::{STACK_SIZE, input, notes, output};
use crate::lab::names::shortened;
use crate::{Module, Optimized};

const TICK: Duration = Duration::from_millis(100);

#[derive(clap::Args)]
pub struct Inputs {
    /// Files of LLVM IR, or directories of .ll and .bc files
    #[arg(value_name = "IN", required = true)]
    pub paths: Vec<PathBuf>,

    /// Print the report as JSON
    #[arg(long)]
    pub json: bool,
}

/// One file, while it is worked on.
pub struct Item<'a> {
    pub path: &'a Path,
    /// As much of the path as tells it from the other inputs.
    pub short: &'a str,
    settings: &'a Settings,
    progress: &'a ProgressBar,
    faulted: &'a AtomicBool,
}

/// The results for the good files and the messages about the bad ones, in the order of the arguments.
#[derive(Serialize)]
pub struct Batch<T> {
    pub files: Vec<Done<T>>,
    pub failures: Vec<Failed>,
    #[serde(skip)]
    faulted: bool,
}

#[derive(Serialize)]
pub struct Done<T> {
    pub file: String,
    /// As much of the path as tells it from the other inputs.
    #[serde(skip)]
    pub short: String,
    #[serde(flatten)]
    pub result: T,
}

/// A change to a function, with the file that has it.
#[derive(Serialize)]
pub struct Example<'a, T> {
    file: &'a str,
    #[serde(skip)]
    pub short: &'a str,
    #[serde(flatten)]
    pub change: &'a T,
}

#[derive(Serialize)]
pub struct Failed {
    pub file: String,
    pub error: String,
}

impl Inputs {
    /// The file that `--against` names, if it names one.
    pub fn saved_result<'a>(&self, against: &'a str) -> Result<Option<&'a Path>, Failure> {
        let saved = Path::new(against);
        let is_saved = against != "input" && saved.is_file()
            || saved.extension().is_some_and(|kind| kind == "ll" || kind == "bc");
        if is_saved && !matches!(&self.paths[..], [path] if !path.is_dir()) {
            return Err(Failure::new(
                "a file given to --against holds the result for one input, so give one input file",
            ));
        }
        Ok(is_saved.then_some(saved))
    }

    pub fn each<T: Send>(
        &self,
        settings: &Settings,
        task: impl Fn(&Item, Module) -> Result<T, Failure> + Sync,
    ) -> Result<Batch<T>, Failure> {
        let (mut batch, mut paths) = (Batch::default(), Vec::new());
        for path in &self.paths {
            match input::expand(slice::from_ref(path), &["ll", "bc"]) {
                Ok(files) => paths.extend(files),
                Err(failure) => batch.fail(name(path), &failure),
            }
        }
        let style = ProgressStyle::with_template("{spinner} {bar:30} {pos}/{len} {elapsed} {wide_msg}");
        let progress = ProgressBar::new(paths.len() as u64).with_style(style.map_err(Failure::new)?);
        progress.enable_steady_tick(TICK);
        let faulted = AtomicBool::new(false);
        let mut outcomes: Vec<Option<Result<T, Failure>>> = paths.iter().map(|_| None).collect();
        let shorts: Vec<String> = shortened(&paths).into_iter().map(name).collect();
        let queue = Mutex::new(paths.iter().zip(&shorts).zip(&mut outcomes));
        let next = || queue.lock().ok()?.next();
        let work = || {
            while let Some(((path, short), outcome)) = next() {
                progress.set_message(name(path));
                let item = Item { path, short, settings, progress: &progress, faulted: &faulted };
                *outcome = Some(input::module(path, settings.llvm).and_then(|module| task(&item, module)));
                progress.inc(1);
            }
        };
        // These threads wait for child processes, which those of rayon's pool must not.
        thread::scope(|scope| {
            (0..rayon::current_num_threads().min(paths.len())).try_for_each(|_| {
                thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, work).map(drop)
            })
        })
        .map_err(Failure::new)?;
        progress.finish_and_clear();

        batch.faulted = faulted.into_inner();
        for ((file, short), outcome) in
            paths.iter().map(|path| name(path)).zip(shorts).zip(outcomes.into_iter().flatten())
        {
            match outcome {
                Ok(result) => batch.files.push(Done { file, short, result }),
                Err(failure) => batch.fail(file, &failure),
            }
        }
        Ok(batch)
    }
}

impl Item<'_> {
    /// Tells the user what the optimizer skipped in this file, and where it failed.
    pub fn remark(&self, optimized: &Optimized) {
        let file = name(self.path);
        self.progress.suspend(|| {
            let exhausted = if self.settings.is_experiment() { notes::exhausted(optimized) } else { None };
            for note in notes::skipped(optimized).into_iter().chain(exhausted) {
                output::note(format_args!("{file}: {note}"));
            }
            notes::faults(optimized).iter().for_each(|fault| output::tell(format_args!("{file}: {fault}")));
        });
        self.faulted.fetch_or(!optimized.faults().is_empty(), Ordering::Relaxed);
    }
}

impl<T> Done<T> {
    pub fn example<'a, C>(&'a self, change: &'a C) -> Example<'a, C> {
        Example { file: &self.file, short: &self.short, change }
    }
}

impl<T> Batch<T> {
    fn fail(&mut self, file: String, failure: &Failure) {
        output::tell(failure.render());
        self.failures.push(Failed { file, error: failure.to_string() });
    }

    pub fn results(&self) -> impl Iterator<Item = &T> + Clone {
        self.files.iter().map(|done| &done.result)
    }

    pub fn status(&self) -> ExitCode {
        match (self.faulted, self.failures.is_empty()) {
            (true, _) => notes::INTERNAL_ERROR.into(),
            (false, true) => ExitCode::SUCCESS,
            (false, false) => ExitCode::FAILURE,
        }
    }
}

impl<T> Batch<Option<T>> {
    /// Without the files in which nothing was found.
    pub fn found(self) -> Batch<T> {
        let files = self
            .files
            .into_iter()
            .filter_map(|Done { file, short, result }| Some(Done { file, short, result: result? }));
        Batch { files: files.collect(), failures: self.failures, faulted: self.faulted }
    }
}

/// Shows on a terminal that work of unknown length goes on.
pub fn spinner(message: String) -> ProgressBar {
    let spinner = ProgressBar::new_spinner().with_message(message);
    spinner.enable_steady_tick(TICK);
    spinner
}

impl<T> Default for Batch<T> {
    fn default() -> Batch<T> {
        Batch { files: Vec::new(), failures: Vec::new(), faulted: false }
    }
}
