//! Holding many like fleets to one rule, on as few runs as will do.
//!
//! A full set of runs for each would be slow. But all meet the same arrivals, so a run that was hard
//! for one is hard for the next. A search screens its candidates on the hardest run known and a few
//! more, and confirms only its answer on the full set. Each failure makes the screen stricter.

use super::fleet_runs::FleetRuns;
use super::runner::FleetRunner;
use super::sizes::Shortage;
use super::target::TargetRule;
use crate::model::fleet::Fleet;

pub struct FleetScreen {
    pub rule: TargetRule,
    /// The number of the run that last failed a fleet alone, if it is not among the first.
    hardest_run: Option<u64>,
    /// The runs that a fleet must pass before it gets the full set.
    least_runs: u64,
}

impl FleetScreen {
    pub fn new(rule: TargetRule) -> Self {
        Self {
            rule,
            hardest_run: None,
            least_runs: 2,
        }
    }

    pub fn screen(&mut self, runner: &FleetRunner, fleet: &Fleet) -> Result<FleetRuns, Shortage> {
        let runner = self.rule.impatient(runner);
        let can_pass = |runs: &FleetRuns| self.rule.decisive_failure(runs).is_none();

        // Two at a time keep two cores busy, and waste little on a fleet that fails.
        let (hardest, first) = rayon::join(
            || self.hardest_run.map(|number| runner.run_one(fleet, number)),
            || runner.run_first(fleet, if self.hardest_run.is_some() { 1 } else { 2 }),
        );
        if let Some(hardest) = hardest.filter(|runs| !can_pass(runs)) {
            return Err(Shortage::of(&hardest));
        }

        let is_open = |runs: &FleetRuns| {
            can_pass(runs) && (runs.count() < self.least_runs || self.rule.is_too_close(runs))
        };
        let runs = runner.double_while(fleet, first, is_open);
        self.judge(runs)
    }

    /// Gives a fleet the rest of the full set.
    pub fn confirm(
        &mut self,
        runner: &FleetRunner,
        fleet: &Fleet,
        runs: FleetRuns,
    ) -> Result<FleetRuns, Shortage> {
        let can_pass = |runs: &_| self.rule.decisive_failure(runs).is_none();
        let runs = self
            .rule
            .impatient(runner)
            .double_while(fleet, runs, can_pass);
        if can_pass(&runs) && !self.rule.has_enough_successes(&runs) {
            self.least_runs = self.least_runs.saturating_mul(4);
        }
        self.judge(runs)
    }

    /// Both in turn.
    pub fn in_full(&mut self, runner: &FleetRunner, fleet: &Fleet) -> Result<FleetRuns, Shortage> {
        let runs = self.screen(runner, fleet)?;
        self.confirm(runner, fleet, runs)
    }

    fn judge(&mut self, runs: FleetRuns) -> Result<FleetRuns, Shortage> {
        let failed = self.rule.decisive_failure(&runs);
        if failed.is_none() && self.rule.has_enough_successes(&runs) {
            return Ok(runs);
        }
        self.hardest_run = failed.filter(|&number| number > 1).or(self.hardest_run);
        Err(Shortage::of(&runs))
    }
}
