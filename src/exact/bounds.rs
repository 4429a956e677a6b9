//! The longest that a request can wait, and the longest that it can take.

use crate::model::backoff::Backoff;
use crate::model::deadline::DeadlineRule::*;
use crate::model::policy::Policy;
use crate::model::service::{Hint, Service};
use crate::stats::tidy;

/// Least upper bounds, in seconds.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Worst {
    pub wait: f64,
    pub time: f64,
}

/// What calls can do, before any timeout.
#[derive(Debug, Clone, Copy)]
pub struct Calls {
    pub quickest_failure: f64,
    pub slowest_failure: f64,
    pub slowest_success: f64,
    pub hint: Option<Hint>,
}

impl Calls {
    /// Calls that may take any time at all, and carry no hint.
    pub const ANY: Self = Self {
        quickest_failure: 0.0,
        slowest_failure: f64::INFINITY,
        slowest_success: f64::INFINITY,
        hint: None,
    };

    pub fn to(service: &Service, policy: &Policy) -> Self {
        let latency = service.latency;
        let answer = if latency.is_constant() {
            (latency.median, latency.median)
        } else {
            (0.0, f64::INFINITY)
        };
        let (mut quickest, mut slowest) = service
            .failure_latency
            .map_or(answer, |seconds| (seconds, seconds));
        if service.hang_share > 0.0 || answer.1 > policy.timeout {
            (quickest, slowest) = (quickest.min(policy.timeout), f64::INFINITY);
        }
        // A call that times out brings no hint, so then not every failure has one.
        let hint = service.hint.map(|hint| Hint {
            share: if slowest > policy.timeout {
                0.5
            } else {
                hint.share
            },
            ..hint
        });
        Self {
            quickest_failure: quickest,
            slowest_failure: slowest,
            slowest_success: answer.1,
            hint,
        }
    }
}

/// Follows the earliest and the latest time at which each attempt can start.
pub fn worst(policy: &Policy, calls: Calls) -> Worst {
    let (deadline, limit) = (policy.deadline, policy.deadline.limit);
    let quickest = calls.quickest_failure.min(policy.timeout);
    let slowest = calls.slowest_failure.min(policy.timeout);
    let last_call = slowest.max(calls.slowest_success.min(policy.timeout));
    let ending = |start: f64| (start + last_call).min(deadline.cutoff());

    let (mut earliest, mut latest, mut least_waited, mut most_waited) =
        (0.0, 0.0_f64, 0.0, 0.0_f64);
    let mut worst = Worst {
        wait: 0.0,
        time: ending(0.0),
    };
    for (failures, wait) in (1..policy.last_attempt()).zip(policy.backoff.widest_waits()) {
        let endless = policy.attempts.is_none()
            && failures > 1
            && (!deadline.is_set() || failures + 1 == policy.last_attempt());
        let room = limit - f64::from(failures) * quickest;
        let mut longest = wait.greatest();
        if deadline.rule == AfterFailure && calls.hint.is_none() {
            let has_no_end = endless && wait.least() + quickest == 0.0;
            longest = overrun(&policy.backoff, failures, room, longest, has_no_end);
        }
        let Some((low, high)) = hinted(policy, calls.hint, wait.least(), longest) else {
            break;
        };
        let soonest = deadline.next(earliest + quickest, least_waited, low);
        if !soonest.go_on && soonest.pause == 0.0 {
            break;
        }
        if endless {
            // Nothing but the deadline, if there is one, will end these attempts.
            most_waited = if high > 0.0 {
                f64::INFINITY
            } else {
                most_waited
            };
            latest = if high + slowest > 0.0 {
                f64::INFINITY
            } else {
                latest
            };
        }
        (most_waited, latest) = match deadline.rule {
            AfterFailure => (
                most_waited.min(room) + high,
                (latest + slowest).min(limit) + high,
            ),
            TotalWait => {
                let waited = (most_waited + high).min(limit);
                let further = if endless {
                    further_failures(limit - least_waited, low)
                } else {
                    0.0
                };
                (
                    waited,
                    waited
                        + if slowest > 0.0 {
                            (f64::from(failures) + further) * slowest
                        } else {
                            0.0
                        },
                )
            }
            _ => (
                (most_waited + high).min(room),
                (latest + slowest + high).min(limit),
            ),
        };
        worst = Worst {
            wait: worst.wait.max(most_waited),
            time: worst.time.max(ending(latest)),
        };
        let at_the_limit = !matches!(deadline.rule, AfterFailure | TotalWait)
            && most_waited >= room
            && latest >= limit;
        if endless || at_the_limit || !soonest.go_on {
            break;
        }
        (earliest, least_waited) = (
            earliest + quickest + soonest.pause,
            least_waited + soonest.pause,
        );
    }
    Worst {
        wait: tidy(worst.wait),
        time: tidy(worst.time),
    }
}

/// How many more waits of at least `least` fit in `room`, beside the one under way.
fn further_failures(room: f64, least: f64) -> f64 {
    if least > 0.0 && room.is_finite() {
        (tidy(room / least).floor() - 1.0).max(0.0)
    } else {
        f64::INFINITY
    }
}

/// The longest wait that can start before a deadline which is looked at only after a failure.
fn overrun(backoff: &Backoff, failures: u32, room: f64, widest: f64, has_no_end: bool) -> f64 {
    if backoff.follows_previous(failures) {
        widest.min(
            backoff
                .decorrelated(longest_within(backoff, failures - 1, room))
                .greatest(),
        )
    } else if has_no_end && backoff.wait(u32::MAX, 0.0).greatest() > widest {
        Backoff {
            base: f64::INFINITY,
            ..*backoff
        }
        .wait(failures, 0.0)
        .greatest()
    } else {
        widest
    }
}

/// The longest that decorrelated wait number `failures` can be, if it and those before it must fit in `room`:
/// a long wait needs long ones before it.
pub fn longest_within(backoff: &Backoff, failures: u32, room: f64) -> f64 {
    let least = backoff.decorrelated(0.0).least();
    let chained = failures.saturating_sub(backoff.immediate_first_retry.into());
    // For a last wait w, the one at hand is at least `share · w + shift`, and with those after it sums to `shares · w + shifts`.
    let (mut share, mut shift, mut shares, mut shifts, mut longest) = (1.0, 0.0, 0.0, 0.0, room);
    for earlier in (0..chained).rev().take(40) {
        (shares, shifts) = (shares + share, shifts + shift);
        longest = longest.min((room - shifts - f64::from(earlier) * least) / shares);
        (share, shift) = (share / 3.0, (shift - backoff.jitter_add) / 3.0);
        if share * longest + shift <= least {
            break;
        }
    }
    longest
}

/// The range of a wait once hints are obeyed; `None` if every failure's hint ends the request.
fn hinted(policy: &Policy, hint: Option<Hint>, low: f64, high: f64) -> Option<(f64, f64)> {
    let Some(Hint { seconds, share }) = hint else {
        return Some((low, high));
    };
    if policy.hints.stops(seconds) {
        return (share < 1.0).then_some((low, high));
    }
    let obeyed = (
        policy.hints.wait(low, seconds),
        policy.hints.wait(high, seconds),
    );
    // After an early call the rest of the hint may be short enough to be obeyed.
    let rest = if obeyed.0 < seconds {
        policy.hints.wait(high, policy.hints.longest.min(seconds))
    } else {
        0.0
    };
    Some(match share == 1.0 && obeyed.0 >= seconds {
        true => obeyed,
        false if policy.hints.replace_wait && rest > 0.0 => (0.0, high.max(rest)),
        false => (low.min(obeyed.0), high.max(obeyed.1).max(rest)),
    })
}
