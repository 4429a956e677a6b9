//! What the service makes of one call, for the simulators that take one at a time.

use super::rng::Uniform;
use crate::model::policy::Failure;
use crate::model::request::Answer;
use crate::model::service::Service;
use crate::model::status::Status;
use crate::model::units::Seconds;

/// What ties one client's calls to each other, on the service's side.
#[derive(Debug, Clone, Copy)]
pub struct Caller {
    /// When the latest hint passes, and the status that came with it.
    barred_until: Seconds,
    barred_with: Status,
    /// How often the request's write has been applied.
    pub writes: u8,
    /// The request is one that the service refuses on every call.
    pub is_refused: bool,
}

/// What becomes of a call. It is settled before its duration is drawn, as failures may be quicker.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CallFate {
    Served,
    Fails,
    Refused,
    /// It comes before the last hint has passed.
    TooEarly,
}

/// A call's times.
#[derive(Debug, Clone, Copy)]
pub struct Timing {
    pub sent: Seconds,
    /// From then until its answer would be back.
    pub takes: Seconds,
    /// For how long its client waits.
    pub patience: Seconds,
}

impl Default for Caller {
    fn default() -> Self {
        Self {
            barred_until: Seconds::ZERO,
            barred_with: Status::UNAVAILABLE,
            writes: 0,
            is_refused: false,
        }
    }
}

impl Caller {
    /// The fate of a call that arrives `now`, and that by chance `fails` or not.
    #[inline(always)]
    pub fn fate(&self, now: Seconds, fails: bool) -> CallFate {
        if self.is_refused {
            CallFate::Refused
        } else if self.is_early(now) {
            CallFate::TooEarly
        } else if fails {
            CallFate::Fails
        } else {
            CallFate::Served
        }
    }

    /// The answer to a call that the service works on. Its write counts even if its client has
    /// gone.
    #[inline(always)]
    pub fn answer(
        &mut self,
        service: &Service,
        fate: CallFate,
        timing: Timing,
        rng: &mut impl Uniform,
    ) -> Answer {
        let result = match fate {
            CallFate::Served => {
                self.apply_write();
                Ok(())
            }
            CallFate::Refused => Err(Failure::REFUSAL),
            CallFate::TooEarly => Err(self.reminder(timing)),
            CallFate::Fails => {
                if rng.chance(service.lost_reply_share) {
                    self.apply_write();
                }
                if rng.chance(service.hang_share) {
                    return Answer::NEVER;
                }
                let statuses = &service.failure_statuses;
                let status = statuses
                    .sole()
                    .unwrap_or_else(|| statuses.at(rng.uniform()));
                Err(self.failure(service, status, timing, rng))
            }
        };
        Answer {
            after: timing.takes,
            result,
        }
    }

    /// The answer to a call that arrives `now`, and that the service has no room for.
    #[inline(always)]
    pub fn shed(
        &mut self,
        service: &Service,
        now: Seconds,
        timing: Timing,
        rng: &mut impl Uniform,
    ) -> Answer {
        let failure = if self.is_early(now) {
            self.reminder(timing)
        } else {
            self.failure(service, Status::UNAVAILABLE, timing, rng)
        };
        Answer {
            after: timing.takes,
            result: Err(failure),
        }
    }

    #[inline(always)]
    pub fn apply_write(&mut self) {
        self.writes = self.writes.saturating_add(1);
    }

    #[inline(always)]
    fn is_early(&self, now: Seconds) -> bool {
        !now.reaches(self.barred_until)
    }

    /// A failure with this status, and by chance a hint. Only one that is heard bars later calls.
    #[inline(always)]
    fn failure(
        &mut self,
        service: &Service,
        status: Status,
        timing: Timing,
        rng: &mut impl Uniform,
    ) -> Failure {
        let hint = service
            .hint_with(status)
            .filter(|hint| !timing.takes.exceeds(timing.patience) && rng.chance(hint.share))
            .map(|hint| hint.length);

        let failure = Failure { status, hint };
        self.hear(failure, timing);
        failure
    }

    /// A hint bars the calls that come before it has passed.
    #[inline(always)]
    pub fn hear(&mut self, failure: Failure, timing: Timing) {
        if let Some(hint) = failure.hint {
            self.barred_until = timing.sent + timing.takes + hint;
            self.barred_with = failure.status;
        }
    }

    /// What a call hears that comes too early: the time left, which it does not extend.
    #[inline(always)]
    fn reminder(&self, timing: Timing) -> Failure {
        Failure {
            status: self.barred_with,
            hint: Some((timing.sent + timing.takes).until(self.barred_until)),
        }
    }
}
