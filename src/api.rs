//! The typed ways in that cross layers: from a scenario or a preset to the model's values, and from
//! those to a row of results.

use crate::error::{Error, ErrorKind, Result};
use crate::exact::theory::Solvers;
use crate::model::builder::PolicyBuilder;
use crate::model::policy::Policy;
use crate::model::service::Service;
use crate::model::task::Task;
use crate::progress::Progress;
use crate::scenario::Scenario;
use crate::scenario::grid::Grid;
use crate::scenario::keys::policy::PRESET;
use crate::scenario::keys::service::{BAD_OUTPUT_RATE, FAILURE_RATE, FALSE_SUCCESS_RATE};
use crate::scenario::uses::Uses;
use crate::study::simulation::Simulation;
use crate::study::sweep::RequestRow;
use crate::study::sweep::case::RequestCase;
use crate::study::task::case::TaskCase;
use crate::study::task::{self, TaskRow};

/// `task` takes every key of a policy, a service and a task. Only a service needs a failure rate.
static CLIENT_SIDE: Uses = Uses {
    defaults: &[(&FAILURE_RATE.any, "0")],
    ..task::USES
};

impl Policy {
    /// A builder that starts from a library's defaults. `retrylab presets` lists the names.
    ///
    /// ```
    /// use retrylab::{Policy, Seconds};
    ///
    /// let policy = Policy::preset("openai")?.attempts(4).build()?;
    /// assert_eq!(policy.worst_case().wait, Seconds(3.5));
    /// # Ok::<(), retrylab::Error>(())
    /// ```
    pub fn preset(name: &str) -> Result<PolicyBuilder> {
        let grid = Scenario::new()
            .with(PRESET.name, name)
            .single_row(&CLIENT_SIDE)?;
        Ok(grid.first().policy_builder())
    }
}

impl Scenario {
    /// Its `[policy]`. No key may be a list.
    pub fn policy(&self) -> Result<Policy> {
        self.single_row(&CLIENT_SIDE)?.first().policy()
    }

    /// Its `[service]`. No key may be a list.
    pub fn service(&self) -> Result<Service> {
        self.single_row(&task::USES)?.first().service()
    }

    /// Its `[task]`, with its `[fallback]`. No key may be a list.
    pub fn task(&self) -> Result<Task> {
        let grid = self.single_row(&CLIENT_SIDE)?;
        grid.first().task_for(&grid.first().policy()?)
    }

    fn single_row(&self, uses: &'static Uses) -> Result<Grid> {
        let grid = self.grid(uses)?;
        if let Some(list) = grid.lists().next() {
            let name = list.slot.name();
            let problem = format!("{name} has {} values; give it one", list.values.len());
            return Err(Error::new(problem).about(name));
        }
        Ok(grid)
    }
}

impl Simulation {
    /// What becomes of single requests: the row that `retrylab sweep` gives.
    pub fn requests(self, policy: &Policy, service: &Service) -> Result<RequestRow> {
        if service.can_answer_wrongly() {
            let key = if service.bad_output_rate.is_some() {
                BAD_OUTPUT_RATE.name
            } else {
                FALSE_SUCCESS_RATE.name
            };
            let problem = "a request cannot tell a wrong answer from a right one; simulate a task";
            return Err(Error::new(problem)
                .of_kind(ErrorKind::Unsupported)
                .at(key)
                .about(key));
        }

        let case = self.checked_case(policy, service)?;
        Ok(case
            .measure(self, &Solvers::keeping(0), &Progress::default())
            .0)
    }

    /// What becomes of long jobs: the row that `retrylab task` gives.
    pub fn tasks(self, policy: &Policy, service: &Service, task: &Task) -> Result<TaskRow> {
        let request = self.checked_case(policy, service)?;
        if let Some(fallback) = &task.fallback {
            fallback.check_against(policy)?;
        }

        let case = TaskCase {
            request,
            task: task.clone(),
        };
        Ok(case.measure(self, &Progress::default()).row)
    }

    fn checked_case(self, policy: &Policy, service: &Service) -> Result<RequestCase> {
        self.check()?;
        service.check_against(policy)?;
        Ok(RequestCase {
            policy: policy.clone(),
            service: service.clone(),
        })
    }
}
