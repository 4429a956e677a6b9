//! `[task]`: a long job and its recovery ladder.

use crate::model::ranges;
use crate::model::units::Seconds;
use crate::scenario::key::declare_keys;
use crate::scenario::kind::count;
use crate::scenario::parse::TimeOfDay;

declare_keys! { Task:
    /// Requests in a row that must all succeed.
    STEPS: u32 = "steps", "1", count(ranges::STEPS);
    /// The work between two steps.
    STEP_TIME: Seconds = "step_time", "0s";
    /// How often a bad output is asked for again, each time as a new request.
    REASKS: u32 = "reasks", "0", count(ranges::REASKS);
    /// Check each claimed success: a false one becomes a bad output.
    VERIFY: bool = "verify", "false";
    /// How often in a row the watchdog starts a stalled step over.
    KICKS: u32 = "kicks", "0", count(ranges::KICKS);
    /// The pause before each kick.
    KICK_INTERVAL: Seconds = "kick_interval", "60s";
    /// Time of day at which the task starts, such as `22:00`.
    START_TIME: Option<TimeOfDay> = "start_time", "any";
}
