//! What is counted at one station.

use super::ledger::{StationLedger, TurnedAway};
use super::timeline::Timeline;
use crate::model::fleet::Fleet;
use crate::model::units::{Seconds, lesser};

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct StationCounts {
    /// Requests whose write was applied more than once.
    pub duplicates: u64,
    /// The calls that reached the service, and those of them that it turned away: at its rate
    /// limit, and for want of room.
    pub calls: u64,
    pub limited_calls: u64,
    pub shed_calls: u64,
    /// The most calls in one second.
    pub peak_calls: u64,
    /// A call found every worker busy.
    pub was_full: bool,
    /// The time for which calls held workers within the run's duration, and after it.
    pub busy_time: Seconds,
    overtime: Seconds,
    /// The part of both that nobody was waiting for.
    pub wasted_work: Seconds,
    /// The time that calls spent in the queue within the run's duration.
    pub queue_time: Seconds,
}

#[derive(Debug, Clone)]
pub struct StationTally {
    counts: StationCounts,
    pub timeline: Timeline,
    duration: Seconds,
    /// Calls come in the order of time, so they are filed only when the present second or bin ends.
    second: Stretch,
    bin: Stretch,
    next_filing: f64,
    joined_queue: u64,
    turned_away: u64,
}

#[derive(Debug, Clone, Copy, Default)]
struct Stretch {
    /// A time within it.
    holds: f64,
    calls_before: u64,
}

impl StationCounts {
    pub fn work(&self) -> Seconds {
        self.busy_time + self.overtime
    }
}

impl StationTally {
    pub fn new(fleet: &Fleet) -> Self {
        Self {
            counts: StationCounts::default(),
            timeline: Timeline::new(fleet),
            duration: fleet.duration,
            second: Stretch::default(),
            bin: Stretch::default(),
            next_filing: 0.0,
            joined_queue: 0,
            turned_away: 0,
        }
    }

    pub fn close(mut self) -> (StationCounts, Timeline) {
        self.file_calls(f64::INFINITY);
        (self.counts, self.timeline)
    }

    #[cold]
    fn file_calls(&mut self, now: f64) {
        let calls = self.counts.calls;
        let whole_seconds = now as i64 as f64;
        let from_now = Stretch {
            holds: now,
            calls_before: calls,
        };

        let bin = self.timeline.at(self.bin.holds);
        bin.calls += calls - self.bin.calls_before;
        self.counts.was_full |= self.joined_queue > 0 || self.counts.shed_calls > 0;
        bin.queue_joined += std::mem::take(&mut self.joined_queue);
        bin.turned_away += std::mem::take(&mut self.turned_away);
        self.bin = from_now;

        // Later than that, after endless waits, a float cannot tell the seconds apart.
        if self.second.holds < 1e15 {
            self.counts.peak_calls = self.counts.peak_calls.max(calls - self.second.calls_before);
        }
        if whole_seconds > self.second.holds {
            self.second = from_now;
        }
        self.next_filing = lesser(whole_seconds + 1.0, self.timeline.end_of_bin(now));
    }
}

impl StationLedger for StationTally {
    #[inline(always)]
    fn count_call(&mut self, Seconds(now): Seconds) {
        if now >= self.next_filing {
            self.file_calls(now);
        }
        self.counts.calls += 1;
    }

    #[inline(always)]
    fn count_turned_away(&mut self, why: TurnedAway) {
        self.turned_away += u64::from(why != TurnedAway::TooEarly);
        self.counts.limited_calls += u64::from(why == TurnedAway::OverLimit);
        self.counts.shed_calls += u64::from(why == TurnedAway::Shed);
    }

    #[inline(always)]
    fn count_duplicate(&mut self, is_second: bool) {
        self.counts.duplicates += u64::from(is_second);
    }

    #[inline(always)]
    fn count_queued(&mut self) {
        self.joined_queue += 1;
    }

    #[inline(always)]
    fn count_wait(&mut self, now: Seconds, wait: Seconds) {
        self.timeline.at((now + wait).0).queue_left += 1;
        self.counts.queue_time += wait.min((self.duration - now).max(Seconds::ZERO));
    }

    #[inline(always)]
    fn count_work(&mut self, start: Seconds, length: Seconds, is_wasted: bool) {
        self.counts.wasted_work += if is_wasted { length } else { Seconds::ZERO };
        if start + length > self.duration {
            let within = (self.duration - start).max(Seconds::ZERO);
            self.counts.busy_time += within;
            self.counts.overtime += length - within;
        } else {
            self.counts.busy_time += length;
        }
    }
}
