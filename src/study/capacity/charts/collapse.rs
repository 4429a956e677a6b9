//! The chance of collapse against utilisation.

use crate::findings::chart::{
    Axis, Chart, MOST_COLOURS, Mark, Panel, Point, Scale, Series, Style, thinned,
};
use crate::findings::results::{Entry, Results};
use crate::findings::table::Unit;
use crate::scenario::key::Slot;
use crate::scenario::keys::fleet::{RATE, WORKERS};
use crate::scenario::keys::run::CONFIDENCE;
use crate::scenario::keys::service::LATENCY;
use crate::study::capacity::row::CapacityRow;
use crate::study::capacity::runner::FleetRunner;
use crate::study::capacity::{demand, scale};
use crate::study::runs::{series, shown_of};
use crate::text::{counted, percent};

/// Shares of the workers that would leave no margin. They are closest where the edge is likeliest to be.
const SMALLER_FLEETS: [f64; 5] = [0.99, 0.97, 0.93, 0.85, 0.6];

/// For workers that were given, if the rows differ in their utilisation.
pub fn of_rows(results: &Results<CapacityRow>) -> Option<Chart> {
    let first = results.iter().next()?;
    if first.plan.is_some()
        || !first.services.is_empty()
        || results
            .iter()
            .all(|row| row.utilisation == first.utilisation)
    {
        return None;
    }

    let along_the_axis = [
        Slot::main(&WORKERS),
        Slot::main(&RATE),
        Slot::main(&LATENCY),
    ];
    let groups = results.inputs.groups(&along_the_axis);
    let all = groups.len();
    let groups = thinned(groups, MOST_COLOURS);

    let series = series(results, &groups, |row| {
        Some(point_of_row(row.utilisation?, &row))
    });
    Some(chart(
        series,
        None,
        &shown_of(groups.len(), all, "groups of rows"),
    ))
}

/// What becomes of the planned fleet with fewer workers, from a few runs of each size.
pub fn near_the_plan(runner: &FleetRunner, row: Entry<CapacityRow>) -> Option<Chart> {
    let planned = row.workers_needed()?;
    let load = demand::of_first_attempts(&runner.fleet)[0];
    let utilisation = |workers: u32| load / f64::from(workers);

    let at_the_edge = f64::from(planned) / (1.0 + row.rate_margin()?);
    let mut sizes = SMALLER_FLEETS
        .map(|share| (share * at_the_edge) as u32)
        .to_vec();
    sizes.retain(|&workers| f64::from(workers) > load);
    sizes.dedup();
    if sizes.is_empty() || runner.fleet.trouble().is_none() || runner.fleet.is_system() {
        return None;
    }

    // A large fleet would take longer to draw than to plan.
    if scale::fraction(&runner.fleet).is_some() {
        return None;
    }

    let runs = runner.runs.div_ceil(10).max(runner.runs.min(4));
    let confidence = row.keys().get(&CONFIDENCE);
    let mut points = vec![point_of_row(utilisation(planned), &row)];
    for workers in sizes {
        let fleet = runner
            .fleet
            .with_stations(|own| own.server.workers = Some(workers));
        let (chance, (low, high)) = runner
            .run_first(&fleet, runs)
            .chance_of_collapse(confidence.0);

        points.push(Point::new(utilisation(workers), chance).within(low, high));
        if chance == 1.0 {
            break;
        }
    }

    let series = Series::new("", 0, Style::LineAndPoints, points);
    let mark = Mark::Moment(counted(planned.into(), "worker"), utilisation(planned));
    let aside = format!(
        " Smaller fleets than the planned one have {} each.",
        counted(runs, "run")
    );
    Some(chart(vec![series], Some(mark), &aside))
}

fn point_of_row(utilisation: f64, row: &CapacityRow) -> Point {
    Point::new(utilisation, row.collapse_rate.0).within(row.collapse_low.0, row.collapse_high.0)
}

fn chart(series: Vec<Series>, mark: Option<Mark>, aside: &str) -> Chart {
    let title = title(&series);
    let subtitle =
        format!("Utilisation is the share of the workers' time that first attempts need.{aside}");
    let panel = Panel::new(
        Axis::new("Utilisation", Unit::Share, Scale::Linear),
        Axis::new("Chance of collapse", Unit::Share, Scale::FromZero),
        series,
    );
    Chart::new("collapse", title, subtitle, vec![panel.marked(mark)])
}

fn title(series: &[Series]) -> String {
    let points = series.iter().flat_map(|series| &series.points);
    let collapsing = points.clone().filter(|point| point.y > 0.0);

    if let Some(least) = collapsing.map(|point| point.x).reduce(f64::min) {
        let least = percent(least);
        format!("Of the fleets shown, the first to collapse has a utilisation of {least}")
    } else {
        let most = percent(points.map(|point| point.x).fold(0.0, f64::max));
        format!("No run collapses, up to a utilisation of {most}")
    }
}
