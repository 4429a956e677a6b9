//! `replay`: What does this policy do with this sequence of responses?

mod responses;
mod words;

use super::{Study, per_attempt};
use crate::error::Result;
use crate::findings::Findings;
use crate::findings::chart::{Axis, Chart, Panel, Point, Scale, Series, Style, thinned};
use crate::findings::table::{Role, Table, Unit};
use crate::scenario::grid::Grid;
use crate::scenario::key::Uses;
use crate::scenario::keys::{policy, replay, run, task};
use crate::sim::trace::{Call, Client, Response, Trace, trace};
use crate::stats::tidy;
use crate::text;
use serde_json::json;

pub(super) static STUDY: Study = Study {
    uses: Uses {
        command: "replay",
        keys: &[
            policy::ALL,
            &[&task::KICKS, &task::KICK_INTERVAL],
            replay::ALL,
            &[&run::SEED],
        ],
        ..Uses::NOTHING
    },
    question: "What does this policy do with this sequence of responses?",
    examples: &[
        "retrylab replay --statuses 429,500,200",
        "retrylab replay --statuses 429:30s,timeout,200 --timeout 10s --deadline 1m",
        "retrylab replay --statuses 500,500,200 --attempts 1 --kicks 3",
    ],
    run: |grid, _| replay(grid),
    explain: None,
};

struct Replayed {
    client: Client,
    trace: Trace,
}

fn replay(grid: &Grid) -> Result<Findings> {
    let responses = responses::read(grid.first())?;
    let (mut all, mut attempts) = (Vec::new(), 0);
    for row in grid.rows() {
        let retried_with_a_hint = per_attempt::retried_with_a_hint(row)?;
        let client = Client {
            policy: row.policy()?,
            retried_with_a_hint,
            watchdog: row.watchdog(),
        };
        let trace = trace(&client, &responses, row.seed());
        attempts += trace.calls.len();
        per_attempt::check_size(attempts)?;
        all.push(Replayed { client, trace });
    }

    let mut findings = Findings::new(grid, table(grid, &all));
    for note in all
        .iter()
        .flat_map(|one| words::notes(&one.trace, &one.client.policy))
    {
        if !findings.notes.iter().any(|known| known == note) {
            findings.notes.push(note.into());
        }
    }
    findings
        .assumptions
        .push("A call takes no time, unless it times out.".into());
    if all.iter().any(|one| one.client.policy.backoff.is_random()) {
        findings
            .assumptions
            .push("Jitter is one draw from the seed; `schedule` gives its whole range.".into());
    }
    match &all[..] {
        [one] => explain(&mut findings, one, &responses),
        _ => compare(&mut findings, grid, &all),
    }
    Ok(findings)
}

fn table(grid: &Grid, all: &[Replayed]) -> Table {
    let mut table = per_attempt::inputs(grid, all.iter().map(|one| one.trace.calls.len()));
    let calls = || {
        all.iter()
            .flat_map(|one| one.trace.calls.iter().map(move |call| (call, one)))
    };
    let shown_if = |test: fn(&Call) -> bool| {
        if calls().any(|(call, _)| test(call)) {
            Role::Main
        } else {
            Role::Hidden
        }
    };
    let (plain, seconds) = (Unit::Plain, Unit::Seconds);
    table.add(
        "attempt",
        "attempt",
        plain,
        Role::Main,
        all.iter().flat_map(|one| 1..=one.trace.calls.len()),
    );
    table.add(
        "kicks_so_far",
        "kicks so far",
        plain,
        Role::Hidden,
        calls().map(|(call, _)| call.kicks),
    );
    table.add(
        "start_s",
        "at",
        seconds,
        Role::Main,
        calls().map(|(call, _)| tidy(call.start)),
    );
    table.add(
        "response",
        "response",
        plain,
        Role::Main,
        calls().map(|(call, _)| words::response(call.response)),
    );
    let hints = calls().map(|(call, _)| call.hint.map(tidy));
    table.add(
        "retry_after_s",
        "Retry-After",
        seconds,
        shown_if(|call| call.hint.is_some()),
        hints,
    );
    table.add(
        "decision",
        "decision",
        plain,
        Role::Main,
        calls().map(|(call, one)| words::decision(call, &one.trace)),
    );
    table.add(
        "wait_s",
        "then wait",
        seconds,
        Role::Main,
        calls().map(|(call, _)| call.pause.map(tidy)),
    );
    let reasons = calls().map(|(call, one)| words::reason(call, &one.trace, &one.client));
    table.add("reason", "reason", plain, Role::Main, reasons);
    table
}

fn delays(trace: &Trace) -> impl Iterator<Item = f64> {
    trace.calls.iter().filter_map(|call| call.pause.map(tidy))
}

fn explain(findings: &mut Findings, Replayed { client, trace }: &Replayed, responses: &[Response]) {
    let unused: Vec<_> = responses[trace.calls.len()..]
        .iter()
        .copied()
        .map(words::response)
        .collect();
    findings.headline = words::headline(trace);
    findings.remarks = words::remarks(trace, &client.policy, &unused);
    findings.summarise("status", trace.ending.status());
    findings.summarise("attempts", trace.calls.len());
    findings
        .summary
        .insert("delays_s".into(), delays(trace).collect());
    findings.summarise("kicks", trace.calls.last().map_or(0, |call| call.kicks));
    findings.summarise("time_s", tidy(trace.time));
    findings.summary.insert("unused".into(), unused.into());
    findings
        .charts
        .extend((!trace.calls.is_empty()).then(|| timeline(trace, &findings.headline)));
}

fn compare(findings: &mut Findings, grid: &Grid, all: &[Replayed]) {
    let (mut table, traces) = (
        per_attempt::side_by_side(grid),
        all.iter().map(|one| &one.trace),
    );
    let outcomes = traces.clone().enumerate().map(|(row, trace)| {
        let (status, delays) = (trace.ending.status(), Vec::from_iter(delays(trace)));
        json!({ "policy": table.describe(row, &[]), "status": status, "attempts": trace.calls.len(), "delays_s": delays })
    });
    findings
        .summary
        .insert("policies".into(), outcomes.collect());
    table.add(
        "status",
        "outcome",
        Unit::Plain,
        Role::Main,
        traces.clone().map(|trace| trace.ending.status()),
    );
    table.add(
        "calls",
        "attempts made",
        Unit::Plain,
        Role::Main,
        traces.clone().map(|trace| trace.calls.len()),
    );
    table.add(
        "time_s",
        "time",
        Unit::Seconds,
        Role::Main,
        traces.clone().map(|trace| tidy(trace.time)),
    );
    let successes = traces
        .filter(|trace| trace.ending.status() == "success")
        .count() as u64;
    findings.headline = format!(
        "Success under {} of {} policies.",
        text::count(successes),
        text::count(all.len() as u64)
    );
    findings.extra_tables.push(table);
}

fn timeline(trace: &Trace, headline: &str) -> Chart {
    let calls = thinned(trace.calls.iter().enumerate().collect(), 24);
    let names = calls
        .iter()
        .map(|(index, call)| format!("{}: {}", index + 1, words::response(call.response)));
    let decisions = ["retry", "kick", trace.ending.status()]
        .into_iter()
        .enumerate()
        .map(|(colour, decision)| {
            let made = calls
                .iter()
                .enumerate()
                .filter(|(_, (_, call))| words::decision(call, trace) == decision);
            Series::new(
                decision,
                colour,
                Style::Points,
                made.map(|(place, (_, call))| Point::new(call.start, place as f64)),
            )
        });
    let panel = Panel::new(
        Axis::new("time since the first call", Unit::Seconds, Scale::FromZero),
        Axis::new(
            "attempt and response",
            Unit::Plain,
            Scale::Categories(names.collect()),
        ),
        decisions,
    );
    Chart::new(
        "replay",
        headline.trim_end_matches('.'),
        "When each call starts, and what follows it.",
        vec![panel],
    )
}
