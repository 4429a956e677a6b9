//! What the user asks about: keys, their units, files and flags, and the grid of rows they span.

mod bind;
mod build;
mod file;
mod fleet;
pub mod grid;
pub mod key;
pub mod keys;
mod list;
mod record;
pub mod units;
pub mod value;

use std::fmt;
use std::path::PathBuf;

/// Keys and their values, as given. They are checked when a command runs.
///
/// ```
/// let scenario = retrylab::Scenario::from_toml("[service]\nfailure_rate = 0.4")?.with("attempts", "1..8");
/// let findings = retrylab::Command::Sweep.run(&scenario)?;
/// assert_eq!(findings.table.len(), 8);
/// # Ok::<(), retrylab::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct Scenario {
    /// A later entry beats an earlier one.
    entries: Vec<Entry>,
    /// What paths in the file are relative to.
    folder: PathBuf,
}

#[derive(Debug, Clone)]
struct Entry {
    name: String,
    /// One text, or one for each item of a TOML array.
    items: Vec<String>,
    origin: Origin,
}

#[derive(Debug, Clone)]
enum Origin {
    Flag,
    File {
        /// The file and line.
        place: String,
        section: key::Section,
        scope: key::Scope,
    },
}

impl Scenario {
    /// A scenario in which every key has its default.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets a key as its flag would, over any earlier value: `"500ms"`, `"1..8"`, `"10%,20%"`, `3`.
    /// The keys of `[fallback]` start with `fallback_`.
    #[must_use]
    pub fn with(mut self, key: &str, value: impl fmt::Display) -> Self {
        self.entries.push(Entry {
            name: key::plain_name(key),
            items: vec![value.to_string()],
            origin: Origin::Flag,
        });
        self
    }
}
