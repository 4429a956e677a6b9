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

impl Watchdog {
    /// Whether a request that ended so has stalled: a pause may cure it.
    pub fn is_stalled(ending: Ending, last_reply: Reply) -> bool {
        match ending {
            Ending::Success | Ending::Blocked => false,
            Ending::Exhausted | Ending::Deadline => !last_reply.is_refusal(),
        }
    }
}
