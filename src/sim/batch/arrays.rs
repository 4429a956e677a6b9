//! The arrays of a batch, and moving trials about in them.

use super::accept::Accepted;
use super::array::{Array, add};
use super::endpoint::{Endpoint, Gathered, Side};
use super::select::Selection;
use super::state;
use crate::model::deadline::DeadlineRule;
use crate::model::policy::Policy;
use crate::model::task::Task;
use crate::model::units::Seconds;
use crate::sim::vector_rng::VectorRng;
use crate::simd::vectorised;

/// Trials in a batch: its arrays fit the second-level cache.
pub const SIZE: u64 = 8192;

/// An array that the scenario does not need stays empty.
pub struct Batch<'a> {
    pub policy: &'a Policy,
    pub task: Option<&'a Task>,
    /// One for each [`Side`] that there is.
    pub endpoints: Vec<Endpoint<'a>>,
    pub trials: TrialArrays,
    pub scratch: Scratch,
    /// Totals over all trials so far.
    pub calls: u64,
    pub waited: Seconds,
}

/// A value for each trial.
#[derive(Default)]
pub struct TrialArrays {
    pub states: Array<u8>,
    /// Since the trial's `zero`.
    pub now: Array<f64>,
    /// When the present request began, where a task needs that for its deadline; else the trial's
    /// start.
    pub zero: Array<f64>,
    /// The time of day at the trial's `zero`.
    pub clock: Array<f64>,
    /// The request's latest wait, for decorrelated jitter; and their sum, for a limit on that.
    pub last_wait: Array<f64>,
    pub total_wait: Array<f64>,
    /// The hint that the latest call brought, or 0.
    pub heard_hint: Array<f64>,
    /// A task's steps that have succeeded; and, where a success can be false, those before the
    /// first such.
    pub steps_done: Array<u32>,
    pub steps_right: Array<u32>,
    /// 1 once the limit on calls has stopped a request. Empty until that first happens.
    pub met_call_limit: Array<u8>,
}

/// Room for values that do not outlive one step.
#[derive(Default)]
pub struct Scratch {
    pub marks: Array<u8>,
    pub seconds: Array<f64>,
    pub other_seconds: Array<f64>,
    pub selection: Selection,
    pub gathered: Gathered,
}

impl<'a> Batch<'a> {
    /// `services` are the primary one, and then any fallback.
    pub fn new(policy: &'a Policy, services: &[Accepted<'a>], task: Option<&'a Task>) -> Self {
        let sides = services.iter().zip([Side::Primary, Side::Fallback]);
        Self {
            policy,
            task,
            endpoints: sides
                .map(|(&accepted, side)| Endpoint::new(accepted, side))
                .collect(),
            trials: TrialArrays::default(),
            scratch: Scratch::default(),
            calls: 0,
            waited: Seconds::ZERO,
        }
    }

    pub fn any_service(&self, test: impl Fn(&Accepted) -> bool) -> bool {
        self.endpoints
            .iter()
            .any(|endpoint| test(&endpoint.accepted))
    }

    /// Whether nothing continuous is drawn into a trial's time.
    pub fn has_few_times(&self) -> bool {
        !self.any_service(|one| !one.service.gives_few_times(self.policy))
    }

    /// Starts so many new trials, each at a random moment.
    pub fn start(&mut self, size: usize, rng: &mut VectorRng) {
        self.reset_arrays(size);

        let clock = &mut self.trials.clock;
        match self.task.and_then(|task| task.start_time) {
            Some(time) => clock.fill(time.0),
            None => vectorised!(rng.with_uniforms(clock, |_, uniform| uniform * Seconds::DAY.0)),
        }

        for endpoint in &mut self.endpoints {
            endpoint.start(&mut self.trials.states, rng);
            if self.task.is_some() {
                endpoint.draw_remainders(&self.trials.states, rng);
            }
        }
    }

    fn reset_arrays(&mut self, size: usize) {
        let deadline = self.policy.deadline;
        let limits_waits = deadline.is_set() && deadline.rule == DeadlineRule::TotalWait;
        let has_busy_hours = self.any_service(|one| one.service.busy.is_some());
        let has_hints = self.any_service(|one| one.hint.is_some());
        let can_be_fooled = self.task.is_some_and(|task| !task.verify)
            && self.any_service(|one| one.service.false_success_rate.is_some());

        let trials = &mut self.trials;
        trials.states.reset(size, true);
        trials.now.reset(size, true);
        trials
            .zero
            .reset(size, self.task.is_some() && deadline.is_set());
        trials.clock.reset(size, has_busy_hours);
        trials
            .last_wait
            .reset(size, self.policy.backoff.follows_previous(2));
        trials.total_wait.reset(size, limits_waits);
        trials
            .heard_hint
            .make_room(if has_hints { size } else { 0 });
        trials.steps_done.reset(size, self.task.is_some());
        trials.steps_right.reset(size, can_be_fooled);
        trials.met_call_limit.reset(size, false);
        self.scratch.marks.make_room(size);
        self.scratch.seconds.make_room(size);
    }

    /// Lets time pass for the first `count` trials.
    pub fn pause(&mut self, count: usize, length: Seconds) {
        if length > Seconds::ZERO {
            let now = &mut self.trials.now[..count];
            vectorised!(for now in now.iter_mut() {
                *now += length.0;
            });
        }
    }

    /// Counts the first `count` trials' times from the present moment on.
    pub fn move_zero(&mut self, count: usize) {
        let now = &mut self.trials.now[..count];
        for endpoint in &mut self.endpoints {
            endpoint.move_zero(now);
        }
        add(&mut self.trials.zero, now, 1.0);
        add(&mut self.trials.clock, now, 1.0);
        now.fill(0.0);
    }

    /// The trials in which the limit on calls has stopped a request.
    pub fn count_at_call_limit(&self) -> u64 {
        state::count(&self.trials.met_call_limit, 1, 1)
    }

    /// Of the first `count` trials, puts those first whose state has none of these bits, and
    /// returns their number.
    pub fn bring_forward(&mut self, count: usize, lacking: u8) -> usize {
        let selected = self
            .scratch
            .selection
            .select(&self.trials.states[..count], lacking);
        self.swap_selected(selected, count)
    }

    /// As [`Self::bring_forward`], for the trials with this outcome.
    pub fn bring_forward_outcome(&mut self, count: usize, outcome: u8) -> usize {
        let marks = &mut self.scratch.marks[..count];
        let states = &self.trials.states[..count];
        vectorised!(for (mark, state) in marks.iter_mut().zip(states) {
            *mark = state ^ outcome;
        });
        self.bring_forward_unmarked(count, state::OUTCOME)
    }

    /// As [`Self::bring_forward`], going by the marks in the scratch space.
    pub fn bring_forward_unmarked(&mut self, count: usize, lacking: u8) -> usize {
        let selected = self
            .scratch
            .selection
            .select(&self.scratch.marks[..count], lacking);
        self.swap_selected(selected, count)
    }

    fn swap_selected(&mut self, selected: usize, count: usize) -> usize {
        if selected > 0 && selected < count {
            let selection = &mut self.scratch.selection;
            selection.plan_swaps(selected);
            self.trials.swap(selection);
            for endpoint in &mut self.endpoints {
                endpoint.swap(selection);
            }
        }
        selected
    }
}

impl TrialArrays {
    fn swap(&mut self, selection: &Selection) {
        let Self {
            states,
            now,
            zero,
            clock,
            last_wait,
            total_wait,
            heard_hint,
            steps_done,
            steps_right,
            met_call_limit,
        } = self;

        for bytes in [states, met_call_limit] {
            selection.swap(bytes);
        }
        for counts in [steps_done, steps_right] {
            selection.swap(counts);
        }
        for seconds in [now, zero, clock, last_wait, total_wait, heard_hint] {
            selection.swap(seconds);
        }
    }
}
