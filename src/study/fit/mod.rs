//! `fit`: what a service looks like, going by its log or its incident list.

mod cautions;
mod charts;
mod evidence;
mod figures;
mod groups;
mod remarks;
mod service;

use super::definition::Study;
use crate::error::Result;
use crate::findings::Findings;
use crate::logs::fit::{self, Fit, Portrait};
use crate::logs::{self, ColumnChoice, Log, Options, Records, Timestamps, UnusedOption};
use crate::progress::Progress;
use crate::scenario::grid::{Grid, Row};
use crate::scenario::key::{Key, Section, any_keys};
use crate::scenario::keys::{log, run, service::OUTAGE_FAILURE_RATE};
use crate::scenario::uses::Uses;

pub(super) static STUDY: Study = Study {
    uses: Uses {
        command: "fit",
        keys: &[
            log::ALL,
            any_keys![OUTAGE_FAILURE_RATE, run::CONFIDENCE, run::THREADS],
        ],
        operand: Some(&log::FILE.any),
        ..Uses::NOTHING
    },
    question: "What does my service look like, going by its log or incident list?",
    examples: &[
        "retrylab fit configs/requests.csv",
        "retrylab fit configs/requests.csv --group-by endpoint",
        "retrylab fit configs/incidents.csv --exclude impact=maintenance --outage-failure-rate \
         50% --format toml",
    ],
    run,
    rejoin: None,
};

fn run(grid: &Grid, progress: &Progress) -> Result<Findings> {
    let row = grid.first();
    let confidence = row.get(&run::CONFIDENCE).0;
    let path = row.get(&log::FILE);
    let place = if path == "-" {
        "standard input".into()
    } else {
        path.replace(char::is_control, " ")
    };
    let mut log = grid
        .files
        .open(path.as_ref())
        .and_then(|stream| logs::read(stream, &options(&row), progress))
        .map_err(|error| error.at(place))?;

    if matches!(log.rows, Records::Requests(_)) && grid.is_given(&OUTAGE_FAILURE_RATE) {
        let problem = "it is for incident lists, and this is a request log, which shows the rate \
            itself; leave it out";
        return Err(row.error(&OUTAGE_FAILURE_RATE, problem));
    }
    if matches!(log.rows, Records::Incidents(_)) && grid.is_given(&log::COUNT_4XX) {
        log.unused_options
            .push(UnusedOption::with_incidents("count_4xx"));
    }

    let limit = match &mut log.rows {
        Records::Requests(requests) if log.times == Timestamps::OfCalls => {
            fit::take_out_limit(requests)
        }
        Records::Requests(_) | Records::Incidents(_) => None,
    };
    let whole = fit_whole(&log, confidence);
    // These need the rows in order of time, which grouping undoes.
    let portrait = Portrait::of(&log, &whole, limit, confidence);
    let mut charts = charts::of_whole(&log, &whole, &portrait);
    let summary = figures::summary(&log, &whole, &portrait);

    let parts = groups::fit_each(&mut log, &whole, confidence);
    charts.extend(charts::of_groups(&parts));

    let mut findings = Findings::new(grid, figures::table(&whole, &parts));
    findings.summary = summary;
    findings.extra_tables = figures::extra_tables(&log, &whole, parts.is_empty(), confidence);
    findings.charts = charts;
    findings.headline = remarks::headline(&whole, &portrait);
    findings.remarks = [
        cautions::on_trust(&whole, &portrait),
        remarks::remarks(&whole, &parts, log.times, row.get(&log::COUNT_4XX)),
        cautions::on_latency(&whole, &portrait),
        Vec::from_iter(cautions::on_hints(&log.answers)),
    ]
    .concat();
    findings.assumptions = remarks::assumptions(&whole, confidence);
    findings.notes.extend(log.notes);
    findings
        .notes
        .extend(log.unused_options.iter().map(remarks::note_on_unused));
    findings.notes.extend(remarks::notes_on_groups(&parts));

    findings.scenario.clear();
    match service::table(grid, &whole, &portrait, &log.answers) {
        Ok(service) => {
            let tables = [
                (Section::Service, service),
                (Section::Fleet, service::traffic(&portrait)),
                (Section::Evidence, evidence::table(&portrait)),
            ];
            let filled = tables.into_iter().filter(|(_, table)| !table.0.is_empty());
            findings
                .scenario
                .extend(filled.map(|(section, table)| (section.to_string(), table.0.into())));
        }
        Err(reason) => findings.notes.push(reason.to_string()),
    }
    Ok(findings)
}

fn fit_whole(log: &Log, confidence: f64) -> Fit {
    match &log.rows {
        Records::Requests(requests) => fit::of_requests(requests, log.times, confidence),
        Records::Incidents(incidents) => {
            let last_end = incidents.iter().map(|incident| incident.end).max();
            let period = (incidents[0].start, last_end.unwrap_or_default());
            fit::of_incidents(incidents, period, confidence)
        }
    }
}

fn options<'g>(row: &Row<'g>) -> Options<'g> {
    let given = |key: &Key<&'g str>| Some(row.get(key)).filter(|&text| text != "auto");
    let choice = |key| match given(key) {
        None => ColumnChoice::Usual,
        Some(name) if name.eq_ignore_ascii_case("none") => ColumnChoice::None,
        Some(name) => ColumnChoice::Named(name),
    };
    Options {
        time: choice(&log::TIME_COLUMN),
        end: choice(&log::END_COLUMN),
        status: choice(&log::STATUS_COLUMN),
        latency: choice(&log::LATENCY_COLUMN),
        attempt: choice(&log::ATTEMPT_COLUMN),
        retry_after: choice(&log::RETRY_AFTER_COLUMN),
        time_unit: given(&log::TIME_UNIT),
        latency_unit: given(&log::LATENCY_UNIT),
        date_order: row.get(&log::DATE_ORDER).0,
        decimal_mark: row.get(&log::DECIMAL_MARK).0,
        group_by: row.get(&log::GROUP_BY),
        only: row.get(&log::ONLY),
        exclude: row.get(&log::EXCLUDE),
        has_flags: true,
    }
}
