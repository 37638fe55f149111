//! `eqopt cc`
//!
//! It runs the jobs of clang's driver itself, with eqopt in the middle of each that generates code. Their
//! output is held back. If one fails, the command runs again as it was given, and so the diagnostics,
//! the exit status and the files that are left are the compiler's own.

use std::ffi::{OsStr, OsString};
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::process::{Command, ExitCode, Output, Stdio};

use super::jobs::{Job, Plan};
use super::messages::{left_alone, warning};
use super::process::{cannot_run, exit_code, run_plainly, run_quietly, scratch_folder};
use super::stage::{Stage, Task};
use crate::cli::failure::Failure;

const SOURCE_EXTENSIONS: [&str; 11] = ["c", "cc", "cp", "cpp", "cxx", "c++", "C", "i", "ii", "m", "mm"];

#[derive(clap::Args)]
pub struct Args {
    /// clang or clang++. Any other compiler runs unchanged
    compiler: OsString,

    /// The compiler's arguments
    #[arg(allow_hyphen_values = true)]
    args: Vec<OsString>,
}

/// One run of the jobs.
struct Compilation<'a> {
    plan: &'a Plan,
    stage: &'a Stage,
    scratch: &'a Path,
    stdout: Vec<u8>,
    stderr: Vec<u8>,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let (stage, scratch) = (Stage::from_environment()?, scratch_folder()?);
    let plan = match args.plan(scratch.path())? {
        Ok(plan) => plan,
        Err(notes) => return args.pass_through(&notes),
    };
    let mut notes: String =
        plan.left_alone().iter().map(|(source, reason)| left_alone(source, reason)).collect();
    let sources: Vec<_> =
        plan.jobs.iter().filter(|job| job.is_optimizable()).filter_map(Job::source).collect();
    let obstacle = match args.args.iter().find(|arg| is_for_the_driver(arg)) {
        Some(option) => Some(format!("only the compiler's driver can honour {}", option.display())),
        None => plan.reads_a_stream().then(|| "a source is read from a stream".to_owned()),
    };
    if let Some(reason) = &obstacle {
        notes.extend(sources.iter().map(|source| left_alone(source, reason)));
    }
    if sources.is_empty() || obstacle.is_some() {
        return args.pass_through(&notes);
    }

    let stderr = (plan.diagnostics.clone() + &notes).into_bytes();
    let mut compilation =
        Compilation { plan: &plan, stage: &stage, scratch: scratch.path(), stdout: Vec::new(), stderr };
    match plan.jobs.iter().try_for_each(|job| compilation.run(job)) {
        Ok(()) => {
            tell(&compilation.stderr);
            let written = io::stdout().write_all(&compilation.stdout).and_then(|()| io::stdout().flush());
            written.map_err(|error| Failure::new(format!("cannot write to standard output: {error}")))?;
            Ok(ExitCode::SUCCESS)
        }
        Err(cause) => args.pass_through(&warning(&sources.join(", "), cause)),
    }
}

impl Args {
    /// The jobs, with their temporary files in `scratch`. Without them, the notes that say why.
    fn plan(&self, scratch: &Path) -> Result<Result<Plan, String>, Failure> {
        let is_piped = |arg: &OsString| {
            let file = arg.to_str().and_then(|arg| arg.strip_prefix('@'));
            file.is_some_and(|file| Path::new(file).metadata().is_ok_and(|file| !file.is_file()))
        };
        if let Some(piped) = self.args.iter().find(|arg| is_piped(arg)) {
            return Ok(Err(left_alone(&piped.to_string_lossy(), "this response file can be read only once")));
        }
        if self.args.iter().any(|arg| arg == "-###") {
            return Ok(Err(String::new()));
        }
        // What comes before the first option may be the real compiler, after another launcher.
        let is_option = |arg: &OsString| matches!(arg.as_encoded_bytes(), [b'-' | b'@', ..]);
        let (front, back) =
            self.args.split_at(self.args.iter().position(is_option).unwrap_or(self.args.len()));
        let has_colour = io::stderr().is_terminal()
            && std::env::var_os("NO_COLOR").is_none()
            && std::env::var_os("TERM").is_some_and(|terminal| terminal != "dumb");
        let mut query = Command::new(&self.compiler);
        query.args(front).arg("-###").args(has_colour.then_some("-fdiagnostics-color")).args(back);
        let answer = query.env("TMPDIR", scratch).stdin(Stdio::null()).output();
        let answer = answer.map_err(|error| cannot_run(&self.compiler, error))?;
        let text = String::from_utf8_lossy(&answer.stderr);
        let reason = match (str::from_utf8(&answer.stderr), Plan::read(&text)) {
            (Ok(_), Some(plan)) if answer.status.success() => return Ok(Ok(plan)),
            _ if !text.contains("clang version ") => format!("{} is not clang", self.compiler.display()),
            (Err(_), _) => "the command is not UTF-8".into(),
            _ => "the compiler does not list its jobs".into(),
        };
        Ok(Err(self.likely_sources(&text).iter().map(|source| left_alone(source, &reason)).collect()))
    }

    /// What is compiled, as far as that can be told without a plan. gcc's `answer` shows its response files.
    fn likely_sources(&self, answer: &str) -> Vec<String> {
        let mut words: Vec<String> = self.args.iter().map(|arg| arg.to_string_lossy().into()).collect();
        if words.iter().any(|word| word.starts_with('@')) {
            for job in answer.lines().filter(|line| line.starts_with(' ')) {
                words.extend(shlex::split(job).unwrap_or_default());
            }
        }
        if words.iter().any(|word| ["-E", "-M", "-MM", "-fsyntax-only"].contains(&word.as_str())) {
            return Vec::new();
        }
        words.retain(|word| {
            let path = Path::new(word);
            SOURCE_EXTENSIONS.iter().any(|known| path.extension() == Some(known.as_ref())) && path.is_file()
        });
        words.sort();
        words.dedup();
        words
    }

    /// Runs the command as it was given. If it fails, it has made nothing that `remarks` could be about.
    fn pass_through(&self, remarks: &str) -> Result<ExitCode, Failure> {
        let status = run_plainly(Command::new(&self.compiler).args(&self.args))?;
        if status.success() {
            tell(remarks.as_bytes());
        }
        Ok(exit_code(status))
    }
}

/// Whether the driver does the work of this option itself, in no job.
fn is_for_the_driver(arg: &OsStr) -> bool {
    let starts = |prefix: &str| arg.as_encoded_bytes().starts_with(prefix.as_bytes());
    arg == "-time" || ["-MJ", "-gen-cdb-fragment-path", "-fproc-stat-report"].into_iter().any(starts)
}

impl Compilation<'_> {
    fn run(&mut self, job: &Job) -> Result<(), String> {
        let Output { stdout, stderr, .. } =
            if job.is_optimizable() { self.optimize(job)? } else { execute(job)? };
        self.stdout.extend(stdout);
        self.stderr.extend(stderr);
        Ok(())
    }

    fn optimize(&self, job: &Job) -> Result<Output, String> {
        let name = job.source().unwrap_or(job.input());
        let [input, output] = ["compiler.ll", "eqopt.ll"].map(|file| self.scratch.join(file));
        let front = execute(&job.up_to_ir(&input.to_string_lossy()))?;
        let mut remarks = self.stage.capture(name, self.identity(job), &input);
        let task = Task { name, input: &input, output: &output, llvm: self.plan.llvm, is_one_of_many: false };
        let back = job.onward_from_ir(&output.to_string_lossy());
        let generated = self.stage.optimize(&task).and_then(|said| Ok((said, execute(&back)?)));
        let mut result = match generated {
            Ok((said, mut generated)) => {
                remarks += &said;
                if adds_diagnostics(&generated, &front) {
                    // Only a run on the source can tell at which line the code generator's complaint is.
                    let stderr = execute(job)?.stderr;
                    Output { stderr, ..execute(&back)? }
                } else {
                    generated.stdout.splice(..0, front.stdout);
                    Output { stderr: front.stderr, ..generated }
                }
            }
            Err(cause) => {
                remarks += &warning(name, cause);
                execute(job)?
            }
        };
        result.stderr.extend(remarks.bytes());
        Ok(result)
    }

    /// The names of temporary files differ from run to run. The final output stands in for them.
    fn identity<'j>(&'j self, job: &'j Job) -> impl std::hash::Hash + 'j {
        let is_lasting = |path: &&str| !Path::new(path).starts_with(self.scratch);
        let output = job.output().filter(is_lasting).or_else(|| self.plan.jobs.last()?.output());
        (std::env::current_dir().ok(), Some(job.input()).filter(is_lasting).or(job.source()), output)
    }
}

fn execute(job: &Job) -> Result<Output, String> {
    run_quietly(job.command().stdin(Stdio::inherit()))
}

/// Both halves of a job complain of the same options, and each ends with a count of its warnings.
fn adds_diagnostics(back: &Output, front: &Output) -> bool {
    let (back, front) = (String::from_utf8_lossy(&back.stderr), String::from_utf8_lossy(&front.stderr));
    back.lines().any(|line| !line.ends_with(" generated.") && !front.contains(line))
}

/// If that fails, there is nowhere to say so.
fn tell(text: &[u8]) {
    let _ = io::stderr().write_all(text);
}
