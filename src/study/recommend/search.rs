//! Finding the policy to recommend.
//!
//! Each shape gives one [`Lead`], and they wait in order of preference. The first in line is
//! dropped if it breaks a limit; followed, with the whole budget, if it is not yet shown to reach
//! the target; and else confirmed on fresh trials, since the search picked it partly for its luck.
//! Following a lead can add attempts, which sends it back into the line.
//!
//! Fewer attempts win, and many are dear to judge. So shapes are tried only up to a horizon, which
//! doubles whenever the first in line comes near it. With a log, it stops where that no longer helps.

use super::given_log::{best_chance, nearly};
use super::judge::{Judge, REPORTED_TRIALS};
use super::lead::Lead;
use super::shortfall::Shortfall;
use super::space::Candidate;
use super::verdict::Verdict;
use crate::model::ranges::MOST_ATTEMPTS;
use crate::study::evidence::Evidence;
use crate::study::success::{HasSuccess, Standing};
use rayon::prelude::*;

/// Each further confirmation is one more chance for luck to pass a policy.
const MOST_CONFIRMATIONS: u64 = 6;
/// Shapes that get the whole budget. If so many are too close to call, so are most of the others.
const FULL_LOOKS: u32 = 16;
const MOST_RUNNERS_UP: usize = 3;
/// In attempts. It stays this far beyond the first in line, so that there are runners-up.
const FIRST_HORIZON: f64 = 12.0;
const BEYOND_THE_FIRST: f64 = 3.0;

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
    /// The shapes that have no lead within the horizon, each with its first cap beyond it.
    beyond: Vec<Candidate>,
    horizon: f64,
    /// Those that break a limit.
    too_costly: Vec<Lead>,
    /// Those too close to the target to call.
    unsure: Vec<Verdict>,
    /// With a log, while no policy is in line: a horizon, and each shape's best within it.
    contenders: (f64, Vec<(Candidate, f64)>),
    followed: u32,
    confirmations: u64,
}

pub fn search(judge: &Judge) -> Conclusion {
    if judge.load_past_target().is_some() {
        return Conclusion::Infeasible(Shortfall {
            best: None,
            too_costly: None,
            utmost: judge.reported(Candidate::FIRST),
        });
    }
    let mut search = Search::new(judge);

    while let Some(lead) = search.next_in_line() {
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

    let likeliest = match judge.evidence {
        Some(evidence) => best_if_retries_help(judge, evidence)
            .or_else(|| judge.likeliest(evidence, search.contenders(evidence))),
        None => judge
            .most_successful(std::mem::take(&mut search.unsure))
            .map(|one| judge.leanest(one.candidate)),
    };
    match likeliest.map(|likeliest| last_look(judge, likeliest)) {
        Some(Conclusion::Inconclusive { likeliest })
            if likeliest.standing == Standing::Short && judge.evidence.is_some() => {}
        Some(conclusion) => return conclusion,
        None => {}
    }

    // The service may be better than its log looks.
    let shortfall = Shortfall::new(&judge.at_its_word(), search.too_costly);
    let best = shortfall.best.filter(|_| judge.evidence.is_some());
    match best.map(|best| judge.reported(best.candidate)) {
        Some(likeliest) if likeliest.standing != Standing::Short => {
            Conclusion::Inconclusive { likeliest }
        }
        best => Conclusion::Infeasible(Shortfall {
            best: best.or(shortfall.best),
            ..shortfall
        }),
    }
}

impl<'a> Search<'a> {
    fn new(judge: &'a Judge) -> Self {
        let shapes = 0..judge.space.shapes();
        Self {
            judge,
            leads: Vec::new(),
            beyond: shapes.map(|shape| Candidate { shape, cap: 0 }).collect(),
            horizon: 0.0,
            too_costly: Vec::new(),
            unsure: Vec::new(),
            contenders: Default::default(),
            followed: 0,
            confirmations: 0,
        }
    }

    fn next_in_line(&mut self) -> Option<Lead> {
        let space = self.judge.space;
        while !self.beyond.is_empty() {
            let attempts = |lead: &Lead| space.attempts(lead.verdict.candidate);
            let first = self.leads.last().map_or(f64::INFINITY, attempts);
            if first + BEYOND_THE_FIRST <= self.horizon {
                break;
            }
            self.widen();
            if self.leads.is_empty() && self.has_levelled_off() {
                break;
            }
        }
        self.leads.pop()
    }

    /// Whether it is the log that holds every policy back: twice the attempts have added next to
    /// nothing to the best chance.
    fn has_levelled_off(&mut self) -> bool {
        let Some(evidence) = self.judge.evidence else {
            return false;
        };
        let before = best_chance(&self.contenders.1);
        let both = before.zip(best_chance(self.contenders(evidence)));
        both.is_some_and(|(before, now)| before >= nearly(now))
    }

    fn contenders(&mut self, evidence: &Evidence) -> &[(Candidate, f64)] {
        if self.contenders.0 != self.horizon {
            self.contenders = (self.horizon, self.judge.contenders(evidence, self.horizon));
        }
        &self.contenders.1
    }

    fn widen(&mut self) {
        let judge = self.judge;
        let horizon = match self.horizon * 2.0 {
            doubled if doubled > f64::from(MOST_ATTEMPTS) => f64::INFINITY,
            doubled => doubled.max(FIRST_HORIZON),
        };
        self.horizon = horizon;

        let look = |start: Candidate| {
            let caps = judge.space.caps(start.shape);
            let end = judge.space.caps_up_to(start.shape, horizon);
            let lead = Lead::first(judge, start.shape, start.cap..end);
            (lead, (end < caps).then(|| start.with_cap(end)))
        };
        let looks: Vec<_> = self
            .beyond
            .par_drain(..)
            .with_max_len(1)
            .map(look)
            .collect();

        for (lead, rest) in looks {
            match lead {
                Some(lead) => self.leads.push(lead),
                None => self.beyond.extend(rest),
            }
        }
        self.leads
            .sort_by(|a, b| judge.preference(&b.verdict, &a.verdict));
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
            judge.lesser_budget()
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
            .par_iter()
            .filter_map(|lead| lead.shown(judge, judge.budget().min(judge.lesser_budget() * 4)))
            .collect();
        shown.sort_by(|a, b| judge.preference(a, b));

        // The search picked them partly for their luck too.
        let fresh = shown
            .iter()
            .map(|verdict| judge.roughly().reported(verdict.candidate));
        let meeting = fresh.filter(|verdict| judge.meets_goal(verdict));
        meeting.take(MOST_RUNNERS_UP).collect()
    }
}

/// Where the log cannot show that they do, all policies have much the same chance. The best is then
/// the one to choose if they do.
fn best_if_retries_help(judge: &Judge, evidence: &Evidence) -> Option<Candidate> {
    let trusting = evidence.trusting(&judge.space.case(0).request.service)?;
    let judge = Judge {
        evidence: Some(&trusting),
        ..judge.at_its_word()
    };
    match search(&judge) {
        Conclusion::Meets { choice: best, .. } | Conclusion::Inconclusive { likeliest: best } => {
            Some(best.candidate)
        }
        Conclusion::Infeasible(_) => None,
    }
}

/// Spends the whole budget, afresh, on the likeliest policy, unless more trials can change nothing.
fn last_look(judge: &Judge, likeliest: Candidate) -> Conclusion {
    let ranked = judge.ranked(likeliest);
    let is_settled = judge.evidence.is_some() && ranked.standing == Standing::Reaches;
    let fresh = if is_settled || ranked.figures.success().theory().is_some() {
        judge.reported(likeliest)
    } else {
        judge.verdict(likeliest, judge.simulation.afresh(0))
    };
    if judge.meets_goal(&fresh) {
        Conclusion::Meets {
            choice: fresh,
            runners_up: Vec::new(),
        }
    } else {
        Conclusion::Inconclusive { likeliest: fresh }
    }
}
