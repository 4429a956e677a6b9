//! A Temporal `RetryPolicy` for an activity, in the Python SDK.

use super::nearest::{Curve, every_error, with_rule, without_hints};
use super::syntax::{line_if, number};
use super::{Library, Written};
use crate::error::Result;
use crate::model::backoff::CapOrder;
use crate::model::deadline::DeadlineRule;
use crate::model::policy::Policy;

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

fn write(wanted: &Policy) -> Result<Written> {
    // An interval of 0 would mean the default of 1s.
    let curve = Curve::of(wanted)
        .with_band(1.0, 1.0)
        .in_milliseconds()
        .capped(wanted);
    let policy = with_rule(
        without_hints(wanted, curve.backoff(CapOrder::BeforeJitter)),
        DeadlineRule::Strict,
    );
    let policy = Policy {
        retry_on: every_error(),
        ..policy
    };
    let interval = |seconds| format!("timedelta(seconds={})", number(seconds));
    let timeout = |name, seconds: f64| {
        line_if(
            seconds.is_finite(),
            format!("{name}_timeout = {}", interval(seconds)),
        )
    };
    let code = [
        "from datetime import timedelta\n\nfrom temporalio.common import RetryPolicy\n\n".into(),
        "# Use as workflow.execute_activity(activity, retry_policy=policy, ...).\npolicy = RetryPolicy(\n".into(),
        format!("    initial_interval={},\n    backoff_coefficient={},\n", interval(curve.base), number(curve.factor)),
        format!("    maximum_interval={},\n", interval(curve.cap)),
        format!("    maximum_attempts={},  # the first included; 0 is unlimited\n)\n", policy.attempts.unwrap_or(0)),
        timeout("start_to_close", policy.timeout),
        timeout("schedule_to_close", policy.deadline.limit),
    ]
    .concat();
    let timeouts = match policy.timeout.min(policy.deadline.limit).is_finite() {
        true => "Pass the timeouts below to execute_activity as well.",
        false => {
            "Temporal demands a timeout for every activity; add --timeout or --deadline to have it written."
        }
    };
    let refusals = "To stop at a refusal, raise ApplicationError(non_retryable=True).";
    Ok(Written {
        policy,
        code,
        cautions: vec![timeouts.into(), refusals.into()],
    })
}
