//! Reading request logs and incident lists, and fitting a service to them.
//!
//! A log may hold secrets, so no cell's text reaches a message: only line numbers, the names of
//! columns, and the names of groups as `groups` cleans them.

mod cells;
mod filter;
pub mod fit;
mod groups;
mod history;
mod layout;
mod names;
mod options;
mod read;
mod records;
mod slow_runs;
mod table;
mod timeline;
mod tools;

pub use cells::clock::{DateOrder, SECOND};
pub use cells::status::Fate;
pub use groups::RowGroup;
pub use options::{ColumnChoice, DecimalMark, Options, UnusedOption};
pub use read::read;
pub use records::{FailureAnswers, Log, LoggedRequest, Records, Timestamps};
pub use timeline::seconds;

use crate::error::Result;
use crate::files::Stream;
use crate::model::recording::Recording;
use crate::progress::Progress;

/// What a log or incident list records.
pub fn history(stream: Stream) -> Result<Recording> {
    let log = read(stream, &Options::default(), &Progress::default())?;
    history::of(log)
}
