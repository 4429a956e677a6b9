//! How much there is to simulate, roughly, before any of it is.

use super::question::CapacityQuestion;
use super::recovery;
use crate::error::Result;
use crate::model::fleet::{Fleet, Tier};
use crate::model::policy::{Failure, Policy};
use crate::model::request::Request;
use crate::model::service::Outages;
use crate::model::units::{Seconds, Share};
use crate::progress::Progress;
use crate::scenario::grid::{Grid, Row};
use crate::scenario::keys::{fleet, goal, run};
use crate::study::runs;

/// A search for the fewest workers costs about so many times the runs.
const SEARCH_COST: u64 = 4;
/// Policies that allow more calls a request than this can keep a collapse going without end.
const BOUNDED_CALLS: f64 = 1000.0;
/// Beside ten times its estimated size, such a run may make so many attempts a request.
pub const SPARE_ATTEMPTS: f64 = 100.0;
/// By this attempt the waits have levelled off, or are too long to matter.
const STEADY_ATTEMPT: u32 = 100;

/// Refuses bad rows and work that is too large, and announces the rest.
pub fn check(grid: &Grid, question: CapacityQuestion, progress: &Progress) -> Result<()> {
    let is_search = matches!(question, CapacityQuestion::Plan(_));
    let runs = grid.first().get(&run::RUNS) * if is_search { SEARCH_COST } else { 1 };

    let calls_in_row = |row: Row| {
        let fleet = row.fleet()?;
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
    if fleet.service.latency.median + fleet.server.slowdown == Seconds::ZERO {
        let problem = "calls take no time, so one worker serves them all; set latency, such as \
                       100ms";
        return Err(row.error(&goal::TARGET, problem));
    }

    if let Some(trouble) = fleet.trouble()
        && !recovery::can_be_seen(trouble, fleet.duration)
    {
        let enough = recovery::ample_duration(trouble);
        let problem = format!(
            "the run ends too soon after the incident to show a recovery; raise it to {enough}"
        );
        return Err(row.error(&fleet::DURATION, problem));
    }
    Ok(())
}

/// The number of events at which a run is cut short.
pub fn most_events(fleet: &Fleet) -> u64 {
    let most_attempts =
        |tier: &Tier| attempts_within(&tier.policy, Seconds::ZERO, Seconds::INFINITE);
    let most_calls: f64 = fleet.tiers.iter().map(most_attempts).product();
    if most_calls <= BOUNDED_CALLS {
        return u64::MAX;
    }

    // The last term lets a handful of requests use every attempt that they have.
    (10.0 * events(fleet) + SPARE_ATTEMPTS * fleet.requests() + 3e6) as u64
}

/// The calls and changes of state in a run that does not collapse.
pub fn events(fleet: &Fleet) -> f64 {
    let service = &fleet.service;
    let usual_failure_rate = match service.busy {
        Some(busy) if busy.failure_rate > service.failure_rate => busy.failure_rate,
        Some(_) | None => service.failure_rate,
    };
    let usual_calls = calls_a_request(fleet, usual_failure_rate, Seconds::INFINITE);
    let calls_between_tiers = (fleet.tiers.len() - 1) as f64;
    let usual = fleet.requests() * (usual_calls + calls_between_tiers);

    // Setting up a run costs about as much as 100 calls, and one more for every ten clients.
    usual
        + events_of_incident(fleet)
        + events_of_outages(fleet)
        + 100.0
        + f64::from(fleet.clients) / 10.0
}

fn events_of_incident(fleet: &Fleet) -> f64 {
    let Some(incident) = fleet.incident else {
        return 0.0;
    };

    let requests = fleet.rate * incident.span.length_before(fleet.duration).0;
    let mean_time_left = (incident.span.until - incident.span.from) / 2.0;
    requests * calls_a_request(fleet, incident.failure_rate, mean_time_left)
}

fn events_of_outages(fleet: &Fleet) -> f64 {
    let service = &fleet.service;
    let length = match &service.outages {
        None => return 0.0,
        Some(Outages::Random(random)) => random.mean_length,
        Some(Outages::Recorded(history)) => Seconds(history.span() * history.outage_share()),
    };

    let Share(share) = service.outage_share();
    let calls = share * calls_a_request(fleet, service.outage_failure_rate, length);
    let starts_and_ends = fleet.duration * 2.0 * share / length.max(Seconds(1e-9));
    fleet.requests() * calls + starts_and_ends
}

/// While calls fail at `failure_rate`, which they do until `horizon`.
fn calls_a_request(fleet: &Fleet, failure_rate: Share, horizon: Seconds) -> f64 {
    let latency = &fleet.service.latency;
    let timeout = fleet.innermost().timeout;
    let timed_out = if fleet.server.exponential_latency {
        Share(libm::exp(-(timeout / latency.median)))
    } else {
        latency.above(timeout)
    };

    // Past its limit, retries crowd each other out.
    let admitted = fleet
        .load()
        .and_then(|load| load.ceiling())
        .map_or(Share::ALL, |share| share * Share(0.1));
    let failing = (failure_rate.rest() * timed_out.rest() * admitted).rest();
    let if_taken = calls_through_tiers(fleet, Failure::RETRYABLE, failing, horizon);
    let if_refused = calls_through_tiers(fleet, Failure::REFUSAL, Share::ALL, Seconds::INFINITE);

    let refused = fleet.service.permanent_rate;
    refused.rest().0 * if_taken + refused.0 * if_refused
}

/// Each tier that retries the failure multiplies the calls of those inside it.
fn calls_through_tiers(
    fleet: &Fleet,
    failure: Failure,
    Share(mut failing): Share,
    horizon: Seconds,
) -> f64 {
    let failed_call = fleet.service.latency_of_failures(false).median;
    let call_time = failed_call.min(fleet.innermost().timeout);
    let retrying = fleet
        .tiers
        .iter()
        .filter(|tier| tier.policy.retries(failure));

    let mut calls = 1.0;
    for tier in retrying.rev() {
        let most = attempts_within(&tier.policy, call_time * calls, horizon);
        let all_fail = libm::pow(failing, most);
        let mean = if failing < 1.0 {
            (1.0 - all_fail) / (1.0 - failing)
        } else {
            most
        };

        calls *= mean.min(attempts_past_defences(fleet, tier));
        failing = all_fail;
    }
    calls
}

/// The attempts a request, roughly, that a tier's defences let through while most calls fail.
fn attempts_past_defences(fleet: &Fleet, tier: &Tier) -> f64 {
    let defences = tier.defences;
    let costly_bucket = defences.bucket.filter(|bucket| bucket.cost > 0.0);
    let saved_retries = [
        defences.budget.map(|budget| budget.size),
        costly_bucket.map(|bucket| bucket.size / bucket.cost),
        defences.breaker.map(|breaker| f64::from(breaker.window)),
    ];

    let fewest = saved_retries
        .into_iter()
        .flatten()
        .fold(f64::INFINITY, f64::min);
    2.0 + fewest * f64::from(fleet.clients) / fleet.requests()
}

/// The attempts of a request whose calls all fail after `call_time`, with middling waits, up to the
/// first past `horizon`.
fn attempts_within(policy: &Policy, call_time: Seconds, horizon: Seconds) -> f64 {
    let limit = horizon.min(policy.deadline.limit);
    let most = f64::from(policy.last_attempt());
    if !limit.is_finite() {
        return most;
    }

    let before_each_attempt = Request::always_failing(policy, call_time, |wait| wait.at(0.5));
    let mut latest = Request::default();
    let mut pace = Seconds::ZERO;
    for request in before_each_attempt.take(STEADY_ATTEMPT as usize) {
        pace = request.elapsed - latest.elapsed;
        latest = request;
        if latest.elapsed.reaches(horizon) {
            break;
        }
    }

    let attempts = latest.attempts + 1;
    if attempts < STEADY_ATTEMPT || latest.elapsed.reaches(limit) {
        return attempts.into();
    }
    most.min(f64::from(attempts) + (limit - latest.elapsed) / pace)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::backoff::Growth;
    use crate::model::builder::PolicyBuilder;

    /// Calls of 1s and waits of 1s: attempt n starts at 2(n − 1) seconds.
    fn attempts_until(horizon: f64, policy: PolicyBuilder) -> f64 {
        let policy = policy.backoff(Growth::Constant).base_delay(Seconds(1.0));
        attempts_within(&policy.build().unwrap(), Seconds(1.0), Seconds(horizon))
    }

    #[test]
    fn attempts_end_at_the_horizon_the_deadline_or_their_limit() {
        let at_most = |attempts: u32| Policy::builder().attempts(attempts);
        assert_eq!(attempts_until(9.0, at_most(5000)), 6.0);
        assert_eq!(attempts_until(9.0, at_most(3)), 3.0);
        assert_eq!(
            attempts_until(9.0, at_most(5000).deadline(Seconds(5.0))),
            3.0
        );

        assert_eq!(attempts_until(2000.0, at_most(5000)), 1001.0);
        assert_eq!(attempts_until(2000.0, at_most(500)), 500.0);
    }
}
