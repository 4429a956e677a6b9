//! The fewest workers that meet a target and recover from the incident.
//!
//! All sizes go through the same arrivals, so the search can lean on single runs: it finds a size for the
//! hardest run known, and only then tries that size on all of them.

use super::lab::{Lab, Runs};
use super::recovery::{Fault, Verdict};
use crate::model::fleet::{Defences, Fleet, MOST_WORKERS, Server};
use crate::sim::events::tally::{Counts, Ending};
use crate::stats::across::Estimate;

/// The confidence at which the search takes a few runs' word for a success rate.
const SURE: f64 = 0.999;
/// The runs that size a fleet without retries, which is only a yardstick.
const YARDSTICK_RUNS: u64 = 8;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Plan {
    pub workers: u32,
    /// What the same traffic needs with single attempts and no incident.
    pub without_retries: Option<u32>,
}

/// How a row stands to its target.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Standing {
    pub scope: Scope,
    pub plan: Option<Plan>,
    /// Why the workers that were given are not enough.
    pub fault: Option<Fault>,
}

/// The requests that the target is held to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    WholeRun,
    /// The incident itself fails too many, however many workers there are.
    AfterIncident,
}

impl Scope {
    pub fn name(self) -> &'static str {
        match self {
            Self::WholeRun => "whole run",
            Self::AfterIncident => "after the incident",
        }
    }

    pub fn successes_and_requests(self, counts: &Counts) -> (f64, f64) {
        match self {
            Self::WholeRun => (counts.ended(Ending::Success) as f64, counts.requests as f64),
            Self::AfterIncident => (counts.successes_after as f64, counts.requests_after as f64),
        }
    }
}

/// What some runs say of one size.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Size {
    Enough,
    TooFew,
    /// They fall short with workers to spare.
    BeyondHelp,
}

/// The plan and its runs; or no plan, and the runs with unlimited workers.
pub fn fewest_workers(lab: &Lab, target: f64) -> (Standing, Runs) {
    let (search, is_in_reach) = Search::scoped(lab, target);
    let (plan, runs) = match is_in_reach.then(|| search.impatiently()).flatten() {
        Some((workers, runs)) => (
            Some(Plan {
                workers,
                without_retries: without_retries(lab, target),
            }),
            runs,
        ),
        None => (None, lab.run_all(lab.fleet)),
    };
    (
        Standing {
            scope: search.scope,
            plan,
            fault: None,
        },
        runs,
    )
}

/// Holds the workers that were given to the rule that the search follows.
pub fn check(lab: &Lab, target: f64) -> (Standing, Runs) {
    let ((search, _), runs) = (Search::scoped(lab, target), lab.run_all(lab.fleet));
    let is_overloaded = || {
        lab.fleet
            .server
            .workers
            .is_some_and(|workers| workers < least_stable(lab, target))
    };
    let fault = search
        .fault(&runs)
        .or_else(|| is_overloaded().then_some(Fault::Overload));
    (
        Standing {
            scope: search.scope,
            plan: None,
            fault,
        },
        runs,
    )
}

struct Search<'a> {
    lab: &'a Lab<'a>,
    target: f64,
    scope: Scope,
}

impl<'a> Search<'a> {
    /// Over the whole run if unlimited workers meet the target there, and else after the incident, if there is one.
    /// Says too whether they meet it in that scope.
    fn scoped(lab: &'a Lab<'a>, target: f64) -> (Self, bool) {
        let unhindered = Fleet {
            server: lab.fleet.healthy().server,
            ..lab.fleet.clone()
        };
        // A few runs can all miss the outages, or the rare failures that decide.
        let few_will_do =
            lab.fleet.service.is_steady() && (1.0 - target) * lab.fleet.requests() >= 10.0;
        let try_scope = |scope| {
            let search = Self { lab, target, scope };
            let is_met = search
                .meets(&search.until_sure(&unhindered, if few_will_do { 4 } else { lab.runs }));
            (search, is_met)
        };
        match try_scope(Scope::WholeRun) {
            (_, false)
                if lab
                    .fleet
                    .trouble()
                    .is_some_and(|trouble| trouble.until < lab.fleet.duration) =>
            {
                try_scope(Scope::AfterIncident)
            }
            whole => whole,
        }
    }

    /// The rule, for all the runs of one size.
    fn fault(&self, runs: &Runs) -> Option<Fault> {
        let gravest = runs
            .each
            .iter()
            .filter_map(|(_, verdict)| verdict.fault())
            .min();
        gravest.or((!self.meets(runs)).then_some(Fault::LowSuccess))
    }

    /// Collapsed runs cost the most, and need not be seen to their end once they have lost too much.
    fn impatiently(&self) -> Option<(u32, Runs)> {
        let fleet = self.lab.fleet;
        let requests = match (self.scope, fleet.trouble()) {
            (Scope::AfterIncident, Some(trouble)) => fleet.rate * (fleet.duration - trouble.until),
            _ => fleet.requests(),
        };
        let lab = &self.lab.impatient(self.failures_allowed(requests) as u64);
        Search { lab, ..*self }.run(least_stable(self.lab, self.target))
    }

    /// At most, in all the runs together, if one of them has about so many requests.
    fn failures_allowed(&self, requests: f64) -> f64 {
        (1.0 - self.target) * self.lab.runs as f64 * (requests + 5.0 * requests.sqrt() + 25.0)
    }

    fn run(&self, mut workers: u32) -> Option<(u32, Runs)> {
        let (lab, mut hardest, mut least_runs) = (self.lab, 0, 4);
        loop {
            let mut best = None;
            workers = fewest(lab.fleet, workers, |fleet| {
                match self.try_size(fleet, &mut hardest, least_runs) {
                    Ok(runs) => {
                        best = Some(runs);
                        Size::Enough
                    }
                    Err(size) => size,
                }
            })?;
            let (fleet, mut runs) = (lab.fleet.with_workers(Some(workers)), best?);
            while !self.is_complete(&runs) && self.culprit(&runs).is_none() {
                runs = self.doubled(&fleet, runs);
            }
            match self.culprit(&runs) {
                Some(number) => hardest = number,
                None if self.fault(&runs).is_none() => return Some((workers, runs)),
                None => least_runs *= 4,
            }
            workers += 1;
        }
    }

    /// The runs that speak for a size, or else its fault. A run that fails it alone becomes the hardest one known.
    fn try_size(&self, fleet: &Fleet, hardest: &mut u64, least_runs: u64) -> Result<Runs, Size> {
        let run = self.lab.run(fleet, *hardest..*hardest + 1);
        if self.culprit(&run).is_some() {
            return Err(shortage(&run));
        }
        let runs = self.until_sure(fleet, least_runs);
        match self.culprit(&runs) {
            None if self.meets(&runs) => return Ok(runs),
            culprit => *hardest = culprit.unwrap_or(*hardest),
        }
        Err(shortage(&runs))
    }

    /// Doubles the runs until the success rate is clearly on one side of the target, or a run fails alone.
    fn until_sure(&self, fleet: &Fleet, least_runs: u64) -> Runs {
        let mut runs = self.lab.run(fleet, 0..least_runs.min(self.lab.runs));
        while !self.is_complete(&runs)
            && self.culprit(&runs).is_none()
            && let Some((low, high)) = self
                .success(&runs)
                .and_then(|success| success.interval(SURE))
            && (low < self.target && self.target <= high)
        {
            runs = self.doubled(fleet, runs);
        }
        runs
    }

    /// The place of the worst of the runs that rule a size out whatever the others do: it is not well, or it
    /// loses more requests than the target allows all the runs together.
    fn culprit(&self, runs: &Runs) -> Option<u64> {
        let rules_out = |&(_, (counts, verdict)): &(u64, &(Counts, Verdict))| {
            let (successes, requests) = self.scope.successes_and_requests(counts);
            !verdict.is_well() || requests - successes > self.failures_allowed(requests)
        };
        let worst = (0..)
            .zip(&runs.each)
            .filter(rules_out)
            .min_by_key(|(_, (counts, _))| counts.ended(Ending::Success));
        worst.map(|(place, _)| place)
    }

    fn is_complete(&self, runs: &Runs) -> bool {
        runs.each.len() as u64 == self.lab.runs
    }

    fn doubled(&self, fleet: &Fleet, runs: Runs) -> Runs {
        let done = runs.each.len() as u64;
        runs.followed_by(self.lab.run(fleet, done..self.lab.runs.min(2 * done)))
    }

    fn success(&self, runs: &Runs) -> Option<Estimate> {
        runs.ratio(|counts| self.scope.successes_and_requests(counts))
    }

    fn meets(&self, runs: &Runs) -> bool {
        self.success(runs)
            .is_some_and(|success| success.value >= self.target)
    }
}

/// With fewer workers the queue grows for ever, which a run that ends could hide.
fn least_stable(lab: &Lab, target: f64) -> u32 {
    let (fleet, healthy) = (lab.fleet, lab.fleet.healthy());
    let runs = lab.run(&healthy, 0..lab.runs.min(2));
    let load = match fleet.server.serves_everything() {
        true => runs
            .ratio(|counts| (counts.work, counts.requests as f64))
            .map_or(0.0, |work| work.value * fleet.rate),
        false => target * fleet.first_attempt_load(),
    };
    (crate::stats::tidy(load) as u32).saturating_add(1)
}

/// The fewest workers with which single attempts, in calm times, lose no more to overload than the target allows.
fn without_retries(lab: &Lab, target: f64) -> Option<u32> {
    let mut fleet = lab.fleet.untroubled();
    for tier in &mut fleet.tiers {
        (tier.policy.attempts, tier.defences) = (Some(1), Defences::default());
    }
    let lab = Lab::new(&fleet, lab.seed, lab.runs.min(YARDSTICK_RUNS), lab.progress);
    let success = |runs: &Runs| {
        runs.share(Ending::Success)
            .map_or(0.0, |success| success.value)
    };
    let least = target * success(&lab.run_all(&fleet.healthy()));
    fewest(&fleet, least_stable(&lab, target), |fleet| {
        let runs = lab.run_all(fleet);
        if success(&runs) >= least {
            Size::Enough
        } else {
            shortage(&runs)
        }
    })
}

fn shortage(runs: &Runs) -> Size {
    if runs.each.iter().any(|(counts, _)| counts.was_full) {
        Size::TooFew
    } else {
        Size::BeyondHelp
    }
}

/// Climbs from `least` in growing steps, then bisects. The last size that `try_size` finds enough is the answer.
fn fewest(fleet: &Fleet, least: u32, mut try_size: impl FnMut(&Fleet) -> Size) -> Option<u32> {
    let mut try_size = |workers| try_size(&fleet.with_workers(Some(workers)));
    // A server that slows down can have too many workers as well, so the steps must not jump far.
    let widest_step = |workers: u32| match fleet.server {
        Server { slowdown: 0.0, .. } => workers,
        _ => workers.div_ceil(8),
    };
    let (mut too_few, mut enough, mut step) = (least - 1, least, least.div_ceil(64));
    loop {
        match (enough <= MOST_WORKERS).then(|| try_size(enough))? {
            Size::Enough => break,
            Size::TooFew if enough < MOST_WORKERS => {
                (too_few, enough) = (enough, MOST_WORKERS.min(enough + step))
            }
            _ => return None,
        }
        step = widest_step(enough).min(3 * step);
    }
    while enough - too_few > 1 {
        let middle = too_few.midpoint(enough);
        *(if try_size(middle) == Size::Enough {
            &mut enough
        } else {
            &mut too_few
        }) = middle;
    }
    Some(enough)
}
