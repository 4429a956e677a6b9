//! Does a policy meet the goal? Exact values decide where there are any; else as few trials as will do.

use super::goal::{Costs, Goal};
use super::space::{Candidate, Space};
use crate::exact::request;
use crate::findings::table::Table;
use crate::progress::Progress;
use crate::scenario::keys::task::STEPS;
use crate::sim::dice::Seed;
use crate::sim::trials::Trials;
use crate::stats::binomial::{self, Chance};
use crate::study::estimate::Estimate;
use crate::study::task::rows::Case;
use crate::study::{sweep, task};

/// A search looks at its trials many times, so it stops early only on strong evidence.
const EARLY_CONFIDENCE: f64 = 0.999;

pub struct Judge<'a> {
    pub space: &'a Space,
    pub goal: Goal,
    /// The most trials for one estimate.
    pub budget: u64,
    pub progress: &'a Progress,
}

/// How a policy stands to the target, from worst to best.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    Short,
    Unsure,
    Reaches,
}

/// A policy's figures for one service, as a row of `sweep` or of `task`.
#[derive(Debug, Clone, Copy)]
pub enum Measured {
    Request(sweep::rows::Measured),
    Task(task::rows::Measured),
}

/// A policy's figures for the service on which it does worst.
#[derive(Debug, Clone, Copy)]
pub struct Verdict {
    pub candidate: Candidate,
    pub row: usize,
    pub measured: Measured,
    pub standing: Standing,
    /// The greatest on any of the services.
    pub costs: Costs,
}

impl Judge<'_> {
    /// The seed of the search. [`Seed::fresh`] gives trials that played no part in it.
    pub fn seed(&self) -> Seed {
        Seed::new(self.space.grid.first().seed())
    }

    /// So many trials for a single request, fewer for a long task, and never more than the budget.
    pub fn scaled(&self, trials: u64) -> u64 {
        let steps = self.space.grid.first().count(&STEPS).unwrap_or(1);
        (trials.saturating_mul(10) / steps)
            .clamp(100, trials)
            .min(self.budget)
    }

    pub fn exact(&self, case: &Case) -> Option<Chance> {
        match self.space.is_task {
            true => case.exact(),
            false => {
                request::odds(&case.request.policy, &case.request.service).map(|odds| odds.success)
            }
        }
    }

    pub fn measure(&self, case: &Case, seed: Seed, count: u64) -> Measured {
        let (trials, confidence) = (
            Trials {
                count,
                seed,
                progress: self.progress,
            },
            self.space.grid.first().confidence(),
        );
        self.progress.expect(count);
        match self.space.is_task {
            true => Measured::Task(case.measure(trials, confidence).0),
            false => Measured::Request(case.request.measure(trials, confidence).0),
        }
    }

    /// How the policy stands on every service, going by `most` trials at most, and the trials that it took to tell.
    pub fn standing(&self, candidate: Candidate, most: u64) -> (Standing, u64) {
        let mut all = (Standing::Reaches, 0);
        for row in self.space.rows(candidate) {
            let (standing, trials) = self.standing_of(&self.space.case(row), most);
            all = (all.0.min(standing), all.1.max(trials));
            if standing == Standing::Short {
                break;
            }
        }
        all
    }

    pub fn standing_of(&self, case: &Case, most: u64) -> (Standing, u64) {
        if let Some(exact) = self.exact(case) {
            return (self.place(case, Some(exact), (0.0, 1.0)), 0);
        }
        let mut trials = self.scaled(8192).min(most);
        loop {
            let estimate = *self.measure(case, self.seed(), trials).estimate();
            if trials == self.budget {
                return (self.place(case, None, estimate.interval), trials);
            }
            match self.place(
                case,
                None,
                binomial::interval(estimate.successes, trials, EARLY_CONFIDENCE),
            ) {
                Standing::Unsure if trials < most => trials = (trials * 4).min(most),
                decided => return (decided, trials),
            }
        }
    }

    /// Measures a policy on every service.
    pub fn verdict(&self, candidate: Candidate, seed: Seed, trials: u64) -> Verdict {
        let verdicts = self.space.rows(candidate).map(|row| {
            let case = self.space.case(row);
            let measured = self.measure(&case, seed, trials);
            let standing = self.place(
                &case,
                measured.estimate().exact,
                measured.estimate().interval,
            );
            Verdict {
                candidate,
                row,
                measured,
                standing,
                costs: self.costs(&case, measured.estimate()),
            }
        });
        let worse = |a: Verdict, b: Verdict| {
            let is_worse = (b.standing, b.success()) < (a.standing, a.success());
            Verdict {
                costs: a.costs.max(b.costs),
                ..if is_worse { b } else { a }
            }
        };
        verdicts
            .reduce(worse)
            .expect("a policy has at least one row")
    }

    pub fn costs(&self, case: &Case, estimate: &Estimate) -> Costs {
        let request = &case.request;
        let exact_calls = request::odds(&request.policy, &request.service)
            .and_then(|odds| odds.mean_calls)
            .filter(|_| !self.space.is_task);
        Costs {
            wait: request.worst().wait,
            p99: estimate.times[1],
            calls: exact_calls.unwrap_or(estimate.mean_calls),
        }
    }

    pub fn is_within_limits(&self, verdict: &Verdict) -> bool {
        self.goal.excesses(verdict.costs).is_empty()
    }

    /// The success that permanent errors leave, if the target lies at or above it and so can never quite be reached.
    pub fn refusals_cap_at(&self, case: &Case) -> Option<f64> {
        let refused = case.request.service.permanent_rate
            * case
                .task
                .fallback
                .as_ref()
                .map_or(1.0, |fallback| fallback.permanent_rate);
        let ceiling = libm::pow(1.0 - refused, case.task.steps.into());
        let never_fails_otherwise = || {
            let mut case = case.clone();
            case.request.service.permanent_rate = 0.0;
            self.exact(&case).is_some_and(|exact| exact.no == 0.0)
        };
        let is_tie = (ceiling - self.goal.target).abs() <= 2.0 * f64::EPSILON;
        (refused > 0.0
            && if is_tie {
                !never_fails_otherwise()
            } else {
                ceiling < self.goal.target
            })
        .then_some(ceiling)
    }

    fn place(&self, case: &Case, exact: Option<Chance>, (low, high): (f64, f64)) -> Standing {
        match exact {
            _ if self.refusals_cap_at(case).is_some() => Standing::Short,
            Some(exact) if self.goal.is_reached_by(exact) => Standing::Reaches,
            None if low >= self.goal.target => Standing::Reaches,
            None if high >= self.goal.target => Standing::Unsure,
            _ => Standing::Short,
        }
    }
}

impl Verdict {
    pub fn success(&self) -> f64 {
        self.measured.estimate().best()
    }
}

impl Measured {
    pub fn estimate(&self) -> &Estimate {
        match self {
            Self::Request(row) => &row.estimate,
            Self::Task(row) => &row.estimate,
        }
    }

    pub fn add_columns(table: &mut Table, rows: &[Self]) {
        let (mut requests, mut tasks) = (Vec::new(), Vec::new());
        for row in rows {
            match row {
                Self::Request(row) => requests.push(row),
                Self::Task(row) => tasks.push(row),
            }
        }
        match tasks.is_empty() {
            true => sweep::rows::add_columns(table, requests.into_iter()),
            false => task::rows::add_columns(table, tasks.into_iter()),
        }
    }
}
