//! The times of a log or an incident list: its pace, and its windows.

use super::cells::clock::SECOND;
use super::records::LoggedRequest;

/// Gaps up to this long are part of a log's rhythm if they recur, as between rounds of probes.
const LONGEST_PAUSE: i64 = 300 * SECOND;
const RECURRING: usize = 10;

pub fn seconds(nanoseconds: i64) -> f64 {
    nanoseconds as f64 / SECOND as f64
}

/// From windows in order of their starts. Those that overlap or touch become one.
pub fn merged(all: impl IntoIterator<Item = (i64, i64)>) -> Vec<(i64, i64)> {
    let mut windows: Vec<(i64, i64)> = Vec::new();
    for (start, end) in all {
        match windows.last_mut() {
            Some((_, last_end)) if start <= *last_end => *last_end = end.max(*last_end),
            _ => windows.push((start, end)),
        }
    }
    windows
}

/// The requests that share each timestamp.
pub fn ticks(requests: &[LoggedRequest]) -> impl Iterator<Item = &[LoggedRequest]> + Clone {
    requests.chunk_by(|a, b| a.time == b.time)
}

/// The pace of a log, in nanoseconds.
#[derive(Debug, Clone, Copy)]
pub struct Pace {
    /// The least gap between two timestamps.
    pub tick: i64,
    pub median_gap: i64,
    /// A longer gap is a silence, of which the log says nothing.
    pub longest_gap: i64,
    /// From the first timestamp to the last, without the silences.
    pub covered: i64,
}

impl Pace {
    /// `None` without two different times.
    pub fn of(requests: &[LoggedRequest]) -> Option<Self> {
        let mut gaps: Vec<_> = requests
            .windows(2)
            .map(|pair| pair[1].time - pair[0].time)
            .filter(|&gap| gap > 0)
            .collect();
        let tick = *gaps.iter().min()?;

        let count = gaps.len();
        let mut nth_shortest = |rank| *gaps.select_nth_unstable(rank).1;
        let median_gap = nth_shortest((count - 1) / 2);
        let recurring = count.checked_sub(RECURRING).map_or(0, nth_shortest);

        let longest_pause = recurring.saturating_mul(2).min(LONGEST_PAUSE);
        let longest_gap = median_gap.saturating_mul(20).max(longest_pause);
        let shown = |&gap: &i64| if gap > longest_gap { median_gap } else { gap };
        Some(Self {
            covered: gaps.iter().map(shown).sum(),
            tick,
            median_gap,
            longest_gap,
        })
    }
}

/// Each request, with whether it lies in one of the windows. Both are in order of time.
pub fn among<'r>(
    requests: &'r [LoggedRequest],
    windows: &'r [(i64, i64)],
) -> impl Iterator<Item = (&'r LoggedRequest, bool)> + Clone {
    let mut ahead = windows;
    requests.iter().map(move |request| {
        while ahead.first().is_some_and(|&(_, end)| end < request.time) {
            ahead = &ahead[1..];
        }
        let is_inside = ahead
            .first()
            .is_some_and(|&(start, _)| start <= request.time);
        (request, is_inside)
    })
}
