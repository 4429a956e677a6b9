//! The recovery ladder of one step of a task: re-ask, fall back, kick.

use super::request::{Ending, Reply};
use super::task::{Task, Watchdog};

/// Why a request did not finish its step.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Setback {
    /// It succeeded, with an answer that is seen to be wrong.
    BadOutput,
    /// A failure that a kick may cure.
    Stalled,
    /// A refusal, or a failure that is not retried.
    Stuck,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Recovery {
    /// Make another request at once.
    Ask,
    /// Make one after the watchdog's interval.
    Kick,
    GiveUp,
}

/// How far up a step is. The default has made no request.
#[derive(Debug, Clone, Copy, Default)]
pub struct Climb {
    /// Whom the next request asks: 0 for the service, 1 for the fallback.
    pub service: usize,
    reasks: u32,
    kicks: u32,
}

impl Setback {
    /// That of a request which did not succeed.
    pub fn of(ending: Ending, last_reply: Reply) -> Self {
        if Watchdog::is_stalled(ending, last_reply) {
            Self::Stalled
        } else {
            Self::Stuck
        }
    }
}

impl Climb {
    pub fn after(&mut self, setback: Setback, task: &Task) -> Recovery {
        if setback == Setback::BadOutput && self.reasks < task.reasks {
            self.reasks += 1;
            return Recovery::Ask;
        }

        self.reasks = 0;
        if self.service == 0 && task.fallback.is_some() {
            self.service = 1;
            Recovery::Ask
        } else if setback == Setback::Stalled && self.kicks < task.watchdog.kicks {
            self.service = 0;
            self.kicks += 1;
            Recovery::Kick
        } else {
            Recovery::GiveUp
        }
    }
}
