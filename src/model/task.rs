//! A long job: requests in a row, and the ladder that a failed one climbs.

use super::request::{Ending, Reply};
use super::service::Service;
use super::units::Seconds;

/// A long job of requests in a row, and what it does when one fails. [`Task::builder`] makes one.
#[derive(Debug, Clone, PartialEq)]
pub struct Task {
    pub(crate) steps: u32,
    pub(crate) step_time: Seconds,
    pub(crate) reasks: u32,
    pub(crate) verify: bool,
    pub(crate) fallback: Option<Service>,
    pub(crate) watchdog: Watchdog,
    /// After midnight; `None` is any time of day.
    pub(crate) start_time: Option<Seconds>,
}

/// Starts a stalled step over, after a pause.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Watchdog {
    /// How often in a row.
    pub kicks: u32,
    pub interval: Seconds,
}

impl Task {
    /// The shares of a service's successes that are wrong: seen to be, and not.
    pub(crate) fn wrong_answers(&self, service: &Service) -> [f64; 2] {
        let bad = service.bad_output_rate;
        let false_success = (bad.rest() * service.false_success_rate).0;
        if self.verify {
            [bad.0 + false_success, 0.0]
        } else {
            [bad.0, false_success]
        }
    }
}

impl Watchdog {
    /// Whether a request that ended so has stalled: a pause may cure it.
    pub fn is_stalled(ending: Ending, last_reply: Reply) -> bool {
        match ending {
            Ending::Success | Ending::Blocked => false,
            Ending::Exhausted | Ending::Deadline => !last_reply.is_refusal(),
        }
    }
}
