//! Options for the npm package p-retry.

use super::curve::Curve;
use super::library::{Configuration, Library};
use super::nearest::{EVERY_ERROR, basic, deadline_with, timeout_left_to_caller};
use super::syntax::{Code, condition, number};
use crate::error::Result;
use crate::model::backoff::CapOrder;
use crate::model::deadline::DeadlineRule;
use crate::model::policy::Policy;
use crate::model::units::Seconds;

/// JavaScript's timers count milliseconds in 31 bits, and fire at once beyond that.
const LONGEST_TIMER: Seconds = Seconds(2_147_483.647);

pub static LIBRARY: Library = Library {
    name: "p-retry",
    search: &[
        ("backoff", "exponential"),
        ("jitter", "100%-200%"),
        ("max_delay_applies", "both"),
        ("deadline_rule", "truncate"),
        ("respect_retry_after", "false"),
    ],
    version: "p-retry 7.1.1 to 9.0.0",
    language: "javascript",
    file_name: "policy.mjs",
    waits: "p-retry's waits are exponential; its jitter lengthens each by up to 100%, and then \
            the cap applies.",
    write,
};

fn write(wanted: &Policy) -> Result<Configuration> {
    let plain = Curve::of(wanted);
    let curve = Curve {
        cap: plain.longest_wait(wanted).min(LONGEST_TIMER),
        ..plain.lengthening()
    };
    let policy = Policy {
        retry_on_timeout: wanted.retry_on_timeout,
        deadline: deadline_with(DeadlineRule::Truncate, wanted),
        ..basic(wanted, curve.backoff(CapOrder::Both))
    };

    let mut cautions = Vec::from_iter(timeout_left_to_caller(&policy));
    if policy.retry_on != EVERY_ERROR {
        let others = if policy.retry_on_timeout {
            "Any error"
        } else {
            "Any other error"
        };
        cautions.push(format!(
            "p-retry sees only errors: throw one that has the status. \
             {others} without a status is retried."
        ));
    }
    if !policy.retry_on_timeout {
        cautions.push(
            "A timeout is an error named TimeoutError, as AbortSignal.timeout() gives. \
             Check what your client throws."
                .into(),
        );
    }
    Ok(Configuration {
        code: code(&policy, curve),
        policy,
        cautions,
    })
}

fn code(policy: &Policy, curve: Curve) -> String {
    let retries = policy
        .attempts
        .map_or("Infinity".into(), |attempts| (attempts - 1).to_string());

    let mut code = Code::default();
    code.line(
        "// Use as pRetry(call, policy). \
         Times are milliseconds, and each wait is rounded to a whole one.",
    );
    code.line("export const policy = {");
    code.line(format!(
        "  retries: {retries}, // the first attempt does not count"
    ));
    code.line(format!("  minTimeout: {},", in_milliseconds(curve.base)));
    code.line(format!("  factor: {},", number(curve.factor)));
    code.line(format!("  maxTimeout: {},", in_milliseconds(curve.cap)));
    code.line(format!("  randomize: {},", curve.is_jittered()));
    if policy.deadline.is_set() {
        code.line(format!(
            "  maxRetryTime: {},",
            in_milliseconds(policy.deadline.limit)
        ));
    }
    if policy.retry_on != EVERY_ERROR || !policy.retry_on_timeout {
        add_should_retry(&mut code, policy);
    }
    code.line("};");
    code.finish()
}

fn add_should_retry(code: &mut Code, policy: &Policy) {
    let is_retryable = condition(&policy.retry_on, "===");

    code.line("  shouldRetry({ error }) {");
    if !policy.retry_on_timeout {
        code.line("    if (error.name === \"TimeoutError\") return false;");
    }
    code.line("    const status = error.status ?? error.statusCode ?? error.response?.status;");
    code.line(format!(
        "    return status === undefined || {is_retryable};"
    ));
    code.line("  },");
}

fn in_milliseconds(time: Seconds) -> String {
    number(time.0 * 1e3)
}
