//! An SMT-LIB solver as a child process, which serves many queries and never outlives its limit.

use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use symbolic_expressions::{Sexp, parser::parse_str};

use super::Symbolic;
use super::encoding::Encoding;
use super::query::{Logic, Query};
use crate::ir::Int;
use crate::semantics::Bits;

/// How long past its limit a solver that was told the limit may take before it is killed. One that answers by
/// itself keeps its process for the next query.
const GRACE: Duration = Duration::from_millis(500);
/// How soon a query that is running sees that it is halted, so that an interrupt seems to act at once.
const TICK: Duration = Duration::from_millis(100);
/// About how many steps z3 takes in a second. Other solvers get their limits as times at this rate.
const STEPS_PER_SECOND: u32 = 4_000_000;
/// z3 does some work without counting it, so it is stopped if it is this many times slower than usual. The
/// margin is wide so that a slow or busy machine gives the same verdicts.
const SLOWEST: u32 = 40;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Limit {
    Time(Duration),
    /// z3's own count of its work, which does not depend on the machine or its load.
    Steps(u32),
}

/// Threads may share it. Each query takes an idle process, or starts one.
pub struct Solver {
    program: PathBuf,
    arguments: Vec<String>,
    /// z3 is given its limit, and a tactic that suits the logic. Others get standard SMT-LIB only.
    is_z3: bool,
    idle: Mutex<Vec<Process>>,
    is_halted: AtomicBool,
}

#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Answer {
    Unsatisfiable,
    /// With the values that were asked for.
    Satisfied(Vec<Int>),
    /// It gave up, or passed the limit.
    Unknown,
}

#[derive(Debug, thiserror::Error)]
pub enum SolverError {
    #[error("cannot find the solver `{0}`")]
    Missing(String),
    #[error("cannot run the solver `{0}`: {1}")]
    Start(String, io::Error),
    #[error("the solver `{0}` ended without an answer; it must read SMT-LIB from standard input")]
    Ended(String),
    #[error("the solver `{0}` gave an unexpected answer: {1}")]
    Unexpected(String, String),
}

impl Solver {
    /// The solver that `command` names, perhaps with arguments; without one, `z3` if it is on `PATH`.
    pub fn find(command: Option<&str>) -> Result<Option<Solver>, SolverError> {
        let Some(command) = command else { return Ok(Solver::find(Some("z3")).unwrap_or(None)) };
        let mut words = command.split_whitespace();
        let (program, mut arguments): (_, Vec<_>) = if Path::new(command).is_file() {
            (command, Vec::new())
        } else {
            (words.next().unwrap_or_default(), words.map(str::to_owned).collect())
        };
        let program = which::which(program).map_err(|_| SolverError::Missing(program.to_owned()))?;
        let name = program.file_name().unwrap_or_default().to_string_lossy();
        let is_z3 = name.starts_with("z3");
        if is_z3 && !arguments.iter().any(|argument| argument == "-in") {
            arguments.push("-in".to_owned());
        } else if name.starts_with("cvc") && arguments.is_empty() {
            arguments.extend(["--lang=smt2", "--incremental"].map(str::to_owned));
        }
        Ok(Some(Solver { program, arguments, is_z3, idle: Mutex::default(), is_halted: false.into() }))
    }

    pub fn program(&self) -> &Path {
        &self.program
    }

    pub fn name(&self) -> String {
        self.program.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    fn is_halted(&self) -> bool {
        self.is_halted.load(Ordering::Relaxed)
    }

    /// Leaves the running queries and all later ones unanswered.
    pub fn halt(&self) {
        self.is_halted.store(true, Ordering::Relaxed);
    }

    /// Whether the one-bit `goal` can be true, and if so with which values of `wanted`.
    /// Values that satisfy another encoding than the exact one need not satisfy `goal`.
    pub fn check(
        &self,
        encoding: Encoding,
        goal: Symbolic,
        wanted: &[Symbolic],
        limit: Limit,
    ) -> Result<Answer, SolverError> {
        if goal.as_constant().is_some_and(Int::is_zero) {
            return Ok(Answer::Unsatisfiable);
        }
        if self.is_halted() {
            return Ok(Answer::Unknown);
        }
        let idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let process = idle.map_or_else(|| self.start(), Ok)?;
        let Query { logic, commands, wanted: names } = encoding.query(goal, wanted);
        let (query, time) = (self.query(logic, &commands, limit), self.time_for(limit));
        log::trace!("asking {}:\n{query}", self.name());

        let deadline = Instant::now() + time + GRACE;
        let Some(verdict) = self.exchange(&process, query, deadline)? else { return Ok(Answer::Unknown) };
        let answer = match verdict.trim() {
            "unsat" => Answer::Unsatisfiable,
            "unknown" | "timeout" => Answer::Unknown,
            "sat" if wanted.is_empty() => Answer::Satisfied(Vec::new()),
            "sat" => {
                let request = format!("(get-value ({}))\n", names.join(" "));
                let Some(model) = self.exchange(&process, request, deadline + time)? else {
                    return Ok(Answer::Unknown);
                };
                Answer::Satisfied(values(&model, wanted).ok_or_else(|| self.unexpected(&model))?)
            }
            // z3 reports a limit that strikes between two tactics as an error, and may still say more.
            error if ["canceled", "memory", "resource limit"].iter().any(|word| error.contains(word)) => {
                return Ok(Answer::Unknown);
            }
            other => return Err(self.unexpected(other)),
        };
        // Nothing is left over, so an answer does not depend on the queries before it.
        let _ = process.input.send("(reset)\n".to_owned());
        self.idle.lock().unwrap_or_else(PoisonError::into_inner).push(process);
        Ok(answer)
    }

    fn time_for(&self, limit: Limit) -> Duration {
        match limit {
            Limit::Time(time) => time,
            Limit::Steps(steps) => {
                let usual = Duration::from_secs(steps.into()) / STEPS_PER_SECOND;
                if self.is_z3 { usual * SLOWEST } else { usual }
            }
        }
    }

    /// The commands that ask whether `assertion` can hold.
    fn query(&self, logic: Logic, assertion: &str, limit: Limit) -> String {
        let (name, tactic) = match logic {
            Logic::Bits => ("QF_BV", "qfbv"),
            Logic::Floats => ("QF_BVFP", "qffp"),
            Logic::Integers => ("QF_LIA", "(then simplify propagate-values solve-eqs smt)"),
        };
        let problem = format!("(set-option :produce-models true)\n(set-logic {name})\n{assertion}");
        if !self.is_z3 {
            return problem + "(check-sat)\n";
        }
        let steps = if let Limit::Steps(steps) = limit { steps.max(1) } else { 0 };
        let time = self.time_for(limit).as_millis().clamp(1, u32::MAX.into());
        format!(
            "(set-option :rlimit {steps}) (set-option :timeout {time})\n{problem}(check-sat-using {tactic})\n"
        )
    }

    /// Sends `request` and reads one reply, or `None` if that takes past `deadline`.
    fn exchange(
        &self,
        process: &Process,
        request: String,
        deadline: Instant,
    ) -> Result<Option<String>, SolverError> {
        let _ = process.input.send(request);
        let mut reply = String::new();
        while reply.is_empty() || reply.matches('(').count() > reply.matches(')').count() {
            let patience = deadline.checked_duration_since(Instant::now()).ok_or(RecvTimeoutError::Timeout);
            match patience.and_then(|patience| process.output.recv_timeout(patience.min(TICK))) {
                Ok(line) if matches!(line.trim(), "" | "success") => {}
                Ok(line) => reply = reply + line.trim() + " ",
                Err(RecvTimeoutError::Timeout) if Instant::now() < deadline && !self.is_halted() => {}
                Err(RecvTimeoutError::Timeout) => return Ok(None),
                Err(RecvTimeoutError::Disconnected) => return Err(SolverError::Ended(self.name())),
            }
        }
        Ok(Some(reply))
    }

    fn start(&self) -> Result<Process, SolverError> {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().map_err(|error| SolverError::Start(self.name(), error))?;
        let (mut stdin, stdout) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");

        // Each pipe has a thread, so that a solver that neither reads nor writes blocks no caller.
        let (input, requests) = mpsc::channel::<String>();
        thread::spawn(move || requests.iter().try_for_each(|request| stdin.write_all(request.as_bytes())));
        let (lines, output) = mpsc::sync_channel(64);
        thread::spawn(move || {
            BufReader::new(stdout).lines().map_while(Result::ok).try_for_each(|l| lines.send(l))
        });
        Ok(Process { child, input, output })
    }

    fn unexpected(&self, reply: &str) -> SolverError {
        SolverError::Unexpected(self.name(), reply.chars().take(200).collect())
    }
}

struct Process {
    child: Child,
    input: Sender<String>,
    output: Receiver<String>,
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// The values of `wanted` in a reply to `get-value`.
fn values(reply: &str, wanted: &[Symbolic]) -> Option<Vec<Int>> {
    let reply = parse_str(reply).ok()?;
    let pairs = reply.list().ok().filter(|pairs| pairs.len() == wanted.len())?;
    let value =
        |(pair, term): (&Sexp, &Symbolic)| Some(Int::new(term.width(), number(pair.list().ok()?.get(1)?)?));
    pairs.iter().zip(wanted).map(value).collect()
}

/// A bit vector, in any of its three spellings, or a natural number.
fn number(value: &Sexp) -> Option<u128> {
    let word = value.string().ok().or_else(|| value.list().ok()?.get(1)?.string().ok())?;
    let radix = |(prefix, radix)| u128::from_str_radix(word.strip_prefix(prefix)?, radix).ok();
    [("#b", 2), ("#x", 16), ("bv", 10), ("", 10)].into_iter().find_map(radix)
}
