//! Making a [`Task`].

use super::setting::{blame, refuse, setters};
use crate::error::Result;
use crate::model::ranges;
use crate::model::service::Service;
use crate::model::task::{Task, Watchdog};
use crate::model::units::Seconds;

/// The settings of a [`Task`], which [`build`](Self::build) checks.
#[derive(Debug, Clone)]
pub struct TaskBuilder(Box<Task>);

impl Task {
    /// Starts from a single step, with no recovery beyond the policy's retries.
    pub fn builder() -> TaskBuilder {
        let watchdog = Watchdog {
            kicks: 0,
            interval: Seconds(60.0),
        };
        let task = Self {
            steps: 1,
            step_time: Seconds::ZERO,
            reasks: 0,
            verify: false,
            fallback: None,
            watchdog,
            start_time: None,
        };
        TaskBuilder(Box::new(task))
    }
}

impl TaskBuilder {
    setters! {
        /// Requests in a row that must all succeed.
        steps(count: u32) => steps = count;
        /// The work between two steps.
        step_time(time: impl Into<Seconds>) => step_time = time.into();
        /// How often a bad output is asked for again.
        reasks(count: u32) => reasks = count;
        /// Checks each claimed success, so that a false one becomes a bad output.
        verify(is_so: bool) => verify = is_so;
        /// A second service, asked when the first gives no answer.
        fallback(service: Service) => fallback = Some(service);
        /// How often in a row the watchdog starts a stalled step over.
        kicks(count: u32) => watchdog.kicks = count;
        /// The pause before each kick.
        kick_interval(pause: impl Into<Seconds>) => watchdog.interval = pause.into();
        /// How long after midnight the task starts. By default at any time of day.
        start_time(time: impl Into<Seconds>) => start_time = Some(time.into());
    }

    /// The task, or an error that names the setting at fault.
    pub fn build(self) -> Result<Task> {
        let task = *self.0;
        blame("steps", ranges::count(task.steps.into(), ranges::STEPS))?;
        blame("step_time", ranges::duration(task.step_time))?;
        blame("reasks", ranges::count(task.reasks.into(), ranges::REASKS))?;
        blame(
            "kicks",
            ranges::count(task.watchdog.kicks.into(), ranges::KICKS),
        )?;
        blame("kick_interval", ranges::duration(task.watchdog.interval))?;

        let day = Seconds::ZERO..=Seconds::DAY;
        if task.start_time.is_some_and(|time| !day.contains(&time)) {
            return refuse("start_time", "give a time within one day");
        }
        Ok(task)
    }
}
