//! The rows, the summary and the smaller tables.

use super::groups::GroupFit;
use super::service;
use crate::findings::table::{Role, Table, Unit};
use crate::logs::fit::{FateCounts, Fit, Pattern, Portrait, lengths, total_length};
use crate::logs::{Log, Records, seconds};
use crate::scenario::value::Value;
use crate::stats::estimate::IntervalEstimate;
use crate::text;
use serde_json::{Map, Value as Json, json};

const MOST_LISTED: usize = 8;

/// A column of the rows, and an entry of the summary.
struct Statistic {
    name: String,
    label: &'static str,
    unit: Unit,
    role: Role,
    value: Value,
}

/// A key of `[service]` that the fit estimates.
struct FittedKey {
    key: &'static str,
    label: &'static str,
    unit: Unit,
    role: Role,
    estimate: Option<IntervalEstimate>,
}

fn fitted_keys(fit: &Fit) -> [FittedKey; 6] {
    use Role::{Extra, Main};
    use Unit::{Seconds, Share};

    let outages = fit.outages.as_ref();
    let share = outages.map(|outages| outages.share);
    let length = outages.map(|outages| outages.length);
    let inside = outages.and_then(|outages| outages.failure_rate);
    let median = fit.latency.map(|[median, _]| median);
    let p99 = fit.latency.map(|[_, p99]| p99);

    let fitted = |key, label, unit, role, estimate| FittedKey {
        key,
        label,
        unit,
        role,
        estimate,
    };
    [
        fitted(
            "failure_rate",
            "failure rate",
            Share,
            Main,
            fit.failure_rate,
        ),
        fitted("outage_share", "outage share", Share, Main, share),
        fitted("outage_length", "outage length", Seconds, Main, length),
        fitted(
            "outage_failure_rate",
            "failing in outage",
            Share,
            Extra,
            inside,
        ),
        fitted("latency", "latency", Seconds, Main, median),
        fitted("latency_p99", "p99", Seconds, Extra, p99),
    ]
}

fn statistics(fit: &Fit) -> Vec<Statistic> {
    use Role::{Extra, Hidden, Interval, Main};
    use Unit::{Plain, Seconds, Share};

    let mut all = Vec::new();
    let mut add = |name: &str, label, unit, role, value: Value| {
        let suffix = if unit == Seconds { "_s" } else { "" };
        all.push(Statistic {
            name: format!("{name}{suffix}"),
            label,
            unit,
            role,
            value,
        });
    };
    let count = |of: fn(&FateCounts) -> u64| Value::from(fit.counts.as_ref().map(of));
    let outages = fit.outages.as_ref();

    let pattern = fit.pattern.map(|pattern| match pattern {
        Pattern::Independent => "independent",
        Pattern::Clustered => "clustered",
        Pattern::TooLittleData => "too little data",
        Pattern::AllFailed => "all failed",
    });
    let found = outages.map(|outages| outages.found.len());
    add(
        "requests",
        "requests",
        Plain,
        Main,
        count(FateCounts::requests),
    );

    add(
        "failures",
        "failures",
        Plain,
        Main,
        count(|counts| counts.failures() + counts.over_limit),
    );
    add("incidents", "incidents", Plain, Main, fit.incidents.into());
    add("pattern", "pattern", Plain, Main, pattern.into());
    add("outages", "outages", Plain, Extra, found.into());

    // Only an incident list has few enough columns to leave room for the intervals.
    let interval = if fit.incidents.is_some() {
        Interval
    } else {
        Hidden
    };

    for FittedKey {
        key,
        label,
        unit,
        role,
        estimate,
    } in fitted_keys(fit)
    {
        let value = estimate.map(|estimate| estimate.value);

        let low = estimate.map(|estimate| estimate.low);
        let high = estimate.map(|estimate| estimate.high);
        add(key, label, unit, role, value.into());
        add(
            &format!("{key}_low"),
            "interval",
            unit,
            interval,
            low.into(),
        );

        add(&format!("{key}_high"), "high", unit, Hidden, high.into());
    }

    let length_p99 = outages.and_then(|outages| outages.length_p99);
    let time_down = outages.map(|outages| total_length(&outages.found));
    let of_failures = fit.median_latency_of_failures;
    for (name, label, duration) in [
        ("outage_length_p99", "outage length p99", length_p99),
        ("outage_time", "time in outage", time_down),
        ("span", "span", fit.span()),
        ("latency_all", "latency of all", fit.median_latency_of_all),
        ("failure_latency", "latency of failures", of_failures),
    ] {
        add(name, label, Seconds, Hidden, duration.into());
    }

    let throttled = count(|counts| counts.throttled + counts.over_limit);
    let server_errors = count(|counts| counts.server_errors);
    let unanswered = count(|counts| counts.without_status);
    let other = count(|counts| counts.refused + counts.informational);
    let other_rate = Value::from(service::permanent_rate(fit));
    add("failures_429", "429", Plain, Hidden, throttled);
    add("failures_5xx", "5xx", Plain, Hidden, server_errors);
    add(
        "failures_without_status",
        "no status",
        Plain,
        Hidden,
        unanswered,
    );

    add("other", "other 4xx", Plain, Extra, other);
    add(
        "other_4xx_rate",
        "other 4xx rate",
        Share,
        Hidden,
        other_rate,
    );

    let runs = count(|counts| counts.runs);
    let longest_run = count(|counts| counts.longest_run);
    add("failure_runs", "runs", Plain, Hidden, runs);
    add("longest_run", "longest run", Plain, Extra, longest_run);
    all
}

/// A row for each group, or one for the whole.
pub fn table(whole: &Fit, parts: &[GroupFit]) -> Table {
    let values =
        |fit: &Fit| -> Vec<Value> { statistics(fit).into_iter().map(|own| own.value).collect() };
    let rows: Vec<_> = if parts.is_empty() {
        vec![values(whole)]
    } else {
        parts.iter().map(|part| values(&part.fit)).collect()
    };

    let mut table = Table::new("", rows.len());
    if parts.is_empty() {
        table.add("group", "group", Unit::Plain, Role::Hidden, ["all"]);
    } else {
        let names = parts.iter().map(|part| part.group.name.as_str());
        table.add("group", "group", Unit::Plain, Role::Main, names);
    }

    for (place, column) in statistics(whole).into_iter().enumerate() {
        let cells = rows.iter().map(|row| row[place].clone());
        // With one row, the estimates have a table of their own.
        let is_told_elsewhere = parts.is_empty() && column.unit != Unit::Plain;
        let is_shown = !is_told_elsewhere && cells.clone().any(|cell| cell != Value::None);
        let role = if is_shown { column.role } else { Role::Hidden };
        table.add(&column.name, column.label, column.unit, role, cells);
    }
    table
}

/// Figures that only the summary has: of an incident list, the durations before merging.
fn details(log: &Log) -> [(&'static str, Value); 4] {
    let mut durations: Vec<_> = match &log.rows {
        Records::Incidents(incidents) => incidents
            .iter()
            .map(|incident| seconds(incident.end - incident.start))
            .collect(),
        Records::Requests(_) => Vec::new(),
    };
    let mean =
        (!durations.is_empty()).then(|| durations.iter().sum::<f64>() / durations.len() as f64);

    let median = mean.map(|_| IntervalEstimate::of_quantile(&mut durations, 0.5, 0.5).value);
    [
        ("incident_median_s", median.into()),
        ("incident_mean_s", mean.into()),
        ("rows", log.rows_in_file.into()),
        ("unreadable_rows", log.unreadable.into()),
    ]
}

/// What only the whole log is searched for.
fn findings(portrait: &Portrait) -> [(&'static str, Value); 8] {
    let limit = portrait.limit.map(|fitted| fitted.limit);
    let spells = portrait.timings.spells.as_ref().map(|spells| &spells.when);
    [
        ("slow_spell_share", spells.map(|own| own.share.value).into()),
        (
            "slow_spell_length_s",
            spells.map(|own| own.length.value).into(),
        ),
        (
            "rate_limit_per_s",
            limit.map(|own| own.rate.per_second()).into(),
        ),
        ("rate_burst", limit.map(|own| own.burst).into()),
        (
            "rate_limit_rule",
            limit.map(|own| own.rule.to_string()).into(),
        ),
        ("rate", portrait.limit.map(|fitted| fitted.traffic).into()),
        ("halves_differ", (!portrait.changes.is_empty()).into()),
        (
            "log_flaw",
            portrait.flaw.map(|flaw| flaw.to_string()).into(),
        ),
    ]
}

pub fn summary(log: &Log, whole: &Fit, portrait: &Portrait) -> Map<String, Json> {
    let figures = statistics(whole)
        .into_iter()
        .map(|figure| (figure.name, figure.value));
    let details = details(log)
        .into_iter()
        .chain(findings(portrait))
        .map(|(name, value)| (name.to_owned(), value));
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
    let mut keys = Vec::new();
    let mut values = Vec::new();
    let mut intervals = Vec::new();
    for fitted in fitted_keys(fit) {
        let Some(IntervalEstimate { value, low, high }) = fitted.estimate else {
            continue;
        };
        let show = |number: f64| fitted.unit.show(&number.into());
        keys.push(fitted.key);
        values.push(show(value));
        intervals.push(if high.is_finite() {
            format!("{} to {}", show(low), show(high))
        } else {
            format!("{} or more", show(low))
        });
    }

    let label = format!("{} interval", text::percent(confidence));
    let mut table = Table::new(title, keys.len());
    table.add("key", "key", Unit::Plain, Role::Main, keys);
    table.add("estimate", "estimate", Unit::Plain, Role::Main, values);
    table.add("interval", &label, Unit::Plain, Role::Main, intervals);
    table
}

fn longest_outages(log: &Log, fit: &Fit) -> Table {
    let found = fit
        .outages
        .as_ref()
        .map_or(&[][..], |outages| &outages.found);
    let title = if found.len() > MOST_LISTED {
        "The longest outages"
    } else {
        "The outages"
    };
    let mut listed = longest(found, MOST_LISTED);
    listed.sort_unstable();

    let (first, _) = fit.period.unwrap_or_default();
    let since_first = |start| format!("after {}", text::duration(seconds(start - first)));
    let starts = listed
        .iter()
        .map(|&(start, _)| date(log, start).unwrap_or_else(|| since_first(start)));

    let mut table = Table::new(title, listed.len());
    table.add("start", "start", Unit::Plain, Role::Main, starts);
    table.add(
        "length_s",
        "length",
        Unit::Seconds,
        Role::Main,
        lengths(&listed),
    );
    table
}

/// At most so many windows, the longest first.
pub fn longest(windows: &[(i64, i64)], most: usize) -> Vec<(i64, i64)> {
    let mut windows = windows.to_vec();
    windows.sort_by_key(|(start, end)| std::cmp::Reverse(end - start));
    windows.truncate(most);
    windows
}

/// A time of the log as `2024-03-01 10:00:00 UTC`, if its times are dates.
pub fn date(log: &Log, time: i64) -> Option<String> {
    if !log.has_dates {
        return None;
    }
    let moment = jiff::Timestamp::from_second(time.div_euclid(crate::logs::SECOND)).ok()?;
    Some(moment.to_string().replace('T', " ").replace('Z', " UTC"))
}
