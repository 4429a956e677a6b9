//! What becomes of a policy in the library that it is to be exported to.

use crate::libraries::export::{Library, export};
use crate::model::policy::Policy;
use crate::model::units::Seconds;

/// With the timeout and the deadline that the library will really have, and the attempts that stand
/// in for a deadline which it lacks. A policy that differs in anything else is not searched.
pub fn as_exported(library: Option<&Library>, wanted: Policy) -> Policy {
    match library.and_then(|library| export(library, &wanted).ok()) {
        Some(export) => Policy {
            attempts: export.policy.attempts,
            timeout: export.policy.timeout,
            deadline: export.policy.deadline,
            ..wanted
        },
        None => wanted,
    }
}

/// How the library would differ from the policy, in more than a deadline or a timeout. Those two
/// are judged as the library has them.
pub fn first_difference(library: &Library, mut policy: Policy) -> Option<String> {
    let difference_from = |policy: &Policy| match export(library, policy) {
        Ok(export) => export.differences.into_iter().next(),
        Err(error) => Some(error.to_string()),
    };

    let difference = difference_from(&policy)?;
    policy.deadline = policy.deadline.lifted();
    difference_from(&policy)?;
    policy.timeout = Seconds::INFINITE;
    difference_from(&policy)?;
    Some(difference)
}
