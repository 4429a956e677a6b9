//! Following the requests that have failed so far, attempt by attempt, on one mesh.
//!
//! What is lost at each step is integrated from its own formula, and the losses are added up. No
//! chance of failure is the difference of two larger ones, but for early calls.

use super::call::{CallLosses, CallTimes};
use super::hinted::{Barred, Context};
use super::kernel;
use super::measure::Measure;
use super::mesh::Mesh;
use super::problem::Problem;
use super::strip::size;
use crate::exact::band::{self, Band, bands};
use crate::model::backoff::Wait;
use crate::model::deadline::DeadlineRule;
use crate::model::units::Seconds;

/// A point with this share of the chance of failure is not followed.
const NEGLIGIBLE: f64 = 1e-10;
/// Rarer failures need not keep their digits.
pub const RAREST: f64 = 1e-12;

/// The chance of failure with so many attempts.
#[derive(Debug, Clone, Copy)]
pub struct Reading {
    pub failure: f64,
    /// The probability that was not followed.
    pub dropped: f64,
    /// The probability that another attempt could yet save, at most.
    pub open: f64,
    /// What the pass had cost by then.
    pub work: u64,
}

pub struct Pass {
    mesh: Mesh,
    calls: CallTimes,
    /// The same as they move the request's clock.
    calls_on_clock: CallTimes,
    call_losses: CallLosses,
    /// The latest wait's kernel after a bare failure, and after a hinted one. Capped waits repeat.
    waits: [(Vec<Band>, Measure); 2],
    /// When the latest attempt started, for calls that were let in.
    starts: Measure,
    barred: Vec<Barred>,
    /// The probability that no further attempt will save.
    lost: f64,
    dropped: f64,
    /// One for each attempt so far.
    readings: Vec<Reading>,
}

impl Pass {
    pub fn new(problem: &Problem, fineness: f64, is_rough: bool) -> Self {
        let deadline = problem.deadline();
        let units = [deadline, problem.hint, Seconds(1.0)];
        let is_usable = |unit: &Seconds| unit.is_finite() && *unit > Seconds::ZERO;
        let unit = units.into_iter().find(is_usable).expect("the last is");
        let mut mesh = Mesh::new(unit, fineness);
        // A hint's end must stay sharp.
        if is_rough && deadline.is_finite() && problem.hinted_share == 0.0 {
            mesh = mesh.rough();
        }

        let room = if problem.times_calls() {
            deadline
        } else {
            Seconds::INFINITE
        };
        let calls = CallTimes::new(problem, room, &mesh);
        let mut pass = Self {
            calls_on_clock: if problem.times_calls() {
                calls.clone()
            } else {
                calls.untimed()
            },
            calls,
            call_losses: CallLosses::new(problem, &mesh),
            mesh,
            waits: Default::default(),
            starts: Measure::at(Seconds::ZERO, problem.drift.settled),
            barred: Vec::new(),
            lost: 0.0,
            dropped: 0.0,
            readings: Vec::new(),
        };
        pass.read(problem);
        pass
    }

    /// `None` if that takes more than `most_work`. It does not depend on what was asked before.
    pub fn reading(&mut self, problem: &Problem, attempts: u32, most_work: u64) -> Option<Reading> {
        while self.readings.len() < attempts as usize && !self.is_over() {
            if self.mesh.work() > most_work {
                return None;
            }
            self.retry(problem);
            self.read(problem);
        }
        let last = self.readings.len().min(attempts as usize);
        Some(self.readings[last - 1])
    }

    fn is_over(&self) -> bool {
        self.starts.is_empty() && self.barred.is_empty()
    }

    /// Counts the call that `starts` is about.
    fn read(&mut self, problem: &Problem) {
        let (failing, ending) = self.call_losses.of(&self.starts, problem, &self.mesh);
        let held: f64 = self.barred.iter().map(|barred| barred.held).sum();

        self.readings.push(Reading {
            failure: self.lost + held + failing,
            dropped: self.dropped,
            open: held + failing - ending,
            work: self.mesh.work(),
        });
        self.lost += ending;
    }

    /// From the start of one attempt to the start of the next.
    fn retry(&mut self, problem: &Problem) {
        let policy = &problem.policy;
        let failures = self.readings.len() as u32;
        let wait = policy.backoff.wait(failures, Seconds::ZERO);
        let [bare, hinted] = self.replies(problem);

        let mut starts = self.wait(problem, &bare, wait, false);
        let is_obeyed = policy
            .hints
            .wait(wait.least(), problem.hint)
            .reaches(problem.hint);
        let barred = if is_obeyed || hinted.is_empty() {
            starts.add(self.wait(problem, &hinted, wait, true));
            None
        } else {
            Some(hinted)
        };

        let context = Context {
            problem,
            calls: &self.calls,
            mesh: &self.mesh,
        };
        self.barred
            .extend(barred.map(|replies| Barred::new(replies, context)));
        for barred in &mut self.barred {
            starts.add(barred.wait(wait, context));
        }

        starts.atoms.retain(|atom| !problem.is_late(atom.0));
        self.starts = starts;
        self.trim(problem.deadline());
    }

    /// When the calls end that are to be retried: without a hint, and with one.
    fn replies(&self, problem: &Problem) -> [Measure; 2] {
        let after = |shares: [f64; 2], times: &Measure| {
            let calls = self.starts.share(shares);
            if let ([(Seconds::ZERO, [1.0, 0.0])], []) = (&times.atoms[..], &times.strips[..]) {
                return calls;
            }
            let mut replies = calls.after(times, problem.drift, problem.deadline(), &self.mesh);
            replies.atoms.retain(|atom| !problem.is_late(atom.0));
            replies
        };

        let [up, down] = (problem.states.each_ref())
            .map(|state| state.failure_rate * (1.0 - problem.hang_share));
        let calls = &self.calls_on_clock;
        let answered = match &calls.answered_if_down {
            None => after([up, down], &calls.answered),
            Some(if_down) => {
                let mut both = after([up, 0.0], &calls.answered);
                both.add(after([0.0, down], if_down));
                both
            }
        };
        let hinted = answered.share([problem.hinted_share; 2]);
        let mut bare = answered.weighted([problem.bare_share; 2]);
        bare.add(after(problem.timeout_rates(), &calls.timed_out));
        [bare, hinted]
    }

    /// When the next calls start. What the deadline takes on the way is counted as lost.
    fn wait(
        &mut self,
        problem: &Problem,
        replies: &Measure,
        wait: Wait,
        is_hinted: bool,
    ) -> Measure {
        let Problem { drift, .. } = *problem;
        let deadline = problem.deadline();
        let mesh = &self.mesh;
        if replies.is_empty() {
            return Measure::default();
        }

        let hint = problem.hint.times(is_hinted.into());
        let bands: Vec<Band> = bands(wait, problem.policy.hints, hint).collect();
        if !deadline.is_finite() {
            let kernel = Measure::at(Seconds::ZERO, band::memory(bands, drift));
            return replies.after(&kernel, drift, deadline, mesh);
        }

        for &band in &bands {
            let knots = wait_knots(problem, band, hint, mesh);
            replies.integrate(
                [deadline - band.high, deadline],
                &knots,
                mesh,
                |start, mass| {
                    self.lost += problem.wait_loss(start, mass, band, hint);
                },
            );
        }

        let (cached, kernel) = &mut self.waits[usize::from(is_hinted)];
        if *cached != bands {
            *kernel = kernel::of_waits(bands.iter().copied(), deadline, drift, mesh);
            *cached = bands;
        }
        replies.after(kernel, drift, deadline, mesh)
    }

    fn trim(&mut self, deadline: Seconds) {
        let left: f64 = self.starts.masses().map(size).sum();
        let held: f64 = self.barred.iter().map(|barred| barred.held.abs()).sum();
        let least_failure = self.lost.max(RAREST.min(left + held));
        // Nor is there any use in following much less than what is in doubt already.
        let negligible = (NEGLIGIBLE * least_failure).max(1e-6 * self.dropped);
        let negligible = negligible.max(f64::MIN_POSITIVE);

        self.dropped += self.starts.trim(negligible);
        self.starts.relax(negligible, deadline, &self.mesh);
        for barred in &mut self.barred {
            self.dropped += barred.trim(negligible, &self.mesh);
        }
        for barred in self.barred.extract_if(.., |barred| barred.is_over()) {
            self.lost += barred.held;
        }
    }
}

/// Rising start times between which [`Problem::wait_loss`] is smooth.
fn wait_knots(problem: &Problem, band: Band, hint: Seconds, mesh: &Mesh) -> Vec<Seconds> {
    // Two rules make a last attempt, whose state of the service changes fast with the time left.
    let mut left = vec![band.low, hint];
    let decay = mesh.decay_knots(problem.drift.rate);
    match problem.policy.deadline.rule {
        DeadlineRule::AfterFailure => left.extend(decay.map(|knot| band.low + knot)),
        DeadlineRule::Truncate => left.extend(decay.map(|knot| hint + knot)),
        DeadlineRule::Strict
        | DeadlineRule::Interrupt
        | DeadlineRule::BeforeWait
        | DeadlineRule::TotalWait => {}
    }

    left.sort_by(|a, b| b.0.total_cmp(&a.0));
    left.into_iter()
        .map(|left| problem.deadline() - left)
        .collect()
}
