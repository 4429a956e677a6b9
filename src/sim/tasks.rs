//! Simulating long jobs, on the fastest path that accepts them.

use super::batch::BatchTasks;
use super::reference::ReferenceTasks;
use super::tally::TaskTally;
use super::trials::Trials;
use crate::model::policy::Policy;
use crate::model::service::Service;
use crate::model::task::Task;
use crate::model::units::Share;

pub fn simulate(policy: &Policy, service: &Service, task: &Task, trials: Trials) -> TaskTally {
    // Writes are not counted here, so lost replies must not even use up random draws.
    let losing_none = |service: &Service| Service {
        lost_reply_share: Share::NONE,
        ..service.clone()
    };
    let service = &losing_none(service);
    let task = &Task {
        fallback: task.fallback.as_ref().map(losing_none),
        ..task.clone()
    };

    match BatchTasks::accepting(policy, service, task) {
        Some(kernel) if trials.may_take_fast_paths => trials.run(&kernel),
        _ => trials.run(&ReferenceTasks {
            policy,
            service,
            task,
        }),
    }
}
