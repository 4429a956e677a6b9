//! Judging a policy on every service that a log leaves open.

use super::judge::Judge;
use super::space::Candidate;
use super::verdict::Verdict;
use crate::model::service::Service;
use crate::model::units::Share;
use crate::study::bisect::first_where;
use crate::study::evidence::{Evidence, LogRange, Outlook};
use crate::study::success::{HasSuccess, Success};
use crate::study::task::case::TaskCase;
use rayon::prelude::*;
use std::ops::Range;

/// Where there is no theory, each service gets trials for about so many failures at the target.
const FAILURES: f64 = 800.0;
/// The multiples of a log that are tried, to see which would settle a verdict.
const LONGER_LOGS: [f64; 10] = [2.0, 3.0, 5.0, 10.0, 20.0, 50.0, 100.0, 300.0, 1e3, 1e4];
/// Fewer attempts are worth this share of the chance of missing, or of meeting if that is less.
const SLACK: f64 = 0.2;

impl Judge<'_> {
    /// The same, for the fitted service alone.
    pub fn at_its_word(&self) -> Self {
        Self {
            evidence: None,
            chances: Default::default(),
            ..*self
        }
    }

    /// The same, but quicker about the services that a log leaves open. It will do for any policy
    /// but the one that the verdict is about.
    pub fn roughly(&self) -> Self {
        Self {
            is_rough: true,
            evidence: self.evidence,
            ..self.at_its_word()
        }
    }

    fn outlook(&self, evidence: &Evidence, case: &TaskCase) -> Outlook {
        let (solvers, failures) = match self.is_rough {
            true => (self.rough_solvers, FAILURES / 8.0),
            false => (self.solvers, FAILURES),
        };
        let judge = Self {
            solvers,
            ..self.at_its_word()
        };
        let trials = (failures / self.goal.target.rest().0) as u64;
        let simulation = self.simulation.trials(trials.min(self.lesser_budget()));

        let failure = |service: &Service| {
            let mut case = case.clone();
            case.request.service = service.clone();
            if let Some(theory) = judge.theory(&case) {
                return theory.success.no;
            }
            let has_many_failures =
                |plain: &Success| plain.trials - plain.successes > failures as u64;
            match judge.figures_unless(&case, simulation, has_many_failures) {
                (weighted, Some(_)) => weighted.success().best_failure().0,
                (plain, None) => plain.success().cautious_failure(),
            }
        };
        evidence.outlook(
            &case.request.service,
            case.task.steps,
            self.is_rough,
            failure,
        )
    }

    /// The chance, given the log, that a case reaches the target; by rough theory, for the search.
    pub fn chance(&self, evidence: &Evidence, case: &TaskCase) -> Share {
        self.roughly()
            .outlook(evidence, case)
            .chance_of(self.goal.target)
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

    /// The first of a shape's caps that the log, if there is one, does not rule out.
    pub fn first_vouched_for(&self, shape: usize, caps: Range<usize>) -> Option<usize> {
        let is_vouched_for = |cap| {
            let chance = |evidence| self.chance_of(evidence, Candidate { shape, cap });
            self.evidence
                .is_none_or(|evidence| evidence.vouches_for(chance(evidence)))
        };
        let last = caps.end - 1;
        let is_any = is_vouched_for(caps.start) || is_vouched_for(last);
        is_any.then(|| first_where(caps.start..last, is_vouched_for))
    }

    /// Each shape's most attempts up to a number and within the limits, with its chance, if it may
    /// reach the target on the fitted service.
    pub fn contenders(&self, evidence: &Evidence, attempts: f64) -> Vec<(Candidate, f64)> {
        let of_shape = |shape| {
            let caps = self.space.caps_up_to(shape, attempts);
            // The limits may take trials to check, so the hopeless go first.
            if !self.may_reach(Candidate {
                shape,
                cap: caps.checked_sub(1)?,
            }) {
                return None;
            }
            let most = self
                .most_within_limits(shape, caps)
                .filter(|&most| self.may_reach(most))?;
            Some((most, self.chance_of(evidence, most).0))
        };
        let shapes = (0..self.space.shapes()).into_par_iter().with_max_len(1);
        shapes.filter_map(of_shape).collect()
    }

    /// The preferred policy of the contenders' shapes, among those with nearly the best chance.
    pub fn likeliest(
        &self,
        evidence: &Evidence,
        contenders: &[(Candidate, f64)],
    ) -> Option<Candidate> {
        let chance = |candidate| self.chance_of(evidence, candidate).0;
        let enough = nearly(best_chance(contenders)?);

        let leanest = |most: Candidate| {
            let cap = first_where(0..most.cap, |cap| {
                let fewer = most.with_cap(cap);
                self.may_reach(fewer) && chance(fewer) >= enough
            });
            self.ranked(most.with_cap(cap))
        };
        let near = contenders
            .par_iter()
            .with_max_len(1)
            .filter(|&&(_, chance)| chance >= enough);
        let near: Vec<_> = near.map(|&(most, _)| leanest(most)).collect();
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

pub fn best_chance(contenders: &[(Candidate, f64)]) -> Option<f64> {
    contenders
        .iter()
        .map(|&(_, chance)| chance)
        .reduce(f64::max)
}

/// The least chance that is about as good.
pub fn nearly(chance: f64) -> f64 {
    chance - SLACK * chance.min(1.0 - chance)
}
