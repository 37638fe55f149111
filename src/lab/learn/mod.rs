//! Learns rules from where a teacher does better than eqopt. `docs/learning.md` is the manual.
//!
//! ```text
//! harvest ─▶ teacher ─▶ generalize and prove ─▶ minimize ─▶ file
//!    ▲                                             │
//!    └──────── what the new rules have changed ────┘
//! ```
//!
//! Examples are taken in waves, the smallest first. One that the rules so far have closed costs no proof.

mod bank;
mod bridges;
mod clock;
mod conditions;
mod draft;
mod example;
mod file;
mod formulas;
mod gap;
mod generalize;
mod harvest;
mod lift;
mod loosen;
mod minimize;
mod notation;
mod points;
mod search;
mod symbolic;
mod teacher;

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::slice;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use indexmap::IndexMap;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::clock::Clock;
use self::example::{Example, Occurrence};
pub use self::file::text;
use self::gap::Obstacle;
pub use self::gap::{Gap, Gaps};
pub use self::generalize::Learned;
use self::generalize::{Generalization, generalize};
use self::harvest::Standing;
pub use self::harvest::{InputFile, needs_teacher};
use self::teacher::CutWithOccurrences;
pub use self::teacher::Teacher;
use super::llvm::ToolError;
use crate::Optimizer;
use crate::ir::Global;
use crate::parallel;
use crate::proof::rules::Prover;
use crate::proof::smt::{Solver, SolverError};
use crate::rules::check_distinct;

/// A later round sees only the functions that the new rules have changed, and costs a run on the whole input.
const MAX_ROUNDS: usize = 3;
/// How many cuts the teacher gets at once: enough to make the start of `opt` negligible, while the rules of
/// one chunk still close examples of the next.
const CHUNK: usize = 2000;
/// How many examples are generalized with the same rules. More keep more cores busy, but learn the same rule
/// twice more often.
const WAVE: usize = 16;
/// The time that is kept for minimizing each rule, which builds an optimizer without it and runs its
/// examples. It is an estimate, and only decides when learning stops.
const TIME_PER_RULE: Duration = Duration::from_millis(30);
/// How often the clock is looked at during a proof, so that an interrupt seems to act at once.
const TICK: Duration = Duration::from_millis(100);

#[derive(Clone, Copy)]
pub struct Learner<'a> {
    pub baseline: &'a Optimizer,
    pub teacher: &'a Teacher,
    pub solver: &'a Solver,
    pub clock: &'a Clock,
    /// Hears how far the run is.
    pub listener: &'a (dyn Fn(&Progress) + Sync),
}

#[derive(Clone, Copy, Default)]
pub struct Progress {
    pub round: usize,
    /// Of this round: those that are done, and all.
    pub cuts: [usize; 2],
    pub examples: usize,
    pub rules: usize,
}

pub struct Findings {
    /// The most useful first.
    pub rules: Vec<Learned>,
    pub examples: usize,
    /// Whether the rules were tried on the input. If not, their gains and the gap are reckoned from their examples.
    pub is_tried: bool,
    pub progress: Gaps,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("opt {0}")]
    Teacher(#[from] ToolError),
    #[error(transparent)]
    Solver(#[from] SolverError),
}

struct Learning<'a> {
    learner: &'a Learner<'a>,
    inputs: Vec<InputFile>,
    rules: Vec<Learned>,
    /// Those that the rules close, or help on.
    examples: Vec<Example>,
    /// The cuts that the teacher has had, and why nothing came of some examples.
    asked: FxHashSet<String>,
    failed: FxHashMap<(Arc<str>, Global), Obstacle>,
    /// Where examples have been closed since the last trial, and what that saves.
    untried: Vec<(Occurrence, usize)>,
    status: Progress,
}

impl Learner<'_> {
    pub fn learn(&self, inputs: Vec<InputFile>) -> Result<Findings, Error> {
        // The rules are tried on the input twice, without the teacher's time.
        self.clock.reserve_more(2 * self.clock.elapsed());
        let (rules, examples, asked, failed, untried, status) = Default::default();
        let mut run = Learning { learner: self, inputs, rules, examples, asked, failed, untried, status };
        let outcome = thread::scope(|scope| {
            let (_running, ended) = mpsc::channel::<()>();
            scope.spawn(move || {
                while ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) && !self.clock.is_late() {}
                self.solver.halt();
            });
            run.rounds()
        });
        match outcome {
            // An interrupt from a terminal ends the child processes too.
            Err(error) if !self.clock.is_interrupted() => Err(error),
            _ => Ok(run.findings()),
        }
    }
}

impl Learning<'_> {
    fn rounds(&mut self) -> Result<(), Error> {
        let Learner { baseline, teacher, clock, .. } = *self.learner;
        let given = self.take_given_examples();
        self.study(given)?;
        for round in 1..=MAX_ROUNDS {
            let cuts = self.take_cuts();
            self.status = Progress { round, cuts: [0, cuts.len()], ..self.status };
            for chunk in cuts.chunks(CHUNK) {
                let examples = teacher.examples(chunk, &self.student(), self.prover(), clock)?;
                if clock.is_late() {
                    chunk.iter().for_each(|(_, occurrences)| self.note(occurrences, Obstacle::Time));
                }
                self.study(examples)?;
                self.status.cuts[0] += chunk.len();
                (self.learner.listener)(&self.status);
            }
            if self.untried.is_empty() || clock.is_over() {
                break;
            }
            minimize::drop_derived(&mut self.rules, &self.examples, baseline, clock);
            while self.try_rules() && minimize::drop_useless(&mut self.rules, &self.inputs) {}
        }
        Ok(())
    }

    fn student(&self) -> Optimizer {
        self.learner.baseline.extended(self.rules.iter().map(|learned| learned.rule.clone()))
    }

    /// A rule that takes the solver longer would not count as proved when it is loaded.
    fn prover(&self) -> Prover<'_> {
        Prover::for_loading(self.learner.solver)
    }

    fn take_given_examples(&mut self) -> Vec<Example> {
        let mut given = Vec::new();
        for (file, input) in self.inputs.iter_mut().enumerate() {
            for example in std::mem::take(&mut input.examples) {
                given.push(Example {
                    occurrences: vec![Occurrence { file, function: example.function }],
                    ..example
                });
            }
        }
        given
    }

    /// The new ones, each once. The frequent ones come first, and then the short ones.
    fn take_cuts(&mut self) -> Vec<CutWithOccurrences> {
        let mut cuts = IndexMap::<String, Vec<Occurrence>>::new();
        for (file, input) in self.inputs.iter_mut().enumerate() {
            for (text, function) in input.cuts.drain(..).filter(|(text, _)| !self.asked.contains(text)) {
                cuts.entry(text).or_default().push(Occurrence { file, function });
            }
        }
        self.asked.extend(cuts.keys().cloned());
        cuts.sort_by_cached_key(|text, occurrences| {
            (Reverse(occurrences.len().ilog2() / 2), text.lines().count())
        });
        cuts.into_iter().collect()
    }

    fn study(&mut self, mut examples: Vec<Example>) -> Result<(), SolverError> {
        examples.sort_by_cached_key(|example| {
            (example.outline().len(), example.has_lanes(), Reverse(example.occurrences.len()))
        });
        self.status.examples += examples.len();
        for example in &examples {
            example
                .occurrences
                .iter()
                .for_each(|&occurrence| self.standing(occurrence).found += example.saving);
        }
        let mut waiting = VecDeque::from(examples);
        while !waiting.is_empty() {
            let (wave, student) = (next_wave(&mut waiting), self.student());
            let outcomes = parallel::map(&wave, |example| {
                match self.failed.get(&(example.module.clone(), example.function)) {
                    Some(&obstacle) => Ok(Generalization::Failed(obstacle)),
                    _ if self.learner.clock.is_late() => Ok(Generalization::Failed(Obstacle::Time)),
                    _ => generalize(example, &student, self.prover()),
                }
            });

            let mut trouble = Ok(());
            for (example, outcome) in wave.into_iter().zip(outcomes) {
                trouble = trouble.and(outcome.map(|outcome| self.record(example, outcome)));
            }
            trouble?;
            self.status.rules = self.rules.len();
            (self.learner.listener)(&self.status);
        }
        Ok(())
    }

    fn record(&mut self, example: Example, outcome: Generalization) {
        match outcome {
            Generalization::Failed(obstacle) => {
                let obstacle = if self.learner.clock.is_late() { Obstacle::Time } else { obstacle };
                self.note(&example.occurrences, obstacle);
                self.failed.insert((example.module, example.function), obstacle);
                return;
            }
            Generalization::Learned(mut learned) => {
                learned.rule.name = format!("learned-{}", self.examples.len()).into();
                let repeats = |known: &Learned| {
                    check_distinct(slice::from_ref(&known.rule), slice::from_ref(&learned.rule)).is_err()
                };
                if !self.rules.iter().any(repeats) {
                    self.learner.clock.reserve_more(TIME_PER_RULE);
                    self.rules.push(*learned);
                }
            }
            Generalization::Closed => {}
        }
        self.untried.extend(example.occurrences.iter().map(|&occurrence| (occurrence, example.saving)));
        self.examples.push(example);
    }

    fn standing(&mut self, Occurrence { file, function }: Occurrence) -> &mut Standing {
        &mut self.inputs[file].functions[&function]
    }

    fn note(&mut self, occurrences: &[Occurrence], obstacle: Obstacle) {
        for &occurrence in occurrences {
            let known = &mut self.standing(occurrence).obstacle;
            *known = (*known).max(Some(obstacle));
        }
    }

    /// Optimizes all the input with the rules, and says whether there was time for that.
    fn try_rules(&mut self) -> bool {
        let (Learner { baseline, teacher, clock, .. }, student) = (*self.learner, self.student());
        let is_whole = self.inputs.par_iter_mut().with_max_len(1).all(|input| {
            if clock.is_over() {
                return false;
            }
            input.try_with(&student, baseline.rules.0.len(), teacher);
            true
        });
        if is_whole {
            self.untried.clear();
        }
        is_whole
    }

    fn findings(mut self) -> Findings {
        for (occurrence, saving) in self.untried.clone() {
            let now = &mut self.standing(occurrence).now;
            now.instructions = now.instructions.saturating_sub(saving as u64);
        }
        let mut progress = Gaps::default();
        for standing in self.inputs.iter().flat_map(|input| input.functions.values()) {
            progress.before.add(standing.gap(standing.before));
            progress.after.add(standing.gap(standing.now));
            if standing.gap(standing.now) > 0 {
                progress.rest.entry(standing.obstacle()).or_default().add(standing.gap(standing.now));
            }
        }
        file::name_rules(&mut self.rules, &self.learner.baseline.rules.0);
        Findings {
            rules: self.rules,
            examples: self.status.examples,
            is_tried: self.untried.is_empty(),
            progress,
        }
    }
}

/// The first examples that differ in outline.
fn next_wave(waiting: &mut VecDeque<Example>) -> Vec<Example> {
    let (mut wave, mut outlines, mut next) = (Vec::new(), FxHashSet::default(), 0);
    while wave.len() < WAVE && next < waiting.len().min(4 * WAVE) {
        if outlines.insert(waiting[next].outline()) {
            wave.extend(waiting.remove(next));
        } else {
            next += 1;
        }
    }
    wave
}
