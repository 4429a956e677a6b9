//! What is counted in a run of a fleet.

use super::ledger::{Ledger, Outcome, TurnedAway};
use super::timeline::Timeline;
use crate::model::fleet::Fleet;
use crate::model::request::Request;
use crate::model::units::{Seconds, lesser};
use crate::simd::{self, keep, vectorised};
use crate::stats::times::Times;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct RunCounts {
    pub requests: u64,
    /// Those of the requests that were still to come when the run was cut short.
    pub never_made: u64,
    /// By [`Outcome`].
    pub outcomes: [u64; 6],
    /// Those in the second half of the run.
    pub late_requests: u64,
    /// The requests that came after the last scripted event, and how those that have ended did.
    pub requests_after: u64,
    pub successes_after: u64,
    pub failures_after: u64,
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
    /// Sums of time: of requests, of service, and of service that nobody was waiting for.
    pub time: Seconds,
    pub work: Seconds,
    pub wasted_work: Seconds,
    /// The time of service after the run's duration.
    pub overtime: Seconds,
    /// The time that calls spent in the queue within the run's duration.
    pub queue_time: Seconds,
    pub was_cut_short: bool,
}

#[derive(Debug, Clone)]
pub struct FleetTally {
    pub counts: RunCounts,
    pub timeline: Timeline,
    pub times: Times,
    duration: Seconds,
    trouble_ends: Seconds,
    /// Calls come in the order of time, so they are filed only when the present second or bin ends.
    second: Stretch,
    bin: Stretch,
    next_filing: f64,
    joined_queue: u64,
    unfiled: Unfiled,
    times_repeat: bool,
    /// The time of a request that meets no trouble, if latency is constant. It is counted exactly.
    usual_time: Option<f64>,
}

/// Requests that have ended but are not yet filed: many at once go through vector instructions.
#[derive(Debug, Clone)]
struct Unfiled {
    /// NaN for a request that failed.
    born_if_success: [f64; AT_ONCE],
    elapsed: [f64; AT_ONCE],
    len: usize,
}

#[derive(Debug, Clone, Copy, Default)]
struct Stretch {
    /// A time within it.
    holds: f64,
    calls_before: u64,
}

const AT_ONCE: usize = 256;

impl RunCounts {
    pub fn ended(&self, outcome: Outcome) -> u64 {
        self.outcomes[outcome as usize]
    }
}

impl FleetTally {
    pub(super) fn new(fleet: &Fleet) -> Self {
        let server = &fleet.server;
        let is_constant = fleet.service.has_fixed_latencies()
            && !server.exponential_latency
            && fleet.network_delay == Seconds::ZERO;
        let never_queues = server.workers.is_none() || server.queue == Some(0);
        let has_jitter = fleet
            .tiers
            .iter()
            .any(|tier| tier.policy.backoff.is_random());

        Self {
            counts: RunCounts::default(),
            timeline: Timeline::new(fleet),
            times: Times::default(),
            duration: fleet.duration,
            trouble_ends: fleet.trouble().map_or(Seconds::INFINITE, |span| span.until),
            second: Stretch::default(),
            bin: Stretch::default(),
            next_filing: 0.0,
            joined_queue: 0,
            unfiled: Unfiled {
                born_if_success: [0.0; AT_ONCE],
                elapsed: [0.0; AT_ONCE],
                len: 0,
            },
            times_repeat: is_constant
                && never_queues
                && !has_jitter
                && server.slowdown == Seconds::ZERO,
            usual_time: is_constant.then_some(fleet.service.latency.median.0),
        }
    }

    /// For times in order.
    pub(super) fn count_requests(&mut self, times: &[f64]) {
        let from =
            |start: Seconds| (times.len() - times.partition_point(|&time| time < start.0)) as u64;
        self.counts.requests += times.len() as u64;
        self.counts.requests_after += from(self.trouble_ends);
        self.counts.late_requests += from(self.duration / 2.0);
    }

    pub(super) fn count_unfinished(&mut self, requests: u64) {
        self.counts.was_cut_short = true;
        self.counts.outcomes[Outcome::Unfinished as usize] = requests;
        self.counts.time = Seconds::INFINITE;
        self.times.add_exact(f64::INFINITY, requests);
    }

    pub(super) fn close(&mut self) {
        self.file_calls(f64::INFINITY);
        self.file_endings();
    }

    #[cold]
    fn file_calls(&mut self, now: f64) {
        let calls = self.counts.calls;
        let whole_seconds = now as u64 as f64;
        let from_now = Stretch {
            holds: now,
            calls_before: calls,
        };

        let bin = self.timeline.at(self.bin.holds);
        bin.calls += calls - self.bin.calls_before;
        bin.queue_joined += std::mem::take(&mut self.joined_queue);
        self.bin = from_now;

        self.counts.peak_calls = self.counts.peak_calls.max(calls - self.second.calls_before);
        if whole_seconds > self.second.holds {
            self.second = from_now;
        }
        self.next_filing = lesser(whole_seconds + 1.0, self.timeline.end_of_bin(now));
    }

    #[inline(never)]
    fn file_endings(&mut self) {
        let len = std::mem::take(&mut self.unfiled.len);
        let born = &self.unfiled.born_if_success[..len];
        let elapsed = &mut self.unfiled.elapsed[..len];

        vectorised!({
            // The NaN of a failure is at or after no time.
            let mut successes = 0;
            let mut successes_after = 0;
            for &born in born {
                successes += u64::from(born >= 0.0);
                successes_after += u64::from(born >= self.trouble_ends.0);
            }
            self.counts.outcomes[Outcome::Success as usize] += successes;
            self.counts.successes_after += successes_after;
            self.counts.time += Seconds(simd::sum(elapsed));

            let mut places = [0; AT_ONCE];
            for (place, (born, elapsed)) in places.iter_mut().zip(born.iter().zip(&*elapsed)) {
                *place = self.timeline.place(born + elapsed);
            }
            for &place in &places[..len] {
                self.timeline.bin(place).successes += 1;
            }

            let mut unusual = len;
            if let Some(usual) = self.usual_time {
                unusual = keep(elapsed, |time| time != usual);
                self.times.add_exact(usual, (len - unusual) as u64);
            }
            self.times.add_all(&elapsed[..unusual], self.times_repeat);
        })
    }
}

impl Ledger for FleetTally {
    #[inline(always)]
    fn count_call(&mut self, Seconds(now): Seconds) {
        if now >= self.next_filing {
            self.file_calls(now);
        }
        self.counts.calls += 1;
    }

    #[inline(always)]
    fn count_turned_away(&mut self, why: TurnedAway) {
        self.counts.limited_calls += u64::from(why == TurnedAway::OverLimit);
        self.counts.shed_calls += u64::from(why == TurnedAway::Shed);
    }

    #[inline(always)]
    fn count_duplicate(&mut self, is_second: bool) {
        self.counts.duplicates += u64::from(is_second);
    }

    #[inline(always)]
    fn count_wait(&mut self, now: Seconds, wait: Seconds) {
        self.joined_queue += 1;
        self.timeline.at((now + wait).0).queue_left += 1;
        self.counts.queue_time += wait.min((self.duration - now).max(Seconds::ZERO));
    }

    #[inline(always)]
    fn count_work(&mut self, start: Seconds, length: Seconds, is_wasted: bool) {
        self.counts.work += length;
        self.counts.wasted_work += if is_wasted { length } else { Seconds::ZERO };
        if start + length > self.duration {
            self.counts.overtime += (start + length - self.duration).min(length);
        }
    }

    #[inline(always)]
    fn count_ending(&mut self, born: Seconds, request: &Request, outcome: Outcome) {
        let is_success = outcome == Outcome::Success;
        if !is_success {
            self.counts.outcomes[outcome as usize] += 1;
            self.counts.failures_after += u64::from(born >= self.trouble_ends);
        }

        // The remainder spares a check of the bounds.
        let unfiled = &mut self.unfiled;
        let place = unfiled.len % AT_ONCE;
        unfiled.born_if_success[place] = if is_success { born.0 } else { f64::NAN };
        unfiled.elapsed[place] = request.elapsed.0;
        unfiled.len += 1;
        if unfiled.len == AT_ONCE {
            self.file_endings();
        }
    }
}
