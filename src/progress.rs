//! How far a run has come.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Work done and expected, which another thread may read while a command runs.
#[derive(Debug, Default)]
pub struct Progress {
    expected: AtomicU64,
    done: AtomicU64,
}

impl Progress {
    /// The share of the work known so far that is done, from 0 to 1.
    pub fn share_done(&self) -> f64 {
        (self.done.load(Relaxed) as f64 / self.expected.load(Relaxed).max(1) as f64).min(1.0)
    }

    /// Announces more work, in any unit that `advance` also uses.
    pub(crate) fn expect(&self, work: u64) {
        self.expected.fetch_add(work, Relaxed);
    }

    pub(crate) fn advance(&self, work: u64) {
        self.done.fetch_add(work, Relaxed);
    }
}
