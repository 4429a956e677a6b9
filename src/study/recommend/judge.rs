//! Does a policy meet the goal? Exact values decide where there are any; else as few trials as will
//! do.

use super::goal::{Costs, Goal};
use super::space::{Candidate, Space};
use crate::exact::request;
use crate::model::ties;
use crate::model::units::{Seconds, Share};
use crate::progress::Progress;
use crate::scenario::keys::task::STEPS;
use crate::stats::binomial::Chance;
use crate::stats::normal;
use crate::study::simulation::Simulation;
use crate::study::success::{HasSuccess, Standing, Success};
use crate::study::sweep::RequestRow;
use crate::study::task::TaskRow;
use crate::study::task::case::TaskCase;
use crate::text;

/// A search looks at its trials many times, so it stops early only on strong evidence.
const EARLY_CONFIDENCE: Share = Share(0.999);
/// Trials for a first look at a policy, to rank it, and to stand behind the figures reported.
const FIRST_TRIALS: u64 = 8192;
const RANKING_TRIALS: u64 = 200_000;
pub const REPORTED_TRIALS: u64 = 1_000_000;

pub struct Judge<'a> {
    pub space: &'a Space,
    pub goal: Goal,
    /// With the seed of the search, and the most trials for one estimate.
    pub simulation: Simulation,
    pub progress: &'a Progress,
}

/// A policy's figures for one service, as a row of `sweep` or of `task`.
#[derive(Debug, Clone, Copy)]
pub enum Figures {
    Request(RequestRow),
    Task(TaskRow),
}

/// A policy's figures for the service on which it does worst.
#[derive(Debug, Clone, Copy)]
pub struct Verdict {
    pub candidate: Candidate,
    pub row: usize,
    pub figures: Figures,
    pub standing: Standing,
    /// The greatest on any of the services.
    pub costs: Costs,
}

/// How a policy stands to the target, and the trials that it took to tell: none, for an exact
/// value.
#[derive(Debug, Clone, Copy)]
pub struct Evidence {
    pub standing: Standing,
    pub trials: u64,
}

impl Judge<'_> {
    /// The most trials for one estimate.
    pub fn budget(&self) -> u64 {
        self.simulation.trials
    }

    /// So many trials for a single request, fewer for a long task, and never more than the budget.
    pub fn scaled(&self, trials: u64) -> u64 {
        let steps = u64::from(self.space.grid.first().get(&STEPS));
        (trials.saturating_mul(10) / steps)
            .clamp(100, trials)
            .min(self.budget())
    }

    /// A policy's figures on the trials of the search, which are the same for every policy.
    pub fn ranked(&self, candidate: Candidate) -> Verdict {
        self.verdict(
            candidate,
            self.simulation.trials(self.scaled(RANKING_TRIALS)),
        )
    }

    /// Its figures for the report, from trials that played no part in the search.
    pub fn reported(&self, candidate: Candidate) -> Verdict {
        self.verdict(
            candidate,
            self.simulation
                .afresh(0)
                .trials(self.scaled(REPORTED_TRIALS)),
        )
    }

    /// Measures a policy on every service.
    pub fn verdict(&self, candidate: Candidate, simulation: Simulation) -> Verdict {
        let on_one_service = |row| {
            let case = self.space.case(row);
            let figures = self.measure(&case, simulation);
            let standing = self.capped(&case, figures.success().standing(self.goal.target));
            Verdict {
                candidate,
                row,
                figures,
                standing,
                costs: self.costs(&case, &figures),
            }
        };

        let verdicts = self.space.rows(candidate).map(on_one_service);
        verdicts
            .reduce(Verdict::worse)
            .expect("a policy has at least one row")
    }

    /// How the policy stands on every service, going by `most` trials at most.
    pub fn weigh(&self, candidate: Candidate, most: u64) -> Evidence {
        let mut all = Evidence {
            standing: Standing::Reaches,
            trials: 0,
        };
        for row in self.space.rows(candidate) {
            let one = self.weigh_case(&self.space.case(row), most);
            all.standing = all.standing.min(one.standing);
            all.trials = all.trials.max(one.trials);
            if one.standing == Standing::Short {
                break;
            }
        }
        all
    }

    /// Whether the whole budget, or less, shows that the case reaches the target.
    pub fn reaches(&self, case: &TaskCase) -> bool {
        self.weigh_case(case, self.budget()).standing == Standing::Reaches
    }

    fn weigh_case(&self, case: &TaskCase, most: u64) -> Evidence {
        let target = self.goal.target;
        if let Some(exact) = self.exact(case) {
            return Evidence {
                standing: self.capped(case, Standing::of_exact(exact, target)),
                trials: 0,
            };
        }

        let mut trials = self.scaled(FIRST_TRIALS).min(most);
        loop {
            let mut look = self.simulation.trials(trials);
            if trials < self.budget() {
                look = look.confidence(EARLY_CONFIDENCE);
            }

            let standing = self.capped(case, self.measure(case, look).success().standing(target));
            if standing != Standing::Unsure || trials >= most {
                return Evidence { standing, trials };
            }
            trials = (trials * 4).min(most);
        }
    }

    pub fn exact(&self, case: &TaskCase) -> Option<Chance> {
        if self.space.is_task {
            case.exact()
        } else {
            Some(request::odds(&case.request.policy, &case.request.service)?.success)
        }
    }

    pub fn measure(&self, case: &TaskCase, simulation: Simulation) -> Figures {
        self.progress.expect(simulation.trials);
        if self.space.is_task {
            Figures::Task(case.measure(simulation, self.progress).row)
        } else {
            Figures::Request(case.request.measure(simulation, self.progress).0)
        }
    }

    pub fn costs(&self, case: &TaskCase, figures: &Figures) -> Costs {
        let calls = match figures {
            Figures::Task(row) => row.mean_calls,
            Figures::Request(row) => {
                let odds = request::odds(&case.request.policy, &case.request.service);
                odds.and_then(|odds| odds.fates)
                    .map_or(row.mean_calls, |fates| fates.mean_calls)
            }
        };
        Costs {
            wait: case.request.worst().wait,
            p99: figures.p99(),
            calls,
        }
    }

    pub fn is_within_limits(&self, verdict: &Verdict) -> bool {
        self.goal.excesses(verdict.costs).is_empty()
    }

    pub fn meets_goal(&self, verdict: &Verdict) -> bool {
        verdict.standing == Standing::Reaches && self.is_within_limits(verdict)
    }

    /// About how many trials would tell on which side of the target a policy is.
    pub fn trials_to_settle(&self, verdict: &Verdict) -> u64 {
        let success = verdict.figures.success();
        let target = self.goal.target;

        // Twice the interval's width in standard errors makes a verdict likely, not just possible.
        let z = 2.0 * normal::z_for(self.simulation.confidence.0);
        let gap = success.best().0 - target.0;
        let needed = z * z * target.0 * target.rest().0 / (gap * gap);
        text::rounded_up(needed.max(4.0 * success.trials as f64).min(1e13)) as u64
    }

    /// The success that permanent errors leave, if the target lies at or above it and so can never
    /// quite be reached.
    pub fn refusals_cap_at(&self, case: &TaskCase) -> Option<Share> {
        let of_fallback = case
            .task
            .fallback
            .as_ref()
            .map_or(Share::ALL, |fallback| fallback.permanent_rate);
        let refused = case.request.service.permanent_rate * of_fallback;
        if !refused.is_some() {
            return None;
        }

        let ceiling = Share(libm::pow(refused.rest().0, case.task.steps.into()));
        let is_cap = if ties::are_tied(ceiling.rest().0, self.goal.target.rest().0) {
            self.can_fail_unrefused(case)
        } else {
            ceiling < self.goal.target
        };
        is_cap.then_some(ceiling)
    }

    fn can_fail_unrefused(&self, case: &TaskCase) -> bool {
        let mut unrefused = case.clone();
        unrefused.request.service.permanent_rate = Share::NONE;
        self.exact(&unrefused).is_none_or(|exact| exact.no > 0.0)
    }

    /// Rounding, or a lucky run, must not pass a target that refusals put out of reach.
    fn capped(&self, case: &TaskCase, standing: Standing) -> Standing {
        if self.refusals_cap_at(case).is_some() {
            Standing::Short
        } else {
            standing
        }
    }
}

impl Verdict {
    pub fn success(&self) -> Share {
        self.figures.success().best()
    }

    /// The one of two services on which a policy does worse, with the greater of each cost.
    fn worse(self, other: Self) -> Self {
        let is_other_worse = (other.standing, other.success()) < (self.standing, self.success());
        let worse = if is_other_worse { other } else { self };
        Self {
            costs: self.costs.max(other.costs),
            ..worse
        }
    }
}

impl Figures {
    fn p99(&self) -> Seconds {
        match self {
            Self::Request(row) => row.times.time_p99,
            Self::Task(row) => row.times.time_p99,
        }
    }
}

impl HasSuccess for Figures {
    fn success(&self) -> &Success {
        match self {
            Self::Request(row) => &row.success,
            Self::Task(row) => &row.success,
        }
    }

    fn call_limit_rate(&self) -> Share {
        match self {
            Self::Request(row) => row.call_limit_rate(),
            Self::Task(row) => row.call_limit_rate(),
        }
    }
}
