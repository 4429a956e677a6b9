//! The columns that a pass reads, and how it hands over their cells.

use crate::error::Result;

/// The most columns that one pass reads.
pub const MOST_PICKED: usize = 14;

/// The columns to read, by their places among the table's.
pub type Picks = [Option<usize>; MOST_PICKED];
/// A row's picked cells, trimmed. `None` where the row has no such cell; a JSON `null` is empty.
pub type PickedCells<'a> = [Option<&'a [u8]>; MOST_PICKED];
/// Takes a line number and its row, or `None` for a malformed one. Returns whether to go on.
pub type Visit<'v> = &'v mut dyn FnMut(u64, Option<&PickedCells>) -> Result<bool>;
