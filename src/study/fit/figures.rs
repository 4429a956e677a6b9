//! The rows, the summary and the smaller tables.

use super::{Part, service};
use crate::findings::table::{Role, Table, Unit};
use crate::logs::fit::{Counts, Fit, Pattern};
use crate::logs::{Log, Rows, seconds};
use crate::scenario::value::Value;
use crate::stats::estimate::Estimate;
use crate::text;
use serde_json::{Map, Value as Json, json};

const MOST_LISTED: usize = 8;

/// A column of the rows, and an entry of the summary.
struct Figure {
    name: String,
    label: &'static str,
    unit: Unit,
    role: Role,
    value: Value,
}

/// The estimates, each as its key, its label, its unit and its value.
fn estimates(fit: &Fit) -> [(&'static str, &'static str, Unit, Option<Estimate>); 6] {
    let outages = fit.outages.as_ref();
    [
        (
            "failure_rate",
            "failure rate",
            Unit::Share,
            fit.failure_rate,
        ),
        (
            "outage_share",
            "outage share",
            Unit::Share,
            outages.map(|outages| outages.share),
        ),
        (
            "outage_length",
            "outage length",
            Unit::Seconds,
            outages.map(|outages| outages.length),
        ),
        (
            "outage_failure_rate",
            "failing in outage",
            Unit::Share,
            outages.and_then(|outages| outages.failure_rate),
        ),
        (
            "latency",
            "latency",
            Unit::Seconds,
            fit.latency.map(|[median, _]| median),
        ),
        (
            "latency_p99",
            "p99",
            Unit::Seconds,
            fit.latency.map(|[_, p99]| p99),
        ),
    ]
}

fn figures(fit: &Fit) -> Vec<Figure> {
    use {Role::*, Unit::*};
    let mut figures = Vec::new();
    let mut add = |name: &str, label, unit, role, value: Value| {
        let name = format!("{name}{}", if unit == Seconds { "_s" } else { "" });
        figures.push(Figure {
            name,
            label,
            unit,
            role,
            value,
        });
    };
    let count = |of: fn(&Counts) -> u64| Value::from(fit.counts.as_ref().map(of));
    let outages = fit.outages.as_ref();
    let pattern = fit.pattern.map(|pattern| match pattern {
        Pattern::Independent => "independent",
        Pattern::Clustered => "clustered",
        Pattern::TooLittleData => "too little data",
        Pattern::AllFailed => "all failed",
    });
    add("requests", "requests", Plain, Main, count(Counts::requests));
    add("failures", "failures", Plain, Main, count(Counts::failures));
    add("incidents", "incidents", Plain, Main, fit.incidents.into());
    add("pattern", "pattern", Plain, Main, pattern.into());
    add(
        "outages",
        "outages",
        Plain,
        Extra,
        outages.map(|outages| outages.found.len()).into(),
    );
    for (name, label, unit, estimate) in estimates(fit) {
        let role = if ["outage_failure_rate", "latency_p99"].contains(&name) {
            Extra
        } else {
            Main
        };
        add(
            name,
            label,
            unit,
            role,
            estimate.map(|estimate| estimate.value).into(),
        );
        let role = if fit.incidents.is_some() {
            Interval
        } else {
            Hidden
        };
        add(
            &format!("{name}_low"),
            "interval",
            unit,
            role,
            estimate.map(|estimate| estimate.low).into(),
        );
        add(
            &format!("{name}_high"),
            "high",
            unit,
            Hidden,
            estimate.map(|estimate| estimate.high).into(),
        );
    }
    let down =
        outages.map(|outages| seconds(outages.found.iter().map(|(start, end)| end - start).sum()));
    add(
        "outage_length_p99",
        "outage length p99",
        Seconds,
        Hidden,
        outages.and_then(|own| own.length_p99).into(),
    );
    add(
        "outage_time",
        "time in outage",
        Seconds,
        Hidden,
        down.into(),
    );
    add(
        "span",
        "span",
        Seconds,
        Hidden,
        fit.period.map(|(first, last)| seconds(last - first)).into(),
    );
    add(
        "latency_all",
        "latency of all",
        Seconds,
        Hidden,
        fit.median_latency_of_all.into(),
    );
    add(
        "failure_latency",
        "latency of failures",
        Seconds,
        Hidden,
        fit.median_latency_of_failures.into(),
    );
    add(
        "failures_429",
        "429",
        Plain,
        Hidden,
        count(|counts| counts.throttled),
    );
    add(
        "failures_5xx",
        "5xx",
        Plain,
        Hidden,
        count(|counts| counts.server_errors),
    );
    add(
        "failures_without_status",
        "no status",
        Plain,
        Hidden,
        count(|counts| counts.without_status),
    );
    add(
        "other",
        "other 4xx",
        Plain,
        Extra,
        count(|counts| counts.refused + counts.informational),
    );
    add(
        "other_4xx_rate",
        "other 4xx rate",
        Share,
        Hidden,
        service::permanent_rate(fit).into(),
    );
    add(
        "failure_runs",
        "runs",
        Plain,
        Hidden,
        count(|counts| counts.runs),
    );
    add(
        "longest_run",
        "longest run",
        Plain,
        Extra,
        count(|counts| counts.longest_run),
    );
    figures
}

/// A row for each group, or one for the whole.
pub fn table(whole: &Fit, parts: &[Part]) -> Table {
    let fits = parts
        .iter()
        .map(|(_, fit)| fit)
        .chain(parts.is_empty().then_some(whole));
    let rows: Vec<Vec<Value>> = fits
        .map(|fit| {
            figures(fit)
                .into_iter()
                .map(|figure| figure.value)
                .collect()
        })
        .collect();
    let mut table = Table::new("", rows.len());
    match parts {
        [] => table.add("group", "group", Unit::Plain, Role::Hidden, ["all"]),
        _ => table.add(
            "group",
            "group",
            Unit::Plain,
            Role::Main,
            parts.iter().map(|(group, _)| group.name.as_str()),
        ),
    }
    for (
        place,
        Figure {
            name,
            label,
            unit,
            role,
            ..
        },
    ) in figures(whole).into_iter().enumerate()
    {
        let cells = rows.iter().map(|row| row[place].clone());
        // With one row, the estimates have a table of their own.
        let is_told_elsewhere = parts.is_empty() && unit != Unit::Plain;
        let is_shown = !is_told_elsewhere && cells.clone().any(|cell| cell != Value::None);
        table.add(
            &name,
            label,
            unit,
            if is_shown { role } else { Role::Hidden },
            cells,
        );
    }
    table
}

/// Figures that only the summary has: of an incident list, the durations before merging.
fn details(log: &Log) -> [(&'static str, Value); 4] {
    let mut durations: Vec<_> = match &log.rows {
        Rows::Incidents(incidents) => incidents
            .iter()
            .map(|incident| seconds(incident.end - incident.start))
            .collect(),
        Rows::Requests(_) => Vec::new(),
    };
    let mean =
        (!durations.is_empty()).then(|| durations.iter().sum::<f64>() / durations.len() as f64);
    let median = mean.map(|_| Estimate::of_quantile(&mut durations, 0.5, 0.5).value);
    [
        ("incident_median_s", median.into()),
        ("incident_mean_s", mean.into()),
        ("rows", log.rows_in_file.into()),
        ("unreadable_rows", log.unreadable.into()),
    ]
}

pub fn summary(log: &Log, whole: &Fit) -> Map<String, Json> {
    let figures = figures(whole)
        .into_iter()
        .map(|figure| (figure.name, figure.value));
    let details = details(log).map(|(name, value)| (name.to_owned(), value));
    figures
        .chain(details)
        .map(|(name, value)| (name, json!(value)))
        .collect()
}

pub fn extra_tables(log: &Log, whole: &Fit, is_ungrouped: bool, confidence: f64) -> Vec<Table> {
    let title = if is_ungrouped {
        "The fitted service"
    } else {
        "The fitted service, all groups together"
    };
    [
        with_intervals(title, whole, confidence),
        longest_outages(log, whole),
    ]
    .into_iter()
    .filter(|table| !table.is_empty())
    .collect()
}

fn with_intervals(title: &str, fit: &Fit, confidence: f64) -> Table {
    let known = estimates(fit)
        .into_iter()
        .filter_map(|(key, _, unit, estimate)| Some((key, unit, estimate?)));
    let rows: Vec<_> = known.collect();
    let interval = |(_, unit, estimate): &(_, Unit, Estimate)| {
        let [low, high] = [estimate.low, estimate.high].map(|end| unit.show(&end.into()));
        if estimate.high.is_finite() {
            format!("{low} to {high}")
        } else {
            format!("{low} or more")
        }
    };
    let mut table = Table::new(title, rows.len());
    table.add(
        "key",
        "key",
        Unit::Plain,
        Role::Main,
        rows.iter().map(|row| row.0),
    );
    table.add(
        "estimate",
        "estimate",
        Unit::Plain,
        Role::Main,
        rows.iter().map(|row| row.1.show(&row.2.value.into())),
    );
    table.add(
        "interval",
        &format!("{} interval", text::percent(confidence)),
        Unit::Plain,
        Role::Main,
        rows.iter().map(interval),
    );
    table
}

fn longest_outages(log: &Log, fit: &Fit) -> Table {
    let mut found = fit
        .outages
        .as_ref()
        .map_or(Vec::new(), |outages| outages.found.clone());
    let title = if found.len() > MOST_LISTED {
        "The longest outages"
    } else {
        "The outages"
    };
    found.sort_by_key(|(start, end)| start - end);
    found.truncate(MOST_LISTED);
    found.sort_unstable();
    let start = |&(start, _): &(i64, i64)| match (date(log, start), fit.period) {
        (Some(date), _) => date,
        (None, period) => format!(
            "after {}",
            text::duration(seconds(start - period.unwrap_or_default().0))
        ),
    };
    let mut table = Table::new(title, found.len());
    table.add(
        "start",
        "start",
        Unit::Plain,
        Role::Main,
        found.iter().map(start),
    );
    table.add(
        "length_s",
        "length",
        Unit::Seconds,
        Role::Main,
        crate::logs::fit::lengths(&found),
    );
    table
}

/// A time of the log as `2024-03-01 10:00:00 UTC`, if its times are dates.
pub fn date(log: &Log, time: i64) -> Option<String> {
    let moment = jiff::Timestamp::from_second(time.div_euclid(crate::logs::SECOND))
        .ok()
        .filter(|_| log.has_dates)?;
    Some(moment.to_string().replace('T', " ").replace('Z', " UTC"))
}
