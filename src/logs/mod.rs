//! Reading request logs and incident lists, and fitting a service to them.
//!
//! A log may hold secrets, so no cell's text reaches a message: only line numbers, the names of columns,
//! and the names of groups as `groups` cleans them.

mod cells;
mod filter;
pub mod fit;
mod groups;
mod layout;
mod names;
mod read;
mod table;
mod timeline;
mod tools;

pub use cells::clock::{DateOrder, SECOND};
pub use cells::status::Fate;
pub use groups::Group;
pub use read::{Incident, Log, Request, Rows, read};
pub use timeline::seconds;

use crate::error::{Error, Result};
use crate::model::history::History;
use std::path::Path;

/// What the user says about a file. Whatever is left out is worked out from the file.
#[derive(Debug, Clone, Copy, Default)]
pub struct Options<'a> {
    pub time: Choice<'a>,
    pub end: Choice<'a>,
    pub status: Choice<'a>,
    pub latency: Choice<'a>,
    pub time_unit: Option<&'a str>,
    pub latency_unit: Option<&'a str>,
    pub date_order: Option<DateOrder>,
    pub decimal_mark: Option<u8>,
    pub group_by: Option<&'a str>,
    pub only: Option<&'a str>,
    pub exclude: Option<&'a str>,
    /// Whether the command has `fit`'s flags, so that a message may suggest them.
    pub has_flags: bool,
}

/// Which column plays a part.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Choice<'a> {
    #[default]
    Usual,
    None,
    Named(&'a str),
}

impl Options<'_> {
    /// An error whose remedy is a flag where there are flags, and else an edit to the file.
    fn refuse(&self, problem: impl std::fmt::Display, flag: &str, edit: &str) -> Error {
        Error::new(format!(
            "{problem}; {}",
            if self.has_flags { flag } else { edit }
        ))
    }
}

/// The timeline that a log or incident list records.
pub fn history(path: &Path) -> Result<History> {
    timeline::of(read(
        path,
        &Options::default(),
        &crate::Progress::default(),
    )?)
}
