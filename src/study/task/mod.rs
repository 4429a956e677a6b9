//! `task`: whether a long unattended job finishes, and what each rung of the recovery ladder is worth.

mod ladder;
pub mod rows;

use super::Study;
use super::curves;
use super::estimate::{check_against_theory, measure_rows, place, success_in_words, trials_of};
use super::sweep;
use crate::error::Result;
use crate::findings::Findings;
use crate::findings::table::Table;
use crate::progress::Progress;
use crate::scenario::grid::Grid;
use crate::scenario::key::Uses;
use crate::scenario::keys::{policy, run, service, task};
use crate::text::percent;

pub(super) static STUDY: Study = Study {
    uses: Uses {
        command: "task",
        keys: &[
            service::ALL,
            policy::ALL,
            task::ALL,
            &[
                &run::TRIALS,
                &run::SEED,
                &run::CONFIDENCE,
                &run::THREADS,
                &run::SHARD,
            ],
        ],
        fallback: true,
        ..Uses::NOTHING
    },
    question: "Will a long unattended job finish, with a watchdog and fallbacks?",
    examples: &[
        "retrylab task --steps 200 --failure-rate 5% --attempts 1,3 --kicks 0,3 --trials 100k",
        "retrylab task --steps 10 --failure-rate 0 --false-success-rate 2% --verify --reasks 1",
    ],
    run,
    explain: Some(explain),
};

fn run(grid: &Grid, progress: &Progress) -> Result<Findings> {
    let measured = measure_rows(grid, progress, rows::Case::new, |row, case, trials| {
        case.measure(trials, row.confidence()).0
    })?;
    let mut table = Table::of_inputs(grid, grid.range());
    rows::add_columns(&mut table, measured.iter());
    let mut findings = explain(grid, table)?;
    // One ladder serves a whole grid: that of its last row, where lists usually have their fullest values.
    if grid.range().contains(&(grid.whole_len() - 1)) {
        let place = place(&findings.table, findings.table.len() - 1);
        ladder::add(
            &mut findings,
            grid.row(grid.whole_len() - 1),
            trials_of(grid, progress),
            &place,
        )?;
    }
    Ok(findings)
}

fn explain(grid: &Grid, table: Table) -> Result<Findings> {
    let mut findings = Findings::new(grid, table);
    let table = &findings.table;
    let figure = |name| {
        table
            .column(name)
            .map(|column| column.show(0))
            .unwrap_or_default()
    };
    findings.headline = match table.len() {
        0 => {
            return Ok(Findings {
                headline: "This shard has no rows.".into(),
                ..findings
            });
        }
        1 => format!(
            "The chance that the whole task is truly done is {}; mean calls are {}, and the mean time is {}.",
            success_in_words(table, 0),
            figure("mean_calls"),
            figure("mean_time_s"),
        ),
        _ => sweep::range_of_success(table, "The chance that the whole task is truly done"),
    };
    findings.remarks = remarks(table);
    findings.charts = curves::axes(table)
        .iter()
        .take(3)
        .map(|x| curves::success_by(table, x, "tasks truly done"))
        .collect();
    findings.assumptions = sweep::rows::assumptions(grid);
    findings.assumptions.push(
        "A task lives on one timeline. A fallback fails independently of the service.".into(),
    );
    check_against_theory(&mut findings);
    Ok(findings)
}

fn remarks(table: &Table) -> Vec<String> {
    let number = |name, row| table.number(name, row).unwrap_or_default();
    let wrong = table.greatest(|row| number("wrong_rate", row)).map(|row| {
        let (share, place) = (percent(number("wrong_rate", row)), place(table, row));
        format!("{share} of tasks finish on a false success{place}. No retry catches that: set verify, with a re-ask or two.")
    });
    // One row's advice would mislead in a grid that already tries the remedy.
    let lacks = |name| {
        table
            .column(name)
            .is_some_and(|column| !column.varies() && number(name, 0) == 0.0)
    };
    let handoff = table
        .greatest(|row| number("handoff_rate", row) - 0.01)
        .and_then(|row| {
            let remedy = match () {
                () if lacks("reasks") && number("bad_output_rate", row) > 0.0 => {
                    "Bad outputs are never asked for again: set reasks"
                }
                () if lacks("kicks") && number("permanent_rate", row) == 0.0 => {
                    "There is no watchdog: try kicks = 3"
                }
                () if number("permanent_rate", row) > 0.0
                    && table.column("fallback_failure_rate").is_none() =>
                {
                    "Only a [fallback] gets past a refusal"
                }
                () => return None,
            };
            Some(format!(
                "{} of tasks are handed to a person{}. {remedy}.",
                percent(number("handoff_rate", row)),
                place(table, row)
            ))
        });
    wrong.into_iter().chain(handoff).collect()
}
