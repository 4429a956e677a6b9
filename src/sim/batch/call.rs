//! One call for each trial: whether it fails, how long it takes and what comes of it.

use super::state::{
    APPLIED, BLOCKED, BOUND_TO_FAIL, FAILED, LATE, OUTCOME, REFUSED, SPOILT, SUCCESS,
};
use super::{Batch, Side};
use crate::model::deadline::overruns;
use crate::model::lesser;
use crate::sim::draws::Draws;
use crate::sim::simd::{bits_if, vectorised};

// What befalls a call, as bits of its mark.
const FAILS: u8 = 1;
/// It comes before the last hint has passed, and is turned away.
const EARLY: u8 = 1 << 1;
const HANGS: u8 = 1 << 2;
const TIMES_OUT: u8 = 1 << 3;
const CUT_OFF: u8 = 1 << 4;
/// The result of a draw that is about to be used.
const DRAWN: u8 = 1 << 5;

impl Batch<'_> {
    /// Makes a call for each of the first `count` trials, and leaves its outcome in their states.
    pub(super) fn call(&mut self, side: Side, count: usize, draws: &mut Draws) {
        self.calls += count as u64;
        self.timelines[side as usize].catch_up(
            &self.now[..count],
            &mut self.states[..count],
            &mut self.scratch,
            draws,
        );
        self.draw_failures(side, count, draws);
        self.take_time(side, count, draws);
        self.give_hints(side, count, draws);
        self.apply_writes(side, count, draws);
        let (states, marks) = (&mut self.states[..count], &self.scratch.marks[..count]);
        vectorised!(for (state, &mark) in states.iter_mut().zip(marks) {
            let answer = if *state & REFUSED != 0 {
                BLOCKED
            } else {
                bits_if(mark & (FAILS | EARLY) == 0, SUCCESS)
            };
            let outcome = if mark & TIMES_OUT != 0 {
                FAILED
            } else {
                answer
            };
            *state = *state & !OUTCOME | if mark & CUT_OFF != 0 { LATE } else { outcome };
        })
    }

    fn draw_failures(&mut self, side: Side, count: usize, draws: &mut Draws) {
        let timeline = &self.timelines[side as usize];
        let (service, down) = (timeline.service, timeline.down);
        let (marks, states, now) = (
            &mut self.scratch.marks[..count],
            &self.states[..count],
            &self.now[..count],
        );
        // Where the condition holds, the new draw stands in for the usual one.
        let redrawn =
            |mark: u8, holds: bool| bits_if(mark & if holds { DRAWN } else { FAILS } != 0, FAILS);
        vectorised!(for (mark, state) in marks.iter_mut().zip(states) {
            *mark = bits_if(state & OUTCOME == BOUND_TO_FAIL, FAILS);
        });
        draws.mark(service.failure_rate, marks, FAILS);
        if let Some(busy) = service.busy {
            draws.mark(busy.failure_rate, marks, DRAWN);
            vectorised!(
                for ((mark, now), clock) in marks.iter_mut().zip(now).zip(&self.clock[..]) {
                    *mark = redrawn(*mark, busy.holds(clock + now));
                }
            );
        }
        if service.outages.is_some() {
            draws.mark(service.outage_failure_rate, marks, DRAWN);
            vectorised!(for (mark, state) in marks.iter_mut().zip(states) {
                *mark = redrawn(*mark, state & down != 0);
            });
        }
        if service.hint.is_some() {
            vectorised!(for ((mark, now), &barred_until) in
                marks.iter_mut().zip(now).zip(&timeline.barred_until[..])
            {
                // The slack lets a client in that waited for just the hint, whatever the rounding.
                *mark = if now * (1.0 + 1e-14) + 1e-12 < barred_until {
                    EARLY
                } else {
                    *mark
                };
            });
        }
        draws.mark(service.hang_share, marks, HANGS);
    }

    fn take_time(&mut self, side: Side, count: usize, draws: &mut Draws) {
        let (service, timeout, deadline) = (
            self.timelines[side as usize].service,
            self.policy.timeout,
            self.policy.deadline,
        );
        if let Some(seconds) = service.sole_duration()
            && seconds <= timeout
            && (seconds == 0.0 || deadline.cutoff() == f64::INFINITY)
        {
            return self.pause(count, seconds);
        }
        let (marks, states, now) = (
            &mut self.scratch.marks[..count],
            &self.states[..count],
            &mut self.now[..count],
        );
        let (durations, cutoff) = (&mut self.scratch.seconds[..count], deadline.cutoff());
        match service.latency {
            latency if latency.is_constant() => vectorised!(durations.fill(latency.median)),
            latency => draws.log_normals(latency, durations),
        }
        vectorised!({
            if let Some(seconds) = service.failure_latency {
                for ((duration, mark), state) in durations.iter_mut().zip(&*marks).zip(states) {
                    *duration = if (mark & (FAILS | EARLY)) | (state & REFUSED) != 0 {
                        seconds
                    } else {
                        *duration
                    };
                }
            }
            if service.hang_share > 0.0 {
                for ((duration, mark), state) in durations.iter_mut().zip(&*marks).zip(states) {
                    let hangs = (mark & (FAILS | HANGS)) | (state & REFUSED) == FAILS | HANGS;
                    *duration = if hangs { f64::INFINITY } else { *duration };
                }
            }
            for ((now, mark), &duration) in now.iter_mut().zip(marks).zip(&*durations) {
                let end = *now + lesser(duration, timeout);
                *mark |= bits_if(duration > timeout, TIMES_OUT)
                    | bits_if(overruns(end, cutoff), CUT_OFF);
                *now = lesser(end, cutoff);
            }
        })
    }

    fn give_hints(&mut self, side: Side, count: usize, draws: &mut Draws) {
        let timeline = &mut self.timelines[side as usize];
        let Some(hint) = timeline.service.hint else {
            return;
        };
        let (marks, states, now) = (
            &mut self.scratch.marks[..count],
            &self.states[..count],
            &self.now[..count],
        );
        draws.mark(hint.share, marks, DRAWN);
        vectorised!(for (((until, mark), state), now) in timeline
            .barred_until
            .iter_mut()
            .zip(marks)
            .zip(states)
            .zip(now)
        {
            let hinted = (*mark & (FAILS | DRAWN | TIMES_OUT | CUT_OFF) == FAILS | DRAWN)
                & (state & REFUSED == 0);
            *until = if hinted { now + hint.seconds } else { *until };
            *mark &= !DRAWN;
        })
    }

    /// A call that would have succeeded is applied even if its client has gone.
    fn apply_writes(&mut self, side: Side, count: usize, draws: &mut Draws) {
        if self.task.is_some() || self.policy.idempotent {
            return;
        }
        let (marks, states) = (&mut self.scratch.marks[..count], &mut self.states[..count]);
        draws.mark(
            self.timelines[side as usize].service.lost_reply_share,
            marks,
            DRAWN,
        );
        vectorised!(for (state, mark) in states.iter_mut().zip(&*marks) {
            let applied =
                (mark & (FAILS | DRAWN) != FAILS) & (mark & EARLY == 0) & (*state & REFUSED == 0);
            *state |=
                bits_if(applied, APPLIED) | bits_if(applied & (*state & APPLIED != 0), SPOILT);
        })
    }
}
