//! The fewest attempts with which one shape may reach the target.
//!
//! Within a shape, success and every cost rise with the attempts, so no other of its policies can
//! be the answer.

use super::judge::Judge;
use super::space::Candidate;
use super::verdict::Verdict;
use crate::study::bisect::first_where;
use crate::study::success::Standing;
use std::ops::Range;

/// A policy that may yet be the answer.
#[derive(Clone, Copy)]
pub struct Lead {
    pub verdict: Verdict,
    /// The trials that showed it to reach the target; `None` if it is only not ruled out.
    pub shown_by: Option<u64>,
}

/// What a closer look at a shape found.
pub struct Followed {
    /// Its fewest attempts that are shown to reach the target.
    pub reaching: Option<Lead>,
    /// Fewer still, within the limits, and too close to the target to call.
    pub unsure: Option<Verdict>,
}

impl Lead {
    /// The shape's fewest attempts, among these of its caps, that are not ruled out.
    pub fn first(judge: &Judge, shape: usize, caps: Range<usize>) -> Option<Self> {
        let is_possible = |cap| judge.may_reach(Candidate { shape, cap });

        let last = caps.clone().next_back().filter(|&last| is_possible(last))?;
        let cap = first_where(caps.start..last, is_possible);
        let cap = judge.first_vouched_for(shape, cap..caps.end)?;
        Some(Self::untested(judge, Candidate { shape, cap }))
    }

    pub fn untested(judge: &Judge, candidate: Candidate) -> Self {
        Self {
            verdict: judge.ranked(candidate),
            shown_by: None,
        }
    }

    /// Looks at this policy and those with more attempts, with up to `most` trials each.
    pub fn follow(&self, judge: &Judge, most: u64) -> Followed {
        let Candidate { shape, cap: first } = self.verdict.candidate;
        let caps = judge.space.caps(shape);
        let mut known = vec![None; caps];
        let mut weigh = |cap: usize| {
            *known[cap].get_or_insert_with(|| judge.weigh(Candidate { shape, cap }, most))
        };

        let mut reaches = |cap| weigh(cap).standing == Standing::Reaches;
        // Many attempts are dear to judge, and the answer is mostly near.
        let mut tried = [first + 2]
            .into_iter()
            .filter(|&cap| cap < caps)
            .chain([caps - 1]);
        let fewest = match tried.find(|&cap| reaches(cap)) {
            Some(enough) => first_where(first..enough, reaches),
            None => caps,
        };

        let mut unsure = None;
        if fewest > first && weigh(fewest - 1).standing == Standing::Unsure {
            let most = judge.most_within_limits(shape, fewest);
            let most = most.filter(|most| weigh(most.cap).standing == Standing::Unsure);
            unsure = most.map(|most| judge.ranked(most));
        }

        let reaching = (fewest < caps).then(|| Self {
            verdict: judge.ranked(Candidate { shape, cap: fewest }),
            shown_by: Some(weigh(fewest).trials),
        });
        Followed { reaching, unsure }
    }

    /// The shape's fewest attempts that `most` trials show to reach the target.
    pub fn shown(&self, judge: &Judge, most: u64) -> Option<Verdict> {
        match self.shown_by {
            Some(_) => Some(self.verdict),
            None => Some(self.follow(judge, most).reaching?.verdict),
        }
    }
}
