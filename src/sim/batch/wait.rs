//! The wait after a failed call, and who gives up instead.

use super::array::add;
use super::arrays::Batch;
use super::endpoint::Side;
use super::state::PAST_DEADLINE;
use crate::model::units::{Seconds, lesser};
use crate::sim::vector_rng::VectorRng;
use crate::simd::{bits_if, sum, vectorised};

/// The mark of a trial that makes no further attempt.
const GIVES_UP: u8 = 1;

impl Batch<'_> {
    /// The first `count` trials wait after failure number `failures`. Returns how many go on, now
    /// in front.
    pub fn wait(&mut self, side: Side, failures: u32, count: usize, rng: &mut VectorRng) -> usize {
        let backoff = self.policy.backoff;
        let has_hints = self.endpoints[side as usize].accepted.hint.is_some();
        let may_give_up = has_hints || self.policy.deadline.is_set();
        if !backoff.is_random() && !may_give_up {
            let wait = backoff.wait(failures, Seconds::ZERO).least();
            self.waited += wait * count as f64;
            self.pause(count, wait);
            return count;
        }

        self.draw_waits(failures, count, rng);
        if has_hints {
            self.heed_hints(count);
        } else if may_give_up {
            self.scratch.marks[..count].fill(0);
        }
        if self.policy.deadline.is_set() {
            self.heed_deadline(count);
        }

        let waits = &self.scratch.seconds[..count];
        self.waited += Seconds(vectorised!(sum(waits)));
        add(&mut self.trials.now, waits, 1.0);
        add(&mut self.trials.total_wait, waits, 1.0);
        if may_give_up {
            self.bring_forward_unmarked(count, GIVES_UP)
        } else {
            count
        }
    }

    /// Leaves the policy's own waits in the scratch space.
    fn draw_waits(&mut self, failures: u32, count: usize, rng: &mut VectorRng) {
        let backoff = self.policy.backoff;
        let wait = backoff.wait(failures, Seconds::ZERO);
        let waits = &mut self.scratch.seconds[..count];

        vectorised!(if backoff.follows_previous(failures) {
            let last_wait = &mut self.trials.last_wait[..count];
            let following = |last, uniform| backoff.decorrelated(Seconds(last)).at(uniform).0;
            rng.with_uniforms(last_wait, following);
            waits.copy_from_slice(last_wait);
        } else if wait.is_fixed() {
            waits.fill(wait.least().0);
        } else {
            rng.with_uniforms(waits, |_, uniform| wait.at(uniform).0);
        });
    }

    fn heed_hints(&mut self, count: usize) {
        let waits = &mut self.scratch.seconds[..count];
        let marks = &mut self.scratch.marks[..count];
        let heard = &self.trials.heard_hint[..count];

        vectorised!({
            let hints = self.policy.hints;
            for ((wait, mark), &hint) in waits.iter_mut().zip(marks).zip(heard) {
                let stops = hints.stops(Seconds(hint));
                let obeyed = hints.wait(Seconds(*wait), Seconds(hint));
                *wait = lesser(obeyed.0, if stops { 0.0 } else { f64::INFINITY });
                *mark = bits_if(stops, GIVES_UP);
            }
        })
    }

    fn heed_deadline(&mut self, count: usize) {
        let trials = &mut self.trials;
        // Only one rule reads the sum of the waits; for the others any array will do.
        let waited = if trials.total_wait.is_empty() {
            &trials.now
        } else {
            &trials.total_wait
        };
        let times = trials.now.iter().zip(waited.iter());
        let waits = self.scratch.seconds[..count].iter_mut();
        let fates = self.scratch.marks.iter_mut().zip(trials.states.iter_mut());

        vectorised!({
            let deadline = self.policy.deadline;
            for ((wait, (mark, state)), (&now, &waited)) in waits.zip(fates).zip(times) {
                let pause = deadline.pause(Seconds(now), Seconds(waited), Seconds(*wait));
                // One that a hint has stopped stays exhausted.
                *state |= bits_if(!pause.then_retry & (*mark == 0), PAST_DEADLINE);
                *mark |= bits_if(!pause.then_retry, GIVES_UP);
                *wait = pause.length.0;
            }
        })
    }
}
