//! How long a log's calls take, and when they are slow.

use super::fitted::{Fit, FittedOutages};
use super::lengths::rounded;
use super::percentiles::SeenLatency;
use super::spells;
use crate::logs::cells::status::Fate;
use crate::logs::records::LoggedRequest;
use crate::logs::slow_runs::{SlowRuns, timed};
use crate::logs::timeline::{Pace, among, merged};
use crate::model::latency::Latency;
use crate::model::units::Seconds;
use crate::stats::estimate::IntervalEstimate;

/// Fewer calls say too little of their latency.
const FEWEST_CALLS: usize = 10;
/// Quicker failures count as taking so many seconds, where their times need a shape.
const QUICKEST_FAILURE: f64 = 1e-3;

#[derive(Debug, Clone, Default)]
pub struct Timings {
    /// Of the successes outside slow spells and slow outages.
    pub usual: Option<SeenLatency>,
    /// Where calls are slower in outages.
    pub in_outages: Option<SeenLatency>,
    /// Those that are not the outages.
    pub spells: Option<SlowSpells>,
    /// Where they are unlike other calls.
    pub of_failures: Option<SeenLatency>,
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
                of_failures: unusual_failures(requests, fit),
                ..Self::default()
            };
        };
        let mut timings = Self {
            of_failures: unusual_failures(requests, fit),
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
            timings.of_failures = timings
                .of_failures
                .filter(|own| own.median < median.value / 2.0);
        }

        let calm = among(requests, &timings.slow_windows)
            .filter(|&(own, is_inside)| own.fate == Fate::Success && !is_inside);
        timings.usual = SeenLatency::of(calm.map(|(own, _)| own), 0.0);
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
        let with_failures = self
            .of_failures
            .as_ref()
            .is_none_or(|own| own.median >= usual / 2.0);
        let counts = |fate: Fate| fate == Fate::Success || with_failures && fate.is_failure();
        let inside = among(requests, windows).filter(|&(own, inside)| inside && counts(own.fate));
        SeenLatency::of(inside.map(|(own, _)| own), 0.0).filter(|own| own.calls >= FEWEST_CALLS / 2)
    }
}

/// The latency of failures, if enough of them show it to be far from that of successes. It is
/// constant unless some take far longer than that, and than a success.
fn unusual_failures(requests: &[LoggedRequest], fit: &Fit) -> Option<SeenLatency> {
    let usual = fit.latency.map_or(0.0, |[median, _]| median.value);
    let median = fit.median_latency_of_failures?;
    if fit.counts?.failures() < FEWEST_CALLS as u64 {
        return None;
    }

    let failures = requests.iter().filter(|own| own.fate.is_failure());
    let seen = SeenLatency::of(failures, QUICKEST_FAILURE)?;
    let is_near = (usual / 2.0..=usual * 2.0).contains(&median);
    let far_longer = Seconds(2.0 * seen.median.max(usual));
    if is_near {
        return is_slower(&seen, fit).then_some(seen);
    } else if seen.shape().above(far_longer).0 * seen.calls as f64 >= 0.5 {
        return Some(seen);
    }

    // A scenario's duration is 0, or at least a nanosecond.
    let time = if median < 1e-9 { 0.0 } else { median };
    Some(SeenLatency {
        median: time,
        p99: time,
        others: Vec::new(),
        ..seen
    })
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
    let threshold = SlowRuns::of(requests)?.threshold;
    let as_failure_if_slow = |own: &LoggedRequest| LoggedRequest {
        fate: if own.latency > threshold {
            Fate::NoStatus
        } else {
            Fate::Success
        },
        ..*own
    };
    let marked: Vec<_> = timed(requests).map(as_failure_if_slow).collect();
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

fn joined(some: &[(i64, i64)], others: &[(i64, i64)]) -> Vec<(i64, i64)> {
    let mut all = [some, others].concat();
    all.sort_unstable();
    merged(all)
}
