//! Does the time left allow another attempt?

use super::{greater, lesser};

/// Sums of decimal fractions that are this close, relatively, count as a tie with the deadline.
const TIE: f64 = 1e-10;

/// When a library looks at its deadline, and what it then does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DeadlineRule {
    /// Cuts off a running call, and gives up at once if the wait would reach the deadline.
    Strict,
    /// Cuts off a running call or a running wait.
    Interrupt,
    /// Gives up if the wait would reach the deadline. A running call goes on.
    BeforeWait,
    /// Gives up when a call fails at or after the deadline.
    AfterFailure,
    /// Shortens the wait to the time left, and makes one last attempt.
    Truncate,
    /// Limits the sum of the waits, whatever time the calls take.
    TotalWait,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Deadline {
    pub limit: f64,
    pub rule: DeadlineRule,
}

/// What follows a failed call.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Next {
    /// The time really waited, which can be above 0 although no attempt follows.
    pub pause: f64,
    pub go_on: bool,
}

/// Whether a time is past a limit by more than rounding.
#[inline(always)]
pub fn overruns(elapsed: f64, limit: f64) -> bool {
    elapsed > limit * (1.0 + TIE)
}

impl Deadline {
    #[inline(always)]
    pub fn is_set(&self) -> bool {
        self.limit < f64::INFINITY
    }

    /// The time at which a running call is cut off.
    #[inline(always)]
    pub fn cutoff(&self) -> f64 {
        match self.rule {
            DeadlineRule::Strict | DeadlineRule::Interrupt => self.limit,
            _ => f64::INFINITY,
        }
    }

    /// Whether a call that would end at `elapsed` is cut off first.
    #[inline(always)]
    pub fn cuts(&self, elapsed: f64) -> bool {
        overruns(elapsed, self.cutoff())
    }

    /// What follows a call that failed at `elapsed`, after waits that sum to `waited`, if the next
    /// wait is to be `wait`. It has no branches, so that kernels can apply it to many trials at once.
    #[inline(always)]
    pub fn next(&self, elapsed: f64, waited: f64, wait: f64) -> Next {
        use DeadlineRule::*;
        let looks_ahead = !matches!(self.rule, AfterFailure | Truncate);
        let (spent, slack) = if self.rule == TotalWait {
            (waited, TIE)
        } else {
            (elapsed, -TIE)
        };
        let reached = spent + if looks_ahead { wait } else { 0.0 };
        let go_on = (reached < self.limit * (1.0 + slack)) | !self.is_set();
        let shortened = matches!(self.rule, Interrupt | Truncate) & self.is_set();
        let pause = if shortened {
            lesser(wait, greater(self.limit - elapsed, 0.0))
        } else {
            wait
        };
        Next {
            pause: if go_on | (self.rule == Interrupt) {
                pause
            } else {
                0.0
            },
            go_on,
        }
    }
}
