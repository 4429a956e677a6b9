//! `sweep`: what each extra attempt buys, and what it costs in waiting and load.

mod charts;
mod remarks;
mod returns;
pub mod rows;

pub use remarks::side_effects;
pub use returns::range_of_success;

use super::Study;
use super::estimate::{check_against_theory, measure_rows};
use crate::error::Result;
use crate::findings::Findings;
use crate::findings::chart::{MOST_COLOURS, thinned};
use crate::findings::table::Table;
use crate::progress::Progress;
use crate::scenario::grid::Grid;
use crate::scenario::key::Uses;
use crate::scenario::keys::{policy, run, service};

pub(super) static STUDY: Study = Study {
    uses: Uses {
        command: "sweep",
        keys: &[
            service::CALLS,
            policy::ALL,
            &[
                &run::TRIALS,
                &run::SEED,
                &run::CONFIDENCE,
                &run::THREADS,
                &run::SHARD,
            ],
        ],
        ..Uses::NOTHING
    },
    question: "What does each extra attempt buy, and what does it cost in waiting and load?",
    examples: &[
        "retrylab sweep --failure-rate 40% --attempts 1..6 --base-delay 500ms",
        "retrylab sweep --failure-rate 1% --outage-share 2% --outage-length 20s --attempts 3,5,8 --jitter full",
        "retrylab sweep --failure-rate 10% --preset openai,botocore,grpc --format csv",
    ],
    run,
    explain: Some(explain),
};

fn run(grid: &Grid, progress: &Progress) -> Result<Findings> {
    let charted = thinned(grid.range().collect(), MOST_COLOURS);
    let measured = measure_rows(grid, progress, rows::Case::new, |row, case, trials| {
        let (measured, times) = case.measure(trials, row.confidence());
        (
            measured,
            charted.contains(&row.index).then(|| Box::new(times)),
        )
    })?;
    let mut table = Table::of_inputs(grid, grid.range());
    rows::add_columns(&mut table, measured.iter().map(|(row, _)| row));
    let times = measured
        .iter()
        .enumerate()
        .filter_map(|(row, (_, times))| Some((row, &**times.as_ref()?)));
    let time_chart = charts::time(&table, times);
    drop(measured);
    let mut findings = explain(grid, table)?;
    findings.charts.extend(time_chart);
    Ok(findings)
}

fn explain(grid: &Grid, table: Table) -> Result<Findings> {
    let mut findings = Findings::new(grid, table);
    if findings.table.is_empty() {
        findings.headline = "This shard has no rows.".into();
        return Ok(findings);
    }
    let knees = returns::knees(&findings.table);
    findings.headline = returns::headline(&findings.table, &knees);
    findings
        .summary
        .insert("diminishing_returns".into(), returns::summary(&knees));
    findings.remarks = remarks::remarks(&findings.table);
    findings.notes.extend(remarks::notes(&findings.table));
    findings.assumptions = rows::assumptions(grid);
    findings.charts = charts::from_rows(&findings.table, &knees);
    check_against_theory(&mut findings);
    Ok(findings)
}
