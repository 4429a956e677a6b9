//! urllib3's `Retry`, which `requests` also takes.

use super::curve::Curve;
use super::library::{Configuration, Library};
use super::nearest::{basic, limit_or, without_deadline};
use super::syntax::{Code, in_prose, in_seconds, python_set};
use crate::error::Result;
use crate::model::backoff::{Backoff, CapOrder, Jitter};
use crate::model::hints::{HintRule, Hints, LongHint};
use crate::model::policy::Policy;
use crate::model::status::Statuses;
use crate::model::units::Seconds;

const DEFAULT_LONGEST_HINT: Seconds = Seconds(21_600.0);
const RETRIED_WITH_A_HINT: Statuses = Statuses::NONE
    .with(413..=413)
    .with(429..=429)
    .with(503..=503);

pub static LIBRARY: Library = Library {
    name: "urllib3",
    search: &[
        ("backoff", "exponential"),
        ("factor", "2"),
        ("jitter", "none"),
        ("jitter_add", "0.5s"),
        ("max_delay_applies", "both"),
        ("immediate_first_retry", "true"),
        ("retry_after_rule", "replace"),
        ("max_retry_after", "6h"),
        ("retry_on_hint", "413,429,503"),
    ],
    version: "urllib3 2.8.1",
    language: "python",
    file_name: "policy.py",
    waits: "urllib3 makes its first retry immediately, always doubles, and adds jitter of a \
            fixed size before the cap.",
    write,
};

fn write(wanted: &Policy) -> Result<Configuration> {
    // Timeouts stay retried: `read=0` would also give up on a connection that is reset.
    let policy = without_deadline(Policy {
        retry_on_hint: RETRIED_WITH_A_HINT,
        hints: Hints {
            respected: wanted.hints.respected,
            rule: HintRule::Replace,
            longest: limit_or(Seconds(wanted.hints.longest.0.ceil()), DEFAULT_LONGEST_HINT),
            long_hint: LongHint::Cut,
        },
        ..basic(wanted, backoff(wanted))
    });
    Ok(Configuration {
        code: code(&policy),
        cautions: cautions(&policy),
        policy,
    })
}

fn backoff(wanted: &Policy) -> Backoff {
    let mut without_added_jitter = wanted.clone();
    without_added_jitter.backoff.jitter_add = Seconds::ZERO;
    let curve = Curve::of(&without_added_jitter);

    // A band becomes added jitter, as wide as it is on the first wait.
    let mut jitter_add = wanted.backoff.jitter_add;
    if wanted.backoff.jitter != Jitter::NONE {
        jitter_add += curve.base * (curve.high - curve.low);
    }

    // With a base of 0, a cap at the base would cut the jitter away.
    let curve = if curve.ever_waits() {
        curve.doubling()
    } else {
        Curve {
            factor: 2.0,
            ..curve
        }
    };
    Backoff {
        jitter_add,
        immediate_first_retry: true,
        ..curve.without_jitter().backoff(CapOrder::Both)
    }
}

fn code(policy: &Policy) -> String {
    let Policy { backoff, hints, .. } = policy;
    let total = policy
        .attempts
        .map_or("None".into(), |attempts| (attempts - 1).to_string());
    let cap = if backoff.cap.is_finite() {
        in_seconds(backoff.cap)
    } else {
        "float(\"inf\")".into()
    };
    let respects_hints = if hints.respected { "True" } else { "False" };

    let mut code = Code::default();
    code.line("import urllib3\n");
    code.line(
        "# Use as urllib3.PoolManager(retries=policy), \
         or in requests as HTTPAdapter(max_retries=policy).",
    );
    code.line("policy = urllib3.Retry(");
    code.line(format!(
        "    total={total},  # retries: the first attempt does not count"
    ));
    code.line(format!("    backoff_factor={},", in_seconds(backoff.base)));
    code.line(format!("    backoff_max={cap},"));
    if backoff.jitter_add > Seconds::ZERO {
        code.line(format!(
            "    backoff_jitter={},",
            in_seconds(backoff.jitter_add)
        ));
    }

    code.line(format!(
        "    status_forcelist={},",
        python_set(&policy.retry_on)
    ));
    if policy.idempotent {
        code.line("    allowed_methods=None,  # POST and PATCH too");
    }
    code.line(format!("    respect_retry_after_header={respects_hints},"));
    if hints.longest != DEFAULT_LONGEST_HINT {
        code.line(format!(
            "    retry_after_max={},",
            in_seconds(hints.longest)
        ));
    }
    code.line(")");

    if policy.timeout.is_finite() {
        code.line(format!(
            "timeout = urllib3.Timeout(total={})",
            in_seconds(policy.timeout)
        ));
    }
    code.finish()
}

fn cautions(policy: &Policy) -> Vec<String> {
    let needs_a_hint = |&status: &u16| !policy.retry_on.contains(status);
    let invited = in_prose(policy.retry_on_hint.iter().filter(needs_a_hint));

    let mut cautions = Vec::new();
    if policy.hints.respected && !invited.is_empty() {
        cautions.push(format!(
            "urllib3 also retries {invited} when the response has a Retry-After."
        ));
    }
    if !policy.idempotent {
        cautions.push(
            "POST and PATCH are retried only if they never connected. \
             If repeating them is harmless, add --idempotent."
                .into(),
        );
    }
    if policy.timeout.is_finite() {
        cautions.push(
            "Pass timeout to the pool as well. \
             It limits connecting and each read, not a whole slow body."
                .into(),
        );
    }
    cautions.push("Each redirect that urllib3 follows uses up a retry.".into());
    cautions
}
