//! Options for `Retry` in the Go module cenkalti/backoff.

use super::nearest::{
    Curve, retries_every_error, timeout_left_to_caller, with_rule, without_hints,
};
use super::syntax::{condition, in_whole_units, number};
use super::{Library, Written};
use crate::error::Result;
use crate::model::backoff::CapOrder;
use crate::model::deadline::DeadlineRule;
use crate::model::policy::Policy;

pub static LIBRARY: Library = Library {
    name: "cenkalti",
    search: &[
        ("backoff", "exponential"),
        ("jitter", "50%,full"),
        ("deadline_rule", "before-wait"),
        ("respect_retry_after", "false"),
    ],
    version: "cenkalti/backoff 5.0.3",
    language: "go",
    file_name: "policy.go",
    waits: "Its waits are exponential, with jitter in proportion to each, after the cap.",
    write,
};

fn write(wanted: &Policy) -> Result<Written> {
    let curve = Curve::of(wanted).centred().capped(wanted);
    let policy = with_rule(
        without_hints(wanted, curve.backoff(CapOrder::BeforeJitter)),
        DeadlineRule::BeforeWait,
    );
    let mut code = format!(
        "package policy\n\nimport (\n\t\"time\"\n\n\t\"github.com/cenkalti/backoff/v5\"\n)\n\n\
         // Options is for one call of backoff.Retry(ctx, operation, Options()...).\n\
         func Options() []backoff.RetryOption {{\n\treturn []backoff.RetryOption{{\n\
         \t\tbackoff.WithBackOff(&backoff.ExponentialBackOff{{\n\
         \t\t\tInitialInterval:     {},\n\t\t\tMultiplier:          {},\n\
         \t\t\tRandomizationFactor: {},\n\t\t\tMaxInterval:         {},\n\t\t}}),\n\
         \t\t// Tries include the first. For both limits, 0 is none.\n\
         \t\tbackoff.WithMaxTries({}),\n\t\tbackoff.WithMaxElapsedTime({}),\n\t}}\n}}\n",
        duration(curve.base),
        number(curve.factor),
        number(curve.high - 1.0),
        duration(curve.cap),
        policy.attempts.unwrap_or(0),
        if policy.deadline.is_set() {
            duration(policy.deadline.limit)
        } else {
            "0".into()
        },
    );
    let mut cautions = Vec::from_iter(timeout_left_to_caller(&policy));
    if !retries_every_error(&policy) {
        code += &format!(
            "\n// Retryable reports whether an HTTP status is worth another try.\n\
             func Retryable(status int) bool {{\n\treturn {}\n}}\n",
            condition(&policy.retry_on, "==")
        );
        cautions.push(
            "Every error is retried: wrap it in backoff.Permanent where Retryable is false.".into(),
        );
    }
    cautions.extend(
        wanted
            .hints
            .respected
            .then(|| "To obey a hint, return backoff.RetryAfter(seconds).".into()),
    );
    Ok(Written {
        policy,
        code,
        cautions,
    })
}

fn duration(seconds: f64) -> String {
    let (count, unit) = in_whole_units(seconds);
    format!(
        "{count} * time.{}",
        ["Second", "Millisecond", "Microsecond", "Nanosecond"][unit]
    )
}
