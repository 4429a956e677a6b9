//! One row of `task`: measuring it, and its columns.

use crate::error::Result;
use crate::exact;
use crate::findings::table::{Role, Table, Unit};
use crate::model::task::Task;
use crate::scenario::grid::Row;
use crate::sim::tasks;
use crate::sim::trials::Trials;
use crate::stats::binomial::Chance;
use crate::study::estimate::{Estimate, add_success_columns, add_time_columns};
use crate::study::sweep;

/// A task, and the request that each of its steps is.
#[derive(Debug, Clone)]
pub struct Case {
    pub request: sweep::rows::Case,
    pub task: Task,
}

#[derive(Debug, Clone, Copy)]
pub struct Measured {
    pub estimate: Estimate,
    handoff_rate: f64,
    wrong_rate: f64,
    mean_kicks: f64,
    pub mean_time: f64,
}

impl Case {
    pub fn new(row: Row) -> Result<Self> {
        let request = sweep::rows::Case::new(row)?;
        Ok(Self {
            task: row.task(&request.policy)?,
            request,
        })
    }

    pub fn exact(&self) -> Option<Chance> {
        exact::task::success(
            &self.request.policy,
            &self.request.service,
            &self.task,
            self.task.steps,
        )
    }

    /// The row, and the tasks that are still right after so many steps.
    pub fn measure(&self, trials: Trials, confidence: f64) -> (Measured, Vec<(u32, u64)>) {
        let tally = tasks::simulate(
            &self.request.policy,
            &self.request.service,
            &self.task,
            trials,
        );
        let estimate = Estimate::new(
            trials.count,
            tally.done,
            tally.calls,
            &tally.times,
            self.exact(),
            confidence,
        );
        let measured = Measured {
            estimate,
            handoff_rate: estimate.rate(trials.count - tally.done - tally.wrong),
            wrong_rate: estimate.rate(tally.wrong),
            mean_kicks: estimate.rate(tally.kicks),
            mean_time: tally.seconds / trials.count as f64,
        };
        (measured, tally.survivors(self.task.steps, trials.count))
    }
}

pub fn add_columns<'a>(table: &mut Table, rows: impl Iterator<Item = &'a Measured> + Clone) {
    use {Role::*, Unit::*};
    let rows = || rows.clone();
    let shown_if = |tells: fn(&Measured) -> bool| if rows().any(tells) { Main } else { Hidden };
    add_success_columns(table, rows().map(|row| &row.estimate));
    table.add(
        "handoff_rate",
        "to a person",
        Observed,
        Main,
        rows().map(|row| row.handoff_rate),
    );
    table.add(
        "wrong_rate",
        "wrong",
        Observed,
        shown_if(|row| row.wrong_rate > 0.0),
        rows().map(|row| row.wrong_rate),
    );
    table.add(
        "mean_calls",
        "mean calls",
        Plain,
        Main,
        rows().map(|row| row.estimate.mean_calls),
    );
    table.add(
        "mean_kicks",
        "mean kicks",
        Plain,
        shown_if(|row| row.mean_kicks > 0.0),
        rows().map(|row| row.mean_kicks),
    );
    table.add(
        "mean_time_s",
        "mean time",
        Seconds,
        Extra,
        rows().map(|row| row.mean_time),
    );
    add_time_columns(table, rows().map(|row| &row.estimate));
}
