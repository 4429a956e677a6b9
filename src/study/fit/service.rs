//! The fit as the `[service]` table of a scenario.

use crate::error::{Result, bail};
use crate::logs::FailureAnswers;
use crate::logs::fit::{Fit, FittedLimit, FittedOutages, Portrait, SeenLatency, rounded};
use crate::model::latency::Percentile;
use crate::model::rate_limit::LimitRule;
use crate::model::status::Status;
use crate::scenario::grid::Grid;
use crate::scenario::key::AnyKey;
use crate::scenario::keys::{fleet::RATE, limit::*, log, service::*};
use crate::stats::estimate::IntervalEstimate;
use crate::text;
use serde::Serialize;
use serde_json::{Map, Value as Json, json};

/// One table of a scenario file.
#[derive(Default)]
pub struct KeyTable(pub Map<String, Json>);

impl KeyTable {
    /// Leaves out a `None`.
    pub fn set(&mut self, key: &AnyKey, value: impl Serialize) {
        let value = json!(value);
        if !value.is_null() {
            self.0.insert(key.name.into(), value);
        }
    }
}

/// Or why the file gives none.
pub fn table(
    grid: &Grid,
    whole: &Fit,
    portrait: &Portrait,
    answers: &FailureAnswers,
) -> Result<KeyTable> {
    let fit = &portrait.failures;
    check(grid, fit)?;

    let mut table = KeyTable::default();
    table.set(
        &FAILURE_RATE,
        fit.failure_rate.map_or(0.0, |rate| rate.value),
    );
    table.set(&FAILURE_STATUSES, statuses(answers, whole));
    let counts_4xx = grid.first().get(&log::COUNT_4XX);
    table.set(
        &PERMANENT_RATE,
        permanent_rate(whole).filter(|_| counts_4xx),
    );

    let (outages, outage_latency) = spells_of(portrait);
    if let Some(outages) = outages {
        table.set(&OUTAGE_SHARE, outages.share.value.min(1.0_f64.next_down()));
        table.set(&OUTAGE_LENGTH, outages.length.value.clamp(1e-9, 1e9));
        table.set(&OUTAGE_LENGTH_P99, outages.length_p99);
        let given = grid
            .dimension(&OUTAGE_FAILURE_RATE)
            .map(|one| &one.values[..]);
        let rate = match (outages.failure_rate, given) {
            (Some(fitted), _) => json!(fitted.value),
            (None, Some([given])) => json!(given),
            (None, given) => json!(given),
        };
        table.set(&OUTAGE_FAILURE_RATE, rate);
    }

    if let Some(usual) = &portrait.timings.usual {
        table.set(&LATENCY, usual.median);
        table.set(
            &LATENCY_P99,
            Some(usual.p99).filter(|&p99| p99 > usual.median),
        );
        table.set(&LATENCY_PERCENTILES, pairs(usual.others.clone()));
    }
    if let Some(slow) = outage_latency {
        table.set(&OUTAGE_LATENCY, slow.median);
        table.set(&OUTAGE_LATENCY_PERCENTILES, pairs(slow.points()));
    }
    if let Some(seen) = &portrait.timings.of_failures {
        table.set(&FAILURE_LATENCY, seen.median);
        table.set(&FAILURE_LATENCY_PERCENTILES, pairs(seen.points()));
    }

    if let Some((hint, share)) = hint(answers) {
        table.set(&RETRY_AFTER, hint);
        table.set(&RETRY_AFTER_SHARE, Some(share).filter(|&share| share < 1.0));
    }
    if let Some(FittedLimit { limit, .. }) = portrait.limit {
        table.set(&RATE_LIMIT, limit.rate.to_string());
        match limit.rule {
            LimitRule::Bucket => table.set(&RATE_BURST, limit.burst),
            LimitRule::Window => table.set(&RATE_LIMIT_RULE, limit.rule.to_string()),
        }
    }
    Ok(table)
}

/// The `[fleet]` table, which is empty without a rate limit.
pub fn traffic(portrait: &Portrait) -> KeyTable {
    let rate = portrait
        .limit
        .map(|limit| limit.steady_traffic.unwrap_or(limit.traffic));
    let mut table = KeyTable::default();
    table.set(&RATE, rate.map(|rate| rate.clamp(1e-6, 1e9)));
    table
}

fn check(grid: &Grid, fit: &Fit) -> Result<()> {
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
        _ => Ok(()),
    }
}

/// The scenario's outages, and the latency in them. Where failures have none, slow spells stand in.
pub fn spells_of(portrait: &Portrait) -> (Option<&FittedOutages>, Option<&SeenLatency>) {
    let timings = &portrait.timings;
    match (&portrait.failures.outages, &timings.spells) {
        (Some(outages), _) => (Some(outages), timings.in_outages.as_ref()),
        (None, Some(spells)) => (Some(&spells.when), Some(&spells.latency)),
        (None, None) => (None, None),
    }
}

/// `90%:0.4s,99.9%:3s`, unless there are none.
pub fn pairs(mut points: Vec<Percentile>) -> Option<String> {
    points.sort_by(|a, b| a.0.0.total_cmp(&b.0.0));
    let pair = |(share, time): &Percentile| format!("{}:{}s", text::exact_percent(share.0), time.0);
    (!points.is_empty()).then(|| Vec::from_iter(points.iter().map(pair)).join(","))
}

/// The commonest first, and without the 429s of a rate limit.
fn statuses(answers: &FailureAnswers, whole: &Fit) -> Option<String> {
    let mut by_chance = answers.statuses.clone();
    if let Some(throttled) = by_chance.get_mut(&Status::TOO_MANY_REQUESTS) {
        *throttled -= whole.counts?.over_limit;
    }
    let mut counts = Vec::from_iter(by_chance.iter().filter(|&(_, &count)| count > 0));
    counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    let all: u64 = by_chance.values().sum();
    let with_share = |&(status, &count): &(&Status, &u64)| {
        format!(
            "{status}:{}",
            text::exact_percent(rounded(count as f64 / all as f64))
        )
    };
    match counts[..] {
        [] => None,
        [(only, _)] => Some(only.to_string()),
        _ => Some(Vec::from_iter(counts.iter().map(with_share)).join(",")),
    }
}

/// `Retry-After` in seconds, and the share of the answered failures that carry it. A scenario has
/// one length, and it is the long hints that defeat a deadline. So it is the longest; and where that
/// is far above the usual one, only the unusually long ones count.
pub fn hint(answers: &FailureAnswers) -> Option<(f64, f64)> {
    let mut hints = Some(answers.hints.clone()).filter(|hints| !hints.is_empty())?;
    let median = IntervalEstimate::of_quantile(&mut hints, 0.5, 0.5).value;
    let longest = hints.iter().copied().fold(0.0, f64::max);
    if longest > 4.0 * median {
        hints.retain(|&hint| hint > 2.0 * median);
    }

    let answered = (answers.statuses.iter())
        .filter(|(status, _)| **status != Status::ConnectionError)
        .map(|(_, count)| count);
    let share = hints.len() as f64 / answered.sum::<u64>() as f64;
    Some((rounded(longest.clamp(1e-9, 1e9)), rounded(share)))
}

/// The share of requests that got a 4xx other than 429.
pub fn permanent_rate(fit: &Fit) -> Option<f64> {
    let counts = fit.counts?;
    let answered = counts.judged() + counts.refused;
    (answered > 0).then(|| counts.refused as f64 / answered as f64)
}
