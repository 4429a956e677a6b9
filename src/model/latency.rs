//! How long calls take.
//!
//! A call's duration is a rising function of one standard normal value, its `deviations`. For a
//! log-normal, the logarithm of that function is a straight line. Further percentiles bend the
//! line, which gives any shape: two humps, a long tail, a server's own timeout.

use super::ranges;
use super::units::{Seconds, Share};
use crate::error::{Result, bail};
use crate::stats::{normal, share_off_by};
use libm::{exp, log};
use std::sync::Arc;

/// A share of the calls, and the time within which they end.
pub type Percentile = (Share, Seconds);

/// The steepest slope of a tail: that of a 99th percentile which is a million times the median, and
/// less beyond a point short of that percentile, which says little of the tail.
const STEEPEST_TAIL: f64 = 5.94;
const STEEPEST_GUESS: f64 = 2.0;
const FLATTEST_TAIL: f64 = 1e-6;
const MOST_PERCENTILES: usize = 50;

#[derive(Debug, Clone, PartialEq)]
pub struct Latency {
    pub median: Seconds,
    /// It holds below the first bend.
    pub lowest: Segment,
    /// Each holds from its own point to the next. `None` for a log-normal or a constant.
    bends: Option<Arc<[Segment]>>,
}

/// A straight part of the line: a point on it, and its slope.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Segment {
    pub deviations: f64,
    pub time: Seconds,
    pub sigma: f64,
}

impl Latency {
    pub fn constant(time: Seconds) -> Self {
        Self::log_normal(time, 0.0)
    }

    /// For a 99th percentile at or above a median that is above 0.
    pub fn from_median(median: Seconds, p99: Seconds) -> Self {
        Self::log_normal(median, log(p99 / median) / normal::Z99)
    }

    pub fn log_normal(median: Seconds, sigma: f64) -> Self {
        Self {
            median,
            lowest: Segment {
                deviations: 0.0,
                time: median,
                sigma,
            },
            bends: None,
        }
    }

    /// Through a median above 0, and at least one other percentile.
    pub fn through(median: Seconds, others: &[Percentile]) -> Result<Self> {
        if others.len() > MOST_PERCENTILES {
            bail!(TooLarge, "it may have {MOST_PERCENTILES} percentiles");
        }
        let mut all = [others, &[(Share(0.5), median)]].concat();
        for &(share, time) in &all {
            ranges::open_share(share)?;
            ranges::period(time)?;
        }
        all.sort_by(|a, b| a.0.0.total_cmp(&b.0.0));
        all.dedup();

        let points: Vec<_> = all
            .iter()
            .map(|&(share, time)| (deviations_at(share), time))
            .collect();
        let rises = |at: usize| points[at - 1].0 < points[at].0 && all[at - 1].1 < all[at].1;
        if let Some(at) = (1..all.len()).find(|&at| !rises(at)) {
            let [(share, time), (next_share, next_time)] = [all[at - 1], all[at]];
            bail!(
                "times must rise with the shares, but {share} is at {time} and {next_share} at \
                 {next_time}"
            );
        }
        Ok(Self::from_points(median, &points))
    }

    /// From rising deviations and times.
    fn from_points(median: Seconds, points: &[(f64, Seconds)]) -> Self {
        let [first, .., last] = *points else {
            return Self::constant(median);
        };
        let segment = |(deviations, time), sigma| Segment {
            deviations,
            time,
            sigma,
        };
        let slope = |a: (f64, Seconds), b: (f64, Seconds)| log(b.1 / a.1) / (b.0 - a.0);

        // The outermost points are the least certain, so a tail takes its slope from the median.
        let tail = |end: (f64, Seconds)| {
            let across = if end.0.abs() < 0.5 {
                slope(first, last)
            } else {
                slope((0.0, median), end)
            };
            let steepest = if end.0.abs() > 2.3 {
                STEEPEST_TAIL
            } else {
                STEEPEST_GUESS
            };
            across.clamp(FLATTEST_TAIL, steepest)
        };
        let between = points
            .windows(2)
            .map(|pair| segment(pair[0], slope(pair[0], pair[1])));
        Self {
            median,
            lowest: segment(first, tail(first)),
            bends: Some(between.chain([segment(last, tail(last))]).collect()),
        }
    }

    pub fn bends(&self) -> &[Segment] {
        self.bends.as_deref().unwrap_or_default()
    }

    #[inline]
    pub fn is_constant(&self) -> bool {
        self.lowest.sigma == 0.0
    }

    /// The same shape around another median.
    pub fn moved_to(&self, median: Seconds) -> Self {
        if self.is_constant() || median == Seconds::ZERO {
            return Self::constant(median);
        }
        let moved = |segment: &Segment| Segment {
            time: median * (segment.time / self.median),
            ..*segment
        };
        Self {
            median,
            lowest: moved(&self.lowest),
            bends: self
                .bends
                .as_ref()
                .map(|bends| bends.iter().map(moved).collect()),
        }
    }

    /// The shape that so many calls may really have come from, if they were quick by `errors`
    /// standard errors at every percentile.
    pub fn slower_by(&self, errors: f64, calls: f64) -> Self {
        if self.is_constant() || errors == 0.0 {
            return self.clone();
        }

        // The share beyond the slowest call is the least certain, so that is a point too.
        let slowest = normal::exceeded_with(1.0 / calls.max(10.0));
        let mut knots: Vec<_> = self.bends().iter().map(|bend| bend.deviations).collect();
        knots.extend([0.0, slowest]);
        knots.sort_by(f64::total_cmp);
        knots.dedup_by(|a, b| *a - *b < 1e-3);

        let moved = |deviations: f64| {
            let beyond = share_off_by(normal::above(deviations), errors, calls);
            (normal::exceeded_with(beyond), self.at(deviations))
        };
        let mut points: Vec<_> = knots.into_iter().map(moved).collect();
        points.dedup_by(|a, b| a.0 <= b.0 || a.1 <= b.1);

        let unanchored = Self::from_points(self.median, &points);
        Self::from_points(unanchored.at(0.0), &points)
    }

    #[inline]
    fn segment_at(&self, deviations: f64) -> &Segment {
        let mut bends = self.bends().iter();
        let passed = bends.rfind(|bend| bend.deviations <= deviations);
        passed.unwrap_or(&self.lowest)
    }

    #[inline]
    fn segment_of(&self, time: Seconds) -> &Segment {
        let passed = self.bends().iter().rfind(|bend| bend.time <= time);
        passed.unwrap_or(&self.lowest)
    }

    /// The duration at so many standard deviations above the median.
    #[inline]
    pub fn at(&self, deviations: f64) -> Seconds {
        let segment = self.segment_at(deviations);
        segment.time * exp(segment.sigma * (deviations - segment.deviations))
    }

    /// The reverse, unless it is constant.
    #[inline]
    pub fn deviations_of(&self, time: Seconds) -> f64 {
        self.segment_of(time).deviations_of(time)
    }

    /// Unless it is constant.
    pub fn density(&self, time: Seconds) -> f64 {
        let segment = self.segment_of(time);
        normal::density(segment.deviations_of(time)) / (time.0 * segment.sigma)
    }

    /// The chance of a duration above `limit`.
    pub fn above(&self, limit: Seconds) -> Share {
        if self.is_constant() {
            return Share(self.median.exceeds(limit).into());
        }
        Share(normal::above(self.deviations_of(limit)))
    }

    pub fn mean(&self) -> Seconds {
        const STEP: f64 = 1.0 / 128.0;

        if self.bends.is_none() {
            return self.median * exp(self.lowest.sigma * self.lowest.sigma / 2.0);
        }
        let deviations = (-800..1600).map(|step| (f64::from(step) + 0.5) * STEP);
        let terms = deviations.map(|at| self.at(at).0 * normal::density(at) * STEP);
        Seconds(terms.sum())
    }

    /// The least and the greatest that it can be, or come near to.
    pub fn extremes(&self) -> (Seconds, Seconds) {
        if self.is_constant() {
            (self.median, self.median)
        } else {
            (Seconds::ZERO, Seconds::INFINITE)
        }
    }
}

impl Segment {
    #[inline]
    fn deviations_of(&self, time: Seconds) -> f64 {
        self.deviations + log(time / self.time) / self.sigma
    }
}

/// The standard normal value below which this share lies.
pub fn deviations_at(share: Share) -> f64 {
    normal::exceeded_with(share.rest().0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn one_percentile_gives_the_log_normal() {
        // scipy.stats.lognorm(log(10) / norm.ppf(0.99), scale=0.2)
        let latency = Latency::through(Seconds(0.2), &[(Share(0.99), Seconds(2.0))]).unwrap();
        for (time, above) in [(0.05, 0.919_333), (0.5, 0.177_289), (9.0, 6.004_376e-5)] {
            assert!((latency.above(Seconds(time)).0 / above - 1.0).abs() < 1e-4);
        }
        assert!((latency.mean().0 / 0.326_411 - 1.0).abs() < 1e-4);
    }

    proptest! {
        #![proptest_config(crate::seeded_cases(64))]
        #[test]
        fn it_passes_through_its_percentiles_and_doubt_moves_it_one_way(
            steps in prop::collection::vec((0.05..0.95, 1.001..20.0), 1..6),
            calls in 1.0..1e6,
            errors in 0.1..3.5_f64,
        ) {
            let mut last = (Share(0.5), Seconds(1.0));
            let mut points = vec![(Share(0.1), Seconds(0.3))];
            for (rest, times) in steps {
                last = (Share(1.0 - last.0.rest().0 * rest), last.1 * times);
                points.push(last);
            }

            let latency = Latency::through(Seconds(1.0), &points).unwrap();
            let [quicker, slower] = [-errors, errors].map(|by| latency.slower_by(by, calls));
            for (share, time) in points {
                prop_assert!((latency.above(time).0 / share.rest().0 - 1.0).abs() < 1e-5);
                prop_assert!(quicker.above(time) < latency.above(time));
                prop_assert!(slower.above(time) > latency.above(time));
            }
        }
    }
}
