//! Many runs of a fleet, in parallel, each judged against a healthy one.

use super::fleet_runs::{FleetRuns, JudgedRun, Stratum};
use super::{recovery, workload};
use crate::model::fleet::Fleet;
use crate::progress::Progress;
use crate::scenario::grid::Row;
use crate::scenario::keys::run::{RUNS, SEED};
use crate::sim::events::fleet::{self, Limits};
use crate::sim::events::strata::Strata;
use crate::sim::events::tally::PlayedRun;
use crate::sim::rng::Seed;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

/// Enough calls to tell the share of a healthy fleet's successes.
const SAMPLE_CALLS: f64 = 200_000.0;

/// Runs one fleet, and versions of it that differ in their servers.
#[derive(Clone)]
pub struct FleetRunner<'a> {
    pub fleet: Fleet,
    pub seed: Seed,
    /// The runs that make a full set.
    pub runs: u64,
    pub progress: &'a Progress,
    healthy: Fleet,
    strata: Strata,
    most_events: u64,
    /// The failures in a mean run, in all and after the incident, beyond which none is wanted.
    most_failures: [f64; 2],
    /// The healthy share of successes, if one figure serves for every run.
    steady_share: Arc<OnceLock<Option<f64>>>,
}

impl<'a> FleetRunner<'a> {
    pub fn new(fleet: Fleet, seed: Seed, runs: u64, progress: &'a Progress) -> Self {
        let strata = Strata::of(&fleet);
        Self {
            seed,
            runs: runs.max(strata.fewest_runs()),
            progress,
            healthy: fleet.healthy(),
            strata,
            most_events: workload::most_events(&fleet),
            most_failures: [f64::INFINITY; 2],
            steady_share: Arc::default(),
            fleet,
        }
    }

    pub fn of_row(fleet: Fleet, keys: Row, progress: &'a Progress) -> Self {
        Self::new(fleet, Seed::new(keys.get(&SEED)), keys.get(&RUNS), progress)
    }

    /// The same runs of another fleet.
    pub fn of(&self, fleet: Fleet) -> Self {
        Self::new(fleet, self.seed, self.runs, self.progress)
    }

    pub fn with_runs(&self, runs: u64) -> Self {
        Self::new(self.fleet.clone(), self.seed, runs, self.progress)
    }

    /// With so much more traffic.
    pub fn busier(&self, by: f64) -> Self {
        let mut busier = self.of(self.fleet.busier(by));
        // Only under a limit does a healthy fleet's share depend on its traffic.
        if !self.fleet.has_rate_limits() {
            busier.steady_share = Arc::clone(&self.steady_share);
        }
        busier
    }

    /// The same, but it cuts a run short that alone would raise the mean run's failures above
    /// these: in all, or after the incident.
    pub fn giving_up_after(&self, most_failures: [f64; 2]) -> Self {
        Self {
            most_failures,
            ..self.clone()
        }
    }

    pub fn run_all(&self, fleet: &Fleet) -> FleetRuns {
        self.run_first(fleet, self.runs)
    }

    /// So many runs, but some of every stratum, and no more than a full set.
    pub fn run_first(&self, fleet: &Fleet, runs: u64) -> FleetRuns {
        self.run(fleet, 0..runs.clamp(self.strata.fewest_runs(), self.runs))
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
        let index = self.strata.of_run(number);
        let weight_of_stratum = self.strata.weights()[index];
        let weight =
            weight_of_stratum / (self.runs - index as u64).div_ceil(self.strata.count()) as f64;
        let [failures, failures_after] = self.most_failures.map(|most| (most / weight) as u64);
        let limits = Limits {
            events: self.most_events,
            failures,
            failures_after,
        };

        let played = fleet::run(fleet, self.seed, number, limits);
        let healthy = self.healthy_successes(fleet, number, &played);
        let health = recovery::judge(&played, &healthy, fleet);
        self.progress.advance(1);

        FleetRuns::of(Stratum {
            index,
            weight: weight_of_stratum,
            spread: self.strata.spread(index),
            runs: vec![JudgedRun {
                number,
                weight,
                counts: played.counts,
                health,
            }],
            timelines: played.timelines,
            times: played.times,
        })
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
    fn healthy_successes(&self, fleet: &Fleet, number: u64, own: &PlayedRun) -> Vec<f64> {
        if *fleet == self.healthy {
            return successes_by_bin(own);
        }

        let timeline = &own.timelines[0];
        match self.steady_share.get_or_init(|| self.find_steady_share()) {
            Some(share) => {
                vec![share * fleet.rate * timeline.bin_length().0; timeline.bins().len()]
            }
            None => successes_by_bin(&self.run_healthy(&self.healthy, number)),
        }
    }

    fn find_steady_share(&self) -> Option<f64> {
        if !self.healthy.is_steady() {
            return None;
        }

        // Unless they share defences or a limit, requests to a healthy fleet do not affect one
        // another, so a sample will do.
        let mut sample = self.healthy.clone();
        if !sample.has_defences() && !sample.has_rate_limits() {
            let requests = (SAMPLE_CALLS / sample.first_calls().iter().sum::<f64>()).max(1e4);
            sample.rate = sample.rate.min(requests / sample.duration.0);
        }
        recovery::steady_share(&self.run_healthy(&sample, 0))
    }

    fn run_healthy(&self, fleet: &Fleet, number: u64) -> PlayedRun {
        fleet::run(fleet, self.seed, number, Limits::events(self.most_events))
    }
}

fn successes_by_bin(played: &PlayedRun) -> Vec<f64> {
    let bins = played.timelines[0].bins();
    bins.iter().map(|bin| bin.successes as f64).collect()
}
