//! Finding the policy to recommend.
//!
//! Within a shape, success and every cost rise with the attempts. So bisection finds each shape's
//! fewest attempts that reach the target, and no other cap of that shape can be the answer.

use super::judge::{Judge, Standing, Verdict};
use super::space::Candidate;
use crate::scenario::keys::policy::{ATTEMPTS, BASE_DELAY, MAX_DELAY};
use crate::scenario::keys::{default_value, task::KICKS};
use rayon::prelude::*;
use std::cmp::Ordering;

/// Trials that rank policies, and trials behind the figures that are reported.
const RANKING_TRIALS: u64 = 200_000;
const REPORTED_TRIALS: u64 = 1_000_000;
/// Each further confirmation is one more chance for luck to pass a policy.
const MOST_CONFIRMATIONS: u64 = 6;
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

/// What the search learnt of one shape.
struct Scan {
    /// Its fewest attempts that reach the target, and the trials that showed it.
    reaching: Option<(Verdict, u64)>,
    /// Its most attempts that are too close to call, and within the limits.
    unsure: Option<Verdict>,
}

impl Judge<'_> {
    pub fn search(&self) -> Outcome {
        let scans: Vec<_> = (0..self.space.shapes.len()).into_par_iter().map(|shape| self.scan(shape)).collect();
        let (mut open, too_costly): (Vec<_>, Vec<_>) =
            scans.iter().filter_map(|scan| scan.reaching).partition(|(verdict, _)| self.is_within_limits(verdict));
        let mut too_costly: Vec<_> = too_costly.into_iter().map(|(verdict, _)| verdict).collect();
        let mut unsure: Vec<_> = scans.iter().filter_map(|scan| scan.unsure).collect();
        let mut confirmations = 0;
        while !open.is_empty() && confirmations < MOST_CONFIRMATIONS {
            open.sort_by(|a, b| self.preference(&a.0, &b.0));
            let (ranked, needed) = open.remove(0);
            confirmations += 1;
            let trials = (needed * 4).max(self.scaled(REPORTED_TRIALS)).min(self.budget);
            let fresh = self.verdict(ranked.candidate, self.seed().fresh(confirmations), trials);
            match (fresh.standing, self.is_within_limits(&fresh)) {
                (Standing::Reaches, true) => {
                    return Outcome::Meets(fresh, self.runners_up(&ranked, open.iter().map(|(verdict, _)| verdict)));
                }
                (_, false) => too_costly.push(fresh),
                (_, true) => {
                    unsure.push(fresh);
                    let next = Candidate { cap: ranked.candidate.cap + 1, ..ranked.candidate };
                    let next = (next.cap < self.space.caps(next.shape)).then(|| self.ranked(next));
                    open.extend(next.filter(|next| self.is_within_limits(next)).map(|next| (next, needed)));
                }
            }
        }
        unsure.extend(open.into_iter().map(|(verdict, _)| verdict));
        match self.most_successful(unsure) {
            Some(likeliest) => self.last_look(likeliest.candidate),
            None => self.infeasible(too_costly),
        }
    }

    /// A policy's figures for the report, from trials that played no part in the search.
    pub fn reported(&self, candidate: Candidate) -> Verdict {
        self.verdict(candidate, self.seed().fresh(0), self.scaled(REPORTED_TRIALS))
    }

    pub fn ranked(&self, candidate: Candidate) -> Verdict {
        self.verdict(candidate, self.seed(), self.scaled(RANKING_TRIALS))
    }

    /// Whether the model gives no reason to prefer one delay to another.
    pub fn delays_are_moot(&self) -> bool {
        self.space.rows(Candidate { shape: 0, cap: 0 }).all(|row| {
            let case = self.space.case(row);
            case.task
                .fallback
                .iter()
                .chain([&case.request.service])
                .all(|service| service.is_steady() && service.hint.is_none())
        })
    }

    fn scan(&self, shape: usize) -> Scan {
        let caps = self.space.caps(shape);
        let mut known = vec![None; caps];
        let mut standing = |cap: usize| *known[cap].get_or_insert_with(|| self.standing(Candidate { shape, cap }));
        let reaching = first_where(0..caps, |cap| standing(cap).0 == Standing::Reaches);
        let is_close = reaching > 0 && standing(reaching - 1).0 == Standing::Unsure;
        let unsure = self.dearest_within_limits(shape, if is_close { reaching } else { 0 });
        Scan {
            unsure: unsure.filter(|verdict| standing(verdict.candidate.cap).0 == Standing::Unsure),
            reaching: (reaching < caps)
                .then(|| (self.ranked(Candidate { shape, cap: reaching }), standing(reaching).1)),
        }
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
            caps = first_where(0..caps, |cap| !self.is_within_limits(&self.ranked(Candidate { shape, cap })));
        }
        Some(self.ranked(Candidate { shape, cap: caps.checked_sub(1)? }))
    }

    /// Spends the whole budget, afresh, on the likeliest policy.
    fn last_look(&self, candidate: Candidate) -> Outcome {
        let fresh = self.verdict(candidate, self.seed().fresh(0), self.budget);
        match fresh.standing == Standing::Reaches && self.is_within_limits(&fresh) {
            true => Outcome::Meets(fresh, Vec::new()),
            false => Outcome::Inconclusive(fresh),
        }
    }

    fn infeasible(&self, too_costly: Vec<Verdict>) -> Outcome {
        let shapes = || (0..self.space.shapes.len()).into_par_iter();
        let best = self.most_successful(
            shapes().filter_map(|shape| self.dearest_within_limits(shape, self.space.caps(shape))).collect(),
        );
        let utmost = self.most_successful(
            shapes().map(|shape| self.ranked(Candidate { shape, cap: self.space.caps(shape) - 1 })).collect(),
        );
        let excess =
            |verdict: &Verdict| self.goal.excesses(verdict.costs).iter().map(|excess| excess.ratio).fold(0.0, f64::max);
        Outcome::Infeasible {
            best: best.map(|best| self.reported(self.leanest(best))),
            too_costly: too_costly.into_iter().min_by(|a, b| excess(a).total_cmp(&excess(b))),
            utmost: self.reported(self.leanest(utmost.expect("a space has a shape"))),
        }
    }

    /// The same shape without the attempts that add nothing to speak of.
    fn leanest(&self, verdict: Verdict) -> Candidate {
        let (shape, failure) = (verdict.candidate.shape, 1.0 - verdict.success());
        let cap = first_where(0..verdict.candidate.cap, |cap| {
            1.0 - self.ranked(Candidate { shape, cap }).success() <= failure * 1.001
        });
        Candidate { shape, cap }
    }

    fn most_successful(&self, verdicts: Vec<Verdict>) -> Option<Verdict> {
        verdicts.into_iter().min_by(|a, b| b.success().total_cmp(&a.success()).then_with(|| self.preference(a, b)))
    }

    /// The next best policies, without those that differ only in a cap that they never reach.
    fn runners_up<'v>(&self, choice: &'v Verdict, ranked: impl Iterator<Item = &'v Verdict>) -> Vec<Verdict> {
        let behaviour = |verdict: &Verdict| {
            (
                self.space.row(verdict.candidate).limit(&ATTEMPTS),
                verdict.costs.wait,
                verdict.costs.p99,
                verdict.success(),
            )
        };
        let mut seen = vec![behaviour(choice)];
        let distinct = ranked.filter(|verdict| {
            let is_new = !seen.contains(&behaviour(verdict));
            seen.push(behaviour(verdict));
            is_new
        });
        distinct.take(MOST_RUNNERS_UP).map(|verdict| self.reported(verdict.candidate)).collect()
    }

    /// The fewest attempts, then the lowest p99 time. Where delays are moot, that would always pick the
    /// shortest for no reason, so those left out stay as near their defaults as they can.
    fn preference(&self, a: &Verdict, b: &Verdict) -> Ordering {
        let rank = |verdict: &Verdict| {
            let row = self.space.row(verdict.candidate);
            let moot = |key, amount: f64| {
                if self.space.left_out.contains(&key) && self.delays_are_moot() { amount } else { 0.0 }
            };
            let default_base = default_value(&BASE_DELAY).number().unwrap_or_default();
            let base = row.number(&BASE_DELAY);
            let from_default = if base <= default_base { default_base - base } else { base };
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
pub fn first_where(range: std::ops::Range<usize>, mut holds: impl FnMut(usize) -> bool) -> usize {
    range.start + range.collect::<Vec<_>>().partition_point(|&index| !holds(index))
}
