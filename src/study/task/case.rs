//! One task: simulating it, and setting the theory beside that.

use super::row::TaskRow;
use crate::error::Result;
use crate::exact;
use crate::exact::theory::{NoTheory, Theory};
use crate::model::task::Task;
use crate::model::units::Share;
use crate::progress::Progress;
use crate::scenario::grid::Row;
use crate::sim::tasks;
use crate::study::simulation::Simulation;
use crate::study::success::{Percentiles, Success};
use crate::study::sweep::case::RequestCase;

/// A task, and the request that each of its steps is.
#[derive(Debug, Clone, PartialEq)]
pub struct TaskCase {
    pub request: RequestCase,
    pub task: Task,
}

pub struct MeasuredTask {
    pub row: TaskRow,
    /// After so many steps, the number of tasks that are still right.
    pub survivors: Vec<(u32, u64)>,
}

impl TaskCase {
    pub fn new(row: Row) -> Result<Self> {
        let request = RequestCase::new(row)?;
        let task = row.task_for(&request.policy)?;
        Ok(Self { request, task })
    }

    pub fn theory(&self) -> Result<Theory, NoTheory> {
        let RequestCase { policy, service } = &self.request;
        let exact = exact::task::success(policy, service, &self.task);
        exact.map(Theory::closed_form).ok_or(NoTheory::Task)
    }

    pub fn measure(&self, simulation: Simulation, progress: &Progress) -> MeasuredTask {
        let RequestCase { policy, service } = &self.request;
        let tally = tasks::simulate(policy, service, &self.task, simulation.watched(progress));

        let trials = simulation.trials;
        let row = TaskRow {
            success: Success::new(tally.done, self.theory(), simulation),
            handoff_rate: Share::of(trials - tally.done - tally.wrong, trials),
            wrong_rate: Share::of(tally.wrong, trials),
            mean_calls: tally.calls as f64 / trials as f64,
            mean_kicks: tally.kicks as f64 / trials as f64,
            mean_time: tally.time / trials as f64,
            times: Percentiles::of(&tally.times),
            call_limit_rate: Some(Share::of(tally.at_call_limit, trials)),
        };
        MeasuredTask {
            row,
            survivors: tally.survivors(trials),
        }
    }
}
