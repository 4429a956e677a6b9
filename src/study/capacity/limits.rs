//! Refusing a grid that is too large, and sparing one that is large.

use super::question::CapacityQuestion;
use super::recovery;
use super::workload::events;
use crate::error::Result;
use crate::model::fleet::Fleet;
use crate::progress::Progress;
use crate::scenario::grid::{Grid, Row};
use crate::scenario::keys::{fleet, goal, run};
use crate::study::runs;

/// A search for the fewest workers or the margin costs about so many times the runs.
const SEARCH_COST: u64 = 4;
/// With a target and `runs` left out, a large fleet gets fewer: two, or about so many events.
pub fn with_affordable_runs(grid: &Grid) -> Result<Grid> {
    const EVENTS_IN_A_SET: f64 = 6e7;

    if grid.is_given(&run::RUNS) || CapacityQuestion::of(grid) == CapacityQuestion::Measure {
        return Ok(grid.clone());
    }
    let fleets = (0..grid.whole_len()).filter_map(|index| grid.row(index).fleet().ok());
    let largest = fleets.map(|fleet| events(&fleet)).fold(1.0, f64::max);
    // An even number keeps two cores busy.
    let runs = (2 * (EVENTS_IN_A_SET / largest / 2.0) as u64).max(2);
    if runs >= grid.first().get(&run::RUNS) {
        return Ok(grid.clone());
    }

    let mut grid = grid.with(&run::RUNS, &runs.to_string())?;
    grid.notes.push(format!(
        "The fleet is large, so it gets {runs} runs. More runs narrow the intervals, and may raise a plan."
    ));
    Ok(grid)
}

/// Refuses bad rows and work that is too large, and announces the rest.
pub fn check(grid: &Grid, question: CapacityQuestion, progress: &Progress) -> Result<()> {
    let is_search = matches!(question, CapacityQuestion::Plan(_));
    let sets = if question == CapacityQuestion::Measure {
        1
    } else {
        SEARCH_COST
    };
    let runs = grid.first().get(&run::RUNS) * sets;

    let calls_in_row = |row: Row| {
        let fleet = row.fleet()?;
        if is_search {
            check_search(row, &fleet)?;
        }
        Ok(events(&fleet) * runs as f64)
    };
    runs::check_size(grid, calls_in_row, "lower rate, duration, runs or attempts")?;

    progress.expect(runs * grid.range().len() as u64);
    Ok(())
}

fn check_search(row: Row, fleet: &Fleet) -> Result<()> {
    if fleet.is_instant() {
        let problem = "calls take no time, so one worker serves them all; set latency, such as \
                       100ms";
        return Err(row.error(&goal::TARGET, problem));
    }

    if let Some(trouble) = fleet.trouble()
        && !recovery::can_be_seen(trouble, fleet.duration)
    {
        let enough = recovery::ample_duration(trouble);
        let problem = format!(
            "the run ends too soon after the incident to show a recovery; raise it to {enough}"
        );
        return Err(row.error(&fleet::DURATION, problem));
    }
    Ok(())
}
