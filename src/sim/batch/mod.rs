//! Many trials side by side, with each quantity in an array of its own.
//!
//! The trials still at work are always the first so many: after each step they are swapped to the
//! front. So every step is a plain loop that vectorises, and finished trials cost nothing.

mod array;
mod call;
pub mod quiet;
mod select;
pub mod state;
mod timeline;
mod wait;

use super::draws::Draws;
use super::simd::vectorised;
use crate::model::deadline::DeadlineRule;
use crate::model::policy::Policy;
use crate::model::service::{DAY, Service};
use crate::model::task::Task;
use array::Array;
use select::Selection;
use timeline::Timeline;

/// Trials in a batch: its arrays fit the second-level cache.
pub const SIZE: u64 = 8192;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Primary,
    Fallback,
}

/// An array that the scenario does not need stays empty.
pub struct Batch<'a> {
    policy: &'a Policy,
    task: Option<&'a Task>,
    /// One for each [`Side`] that there is.
    timelines: Vec<Timeline<'a>>,
    pub states: Array<u8>,
    /// Seconds since the trial's `zero`.
    now: Array<f64>,
    /// When the present request began, where a task needs that for its deadline; else the trial's start.
    zero: Array<f64>,
    /// Seconds after midnight at the trial's `zero`.
    clock: Array<f64>,
    /// The request's latest wait, for decorrelated jitter; and their sum, for a limit on that.
    previous_wait: Array<f64>,
    total_wait: Array<f64>,
    /// A task's steps that have succeeded; and, where a success can be false, those before the first such.
    steps_done: Array<u32>,
    steps_right: Array<u32>,
    /// Totals over all trials so far.
    pub calls: u64,
    pub kicks: u64,
    pub waited: f64,
    scratch: Scratch,
}

/// Room for values that do not outlive one step.
#[derive(Default)]
struct Scratch {
    marks: Array<u8>,
    seconds: Array<f64>,
    selection: Selection,
    gathered: timeline::Gathered,
}

impl<'a> Batch<'a> {
    pub fn for_requests(policy: &'a Policy, service: &'a Service) -> Self {
        Self {
            policy,
            task: None,
            timelines: vec![Timeline::new(service, Side::Primary)],
            states: Array::default(),
            now: Array::default(),
            zero: Array::default(),
            clock: Array::default(),
            previous_wait: Array::default(),
            total_wait: Array::default(),
            steps_done: Array::default(),
            steps_right: Array::default(),
            calls: 0,
            kicks: 0,
            waited: 0.0,
            scratch: Scratch::default(),
        }
    }

    pub fn for_tasks(policy: &'a Policy, service: &'a Service, task: &'a Task) -> Self {
        let mut batch = Self {
            task: Some(task),
            ..Self::for_requests(policy, service)
        };
        batch.timelines.extend(
            task.fallback
                .iter()
                .map(|fallback| Timeline::new(fallback, Side::Fallback)),
        );
        batch
    }

    /// Whether nothing continuous is drawn into a trial's time.
    pub fn has_few_times(&self) -> bool {
        !self.policy.backoff.is_random()
            && self
                .timelines
                .iter()
                .all(|timeline| timeline.service.latency.is_constant())
    }

    /// Starts so many new trials, each at a random moment.
    pub fn start(&mut self, size: usize, draws: &mut Draws) {
        let (policy, has_deadline) = (self.policy, self.policy.deadline.is_set());
        let has_clock = self
            .timelines
            .iter()
            .any(|timeline| timeline.service.busy.is_some());
        self.states.reset(size, true);
        self.now.reset(size, true);
        self.zero.reset(size, self.task.is_some() && has_deadline);
        self.clock.reset(size, has_clock);
        self.previous_wait
            .reset(size, policy.backoff.follows_previous(2));
        self.total_wait.reset(
            size,
            has_deadline && policy.deadline.rule == DeadlineRule::TotalWait,
        );
        let can_be_fooled = self
            .timelines
            .iter()
            .any(|timeline| timeline.service.false_success_rate > 0.0);
        self.steps_done.reset(size, self.task.is_some());
        self.steps_right.reset(
            size,
            self.task.is_some_and(|task| can_be_fooled && !task.verify),
        );
        self.scratch.marks.make_room(size);
        self.scratch.seconds.make_room(size);
        match self.task.and_then(|task| task.start_time) {
            Some(time) => self.clock.fill(time),
            None => vectorised!(draws.with_uniforms(&mut self.clock, |_, uniform| uniform * DAY)),
        }
        for timeline in &mut self.timelines {
            timeline.start(&mut self.states, draws);
            if self.task.is_some() {
                timeline.draw_remainders(&self.states, draws);
            }
        }
    }

    /// Makes a request to one service for each of the first `count` trials, with all its retries.
    /// `on_end` sees each group of trials as it ends: the attempt, their states and their times.
    pub fn request(
        &mut self,
        side: Side,
        count: usize,
        draws: &mut Draws,
        mut on_end: impl FnMut(u32, &[u8], &[f64]),
    ) {
        self.begin_request(side, count, draws);
        let over = state::OUTCOME
            & !if self.policy.retries_refusals() {
                state::BLOCKED
            } else {
                0
            };
        let (mut alive, mut attempt) = (count, 1);
        while alive > 0 {
            self.call(side, alive, draws);
            let failed = if attempt < self.policy.last_attempt() {
                self.bring_forward(alive, over)
            } else {
                0
            };
            on_end(
                attempt,
                &self.states[failed..alive],
                &self.now[failed..alive],
            );
            if failed == 0 {
                break;
            }
            if attempt == 1 && self.task.is_none() {
                // Most single requests end with their first call, and never need these.
                self.timelines[0].draw_remainders(&self.states[..failed], draws);
            }
            alive = self.wait(side, attempt, failed, draws);
            if alive < failed {
                on_end(
                    attempt,
                    &self.states[alive..failed],
                    &self.now[alive..failed],
                );
            }
            attempt += 1;
        }
    }

    fn begin_request(&mut self, side: Side, count: usize, draws: &mut Draws) {
        let permanent_rate = self.timelines[side as usize].service.permanent_rate;
        if self
            .timelines
            .iter()
            .any(|timeline| timeline.service.permanent_rate > 0.0)
        {
            let states = &mut self.states[..count];
            vectorised!(for state in states.iter_mut() {
                *state &= !state::REFUSED;
            });
            draws.mark(permanent_rate, states, state::REFUSED);
        }
        if !self.zero.is_empty() {
            // Counting from 0 again keeps a tie with the deadline a tie, however long the task has run.
            let now = &mut self.now[..count];
            self.timelines
                .iter_mut()
                .for_each(|timeline| timeline.move_zero(now));
            add(&mut self.zero, now, 1.0);
            add(&mut self.clock, now, 1.0);
            now.fill(0.0);
        }
        for waits in [&mut self.previous_wait, &mut self.total_wait] {
            waits.get_mut(..count).unwrap_or_default().fill(0.0);
        }
    }

    /// Lets time pass for the first `count` trials.
    pub fn pause(&mut self, count: usize, seconds: f64) {
        if seconds > 0.0 {
            let now = &mut self.now[..count];
            vectorised!(for now in now.iter_mut() {
                *now += seconds;
            });
        }
    }

    /// Counts the step that the first `count` tasks have just tried. Returns how many go on, now in front.
    pub fn end_step(&mut self, count: usize, steps: u32) -> usize {
        let (marks, states) = (&mut self.scratch.marks[..count], &self.states[..count]);
        let (done, right) = (&mut self.steps_done[..], &mut self.steps_right[..]);
        vectorised!({
            for ((mark, done), state) in marks.iter_mut().zip(done).zip(states) {
                let succeeded = state & state::OUTCOME == state::SUCCESS;
                *done += u32::from(succeeded);
                *mark = u8::from(!succeeded | (*done == steps));
            }
            for (right, state) in right.iter_mut().zip(states) {
                *right += u32::from(state & (state::OUTCOME | state::SPOILT) == state::SUCCESS);
            }
        });
        self.bring_forward_unmarked(count, 1)
    }

    /// For each finished task, the steps from the first on that were truly done.
    pub fn steps_right(&self) -> &[u32] {
        if self.steps_right.is_empty() {
            &self.steps_done
        } else {
            &self.steps_right
        }
    }

    /// The time that each finished task took.
    pub fn finish(&mut self) -> &[f64] {
        add(&mut self.now, &self.zero, 1.0);
        &self.now
    }

    /// Of the first `count` trials, puts those first whose state has none of these bits, and returns their number.
    pub fn bring_forward(&mut self, count: usize, bits: u8) -> usize {
        let selected = self.scratch.selection.select(&self.states[..count], bits);
        self.swap_selected(selected, count)
    }

    /// As [`Self::bring_forward`], for the trials with this outcome.
    pub fn bring_forward_outcome(&mut self, count: usize, outcome: u8) -> usize {
        let (marks, states) = (&mut self.scratch.marks[..count], &self.states[..count]);
        vectorised!(for (mark, state) in marks.iter_mut().zip(states) {
            *mark = state ^ outcome;
        });
        self.bring_forward_unmarked(count, state::OUTCOME)
    }

    fn bring_forward_unmarked(&mut self, count: usize, bits: u8) -> usize {
        let selected = self
            .scratch
            .selection
            .select(&self.scratch.marks[..count], bits);
        self.swap_selected(selected, count)
    }

    fn swap_selected(&mut self, selected: usize, count: usize) -> usize {
        if selected > 0 && selected < count {
            let selection = &mut self.scratch.selection;
            selection.plan_swaps(selected);
            selection.swap(&mut self.states);
            selection.swap(&mut self.steps_done);
            selection.swap(&mut self.steps_right);
            let own = [
                &mut self.now,
                &mut self.zero,
                &mut self.clock,
                &mut self.previous_wait,
                &mut self.total_wait,
            ];
            own.into_iter().for_each(|values| selection.swap(values));
            self.timelines
                .iter_mut()
                .for_each(|timeline| timeline.swap(selection));
        }
        selected
    }
}

/// Adds `sign` times the terms to as many values as both have.
fn add(values: &mut [f64], terms: &[f64], sign: f64) {
    if !values.is_empty() {
        vectorised!(for (value, term) in values.iter_mut().zip(terms) {
            *value += sign * term;
        });
    }
}
