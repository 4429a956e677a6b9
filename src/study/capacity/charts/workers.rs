//! The planner's answers, side by side.

use crate::findings::chart::{Axis, Chart, Panel, Point, Scale, Series, Style, thinned};
use crate::findings::results::{Entry, Results};
use crate::findings::table::Unit;
use crate::study::capacity::row::{CapacityRow, WorkerPlan};
use crate::study::runs::shown_of;
use crate::text::{count, counted};

const MOST_ROWS: usize = 16;

pub fn chart(results: &Results<CapacityRow>) -> Option<Chart> {
    if results.len() < 2 {
        return None;
    }
    let title = title(results)?;

    let shown = thinned(results.iter().collect(), MOST_ROWS);
    let needed = bars(&shown, |plan| plan.workers_needed);
    let without_retries = bars(&shown, |plan| plan.workers_no_retry);
    let panel = Panel::new(
        Axis::new("Workers", Unit::Plain, Scale::FromZero),
        Axis::categories(shown.iter().map(name)),
        [
            Series::new("needed", 0, Style::Bars, needed),
            Series::new(
                "without retries or an incident",
                1,
                Style::Bars,
                without_retries,
            ),
        ],
    );

    let scope = match shown.iter().filter(|row| row.is_after_incident()).count() {
        0 => "",
        rows if rows == shown.len() => " after the incident",
        _ => ", in some rows only after the incident",
    };
    let left_out = shown_of(shown.len(), results.len(), "rows");
    let subtitle = format!("The fewest that meet the target{scope}.{left_out}");
    Some(Chart::new("workers", title, subtitle, vec![panel]))
}

fn name(row: &Entry<CapacityRow>) -> String {
    match row.workers_needed() {
        Some(_) => row.name(),
        None => format!("{}: no plan", row.name()),
    }
}

/// `None` if no row has a plan.
fn title(results: &Results<CapacityRow>) -> Option<String> {
    let needs = results
        .iter()
        .filter_map(|row| row.workers_needed())
        .map(u64::from);
    let least = needs.clone().min()?;
    let most = needs.max()?;

    let from = if least < most {
        format!("from {} to ", count(least))
    } else {
        String::new()
    };
    Some(format!("It takes {from}{}", counted(most, "worker")))
}

fn bars(rows: &[Entry<CapacityRow>], workers: fn(WorkerPlan) -> Option<u32>) -> Vec<Point> {
    let bar = |(place, row): (usize, &Entry<CapacityRow>)| {
        Some(Point::new(workers(row.plan?)?.into(), place as f64))
    };
    rows.iter().enumerate().filter_map(bar).collect()
}
