//! Many runs of a fleet, in parallel, each judged against a healthy one.

use super::recovery::{self, Verdict};
use super::size;
use crate::model::fleet::Fleet;
use crate::progress::Progress;
use crate::sim::dice::Seed;
use crate::sim::events::fleet::{self, Limits};
use crate::sim::events::tally::{Counts, Ending, Tally};
use crate::sim::events::timeline::Timeline;
use crate::stats::across::Estimate;
use crate::stats::times::Times;
use std::ops::Range;
use std::sync::OnceLock;

const SAMPLE_REQUESTS: f64 = 200_000.0;

/// Runs one fleet, and versions of it that differ in their server.
#[derive(Clone)]
pub struct Lab<'a> {
    pub fleet: &'a Fleet,
    pub seed: Seed,
    pub runs: u64,
    pub progress: &'a Progress,
    healthy: Fleet,
    limits: Limits,
    /// The healthy successes per second, if one figure serves for every run.
    steady_rate: OnceLock<Option<f64>>,
}

/// Some runs, in order.
pub struct Runs {
    pub each: Vec<(Counts, Verdict)>,
    /// Summed over the runs.
    pub timeline: Timeline,
    pub times: Times,
}

impl<'a> Lab<'a> {
    pub fn new(fleet: &'a Fleet, seed: Seed, runs: u64, progress: &'a Progress) -> Self {
        let (healthy, limits) = (fleet.healthy(), Limits::events(size::most_events(fleet)));
        Self {
            fleet,
            seed,
            runs,
            progress,
            healthy,
            limits,
            steady_rate: OnceLock::new(),
        }
    }

    /// The same lab, but it gives up on a run with more failures than this after the incident.
    pub fn impatient(&self, failures_after: u64) -> Self {
        Self {
            limits: Limits {
                failures_after,
                ..self.limits
            },
            ..self.clone()
        }
    }

    pub fn run_all(&self, fleet: &Fleet) -> Runs {
        self.run(fleet, 0..self.runs)
    }

    /// The runs with these numbers; at least one. They merge in a fixed order, whatever the threads do.
    pub fn run(&self, fleet: &Fleet, numbers: Range<u64>) -> Runs {
        let middle = numbers.start.midpoint(numbers.end);
        if middle == numbers.start {
            return self.run_one(fleet, middle);
        }
        let (early, late) = rayon::join(
            || self.run(fleet, numbers.start..middle),
            || self.run(fleet, middle..numbers.end),
        );
        early.followed_by(late)
    }

    /// The mean, over the runs, of the healthy successes per second in the last eighth.
    pub fn healthy_rate(&self, runs: &Runs) -> f64 {
        runs.each
            .iter()
            .map(|(_, verdict)| verdict.healthy_rate)
            .sum::<f64>()
            / runs.each.len() as f64
    }

    fn run_one(&self, fleet: &Fleet, number: u64) -> Runs {
        let tally = fleet::run(fleet, self.seed, number, self.limits);
        let verdict = recovery::judge(
            &tally,
            &self.healthy_successes(fleet, number, &tally),
            fleet,
        );
        self.progress.advance(1);
        Runs {
            each: vec![(tally.counts, verdict)],
            timeline: tally.timeline,
            times: tally.times,
        }
    }

    /// What a healthy fleet would have got in each bin of a run. Where one figure cannot say, because of outages or
    /// small numbers, a healthy twin goes through the same arrivals and outages.
    fn healthy_successes(&self, fleet: &Fleet, number: u64, own: &Tally) -> Vec<f64> {
        let successes = |tally: &Tally| {
            tally
                .timeline
                .bins()
                .iter()
                .map(|bin| bin.successes as f64)
                .collect()
        };
        if *fleet == self.healthy {
            return successes(own);
        }
        match self.steady_rate.get_or_init(|| self.find_steady_rate()) {
            Some(rate) => vec![rate * own.timeline.bin_seconds(); own.timeline.bins().len()],
            None => successes(&self.run_healthy(&self.healthy, number)),
        }
    }

    fn find_steady_rate(&self) -> Option<f64> {
        // Unless they share defences, requests to a healthy fleet do not affect one another, so a sample will do.
        let is_defended = self.healthy.tiers.iter().any(|tier| tier.defences.any());
        let most_rate = if is_defended {
            f64::INFINITY
        } else {
            SAMPLE_REQUESTS / self.healthy.duration
        };
        let sample = Fleet {
            rate: self.healthy.rate.min(most_rate),
            ..self.healthy.clone()
        };
        let tally = sample
            .service
            .is_steady()
            .then(|| self.run_healthy(&sample, 0))?;
        recovery::steady_rate(&tally, self.healthy.rate)
    }

    fn run_healthy(&self, fleet: &Fleet, number: u64) -> Tally {
        fleet::run(fleet, self.seed, number, Limits::events(self.limits.events))
    }
}

impl Runs {
    pub fn followed_by(mut self, later: Self) -> Self {
        self.each.extend(later.each);
        self.timeline.merge(&later.timeline);
        self.times.merge(&later.times);
        self
    }

    /// One total over another, with its error across the runs.
    pub fn ratio(&self, parts: impl Fn(&Counts) -> (f64, f64)) -> Option<Estimate> {
        Estimate::ratio(self.each.iter().map(|(counts, _)| parts(counts)))
    }

    /// The share of the requests that ended so.
    pub fn share(&self, ending: Ending) -> Option<Estimate> {
        self.ratio(|counts| (counts.ended(ending) as f64, counts.requests as f64))
    }

    pub fn total(&self, count: impl Fn(&Counts, &Verdict) -> u64) -> u64 {
        self.each
            .iter()
            .map(|(counts, verdict)| count(counts, verdict))
            .sum()
    }

    pub fn collapses(&self) -> u64 {
        self.total(|_, verdict| verdict.collapsed.into())
    }
}
