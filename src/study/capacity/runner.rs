//! Many runs of a fleet, in parallel, each judged against a healthy one.

use super::fleet_runs::{FleetRuns, JudgedRun};
use super::{recovery, size};
use crate::model::fleet::Fleet;
use crate::progress::Progress;
use crate::scenario::grid::Row;
use crate::scenario::keys::run::{RUNS, SEED};
use crate::sim::events::fleet::{self, Limits};
use crate::sim::events::tally::FleetTally;
use crate::sim::rng::Seed;
use std::ops::Range;
use std::sync::OnceLock;

/// Enough requests to tell the rate of a healthy fleet's successes.
const SAMPLE_REQUESTS: f64 = 200_000.0;

/// Runs one fleet, and versions of it that differ in their server.
#[derive(Clone)]
pub struct FleetRunner<'a> {
    pub fleet: &'a Fleet,
    pub seed: Seed,
    /// The runs that make a full set.
    pub runs: u64,
    pub progress: &'a Progress,
    healthy: Fleet,
    limits: Limits,
    /// The healthy successes per second, if one figure serves for every run.
    steady_rate: OnceLock<Option<f64>>,
}

impl<'a> FleetRunner<'a> {
    pub fn new(fleet: &'a Fleet, seed: Seed, runs: u64, progress: &'a Progress) -> Self {
        Self {
            fleet,
            seed,
            runs,
            progress,
            healthy: fleet.healthy(),
            limits: Limits::events(size::most_events(fleet)),
            steady_rate: OnceLock::new(),
        }
    }

    pub fn of_row(fleet: &'a Fleet, keys: Row, progress: &'a Progress) -> Self {
        Self::new(fleet, Seed::new(keys.get(&SEED)), keys.get(&RUNS), progress)
    }

    /// The same, but it cuts a run short that has more failures than this after the incident.
    pub fn giving_up_after(&self, failures_after: u64) -> Self {
        let limits = Limits {
            failures_after,
            ..self.limits
        };
        Self {
            limits,
            ..self.clone()
        }
    }

    pub fn run_all(&self, fleet: &Fleet) -> FleetRuns {
        self.run_first(fleet, self.runs)
    }

    /// So many runs, but no more than a full set.
    pub fn run_first(&self, fleet: &Fleet, runs: u64) -> FleetRuns {
        self.run(fleet, 0..runs.min(self.runs))
    }

    /// Doubles the runs, up to a full set, for as long as more are wanted.
    pub fn double_while(
        &self,
        fleet: &Fleet,
        mut runs: FleetRuns,
        wants_more: impl Fn(&FleetRuns) -> bool,
    ) -> FleetRuns {
        while runs.count() < self.runs && wants_more(&runs) {
            let done = runs.count();
            runs = runs.followed_by(self.run(fleet, done..self.runs.min(2 * done)));
        }
        runs
    }

    pub fn run_one(&self, fleet: &Fleet, number: u64) -> FleetRuns {
        let tally = fleet::run(fleet, self.seed, number, self.limits);
        let healthy = self.healthy_successes(fleet, number, &tally);
        let health = recovery::judge(&tally, &healthy, fleet);
        self.progress.advance(1);

        FleetRuns {
            each: vec![JudgedRun {
                counts: tally.counts,
                health,
            }],
            timeline: tally.timeline,
            times: tally.times,
        }
    }

    /// At least one run. They merge in a fixed order, whatever the threads do.
    fn run(&self, fleet: &Fleet, numbers: Range<u64>) -> FleetRuns {
        let middle = numbers.start.midpoint(numbers.end);
        if middle == numbers.start {
            return self.run_one(fleet, middle);
        }

        let (early, late) = rayon::join(
            || self.run(fleet, numbers.start..middle),
            || self.run(fleet, middle..numbers.end),
        );
        early.followed_by(late)
    }

    /// What a healthy fleet would have got in each bin of a run. Where one figure cannot say,
    /// because of outages or small numbers, a healthy twin meets the same arrivals and outages.
    fn healthy_successes(&self, fleet: &Fleet, number: u64, own: &FleetTally) -> Vec<f64> {
        if *fleet == self.healthy {
            return successes_by_bin(own);
        }

        match self.steady_rate.get_or_init(|| self.find_steady_rate()) {
            Some(rate) => vec![rate * own.timeline.bin_length().0; own.timeline.bins().len()],
            None => successes_by_bin(&self.run_healthy(&self.healthy, number)),
        }
    }

    fn find_steady_rate(&self) -> Option<f64> {
        if !self.healthy.service.is_steady() {
            return None;
        }

        // Unless they share defences or a limit, requests to a healthy fleet do not affect one
        // another, so a sample will do.
        let mut sample = self.healthy.clone();
        if !sample.has_defences() && sample.rate_limit.is_none() {
            sample.rate = sample.rate.min(SAMPLE_REQUESTS / sample.duration.0);
        }
        recovery::steady_rate(&self.run_healthy(&sample, 0), self.healthy.rate)
    }

    fn run_healthy(&self, fleet: &Fleet, number: u64) -> FleetTally {
        fleet::run(fleet, self.seed, number, Limits::events(self.limits.events))
    }
}

fn successes_by_bin(tally: &FleetTally) -> Vec<f64> {
    let bins = tally.timeline.bins();
    bins.iter().map(|bin| bin.successes as f64).collect()
}
