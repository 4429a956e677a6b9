//! `batch`: how long a job of many requests takes, with how many workers, and at what cost.

mod charts;
mod headline;
mod measure;
mod remarks;
mod row;

pub use row::BatchRow;

use super::definition::Study;
use super::runs::check_size;
use super::sweep::model_notes::usual_status;
use crate::error::Result;
use crate::findings::Findings;
use crate::findings::results::Results;
use crate::progress::Progress;
use crate::scenario::grid::{Grid, Row};
use crate::scenario::key::any_keys;
use crate::scenario::keys::{batch, fleet, goal, limit, policy, run, service};
use crate::scenario::uses::{Unused, Uses};
use rayon::prelude::*;

pub(super) static STUDY: Study = Study {
    uses: Uses {
        command: "batch",
        keys: &[
            service::CALLS,
            limit::ALL,
            policy::ALL,
            batch::ALL,
            fleet::OF_SERVER,
            fleet::HOLDERS,
            fleet::OF_DEFENCES,
            fleet::BUCKET,
            any_keys![fleet::RATE, goal::TARGET],
            run::OF_RUNS,
        ],
        defaults: &[
            (&service::FAILURE_RATE.any, "0"),
            (&goal::TARGET.any, "99.9%"),
            (&run::RUNS.any, "40"),
        ],
        unused: &[
            Unused {
                keys: super::task::WRITES.keys,
                because: "a batch's results do not count writes that are applied twice. `retrylab capacity` does",
            },
            Unused {
                keys: any_keys![fleet::RATE],
                because: "the batch is taken to be the only traffic",
            },
        ],
        ..Uses::NOTHING
    },
    question: "How long will this batch of requests take, with how many workers, at what cost?",
    examples: &[
        "retrylab batch --requests 50k --rate-limit 500/m --latency 2s --latency-p99 8s \
         --concurrency 8,16,24,32 --attempts 6 --jitter full --cost-per-call 0.002",
        "retrylab batch --requests 10k --concurrency 20 --latency 1s --failure-rate 5% --attempts 1..5",
    ],
    run,
    rejoin: Some(|grid, shards| explain(&Results::joined(grid, shards)?)),
};

const ASSUMPTIONS: [&str; 3] = [
    "The batch is the only traffic, and starts with the limit unspent.",
    "A worker starts its next request as soon as one has ended. A request that fails is not made again.",
    "Figures are means over the runs, and intervals are those of the means.",
];

fn run(grid: &Grid, progress: &Progress) -> Result<Findings> {
    let runs = grid.first().get(&run::RUNS);
    // Setting up a run costs about as much as 100 calls.
    let calls_in_row = |keys: Row| {
        keys.fleet()?;
        Ok(runs as f64 * (100.0 + 2.0 * keys.get(&batch::REQUESTS) as f64))
    };
    check_size(grid, calls_in_row, "lower requests or runs")?;
    progress.expect(runs * grid.range().len() as u64);

    // In two steps, so that the error is that of the first bad row, whatever the threads do.
    let rows = grid.range().into_par_iter();
    let measured: Vec<_> = rows
        .map(|index| measure::row(grid.row(index), progress))
        .collect();
    let (rows, milestones): (Vec<_>, Vec<_>) = measured.into_iter().collect::<Result<_>>()?;

    let results = Results::new(grid, rows);
    let mut findings = explain(&results)?;
    findings
        .charts
        .extend(charts::progress(&results, &milestones));
    Ok(findings)
}

/// All that follows from the rows.
fn explain(results: &Results<BatchRow>) -> Result<Findings> {
    let mut findings = results.findings();
    if results.is_empty() {
        return Ok(findings);
    }

    let quickest = headline::quickest(results);
    findings.headline = headline::headline(results, quickest);
    findings.remarks = remarks::all(results, quickest)?;
    findings.assumptions = ASSUMPTIONS.map(String::from).into();
    findings.assumptions.extend(usual_status(results.grid));
    findings.charts = Vec::from_iter(charts::by_setting(results, quickest));
    findings.summarise("quickest_row", quickest.map(|row| row.index));
    findings.summarise("floor_s", quickest.unwrap_or(results.get(0)).floor);
    Ok(findings)
}
