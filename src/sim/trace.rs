//! What a policy and a watchdog do with a given sequence of responses.

use super::dice::{Dice, Seed};
use crate::model::policy::Policy;
use crate::model::statuses::Statuses;
use crate::model::task::Watchdog;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Response {
    Status(u16, Option<RetryAfter>),
    Timeout,
    ConnectionError,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum RetryAfter {
    Seconds(f64),
    /// A date, as seconds after the first call.
    Until(f64),
}

/// Why a request ends.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Ending {
    Success,
    Blocked,
    LastAttempt,
    HintTooLong,
    CallCutOff,
    /// The deadline does not allow this wait, or an attempt after it.
    NoTimeFor(f64),
    NoMoreResponses,
}

#[derive(Debug, Clone, Copy)]
pub struct Call {
    pub response: Response,
    /// In seconds from the answer, if the response is retryable and has one.
    pub hint: Option<f64>,
    /// Since the first call of all.
    pub start: f64,
    /// The kicks before it.
    pub kicks: u32,
    /// The wait that the policy drew after it, before any hint or deadline.
    pub drawn: f64,
    /// Set if its request ends with it.
    pub ending: Option<Ending>,
    /// The wait or the watchdog's pause before the next call, if there is one.
    pub pause: Option<f64>,
}

#[derive(Debug, Clone)]
pub struct Trace {
    pub calls: Vec<Call>,
    pub ending: Ending,
    pub time: f64,
}

/// The state of one request, which a kick starts over.
#[derive(Default)]
struct Request {
    failures: u32,
    elapsed: f64,
    waited: f64,
    previous: f64,
}

/// Everything that decides what follows a response.
#[derive(Debug, Clone)]
pub struct Client {
    pub policy: Policy,
    pub retried_with_a_hint: Statuses,
    pub watchdog: Watchdog,
}

pub fn trace(client: &Client, responses: &[Response], seed: u64) -> Trace {
    let watchdog = client.watchdog;
    let mut dice = Dice::new(&mut Seed::new(seed).stream(0));
    let mut trace = Trace {
        calls: Vec::new(),
        ending: Ending::NoMoreResponses,
        time: 0.0,
    };
    let (mut request, mut began, mut kicks) = (Request::default(), 0.0, 0);
    for (index, &response) in responses.iter().enumerate() {
        let start = began + request.elapsed;
        let mut call = Call {
            response,
            hint: None,
            start,
            kicks,
            drawn: 0.0,
            ending: None,
            pause: None,
        };
        let verdict = request.answer(client, &mut call, &mut dice);
        call.ending = verdict.err();
        let is_kicked = kicks < watchdog.kicks
            && !matches!(verdict, Ok(_) | Err(Ending::Success | Ending::Blocked));
        let pause = verdict.ok().or(is_kicked.then_some(watchdog.interval));
        call.pause = pause.filter(|_| index + 1 < responses.len());
        trace.calls.push(call);
        trace.time = began + request.elapsed;
        match (call.pause, verdict) {
            (Some(pause), Ok(_)) => {
                (request.elapsed, request.waited) =
                    (request.elapsed + pause, request.waited + pause)
            }
            (Some(pause), Err(_)) => {
                (request, began, kicks) = (Request::default(), trace.time + pause, kicks + 1)
            }
            (None, Err(ending)) if !is_kicked => return Trace { ending, ..trace },
            (None, _) => break,
        }
    }
    trace
}

impl Request {
    /// The wait before the request's next attempt, or why there is none.
    fn answer(&mut self, client: &Client, call: &mut Call, dice: &mut Dice) -> Result<f64, Ending> {
        let policy = &client.policy;
        match call.response {
            Response::Status(status, hint) => {
                let is_invited = hint.is_some() && client.retried_with_a_hint.contains(status);
                if !policy.retry_on.contains(status) && !is_invited {
                    return Err(if (200..300).contains(&status) {
                        Ending::Success
                    } else {
                        Ending::Blocked
                    });
                }
                call.hint = hint.map(|hint| match hint {
                    RetryAfter::Seconds(seconds) => seconds,
                    RetryAfter::Until(time) => (time - call.start).max(0.0),
                });
            }
            Response::Timeout if policy.timeout.is_finite() => {
                self.elapsed += policy.timeout;
                if policy.deadline.cuts(self.elapsed) {
                    self.elapsed = policy.deadline.limit;
                    return Err(Ending::CallCutOff);
                }
            }
            Response::Timeout | Response::ConnectionError => {}
        }
        self.failures += 1;
        let hint = call.hint.unwrap_or(0.0);
        if self.failures == policy.last_attempt() {
            return Err(Ending::LastAttempt);
        }
        if policy.hints.stops(hint) {
            return Err(Ending::HintTooLong);
        }
        call.drawn = policy
            .backoff
            .wait(self.failures, self.previous)
            .at(dice.uniform());
        self.previous = call.drawn;
        let wait = policy.hints.wait(call.drawn, hint);
        let next = policy.deadline.next(self.elapsed, self.waited, wait);
        if !next.go_on {
            self.elapsed += next.pause;
            return Err(Ending::NoTimeFor(wait));
        }
        Ok(next.pause)
    }
}

impl Ending {
    pub fn status(self) -> &'static str {
        match self {
            Self::Success => "success",
            Self::Blocked => "blocked",
            Self::LastAttempt | Self::HintTooLong | Self::NoMoreResponses => "exhausted",
            Self::CallCutOff | Self::NoTimeFor(_) => "deadline",
        }
    }
}
