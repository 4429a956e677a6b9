//! A builder from the Rust crate backon.

use super::nearest::{
    Curve, retries_every_error, timeout_left_to_caller, with_rule, without_hints,
};
use super::syntax::{in_whole_units, line_if, runs};
use super::{Library, Written};
use crate::error::Result;
use crate::model::backoff::{Backoff, CapOrder, Growth, Jitter};
use crate::model::deadline::DeadlineRule;
use crate::model::policy::Policy;

pub static LIBRARY: Library = Library {
    name: "backon",
    search: &[
        ("backoff", "exponential"),
        ("jitter", "equal"),
        ("deadline_rule", "total-wait"),
        ("respect_retry_after", "false"),
    ],
    version: "backon 1.7.1",
    language: "rust",
    file_name: "policy.rs",
    waits: "backon's waits are exponential or Fibonacci, and its jitter lengthens each by up to 100%, after the cap.",
    write,
};

fn write(wanted: &Policy) -> Result<Written> {
    let curve = Curve::of(wanted).lengthening();
    let is_fibonacci =
        wanted.backoff.growth == Growth::Fibonacci && wanted.backoff.jitter != Jitter::Decorrelated;
    let exponential = curve.backoff(CapOrder::BeforeJitter);
    let backoff = if is_fibonacci {
        Backoff {
            growth: Growth::Fibonacci,
            ..exponential
        }
    } else {
        exponential
    };
    let policy = with_rule(without_hints(wanted, backoff), DeadlineRule::TotalWait);
    let builder = if is_fibonacci {
        "FibonacciBuilder"
    } else {
        "ExponentialBuilder"
    };
    let call = |applies, call: String| line_if(applies, format!("        .{call}"));
    let mut code = [
        format!("use backon::{builder};\nuse std::time::Duration;\n\n/// Use as `call.retry(policy())`.\n"),
        format!("pub fn policy() -> {builder} {{\n    {builder}::new()\n"),
        call(true, format!("with_min_delay({})", duration(curve.base))),
        call(!is_fibonacci, format!("with_factor({:?})", curve.factor)),
        call(curve.cap.is_finite(), format!("with_max_delay({})", duration(curve.cap))),
        call(curve.cap.is_infinite(), "without_max_delay()".into()),
        call(curve.is_jittered(), "with_jitter() // lengthens each wait by up to 100%".into()),
        call(policy.deadline.is_set(), format!("with_total_delay(Some({}))", duration(policy.deadline.limit))),
        call(
            true,
            policy.attempts.map_or("without_max_times()".into(), |attempts| {
                format!("with_max_times({}) // retries: the first attempt does not count", attempts - 1)
            }),
        ),
        "}\n".into(),
    ]
    .concat();
    let mut cautions = Vec::from_iter(timeout_left_to_caller(&policy));
    if !retries_every_error(&policy) {
        let pattern = runs(
            policy.retry_on.iter(),
            |status| status.to_string(),
            |a, b| format!("{a}..={b}"),
            " | ",
        );
        let some = if pattern.is_empty() {
            pattern
        } else {
            format!(" | Some({pattern})")
        };
        code += &format!(
            "\n/// `None` is a call with no answer: a timeout or a connection error.\n\
             pub fn is_retryable(status: Option<u16>) -> bool {{\n    matches!(status, None{some})\n}}\n"
        );
        cautions
            .push("backon retries every error, unless you pass is_retryable to .when(...).".into());
    }
    Ok(Written {
        policy,
        code,
        cautions,
    })
}

fn duration(seconds: f64) -> String {
    let (count, unit) = in_whole_units(seconds);
    format!(
        "Duration::from_{}({count})",
        ["secs", "millis", "micros", "nanos"][unit]
    )
}
