//! How much there is to simulate, roughly, before any of it is.

use super::{recovery, target_to_plan_for};
use crate::error::Result;
use crate::model::fleet::{Fleet, Tier};
use crate::model::policy::Policy;
use crate::model::service::Outages;
use crate::progress::Progress;
use crate::scenario::grid::{Grid, Row};
use crate::scenario::keys::{fleet, goal, run};
use crate::study::runs;
use crate::text;

/// A search for the fewest workers costs about so many times the runs.
const SEARCH_COST: u64 = 4;
/// Policies that allow more calls a request than this can keep a collapse going without end.
const BOUNDED_CALLS: f64 = 1000.0;
/// Beside ten times its estimated size, such a run may make so many attempts a request.
pub const SPARE_ATTEMPTS: f64 = 100.0;

/// Refuses bad rows and work that is too large, and announces the rest.
pub fn check(grid: &Grid, progress: &Progress) -> Result<()> {
    let is_search = target_to_plan_for(grid).is_some();
    let runs = grid.first().number(&run::RUNS) as u64 * if is_search { SEARCH_COST } else { 1 };
    let calls_in_row = |row: Row| {
        let fleet = row.fleet(grid)?;
        if is_search {
            check_search(row, &fleet)?;
        }
        Ok(events(&fleet) * runs as f64)
    };
    runs::check_size(grid, calls_in_row, "lower rate, duration, runs or attempts")?;
    progress.expect(runs * grid.range().len() as u64);
    Ok(())
}

fn check_search(row: Row, fleet: &Fleet) -> Result<()> {
    if fleet.service.latency.median + fleet.server.slowdown == 0.0 {
        let problem =
            "calls take no time, so one worker serves them all; set latency, such as 100ms";
        return Err(row.error(&goal::TARGET, problem));
    }
    match fleet.trouble() {
        Some(trouble) if !recovery::can_be_seen(trouble.until, fleet.duration) => {
            let enough = text::duration(2.0 * trouble.until);
            let problem = format!(
                "the run ends too soon after the incident to show a recovery; raise it to {enough}"
            );
            Err(row.error(&fleet::DURATION, problem))
        }
        _ => Ok(()),
    }
}

/// The number of events at which a run is cut short.
pub fn most_events(fleet: &Fleet) -> u64 {
    let most_calls = fleet
        .tiers
        .iter()
        .map(|tier| attempts_within(&tier.policy, 0.0, f64::INFINITY));
    match most_calls.product::<f64>() {
        ..=BOUNDED_CALLS => u64::MAX,
        // The last term lets a handful of requests use every attempt that they have.
        _ => (10.0 * events(fleet) + SPARE_ATTEMPTS * fleet.requests() + 3e6) as u64,
    }
}

/// The calls and changes of state in a run that does not collapse.
pub fn events(fleet: &Fleet) -> f64 {
    let service = &fleet.service;
    let usual = service.busy.map_or(service.failure_rate, |busy| {
        busy.failure_rate.max(service.failure_rate)
    });
    let mut events = fleet.requests()
        * (calls_a_request(fleet, usual, f64::INFINITY) + (fleet.tiers.len() - 1) as f64);
    if let Some(incident) = fleet.incident {
        let (requests, length) = (
            incident.span.length_before(fleet.duration),
            incident.span.until - incident.span.from,
        );
        events +=
            fleet.rate * requests * calls_a_request(fleet, incident.failure_rate, length / 2.0);
    }
    if let Some(outages) = &service.outages {
        let length = match outages {
            Outages::Random(random) => random.mean_length,
            Outages::Recorded(history) => history.span() * history.outage_share(),
        };
        let in_outage =
            service.outage_share() * calls_a_request(fleet, service.outage_failure_rate, length);
        events += fleet.requests() * in_outage
            + 2.0 * fleet.duration * service.outage_share() / length.max(1e-9);
    }
    // Setting up a run costs about as much as so many calls.
    events + 100.0 + f64::from(fleet.clients) / 10.0
}

/// While calls fail at `failure_rate`, which they do for `horizon` seconds.
fn calls_a_request(fleet: &Fleet, failure_rate: f64, horizon: f64) -> f64 {
    let (service, innermost) = (&fleet.service, fleet.innermost());
    let timed_out = if fleet.server.exponential_latency {
        libm::exp(-innermost.timeout / service.latency.median)
    } else {
        service.latency.above(innermost.timeout)
    };
    let quickest = service
        .failure_latency
        .unwrap_or(service.latency.median)
        .min(innermost.timeout);
    let calls_at = |mut failing: f64, horizon: f64, is_refusal: bool| {
        let mut calls = 1.0;
        for tier in fleet
            .tiers
            .iter()
            .rev()
            .filter(|tier| !is_refusal || tier.policy.retries_refusals())
        {
            let most = attempts_within(&tier.policy, quickest * calls, horizon);
            let all_fail = libm::pow(failing, most);
            let mean = if failing < 1.0 {
                (1.0 - all_fail) / (1.0 - failing)
            } else {
                most
            };
            calls *= mean.min(defended(fleet, tier));
            failing = all_fail;
        }
        calls
    };
    let failing = 1.0 - (1.0 - failure_rate) * (1.0 - timed_out);
    let refused = service.permanent_rate;
    (1.0 - refused) * calls_at(failing, horizon, false)
        + refused * calls_at(1.0, f64::INFINITY, true)
}

/// The attempts a request, roughly, that a tier's defences let through while most calls fail.
fn defended(fleet: &Fleet, tier: &Tier) -> f64 {
    let defences = tier.defences;
    let spare = [
        defences.budget.map(|budget| budget.size),
        defences
            .bucket
            .filter(|bucket| bucket.cost > 0.0)
            .map(|bucket| bucket.size / bucket.cost),
        defences.breaker.map(|breaker| f64::from(breaker.window)),
    ];
    2.0 + spare.into_iter().flatten().fold(f64::INFINITY, f64::min) * f64::from(fleet.clients)
        / fleet.requests()
}

/// The attempts of a request whose calls all fail after `call_time`, with middling waits, up to the first past `horizon`.
fn attempts_within(policy: &Policy, call_time: f64, horizon: f64) -> f64 {
    let (limit, last) = (horizon.min(policy.deadline.limit), policy.last_attempt());
    if limit == f64::INFINITY {
        return f64::from(last);
    }
    let (mut attempts, mut elapsed, mut wait) = (1, 0.0, 0.0);
    while attempts < last.min(100) && elapsed < limit {
        wait = policy.backoff.wait(attempts, wait).at(0.5);
        (attempts, elapsed) = (attempts + 1, elapsed + call_time + wait);
    }
    // By now the waits have levelled off, or are too long to matter.
    (f64::from(attempts) + ((limit - elapsed) / (call_time + wait)).max(0.0)).min(f64::from(last))
}
