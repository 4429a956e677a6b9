//! Which of two policies is the better answer.

use super::judge::Judge;
use super::space::Candidate;
use super::verdict::Verdict;
use crate::model::units::Seconds;
use crate::scenario::key::AnyKey;
use crate::scenario::keys::policy::{BASE_DELAY, MAX_DELAY, TIMEOUT};
use crate::scenario::keys::{default_of, task::KICKS};
use crate::study::bisect::first_where;
use std::cmp::Ordering;
use strum::{Display, EnumString};

/// What a policy is preferred by, the weightiest first. In each, less is better.
#[derive(PartialEq, PartialOrd)]
struct Rank {
    attempts: f64,
    /// A timeout that was left out is as long as it can be: each call cut off may repeat a write.
    timeout_negated: f64,
    /// Where the model cannot choose a delay, p99 would pick the shortest for no reason. These two
    /// then keep the delays that were left out as near their defaults as they can be.
    base_from_default: Seconds,
    cap_negated: f64,
    p99: Seconds,
    kicks: u32,
    success_negated: f64,
}

/// Why a runner-up was not chosen.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, EnumString)]
#[non_exhaustive]
pub enum LostOn {
    /// It needs more of them.
    #[strum(serialize = "attempts")]
    Attempts,
    /// Its timeout is shorter, and so repeats more writes.
    #[strum(serialize = "timeout")]
    Timeout,
    /// The model gives no reason for any delays, and its own are further from the defaults.
    #[strum(serialize = "unusual delays")]
    Delays,
    /// Its p99 time is longer.
    #[strum(serialize = "p99 time")]
    P99,
    /// It needs more of the watchdog's.
    #[strum(serialize = "kicks")]
    Kicks,
    /// It succeeds no more often, and is alike in all else.
    #[strum(serialize = "success")]
    Success,
}

impl Judge<'_> {
    /// `Less` if `a` is preferred.
    pub fn preference(&self, a: &Verdict, b: &Verdict) -> Ordering {
        self.rank(a)
            .partial_cmp(&self.rank(b))
            .unwrap_or(Ordering::Equal)
    }

    /// The weightiest way in which a runner-up is behind the choice, on the trials of the search.
    pub fn why_behind(&self, runner_up: Candidate, choice: Candidate) -> LostOn {
        let [theirs, ours] = [runner_up, choice].map(|one| self.rank(&self.ranked(one)));
        let delays = |rank: &Rank| (rank.base_from_default, rank.cap_negated);
        let differences = [
            (LostOn::Attempts, theirs.attempts != ours.attempts),
            (
                LostOn::Timeout,
                theirs.timeout_negated != ours.timeout_negated,
            ),
            (LostOn::Delays, delays(&theirs) != delays(&ours)),
            (LostOn::P99, theirs.p99 != ours.p99),
            (LostOn::Kicks, theirs.kicks != ours.kicks),
        ];
        let first = differences.into_iter().find(|&(_, differs)| differs);
        first.map_or(LostOn::Success, |(reason, _)| reason)
    }

    fn rank(&self, verdict: &Verdict) -> Rank {
        let keys = self.space.row(verdict.candidate);
        let if_moot = |key: &AnyKey, amount| {
            if self.space.is_moot(key) {
                amount
            } else {
                Seconds::ZERO
            }
        };

        // Any base below the default comes before any above it.
        let base = keys.get(&BASE_DELAY);
        let usual = default_of(&BASE_DELAY);
        let from_default = if base <= usual { usual - base } else { base };
        let cap = keys.max_delay().unwrap_or(Seconds::INFINITE);

        let chosen_timeout = keys
            .get(&TIMEOUT)
            .filter(|_| self.space.is_left_out(&TIMEOUT));

        Rank {
            attempts: self.space.attempts(verdict.candidate),
            timeout_negated: -chosen_timeout.unwrap_or(Seconds::INFINITE).0,
            base_from_default: if_moot(&BASE_DELAY, from_default),
            cap_negated: -if_moot(&MAX_DELAY, cap).0,
            p99: verdict.costs.p99,
            kicks: keys.get(&KICKS),
            success_negated: -verdict.success().0,
        }
    }

    pub fn most_successful(&self, verdicts: Vec<Verdict>) -> Option<Verdict> {
        verdicts.into_iter().min_by(|a, b| {
            let by_success = b.success().0.total_cmp(&a.success().0);
            by_success.then_with(|| self.preference(a, b))
        })
    }

    /// The same shape without the attempts that add nothing to speak of.
    pub fn leanest(&self, candidate: Candidate) -> Candidate {
        let failure = |cap| self.ranked(candidate.with_cap(cap)).success().rest().0;
        let as_good = failure(candidate.cap) * 1.001;
        candidate.with_cap(first_where(0..candidate.cap, |cap| failure(cap) <= as_good))
    }

    /// The shape's most attempts, among its first so many caps, that keep within the limits.
    pub fn most_within_limits(&self, shape: usize, caps: usize) -> Option<Candidate> {
        // The worst wait takes no trials, so it goes first.
        let waits_too_long = |cap| {
            let mut rows = self.space.rows(Candidate { shape, cap });
            rows.any(|row| {
                self.space
                    .case(row)
                    .request
                    .worst()
                    .wait
                    .exceeds(self.goal.limits.wait)
            })
        };
        let mut within = first_where(0..caps, waits_too_long);

        let ranked = |cap| self.ranked(Candidate { shape, cap });
        if self.goal.limits_an_estimate() {
            within = first_where(0..within, |cap| !self.is_within_limits(&ranked(cap)));
        }
        within.checked_sub(1).map(|cap| Candidate { shape, cap })
    }
}
