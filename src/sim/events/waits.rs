//! A backoff's waits, each worked out once.

use crate::model::backoff::{Backoff, Wait};

pub struct Waits {
    backoff: Backoff,
    /// After the first failure, the second and so on, as far as they have been needed.
    known: Vec<Wait>,
}

impl Waits {
    pub fn new(backoff: Backoff) -> Self {
        Self {
            backoff,
            known: Vec::new(),
        }
    }

    /// As [`Backoff::wait`].
    #[inline(always)]
    pub fn after(&mut self, failures: u32, previous: f64) -> Wait {
        match self.known.get(failures as usize - 1) {
            _ if self.backoff.follows_previous(failures) => self.backoff.decorrelated(previous),
            Some(&wait) => wait,
            None => self.learn(failures),
        }
    }

    #[cold]
    fn learn(&mut self, failures: u32) -> Wait {
        let unknown = self.known.len() as u32 + 1..=failures;
        self.known
            .extend(unknown.map(|failures| self.backoff.wait(failures, 0.0)));
        self.known[failures as usize - 1]
    }
}
