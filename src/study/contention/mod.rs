//! `contention`: What does jitter do when many clients collide on one resource?

mod chart;
mod headline;
mod measure;
mod remarks;
mod row;

pub use row::ContentionRow;

use super::definition::Study;
use crate::error::Result;
use crate::findings::Findings;
use crate::findings::results::Results;
use crate::progress::Progress;
use crate::scenario::grid::Grid;
use crate::scenario::key::any_keys;
use crate::scenario::keys::policy::*;
use crate::scenario::keys::{fleet, run};
use crate::scenario::uses::Uses;
use headline::LargestCrowd;

pub(super) static STUDY: Study = Study {
    uses: Uses {
        command: "contention",
        keys: &[
            any_keys![PRESET, ATTEMPTS, ATTEMPTS_LIMIT, DEADLINE, DEADLINE_RULE],
            any_keys![BASE_DELAY, BACKOFF, FACTOR, IMMEDIATE_FIRST_RETRY],
            any_keys![MIN_DELAY, MAX_DELAY, MAX_DELAY_APPLIES, JITTER, JITTER_ADD],
            fleet::CONTENTION,
            run::OF_RUNS,
        ],
        defaults: &[
            (&ATTEMPTS.any, "unlimited"),
            (&BASE_DELAY.any, "10ms"),
            (&MAX_DELAY.any, "2s"),
            (&fleet::CLIENTS.any, "100"),
        ],
        ..Uses::NOTHING
    },
    question: "What does jitter do when many clients collide on one resource?",
    examples: &[
        "retrylab contention --clients 100 --base-delay 10ms --max-delay 2s --jitter full",
        "retrylab contention --clients 10..100:30 --jitter none,equal,full,decorrelated",
    ],
    run,
    rejoin: Some(|grid, shards| Ok(explain(&Results::joined(grid, shards)?))),
};

const ASSUMPTIONS: [&str; 2] = [
    "All clients start at once, and each needs one write. A write fails if another has landed \
     since its read.",
    "An attempt is four messages, and only its write counts as a call. The record answers at \
     once, at any load.",
];

fn run(grid: &Grid, progress: &Progress) -> Result<Findings> {
    let rows = measure::rows(grid, progress)?;
    Ok(explain(&Results::new(grid, rows)))
}

/// All that follows from the rows.
fn explain(results: &Results<ContentionRow>) -> Findings {
    let mut findings = results.findings();
    let Some(crowd) = LargestCrowd::of(results) else {
        return findings;
    };

    findings.headline = crowd.headline();
    findings.remarks = remarks::remarks(results, &crowd);
    findings.notes.extend(remarks::note(results));
    findings.assumptions = ASSUMPTIONS.map(String::from).into();
    findings.charts = vec![chart::chart(results, crowd.title())];
    findings
}
