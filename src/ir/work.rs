//! The budget of work on one function, which keeps the time in proportion to its size.
//!
//! A walk along a function's lists of instructions, uses or entries pays by itself, a step for each
//! item, and so does each edit. Analyses pay for their searches. Nothing is cut off halfway: a pass
//! takes no further step once the work has run out, and a search that could go on for long gives up.

use std::sync::Arc;
use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};

/// The steps that are left. Its clones draw on the same account, and the default has no limit.
#[derive(Clone, Debug)]
pub struct Work(Arc<Account>);

/// One thread at a time optimizes a function, so no step is lost for want of a lock. Each account has
/// a cache line to itself, since its neighbour belongs to another thread.
#[derive(Debug)]
#[repr(align(64))]
struct Account(AtomicIsize);

impl Work {
    /// The usual budget for each value and operand of a function. Real code takes a tenth of it, as a rule.
    pub const PER_VALUE: usize = 1024;
    /// The steps that one question to an analysis counts as.
    pub const QUERY: usize = 8;
    /// How far a search may go that is made for one instruction, and asks a question at each place. That
    /// takes the budget of a value and one operand.
    pub const FAR: usize = 2 * Work::PER_VALUE / Work::QUERY;
    /// The same for one that is repeated for each of a [`Work::FEW`] candidates.
    pub const NEAR: usize = Work::FAR / Work::FEW;
    /// How many candidates are tried for one value. The nearest ones give almost all that is found.
    pub const FEW: usize = 8;

    const UNLIMITED: isize = isize::MAX;

    #[inline]
    pub fn spend(&self, steps: usize) {
        self.set(self.left().wrapping_sub_unsigned(steps));
    }

    #[inline]
    pub fn is_left(&self) -> bool {
        self.left() >= 0
    }

    /// Runs `task` on an allowance of its own, and returns the steps that it took. Those are more
    /// than the allowance if it ran out.
    pub fn allow(&self, steps: usize, task: impl FnOnce()) -> usize {
        let (outer, steps) = (self.left(), steps.try_into().unwrap_or(Work::UNLIMITED));
        self.set(steps);
        task();
        let spent = steps.abs_diff(self.left());
        self.set(outer);
        spent
    }

    /// Runs a check that must not change what is optimized.
    pub fn waive(&self, task: impl FnOnce()) {
        self.allow(usize::MAX, task);
    }

    #[inline]
    fn left(&self) -> isize {
        self.0.0.load(Relaxed)
    }

    #[inline]
    fn set(&self, left: isize) {
        self.0.0.store(left, Relaxed);
    }
}

impl Default for Work {
    fn default() -> Work {
        Work(Arc::new(Account(Work::UNLIMITED.into())))
    }
}
