//! Calls a request, and success, against the failure rate.

use crate::findings::chart::{
    Axis, Chart, MOST_COLOURS, Panel, Point, Scale, Series, Style, thinned,
};
use crate::findings::results::{Entry, Results};
use crate::findings::table::Unit;
use crate::model::defences::Defences;
use crate::model::fleet::Fleet;
use crate::model::units::{Seconds, Share};
use crate::scenario::key::Slot;
use crate::scenario::keys::service::FAILURE_RATE;
use crate::sim::events::fleet::{self, Limits};
use crate::sim::events::ledger::Outcome;
use crate::sim::events::tally::RunCounts;
use crate::sim::rng::Seed;
use crate::study::capacity::defences::{self, UsualDefence};
use crate::study::capacity::phrases::multiple;
use crate::study::capacity::row::CapacityRow;
use crate::study::capacity::workload;
use crate::study::runs::{series, shown_of};
use crate::text::percent;
use rayon::prelude::*;

/// Each defence gets one short run at each of these.
const FAILURE_RATES: [f64; 7] = [0.0, 0.1, 0.2, 0.4, 0.6, 0.8, 1.0];
const SHORT_RUN_RATE: f64 = 5.0;
const SHORT_RUN_DURATION: Seconds = Seconds(300.0);
/// A point that would cost more, by estimate or in fact, is left out.
const MOST_CALLS_A_REQUEST: f64 = 300.0;
const MOST_EVENTS: u64 = 1_000_000;

/// If the rows differ in their failure rate.
pub fn of_rows(results: &Results<CapacityRow>) -> Option<Chart> {
    if !results.inputs.vary_in(&FAILURE_RATE) {
        return None;
    }

    let groups = results.inputs.groups(&[Slot::main(&FAILURE_RATE)]);
    let all = groups.len();
    let groups = thinned(groups, MOST_COLOURS);

    let point = |row: Entry<CapacityRow>, y| Point::new(row.keys().get(&FAILURE_RATE).0, y);
    let calls = series(results, &groups, |row| Some(point(row, row.mean_calls?)));
    let successes = series(results, &groups, |row| {
        Some(point(row, row.success_rate?.0))
    });
    chart(
        calls,
        successes,
        &shown_of(groups.len(), all, "groups of rows"),
    )
}

/// What each defence would do for this policy at steady failure rates, if it retries.
pub fn of_defences(fleet: &Fleet, seed: Seed) -> Option<Chart> {
    if !fleet.has_retries() {
        return None;
    }

    let both_series = |(
        colour,
        UsualDefence {
            name: label,
            defences,
            ..
        },
    ): (usize, UsualDefence)| {
        let mut calls = Vec::new();
        let mut successes = Vec::new();
        for failure_rate in FAILURE_RATES {
            let Some(run) = short_run(fleet, defences, Share(failure_rate), seed) else {
                continue;
            };
            let point = |count: u64| Point::new(failure_rate, count as f64 / run.requests as f64);
            calls.push(point(run.front().calls));
            successes.push(point(run.ended(Outcome::Success)));
        }

        let line = |points| Series::new(label, colour, Style::LineAndPoints, points);
        (line(calls), line(successes))
    };
    let (calls, successes) = defences::usual()
        .into_par_iter()
        .enumerate()
        .map(both_series)
        .unzip();
    chart(
        calls,
        successes,
        " One client in each tier, and unlimited workers.",
    )
}

fn short_run(
    fleet: &Fleet,
    defences: Defences,
    failure_rate: Share,
    seed: Seed,
) -> Option<RunCounts> {
    let mut fleet = Fleet {
        rate: SHORT_RUN_RATE,
        duration: SHORT_RUN_DURATION,
        ..fleet.healthy().with_defences(defences)
    };
    let service = &mut fleet.stations[0].service;
    service.failure_rate = failure_rate;
    service.outages = None;
    service.busy = None;
    fleet.callers_mut().for_each(|tier| tier.clients = 1);

    if workload::events(&fleet) >= MOST_CALLS_A_REQUEST * fleet.requests() {
        return None;
    }
    let counts = fleet::run(&fleet, seed, 0, Limits::events(MOST_EVENTS)).counts;
    counts.cut_at.is_none().then_some(counts)
}

fn chart(calls: Vec<Series>, successes: Vec<Series>, aside: &str) -> Option<Chart> {
    let title = title(&calls)?;
    let subtitle = format!("The load that retries add, and the successes that it buys.{aside}");

    let panel = |label, unit, series| {
        let failure_rate = Axis::new("Failure rate", Unit::Share, Scale::Linear);
        Panel::new(
            failure_rate,
            Axis::new(label, unit, Scale::FromZero),
            series,
        )
    };
    let panels = vec![
        panel("Calls a request", Unit::Plain, calls),
        panel("Success", Unit::Share, successes),
    ];
    Some(Chart::new("load", title, subtitle, panels))
}

/// The calls at the highest failure rate; `None` if there is no point.
fn title(calls: &[Series]) -> Option<String> {
    let ends = calls.iter().filter_map(|series| series.points.last());
    let highest_rate = ends.clone().map(|end| end.x).reduce(f64::max)?;
    let calls_there = ends.filter(|end| end.x == highest_rate).map(|end| end.y);
    let least = multiple(calls_there.clone().reduce(f64::min)?);
    let most = multiple(calls_there.reduce(f64::max)?);

    let noun = if most == "1" { "call" } else { "calls" };
    let range = if least == most {
        most
    } else {
        format!("from {least} to {most}")
    };
    Some(format!(
        "When {} of calls fail, a request makes {range} {noun}",
        percent(highest_rate)
    ))
}
