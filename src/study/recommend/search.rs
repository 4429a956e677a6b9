//! Finding the policy to recommend.
//!
//! Each shape gives one [`Lead`], and they wait in order of preference. The first in line is
//! dropped if it breaks a limit; followed, with the whole budget, if it is not yet shown to reach
//! the target; and else confirmed on fresh trials, since the search picked it partly for its luck.
//! Following a lead can add attempts, which sends it back into the line.

use super::judge::{Judge, REPORTED_TRIALS, Verdict};
use super::lead::{Lead, QUICK_TRIALS};
use super::shortfall::Shortfall;
use crate::study::success::Standing;
use rayon::prelude::*;

/// Each further confirmation is one more chance for luck to pass a policy.
const MOST_CONFIRMATIONS: u64 = 6;
/// Shapes that get the whole budget. If so many are too close to call, so are most of the others.
const FULL_LOOKS: u32 = 16;
const MOST_RUNNERS_UP: usize = 3;

#[expect(clippy::large_enum_variant, reason = "a run makes just one")]
pub enum Conclusion {
    Meets {
        choice: Verdict,
        runners_up: Vec<Verdict>,
    },
    Inconclusive {
        likeliest: Verdict,
    },
    Infeasible(Shortfall),
}

struct Search<'a> {
    judge: &'a Judge<'a>,
    /// The preferred one is last.
    leads: Vec<Lead>,
    /// Those that break a limit.
    too_costly: Vec<Lead>,
    /// Those too close to the target to call.
    unsure: Vec<Verdict>,
    followed: u32,
    confirmations: u64,
}

pub fn search(judge: &Judge) -> Conclusion {
    let mut search = Search::new(judge);

    while let Some(lead) = search.leads.pop() {
        if !judge.is_within_limits(&lead.verdict) {
            search.too_costly.push(lead);
            continue;
        }
        let Some(shown_by) = lead.shown_by else {
            search.follow(lead);
            continue;
        };
        if search.confirmations == MOST_CONFIRMATIONS {
            search.unsure.push(lead.verdict);
            break;
        }
        if let Some(choice) = search.confirm(lead, shown_by) {
            return Conclusion::Meets {
                choice,
                runners_up: search.runners_up(&lead.verdict),
            };
        }
    }

    match judge.most_successful(search.unsure) {
        Some(likeliest) => last_look(judge, &likeliest),
        None => Conclusion::Infeasible(Shortfall::new(judge, search.too_costly)),
    }
}

impl<'a> Search<'a> {
    fn new(judge: &'a Judge) -> Self {
        let shapes = (0..judge.space.shapes()).into_par_iter();
        let mut leads: Vec<_> = shapes
            .filter_map(|shape| Lead::first(judge, shape))
            .collect();
        leads.sort_by(|a, b| judge.preference(&b.verdict, &a.verdict));

        Self {
            judge,
            leads,
            too_costly: Vec::new(),
            unsure: Vec::new(),
            followed: 0,
            confirmations: 0,
        }
    }

    fn line_up(&mut self, lead: Lead) {
        let is_behind = |other: &Lead| self.judge.preference(&other.verdict, &lead.verdict).is_ge();
        self.leads
            .insert(self.leads.partition_point(is_behind), lead);
    }

    fn follow(&mut self, lead: Lead) {
        let judge = self.judge;
        self.followed += 1;
        let most = if self.followed <= FULL_LOOKS {
            judge.budget()
        } else {
            (judge.budget() / 16).max(judge.scaled(QUICK_TRIALS))
        };

        let found = lead.follow(judge, most);
        self.unsure.extend(found.unsure);
        if let Some(reaching) = found.reaching {
            self.line_up(reaching);
        }
    }

    /// The lead's figures on fresh trials, if those bear it out.
    fn confirm(&mut self, lead: Lead, shown_by: u64) -> Option<Verdict> {
        let judge = self.judge;
        self.confirmations += 1;
        let trials = (shown_by * 4)
            .max(judge.scaled(REPORTED_TRIALS))
            .min(judge.budget());
        let candidate = lead.verdict.candidate;
        let fresh = judge.verdict(
            candidate,
            judge.simulation.afresh(self.confirmations).trials(trials),
        );

        if !judge.is_within_limits(&fresh) {
            self.too_costly.push(Lead {
                verdict: fresh,
                ..lead
            });
            return None;
        }
        if fresh.standing == Standing::Reaches {
            return Some(fresh);
        }

        self.unsure.push(fresh);
        if candidate.cap + 1 < judge.space.caps(candidate.shape) {
            self.line_up(Lead::untested(judge, candidate.with_cap(candidate.cap + 1)));
        }
        None
    }

    /// The next best policies, without those that differ only in a cap that they never reach.
    fn runners_up(&self, choice: &Verdict) -> Vec<Verdict> {
        let judge = self.judge;
        let behaviour = |verdict: &Verdict| {
            let costs = verdict.costs;
            (
                judge.space.attempts(verdict.candidate),
                costs.wait,
                costs.p99,
                verdict.success(),
            )
        };

        let mut seen = vec![behaviour(choice)];
        let mut distinct = Vec::new();
        for lead in self.leads.iter().rev() {
            if !seen.contains(&behaviour(&lead.verdict)) && judge.is_within_limits(&lead.verdict) {
                distinct.push(lead);
            }
            seen.push(behaviour(&lead.verdict));
        }

        // Some will drop out on a closer look, which is dear.
        distinct.truncate(2 * MOST_RUNNERS_UP);
        let mut shown: Vec<_> = distinct
            .iter()
            .filter_map(|lead| lead.shown(judge))
            .collect();
        shown.retain(|verdict| judge.is_within_limits(verdict));
        shown.sort_by(|a, b| judge.preference(a, b));
        shown
            .iter()
            .take(MOST_RUNNERS_UP)
            .map(|verdict| judge.reported(verdict.candidate))
            .collect()
    }
}

/// Spends the whole budget, afresh, on the likeliest policy.
fn last_look(judge: &Judge, likeliest: &Verdict) -> Conclusion {
    let fresh = judge.verdict(
        judge.leanest(likeliest.candidate),
        judge.simulation.afresh(0),
    );
    if judge.meets_goal(&fresh) {
        Conclusion::Meets {
            choice: fresh,
            runners_up: Vec::new(),
        }
    } else {
        Conclusion::Inconclusive { likeliest: fresh }
    }
}
