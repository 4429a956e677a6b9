//! The system, with the load on each call.

use super::words;
use crate::findings::chart::{Arrow, Chart, DiagramBox};
use crate::model::fleet::Fleet;
use crate::scenario::system::OUTSIDE;
use crate::study::capacity::row::CapacityRow;
use crate::study::runs::amount;
use crate::text::{counted, number, percent};

pub fn chart(row: &CapacityRow, fleet: &Fleet, place: &str) -> Chart {
    let outside = DiagramBox {
        label: OUTSIDE.into(),
        text: format!("{} a second", amount(fleet.rate, "request")),
        is_marked: false,
        arrows: Vec::new(),
    };
    let services = (0..fleet.stations.len()).map(|index| service(row, fleet, index));
    let mut diagram: Vec<_> = std::iter::once(outside).chain(services).collect();

    for index in 0..row.system_calls.len() {
        let (arrow, to) = call(row, fleet, index);
        diagram[to].arrows.push(arrow);
    }

    let title = match (words::first_to_give_way(row), words::most_retried(row)) {
        (Some(index), _) => format!(
            "The first service to give way is {}",
            row.services[index].name
        ),
        (None, Some(index)) => format!("Load multiplies most {}", words::route(fleet, index)),
        (None, None) if row.has_collapses() => "The system collapses".into(),
        (None, None) => "No service gives way, and retries add little".into(),
    };
    let subtitle = format!(
        "Means over {}{place}. Calls are for each request from outside. In orange: the service that gives way first, and the call that is retried most.",
        counted(row.runs, "run")
    );
    Chart {
        diagram,
        ..Chart::new("system", title, subtitle, Vec::new())
    }
}

fn service(row: &CapacityRow, fleet: &Fleet, index: usize) -> DiagramBox {
    let own = &row.services[index];
    let busy = number(own.mean_busy_workers);
    let mut text = match fleet.stations[index].server.workers.or(own.workers_needed) {
        Some(workers) => format!("{busy} of {} busy", counted(workers.into(), "worker")),
        None => format!("{busy} workers busy, with no limit"),
    };
    text += &format!("; peaks at {} a second", amount(own.peak_rps, "call"));
    if own.turned_away_share.is_some() {
        text += &format!("; turns away {}", own.turned_away_share);
    }

    DiagramBox {
        label: own.name.clone(),
        text,
        is_marked: words::first_to_give_way(row) == Some(index),
        arrows: Vec::new(),
    }
}

/// With the place of the box that it ends at.
fn call(row: &CapacityRow, fleet: &Fleet, index: usize) -> (Arrow, usize) {
    let own = &row.system_calls[index];
    let inside = fleet.dependency_at(index);
    let tier = inside.map_or(&fleet.tiers[0], |own| &own.tier);

    let caller = inside.map_or(OUTSIDE, |own| fleet.stations[own.from].name);
    let mut text = format!("from {caller}");
    if tier.fan_out > 1 {
        text += &format!(", {} at once", tier.fan_out);
    }
    if inside.is_some_and(|own| own.is_optional) {
        text += ", optional";
    }
    text += &format!(": {}", amount(own.mean_calls, "call"));
    if let Some(failed) = own.failed_share {
        let failing = if failed.is_some() {
            format!("{} fail", percent(failed.0))
        } else {
            "none is seen to fail".into()
        };
        text += &format!(
            "; its requests make {}, and {failing}",
            amount(own.mean_attempts, "attempt")
        );
    }

    let arrow = Arrow {
        from: inside.map_or(0, |own| own.from + 1),
        text,
        is_marked: words::most_retried(row) == Some(index),
    };
    (arrow, inside.map_or(0, |own| own.to) + 1)
}
