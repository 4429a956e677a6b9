//! The `route` of an Envoy route.

use super::curve::Curve;
use super::library::{Configuration, Library};
use super::nearest::{basic, deadline_with, limit_or, retries};
use super::syntax::{Code, proto_duration};
use crate::error::Result;
use crate::model::backoff::CapOrder;
use crate::model::deadline::DeadlineRule;
use crate::model::hints::{HintRule, Hints, LongHint};
use crate::model::policy::Policy;
use crate::model::status::Statuses;
use crate::model::units::Seconds;

const DEFAULT_LONGEST_HINT: Seconds = Seconds(300.0);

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

fn write(wanted: &Policy) -> Result<Configuration> {
    let doubling = Curve::of(wanted).with_band(0.0, 1.0).doubling();
    let curve = doubling.in_whole_milliseconds().capped(wanted);
    // Timeouts stay retried: every condition that covers a reset connection covers them too.
    let policy = Policy {
        deadline: deadline_with(DeadlineRule::Interrupt, wanted),
        hints: Hints {
            respected: wanted.hints.respected,
            rule: HintRule::Replace,
            longest: limit_or(wanted.hints.longest, DEFAULT_LONGEST_HINT),
            long_hint: LongHint::Ignore,
        },
        ..basic(wanted, curve.backoff(CapOrder::BeforeJitter))
    };

    let mut cautions = vec![
        "A cluster allows 3 retries at a time, unless its circuit breakers say otherwise.".into(),
    ];
    if policy.hints.respected {
        cautions.push(
            "Envoy lengthens a Retry-After by up to 50%, and does not read one that is a date."
                .into(),
        );
    }
    Ok(Configuration {
        code: code(&policy),
        policy,
        cautions,
    })
}

fn code(policy: &Policy) -> String {
    let mut code = Code::default();
    code.line("route:");
    if policy.deadline.is_set() {
        code.line(format!(
            "  timeout: {}",
            proto_duration(policy.deadline.limit)
        ));
    } else {
        code.line("  timeout: 0s  # no deadline; left out, it would be 15s");
    }

    let retries = retries(policy);
    code.line("  retry_policy:");
    add_conditions(&mut code, &policy.retry_on);
    code.line(format!(
        "    num_retries: {retries}  # the first attempt does not count"
    ));
    if policy.timeout.is_finite() {
        code.line(format!(
            "    per_try_timeout: {}",
            proto_duration(policy.timeout)
        ));
    }

    code.line("    retry_back_off:");
    code.line(format!(
        "      base_interval: {}",
        proto_duration(policy.backoff.base)
    ));
    code.line(format!(
        "      max_interval: {}",
        proto_duration(policy.backoff.cap)
    ));

    if policy.hints.respected {
        code.line("    rate_limited_retry_back_off:");
        code.line("      reset_headers:");
        code.line("        - name: Retry-After");
        code.line("          format: SECONDS");
        code.line(format!(
            "      max_interval: {}",
            proto_duration(policy.hints.longest)
        ));
    }
    code.finish()
}

fn add_conditions(code: &mut Code, statuses: &Statuses) {
    // `5xx` covers calls with no answer as well.
    let all_5xx = (500..600).all(|status| statuses.contains(status));
    let conditions = if all_5xx {
        "5xx"
    } else {
        "connect-failure,reset,refused-stream"
    };
    let listed = Vec::from_iter(statuses.iter().filter(|&status| !all_5xx || status < 500));

    if listed.is_empty() {
        code.line(format!("    retry_on: {conditions}"));
    } else {
        code.line(format!("    retry_on: {conditions},retriable-status-codes"));
        code.line(format!("    retriable_status_codes: {listed:?}"));
    }
}
