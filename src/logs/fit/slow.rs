//! How long a log's calls take, and when they are slow.

use super::fitted::{Fit, FittedOutages};
use super::lengths::rounded;
use super::percentiles::SeenLatency;
use super::spells;
use crate::logs::cells::status::Fate;
use crate::logs::records::LoggedRequest;
use crate::logs::timeline::{Pace, among, merged};
use crate::model::latency::Latency;
use crate::model::units::Seconds;
use crate::stats::estimate::IntervalEstimate;

/// Fewer calls say too little of their latency.
const FEWEST_CALLS: usize = 10;
/// A call may count as slow from so many times the lower quartile.
const THRESHOLDS: [f64; 6] = [3.0, 6.0, 12.0, 25.0, 50.0, 100.0];

#[derive(Debug, Clone, Default)]
pub struct Timings {
    /// Of the successes outside slow spells and slow outages.
    pub usual: Option<SeenLatency>,
    /// Where calls are slower in outages.
    pub in_outages: Option<SeenLatency>,
    /// Those that are not the outages.
    pub spells: Option<SlowSpells>,
    /// The median of the failures, where it is far from that of other calls.
    pub of_failures: Option<f64>,
    /// All the stretches in which calls are slow, in order.
    slow_windows: Vec<(i64, i64)>,
}

#[derive(Debug, Clone)]
pub struct SlowSpells {
    /// With the rate at which calls really fail in them.
    pub when: FittedOutages,
    pub latency: SeenLatency,
}

impl Timings {
    pub fn of(requests: &[LoggedRequest], fit: &Fit, confidence: f64) -> Self {
        let Some([median, _]) = fit.latency else {
            return Self {
                of_failures: unusual_failures(fit, 0.0),
                ..Self::default()
            };
        };
        let mut timings = Self {
            of_failures: unusual_failures(fit, median.value),
            ..Self::default()
        };

        let found = fit
            .pace
            .and_then(|pace| slow_spells(requests, pace, confidence));
        let is_same = |spells: &FittedOutages| fit.outages.iter().any(|own| are_same(spells, own));
        let mut of_outages: Vec<_> = fit
            .outages
            .iter()
            .flat_map(|own| own.found.clone())
            .collect();
        if let Some(when) = found {
            timings.slow_windows = when.found.clone();
            if is_same(&when) {
                of_outages = when.found;
            } else {
                let latency = timings.latency_in(requests, &when.found, median.value);
                timings.spells = latency.map(|latency| SlowSpells { when, latency });
            }
        }

        let in_outages = timings.latency_in(requests, &of_outages, median.value);
        timings.in_outages = in_outages.filter(|own| is_slower(own, fit));
        if timings.in_outages.is_some() {
            timings.slow_windows = joined(&timings.slow_windows, &of_outages);
        } else if timings.spells.is_none() {
            timings.slow_windows.clear();
        }
        if !timings.slow_windows.is_empty() {
            // Slow failures are then those of the slow stretches.
            timings.of_failures = timings.of_failures.filter(|&time| time < median.value);
        }

        let calm = among(requests, &timings.slow_windows)
            .filter(|&(own, is_inside)| own.fate == Fate::Success && !is_inside);
        timings.usual = SeenLatency::of(calm.map(|(own, _)| own));
        if timings.usual.is_none() {
            timings.in_outages = None;
            timings.spells = None;
        }
        timings
    }

    /// Each latency that successes have, with its share of them.
    pub fn of_successes(&self) -> Vec<(Latency, f64)> {
        let of_spells = self.spells.as_ref().map(|spells| &spells.latency);
        let all = [self.usual.as_ref(), self.in_outages.as_ref(), of_spells];
        let all = all.into_iter().flatten();
        let total: usize = all.clone().map(|seen| seen.successes).sum();
        all.map(|seen| (seen.shape(), seen.successes as f64 / total as f64))
            .collect()
    }

    /// The latency in all the slow stretches together, and those stretches.
    pub fn all_slow(&self, requests: &[LoggedRequest]) -> Option<(SeenLatency, Vec<(i64, i64)>)> {
        let usual = self.usual.as_ref()?.median;
        let latency = self.latency_in(requests, &self.slow_windows, usual)?;
        Some((latency, self.slow_windows.clone()))
    }

    /// Of failures too, unless those are known to be quick.
    fn latency_in(
        &self,
        requests: &[LoggedRequest],
        windows: &[(i64, i64)],
        usual: f64,
    ) -> Option<SeenLatency> {
        if windows.is_empty() {
            return None;
        }
        let with_failures = self.of_failures.is_none_or(|time| time > usual);
        let counts = |fate: Fate| fate == Fate::Success || with_failures && fate.is_failure();
        let inside = among(requests, windows).filter(|&(own, inside)| inside && counts(own.fate));
        SeenLatency::of(inside.map(|(own, _)| own)).filter(|own| own.calls >= FEWEST_CALLS / 2)
    }
}

/// The median duration of a failure, if enough of them show it to be far from that of a success.
fn unusual_failures(fit: &Fit, usual: f64) -> Option<f64> {
    let own = fit.median_latency_of_failures?;
    let is_near = (usual / 2.0..=usual * 2.0).contains(&own);
    if is_near || fit.counts?.failures() < FEWEST_CALLS as u64 {
        return None;
    }

    // A scenario's duration is 0, or at least a nanosecond.
    Some(if own < 1e-9 { 0.0 } else { own })
}

/// Whether these calls are clearly slower than the log's successes, in the middle or in the tail.
fn is_slower(seen: &SeenLatency, fit: &Fit) -> bool {
    let Some([median, p99]) = fit.latency else {
        return false;
    };
    let shape = seen.shape();
    let exceeds = |time: f64, usual_share: f64| {
        let share = shape.above(Seconds(time)).0;
        IntervalEstimate::of_share(share, seen.calls as f64, 0.99).low > usual_share
    };
    exceeds(1.5 * median.value, 0.5) || exceeds(1.5 * p99.value, 0.02)
}

/// Whether slow spells are the outages, seen in another way.
fn are_same(spells: &FittedOutages, outages: &FittedOutages) -> bool {
    let rate = |own: &FittedOutages| own.failure_rate.map_or(0.0, |rate| rate.value);
    rate(spells) >= 0.7 * rate(outages) && spells.share.value >= 0.5 * outages.share.value
}

/// The stretches in which slow calls come together, found as outages are.
fn slow_spells(requests: &[LoggedRequest], pace: Pace, confidence: f64) -> Option<FittedOutages> {
    let timed = requests
        .iter()
        .filter(|own| !own.fate.is_other() && !own.latency.is_nan());
    let threshold = most_telling_threshold(timed.clone())?;

    let as_failure_if_slow = |own: &LoggedRequest| LoggedRequest {
        fate: if own.latency > threshold {
            Fate::NoStatus
        } else {
            Fate::Success
        },
        ..*own
    };
    let marked: Vec<_> = timed.map(as_failure_if_slow).collect();
    let found = spells::find(&marked, pace, confidence)?;
    let mut spells = found.outages;
    let slow_share = spells.failure_rate?.value;
    if slow_share < (5.0 * found.calm_rate.value).max(0.2) {
        return None;
    }

    let judged = among(requests, &spells.found).filter(|(own, _)| !own.fate.is_other());
    let inside = judged.clone().filter(|&(_, is_inside)| is_inside);
    let calls = inside.clone().count() as u64;
    let failures = inside.filter(|(own, _)| own.fate.is_failure()).count() as u64;
    spells.failure_rate =
        (calls > 0).then(|| IntervalEstimate::of_count(failures, calls, confidence));

    // Spells often come with the load, and then meet more of the requests than of the time.
    let of_calls = rounded(calls as f64 / (judged.count() + 1) as f64);
    spells.share.value = spells.share.value.max(of_calls);
    spells.sample.calls = Some(calls as f64);
    Some(spells)
}

/// The time above which one slow call best foretells another, if any does beyond chance.
fn most_telling_threshold<'r>(
    timed: impl Iterator<Item = &'r LoggedRequest> + Clone,
) -> Option<f64> {
    const SAMPLED: usize = 10_000;

    let successes = timed.clone().filter(|own| own.fate == Fate::Success);
    let stride = 1 + successes.size_hint().1.unwrap_or_default() / SAMPLED;
    let mut sample: Vec<_> = successes.step_by(stride).map(|own| own.latency).collect();
    if sample.len() < FEWEST_CALLS {
        return None;
    }
    let quartile = IntervalEstimate::of_quantile(&mut sample, 0.25, 0.5).value;
    let thresholds = THRESHOLDS.map(|times| times * quartile);

    // By how many thresholds a call is above, and the least of that in a pair of calls.
    let mut calls = [0.0; THRESHOLDS.len() + 1];
    let mut pairs = calls;
    let mut before = 0;
    for own in timed {
        let level = thresholds
            .iter()
            .filter(|&&time| own.latency > time)
            .count();
        calls[level] += 1.0;
        pairs[level.min(before)] += 1.0;
        before = level;
    }

    let all: f64 = calls.iter().sum();
    let correlation = |level: usize| {
        let [slow, both] = [calls, pairs].map(|counts| counts[level + 1..].iter().sum::<f64>());
        let share = slow / all;
        let correlation = (both / slow - share) / (1.0 - share);
        let is_telling = both >= 3.0 && correlation > (5.0 / all.sqrt()).max(0.1);
        is_telling.then_some((correlation, thresholds[level]))
    };
    let telling = (0..THRESHOLDS.len()).filter_map(correlation);
    let best = telling.max_by(|a, b| a.0.total_cmp(&b.0))?;
    (quartile > 0.0).then_some(best.1)
}

fn joined(some: &[(i64, i64)], others: &[(i64, i64)]) -> Vec<(i64, i64)> {
    let mut all = [some, others].concat();
    all.sort_unstable();
    merged(all)
}
