//! One module for each command: from a scenario to findings.

mod capacity;
mod contention;
mod curves;
mod estimate;
mod export;
mod fit;
#[cfg(feature = "cli")]
mod merge;
mod per_attempt;
mod recommend;
mod replay;
mod runs;
mod schedule;
mod sweep;
mod task;
mod textbook;

use crate::error::{Error, Result};
use crate::findings::Findings;
use crate::findings::table::Table;
use crate::progress::Progress;
use crate::scenario::Scenario;
use crate::scenario::grid::Grid;
use crate::scenario::key::Uses;
use crate::scenario::keys::run;
#[cfg(feature = "cli")]
pub(crate) use merge::merge;

/// Everything that the rest of the program knows of one command.
pub(crate) struct Study {
    pub uses: Uses,
    /// The user's question, for `--help`.
    pub question: &'static str,
    /// Command lines that work as they stand.
    pub examples: &'static [&'static str],
    pub run: fn(&Grid, &Progress) -> Result<Findings>,
    /// For commands that can be sharded: all that follows from the rows, with no simulation.
    pub explain: Option<fn(&Grid, Table) -> Result<Findings>>,
}

/// A question that retrylab answers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Command {
    /// The textbook's experiment, as Python runs it.
    Textbook,
    /// What each attempt buys and costs.
    Sweep,
    /// When a policy retries, and how long it can take.
    Schedule,
    /// What a policy does with a sequence of responses.
    Replay,
    /// A policy as configuration for the library named by the key `library`.
    Export,
    /// Whether a long unattended job finishes.
    Task,
    /// The policy that meets a goal, or whether a given one does.
    Recommend,
    /// A service, fitted to the log named by the key `file`.
    Fit,
    /// The load that retries add, and recovery from an incident.
    Capacity,
    /// Many clients that collide on one resource.
    Contention,
}

impl Command {
    pub(crate) const ALL: [Self; 10] = {
        use Command::*;
        [
            Textbook, Sweep, Schedule, Replay, Export, Task, Recommend, Fit, Capacity, Contention,
        ]
    };

    /// Runs the command. The findings depend on the scenario alone.
    pub fn run(self, scenario: &Scenario) -> Result<Findings> {
        self.run_watched(scenario, &Progress::default())
    }

    /// Runs the command, and keeps `progress` current for another thread to read.
    pub fn run_watched(self, scenario: &Scenario, progress: &Progress) -> Result<Findings> {
        let study = self.study();
        let grid = scenario.grid(&study.uses)?;
        let Some(threads) = grid.first().count(&run::THREADS) else {
            return (study.run)(&grid, progress);
        };
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads as usize)
            .build();
        let pool = pool.map_err(|error| {
            Error::new(format!(
                "cannot start {threads} threads: {error}; lower threads"
            ))
        })?;
        pool.install(|| (study.run)(&grid, progress))
    }

    pub(crate) fn study(self) -> &'static Study {
        match self {
            Self::Textbook => &textbook::STUDY,
            Self::Sweep => &sweep::STUDY,
            Self::Schedule => &schedule::STUDY,
            Self::Replay => &replay::STUDY,
            Self::Export => &export::STUDY,
            Self::Task => &task::STUDY,
            Self::Recommend => &recommend::STUDY,
            Self::Fit => &fit::STUDY,
            Self::Capacity => &capacity::STUDY,
            Self::Contention => &contention::STUDY,
        }
    }
}
