//! A policy's figures, and how they stand to the target.

use super::goal::Costs;
use super::space::Candidate;
use super::weighted::WeightedRate;
use crate::findings::results::Results;
use crate::model::units::{Seconds, Share};
use crate::scenario::grid::Grid;
use crate::study::evidence::LogRange;
use crate::study::success::{HasSuccess, Standing, Success};
use crate::study::sweep::RequestRow;
use crate::study::task::TaskRow;

/// A policy's figures for one service, as a row of `sweep` or of `task`.
#[derive(Debug, Clone, Copy)]
pub enum Figures {
    Request(RequestRow),
    Task(TaskRow),
}

/// A policy's figures for the service on which it does worst.
#[derive(Debug, Clone, Copy)]
pub struct Verdict {
    pub candidate: Candidate,
    pub row: usize,
    pub figures: Figures,
    /// Those that its success rate and interval come from, if not the plain ones.
    pub weighted_trials: Option<u64>,
    pub from_log: Option<LogRange>,
    pub standing: Standing,
    /// The greatest on any of the services.
    pub costs: Costs,
}

impl Verdict {
    pub fn success(&self) -> Share {
        self.figures.success().best()
    }

    /// Given the log, that it reaches the target.
    pub fn chance(&self) -> Option<Share> {
        self.from_log?.chance_meets
    }

    /// As results of one row.
    pub fn alone<'g>(&self, grid: &'g Grid) -> Results<'g, Figures> {
        Results::at(grid, vec![self.row], vec![self.figures])
    }

    /// The one of two services on which a policy does worse, with the greater of each cost.
    pub fn worse(self, other: Self) -> Self {
        let merit = |one: &Self| (one.standing, one.chance(), one.success());
        let is_other_worse = merit(&other) < merit(&self);
        let worse = if is_other_worse { other } else { self };
        Self {
            costs: self.costs.max(other.costs),
            ..worse
        }
    }
}

impl Figures {
    pub fn with(mut self, rate: WeightedRate) -> Self {
        let success = match &mut self {
            Self::Request(row) => &mut row.success,
            Self::Task(row) => &mut row.success,
        };
        success.success_rate = Share(rate.success.value());
        success.success_low = rate.low;
        success.success_high = rate.high;
        self
    }

    pub fn p99(&self) -> Seconds {
        match self {
            Self::Request(row) => row.times.time_p99,
            Self::Task(row) => row.times.time_p99,
        }
    }
}

impl HasSuccess for Figures {
    fn success(&self) -> &Success {
        match self {
            Self::Request(row) => &row.success,
            Self::Task(row) => &row.success,
        }
    }

    fn call_limit_rate(&self) -> Share {
        match self {
            Self::Request(row) => row.call_limit_rate(),
            Self::Task(row) => row.call_limit_rate(),
        }
    }
}
