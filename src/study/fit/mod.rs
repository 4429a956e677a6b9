//! `fit`: What does my service look like, going by its log or incident list?

mod charts;
mod figures;
mod service;
mod words;

use super::Study;
use crate::error::Result;
use crate::findings::Findings;
use crate::logs::fit::{self, Fit};
use crate::logs::{self, Choice, DateOrder, Group, Log, Options, Rows};
use crate::progress::Progress;
use crate::scenario::grid::{Grid, Row};
use crate::scenario::key::Uses;
use crate::scenario::keys::{log, run, service::OUTAGE_FAILURE_RATE};
use crate::text;
use rayon::prelude::*;

pub(super) static STUDY: Study = Study {
    uses: Uses {
        command: "fit",
        keys: &[
            log::ALL,
            &[&OUTAGE_FAILURE_RATE, &run::CONFIDENCE, &run::THREADS],
        ],
        operand: Some(&log::FILE),
        ..Uses::NOTHING
    },
    question: "What does my service look like, going by its log or incident list?",
    examples: &[
        "retrylab fit configs/requests.csv",
        "retrylab fit configs/requests.csv --group-by endpoint",
        "retrylab fit configs/incidents.csv --exclude impact=maintenance --outage-failure-rate 50% --format toml",
    ],
    run,
    explain: None,
};

/// The fit of one group's rows.
type Part = (Group, Fit);

fn run(grid: &Grid, progress: &Progress) -> Result<Findings> {
    let row = grid.first();
    let path = row.text(&log::FILE).unwrap_or_default();
    let place = if path == "-" {
        "standard input".into()
    } else {
        path.replace(char::is_control, " ")
    };
    let mut log =
        logs::read(path.as_ref(), &options(&row), progress).map_err(|error| error.at(place))?;
    if matches!(log.rows, Rows::Requests(_)) && grid.is_given(&OUTAGE_FAILURE_RATE) {
        let problem = "it is for incident lists, and this is a request log, which shows the rate itself; leave it out";
        return Err(row.error(&OUTAGE_FAILURE_RATE, problem));
    }
    let whole = match &log.rows {
        Rows::Requests(requests) => fit::of_requests(requests, log.has_times, row.confidence()),
        Rows::Incidents(incidents) => {
            let end = incidents
                .iter()
                .map(|incident| incident.end)
                .max()
                .unwrap_or_default();
            fit::of_incidents(incidents, (incidents[0].start, end), row.confidence())
        }
    };
    // These need the rows in order of time, which grouping undoes.
    let (mut charts, summary) = (
        charts::of_whole(&log, &whole),
        figures::summary(&log, &whole),
    );
    let parts = fit_groups(&mut log, &whole, row.confidence());
    charts.extend(charts::of_groups(&parts));

    let mut findings = Findings::new(grid, figures::table(&whole, &parts));
    findings.summary = summary;
    findings.extra_tables = figures::extra_tables(&log, &whole, parts.is_empty(), row.confidence());
    findings.charts = charts;
    findings.headline = words::headline(&whole);
    findings.remarks = words::remarks(&whole, &parts, row.flag(&log::COUNT_4XX));
    findings.assumptions = words::assumptions(&whole, row.confidence());
    findings.notes.extend(log.notes);
    findings.notes.extend(words::notes_on_groups(&parts));
    findings.scenario = service::scenario(grid, &whole).unwrap_or_else(|reason| {
        findings.notes.push(reason.to_string());
        Default::default()
    });
    Ok(findings)
}

fn options<'g>(row: &Row<'g>) -> Options<'g> {
    let given = |key| row.text(key).filter(|&text| text != "auto");
    let choice = |key| match given(key) {
        None => Choice::Usual,
        Some(name) if name.eq_ignore_ascii_case("none") => Choice::None,
        Some(name) => Choice::Named(name),
    };
    Options {
        time: choice(&log::TIME_COLUMN),
        end: choice(&log::END_COLUMN),
        status: choice(&log::STATUS_COLUMN),
        latency: choice(&log::LATENCY_COLUMN),
        time_unit: given(&log::TIME_UNIT),
        latency_unit: given(&log::LATENCY_UNIT),
        date_order: given(&log::DATE_ORDER).map(|order| match order {
            "day-first" => DateOrder::DayFirst,
            "month-first" => DateOrder::MonthFirst,
            _ => DateOrder::YearFirst,
        }),
        decimal_mark: given(&log::DECIMAL_MARK)
            .map(|mark| if mark == "comma" { b',' } else { b'.' }),
        group_by: row.text(&log::GROUP_BY),
        only: row.text(&log::ONLY),
        exclude: row.text(&log::EXCLUDE),
        has_flags: true,
    }
}

/// A fit for each group, those with the most failures or incidents first. Empty without `group_by`.
fn fit_groups(log: &mut Log, whole: &Fit, confidence: f64) -> Vec<Part> {
    let named = |group: u16, fit| (log.groups[usize::from(group)].clone(), fit);
    let mut parts: Vec<Part> = match &mut log.rows {
        _ if log.groups.is_empty() => Vec::new(),
        Rows::Requests(requests) => {
            requests
                .par_sort_unstable_by_key(|request| (request.group, request.time, request.place));
            let groups = requests.par_chunk_by(|a, b| a.group == b.group);
            groups
                .map(|own| {
                    named(
                        own[0].group,
                        fit::of_requests(own, log.has_times, confidence),
                    )
                })
                .collect()
        }
        Rows::Incidents(incidents) => {
            incidents.par_sort_unstable_by_key(|incident| {
                (incident.group, incident.start, incident.end)
            });
            let (groups, period) = (
                incidents.chunk_by(|a, b| a.group == b.group),
                whole.period.unwrap_or_default(),
            );
            groups
                .map(|own| named(own[0].group, fit::of_incidents(own, period, confidence)))
                .collect()
        }
    };
    let trouble = |fit: &Fit| {
        (
            fit.counts
                .map(|counts| (counts.failures(), counts.requests())),
            fit.incidents,
        )
    };
    parts.sort_by(|(a, of_a), (b, of_b)| {
        trouble(of_b)
            .cmp(&trouble(of_a))
            .then_with(|| a.name.cmp(&b.name))
    });
    parts
}

/// `12 requests` or `3 incidents`.
fn size(fit: &Fit) -> String {
    match fit.counts {
        Some(counts) => text::counted(counts.requests(), "request"),
        None => text::counted(fit.incidents.unwrap_or_default(), "incident"),
    }
}
