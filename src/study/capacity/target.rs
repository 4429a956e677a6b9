//! The rule by which runs meet a target, for the planner and for workers that were given.

use super::fleet_runs::{FleetRuns, JudgedRun};
use super::recovery::RunHealth;
use super::runner::FleetRunner;
use super::scale;
use crate::findings::typed::named_cells;
use crate::model::fleet::Fleet;
use crate::model::units::{Seconds, Share};
use crate::sim::events::ledger::Outcome;
use crate::sim::events::tally::RunCounts;
use crate::stats::across::Estimate;
use strum::{Display, EnumString};

/// The fewest runs whose word is taken for a success rate, and the confidence at which it is.
const FEW_RUNS: u64 = 4;
const SURE: f64 = 0.999;

/// The requests that a target is held to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, EnumString)]
pub enum TargetScope {
    /// All of them.
    #[strum(serialize = "whole run")]
    WholeRun,
    /// Those that come after the incident, which itself fails too many however many workers there
    /// are.
    #[strum(serialize = "after the incident")]
    AfterIncident,
}

/// Why a fleet misses its target, the gravest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Display, EnumString)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum FleetFault {
    /// A run collapses.
    Collapse,
    /// A run has not recovered from the incident by its last eighth.
    #[strum(serialize = "no recovery")]
    NoRecovery,
    /// A run ends with a backlog after the incident.
    Backlog,
    /// Too few requests succeed.
    #[strum(serialize = "low success")]
    LowSuccess,
    /// More work comes than the workers can do.
    Overload,
    /// It meets the target, but not with `spare_rate` more traffic.
    #[strum(serialize = "no spare rate")]
    NoSpareRate,
}

named_cells!(TargetScope, FleetFault);

/// A target, and the requests that it is held to.
#[derive(Debug, Clone, Copy)]
pub struct TargetRule {
    pub target: Share,
    pub scope: TargetScope,
    /// Whether unlimited workers meet it.
    pub is_in_reach: bool,
    /// By so much the traffic must be able to grow.
    pub spare_rate: f64,
}

impl TargetScope {
    pub(super) fn successes(self, counts: &RunCounts) -> u64 {
        match self {
            Self::WholeRun => counts.ended(Outcome::Success),
            Self::AfterIncident => counts.successes_after,
        }
    }

    pub(super) fn requests(self, counts: &RunCounts) -> u64 {
        match self {
            Self::WholeRun => counts.requests,
            Self::AfterIncident => counts.requests_after,
        }
    }

    pub(super) fn success_rate(self, runs: &FleetRuns) -> Option<Estimate> {
        runs.ratio(
            |run| self.successes(run) as f64,
            |run| self.requests(run) as f64,
        )
    }

    /// The mean number of these requests in a run.
    pub(super) fn mean_requests(self, fleet: &Fleet) -> f64 {
        match (self, fleet.trouble()) {
            (Self::AfterIncident, Some(trouble)) => fleet.rate * (fleet.duration - trouble.until).0,
            (Self::AfterIncident, None) | (Self::WholeRun, _) => fleet.requests(),
        }
    }
}

impl FleetFault {
    /// What rules out the fleet that had this run, whatever its success rate.
    fn of_run(health: &RunHealth) -> Option<Self> {
        match health.recovery {
            _ if health.has_collapsed => Some(Self::Collapse),
            Some(Seconds::INFINITE) => Some(Self::NoRecovery),
            Some(_) if health.has_backlog => Some(Self::Backlog),
            Some(_) | None => None,
        }
    }
}

impl TargetRule {
    /// Over the whole run if unlimited workers meet the target there, and else after the incident,
    /// if there is one.
    pub fn new(runner: &FleetRunner, target: Share, spare_rate: Share) -> Self {
        let fleet = &runner.fleet;
        let fraction = scale::fraction(fleet);
        let in_scope = |scope| {
            let rule = Self {
                target,
                scope,
                is_in_reach: false,
                spare_rate: spare_rate.0,
            };
            rule.for_another(runner, fraction)
        };

        let whole_run = in_scope(TargetScope::WholeRun);
        let has_aftermath = fleet
            .trouble()
            .is_some_and(|trouble| trouble.until < fleet.duration);
        if !whole_run.is_in_reach && has_aftermath {
            in_scope(TargetScope::AfterIncident)
        } else {
            whole_run
        }
    }

    /// The same rule for another fleet, whose model of this size may stand for it.
    pub fn for_another(self, runner: &FleetRunner, fraction: Option<f64>) -> Self {
        let model = fraction.map(|fraction| runner.of(scale::model(&runner.fleet, fraction)));
        let runner = model.as_ref().unwrap_or(runner);
        let fleet = runner.fleet.unlimited();

        // A few runs can all miss the outages, or the rare failures that decide.
        let few_will_do = fleet.is_steady() && self.target.rest().0 * fleet.requests() >= 10.0;
        let first = runner.run_first(
            &fleet,
            if few_will_do {
                FEW_RUNS / 2
            } else {
                runner.runs
            },
        );
        let is_open = |runs: &FleetRuns| {
            self.decisive_failure(runs).is_none()
                && (runs.count() < FEW_RUNS || self.is_too_close(runs))
        };

        let runs = runner.double_while(&fleet, first, is_open);
        Self {
            is_in_reach: self.has_enough_successes(&runs),
            ..self
        }
    }

    /// Collapsed runs cost the most, and need not be seen to their end once they have lost too much.
    pub fn impatient<'a>(&self, runner: &FleetRunner<'a>) -> FleetRunner<'a> {
        let most = self.failures_allowed(self.scope.mean_requests(&runner.fleet));
        runner.giving_up_after(match self.scope {
            TargetScope::WholeRun => [most, f64::INFINITY],
            TargetScope::AfterIncident => [f64::INFINITY, most],
        })
    }

    /// The rule itself, for a full set of runs: none has a fault, and enough requests succeed.
    pub fn fault(&self, runs: &FleetRuns) -> Option<FleetFault> {
        let of_runs = runs
            .each()
            .filter_map(|run| FleetFault::of_run(&run.health));
        let of_success = (!self.has_enough_successes(runs)).then_some(FleetFault::LowSuccess);
        of_runs.chain(of_success).min()
    }

    pub fn has_enough_successes(&self, runs: &FleetRuns) -> bool {
        let success = self.scope.success_rate(runs);
        success.is_some_and(|success| success.value >= self.target.0)
    }

    /// The number of the worst of the runs that break the rule whatever the others do.
    pub fn decisive_failure(&self, runs: &FleetRuns) -> Option<u64> {
        let failing = runs.each().filter(|run| self.fails_alone(run));
        Some(
            failing
                .min_by_key(|run| run.counts.ended(Outcome::Success))?
                .number,
        )
    }

    /// At most, in a mean run, if one has about so many requests.
    fn failures_allowed(&self, requests: f64) -> f64 {
        // Five standard deviations more, and a margin for small counts.
        self.target.rest().0 * (requests + 5.0 * requests.sqrt() + 25.0)
    }

    /// It has a fault, or it loses more requests than the target allows all the runs together.
    fn fails_alone(&self, run: &JudgedRun) -> bool {
        let requests = self.scope.requests(&run.counts) as f64;
        let failures = requests - self.scope.successes(&run.counts) as f64;
        FleetFault::of_run(&run.health).is_some()
            || failures * run.weight > self.failures_allowed(requests)
    }

    /// Whether the success rate is not clearly on one side of the target.
    pub fn is_too_close(&self, runs: &FleetRuns) -> bool {
        let interval = self
            .scope
            .success_rate(runs)
            .and_then(|success| success.interval(SURE));
        interval.is_some_and(|(low, high)| low < self.target.0 && self.target.0 <= high)
    }
}
