//! `[task]`: a long job and its recovery ladder.

use crate::model::task::MOST_STEPS;
use crate::scenario::key::{Kind::*, declare_keys};

declare_keys! { Task:
    /// Requests in a row that must all succeed.
    STEPS = "steps", Count(1, MOST_STEPS), "1";
    /// The work between two steps.
    STEP_TIME = "step_time", Duration, "0s";
    /// How often a bad output is asked for again, each time as a new request.
    REASKS = "reasks", Count(0, 1000), "0";
    /// Check each claimed success: a false one becomes a bad output.
    VERIFY = "verify", Flag, "false";
    /// How often in a row the watchdog starts a stalled step over.
    KICKS = "kicks", Count(0, 10_000), "0";
    /// The pause before each kick.
    KICK_INTERVAL = "kick_interval", Duration, "60s";
    /// Time of day at which the task starts, such as `22:00`.
    START_TIME = "start_time", TimeOfDay, "any";
}
