//! A client's whole retry policy.

use super::{backoff::Backoff, deadline::Deadline, hints::Hints, statuses::Statuses};

/// The most attempts that a policy may name, and where a simulation ends an unlimited one.
pub const MOST_ATTEMPTS: u32 = 100_000;

#[derive(Debug, Clone, PartialEq)]
pub struct Policy {
    /// Calls in all, the first included; `None` is unlimited.
    pub attempts: Option<u32>,
    pub backoff: Backoff,
    pub timeout: f64,
    pub deadline: Deadline,
    pub retry_on: Statuses,
    pub hints: Hints,
    pub idempotent: bool,
}

impl Policy {
    /// The number of the attempt after which a simulated request is exhausted.
    #[inline]
    pub fn last_attempt(&self) -> u32 {
        self.attempts.unwrap_or(MOST_ATTEMPTS)
    }

    /// Whether the policy retries even the refusals that `permanent_rate` stands for.
    pub fn retries_refusals(&self) -> bool {
        self.retry_on.contains(400)
    }
}
