//! How much there is to simulate, roughly, before any of it is.

use crate::model::fleet::{Fleet, Station, Tier};
use crate::model::policy::{Failure, Policy};
use crate::model::request::Request;
use crate::model::service::Outages;
use crate::model::units::{Seconds, Share};
use crate::sim::events::strata::Strata;

/// Policies that allow more calls a request than this can keep a collapse going without end.
const BOUNDED_CALLS: f64 = 1000.0;
/// Beside ten times its estimated size, such a run may make so many attempts a request.
pub const SPARE_ATTEMPTS: f64 = 100.0;
/// By this attempt the waits have levelled off, or are too long to matter.
const STEADY_ATTEMPT: u32 = 100;

/// The number of events at which a run is cut short.
pub fn most_events(fleet: &Fleet) -> u64 {
    let most_attempts =
        |tier: &Tier| attempts_within(&tier.policy, Seconds::ZERO, Seconds::INFINITE);
    let mut multiples = vec![0.0; fleet.stations.len()];
    multiples[0] = fleet.tiers.iter().map(most_attempts).product();
    for own in &fleet.dependencies {
        multiples[own.to] = f64::max(
            multiples[own.to],
            multiples[own.from] * most_attempts(&own.tier),
        );
    }
    let most_calls = multiples.into_iter().fold(0.0, f64::max);
    if most_calls <= BOUNDED_CALLS {
        return u64::MAX;
    }

    // The last term lets a handful of requests use every attempt that they have.
    (10.0 * events(fleet)
        + SPARE_ATTEMPTS * fleet.requests() * fleet.first_calls().iter().sum::<f64>()
        + 3e6) as u64
}

/// The calls and changes of state in a run that does not collapse.
pub fn events(fleet: &Fleet) -> f64 {
    let usual_failure_rate = |station: &Station| match station.service.busy {
        Some(busy) if busy.failure_rate > station.service.failure_rate => busy.failure_rate,
        Some(_) | None => station.service.failure_rate,
    };
    let usual: Vec<_> = fleet.stations.iter().map(usual_failure_rate).collect();
    let calls_between_tiers = (fleet.tiers.len() - 1) as f64;
    let usual_calls = calls_a_request(fleet, &usual, Seconds::INFINITE);

    // Only what trouble adds counts in a system, as each service may have some.
    let counted_already = if fleet.is_system() { usual_calls } else { 0.0 };
    let of_trouble = |index: usize| {
        let calls_while = |failure_rate, horizon| {
            let mut rates = usual.clone();
            rates[index] = failure_rate;
            (calls_a_request(fleet, &rates, horizon) - counted_already).max(0.0)
        };
        let station = &fleet.stations[index];
        events_of_incident(fleet, station, calls_while)
            + events_of_outages(fleet, station, calls_while)
    };

    // Setting up a station costs about as much as 100 calls, and ten clients as one.
    let clients = fleet.callers().map(|tier| tier.clients).max().unwrap_or(0);
    fleet.requests() * (usual_calls + calls_between_tiers)
        + (0..usual.len()).map(of_trouble).sum::<f64>()
        + 100.0 * usual.len() as f64
        + f64::from(clients) / 10.0
}

fn events_of_incident(
    fleet: &Fleet,
    station: &Station,
    calls_while: impl Fn(Share, Seconds) -> f64,
) -> f64 {
    let Some(incident) = station.incident else {
        return 0.0;
    };

    let requests = fleet.rate * incident.span.length_before(fleet.duration).0;
    let mean_time_left = (incident.span.until - incident.span.from) / 2.0;
    requests * calls_while(incident.failure_rate, mean_time_left)
}

fn events_of_outages(
    fleet: &Fleet,
    station: &Station,
    calls_while: impl Fn(Share, Seconds) -> f64,
) -> f64 {
    let service = &station.service;
    let length = match &service.outages {
        None => return 0.0,
        Some(Outages::Random(random)) => random.mean_length,
        Some(Outages::Recorded(history)) => Seconds(history.span() * history.outage_share()),
    };

    // However rare they are, some runs are made to meet one.
    let Share(share) = service.outage_share();
    let of_forced_runs = (length / fleet.duration).min(1.0) / Strata::of(fleet).count() as f64;
    let in_outages = if share > 0.0 {
        share.max(of_forced_runs)
    } else {
        0.0
    };

    let calls = in_outages * calls_while(service.outage_failure_rate, length);
    let starts_and_ends = fleet.duration * 2.0 * share / length.max(Seconds(1e-9));
    fleet.requests() * calls + starts_and_ends
}

/// At all stations together, while each one's calls fail at its rate, which they do until `horizon`.
fn calls_a_request(fleet: &Fleet, failure_rates: &[Share], horizon: Seconds) -> f64 {
    // For one call at each station: the calls that it comes to, and its chance of failing.
    let mut costs = vec![(1.0, Share::NONE); failure_rates.len()];
    for index in (0..costs.len()).rev() {
        let mut calls = 1.0;
        let mut passing = failure_rates[index].rest().0;
        for own in &fleet.dependencies[fleet.dependencies_of(index)] {
            let (each, failing) = costs[own.to];
            let (attempts, failing) = attempts_at(
                fleet,
                own.to,
                std::slice::from_ref(&own.tier),
                failing,
                horizon,
            );
            let fan_out = f64::from(own.tier.fan_out);
            calls += failure_rates[index].rest().0 * fan_out * attempts * each;
            passing *= if own.is_optional {
                1.0
            } else {
                libm::pow(failing.rest().0, fan_out)
            };
        }
        costs[index] = (calls, Share(passing).rest());
    }

    let (each, failing) = costs[0];
    f64::from(fleet.tiers[0].fan_out)
        * each
        * attempts_at(fleet, 0, &fleet.tiers, failing, horizon).0
}

/// The calls that reach a station for one request of these tiers, and its chance of failing.
fn attempts_at(
    fleet: &Fleet,
    index: usize,
    tiers: &[Tier],
    failure_rate: Share,
    horizon: Seconds,
) -> (f64, Share) {
    let station = &fleet.stations[index];
    let latency = &station.service.latency;
    let timeout = tiers[tiers.len() - 1].policy.timeout;
    let timed_out = if station.server.exponential_latency {
        Share(libm::exp(-(timeout / latency.median)))
    } else {
        latency.above(timeout)
    };

    // Past its limit, retries crowd each other out.
    let ceiling = fleet.load_on(index).and_then(|load| load.ceiling());
    let admitted = ceiling.map_or(Share::ALL, |share| share * Share(0.1));
    let failing = (failure_rate.rest() * timed_out.rest() * admitted).rest();

    let call_time = station
        .service
        .latency_of_failures(false)
        .median
        .min(timeout);
    let through = |failure, failing, horizon| {
        calls_through_tiers(fleet, tiers, call_time, failure, failing, horizon)
    };
    let (if_taken, failing) = through(Failure::RETRYABLE, failing, horizon);
    let (if_refused, _) = through(Failure::REFUSAL, Share::ALL, Seconds::INFINITE);

    let refused = station.service.permanent_rate;
    (
        refused.rest().0 * if_taken + refused.0 * if_refused,
        failing,
    )
}

/// Each tier that retries the failure multiplies the calls of those inside it.
fn calls_through_tiers(
    fleet: &Fleet,
    tiers: &[Tier],
    call_time: Seconds,
    failure: Failure,
    Share(mut failing): Share,
    horizon: Seconds,
) -> (f64, Share) {
    let mut calls = 1.0;
    for tier in tiers
        .iter()
        .rev()
        .filter(|tier| tier.policy.retries(failure))
    {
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
    (calls, Share(failing))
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
    2.0 + fewest * f64::from(tier.clients) / fleet.requests()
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
