//! `sweep`: what each extra attempt buys, and what it costs in waiting and load.

pub mod case;
pub(super) mod cause;
mod charts;
mod loaded;
pub(super) mod model_notes;
pub(super) mod remarks;
mod returns;
mod row;
mod target;
mod time_chart;

pub use row::RequestRow;
pub use target::TargetRow;

use super::agreement::check_against_theory;
use super::definition::Study;
use super::evidence::{Evidence, remarks::flaw_in_words};
use super::simulation::{Simulation, measure_rows};
use crate::error::Result;
use crate::exact::theory::Solvers;
use crate::findings::Findings;
use crate::findings::chart::{MOST_COLOURS, thinned};
use crate::findings::results::Results;
use crate::findings::table::Table;
use crate::findings::typed::Detail;
use crate::progress::Progress;
use crate::scenario::grid::Grid;
use crate::scenario::key::any_keys;
use crate::scenario::keys::goal::TARGET;
use crate::scenario::keys::{evidence, policy, run, service};
use crate::scenario::uses::Uses;
use case::RequestCase;

pub(super) static STUDY: Study = Study {
    uses: Uses {
        command: "sweep",
        keys: &[
            service::CALLS,
            policy::ALL,
            evidence::ALL,
            any_keys![TARGET],
            run::OF_TRIALS,
        ],
        ..Uses::NOTHING
    },
    question: "What does each extra attempt buy, and what does it cost in waiting and load?",
    examples: &[
        "retrylab sweep --failure-rate 40% --attempts 1..6 --base-delay 500ms",
        "retrylab sweep --failure-rate 10% --attempts 1..12 --deadline 1m --target 99.99%",
        "retrylab sweep --failure-rate 1% --outage-share 2% --outage-length 20s --attempts 3,5,8 \
         --jitter full",
        "retrylab sweep --failure-rate 10% --preset openai,botocore,grpc --format csv",
    ],
    run,
    rejoin: Some(|grid, shards| explain(&Results::joined(grid, shards)?)),
};

fn run(grid: &Grid, progress: &Progress) -> Result<Findings> {
    let simulation = Simulation::of(grid);
    // Each thread goes through the attempt caps of one policy at a time.
    let per_thread = if grid.attempt_caps() > 1 { 2 } else { 0 };
    let evidence = Evidence::of(grid)?;
    let services = evidence.as_ref().map_or(1, Evidence::most_services);
    let solvers = Solvers::keeping(per_thread * services * rayon::current_num_threads());
    let target = grid.first().get(&TARGET);
    // Only the rows that the chart of times draws keep their whole distribution.
    let charted = thinned(grid.range().collect(), MOST_COLOURS);
    let measured = measure_rows(grid, progress, RequestCase::new, |keys, case| {
        let (mut row, times) = case.measure(simulation, &solvers, progress);
        row.from_log = evidence.as_ref().map(|evidence| {
            let outlook = case.outlook(evidence, simulation, &solvers, progress);
            outlook.range(evidence.confidence, target)
        });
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

    let mut findings = explain(&results)?;
    findings.charts.extend(time_chart::chart(&results, &times));
    Ok(findings)
}

fn explain(results: &Results<RequestRow>) -> Result<Findings> {
    if results.is_empty() {
        return Ok(Findings {
            headline: "This shard has no rows.".into(),
            ..results.findings()
        });
    }

    let mut findings = Findings::new(results.grid, Table::default());
    let returns = returns::of_curves(results);
    findings.headline = returns::headline(results, &returns);
    findings
        .summary
        .insert("diminishing_returns".into(), returns::summary(&returns));
    let (floors, causes) = returns::floors(&returns);
    findings.remarks = [floors, remarks::all(results, &causes)].concat();
    let target = results.grid.first().get(&TARGET);
    if let Some(target) = target {
        target::explain(&mut findings, results, target);
    }
    findings.notes.extend(model_notes::notes(results));
    findings.assumptions = model_notes::assumptions(results.grid);
    if let Some(evidence) = Evidence::of(results.grid)? {
        findings.headline += " Those figures are for the service as fitted; the table shows what its log leaves open.";
        findings
            .remarks
            .splice(..0, evidence.flaw.map(|flaw| flaw_in_words(flaw).into()));
        evidence.explain(&mut findings, &results.grid.first().service()?);
    }
    findings.charts = charts::from_rows(results, &returns);
    check_against_theory(&mut findings, results);

    // Last, so that a million rows are not held as a table beside the working copies above.
    findings.table = results.table();
    if let Some(target) = target {
        findings
            .table
            .add_rows(&target::rows(results, target), Detail::Full);
    }
    Ok(findings)
}
