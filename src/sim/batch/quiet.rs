//! Taking a task's uneventful steps many at a time.
//!
//! Where calls take a fixed time and mostly succeed, nothing happens to a task between one failure or
//! outage and the next. Each call still gets its own draw, from one long sequence of them.

use super::Batch;
use super::array::Array;
use super::select::Selection;
use super::state::{BOUND_TO_FAIL, OUTCOME, SPOILT};

use crate::model::policy::Policy;
use crate::model::service::Service;
use crate::model::task::Task;
use crate::sim::draws::Draws;
use crate::sim::simd::{bits_if, sum, vectorised};

/// Calls that are drawn at a time.
const WINDOW: u32 = 16_384;

/// The fates of a long sequence of first calls.
pub struct Quiet {
    failure_rate: f64,
    /// The time from one step's call to the next one's.
    cycle: f64,
    marks: Array<u8>,
    selection: Selection,
    /// Where in the present window calls fail, and then its end.
    failures: Vec<u16>,
}

impl Quiet {
    /// `None` where steps are never uneventful, or too seldom for this to pay.
    pub fn new(policy: &Policy, service: &Service, task: &Task) -> Option<Self> {
        let latency = service
            .sole_duration()
            .filter(|&seconds| seconds <= policy.timeout && !policy.deadline.cuts(seconds))?;
        let is_plain = service.busy.is_none()
            && service.permanent_rate + service.bad_output_rate + service.false_success_rate == 0.0;
        (is_plain && task.steps >= 16 && service.failure_rate < 0.12).then(|| Self {
            failure_rate: service.failure_rate,
            cycle: latency + task.step_time,
            marks: Array::default(),
            selection: Selection::default(),
            failures: Vec::new(),
        })
    }

    /// Gives each task calls until one fails or it has had its limit, which becomes the number that succeeded.
    fn take_runs(&mut self, limits: &mut [f64], states: &mut [u8], draws: &mut Draws) {
        let (mut trial, mut carried) = (0, 0);
        while trial < limits.len() {
            self.draw_window(
                (limits.len() - trial) as u64 * (limits[trial] as u64 + 1),
                draws,
            );
            // The calls before `position` are used up, as are the failures before `next`.
            let (failures, mut position, mut next) = (&self.failures[..], 0, 0);
            for (limit, state) in limits[trial..].iter_mut().zip(&mut states[trial..]) {
                let (wanted, gap) = (
                    *limit as u32 - carried,
                    u32::from(failures[next]) - position,
                );
                let (fails, run) = (gap < wanted, gap.min(wanted));
                if next + usize::from(fails) == failures.len() {
                    carried += gap;
                    break;
                }
                (position, next) = (position + run + u32::from(fails), next + usize::from(fails));
                *state = *state & !OUTCOME | bits_if(fails, BOUND_TO_FAIL);
                *limit = f64::from(carried + run);
                (trial, carried) = (trial + 1, 0);
            }
        }
    }

    /// Draws the next calls, no more than are `wanted`.
    #[inline(never)]
    fn draw_window(&mut self, wanted: u64, draws: &mut Draws) {
        let len = wanted.min(WINDOW.into()) as usize;
        self.marks.reset(len, true);
        draws.mark(1.0 - self.failure_rate, &mut self.marks, 1);
        self.selection.select(&self.marks, 1);
        self.failures.clear();
        self.failures.extend(self.selection.indices());
        self.failures.push(len as u16);
    }
}

impl Batch<'_> {
    /// Takes each of the first `count` tasks to its next step that may be eventful, or else its last.
    pub fn skip_quiet_steps(
        &mut self,
        quiet: &mut Quiet,
        steps: u32,
        count: usize,
        draws: &mut Draws,
    ) {
        let (limits, states, now) = (
            &mut self.scratch.seconds[..count],
            &mut self.states[..count],
            &mut self.now[..count],
        );
        let (done, cycle) = (&mut self.steps_done[..count], quiet.cycle);
        vectorised!(for (limit, &done) in limits.iter_mut().zip(&*done) {
            *limit = f64::from((steps - 1 - done) as i32);
        });
        self.timelines[0].limit_to_calm(now, states, cycle, limits);
        quiet.take_runs(limits, states, draws);
        self.calls += vectorised!({
            for ((now, done), &skipped) in now.iter_mut().zip(done).zip(&*limits) {
                *now += skipped * cycle;
                // Adding 2⁵² leaves a whole number in a float's low bits, and unlike a cast it vectorises.
                *done += (skipped + (1_u64 << 52) as f64).to_bits() as u32;
            }
            sum(limits) as u64
        });
        for ((right, &skipped), state) in self.steps_right.iter_mut().zip(&*limits).zip(&*states) {
            *right += if state & SPOILT == 0 {
                skipped as u32
            } else {
                0
            };
        }
    }
}
