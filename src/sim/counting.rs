//! The kernel for requests whose fate does not depend on time.
//!
//! Such trials are interchangeable, so it is enough to count how many calls fail at each attempt:
//! the first that many trials stand for the failed.

use super::draws::Draws;
use super::requests::{Tally, add_times};
use super::simd::{sum, vectorised};
use super::trials::Kernel;
use crate::model::policy::Policy;
use crate::model::service::Service;

pub struct Counting<'a> {
    policy: &'a Policy,
    failure_rate: f64,
    latency: f64,
}

impl<'a> Counting<'a> {
    /// `None` unless calls fail independently, in one way, and all take the same time.
    pub fn new(policy: &'a Policy, service: &Service) -> Option<Self> {
        let one_way =
            service.permanent_rate + service.lost_reply_share == 0.0 && service.hint.is_none();
        let latency = service
            .sole_duration()
            .filter(|&latency| latency <= policy.timeout)?;
        (service.is_steady() && one_way && !policy.deadline.is_set()).then_some(Self {
            policy,
            failure_rate: service.failure_rate,
            latency,
        })
    }

    /// Makes one attempt for each of `alive` trials, and returns how many go on.
    fn attempt(&self, attempt: u32, alive: u64, draws: &mut Draws, tally: &mut Tally) -> u64 {
        let failed = draws.count(alive, self.failure_rate);
        tally.calls += alive;
        tally.successes += alive - failed;
        if attempt < self.policy.last_attempt() {
            return failed;
        }
        tally.last_successes += alive - failed;
        0
    }

    /// Without jitter all trials keep the same time.
    fn run_in_step(&self, mut alive: u64, draws: &mut Draws, tally: &mut Tally) {
        let mut waited = 0.0;
        for (attempt, wait) in (1..).zip(self.policy.backoff.widest_waits()) {
            let going_on = self.attempt(attempt, alive, draws, tally);
            if going_on < alive {
                tally.waited += waited * (alive - going_on) as f64;
                tally
                    .times
                    .add_exact(waited + f64::from(attempt) * self.latency, alive - going_on);
            }
            if going_on == 0 {
                break;
            }
            (alive, waited) = (going_on, waited + wait.least());
        }
    }

    fn run_jittered(
        &self,
        size: u64,
        draws: &mut Draws,
        tally: &mut Tally,
        [waited, previous]: &mut [Vec<f64>; 2],
    ) {
        let backoff = &self.policy.backoff;
        let retried = self.attempt(1, size, draws, tally) as usize;
        tally.times.add_exact(self.latency, size - retried as u64);
        waited.clear();
        waited.resize(retried, 0.0);
        previous.clear();
        previous.resize(
            if backoff.follows_previous(2) {
                retried
            } else {
                0
            },
            0.0,
        );
        let (mut alive, mut attempt) = (retried, 1);
        while alive > 0 {
            let (waited, wait) = (&mut waited[..alive], backoff.wait(attempt, 0.0));
            vectorised!(if backoff.follows_previous(attempt) {
                draws.with_uniforms(&mut previous[..alive], |previous, uniform| {
                    backoff.decorrelated(previous).at(uniform)
                });
                for (waited, wait) in waited.iter_mut().zip(&*previous) {
                    *waited += wait;
                }
            } else {
                draws.with_uniforms(waited, |waited, uniform| waited + wait.at(uniform));
            });
            attempt += 1;
            alive = self.attempt(attempt, alive as u64, draws, tally) as usize;
            let (ended, in_calls) = (&mut waited[alive..], f64::from(attempt) * self.latency);
            vectorised!({
                tally.waited += sum(ended);
                for time in ended.iter_mut() {
                    *time += in_calls;
                }
            });
            add_times(&mut tally.times, ended, false);
        }
    }
}

impl Kernel for Counting<'_> {
    type Tally = Tally;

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

    fn run(&self, batches: impl Iterator<Item = (usize, Draws)>) -> Tally {
        let (mut tally, mut buffers) = Default::default();
        for (size, mut draws) in batches {
            match self.policy.backoff.is_random() {
                true => self.run_jittered(size as u64, &mut draws, &mut tally, &mut buffers),
                false => self.run_in_step(size as u64, &mut draws, &mut tally),
            }
        }
        tally
    }

    fn merge(tally: &mut Tally, other: Tally) {
        tally.merge(other);
    }
}
