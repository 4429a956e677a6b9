//! The few percentiles that give a log's latencies their shape.

use super::lengths::rounded;
use crate::logs::cells::status::Fate;
use crate::logs::records::LoggedRequest;
use crate::model::latency::{Latency, Percentile};
use crate::model::units::{Seconds, Share};
use crate::stats::estimate::IntervalEstimate;
use rayon::slice::ParallelSliceMut;

const MOST_PERCENTILES: usize = 12;
/// A shape is good enough where it is within so many standard errors of the log, or where its share
/// of slower calls, or else its time, is within this ratio.
const ERRORS: f64 = 3.0;
const NEAR_SHARE: f64 = 1.05;
const NEAR_TIME: f64 = 1.02;

#[derive(Debug, Clone)]
pub struct SeenLatency {
    pub calls: usize,
    pub successes: usize,
    /// Both in seconds; the second is no less.
    pub median: f64,
    pub p99: f64,
    /// Those that are needed beside these two; none for a log-normal.
    pub others: Vec<Percentile>,
}

impl SeenLatency {
    /// With no time under `least`. `None` if there are no times, or most are too short for the log's clock.
    pub fn of<'r>(requests: impl Iterator<Item = &'r LoggedRequest>, least: f64) -> Option<Self> {
        let mut successes = 0;
        let mut times = Vec::new();
        for request in requests.filter(|own| !own.latency.is_nan()) {
            successes += usize::from(request.fate == Fate::Success);
            times.push(request.latency.max(least));
        }
        if times.is_empty() {
            return None;
        }
        let [median, p99] = [0.5, 0.99].map(|share| {
            IntervalEstimate::of_quantile(&mut times, share, 0.5)
                .value
                .min(1e9)
        });
        if median < 1e-9 {
            return None;
        }

        let mut seen = Self {
            calls: times.len(),
            successes,
            median,
            p99: p99.min(1e6 * median),
            others: Vec::new(),
        };
        times.par_sort_unstable_by(f64::total_cmp);
        let mut candidates = candidates(&times);
        while seen.others.len() < MOST_PERCENTILES
            && let Some(worst) = seen.worst_missed(&candidates)
        {
            // One that ties with another point cannot be added.
            seen.others.push(candidates.swap_remove(worst));
            if Latency::through(Seconds(median), &seen.points()).is_err() {
                seen.others.pop();
            }
        }
        seen.others.sort_by(|a, b| a.0.0.total_cmp(&b.0.0));
        Some(seen)
    }

    /// All but the median, in order.
    pub fn points(&self) -> Vec<Percentile> {
        let mut points = self.others.clone();
        points.extend((self.p99 > self.median).then_some((Share(0.99), Seconds(self.p99))));
        points.sort_by(|a, b| a.0.0.total_cmp(&b.0.0));
        points
    }

    pub fn shape(&self) -> Latency {
        match &self.points()[..] {
            [] => Latency::constant(Seconds(self.median)),
            points => Latency::through(Seconds(self.median), points).expect("each was checked"),
        }
    }

    /// The candidate that the shape is furthest from, unless it is near enough to all.
    fn worst_missed(&self, candidates: &[Percentile]) -> Option<usize> {
        let shape = self.shape();
        let angle = |share: f64| libm::asin(share.sqrt());
        let miss = |&(share, time): &Percentile| {
            let seen = share.rest().0;
            let least = shape.above(time * NEAR_TIME).0 / NEAR_SHARE;
            let most = shape.above(time / NEAR_TIME).0 * NEAR_SHARE;
            let errors = 2.0 * (self.calls as f64).sqrt();
            // A shape that is too slow errs on the safe side, and gets more room.
            let too_quick = errors * (angle(seen) - angle(shape.above(time).0));
            let beyond_chance = too_quick.max(-0.75 * too_quick);
            if (least..=most).contains(&seen) {
                return 0.0;
            }

            // A shape that would all but rule out the slowest calls is wrong, however few they are.
            let is_ruled_out = shape.above(time).0 * (self.calls as f64) < 1e-3;
            beyond_chance + ERRORS * f64::from(is_ruled_out)
        };

        let misses = candidates.iter().map(miss).enumerate();
        let worst = misses.max_by(|a, b| a.1.total_cmp(&b.1))?;
        (worst.1 > ERRORS).then_some(worst.0)
    }
}

/// Points of the log's own distribution, close together in time, and on both sides of each gap.
fn candidates(sorted: &[f64]) -> Vec<Percentile> {
    const APART: f64 = 1.02;
    const GAP: f64 = 2.5;
    /// Parts the ends of many equal times, as at a server's timeout, from a point between them.
    const NUDGE: f64 = 1.001;

    let mut points = Vec::new();
    let mut add = |place: usize, time: f64| {
        let share = (place as f64 + 0.5) / sorted.len() as f64;
        points.push((Share(rounded(share)), Seconds(time)));
    };
    let mut last = 0.0;
    let mut first = 0;
    for equal in sorted.chunk_by(|a, b| a == b) {
        let time = equal[0];
        let end = first + equal.len();
        let before = first.checked_sub(1).map_or(time, |place| sorted[place]);
        let next = sorted.get(end).copied().unwrap_or(time * APART);

        let is_tied = equal.len() > 1;
        if is_tied && time > before * GAP {
            add(first, rounded(time / NUDGE));
        }
        if is_tied && next > time * GAP {
            add(end - 1, rounded(time * NUDGE));
        } else if time > last * APART || next >= time * APART {
            add(end - 1, time);
            last = time;
        }
        first = end;
    }
    points.retain(|(_, time)| (1e-9..=1e9).contains(&time.0));
    points
}
