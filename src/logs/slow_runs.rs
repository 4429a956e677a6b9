//! Whether slow calls follow each other, and what that shows of a log's timestamps.

use super::cells::clock::SECOND;
use super::cells::status::Fate;
use super::records::LoggedRequest;
use crate::stats::estimate::IntervalEstimate;
use rayon::slice::ParallelSliceMut;

/// A call may count as slow from so many times the lower quartile.
const THRESHOLDS: [f64; 6] = [3.0, 6.0, 12.0, 25.0, 50.0, 100.0];
/// The calls that the quartile is taken from: at least, and about at most.
const SAMPLED: [usize; 2] = [10, 10_000];

#[derive(Debug, Clone, Copy)]
pub struct SlowRuns {
    /// The seconds above which one slow call best foretells another.
    pub threshold: f64,
    correlation: f64,
}

/// The successes and failures that have a latency.
pub fn timed(requests: &[LoggedRequest]) -> impl Iterator<Item = &LoggedRequest> + Clone {
    let is_timed = |own: &&LoggedRequest| !own.fate.is_other() && !own.latency.is_nan();
    requests.iter().filter(is_timed)
}

impl SlowRuns {
    /// `None` unless slow calls follow each other beyond chance.
    pub fn of(requests: &[LoggedRequest]) -> Option<Self> {
        let sampled = requests.iter().step_by(1 + requests.len() / SAMPLED[1]);
        let successes = sampled.filter(|own| own.fate == Fate::Success && !own.latency.is_nan());
        let mut sample: Vec<_> = successes.map(|own| own.latency).collect();
        if sample.len() < SAMPLED[0] {
            return None;
        }
        let quartile = IntervalEstimate::of_quantile(&mut sample, 0.25, 0.5).value;
        let thresholds = THRESHOLDS.map(|times| times * quartile);

        // By how many thresholds a call is above, and the least of that in a pair of calls.
        let mut calls = [0_u64; THRESHOLDS.len() + 1];
        let mut pairs = calls;
        let mut before = 0;
        for own in timed(requests) {
            let level = thresholds
                .iter()
                .filter(|&&time| own.latency > time)
                .count();
            calls[level] += 1;
            pairs[level.min(before)] += 1;
            before = level;
        }

        let all = calls.iter().sum::<u64>() as f64;
        let above = |level: usize| {
            let [slow, both] =
                [calls, pairs].map(|own| own[level + 1..].iter().sum::<u64>() as f64);
            let share = slow / all;
            let correlation = (both / slow - share) / (1.0 - share);
            let is_telling = both >= 3.0 && correlation > (5.0 / all.sqrt()).max(0.1);
            is_telling.then_some(Self {
                threshold: thresholds[level],
                correlation,
            })
        };
        let telling = (0..THRESHOLDS.len()).filter_map(above);
        let best = telling.max_by(|a, b| a.correlation.total_cmp(&b.correlation));
        best.filter(|_| quartile > 0.0)
    }
}

/// The rows, each moved back by its latency.
pub fn at_starts(requests: &[LoggedRequest]) -> Vec<LoggedRequest> {
    let at_its_start = |own: &LoggedRequest| LoggedRequest {
        // NaN becomes 0.
        time: own
            .time
            .saturating_sub((own.latency * SECOND as f64).clamp(0.0, 1e15) as i64),
        ..*own
    };
    let mut moved: Vec<_> = requests.iter().map(at_its_start).collect();
    moved.par_sort_unstable_by_key(|own| (own.time, own.place));
    moved
}

/// Many servers stamp a row when its call ends, which scatters a slow spell's calls among later,
/// quick ones. If slow calls clearly lie closer together by their starts, moves each row there, and
/// says so.
pub fn move_to_starts(requests: &mut Vec<LoggedRequest>) -> bool {
    // Such rows are written in the order of their stamps.
    let out_of_order = requests
        .windows(2)
        .filter(|pair| pair[0].place > pair[1].place);
    let may_be_ends = out_of_order.count() <= requests.len() / 10;
    let Some(as_stamped) = may_be_ends.then(|| SlowRuns::of(requests)).flatten() else {
        return false;
    };

    let moved = at_starts(requests);
    let is_closer = |runs: SlowRuns| 1.0 - runs.correlation < 0.7 * (1.0 - as_stamped.correlation);
    let are_ends = SlowRuns::of(&moved).is_some_and(is_closer);
    if are_ends {
        *requests = moved;
    }
    are_ends
}
