//! The outcome of a replay in words, and what to know when reading it.

use super::row::Replayed;
use crate::model::request::{Decision, Ending};
use crate::model::units::Seconds;
use crate::sim::trace::{Response, Trace, TracedCall};
use crate::text;

const MOST_UNUSED_SHOWN: usize = 20;

pub fn headline(trace: &Trace) -> String {
    let Some(last) = trace.calls.last() else {
        return "Exhausted with 0 attempts: there is no response.".into();
    };
    let outcome = match trace.ending() {
        Ending::Success => "Success".into(),
        Ending::Blocked => format!("Blocked by a {}", last.response),
        Ending::Deadline => "Ended by the deadline".into(),
        Ending::Exhausted if trace.stop.is_none() => "Exhausted, as the responses ran out,".into(),
        Ending::Exhausted => "Exhausted".into(),
    };

    let mut costs = vec![text::counted(trace.calls.len() as u64, "attempt")];
    if last.kicks > 0 {
        costs.push(text::counted(last.kicks.into(), "kick"));
    }
    if trace.time > Seconds::ZERO {
        costs.push(trace.time.to_string());
    }
    format!("{outcome} after {}.", text::list(costs, "and"))
}

pub fn all(replayed: &Replayed, unused: &[String]) -> Vec<String> {
    unused_responses(unused)
        .into_iter()
        .chain(hint_beats_cap(replayed))
        .collect()
}

fn unused_responses(unused: &[String]) -> Option<String> {
    let (shown, rest) = unused.split_at(unused.len().min(MOST_UNUSED_SHOWN));
    let more = if rest.is_empty() {
        String::new()
    } else {
        format!(" and {} more", rest.len())
    };
    (!shown.is_empty()).then(|| format!("Unused responses: {}{more}.", shown.join(", ")))
}

fn hint_beats_cap(replayed: &Replayed) -> Option<String> {
    let lengthened_wait = |call: &TracedCall| match call.decision {
        Decision::Retry { .. } => call.pause.filter(|&pause| pause > call.drawn),
        Decision::Stop(_) => None,
    };
    let longest = replayed
        .trace
        .calls
        .iter()
        .filter_map(lengthened_wait)
        .reduce(Seconds::max)?;

    (longest > replayed.policy.backoff.cap).then(|| {
        format!(
            "Retry-After beats max_delay: one wait is {longest}. To limit hints, set \
             max_retry_after or a deadline."
        )
    })
}

pub fn notes(all: &[Replayed]) -> Vec<String> {
    let has_timeout = |one: &&Replayed| {
        one.trace
            .calls
            .iter()
            .any(|call| call.response == Response::Timeout)
    };
    let policies = || all.iter().filter(has_timeout).map(|one| &one.policy);

    let mut notes = Vec::new();
    if policies().any(|policy| policy.idempotent) {
        notes.push(
            "After a timeout the write may have been applied; as it is idempotent, repeating it is \
             harmless.",
        );
    }
    if policies().any(|policy| !policy.idempotent) {
        notes.push(
            "After a timeout the write may have been applied, and a retry may apply it twice; use \
             an idempotency key.",
        );
    }
    if policies().any(|policy| !policy.timeout.is_finite()) {
        notes.push(
            "The policy has no timeout, so here a timeout takes no time; set timeout to count it.",
        );
    }
    notes.into_iter().map(Into::into).collect()
}

pub fn assumptions(all: &[Replayed]) -> Vec<String> {
    let mut assumptions = vec!["A call takes no time, unless it times out.".into()];
    if all.iter().any(|one| one.policy.backoff.is_random()) {
        assumptions
            .push("Jitter is one draw from the seed; `schedule` gives its whole range.".into());
    }
    assumptions
}
