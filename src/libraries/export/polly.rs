//! A Polly pipeline around an HTTP call.

use super::nearest::{Curve, retries, retries_every_error, with_rule, without_hints};
use super::syntax::{condition, line_if, number};
use super::{Library, Written};
use crate::error::Result;
use crate::model::backoff::{Backoff, CapOrder, Growth, Jitter};
use crate::model::deadline::DeadlineRule;
use crate::model::policy::Policy;
use crate::model::service::DAY;

/// What `UseJitter` does to a constant or linear wait. To an exponential one it does something outside the model.
const OWN_JITTER: Jitter = Jitter::Uniform {
    low: 0.75,
    high: 1.25,
};
const SHORTEST_TIMEOUT: f64 = 0.01;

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

fn write(wanted: &Policy) -> Result<Written> {
    let (backoff, waits) = builtin(&wanted.backoff).unwrap_or_else(|| generated(wanted));
    let mut policy = with_rule(without_hints(wanted, backoff), DeadlineRule::Interrupt);
    for limit in [&mut policy.timeout, &mut policy.deadline.limit] {
        *limit = if *limit > DAY {
            f64::INFINITY
        } else {
            limit.max(SHORTEST_TIMEOUT)
        };
    }
    let timeout = |seconds: f64, what| {
        line_if(
            seconds.is_finite(),
            format!("    .AddTimeout({}) // {what}", span(seconds)),
        )
    };
    let exceptions = match retries_every_error(&policy) {
        true => ".Handle<Exception>(error => error is not OperationCanceledException)",
        false => {
            ".Handle<HttpRequestException>()\n            .Handle<Polly.Timeout.TimeoutRejectedException>()"
        }
    };
    let retry = format!(
        "    .AddRetry(new RetryStrategyOptions<HttpResponseMessage>\n    {{\n        \
         MaxRetryAttempts = {}, // retries: the first attempt does not count\n{waits}        \
         ShouldHandle = new PredicateBuilder<HttpResponseMessage>()\n            {exceptions}\n            \
         .HandleResult(response => IsRetryable((int)response.StatusCode)),\n    }})",
        retries(&policy)
    );
    let code = [
        "using Polly;\nusing Polly.Retry;\n\n".into(),
        format!(
            "static bool IsRetryable(int status) => {};\n\n",
            condition(&policy.retry_on, "==")
        ),
        "var policy = new ResiliencePipelineBuilder<HttpResponseMessage>()\n".into(),
        timeout(policy.deadline.limit, "the whole request"),
        // Polly refuses a strategy of no retries.
        line_if(policy.last_attempt() > 1, retry),
        timeout(policy.timeout, "each attempt"),
        "    .Build();\n".into(),
    ]
    .concat();
    let token = "Polly's timeouts end a call only if it takes the pipeline's cancellation token.";
    let cautions = Vec::from_iter(
        policy
            .timeout
            .min(policy.deadline.limit)
            .is_finite()
            .then(|| token.into()),
    );
    Ok(Written {
        policy,
        code,
        cautions,
    })
}

/// Polly's own options, if they are exact.
fn builtin(backoff: &Backoff) -> Option<(Backoff, String)> {
    let is_jittered = backoff.jitter == OWN_JITTER;
    let kind = match backoff.growth {
        Growth::Constant => "Constant",
        Growth::Linear => "Linear",
        Growth::Exponential { factor: 2.0 } if !is_jittered => "Exponential",
        _ => return None,
    };
    let caps_last = backoff.cap.is_infinite() || backoff.cap_order == CapOrder::AfterJitter;
    let is_plain = backoff.floor + backoff.jitter_add == 0.0 && !backoff.immediate_first_retry;
    let is_in_range = backoff.base <= DAY && (backoff.cap <= DAY || backoff.cap.is_infinite());
    let options = format!(
        "        BackoffType = DelayBackoffType.{kind},\n        Delay = {},\n",
        span(backoff.base)
    ) + &line_if(
        backoff.cap.is_finite(),
        format!("        MaxDelay = {},", span(backoff.cap)),
    ) + &line_if(is_jittered, "        UseJitter = true,");
    (is_plain && is_in_range && (backoff.jitter == Jitter::NONE || is_jittered && caps_last))
        .then_some((*backoff, options))
}

fn generated(wanted: &Policy) -> (Backoff, String) {
    let curve = Curve::of(wanted).capped(wanted);
    let [base, factor, cap, low, spread] = [
        curve.base,
        curve.factor,
        curve.cap,
        curve.low,
        curve.high - curve.low,
    ]
    .map(number);
    let nominal = match curve.base {
        0.0 => "0.0".into(),
        _ => format!("Math.Min({cap}, {base} * Math.Pow({factor}, args.AttemptNumber))"),
    };
    let options = format!(
        "        DelayGenerator = args =>\n        {{\n            var nominal = {nominal};\n            \
         var seconds = nominal * ({low} + {spread} * Random.Shared.NextDouble());\n            \
         return new ValueTask<TimeSpan?>(TimeSpan.FromSeconds(seconds));\n        }},\n"
    );
    (curve.backoff(CapOrder::BeforeJitter), options)
}

fn span(seconds: f64) -> String {
    format!("TimeSpan.FromSeconds({})", number(seconds))
}
