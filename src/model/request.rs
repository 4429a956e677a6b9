//! The life of one request, written once.
//!
//! A request is a small state machine. Each of its attempts takes three steps:
//!
//! 1. [`Request::start_call`] counts the attempt.
//! 2. [`Request::wait_for`] turns what the service would answer into what the client hears, once
//!    the timeout and the deadline have had their say.
//! 3. [`Request::on_reply`] decides whether to stop or to retry, and makes the wait.
//!
//! They are apart because the event engine lets other things happen between them. Where nothing
//! does, [`Request::attempt`] takes all three. A request draws nothing itself: the caller picks
//! each wait, by chance in a simulation, or the least or the greatest for a bound.

use super::backoff::Wait;
use super::deadline::Pause;
use super::policy::{Failure, Policy};
use super::units::Seconds;
use strum::IntoStaticStr;

/// What the service makes of a call, whether or not its client waits that long.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Answer {
    /// From the start of the call.
    pub after: Seconds,
    pub result: Result<(), Failure>,
}

/// How a call ends, as its client sees it. Only an answer that came in time has a status or a hint.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Reply {
    Success,
    Failed(Failure),
    TimedOut,
    /// By the deadline.
    CutOff,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Decision {
    Retry { after: Seconds },
    Stop(Stop),
}

/// Why a request makes no further attempt.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Stop {
    Success,
    NotRetried,
    LastAttempt,
    /// The policy would go on, but a simulation has to end somewhere.
    CallLimit,
    HintTooLong,
    CutOff,
    /// The deadline does not allow this wait, or an attempt after it.
    NoTimeFor(Seconds),
}

/// How a request ends, in the words of the results.
#[derive(Debug, Clone, Copy, PartialEq, Eq, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Ending {
    Success,
    Blocked,
    Exhausted,
    Deadline,
}

/// A request under way. The default is one that has not yet made a call.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
// Side by side, `elapsed` and `waited` are read as one just after the first is written, and that
// stalls the processor.
#[repr(C)]
pub struct Request {
    /// Since its first call started: up to the start of the present call, or the end of the last.
    pub elapsed: Seconds,
    /// The latest wait as it was drawn, before any hint or deadline changed it.
    pub last_drawn: Seconds,
    /// The part of `elapsed` spent between calls.
    pub waited: Seconds,
    /// The calls started.
    pub attempts: u32,
}

impl Request {
    /// One whose calls so far took no time, and whose attempts are not counted: for asking what the
    /// deadline alone allows.
    pub fn after_waiting(waited: Seconds) -> Self {
        Self {
            elapsed: waited,
            waited,
            ..Self::default()
        }
    }

    /// One whole attempt, with the wait that follows it.
    #[inline(always)]
    pub fn attempt(
        &mut self,
        policy: &Policy,
        answer: Answer,
        pick: impl FnOnce(Wait) -> Seconds,
    ) -> (Reply, Decision) {
        self.start_call();
        let reply = self.wait_for(policy, answer);
        let decision = self.on_reply(policy, reply, |request| pick(request.next_wait(policy)));
        (reply, decision)
    }

    /// The same for a call that fails after `call_time`, and a wait that is picked already.
    #[inline(always)]
    pub fn fail_and_wait(
        &mut self,
        policy: &Policy,
        call_time: Seconds,
        wait: Seconds,
    ) -> Decision {
        self.start_call();
        let reply = self.wait_for(policy, Answer::failing(call_time));
        self.on_reply(policy, reply, |_| wait)
    }

    #[inline(always)]
    pub fn start_call(&mut self) {
        self.attempts += 1;
    }

    /// For how long the client waits for the answer to its present call.
    #[inline(always)]
    pub fn patience(&self, policy: &Policy) -> Seconds {
        let left = policy.deadline.cutoff() - self.elapsed;
        left.max(Seconds::ZERO).min(policy.timeout)
    }

    /// Lets time pass until the answer comes, or the client gives up on it.
    #[inline(always)]
    pub fn wait_for(&mut self, policy: &Policy, answer: Answer) -> Reply {
        let times_out = answer.after.exceeds(policy.timeout);
        self.elapsed += if times_out {
            policy.timeout
        } else {
            answer.after
        };

        // The first test spares most calls the second.
        if self.elapsed > policy.deadline.limit && policy.deadline.cuts(self.elapsed) {
            self.elapsed = policy.deadline.limit;
            return Reply::CutOff;
        }
        match answer.result {
            _ if times_out => Reply::TimedOut,
            Ok(()) => Reply::Success,
            Err(failure) => Reply::Failed(failure),
        }
    }

    /// Decides what follows a reply, and lets the wait pass. If one is needed, `draw` picks it
    /// from [`Self::next_wait`].
    #[inline(always)]
    pub fn on_reply(
        &mut self,
        policy: &Policy,
        reply: Reply,
        draw: impl FnOnce(&Self) -> Seconds,
    ) -> Decision {
        let hint = match reply {
            Reply::Success => return Decision::Stop(Stop::Success),
            Reply::CutOff => return Decision::Stop(Stop::CutOff),
            Reply::Failed(failure) if policy.retries(failure) => failure.hint,
            Reply::TimedOut if policy.retry_on_timeout => None,
            Reply::Failed(_) | Reply::TimedOut => return Decision::Stop(Stop::NotRetried),
        };
        if self.attempts >= policy.last_attempt() {
            return Decision::Stop(Stop::after_last_attempt(policy));
        }
        if hint.is_some_and(|hint| policy.hints.stops(hint)) {
            return Decision::Stop(Stop::HintTooLong);
        }

        self.last_drawn = draw(self);
        let wait = hint.map_or(self.last_drawn, |hint| {
            policy.hints.wait(self.last_drawn, hint)
        });
        let pause = match policy.deadline.is_set() {
            true => policy.deadline.pause(self.elapsed, self.waited, wait),
            false => Pause {
                length: wait,
                then_retry: true,
            },
        };
        self.elapsed += pause.length;
        self.waited += pause.length;

        if pause.then_retry {
            Decision::Retry {
                after: pause.length,
            }
        } else {
            Decision::Stop(Stop::NoTimeFor(wait))
        }
    }

    /// What the policy's own wait after the present call may be.
    #[inline(always)]
    pub fn next_wait(&self, policy: &Policy) -> Wait {
        policy.backoff.wait(self.attempts, self.last_drawn)
    }

    /// A request whose every call fails after `call_time`, as it stands before each of its
    /// attempts.
    pub fn always_failing(
        policy: &Policy,
        call_time: Seconds,
        pick: impl Fn(Wait) -> Seconds,
    ) -> impl Iterator<Item = Self> {
        let answer = Answer::failing(call_time);
        std::iter::successors(Some(Self::default()), move |&before| {
            let mut request = before;
            match request.attempt(policy, answer, &pick).1 {
                Decision::Retry { .. } => Some(request),
                Decision::Stop(_) => None,
            }
        })
    }
}

impl Answer {
    /// That of a call that hangs.
    pub const NEVER: Self = Self::failing(Seconds::INFINITE);

    /// A failure that every policy retries.
    pub const fn failing(after: Seconds) -> Self {
        Self {
            after,
            result: Err(Failure::RETRYABLE),
        }
    }
}

impl Reply {
    #[inline(always)]
    pub fn is_refusal(self) -> bool {
        matches!(self, Self::Failed(failure) if failure.status.is_refusal())
    }
}

impl Stop {
    #[inline(always)]
    pub fn after_last_attempt(policy: &Policy) -> Self {
        match policy.attempts {
            Some(_) => Self::LastAttempt,
            None => Self::CallLimit,
        }
    }

    #[inline(always)]
    pub fn ending(self) -> Ending {
        match self {
            Self::Success => Ending::Success,
            Self::NotRetried => Ending::Blocked,
            Self::LastAttempt | Self::CallLimit | Self::HintTooLong => Ending::Exhausted,
            Self::CutOff | Self::NoTimeFor(_) => Ending::Deadline,
        }
    }
}
