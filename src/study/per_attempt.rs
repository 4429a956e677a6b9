//! What the commands that list a policy's attempts share.

use crate::error::{Result, bail};
use crate::findings::inputs::Inputs;
use crate::findings::table::Table;
use crate::findings::typed::{Detail, TypedRow};
use crate::scenario::dimension::MOST_ROWS;
use crate::scenario::grid::Grid;
use crate::text;

pub const SIDE_BY_SIDE: &str = "Side by side";

/// Refuses as soon as the policies so far have too many attempts between them.
pub fn check_size(attempts: usize) -> Result<()> {
    if attempts > MOST_ROWS {
        let limit = text::count(MOST_ROWS as u64);
        bail!(
            TooLarge,
            "these policies have more than {limit} attempts between them, the limit on rows; \
             shorten a list, or lower attempts"
        );
    }
    Ok(())
}

/// The inputs and the results, from the rows of each policy of the grid in turn.
pub fn table<'a, R: TypedRow + 'a>(
    grid: &Grid,
    policies: impl Iterator<Item = &'a [R]> + Clone,
) -> Table {
    let repeated = |(index, rows): (usize, &[R])| std::iter::repeat_n(index, rows.len());
    let indices: Vec<_> = grid
        .range()
        .zip(policies.clone())
        .flat_map(repeated)
        .collect();

    let mut table = Inputs::of(grid, &indices).table();
    table.add_rows(policies.flatten(), Detail::Full);
    table
}
