//! How what a library will do differs from what was asked for, in words.

use super::library::Library;
use super::nearest::waits_drawn;
use super::syntax::in_prose;
use crate::model::backoff::{Backoff, Jitter, Wait};
use crate::model::deadline::{Deadline, DeadlineRule};
use crate::model::hints::{HintRule, Hints, LongHint};
use crate::model::policy::Policy;
use crate::model::status::Statuses;
use crate::model::ties::are_tied;
use crate::model::units::Seconds;
use crate::text;

const WAITS_SHOWN: usize = 6;

pub fn between(wanted: &Policy, got: &Policy, library: &Library) -> Vec<String> {
    // With no `..`, a new field does not compile until it is compared.
    let Policy {
        attempts,
        backoff,
        timeout,
        retry_on_timeout,
        deadline,
        retry_on,
        retry_on_hint,
        hints,
        // A fact about the call, which no library changes.
        idempotent: _,
    } = wanted;

    let most_drawn = waits_drawn(wanted).max(waits_drawn(got));
    let shared_retries = wanted.last_attempt().min(got.last_attempt()) - 1;
    let compared = most_drawn.min(shared_retries) as usize;
    let unlike_waits = waits(backoff, &got.backoff, compared);

    let mut differences = vec![
        contrast("Attempts", count, *attempts, got.attempts),
        unlike_waits.map(|waits| format!("{waits} {}", library.waits)),
        contrast("Timeout of a call", limit, *timeout, got.timeout),
        contrast("Deadline", deadline_rule, *deadline, got.deadline),
    ];
    if wanted.last_attempt().max(got.last_attempt()) > 1 {
        differences.extend([
            statuses(retry_on, &got.retry_on),
            contrast(
                "A call that times out",
                retried,
                *retry_on_timeout,
                got.retry_on_timeout,
            ),
            contrast("Retry-After", hint_rule, *hints, got.hints),
        ]);
    }
    if hints.respected {
        differences.push(statuses_with_a_hint(retry_on_hint, got));
    }
    differences.into_iter().flatten().collect()
}

/// A sentence, if the two read differently.
fn contrast<T>(topic: &str, describe: fn(T) -> String, wanted: T, got: T) -> Option<String> {
    let wanted = describe(wanted);
    let got = describe(got);
    (wanted != got).then(|| format!("{topic}: {got}. Asked for: {wanted}."))
}

/// Compares the first `count` waits, and shows some from the first that differs.
fn waits(wanted: &Backoff, got: &Backoff, count: usize) -> Option<String> {
    // Decorrelated waits depend on each other, which their ranges do not show.
    let is_chained = |backoff: &Backoff| backoff.jitter == Jitter::Decorrelated;
    let mut pairs = wanted.widest_waits().zip(got.widest_waits()).take(count);
    let first = match pairs.position(|(a, b)| !are_alike(a, b)) {
        Some(first) => first,
        None if count > 1 && is_chained(wanted) != is_chained(got) => 0,
        None => return None,
    };

    let end = count.min(first + WAITS_SHOWN);
    let more = if end < count { " and so on" } else { "" };
    let [wanted, got] = [wanted, got].map(|backoff| {
        let shown = backoff.widest_waits().take(end).skip(first);
        Vec::from_iter(shown.map(range)).join(", ") + more
    });
    let topic = match first {
        0 => "Waits".into(),
        _ => format!("Waits from retry {} on", first + 1),
    };
    Some(format!("{topic}: {got}. Asked for: {wanted}."))
}

fn are_alike(a: Wait, b: Wait) -> bool {
    let tied = |a: Seconds, b: Seconds| are_tied(a.0, b.0);
    let have_same_ends = tied(a.least(), b.least()) && tied(a.greatest(), b.greatest());

    // Between the same ends, a wider span puts more of the draws at the cap.
    have_same_ends && (tied(a.least(), a.greatest()) || tied(a.span, b.span))
}

fn range(wait: Wait) -> String {
    let least = wait.least();
    let top = wait.low + wait.span;
    if wait.is_fixed() {
        least.to_string()
    } else if top > wait.cap {
        format!("{least}-{top} cut to {}", wait.cap)
    } else {
        format!("{least}-{top}")
    }
}

fn count(attempts: Option<u32>) -> String {
    attempts.map_or("unlimited".into(), |count| text::count(count.into()))
}

/// In full, so that two limits never read the same.
fn limit(limit: Seconds) -> String {
    if limit.is_finite() {
        format!("{}s", limit.0)
    } else {
        "none".into()
    }
}

fn retried(is_retried: bool) -> String {
    if is_retried { "retried" } else { "not retried" }.into()
}

fn deadline_rule(deadline: Deadline) -> String {
    if !deadline.is_set() {
        return "none".into();
    }

    let rule = match deadline.rule {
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

fn hint_rule(hints: Hints) -> String {
    if !hints.respected {
        return "ignored".into();
    }

    let rule = match hints.rule {
        HintRule::Replace => "replaces the wait, even if it is shorter",
        HintRule::Longer => "obeyed if it is longer than the wait",
    };
    if !hints.longest.is_finite() {
        return rule.into();
    }

    let fate = match hints.long_hint {
        LongHint::Cut => "is cut to that",
        LongHint::Ignore => "is ignored",
        LongHint::Stop => "ends the request",
    };
    format!("{rule}; above {} it {fate}", limit(hints.longest))
}

fn statuses(wanted: &Statuses, got: &Statuses) -> Option<String> {
    let more = in_prose(got.iter().filter(|&status| !wanted.contains(status)));
    let fewer = in_prose(wanted.iter().filter(|&status| !got.contains(status)));

    let difference = match (more.as_str(), fewer.as_str()) {
        ("", "") => return None,
        (more, "") => format!("also retries {more}"),
        ("", fewer) => format!("does not retry {fewer}"),
        (more, fewer) => format!("also retries {more}, and does not retry {fewer}"),
    };
    Some(format!("Statuses: it {difference}."))
}

/// Only those that are lost. Retrying more at the server's own invitation is a caution.
fn statuses_with_a_hint(wanted: &Statuses, got: &Policy) -> Option<String> {
    let is_lost =
        |&status: &u16| !got.retry_on.contains(status) && !got.retries_with_a_hint(status);
    let lost = text::list(wanted.iter().filter(is_lost), "or");
    (!lost.is_empty())
        .then(|| format!("Statuses: it does not retry {lost}, even with a Retry-After."))
}
