//! Some runs of one fleet, and the figures taken across them. Each stratum of runs counts by its
//! weight.

use super::recovery::RunHealth;
use crate::model::units::Seconds;
use crate::sim::events::ledger::Outcome;
use crate::sim::events::tally::RunCounts;
use crate::sim::events::timeline::{Bin, Timeline};
use crate::stats::across::{Estimate, StratumParts};
use crate::stats::binomial;
use crate::stats::times::Times;

pub struct JudgedRun {
    pub number: u64,
    /// Its part in the figures of a full set.
    pub weight: f64,
    pub counts: RunCounts,
    pub health: RunHealth,
}

/// The runs of one stratum.
pub struct Stratum {
    pub index: usize,
    pub weight: f64,
    /// As [`StratumParts::known_spread`].
    pub spread: f64,
    /// In the order of their numbers; never empty.
    pub runs: Vec<JudgedRun>,
    /// For each station, summed over the runs.
    pub timelines: Vec<Timeline>,
    pub times: Times,
}

/// The strata that have a run, in order; never empty.
pub struct FleetRuns(Vec<Stratum>);

/// One station in a mean run, for each stretch of time.
pub struct MeanTimeline {
    pub bin_length: Seconds,
    pub calls: Vec<f64>,
    pub successes: Vec<f64>,
    /// At its end.
    pub queue: Vec<f64>,
}

impl FleetRuns {
    pub fn of(stratum: Stratum) -> Self {
        Self(vec![stratum])
    }

    pub fn followed_by(mut self, later: Self) -> Self {
        for theirs in later.0 {
            match self.0.binary_search_by_key(&theirs.index, |own| own.index) {
                Err(place) => self.0.insert(place, theirs),
                Ok(place) => {
                    let ours = &mut self.0[place];
                    ours.runs.extend(theirs.runs);
                    ours.times.merge(&theirs.times);
                    let timelines = ours.timelines.iter_mut().zip(&theirs.timelines);
                    timelines.for_each(|(ours, theirs)| ours.merge(theirs));
                }
            }
        }
        self
    }

    pub fn each(&self) -> impl Iterator<Item = &JudgedRun> + Clone {
        self.0.iter().flat_map(|stratum| &stratum.runs)
    }

    pub fn count(&self) -> u64 {
        self.each().count() as u64
    }

    /// The runs of which something is true.
    pub fn count_if(&self, holds: impl Fn(&JudgedRun) -> bool) -> u64 {
        self.each().filter(|run| holds(run)).count() as u64
    }

    pub fn collapses(&self) -> u64 {
        self.count_if(|run| run.health.has_collapsed)
    }

    /// That a run collapses, with its interval.
    pub fn chance_of_collapse(&self, confidence: f64) -> (f64, (f64, f64)) {
        let collapses = |run: &JudgedRun| u64::from(run.health.has_collapsed);
        let interval = self.interval_if_independent(collapses, |_| 1, confidence);
        (self.mean(|run| collapses(run) as f64), interval)
    }

    /// Clopper and Pearson's, for the share of some things that are hits.
    pub fn interval_if_independent(
        &self,
        hits: impl Fn(&JudgedRun) -> u64,
        things: impl Fn(&JudgedRun) -> u64,
        confidence: f64,
    ) -> (f64, f64) {
        let add = |(low, high): (f64, f64), stratum: &Stratum| {
            let runs = || stratum.runs.iter();
            let (least, most) = match runs().map(&things).sum() {
                0 => (0.0, 1.0),
                all => binomial::interval(runs().map(&hits).sum(), all, confidence),
            };
            (low + stratum.weight * least, high + stratum.weight * most)
        };
        self.0.iter().fold((0.0, 0.0), add)
    }

    pub fn total(&self, count: impl Fn(&RunCounts) -> u64) -> u64 {
        self.each().map(|run| count(&run.counts)).sum()
    }

    pub fn mean(&self, figure: impl Fn(&JudgedRun) -> f64) -> f64 {
        let mean = self.estimate(|run| (figure(run), 1.0));
        mean.expect("there is a run").value
    }

    /// One total over another, with its error across the runs. `None` if the second is 0.
    pub fn ratio(
        &self,
        above: impl Fn(&RunCounts) -> f64,
        below: impl Fn(&RunCounts) -> f64,
    ) -> Option<Estimate> {
        self.estimate(|run| (above(&run.counts), below(&run.counts)))
    }

    /// The same, from each run's part of both.
    pub fn estimate(&self, parts: impl Fn(&JudgedRun) -> (f64, f64)) -> Option<Estimate> {
        let of_stratum = |own: &Stratum| StratumParts {
            weight: own.weight,
            known_spread: own.spread,
            parts: own.runs.iter().map(&parts).collect(),
        };
        Estimate::stratified(&Vec::from_iter(self.0.iter().map(of_stratum)))
    }

    /// The mean of a figure over all the requests.
    pub fn per_request(&self, figure: impl Fn(&RunCounts) -> f64) -> Option<f64> {
        let mean = self.ratio(figure, |counts| counts.requests as f64)?;
        Some(mean.value)
    }

    /// The share of the requests that ended so.
    pub fn share_ending(&self, outcome: Outcome) -> Option<f64> {
        self.per_request(|counts| counts.ended(outcome) as f64)
    }

    pub fn times(&self) -> Times {
        /// Times are counted in whole numbers, so a weight is so many of them.
        const WHOLE: f64 = 1e8;

        if let [only] = &self.0[..] {
            return only.times.clone();
        }
        let mut all = Times::default();
        for own in &self.0 {
            let times = (WHOLE * own.weight / own.runs.len() as f64).ceil();
            all.merge(&own.times.repeated(times as u64));
        }
        all
    }

    pub fn timeline(&self, station: usize) -> MeanTimeline {
        let first = &self.0[0].timelines[station];
        let mean = |values: &dyn Fn(&Timeline) -> Vec<u64>| {
            let mut means = vec![0.0; first.bins().len()];
            for own in &self.0 {
                for (mean, sum) in means.iter_mut().zip(values(&own.timelines[station])) {
                    *mean += own.weight * sum as f64 / own.runs.len() as f64;
                }
            }
            means
        };

        let of_bins = |count: fn(&Bin) -> u64| mean(&|own| own.bins().iter().map(count).collect());
        MeanTimeline {
            bin_length: first.bin_length(),
            calls: of_bins(|bin| bin.calls),
            successes: of_bins(|bin| bin.successes),
            queue: mean(&|own| own.queue_lengths().collect()),
        }
    }
}
