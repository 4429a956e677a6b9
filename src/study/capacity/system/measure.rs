//! From a system's runs to the figures of each service and call.

use crate::findings::typed::Named;
use crate::model::fleet::{Fleet, Station};
use crate::model::units::{Seconds, Share};
use crate::scenario::system::OUTSIDE;
use crate::sim::events::tally::RunCounts;
use crate::stats::tidy;
use crate::study::capacity::fleet_runs::FleetRuns;
use crate::study::capacity::row::{CallRow, ServiceRow};

/// `loads` has the workers that first attempts keep busy.
pub fn services(
    fleet: &Fleet,
    runs: &FleetRuns,
    loads: &[f64],
    is_planned: bool,
) -> Vec<Named<ServiceRow>> {
    let row = |(index, station): (usize, &Station)| {
        let own = |run: &RunCounts| run.stations[index];
        let over_time = |time: &dyn Fn(&RunCounts) -> Seconds| {
            runs.mean(|run| time(&run.counts) / fleet.duration)
        };
        let turned_away = runs.ratio(
            |run| (own(run).shed_calls + own(run).limited_calls) as f64,
            |run| own(run).calls as f64,
        );

        let firsts = runs.each().filter_map(|run| run.health.first_to_give_way);
        let mut times: Vec<_> = firsts
            .filter(|first| first.0 == index)
            .map(|first| first.1)
            .collect();
        times.sort_by(|a, b| a.0.total_cmp(&b.0));

        let workers = station.server.workers;
        let workers_needed = workers.filter(|_| is_planned && station.planned_in.is_some());
        let row = ServiceRow {
            workers_needed,
            replicas_needed: workers_needed
                .zip(station.planned_in)
                .map(|(all, each)| all / each),
            mean_calls: runs.per_request(|run| own(run).calls as f64).unwrap_or(0.0),
            peak_rps: runs.mean(|run| own(&run.counts).peak_calls as f64),
            utilisation: workers.map(|workers| tidy(loads[index] / f64::from(workers))),
            mean_busy_workers: over_time(&|run| own(run).busy_time),
            mean_queue: over_time(&|run| own(run).queue_time),
            turned_away_share: Share(turned_away.map_or(0.0, |share| share.value)),
            gives_way_first_rate: Share::of(times.len() as u64, runs.count()),
            gives_way: times.get(times.len() / 2).map(|time| time.tidy()),
        };
        Named {
            name: station.name.into(),
            row,
        }
    };
    fleet.stations.iter().enumerate().map(row).collect()
}

/// In the order of [`Fleet::callers`].
pub fn calls(fleet: &Fleet, runs: &FleetRuns) -> Vec<Named<CallRow>> {
    let inside = fleet.dependencies.iter().map(|own| own.name.to_owned());
    let names = std::iter::once(format!("{OUTSIDE}.{}", fleet.front().name)).chain(inside);

    let row = |(index, name): (usize, String)| {
        let own = |run: &RunCounts| run.callers[index];
        let for_each = |count: &dyn Fn(&RunCounts) -> u64| {
            let ratio = runs.ratio(|run| count(run) as f64, |run| own(run).requests as f64);
            ratio.map(|ratio| ratio.value)
        };
        let row = CallRow {
            mean_calls: runs
                .per_request(|run| own(run).attempts as f64)
                .unwrap_or(0.0),
            mean_attempts: for_each(&|run| own(run).attempts).unwrap_or(0.0),
            failed_share: for_each(&|run| own(run).failures).map(Share),
        };
        Named { name, row }
    };
    names.enumerate().map(row).collect()
}
