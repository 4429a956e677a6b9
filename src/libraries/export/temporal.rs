//! A Temporal `RetryPolicy` for an activity, in the Python SDK.

use super::curve::Curve;
use super::library::{Configuration, Library};
use super::nearest::{EVERY_ERROR, basic, deadline_with};
use super::syntax::{Code, in_seconds, number};
use crate::error::Result;
use crate::model::backoff::CapOrder;
use crate::model::deadline::DeadlineRule;
use crate::model::policy::Policy;
use crate::model::units::Seconds;

pub static LIBRARY: Library = Library {
    name: "temporal",
    search: &[
        ("backoff", "exponential"),
        ("jitter", "none"),
        ("retry_on", "4xx,5xx"),
        ("respect_retry_after", "false"),
    ],
    version: "Temporal server 1.31.0",
    language: "python",
    file_name: "policy.py",
    waits: "Temporal's waits are exponential, above 0 and without jitter.",
    write,
};

fn write(wanted: &Policy) -> Result<Configuration> {
    // An interval of 0 would mean the default of 1s.
    let curve = Curve::of(wanted)
        .without_jitter()
        .in_whole_milliseconds()
        .capped(wanted);
    let policy = Policy {
        deadline: deadline_with(DeadlineRule::Strict, wanted),
        retry_on: EVERY_ERROR,
        ..basic(wanted, curve.backoff(CapOrder::BeforeJitter))
    };

    let timeouts = if policy.timeout.is_finite() || policy.deadline.is_set() {
        "Pass the timeouts below to execute_activity as well."
    } else {
        "Temporal demands a timeout for every activity; \
         add --timeout or --deadline to have it written."
    };
    let refusals = "To stop at a refusal, raise ApplicationError(non_retryable=True).";
    let cautions = vec![timeouts.into(), refusals.into()];
    Ok(Configuration {
        code: code(&policy, curve),
        policy,
        cautions,
    })
}

fn code(policy: &Policy, curve: Curve) -> String {
    let attempts = policy.attempts.unwrap_or(0);
    let mut code = Code::default();
    code.line("from datetime import timedelta\n");
    code.line("from temporalio.common import RetryPolicy\n");

    code.line("# Use as workflow.execute_activity(activity, retry_policy=policy, ...).");
    code.line("policy = RetryPolicy(");
    code.line(format!("    initial_interval={},", interval(curve.base)));
    code.line(format!("    backoff_coefficient={},", number(curve.factor)));
    code.line(format!("    maximum_interval={},", interval(curve.cap)));
    code.line(format!(
        "    maximum_attempts={attempts},  # the first included; 0 is unlimited"
    ));
    code.line(")");

    if policy.timeout.is_finite() {
        code.line(format!(
            "start_to_close_timeout = {}",
            interval(policy.timeout)
        ));
    }
    if policy.deadline.is_set() {
        code.line(format!(
            "schedule_to_close_timeout = {}",
            interval(policy.deadline.limit)
        ));
    }
    code.finish()
}

fn interval(time: Seconds) -> String {
    format!("timedelta(seconds={})", in_seconds(time))
}
