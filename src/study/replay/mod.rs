//! `replay`: what a policy does with a sequence of responses.

mod chart;
mod reasons;
mod remarks;
mod responses;
mod row;

pub use row::{NextStep, ReplayRow};

use super::definition::Study;
use super::per_attempt::{self, SIDE_BY_SIDE};
use crate::error::Result;
use crate::findings::Findings;
use crate::findings::results::{Entry, Results};
use crate::findings::table::{Role, Unit};
use crate::model::request::Ending;
use crate::scenario::grid::Grid;
use crate::scenario::key::any_keys;
use crate::scenario::keys::{policy, replay, run, task};
use crate::scenario::uses::Uses;
use crate::sim::trace::Response;
use crate::text;
use row::Replayed;
use serde_json::json;

pub(super) static STUDY: Study = Study {
    uses: Uses {
        command: "replay",
        keys: &[
            policy::ALL,
            any_keys![task::KICKS, task::KICK_INTERVAL],
            replay::ALL,
            any_keys![run::SEED],
        ],
        ..Uses::NOTHING
    },
    question: "What does this policy do with this sequence of responses?",
    examples: &[
        "retrylab replay --statuses 429,500,200",
        "retrylab replay --statuses 429:30s,timeout,200 --timeout 10s --deadline 1m",
        "retrylab replay --statuses 500,500,200 --attempts 1 --kicks 3",
    ],
    run: |grid, _| run(grid),
    rejoin: None,
};

fn run(grid: &Grid) -> Result<Findings> {
    let responses = responses::read(grid.first())?;
    let mut all = Vec::new();
    let mut attempts = 0;
    for keys in grid.rows() {
        let replayed = Replayed::new(
            keys.policy()?,
            keys.watchdog(),
            &responses,
            keys.get(&run::SEED),
        );
        attempts += replayed.rows.len();
        per_attempt::check_size(attempts)?;
        all.push(replayed);
    }

    let table = per_attempt::table(grid, all.iter().map(|one| &one.rows[..]));
    let mut findings = Findings::new(grid, table);
    findings.notes.extend(remarks::notes(&all));
    findings.assumptions = remarks::assumptions(&all);

    match &all[..] {
        [one] => explain(&mut findings, one, &responses),
        _ => compare(&mut findings, &Results::new(grid, all)),
    }
    Ok(findings)
}

fn explain(findings: &mut Findings, replayed: &Replayed, responses: &[Response]) {
    let unused: Vec<_> = responses[replayed.rows.len()..]
        .iter()
        .map(Response::to_string)
        .collect();
    findings.headline = remarks::headline(&replayed.trace);
    findings.remarks = remarks::all(replayed, &unused);
    if !replayed.rows.is_empty() {
        findings
            .charts
            .push(chart::timeline(replayed, &findings.headline));
    }

    findings.summarise("status", replayed.status());
    findings.summarise("attempts", replayed.rows.len());
    findings
        .summary
        .insert("delays_s".into(), replayed.delays().into());
    findings.summarise(
        "kicks",
        replayed.rows.last().map_or(0, |row| row.kicks_so_far),
    );
    findings.summarise("time_s", replayed.trace.time.tidy());
    findings.summarise("may_apply_twice", replayed.may_apply_twice());
    findings.summary.insert("unused".into(), unused.into());
}

fn compare(findings: &mut Findings, policies: &Results<Replayed>) {
    let successes = policies
        .iter()
        .filter(|one| one.trace.ending() == Ending::Success)
        .count();
    findings.headline = format!(
        "Success under {} of {} policies.",
        text::count(successes as u64),
        text::count(policies.len() as u64),
    );

    let record = |one: Entry<Replayed>| {
        json!({
            "policy": one.name(),
            "status": one.status(),
            "attempts": one.rows.len(),
            "delays_s": one.delays(),
        })
    };
    findings
        .summary
        .insert("policies".into(), policies.iter().map(record).collect());

    let all = || policies.iter();
    let mut table = policies.inputs.short_table(SIDE_BY_SIDE);
    table.add(
        "status",
        "outcome",
        Unit::Plain,
        Role::Main,
        all().map(|one| one.status()),
    );
    table.add(
        "calls",
        "attempts made",
        Unit::Plain,
        Role::Main,
        all().map(|one| one.rows.len()),
    );
    table.add(
        "time_s",
        "time",
        Unit::Seconds,
        Role::Main,
        all().map(|one| one.trace.time.tidy()),
    );
    findings.extra_tables.push(table);
}
