//! Finding the policy to recommend.
//!
//! Within a shape, success and every cost rise with the attempts, so only its fewest attempts that reach
//! the target can be the answer. A quick look rules out each shape's hopeless caps. Then the whole budget
//! goes only to the shape that would be preferred, until one is confirmed on fresh trials.

use super::judge::{Judge, Standing, Verdict};
use super::space::Candidate;
use crate::scenario::keys::policy::{ATTEMPTS, BASE_DELAY, MAX_DELAY};
use crate::scenario::keys::{default_value, task::KICKS};
use rayon::prelude::*;
use std::cmp::Ordering;

/// Trials that rule policies out, that rank them, and that stand behind the figures reported.
const QUICK_TRIALS: u64 = 1 << 17;
const RANKING_TRIALS: u64 = 200_000;
const REPORTED_TRIALS: u64 = 1_000_000;
/// Each further confirmation is one more chance for luck to pass a policy.
const MOST_CONFIRMATIONS: u64 = 6;
/// Shapes that get the whole budget. If so many are too close to call, so are most of the others.
const FULL_LOOKS: u32 = 16;
const MOST_RUNNERS_UP: usize = 3;

#[expect(clippy::large_enum_variant, reason = "a run makes just one")]
pub enum Outcome {
    /// The choice, confirmed on fresh trials, and the runners-up.
    Meets(Verdict, Vec<Verdict>),
    /// The policy that is likeliest to meet the goal.
    Inconclusive(Verdict),
    Infeasible {
        /// The most successful policy within the limits, if any is within them.
        best: Option<Verdict>,
        /// The policy that reaches the target, if any does, and least exceeds the limits.
        too_costly: Option<Verdict>,
        /// The most successful policy of all.
        utmost: Verdict,
    },
}

/// A policy that may yet be the answer.
#[derive(Clone, Copy)]
struct Lead {
    verdict: Verdict,
    /// The trials that showed it to reach the target; `None` if it is only not ruled out.
    shown_by: Option<u64>,
}

impl Judge<'_> {
    pub fn search(&self) -> Outcome {
        let leads = (0..self.space.shapes.len())
            .into_par_iter()
            .filter_map(|shape| self.first_lead(shape));
        let (mut leads, mut too_costly, mut unsure, mut confirmations) =
            (leads.collect::<Vec<_>>(), Vec::new(), Vec::new(), 0);
        let mut followed = 0;
        leads.sort_by(|a, b| self.preference(&b.verdict, &a.verdict));
        while let Some(lead) = leads.pop() {
            let next = match lead.shown_by {
                _ if !self.is_within_limits(&lead.verdict) => {
                    too_costly.push(lead);
                    None
                }
                None => {
                    followed += 1;
                    let most = if followed <= FULL_LOOKS {
                        self.budget
                    } else {
                        (self.budget / 16).max(self.scaled(QUICK_TRIALS))
                    };
                    self.follow(lead.verdict.candidate, most, &mut unsure)
                }
                Some(_) if confirmations == MOST_CONFIRMATIONS => {
                    unsure.push(lead.verdict);
                    break;
                }
                Some(needed) => {
                    confirmations += 1;
                    let trials = (needed * 4)
                        .max(self.scaled(REPORTED_TRIALS))
                        .min(self.budget);
                    let fresh = self.verdict(
                        lead.verdict.candidate,
                        self.seed().fresh(confirmations),
                        trials,
                    );
                    if !self.is_within_limits(&fresh) {
                        too_costly.push(Lead {
                            verdict: fresh,
                            ..lead
                        });
                        continue;
                    } else if fresh.standing == Standing::Reaches {
                        return Outcome::Meets(fresh, self.runners_up(&lead.verdict, &leads));
                    }
                    unsure.push(fresh);
                    let Candidate { shape, cap } = fresh.candidate;
                    self.lead(
                        Candidate {
                            shape,
                            cap: cap + 1,
                        },
                        None,
                    )
                }
            };
            if let Some(next) = next {
                leads.insert(
                    leads.partition_point(|lead| {
                        self.preference(&lead.verdict, &next.verdict).is_ge()
                    }),
                    next,
                );
            }
        }
        match self.most_successful(unsure) {
            Some(likeliest) => self.last_look(self.leanest(likeliest)),
            None => self.infeasible(too_costly),
        }
    }

    /// A policy's figures for the report, from trials that played no part in the search.
    pub fn reported(&self, candidate: Candidate) -> Verdict {
        self.verdict(
            candidate,
            self.seed().fresh(0),
            self.scaled(REPORTED_TRIALS),
        )
    }

    pub fn ranked(&self, candidate: Candidate) -> Verdict {
        self.verdict(candidate, self.seed(), self.scaled(RANKING_TRIALS))
    }

    /// The shape's fewest attempts that a few trials do not rule out.
    fn first_lead(&self, shape: usize) -> Option<Lead> {
        let (caps, trials) = (self.space.caps(shape), self.scaled(QUICK_TRIALS));
        let is_possible =
            |cap| self.standing(Candidate { shape, cap }, trials).0 != Standing::Short;
        self.lead(
            Candidate {
                shape,
                cap: is_possible(caps - 1).then(|| first_where(0..caps - 1, is_possible))?,
            },
            None,
        )
    }

    fn lead(&self, candidate: Candidate, shown_by: Option<u64>) -> Option<Lead> {
        (candidate.cap < self.space.caps(candidate.shape)).then(|| Lead {
            verdict: self.ranked(candidate),
            shown_by,
        })
    }

    /// The fewest attempts, from these on, that are shown to reach the target. Notes any that are too close to call.
    fn follow(
        &self,
        Candidate { shape, cap: first }: Candidate,
        most: u64,
        unsure: &mut Vec<Verdict>,
    ) -> Option<Lead> {
        let caps = self.space.caps(shape);
        let mut known = vec![None; caps];
        let mut standing = |cap: usize| {
            *known[cap].get_or_insert_with(|| self.standing(Candidate { shape, cap }, most))
        };
        let mut reaches = |cap| standing(cap).0 == Standing::Reaches;
        let reaching = if reaches(caps - 1) {
            first_where(first..caps - 1, reaches)
        } else {
            caps
        };
        if reaching > first && standing(reaching - 1).0 == Standing::Unsure {
            let close = self.dearest_within_limits(shape, reaching);
            unsure.extend(
                close.filter(|verdict| standing(verdict.candidate.cap).0 == Standing::Unsure),
            );
        }
        self.lead(
            Candidate {
                shape,
                cap: reaching,
            },
            (reaching < caps).then(|| standing(reaching).1),
        )
    }

    /// The lead, once it is shown to reach the target.
    fn shown(&self, lead: &Lead) -> Option<Verdict> {
        lead.shown_by
            .map_or_else(
                || self.follow(lead.verdict.candidate, self.budget, &mut Vec::new()),
                |_| Some(*lead),
            )
            .map(|lead| lead.verdict)
    }

    /// The shape's most attempts, among its first so many caps, that keep within the limits.
    fn dearest_within_limits(&self, shape: usize, caps: usize) -> Option<Verdict> {
        let waits_too_long = |cap| {
            self.space
                .rows(Candidate { shape, cap })
                .any(|row| self.space.case(row).request.worst().wait > self.goal.limits.wait)
        };
        let mut caps = first_where(0..caps, waits_too_long);
        if self.goal.limits.p99.min(self.goal.limits.calls).is_finite() {
            caps = first_where(0..caps, |cap| {
                !self.is_within_limits(&self.ranked(Candidate { shape, cap }))
            });
        }
        Some(self.ranked(Candidate {
            shape,
            cap: caps.checked_sub(1)?,
        }))
    }

    /// Spends the whole budget, afresh, on the likeliest policy.
    fn last_look(&self, candidate: Candidate) -> Outcome {
        let fresh = self.verdict(candidate, self.seed().fresh(0), self.budget);
        match fresh.standing == Standing::Reaches && self.is_within_limits(&fresh) {
            true => Outcome::Meets(fresh, Vec::new()),
            false => Outcome::Inconclusive(fresh),
        }
    }

    fn infeasible(&self, mut too_costly: Vec<Lead>) -> Outcome {
        let shapes = || (0..self.space.shapes.len()).into_par_iter();
        let best = self.most_successful(
            shapes()
                .filter_map(|shape| self.dearest_within_limits(shape, self.space.caps(shape)))
                .collect(),
        );
        let utmost = self.most_successful(
            shapes()
                .map(|shape| {
                    self.ranked(Candidate {
                        shape,
                        cap: self.space.caps(shape) - 1,
                    })
                })
                .collect(),
        );
        let excess = |verdict: &Verdict| {
            self.goal
                .excesses(verdict.costs)
                .iter()
                .map(|excess| excess.ratio)
                .fold(0.0, f64::max)
        };
        too_costly.sort_by(|a, b| excess(&a.verdict).total_cmp(&excess(&b.verdict)));
        let reaching = too_costly
            .iter()
            .filter_map(|lead| self.shown(lead))
            .filter(|verdict| !self.is_within_limits(verdict));
        Outcome::Infeasible {
            best: best.map(|best| self.reported(self.leanest(best))),
            too_costly: reaching
                .take(3)
                .min_by(|a, b| excess(a).total_cmp(&excess(b))),
            utmost: self.reported(self.leanest(utmost.expect("a space has a shape"))),
        }
    }

    /// The same shape without the attempts that add nothing to speak of.
    fn leanest(&self, verdict: Verdict) -> Candidate {
        let (shape, failure) = (
            verdict.candidate.shape,
            1.0 - self.ranked(verdict.candidate).success(),
        );
        let cap = first_where(0..verdict.candidate.cap, |cap| {
            1.0 - self.ranked(Candidate { shape, cap }).success() <= failure * 1.001
        });
        Candidate { shape, cap }
    }

    fn most_successful(&self, verdicts: Vec<Verdict>) -> Option<Verdict> {
        verdicts.into_iter().min_by(|a, b| {
            b.success()
                .total_cmp(&a.success())
                .then_with(|| self.preference(a, b))
        })
    }

    /// The next best policies, without those that differ only in a cap that they never reach.
    fn runners_up(&self, choice: &Verdict, leads: &[Lead]) -> Vec<Verdict> {
        let behaviour = |verdict: &Verdict| {
            (
                self.space.row(verdict.candidate).limit(&ATTEMPTS),
                verdict.costs.wait,
                verdict.costs.p99,
                verdict.success(),
            )
        };
        let mut seen = vec![behaviour(choice)];
        let distinct = leads.iter().rev().filter(|lead| {
            let is_new = !seen.contains(&behaviour(&lead.verdict));
            seen.push(behaviour(&lead.verdict));
            is_new && self.is_within_limits(&lead.verdict)
        });
        let mut shown: Vec<_> = distinct
            .take(2 * MOST_RUNNERS_UP)
            .filter_map(|lead| self.shown(lead))
            .collect();
        shown.retain(|verdict| self.is_within_limits(verdict));
        shown.sort_by(|a, b| self.preference(a, b));
        shown
            .iter()
            .take(MOST_RUNNERS_UP)
            .map(|verdict| self.reported(verdict.candidate))
            .collect()
    }

    /// The fewest attempts, then the lowest p99 time. Where delays are moot, that would always pick the
    /// shortest for no reason, so those left out stay as near their defaults as they can.
    fn preference(&self, a: &Verdict, b: &Verdict) -> Ordering {
        let rank = |verdict: &Verdict| {
            let row = self.space.row(verdict.candidate);
            let moot = |key, amount: f64| {
                if self.space.left_out.contains(&key) && self.space.delays_are_moot {
                    amount
                } else {
                    0.0
                }
            };
            let default_base = default_value(&BASE_DELAY).number().unwrap_or_default();
            let base = row.number(&BASE_DELAY);
            let from_default = if base <= default_base {
                default_base - base
            } else {
                base
            };
            let shortened = -row.limit(&MAX_DELAY);
            [
                row.limit(&ATTEMPTS),
                moot(&BASE_DELAY, from_default),
                moot(&MAX_DELAY, shortened),
                verdict.costs.p99,
                row.number(&KICKS),
                -verdict.success(),
            ]
        };
        rank(a).partial_cmp(&rank(b)).unwrap_or(Ordering::Equal)
    }
}

/// The first index for which a condition holds that stays true from there on; else the range's end.
/// It looks near the start first, where answers mostly are.
pub fn first_where(range: std::ops::Range<usize>, mut holds: impl FnMut(usize) -> bool) -> usize {
    let (mut start, mut end, mut stride) = (range.start, range.end, 1);
    while start < end {
        let probe = (start + stride - 1).min(start.midpoint(end));
        if holds(probe) {
            end = probe
        } else {
            (start, stride) = (probe + 1, stride * 2)
        }
    }
    start
}
