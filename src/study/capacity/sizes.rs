//! The fewest workers that pass a test, on the assumption that more would pass it too.

use super::fleet_runs::FleetRuns;
use crate::model::fleet::{Fleet, MOST_WORKERS};

/// For each station, its replicas; 0 if it is not planned.
pub type Replicas = Vec<u32>;

/// A fleet that passed, and the runs that show it.
pub struct EnoughWorkers {
    pub fleet: Fleet,
    pub replicas: Replicas,
    pub runs: FleetRuns,
}

/// For runs that fall short: whether each station was ever out of workers.
#[derive(Debug, Clone)]
pub struct Shortage(Vec<bool>);

impl Shortage {
    pub fn of(runs: &FleetRuns) -> Self {
        let stations = runs
            .each()
            .next()
            .map_or(0, |run| run.counts.stations.len());
        let was_full =
            |station: usize| runs.each().any(|run| run.counts.stations[station].was_full);
        Self((0..stations).map(was_full).collect())
    }
}

/// The fewest that have so many workers, station by station.
pub fn replicas_for(fleet: &Fleet, workers: impl IntoIterator<Item = u32>) -> Replicas {
    let each = fleet.stations.iter().map(|station| station.planned_in);
    let replicas =
        |(each, workers): (Option<u32>, u32)| each.map_or(0, |each| workers.div_ceil(each).max(1));
    each.zip(workers).map(replicas).collect()
}

/// `None` if that is more than can be simulated.
pub fn sized(fleet: &Fleet, replicas: &[u32]) -> Option<Fleet> {
    let mut fleet = fleet.clone();
    for (station, &replicas) in fleet.stations.iter_mut().zip(replicas) {
        if let Some(each) = station.planned_in {
            station.server.workers = Some(
                replicas
                    .checked_mul(each)
                    .filter(|&all| all <= MOST_WORKERS)?,
            );
        }
    }
    Some(fleet)
}

/// Raises the stations that run out of workers, from `least` and in growing steps, until the test
/// passes. Then bisects each of them in turn, to within `precision` of its size.
pub fn fewest_passing(
    fleet: &Fleet,
    least: &[u32],
    precision: f64,
    mut test: impl FnMut(&Fleet) -> Result<FleetRuns, Shortage>,
) -> Option<EnoughWorkers> {
    let mut attempt = |replicas: &[u32]| {
        let fleet = sized(fleet, replicas)?;
        let replicas = replicas.to_vec();
        Some(test(&fleet).map(|runs| EnoughWorkers {
            fleet,
            replicas,
            runs,
        }))
    };

    let mut next = least.to_vec();
    let mut steps: Vec<_> = least.iter().map(|least| least.div_ceil(64)).collect();
    let mut too_few: Vec<_> = least.iter().map(|least| least.saturating_sub(1)).collect();
    let mut enough = loop {
        let Shortage(was_full) = match attempt(&next)? {
            Ok(enough) => break enough,
            Err(shortage) => shortage,
        };

        let mut can_grow = false;
        for (index, station) in fleet.stations.iter().enumerate() {
            let most = station.planned_in.map_or(0, |each| MOST_WORKERS / each);
            if was_full[index] && next[index] < most {
                // In a system, another station may have been to blame.
                if fleet.stations.len() == 1 {
                    too_few[index] = next[index];
                }
                next[index] = most.min(next[index] + steps[index]);
                steps[index] = widest_step(fleet, next[index]).min(3 * steps[index]);
                can_grow = true;
            }
        }
        if !can_grow {
            return None;
        }
    };

    for (index, mut too_few) in too_few.into_iter().enumerate() {
        while f64::from(enough.replicas[index] - too_few)
            > (precision * f64::from(too_few)).max(1.0)
        {
            let mut fewer = enough.replicas.clone();
            fewer[index] = too_few.midpoint(fewer[index]);
            match attempt(&fewer)? {
                Ok(passed) => enough = passed,
                Err(_) => too_few = fewer[index],
            }
        }
    }
    Some(enough)
}

/// A server that slows down can have too many workers as well, so its steps must not jump far.
fn widest_step(fleet: &Fleet, replicas: u32) -> u32 {
    if fleet.slows_down() {
        replicas.div_ceil(8)
    } else {
        replicas
    }
}
