//! Does a policy meet the goal? Theory decides where it reaches; else as few trials as will do.

use super::goal::{Costs, Goal};
use super::space::{Candidate, Space};
use super::verdict::{Figures, Verdict};
use super::weighted::{self, WeightedRate};
use crate::exact::request;
use crate::exact::theory::{NoTheory, Solvers, Theory};
use crate::model::ties;
use crate::model::units::Share;
use crate::progress::Progress;
use crate::scenario::keys::limit::RATE_LIMIT;
use crate::scenario::keys::task::STEPS;
use crate::stats::normal;
use crate::study::evidence::Evidence;
use crate::study::simulation::Simulation;
use crate::study::success::{HasSuccess, Standing, Success};
use crate::study::task::case::TaskCase;
use crate::text;
use rustc_hash::FxHashMap;
use std::sync::Mutex;

/// Trials to rank a policy, and to stand behind the figures reported.
const RANKING_TRIALS: u64 = 200_000;
pub const REPORTED_TRIALS: u64 = 1_000_000;
/// So many give their rate to about ±20%.
const ENOUGH_FAILURES: u64 = 100;
/// Trials that rule hopeless policies out.
pub const QUICK_TRIALS: u64 = 1 << 17;

/// A request under a rate limit takes as long to simulate as a task of so many steps.
const STEPS_OF_A_LOAD: u64 = 40;

pub struct Judge<'a> {
    pub space: &'a Space,
    pub goal: Goal,
    /// With the seed of the search, and the most trials for one estimate.
    pub simulation: Simulation,
    pub solvers: &'a Solvers,
    /// For the many services that a log leaves open, where [`Self::is_rough`].
    pub rough_solvers: &'a Solvers,
    pub is_rough: bool,
    pub progress: &'a Progress,
    /// With it, a policy must reach the target on nearly every service that the log leaves open.
    pub evidence: Option<&'a Evidence>,
    /// Each policy's chance of that, as it is dear to find.
    pub chances: Mutex<FxHashMap<Candidate, Share>>,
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

    /// So many trials for a single request, fewer for a long task or under a limit, and never more
    /// than the budget.
    pub fn scaled(&self, trials: u64) -> u64 {
        let keys = self.space.grid.first();
        let steps = keys
            .get(&RATE_LIMIT)
            .map_or(keys.get(&STEPS).into(), |_| STEPS_OF_A_LOAD);
        (trials.saturating_mul(10) / steps)
            .clamp(100, trials)
            .min(self.budget())
    }

    /// A policy's figures for the service as given, on the trials of the search. Those are the same
    /// for every policy.
    pub fn ranked(&self, candidate: Candidate) -> Verdict {
        self.at_its_word().verdict(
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
            let from_log = self.log_range(&case);
            let keys = self.space.grid.row(row);
            let standing = from_log.map_or(standing, |range| range.standing(standing, keys));
            Verdict {
                candidate,
                from_log,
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

    pub fn theory(&self, case: &TaskCase) -> Option<Theory> {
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
    pub fn figures_unless(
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

    /// What a case outside the search would cost.
    pub fn costs_of(&self, case: &TaskCase) -> Costs {
        let figures = self.measure(case, self.simulation.trials(self.scaled(100_000)));
        self.costs(case, &figures)
    }

    /// Ends a sentence on a case outside the search with the limits that it breaks, if any.
    pub fn but_over_limits(&self, case: &TaskCase) -> String {
        let excesses = self.goal.excesses(self.costs_of(case));
        match text::list(excesses.iter().map(|excess| excess.in_words()), "and") {
            needs if needs.is_empty() => needs,
            needs => format!(", but with {needs}"),
        }
    }

    /// Tries a remedy, and ends the sentence "With that change it …".
    pub fn result_of(&self, mended: &TaskCase) -> String {
        let target = self.goal.percent();
        if self.reaches(mended) {
            format!("would reach {target}{}", self.but_over_limits(mended))
        } else {
            format!("is not shown to reach {target}")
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
                let if_independent = z * z * target.0 * target.rest().0 / (gap * gap);
                // Under a rate limit failures come in bunches, which only the interval shows.
                let width = success.success_high.0 - success.success_low.0;
                let by_width = success.trials as f64 * (width / gap) * (width / gap);
                let is_bunched = success.no_theory == Some(NoTheory::RateLimit);
                let needed = if is_bunched { by_width } else { if_independent };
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
    pub fn capped(&self, case: &TaskCase, standing: Standing) -> Standing {
        if self.refusals_cap_at(case).is_some() {
            Standing::Short
        } else {
            standing
        }
    }
}
