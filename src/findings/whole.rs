//! All that one command found.

use super::chart::Chart;
use super::table::Table;
use super::typed::TypedRow;
use crate::error::Result;
use crate::scenario::grid::Grid;
use crate::scenario::value::Value;
use serde_json::Map;

/// The result of running a command on a scenario.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Findings {
    /// The release of retrylab that computed them.
    pub version: String,
    /// The command's name.
    pub command: String,
    /// Every value used, as the tables of a scenario file.
    pub scenario: Map<String, serde_json::Value>,
    /// A shell command that gives the same results.
    pub reproduce: String,
    /// The answer, in a sentence or two.
    pub headline: String,
    /// Further findings in plain words, each with its remedy.
    pub remarks: Vec<String>,
    /// Figures about the whole run, by name.
    pub summary: Map<String, serde_json::Value>,
    /// The rows.
    pub table: Table,
    /// Smaller tables that explain the rows.
    pub extra_tables: Vec<Table>,
    /// The most telling first.
    pub charts: Vec<Chart>,
    /// Configuration to paste.
    pub listing: Option<Listing>,
    /// What the model takes for granted.
    pub assumptions: Vec<String>,
    /// About the run rather than its result: what was skipped, guessed or cut short.
    pub notes: Vec<String>,
    /// A goal was set, and is not shown to be met.
    pub goal_missed: bool,
}

/// Source text in some language.
#[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Listing {
    /// As Markdown names it: `python`, `yaml`.
    pub language: String,
    /// A name to save it under, such as `policy.py`.
    pub file_name: String,
    /// The source.
    pub text: String,
}

impl Findings {
    /// The rows of the table as one of the types in [`rows`](crate::rows), or an error if they are
    /// those of another command.
    ///
    /// ```
    /// use retrylab::rows::RequestRow;
    /// use retrylab::{Command, Scenario, Seconds};
    ///
    /// let scenario = Scenario::new().with("failure_rate", 0.4).with("attempts", "1..4");
    /// let rows: Vec<RequestRow> = Command::Sweep.run(&scenario)?.rows()?;
    /// assert_eq!(rows[2].worst_wait, Seconds(3.0));
    /// # Ok::<(), retrylab::Error>(())
    /// ```
    pub fn rows<R: TypedRow>(&self) -> Result<Vec<R>> {
        R::read(&self.table)
    }

    pub(crate) fn new(grid: &Grid, table: Table) -> Self {
        Self {
            version: env!("CARGO_PKG_VERSION").into(),
            command: grid.uses.command.into(),
            scenario: grid.record(),
            reproduce: grid.command_line(),
            notes: [grid.notes.clone(), grid.notes_on_unused_keys()].concat(),
            table,
            ..Self::default()
        }
    }

    /// Adds a figure to the summary.
    pub(crate) fn summarise(&mut self, name: &str, value: impl Into<Value>) {
        self.summary
            .insert(name.into(), serde_json::json!(value.into()));
    }
}
