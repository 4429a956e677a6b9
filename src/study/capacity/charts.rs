//! The charts that follow from the rows.

use crate::findings::chart::{
    Axis, Chart, MOST_COLOURS, Panel, Point, Scale, Series, Style, thinned,
};
use crate::findings::table::{Table, Unit};
use crate::study::runs::{Line, amount, lines, series, shown_of};
use crate::text::{number, percent};

pub fn from_rows(table: &Table) -> Vec<Chart> {
    [
        workers(table),
        by_utilisation(table),
        by_failure_rate(table),
    ]
    .into_iter()
    .flatten()
    .collect()
}

/// The planner's answers, side by side.
fn workers(table: &Table) -> Option<Chart> {
    let (least, most) =
        Line::extremes(lines(table), "workers_needed").filter(|_| table.len() > 1)?;
    let shown = thinned(lines(table).collect(), 16);
    let bars = |colour, label, column| {
        let points = (0..)
            .zip(&shown)
            .filter_map(|(at, line)| Some(Point::new(line.optional(column)?, f64::from(at))));
        Series::new(label, colour, Style::Bars, points)
    };
    let panel = Panel::new(
        Axis::new("Workers", Unit::Plain, Scale::FromZero),
        Axis::new(
            "",
            Unit::Plain,
            Scale::Categories(shown.iter().map(Line::name).collect()),
        ),
        [
            bars(0, "needed", "workers_needed"),
            bars(1, "without retries or an incident", "workers_no_retry"),
        ],
    );
    let [least, most] = [least, most].map(|line| line.get("workers_needed"));
    let from = if least == most {
        String::new()
    } else {
        format!("from {} to ", number(least))
    };
    let title = format!("It takes {from}{}", amount(most, "worker"));
    let scope = match shown
        .iter()
        .filter(|&&line| super::target::is_after_incident(line))
        .count()
    {
        0 => "",
        rows if rows == shown.len() => " after the incident",
        _ => ", in some rows only after the incident",
    };
    let subtitle = format!(
        "The fewest that meet the target{scope}.{}",
        shown_of(shown.len(), table.len(), "rows")
    );
    Some(Chart::new("workers", title, subtitle, vec![panel]))
}

fn by_utilisation(table: &Table) -> Option<Chart> {
    let groups = table.groups(&["workers", "rate", "latency_s"]);
    let is_drawn =
        table.column("utilisation")?.varies() && table.column("workers_needed").is_none();
    let (all, groups) = (groups.len(), thinned(groups, MOST_COLOURS));
    let series = series(table, &groups, |line| {
        line.point("utilisation", "collapse_rate", "collapse")
    });
    is_drawn.then(|| collapse(series, &shown_of(groups.len(), all, "groups of rows")))
}

/// The chance of collapse against utilisation.
pub fn collapse(series: Vec<Series>, aside: &str) -> Chart {
    let points = || series.iter().flat_map(|series| &series.points);
    let title = match points()
        .filter(|point| point.y > 0.0)
        .map(|point| point.x)
        .reduce(f64::min)
    {
        Some(first) => format!(
            "Of the fleets shown, the first to collapse has a utilisation of {}",
            percent(first)
        ),
        None => format!(
            "No run collapses, up to a utilisation of {}",
            percent(points().fold(0.0, |most, point| point.x.max(most)))
        ),
    };
    let subtitle =
        format!("Utilisation is the share of the workers' time that first attempts need.{aside}");
    let panel = Panel::new(
        Axis::new("Utilisation", Unit::Share, Scale::Linear),
        Axis::new("Chance of collapse", Unit::Share, Scale::FromZero),
        series,
    );
    Chart::new("collapse", title, subtitle, vec![panel])
}

fn by_failure_rate(table: &Table) -> Option<Chart> {
    let groups = table
        .column("failure_rate")?
        .varies()
        .then(|| table.groups(&["failure_rate"]))?;
    let (all, groups) = (groups.len(), thinned(groups, MOST_COLOURS));
    let [calls, successes] = ["mean_calls", "success_rate"]
        .map(|y| series(table, &groups, |line| line.point("failure_rate", y, "")));
    load(
        calls,
        successes,
        &shown_of(groups.len(), all, "groups of rows"),
    )
}

/// Calls a request and success against the failure rate.
pub fn load(calls: Vec<Series>, successes: Vec<Series>, aside: &str) -> Option<Chart> {
    let ends = || calls.iter().filter_map(|series| series.points.last());
    let worst = ends().map(|end| end.x).reduce(f64::max)?;
    let at_worst = || ends().filter(|end| end.x == worst).map(|end| end.y);
    let [least, most] =
        [at_worst().reduce(f64::min)?, at_worst().reduce(f64::max)?].map(super::words::times);
    let noun = if most == "1" { "call" } else { "calls" };
    let range = if least == most {
        most
    } else {
        format!("from {least} to {most}")
    };
    let title = format!(
        "When {} of calls fail, a request makes {range} {noun}",
        percent(worst)
    );
    let panel = |label, unit, series| {
        Panel::new(
            Axis::new("Failure rate", Unit::Share, Scale::Linear),
            Axis::new(label, unit, Scale::FromZero),
            series,
        )
    };
    let panels = vec![
        panel("Calls a request", Unit::Plain, calls),
        panel("Success", Unit::Share, successes),
    ];
    Some(Chart::new(
        "load",
        title,
        format!("The load that retries add, and the successes that it buys.{aside}"),
        panels,
    ))
}
