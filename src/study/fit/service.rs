//! The fit as the `[service]` table of a scenario.

use crate::error::{Result, bail};
use crate::logs::fit::Fit;
use crate::scenario::grid::Grid;
use crate::scenario::key::AnyKey;
use crate::scenario::keys::{log, service::*};
use serde_json::{Map, Value as Json, json};

/// The tables of a scenario file, or why the file gives none.
pub fn scenario(grid: &Grid, fit: &Fit) -> Result<Map<String, Json>> {
    let mut service = Map::new();
    let mut set = |key: &AnyKey, value: Json| drop(service.insert(key.name.into(), value));
    match (fit.counts, &fit.outages) {
        (Some(counts), _) if counts.judged() == 0 => {
            bail!("No scenario: no request is a success or a retryable failure.")
        }
        (None, None) => {
            bail!("No scenario: every incident ends when it starts. The list needs times of day.")
        }
        (None, Some(outages)) if outages.share.value >= 1.0 => {
            bail!(
                "No scenario: the list has no time between incidents. It needs at least two that \
                 do not overlap."
            )
        }
        (None, _) if !grid.is_given(&OUTAGE_FAILURE_RATE) => bail!(
            "An incident list does not say how many calls fail during an incident. For a \
             scenario, add --outage-failure-rate: 100% if all do, or a list such as 20%,100% if \
             in doubt."
        ),
        _ => set(
            &FAILURE_RATE,
            json!(fit.failure_rate.map_or(0.0, |rate| rate.value)),
        ),
    }

    if let Some(share) = permanent_rate(fit).filter(|_| grid.first().get(&log::COUNT_4XX)) {
        set(&PERMANENT_RATE, json!(share));
    }

    if let Some(outages) = &fit.outages {
        set(
            &OUTAGE_SHARE,
            json!(outages.share.value.min(1.0_f64.next_down())),
        );
        set(&OUTAGE_LENGTH, json!(outages.length.value.clamp(1e-9, 1e9)));
        if let Some(p99) = outages.length_p99 {
            set(&OUTAGE_LENGTH_P99, json!(p99));
        }
        let rate = match (
            outages.failure_rate,
            grid.dimension(&OUTAGE_FAILURE_RATE)
                .map(|one| &one.values[..]),
        ) {
            (Some(fitted), _) => json!(fitted.value),
            (None, Some([given])) => json!(given),
            (None, given) => json!(given),
        };
        set(&OUTAGE_FAILURE_RATE, rate);
    }

    if let Some([median, p99]) = fit.latency.filter(|[median, _]| median.value >= 1e-9) {
        set(&LATENCY, json!(median.value));
        if p99.value > median.value {
            set(&LATENCY_P99, json!(p99.value.min(1e6 * median.value)));
        }
    }

    if let Some(seconds) = failure_latency(fit) {
        set(&FAILURE_LATENCY, json!(seconds));
    }

    Ok(Map::from_iter([("service".into(), service.into())]))
}

/// The share of requests that got a 4xx other than 429.
pub fn permanent_rate(fit: &Fit) -> Option<f64> {
    let counts = fit.counts?;
    let answered = counts.judged() + counts.refused;
    (answered > 0).then(|| counts.refused as f64 / answered as f64)
}

/// The median duration of a failure, if enough of them show it to be far from that of a success.
pub fn failure_latency(fit: &Fit) -> Option<f64> {
    let usual = fit.latency.map_or(0.0, |[median, _]| median.value);
    let own = fit.median_latency_of_failures?;
    let is_near = (usual / 2.0..=usual * 2.0).contains(&own);
    if is_near || fit.counts?.failures() < 10 {
        return None;
    }

    // A scenario's duration is 0, or at least a nanosecond.
    Some(if own < 1e-9 { 0.0 } else { own })
}
