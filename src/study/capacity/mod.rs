//! `capacity`: How much load do retries add, and does the service recover from an incident?

mod charts;
mod columns;
mod lab;
mod pictures;
mod plan;
mod recovery;
mod size;
mod target;
mod words;

use super::Study;
use crate::error::Result;
use crate::findings::Findings;
use crate::findings::chart::{MOST_COLOURS, thinned};
use crate::findings::table::Table;
use crate::model::fleet::Fleet;
use crate::progress::Progress;
use crate::scenario::grid::{Grid, Row};
use crate::scenario::key::Uses;
use crate::scenario::keys::{fleet, goal, policy, run, service};
use crate::sim::dice::Seed;
use crate::sim::events::timeline::Timeline;
use columns::Measured;
use lab::Lab;
use rayon::prelude::*;

pub(super) static STUDY: Study = Study {
    uses: Uses {
        command: "capacity",
        keys: &[
            service::CALLS,
            policy::ALL,
            fleet::CAPACITY,
            &[
                &goal::TARGET,
                &run::RUNS,
                &run::SEED,
                &run::CONFIDENCE,
                &run::THREADS,
                &run::SHARD,
            ],
        ],
        defaults: &[(&service::FAILURE_RATE, "0")],
        tiers: true,
        ..Uses::NOTHING
    },
    question: "How much load do retries add, and does the service recover from an incident?",
    examples: &[
        "retrylab capacity --rate 20 --tiers 3 --incident-at 1m --incident-length 1m --retry-budget none,10%",
        "retrylab capacity --rate 40 --latency 250ms --timeout 1s --workers 26..32:2 --incident-at 1m --incident-length 20s",
        "retrylab capacity --rate 40 --latency 250ms --timeout 1s --incident-at 1m --incident-length 20s --target 99.9%",
    ],
    run: simulate,
    explain: Some(explain),
};

fn simulate(grid: &Grid, progress: &Progress) -> Result<Findings> {
    let grid = &grid.with_tiers_counted()?;
    grid.check_flags_reach_a_tier()?;
    size::check(grid, progress)?;
    let pictured = thinned(grid.range().collect(), MOST_COLOURS);
    let measure = |index| {
        let (measured, timeline) = measure(grid, grid.row(index), progress)?;
        Ok((measured, pictured.contains(&index).then_some(timeline)))
    };
    let (rows, timelines): (Vec<_>, Vec<_>) = grid
        .range()
        .into_par_iter()
        .map(measure)
        .collect::<Result<_>>()?;
    let mut findings = explain(grid, columns::table(grid, &rows))?;
    if let Some(timeline) = pictures::timeline(&findings.table, &timelines) {
        findings.charts.insert(0, timeline);
    }
    if let [only] = &rows[..] {
        let row = grid.row(grid.range().start);
        let fleet = row.fleet(grid)?;
        let lab = lab_for(&fleet, row, progress);
        findings
            .charts
            .extend(pictures::near_the_plan(&lab, only, row.confidence()));
        findings
            .charts
            .extend(pictures::defences(&fleet, Seed::new(row.seed())));
    }
    Ok(findings)
}

fn explain(grid: &Grid, table: Table) -> Result<Findings> {
    let mut findings = Findings::new(&grid.with_tiers_counted()?, table);
    if !findings.table.is_empty() {
        words::describe(grid, &mut findings);
        findings.charts = charts::from_rows(&findings.table);
    }
    Ok(findings)
}

fn measure(grid: &Grid, row: Row, progress: &Progress) -> Result<(Measured, Timeline)> {
    let fleet = row.fleet(grid)?;
    let lab = lab_for(&fleet, row, progress);
    let judge = if target_to_plan_for(grid).is_some() {
        plan::fewest_workers
    } else {
        plan::check
    };
    let (standing, runs) = match row
        .optional(&goal::TARGET)
        .map(|target| judge(&lab, target))
    {
        Some((standing, runs)) => (Some(standing), runs),
        None => (None, lab.run_all(&fleet)),
    };
    let measured = Measured::new(
        &fleet,
        &runs,
        lab.healthy_rate(&runs),
        standing,
        row.confidence(),
    );
    Ok((measured, runs.timeline))
}

fn lab_for<'a>(fleet: &'a Fleet, row: Row, progress: &'a Progress) -> Lab<'a> {
    Lab::new(
        fleet,
        Seed::new(row.seed()),
        row.number(&run::RUNS) as u64,
        progress,
    )
}

/// A target without workers asks for the fewest that meet it.
fn target_to_plan_for(grid: &Grid) -> Option<f64> {
    let is_open = grid
        .axis(&fleet::WORKERS)
        .is_some_and(|axis| axis.values.iter().all(|value| value.count().is_none()));
    grid.first().optional(&goal::TARGET).filter(|_| is_open)
}
