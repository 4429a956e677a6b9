//! Everything that the rest of the program knows of one command.

use crate::error::Result;
use crate::findings::Findings;
use crate::findings::table::Table;
use crate::progress::Progress;
use crate::scenario::grid::Grid;
use crate::scenario::uses::Uses;

pub struct Study {
    pub uses: Uses,
    /// The user's question, for `--help`.
    pub question: &'static str,
    /// Command lines that work as they stand.
    pub examples: &'static [&'static str],
    pub run: fn(&Grid, &Progress) -> Result<Findings>,
    /// For commands that can be sharded.
    pub rejoin: Option<Rejoin>,
}

/// All that follows from the saved rows of a grid's shards, with no simulation.
pub type Rejoin = fn(&Grid, &[&Table]) -> Result<Findings>;
