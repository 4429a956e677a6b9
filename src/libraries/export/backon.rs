//! A builder from the Rust crate backon.

use super::curve::Curve;
use super::library::{Configuration, Library};
use super::nearest::{EVERY_ERROR, basic, deadline_with, timeout_left_to_caller};
use super::syntax::{Code, in_whole_units, runs};
use crate::error::Result;
use crate::model::backoff::{CapOrder, Growth, Jitter};
use crate::model::deadline::DeadlineRule;
use crate::model::policy::Policy;
use crate::model::status::Statuses;
use crate::model::units::Seconds;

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
    waits: "backon's waits are exponential or Fibonacci, and its jitter lengthens each by up to \
            100%, after the cap.",
    write,
};

fn write(wanted: &Policy) -> Result<Configuration> {
    let curve = Curve::of(wanted).lengthening();
    let mut backoff = curve.backoff(CapOrder::BeforeJitter);
    if wanted.backoff.growth == Growth::Fibonacci && wanted.backoff.jitter != Jitter::Decorrelated {
        backoff.growth = Growth::Fibonacci;
    }
    let policy = Policy {
        deadline: deadline_with(DeadlineRule::TotalWait, wanted),
        ..basic(wanted, backoff)
    };

    let mut code = builder(&policy, curve);
    let mut cautions = Vec::from_iter(timeout_left_to_caller(&policy));
    if policy.retry_on != EVERY_ERROR {
        add_is_retryable(&mut code, &policy.retry_on);
        cautions
            .push("backon retries every error, unless you pass is_retryable to .when(...).".into());
    }
    Ok(Configuration {
        policy,
        code: code.finish(),
        cautions,
    })
}

fn builder(policy: &Policy, curve: Curve) -> Code {
    let is_fibonacci = policy.backoff.growth == Growth::Fibonacci;
    let builder = if is_fibonacci {
        "FibonacciBuilder"
    } else {
        "ExponentialBuilder"
    };

    let mut code = Code::default();
    code.line(format!(
        "use backon::{builder};\nuse std::time::Duration;\n"
    ));
    code.line("/// Use as `call.retry(policy())`.");
    code.line(format!(
        "pub fn policy() -> {builder} {{\n    {builder}::new()"
    ));
    let mut call = |call: &str| code.line(format!("        .{call}"));

    call(&format!("with_min_delay({})", duration(curve.base)));
    if !is_fibonacci {
        call(&format!("with_factor({:?})", curve.factor));
    }
    if curve.cap.is_finite() {
        call(&format!("with_max_delay({})", duration(curve.cap)));
    } else {
        call("without_max_delay()");
    }
    if curve.is_jittered() {
        call("with_jitter() // lengthens each wait by up to 100%");
    }

    if policy.deadline.is_set() {
        call(&format!(
            "with_total_delay(Some({}))",
            duration(policy.deadline.limit)
        ));
    }
    match policy.attempts {
        Some(attempts) => call(&format!(
            "with_max_times({}) // retries: the first attempt does not count",
            attempts - 1
        )),
        None => call("without_max_times()"),
    }
    code.line("}");
    code
}

fn add_is_retryable(code: &mut Code, statuses: &Statuses) {
    let range = |first, last| format!("{first}..={last}");
    let members = runs(statuses.iter(), |status| status.to_string(), range);
    let mut pattern = String::from("None");
    if !members.is_empty() {
        pattern += &format!(" | Some({})", members.join(" | "));
    }

    code.line("\n/// `None` is a call with no answer: a timeout or a connection error.");
    code.line("pub fn is_retryable(status: Option<u16>) -> bool {");
    code.line(format!("    matches!(status, {pattern})"));
    code.line("}");
}

fn duration(time: Seconds) -> String {
    let (count, unit) = in_whole_units(time, ["secs", "millis", "micros", "nanos"]);
    format!("Duration::from_{unit}({count})")
}
