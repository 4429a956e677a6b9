//! `textbook`: the well-known experiment, exactly as Python runs it, beside the theory.

mod convergence;
mod remarks;
mod row;

pub use row::TextbookRow;

use super::definition::Study;
use super::simulation::{Simulation, measure_rows};
use crate::error::Result;
use crate::findings::Findings;
use crate::findings::results::Results;
use crate::progress::Progress;
use crate::scenario::grid::Grid;
use crate::scenario::key::any_keys;
use crate::scenario::keys::{policy::*, run, service::FAILURE_RATE};
use crate::scenario::uses::Uses;
use row::TextbookCase;

pub(super) static STUDY: Study = Study {
    uses: Uses {
        command: "textbook",
        keys: &[
            any_keys![
                FAILURE_RATE,
                ATTEMPTS,
                BASE_DELAY,
                BACKOFF,
                FACTOR,
                MAX_DELAY,
                JITTER
            ],
            any_keys![run::TRIALS, run::SEED, run::CONFIDENCE, run::THREADS],
        ],
        defaults: &[
            (&FAILURE_RATE.any, "0.4"),
            (&ATTEMPTS.any, "1..4"),
            (&BASE_DELAY.any, "0.5s"),
            (&run::TRIALS.any, "100"),
        ],
        ..Uses::NOTHING
    },
    question: "Where do 57 and 88 out of 100 come from, and why not 60 and 93.6?",
    examples: &[
        "retrylab textbook",
        "retrylab textbook --seed 0 --attempts 3 --trials 1000",
    ],
    run,
    rejoin: None,
};

fn run(grid: &Grid, progress: &Progress) -> Result<Findings> {
    let simulation = Simulation::of(grid);
    let rows = measure_rows(grid, progress, TextbookCase::new, |keys, case| {
        case.measure(keys, simulation, progress)
    })?;
    let results = Results::new(grid, rows.into_iter().collect::<Result<_>>()?);

    // The textbook sets one attempt against three.
    let with_three = results
        .iter()
        .find(|row| row.keys().get(&ATTEMPTS) == Some(3));
    let featured = with_three.unwrap_or(results.get(results.len() - 1));
    let mut compared = vec![results.get(0), featured];
    compared.dedup_by_key(|row| row.index);

    let mut findings = results.findings();
    findings.headline = remarks::headline(&compared);
    findings.remarks = remarks::all(&results, featured)?;
    findings.summarise("chance_of_at_most", featured.chance_of_at_most());
    findings.assumptions = remarks::assumptions(grid);
    convergence::add(&mut findings, &compared, simulation.confidence)?;
    Ok(findings)
}
