//! `sweep`: what each extra attempt buys, and what it costs in waiting and load.

pub mod case;
mod charts;
pub(super) mod model_notes;
pub(super) mod remarks;
mod returns;
mod row;
mod time_chart;

pub use row::RequestRow;

use super::agreement::check_against_theory;
use super::definition::Study;
use super::simulation::{Simulation, measure_rows};
use crate::error::Result;
use crate::findings::Findings;
use crate::findings::chart::{MOST_COLOURS, thinned};
use crate::findings::results::Results;
use crate::findings::table::Table;
use crate::progress::Progress;
use crate::scenario::grid::Grid;
use crate::scenario::keys::{policy, run, service};
use crate::scenario::uses::Uses;
use case::RequestCase;

pub(super) static STUDY: Study = Study {
    uses: Uses {
        command: "sweep",
        keys: &[service::CALLS, policy::ALL, run::OF_TRIALS],
        ..Uses::NOTHING
    },
    question: "What does each extra attempt buy, and what does it cost in waiting and load?",
    examples: &[
        "retrylab sweep --failure-rate 40% --attempts 1..6 --base-delay 500ms",
        "retrylab sweep --failure-rate 1% --outage-share 2% --outage-length 20s --attempts 3,5,8 \
         --jitter full",
        "retrylab sweep --failure-rate 10% --preset openai,botocore,grpc --format csv",
    ],
    run,
    rejoin: Some(|grid, shards| Ok(explain(&Results::joined(grid, shards)?))),
};

fn run(grid: &Grid, progress: &Progress) -> Result<Findings> {
    let simulation = Simulation::of(grid);
    // Only the rows that the chart of times draws keep their whole distribution.
    let charted = thinned(grid.range().collect(), MOST_COLOURS);
    let measured = measure_rows(grid, progress, RequestCase::new, |keys, case| {
        let (row, times) = case.measure(simulation, progress);
        (row, charted.contains(&keys.index).then(|| Box::new(times)))
    })?;

    let mut times = Vec::new();
    let rows = measured
        .into_iter()
        .enumerate()
        .map(|(index, (row, kept))| {
            times.extend(kept.map(|kept| (index, *kept)));
            row
        });
    let results = Results::new(grid, rows.collect());

    let mut findings = explain(&results);
    findings.charts.extend(time_chart::chart(&results, &times));
    Ok(findings)
}

fn explain(results: &Results<RequestRow>) -> Findings {
    if results.is_empty() {
        return Findings {
            headline: "This shard has no rows.".into(),
            ..results.findings()
        };
    }

    let mut findings = Findings::new(results.grid, Table::default());
    let knees = returns::knees(results);
    findings.headline = returns::headline(results, &knees);
    findings
        .summary
        .insert("diminishing_returns".into(), returns::summary(&knees));
    findings.remarks = remarks::all(results);
    findings.notes.extend(model_notes::notes(results));
    findings.assumptions = model_notes::assumptions(results.grid);
    findings.charts = charts::from_rows(results, &knees);
    check_against_theory(&mut findings, results);

    // Last, so that a million rows are not held as a table beside the working copies above.
    findings.table = results.table();
    findings
}
