//! urllib3's `Retry`, which `requests` also takes.

use super::nearest::{Curve, without_deadline};
use super::syntax::{in_prose, line_if, number, python_set};
use super::{Library, Written};
use crate::error::Result;
use crate::model::backoff::{Backoff, CapOrder, Jitter};
use crate::model::hints::{Hints, LongHint};
use crate::model::policy::Policy;

const DEFAULT_LONGEST_HINT: f64 = 21_600.0;
pub const RETRIED_WITH_A_HINT: [u16; 3] = [413, 429, 503];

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
    ],
    version: "urllib3 2.8.1",
    language: "python",
    file_name: "policy.py",
    waits: "urllib3 makes its first retry immediately, always doubles, and adds jitter of a fixed size before the cap.",
    write,
};

fn write(wanted: &Policy) -> Result<Written> {
    let policy = without_deadline(Policy {
        backoff: backoff(wanted),
        hints: Hints {
            replace_wait: true,
            longest: if wanted.hints.longest.is_finite() {
                wanted.hints.longest.ceil()
            } else {
                DEFAULT_LONGEST_HINT
            },
            long_hint: LongHint::Cut,
            ..wanted.hints
        },
        ..wanted.clone()
    });
    let Policy {
        backoff,
        hints,
        timeout,
        ..
    } = policy;
    let total = policy
        .attempts
        .map_or("None".into(), |attempts| (attempts - 1).to_string());
    let cap = if backoff.cap.is_finite() {
        number(backoff.cap)
    } else {
        "float(\"inf\")".into()
    };
    let code = [
        "import urllib3\n\n# Use as urllib3.PoolManager(retries=policy), or in requests as HTTPAdapter(max_retries=policy).\n",
        &format!("policy = urllib3.Retry(\n    total={total},  # retries: the first attempt does not count\n"),
        &format!("    backoff_factor={},\n    backoff_max={cap},\n", number(backoff.base)),
        &line_if(backoff.jitter_add > 0.0, format!("    backoff_jitter={},", number(backoff.jitter_add))),
        &format!("    status_forcelist={},\n", python_set(&policy.retry_on)),
        &line_if(policy.idempotent, "    allowed_methods=None,  # POST and PATCH too"),
        &format!("    respect_retry_after_header={},\n", if hints.respected { "True" } else { "False" }),
        &line_if(hints.longest != DEFAULT_LONGEST_HINT, format!("    retry_after_max={},", number(hints.longest))),
        ")\n",
        &line_if(timeout.is_finite(), format!("timeout = urllib3.Timeout(total={})", number(timeout))),
    ]
    .concat();
    let invited = in_prose(
        RETRIED_WITH_A_HINT
            .into_iter()
            .filter(|&status| !policy.retry_on.contains(status)),
    );
    let also_retried =
        format!("urllib3 also retries {invited} when the response has a Retry-After.");
    let cautions = [
        (
            hints.respected && !invited.is_empty(),
            also_retried.as_str(),
        ),
        (
            !policy.idempotent,
            "POST and PATCH are retried only if they never connected. If repeating them is harmless, add --idempotent.",
        ),
        (
            timeout.is_finite(),
            "Pass timeout to the pool as well. It limits connecting and each read, not a whole slow body.",
        ),
        (true, "Each redirect that urllib3 follows uses up a retry."),
    ];
    let cautions = cautions
        .iter()
        .filter(|caution| caution.0)
        .map(|caution| caution.1.into())
        .collect();
    Ok(Written {
        policy,
        code,
        cautions,
    })
}

fn backoff(wanted: &Policy) -> Backoff {
    let keeps_shape = wanted.backoff.jitter == Jitter::NONE;
    let steady = Policy {
        backoff: Backoff {
            jitter_add: 0.0,
            ..wanted.backoff
        },
        ..wanted.clone()
    };
    let curve = Curve::of(&steady);
    let spread = if keeps_shape {
        0.0
    } else {
        (curve.high - curve.low) * curve.base
    };
    let jitter_add = wanted.backoff.jitter_add + spread;
    let curve = if curve.base > 0.0 {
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
        ..curve.with_band(1.0, 1.0).backoff(CapOrder::Both)
    }
}
