//! What each rung of the recovery ladder adds, from no recovery up to the task as given.

use super::case::{MeasuredTask, TaskCase};
use super::row::TaskRow;
use crate::findings::Findings;
use crate::findings::chart::{Axis, Chart, Panel, Point, Scale, Series, Style};
use crate::findings::table::{Role, Table, Unit};
use crate::findings::typed::Detail;
use crate::model::units::Share;
use crate::progress::Progress;
use crate::study::simulation::Simulation;
use crate::study::success::HasSuccess;
use crate::text;
use serde_json::json;

/// The ladder is an explanation beside the rows, and should not cost much more than they do.
const MOST_STEPS_A_RUNG: u64 = 20_000_000;
const FEWEST_TRIALS: u64 = 100;

struct Rung {
    name: &'static str,
    measured: MeasuredTask,
}

pub fn add(
    findings: &mut Findings,
    case: &TaskCase,
    simulation: Simulation,
    progress: &Progress,
    place: &str,
) {
    let affordable = (MOST_STEPS_A_RUNG / u64::from(case.task.steps)).max(FEWEST_TRIALS);
    let simulation = simulation.trials(simulation.trials.min(affordable));

    let cases = cases(case);
    progress.expect(simulation.trials * cases.len() as u64);
    let climb = |(name, case): (_, TaskCase)| Rung {
        name,
        measured: case.measure(simulation, progress),
    };
    let rungs: Vec<_> = cases.into_iter().map(climb).collect();

    let comma = if place.is_empty() { "" } else { "," };
    let trials = text::counted(simulation.trials, "trial");
    let mut table = Table::new(
        format!("What each rung adds ({trials} each){comma}{place}"),
        rungs.len(),
    );
    table.add(
        "rung",
        "rung",
        Unit::Plain,
        Role::Main,
        rungs.iter().map(|rung| rung.name),
    );
    table.add_rows(rungs.iter().map(|rung| &rung.measured.row), Detail::Full);
    findings.summary.insert("ladder".into(), records(&table));
    findings.extra_tables.push(table);

    let charts = [
        Some(bar_chart(&rungs, place)),
        survival_chart(&rungs, case.task.steps),
    ];
    findings.charts.splice(..0, charts.into_iter().flatten());
}

/// The task with no recovery, and then with each rung that it has.
fn cases(full: &TaskCase) -> Vec<(&'static str, TaskCase)> {
    let mut case = full.clone();
    case.request.policy.attempts = Some(1);
    case.task.reasks = 0;
    case.task.fallback = None;
    case.task.watchdog.kicks = 0;
    case.task.verify = false;
    let mut cases = vec![("no recovery", case.clone())];

    let mut add = |name, restore: fn(&mut TaskCase, &TaskCase)| {
        let before = case.clone();
        restore(&mut case, full);
        if case != before {
            cases.push((name, case.clone()));
        }
    };
    add("+ retries", |case, full| {
        case.request.policy.attempts = full.request.policy.attempts
    });
    add("+ re-asks", |case, full| {
        case.task.reasks = full.task.reasks
    });
    add("+ fallback", |case, full| {
        case.task.fallback = full.task.fallback.clone()
    });
    add("+ watchdog", |case, full| {
        case.task.watchdog = full.task.watchdog
    });
    add("+ verifying", |case, full| {
        case.task.verify = full.task.verify
    });
    cases
}

fn records(table: &Table) -> serde_json::Value {
    let record = |row| {
        let cells = table
            .columns()
            .iter()
            .map(|column| (column.name.clone(), json!(column.cell(row))));
        serde_json::Map::from_iter(cells)
    };
    (0..table.len()).map(record).collect()
}

fn success_at_top(rungs: &[Rung]) -> String {
    rungs[rungs.len() - 1].measured.row.success_in_words()
}

fn bar_chart(rungs: &[Rung], place: &str) -> Chart {
    let bare = rungs[0].measured.row.success_in_words();
    let top = success_at_top(rungs);
    let title = match rungs {
        [_] => format!("With no recovery, {bare} of tasks are truly done"),
        _ if top == bare => format!("With or without recovery, {bare} of tasks are truly done"),
        _ => format!("Recovery takes the share of tasks truly done from {bare} to {top}"),
    };

    let panel = |colour, label, unit, value: fn(&TaskRow) -> f64| {
        let names = Axis::categories(rungs.iter().map(|rung| rung.name.into()));
        let bars = (0..)
            .zip(rungs)
            .map(|(y, rung)| Point::new(value(&rung.measured.row), f64::from(y)));
        let series = Series::new("", colour, Style::Bars, bars);
        Panel::new(Axis::new(label, unit, Scale::FromZero), names, [series])
    };
    let panels = vec![
        panel(0, "tasks truly done", Unit::Share, |row| {
            row.success.best().0
        }),
        panel(1, "mean calls", Unit::Plain, |row| row.mean_calls),
        panel(2, "mean time", Unit::Seconds, |row| row.mean_time.0),
    ];

    let subtitle = format!(
        "Each rung is added to those above it{place}. A task that ends early makes fewer calls."
    );
    Chart::new("ladder", title, subtitle, panels)
}

fn survival_chart(rungs: &[Rung], steps: u32) -> Option<Chart> {
    if steps == 1 {
        return None;
    }

    let curve = |(colour, rung): (usize, &Rung)| {
        let MeasuredTask { row, survivors } = &rung.measured;
        let point = |&(step, count): &(u32, u64)| {
            Point::new(step.into(), Share::of(count, row.success.trials).0)
        };
        let points = [Point::new(0.0, 1.0)]
            .into_iter()
            .chain(survivors.iter().map(point));
        Series::new(rung.name, colour, Style::Line, points)
    };
    let panel = Panel::new(
        Axis::new("steps", Unit::Plain, Scale::Whole),
        Axis::new("tasks still right", Unit::Share, Scale::FromZero),
        rungs.iter().enumerate().map(curve),
    );

    let steps = text::counted(steps.into(), "step");
    let title = format!(
        "After {steps}, {} of tasks have every step truly done",
        success_at_top(rungs)
    );
    let subtitle = "Simulated. Each curve has the rungs of those before it.";
    Some(Chart::new("survival", title, subtitle, vec![panel]))
}
