//! A client's whole retry policy.

use super::backoff::Backoff;
use super::deadline::Deadline;
use super::hints::Hints;
use super::ranges::MOST_ATTEMPTS;
use super::status::{Status, Statuses};
use super::units::Seconds;

/// What a client does when a call fails. [`Policy::builder`] makes one.
#[derive(Debug, Clone, PartialEq)]
pub struct Policy {
    /// Calls in all, the first included; `None` is unlimited.
    pub(crate) attempts: Option<u32>,
    pub(crate) backoff: Backoff,
    /// Infinite if there is none.
    pub(crate) timeout: Seconds,
    pub(crate) retry_on_timeout: bool,
    pub(crate) deadline: Deadline,
    pub(crate) retry_on: Statuses,
    /// Retried as well, if they carry a hint and hints are respected.
    pub(crate) retry_on_hint: Statuses,
    pub(crate) hints: Hints,
    pub(crate) idempotent: bool,
}

/// An answer other than success.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Failure {
    pub status: Status,
    /// The server's `Retry-After`, counted from the answer.
    pub hint: Option<Seconds>,
}

impl Failure {
    /// What a request gets that the service will never take.
    pub const REFUSAL: Self = Self::plain(Status::BAD_REQUEST);
    /// One that every policy retries, for questions in which the status plays no part.
    pub const RETRYABLE: Self = Self::plain(Status::ConnectionError);

    /// Without a hint.
    pub const fn plain(status: Status) -> Self {
        Self { status, hint: None }
    }
}

impl Policy {
    /// The number of the attempt after which a simulated request is exhausted.
    #[inline(always)]
    pub(crate) fn last_attempt(&self) -> u32 {
        self.attempts.unwrap_or(MOST_ATTEMPTS)
    }

    /// Whether this failure is one to retry, if attempts and time are left.
    #[inline(always)]
    pub(crate) fn retries(&self, failure: Failure) -> bool {
        match failure.status {
            Status::ConnectionError => true,
            Status::Http(code) => {
                self.retry_on.contains(code)
                    || failure.hint.is_some() && self.retries_with_a_hint(code)
            }
        }
    }

    #[inline]
    pub(crate) fn retries_with_a_hint(&self, code: u16) -> bool {
        self.hints.respected && self.retry_on_hint.contains(code)
    }

    /// One attempt, which may take any time.
    pub(crate) fn once_without_limits(&self) -> Self {
        Self {
            attempts: Some(1),
            timeout: Seconds::INFINITE,
            ..self.without_deadline()
        }
    }

    pub(crate) fn without_deadline(&self) -> Self {
        Self {
            deadline: self.deadline.lifted(),
            ..self.clone()
        }
    }
}
