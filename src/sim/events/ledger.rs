//! What the engine tells whoever keeps count of a run.

use crate::model::request::{Ending, Request};
use crate::model::units::Seconds;

/// How a request ends in a fleet: by its own [`Ending`], or by something outside it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Success,
    Blocked,
    Exhausted,
    Deadline,
    /// A budget, bucket or breaker stopped it.
    Throttled,
    /// The run was cut short.
    Unfinished,
}

impl From<Ending> for Outcome {
    #[inline(always)]
    fn from(ending: Ending) -> Self {
        match ending {
            Ending::Success => Self::Success,
            Ending::Blocked => Self::Blocked,
            Ending::Exhausted => Self::Exhausted,
            Ending::Deadline => Self::Deadline,
        }
    }
}

/// Why the service does no work on a call.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TurnedAway {
    OverLimit,
    Shed,
    /// It comes before a hint has passed.
    TooEarly,
}

/// Each kind of run counts only what its question needs.
pub trait Ledger {
    /// In the order of time.
    fn count_call(&mut self, _now: Seconds) {}

    /// This and the next are about the call that was counted last.
    fn count_turned_away(&mut self, _why: TurnedAway) {}

    fn count_wait(&mut self, _now: Seconds, _wait: Seconds) {}

    fn count_work(&mut self, _start: Seconds, _length: Seconds, _is_wasted: bool) {}

    /// If a request's write has just been applied for the second time.
    fn count_duplicate(&mut self, _is_second: bool) {}

    /// Of an outermost request, once its end is known. That may be ahead of time.
    fn count_ending(&mut self, born: Seconds, request: &Request, outcome: Outcome);
}
