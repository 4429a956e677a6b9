//! A gRPC service config, as gRFC A6 defines it.

use super::nearest::{Curve, with_rule};
use super::syntax::proto_duration;
use super::{Library, Written};
use crate::error::Result;
use crate::model::backoff::CapOrder;
use crate::model::deadline::DeadlineRule;
use crate::model::hints::Hints;
use crate::model::policy::Policy;
use serde_json::json;

const MOST_ATTEMPTS: u32 = 5;
const UNAVAILABLE: u16 = 503;

/// The status that `google.rpc.Code` gives each code that a retry may cure, or that a policy may name.
const CODES: [(u16, &str); 10] = [
    (400, "INVALID_ARGUMENT"),
    (401, "UNAUTHENTICATED"),
    (403, "PERMISSION_DENIED"),
    (404, "NOT_FOUND"),
    (409, "ABORTED"),
    (429, "RESOURCE_EXHAUSTED"),
    (500, "INTERNAL"),
    (500, "UNKNOWN"),
    (UNAVAILABLE, "UNAVAILABLE"),
    (504, "DEADLINE_EXCEEDED"),
];

pub static LIBRARY: Library = Library {
    name: "grpc",
    search: &[
        ("attempts_limit", "5"),
        ("backoff", "exponential"),
        ("jitter", "20%"),
        ("deadline_rule", "interrupt"),
        ("retry_after_rule", "replace"),
    ],
    version: "gRPC (gRFC A6 of 2024-08-23)",
    language: "json",
    file_name: "service_config.json",
    waits: "gRPC's waits are exponential, with jitter of 20% either way after the cap.",
    write,
};

fn write(wanted: &Policy) -> Result<Written> {
    let attempts = wanted.last_attempt().min(MOST_ATTEMPTS);
    let limited = Policy {
        attempts: Some(attempts),
        ..wanted.clone()
    };
    let curve = Curve::of(&limited).with_band(0.8, 1.2);
    let curve = if curve.base > 0.0 {
        curve
    } else {
        curve.in_milliseconds()
    }
    .capped(&limited);
    let policy = Policy {
        backoff: curve.backoff(CapOrder::BeforeJitter),
        timeout: f64::INFINITY,
        // A lost connection is UNAVAILABLE too.
        retry_on: wanted
            .retry_on
            .iter()
            .chain([UNAVAILABLE])
            .map(|status| status..=status)
            .collect(),
        hints: Hints {
            respected: true,
            replace_wait: true,
            longest: f64::INFINITY,
            ..wanted.hints
        },
        ..with_rule(limited, DeadlineRule::Interrupt)
    };
    let codes: Vec<_> = CODES
        .iter()
        .filter(|code| policy.retry_on.contains(code.0))
        .map(|code| code.1)
        .collect();
    let mut method = json!({ "name": [{}] });
    if policy.deadline.is_set() {
        method["timeout"] = proto_duration(policy.deadline.limit).into();
    }
    // gRPC refuses a retry policy of one attempt.
    if attempts > 1 {
        method["retryPolicy"] = json!({
            "maxAttempts": attempts,
            "initialBackoff": proto_duration(curve.base),
            "maxBackoff": proto_duration(curve.cap),
            "backoffMultiplier": curve.factor,
            "retryableStatusCodes": codes,
        });
    }
    let mut cautions = vec![
        "gRPC has codes in place of statuses: check retryableStatusCodes. The empty name means every method.".into(),
        "Its Retry-After is grpc-retry-pushback-ms, after which the waits start over.".into(),
    ];
    cautions.extend(
        (attempts < wanted.last_attempt()).then(|| "gRPC allows at most 5 attempts.".into()),
    );
    Ok(Written {
        code: format!("{:#}\n", json!({ "methodConfig": [method] })),
        policy,
        cautions,
    })
}
