//! `schedule`: when exactly a policy retries, and how long it can take at worst.

mod charts;
mod comparison;
mod headline;
mod remarks;
mod row;
pub(super) mod timetable;

pub use row::{AttemptRow, MeanSource};

use super::definition::Study;
use super::per_attempt;
use crate::error::Result;
use crate::exact::schedule;
use crate::findings::Findings;
use crate::progress::Progress;
use crate::scenario::grid::Grid;
use crate::scenario::key::any_keys;
use crate::scenario::keys::{policy, run};
use crate::scenario::uses::{Unused, Uses};
use rayon::prelude::*;
use timetable::Timetable;

pub(super) static STUDY: Study = Study {
    uses: Uses {
        command: "schedule",
        keys: &[policy::ALL, any_keys![run::SEED, run::THREADS]],
        unused: &[
            Unused {
                keys: any_keys![
                    policy::RETRY_ON,
                    policy::RETRY_ON_TIMEOUT,
                    policy::IDEMPOTENT
                ],
                because: "it shows a request whose every call fails and is retried. `retrylab \
                          replay` shows which are",
            },
            Unused {
                keys: policy::HINTS,
                because: "its server sends no Retry-After. `retrylab replay` shows what one does",
            },
        ],
        ..Uses::NOTHING
    },
    question: "When exactly does this policy retry, and how long can it take at worst?",
    examples: &[
        "retrylab schedule --attempts 3 --base-delay 0.5s --timeout 30s",
        "retrylab schedule --attempts unlimited --deadline 5m --max-delay 30s --jitter equal",
        "retrylab schedule --preset openai,botocore,grpc",
    ],
    run,
    rejoin: None,
};

fn run(grid: &Grid, progress: &Progress) -> Result<Findings> {
    let timetables = timetables(grid, progress)?;
    let table = per_attempt::table(grid, timetables.iter().map(|one| &one.rows[..]));

    let mut findings = Findings::new(grid, table);
    findings.notes.extend(remarks::notes(&timetables));
    findings.assumptions = remarks::assumptions(&timetables);

    if let [timetable] = &timetables[..] {
        findings.headline = headline::headline(timetable);
        findings.remarks = remarks::all(timetable);
        findings.summary = timetable.summary();
        findings.charts.push(charts::timeline(timetable));
    } else {
        comparison::add(&mut findings, grid, &timetables);
    }
    Ok(findings)
}

/// Counts the attempts of every policy first, so that too many get a quick refusal.
fn timetables(grid: &Grid, progress: &Progress) -> Result<Vec<Timetable>> {
    let mut counted = Vec::new();
    let mut attempts = 0;
    for row in grid.rows() {
        let policy = row.policy()?;
        let calls = schedule::call_range(&policy);
        attempts += schedule::listed(&policy, calls) as usize;
        per_attempt::check_size(attempts)?;
        counted.push((policy, calls));
    }

    progress.expect(counted.len() as u64);
    let seed = grid.first().get(&run::SEED);
    let timetables = counted
        .into_par_iter()
        .map(|(policy, calls)| Timetable::new(policy, calls, seed));
    Ok(timetables.inspect(|_| progress.advance(1)).collect())
}
