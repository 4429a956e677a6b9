//! How what a library will do differs from what was asked for, in words.

use super::Library;
use super::nearest::waits_drawn;
use super::syntax::in_prose;
use crate::model::backoff::{Jitter, Wait};
use crate::model::deadline::{Deadline, DeadlineRule};
use crate::model::hints::{Hints, LongHint};
use crate::model::policy::Policy;
use crate::model::statuses::Statuses;
use crate::text::{self, duration};

const WAITS_SHOWN: usize = 6;

pub fn between(wanted: &Policy, got: &Policy, library: &Library) -> Vec<String> {
    let contrast = |topic: &str, describe: fn(&Policy) -> String| {
        let (wanted, got) = (describe(wanted), describe(got));
        (wanted != got).then(|| format!("{topic}: {got}. Asked for: {wanted}."))
    };
    let ends = [
        contrast("Attempts", |policy| {
            policy
                .attempts
                .map_or("unlimited".into(), |count| text::count(count.into()))
        }),
        waits(wanted, got).map(|waits| format!("{waits} {}", library.waits)),
        contrast("Timeout of a call", |policy| limit(policy.timeout)),
        contrast("Deadline", |policy| deadline(policy.deadline)),
    ];
    let retries = [
        statuses(wanted, got),
        contrast("Retry-After", |policy| hints(policy.hints)),
    ];
    let ever_retries = wanted.last_attempt().max(got.last_attempt()) > 1;
    ends.into_iter()
        .chain(retries.into_iter().filter(|_| ever_retries))
        .flatten()
        .collect()
}

fn waits(wanted: &Policy, got: &Policy) -> Option<String> {
    let count = waits_drawn(wanted)
        .max(waits_drawn(got))
        .min(wanted.last_attempt().min(got.last_attempt()) - 1);
    let pairs = || {
        wanted
            .backoff
            .widest_waits()
            .zip(got.backoff.widest_waits())
            .take(count as usize)
    };
    let is_chained = |policy: &Policy| policy.backoff.jitter == Jitter::Decorrelated;
    let first_unlike = pairs().position(|(a, b)| !are_alike(a, b));
    let first =
        first_unlike.or((count > 1 && is_chained(wanted) != is_chained(got)).then_some(0))?;
    let (asked, run): (Vec<_>, Vec<_>) = pairs()
        .skip(first)
        .take(WAITS_SHOWN)
        .map(|(a, b)| (range(a), range(b)))
        .unzip();
    let from = if first > 0 {
        format!(" from retry {} on", first + 1)
    } else {
        String::new()
    };
    let more = if first + WAITS_SHOWN < count as usize {
        " and so on"
    } else {
        ""
    };
    Some(format!(
        "Waits{from}: {}{more}. Asked for: {}{more}.",
        run.join(", "),
        asked.join(", ")
    ))
}

fn are_alike(a: Wait, b: Wait) -> bool {
    let near = |a: f64, b: f64| a == b || (a - b).abs() <= 1e-9 * a.min(b);
    near(a.least(), b.least())
        && near(a.greatest(), b.greatest())
        && (near(a.least(), a.greatest()) || near(a.span, b.span))
}

fn range(wait: Wait) -> String {
    let (least, top) = (duration(wait.least()), wait.low + wait.span);
    match wait.is_fixed() {
        true => least,
        false if top > wait.cap => {
            format!("{least}-{} cut to {}", duration(top), duration(wait.cap))
        }
        false => format!("{least}-{}", duration(top)),
    }
}

/// In full, so that two limits never read the same.
fn limit(seconds: f64) -> String {
    if seconds.is_finite() {
        format!("{seconds}s")
    } else {
        "none".into()
    }
}

fn deadline(deadline: Deadline) -> String {
    let rule = match deadline.rule {
        _ if !deadline.is_set() => return "none".into(),
        DeadlineRule::Strict => {
            "cutting off a running call, and skipping a wait that would reach it"
        }
        DeadlineRule::Interrupt => "cutting off a running call or wait",
        DeadlineRule::BeforeWait => {
            "skipping a wait that would reach it, but letting a running call go on"
        }
        DeadlineRule::AfterFailure => "looked at only when a call fails",
        DeadlineRule::Truncate => {
            "shortening the last wait for one more call, and letting a running call go on"
        }
        DeadlineRule::TotalWait => "on the sum of waits alone, whatever time the calls take",
    };
    format!("{}, {rule}", limit(deadline.limit))
}

fn hints(hints: Hints) -> String {
    let rule = match (hints.respected, hints.replace_wait) {
        (false, _) => return "ignored".into(),
        (true, true) => "replaces the wait, even if it is shorter",
        (true, false) => "obeyed if it is longer than the wait",
    };
    let fate = match hints.long_hint {
        _ if hints.longest.is_infinite() => return rule.into(),
        LongHint::Cut => "is cut to that",
        LongHint::Ignore => "is ignored",
        LongHint::Stop => "ends the request",
    };
    format!("{rule}; above {} it {fate}", limit(hints.longest))
}

fn statuses(wanted: &Policy, got: &Policy) -> Option<String> {
    let only_in = |set: &Statuses, other: &Statuses| {
        in_prose(set.iter().filter(|&status| !other.contains(status)))
    };
    match (
        only_in(&got.retry_on, &wanted.retry_on).as_str(),
        only_in(&wanted.retry_on, &got.retry_on).as_str(),
    ) {
        ("", "") => None,
        (more, "") => Some(format!("Statuses: it also retries {more}.")),
        ("", fewer) => Some(format!("Statuses: it does not retry {fewer}.")),
        (more, fewer) => Some(format!(
            "Statuses: it also retries {more}, and does not retry {fewer}."
        )),
    }
}
