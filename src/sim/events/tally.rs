//! What is counted in a run of a fleet.

use crate::model::fleet::Fleet;
use crate::model::lesser;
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
    /// The requests that came after the last scripted event, and their successes.
    pub requests_after: u64,
    pub successes_after: u64,
    /// Requests whose write was applied more than once.
    pub duplicates: u64,
    /// The calls that reached the service, and those of them that it turned away.
    pub calls: u64,
    pub shed_calls: u64,
    /// The most calls in one second.
    pub peak_calls: u64,
    pub workers_needed: u32,
    /// Sums of seconds: of requests, of service, and of service that nobody was waiting for.
    pub time: f64,
    pub work: f64,
    pub wasted_work: f64,
    /// Sums of seconds within the run's duration: of calls in service, and of calls in the queue.
    pub busy_time: f64,
    pub queue_time: f64,
    pub was_cut_short: bool,
}

/// The events in one stretch of a run.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Bin {
    pub requests: u64,
    pub calls: u64,
    pub successes: u64,
    pub queue_growth: i64,
}

/// A run's duration in equal stretches, a multiple of eight of them, and one more for all that comes later.
#[derive(Debug, Clone, PartialEq)]
pub struct Timeline {
    bins: Vec<Bin>,
    per_second: f64,
    last: f64,
}

#[derive(Debug, Clone)]
pub struct Tally {
    pub counts: Counts,
    pub timeline: Timeline,
    pub times: Times,
    duration: f64,
    trouble_ends: f64,
    /// The end of the present second, and the count of calls at its start.
    second: (f64, u64),
    /// Times that are yet to be added to `times`, which takes many at once more quickly.
    new_times: Vec<f64>,
    times_repeat: bool,
    /// The time of a request that meets no trouble, if latency is constant, and how many took it.
    usual_time: (f64, u64),
}

const TIMES_AT_ONCE: usize = 512;

impl Counts {
    pub fn ended(&self, ending: Ending) -> u64 {
        self.endings[ending as usize]
    }
}

impl Timeline {
    /// Half a second to a bin, unless that makes very many or nearly empty ones.
    fn new(fleet: &Fleet) -> Self {
        let bins = 8.0 * (fleet.duration / 4.0).min(fleet.rate * fleet.duration / 16.0).ceil().clamp(10.0, 900.0);
        Self { bins: vec![Bin::default(); bins as usize + 1], per_second: bins / fleet.duration, last: bins }
    }

    /// Those within the run's duration.
    pub fn bins(&self) -> &[Bin] {
        &self.bins[..self.bins.len() - 1]
    }

    pub fn bin_seconds(&self) -> f64 {
        1.0 / self.per_second
    }

    pub fn merge(&mut self, other: &Self) {
        for (ours, theirs) in self.bins.iter_mut().zip(&other.bins) {
            ours.requests += theirs.requests;
            ours.calls += theirs.calls;
            ours.successes += theirs.successes;
            ours.queue_growth += theirs.queue_growth;
        }
    }

    #[inline(always)]
    fn at(&mut self, time: f64) -> &mut Bin {
        &mut self.bins[lesser(time * self.per_second, self.last) as i32 as usize]
    }
}

impl Tally {
    pub(super) fn new(fleet: &Fleet) -> Self {
        let (server, latency) = (&fleet.server, fleet.service.latency);
        let is_constant = latency.is_constant() && !server.exponential_latency && fleet.network_delay == 0.0;
        let never_queues = server.workers.is_none() || server.queue == Some(0);
        let has_jitter = fleet.tiers.iter().any(|tier| tier.policy.backoff.is_random());
        Self {
            counts: Counts::default(),
            timeline: Timeline::new(fleet),
            times: Times::default(),
            duration: fleet.duration,
            trouble_ends: fleet.trouble().map_or(f64::INFINITY, |span| span.until),
            second: (0.0, 0),
            new_times: Vec::with_capacity(TIMES_AT_ONCE),
            times_repeat: is_constant && never_queues && !has_jitter && server.slowdown == 0.0,
            usual_time: (if is_constant { latency.median } else { f64::NAN }, 0),
        }
    }

    #[inline(always)]
    pub(super) fn count_request(&mut self, now: f64) {
        self.counts.requests += 1;
        self.counts.requests_after += u64::from(now >= self.trouble_ends);
        self.timeline.at(now).requests += 1;
    }

    #[inline(always)]
    pub(super) fn count_call(&mut self, now: f64) {
        if now >= self.second.0 {
            self.start_second(now);
        }
        self.counts.calls += 1;
        self.timeline.at(now).calls += 1;
    }

    #[inline(always)]
    pub(super) fn count_wait(&mut self, now: f64, wait: f64) {
        self.timeline.at(now).queue_growth += 1;
        self.timeline.at(now + wait).queue_growth -= 1;
        self.counts.queue_time += self.within_duration(now, wait);
    }

    #[inline(always)]
    pub(super) fn count_work(&mut self, start: f64, seconds: f64, is_wasted: bool) {
        self.counts.work += seconds;
        self.counts.wasted_work += if is_wasted { seconds } else { 0.0 };
        self.counts.busy_time += self.within_duration(start, seconds);
    }

    #[inline(always)]
    pub(super) fn count_ending(&mut self, born: f64, elapsed: f64, ending: Ending) {
        self.counts.endings[ending as usize] += 1;
        self.counts.time += elapsed;
        if ending == Ending::Success {
            self.counts.successes_after += u64::from(born >= self.trouble_ends);
            self.timeline.at(born + elapsed).successes += 1;
        }
        if elapsed == self.usual_time.0 {
            self.usual_time.1 += 1;
        } else if self.times_repeat {
            self.times.add_exact(elapsed, 1);
        } else {
            self.new_times.push(elapsed);
            if self.new_times.len() == TIMES_AT_ONCE {
                self.file_times();
            }
        }
    }

    pub(super) fn count_unfinished(&mut self, requests: u64) {
        self.counts.was_cut_short = true;
        self.counts.endings[Ending::Unfinished as usize] = requests;
        self.counts.time = f64::INFINITY;
        self.times.add_exact(f64::INFINITY, requests);
    }

    pub(super) fn close(&mut self) {
        self.start_second(f64::INFINITY);
        self.file_times();
        self.times.add_exact(self.usual_time.0, self.usual_time.1);
    }

    #[inline(always)]
    fn within_duration(&self, from: f64, seconds: f64) -> f64 {
        lesser(from + seconds, self.duration) - lesser(from, self.duration)
    }

    #[cold]
    fn start_second(&mut self, now: f64) {
        self.counts.peak_calls = self.counts.peak_calls.max(self.counts.calls - self.second.1);
        self.second = (now.floor() + 1.0, self.counts.calls);
    }

    #[inline(never)]
    fn file_times(&mut self) {
        self.times.add_all(&self.new_times, false);
        self.new_times.clear();
    }
}
