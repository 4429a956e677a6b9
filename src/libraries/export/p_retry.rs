//! Options for the npm package p-retry.

use super::nearest::{
    Curve, retries_every_error, timeout_left_to_caller, with_rule, without_hints,
};
use super::syntax::{condition, line_if, number};
use super::{Library, Written};
use crate::error::Result;
use crate::model::backoff::CapOrder;
use crate::model::deadline::DeadlineRule;
use crate::model::policy::Policy;

/// JavaScript's timers count milliseconds in 31 bits, and fire at once beyond that.
const LONGEST_TIMER: f64 = 2_147_483.647;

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
    waits: "p-retry's waits are exponential; its jitter lengthens each by up to 100%, and then the cap applies.",
    write,
};

fn write(wanted: &Policy) -> Result<Written> {
    let plain = Curve::of(wanted);
    let curve = Curve {
        cap: plain.longest_wait(wanted).min(LONGEST_TIMER),
        ..plain.lengthening()
    };
    let policy = with_rule(
        without_hints(wanted, curve.backoff(CapOrder::Both)),
        DeadlineRule::Truncate,
    );
    let milliseconds = |seconds: f64| number(seconds * 1e3);
    let retries = policy
        .attempts
        .map_or("Infinity".into(), |attempts| (attempts - 1).to_string());
    let filter = format!(
        "  shouldRetry({{ error }}) {{\n    const status = error.status ?? error.statusCode ?? error.response?.status;\n    \
         return status === undefined || {};\n  }},",
        condition(&policy.retry_on, "===")
    );
    let filters = !retries_every_error(&policy);
    let code = [
        "// Use as pRetry(call, policy). Times are milliseconds, and each wait is rounded to a whole one.\n".into(),
        format!("export const policy = {{\n  retries: {retries}, // the first attempt does not count\n"),
        format!("  minTimeout: {},\n  factor: {},\n", milliseconds(curve.base), number(curve.factor)),
        format!("  maxTimeout: {},\n  randomize: {},\n", milliseconds(curve.cap), curve.is_jittered()),
        line_if(policy.deadline.is_set(), format!("  maxRetryTime: {},", milliseconds(policy.deadline.limit))),
        line_if(filters, filter),
        "};\n".into(),
    ]
    .concat();
    let throwing = "p-retry sees only errors: throw one that has the status. Any error without a status is retried.";
    let cautions = timeout_left_to_caller(&policy)
        .into_iter()
        .chain(filters.then(|| throwing.into()))
        .collect();
    Ok(Written {
        policy,
        code,
        cautions,
    })
}
