//! What the model of a request takes for granted, and where its arithmetic stops.

use super::row::RequestRow;
use crate::findings::results::Results;
use crate::findings::typed::Count;
use crate::model::ranges::MOST_ATTEMPTS;
use crate::scenario::grid::Grid;
use crate::scenario::key::AnyKey;
use crate::scenario::keys::limit::RATE_LIMIT;
use crate::scenario::keys::policy::ATTEMPTS;
use crate::scenario::keys::run::{CONFIDENCE, SEED};
use crate::scenario::keys::service::{
    FAILURE_STATUSES, HISTORY, LATENCY, LATENCY_P99, LATENCY_PERCENTILES, OUTAGE_LATENCY,
    OUTAGE_LENGTH, OUTAGE_LENGTH_P99,
};
use crate::scenario::value::Value;
use crate::text;

pub fn assumptions(grid: &Grid) -> Vec<String> {
    let failures = if grid.values(&HISTORY).any(|history| history.is_some()) {
        "Each trial starts at a random moment of the recorded history, which repeats."
    } else if grid.values(&OUTAGE_LENGTH).all(|length| length.is_none()) {
        "Calls fail independently: there are no outages. Real failures come in bursts, so add \
         outage_share and outage_length."
    } else if grid.values(&OUTAGE_LENGTH_P99).any(|p99| p99.is_some()) {
        "Outages have log-normal lengths and exponential gaps. Each trial starts at a random \
         moment."
    } else {
        "Outages and the gaps between them have exponential lengths. Each trial starts at a random \
         moment."
    };
    let has = |key: &AnyKey| {
        grid.dimension(key)
            .is_some_and(|one| one.values != [Value::None])
    };
    let latency = if has(&LATENCY_PERCENTILES) || has(&OUTAGE_LATENCY) {
        "Latency follows the percentiles given, and is drawn afresh for each call."
    } else if has(&HISTORY) && grid.first().has_default(&LATENCY) {
        "Latency is as recorded, slow spells included, if the history has any."
    } else if grid.values(&LATENCY_P99).any(|p99| p99.is_some()) {
        "Latency is log-normal, drawn afresh for each call."
    } else {
        "Latency is constant."
    };

    let confidence = grid.first().get(&CONFIDENCE);
    let seed = grid.first().get(&SEED);
    let (load, bunched) = match has(&RATE_LIMIT) {
        true => (
            "Requests come at random and at a steady rate, and all follow this policy. Their \
             retries count against the rate limit.",
            ", widened as failures come in bunches",
        ),
        false => (
            "Retries add no load that slows the service; `retrylab capacity` models that.",
            "",
        ),
    };
    let mut assumptions = vec![failures.into(), latency.into()];
    assumptions.extend(usual_status(grid));
    assumptions.extend([
        load.into(),
        format!("Intervals are Clopper–Pearson at {confidence}{bunched}, from seed {seed}."),
    ]);
    assumptions
}

/// Unless the user has said what failures answer.
pub fn usual_status(grid: &Grid) -> Option<String> {
    let words = "Failed calls answer 503. If yours answer otherwise, set failure_statuses.";
    grid.first()
        .has_default(&FAILURE_STATUSES)
        .then(|| words.into())
}

pub fn notes(results: &Results<RequestRow>) -> Vec<String> {
    let mut notes = Vec::new();
    if results
        .iter()
        .any(|row| row.attempts_max == Count::Unlimited)
    {
        let limit = text::count(MOST_ATTEMPTS.into());
        notes.push(format!(
            "The simulation ends an unlimited policy at {limit} calls, as exhausted."
        ));
    }

    let mut unbounded = results.iter().filter(|row| !row.worst_wait.is_finite());
    if unbounded.any(|row| row.keys().get(&ATTEMPTS).is_some()) {
        notes.push("Waits beyond 10³⁰⁸ seconds are shown as inf; set max_delay.".into());
    }
    notes
}
