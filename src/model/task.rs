//! A long job: requests in a row, and the ladder that a failed one climbs.

use super::service::Service;

pub const MOST_STEPS: u64 = 1_000_000;

#[derive(Debug, Clone, PartialEq)]
pub struct Task {
    pub steps: u32,
    pub step_time: f64,
    pub reasks: u32,
    pub verify: bool,
    pub fallback: Option<Service>,
    pub watchdog: Watchdog,
    /// Seconds after midnight; `None` is any time of day.
    pub start_time: Option<f64>,
}

/// Starts a stalled step over, after a pause.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Watchdog {
    /// How often in a row.
    pub kicks: u32,
    pub interval: f64,
}
