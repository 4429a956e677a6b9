//! Taking a task's uneventful steps many at a time.
//!
//! Where calls take a fixed time and mostly succeed, nothing happens to a task between one failure
//! or outage and the next. Each call still gets its own draw, from one long sequence of them.

use super::array::Array;
use super::arrays::Batch;
use super::select::Selection;
use super::state::{BOUND_TO_FAIL, OUTCOME, SPOILT};
use crate::model::policy::Policy;
use crate::model::service::Service;
use crate::model::task::Task;
use crate::model::units::{Seconds, Share};
use crate::sim::vector_rng::VectorRng;
use crate::simd::{bits_if, sum, vectorised};

/// Calls that are drawn at a time.
const WINDOW: u32 = 16_384;
/// With fewer steps or more failures, the runs are too short for this to pay.
const FEWEST_STEPS: u32 = 16;
const HIGHEST_FAILURE_RATE: Share = Share(0.12);

/// The fates of a long sequence of first calls.
pub struct SkipAhead {
    failure_rate: Share,
    steps: u32,
    /// The time from one step's call to the next one's.
    cycle: Seconds,
    marks: Array<u8>,
    selection: Selection,
    /// Where in the present window calls fail, and then its end.
    failures: Vec<u16>,
}

impl SkipAhead {
    /// `None` where steps are never uneventful, or too seldom.
    pub fn accepting(policy: &Policy, service: &Service, task: &Task) -> Option<Self> {
        // Every field is named, so that a new one does not compile until it is handled or declined.
        let Policy {
            timeout,
            deadline,
            // These matter only after a failure.
            attempts: _,
            backoff: _,
            retry_on_timeout: _,
            retry_on: _,
            retry_on_hint: _,
            hints: _,
            idempotent: _,
        } = policy;
        let Service {
            failure_rate,
            permanent_rate,
            busy,
            bad_output_rate,
            false_success_rate,
            // Declined unless every call has the same duration.
            latency: _,
            slow_calls: _,
            failure_latency: _,
            hang_share: _,
            // A run stops short of these.
            outages: _,
            outage_failure_rate: _,
            hint: _,
            // These matter only in a failure.
            failure_statuses: _,
            lost_reply_share: _,
            // Only the event engine is given a service that has it.
            load: _,
        } = service;
        let Task {
            steps,
            step_time,
            // These matter only after a failure, a wrong answer or in busy hours.
            reasks: _,
            verify: _,
            fallback: _,
            watchdog: _,
            start_time: _,
        } = task;

        let latency = service.sole_duration()?;
        let is_in_time = !latency.exceeds(*timeout) && !deadline.cuts(latency);
        let is_plain = busy.is_none()
            && [permanent_rate, bad_output_rate, false_success_rate] == [&Share::NONE; 3];
        let pays = *steps >= FEWEST_STEPS && *failure_rate < HIGHEST_FAILURE_RATE;
        (is_in_time && is_plain && pays).then(|| Self {
            failure_rate: *failure_rate,
            steps: *steps,
            cycle: latency + *step_time,
            marks: Array::default(),
            selection: Selection::default(),
            failures: Vec::new(),
        })
    }

    /// Takes each of the first `count` tasks to its next step that may be eventful, or else its
    /// last.
    pub fn skip(&mut self, batch: &mut Batch, count: usize, rng: &mut VectorRng) {
        let Self { steps, cycle, .. } = *self;
        let runs = &mut batch.scratch.seconds[..count];
        let states = &mut batch.trials.states[..count];
        let now = &mut batch.trials.now[..count];
        let done = &mut batch.trials.steps_done[..count];

        vectorised!(for (run, &done) in runs.iter_mut().zip(&*done) {
            // A signed number converts in one vector instruction.
            *run = f64::from((steps - 1 - done) as i32);
        });
        batch.endpoints[0].limit_to_calm(now, states, cycle, runs);
        self.take_runs(runs, states, rng);

        batch.calls += vectorised!({
            for ((now, done), &run) in now.iter_mut().zip(done).zip(&*runs) {
                *now += run * cycle.0;
                // Adding 2⁵² leaves a whole number in a float's low bits, and unlike a cast it
                // vectorises.
                *done += (run + (1_u64 << 52) as f64).to_bits() as u32;
            }
            sum(runs) as u64
        });
        for ((right, &run), state) in batch
            .trials
            .steps_right
            .iter_mut()
            .zip(&*runs)
            .zip(&*states)
        {
            *right += if state & SPOILT == 0 { run as u32 } else { 0 };
        }
    }

    /// Gives each task calls until one fails or it has had its limit, which becomes the number that
    /// succeeded.
    fn take_runs(&mut self, limits: &mut [f64], states: &mut [u8], rng: &mut VectorRng) {
        let mut trial = 0;
        // The successes that the present trial had in earlier windows.
        let mut carried = 0;
        while trial < limits.len() {
            self.draw_window(
                (limits.len() - trial) as u64 * (limits[trial] as u64 + 1),
                rng,
            );
            let failures = &self.failures[..];
            // The calls before `position` are used up, as are the failures before `next`.
            let mut position = 0;
            let mut next = 0;

            for (limit, state) in limits[trial..].iter_mut().zip(&mut states[trial..]) {
                let wanted = *limit as u32 - carried;
                let gap = u32::from(failures[next]) - position;
                let fails = gap < wanted;
                // What stopped it is the window's end, and no failure.
                if next + usize::from(fails) == failures.len() {
                    carried += gap;
                    break;
                }

                let run = gap.min(wanted);
                position += run + u32::from(fails);
                next += usize::from(fails);
                *state = *state & !OUTCOME | bits_if(fails, BOUND_TO_FAIL);
                *limit = f64::from(carried + run);
                trial += 1;
                carried = 0;
            }
        }
    }

    /// Draws the next calls, no more than are `wanted`.
    #[inline(never)]
    fn draw_window(&mut self, wanted: u64, rng: &mut VectorRng) {
        const SUCCEEDS: u8 = 1;
        let len = wanted.min(WINDOW.into()) as usize;
        self.marks.reset(len, true);
        rng.mark(self.failure_rate.rest(), &mut self.marks, SUCCEEDS);

        self.selection.select(&self.marks, SUCCEEDS);
        self.failures.clear();
        self.failures.extend(self.selection.indices());
        self.failures.push(len as u16);
    }
}
