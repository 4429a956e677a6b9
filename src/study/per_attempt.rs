//! What the commands that list a policy's attempts share.

use crate::error::{Result, bail};
use crate::findings::table::Table;
use crate::model::statuses::Statuses;
use crate::scenario::grid::{Grid, MOST_ROWS, Row};
use crate::scenario::keys::policy::{RESPECT_RETRY_AFTER, RETRY_ON_HINT};
use crate::scenario::units;
use crate::text;

/// The statuses that a row's policy retries only when they carry a hint.
pub fn retried_with_a_hint(row: Row) -> Result<Statuses> {
    units::statuses(
        row.text(&RETRY_ON_HINT)
            .filter(|_| row.flag(&RESPECT_RETRY_AFTER))
            .unwrap_or_default(),
    )
}

/// Refuses as soon as the policies so far have too many attempts between them.
pub fn check_size(attempts: usize) -> Result<()> {
    if attempts > MOST_ROWS {
        let limit = text::count(MOST_ROWS as u64);
        bail!(
            "these policies have more than {limit} attempts between them, the limit on rows; shorten a list, or lower attempts"
        );
    }
    Ok(())
}

/// The input columns, with as many rows for each policy in turn as it has attempts.
pub fn inputs(grid: &Grid, attempts: impl Iterator<Item = usize>) -> Table {
    let indices = grid
        .range()
        .zip(attempts)
        .flat_map(|(index, count)| std::iter::repeat_n(index, count));
    Table::of_inputs(grid, indices.collect::<Vec<_>>().iter().copied())
}

/// The inputs that tell the policies apart, with one row for each.
pub fn side_by_side(grid: &Grid) -> Table {
    let inputs = Table::of_inputs(grid, grid.range());
    let mut table = Table::new("Side by side", inputs.len());
    for column in inputs.varying_inputs() {
        let cells = (0..inputs.len()).map(|row| column.cell(row).clone());
        table.add(&column.name, &column.label, column.unit, column.role, cells);
    }
    table
}
