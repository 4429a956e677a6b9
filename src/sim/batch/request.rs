//! A request for each trial, with all its retries.

use super::accept::{Accepted, accept};
use super::arrays::{self, Batch};
use super::endpoint::Side;
use super::state::{self, BLOCKED, FAILED, OUTCOME, PAST_DEADLINE, REFUSED, SPOILT, SUCCESS};
use crate::model::policy::Policy;
use crate::model::service::Service;
use crate::sim::tally::{RequestTally, add_times};
use crate::sim::trials::Kernel;
use crate::sim::vector_rng::VectorRng;
use crate::simd::vectorised;

pub struct BatchRequests<'a> {
    policy: &'a Policy,
    service: Accepted<'a>,
}

impl<'a> BatchRequests<'a> {
    pub fn accepting(policy: &'a Policy, service: &'a Service) -> Option<Self> {
        let service = accept(policy, service, None)?;
        Some(Self { policy, service })
    }
}

impl Kernel for BatchRequests<'_> {
    type Tally = RequestTally;

    fn batch_size(&self) -> u64 {
        arrays::SIZE
    }

    fn batches_per_job(&self) -> u64 {
        16
    }

    fn run(&self, batches: impl Iterator<Item = (usize, VectorRng)>) -> RequestTally {
        let mut tally = RequestTally::default();
        let mut batch = Batch::new(self.policy, &[self.service], None);
        let has_few_times = batch.has_few_times();

        for (size, mut rng) in batches {
            batch.start(size, &mut rng);
            batch.request(Side::Primary, size, &mut rng, |attempt, states, times| {
                count_endings(&mut tally, states, attempt == self.policy.last_attempt());
                add_times(&mut tally.times, times, has_few_times);
            });
            tally.at_call_limit += batch.count_at_call_limit();
        }
        RequestTally {
            calls: batch.calls,
            waited: batch.waited,
            ..tally
        }
    }
}

fn count_endings(tally: &mut RequestTally, states: &[u8], is_last_attempt: bool) {
    let successes = state::count(states, OUTCOME, SUCCESS);
    tally.successes += successes;
    tally.last_successes += if is_last_attempt { successes } else { 0 };
    tally.blocked += state::count(states, OUTCOME, BLOCKED);
    tally.past_deadline += state::count(states, OUTCOME, PAST_DEADLINE);
    tally.duplicated += state::count(states, SPOILT, SPOILT);
}

impl Batch<'_> {
    /// Makes a request to one service for each of the first `count` trials. `on_end` sees each
    /// group of trials as it ends: the attempt, their states and their times.
    pub fn request(
        &mut self,
        side: Side,
        count: usize,
        rng: &mut VectorRng,
        mut on_end: impl FnMut(u32, &[u8], &[f64]),
    ) {
        self.begin_request(side, count, rng);

        let mut alive = count;
        for attempt in 1.. {
            self.call(side, alive, rng);
            let failed = if attempt < self.policy.last_attempt() {
                self.bring_forward(alive, OUTCOME)
            } else {
                self.note_call_limit(alive);
                0
            };
            on_end(
                attempt,
                &self.trials.states[failed..alive],
                &self.trials.now[failed..alive],
            );
            if failed == 0 {
                break;
            }

            if attempt == 1 && self.task.is_none() {
                // Most single requests end with their first call, and never need these.
                self.endpoints[0].draw_remainders(&self.trials.states[..failed], rng);
            }
            alive = self.wait(side, attempt, failed, rng);
            if alive < failed {
                on_end(
                    attempt,
                    &self.trials.states[alive..failed],
                    &self.trials.now[alive..failed],
                );
            }
            if alive == 0 {
                break;
            }
        }
    }

    fn begin_request(&mut self, side: Side, count: usize, rng: &mut VectorRng) {
        if self.any_service(|one| one.service.permanent_rate.is_some()) {
            let states = &mut self.trials.states[..count];
            vectorised!(for state in states.iter_mut() {
                *state &= !REFUSED;
            });
            rng.mark(
                self.endpoints[side as usize]
                    .accepted
                    .service
                    .permanent_rate,
                states,
                REFUSED,
            );
        }

        if !self.trials.zero.is_empty() {
            // Counting from 0 again keeps a tie with the deadline a tie, however long the task has
            // run.
            self.move_zero(count);
        }
        for waits in [&mut self.trials.last_wait, &mut self.trials.total_wait] {
            waits.get_mut(..count).unwrap_or_default().fill(0.0);
        }
    }

    /// After the last attempt of the first `count` trials: notes those that the policy would go on
    /// with.
    fn note_call_limit(&mut self, count: usize) {
        if self.policy.attempts.is_some() {
            return;
        }

        let trials = &mut self.trials;
        if trials.met_call_limit.is_empty() {
            trials.met_call_limit.reset(trials.states.len(), true);
        }
        for (met, state) in trials
            .met_call_limit
            .iter_mut()
            .zip(&trials.states[..count])
        {
            *met |= u8::from(state & OUTCOME == FAILED);
        }
    }
}
