//! Judging a policy on every service that a log leaves open.

use super::bisect::first_where;
use super::judge::Judge;
use super::space::Candidate;
use super::verdict::Verdict;
use crate::model::service::Service;
use crate::model::units::Share;
use crate::study::evidence::{Evidence, LogRange, Outlook};
use crate::study::success::{HasSuccess, Success};
use crate::study::task::case::TaskCase;
use rayon::prelude::*;

/// Where there is no theory, each service gets trials for about so many failures at the target.
const FAILURES: f64 = 200.0;
/// The multiples of a log that are tried, to see which would settle a verdict.
const LONGER_LOGS: [f64; 10] = [2.0, 3.0, 5.0, 10.0, 20.0, 50.0, 100.0, 300.0, 1e3, 1e4];
/// Fewer attempts are worth this share of the chance of missing, or of meeting if that is less.
const SLACK: f64 = 0.1;

impl Judge<'_> {
    /// The same, for the fitted service alone.
    pub fn at_its_word(&self) -> Self {
        Self {
            evidence: None,
            chances: Default::default(),
            ..*self
        }
    }

    fn outlook(&self, evidence: &Evidence, case: &TaskCase) -> Outlook {
        let trials = (FAILURES / self.goal.target.rest().0).max(10_000.0) as u64;
        let simulation = self.simulation.trials(trials.min(self.lesser_budget()));

        let failure = |service: &Service| {
            let mut case = case.clone();
            case.request.service = service.clone();
            if let Some(theory) = self.theory(&case) {
                return theory.success.no;
            }
            let has_many_failures =
                |plain: &Success| plain.trials - plain.successes > FAILURES as u64;
            match self.figures_unless(&case, simulation, has_many_failures) {
                (weighted, Some(_)) => weighted.success().best_failure().0,
                (plain, None) => plain.success().cautious_failure(),
            }
        };
        evidence.outlook(&case.request.service, case.task.steps, failure)
    }

    /// The chance, given the log, that a case reaches the target.
    pub fn chance(&self, evidence: &Evidence, case: &TaskCase) -> Share {
        self.outlook(evidence, case).chance_of(self.goal.target)
    }

    /// The same for a policy, on the worst of the services listed.
    pub fn chance_of(&self, evidence: &Evidence, candidate: Candidate) -> Share {
        let memory = || self.chances.lock().expect("no holder panics");
        if let Some(&known) = memory().get(&candidate) {
            return known;
        }

        let rows = self.space.rows(candidate);
        let chances = rows.map(|row| self.chance(evidence, &self.space.case(row)).0);
        let chance = Share(chances.fold(1.0, f64::min));
        memory().insert(candidate, chance);
        chance
    }

    pub fn log_range(&self, case: &TaskCase) -> Option<LogRange> {
        let evidence = self.evidence?;
        let outlook = self.outlook(evidence, case);
        Some(outlook.range(evidence.confidence, Some(self.goal.target)))
    }

    /// The preferred policy of these shapes, among those with nearly the best chance of any.
    pub fn likeliest(&self, evidence: &Evidence, unsure: &[Verdict]) -> Option<Candidate> {
        let chance = |candidate| self.chance_of(evidence, candidate).0;
        let candidates = unsure.par_iter().with_max_len(1).map(|one| one.candidate);
        let best = candidates.clone().map(chance).max_by(f64::total_cmp)?;
        let enough = best - SLACK * best.min(1.0 - best);

        let leanest = |most: Candidate| {
            let cap = first_where(0..most.cap, |cap| {
                let fewer = most.with_cap(cap);
                self.may_reach(fewer) && chance(fewer) >= enough
            });
            self.ranked(most.with_cap(cap))
        };
        let near: Vec<_> = candidates
            .filter(|&one| chance(one) >= enough)
            .map(leanest)
            .collect();
        let preferred = near.into_iter().min_by(|a, b| self.preference(a, b))?;
        Some(preferred.candidate)
    }

    /// How many times as much log, if it were all like this one, would show on which side of the
    /// target a policy is; and whether that is the right side.
    pub fn log_to_settle(&self, verdict: &Verdict) -> Option<(f64, bool)> {
        let case = self.space.case(verdict.row);
        LONGER_LOGS.into_iter().find_map(|times| {
            let evidence = Evidence::times(&self.space.grid, times).ok()?;
            let chance = self.chance(&evidence, &case);
            let is_surely_short = chance.rest() >= evidence.confidence;
            match verdict.success() >= self.goal.target {
                true => evidence.vouches_for(chance).then_some((times, true)),
                false => is_surely_short.then_some((times, false)),
            }
        })
    }
}
