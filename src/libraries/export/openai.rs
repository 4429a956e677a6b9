//! The Python clients of OpenAI and Anthropic, which differ only in how they take long hints.

use super::nearest::{Curve, retries, without_deadline};
use super::syntax::number;
use super::{Library, Written};
use crate::model::backoff::CapOrder;
use crate::model::hints::{Hints, LongHint};
use crate::model::policy::Policy;
use crate::model::statuses::Statuses;

const WAITS: Curve = Curve {
    base: 0.5,
    factor: 2.0,
    cap: 8.0,
    low: 0.75,
    high: 1.0,
};
const DEFAULT_TIMEOUT: f64 = 600.0;

macro_rules! search {
    ($($own:expr),*) => {
        &[
            ("base_delay", "0.5s"), ("backoff", "exponential"), ("factor", "2"), ("max_delay", "8s"),
            ("jitter", "75%-100%"), ("timeout", "600s"), ("retry_on", "408,409,429,5xx"),
            ("retry_after_rule", "replace"), $($own),*
        ]
    };
}

pub static OPENAI: Library = Library {
    name: "openai",
    search: search![("max_retry_after", "120s"), ("long_retry_after", "stop")],
    version: "openai-python 3.77.0",
    language: "python",
    file_name: "policy.py",
    waits: "The client's waits cannot be configured; for others, set max_retries=0 and export to tenacity.",
    write: |wanted| Ok(write(wanted, "openai.OpenAI", 120.0, LongHint::Stop)),
};

pub static ANTHROPIC: Library = Library {
    name: "anthropic",
    search: search![("max_retry_after", "4294967s")],
    version: "anthropic-python 2.25.0",
    write: |wanted| {
        Ok(write(
            wanted,
            "anthropic.Anthropic",
            4_294_967.0,
            LongHint::Cut,
        ))
    },
    ..OPENAI
};

fn write(wanted: &Policy, client: &str, longest: f64, long_hint: LongHint) -> Written {
    let policy = without_deadline(Policy {
        backoff: WAITS.backoff(CapOrder::BeforeJitter),
        // Lifting the client's own timeout would let a call hang for ever.
        timeout: if wanted.timeout.is_finite() {
            wanted.timeout
        } else {
            DEFAULT_TIMEOUT
        },
        retry_on: Statuses::from_iter([408..=409, 429..=429, 500..=599]),
        hints: Hints {
            respected: true,
            replace_wait: true,
            longest,
            long_hint,
        },
        ..wanted.clone()
    });
    let code = format!(
        "# Use as {client}(**policy), or as client.with_options(**policy).\n\
         policy = {{\n    \"max_retries\": {},  # the first attempt does not count\n    \"timeout\": {},\n}}\n",
        retries(&policy),
        number(policy.timeout),
    );
    let cautions =
        vec!["The timeout limits connecting and each read, not a whole streamed answer.".into()];
    Written {
        policy,
        code,
        cautions,
    }
}
