//! Steps from a policy to the nearest that a library can run.

use super::syntax::in_seconds;
use crate::model::backoff::{Backoff, Wait};
use crate::model::deadline::{Deadline, DeadlineRule};
use crate::model::hints::Hints;
use crate::model::policy::Policy;
use crate::model::ranges::MOST_ATTEMPTS;
use crate::model::request::Request;
use crate::model::status::Statuses;
use crate::model::units::Seconds;

/// Stands for "unlimited" where a library needs a count.
pub const ENDLESS: u32 = i32::MAX as u32;

/// What a library that knows nothing of HTTP retries.
pub const EVERY_ERROR: Statuses = Statuses::NONE.with(400..=599);

/// Where every library starts: with its own backoff, and without what few of them can do. It
/// ignores hints and retries timeouts. A library that can do better says so.
pub fn basic(wanted: &Policy, backoff: Backoff) -> Policy {
    Policy {
        attempts: wanted.attempts,
        backoff,
        timeout: wanted.timeout,
        retry_on_timeout: true,
        deadline: wanted.deadline,
        retry_on: wanted.retry_on.clone(),
        retry_on_hint: Statuses::NONE,
        hints: Hints {
            respected: false,
            ..wanted.hints
        },
        idempotent: wanted.idempotent,
    }
}

/// The policy's deadline, as a library with this rule keeps it.
pub fn deadline_with(rule: DeadlineRule, wanted: &Policy) -> Deadline {
    Deadline {
        rule,
        ..wanted.deadline
    }
}

/// For a library with no deadline: only the attempts that start within it even after the longest
/// waits.
pub fn without_deadline(policy: Policy) -> Policy {
    let fitting = attempts_made(&policy, Wait::greatest);
    let attempts = if fitting < MOST_ATTEMPTS {
        Some(fitting)
    } else {
        policy.attempts
    };
    Policy {
        attempts,
        deadline: policy.deadline.lifted(),
        ..policy
    }
}

/// The most waits that the policy can draw, with one that its deadline refuses.
pub fn waits_drawn(policy: &Policy) -> u32 {
    attempts_made(policy, Wait::least).min(policy.last_attempt() - 1)
}

/// By a request whose calls all fail at once.
fn attempts_made(policy: &Policy, pick: fn(Wait) -> Seconds) -> u32 {
    // This spares a search the walk through every unlimited policy.
    if !policy.deadline.is_set() {
        return policy.last_attempt();
    }
    Request::always_failing(policy, Seconds::ZERO, pick).count() as u32
}

/// The count of retries, for a library that cannot say "unlimited".
pub fn retries(policy: &Policy) -> u32 {
    policy.attempts.map_or(ENDLESS, |attempts| attempts - 1)
}

/// A limit, or the library's own where the policy sets none.
pub fn limit_or(limit: Seconds, default: Seconds) -> Seconds {
    if limit.is_finite() { limit } else { default }
}

/// The caution for a library that only waits between calls, and cannot end one.
pub fn timeout_left_to_caller(policy: &Policy) -> Option<String> {
    let seconds = in_seconds(policy.timeout);
    policy.timeout.is_finite().then(|| {
        format!("This cannot end a call: give each call its timeout of {seconds}s yourself.")
    })
}
