//! The fewest workers that meet a target and recover from the incident.
//!
//! A full set of runs for every size would be slow. But all sizes meet the same arrivals, so a run
//! that was hard for one size is hard for the next. The search goes in rounds:
//!
//! 1. Find the fewest workers that get through the hardest run known, and a few runs more.
//! 2. Give that size the full set. If it passes, it is the answer.
//! 3. If one run failed it, that is the hardest run known; if it took all of them, a few were too
//!    few. Start again from one worker more.

use super::bisect::{EnoughWorkers, Shortage, fewest_passing};
use super::fleet_runs::FleetRuns;
use super::runner::FleetRunner;
use super::target::{FEW_RUNS, TargetRule};
use crate::model::fleet::{Defences, Fleet};
use crate::model::ties;
use crate::model::units::Share;
use crate::sim::events::ledger::Outcome;

/// The runs that size a fleet without retries, which is only a yardstick.
const YARDSTICK_RUNS: u64 = 8;
/// The runs that measure the work of a request.
const LOAD_RUNS: u64 = 2;

/// What the rounds so far have taught.
struct WorkerSearch<'a> {
    runner: FleetRunner<'a>,
    rule: TargetRule,
    /// The number of the run that last failed a size alone.
    hardest_run: u64,
    /// The runs that a size must pass before it gets the full set.
    least_runs: u64,
}

/// The answer, with its full set of runs.
pub fn fewest_workers(runner: &FleetRunner, rule: TargetRule) -> Option<EnoughWorkers> {
    if !rule.is_in_reach {
        return None;
    }

    // Collapsed runs cost the most, and need not be seen to their end once they have lost too much.
    let failures_allowed = rule.failures_allowed(rule.scope.mean_requests(runner.fleet));
    let search = WorkerSearch {
        runner: runner.giving_up_after(failures_allowed as u64),
        rule,
        hardest_run: 0,
        least_runs: FEW_RUNS,
    };
    search.upward_from(least_stable(runner, rule.target))
}

impl WorkerSearch<'_> {
    fn upward_from(mut self, mut least: u32) -> Option<EnoughWorkers> {
        let fleet = self.runner.fleet;
        loop {
            let likely = fewest_passing(fleet, least, |fleet| self.screen(fleet))?;
            least = likely.workers + 1;

            if let Some(confirmed) = self.confirm(likely) {
                return Some(confirmed);
            }
        }
    }

    /// Tests a size on as few runs as will do, the hardest first.
    fn screen(&mut self, fleet: &Fleet) -> Result<FleetRuns, Shortage> {
        let hardest = self.runner.run_one(fleet, self.hardest_run);
        if self.rule.decisive_failure(&hardest).is_some() {
            return Err(Shortage::of(&hardest));
        }

        let runs = self
            .rule
            .run_until_sure(&self.runner, fleet, self.least_runs);
        if let Some(number) = self.rule.decisive_failure(&runs) {
            self.hardest_run = number;
        } else if self.rule.has_enough_successes(&runs) {
            return Ok(runs);
        }
        Err(Shortage::of(&runs))
    }

    /// Gives a size the rest of the full set. If it fails, later screens are made stricter.
    fn confirm(&mut self, EnoughWorkers { workers, runs }: EnoughWorkers) -> Option<EnoughWorkers> {
        let fleet = self.runner.fleet.with_workers(Some(workers));
        let can_pass = |runs: &_| self.rule.decisive_failure(runs).is_none();
        let runs = self.runner.double_while(&fleet, runs, can_pass);

        if let Some(number) = self.rule.decisive_failure(&runs) {
            self.hardest_run = number;
        } else if self.rule.fault(&runs).is_some() {
            self.least_runs *= 4;
        } else {
            return Some(EnoughWorkers { workers, runs });
        }
        None
    }
}

/// With fewer workers the queue grows for ever, which a run that ends could hide.
pub fn least_stable(runner: &FleetRunner, target: Share) -> u32 {
    let fleet = runner.fleet;
    let busy_workers = if fleet.server.serves_everything() {
        let healthy = runner.run_first(&fleet.healthy(), LOAD_RUNS);
        healthy.per_request(|run| run.work.0).unwrap_or(0.0) * fleet.rate
    } else {
        // It can shed all but the requests that have to succeed.
        target.0 * fleet.first_attempt_load()
    };

    (ties::floor(busy_workers) as u32).saturating_add(1)
}

/// The fewest workers with which single attempts, in calm times, lose no more to overload than the
/// target allows.
pub fn fewest_without_retries(runner: &FleetRunner, target: Share) -> Option<u32> {
    let mut fleet = runner.fleet.untroubled();
    for tier in &mut fleet.tiers {
        tier.policy.attempts = Some(1);
        tier.defences = Defences::default();
    }
    let runs = runner.runs.min(YARDSTICK_RUNS);
    let runner = FleetRunner::new(&fleet, runner.seed, runs, runner.progress);

    let success = |runs: &FleetRuns| runs.share_ending(Outcome::Success).unwrap_or(0.0);
    let least_success = target.0 * success(&runner.run_all(&fleet.healthy()));
    let test = |fleet: &Fleet| {
        let runs = runner.run_all(fleet);
        if success(&runs) >= least_success {
            Ok(runs)
        } else {
            Err(Shortage::of(&runs))
        }
    };

    let enough = fewest_passing(&fleet, least_stable(&runner, target), test)?;
    Some(enough.workers)
}
