//! The reason for each decision of a replay, in words.

use crate::model::policy::{Failure, Policy};
use crate::model::request::{Decision, Ending, Reply, Stop};
use crate::model::status::Status;
use crate::model::task::Watchdog;
use crate::model::units::Seconds;
use crate::sim::trace::{Trace, TracedCall};
use crate::text;

pub fn reason(call: &TracedCall, trace: &Trace, policy: &Policy, watchdog: Watchdog) -> String {
    let ran_out = call.pause.is_none() && trace.stop.is_none();
    let stop = match call.decision {
        Decision::Retry { .. } if ran_out => return "retryable, but no response is left".into(),
        Decision::Retry { after } => return why_it_waits(call, after, policy),
        Decision::Stop(stop) => stop,
    };

    let why = why_it_stops(stop, call, policy);
    if ran_out {
        format!("{why}, but no response is left")
    } else if call.pause.is_some() {
        format!("{why}; kick {} of {}", call.kicks + 1, watchdog.kicks)
    } else if watchdog.kicks == 0 || stop.ending() == Ending::Success {
        why
    } else if Watchdog::is_stalled(stop.ending(), call.reply) {
        format!("{why}; no kick is left")
    } else {
        format!("{why}, and never kicked")
    }
}

fn why_it_waits(call: &TracedCall, waited: Seconds, policy: &Policy) -> String {
    let hints = policy.hints;
    let hint = call.hint(policy).unwrap_or_default();
    let wait = hints.wait(call.drawn, hint);

    let source = match hint {
        Seconds::ZERO => "backoff",
        _ if !hints.respected => "backoff; Retry-After is not respected",
        _ if wait == hint => "Retry-After",
        _ if hint <= hints.longest => "backoff, which is longer than Retry-After",
        _ if wait == hints.longest => "Retry-After, cut to max_retry_after",
        _ => "backoff; Retry-After is above max_retry_after",
    };
    let shortened = if waited < wait {
        ", shortened to the deadline"
    } else {
        ""
    };
    format!("retryable; {source}{shortened}")
}

fn why_it_stops(stop: Stop, call: &TracedCall, policy: &Policy) -> String {
    let deadline = policy.deadline.limit;
    match stop {
        Stop::Success => "a 2xx status".into(),
        Stop::NotRetried => why_not_retried(call.reply, policy).into(),
        Stop::LastAttempt | Stop::CallLimit => {
            format!("{} made", text::attempts(Some(policy.last_attempt())))
        }
        Stop::HintTooLong => format!("Retry-After is above the limit of {}", policy.hints.longest),
        Stop::CutOff => format!("the {deadline} deadline cut off the call"),
        Stop::NoTimeFor(wait) if call.hint(policy) == Some(wait) => {
            format!("no time for Retry-After in the {deadline} deadline")
        }
        Stop::NoTimeFor(wait) => format!("no time for a {wait} wait in the {deadline} deadline"),
    }
}

fn why_not_retried(reply: Reply, policy: &Policy) -> &'static str {
    match reply {
        Reply::Failed(Failure {
            status: Status::Http(code),
            ..
        }) if policy.retries_with_a_hint(code) => "not in retry_on, and has no Retry-After",
        Reply::TimedOut => "retry_on_timeout is false",
        Reply::Failed(_) | Reply::Success | Reply::CutOff => "not in retry_on",
    }
}
