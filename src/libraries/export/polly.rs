//! A Polly pipeline around an HTTP call.

use super::curve::Curve;
use super::library::{Configuration, Library};
use super::nearest::{EVERY_ERROR, basic, retries};
use super::syntax::{Code, condition, in_seconds, number};
use crate::error::Result;
use crate::model::backoff::{Backoff, CapOrder, Growth, Jitter};
use crate::model::deadline::{Deadline, DeadlineRule};
use crate::model::policy::Policy;
use crate::model::units::Seconds;

/// What `UseJitter` does to a constant or linear wait. To an exponential one it does something
/// outside the model.
const OWN_JITTER: Jitter = Jitter::between(0.75, 1.25);
const SHORTEST_TIMEOUT: Seconds = Seconds(0.01);
const TIMED_OUT: &str = "Polly.Timeout.TimeoutRejectedException";

pub static LIBRARY: Library = Library {
    name: "polly",
    search: &[
        ("backoff", "exponential"),
        ("jitter", "full,equal"),
        ("deadline_rule", "interrupt"),
        ("respect_retry_after", "false"),
    ],
    version: "Polly 8.7.0",
    language: "csharp",
    file_name: "Policy.cs",
    waits: "Other waits need a DelayGenerator of your own.",
    write,
};

/// A backoff, and the options of a retry strategy that make it.
struct DelayOptions {
    backoff: Backoff,
    lines: Vec<String>,
}

fn write(wanted: &Policy) -> Result<Configuration> {
    let delay = builtin(&wanted.backoff).unwrap_or_else(|| generated(wanted));
    let policy = Policy {
        timeout: allowed_timeout(wanted.timeout),
        retry_on_timeout: wanted.retry_on_timeout,
        deadline: Deadline {
            limit: allowed_timeout(wanted.deadline.limit),
            rule: DeadlineRule::Interrupt,
        },
        ..basic(wanted, delay.backoff)
    };

    let mut cautions = Vec::new();
    if policy.timeout.is_finite() || policy.deadline.is_set() {
        cautions.push(
            "Polly's timeouts end a call only if it takes the pipeline's cancellation token."
                .into(),
        );
    }
    Ok(Configuration {
        code: code(&policy, &delay),
        policy,
        cautions,
    })
}

/// Polly takes timeouts from 10 ms to a day.
fn allowed_timeout(limit: Seconds) -> Seconds {
    if limit > Seconds::DAY {
        Seconds::INFINITE
    } else {
        limit.max(SHORTEST_TIMEOUT)
    }
}

fn code(policy: &Policy, delay: &DelayOptions) -> String {
    let is_retryable = condition(&policy.retry_on, "==");
    let mut code = Code::default();
    code.line("using Polly;\nusing Polly.Retry;\n");
    code.line(format!(
        "static bool IsRetryable(int status) => {is_retryable};\n"
    ));

    // Each strategy wraps those after it.
    code.line("var policy = new ResiliencePipelineBuilder<HttpResponseMessage>()");
    if policy.deadline.is_set() {
        let limit = span(policy.deadline.limit);
        code.line(format!("    .AddTimeout({limit}) // the whole request"));
    }
    // Polly refuses a strategy of no retries.
    if policy.last_attempt() > 1 {
        add_retry(&mut code, policy, delay);
    }
    if policy.timeout.is_finite() {
        let limit = span(policy.timeout);
        code.line(format!("    .AddTimeout({limit}) // each attempt"));
    }
    code.line("    .Build();");
    code.finish()
}

fn add_retry(code: &mut Code, policy: &Policy, delay: &DelayOptions) {
    let retries = retries(policy);
    code.line("    .AddRetry(new RetryStrategyOptions<HttpResponseMessage>\n    {");
    code.line(format!(
        "        MaxRetryAttempts = {retries}, // retries: the first attempt does not count"
    ));
    for line in &delay.lines {
        code.line(format!("        {line}"));
    }

    code.line("        ShouldHandle = new PredicateBuilder<HttpResponseMessage>()");
    for handler in exception_handlers(policy) {
        code.line(format!("            .{handler}"));
    }
    code.line("            .HandleResult(response => IsRetryable((int)response.StatusCode)),");
    code.line("    })");
}

fn exception_handlers(policy: &Policy) -> Vec<String> {
    if policy.retry_on == EVERY_ERROR {
        let mut test = String::from("error is not OperationCanceledException");
        if !policy.retry_on_timeout {
            test += &format!(" and not {TIMED_OUT}");
        }
        return vec![format!("Handle<Exception>(error => {test})")];
    }

    let mut handlers = vec!["Handle<HttpRequestException>()".into()];
    if policy.retry_on_timeout {
        handlers.push(format!("Handle<{TIMED_OUT}>()"));
    }
    handlers
}

/// Polly's own options, if they are exact.
fn builtin(backoff: &Backoff) -> Option<DelayOptions> {
    let is_jittered = backoff.jitter == OWN_JITTER;
    let kind = match backoff.growth {
        Growth::Constant => "Constant",
        Growth::Linear => "Linear",
        Growth::Exponential { factor: 2.0 } if !is_jittered => "Exponential",
        Growth::Exponential { .. } | Growth::Fibonacci => return None,
    };

    let has_cap = backoff.cap.is_finite();
    let caps_last = !has_cap || backoff.cap_order == CapOrder::AfterJitter;
    let jitter_fits = backoff.jitter == Jitter::NONE || is_jittered && caps_last;
    let is_plain =
        backoff.floor + backoff.jitter_add == Seconds::ZERO && !backoff.immediate_first_retry;
    let is_in_range = backoff.base <= Seconds::DAY && (!has_cap || backoff.cap <= Seconds::DAY);
    if !(jitter_fits && is_plain && is_in_range) {
        return None;
    }

    let mut lines = vec![
        format!("BackoffType = DelayBackoffType.{kind},"),
        format!("Delay = {},", span(backoff.base)),
    ];
    if has_cap {
        lines.push(format!("MaxDelay = {},", span(backoff.cap)));
    }
    if is_jittered {
        lines.push("UseJitter = true,".into());
    }
    Some(DelayOptions {
        backoff: *backoff,
        lines,
    })
}

fn generated(wanted: &Policy) -> DelayOptions {
    let curve = Curve::of(wanted).capped(wanted);
    let [base, cap] = [curve.base, curve.cap].map(in_seconds);
    let [factor, low, spread] = [curve.factor, curve.low, curve.high - curve.low].map(number);

    // 0 times a power that overflows would be NaN.
    let nominal = if curve.ever_waits() {
        format!("Math.Min({cap}, {base} * Math.Pow({factor}, args.AttemptNumber))")
    } else {
        "0.0".into()
    };
    DelayOptions {
        backoff: curve.backoff(CapOrder::BeforeJitter),
        lines: vec![
            "DelayGenerator = args =>".into(),
            "{".into(),
            format!("    var nominal = {nominal};"),
            format!("    var seconds = nominal * ({low} + {spread} * Random.Shared.NextDouble());"),
            "    return new ValueTask<TimeSpan?>(TimeSpan.FromSeconds(seconds));".into(),
            "},".into(),
        ],
    }
}

fn span(time: Seconds) -> String {
    format!("TimeSpan.FromSeconds({})", in_seconds(time))
}
