//! How many workers a fleet's traffic keeps busy.

use super::fleet_runs::FleetRuns;
use super::runner::FleetRunner;
use crate::model::fleet::{Fleet, Station};
use crate::model::service::Service;
use crate::model::units::Share;
use crate::sim::events::fleet::{self, Limits};
use crate::sim::events::tally::RunCounts;
use crate::sim::rng::Seed;

/// The runs that measure the work of a request, and the calls in each.
const LOAD_RUNS: u64 = 2;
const LOAD_CALLS: f64 = 300_000.0;
/// The calls that time a service's dependencies.
const SAMPLE_CALLS: f64 = 50_000.0;

/// For each station: those that the requests would keep busy if no call failed or queued, by
/// Little's law.
pub fn of_first_attempts(fleet: &Fleet) -> Vec<f64> {
    let calls = fleet.first_calls();
    let sample =
        (!fleet.dependencies.is_empty()).then(|| without_failures(fleet, calls.iter().sum()));

    let holding_time = |station: usize| match &sample {
        Some(sample) if !fleet.dependencies_of(station).is_empty() => {
            let own = &sample.stations[station];
            own.work() / own.calls.max(1) as f64
        }
        Some(_) | None => fleet.stations[station].service.latency.mean(),
    };
    let loads = calls.iter().enumerate();
    loads
        .map(|(station, calls)| fleet.rate * calls * holding_time(station).0)
        .collect()
}

/// Calls side by side take as long as the slowest, which has no formula.
fn without_failures(fleet: &Fleet, calls_a_request: f64) -> RunCounts {
    let mut sample = fleet.healthy().without_retries().with_stations(|station| {
        let mut flawless = Service::flawless();
        flawless.latency = station.service.latency.clone();
        station.service = flawless;
        station.rate_limit = None;
    });
    for tier in sample.callers_mut() {
        tier.policy = tier.policy.once_without_limits();
    }
    sample.rate = (SAMPLE_CALLS / calls_a_request).max(20.0) / sample.duration.0;
    fleet::run(&sample, Seed::new(0), 0, Limits::events(u64::MAX)).counts
}

/// For each station: with fewer its queue grows for ever, which a run that ends could hide.
pub fn least_stable(runner: &FleetRunner, target: Share) -> Vec<u32> {
    least_stable_in(&healthy_runs(runner), &runner.fleet, target)
}

fn healthy_runs(runner: &FleetRunner) -> FleetRuns {
    let mut sample = runner.fleet.healthy();
    // Only under a limit does the work of a request depend much on how many there are.
    if !sample.has_rate_limits() {
        let requests = (LOAD_CALLS / sample.first_calls().iter().sum::<f64>()).max(100.0);
        sample.rate = sample.rate.min(requests / sample.duration.0);
    }
    runner.of(sample.clone()).run_first(&sample, LOAD_RUNS)
}

fn least_stable_in(healthy: &FleetRuns, fleet: &Fleet, target: Share) -> Vec<u32> {
    let least = |(index, (station, first_attempts)): (usize, (&Station, f64))| {
        let work = healthy
            .per_request(|run| run.stations[index].work().0)
            .unwrap_or(0.0)
            * fleet.rate;
        let is_short = |places: u32| f64::from(places) <= first_attempts;
        let busy = if station.server.queue.is_some_and(is_short) {
            // It can shed all but the requests that have to succeed, and no backlog can build up.
            target.0 * first_attempts.min(work)
        } else if !station.server.serves_everything() {
            first_attempts.min(work * error_of(station, healthy, index))
        } else {
            work * error_of(station, healthy, index)
        };
        // A sum of many equal times comes out a little low.
        ((busy * (1.0 + 1e-6)) as u32).saturating_add(1)
    };
    let stations = fleet.stations.iter().zip(of_first_attempts(fleet));
    stations.enumerate().map(least).collect()
}

/// The factor by which measured work may be too low, about three standard errors.
fn error_of(station: &Station, runs: &FleetRuns, index: usize) -> f64 {
    let is_exact = station.service.has_fixed_latencies() && !station.server.exponential_latency;
    let calls = runs.total(|run| run.stations[index].calls).max(1) as f64;
    if is_exact {
        1.0
    } else {
        1.0 + 3.0 / calls.sqrt()
    }
}

/// Whether the traffic cannot last, though a run may: a station that has its workers has too few,
/// or one lives off the tokens that its rate limit starts with.
pub fn is_overloaded(runner: &FleetRunner, fleet: &Fleet, target: Share) -> bool {
    let workers = fleet.stations.iter().map(|station| station.server.workers);
    if !fleet.has_rate_limits() && workers.clone().all(|own| own.is_none()) {
        return false;
    }

    let healthy = healthy_runs(runner);
    let is_over_its_limit = |index: usize| {
        let admitted = healthy.per_request(|run| {
            (run.stations[index].calls - run.stations[index].limited_calls) as f64
        });
        let needed = admitted.unwrap_or(0.0) * runner.fleet.rate * target.0;
        fleet.stations[index]
            .rate_limit
            .is_some_and(|limit| needed > limit.rate.per_second())
    };
    let mut with_least = workers.zip(least_stable_in(&healthy, &runner.fleet, target));
    with_least.any(|(own, least)| own.is_some_and(|own| own < least))
        || fleet.needed_stations().any(is_over_its_limit)
}
