//! Options for `Retry` in the Go module cenkalti/backoff.

use super::curve::Curve;
use super::library::{Configuration, Library};
use super::nearest::{EVERY_ERROR, basic, deadline_with, timeout_left_to_caller};
use super::syntax::{Code, condition, in_whole_units, number};
use crate::error::Result;
use crate::model::backoff::CapOrder;
use crate::model::deadline::DeadlineRule;
use crate::model::policy::Policy;
use crate::model::units::Seconds;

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

fn write(wanted: &Policy) -> Result<Configuration> {
    let curve = Curve::of(wanted).centred().capped(wanted);
    let policy = Policy {
        deadline: deadline_with(DeadlineRule::BeforeWait, wanted),
        ..basic(wanted, curve.backoff(CapOrder::BeforeJitter))
    };

    let mut code = options(&policy, curve);
    let mut cautions = Vec::from_iter(timeout_left_to_caller(&policy));
    if policy.retry_on != EVERY_ERROR {
        code.line("\n// Retryable reports whether an HTTP status is worth another try.");
        code.line("func Retryable(status int) bool {");
        code.line(format!("\treturn {}", condition(&policy.retry_on, "==")));
        code.line("}");
        cautions.push(
            "Every error is retried: wrap it in backoff.Permanent where Retryable is false.".into(),
        );
    }
    if wanted.hints.respected {
        cautions.push("To obey a hint, return backoff.RetryAfter(seconds).".into());
    }
    Ok(Configuration {
        policy,
        code: code.finish(),
        cautions,
    })
}

fn options(policy: &Policy, curve: Curve) -> Code {
    let tries = policy.attempts.unwrap_or(0);
    let elapsed = if policy.deadline.is_set() {
        duration(policy.deadline.limit)
    } else {
        "0".into()
    };

    let mut code = Code::default();
    code.line("package policy\n");
    code.line("import (\n\t\"time\"\n\n\t\"github.com/cenkalti/backoff/v5\"\n)\n");
    code.line("// Options is for one call of backoff.Retry(ctx, operation, Options()...).");
    code.line("func Options() []backoff.RetryOption {");
    code.line("\treturn []backoff.RetryOption{");

    code.line("\t\tbackoff.WithBackOff(&backoff.ExponentialBackOff{");
    code.line(format!(
        "\t\t\tInitialInterval:     {},",
        duration(curve.base)
    ));
    code.line(format!(
        "\t\t\tMultiplier:          {},",
        number(curve.factor)
    ));
    code.line(format!(
        "\t\t\tRandomizationFactor: {},",
        number(curve.high - 1.0)
    ));
    code.line(format!(
        "\t\t\tMaxInterval:         {},",
        duration(curve.cap)
    ));
    code.line("\t\t}),");

    code.line("\t\t// Tries include the first. For both limits, 0 is none.");
    code.line(format!("\t\tbackoff.WithMaxTries({tries}),"));
    code.line(format!("\t\tbackoff.WithMaxElapsedTime({elapsed}),"));
    code.line("\t}\n}");
    code
}

fn duration(time: Seconds) -> String {
    let names = ["Second", "Millisecond", "Microsecond", "Nanosecond"];
    let (count, unit) = in_whole_units(time, names);
    format!("{count} * time.{unit}")
}
