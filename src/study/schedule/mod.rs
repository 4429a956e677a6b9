//! `schedule`: When exactly does this policy retry, and how long can it take at worst?

mod charts;
pub(super) mod plan;
mod words;

use super::{Study, per_attempt};
use crate::error::Result;
use crate::exact::bounds::Worst;
use crate::exact::schedule::{self, Counts};
use crate::findings::Findings;
use crate::findings::table::{Role, Unit};
use crate::progress::Progress;
use crate::scenario::grid::Grid;
use crate::scenario::key::Uses;
use crate::scenario::keys::{policy, run};
use crate::text;
use plan::Plan;
use rayon::prelude::*;

/// Of a grid, the most remarks that are made, and the most policies that the summary lists one by one.
const MOST_REMARKS: usize = 6;
const MOST_SUMMARISED: usize = 1000;

pub(super) static STUDY: Study = Study {
    uses: Uses {
        command: "schedule",
        keys: &[policy::ALL, &[&run::SEED, &run::THREADS]],
        ..Uses::NOTHING
    },
    question: "When exactly does this policy retry, and how long can it take at worst?",
    examples: &[
        "retrylab schedule --attempts 3 --base-delay 0.5s --timeout 30s",
        "retrylab schedule --attempts unlimited --deadline 5m --max-delay 30s --jitter equal",
        "retrylab schedule --preset openai,botocore,grpc",
    ],
    run,
    explain: None,
};

fn run(grid: &Grid, progress: &Progress) -> Result<Findings> {
    let plans = plans(grid, progress)?;
    let mut table = per_attempt::inputs(grid, plans.iter().map(|plan| plan.steps.len()));
    plan::add_columns(&mut table, &plans);
    let mut findings = Findings::new(grid, table);
    findings.notes.extend(words::notes(&plans));
    findings.assumptions = vec![
        "Every call fails at once. Only in the worst time may a call take anything up to its timeout.".into(),
        "The server sends no Retry-After, which can make a wait longer; `replay` shows how.".into(),
    ];
    if plans
        .iter()
        .flat_map(|plan| &plan.steps)
        .any(|step| step.chance != Some(1.0))
    {
        findings.assumptions.push(
            "Each row is about the requests that make that attempt before the deadline.".into(),
        );
    }
    match &plans[..] {
        [plan] => {
            findings.headline = words::headline(plan);
            findings.remarks = words::remarks(plan);
            findings.summary = plan.summary();
            findings.charts.push(charts::timeline(plan));
        }
        _ => compare(&mut findings, grid, &plans),
    }
    Ok(findings)
}

fn plans(grid: &Grid, progress: &Progress) -> Result<Vec<Plan>> {
    let (mut counted, mut attempts) = (Vec::new(), 0);
    for row in grid.rows() {
        let policy = row.policy()?;
        let counts = schedule::counts(&policy);
        attempts += schedule::listed(&policy, counts) as usize;
        per_attempt::check_size(attempts)?;
        counted.push((policy, counts));
    }
    progress.expect(counted.len() as u64);
    let seed = grid.first().seed();
    let plans = counted
        .into_par_iter()
        .map(|(policy, counts)| Plan::new(policy, counts, seed));
    Ok(plans.inspect(|_| progress.advance(1)).collect())
}

fn compare(findings: &mut Findings, grid: &Grid, plans: &[Plan]) {
    let mut table = per_attempt::side_by_side(grid);
    let by_wait = |a: &usize, b: &usize| plans[*a].worst.wait.total_cmp(&plans[*b].worst.wait);
    let ends = [
        (0..plans.len()).min_by(by_wait),
        (0..plans.len()).max_by(by_wait),
    ]
    .map(Option::unwrap_or_default);
    let [least, most] = ends.map(|row| {
        (
            text::duration(plans[row].worst.wait),
            table.describe(row, &[]),
        )
    });
    findings.headline = match least.0 == most.0 {
        true => format!(
            "All {} policies have a worst wait of {}.",
            text::count(plans.len() as u64),
            most.0
        ),
        false => format!(
            "The worst wait runs from {} ({}) to {} ({}).",
            least.0, least.1, most.0, most.1
        ),
    };
    findings.remarks = shared_remarks(plans, |row| table.describe(row, &[]));
    findings
        .charts
        .push(charts::comparison(plans, &table, &findings.headline));

    findings.summary = extremes(plans);
    let each = plans
        .iter()
        .take(MOST_SUMMARISED)
        .enumerate()
        .map(|(row, plan)| {
            let name = ("policy".into(), table.describe(row, &[]).into());
            serde_json::Value::from_iter([name].into_iter().chain(plan.summary()))
        });
    findings.summary.insert("policies".into(), each.collect());

    table.add(
        "calls",
        "attempts made",
        Unit::Plain,
        Role::Main,
        plans.iter().map(words::attempts),
    );
    table.add(
        "worst_wait_s",
        "worst wait",
        Unit::Seconds,
        Role::Main,
        plans.iter().map(|plan| plan.worst.wait),
    );
    table.add(
        "worst_time_s",
        "worst time",
        Unit::Seconds,
        Role::Main,
        plans.iter().map(|plan| plan.worst.time),
    );
    table.add(
        "first_waits",
        "waits",
        Unit::Plain,
        Role::Extra,
        plans.iter().map(words::first_waits),
    );
    findings.extra_tables.push(table);
}

/// The bounds that hold for all the policies.
fn extremes(plans: &[Plan]) -> serde_json::Map<String, serde_json::Value> {
    let greatest = |of: fn(&Plan) -> f64| plans.iter().map(of).fold(0.0, f64::max);
    let counts = Counts {
        fewest: plans
            .iter()
            .filter_map(|plan| plan.counts.fewest)
            .reduce(f64::min),
        most: Some(greatest(|plan| plan.counts.most.unwrap_or(f64::INFINITY))),
    };
    plan::summary(
        Worst {
            wait: greatest(|plan| plan.worst.wait),
            time: greatest(|plan| plan.worst.time),
        },
        counts,
    )
}

/// Each remark once, after the policies that it is about.
fn shared_remarks(plans: &[Plan], name: impl Fn(usize) -> String) -> Vec<String> {
    let mut remarks = Vec::<(String, Vec<usize>)>::new();
    for (row, remark) in plans.iter().enumerate().flat_map(|(row, plan)| {
        words::remarks(plan)
            .into_iter()
            .map(move |remark| (row, remark))
    }) {
        match remarks.iter().position(|known| known.0 == remark) {
            Some(place) => remarks[place].1.push(row),
            None if remarks.len() < MOST_REMARKS => remarks.push((remark, vec![row])),
            None => {}
        }
    }
    let about = |(remark, rows): (String, Vec<usize>)| match rows[..] {
        _ if rows.len() == plans.len() => remark,
        [_] | [_, _] | [_, _, _] => {
            format!(
                "With {}: {remark}",
                rows.iter()
                    .map(|&row| name(row))
                    .collect::<Vec<_>>()
                    .join("; ")
            )
        }
        _ => format!(
            "With {} and {} more: {remark}",
            name(rows[0]),
            text::count(rows.len() as u64 - 1)
        ),
    };
    remarks.into_iter().map(about).collect()
}
