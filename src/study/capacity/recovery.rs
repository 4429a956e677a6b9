//! Did a run collapse, and when did it recover?

use super::strain;
use crate::model::fleet::{Fleet, Span};
use crate::model::units::Seconds;
use crate::sim::events::tally::PlayedRun;
use crate::sim::events::timeline::{Bin, Timeline};

/// The share of a run, at its end, by which it is judged.
pub const LAST_PART: f64 = 1.0 / 8.0;
/// Shares of the healthy successes.
const COLLAPSED_BELOW: f64 = 0.5;
const RECOVERED_ABOVE: f64 = 0.9;
/// A shortfall of fewer standard deviations is noise.
const NOISE: f64 = 3.5;

/// How a run ends, beside a healthy one.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct RunHealth {
    pub has_collapsed: bool,
    /// It was cut short, and counts as collapsed for that alone.
    pub is_unknown: bool,
    /// A station of a system, and when.
    pub first_to_give_way: Option<(usize, Seconds)>,
    /// From the end of the trouble; infinite if never. `None` without trouble that ends before the
    /// last part.
    pub recovery: Option<Seconds>,
    /// Healthy successes per second in the last part.
    pub healthy_rate: f64,
    /// The calls in the queues at the end.
    pub final_queue: u64,
    /// A queue is never empty in the last part, and ends with more calls than there are workers.
    pub has_backlog: bool,
}

/// Whether enough of the run follows the trouble to see a recovery.
pub fn can_be_seen(trouble: Span, duration: Seconds) -> bool {
    !trouble.until.exceeds(duration * (1.0 - LAST_PART))
}

/// How long a run should last for its recovery to be seen well.
pub fn ample_duration(trouble: Span) -> Seconds {
    trouble.until * 2.0
}

/// `healthy` has the successes that each bin should hold.
pub fn judge(run: &PlayedRun, healthy: &[f64], fleet: &Fleet) -> RunHealth {
    let timeline = &run.timelines[0];
    let duration = timeline.bin_length() * timeline.bins().len() as f64;
    let last_part = start_of_last_part(timeline);

    let expected: f64 = healthy[last_part..].iter().sum();
    let is_low = successes(&timeline.bins()[last_part..]) < COLLAPSED_BELOW * expected;
    let has_collapsed = run.counts.cut_at.is_some() || is_low;

    let recovery = match fleet
        .trouble()
        .filter(|&trouble| can_be_seen(trouble, duration))
    {
        Some(_) if has_collapsed => Some(Seconds::INFINITE),
        Some(trouble) => Some(time_to_recover(timeline, healthy, trouble)),
        None => None,
    };

    let mut final_queue = 0;
    let mut has_backlog = false;
    let stations = fleet.stations.iter().zip(&run.timelines);
    for (workers, own) in stations.filter_map(|(station, own)| Some((station.server.workers?, own)))
    {
        let late_queue = || own.queue_lengths().skip(last_part);
        let left = late_queue().last().unwrap_or(0);
        final_queue += left;
        has_backlog |= left > workers.into() && late_queue().all(|waiting| waiting > 0);
    }

    RunHealth {
        has_collapsed,
        is_unknown: run
            .counts
            .cut_at
            .is_some_and(|cut| !was_diverging(run, healthy, fleet, cut)),
        first_to_give_way: fleet
            .is_system()
            .then(|| strain::first_to_give_way(run))
            .flatten(),
        recovery,
        healthy_rate: expected / (duration * LAST_PART).0,
        final_queue,
        has_backlog,
    }
}

/// Whether a run that was cut short had plainly collapsed: its trouble was over, its load could feed
/// itself, and its successes were still low while the work piled up.
fn was_diverging(run: &PlayedRun, healthy: &[f64], fleet: &Fleet, cut: Seconds) -> bool {
    let timeline = &run.timelines[0];
    let trouble_ends = fleet
        .trouble()
        .map_or(Seconds::ZERO, |trouble| trouble.until);
    let bin_at = |time: Seconds| ((time / timeline.bin_length()) as usize).min(healthy.len());
    let lately = bin_at(trouble_ends.max(cut * 0.75)).min(bin_at(cut))..bin_at(cut);

    let can_feed_itself = fleet.slows_down() || run.counts.stations.iter().any(|own| own.was_full);
    let expected: f64 = healthy[lately.clone()].iter().sum();
    can_feed_itself && successes(&timeline.bins()[lately]) < COLLAPSED_BELOW * expected
}

/// The share of a healthy run's requests that succeed, if they have settled and are many enough to
/// stand for every run.
pub fn steady_share(healthy: &PlayedRun) -> Option<f64> {
    let bins = healthy.timelines[0].bins();
    let second_half = &bins[bins.len() / 2..];
    let (third_quarter, fourth_quarter) = second_half.split_at(second_half.len() / 2);
    let earlier = successes(third_quarter);
    let later = successes(fourth_quarter);

    let both = earlier + later;
    let is_steady = later >= 1000.0 && (earlier - later).abs() <= 4.0 * both.sqrt();
    // As a share of that run's own requests, which cancels the luck of their number.
    is_steady.then(|| both / healthy.counts.late_requests as f64)
}

fn start_of_last_part(timeline: &Timeline) -> usize {
    (timeline.bins().len() as f64 * (1.0 - LAST_PART)) as usize
}

fn successes(bins: &[Bin]) -> f64 {
    bins.iter().map(|bin| bin.successes as f64).sum()
}

fn time_to_recover(timeline: &Timeline, healthy: &[f64], trouble: Span) -> Seconds {
    let first = (trouble.from / timeline.bin_length()) as usize;
    let end = first + end_of_last_shortfall(&timeline.bins()[first..], &healthy[first..]);
    if end > start_of_last_part(timeline) {
        return Seconds::INFINITE;
    }

    trouble
        .until
        .until(timeline.bin_length() * end as f64)
        .tidy()
}

/// A cumulative-sum test (Page, 1954), which needs no window, whatever the rate: a shortfall builds
/// up while successes are low, and if it is more than noise it ends where it is deepest. The test
/// then starts afresh from there.
fn end_of_last_shortfall(bins: &[Bin], healthy: &[f64]) -> usize {
    let mut end = 0;
    let mut since_end = MissingSuccesses::default();
    let mut latest = MissingSuccesses::default();

    for (index, (bin, &healthy)) in bins.iter().zip(healthy).enumerate() {
        since_end.add(bin, healthy);
        latest.add(bin, healthy);

        let goes_on = end > 0 && since_end.missing > 0.0;
        if goes_on || latest.is_more_than_noise() {
            end = index + 1;
            since_end = MissingSuccesses::default();
            latest = MissingSuccesses::default();
        } else if latest.missing <= 0.0 {
            latest = MissingSuccesses::default();
        }
    }
    end
}

/// Over some bins: the successes that are missing from the level of a recovery, and the healthy
/// ones.
#[derive(Debug, Clone, Copy, Default)]
struct MissingSuccesses {
    missing: f64,
    healthy: f64,
}

impl MissingSuccesses {
    fn add(&mut self, bin: &Bin, healthy: f64) {
        self.missing += RECOVERED_ABOVE * healthy - bin.successes as f64;
        self.healthy += healthy;
    }

    fn is_more_than_noise(&self) -> bool {
        self.missing > NOISE * self.healthy.sqrt()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn end_of(successes: &[u64]) -> usize {
        let bins: Vec<_> = successes
            .iter()
            .map(|&successes| Bin {
                successes,
                ..Bin::default()
            })
            .collect();
        end_of_last_shortfall(&bins, &vec![100.0; bins.len()])
    }

    #[test]
    fn a_shortfall_ends_with_its_last_low_bin_but_noise_is_none() {
        assert_eq!(end_of(&[100, 78, 104, 85, 99]), 0);
        assert_eq!(end_of(&[0, 0, 40, 85, 100, 100, 100, 78, 100]), 4);
        assert_eq!(end_of(&[80; 40]), 40);
    }

    #[test]
    fn a_burst_does_not_hide_the_dip_after_it() {
        assert_eq!(end_of(&[0, 0, 900, 10, 100, 100]), 4);
    }
}
