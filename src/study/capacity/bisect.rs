//! The fewest workers that pass a test, on the assumption that more would pass it too.

use super::fleet_runs::FleetRuns;
use crate::model::fleet::{Fleet, MOST_WORKERS};
use crate::model::units::Seconds;

/// A number of workers that passed, and the runs that show it.
pub struct EnoughWorkers {
    pub workers: u32,
    pub runs: FleetRuns,
}

/// Why a number of workers did not pass.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shortage {
    TooFew,
    /// The runs fall short with workers to spare.
    BeyondHelp,
}

impl Shortage {
    /// For runs that fall short.
    pub fn of(runs: &FleetRuns) -> Self {
        let was_full = runs.each.iter().any(|run| run.counts.was_full);
        if was_full {
            Self::TooFew
        } else {
            Self::BeyondHelp
        }
    }
}

/// Climbs from `least` in growing steps until the test passes, then bisects.
pub fn fewest_passing(
    fleet: &Fleet,
    least: u32,
    mut test: impl FnMut(&Fleet) -> Result<FleetRuns, Shortage>,
) -> Option<EnoughWorkers> {
    if least > MOST_WORKERS {
        return None;
    }
    let mut try_workers = |workers| {
        let runs = test(&fleet.with_workers(Some(workers)))?;
        Ok(EnoughWorkers { workers, runs })
    };

    let mut too_few = least - 1;
    let mut next = least;
    let mut step = least.div_ceil(64);
    let mut enough = loop {
        match try_workers(next) {
            Ok(enough) => break enough,
            Err(Shortage::TooFew) if next < MOST_WORKERS => too_few = next,
            Err(Shortage::TooFew | Shortage::BeyondHelp) => return None,
        }
        next = MOST_WORKERS.min(next + step);
        step = widest_step(fleet, next).min(3 * step);
    };

    while enough.workers - too_few > 1 {
        let middle = too_few.midpoint(enough.workers);
        match try_workers(middle) {
            Ok(fewer) => enough = fewer,
            Err(_) => too_few = middle,
        }
    }
    Some(enough)
}

/// A server that slows down can have too many workers as well, so its steps must not jump far.
fn widest_step(fleet: &Fleet, workers: u32) -> u32 {
    if fleet.server.slowdown > Seconds::ZERO {
        workers.div_ceil(8)
    } else {
        workers
    }
}
