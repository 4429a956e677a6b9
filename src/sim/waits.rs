//! The means of a schedule that have no closed form.

use super::dice::{Dice, Seed};
use crate::model::backoff::Wait;
use crate::model::deadline::Deadline;
use crate::model::policy::Policy;

const MOST_TRIALS: usize = 50_000;
/// What one schedule may draw, so that the longest is still instant.
const MOST_DRAWS: usize = 3_000_000;
/// Copies of fewer original trials than this say too little about an attempt.
const FEWEST_ORIGINS: f64 = 20.0;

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
    /// That the deadline allows its next attempt.
    chance: f64,
    /// The trial that it is a copy of.
    origin: usize,
}

/// Follows requests whose calls all fail at once through `count` attempts.
pub fn simulate(policy: &Policy, count: usize, seed: u64) -> Simulated {
    let drawn = count.min(settling_time(policy));
    let size = (MOST_DRAWS / drawn).min(MOST_TRIALS);
    let mut trials: Vec<_> = (0..size)
        .map(|origin| Trial {
            previous: 0.0,
            waited: 0.0,
            chance: 1.0,
            origin,
        })
        .collect();
    let mut dice = Dice::new(&mut Seed::new(seed).stream(0));
    let mut means = vec![Means {
        wait: 0.0,
        total: 0.0,
        chance: 1.0,
    }];
    for failures in 1..drawn {
        let Some(next) = advance(policy, failures as u32, &mut trials, &mut dice) else {
            break;
        };
        means.push(Means {
            chance: next.chance * means[failures - 1].chance,
            ..next
        });
    }
    if means.len() == drawn {
        let later = &means[drawn / 2..];
        let (wait, last) = (
            later.iter().map(|means| means.wait).sum::<f64>() / later.len() as f64,
            means[drawn - 1],
        );
        means.extend((1..=count - drawn).map(|more| Means {
            wait,
            total: last.total + more as f64 * wait,
            ..last
        }));
    }
    Simulated {
        means,
        trials: size,
    }
}

/// Twice the attempts after which decorrelated waits have forgotten their start, if no deadline tells them apart.
/// Their logarithm drifts up to the cap by ln 3 − 1, about a tenth, at each step.
fn settling_time(policy: &Policy) -> usize {
    let first = policy.backoff.decorrelated(0.0);
    let climb = libm::log(first.cap / first.greatest());
    if policy.deadline.is_set() || !climb.is_finite() {
        usize::MAX
    } else {
        128 + (60.0 * climb) as usize
    }
}

/// One more wait for every trial. Under a deadline, trials are copied in proportion to their chance of going on,
/// and draw only waits that let them, so that a rare attempt gets as many trials as a common one.
fn advance(
    policy: &Policy,
    failures: u32,
    trials: &mut Vec<Trial>,
    dice: &mut Dice,
) -> Option<Means> {
    let (backoff, deadline) = (policy.backoff, policy.deadline);
    let (shared, is_chained) = (
        backoff.wait(failures, 0.0),
        backoff.follows_previous(failures),
    );
    let wait_of = |trial: &Trial| {
        if is_chained {
            backoff.decorrelated(trial.previous)
        } else {
            shared
        }
    };
    let mut chance = 1.0;
    if deadline.is_set() {
        for trial in trials.iter_mut() {
            trial.chance = chance_of_going_on(deadline, trial.waited, wait_of(trial));
        }
        chance = resample(trials, dice)?;
    }
    let (mut pauses, mut totals) = (0.0, 0.0);
    for trial in trials.iter_mut() {
        trial.previous = wait_of(trial).at(dice.uniform() * trial.chance);
        let pause = deadline
            .next(trial.waited, trial.waited, trial.previous)
            .pause;
        trial.waited += pause;
        (pauses, totals) = (pauses + pause, totals + trial.waited);
    }
    Some(Means {
        wait: pauses / trials.len() as f64,
        total: totals / trials.len() as f64,
        chance,
    })
}

fn chance_of_going_on(deadline: Deadline, waited: f64, wait: Wait) -> f64 {
    match [wait.greatest(), wait.least()].map(|wait| deadline.next(waited, waited, wait).go_on) {
        [true, _] => 1.0,
        [_, true] => wait.drawn_within(deadline.limit - waited),
        _ => 0.0,
    }
}

/// Systematic resampling. Returns the mean chance, unless the copies come from too few trials.
fn resample(trials: &mut Vec<Trial>, dice: &mut Dice) -> Option<f64> {
    let mean = trials.iter().map(|trial| trial.chance).sum::<f64>() / trials.len() as f64;
    if mean == 1.0 || mean < f64::MIN_POSITIVE {
        return (mean == 1.0).then_some(mean);
    }
    let (mut copies, mut due) = (Vec::with_capacity(trials.len() + 1), dice.uniform());
    for trial in trials.iter() {
        due += trial.chance / mean;
        copies.resize(due as usize, *trial);
    }
    *trials = copies;
    let families = trials
        .chunk_by(|a, b| a.origin == b.origin)
        .map(|family| family.len() as f64 / trials.len() as f64);
    let effective_origins = 1.0 / families.map(|share| share * share).sum::<f64>();
    (effective_origins >= FEWEST_ORIGINS.min(trials.len() as f64 / 10.0)).then_some(mean)
}
