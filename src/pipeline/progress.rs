//! How each pass has fared on one function, or on the module.

use std::num::NonZeroU64;
use std::time::Duration;

use super::{PASSES, Pass, Run};

/// Every function has one until the end, so it is kept small.
#[derive(Default)]
pub struct Logbook(Vec<Progress>);

pub struct Progress {
    pass: &'static Pass,
    /// The revision in which it last found nothing to do.
    settled: Option<NonZeroU64>,
    /// The revision in which it last started.
    started: Option<NonZeroU64>,
    changes: usize,
    nanoseconds: u64,
}

impl Logbook {
    pub fn of(&mut self, pass: &'static Pass) -> &mut Progress {
        let index =
            self.0.iter().position(|progress| std::ptr::eq(progress.pass, pass)).unwrap_or_else(|| {
                self.0.reserve_exact(PASSES.len().saturating_sub(self.0.len()));
                self.0.push(Progress { pass, settled: None, started: None, changes: 0, nanoseconds: 0 });
                self.0.len() - 1
            });
        &mut self.0[index]
    }

    /// Has every pass look at all of the function again.
    pub fn forget_all(&mut self) {
        self.0.iter_mut().for_each(|progress| (progress.settled, progress.started) = (None, None));
    }

    /// The same for the passes over the module.
    pub fn forget_module_passes(&mut self) {
        let global = self.0.iter_mut().filter(|progress| matches!(progress.pass.run, Run::Module(_)));
        global.for_each(|progress| progress.started = None);
    }

    /// Whether some pass has made as many changes as it may.
    pub fn has_reached(&self, rounds: usize) -> bool {
        self.0.iter().any(|progress| progress.changes >= rounds)
    }

    pub fn times(&self) -> Vec<(&'static str, Duration)> {
        let timed = self.0.iter().filter(|progress| progress.nanoseconds > 0);
        timed.map(|progress| (progress.pass.name, Duration::from_nanos(progress.nanoseconds))).collect()
    }
}

impl Progress {
    pub fn is_due(&self, revision: u64, rounds: usize) -> bool {
        self.settled.map(NonZeroU64::get) != Some(revision) && self.changes < rounds
    }

    /// Returns the revision in which it last started.
    pub fn start(&mut self, revision: u64) -> Option<u64> {
        std::mem::replace(&mut self.started, NonZeroU64::new(revision)).map(NonZeroU64::get)
    }

    /// After a run that took the revision from `before` to `after`.
    pub fn note(&mut self, before: u64, after: u64, time: Duration) {
        self.nanoseconds += time.as_nanos() as u64;
        self.changes += usize::from(before != after);
        if before == after || matches!(self.pass.run, Run::Fixpoint(_)) {
            self.settled = NonZeroU64::new(after);
        }
    }
}
