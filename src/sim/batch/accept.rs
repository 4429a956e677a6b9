//! Which scenarios this fast path takes.

use super::state::{BLOCKED, FAILED};
use crate::model::policy::{Failure, Policy};
use crate::model::service::{Hint, Service};
use crate::model::task::Task;
use crate::model::units::Share;

/// A service that a batch can simulate under some policy. A trial has no room for a status, so
/// each kind of reply is boiled down to what the policy does about it.
#[derive(Debug, Clone, Copy)]
pub struct Accepted<'a> {
    pub service: &'a Service,
    /// The share of the answered failures that the policy does not retry.
    pub not_retried: Share,
    /// With its share of all the failures, connection errors included.
    pub hint: Option<Hint>,
    /// The outcomes of a refusal and of a timeout: [`FAILED`] if they are retried.
    pub after_refusal: u8,
    pub after_timeout: u8,
}

/// `None` where a trial would have to remember the status of a failure, or follow a second
/// timeline.
pub fn accept<'a>(
    policy: &Policy,
    service: &'a Service,
    task: Option<&Task>,
) -> Option<Accepted<'a>> {
    // Every field is named, so that a new one does not compile until it is handled or declined.
    let Policy {
        retry_on_timeout,
        // Asked about each failure below.
        retry_on: _,
        retry_on_hint: _,
        // In `request`.
        attempts: _,
        // In `call`.
        timeout: _,
        idempotent: _,
        // In `wait`.
        backoff: _,
        deadline: _,
        hints: _,
    } = policy;
    let Service {
        hint,
        slow_calls,
        // These make the failures below.
        failure_statuses: _,
        // In `endpoint`.
        outages: _,
        // In `request`.
        permanent_rate: _,
        // In `call`.
        failure_rate: _,
        outage_failure_rate: _,
        busy: _,
        latency: _,
        failure_latency: _,
        hang_share: _,
        lost_reply_share: _,
        // In `task`.
        bad_output_rate: _,
        false_success_rate: _,
        // Only the event engine is given a service that has it.
        load: _,
    } = service;
    let has_kicks = task.is_some_and(|task| {
        // All in `task`.
        let Task {
            watchdog,
            steps: _,
            step_time: _,
            reasks: _,
            verify: _,
            fallback: _,
            start_time: _,
        } = task;
        watchdog.kicks > 0
    });

    let share_of = |is_meant: &dyn Fn(Failure) -> bool| {
        let meant = service.failures().filter(|&(failure, _)| is_meant(failure));
        Share(meant.fold(0.0, |sum, (_, share)| sum + share.0))
    };
    let not_retried = share_of(&|failure| !policy.retries(failure));
    let hinted = share_of(&|failure| failure.hint.is_some());
    let retried_refusals =
        share_of(&|failure| policy.retries(failure) && failure.status.is_refusal());

    // An early call gets the status that came with the hint, and a watchdog asks for the last one.
    let needs_the_status =
        (hinted.is_some() && not_retried.is_some()) || (has_kicks && retried_refusals.is_some());
    let outcome = |is_retried| if is_retried { FAILED } else { BLOCKED };
    let has_slow_spells = slow_calls
        .as_ref()
        .is_some_and(|slow| slow.spells.is_some());
    (!needs_the_status && !has_slow_spells).then(|| Accepted {
        service,
        not_retried,
        hint: hint.filter(|_| hinted.is_some()).map(|hint| Hint {
            share: hinted,
            ..hint
        }),
        after_refusal: outcome(policy.retries(Failure::REFUSAL)),
        after_timeout: outcome(*retry_on_timeout),
    })
}
