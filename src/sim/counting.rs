//! The fast path for requests whose fate does not depend on time.
//!
//! Such trials are interchangeable, so it is enough to count how many calls fail at each attempt:
//! the first that many trials stand for the failed.

use super::tally::{RequestTally, add_times};
use super::trials::Kernel;
use super::vector_rng::VectorRng;
use crate::model::policy::Policy;
use crate::model::service::Service;
use crate::model::units::{Seconds, Share};
use crate::simd::{sum, vectorised};

pub struct Counting<'a> {
    pub policy: &'a Policy,
    pub failure_rate: Share,
    latency: Seconds,
}

/// For each trial that is retried, in seconds.
#[derive(Default)]
struct Buffers {
    waited: Vec<f64>,
    /// Empty unless jitter is decorrelated.
    last_wait: Vec<f64>,
}

impl<'a> Counting<'a> {
    /// `None` unless calls fail independently, are all retried, and all take the same time.
    pub fn accepting(policy: &'a Policy, service: &Service) -> Option<Self> {
        // Every field is named, so that a new one does not compile until it is handled or declined.
        let Policy {
            timeout,
            deadline,
            // Handled below.
            attempts: _,
            backoff: _,
            // Declined unless every failure is retried.
            retry_on: _,
            retry_on_hint: _,
            // No call times out, brings a hint or is applied twice.
            retry_on_timeout: _,
            hints: _,
            idempotent: _,
        } = policy;
        let Service {
            failure_rate,
            permanent_rate,
            outages,
            busy,
            lost_reply_share,
            // Declined if any failure carries it.
            hint: _,
            // Declined unless every failure is retried, and every call has the same duration.
            failure_statuses: _,
            latency: _,
            slow_calls: _,
            failure_latency: _,
            hang_share: _,
            // There are no outages.
            outage_failure_rate: _,
            // A single request does not look at its answer.
            bad_output_rate: _,
            false_success_rate: _,
            // Only the event engine is given a service that has it.
            load: _,
        } = service;

        let latency = service.sole_duration()?;
        let is_timeless =
            outages.is_none() && busy.is_none() && !service.gives_hints() && !deadline.is_set();
        let fails_in_one_way = !permanent_rate.is_some()
            && !lost_reply_share.is_some()
            && !latency.exceeds(*timeout)
            && service
                .failures()
                .all(|(failure, _)| policy.retries(failure));
        (is_timeless && fails_in_one_way).then_some(Self {
            policy,
            failure_rate: *failure_rate,
            latency,
        })
    }

    /// Makes one attempt for each of `alive` trials, and returns how many go on.
    fn attempt(
        &self,
        attempt: u32,
        alive: u64,
        rng: &mut VectorRng,
        tally: &mut RequestTally,
    ) -> u64 {
        let failed = rng.count(alive, self.failure_rate);
        tally.calls += alive;
        tally.successes += alive - failed;
        if attempt < self.policy.last_attempt() {
            return failed;
        }

        tally.last_successes += alive - failed;
        if self.policy.attempts.is_none() {
            tally.at_call_limit += failed;
        }
        0
    }

    /// Without jitter all trials keep the same time.
    fn run_in_step(&self, mut alive: u64, rng: &mut VectorRng, tally: &mut RequestTally) {
        let mut waited = Seconds::ZERO;
        for (attempt, wait) in (1..).zip(self.policy.backoff.widest_waits()) {
            let going_on = self.attempt(attempt, alive, rng, tally);
            let ended = alive - going_on;
            if ended > 0 {
                tally.waited += waited * ended as f64;
                tally
                    .times
                    .add_exact((waited + self.latency * f64::from(attempt)).0, ended);
            }
            if going_on == 0 {
                break;
            }

            alive = going_on;
            waited += wait.least();
        }
    }

    fn run_jittered(
        &self,
        size: u64,
        rng: &mut VectorRng,
        tally: &mut RequestTally,
        buffers: &mut Buffers,
    ) {
        let mut attempt = 1;
        let mut alive = self.attempt(attempt, size, rng, tally) as usize;
        tally.times.add_exact(self.latency.0, size - alive as u64);
        buffers.reset(alive, self.policy.backoff.follows_previous(2));

        while alive > 0 {
            self.wait(attempt, alive, rng, buffers);
            attempt += 1;
            let going_on = self.attempt(attempt, alive as u64, rng, tally) as usize;

            // The waits of those that end become their whole times.
            let ended = &mut buffers.waited[going_on..alive];
            let in_calls = self.latency.0 * f64::from(attempt);
            vectorised!({
                tally.waited += Seconds(sum(ended));
                for time in ended.iter_mut() {
                    *time += in_calls;
                }
            });
            add_times(&mut tally.times, ended, false);
            alive = going_on;
        }
    }

    /// Adds a wait to each of the first `count` trials.
    fn wait(&self, failures: u32, count: usize, rng: &mut VectorRng, buffers: &mut Buffers) {
        let backoff = &self.policy.backoff;
        let waited = &mut buffers.waited[..count];
        if !backoff.follows_previous(failures) {
            let wait = backoff.wait(failures, Seconds::ZERO);
            return vectorised!(
                rng.with_uniforms(waited, |waited, uniform| waited + wait.at(uniform).0)
            );
        }

        let last_wait = &mut buffers.last_wait[..count];
        vectorised!({
            rng.with_uniforms(last_wait, |last, uniform| {
                backoff.decorrelated(Seconds(last)).at(uniform).0
            });
            for (waited, wait) in waited.iter_mut().zip(&*last_wait) {
                *waited += wait;
            }
        })
    }
}

impl Buffers {
    fn reset(&mut self, trials: usize, is_decorrelated: bool) {
        self.waited.clear();
        self.waited.resize(trials, 0.0);
        self.last_wait.clear();
        self.last_wait
            .resize(if is_decorrelated { trials } else { 0 }, 0.0);
    }
}

impl Kernel for Counting<'_> {
    type Tally = RequestTally;

    fn batch_size(&self) -> u64 {
        if self.policy.backoff.is_random() {
            1 << 15
        } else {
            1 << 20
        }
    }

    fn batches_per_job(&self) -> u64 {
        8
    }

    fn run(&self, batches: impl Iterator<Item = (usize, VectorRng)>) -> RequestTally {
        let mut tally = RequestTally::default();
        let mut buffers = Buffers::default();
        for (size, mut rng) in batches {
            if self.policy.backoff.is_random() {
                self.run_jittered(size as u64, &mut rng, &mut tally, &mut buffers);
            } else {
                self.run_in_step(size as u64, &mut rng, &mut tally);
            }
        }
        tally
    }
}
