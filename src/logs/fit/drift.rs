//! Whether the second half of a log differs from the first beyond chance.
//!
//! Each half is cut into parts, and the parts' own spread says what chance can do. So outages and
//! bursts, which make calls depend on each other, raise no false alarm.

use super::fitted::{Fit, FittedOutages};
use crate::logs::cells::status::Fate;
use crate::logs::records::LoggedRequest;
use crate::logs::timeline::{among, seconds};
use crate::stats::across::Estimate;
use strum::{Display, EnumString, VariantNames};

/// In each half.
const PARTS: usize = 10;
/// The share of steady files that raise an alarm, over all the comparisons made.
const FALSE_ALARMS: f64 = 0.02;
/// A smaller ratio of the halves changes no advice, however sure it is.
const LEAST_RATIO: f64 = 1.1;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Half {
    First,
    Second,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Aspect {
    /// The share of calls that fail; for a list, of time in an incident.
    Failures,
    /// The same outside outages.
    CalmFailures,
    /// The geometric mean of the successes, in seconds.
    Latency,
    /// The share of successes above the whole log's 99th percentile.
    SlowCalls,
}

#[derive(Debug, Clone, Copy)]
pub struct Change {
    pub aspect: Aspect,
    /// In the first half, and in the second.
    pub values: [f64; 2],
}

/// A numerator and a denominator for each part of both halves.
#[derive(Clone, Copy, Default)]
struct Ratios([(f64, f64); 2 * PARTS]);

impl Change {
    pub fn worse(&self) -> Half {
        if self.values[1] >= self.values[0] {
            Half::Second
        } else {
            Half::First
        }
    }
}

impl Half {
    pub(super) fn of<T>(self, rows: &[T]) -> &[T] {
        let (first, second) = rows.split_at(rows.len() / 2);
        if self == Self::First { first } else { second }
    }
}

impl Ratios {
    fn add(&mut self, part: usize, above: f64) {
        self.0[part].0 += above;
        self.0[part].1 += 1.0;
    }

    /// `None` if the halves are too near to matter.
    fn change(&self, aspect: Aspect) -> Option<Change> {
        let mean = |half: Half| {
            let mean = Estimate::ratio(half.of(&self.0).iter().copied())?.value;
            Some(if aspect == Aspect::Latency {
                libm::exp(mean)
            } else {
                mean
            })
        };
        let values = [mean(Half::First)?, mean(Half::Second)?];
        let is_notable = values[0].max(values[1]) > LEAST_RATIO * values[0].min(values[1]);
        is_notable.then_some(Change { aspect, values })
    }

    /// As one of so many comparisons. `steadied` makes high and low ratios about as noisy.
    fn differ(&self, comparisons: f64, steadied: fn(f64) -> f64) -> bool {
        let mean = |half: Half| {
            let parts = half.of(&self.0).iter().filter(|(_, below)| *below > 0.0);
            let ratios = Vec::from_iter(parts.map(|(above, below)| steadied(above / below)));
            Estimate::mean(ratios.into_iter())
        };
        let means = mean(Half::First).zip(mean(Half::Second));
        means.is_some_and(|(first, second)| {
            first.differs_from(&second, 1.0 - FALSE_ALARMS / comparisons)
        })
    }
}

/// At most one change in failures, and one in latency.
pub fn of_requests(requests: &[LoggedRequest], fit: &Fit) -> [Option<Change>; 2] {
    if requests.len() < 4 * PARTS || fit.pace.is_none() {
        return [None; 2];
    }
    let windows = fit.outages.as_ref().map_or(&[][..], |own| &own.found);
    let p99 = fit.latency.map_or(0.0, |[_, p99]| p99.value);

    let [mut failures, mut onsets, mut calm, mut latency, mut slow] = [Ratios::default(); 5];
    let mut was_inside = false;
    let placed = among(requests, windows).enumerate();
    for (row, (own, is_inside)) in placed.filter(|(_, (own, _))| !own.fate.is_other()) {
        let part = row * 2 * PARTS / requests.len();
        let failed = f64::from(own.fate.is_failure());
        failures.add(part, failed);
        onsets.add(part, f64::from(is_inside && !was_inside));
        was_inside = is_inside;
        if !is_inside {
            calm.add(part, failed);
        }
        if own.fate == Fate::Success && own.latency > 0.0 {
            latency.add(part, rough_log(own.latency));
            slow.add(part, f64::from(own.latency > p99));
        }
    }

    let differ = |shares: &Ratios| shares.differ(5.0, f64::sqrt);
    let in_failures =
        (failures.change(Aspect::Failures)).filter(|_| differ(&failures) || differ(&onsets));
    let in_latency =
        (latency.change(Aspect::Latency)).filter(|_| latency.differ(5.0, std::convert::identity));
    [
        in_failures.or_else(|| calm.change(Aspect::CalmFailures).filter(|_| differ(&calm))),
        in_latency.or_else(|| slow.change(Aspect::SlowCalls).filter(|_| differ(&slow))),
    ]
}

/// Single precision is ample for a mean, and quicker.
fn rough_log(value: f64) -> f64 {
    libm::logf(value as f32).into()
}

pub fn of_incidents(outages: &FittedOutages, (first, last): (i64, i64)) -> Option<Change> {
    let width = seconds(last - first) / (2 * PARTS) as f64;
    let mut down = Ratios([(0.0, width); 2 * PARTS]);
    let mut onsets = down;
    for &(start, end) in &outages.found {
        let part = ((seconds(start - first) / width) as usize).min(2 * PARTS - 1);
        down.0[part].0 += seconds(end - start);
        onsets.0[part].0 += 1.0;
    }

    let differ = |ratios: &Ratios| ratios.differ(2.0, f64::sqrt);
    let change = down.change(Aspect::Failures);
    change.filter(|_| differ(&down) || differ(&onsets))
}
