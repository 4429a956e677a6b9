//! One call for each trial: whether it fails, how long it takes and what comes of it.

use super::accept::Accepted;
use super::arrays::Batch;
use super::endpoint::Side;
use super::state::{
    APPLIED, BLOCKED, BOUND_TO_FAIL, FAILED, HEARD_REFUSAL, OUTCOME, PAST_DEADLINE, REFUSED,
    SPOILT, SUCCESS,
};
use crate::model::ties::{exceeds, reaches};
use crate::model::units::{Seconds, lesser};
use crate::sim::vector_rng::VectorRng;
use crate::simd::{bits_if, replace_if, vectorised};

// What befalls a call, as bits of its mark.
const FAILS: u8 = 1;
/// It comes before the last hint has passed, and is turned away.
const EARLY: u8 = 1 << 1;
/// These two hold if it fails.
const HANGS: u8 = 1 << 2;
const NOT_RETRIED: u8 = 1 << 3;
const TIMES_OUT: u8 = 1 << 4;
const CUT_OFF: u8 = 1 << 5;
/// The result of a draw that is about to be used.
const DRAWN: u8 = 1 << 6;

/// The client never hears its answer.
const UNHEARD: u8 = TIMES_OUT | CUT_OFF;

impl Batch<'_> {
    /// Makes a call for each of the first `count` trials, and leaves its outcome in their states.
    pub fn call(&mut self, side: Side, count: usize, rng: &mut VectorRng) {
        self.calls += count as u64;
        self.endpoints[side as usize].catch_up(
            &self.trials.now[..count],
            &mut self.trials.states[..count],
            &mut self.scratch.selection,
            &mut self.scratch.gathered,
            rng,
        );

        self.draw_failures(side, count, rng);
        self.take_time(side, count, rng);
        self.give_hints(side, count, rng);
        match self.task {
            Some(_) => self.note_refusals(side, count),
            None => self.apply_writes(side, count, rng),
        }
        self.settle_outcomes(side, count);
    }

    fn draw_failures(&mut self, side: Side, count: usize, rng: &mut VectorRng) {
        let endpoint = &self.endpoints[side as usize];
        let service = endpoint.accepted.service;
        let marks = &mut self.scratch.marks[..count];
        let states = &self.trials.states[..count];
        let now = &self.trials.now[..count];

        vectorised!(for (mark, state) in marks.iter_mut().zip(states) {
            *mark = bits_if(state & OUTCOME == BOUND_TO_FAIL, FAILS);
        });
        rng.mark(service.failure_rate, marks, FAILS);

        // Where the condition holds, a new draw stands in for the usual one.
        let redrawn =
            |mark: u8, holds: bool| bits_if(mark & if holds { DRAWN } else { FAILS } != 0, FAILS);
        if let Some(busy) = service.busy {
            rng.mark(busy.failure_rate, marks, DRAWN);
            let clocks = &self.trials.clock[..];
            vectorised!(
                for ((mark, now), clock) in marks.iter_mut().zip(now).zip(clocks) {
                    *mark = redrawn(*mark, busy.window.holds(Seconds(clock + now)));
                }
            );
        }
        if service.outages.is_some() {
            rng.mark(service.outage_failure_rate, marks, DRAWN);
            let down = endpoint.down;
            vectorised!(for (mark, state) in marks.iter_mut().zip(states) {
                *mark = redrawn(*mark, state & down != 0);
            });
        }

        if endpoint.accepted.hint.is_some() {
            let barred_until = &endpoint.barred_until[..];
            vectorised!(
                for ((mark, &now), &until) in marks.iter_mut().zip(now).zip(barred_until) {
                    *mark = if reaches(now, until) { *mark } else { EARLY };
                }
            );
        }
        rng.mark(service.hang_share, marks, HANGS);
        rng.mark(endpoint.accepted.not_retried, marks, NOT_RETRIED);
    }

    fn take_time(&mut self, side: Side, count: usize, rng: &mut VectorRng) {
        let service = self.endpoints[side as usize].accepted.service;
        let timeout = self.policy.timeout;
        let cutoff = self.policy.deadline.cutoff();
        if let Some(duration) = service.sole_duration()
            && !duration.exceeds(timeout)
            && (duration == Seconds::ZERO || !cutoff.is_finite())
        {
            return self.pause(count, duration);
        }

        let marks = &mut self.scratch.marks[..count];
        let durations = &mut self.scratch.seconds[..count];
        let states = &self.trials.states[..count];
        let now = &mut self.trials.now[..count];
        rng.latencies(&service.latency, durations);
        if let Some(slow) = &service.slow_calls {
            let down = self.endpoints[side as usize].down;
            let if_down = &mut self.scratch.other_seconds;
            if_down.make_room(count);
            rng.latencies(&slow.latency, if_down);
            vectorised!(for ((duration, &slow), state) in
                durations.iter_mut().zip(&if_down[..]).zip(states)
            {
                *duration = if state & down != 0 { slow } else { *duration };
            });
        }

        if let Some(latency) = &service.failure_latency {
            let if_it_fails = &mut self.scratch.other_seconds;
            if_it_fails.make_room(count);
            rng.latencies(latency, if_it_fails);
            let calls = marks.iter().zip(states).zip(&if_it_fails[..]);
            vectorised!(
                for (duration, ((mark, state), &other)) in durations.iter_mut().zip(calls) {
                    let fails = (mark & (FAILS | EARLY)) | (state & REFUSED) != 0;
                    *duration = if fails { other } else { *duration };
                }
            );
        }

        vectorised!({
            if service.hang_share.is_some() {
                for ((duration, mark), state) in durations.iter_mut().zip(&*marks).zip(states) {
                    let hangs = (mark & (FAILS | HANGS) == FAILS | HANGS) & (state & REFUSED == 0);
                    *duration = if hangs { f64::INFINITY } else { *duration };
                }
            }
            for ((now, mark), &duration) in now.iter_mut().zip(marks).zip(&*durations) {
                let end = *now + lesser(duration, timeout.0);
                *mark |= bits_if(exceeds(duration, timeout.0), TIMES_OUT);
                *mark |= bits_if(exceeds(end, cutoff.0), CUT_OFF);
                *now = lesser(end, cutoff.0);
            }
        })
    }

    fn give_hints(&mut self, side: Side, count: usize, rng: &mut VectorRng) {
        let endpoint = &mut self.endpoints[side as usize];
        let Some(hint) = endpoint.accepted.hint else {
            return;
        };
        let marks = &mut self.scratch.marks[..count];
        rng.mark(hint.share, marks, DRAWN);

        let calls = marks
            .iter_mut()
            .zip(&self.trials.states[..])
            .zip(&self.trials.now[..]);
        let hints = endpoint
            .barred_until
            .iter_mut()
            .zip(self.trials.heard_hint.iter_mut());
        vectorised!({
            let Seconds(length) = hint.length;
            for (((mark, state), &now), (until, heard)) in calls.zip(hints) {
                let can_hear = (*mark & UNHEARD == 0) & (state & REFUSED == 0);
                let is_fresh = can_hear & (*mark & (FAILS | DRAWN) == FAILS | DRAWN);
                let is_reminded = can_hear & (*mark & EARLY != 0);

                let Seconds(left) = Seconds(now).until(Seconds(*until));
                let reminder = if is_reminded { left } else { 0.0 };
                *heard = if is_fresh { length } else { reminder };
                *until = if is_fresh { now + length } else { *until };
                *mark &= !DRAWN;
            }
        })
    }

    /// A call that would have succeeded is applied even if its client has gone.
    fn apply_writes(&mut self, side: Side, count: usize, rng: &mut VectorRng) {
        if self.policy.idempotent {
            return;
        }
        let marks = &mut self.scratch.marks[..count];
        let states = &mut self.trials.states[..count];
        let service = self.endpoints[side as usize].accepted.service;
        rng.mark(service.lost_reply_share, marks, DRAWN);

        vectorised!(for (state, mark) in states.iter_mut().zip(&*marks) {
            let is_worked_on = (mark & EARLY == 0) & (*state & REFUSED == 0);
            let is_applied = is_worked_on & (mark & (FAILS | DRAWN) != FAILS);
            *state |= bits_if(is_applied & (*state & APPLIED != 0), SPOILT);
            *state |= bits_if(is_applied, APPLIED);
        })
    }

    /// A refusal that is retried has the outcome of any other failure, so the watchdog needs a
    /// note.
    fn note_refusals(&mut self, side: Side, count: usize) {
        let is_retried = self.endpoints[side as usize].accepted.after_refusal == FAILED;
        if !is_retried || !self.any_service(|one| one.service.permanent_rate.is_some()) {
            return;
        }

        let marks = &self.scratch.marks[..count];
        let states = &mut self.trials.states[..count];
        vectorised!(for (state, mark) in states.iter_mut().zip(marks) {
            let is_heard = (*state & REFUSED != 0) & (mark & UNHEARD == 0);
            *state = *state & !HEARD_REFUSAL | bits_if(is_heard, HEARD_REFUSAL);
        })
    }

    fn settle_outcomes(&mut self, side: Side, count: usize) {
        let marks = &self.scratch.marks[..count];
        let states = &mut self.trials.states[..count];

        vectorised!({
            let Accepted {
                after_refusal,
                after_timeout,
                ..
            } = self.endpoints[side as usize].accepted;
            for (state, &mark) in states.iter_mut().zip(marks) {
                // Each line overrules those before it.
                let outcome = replace_if(mark & NOT_RETRIED != 0, FAILED, BLOCKED);
                let outcome = replace_if(mark & (FAILS | EARLY) == 0, outcome, SUCCESS);
                let outcome = replace_if(*state & REFUSED != 0, outcome, after_refusal);
                let outcome = replace_if(mark & TIMES_OUT != 0, outcome, after_timeout);
                let outcome = replace_if(mark & CUT_OFF != 0, outcome, PAST_DEADLINE);
                *state = *state & !OUTCOME | outcome;
            }
        })
    }
}
