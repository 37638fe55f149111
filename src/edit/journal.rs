//! The steps that were taken on one function, and what limits them: the work, or the search for a wrong one.

use std::sync::{Arc, Mutex};

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::ir::{Block, Function, Global, Work};

/// A pass asks [`Journal::may_step`] before each step, and notes it. Each step leaves a right program.
#[derive(Clone, Default, Debug)]
pub struct Journal {
    /// How often each kind of step was taken, by names such as `simplifycfg/merge-blocks`.
    pub counts: IndexMap<&'static str, usize, FxBuildHasher>,
    /// Each step in words, if someone asked for them.
    pub steps: Option<Vec<(&'static str, String)>>,
    /// Set by a pass over the module that has learnt something which may help this function.
    pub revisit: bool,
    work: Work,
    bisection: Option<(Global, Arc<Bisection>)>,
}

/// The steps of a whole run, in order, up to a limit.
#[derive(Debug)]
pub struct Bisection {
    limit: usize,
    taken: Mutex<Vec<Taken>>,
}

#[derive(Clone, Debug)]
pub struct Taken {
    pub function: Global,
    pub step: &'static str,
    pub description: String,
}

impl Journal {
    pub fn new(func: &Function, keeps_words: bool, bisection: Option<Arc<Bisection>>) -> Journal {
        let (work, bisection) = (func.work().clone(), bisection.map(|bisection| (func.global, bisection)));
        Journal { steps: keeps_words.then(Vec::new), work, bisection, ..Journal::default() }
    }

    /// Whether neither the work nor the steps have run out.
    #[inline]
    pub fn may_step(&self) -> bool {
        self.work.is_left() && self.bisection.as_ref().is_none_or(|(_, bisection)| bisection.may_step())
    }

    /// Notes a step that needs no more words than the block where it was taken.
    pub fn note_at(&mut self, step: &'static str, func: &Function, block: Block) {
        self.note(step, || match func.block_name(block).as_str() {
            "" => "at an unnamed block".into(),
            name => format!("at %{name}"),
        });
    }

    pub fn note(&mut self, step: &'static str, describe: impl Fn() -> String) {
        *self.counts.entry(step).or_default() += 1;
        if let Some(steps) = &mut self.steps {
            steps.push((step, describe()));
        }
        self.count(step, describe);
    }

    /// Counts towards the limit a step that is reported elsewhere.
    pub fn count(&mut self, step: &'static str, describe: impl FnOnce() -> String) {
        if let Some((function, bisection)) = &self.bisection {
            bisection.record(Taken { function: *function, step, description: describe() });
        }
    }
}

impl Bisection {
    pub fn new(limit: usize) -> Arc<Bisection> {
        Arc::new(Bisection { limit, taken: Mutex::default() })
    }

    pub fn may_step(&self) -> bool {
        self.steps().len() < self.limit
    }

    pub fn taken(&self) -> Vec<Taken> {
        self.steps().clone()
    }

    pub fn restart(&self) {
        self.steps().clear();
    }

    /// What is noted past the limit is a part of the last step, such as the calls of a changed function.
    fn record(&self, step: Taken) {
        if self.may_step() {
            self.steps().push(step);
        }
    }

    fn steps(&self) -> std::sync::MutexGuard<'_, Vec<Taken>> {
        self.taken.lock().expect("nothing panics while it holds the lock")
    }
}
