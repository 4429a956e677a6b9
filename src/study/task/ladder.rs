//! What each rung of the recovery ladder adds, from no recovery up to the task as given.

use super::rows::{self, Case, Measured};
use crate::error::Result;
use crate::findings::Findings;
use crate::findings::chart::{Axis, Chart, Panel, Point, Scale, Series, Style};
use crate::findings::table::{Role, Table, Unit};
use crate::model::task::{Task, Watchdog};
use crate::scenario::grid::Row;

use crate::sim::trials::Trials;
use crate::study::estimate::success_in_words;
use crate::text;
use serde_json::json;

/// The ladder is an explanation beside the rows, and should not cost much more than they do.
const MOST_STEPS_A_RUNG: u64 = 20_000_000;

struct Rung {
    name: &'static str,
    measured: Measured,
    survivors: Vec<(u32, u64)>,
}

pub fn add(findings: &mut Findings, row: Row, trials: Trials, place: &str) -> Result<()> {
    let case = Case::new(row)?;
    let trials = Trials {
        count: trials
            .count
            .min((MOST_STEPS_A_RUNG / u64::from(case.task.steps)).max(100)),
        ..trials
    };
    let cases = cases(&case);
    trials.progress.expect(trials.count * cases.len() as u64);
    let climb = |(name, case): (&'static str, Case)| {
        let (measured, survivors) = case.measure(trials, row.confidence());
        Rung {
            name,
            measured,
            survivors,
        }
    };
    let rungs: Vec<_> = cases.into_iter().map(climb).collect();

    let mut table = Table::new(
        format!(
            "What each rung adds{place} ({} each)",
            text::counted(trials.count, "trial")
        ),
        rungs.len(),
    );
    table.add(
        "rung",
        "rung",
        Unit::Plain,
        Role::Main,
        rungs.iter().map(|rung| rung.name),
    );
    rows::add_columns(&mut table, rungs.iter().map(|rung| &rung.measured));
    let record = |row| {
        table
            .columns()
            .iter()
            .map(|column| (column.name.clone(), json!(column.cell(row))))
            .collect::<serde_json::Map<_, _>>()
    };
    findings
        .summary
        .insert("ladder".into(), (0..table.len()).map(record).collect());
    let (bare, full) = (
        success_in_words(&table, 0),
        success_in_words(&table, rungs.len() - 1),
    );
    let title = match rungs.len() {
        1 => format!("With no recovery, {bare} of tasks are truly done"),
        _ => format!("Recovery takes the share of tasks truly done from {bare} to {full}"),
    };
    findings.charts.splice(
        ..0,
        [chart(&rungs, title, place)]
            .into_iter()
            .chain(survival(&rungs, case.task.steps, &full)),
    );
    findings.extra_tables.push(table);
    Ok(())
}

/// The task with no recovery, and then with each rung that it has.
fn cases(full: &Case) -> Vec<(&'static str, Case)> {
    let (mut case, task) = (full.clone(), &full.task);
    case.request.policy.attempts = Some(1);
    case.task = Task {
        reasks: 0,
        verify: false,
        fallback: None,
        watchdog: Watchdog {
            kicks: 0,
            ..task.watchdog
        },
        ..task.clone()
    };
    let mut cases = vec![("no recovery", case.clone())];
    let mut add = |name, is_used: bool, change: &dyn Fn(&mut Case)| {
        change(&mut case);
        cases.extend(is_used.then(|| (name, case.clone())));
    };
    add(
        "+ retries",
        full.request.policy.attempts != Some(1),
        &|case| case.request.policy.attempts = full.request.policy.attempts,
    );
    add("+ re-asks", task.reasks > 0, &|case| {
        case.task.reasks = task.reasks
    });
    add("+ fallback", task.fallback.is_some(), &|case| {
        case.task.fallback = task.fallback.clone()
    });
    add("+ watchdog", task.watchdog.kicks > 0, &|case| {
        case.task.watchdog = task.watchdog
    });
    add("+ verifying", task.verify, &|case| case.task.verify = true);
    cases
}

fn chart(rungs: &[Rung], title: String, place: &str) -> Chart {
    let panel = |colour, label, unit, value: fn(&Measured) -> f64| {
        let names = Axis::new(
            "",
            Unit::Plain,
            Scale::Categories(rungs.iter().map(|rung| rung.name.into()).collect()),
        );
        let bars = rungs
            .iter()
            .enumerate()
            .map(|(y, rung)| Point::new(value(&rung.measured), y as f64));
        Panel::new(
            Axis::new(label, unit, Scale::FromZero),
            names,
            [Series::new("", colour, Style::Bars, bars)],
        )
    };
    let panels = vec![
        panel(0, "tasks truly done", Unit::Share, |row| {
            row.estimate.best()
        }),
        panel(1, "mean calls", Unit::Plain, |row| row.estimate.mean_calls),
        panel(2, "mean time", Unit::Seconds, |row| row.mean_time),
    ];
    let subtitle = format!(
        "Each rung is added to those above it{place}. A task that ends early makes fewer calls."
    );
    Chart::new("ladder", title, subtitle, panels)
}

fn survival(rungs: &[Rung], steps: u32, full: &str) -> Option<Chart> {
    let series = rungs.iter().enumerate().map(|(colour, rung)| {
        let points = rung
            .survivors
            .iter()
            .map(|&(step, count)| Point::new(step.into(), rung.measured.estimate.rate(count)));
        Series::new(
            rung.name,
            colour,
            Style::Line,
            [Point::new(0.0, 1.0)].into_iter().chain(points),
        )
    });
    let panel = Panel::new(
        Axis::new("steps", Unit::Plain, Scale::Whole),
        Axis::new("tasks still right", Unit::Share, Scale::FromZero),
        series,
    );
    let title = format!(
        "After {}, {full} of tasks have every step truly done",
        text::counted(steps.into(), "step")
    );
    (steps > 1).then(|| {
        Chart::new(
            "survival",
            title,
            "Simulated. Each curve has the rungs of those before it.",
            vec![panel],
        )
    })
}
