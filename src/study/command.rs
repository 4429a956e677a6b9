//! The commands, and running one on a scenario.

use super::definition::Study;
use super::{
    batch, capacity, contention, export, fit, recommend, replay, schedule, sweep, task, textbook,
};
use crate::error::{Error, ErrorKind, Result};
use crate::findings::Findings;
use crate::progress::Progress;
use crate::scenario::Scenario;
use crate::scenario::grid::Grid;
use crate::scenario::keys::{self, run};
use crate::text;
use strum::VariantArray;

/// A question that retrylab answers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, VariantArray)]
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
    /// How long a job of many requests takes, and what it loses and costs.
    Batch,
}

impl Command {
    /// Runs the command. The findings depend on the scenario alone.
    pub fn run(self, scenario: &Scenario) -> Result<Findings> {
        self.run_watched(scenario, &Progress::default())
    }

    /// Runs the command, and keeps `progress` current for another thread to read.
    pub fn run_watched(self, scenario: &Scenario, progress: &Progress) -> Result<Findings> {
        let grid = self.grid(scenario)?;
        let run = || (self.study().run)(&grid, progress);
        let Some(threads) = grid.first().get(&run::THREADS) else {
            return run();
        };

        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads as usize)
            .build();
        let pool = pool.map_err(|error| {
            Error::new(format!(
                "cannot start {threads} threads: {error}; lower threads"
            ))
            .of_kind(ErrorKind::Io)
        })?;
        pool.install(run)
    }

    /// The scenario, checked against this command.
    pub(crate) fn grid(self, scenario: &Scenario) -> Result<Grid> {
        scenario
            .grid(&self.study().uses)
            .map_err(with_commands_that_can)
    }

    pub(crate) fn all() -> impl Iterator<Item = Self> + Clone {
        Self::VARIANTS.iter().copied()
    }

    /// The command with this name.
    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::all().find(|command| command.study().uses.command == name)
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
            Self::Batch => &batch::STUDY,
        }
    }
}

/// Adds to the refusal of a key the first commands that would honour it.
fn with_commands_that_can(error: Error) -> Error {
    let Some(name) = error
        .key()
        .filter(|_| error.kind() == ErrorKind::Unsupported)
    else {
        return error;
    };

    let all = Command::all().filter(|&command| command != Command::Textbook);
    let able = all
        .map(|command| &command.study().uses)
        .filter(|uses| keys::named(name).any(|key| uses.honours(key)));
    let able = text::list(
        able.take(3)
            .map(|uses| format!("`retrylab {}`", uses.command)),
        "or",
    );
    error.followed_by(format_args!(", or use {able}"))
}
