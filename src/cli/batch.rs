//! What the laboratory's commands share: they work through many files, and carry on past a bad one.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::slice;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use super::failure::{Failure, name};
use super::settings::Settings;
use super::{STACK_SIZE, input, notes, output};
use crate::lab::names::shortened;
use crate::{Module, Optimized};

/// How often the progress bar moves: often enough to look alive, too seldom to cost anything.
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
pub struct InFile<'a, T> {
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

/// Works on one file, and gives the place where it has put the result.
type Task<'a> = dyn Fn(&Item, Module) -> Result<usize, Failure> + Sync + 'a;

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
        let results = Mutex::new(Vec::new());
        let places = self.work_through(settings, &|item, module| {
            let result = task(item, module)?;
            let mut results = results.lock().unwrap_or_else(PoisonError::into_inner);
            results.push(Some(result));
            Ok(results.len() - 1)
        })?;
        let mut results = results.into_inner().unwrap_or_else(PoisonError::into_inner);
        Ok(places.filter_map(|place| results[place].take()))
    }

    /// The part of [`Inputs::each`] that is compiled once for all commands.
    fn work_through(&self, settings: &Settings, task: &Task) -> Result<Batch<usize>, Failure> {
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
        let mut outcomes: Vec<Option<Result<usize, Failure>>> = paths.iter().map(|_| None).collect();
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
        for ((path, short), outcome) in paths.iter().zip(shorts).zip(outcomes) {
            match outcome.expect("the queue is empty") {
                Ok(result) => batch.files.push(Done { file: name(path), short, result }),
                Err(failure) => batch.fail(name(path), &failure),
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
    pub fn example<'a, C>(&'a self, change: &'a C) -> InFile<'a, C> {
        InFile { file: &self.file, short: &self.short, change }
    }
}

impl<T> Batch<T> {
    fn fail(&mut self, file: String, failure: &Failure) {
        output::tell(failure.render());
        self.failures.push(Failed { file, error: failure.to_string() });
    }

    /// Without the files of whose results `convert` makes nothing.
    pub fn filter_map<U>(self, mut convert: impl FnMut(T) -> Option<U>) -> Batch<U> {
        let mut files = Vec::new();
        for Done { file, short, result } in self.files {
            if let Some(result) = convert(result) {
                files.push(Done { file, short, result });
            }
        }
        Batch { files, failures: self.failures, faulted: self.faulted }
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
