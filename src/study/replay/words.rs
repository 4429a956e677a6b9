//! A trace in words: each decision, its reason, and the outcome.

use crate::model::policy::Policy;
use crate::sim::trace::{Call, Client, Ending, Response, Trace};
use crate::text::{self, counted, duration};

pub fn response(response: Response) -> String {
    match response {
        Response::Status(status, _) => status.to_string(),
        Response::Timeout => "timeout".into(),
        Response::ConnectionError => "connection-error".into(),
    }
}

pub fn decision(call: &Call, trace: &Trace) -> &'static str {
    match (call.pause, call.ending) {
        (Some(_), None) => "retry",
        (Some(_), Some(_)) => "kick",
        (None, _) => trace.ending.status(),
    }
}

pub fn reason(call: &Call, trace: &Trace, client: &Client) -> String {
    let watchdog = client.watchdog;
    let ran_out = call.pause.is_none() && trace.ending == Ending::NoMoreResponses;
    let why = match call.ending {
        None if ran_out => "retryable".into(),
        None => why_it_waits(call, &client.policy),
        Some(ending) => why_it_ends(ending, call, client),
    };
    match call.ending {
        _ if ran_out => format!("{why}, but no response is left"),
        Some(_) if call.pause.is_some() => {
            format!("{why}; kick {} of {}", call.kicks + 1, watchdog.kicks)
        }
        Some(Ending::Blocked) if watchdog.kicks > 0 => format!("{why}, and never kicked"),
        Some(ending) if watchdog.kicks > 0 && ending != Ending::Success => {
            format!("{why}; no kick is left")
        }
        _ => why,
    }
}

fn why_it_waits(call: &Call, policy: &Policy) -> String {
    let (hints, hint) = (policy.hints, call.hint.unwrap_or(0.0));
    let wait = hints.wait(call.drawn, hint);
    let source = match hint {
        0.0 => "backoff",
        _ if !hints.respected => "backoff; Retry-After is not respected",
        _ if wait == hint => "Retry-After",
        _ if hint <= hints.longest => "backoff, which is longer than Retry-After",
        _ if wait == hints.longest => "Retry-After, cut to max_retry_after",
        _ => "backoff; Retry-After is above max_retry_after",
    };
    format!(
        "retryable; {source}{}",
        if call.pause < Some(wait) {
            ", shortened to the deadline"
        } else {
            ""
        }
    )
}

fn why_it_ends(ending: Ending, call: &Call, client: &Client) -> String {
    let policy = &client.policy;
    let deadline = duration(policy.deadline.limit);
    match (ending, call.response) {
        (Ending::Success, _) => "a 2xx status".into(),
        (Ending::Blocked, Response::Status(status, None))
            if client.retried_with_a_hint.contains(status) =>
        {
            "not in retry_on, and has no Retry-After".into()
        }
        (Ending::Blocked, _) => "not in retry_on".into(),
        (Ending::LastAttempt, _) => {
            format!("{} made", counted(policy.last_attempt().into(), "attempt"))
        }
        (Ending::HintTooLong, _) => format!(
            "Retry-After is above the limit of {}",
            duration(policy.hints.longest)
        ),
        (Ending::CallCutOff, _) => format!("the {deadline} deadline cut off the call"),
        (Ending::NoTimeFor(wait), _) if call.hint == Some(wait) => {
            format!("no time for Retry-After in the {deadline} deadline")
        }
        (Ending::NoTimeFor(wait), _) => format!(
            "no time for a {} wait in the {deadline} deadline",
            duration(wait)
        ),
        (Ending::NoMoreResponses, _) => "no response is left".into(),
    }
}

pub fn headline(trace: &Trace) -> String {
    let Some(last) = trace.calls.last() else {
        return "Exhausted with 0 attempts: there is no response.".into();
    };
    let outcome = match trace.ending {
        Ending::Success => "Success".into(),
        Ending::Blocked => format!("Blocked by a {}", response(last.response)),
        Ending::CallCutOff | Ending::NoTimeFor(_) => "Ended by the deadline".into(),
        Ending::NoMoreResponses => "Exhausted, as the responses ran out,".into(),
        Ending::LastAttempt | Ending::HintTooLong => "Exhausted".into(),
    };
    let mut costs = vec![counted(trace.calls.len() as u64, "attempt")];
    costs.extend((last.kicks > 0).then(|| counted(last.kicks.into(), "kick")));
    costs.extend((trace.time > 0.0).then(|| duration(trace.time)));
    format!("{outcome} after {}.", text::list(costs, "and"))
}

pub fn remarks(trace: &Trace, policy: &Policy, unused: &[String]) -> Vec<String> {
    const SHOWN: usize = 20;
    let mut remarks = Vec::new();
    if !unused.is_empty() {
        let more = if unused.len() > SHOWN {
            format!(" and {} more", unused.len() - SHOWN)
        } else {
            String::new()
        };
        remarks.push(format!(
            "Unused responses: {}{more}.",
            unused[..unused.len().min(SHOWN)].join(", ")
        ));
    }
    let longest = trace
        .calls
        .iter()
        .filter(|call| call.ending.is_none() && call.pause > Some(call.drawn));
    let longest = longest.filter_map(|call| call.pause).fold(0.0, f64::max);
    if longest > policy.backoff.cap {
        remarks.push(format!(
            "Retry-After beats max_delay: one wait is {}. To limit hints, set max_retry_after or a deadline.",
            duration(longest)
        ));
    }
    remarks
}

pub fn notes(trace: &Trace, policy: &Policy) -> Vec<&'static str> {
    let timed_out = trace
        .calls
        .iter()
        .any(|call| call.response == Response::Timeout);
    let notes = [
        (
            timed_out && policy.idempotent,
            "After a timeout the write may have been applied; as it is idempotent, repeating it is harmless.",
        ),
        (
            timed_out && !policy.idempotent,
            "After a timeout the write may have been applied, and a retry may apply it twice; use an idempotency key.",
        ),
        (
            timed_out && policy.timeout.is_infinite(),
            "The policy has no timeout, so here a timeout takes no time; set timeout to count it.",
        ),
    ];
    notes
        .iter()
        .filter(|note| note.0)
        .map(|note| note.1)
        .collect()
}
