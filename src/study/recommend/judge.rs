//! Does a policy meet the goal? Theory decides where it reaches; else as few trials as will do.

use super::goal::{Costs, Goal};
use super::space::{Candidate, Space};
use super::weighted::{self, WeightedRate};
use crate::exact::request;
use crate::exact::theory::{Solvers, Theory};
use crate::findings::results::Results;
use crate::model::ties;
use crate::model::units::{Seconds, Share};
use crate::progress::Progress;
use crate::scenario::grid::Grid;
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
/// So many give their rate to about ±20%.
const ENOUGH_FAILURES: u64 = 100;
/// Trials that rule hopeless policies out.
pub const QUICK_TRIALS: u64 = 1 << 17;

pub struct Judge<'a> {
    pub space: &'a Space,
    pub goal: Goal,
    /// With the seed of the search, and the most trials for one estimate.
    pub simulation: Simulation,
    pub solvers: &'a Solvers,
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
    /// Those that its success rate and interval come from, if not the plain ones.
    pub weighted_trials: Option<u64>,
    pub standing: Standing,
    /// The greatest on any of the services.
    pub costs: Costs,
}

/// How a policy stands to the target, and the trials that it took to tell: none, with theory.
#[derive(Debug, Clone, Copy)]
pub struct Evidence {
    pub standing: Standing,
    /// The best estimate of its chance of failure.
    pub failure: f64,
    /// Whether its best estimate reaches the target, however near that is.
    pub is_likely: bool,
    pub trials: u64,
}

impl Judge<'_> {
    /// The most trials for one estimate.
    pub fn budget(&self) -> u64 {
        self.simulation.trials
    }

    /// The same for a policy that is unlikely to be the answer.
    pub fn lesser_budget(&self) -> u64 {
        (self.budget() / 16).max(self.scaled(QUICK_TRIALS))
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
            let (figures, weighted_trials) = self.figures(&case, simulation);
            let standing = self.capped(&case, figures.success().standing(self.goal.target));
            Verdict {
                candidate,
                row,
                figures,
                weighted_trials,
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
            failure: 0.0,
            is_likely: true,
            trials: 0,
        };
        for row in self.space.rows(candidate) {
            let one = self.weigh_case(&self.space.case(row), most);
            all.standing = all.standing.min(one.standing);
            all.failure = all.failure.max(one.failure);
            all.is_likely &= one.is_likely;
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

    pub fn weigh_case(&self, case: &TaskCase, most: u64) -> Evidence {
        let target = self.goal.target;
        let evidence = |standing, best: Chance, trials| {
            let of_best = Standing::of_theory(Theory::closed_form(best), target);
            Evidence {
                standing: self.capped(case, standing),
                failure: best.no,
                is_likely: self.capped(case, of_best) == Standing::Reaches,
                trials,
            }
        };
        if let Some(theory) = self.theory(case) {
            return evidence(Standing::of_theory(theory, target), theory.success, 0);
        }

        let mut trials = self.scaled(FIRST_TRIALS).min(most);
        loop {
            let mut look = self.simulation.trials(trials);
            if trials < self.budget() {
                look = look.confidence(EARLY_CONFIDENCE);
            }

            // Plain trials rule a hopeless policy out sooner.
            let is_hopeless = |plain: &Success| plain.standing(target) == Standing::Short;
            let success = *self.figures_unless(case, look, is_hopeless).0.success();
            let best = Chance::new(success.best().0);
            let found = evidence(success.standing(target), best, trials);
            if found.standing != Standing::Unsure || trials >= most {
                return found;
            }
            // A look just short of the last would be wasted.
            trials = if trials * 8 > most { most } else { trials * 4 };
        }
    }

    fn theory(&self, case: &TaskCase) -> Option<Theory> {
        if self.space.is_task {
            case.theory().ok()
        } else {
            case.request.theory(self.solvers).ok()
        }
    }

    /// With the weighted trials that its success is from, if those tell more than plain ones.
    fn figures(&self, case: &TaskCase, simulation: Simulation) -> (Figures, Option<u64>) {
        self.figures_unless(case, simulation, |plain| {
            let is_short = plain.standing(self.goal.target) == Standing::Short;
            is_short && plain.trials - plain.successes >= ENOUGH_FAILURES
        })
    }

    /// The same, where `will_do` says if the plain trials are enough.
    fn figures_unless(
        &self,
        case: &TaskCase,
        simulation: Simulation,
        will_do: impl Fn(&Success) -> bool,
    ) -> (Figures, Option<u64>) {
        if !weighted::suits(case, self.goal.target) || self.theory(case).is_some() {
            return (self.measure(case, simulation), None);
        }

        let few = simulation.trials(simulation.trials.min(self.scaled(REPORTED_TRIALS)));
        let plain = self.measure(case, few);
        if will_do(plain.success()) {
            return (plain, None);
        }

        // Weights can miss a way of failing. If plain trials show one, they have the last word.
        let weighted = WeightedRate::of(case, simulation, self.progress);
        match weighted.filter(|rate| rate.explains(plain.success())) {
            Some(rate) => (plain.with(rate), Some(rate.trials)),
            None if few.trials == simulation.trials => (plain, None),
            None => (self.measure(case, simulation), None),
        }
    }

    /// With plain trials.
    pub fn measure(&self, case: &TaskCase, simulation: Simulation) -> Figures {
        self.progress.expect(simulation.trials);
        if self.space.is_task {
            Figures::Task(case.measure(simulation, self.progress).row)
        } else {
            Figures::Request(
                case.request
                    .measure(simulation, self.solvers, self.progress)
                    .0,
            )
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

    /// About how many trials would tell on which side of the target a policy is; `None` if it is
    /// theory that cannot.
    pub fn trials_to_settle(&self, verdict: &Verdict) -> Option<u64> {
        let success = verdict.figures.success();
        let target = self.goal.target;
        if success.theory().is_some() {
            return None;
        }

        // Twice the interval's reach makes a verdict likely, not just possible.
        let gap = success.best().0 - target.0;
        let (spent, needed) = match verdict.weighted_trials {
            Some(trials) => {
                let spent = (trials * weighted::COST) as f64;
                let width = success.success_high.0 - success.success_low.0;
                (spent, spent * (width / gap) * (width / gap))
            }
            None => {
                let z = 2.0 * normal::z_for(self.simulation.confidence.0);
                let needed = z * z * target.0 * target.rest().0 / (gap * gap);
                (success.trials as f64, needed)
            }
        };
        Some(text::rounded_up(needed.max(4.0 * spent).min(1e13)) as u64)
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
        self.theory(&unrefused)
            .is_none_or(|theory| theory.success.no > 0.0)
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

    /// As results of one row.
    pub fn alone<'g>(&self, grid: &'g Grid) -> Results<'g, Figures> {
        Results::at(grid, vec![self.row], vec![self.figures])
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
    fn with(mut self, rate: WeightedRate) -> Self {
        let success = match &mut self {
            Self::Request(row) => &mut row.success,
            Self::Task(row) => &mut row.success,
        };
        success.success_rate = Share(rate.success.value());
        success.success_low = rate.low;
        success.success_high = rate.high;
        self
    }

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
