//! `capacity`: How much load do retries add, and does the service recover from an incident?
//!
//! [`runner`] repeats a fleet's run, and [`recovery`] judges each. [`target`] holds the runs to a
//! target; [`plan`] finds the fewest workers that meet it, and [`margin`] the most traffic.
//! [`measure`] makes a row of the runs. The words and most charts follow from the rows. A single row
//! also gets further runs, of other [`defences`] or of changes to its [`system`].

mod charts;
mod defences;
mod demand;
mod doubt;
mod figures;
mod fleet_runs;
mod headline;
mod limits;
mod margin;
mod measure;
mod notes;
mod phrases;
mod plan;
mod question;
mod recovery;
mod remarks;
mod row;
mod runner;
mod scale;
mod screen;
mod sizes;
mod strain;
mod system;
mod system_row;
mod target;
mod target_headline;
mod workload;

pub use row::{CallRow, CapacityRow, HeldTo, ServiceRow, TargetCheck, TargetMet, WorkerPlan};
pub use target::{FleetFault, TargetScope};

use super::definition::Study;
use super::sweep::model_notes::usual_status;
use crate::error::{Result, bail};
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
use crate::text;
use question::CapacityQuestion;
use rayon::prelude::*;
use runner::FleetRunner;
use target::TargetRule;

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

const ASSUMPTIONS: [&str; 3] = [
    "Requests arrive at random, however the service is doing, and every run starts empty.",
    "Healthy is what unlimited workers would get without the incident. A run has collapsed if its \
     last eighth gets under half of that, and has recovered once successes stay above 90% of it.",
    "Intervals are taken across runs, as the calls within one are not independent.",
];
const OF_TIERS: &str =
    "Workers share one queue. Tiers only call and retry: they have no workers of their own.";
const OF_SYSTEMS: &str = "A service's workers share one queue. A call holds its worker until all the calls that it \
    makes have ended. Services fail independently of one another.";

fn run(grid: &Grid, progress: &Progress) -> Result<Findings> {
    let grid = &limits::with_affordable_runs(&grid.with_tiers_counted()?)?;
    let question = CapacityQuestion::of(grid);
    grid.check_flags_reach_a_layer()?;
    limits::check(grid, question, progress)?;

    // A timeline is large, so only those that will be drawn are kept.
    let charted = thinned(grid.range().collect(), MOST_COLOURS);
    let measure_row = |index| {
        let keys = grid.row(index);
        let mut measured = measure::row(
            &FleetRunner::of_row(keys.fleet()?, keys, progress),
            question,
            keys,
        )?;
        if !charted.contains(&index) {
            measured.timelines = Vec::new();
        }
        Ok((measured.row, (measured.timelines, measured.rule)))
    };
    // In two steps, so that the error is that of the first bad row, whatever the threads do.
    let measured: Vec<_> = grid.range().into_par_iter().map(measure_row).collect();
    let (rows, (timelines, rules)): (Vec<_>, (Vec<_>, Vec<_>)) =
        measured.into_iter().collect::<Result<_>>()?;

    let results = Results::new(grid, rows);
    let mut findings = explain(&results)?;
    let after_the_drawing = findings.charts.len().min((!grid.system.is_empty()).into());
    let timeline = charts::timeline(&results, &timelines);
    findings
        .charts
        .splice(after_the_drawing..after_the_drawing, timeline);

    if let Some(only) = results.only().filter(|_| grid.whole_len() == 1) {
        let runner = FleetRunner::of_row(only.keys().fleet()?, only.keys(), progress);
        add_further_runs(&mut findings, &runner, only, rules[0]);
    }
    Ok(findings)
}

/// A single row has nothing to be set beside, so these simulate fleets like it.
fn add_further_runs(
    findings: &mut Findings,
    runner: &FleetRunner,
    row: Entry<CapacityRow>,
    rule: Option<TargetRule>,
) {
    let fleet = &runner.fleet;
    match rule.filter(|_| row.workers_needed().is_some()) {
        Some(rule) => {
            findings.charts.extend(charts::near_the_plan(runner, row));
            defences::compare(findings, runner, &row, rule);
        }
        None if fleet.is_system() => {
            system::changes::advise(findings, runner, &row, row.keys().get(&run::CONFIDENCE));
        }
        None => findings
            .charts
            .extend(charts::load_with_defences(fleet, runner.seed)),
    }
}

fn rejoin(grid: &Grid, shards: &[&Table]) -> Result<Findings> {
    let grid = grid.with_tiers_counted()?;
    let results = Results::<CapacityRow>::joined(&grid, shards)?;

    let parts = [grid.system.services.len(), grid.system.calls.len()];
    if results
        .iter()
        .any(|row| [row.services.len(), row.system_calls.len()] != parts)
    {
        bail!(
            "the shards lack the columns of some service or call; use the files as they were saved"
        );
    }
    explain(&results)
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
        fleet.needed_stations().find_map(|station| {
            let words = super::runs::over_limit(fleet.load_on(station)?)?;
            Some((row.place() + &text::at(fleet.stations[station].name), words))
        })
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
    let is_system = fleets[0].is_system();
    findings
        .assumptions
        .insert(1, if is_system { OF_SYSTEMS } else { OF_TIERS }.into());
    findings
        .assumptions
        .extend(usual_status(results.grid).filter(|_| !is_system));
    findings.charts = charts::from_rows(results);
    if is_system {
        system::describe(&mut findings, results, &fleets);
    }

    // Not for a shard that has one row of several: the joined run would inherit its summary.
    if results.grid.whole_len() == 1
        && let Some(plan) = results.get(0).plan
    {
        findings.summarise("workers_needed", plan.workers_needed);
        findings.summarise("replicas_needed", plan.replicas_needed);
        findings.summarise("rate_margin", results.get(0).rate_margin());
        findings.summarise("workers_no_retry", plan.workers_no_retry);
        findings.summarise("headroom", plan.headroom);
        findings.summarise("target_met", plan.target_met.to_value());
    }
    Ok(findings)
}
