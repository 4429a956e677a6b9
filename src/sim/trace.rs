//! What a policy and a watchdog do with a given sequence of responses.

use super::rng::{Rng, Seed, Uniform};
use crate::model::policy::{Failure, Policy};
use crate::model::request::{Answer, Decision, Ending, Reply, Request, Stop};
use crate::model::status::Status;
use crate::model::task::Watchdog;
use crate::model::units::Seconds;
use std::fmt;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Response {
    /// A connection error has no hint.
    Status(Status, Option<RetryAfter>),
    Timeout,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum RetryAfter {
    In(Seconds),
    /// A date, as the time from the first call to it. It may be negative.
    Until(Seconds),
}

#[derive(Debug, Clone, Copy)]
pub struct TracedCall {
    pub response: Response,
    pub reply: Reply,
    pub decision: Decision,
    /// Since the first call of all.
    pub start: Seconds,
    /// The kicks before it.
    pub kicks: u32,
    /// The wait that the policy drew after it, before any hint or deadline.
    pub drawn: Seconds,
    /// The wait or the watchdog's pause before the next call, if there is one.
    pub pause: Option<Seconds>,
}

#[derive(Debug, Clone)]
pub struct Trace {
    pub calls: Vec<TracedCall>,
    /// `None` if it would go on, but the responses have run out.
    pub stop: Option<Stop>,
    pub time: Seconds,
}

impl fmt::Display for Response {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Status(status, _) => status.fmt(f),
            Self::Timeout => f.write_str("timeout"),
        }
    }
}

impl TracedCall {
    /// The hint that came with it, if it is a failure that the policy retries.
    pub fn hint(&self, policy: &Policy) -> Option<Seconds> {
        match self.reply {
            Reply::Failed(failure) if policy.retries(failure) => failure.hint,
            Reply::Failed(_) | Reply::Success | Reply::TimedOut | Reply::CutOff => None,
        }
    }

    /// Whether its client gave up on it, and so cannot know what it did.
    pub fn was_abandoned(&self) -> bool {
        self.response == Response::Timeout
    }
}

impl Trace {
    pub fn ending(&self) -> Ending {
        self.stop.map_or(Ending::Exhausted, Stop::ending)
    }
}

pub fn trace(policy: &Policy, watchdog: Watchdog, responses: &[Response], seed: u64) -> Trace {
    let mut rng = Rng::new(&mut Seed::new(seed).stream(0));
    let mut trace = Trace {
        calls: Vec::new(),
        stop: None,
        time: Seconds::ZERO,
    };
    let mut request = Request::default();
    let mut request_start = Seconds::ZERO;
    let mut kicks = 0;

    for (index, &response) in responses.iter().enumerate() {
        let start = request_start + request.elapsed;
        request.start_call();
        let reply = hear(&mut request, policy, response, start);
        let replied = request_start + request.elapsed;
        let decision = request.on_reply(policy, reply, |request| {
            request.next_wait(policy).at(rng.uniform())
        });
        let mut call = TracedCall {
            response,
            reply,
            decision,
            start,
            kicks,
            drawn: request.last_drawn,
            pause: None,
        };

        match decision {
            Decision::Retry { after } => {
                trace.time = replied;
                call.pause = Some(after);
            }
            Decision::Stop(stop)
                if kicks < watchdog.kicks && Watchdog::is_stalled(stop.ending(), reply) =>
            {
                trace.time = request_start + request.elapsed;
                call.pause = Some(watchdog.interval);
                request = Request::default();
                request_start = trace.time + watchdog.interval;
                kicks += 1;
            }
            Decision::Stop(stop) => {
                trace.time = request_start + request.elapsed;
                trace.stop = Some(stop);
            }
        }

        // No wait is recorded for an attempt that has no response.
        call.pause = call.pause.filter(|_| index + 1 < responses.len());
        trace.calls.push(call);
        if trace.stop.is_some() {
            break;
        }
    }
    trace
}

/// What the client makes of the response to a call that starts at `start`.
fn hear(request: &mut Request, policy: &Policy, response: Response, start: Seconds) -> Reply {
    let (status, hint) = match response {
        Response::Status(status, hint) => (status, hint),
        Response::Timeout if policy.timeout.is_finite() => {
            return request.wait_for(policy, Answer::NEVER);
        }
        // Something other than the policy timed it out, after a time that nobody has given.
        Response::Timeout => return Reply::TimedOut,
    };
    let hint = hint.map(|hint| match hint {
        RetryAfter::In(length) => length,
        RetryAfter::Until(time) => (time - start).max(Seconds::ZERO),
    });

    // A policy may retry even a 2xx, to poll until a job is done.
    let failure = Failure { status, hint };
    if matches!(status, Status::Http(200..300)) && !policy.retries(failure) {
        Reply::Success
    } else {
        Reply::Failed(failure)
    }
}
