//! Calls and the time to finish, for each policy.

use super::row::ContentionRow;
use crate::findings::chart::{
    Axis, Chart, MOST_COLOURS, Panel, Point, Scale, Series, Style, thinned,
};
use crate::findings::inputs::Group;
use crate::findings::results::{Entry, Results, extremes};
use crate::findings::table::Unit;
use crate::model::units::Seconds;
use crate::scenario::key::Slot;
use crate::scenario::keys::fleet::CLIENTS;
use crate::scenario::keys::policy::{BASE_DELAY, JITTER};
use crate::study::runs::{series, shown_of};

/// Lines whose times differ by a greater factor get a logarithmic axis.
const WIDEST_LINEAR: f64 = 30.0;

type RowFigure = fn(&ContentionRow) -> f64;

/// Lines against the number of clients, if that varies, and else bars.
pub fn chart(results: &Results<ContentionRow>, title: String) -> Chart {
    let policies = distinct_policies(results);
    let all = policies.len();
    let policies = thinned(policies, 2 * MOST_COLOURS);

    let by_clients = results.inputs.vary_in(&CLIENTS);
    let panel = if by_clients { lines } else { bars };
    let time_scale = if by_clients && times_are_far_apart(results) {
        Scale::Log
    } else {
        Scale::FromZero
    };
    let calls = Axis::new("Total calls", Unit::Plain, Scale::FromZero);
    let time = Axis::new("Time to finish", Unit::Seconds, time_scale);
    let panels = vec![
        panel(results, &policies, calls, |row| row.total_calls),
        panel(results, &policies, time, |row| row.finish.0),
    ];

    let left_out = shown_of(policies.len(), all, "policies");
    let subtitle = format!("Means over the runs, until the last client has stopped.{left_out}");
    Chart::new("contention", title, subtitle, panels)
}

fn times_are_far_apart(results: &Results<ContentionRow>) -> bool {
    let ends = extremes(results.iter(), |row| Some(row.finish));
    ends.is_some_and(|(soonest, latest)| latest.finish > soonest.finish * WIDEST_LINEAR)
}

fn lines(
    results: &Results<ContentionRow>,
    policies: &[Group],
    values: Axis,
    figure: RowFigure,
) -> Panel {
    let point =
        |row: Entry<ContentionRow>| Some(Point::new(row.keys().get(&CLIENTS).into(), figure(&row)));
    let clients = Axis::new("Clients", Unit::Plain, Scale::Whole);
    Panel::new(clients, values, series(results, policies, point))
}

fn bars(
    results: &Results<ContentionRow>,
    policies: &[Group],
    values: Axis,
    figure: RowFigure,
) -> Panel {
    let bar = |(place, policy): (usize, &Group)| {
        Point::new(figure(&results.get(policy.rows[0])), place as f64)
    };
    let bars = Series::new("", 0, Style::Bars, policies.iter().enumerate().map(bar));
    let names = Axis::categories(policies.iter().map(|policy| policy.label.clone()));
    Panel::new(values, names, [bars])
}

/// The rows of each policy, with those that never wait as one, whatever their jitter.
fn distinct_policies(results: &Results<ContentionRow>) -> Vec<Group> {
    let clients = Slot::main(&CLIENTS);
    let times =
        |policy: &Group| Vec::from_iter(policy.rows.iter().map(|&row| results.get(row).finish));

    let mut policies = results.inputs.groups(&[clients]);
    policies.dedup_by(|later, first| {
        let row = results.get(first.rows[0]);
        let is_same = row.keys().get(&BASE_DELAY) == Seconds::ZERO && times(later) == times(first);
        if is_same {
            first.label = results
                .inputs
                .describe(row.index, &[clients, Slot::main(&JITTER)]);
        }
        is_same
    });
    policies
}
