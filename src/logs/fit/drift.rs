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
/// For each of five comparisons, so that a steady log raises an alarm about once in 100.
const CONFIDENCE: f64 = 0.998;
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

    fn halves(&self) -> Option<[Estimate; 2]> {
        let [first, second] = [Half::First, Half::Second]
            .map(|half| Estimate::ratio(half.of(&self.0).iter().copied()));
        Some([first?, second?])
    }

    fn differ(&self) -> bool {
        self.halves()
            .is_some_and(|[first, second]| first.differs_from(&second, CONFIDENCE))
    }

    /// `scale` gives the values that people read.
    fn change(&self, aspect: Aspect, scale: fn(f64) -> f64) -> Option<Change> {
        let values = self.halves()?.map(|half| scale(half.value));
        let is_notable = values[0].max(values[1]) > LEAST_RATIO * values[0].min(values[1]);
        is_notable.then_some(Change { aspect, values })
    }

    fn change_if_shown(&self, aspect: Aspect, scale: fn(f64) -> f64) -> Option<Change> {
        self.change(aspect, scale).filter(|_| self.differ())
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

    let as_it_is = std::convert::identity;
    let in_failures = failures.change(Aspect::Failures, as_it_is);
    [
        (in_failures.filter(|_| failures.differ() || onsets.differ()))
            .or_else(|| calm.change_if_shown(Aspect::CalmFailures, as_it_is)),
        (latency.change_if_shown(Aspect::Latency, libm::exp))
            .or_else(|| slow.change_if_shown(Aspect::SlowCalls, as_it_is)),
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

    let change = down.change(Aspect::Failures, std::convert::identity);
    change.filter(|_| down.differ() || onsets.differ())
}
