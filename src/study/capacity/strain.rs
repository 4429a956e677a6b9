//! Which station gives way first in a run?

use crate::model::units::Seconds;
use crate::sim::events::station_tally::StationCounts;
use crate::sim::events::tally::PlayedRun;
use crate::sim::events::timeline::{Bin, Timeline};

/// A station has given way once it is swamped for so long, and for so many calls.
const LEAST_TIME: Seconds = Seconds(2.0);
const LEAST_CALLS: u64 = 20;

/// Its place and the time. Of two at once it is the later, since that holds up its callers.
pub fn first_to_give_way(run: &PlayedRun) -> Option<(usize, Seconds)> {
    let stations = run
        .timelines
        .iter()
        .zip(&run.counts.stations)
        .enumerate()
        .rev();
    let onsets = stations
        .filter(|(_, (timeline, counts))| does_harm(timeline, counts))
        .filter_map(|(station, (timeline, _))| Some((station, onset(timeline)?)));
    onsets.min_by(|a, b| a.1.0.total_cmp(&b.1.0))
}

/// A station that is merely full has not given way: it must turn calls away, answer them too late,
/// or be left with over a second's calls.
fn does_harm(timeline: &Timeline, counts: &StationCounts) -> bool {
    let left = timeline.queue_lengths().last().unwrap_or(0);
    counts.shed_calls + counts.limited_calls > 0
        || counts.wasted_work > Seconds::ZERO
        || left > counts.peak_calls
}

fn onset(timeline: &Timeline) -> Option<Seconds> {
    let time_of = |bins: usize| timeline.bin_length() * bins as f64;
    let mut start = 0;
    let mut calls = 0;

    for (index, bin) in timeline.bins().iter().enumerate() {
        calls = if is_swamped(bin) {
            calls + bin.calls
        } else {
            0
        };
        if calls == 0 {
            start = index + 1;
        } else if calls >= LEAST_CALLS && time_of(index + 1 - start).reaches(LEAST_TIME) {
            return Some(time_of(start));
        }
    }
    None
}

/// Nine in ten of its calls find no worker, or one in ten is turned away.
fn is_swamped(bin: &Bin) -> bool {
    10 * (bin.queue_joined + bin.turned_away) >= 9 * bin.calls || 10 * bin.turned_away >= bin.calls
}
