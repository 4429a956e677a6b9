//! Does the time left allow another attempt?

use super::units::Seconds;
use strum::{EnumString, VariantNames};

/// When a library looks at its deadline, and what it then does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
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
    /// Infinite if there is none.
    pub limit: Seconds,
    pub rule: DeadlineRule,
}

/// What the deadline makes of a wait.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Pause {
    /// The time really waited, which can be above 0 although no attempt follows.
    pub length: Seconds,
    pub then_retry: bool,
}

/// The things in which the rules differ, as flags that a kernel can apply without branches.
struct Habits {
    cuts_calls: bool,
    /// It counts a wait before making it.
    looks_ahead: bool,
    /// It ends a wait at the deadline.
    shortens: bool,
    /// It makes a wait even if no attempt can follow.
    waits_in_vain: bool,
    counts_only_waits: bool,
}

impl DeadlineRule {
    #[inline(always)]
    #[rustfmt::skip]
    fn habits(self) -> Habits {
        let [cuts_calls, looks_ahead, shortens, waits_in_vain, counts_only_waits] = match self {
            Self::Strict       => [true,  true,  false, false, false],
            Self::Interrupt    => [true,  true,  true,  true,  false],
            Self::BeforeWait   => [false, true,  false, false, false],
            Self::AfterFailure => [false, false, false, false, false],
            Self::Truncate     => [false, false, true,  false, false],
            Self::TotalWait    => [false, true,  false, false, true],
        };
        Habits { cuts_calls, looks_ahead, shortens, waits_in_vain, counts_only_waits }
    }
}

impl Deadline {
    #[inline(always)]
    pub fn is_set(&self) -> bool {
        self.limit.is_finite()
    }

    /// The same rule, with no limit.
    pub fn lifted(self) -> Self {
        Self {
            limit: Seconds::INFINITE,
            ..self
        }
    }

    /// The time at which a running call is cut off.
    #[inline(always)]
    pub fn cutoff(&self) -> Seconds {
        if self.rule.habits().cuts_calls {
            self.limit
        } else {
            Seconds::INFINITE
        }
    }

    /// Whether a request can go on past it.
    pub fn can_be_overrun(&self) -> bool {
        self.cutoff() > self.limit
    }

    /// Whether a call that would end at `elapsed` is cut off first.
    #[inline(always)]
    pub fn cuts(&self, elapsed: Seconds) -> bool {
        elapsed.exceeds(self.cutoff())
    }

    /// What follows a call that failed at `elapsed`, after waits that sum to `waited`, if the next
    /// wait is to be `wait`. It has no branches, so that kernels can apply it to many trials at
    /// once.
    #[inline(always)]
    pub fn pause(&self, elapsed: Seconds, waited: Seconds, wait: Seconds) -> Pause {
        let habits = self.rule.habits();

        // Waits may add up to just the limit, but no attempt starts just at a deadline.
        let ahead = if habits.looks_ahead {
            wait
        } else {
            Seconds::ZERO
        };
        let is_over = if habits.counts_only_waits {
            (waited + ahead).exceeds(self.limit)
        } else {
            (elapsed + ahead).reaches(self.limit)
        };
        let then_retry = !is_over | !self.is_set();

        let left = (self.limit - elapsed).max(Seconds::ZERO);
        let length = if habits.shortens & self.is_set() {
            wait.min(left)
        } else {
            wait
        };
        Pause {
            length: if then_retry | habits.waits_in_vain {
                length
            } else {
                Seconds::ZERO
            },
            then_retry,
        }
    }
}
