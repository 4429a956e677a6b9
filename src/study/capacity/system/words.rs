//! What gives way first, and where the load multiplies.

use crate::findings::results::extremes;
use crate::model::fleet::Fleet;
use crate::model::units::Share;
use crate::study::capacity::phrases::{multiple, share_of_runs};
use crate::study::capacity::row::CapacityRow;
use crate::study::runs::amount;
use crate::text::percent;

/// Retries that add less are not worth a place in the headline.
const NOTABLE_ATTEMPTS: f64 = 1.01;

/// The place of the service that is most often the first to give way, if any does.
pub fn first_to_give_way(row: &CapacityRow) -> Option<usize> {
    let rate = |index: usize| {
        Some(row.services[index].gives_way_first_rate).filter(|&rate| rate > Share::NONE)
    };
    Some(extremes(0..row.services.len(), rate)?.1)
}

/// The place of the call whose requests make the most attempts, if those are notable.
pub fn most_retried(row: &CapacityRow) -> Option<usize> {
    let attempts = |index: usize| {
        Some(row.system_calls[index].mean_attempts).filter(|&own| own >= NOTABLE_ATTEMPTS)
    };
    Some(extremes(0..row.system_calls.len(), attempts)?.1)
}

pub fn weakest(row: &CapacityRow) -> String {
    if let Some(index) = first_to_give_way(row) {
        let service = &row.services[index];
        return format!(
            "The first service to give way is {}, in {}, typically {} into the run.",
            service.name,
            share_of_runs(row, service.gives_way_first_rate),
            service.gives_way.unwrap_or_default()
        );
    }

    if row.has_collapses() {
        return "No service is seen to run out of workers first, so look for another cause, such as slowdown.".into();
    }
    match extremes(row.services.iter(), |service| service.utilisation) {
        Some((_, fullest)) => format!(
            "No service gives way; the fullest is {}, where first attempts take {} of the workers' time.",
            fullest.name,
            percent(fullest.utilisation.unwrap_or_default())
        ),
        None => "No service gives way.".into(),
    }
}

pub fn multiplying(row: &CapacityRow, fleet: &Fleet) -> String {
    let Some(index) = most_retried(row) else {
        return "In the long run, retries add under 1% to every call.".into();
    };

    let callee = fleet.dependency_at(index).map_or(0, |own| own.to);
    let service = &row.services[callee];
    format!(
        "Load multiplies most {}, with {} a request: {} peaks at {}× what first attempts bring it.",
        route(fleet, index),
        amount(row.system_calls[index].mean_attempts, "attempt"),
        service.name,
        multiple(service.peak_rps / (fleet.rate * fleet.first_calls()[callee]))
    )
}

/// `from checkout to payment`, for a place among [`Fleet::callers`].
pub fn route(fleet: &Fleet, index: usize) -> String {
    let name = |station: usize| fleet.stations[station].name;
    match fleet.dependency_at(index) {
        Some(own) => format!("from {} to {}", name(own.from), name(own.to)),
        None => format!("from outside to {}", name(0)),
    }
}
