//! What the engine tells whoever keeps count of a run.

use super::open_requests::OpenRequest;
use crate::model::request::Ending;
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
    fn of_station(&mut self, station: usize) -> &mut impl StationLedger;

    /// Of a request that has ended, by its caller's place among [`Fleet::callers`].
    ///
    /// [`Fleet::callers`]: crate::model::fleet::Fleet::callers
    fn count_request(&mut self, _caller: usize, _attempts: u32, _outcome: Outcome) {}

    /// Of an outermost request, once its end is known. That may be ahead of time.
    fn count_ending(&mut self, open: &OpenRequest, outcome: Outcome);
}

pub trait StationLedger {
    /// In the order of time.
    fn count_call(&mut self, _now: Seconds) {}

    fn count_turned_away(&mut self, _why: TurnedAway) {}

    /// The call that was counted last joins the queue.
    fn count_queued(&mut self) {}

    /// Once it is known, which may be ahead of time.
    fn count_wait(&mut self, _joined: Seconds, _wait: Seconds) {}

    fn count_work(&mut self, _start: Seconds, _length: Seconds, _is_wasted: bool) {}

    /// If a request's write has just been applied for the second time.
    fn count_duplicate(&mut self, _is_second: bool) {}
}
