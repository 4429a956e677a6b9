//! `capacity`: How much load do retries add, and does the service recover from an incident?
//!
//! [`runner`] repeats a fleet's run, and [`recovery`] judges each. [`target`] holds the runs to a
//! target, and [`plan`] finds the fewest workers that meet it. [`measure`] makes a row of the runs.
//! The words and most charts follow from the rows.

mod bisect;
mod charts;
mod doubt;
mod fleet_runs;
mod headline;
mod measure;
mod notes;
mod phrases;
mod plan;
mod question;
mod recovery;
mod remarks;
mod row;
mod runner;
mod size;
mod target;
mod target_headline;

pub use row::{CapacityRow, HeldTo, TargetCheck, TargetMet, WorkerPlan};
pub use target::{FleetFault, TargetScope};

use super::definition::Study;
use super::sweep::model_notes::usual_status;
use crate::error::Result;
use crate::findings::Findings;
use crate::findings::chart::{MOST_COLOURS, thinned};
use crate::findings::results::{Entry, Results};
use crate::findings::table::Table;
use crate::findings::typed::Cell;
use crate::model::fleet::Fleet;
use crate::progress::Progress;
use crate::scenario::grid::Grid;
use crate::scenario::key::{REQUIRED, any_keys};
use crate::scenario::keys::{fleet, goal, limit, policy, run, service};
use crate::scenario::uses::Uses;
use question::CapacityQuestion;
use rayon::prelude::*;
use runner::FleetRunner;

pub(super) static STUDY: Study = Study {
    uses: Uses {
        command: "capacity",
        keys: &[
            service::CALLS,
            limit::ALL,
            policy::ALL,
            fleet::CAPACITY,
            any_keys![goal::TARGET],
            run::OF_RUNS,
        ],
        defaults: &[
            (&service::FAILURE_RATE.any, "0"),
            (&fleet::RATE.any, REQUIRED),
        ],
        tiers: true,
        ..Uses::NOTHING
    },
    question: "How much load do retries add, and does the service recover from an incident?",
    examples: &[
        "retrylab capacity --rate 20 --tiers 3 --incident-at 1m --incident-length 1m \
         --retry-budget none,10%",
        "retrylab capacity --rate 40 --latency 250ms --timeout 1s --workers 26..32:2 \
         --incident-at 1m --incident-length 20s",
        "retrylab capacity --rate 40 --latency 250ms --timeout 1s --incident-at 1m \
         --incident-length 20s --target 99.9%",
    ],
    run,
    rejoin: Some(rejoin),
};

const ASSUMPTIONS: [&str; 4] = [
    "Requests arrive at random, however the service is doing, and every run starts empty.",
    "Workers share one first-in, first-out queue. Tiers only call and retry: they have no workers \
     of their own.",
    "Healthy is what unlimited workers would get without the incident. A run has collapsed if its \
     last eighth gets under half of that, and has recovered once successes stay above 90% of it.",
    "Intervals are taken across runs, as the calls within one are not independent.",
];

fn run(grid: &Grid, progress: &Progress) -> Result<Findings> {
    let grid = &grid.with_tiers_counted()?;
    let question = CapacityQuestion::of(grid);
    grid.check_flags_reach_a_tier()?;
    size::check(grid, question, progress)?;

    // A timeline is large, so only those that will be drawn are kept.
    let charted = thinned(grid.range().collect(), MOST_COLOURS);
    let measure_row = |index| {
        let keys = grid.row(index);
        let fleet = keys.fleet()?;
        let runner = FleetRunner::of_row(&fleet, keys, progress);
        let (row, timeline) = measure::row(&runner, question, keys.get(&run::CONFIDENCE));
        Ok((row, charted.contains(&index).then_some(timeline)))
    };
    let measured = grid.range().into_par_iter().map(measure_row);
    let (rows, timelines): (Vec<_>, Vec<_>) = measured.collect::<Result<_>>()?;

    let results = Results::new(grid, rows);
    let mut findings = explain(&results)?;
    if let Some(timeline) = charts::timeline(&results, &timelines) {
        findings.charts.insert(0, timeline);
    }
    if let Some(only) = results.only() {
        let fleet = only.keys().fleet()?;
        let runner = FleetRunner::of_row(&fleet, only.keys(), progress);
        findings
            .charts
            .extend(charts::from_further_runs(&runner, only));
    }
    Ok(findings)
}

fn rejoin(grid: &Grid, shards: &[&Table]) -> Result<Findings> {
    let grid = grid.with_tiers_counted()?;
    explain(&Results::joined(&grid, shards)?)
}

/// All that follows from the rows.
fn explain(results: &Results<CapacityRow>) -> Result<Findings> {
    let mut findings = results.findings();
    if results.is_empty() {
        return Ok(findings);
    }

    findings.headline = match CapacityQuestion::of(results.grid) {
        CapacityQuestion::Measure => headline::of_load(results),
        CapacityQuestion::Check(target) => {
            headline::of_load(results) + &target_headline::of_checks(results, target)
        }
        CapacityQuestion::Plan(target) => target_headline::of_plans(results, target),
    };

    let fleets = results.iter().map(|row| row.keys().fleet());
    let fleets = fleets.collect::<Result<Vec<_>>>()?;
    // Short runs live off the limit's first tokens, so their figures must not lead.
    let over_limit = |(row, fleet): (Entry<CapacityRow>, &Fleet)| {
        Some((row.place(), super::runs::over_limit(fleet.load()?)?))
    };
    if let Some((place, words)) = results.iter().zip(&fleets).find_map(over_limit) {
        let headline = &findings.headline;
        findings.headline = format!(
            "The traffic cannot last{place}. {words} Only while these runs last: {headline}"
        );
    }
    findings.remarks = remarks::all(results, &fleets);
    findings.notes.extend(notes::all(results, &fleets));
    findings.assumptions = ASSUMPTIONS.map(String::from).into();
    findings.assumptions.extend(usual_status(results.grid));
    findings.charts = charts::from_rows(results);

    // Not for a shard that has one row of several: the joined run would inherit its summary.
    if results.grid.whole_len() == 1
        && let Some(plan) = results.get(0).plan
    {
        findings.summarise("workers_needed", plan.workers_needed);
        findings.summarise("workers_no_retry", plan.workers_no_retry);
        findings.summarise("headroom", plan.headroom);
        findings.summarise("target_met", plan.target_met.to_value());
    }
    Ok(findings)
}
