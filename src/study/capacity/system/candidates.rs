//! The changes to a system that are worth trying.

use super::words;
use crate::model::fleet::{Fleet, MOST_WORKERS, Server, Station, Tier};
use crate::study::capacity::row::CapacityRow;
use crate::study::capacity::{defences, demand};
use crate::text::counted;

const MOST_CHANGES: usize = 16;
/// For a service without a limit: so many times the workers that first attempts keep busy.
const ROOM_UNDER_A_CAP: f64 = 10.0;

pub struct SystemChange {
    pub words: String,
    /// As `--set` takes it.
    pub setting: String,
    pub fleet: Fleet,
    /// How much trouble there is where it is made.
    promise: f64,
}

/// Those where the trouble is.
pub fn likely(fleet: &Fleet, row: &CapacityRow) -> Vec<SystemChange> {
    let loads = demand::of_first_attempts(fleet);
    let of_services =
        (0..loads.len()).flat_map(|index| to_a_service(fleet, row, index, loads[index]));
    let of_calls = (0..row.system_calls.len()).flat_map(|index| to_a_call(fleet, row, index));

    let mut all: Vec<_> = of_services
        .chain(of_calls)
        .filter(|change| change.promise > 0.0)
        .collect();
    all.sort_by(|a, b| b.promise.total_cmp(&a.promise));
    all.truncate(MOST_CHANGES);
    all
}

fn to_a_service(fleet: &Fleet, row: &CapacityRow, index: usize, load: f64) -> Vec<SystemChange> {
    let Station { name, server, .. } = fleet.stations[index];
    let own = &row.services[index];
    let change = |words: String, setting: String, server: Server, promise: f64| {
        let mut fleet = fleet.clone();
        fleet.stations[index].server = server;
        SystemChange {
            words,
            setting,
            fleet,
            promise,
        }
    };
    let with_workers = |words, count: u32, promise| {
        let workers = Some(count);
        change(
            words,
            format!("{name}.workers={count}"),
            Server { workers, ..server },
            promise,
        )
    };

    let Some(workers) = server.workers else {
        // Its workers are all that would hold back the calls that it makes.
        let cap = ((load * ROOM_UNDER_A_CAP).ceil() as u32).clamp(1, MOST_WORKERS);
        let promise = if fleet.dependencies_of(index).is_empty() {
            0.0
        } else {
            row.collapse_rate.0
        };
        return vec![with_workers(
            format!("limiting {name} to {}", counted(cap.into(), "worker")),
            cap,
            promise,
        )];
    };

    let waiting = (own.mean_queue / f64::from(workers)).min(1.0);
    let promise = own.gives_way_first_rate.0 + own.turned_away_share.0 + waiting;
    let twice = MOST_WORKERS.min(2 * workers);
    let mut changes = vec![with_workers(
        format!("doubling the workers of {name}"),
        twice,
        promise,
    )];
    if server.queue.is_none_or(|queue| queue > workers) {
        changes.push(change(
            format!("a short queue at {name}"),
            format!("{name}.queue={workers}"),
            Server {
                queue: Some(workers),
                ..server
            },
            waiting,
        ));
    }
    changes
}

fn to_a_call(fleet: &Fleet, row: &CapacityRow, index: usize) -> Vec<SystemChange> {
    let own = &row.system_calls[index];
    let tier = fleet.callers().nth(index).expect("it has a row");
    let route = words::route(fleet, index);
    let change = |words: &str, setting: String, promise: f64, make: &dyn Fn(&mut Tier)| {
        let mut fleet = fleet.clone();
        fleet.callers_mut().nth(index).map(make);
        SystemChange {
            words: format!("{words} {route}"),
            setting: format!("{}.{setting}", own.name),
            fleet,
            promise,
        }
    };

    let failing = own.failed_share.unwrap_or_default().0;
    // Holding retries back can help only where something is overloaded.
    let is_strained = words::first_to_give_way(row).is_some() || row.has_collapses();
    let crowding = if is_strained {
        1.0 - 1.0 / own.mean_attempts.max(1.0)
    } else {
        0.0
    };

    let mut changes = vec![change(
        "no retries",
        "attempts=1".into(),
        crowding,
        &|own| own.policy.attempts = Some(1),
    )];
    if !tier.defences.any() {
        let budget = defences::usual()[1].defences;
        changes.push(change(
            "a retry budget",
            "retry_budget=10%".into(),
            crowding,
            &|own| own.defences = budget,
        ));
    }
    if let Some(more) = tier
        .policy
        .attempts
        .filter(|&attempts| attempts < 5)
        .map(|attempts| attempts + 1)
    {
        let make = |own: &mut Tier| own.policy.attempts = Some(more);
        changes.push(change(
            "one more attempt",
            format!("attempts={more}"),
            failing,
            &make,
        ));
    }
    if tier.policy.timeout.is_finite() {
        let longer = tier.policy.timeout * 2.0;
        let make = |own: &mut Tier| own.policy.timeout = longer;
        changes.push(change(
            "twice the timeout",
            format!("timeout={}s", longer.0),
            failing,
            &make,
        ));
    }
    if tier.policy.timeout.is_finite() && !tier.propagates_deadline && is_strained {
        let make = |own: &mut Tier| own.propagates_deadline = true;
        changes.push(change(
            "passing the deadline on",
            "propagate_deadline=true".into(),
            failing,
            &make,
        ));
    }
    changes
}
