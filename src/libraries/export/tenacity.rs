//! tenacity takes functions where its own strategies fall short, so only its deadline can differ.

use super::nearest::{retries_every_error, timeout_left_to_caller, with_rule};
use super::syntax::{line_if, number, python_set};
use super::{Library, Written};
use crate::error::Result;
use crate::model::backoff::{Backoff, CapOrder, Growth, Jitter};
use crate::model::deadline::DeadlineRule::*;
use crate::model::hints::LongHint;
use crate::model::policy::Policy;

pub static LIBRARY: Library = Library {
    name: "tenacity",
    search: &[("jitter", "full,equal"), ("deadline_rule", "before-wait")],
    version: "tenacity 9.2.1",
    language: "python",
    file_name: "policy.py",
    waits: "",
    write,
};

const RESPONSE_OF: &str = r#"def response_of(error: BaseException | None) -> object:
    """Where HTTP clients keep the status and the headers."""
    response = getattr(error, "response", None)
    return error if response is None else response
"#;

const IS_RETRYABLE: &str = r#"def is_retryable(error: BaseException | None) -> bool:
    """A status in RETRY_ON, or a timeout or a connection error, even a wrapped one."""
    if not isinstance(error, Exception):
        return False
    for name in ("status_code", "status"):
        status = getattr(response_of(error), name, None)
        if isinstance(status, int):
            return status in RETRY_ON
    if isinstance(error, (TimeoutError, ConnectionError, socket.gaierror)):
        return True
    return is_retryable(error.__cause__ or error.__context__)
"#;

const RETRY_AFTER: &str = r#"def retry_after(error: BaseException | None) -> float | None:
    """The server's hint in seconds, if it sent one."""
    headers = getattr(response_of(error), "headers", None) or {}
    text = str(headers.get("Retry-After", headers.get("retry-after", ""))).strip()
    if text.replace(".", "", 1).isdecimal():
        return float(text)
    date = email.utils.parsedate_tz(text)
    return max(0.0, email.utils.mktime_tz(date) - time.time()) if date else None


def hint(state: tenacity.RetryCallState) -> float:
    return retry_after(state.outcome.exception() if state.outcome else None) or 0.0
"#;

fn write(wanted: &Policy) -> Result<Written> {
    let rule = if matches!(wanted.deadline.rule, Strict | Interrupt) {
        BeforeWait
    } else {
        wanted.deadline.rule
    };
    let policy = with_rule(wanted.clone(), rule);
    let (filters, hints) = (!retries_every_error(&policy), policy.hints.respected);
    let adjustments = adjustments(&policy);
    let (own_backoff, builtin) = (own_backoff(&policy), builtin(&policy.backoff));

    let imports = line_if(hints, "import email.utils")
        + &line_if(
            builtin.is_none() && own_backoff.contains("random."),
            "import random",
        )
        + &line_if(filters, "import socket")
        + &line_if(hints, "import time");
    let mut head = format!(
        "{imports}{}import tenacity\n",
        line_if(!imports.is_empty(), "")
    );
    head += &line_if(
        filters,
        format!("\nRETRY_ON: set[int] = {}", python_set(&policy.retry_on)),
    );
    let mut definitions = Vec::from_iter((filters || hints).then(|| RESPONSE_OF.to_owned()));
    definitions.extend(hints.then(|| RETRY_AFTER.into()));
    definitions.extend(filters.then(|| IS_RETRYABLE.into()));
    let mut wait = builtin.clone().unwrap_or("backoff".into());
    definitions.extend(builtin.is_none().then_some(own_backoff));
    if !adjustments.is_empty() {
        definitions.extend(builtin.map(|builtin| format!("backoff = {builtin}\n")));
        definitions.push(function(
            "wait",
            &format!("    seconds = backoff(state)\n{adjustments}"),
        ));
        wait = "wait".into();
    }
    definitions.push(format!(
        "# Use as policy(function, *arguments), or decorate a function with @policy.wraps.\n\
         policy = tenacity.Retrying(\n    stop={},\n    wait={wait},\n{}    reraise=True,\n)\n",
        stop(&policy),
        line_if(
            filters,
            "    retry=tenacity.retry_if_exception(is_retryable),"
        ),
    ));
    let raising =
        "tenacity sees only exceptions: make a bad status raise one, as raise_for_status() does.";
    let cautions = timeout_left_to_caller(&policy)
        .into_iter()
        .chain([raising.into()])
        .collect();
    Ok(Written {
        code: format!("{head}\n\n{}", definitions.join("\n\n")),
        policy,
        cautions,
    })
}

fn function(name: &str, body: &str) -> String {
    format!(
        "def {name}(state: tenacity.RetryCallState) -> float:\n{body}    return float(seconds)\n"
    )
}

/// One of tenacity's own strategies, if any is exact.
fn builtin(backoff: &Backoff) -> Option<String> {
    let (base, floor) = (number(backoff.base), backoff.floor);
    let limits = [
        (floor > 0.0, "min", floor),
        (backoff.cap.is_finite(), "max", backoff.cap),
    ];
    let limits: String = limits
        .iter()
        .filter(|limit| limit.0)
        .map(|(_, name, at)| format!(", {name}={}", number(*at)))
        .collect();
    let is_plain = backoff.jitter == Jitter::NONE && backoff.jitter_add == 0.0;
    let strategy = match backoff.growth {
        _ if backoff.immediate_first_retry => return None,
        _ if is_plain && (backoff.base == 0.0 || backoff.growth == Growth::Constant) => {
            format!("wait_fixed({})", number(backoff.wait(1, 0.0).least()))
        }
        Growth::Linear if is_plain && floor == 0.0 => {
            format!("wait_incrementing(start={base}, increment={base}{limits})")
        }
        Growth::Exponential { factor } if backoff.base > 0.0 => {
            let curve = format!("multiplier={base}, exp_base={}{limits}", number(factor));
            let caps_last =
                backoff.cap_order != CapOrder::BeforeJitter || backoff.cap.is_infinite();
            let caps_first =
                backoff.cap_order == CapOrder::BeforeJitter || backoff.cap.is_infinite();
            match (backoff.jitter, backoff.jitter_add) {
                _ if is_plain => format!("wait_exponential({curve})"),
                (Jitter::FULL, 0.0) if caps_first => format!("wait_random_exponential({curve})"),
                (Jitter::NONE, add) if caps_last && floor == 0.0 => {
                    format!("wait_exponential_jitter({curve}, jitter={})", number(add))
                }
                _ => return None,
            }
        }
        _ => return None,
    };
    Some(format!("tenacity.{strategy}"))
}

fn own_backoff(policy: &Policy) -> String {
    let backoff = &policy.backoff;
    let limited = |applies: bool, by: &str, limit: f64, value: String| match applies {
        true => format!("{by}({}, {value})", number(limit)),
        false => value,
    };
    let floored = |value| limited(backoff.floor > 0.0, "max", backoff.floor, value);
    let capped = |applies: bool, value| {
        limited(
            applies && backoff.cap.is_finite(),
            "min",
            backoff.cap,
            value,
        )
    };
    let (base, mut body) = (number(backoff.base), String::new());
    let add = if backoff.jitter_add > 0.0 {
        format!(" + {}", number(backoff.jitter_add))
    } else {
        String::new()
    };
    body += &line_if(
        backoff.immediate_first_retry,
        "    if state.attempt_number == 1:\n        return 0.0",
    );
    let (low, high, caps_last) = match backoff.jitter {
        Jitter::Decorrelated => {
            body += &format!("    previous = max({base}, vars(state).get(\"previous\", 0.0))\n");
            (floored(base), format!("3 * previous{add}"), true)
        }
        Jitter::Uniform { low, high } => {
            let (steps, multiple) = growth(backoff.growth, policy.attempts);
            let nominal = capped(
                backoff.cap_order != CapOrder::AfterJitter,
                floored(format!("{base} * {multiple}")),
            );
            body += &format!("{steps}    nominal = {nominal}\n");
            let times = |share| {
                if share == 1.0 {
                    "nominal".into()
                } else {
                    format!("{} * nominal", number(share))
                }
            };
            (
                floored(times(low)),
                times(high) + &add,
                backoff.cap_order != CapOrder::BeforeJitter,
            )
        }
    };
    let high = floored(high);
    let drawn = if low == high {
        low
    } else {
        format!("random.uniform({low}, {high})")
    };
    body += &format!("    seconds = {}\n", capped(caps_last, drawn));
    body += &line_if(
        backoff.jitter == Jitter::Decorrelated,
        "    vars(state)[\"previous\"] = seconds",
    );
    function("backoff", &body)
}

/// Statements, and then the multiple of the base. Growth stops near 1e200, as Python would raise beyond 1e308.
fn growth(growth: Growth, attempts: Option<u32>) -> (&'static str, String) {
    match growth {
        Growth::Constant | Growth::Exponential { factor: 1.0 } => ("", "1".into()),
        Growth::Linear => ("", "state.attempt_number".into()),
        Growth::Fibonacci => (
            "    multiple, following = 1, 1\n    for _ in range(min(state.attempt_number - 1, 950)):\n        \
             multiple, following = following, multiple + following\n",
            "multiple".into(),
        ),
        Growth::Exponential { factor } => {
            let highest = (200.0 / libm::log10(factor)).floor();
            let exponent = match attempts.is_some_and(|attempts| f64::from(attempts) <= highest) {
                true => "(state.attempt_number - 1)".into(),
                false => format!("min(state.attempt_number - 1, {highest})"),
            };
            ("", format!("{} ** {exponent}", number(factor)))
        }
    }
}

/// What hints and the deadline do to `seconds`.
fn adjustments(policy: &Policy) -> String {
    let (hints, longest) = (policy.hints, number(policy.hints.longest));
    let hint = match hints.long_hint {
        LongHint::Cut if hints.longest.is_finite() => format!("min(hint(state), {longest})"),
        LongHint::Ignore if hints.longest.is_finite() => {
            format!("(hint(state) if hint(state) <= {longest} else 0)")
        }
        _ => "hint(state)".into(),
    };
    let obeyed = if hints.replace_wait {
        format!("{hint} or seconds")
    } else {
        format!("max(seconds, {hint})")
    };
    let left = format!(
        "{} - (state.seconds_since_start or 0)",
        number(policy.deadline.limit)
    );
    let truncates = policy.deadline.is_set() && policy.deadline.rule == Truncate;
    line_if(hints.respected, format!("    seconds = {obeyed}"))
        + &line_if(
            truncates,
            format!("    seconds = max(0, min(seconds, {left}))"),
        )
}

fn stop(policy: &Policy) -> String {
    let (limit, hints) = (number(policy.deadline.limit), policy.hints);
    let mut stops = Vec::from_iter(
        policy
            .attempts
            .map(|attempts| format!("tenacity.stop_after_attempt({attempts})")),
    );
    stops.extend(
        policy
            .deadline
            .is_set()
            .then(|| match policy.deadline.rule {
                AfterFailure | Truncate => format!("tenacity.stop_after_delay({limit})"),
                TotalWait => format!(
                    "lambda state: round(state.idle_for + state.upcoming_sleep, 9) > {limit}"
                ),
                _ => format!("tenacity.stop_before_delay({limit})"),
            }),
    );
    stops.extend(
        hints
            .stops(f64::MAX)
            .then(|| format!("lambda state: hint(state) > {}", number(hints.longest))),
    );
    match &stops[..] {
        [] => "tenacity.stop_never".into(),
        [only] => only.clone(),
        _ => format!(
            "tenacity.stop_any(\n        {},\n    )",
            stops.join(",\n        ")
        ),
    }
}
