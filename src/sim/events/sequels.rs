//! Where a request's next step depends on nothing but its attempts and its last reply, [`Request`] is
//! asked about each of them once. The fast paths look the answers up.

use super::ledger::Outcome;
use crate::model::backoff::Wait;
use crate::model::fleet::Fleet;
use crate::model::policy::{Failure, Policy};
use crate::model::request::{Decision, Reply, Request};
use crate::model::status::Status;
use crate::model::units::Seconds;

const MOST_ATTEMPTS: u32 = 1000;

/// What follows a call, in a form that takes no branch to apply.
#[derive(Debug, Clone, Copy)]
pub struct Sequel {
    /// Nothing, if the request ends.
    pub wait: Wait,
    /// Those that the request has then made; 0 if it ends.
    pub attempts: u32,
    /// Unfinished, if it goes on.
    pub outcome: Outcome,
}

pub const SUCCESS: Sequel = Sequel {
    wait: Wait {
        low: Seconds::ZERO,
        span: Seconds::ZERO,
        cap: Seconds::ZERO,
    },
    attempts: 0,
    outcome: Outcome::Success,
};

/// What follows each way in which one attempt can fail.
#[derive(Debug, Clone, Copy)]
pub struct Sequels {
    pub over_limit: Sequel,
    pub unavailable: Sequel,
    /// With the service's own status.
    pub failed: Sequel,
    pub timed_out: Sequel,
}

/// For each attempt of a fleet with one tier, whose service gives no hints; `None` if more counts.
pub fn table(fleet: &Fleet) -> Option<Vec<Sequels>> {
    let policy = fleet.innermost();
    let status = fleet.front().service.failure_statuses.sole()?;
    if fleet.has_defences() || !is_memoryless(policy) {
        return None;
    }

    let failed = |status| Reply::Failed(Failure::plain(status));
    let of_attempt = |attempts| Sequels {
        over_limit: sequel(policy, attempts, failed(Status::TOO_MANY_REQUESTS)),
        unavailable: sequel(policy, attempts, failed(Status::UNAVAILABLE)),
        failed: sequel(policy, attempts, failed(status)),
        timed_out: sequel(policy, attempts, Reply::TimedOut),
    };
    Some((1..=policy.last_attempt()).map(of_attempt).collect())
}

fn is_memoryless(policy: &Policy) -> bool {
    // Every field is named, so that a new one does not compile until it is handled or declined.
    let Policy {
        backoff,
        deadline,
        attempts: _,
        timeout: _,
        // The table holds what these decide.
        retry_on_timeout: _,
        retry_on: _,
        // No reply has a hint, and no reply is lost.
        retry_on_hint: _,
        hints: _,
        idempotent: _,
    } = policy;

    let last = policy.last_attempt();
    last <= MOST_ATTEMPTS && !deadline.is_set() && !backoff.follows_previous(last)
}

fn sequel(policy: &Policy, attempts: u32, reply: Reply) -> Sequel {
    let mut request = Request {
        attempts,
        ..Request::default()
    };
    match request.on_reply(policy, reply, |_| Seconds::ZERO) {
        Decision::Retry { .. } => Sequel {
            wait: request.next_wait(policy),
            attempts,
            outcome: Outcome::Unfinished,
        },
        Decision::Stop(stop) => Sequel {
            outcome: stop.ending().into(),
            ..SUCCESS
        },
    }
}
