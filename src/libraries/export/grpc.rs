//! A gRPC service config, as gRFC A6 defines it.

use super::curve::Curve;
use super::library::{Configuration, Library};
use super::nearest::{basic, deadline_with};
use super::syntax::proto_duration;
use crate::error::Result;
use crate::model::backoff::CapOrder;
use crate::model::deadline::DeadlineRule;
use crate::model::hints::{HintRule, Hints};
use crate::model::policy::Policy;
use crate::model::units::Seconds;
use serde_json::json;

const MOST_ATTEMPTS: u32 = 5;
const UNAVAILABLE: u16 = 503;

/// The status that `google.rpc.Code` gives each code that a retry may cure, or that a policy may
/// name.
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

fn write(wanted: &Policy) -> Result<Configuration> {
    let limited = Policy {
        attempts: Some(wanted.last_attempt().min(MOST_ATTEMPTS)),
        ..wanted.clone()
    };
    let curve = curve(&limited);
    let policy = Policy {
        // No single attempt times out, so either setting holds.
        timeout: Seconds::INFINITE,
        retry_on_timeout: wanted.retry_on_timeout,
        deadline: deadline_with(DeadlineRule::Interrupt, wanted),
        // A lost connection is UNAVAILABLE too.
        retry_on: wanted.retry_on.clone().with(UNAVAILABLE..=UNAVAILABLE),
        hints: Hints {
            respected: true,
            rule: HintRule::Replace,
            longest: Seconds::INFINITE,
            ..wanted.hints
        },
        ..basic(&limited, curve.backoff(CapOrder::BeforeJitter))
    };

    let mut cautions = vec![
        "gRPC has codes in place of statuses: check retryableStatusCodes. \
         The empty name means every method."
            .into(),
        "Its Retry-After is grpc-retry-pushback-ms, after which the waits start over.".into(),
    ];
    if wanted.last_attempt() > MOST_ATTEMPTS {
        cautions.push("gRPC allows at most 5 attempts.".into());
    }
    Ok(Configuration {
        code: code(&policy, curve),
        policy,
        cautions,
    })
}

fn curve(wanted: &Policy) -> Curve {
    let mut curve = Curve::of(wanted).with_band(0.8, 1.2);
    // gRPC refuses a wait of 0.
    if !curve.ever_waits() {
        curve = curve.in_whole_milliseconds();
    }
    curve.capped(wanted)
}

fn code(policy: &Policy, curve: Curve) -> String {
    let mut method = json!({ "name": [{}] });
    if policy.deadline.is_set() {
        method["timeout"] = proto_duration(policy.deadline.limit).into();
    }

    // gRPC refuses a retry policy of one attempt.
    if policy.last_attempt() > 1 {
        let retried = CODES
            .iter()
            .filter(|(status, _)| policy.retry_on.contains(*status));
        method["retryPolicy"] = json!({
            "maxAttempts": policy.last_attempt(),
            "initialBackoff": proto_duration(curve.base),
            "maxBackoff": proto_duration(curve.cap),
            "backoffMultiplier": curve.factor,
            "retryableStatusCodes": Vec::from_iter(retried.map(|(_, name)| name)),
        });
    }
    format!("{:#}\n", json!({ "methodConfig": [method] }))
}
