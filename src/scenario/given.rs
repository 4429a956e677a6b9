//! Keys and values as the user gave them.

use super::key::{Slot, plain_name};
use super::system::SystemShape;
use crate::files::Files;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

/// Keys and their values, as given. They are checked when a command runs.
///
/// ```
/// use retrylab::{Command, Scenario};
///
/// let scenario = Scenario::from_toml("[service]\nfailure_rate = 0.4")?.with("attempts", "1..8");
/// let findings = Command::Sweep.run(&scenario)?;
/// assert_eq!(findings.table.len(), 8);
/// # Ok::<(), retrylab::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct Scenario {
    /// A later setting beats an earlier one.
    pub(super) settings: Vec<Setting>,
    pub(super) system: SystemShape,
    /// What paths in the file are relative to.
    pub(super) folder: PathBuf,
    pub(super) files: Files,
}

#[derive(Debug, Clone)]
pub struct Setting {
    /// One text, or one for each item of a TOML array.
    pub items: Vec<String>,
    pub origin: Origin,
}

#[derive(Debug, Clone)]
pub enum Origin {
    /// Which key a flag means depends on the command.
    Flag { name: String },
    File {
        slot: Slot,
        /// The file and line.
        place: String,
    },
}

impl Scenario {
    /// A scenario in which every key has its default.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets a key as its flag would, over any earlier value: `"500ms"`, `"1..8"`, `"10%,20%"`, `3`.
    /// The keys of `[fallback]` start with `fallback_`, and those of a system with the name of
    /// their service or call: `checkout.workers`, `checkout.payment.attempts`.
    #[must_use]
    pub fn with(mut self, key: &str, value: impl fmt::Display) -> Self {
        self.settings.push(Setting {
            items: vec![value.to_string()],
            origin: Origin::Flag {
                name: plain_name(key),
            },
        });
        self
    }

    /// Supplies the bytes of a file that a key names, such as `history` or the log to fit, so that
    /// it is not read from the disk.
    #[must_use]
    pub fn with_file(mut self, path: impl Into<PathBuf>, bytes: impl Into<Arc<[u8]>>) -> Self {
        self.files.insert(path.into(), bytes.into());
        self
    }
}
