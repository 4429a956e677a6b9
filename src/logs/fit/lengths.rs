//! The lengths of outages, and the digits to which a fit knows them.

use crate::logs::timeline::seconds;
use crate::model::service::LogNormal;
use crate::model::units::Seconds;
use crate::stats::estimate::{IntervalEstimate, relative_variance};

/// In seconds.
pub fn lengths(windows: &[(i64, i64)]) -> Vec<f64> {
    windows
        .iter()
        .map(|(start, end)| seconds(end - start))
        .collect()
}

/// In seconds.
pub fn total_length(windows: &[(i64, i64)]) -> f64 {
    seconds(windows.iter().map(|(start, end)| end - start).sum())
}

/// To four digits, which is all that a climb to a peak settles. Just below 1, they are those of the
/// distance from 1.
pub fn rounded(value: f64) -> f64 {
    let size = if value < 1.0 {
        value.min(1.0 - value)
    } else {
        value
    };
    let decimals = (3.0 - libm::log10(size).floor()).clamp(0.0, 30.0) as usize;
    format!("{value:.decimals$}").parse().unwrap_or(value)
}

/// The 99th percentile of lengths whose spread rules out the exponential, within what a log-normal
/// of this mean has.
pub fn unusual_p99(lengths: &mut [f64], mean: f64) -> Option<f64> {
    // For exponential lengths the log of the relative variance is near 0, with a standard error of
    // 2/√n.
    let log_spread = libm::log(relative_variance(lengths).max(0.0));
    let standard_errors = log_spread.abs() * (lengths.len() as f64).sqrt() / 2.0;
    let is_unusual = lengths.len() >= 20 && standard_errors > 3.0;
    if !is_unusual {
        return None;
    }

    // No log-normal has a 99th percentile of 15 times its mean.
    let seen = IntervalEstimate::of_quantile(lengths, 0.99, 0.5).value;
    let p99 = rounded(seen.clamp(mean * 1.001, mean * 14.9));
    let shape = LogNormal::from_mean(Seconds(mean), Seconds(p99));
    (p99 <= 1e9 && shape.is_some()).then_some(p99)
}

/// How many lengths lie from each round value up to the next. It starts at `least`, or at half the
/// median if that is more: the shortest say nothing of the tail.
pub fn histogram(mut lengths: Vec<f64>, least: f64) -> Vec<(f64, usize)> {
    lengths.sort_unstable_by(f64::total_cmp);
    let median = lengths.get(lengths.len() / 2).copied().unwrap_or_default();
    let least = least.max(median / 2.0).min(1e8);
    let below = |bound: f64| lengths.partition_point(|&length| length < bound);

    let in_decade =
        |power| [1.0, 1.5, 2.0, 3.0, 5.0, 7.0].map(|digits| digits * libm::exp10(power));
    let decades = (-6..9).map(f64::from);
    let bounds: Vec<_> = decades.flat_map(in_decade).map(rounded).collect();

    let mut classes = Vec::new();
    for pair in bounds.windows(2).filter(|pair| pair[0] >= least) {
        classes.push((pair[0], below(pair[1]) - below(pair[0])));
        if below(pair[0]) == lengths.len() {
            break;
        }
    }
    classes
}
