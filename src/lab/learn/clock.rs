//! When to stop.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

pub struct Clock {
    start: Instant,
    limit: Option<Duration>,
    /// Whoever has it may end the run.
    pub interrupt: Arc<AtomicBool>,
    /// The milliseconds that are kept for minimizing and trying what is learned.
    reserve: AtomicU64,
}

impl Clock {
    pub fn start(limit: Option<Duration>) -> Clock {
        Clock { start: Instant::now(), limit, interrupt: Arc::default(), reserve: AtomicU64::new(0) }
    }

    pub fn elapsed(&self) -> Duration {
        self.start.elapsed()
    }

    pub fn is_interrupted(&self) -> bool {
        self.interrupt.load(Ordering::Relaxed)
    }

    /// Whether all work should end.
    pub fn is_over(&self) -> bool {
        self.is_interrupted() || self.limit.is_some_and(|limit| self.elapsed() >= limit)
    }

    /// Whether learning should end. It gives up a third of the time at most.
    pub fn is_late(&self) -> bool {
        let reserve = Duration::from_millis(self.reserve.load(Ordering::Relaxed));
        self.is_interrupted()
            || self.limit.is_some_and(|limit| self.elapsed() + reserve.min(limit / 3) >= limit)
    }

    pub(super) fn reserve_more(&self, time: Duration) {
        self.reserve.fetch_add(time.as_millis() as u64, Ordering::Relaxed);
    }
}
