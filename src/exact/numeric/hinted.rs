//! Requests that call again before a hint has passed.
//!
//! They are turned away until it has, and that goes the same way whenever the hint came. So the
//! time since the hint is followed apart, as a kernel, and joined to the request's own clock once
//! they are let in again. Two clocks then cost no more than one.

use super::call::CallTimes;
use super::kernel;
use super::measure::Measure;
use super::mesh::Mesh;
use super::problem::Problem;
use crate::exact::band::{self, bands};
use crate::exact::drift::{Drift, total};
use crate::model::backoff::Wait;
use crate::model::hints::HintRule;
use crate::model::units::Seconds;

/// The requests that heard a hint after one attempt.
pub struct Barred {
    /// When they heard it.
    replies: Measure,
    mass: f64,
    /// The part of that which has not yet started a call that is let in, before the deadline.
    pub held: f64,
    /// The time since the hint when their last calls ended: with a reminder of it, or timed out.
    reminded: Measure,
    timed_out: Measure,
}

/// What a step of theirs needs.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub problem: &'a Problem,
    pub calls: &'a CallTimes,
    pub mesh: &'a Mesh,
}

impl Barred {
    pub fn new(replies: Measure, context: Context) -> Self {
        let mass = replies.total_before(context.problem.deadline(), context.mesh);
        Self {
            replies,
            mass,
            held: mass,
            reminded: Measure::at(Seconds::ZERO, [1.0, 0.0]),
            timed_out: Measure::default(),
        }
    }

    pub fn is_over(&self) -> bool {
        self.reminded.is_empty() && self.timed_out.is_empty()
    }

    /// Makes one more wait, and gives the starts of the calls that are then let in. The others are
    /// turned away.
    pub fn wait(&mut self, wait: Wait, context: Context) -> Measure {
        let Context { problem, mesh, .. } = context;
        let deadline = problem.deadline();
        let [early, mut let_in] = self.starts(wait, context);

        let turned_away = |times| context.joined(&early, times);
        self.reminded = turned_away(&context.calls.answered);
        let timing_out = problem.states[0].slow_failures;
        self.timed_out = turned_away(&context.calls.timed_out).weighted([timing_out; 2]);

        if !deadline.is_finite() {
            let_in = let_in.untimed();
        }
        let starts = self.replies.after(&let_in, problem.drift, deadline, mesh);
        self.held -= starts.total_before(deadline, mesh);
        starts
    }

    /// Drops what is negligible, and returns how far that and rounding may move `held`.
    pub fn trim(&mut self, negligible: f64, mesh: &Mesh) -> f64 {
        let mass = self.mass.abs();
        let mut share = 8.0 * f64::EPSILON;
        for since_hint in [&mut self.reminded, &mut self.timed_out] {
            share += since_hint.trim(negligible / mass);
            since_hint.relax(negligible / mass, Seconds::INFINITE, mesh);
        }
        mass * share
    }

    /// The times since the hint at which the next calls start: before it has passed, and after.
    fn starts(&self, wait: Wait, context: Context) -> [Measure; 2] {
        let Context { problem, mesh, .. } = context;
        let Problem { hint, drift, .. } = *problem;
        let hints = problem.policy.hints;
        let mut starts = context.waited(&self.timed_out, wait, Seconds::ZERO);
        let mut add = |more: [Measure; 2]| {
            for (all, more) in starts.iter_mut().zip(more) {
                all.add(more);
            }
        };
        if !hints.respected {
            add(context.waited(&self.reminded, wait, hint));
            return starts;
        }

        // While more is left than the client accepts, a reminder acts as the hint did.
        let [far, near] = self.reminded.split(hint - hints.longest, mesh);
        add(context.waited(&far, wait, hint));

        // After that it is obeyed, which holds a call back until just when the hint passes.
        let [held_back, later] = match hints.rule {
            HintRule::Longer => context.waited(&near, wait, Seconds::ZERO),
            HintRule::Replace => {
                let [obeying, passed] = near.split(hint, mesh);
                let [mut early, later] = context.waited(&passed, wait, Seconds::ZERO);
                early.add(obeying);
                [early, later]
            }
        };
        let share = total(held_back.mass());
        let on_time = Measure::at(hint, drift.memory(hint)).weighted([share; 2]);
        add([Measure::default(), on_time]);
        add([Measure::default(), later]);
        starts
    }
}

impl Context<'_> {
    fn drift(self) -> Drift {
        self.problem.drift.of_memory()
    }

    /// The kernel of two times in a row.
    fn joined(self, first: &Measure, second: &Measure) -> Measure {
        first.after(second, self.drift(), Seconds::INFINITE, self.mesh)
    }

    /// The times after a wait that follows `heard`: before the hint has passed, and after.
    fn waited(self, since_hint: &Measure, wait: Wait, heard: Seconds) -> [Measure; 2] {
        let Self { problem, mesh, .. } = self;
        let deadline = problem.deadline();
        if since_hint.is_empty() {
            return Default::default();
        }

        // Long waits are kept apart, so that the mesh at the hint's end is as fine as the hint.
        let halves =
            bands(wait, problem.policy.hints, heard).map(|band| band.split(problem.hint * 2.0));
        let side = |side: usize| {
            let parts = halves.clone().map(move |halves| halves[side]);
            parts.filter(|band| band.share > 0.0)
        };
        let short = kernel::of_waits(side(0), deadline, problem.drift, mesh);
        let long = if deadline.is_finite() {
            kernel::of_waits(side(1), deadline, problem.drift, mesh)
        } else {
            Measure::at(Seconds::ZERO, band::memory(side(1), problem.drift))
        };

        let [early, mut let_in] = self.joined(since_hint, &short).split(problem.hint, mesh);
        let_in.add(self.joined(since_hint, &long));
        [early, let_in]
    }
}
