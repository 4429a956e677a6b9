//! The longest that a request can wait, and the longest that it can take.
//!
//! No single request is the worst in every way: quick calls and short waits fit the most attempts
//! before a deadline, and slow ones take longest. So two things are followed, attempt by attempt:
//! the earliest request, which says whether the attempt can be made at all, and the latest times
//! at which it can then start.

use super::decorrelated::longest_within;
use crate::model::backoff::{Backoff, Wait};
use crate::model::deadline::DeadlineRule;
use crate::model::hints::HintRule;
use crate::model::policy::{Failure, Policy};
use crate::model::request::{Decision, Request};
use crate::model::service::Service;
use crate::model::ties;
use crate::model::units::Seconds;

/// Least upper bounds for one request.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub struct WorstCase {
    /// On the sum of its waits.
    pub wait: Seconds,
    /// On its whole time, calls and waits.
    pub time: Seconds,
}

/// What the calls of a request can do, however unlikely it is.
#[derive(Debug, Clone, Copy)]
pub struct Calls {
    /// The durations of those that are retried, up to the timeout.
    pub quickest_retried: Seconds,
    slowest_retried: Seconds,
    /// The same for any call.
    slowest: Seconds,
    /// A call can be retried that brought no hint.
    is_retried_bare: bool,
    /// The hint that a call can bring and be retried.
    retried_hint: Option<Seconds>,
}

impl Policy {
    /// The longest that a request can wait and take, if calls may take any time and bring no
    /// `Retry-After`.
    pub fn worst_case(&self) -> WorstCase {
        let any_calls = Calls {
            quickest_retried: Seconds::ZERO,
            slowest_retried: self.timeout,
            slowest: self.timeout,
            is_retried_bare: true,
            retried_hint: None,
        };
        worst(self, any_calls)
    }
}

impl Calls {
    pub fn to(service: &Service, policy: &Policy) -> Self {
        let timeout = policy.timeout;
        let both =
            |[usual, slow]: [(Seconds, Seconds); 2]| (usual.0.min(slow.0), usual.1.max(slow.1));
        let (_, slowest_success) =
            both([false, true].map(|slow| service.latency_when(slow).extremes()));
        let (quickest_failure, slowest_failure) =
            both([false, true].map(|slow| service.latency_of_failures(slow).extremes()));
        let is_ever_at_once = service.load.is_some() && service.failure_latency.is_none();
        let quickest_failure = quickest_failure.times((!is_ever_at_once).into());
        let can_hang = service.hang_share.is_some();
        let longest = if can_hang {
            Seconds::INFINITE
        } else {
            slowest_success.max(slowest_failure)
        };
        let is_timeout_retried = longest.exceeds(timeout) && policy.retry_on_timeout;

        let refusal = service.permanent_rate.is_some().then_some(Failure::REFUSAL);
        let failures = service
            .failures()
            .map(|(failure, _)| failure)
            .chain(refusal)
            .chain(service.answers_over_limit());
        let can_be_heard = !quickest_failure.exceeds(timeout);
        let retried = failures.filter(|&failure| can_be_heard && policy.retries(failure));
        let hints = retried.map(|failure| failure.hint);
        let is_failure_retried = hints.clone().next().is_some();

        Self {
            quickest_retried: if is_failure_retried {
                quickest_failure.min(timeout)
            } else {
                timeout
            },
            slowest_retried: if is_timeout_retried {
                timeout
            } else {
                slowest_failure.min(timeout)
            },
            slowest: longest.min(timeout),
            is_retried_bare: is_timeout_retried || hints.clone().any(|hint| hint.is_none()),
            retried_hint: hints.flatten().next(),
        }
    }

    /// The least and the most that a wait from `low` to `high` becomes once hints are obeyed;
    /// `None` if no call is ever retried.
    pub fn waits(
        &self,
        policy: &Policy,
        low: Seconds,
        high: Seconds,
    ) -> Option<(Seconds, Seconds)> {
        let hints = policy.hints;
        let Some(hint) = self.retried_hint.filter(|&hint| !hints.stops(hint)) else {
            return self.is_retried_bare.then_some((low, high));
        };

        let least_obeyed = hints.wait(low, hint);
        let most_obeyed = hints.wait(high, hint);
        let is_never_early = least_obeyed.reaches(hint);
        if is_never_early && !self.is_retried_bare {
            return Some((least_obeyed, most_obeyed));
        }

        let least = low.min(least_obeyed);
        let most = high.max(most_obeyed);
        if is_never_early || !hints.respected {
            return Some((least, most));
        }

        // A call can come early and hear the rest of the hint, which may be short enough to be
        // obeyed, and as short as you like.
        let longest_rest = hints.wait(high, hints.longest.min(hint));
        let least = match hints.rule {
            HintRule::Longer => least,
            HintRule::Replace => Seconds::ZERO,
        };
        Some((least, most.max(longest_rest)))
    }
}

/// Whether the deadline can make any difference to a request.
pub fn can_reach_deadline(policy: &Policy, service: &Service) -> bool {
    let deadline = policy.deadline;
    let longest = || worst(&policy.without_deadline(), Calls::to(service, policy));
    match deadline.rule {
        _ if !deadline.is_set() => false,
        DeadlineRule::TotalWait => longest().wait.exceeds(deadline.limit),
        _ => longest().time.reaches(deadline.limit),
    }
}

/// The latest that an attempt can start, and the most that can have been waited by then.
#[derive(Debug, Clone, Copy, Default)]
struct Latest {
    start: Seconds,
    waited: Seconds,
}

pub fn worst(policy: &Policy, calls: Calls) -> WorstCase {
    let deadline = policy.deadline;
    let end_of_call = |start: Seconds| (start + calls.slowest).min(deadline.cutoff());
    let mut worst = WorstCase {
        wait: Seconds::ZERO,
        time: end_of_call(Seconds::ZERO),
    };
    let mut earliest = Request::default();
    let mut latest = Latest::default();

    for (failures, wait) in (1..policy.last_attempt()).zip(policy.backoff.widest_waits()) {
        let retry = Retry::new(policy, &calls, failures);
        let Some((low, high)) = calls.waits(policy, wait.least(), retry.longest(wait)) else {
            break;
        };

        let waited_before = earliest.waited;
        let decision = earliest.fail_and_wait(policy, calls.quickest_retried, low);
        let goes_on = matches!(decision, Decision::Retry { .. });
        // An interrupted wait counts, though no attempt follows it.
        if !goes_on && earliest.waited == waited_before {
            break;
        }

        let further = if retry.stands_for_all {
            further_waits(deadline.limit - waited_before, low)
        } else {
            0.0
        };
        latest = retry.after(latest, high, further);
        worst.wait = worst.wait.max(latest.waited);
        worst.time = worst.time.max(end_of_call(latest.start));
        if !goes_on || retry.stands_for_all || retry.has_used_up_the_deadline(latest) {
            break;
        }
    }
    WorstCase {
        wait: worst.wait.tidy(),
        time: worst.time.tidy(),
    }
}

/// The step from one failure to the next attempt.
struct Retry<'a> {
    policy: &'a Policy,
    calls: &'a Calls,
    failures: u32,
    /// The time before the deadline that the calls so far leave for waits, at most.
    room: Seconds,
    /// Attempts are unlimited, and nothing but the deadline, if there is one, will end the rest.
    stands_for_all: bool,
}

impl<'a> Retry<'a> {
    fn new(policy: &'a Policy, calls: &'a Calls, failures: u32) -> Self {
        let is_last_followed = !policy.deadline.is_set() || failures + 1 == policy.last_attempt();
        Self {
            policy,
            calls,
            failures,
            room: policy.deadline.limit - calls.quickest_retried * f64::from(failures),
            // The first wait may be an immediate retry, which says nothing of the others.
            stands_for_all: policy.attempts.is_none() && failures > 1 && is_last_followed,
        }
    }

    /// The policy's longest wait. That is the widest one, unless it may overrun a deadline which is
    /// looked at only after a failure.
    fn longest(&self, wait: Wait) -> Seconds {
        let backoff = &self.policy.backoff;
        let widest = wait.greatest();
        if self.policy.deadline.rule != DeadlineRule::AfterFailure
            || self.calls.retried_hint.is_some()
        {
            return widest;
        }

        if backoff.follows_previous(self.failures) {
            let previous = longest_within(backoff, self.failures - 1, self.room);
            return widest.min(backoff.decorrelated(previous).greatest());
        }

        // If attempts can take no time, any number of them fit, and the waits grow to their cap.
        let takes_no_time = wait.least() + self.calls.quickest_retried == Seconds::ZERO;
        let still_grows = backoff.wait(u32::MAX, Seconds::ZERO).greatest() > widest;
        if self.stands_for_all && takes_no_time && still_grows {
            let grown = Backoff {
                base: Seconds::INFINITE,
                ..*backoff
            };
            return grown.wait(self.failures, Seconds::ZERO).greatest();
        }
        widest
    }

    /// The latest times after a slowest call and a wait of `high`, with `further` failures to come
    /// that only a limit on the sum of waits ends.
    fn after(&self, mut latest: Latest, high: Seconds, further: f64) -> Latest {
        let limit = self.policy.deadline.limit;
        let call = self.calls.slowest_retried;
        if self.stands_for_all && high > Seconds::ZERO {
            latest.waited = Seconds::INFINITE;
        }
        if self.stands_for_all && high + call > Seconds::ZERO {
            latest.start = Seconds::INFINITE;
        }

        match self.policy.deadline.rule {
            // The failure comes before the deadline, and the whole wait after it.
            DeadlineRule::AfterFailure => Latest {
                waited: latest.waited.min(self.room) + high,
                start: (latest.start + call).min(limit) + high,
            },
            DeadlineRule::TotalWait => {
                let waited = (latest.waited + high).min(limit);
                let calls = f64::from(self.failures) + further;
                Latest {
                    waited,
                    start: waited + Seconds(calls).times(call.0),
                }
            }
            // The wait ends by the deadline.
            DeadlineRule::Strict
            | DeadlineRule::Interrupt
            | DeadlineRule::BeforeWait
            | DeadlineRule::Truncate => Latest {
                waited: (latest.waited + high).min(self.room),
                start: (latest.start + call + high).min(limit),
            },
        }
    }

    /// Whether later attempts can raise neither bound.
    fn has_used_up_the_deadline(&self, latest: Latest) -> bool {
        match self.policy.deadline.rule {
            DeadlineRule::AfterFailure | DeadlineRule::TotalWait => false,
            DeadlineRule::Strict
            | DeadlineRule::Interrupt
            | DeadlineRule::BeforeWait
            | DeadlineRule::Truncate => {
                latest.waited >= self.room && latest.start >= self.policy.deadline.limit
            }
        }
    }
}

/// How many more waits of at least `least` fit in `room`, beside the one under way.
fn further_waits(room: Seconds, least: Seconds) -> f64 {
    if least > Seconds::ZERO && room.is_finite() {
        (ties::floor(room / least) - 1.0).max(0.0)
    } else {
        f64::INFINITY
    }
}
