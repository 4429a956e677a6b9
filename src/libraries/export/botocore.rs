//! botocore's `Config`, which boto3 also takes. It sets the count and the timeouts, and no wait.

use super::curve::Curve;
use super::library::{Configuration, Library};
use super::nearest::{basic, without_deadline};
use super::syntax::{Code, in_seconds};
use crate::error::{Result, bail};
use crate::model::backoff::CapOrder;
use crate::model::policy::Policy;
use crate::model::status::Statuses;
use crate::model::units::Seconds;

const TRANSIENT: Curve = Curve {
    base: Seconds(0.05),
    factor: 2.0,
    cap: Seconds(20.0),
    low: 0.0,
    high: 1.0,
};
const THROTTLING: Curve = Curve {
    base: Seconds(1.0),
    ..TRANSIENT
};
const RETRIED: Statuses = Statuses::NONE
    .with(429..=429)
    .with(500..=500)
    .with(502..=504);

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

fn write(wanted: &Policy) -> Result<Configuration> {
    let policy = without_deadline(Policy {
        retry_on: RETRIED,
        ..basic(wanted, TRANSIENT.backoff(CapOrder::BeforeJitter))
    });
    let Some(attempts) = policy.attempts else {
        bail!(
            Unsupported,
            "botocore cannot retry without limit; set attempts to a number, such as --attempts 10"
        );
    };
    Ok(Configuration {
        code: code(attempts, policy.timeout),
        cautions: cautions(attempts),
        policy,
    })
}

fn code(attempts: u32, timeout: Seconds) -> String {
    let mut code = Code::default();
    code.line("from botocore.config import Config\n");
    code.line("# Use as boto3.client(\"s3\", config=policy).");
    code.line("policy = Config(");
    code.line("    # total_max_attempts counts the first attempt too; max_attempts would not.");
    code.line(format!(
        r#"    retries={{"mode": "standard", "total_max_attempts": {attempts}}},"#
    ));
    if timeout.is_finite() {
        code.line(format!("    connect_timeout={},", in_seconds(timeout)));
        code.line(format!("    read_timeout={},", in_seconds(timeout)));
    }
    code.line(")");
    code.finish()
}

fn cautions(attempts: u32) -> Vec<String> {
    let throttled = THROTTLING.backoff(CapOrder::BeforeJitter);
    let waits = throttled.widest_waits().take(attempts as usize - 1);
    let in_all = waits.fold(Seconds::ZERO, |sum, wait| sum + wait.greatest());

    vec![
        format!(
            "After throttling errors, and after all errors before botocore 1.44, \
             waits start from 1s and sum to at most {in_all}."
        ),
        "botocore's timeouts, 60s unless set, limit connecting and each read, not the whole call."
            .into(),
        "A client stops retrying when its token bucket is empty.".into(),
    ]
}
