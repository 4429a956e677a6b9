//! The means of a schedule that have no closed form.

use super::dice::{Dice, Seed};
use crate::model::policy::Policy;

const MOST_TRIALS: usize = 50_000;
/// What one schedule may draw, so that the longest is still instant.
const MOST_DRAWS: usize = 5_000_000;
/// Fewer trials than this that reach an attempt say too little about it.
const FEWEST_SURVIVORS: usize = 10;

/// Means over the requests that make one attempt.
#[derive(Debug, Clone, Copy)]
pub struct Means {
    pub wait: f64,
    pub total: f64,
    /// The share of requests that make it.
    pub chance: f64,
}

#[derive(Debug, Clone)]
pub struct Simulated {
    /// One for each attempt from the first, until too few requests get that far.
    pub means: Vec<Means>,
    pub trials: usize,
}

#[derive(Clone, Copy)]
struct Trial {
    previous: f64,
    waited: f64,
}

/// Follows requests whose calls all fail at once through `count` attempts.
pub fn simulate(policy: &Policy, count: usize, seed: u64) -> Simulated {
    let drawn = count.min(settling_time(policy));
    let mut trials = vec![Trial { previous: 0.0, waited: 0.0 }; (MOST_DRAWS / drawn).min(MOST_TRIALS)];
    let mut dice = Dice::new(&mut Seed::new(seed).stream(0));
    let mut means = vec![Means { wait: 0.0, total: 0.0, chance: 1.0 }];
    for failures in 1..drawn {
        let Some(next) = advance(policy, failures as u32, &mut trials, &mut dice) else { break };
        means.push(Means { chance: next.chance * means[failures - 1].chance, ..next });
    }
    if means.len() == drawn {
        let later = &means[drawn / 2..];
        let (wait, last) = (later.iter().map(|means| means.wait).sum::<f64>() / later.len() as f64, means[drawn - 1]);
        means.extend((1..=count - drawn).map(|more| Means { wait, total: last.total + more as f64 * wait, ..last }));
    }
    Simulated { means, trials: trials.len() }
}

/// Twice the attempts after which decorrelated waits have forgotten their start, if no deadline tells them apart.
/// Their logarithm drifts up to the cap by ln 3 − 1, about a tenth, at each step.
fn settling_time(policy: &Policy) -> usize {
    let first = policy.backoff.decorrelated(0.0);
    let climb = libm::log(first.cap / first.greatest());
    if policy.deadline.is_set() || !climb.is_finite() { usize::MAX } else { 128 + (60.0 * climb) as usize }
}

/// One more wait for every trial. Copies of those that go on take the places of those that the deadline ends,
/// so that rare attempts get their share of trials.
fn advance(policy: &Policy, failures: u32, trials: &mut [Trial], dice: &mut Dice) -> Option<Means> {
    let (backoff, deadline) = (policy.backoff, policy.deadline);
    let (shared, is_chained) = (backoff.wait(failures, 0.0), backoff.follows_previous(failures));
    let (mut alive, mut pauses, mut totals) = (0, 0.0, 0.0);
    for index in 0..trials.len() {
        let Trial { previous, waited } = trials[index];
        let wait = if is_chained { backoff.decorrelated(previous) } else { shared }.at(dice.uniform());
        let next = deadline.next(waited, waited, wait);
        if next.go_on {
            trials[alive] = Trial { previous: wait, waited: waited + next.pause };
            (alive, pauses, totals) = (alive + 1, pauses + next.pause, totals + waited + next.pause);
        }
    }
    if alive < FEWEST_SURVIVORS {
        return None;
    }
    for index in alive..trials.len() {
        trials[index] = trials[((dice.uniform() * alive as f64) as usize).min(alive - 1)];
    }
    let count = alive as f64;
    Some(Means { wait: pauses / count, total: totals / count, chance: count / trials.len() as f64 })
}
