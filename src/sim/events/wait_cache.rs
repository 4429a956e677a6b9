//! A backoff's waits, each worked out once.

use crate::model::backoff::{Backoff, Wait};
use crate::model::request::Request;
use crate::model::units::Seconds;

pub struct WaitCache {
    backoff: Backoff,
    /// After the first failure, the second and so on, as far as they have been needed.
    known: Vec<Wait>,
}

impl WaitCache {
    pub fn new(backoff: Backoff) -> Self {
        Self {
            backoff,
            known: Vec::new(),
        }
    }

    /// As [`Request::next_wait`].
    #[inline(always)]
    pub fn next_wait(&mut self, request: &Request) -> Wait {
        let failures = request.attempts;
        if self.backoff.follows_previous(failures) {
            return self.backoff.decorrelated(request.last_drawn);
        }
        match self.known.get(failures as usize - 1) {
            Some(&wait) => wait,
            None => self.learn(failures),
        }
    }

    #[cold]
    fn learn(&mut self, failures: u32) -> Wait {
        let unknown = self.known.len() as u32 + 1..=failures;
        self.known
            .extend(unknown.map(|failures| self.backoff.wait(failures, Seconds::ZERO)));
        self.known[failures as usize - 1]
    }
}
