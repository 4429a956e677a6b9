//! What is counted in a run of a fleet.

use super::ledger::{Ledger, Outcome, StationLedger};
use super::open_requests::OpenRequest;
use super::station_tally::{StationCounts, StationTally};
use super::timeline::Timeline;
use crate::model::fleet::Fleet;
use crate::model::units::Seconds;
use crate::simd::{self, keep, vectorised};
use crate::stats::times::Times;

#[derive(Debug, Clone, Default, PartialEq)]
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
    /// The sum of the requests' times.
    pub time: Seconds,
    /// Filled in when the run is closed.
    pub stations: Vec<StationCounts>,
    /// In the order of [`Fleet::callers`]; counted only in a system.
    pub callers: Vec<CallerCounts>,
    /// When the run was cut short.
    pub cut_at: Option<Seconds>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct CallerCounts {
    pub requests: u64,
    pub attempts: u64,
    pub failures: u64,
}

/// A run that is over.
pub struct PlayedRun {
    pub counts: RunCounts,
    /// One for each station.
    pub timelines: Vec<Timeline>,
    pub times: Times,
}

#[derive(Debug, Clone)]
pub struct FleetTally {
    counts: RunCounts,
    front: StationTally,
    behind: Vec<StationTally>,
    times: Times,
    duration: Seconds,
    trouble_ends: Seconds,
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

const AT_ONCE: usize = 256;

impl RunCounts {
    pub fn front(&self) -> &StationCounts {
        &self.stations[0]
    }

    pub fn ended(&self, outcome: Outcome) -> u64 {
        self.outcomes[outcome as usize]
    }
}

impl FleetTally {
    pub(super) fn new(fleet: &Fleet) -> Self {
        let front = fleet.front();
        let server = &front.server;
        let is_constant = front.service.has_fixed_latencies()
            && !server.exponential_latency
            && front.network_delay == Seconds::ZERO
            && fleet.dependencies.is_empty();
        let never_queues = server.workers.is_none() || server.queue == Some(0);
        let has_jitter = fleet.callers().any(|tier| tier.policy.backoff.is_random());

        Self {
            counts: RunCounts {
                callers: vec![CallerCounts::default(); fleet.callers().count()],
                ..RunCounts::default()
            },
            front: StationTally::new(fleet),
            behind: (1..fleet.stations.len())
                .map(|_| StationTally::new(fleet))
                .collect(),
            times: Times::default(),
            duration: fleet.duration,
            trouble_ends: fleet.trouble().map_or(Seconds::INFINITE, |span| span.until),
            unfiled: Unfiled {
                born_if_success: [0.0; AT_ONCE],
                elapsed: [0.0; AT_ONCE],
                len: 0,
            },
            times_repeat: is_constant
                && never_queues
                && !has_jitter
                && server.slowdown == Seconds::ZERO,
            usual_time: is_constant.then_some(front.service.latency.median.0),
        }
    }

    /// For times in order, of which the first so many were `made`.
    pub(super) fn count_requests(&mut self, times: &[f64], made: usize) {
        self.counts.never_made += (times.len() - made) as u64;
        let from =
            |start: Seconds| (times.len() - times.partition_point(|&time| time < start.0)) as u64;
        self.counts.requests += times.len() as u64;
        self.counts.requests_after += from(self.trouble_ends);
        self.counts.late_requests += from(self.duration / 2.0);
    }

    #[inline(always)]
    pub(super) fn count_end(&mut self, born: Seconds, elapsed: Seconds, outcome: Outcome) {
        let is_success = outcome == Outcome::Success;
        if !is_success {
            self.counts.outcomes[outcome as usize] += 1;
            self.counts.failures_after += u64::from(born >= self.trouble_ends);
        }

        // The remainder spares a check of the bounds.
        let unfiled = &mut self.unfiled;
        let place = unfiled.len % AT_ONCE;
        unfiled.born_if_success[place] = if is_success { born.0 } else { f64::NAN };
        unfiled.elapsed[place] = elapsed.0;
        unfiled.len += 1;
        if unfiled.len == AT_ONCE {
            self.file_endings();
        }
    }

    /// So far: in all, and after the last scripted event.
    pub(super) fn failures(&self) -> [u64; 2] {
        let all = self.counts.outcomes.iter().sum::<u64>() - self.counts.ended(Outcome::Success);
        [all, self.counts.failures_after]
    }

    pub(super) fn close(mut self, cut_at: Option<Seconds>) -> PlayedRun {
        self.file_endings();
        let mut counts = self.counts;
        let unfinished = counts.requests - counts.outcomes.iter().sum::<u64>();
        assert!(
            unfinished == 0 || cut_at.is_some(),
            "every request ends once"
        );

        counts.cut_at = cut_at;
        if unfinished > 0 {
            counts.outcomes[Outcome::Unfinished as usize] = unfinished;
            counts.time = Seconds::INFINITE;
            self.times.add_exact(f64::INFINITY, unfinished);
        }

        let stations = std::iter::once(self.front).chain(self.behind);
        let timelines;
        (counts.stations, timelines) = stations.map(StationTally::close).unzip();
        PlayedRun {
            counts,
            timelines,
            times: self.times,
        }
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
                *place = self.front.timeline.place(born + elapsed);
            }
            for &place in &places[..len] {
                self.front.timeline.bin(place).successes += 1;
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
    fn of_station(&mut self, station: usize) -> &mut impl StationLedger {
        match station {
            0 => &mut self.front,
            _ => &mut self.behind[station - 1],
        }
    }

    #[inline(always)]
    fn count_request(&mut self, caller: usize, attempts: u32, outcome: Outcome) {
        let counts = &mut self.counts.callers[caller];
        counts.requests += 1;
        counts.attempts += u64::from(attempts);
        counts.failures += u64::from(outcome != Outcome::Success);
    }

    #[inline(always)]
    fn count_ending(&mut self, open: &OpenRequest, outcome: Outcome) {
        self.count_end(open.born, open.request.elapsed, outcome);
    }
}
