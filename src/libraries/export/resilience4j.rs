//! A resilience4j retry, as Spring Boot properties.

use super::curve::Curve;
use super::library::{Configuration, Library};
use super::nearest::{ENDLESS, EVERY_ERROR, basic, timeout_left_to_caller, without_deadline};
use super::syntax::{Code, number};
use crate::error::Result;
use crate::model::backoff::CapOrder;
use crate::model::policy::Policy;
use crate::model::units::Seconds;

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
    waits: "resilience4j's waits are exponential, with jitter of under 100% either way, and then \
            the cap.",
    write,
};

/// Waits as resilience4j's properties give them.
struct Intervals {
    curve: Curve,
    is_exponential: bool,
    /// How far jitter goes either way, as a share of the wait.
    spread: f64,
}

fn write(wanted: &Policy) -> Result<Configuration> {
    let intervals = intervals(wanted);
    let policy = without_deadline(Policy {
        retry_on: EVERY_ERROR,
        ..basic(wanted, intervals.curve.backoff(CapOrder::AfterJitter))
    });

    let mut cautions = Vec::from_iter(timeout_left_to_caller(&policy));
    cautions.push(
        "Every exception is retried, unless retryExceptionPredicate or ignoreExceptions says \
         otherwise."
            .into(),
    );
    if intervals.curve.factor.fract() > 0.0 {
        cautions.push("Each wait is cut to whole milliseconds before it grows.".into());
    }
    Ok(Configuration {
        code: code(&policy, &intervals),
        policy,
        cautions,
    })
}

fn intervals(wanted: &Policy) -> Intervals {
    let plain = Curve::of(wanted);
    if !plain.ever_waits() {
        return Intervals {
            curve: plain.without_jitter(),
            is_exponential: false,
            spread: 0.0,
        };
    }

    // Only an exponential wait takes a cap, and it needs a base of a millisecond.
    let longest = plain.longest_wait(wanted);
    let is_exponential = plain.factor > 1.0 || longest < plain.base * plain.high;
    let cap = if is_exponential {
        longest
    } else {
        Seconds::INFINITE
    };

    let centred = Curve {
        cap,
        ..plain.centred()
    };
    let spread = (centred.high - 1.0).min(WIDEST_JITTER);
    let curve = centred
        .with_band(1.0 - spread, 1.0 + spread)
        .in_whole_milliseconds();
    Intervals {
        curve,
        is_exponential,
        spread,
    }
}

fn code(policy: &Policy, intervals: &Intervals) -> String {
    let curve = intervals.curve;
    let attempts = policy.attempts.unwrap_or(ENDLESS);

    let mut code = Code::default();
    code.line("resilience4j.retry:\n  instances:\n    policy:");
    let mut property = |name: &str, value: &str| code.line(format!("      {name}: {value}"));

    property("maxAttempts", &format!("{attempts}  # the first included"));
    property("waitDuration", &duration(curve.base));
    if intervals.is_exponential {
        property("enableExponentialBackoff", "true");
        property("exponentialBackoffMultiplier", &number(curve.factor));
        if curve.cap.is_finite() {
            property("exponentialMaxWaitDuration", &duration(curve.cap));
        }
    }
    if curve.is_jittered() {
        property("enableRandomizedWait", "true");
        property("randomizedWaitFactor", &number(intervals.spread));
    }
    code.finish()
}

fn duration(time: Seconds) -> String {
    format!("{}ms", (time.0 * 1e3).round())
}
