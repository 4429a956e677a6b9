//! The charts of `capacity`, one to a file.

mod collapse;
mod load;
mod timeline;
mod workers;

pub use collapse::near_the_plan;
pub use load::of_defences as load_with_defences;
pub use timeline::chart as timeline;

use super::row::CapacityRow;
use crate::findings::chart::Chart;
use crate::findings::results::Results;

pub fn from_rows(results: &Results<CapacityRow>) -> Vec<Chart> {
    let charts = [
        workers::chart(results),
        collapse::of_rows(results),
        load::of_rows(results),
    ];
    charts.into_iter().flatten().collect()
}
