//! What is counted in a run of a fleet.

use super::keep;
use super::timeline::Timeline;
use crate::model::fleet::Fleet;
use crate::model::{greater, lesser};
use crate::sim::simd::{self, vectorised};
use crate::stats::times::Times;

/// How an outermost request ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Success,
    Blocked,
    Exhausted,
    Deadline,
    /// A budget, bucket or breaker stopped it.
    Throttled,
    /// The run was cut short.
    Unfinished,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Counts {
    pub requests: u64,
    /// Those of the requests that were still to come when the run was cut short.
    pub never_made: u64,
    /// By [`Ending`].
    pub endings: [u64; 6],
    /// Those in the second half of the run.
    pub late_requests: u64,
    /// The requests that came after the last scripted event, and how those that have ended did.
    pub requests_after: u64,
    pub successes_after: u64,
    pub failures_after: u64,
    /// Requests whose write was applied more than once.
    pub duplicates: u64,
    /// The calls that reached the service, and those of them that it turned away.
    pub calls: u64,
    pub shed_calls: u64,
    /// The most calls in one second.
    pub peak_calls: u64,
    /// A call found every worker busy.
    pub was_full: bool,
    /// Sums of seconds: of requests, of service, and of service that nobody was waiting for.
    pub time: f64,
    pub work: f64,
    pub wasted_work: f64,
    /// The seconds of service after the run's duration.
    pub overtime: f64,
    /// The seconds that calls spent in the queue within the run's duration.
    pub queue_time: f64,
    pub was_cut_short: bool,
}

#[derive(Debug, Clone)]
pub struct Tally {
    pub counts: Counts,
    pub timeline: Timeline,
    pub times: Times,
    duration: f64,
    trouble_ends: f64,
    /// Calls come in the order of time, so they are filed only when the present second or bin ends.
    second: Stretch,
    bin: Stretch,
    next_filing: f64,
    joined_queue: u64,
    latest: Latest,
    times_repeat: bool,
    /// The time of a request that meets no trouble, if latency is constant. It is counted exactly.
    usual_time: Option<f64>,
}

/// Requests that have ended but are not yet filed: many at once go through vector instructions.
#[derive(Debug, Clone)]
struct Latest {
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

impl Counts {
    pub fn ended(&self, ending: Ending) -> u64 {
        self.endings[ending as usize]
    }
}

impl Tally {
    pub(super) fn new(fleet: &Fleet) -> Self {
        let (server, latency) = (&fleet.server, fleet.service.latency);
        let is_constant =
            latency.is_constant() && !server.exponential_latency && fleet.network_delay == 0.0;
        let never_queues = server.workers.is_none() || server.queue == Some(0);
        let has_jitter = fleet
            .tiers
            .iter()
            .any(|tier| tier.policy.backoff.is_random());
        Self {
            counts: Counts::default(),
            timeline: Timeline::new(fleet),
            times: Times::default(),
            duration: fleet.duration,
            trouble_ends: fleet.trouble().map_or(f64::INFINITY, |span| span.until),
            second: Stretch::default(),
            bin: Stretch::default(),
            next_filing: 0.0,
            joined_queue: 0,
            latest: Latest {
                born_if_success: [0.0; AT_ONCE],
                elapsed: [0.0; AT_ONCE],
                len: 0,
            },
            times_repeat: is_constant && never_queues && !has_jitter && server.slowdown == 0.0,
            usual_time: is_constant.then_some(latency.median),
        }
    }

    /// For times in order.
    pub(super) fn count_requests(&mut self, times: &[f64]) {
        let from = |start: f64| (times.len() - times.partition_point(|&time| time < start)) as u64;
        self.counts.requests += times.len() as u64;
        self.counts.requests_after += from(self.trouble_ends);
        self.counts.late_requests += from(self.duration / 2.0);
    }

    #[inline(always)]
    pub(super) fn count_call(&mut self, now: f64) {
        if now >= self.next_filing {
            self.file_calls(now);
        }
        self.counts.calls += 1;
    }

    /// For the call that was counted last.
    #[inline(always)]
    pub(super) fn count_wait(&mut self, now: f64, wait: f64) {
        self.joined_queue += 1;
        self.timeline.at(now + wait).queue_left += 1;
        self.counts.queue_time += lesser(wait, greater(self.duration - now, 0.0));
    }

    #[inline(always)]
    pub(super) fn count_work(&mut self, start: f64, seconds: f64, is_wasted: bool) {
        self.counts.work += seconds;
        self.counts.wasted_work += if is_wasted { seconds } else { 0.0 };
        if start + seconds > self.duration {
            self.counts.overtime += lesser(start + seconds - self.duration, seconds);
        }
    }

    #[inline(always)]
    pub(super) fn count_ending(&mut self, born: f64, elapsed: f64, ending: Ending) {
        let Latest {
            born_if_success,
            elapsed: times,
            len,
        } = &mut self.latest;
        if ending != Ending::Success {
            self.counts.endings[ending as usize] += 1;
            self.counts.failures_after += u64::from(born >= self.trouble_ends);
        }
        born_if_success[*len % AT_ONCE] = if ending == Ending::Success {
            born
        } else {
            f64::NAN
        };
        times[*len % AT_ONCE] = elapsed;
        *len += 1;
        if *len == AT_ONCE {
            self.file_endings();
        }
    }

    pub(super) fn count_unfinished(&mut self, requests: u64) {
        self.counts.was_cut_short = true;
        self.counts.endings[Ending::Unfinished as usize] = requests;
        self.counts.time = f64::INFINITY;
        self.times.add_exact(f64::INFINITY, requests);
    }

    pub(super) fn close(&mut self) {
        self.file_calls(f64::INFINITY);
        self.file_endings();
    }

    #[cold]
    fn file_calls(&mut self, now: f64) {
        let (calls, whole_seconds) = (self.counts.calls, now as u64 as f64);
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
        let len = std::mem::take(&mut self.latest.len);
        let (born, elapsed) = (
            &self.latest.born_if_success[..len],
            &mut self.latest.elapsed[..len],
        );
        vectorised!({
            self.counts.endings[Ending::Success as usize] +=
                born.iter().map(|&born| u64::from(born >= 0.0)).sum::<u64>();
            self.counts.successes_after += born
                .iter()
                .map(|&born| u64::from(born >= self.trouble_ends))
                .sum::<u64>();
            self.counts.time += simd::sum(elapsed);
            let mut places = [0; AT_ONCE];
            for (place, (born, elapsed)) in places.iter_mut().zip(born.iter().zip(&*elapsed)) {
                *place = self.timeline.place(born + elapsed);
            }
            places[..len]
                .iter()
                .for_each(|&place| self.timeline.bin(place).successes += 1);
            let unusual = self
                .usual_time
                .map_or(len, |usual| keep(elapsed, |time| time != usual));
            self.times
                .add_exact(self.usual_time.unwrap_or_default(), (len - unusual) as u64);
            self.times.add_all(&elapsed[..unusual], self.times_repeat);
        })
    }
}
