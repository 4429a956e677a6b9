//! When each attempt is made, if every call fails at once.

use super::bounds::longest_within;
use crate::model::backoff::{Backoff, Wait};
use crate::model::deadline::{Deadline, DeadlineRule};
use crate::model::policy::{MOST_ATTEMPTS, Policy};

/// How many attempts are listed of a policy without end, at least.
const FIRST_ATTEMPTS: u32 = 20;

/// The values that a time can take, given that its attempt is made.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Spread {
    pub least: f64,
    /// `None` where there is no closed form.
    pub mean: Option<f64>,
    pub greatest: f64,
}

#[derive(Debug, Clone, Copy)]
pub struct Attempt {
    /// The wait before it.
    pub wait: Spread,
    /// The sum of the waits so far.
    pub total: Spread,
    /// Whether the deadline allows it however long the waits turn out.
    pub is_certain: bool,
}

/// The calls that a request makes: infinite if they have no end, `None` if they are too many to count.
#[derive(Debug, Clone, Copy)]
pub struct Counts {
    pub fewest: Option<f64>,
    pub most: Option<f64>,
}

/// Where a cap that follows jitter makes many waits equal.
#[derive(Debug, Clone, Copy)]
pub struct PileUp {
    /// The first attempt before which it can happen.
    pub from: u32,
    /// Its chance before the last attempt listed; under decorrelated jitter, after the longest wait.
    pub chance: f64,
}

pub fn counts(policy: &Policy) -> Counts {
    Counts {
        fewest: calls(policy, 0.0, &Wait::greatest),
        most: calls(policy, 0.0, &Wait::least),
    }
}

/// The calls that are made if each fails after `call_time`, and `pick` chooses every wait.
pub fn calls(policy: &Policy, call_time: f64, pick: &dyn Fn(&Wait) -> f64) -> Option<f64> {
    let (deadline, backoff) = (policy.deadline, policy.backoff);
    let settled = pick(&backoff.wait(u32::MAX, f64::INFINITY));
    if !deadline.is_set() || settled + call_time == 0.0 {
        return Some(policy.attempts.map_or(f64::INFINITY, f64::from));
    }
    let (mut waited, mut wait) = (0.0, 0.0);
    for failures in 1..policy.last_attempt() {
        wait = pick(&backoff.wait(failures, wait));
        let next = deadline.next(waited + f64::from(failures) * call_time, waited, wait);
        if !next.go_on {
            return Some(failures.into());
        }
        waited += next.pause;
    }
    match policy.attempts {
        Some(attempts) => Some(attempts.into()),
        None => (wait == settled && call_time == 0.0)
            .then(|| f64::from(MOST_ATTEMPTS) + further_calls(deadline, waited, wait)),
    }
}

/// The calls that still fit once every wait is the same.
fn further_calls(deadline: Deadline, waited: f64, wait: f64) -> f64 {
    let is_made = |call: f64| {
        let before = waited + (call - 1.0) * wait;
        deadline.next(before, before, wait).go_on
    };
    let about = ((deadline.limit - waited) / wait).round();
    [about + 1.0, about]
        .into_iter()
        .find(|&call| is_made(call))
        .unwrap_or(about - 1.0)
        .max(0.0)
}

/// How many attempts a schedule lists: all that can be made, or the first of those without end.
pub fn listed(policy: &Policy, counts: Counts) -> u32 {
    let wanted = match counts.most {
        Some(f64::INFINITY) => match calls(policy, 0.0, &mean) {
            Some(f64::INFINITY) => FIRST_ATTEMPTS.into(),
            // A deadline ends it all the same: go well past the attempt at which it usually does.
            usual => usual.map_or(f64::INFINITY, |usual| {
                (usual + 3.0 * usual.sqrt() + 2.0).ceil()
            }),
        },
        most => most.unwrap_or(f64::INFINITY),
    };
    wanted.min(MOST_ATTEMPTS.into()) as u32
}

/// The first `count` attempts, all of which the deadline must be able to allow.
pub fn attempts(policy: &Policy, count: u32) -> Vec<Attempt> {
    let nothing = Spread {
        least: 0.0,
        mean: Some(0.0),
        greatest: 0.0,
    };
    let first = Attempt {
        wait: nothing,
        total: nothing,
        is_certain: true,
    };
    let mut failures = 0;
    let following = |last: &Attempt| {
        failures += 1;
        Some(after(policy, failures, last))
    };
    std::iter::successors(Some(first), following)
        .take(count as usize)
        .collect()
}

fn after(policy: &Policy, failures: u32, last: &Attempt) -> Attempt {
    let (backoff, deadline, before) = (&policy.backoff, policy.deadline, last.total);
    let widest = backoff.wait(failures, last.wait.greatest);
    let (least, greatest) = (widest.least(), widest.greatest());
    let latest = deadline.next(before.greatest, before.greatest, greatest);
    let is_certain = last.is_certain && latest.go_on;
    if is_certain && latest.pause == greatest {
        let mean = free_mean(backoff, failures, widest, last.wait);
        let total_mean = before.mean.zip(mean).map(|(before, mean)| before + mean);
        let total = Spread {
            least: before.least + least,
            mean: total_mean,
            greatest: before.greatest + greatest,
        };
        return Attempt {
            wait: Spread {
                least,
                mean,
                greatest,
            },
            total,
            is_certain,
        };
    }

    let (limit, is_chained) = (deadline.limit, backoff.follows_previous(failures));
    let fitting = |failures, room| {
        if is_chained {
            longest_within(backoff, failures, limit)
        } else {
            room
        }
    };
    let (wait, total) = match deadline.rule {
        DeadlineRule::AfterFailure => {
            let previous = last.wait.greatest.min(fitting(failures - 1, limit));
            let greatest = backoff.wait(failures, previous).greatest();
            (
                (least, greatest),
                (before.least + least, before.greatest.min(limit) + greatest),
            )
        }
        rule => {
            let shortest = if rule == DeadlineRule::Truncate {
                least.min(limit - before.greatest)
            } else {
                least
            };
            let longest = greatest
                .min(limit - before.least)
                .min(fitting(failures, limit).max(least));
            (
                (shortest, longest),
                (
                    (before.least + least).min(limit),
                    (before.greatest + greatest).min(limit),
                ),
            )
        }
    };
    let spread = |(least, greatest): (f64, f64)| Spread {
        least,
        mean: (greatest <= least).then_some(least),
        greatest: greatest.max(least),
    };
    Attempt {
        wait: spread(wait),
        total: spread(total),
        is_certain,
    }
}

/// The mean of a wait that no deadline touches.
fn free_mean(backoff: &Backoff, failures: u32, widest: Wait, previous: Spread) -> Option<f64> {
    let stands_alone = !backoff.follows_previous(failures)
        || previous.least == previous.greatest
        || widest.is_fixed();
    match stands_alone {
        true => Some(mean(&widest)),
        // Out of the cap's reach, a decorrelated wait is linear in the one before.
        false => previous
            .mean
            .filter(|_| cut_chance(&widest) == 0.0)
            .map(|usual| mean(&backoff.wait(failures, usual))),
    }
}

fn mean(wait: &Wait) -> f64 {
    let (least, greatest) = (wait.least(), wait.greatest());
    if least == greatest {
        least
    } else {
        greatest.min(least + (greatest - least) * (1.0 + cut_chance(wait)) / 2.0)
    }
}

fn cut_chance(wait: &Wait) -> f64 {
    1.0 - wait.drawn_within(wait.cap)
}

pub fn pile_up(backoff: &Backoff, count: u32) -> Option<PileUp> {
    let has_jitter = backoff.is_random();
    let waits = backoff
        .widest_waits()
        .take(if has_jitter { count as usize - 1 } else { 0 });
    let chances = waits.map(|wait| {
        if wait.cap > 0.0 {
            cut_chance(&wait)
        } else {
            0.0
        }
    });
    let mut piled = (2..).zip(chances).filter(|(_, chance)| *chance > 0.0);
    let (from, chance) = piled.next()?;
    Some(PileUp {
        from,
        chance: piled.last().map_or(chance, |last| last.1),
    })
}
