//! The `wait` argument: one of tenacity's own strategies, or functions where none is exact.

use crate::libraries::export::syntax::{Code, in_seconds, number};
use crate::model::backoff::{Backoff, CapOrder, Growth, Jitter};
use crate::model::deadline::DeadlineRule;
use crate::model::hints::{HintRule, Hints, LongHint};
use crate::model::policy::Policy;
use crate::model::units::Seconds;

pub struct WaitStrategy {
    pub expression: String,
    /// What the expression refers to.
    pub definitions: Vec<String>,
}

pub fn strategy(policy: &Policy) -> WaitStrategy {
    let adjustments = adjustments(policy);
    let backoff = match builtin(&policy.backoff) {
        Some(expression) if adjustments.is_empty() => {
            return WaitStrategy {
                expression,
                definitions: Vec::new(),
            };
        }
        Some(expression) => format!("backoff = {expression}\n"),
        None => own_backoff(policy),
    };
    if adjustments.is_empty() {
        return WaitStrategy {
            expression: "backoff".into(),
            definitions: vec![backoff],
        };
    }

    let wait = function(
        "wait",
        &format!("    seconds = backoff(state)\n{adjustments}"),
    );
    WaitStrategy {
        expression: "wait".into(),
        definitions: vec![backoff, wait],
    }
}

/// A strategy whose body sets `seconds`.
fn function(name: &str, body: &str) -> String {
    let signature = format!("def {name}(state: tenacity.RetryCallState) -> float:");
    format!("{signature}\n{body}    return float(seconds)\n")
}

/// One of tenacity's own strategies, if any is exact.
fn builtin(backoff: &Backoff) -> Option<String> {
    if backoff.immediate_first_retry {
        return None;
    }

    let is_plain = backoff.jitter == Jitter::NONE && backoff.jitter_add == Seconds::ZERO;
    let grows = backoff.base > Seconds::ZERO && backoff.growth != Growth::Constant;
    if is_plain && !grows {
        let wait = in_seconds(backoff.wait(1, Seconds::ZERO).least());
        return Some(format!("tenacity.wait_fixed({wait})"));
    }

    match backoff.growth {
        Growth::Linear if is_plain && backoff.floor == Seconds::ZERO => {
            let base = in_seconds(backoff.base);
            let limits = limits(backoff);
            Some(format!(
                "tenacity.wait_incrementing(start={base}, increment={base}{limits})"
            ))
        }
        Growth::Exponential { factor } if grows => builtin_exponential(backoff, factor),
        Growth::Exponential { .. } | Growth::Linear | Growth::Constant | Growth::Fibonacci => None,
    }
}

fn builtin_exponential(backoff: &Backoff, factor: f64) -> Option<String> {
    let base = in_seconds(backoff.base);
    let curve = format!(
        "multiplier={base}, exp_base={}{}",
        number(factor),
        limits(backoff)
    );

    let adds_jitter = backoff.jitter_add > Seconds::ZERO;
    let caps_first = !backoff.cap.is_finite() || backoff.cap_order == CapOrder::BeforeJitter;
    let caps_last = !backoff.cap.is_finite() || backoff.cap_order != CapOrder::BeforeJitter;
    match backoff.jitter {
        Jitter::NONE if !adds_jitter => Some(format!("tenacity.wait_exponential({curve})")),
        Jitter::NONE if caps_last && backoff.floor == Seconds::ZERO => {
            let jitter = in_seconds(backoff.jitter_add);
            Some(format!(
                "tenacity.wait_exponential_jitter({curve}, jitter={jitter})"
            ))
        }
        Jitter::FULL if !adds_jitter && caps_first => {
            Some(format!("tenacity.wait_random_exponential({curve})"))
        }
        Jitter::Uniform { .. } | Jitter::Decorrelated => None,
    }
}

/// The floor and the cap as further arguments.
fn limits(backoff: &Backoff) -> String {
    let mut arguments = String::new();
    if backoff.floor > Seconds::ZERO {
        arguments += &format!(", min={}", in_seconds(backoff.floor));
    }
    if backoff.cap.is_finite() {
        arguments += &format!(", max={}", in_seconds(backoff.cap));
    }
    arguments
}

fn own_backoff(policy: &Policy) -> String {
    let backoff = &policy.backoff;
    let mut body = Code::default();
    if backoff.immediate_first_retry {
        body.line("    if state.attempt_number == 1:\n        return 0.0");
    }

    match backoff.jitter {
        Jitter::Decorrelated => {
            let base = in_seconds(backoff.base);
            let seconds = capped(backoff, drawn(backoff, &base, "3 * previous"));
            body.line(format!(
                r#"    previous = max({base}, vars(state).get("previous", 0.0))"#
            ));
            body.line(format!("    seconds = {seconds}"));
            body.line(r#"    vars(state)["previous"] = seconds"#);
        }
        Jitter::Uniform { low, high } => {
            add_nominal(&mut body, policy);
            let mut seconds = drawn(backoff, &times_nominal(low), &times_nominal(high));
            if backoff.cap_order != CapOrder::BeforeJitter {
                seconds = capped(backoff, seconds);
            }
            body.line(format!("    seconds = {seconds}"));
        }
    }
    function("backoff", &body.finish())
}

/// Sets `nominal`. Growth stops near 1e200, as Python would raise beyond 1e308.
fn add_nominal(body: &mut Code, policy: &Policy) {
    let backoff = &policy.backoff;
    let multiple = match backoff.growth {
        Growth::Constant | Growth::Exponential { factor: 1.0 } => "1".into(),
        Growth::Linear => "state.attempt_number".into(),
        Growth::Fibonacci => {
            body.line("    multiple, following = 1, 1");
            body.line("    for _ in range(min(state.attempt_number - 1, 950)):");
            body.line("        multiple, following = following, multiple + following");
            "multiple".into()
        }
        Growth::Exponential { factor } => power(factor, policy.attempts),
    };

    let mut nominal = floored(
        backoff,
        format!("{} * {multiple}", in_seconds(backoff.base)),
    );
    if backoff.cap_order != CapOrder::AfterJitter {
        nominal = capped(backoff, nominal);
    }
    body.line(format!("    nominal = {nominal}"));
}

fn power(factor: f64, attempts: Option<u32>) -> String {
    let highest = (200.0 / libm::log10(factor)).floor();
    let factor = number(factor);
    if attempts.is_some_and(|attempts| f64::from(attempts) <= highest) {
        format!("{factor} ** (state.attempt_number - 1)")
    } else {
        format!("{factor} ** min(state.attempt_number - 1, {highest})")
    }
}

fn times_nominal(multiple: f64) -> String {
    if multiple == 1.0 {
        "nominal".into()
    } else {
        format!("{} * nominal", number(multiple))
    }
}

/// A draw between two expressions, with the floor and the added jitter.
fn drawn(backoff: &Backoff, low: &str, high: &str) -> String {
    let mut high = high.to_owned();
    if backoff.jitter_add > Seconds::ZERO {
        high += &format!(" + {}", in_seconds(backoff.jitter_add));
    }

    let low = floored(backoff, low.into());
    let high = floored(backoff, high);
    if low == high {
        low
    } else {
        format!("random.uniform({low}, {high})")
    }
}

fn floored(backoff: &Backoff, value: String) -> String {
    if backoff.floor > Seconds::ZERO {
        format!("max({}, {value})", in_seconds(backoff.floor))
    } else {
        value
    }
}

fn capped(backoff: &Backoff, value: String) -> String {
    if backoff.cap.is_finite() {
        format!("min({}, {value})", in_seconds(backoff.cap))
    } else {
        value
    }
}

/// What hints and the deadline do to `seconds`.
fn adjustments(policy: &Policy) -> String {
    let mut code = Code::default();
    if policy.hints.respected {
        code.line(format!("    seconds = {}", with_hint(policy.hints)));
    }
    if policy.deadline.is_set() && policy.deadline.rule == DeadlineRule::Truncate {
        let limit = in_seconds(policy.deadline.limit);
        let left = format!("{limit} - (state.seconds_since_start or 0)");
        code.line(format!("    seconds = max(0, min(seconds, {left}))"));
    }
    code.finish()
}

fn with_hint(hints: Hints) -> String {
    let longest = in_seconds(hints.longest);
    let hint = match hints.long_hint {
        LongHint::Cut if hints.longest.is_finite() => format!("min(hint(state), {longest})"),
        LongHint::Ignore if hints.longest.is_finite() => {
            format!("(hint(state) if hint(state) <= {longest} else 0)")
        }
        LongHint::Cut | LongHint::Ignore | LongHint::Stop => "hint(state)".into(),
    };
    match hints.rule {
        HintRule::Replace => format!("{hint} or seconds"),
        HintRule::Longer => format!("max(seconds, {hint})"),
    }
}
