//! Some runs of one fleet, and the figures taken across them.

use super::recovery::RunHealth;
use crate::sim::events::ledger::Outcome;
use crate::sim::events::tally::RunCounts;
use crate::sim::events::timeline::Timeline;
use crate::stats::across::Estimate;
use crate::stats::times::Times;

pub struct JudgedRun {
    pub counts: RunCounts,
    pub health: RunHealth,
}

pub struct FleetRuns {
    /// In the order of their numbers; never empty.
    pub each: Vec<JudgedRun>,
    /// Summed over the runs.
    pub timeline: Timeline,
    pub times: Times,
}

impl FleetRuns {
    pub fn followed_by(mut self, later: Self) -> Self {
        self.each.extend(later.each);
        self.timeline.merge(&later.timeline);
        self.times.merge(&later.times);
        self
    }

    pub fn count(&self) -> u64 {
        self.each.len() as u64
    }

    /// The runs of which something is true.
    pub fn count_if(&self, holds: impl Fn(&JudgedRun) -> bool) -> u64 {
        self.each.iter().filter(|run| holds(run)).count() as u64
    }

    pub fn collapses(&self) -> u64 {
        self.count_if(|run| run.health.has_collapsed)
    }

    pub fn total(&self, count: impl Fn(&RunCounts) -> u64) -> u64 {
        self.each.iter().map(|run| count(&run.counts)).sum()
    }

    pub fn mean(&self, figure: impl Fn(&JudgedRun) -> f64) -> f64 {
        self.each.iter().map(figure).sum::<f64>() / self.count() as f64
    }

    /// One total over another, with its error across the runs. `None` if the second is 0.
    pub fn ratio(
        &self,
        above: impl Fn(&RunCounts) -> f64,
        below: impl Fn(&RunCounts) -> f64,
    ) -> Option<Estimate> {
        Estimate::ratio(
            self.each
                .iter()
                .map(|run| (above(&run.counts), below(&run.counts))),
        )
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
}
