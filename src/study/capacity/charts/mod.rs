//! The charts of `capacity`, one to a file.

mod collapse;
mod load;
mod timeline;
mod workers;

pub use timeline::chart as timeline;

use super::row::CapacityRow;
use super::runner::FleetRunner;
use crate::findings::chart::Chart;
use crate::findings::results::{Entry, Results};

pub fn from_rows(results: &Results<CapacityRow>) -> Vec<Chart> {
    let charts = [
        workers::chart(results),
        collapse::of_rows(results),
        load::of_rows(results),
    ];
    charts.into_iter().flatten().collect()
}

/// A single row has nothing to be drawn beside, so these simulate fleets like it.
pub fn from_further_runs(runner: &FleetRunner, row: Entry<CapacityRow>) -> Vec<Chart> {
    let charts = [
        collapse::near_the_plan(runner, row),
        load::of_defences(runner.fleet, runner.seed),
    ];
    charts.into_iter().flatten().collect()
}
