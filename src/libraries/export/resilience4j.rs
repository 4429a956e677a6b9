//! A resilience4j retry, as Spring Boot properties.

use super::nearest::{
    Curve, ENDLESS, every_error, timeout_left_to_caller, without_deadline, without_hints,
};
use super::syntax::{line_if, number};
use super::{Library, Written};
use crate::error::Result;
use crate::model::backoff::CapOrder;
use crate::model::policy::Policy;

/// `randomizedWaitFactor` must stay below 1.
const WIDEST_JITTER: f64 = 0.99;

pub static LIBRARY: Library = Library {
    name: "resilience4j",
    search: &[
        ("backoff", "exponential"),
        ("jitter", "50%"),
        ("max_delay_applies", "after-jitter"),
        ("retry_on", "4xx,5xx"),
        ("respect_retry_after", "false"),
    ],
    version: "resilience4j 2.4.0",
    language: "yaml",
    file_name: "application.yaml",
    waits: "resilience4j's waits are exponential, with jitter of under 100% either way, and then the cap.",
    write,
};

fn write(wanted: &Policy) -> Result<Written> {
    let plain = Curve::of(wanted);
    let centred = plain.centred();
    let spread = (centred.high - 1.0).min(WIDEST_JITTER);
    let cap = plain.longest_wait(wanted);
    // Only an exponential wait takes a cap, and it needs a base of a millisecond.
    let is_exponential = plain.base > 0.0 && (plain.factor > 1.0 || cap < plain.base * plain.high);
    let curve = match plain.base {
        0.0 => plain.with_band(1.0, 1.0),
        _ => Curve {
            cap: if is_exponential { cap } else { f64::INFINITY },
            ..centred
        }
        .with_band(1.0 - spread, 1.0 + spread)
        .in_milliseconds(),
    };
    let policy = without_hints(wanted, curve.backoff(CapOrder::AfterJitter));
    let policy = without_deadline(Policy {
        retry_on: every_error(),
        ..policy
    });
    let property =
        |applies, name: &str, value: String| line_if(applies, format!("      {name}: {value}"));
    let milliseconds = |seconds: f64| format!("{}ms", (seconds * 1e3).round());
    let code = [
        "resilience4j.retry:\n  instances:\n    policy:\n".into(),
        property(
            true,
            "maxAttempts",
            format!(
                "{}  # the first included",
                policy.attempts.unwrap_or(ENDLESS)
            ),
        ),
        property(true, "waitDuration", milliseconds(curve.base)),
        property(is_exponential, "enableExponentialBackoff", "true".into()),
        property(
            is_exponential,
            "exponentialBackoffMultiplier",
            number(curve.factor),
        ),
        property(
            is_exponential && curve.cap.is_finite(),
            "exponentialMaxWaitDuration",
            milliseconds(curve.cap),
        ),
        property(curve.is_jittered(), "enableRandomizedWait", "true".into()),
        property(curve.is_jittered(), "randomizedWaitFactor", number(spread)),
    ]
    .concat();
    let mut cautions = Vec::from_iter(timeout_left_to_caller(&policy));
    cautions
        .push("Every exception is retried, unless retryExceptionPredicate or ignoreExceptions says otherwise.".into());
    cautions.extend(
        (curve.factor.fract() > 0.0)
            .then(|| "Each wait is cut to whole milliseconds before it grows.".into()),
    );
    Ok(Written {
        policy,
        code,
        cautions,
    })
}
