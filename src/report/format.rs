//! The choice among the text formats.

use super::terminal::Screen;
use super::{csv, json, markdown, toml};
use crate::findings::Findings;
use std::io::{self, Write};

/// A way to write findings as text.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// For people, 100 columns wide. [`Screen`] takes other widths.
    #[default]
    Table,
    /// Every row and column, at full precision.
    Csv,
    /// Everything; [`read`](super::read) takes it back.
    Json,
    /// A block for a design document.
    Markdown,
    /// The scenario, as a file that can be run.
    Toml,
}

/// Writes the findings in one format. Small writes are many, so `out` is best buffered.
///
/// ```
/// use retrylab::{Command, Scenario, report};
///
/// let findings = Command::Textbook.run(&Scenario::new())?;
/// let mut json = Vec::new();
/// report::write(&findings, report::Format::Json, &mut json)?;
/// assert_eq!(report::read(&json[..])?, findings);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn write(findings: &Findings, format: Format, mut out: impl Write) -> io::Result<()> {
    match format {
        Format::Table => Screen::default().write(findings, &mut out),
        Format::Csv => csv::write(&findings.table, &mut out),
        Format::Json => json::write(findings, &mut out),
        Format::Markdown => markdown::write(findings, &mut out),
        Format::Toml => toml::write(findings, &mut out),
    }?;
    out.flush()
}
