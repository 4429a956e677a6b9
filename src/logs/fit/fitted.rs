//! What a fit finds.

use crate::logs::cells::status::Fate;
use crate::logs::records::LoggedRequest;
use crate::logs::timeline::{Pace, seconds};
use crate::stats::estimate::IntervalEstimate;

/// With fewer failures, or fewer successes, finding no clusters says little.
pub const ENOUGH_TO_TELL: u64 = 20;

/// What one log, one list or one group of rows shows. Whatever it cannot show is `None`.
#[derive(Debug, Clone, Default)]
pub struct Fit {
    pub counts: Option<FateCounts>,
    pub incidents: Option<u64>,
    /// The first and the last time, in nanoseconds.
    pub period: Option<(i64, i64)>,
    /// `None` without two different times of calls.
    pub pace: Option<Pace>,
    pub pattern: Option<Pattern>,
    /// Outside outages.
    pub failure_rate: Option<IntervalEstimate>,
    /// The independent calls that would tell that rate as well.
    pub calm_calls: f64,
    pub outages: Option<FittedOutages>,
    /// Of the successes: the median and the 99th percentile.
    pub latency: Option<[IntervalEstimate; 2]>,
    pub median_latency_of_all: Option<f64>,
    pub median_latency_of_failures: Option<f64>,
}

/// Whether failures come together.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pattern {
    Independent,
    Clustered,
    TooLittleData,
    /// Many failures, and no success to set them against.
    AllFailed,
}

#[derive(Debug, Clone)]
pub struct FittedOutages {
    pub share: IntervalEstimate,
    pub length: IntervalEstimate,
    /// Where the lengths are clearly not exponential.
    pub length_p99: Option<f64>,
    pub failure_rate: Option<IntervalEstimate>,
    /// From start to end in nanoseconds, in order. In a log, those that stand out singly.
    pub found: Vec<(i64, i64)>,
    /// How many of those reach an end of the log or a silence in it, and so may have been longer.
    pub cut_off: usize,
    pub sample: OutageSample,
}

/// How much is known of outages, as the exact observations that would tell as much.
#[derive(Debug, Clone, Copy)]
pub struct OutageSample {
    /// For how often they come.
    pub outages: f64,
    /// For their mean length.
    pub timed: f64,
    /// For their failure rate.
    pub calls: Option<f64>,
    /// The length in seconds from which on nearly all are among those found.
    pub surely_found: f64,
}

impl Fit {
    /// The median time in seconds from one timestamp to the next.
    pub fn usual_gap(&self) -> Option<f64> {
        self.pace.map(|pace| seconds(pace.median_gap))
    }

    /// The seconds that it shows the service for.
    pub fn covered(&self) -> Option<f64> {
        self.pace.map(|pace| seconds(pace.covered)).or(self.span())
    }

    /// In seconds.
    pub fn span(&self) -> Option<f64> {
        self.period.map(|(first, last)| seconds(last - first))
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct FateCounts {
    pub successes: u64,
    pub throttled: u64,
    /// The other 429s, which a fitted rate limit accounts for.
    pub over_limit: u64,
    pub server_errors: u64,
    pub without_status: u64,
    pub refused: u64,
    pub informational: u64,
    /// Stretches of failures with no other request between.
    pub runs: u64,
    pub longest_run: u64,
}

impl FateCounts {
    pub(super) fn of(requests: &[LoggedRequest]) -> Self {
        let mut counts = Self::default();
        let mut run = 0;
        for request in requests {
            match request.fate {
                Fate::Success => counts.successes += 1,
                Fate::Throttled => counts.throttled += 1,
                Fate::OverLimit => counts.over_limit += 1,
                Fate::ServerError => counts.server_errors += 1,
                Fate::NoStatus => counts.without_status += 1,
                Fate::Refused => counts.refused += 1,
                Fate::Informational => counts.informational += 1,
            }

            run = if request.fate.is_failure() {
                run + 1
            } else {
                0
            };
            counts.runs += u64::from(run == 1);
            counts.longest_run = counts.longest_run.max(run);
        }
        counts
    }

    pub fn failures(&self) -> u64 {
        self.throttled + self.server_errors + self.without_status
    }

    /// The requests that the failure rate is a share of.
    pub fn judged(&self) -> u64 {
        self.successes + self.failures()
    }

    /// The pattern unless clusters show.
    pub(super) fn plain_pattern(&self) -> Pattern {
        match (self.failures(), self.successes) {
            (ENOUGH_TO_TELL.., ENOUGH_TO_TELL..) => Pattern::Independent,
            (ENOUGH_TO_TELL.., 0) => Pattern::AllFailed,
            _ => Pattern::TooLittleData,
        }
    }

    /// Whether no mixture of fates among so few requests would be enough to tell a pattern.
    pub fn are_few(&self) -> bool {
        self.judged() < 2 * ENOUGH_TO_TELL
    }

    pub fn requests(&self) -> u64 {
        self.judged() + self.over_limit + self.refused + self.informational
    }
}
