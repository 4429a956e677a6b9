//! From rows to a service: rates, outages and latency, each with its interval.

mod clusters;
mod incidents;
mod requests;
#[cfg(test)]
mod round_trips;

pub use incidents::of_incidents;
pub use requests::{Counts, of_requests};

use crate::model::service::LogNormal;
use crate::stats::estimate::{Estimate, relative_variance};

/// What one log, one list or one group of rows shows. Whatever it cannot show is `None`.
#[derive(Debug, Clone, Default)]
pub struct Fit {
    pub counts: Option<Counts>,
    pub incidents: Option<u64>,
    /// The first and the last time, in nanoseconds.
    pub period: Option<(i64, i64)>,
    /// The median time in seconds from one timestamp to the next.
    pub usual_gap: Option<f64>,
    pub pattern: Option<Pattern>,
    /// Outside outages.
    pub failure_rate: Option<Estimate>,
    pub outages: Option<Outages>,
    /// Of the successes: the median and the 99th percentile.
    pub latency: Option<[Estimate; 2]>,
    pub median_latency_of_all: Option<f64>,
    pub median_latency_of_failures: Option<f64>,
}

/// Whether failures come together.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pattern {
    Independent,
    Clustered,
    TooLittleData,
    /// Many failures, and no success to set them against.
    AllFailed,
}

#[derive(Debug, Clone)]
pub struct Outages {
    pub share: Estimate,
    pub length: Estimate,
    /// Where the lengths are clearly not exponential.
    pub length_p99: Option<f64>,
    pub failure_rate: Option<Estimate>,
    /// From start to end in nanoseconds, in order. In a log, those that stand out singly.
    pub found: Vec<(i64, i64)>,
    /// How many of those reach an end of the log or a silence in it, and so may have been longer.
    pub cut_off: usize,
}

pub fn lengths(windows: &[(i64, i64)]) -> Vec<f64> {
    windows
        .iter()
        .map(|(start, end)| super::seconds(end - start))
        .collect()
}

/// To four digits, which is all that a climb to a peak settles. Just below 1, they are those of the distance from 1.
fn rounded(value: f64) -> f64 {
    let size = if value < 1.0 {
        value.min(1.0 - value)
    } else {
        value
    };
    let decimals = (3.0 - libm::log10(size).floor()).clamp(0.0, 30.0) as usize;
    format!("{value:.decimals$}").parse().unwrap_or(value)
}

/// The 99th percentile of lengths whose spread rules out the exponential, within what a log-normal of this mean has.
fn unusual_p99(lengths: &mut [f64], mean: f64) -> Option<f64> {
    // For exponential lengths the log of the relative variance is near 0, with a standard error of 2/√n.
    let surprise =
        libm::log(relative_variance(lengths).max(0.0)).abs() * (lengths.len() as f64).sqrt() / 2.0;
    (lengths.len() >= 20 && surprise > 3.0)
        .then(|| {
            rounded(
                Estimate::of_quantile(lengths, 0.99, 0.5)
                    .value
                    .clamp(mean * 1.001, mean * 14.9),
            )
        })
        .filter(|&p99| p99 <= 1e9 && LogNormal::from_mean(mean, p99).is_some())
}
