//! Estimates with their intervals.

use super::{binomial, from_log_odds, log_odds, normal};
use libm::{exp, lgamma, log, pow};

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct IntervalEstimate {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

impl IntervalEstimate {
    /// A share counted in independent trials, with the Clopper–Pearson interval.
    pub fn of_count(hits: u64, trials: u64, confidence: f64) -> Self {
        let (low, high) = binomial::interval(hits, trials, confidence);
        Self {
            value: hits as f64 / trials as f64,
            low,
            high,
        }
    }

    /// A share that is known as well as if it had been counted in this many independent trials.
    pub fn of_share(value: f64, trials: f64, confidence: f64) -> Self {
        let trials = trials.clamp(1.0, 1e12).round();
        let hits = value * trials;
        let [below, above] = [hits.floor(), hits.ceil()]
            .map(|hits| binomial::interval(hits as u64, trials as u64, confidence));
        let between = |below: f64, above: f64| below + (above - below) * hits.fract();
        Self {
            value,
            low: between(below.0, above.0),
            high: between(below.1, above.1),
        }
    }

    /// A mean of lengths, given the variance of its logarithm. A few lengths more often fall short
    /// of their mean than exceed it, so the upper end comes from the gamma distribution.
    pub fn of_mean_length(value: f64, log_variance: f64, confidence: f64) -> Self {
        let z = normal::z_for(confidence);
        let count = 1.0 / log_variance.max(1e-12);
        // Wilson and Hilferty's quantile, or the first term of the lower tail: each errs on the low
        // side.
        let cube = pow(1.0 - 1.0 / (9.0 * count) - z / (3.0 * count.sqrt()), 3.0);
        let tail = exp((log((1.0 - confidence) / 2.0) + lgamma(count + 1.0)) / count) / count;
        Self {
            value,
            low: value * exp(-z * log_variance.sqrt()),
            high: value / cube.max(tail).min(1.0),
        }
    }

    /// The share of time in one of two alternating states, given the variance of its log odds.
    pub fn of_time_share(value: f64, variance: f64, confidence: f64) -> Self {
        let z = normal::z_for(confidence);
        // The odds are a ratio of two sums, whose tails are heavier than normal when there are few
        // terms.
        let reach = z * variance.sqrt() * (1.0 + z * z * variance.min(2.0) / 24.0);
        Self {
            value,
            low: from_log_odds(log_odds(value) - reach),
            high: from_log_odds(log_odds(value) + reach),
        }
    }

    /// A quantile of some values, between the two nearest of them. The interval assumes no
    /// distribution, and so has no end where there are too few values beyond the quantile. Reorders
    /// the values.
    pub fn of_quantile(values: &mut [f64], share: f64, confidence: f64) -> Self {
        let count = values.len() as u64;
        let tail = (1.0 - confidence) / 2.0;
        let at_most = |hits: u64| binomial::at_most(hits, count, binomial::Chance::new(share));

        // The count of values below the true quantile is binomial; this searches for its quantiles.
        let first_reaching = |chance: f64| {
            let mut low = 0;
            let mut high = count;
            while low < high {
                let middle = low.midpoint(high);
                if at_most(middle) < chance {
                    low = middle + 1;
                } else {
                    high = middle;
                }
            }
            low as usize
        };

        let position = share * (count - 1) as f64;
        let below = position.floor() as usize;
        let above = position.ceil() as usize;
        let lowest = first_reaching(tail).min(below + 1);
        let highest = first_reaching(1.0 - tail).max(above);

        // From the top down, each selection narrows the next.
        let mut rest = values;
        let mut nth = |rank: usize| {
            rest.select_nth_unstable_by(rank, f64::total_cmp);
            rest = &mut std::mem::take(&mut rest)[..=rank];
            rest[rank]
        };
        let high = if highest < count as usize {
            nth(highest)
        } else {
            f64::INFINITY
        };

        let upper = nth(above);
        let lower = nth(below);
        let value = super::tidy(lower + (upper - lower) * position.fract());
        Self {
            value,
            low: lowest.checked_sub(1).map_or(0.0, nth),
            high,
        }
    }
}

/// The variance of some lengths over the square of their mean: 1 if they are exponential.
pub fn relative_variance(lengths: &[f64]) -> f64 {
    let count = lengths.len() as f64;
    let sum = lengths.iter().sum::<f64>();
    let squares: f64 = lengths.iter().map(|length| length * length).sum();
    if count < 2.0 || sum == 0.0 {
        1.0
    } else {
        (squares * count / (sum * sum) - 1.0) * count / (count - 1.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_median_has_the_ranks_of_the_sign_test() {
        // Published tables give the 40th and the 61st of 100 values.
        let mut values: Vec<_> = (1..=100).rev().map(f64::from).collect();
        assert_eq!(
            IntervalEstimate::of_quantile(&mut values, 0.5, 0.95),
            IntervalEstimate {
                value: 50.5,
                low: 40.0,
                high: 61.0
            }
        );

        let p99 = IntervalEstimate::of_quantile(&mut values, 0.99, 0.95);
        assert_eq!((p99.value, p99.high), (99.01, f64::INFINITY));
    }

    #[test]
    fn a_mean_length_reaches_as_high_as_the_chi_square_interval() {
        // 2n / χ²(0.025, 2n), for n exponential lengths.
        for (count, exact) in [(1.0, 39.498), (5.0, 3.0798), (50.0, 1.3473)] {
            let high = IntervalEstimate::of_mean_length(1.0, 1.0 / count, 0.95).high;
            assert!((0.999..1.03).contains(&(high / exact)), "{count}: {high}");
        }
    }
}
