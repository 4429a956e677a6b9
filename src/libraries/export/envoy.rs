//! The `route` of an Envoy route.

use super::nearest::{Curve, retries, with_rule};
use super::syntax::{line_if, proto_duration};
use super::{Library, Written};
use crate::error::Result;
use crate::model::backoff::CapOrder;
use crate::model::deadline::DeadlineRule;
use crate::model::hints::{Hints, LongHint};
use crate::model::policy::Policy;

const DEFAULT_LONGEST_HINT: f64 = 300.0;

pub static LIBRARY: Library = Library {
    name: "envoy",
    search: &[
        ("backoff", "exponential"),
        ("factor", "2"),
        ("jitter", "full"),
        ("deadline_rule", "interrupt"),
        ("respect_retry_after", "false"),
    ],
    version: "Envoy (API v3)",
    language: "yaml",
    file_name: "route.yaml",
    waits: "Envoy always doubles, with full jitter, in whole milliseconds.",
    write,
};

fn write(wanted: &Policy) -> Result<Written> {
    let curve = Curve::of(wanted)
        .with_band(0.0, 1.0)
        .doubling()
        .in_milliseconds()
        .capped(wanted);
    let longest = if wanted.hints.longest.is_finite() {
        wanted.hints.longest
    } else {
        DEFAULT_LONGEST_HINT
    };
    let policy = Policy {
        backoff: curve.backoff(CapOrder::BeforeJitter),
        hints: Hints {
            replace_wait: true,
            longest,
            long_hint: LongHint::Ignore,
            ..wanted.hints
        },
        ..with_rule(wanted.clone(), DeadlineRule::Interrupt)
    };
    let all_5xx = (500..600).all(|status| policy.retry_on.contains(status));
    let listed: Vec<_> = policy
        .retry_on
        .iter()
        .filter(|&status| !all_5xx || status < 500)
        .collect();
    let conditions = if all_5xx {
        "5xx"
    } else {
        "connect-failure,reset,refused-stream"
    };
    let timeout = match policy.deadline.is_set() {
        true => proto_duration(policy.deadline.limit),
        false => "0s  # no deadline; left out, it would be 15s".into(),
    };
    let hints = format!(
        "    rate_limited_retry_back_off:\n      reset_headers:\n        - name: Retry-After\n          \
         format: SECONDS\n      max_interval: {}",
        proto_duration(longest)
    );
    let code = [
        format!("route:\n  timeout: {timeout}\n  retry_policy:\n"),
        format!(
            "    retry_on: {conditions}{}\n",
            if listed.is_empty() {
                ""
            } else {
                ",retriable-status-codes"
            }
        ),
        line_if(
            !listed.is_empty(),
            format!("    retriable_status_codes: {listed:?}"),
        ),
        format!(
            "    num_retries: {}  # the first attempt does not count\n",
            retries(&policy)
        ),
        line_if(
            policy.timeout.is_finite(),
            format!("    per_try_timeout: {}", proto_duration(policy.timeout)),
        ),
        format!(
            "    retry_back_off:\n      base_interval: {}\n",
            proto_duration(curve.base)
        ),
        format!("      max_interval: {}\n", proto_duration(curve.cap)),
        line_if(policy.hints.respected, hints),
    ]
    .concat();
    let mut cautions = vec![
        "A cluster allows 3 retries at a time, unless its circuit breakers say otherwise.".into(),
    ];
    let jittered_hints =
        "Envoy lengthens a Retry-After by up to 50%, and does not read one that is a date.";
    cautions.extend(policy.hints.respected.then(|| jittered_hints.into()));
    Ok(Written {
        policy,
        code,
        cautions,
    })
}
