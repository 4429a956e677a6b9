//! A policy and a service, in the terms that the calculation needs: what each kind of reply leads
//! to, and the chance that a request is lost in its next call or wait, given the time on its clock.

use crate::exact::band::{self, Band};
use crate::exact::drift::{Drift, Mass, total, weighted};
use crate::model::deadline::DeadlineRule;
use crate::model::policy::Policy;
use crate::model::service::{LogNormal, Service};
use crate::model::units::Seconds;

#[derive(Debug, Clone)]
pub struct Problem {
    /// With no limit on attempts: every limit is answered on the way.
    pub policy: Policy,
    pub drift: Drift,
    /// The chance that a call fails with the service up, and down.
    pub failure_rates: [f64; 2],
    pub hang_share: f64,
    latency: LogNormal,
    pub failure_latency: LogNormal,
    /// The chances that a success, and a failure that does not hang, outlast the timeout.
    pub slow_successes: f64,
    pub slow_failures: f64,
    /// The shares of the failures heard that are retried without a hint, and with one.
    pub bare_share: f64,
    pub hinted_share: f64,
    unretried_share: f64,
    pub hint: Seconds,
}

/// The chances, with the service up and down, that a call does not succeed.
#[derive(Debug, Clone, Copy, Default)]
pub struct CallLoss {
    /// For any reason.
    pub all: [f64; 2],
    /// In a way that ends the request before any wait, whatever attempts are left.
    pub ending: [f64; 2],
}

impl Problem {
    pub fn new(policy: Policy, service: &Service, drift: Drift) -> Self {
        let mut problem = Self {
            drift,
            failure_rates: [service.failure_rate.0, service.outage_failure_rate.0],
            hang_share: service.hang_share.0,
            latency: service.latency,
            failure_latency: service.latency_of_failures(),
            slow_successes: service.latency.above(policy.timeout).0,
            slow_failures: service.latency_of_failures().above(policy.timeout).0,
            bare_share: 0.0,
            hinted_share: 0.0,
            unretried_share: 0.0,
            hint: Seconds::ZERO,
            policy,
        };

        let policy = &problem.policy;
        for (failure, share) in service.failures() {
            match failure.hint {
                _ if !policy.retries(failure) => problem.unretried_share += share.0,
                Some(hint) if policy.hints.stops(hint) => problem.unretried_share += share.0,
                Some(hint) => {
                    problem.hinted_share += share.0;
                    problem.hint = hint;
                }
                None => problem.bare_share += share.0,
            }
        }
        problem
    }

    /// Infinite if there is none. Then no time is kept, and all mass stays at 0.
    pub fn deadline(&self) -> Seconds {
        self.policy.deadline.limit
    }

    /// Whether calls take time on the clock, as well as waits.
    pub fn times_calls(&self) -> bool {
        self.policy.deadline.is_set() && self.policy.deadline.rule != DeadlineRule::TotalWait
    }

    /// Whether a request with this time on its clock is past making an ordinary attempt.
    pub fn is_late(&self, clock: Seconds) -> bool {
        if self.times_calls() {
            clock.reaches(self.deadline())
        } else {
            clock.exceeds(self.deadline())
        }
    }

    /// The latencies whose tails [`Self::call_loss`] reads.
    pub fn latencies(&self) -> [LogNormal; 2] {
        [self.latency, self.failure_latency]
    }

    /// The chance that a call times out, with the service up and down.
    pub fn timeout_rates(&self) -> [f64; 2] {
        let of_failures = self.hang_share + (1.0 - self.hang_share) * self.slow_failures;
        self.failure_rates
            .map(|rate| rate * of_failures + (1.0 - rate) * self.slow_successes)
    }

    #[inline(always)]
    pub fn call_loss(&self, start: Seconds) -> CallLoss {
        let deadline = self.deadline();
        let ends_late = self.times_calls() && self.is_late(start + self.policy.timeout);

        // The chances that a success is too slow, and that a failure comes too late for a retry.
        let mut too_slow = self.slow_successes;
        let mut too_late = self.slow_failures;
        if ends_late {
            let beyond = |latency: LogNormal, is_beyond: fn(Seconds, Seconds) -> bool| {
                if latency.is_constant() {
                    return is_beyond(start + latency.median, deadline).into();
                }
                latency.above(deadline - start).0
            };
            let late_failures = beyond(self.failure_latency, Seconds::reaches);
            too_late = too_late.max(late_failures);

            let is_same = self.latency == self.failure_latency && !self.latency.is_constant();
            too_slow = too_slow.max(match self.policy.deadline.can_be_overrun() {
                true => 0.0,
                false if is_same => late_failures,
                false => beyond(self.latency, Seconds::exceeds),
            });
        }

        let timeout_ends = f64::from(ends_late || !self.policy.retry_on_timeout);
        let heard_ends = too_late * timeout_ends + (1.0 - too_late) * self.unretried_share;
        let failure_ends = self.hang_share * timeout_ends + (1.0 - self.hang_share) * heard_ends;
        let by_state = |of_failures: f64, of_successes: f64| {
            self.failure_rates
                .map(|rate| rate * of_failures + (1.0 - rate) * of_successes)
        };
        CallLoss {
            all: by_state(1.0, too_slow),
            ending: by_state(failure_ends, too_slow * timeout_ends),
        }
    }

    /// What is lost of a mass that starts this wait, because the wait takes it to the deadline.
    pub fn wait_loss(&self, start: Seconds, mass: Mass, band: Band, hint: Seconds) -> f64 {
        let deadline = self.deadline();
        let left = deadline - start;
        let crossing = if band.is_fixed() {
            let share = band.share * f64::from(self.is_late(start + band.low));
            Band { share, ..band }
        } else if deadline.reaches(start + band.high) {
            return 0.0;
        } else {
            band.split(left)[1]
        };

        let last_try = |memory| {
            let mass = self.drift.apply(mass, memory);
            total(weighted(mass, self.call_loss(Seconds::ZERO).all))
        };
        match self.policy.deadline.rule {
            DeadlineRule::AfterFailure => last_try(band::memory([crossing], self.drift)),
            DeadlineRule::Truncate if deadline.reaches(start + hint) => {
                crossing.share * last_try(self.drift.memory(left))
            }
            // A wait that is cut short of the hint leads to a call that is turned away.
            DeadlineRule::Truncate
            | DeadlineRule::Strict
            | DeadlineRule::Interrupt
            | DeadlineRule::BeforeWait
            | DeadlineRule::TotalWait => crossing.share * total(mass),
        }
    }
}
