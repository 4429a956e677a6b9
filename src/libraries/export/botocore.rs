//! botocore's `Config`, which boto3 also takes. It sets the count and the timeouts, and no wait.

use super::nearest::{Curve, without_deadline, without_hints};
use super::syntax::{line_if, number};
use super::{Library, Written};
use crate::error::{Result, bail};
use crate::model::backoff::CapOrder;
use crate::model::policy::Policy;
use crate::model::statuses::Statuses;
use crate::text;

const TRANSIENT: Curve = Curve {
    base: 0.05,
    factor: 2.0,
    cap: 20.0,
    low: 0.0,
    high: 1.0,
};
const THROTTLING: Curve = Curve {
    base: 1.0,
    ..TRANSIENT
};

pub static LIBRARY: Library = Library {
    name: "botocore",
    search: &[
        ("base_delay", "50ms"),
        ("backoff", "exponential"),
        ("factor", "2"),
        ("max_delay", "20s"),
        ("jitter", "full"),
        ("retry_on", "429,500,502,503,504"),
        ("respect_retry_after", "false"),
    ],
    version: "botocore 1.45.11",
    language: "python",
    file_name: "policy.py",
    waits: "botocore's waits cannot be configured.",
    write,
};

fn write(wanted: &Policy) -> Result<Written> {
    let retry_on = Statuses::from_iter([429..=429, 500..=500, 502..=504]);
    let policy = without_deadline(Policy {
        retry_on,
        ..without_hints(wanted, TRANSIENT.backoff(CapOrder::BeforeJitter))
    });
    let Some(attempts) = policy.attempts else {
        bail!(
            "botocore cannot retry without limit; set attempts to a number, such as --attempts 10"
        );
    };
    let timeouts = format!(
        "    connect_timeout={0},\n    read_timeout={0},",
        number(policy.timeout)
    );
    let code = format!(
        "from botocore.config import Config\n\n\
         # Use as boto3.client(\"s3\", config=policy).\n\
         policy = Config(\n    \
         # total_max_attempts counts the first attempt too; max_attempts would not.\n    \
         retries={{\"mode\": \"standard\", \"total_max_attempts\": {attempts}}},\n{})\n",
        line_if(policy.timeout.is_finite(), timeouts),
    );
    let throttled = THROTTLING.backoff(CapOrder::BeforeJitter);
    let throttled_wait = throttled
        .widest_waits()
        .take(attempts as usize - 1)
        .fold(0.0, |sum, wait| sum + wait.greatest());
    let cautions = vec![
        format!(
            "After throttling errors, and after all errors before botocore 1.44, waits start from 1s and sum to at most {}.",
            text::duration(throttled_wait)
        ),
        "botocore's timeouts, 60s unless set, limit connecting and each read, not the whole call."
            .into(),
        "A client stops retrying when its token bucket is empty.".into(),
    ];
    Ok(Written {
        policy,
        code,
        cautions,
    })
}
