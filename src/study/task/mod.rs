//! `task`: whether a long unattended job finishes, and what each rung of the recovery ladder is
//! worth.

pub mod case;
mod ladder;
mod remarks;
mod row;

pub use row::TaskRow;

use super::agreement::check_against_theory;
use super::curves;
use super::definition::Study;
use super::simulation::{Simulation, measure_rows};
use super::success::{HasSuccess, range_of_success};
use super::sweep::model_notes;
use crate::error::Result;
use crate::findings::Findings;
use crate::findings::results::Results;
use crate::progress::Progress;
use crate::scenario::grid::Grid;
use crate::scenario::key::any_keys;
use crate::scenario::keys::{policy, run, service, task};
use crate::scenario::uses::{Unused, Uses};
use crate::text;
use case::TaskCase;

pub(super) const WRITES: Unused = Unused {
    keys: any_keys![service::LOST_REPLY_SHARE, policy::IDEMPOTENT],
    because: "a task's results do not count writes that are applied twice. `retrylab sweep` does",
};

pub static USES: Uses = Uses {
    command: "task",
    keys: &[service::ALL, policy::ALL, task::ALL, run::OF_TRIALS],
    unused: &[WRITES],
    fallback: true,
    ..Uses::NOTHING
};

pub(super) static STUDY: Study = Study {
    uses: USES,
    question: "Will a long unattended job finish, with a watchdog and fallbacks?",
    examples: &[
        "retrylab task --steps 200 --failure-rate 5% --attempts 1,3 --kicks 0,3 --trials 100k",
        "retrylab task --steps 10 --failure-rate 0 --false-success-rate 2% --verify --reasks 1",
    ],
    run,
    rejoin: Some(|grid, shards| Ok(explain(&Results::joined(grid, shards)?))),
};

fn run(grid: &Grid, progress: &Progress) -> Result<Findings> {
    let simulation = Simulation::of(grid);
    let rows = measure_rows(grid, progress, TaskCase::new, |_, case| {
        case.measure(simulation, progress).row
    })?;
    let results = Results::new(grid, rows);
    let mut findings = explain(&results);

    // One ladder serves a whole grid: that of its last row, where lists usually have their fullest
    // values.
    let last = results.iter().next_back();
    if let Some(last) = last.filter(|last| last.keys().index + 1 == grid.whole_len()) {
        let case = TaskCase::new(last.keys())?;
        ladder::add(&mut findings, &case, simulation, progress, &last.place());
    }
    Ok(findings)
}

fn explain(results: &Results<TaskRow>) -> Findings {
    let mut findings = results.findings();
    if results.is_empty() {
        findings.headline = "This shard has no rows.".into();
        return findings;
    }

    findings.headline = headline(results);
    findings.remarks = remarks::all(results);
    let axes = curves::axes(results).into_iter().take(3);
    findings.charts = axes
        .map(|x| curves::success_by(results, x, "tasks truly done"))
        .collect();

    findings.assumptions = model_notes::assumptions(results.grid);
    let timeline = "A task lives on one timeline. A fallback fails independently of the service.";
    findings.assumptions.push(timeline.into());

    check_against_theory(&mut findings, results);
    findings
}

fn headline(results: &Results<TaskRow>) -> String {
    let subject = "The chance that the whole task is truly done";
    match results.only() {
        Some(row) => format!(
            "{subject} is {}; mean calls are {}, and the mean time is {}.",
            row.success_in_words(),
            text::number(row.mean_calls),
            row.mean_time,
        ),
        None => range_of_success(results, subject),
    }
}
