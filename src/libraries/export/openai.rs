//! The Python clients of OpenAI and Anthropic, which differ only in how they take long hints.

use super::curve::Curve;
use super::library::{Configuration, Library};
use super::nearest::{basic, limit_or, retries, without_deadline};
use super::syntax::{Code, in_seconds};
use crate::error::Result;
use crate::model::backoff::CapOrder;
use crate::model::hints::{HintRule, Hints, LongHint};
use crate::model::policy::Policy;
use crate::model::status::Statuses;
use crate::model::units::Seconds;

const WAITS: Curve = Curve {
    base: Seconds(0.5),
    factor: 2.0,
    cap: Seconds(8.0),
    low: 0.75,
    high: 1.0,
};
const DEFAULT_TIMEOUT: Seconds = Seconds(600.0);
const RETRIED: Statuses = Statuses::NONE
    .with(408..=409)
    .with(429..=429)
    .with(500..=599);

/// The settings that both clients share, and then those of one.
macro_rules! search {
    ($($own:expr),*) => {
        &[
            ("base_delay", "0.5s"),
            ("backoff", "exponential"),
            ("factor", "2"),
            ("max_delay", "8s"),
            ("jitter", "75%-100%"),
            ("timeout", "600s"),
            ("retry_on", "408,409,429,5xx"),
            ("retry_after_rule", "replace"),
            $($own),*
        ]
    };
}

pub static OPENAI: Library = Library {
    name: "openai",
    search: search![("max_retry_after", "120s"), ("long_retry_after", "stop")],
    version: "openai-python 3.77.0",
    language: "python",
    file_name: "policy.py",
    waits: "The client's waits cannot be configured; \
            for others, set max_retries=0 and export to tenacity.",
    write: |wanted| write(wanted, "openai.OpenAI", Seconds(120.0), LongHint::Stop),
};

pub static ANTHROPIC: Library = Library {
    name: "anthropic",
    search: search![("max_retry_after", "4294967s")],
    version: "anthropic-python 2.25.0",
    write: |wanted| {
        write(
            wanted,
            "anthropic.Anthropic",
            Seconds(4_294_967.0),
            LongHint::Cut,
        )
    },
    ..OPENAI
};

fn write(
    wanted: &Policy,
    client: &str,
    longest: Seconds,
    long_hint: LongHint,
) -> Result<Configuration> {
    let policy = without_deadline(Policy {
        // Lifting the client's own timeout would let a call hang for ever.
        timeout: limit_or(wanted.timeout, DEFAULT_TIMEOUT),
        retry_on: RETRIED,
        hints: Hints {
            respected: true,
            rule: HintRule::Replace,
            longest,
            long_hint,
        },
        ..basic(wanted, WAITS.backoff(CapOrder::BeforeJitter))
    });

    let caution = "The timeout limits connecting and each read, not a whole streamed answer.";
    Ok(Configuration {
        code: code(&policy, client),
        policy,
        cautions: vec![caution.into()],
    })
}

fn code(policy: &Policy, client: &str) -> String {
    let retries = retries(policy);
    let mut code = Code::default();
    code.line(format!(
        "# Use as {client}(**policy), or as client.with_options(**policy)."
    ));
    code.line("policy = {");
    code.line(format!(
        r#"    "max_retries": {retries},  # the first attempt does not count"#
    ));
    code.line(format!(r#"    "timeout": {},"#, in_seconds(policy.timeout)));
    code.line("}");
    code.finish()
}
