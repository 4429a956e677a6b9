//! A policy and a service, in the terms that the calculation needs: what each kind of reply leads
//! to, and the chance that a request is lost in its next call or wait, given the time on its clock.

use crate::exact::band::{self, Band};
use crate::exact::drift::{Drift, Mass, total, weighted};
use crate::model::deadline::DeadlineRule;
use crate::model::latency::Latency;
use crate::model::policy::Policy;
use crate::model::service::Service;
use crate::model::units::{Seconds, Share};

#[derive(Debug, Clone)]
pub struct Problem {
    /// With no limit on attempts: every limit is answered on the way.
    pub policy: Policy,
    pub drift: Drift,
    /// With the service up, and down.
    pub states: [State; 2],
    /// Whether calls take as long in one as in the other.
    pub has_one_latency: bool,
    pub hang_share: f64,
    /// The shares of the failures heard that are retried without a hint, and with one.
    pub bare_share: f64,
    pub hinted_share: f64,
    unretried_share: f64,
    pub hint: Seconds,
}

/// What calls do while the service is up, or down.
#[derive(Debug, Clone)]
pub struct State {
    pub failure_rate: f64,
    latency: Latency,
    pub failure_latency: Latency,
    /// Whether those two are the same, and random.
    has_one_shape: bool,
    /// The chances that a success, and a failure that does not hang, outlast the timeout.
    slow_successes: f64,
    pub slow_failures: f64,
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
        let state = |is_down, failure_rate: Share| {
            let latency = service.latency_when(is_down).clone();
            let failure_latency = service.latency_of_failures(is_down).clone();
            State {
                failure_rate: failure_rate.0,
                has_one_shape: latency == failure_latency && !latency.is_constant(),
                slow_successes: latency.above(policy.timeout).0,
                slow_failures: failure_latency.above(policy.timeout).0,
                latency,
                failure_latency,
            }
        };
        let mut problem = Self {
            drift,
            states: [
                state(false, service.failure_rate),
                state(true, service.outage_failure_rate),
            ],
            has_one_latency: service.slow_calls.is_none(),
            hang_share: service.hang_share.0,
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
    pub fn latencies(&self) -> impl Iterator<Item = &Latency> {
        let distinct = if self.has_one_latency { 1 } else { 2 };
        let states = self.states.iter().take(distinct);
        states.flat_map(|state| [&state.latency, &state.failure_latency])
    }

    /// The chance that a call times out, with the service up and down.
    pub fn timeout_rates(&self) -> [f64; 2] {
        self.states.each_ref().map(|state| {
            let of_failures = self.hang_share + (1.0 - self.hang_share) * state.slow_failures;
            state.mixed(of_failures, state.slow_successes)
        })
    }

    #[inline(always)]
    pub fn call_loss(&self, start: Seconds) -> CallLoss {
        let ends_late = self.times_calls() && self.is_late(start + self.policy.timeout);
        let timeout_ends = f64::from(ends_late || !self.policy.retry_on_timeout);
        let [up, down] = &self.states;
        let tails = |state: &State| match ends_late {
            true => self.tails_at_deadline(state, start),
            false => [state.slow_successes, state.slow_failures],
        };
        let if_up = tails(up);
        let if_down = if self.has_one_latency {
            if_up
        } else {
            tails(down)
        };

        let [up, down] = [(up, if_up), (down, if_down)].map(|(state, [too_slow, too_late])| {
            let heard_ends = too_late * timeout_ends + (1.0 - too_late) * self.unretried_share;
            let failure_ends =
                self.hang_share * timeout_ends + (1.0 - self.hang_share) * heard_ends;
            [
                state.mixed(1.0, too_slow),
                state.mixed(failure_ends, too_slow * timeout_ends),
            ]
        });
        CallLoss {
            all: [up[0], down[0]],
            ending: [up[1], down[1]],
        }
    }

    /// The chances that a success is too slow, and that a failure comes too late for a retry.
    #[inline(always)]
    fn tails_at_deadline(&self, state: &State, start: Seconds) -> [f64; 2] {
        let deadline = self.deadline();
        let beyond = |latency: &Latency, is_beyond: fn(Seconds, Seconds) -> bool| {
            if latency.is_constant() {
                return is_beyond(start + latency.median, deadline).into();
            }
            latency.above(deadline - start).0
        };

        let late_failures = beyond(&state.failure_latency, Seconds::reaches);
        let late_successes = match self.policy.deadline.can_be_overrun() {
            true => 0.0,
            false if state.has_one_shape => late_failures,
            false => beyond(&state.latency, Seconds::exceeds),
        };
        [
            state.slow_successes.max(late_successes),
            state.slow_failures.max(late_failures),
        ]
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

impl State {
    /// The chance of something, from its chances for a failure and for a success.
    #[inline(always)]
    fn mixed(&self, of_failures: f64, of_successes: f64) -> f64 {
        self.failure_rate * of_failures + (1.0 - self.failure_rate) * of_successes
    }
}
