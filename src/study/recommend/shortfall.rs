//! The policies that come nearest to a goal which none meets.

use super::judge::Judge;
use super::lead::Lead;
use super::space::Candidate;
use super::verdict::Verdict;
use crate::study::success::HasSuccess;
use rayon::prelude::*;

pub struct Shortfall {
    /// The most successful policy within the limits, if any is within them.
    pub best: Option<Verdict>,
    /// The policy that reaches the target, if any does, and least exceeds the limits.
    pub too_costly: Option<Verdict>,
    /// The most successful policy of all.
    pub utmost: Verdict,
}

impl Shortfall {
    /// `too_costly` are the leads that broke a limit.
    pub fn new(judge: &Judge, too_costly: Vec<Lead>) -> Self {
        let space = judge.space;
        let of_shape = |shape| {
            let caps = space.caps(shape);
            let unrestrained = judge.ranked(Candidate {
                shape,
                cap: caps - 1,
            });
            let within_limits = Some(unrestrained)
                .filter(|verdict| judge.is_within_limits(verdict))
                .or_else(|| Some(judge.ranked(judge.most_within_limits(shape, caps)?)));
            (within_limits, unrestrained)
        };
        let shapes = (0..space.shapes()).into_par_iter().with_max_len(1);
        let (within_limits, unrestrained): (Vec<_>, _) = shapes.map(of_shape).unzip();

        let best_of = |verdicts| {
            let best = judge.most_successful(verdicts)?;
            Some(judge.reported(judge.leanest(best.candidate)))
        };
        Self {
            best: best_of(within_limits.into_iter().flatten().collect()),
            too_costly: least_costly(judge, too_costly),
            utmost: best_of(unrestrained).expect("a space has a shape"),
        }
    }

    /// The best policy, if it falls short only by trials that the simulation stopped, and that
    /// might have succeeded.
    pub fn stopped_by_call_limit(&self, judge: &Judge) -> Option<Verdict> {
        let best = self.best?;
        let success = best.figures.success();
        let stopped = best.figures.call_limit_rate();

        let is_open = success.theory().is_none()
            && judge.refusals_cap_at(&judge.space.case(best.row)).is_none();
        let might_reach = success.success_high.0 + stopped.0 >= judge.goal.target.0;
        (stopped.is_some() && is_open && might_reach).then_some(best)
    }
}

fn least_costly(judge: &Judge, mut leads: Vec<Lead>) -> Option<Verdict> {
    let by_overshoot = |a: &Verdict, b: &Verdict| {
        judge
            .goal
            .overshoot(a.costs)
            .total_cmp(&judge.goal.overshoot(b.costs))
    };
    leads.sort_by(|a, b| by_overshoot(&a.verdict, &b.verdict));

    // Showing that a lead reaches the target can add attempts, so the first few are compared again.
    let reaching = leads
        .iter()
        .filter_map(|lead| lead.shown(judge, judge.budget()));
    reaching
        .filter(|verdict| !judge.is_within_limits(verdict))
        .take(3)
        .min_by(by_overshoot)
}
