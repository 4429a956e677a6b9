//! The fewest workers that meet a target and recover from the incident.
//!
//! All sizes go through the same arrivals, so the search can lean on single runs: it finds a size for the runs
//! that are known to be hard, and only then tries that size on all of them.

use super::lab::{Lab, Runs};
use crate::model::fleet::{Defences, Fleet, MOST_WORKERS, Server};
use crate::sim::events::tally::Ending;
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
    pub scope: Scope,
}

/// The requests that the target is held to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    WholeRun,
    /// The incident itself fails too many, however many workers there are.
    AfterIncident,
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
pub fn fewest_workers(lab: &Lab, target: f64) -> (Option<Plan>, Runs) {
    let unhindered = Fleet { server: lab.fleet.healthy().server, ..lab.fleet.clone() };
    let mut searches = [Scope::WholeRun, Scope::AfterIncident].into_iter().map(|scope| Search { lab, target, scope });
    let search = searches.find(|search| search.meets(&search.until_sure(&unhindered, 4)));
    match search.and_then(|search| Some((search.run()?, search.scope))) {
        Some(((workers, runs), scope)) => {
            (Some(Plan { workers, without_retries: without_retries(lab, target), scope }), runs)
        }
        None => (None, lab.run_all(lab.fleet)),
    }
}

struct Search<'a> {
    lab: &'a Lab<'a>,
    target: f64,
    scope: Scope,
}

impl Search<'_> {
    fn run(&self) -> Option<(u32, Runs)> {
        let (lab, mut workers) = (self.lab, least_stable(self.lab, self.target));
        let (mut hard_runs, mut least_runs) = (vec![0], 4);
        loop {
            for number in hard_runs {
                workers = fewest(lab.fleet, workers, |fleet| {
                    let run = lab.run(fleet, number..number + 1);
                    size(fleet, &run, run.each[0].1.is_well())
                })?;
            }
            let mut best = None;
            workers = fewest(lab.fleet, workers, |fleet| {
                let runs = self.until_sure(fleet, least_runs);
                let size = size(fleet, &runs, self.meets(&runs));
                best = if size == Size::Enough { Some(runs) } else { best.take() };
                size
            })?;
            let runs = self.extended(&lab.fleet.with_workers(Some(workers)), best?, lab.runs);
            hard_runs = (0..).zip(&runs.each).filter(|(_, run)| !run.1.is_well()).map(|(number, _)| number).collect();
            match (self.meets(&runs), hard_runs.is_empty()) {
                (true, true) => return Some((workers, runs)),
                (false, true) => least_runs *= 4,
                _ => {}
            }
        }
    }

    /// Doubles the runs until the success rate is clearly on one side of the target.
    fn until_sure(&self, fleet: &Fleet, least_runs: u64) -> Runs {
        let mut runs = self.lab.run(fleet, 0..least_runs.min(self.lab.runs));
        while (runs.each.len() as u64) < self.lab.runs
            && let Some((low, high)) = self.success(&runs).and_then(|success| success.interval(SURE))
            && (low < self.target && self.target <= high)
        {
            let twice = 2 * runs.each.len() as u64;
            runs = self.extended(fleet, runs, twice);
        }
        runs
    }

    fn extended(&self, fleet: &Fleet, runs: Runs, count: u64) -> Runs {
        let more = runs.each.len() as u64..count.min(self.lab.runs);
        if more.is_empty() { runs } else { runs.followed_by(self.lab.run(fleet, more)) }
    }

    fn success(&self, runs: &Runs) -> Option<Estimate> {
        match self.scope {
            Scope::WholeRun => runs.share(Ending::Success),
            Scope::AfterIncident => runs.success_after(),
        }
    }

    fn meets(&self, runs: &Runs) -> bool {
        self.success(runs).is_some_and(|success| success.value >= self.target)
    }
}

/// With fewer workers the queue grows for ever, which a run that ends could hide.
fn least_stable(lab: &Lab, target: f64) -> u32 {
    let (fleet, healthy) = (lab.fleet, lab.fleet.healthy());
    let runs = lab.run(&healthy, 0..lab.runs.min(2));
    let load = match fleet.server.serves_everything() {
        true => runs.ratio(|counts| (counts.work, counts.requests as f64)).map_or(0.0, |work| work.value * fleet.rate),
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
    let success = |runs: &Runs| runs.share(Ending::Success).map_or(0.0, |success| success.value);
    let least = target * success(&lab.run_all(&fleet.healthy()));
    fewest(&fleet, least_stable(&lab, target), |fleet| {
        let runs = lab.run_all(fleet);
        size(fleet, &runs, success(&runs) >= least)
    })
}

fn size(fleet: &Fleet, runs: &Runs, is_enough: bool) -> Size {
    match is_enough {
        true => Size::Enough,
        false if runs.each.iter().any(|(counts, _)| Some(counts.workers_needed) == fleet.server.workers) => {
            Size::TooFew
        }
        false => Size::BeyondHelp,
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
            Size::TooFew if enough < MOST_WORKERS => (too_few, enough) = (enough, MOST_WORKERS.min(enough + step)),
            _ => return None,
        }
        step = widest_step(enough).min(3 * step);
    }
    while enough - too_few > 1 {
        let middle = too_few.midpoint(enough);
        *(if try_size(middle) == Size::Enough { &mut enough } else { &mut too_few }) = middle;
    }
    Some(enough)
}
