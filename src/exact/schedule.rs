//! When each attempt is made, if every call fails at once.

use super::decorrelated::longest_within;
use crate::model::backoff::{Backoff, Wait};
use crate::model::deadline::DeadlineRule;
use crate::model::policy::Policy;
use crate::model::ranges::MOST_ATTEMPTS;
use crate::model::request::{Decision, Request};
use crate::model::units::{Seconds, Share};

/// How many attempts are listed of a policy without end, at least.
const FIRST_ATTEMPTS: u32 = 20;

/// The values that a time can take, given that its attempt is made.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Spread {
    pub least: Seconds,
    /// `None` where there is no closed form.
    pub mean: Option<Seconds>,
    pub greatest: Seconds,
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

/// The calls that a request makes: infinite if they have no end, `None` if they are too many to
/// count.
#[derive(Debug, Clone, Copy)]
pub struct CallRange {
    pub fewest: Option<f64>,
    pub most: Option<f64>,
}

/// Where a cap that follows jitter makes many waits equal.
#[derive(Debug, Clone, Copy)]
pub struct PileUp {
    /// The first attempt before which it can happen.
    pub from: u32,
    /// Its chance before the last attempt listed; under decorrelated jitter, after the longest
    /// wait.
    pub chance: Share,
}

pub fn call_range(policy: &Policy) -> CallRange {
    CallRange {
        fewest: calls(policy, Seconds::ZERO, &Wait::greatest),
        most: calls(policy, Seconds::ZERO, &Wait::least),
    }
}

/// The calls that are made if each fails after `call_time`, and `pick` chooses every wait.
pub fn calls(policy: &Policy, call_time: Seconds, pick: &dyn Fn(Wait) -> Seconds) -> Option<f64> {
    let settled = pick(policy.backoff.wait(u32::MAX, Seconds::INFINITE));
    if !policy.deadline.is_set() || settled + call_time == Seconds::ZERO {
        return Some(policy.attempts.map_or(f64::INFINITY, f64::from));
    }

    let before_last = Request::always_failing(policy, call_time, pick).last()?;
    let made = before_last.attempts + 1;
    if policy.attempts.is_some() || made < MOST_ATTEMPTS {
        return Some(made.into());
    }

    let can_be_counted = before_last.last_drawn == settled && call_time == Seconds::ZERO;
    can_be_counted.then(|| f64::from(made) + further_calls(policy, before_last.waited, settled))
}

/// The calls that still fit once every wait is the same.
fn further_calls(policy: &Policy, waited: Seconds, wait: Seconds) -> f64 {
    let is_made = |call: f64| pause_after(policy, waited + wait * (call - 1.0), wait).is_some();
    let about = ((policy.deadline.limit - waited) / wait).round();
    let last = [about + 1.0, about].into_iter().find(|&call| is_made(call));
    last.unwrap_or(about - 1.0).max(0.0)
}

/// What becomes of a wait after others that sum to `waited`; `None` if no attempt follows it.
fn pause_after(policy: &Policy, waited: Seconds, wait: Seconds) -> Option<Seconds> {
    let mut request = Request::after_waiting(waited);
    match request.fail_and_wait(policy, Seconds::ZERO, wait) {
        Decision::Retry { after } => Some(after),
        Decision::Stop(_) => None,
    }
}

/// How many attempts a schedule lists: all that can be made, or the first of those without end.
pub fn listed(policy: &Policy, range: CallRange) -> u32 {
    let wanted = match range.most {
        Some(f64::INFINITY) => match calls(policy, Seconds::ZERO, &mean) {
            Some(f64::INFINITY) => FIRST_ATTEMPTS.into(),
            // A deadline ends it all the same: go well past the attempt at which it usually does.
            Some(usual) => (usual + 3.0 * usual.sqrt() + 2.0).ceil(),
            None => f64::INFINITY,
        },
        most => most.unwrap_or(f64::INFINITY),
    };
    wanted.min(MOST_ATTEMPTS.into()) as u32
}

/// The first `count` attempts, all of which the deadline must be able to allow.
pub fn attempts(policy: &Policy, count: u32) -> Vec<Attempt> {
    let nothing = Spread::between(Seconds::ZERO, Seconds::ZERO);
    let mut attempts = vec![Attempt {
        wait: nothing,
        total: nothing,
        is_certain: true,
    }];
    for failures in 1..count {
        attempts.push(following(policy, failures, &attempts[attempts.len() - 1]));
    }
    attempts
}

fn following(policy: &Policy, failures: u32, last: &Attempt) -> Attempt {
    let widest = policy.backoff.wait(failures, last.wait.greatest);
    let latest_pause = pause_after(policy, last.total.greatest, widest.greatest());
    let is_certain = last.is_certain && latest_pause.is_some();

    let (wait, total) = if is_certain && latest_pause == Some(widest.greatest()) {
        let wait = Spread {
            least: widest.least(),
            mean: free_mean(&policy.backoff, failures, widest, last.wait),
            greatest: widest.greatest(),
        };
        (wait, last.total.plus(wait))
    } else {
        near_the_deadline(policy, failures, last, widest)
    };
    Attempt {
        wait,
        total,
        is_certain,
    }
}

/// A wait that the deadline may shorten or forbid, and the sum of the waits with it.
fn near_the_deadline(
    policy: &Policy,
    failures: u32,
    last: &Attempt,
    widest: Wait,
) -> (Spread, Spread) {
    let backoff = &policy.backoff;
    let limit = policy.deadline.limit;
    let before = last.total;
    let least = widest.least();
    let fitting = |number| {
        if backoff.follows_previous(failures) {
            longest_within(backoff, number, limit)
        } else {
            limit
        }
    };

    let shortest = match policy.deadline.rule {
        // Only the waits before this one need to fit.
        DeadlineRule::AfterFailure => {
            let previous = last.wait.greatest.min(fitting(failures - 1));
            let greatest = backoff.wait(failures, previous).greatest();
            let total =
                Spread::between(before.least + least, before.greatest.min(limit) + greatest);
            return (Spread::between(least, greatest), total);
        }
        DeadlineRule::Truncate => least.min(limit - before.greatest),
        DeadlineRule::Strict
        | DeadlineRule::Interrupt
        | DeadlineRule::BeforeWait
        | DeadlineRule::TotalWait => least,
    };

    let longest = widest
        .greatest()
        .min(limit - before.least)
        .min(fitting(failures).max(least));
    let total = Spread::between(
        (before.least + least).min(limit),
        (before.greatest + widest.greatest()).min(limit),
    );
    (Spread::between(shortest, longest), total)
}

impl Spread {
    /// Its mean is known only if it has one value.
    fn between(least: Seconds, greatest: Seconds) -> Self {
        Self {
            least,
            mean: (greatest <= least).then_some(least),
            greatest: greatest.max(least),
        }
    }

    fn plus(self, other: Self) -> Self {
        Self {
            least: self.least + other.least,
            mean: self
                .mean
                .zip(other.mean)
                .map(|(ours, theirs)| ours + theirs),
            greatest: self.greatest + other.greatest,
        }
    }
}

/// The mean of a wait that no deadline touches.
fn free_mean(backoff: &Backoff, failures: u32, widest: Wait, previous: Spread) -> Option<Seconds> {
    if !backoff.follows_previous(failures)
        || previous.least == previous.greatest
        || widest.is_fixed()
    {
        return Some(mean(widest));
    }
    // Out of the cap's reach, a decorrelated wait is linear in the one before.
    let usual = previous.mean.filter(|_| cut_chance(widest) == 0.0)?;
    Some(mean(backoff.wait(failures, usual)))
}

fn mean(wait: Wait) -> Seconds {
    if wait.is_fixed() {
        return wait.least();
    }
    let width = wait.greatest() - wait.least();
    wait.greatest()
        .min(wait.least() + width * (1.0 + cut_chance(wait)) / 2.0)
}

fn cut_chance(wait: Wait) -> f64 {
    1.0 - wait.drawn_within(wait.cap)
}

pub fn pile_up(backoff: &Backoff, count: u32) -> Option<PileUp> {
    if !backoff.is_random() {
        return None;
    }

    let before_attempts = (2..=count).zip(backoff.widest_waits());
    let mut piled =
        before_attempts.filter(|(_, wait)| wait.cap > Seconds::ZERO && cut_chance(*wait) > 0.0);
    let (from, first) = piled.next()?;
    let last = piled.last().map_or(first, |(_, wait)| wait);
    Some(PileUp {
        from,
        chance: Share(cut_chance(last)),
    })
}
