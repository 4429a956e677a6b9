//! What the rows of `contention` say, in words and charts.

use crate::error::Result;
use crate::findings::chart::{
    Axis, Chart, MOST_COLOURS, Panel, Point, Scale, Series, Style, thinned,
};
use crate::findings::table::{Table, Unit};
use crate::findings::{Findings, Group};
use crate::model::policy::MOST_ATTEMPTS;
use crate::scenario::grid::Grid;
use crate::study::runs::{Line, amount, lines, series, shown_of};
use crate::text::{count, counted, duration, number, percent};

const ASSUMPTIONS: [&str; 2] = [
    "All clients start at once, and each needs one write. A write fails if another has landed since its read.",
    "An attempt is four messages, and only its write counts as a call. The record answers at once, at any load.",
];
/// Each panel's column, label and unit.
const PANELS: [(&str, &str, Unit); 2] = [
    ("total_calls", "Total calls", Unit::Plain),
    ("finish_s", "Time to finish", Unit::Seconds),
];

pub fn explain(grid: &Grid, table: Table) -> Result<Findings> {
    let mut findings = Findings::new(grid, table);
    describe(&mut findings);
    Ok(findings)
}

fn describe(findings: &mut Findings) {
    let table = &findings.table;
    let Some((_, largest)) = Line::extremes(lines(table), "clients") else {
        return;
    };
    let crowded = lines(table).filter(|line| line.get("clients") == largest.get("clients"));
    let (title, headline) = verdict(table, crowded.clone());
    findings.headline = headline;
    findings.charts = vec![chart(table, title)];
    if let Some((worst, _)) = Line::extremes(lines(table), "success_rate")
        .filter(|(worst, _)| worst.get("success_rate") < 1.0)
    {
        let which = if table.len() > 1 {
            format!(" with {}", worst.name())
        } else {
            String::new()
        };
        let who = match worst.get("success_rate") {
            0.0 => "No client in any run gets its write in".into(),
            share => format!("Only {} of the clients get their write in", percent(share)),
        };
        findings.remarks.push(format!(
            "{who}{which}, so few calls and an early finish can mean giving up. Raise attempts or the deadline."
        ));
    }
    if largest.get("clients") >= 5.0
        && crowded
            .clone()
            .all(|line| line.text("jitter") == "none" && line.get("jitter_add_s") == 0.0)
    {
        findings.remarks.push(
            "Without jitter, clients that collide wait alike and collide again. Compare with jitter none,full.".into(),
        );
    }
    if lines(table)
        .any(|line| line.get("attempts").is_infinite() && line.get("exhausted_rate") > 0.0)
    {
        findings.notes.push(format!(
            "Unlimited attempts end at {} calls, as exhausted.",
            count(MOST_ATTEMPTS.into())
        ));
    }
    findings.assumptions = ASSUMPTIONS.map(String::from).into();
}

/// A chart's title and the headline, from the rows with the most clients.
fn verdict<'t>(table: &Table, crowded: impl Iterator<Item = Line<'t>> + Clone) -> (String, String) {
    let [(fewest, most), (soonest, _)] =
        PANELS.map(|(column, ..)| Line::extremes(crowded.clone(), column).expect("there is a row"));
    let clients = counted(fewest.get("clients") as u64, "client");
    let (calls, finish) = (
        |line: Line| number(line.get("total_calls")),
        duration(soonest.get("finish_s")),
    );
    let [fewest_calls, most_calls] =
        [fewest, most].map(|line| amount(line.get("total_calls"), "call"));
    if crowded.count() == 1 {
        let title = format!("With {clients} it takes {fewest_calls} and {finish}");
        return (
            title.clone(),
            format!(
                "{title}: {} a client.",
                amount(fewest.get("mean_calls"), "call")
            ),
        );
    }
    let name = |line: Line| table.describe(line.row, &["clients"]);
    if fewest_calls == most_calls {
        let title = format!("With {clients} it takes {most_calls} in every row");
        return (
            title.clone(),
            format!(
                "{title}. The soonest finish is {finish}, with {}.",
                name(soonest)
            ),
        );
    }
    let title = format!(
        "With {clients} it takes from {} to {most_calls}",
        calls(fewest)
    );
    let headline = format!(
        "With {clients}, calls are fewest ({}) with {} and most ({}) with {}. The soonest finish is {finish}, with {}.",
        calls(fewest),
        name(fewest),
        calls(most),
        name(most),
        name(soonest)
    );
    (title, headline)
}

fn chart(table: &Table, title: String) -> Chart {
    let by_clients = table
        .column("clients")
        .is_some_and(|clients| clients.varies());
    let groups = distinct(table);
    let (all, groups) = (groups.len(), thinned(groups, 2 * MOST_COLOURS));
    let panel = |(column, label, unit): (&str, &str, Unit)| {
        let (least, most) = Line::extremes(lines(table), column).expect("there is a row");
        let is_wide =
            by_clients && unit == Unit::Seconds && most.get(column) > 30.0 * least.get(column);
        let values = Axis::new(
            label,
            unit,
            if is_wide { Scale::Log } else { Scale::FromZero },
        );
        if by_clients {
            let series = series(table, &groups, |line| line.point("clients", column, ""));
            return Panel::new(
                Axis::new("Clients", Unit::Plain, Scale::Whole),
                values,
                series,
            );
        }
        let bar = |(at, group): (u32, &Group)| {
            Point::new(Line::new(table, group.rows[0]).get(column), at.into())
        };
        let names = Scale::Categories(groups.iter().map(|group| group.label.clone()).collect());
        Panel::new(
            values,
            Axis::new("", Unit::Plain, names),
            [Series::new("", 0, Style::Bars, (0..).zip(&groups).map(bar))],
        )
    };
    let subtitle = format!(
        "Means over the runs, until the last client has stopped.{}",
        shown_of(groups.len(), all, "policies")
    );
    Chart::new("contention", title, subtitle, PANELS.map(panel).into())
}

/// The policies, with those that never wait as one.
fn distinct(table: &Table) -> Vec<Group> {
    let figures = |group: &Group| -> Vec<_> {
        group
            .rows
            .iter()
            .map(|&row| table.number("finish_s", row))
            .collect()
    };
    let mut groups = table.groups(&["clients"]);
    groups.dedup_by(|later, first| {
        let is_same = table.number("base_delay_s", first.rows[0]) == Some(0.0)
            && figures(later) == figures(first);
        if is_same {
            first.label = table.describe(first.rows[0], &["clients", "jitter"]);
        }
        is_same
    });
    groups
}
