//! `contention`: What does jitter do when many clients collide on one resource?

mod explain;

use super::{Study, runs};
use crate::error::Result;
use crate::findings::Findings;
use crate::findings::table::{Role, Table, Unit};
use crate::model::backoff::Jitter;
use crate::model::fleet::Contention;
use crate::progress::Progress;
use crate::scenario::grid::{Grid, Row};
use crate::scenario::key::Uses;
use crate::scenario::keys::policy::*;
use crate::scenario::keys::{fleet, run};
use crate::sim::dice::Seed;
use crate::sim::events::contention::{self, Outcome};
use crate::stats::across::Estimate;
use crate::text;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

pub(super) static STUDY: Study = Study {
    uses: Uses {
        command: "contention",
        keys: &[
            &[
                &PRESET,
                &ATTEMPTS,
                &BASE_DELAY,
                &BACKOFF,
                &FACTOR,
                &MAX_DELAY,
                &JITTER,
                &DEADLINE,
                &DEADLINE_RULE,
            ],
            &[
                &MIN_DELAY,
                &JITTER_ADD,
                &MAX_DELAY_APPLIES,
                &IMMEDIATE_FIRST_RETRY,
                &ATTEMPTS_LIMIT,
            ],
            fleet::CONTENTION,
            &[
                &run::RUNS,
                &run::SEED,
                &run::CONFIDENCE,
                &run::THREADS,
                &run::SHARD,
            ],
        ],
        defaults: &[
            (&ATTEMPTS, "unlimited"),
            (&BASE_DELAY, "10ms"),
            (&MAX_DELAY, "2s"),
            (&fleet::CLIENTS, "100"),
        ],
        ..Uses::NOTHING
    },
    question: "What does jitter do when many clients collide on one resource?",
    examples: &[
        "retrylab contention --clients 100 --base-delay 10ms --max-delay 2s --jitter full",
        "retrylab contention --clients 10..100:30 --jitter none,equal,full,decorrelated",
    ],
    run: simulate,
    explain: Some(explain::explain),
};

/// One row's means over its runs.
#[derive(Clone, Copy)]
struct Means {
    calls: Estimate,
    finish: Estimate,
    clients: f64,
    success_rate: f64,
    exhausted_rate: f64,
}

fn simulate(grid: &Grid, progress: &Progress) -> Result<Findings> {
    let runs = grid.first().number(&run::RUNS);
    runs::check_size(
        grid,
        |row| Ok(runs * rough_calls(&row.contention()?)),
        "lower clients, runs or attempts",
    )?;
    let twins = first_alike(grid)?;
    let distinct: Vec<usize> = grid
        .range()
        .zip(&twins)
        .filter(|(index, twin)| index == *twin)
        .map(|(index, _)| index)
        .collect();
    progress.expect(runs as u64 * distinct.len() as u64);
    let measured: Vec<_> = distinct
        .par_iter()
        .map(|&index| measure(grid.row(index), progress))
        .collect();
    let measured: Vec<Means> = measured.into_iter().collect::<Result<_>>()?;
    let rows: Vec<_> = twins
        .iter()
        .map(|&twin| measured[distinct.partition_point(|&index| index < twin)])
        .collect();
    explain::explain(grid, table(grid, &rows))
}

/// For each row, the first that must give the same results. Policies that never wait cost the most to simulate,
/// and are all alike whatever their jitter.
fn first_alike(grid: &Grid) -> Result<Vec<usize>> {
    let mut seen = FxHashMap::default();
    let first = |row: Row| {
        let mut model = row.contention()?;
        let backoff = &mut model.policy.backoff;
        if backoff.base + backoff.floor + backoff.jitter_add > 0.0 {
            return Ok(row.index);
        }
        backoff.jitter = Jitter::NONE;
        Ok(*seen.entry(format!("{model:?}")).or_insert(row.index))
    };
    grid.rows().map(first).collect()
}

/// A client loses about once for each write that lands in one of its attempts, and jitter thins those out.
fn rough_calls(model: &Contention) -> f64 {
    let (clients, backoff) = (f64::from(model.clients), &model.policy.backoff);
    let attempt = 4.0 * model.message_delay.max(model.message_delay_sd);
    let spread = backoff
        .widest_waits()
        .nth(20)
        .map_or(0.0, |wait| wait.greatest() - wait.least());
    let attempts = 5.0 + clients / 4.0 * attempt / (attempt + spread / 2.0);
    let in_time = 1.0 + model.policy.deadline.cutoff() / attempt;
    100.0
        + clients
            * attempts
                .min(in_time)
                .min(model.policy.last_attempt().into())
}

fn measure(row: Row, progress: &Progress) -> Result<Means> {
    let (model, seed) = (row.contention()?, Seed::new(row.seed()));
    let run = |number| contention::run(&model, seed, number).inspect(|_| progress.advance(1));
    let Some(runs) = (0..row.number(&run::RUNS) as u64)
        .into_par_iter()
        .map(run)
        .collect::<Option<Vec<_>>>()
    else {
        let horizon = text::duration(contention::horizon(&model));
        return Err(row.error(
            &MAX_DELAY,
            format!("the clients are still waiting after {horizon}; cap the waits, or add jitter"),
        ));
    };
    let mean = |figure: fn(&Outcome) -> f64| {
        Estimate::mean(runs.iter().map(figure)).expect("there is a run")
    };
    let clients = f64::from(model.clients);
    Ok(Means {
        calls: mean(|run| run.calls as f64),
        finish: mean(|run| run.finish),
        clients,
        success_rate: mean(|run| run.successes.into()).value / clients,
        exhausted_rate: mean(|run| run.exhausted.into()).value / clients,
    })
}

fn table(grid: &Grid, rows: &[Means]) -> Table {
    let (mut table, confidence) = (
        Table::of_inputs(grid, grid.range()),
        grid.first().confidence(),
    );
    let mut add_estimate = |stem: &str, label, unit, estimate: fn(&Means) -> Estimate| {
        let name = |part: &str| {
            format!(
                "{stem}{part}{}",
                if unit == Unit::Seconds { "_s" } else { "" }
            )
        };
        let intervals: Vec<_> = rows
            .iter()
            .map(|row| estimate(row).interval(confidence))
            .collect();
        table.add(
            &name(""),
            label,
            unit,
            Role::Main,
            rows.iter().map(|row| estimate(row).value),
        );
        table.add(
            &name("_low"),
            "interval",
            unit,
            Role::Interval,
            intervals.iter().map(|ends| ends.map(|ends| ends.0)),
        );
        table.add(
            &name("_high"),
            "high",
            unit,
            Role::Hidden,
            intervals.iter().map(|ends| ends.map(|ends| ends.1)),
        );
    };
    add_estimate("total_calls", "total calls", Unit::Plain, |row| row.calls);
    add_estimate("finish", "finish", Unit::Seconds, |row| row.finish);
    let success = if rows.iter().any(|row| row.success_rate < 1.0) {
        Role::Main
    } else {
        Role::Hidden
    };
    table.add(
        "mean_calls",
        "calls a client",
        Unit::Plain,
        Role::Extra,
        rows.iter().map(|row| row.calls.value / row.clients),
    );
    table.add(
        "success_rate",
        "success",
        Unit::Observed,
        success,
        rows.iter().map(|row| row.success_rate),
    );
    table.add(
        "exhausted_rate",
        "exhausted",
        Unit::Observed,
        Role::Hidden,
        rows.iter().map(|row| row.exhausted_rate),
    );
    table
}
