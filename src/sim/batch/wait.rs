//! The wait after a failed call, and who gives up instead.

use super::state::{FAILED, LATE, OUTCOME};
use super::{Batch, Side, add};
use crate::model::lesser;
use crate::sim::draws::Draws;
use crate::sim::simd::{bits_if, sum, vectorised};

/// The mark of a trial that makes no further attempt.
const GIVES_UP: u8 = 1;

impl Batch<'_> {
    /// The first `count` trials wait after failure number `failures`. Returns how many go on, now in front.
    pub(super) fn wait(
        &mut self,
        side: Side,
        failures: u32,
        count: usize,
        draws: &mut Draws,
    ) -> usize {
        let (backoff, deadline) = (self.policy.backoff, self.policy.deadline);
        let (waits, wait) = (
            &mut self.scratch.seconds[..count],
            backoff.wait(failures, 0.0),
        );
        let may_give_up = deadline.is_set() || self.timelines[side as usize].service.hint.is_some();
        if !backoff.is_random() && !may_give_up {
            self.waited += wait.least() * count as f64;
            self.pause(count, wait.least());
            return count;
        }
        vectorised!(if backoff.follows_previous(failures) {
            let previous = &mut self.previous_wait[..count];
            draws.with_uniforms(previous, |previous, uniform| {
                backoff.decorrelated(previous).at(uniform)
            });
            waits.copy_from_slice(previous);
        } else if wait.is_fixed() {
            waits.fill(wait.least());
        } else {
            draws.with_uniforms(waits, |_, uniform| wait.at(uniform));
        });
        if may_give_up {
            self.scratch.marks[..count].fill(0);
            self.heed_hints(side, count);
            self.heed_deadline(count);
        }
        let waits = &self.scratch.seconds[..count];
        self.waited += vectorised!(sum(waits));
        add(&mut self.now, waits, 1.0);
        add(&mut self.total_wait, waits, 1.0);
        if may_give_up {
            self.bring_forward_unmarked(count, GIVES_UP)
        } else {
            count
        }
    }

    fn heed_hints(&mut self, side: Side, count: usize) {
        let (timeline, hints) = (&self.timelines[side as usize], self.policy.hints);
        let Some(full) = timeline.service.hint.map(|hint| hint.seconds) else {
            return;
        };
        let (waits, marks) = (
            &mut self.scratch.seconds[..count],
            &mut self.scratch.marks[..count],
        );
        let (now, barred_until) = (&self.now[..count], &timeline.barred_until[..count]);
        vectorised!({
            // Copies, which no store in the loop can be suspected of changing.
            let (hints, full) = (hints, full);
            for (((wait, mark), now), barred_until) in
                waits.iter_mut().zip(marks).zip(now).zip(barred_until)
            {
                // The subtraction may miss a fresh hint, or one just passed, in the last digits.
                let left = barred_until - now;
                let left = if left > full * 1e-7 { left } else { 0.0 };
                let hint = if left > full * (1.0 - 1e-7) {
                    full
                } else {
                    left
                };
                *wait = lesser(
                    hints.wait(*wait, hint),
                    if hints.stops(hint) {
                        0.0
                    } else {
                        f64::INFINITY
                    },
                );
                *mark = bits_if(hints.stops(hint), GIVES_UP);
            }
        })
    }

    fn heed_deadline(&mut self, count: usize) {
        let deadline = self.policy.deadline;
        if !deadline.is_set() {
            return;
        }
        // Only one rule reads the sum of the waits; for the others any array will do.
        let total_wait = if self.total_wait.is_empty() {
            &self.now[..]
        } else {
            &self.total_wait[..]
        };
        let trials = self.scratch.seconds[..count]
            .iter_mut()
            .zip(&mut self.scratch.marks[..])
            .zip(&mut self.states[..]);
        vectorised!(for ((((wait, mark), state), &now), &waited) in
            trials.zip(&self.now[..]).zip(total_wait)
        {
            let next = deadline.next(now, waited, *wait);
            *state |= bits_if(
                !next.go_on & (*mark == 0) & (*state & OUTCOME == FAILED),
                LATE,
            );
            *mark |= bits_if(!next.go_on, GIVES_UP);
            *wait = next.pause;
        })
    }
}
