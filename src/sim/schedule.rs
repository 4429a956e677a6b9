//! The means of a schedule that have no closed form.

use super::rng::{Rng, Seed, Uniform};
use crate::model::backoff::Wait;
use crate::model::policy::Policy;
use crate::model::request::{Decision, Request};
use crate::model::units::{Seconds, Share};

const MOST_TRIALS: usize = 50_000;
/// What one schedule may draw, so that the longest is still instant.
const MOST_DRAWS: usize = 3_000_000;
/// Copies of fewer original trials than this say too little about an attempt.
const FEWEST_ORIGINS: f64 = 20.0;

/// Means over the requests that make one attempt.
#[derive(Debug, Clone, Copy)]
pub struct AttemptMeans {
    pub wait: Seconds,
    pub total: Seconds,
    /// The share of requests that make it.
    pub chance: Share,
}

#[derive(Debug, Clone)]
pub struct SimulatedSchedule {
    /// One for each attempt from the first, until too few requests get that far.
    pub means: Vec<AttemptMeans>,
    pub trials: usize,
}

/// One request of those followed.
#[derive(Clone, Copy)]
struct Particle {
    request: Request,
    /// That the deadline allows its next attempt.
    chance: f64,
    /// The first particle that it is a copy of.
    origin: usize,
}

/// Follows requests whose calls all fail at once through `count` attempts.
pub fn simulate(policy: &Policy, count: usize, seed: u64) -> SimulatedSchedule {
    let followed = count.min(settling_time(policy));
    let trials = (MOST_DRAWS / followed).min(MOST_TRIALS);
    let particle = |origin| Particle {
        request: Request::default(),
        chance: 1.0,
        origin,
    };
    let mut particles: Vec<_> = (0..trials).map(particle).collect();
    let mut rng = Rng::new(&mut Seed::new(seed).stream(0));

    let mut means = vec![AttemptMeans {
        wait: Seconds::ZERO,
        total: Seconds::ZERO,
        chance: Share::ALL,
    }];
    for failures in 1..followed {
        let Some(next) = advance(policy, failures as u32, &mut particles, &mut rng) else {
            break;
        };
        let chance = next.chance * means[failures - 1].chance;
        means.push(AttemptMeans { chance, ..next });
    }

    if means.len() == followed {
        carry_on(&mut means, count);
    }
    SimulatedSchedule { means, trials }
}

/// Twice the attempts after which decorrelated waits have forgotten their start, if no deadline
/// tells them apart. Their logarithm drifts up to the cap by ln 3 − 1, about a tenth, at each step.
fn settling_time(policy: &Policy) -> usize {
    let first = policy.backoff.decorrelated(Seconds::ZERO);
    let climb = libm::log(first.cap / first.greatest());
    if policy.deadline.is_set() || !climb.is_finite() {
        usize::MAX
    } else {
        128 + (60.0 * climb) as usize
    }
}

/// Fills up to `count` attempts with the mean wait of the second half, by which it has settled.
fn carry_on(means: &mut Vec<AttemptMeans>, count: usize) {
    let settled = &means[means.len() / 2..];
    let wait =
        Seconds(settled.iter().map(|means| means.wait.0).sum::<f64>() / settled.len() as f64);
    let last = means[means.len() - 1];

    means.extend((1..=count - means.len()).map(|more| AttemptMeans {
        wait,
        total: last.total + wait * more as f64,
        chance: last.chance,
    }));
}

/// One more wait for every particle. Under a deadline, they are copied in proportion to their
/// chance of going on, and draw only waits that let them, so that a rare attempt gets as many
/// trials as a common one.
fn advance(
    policy: &Policy,
    failures: u32,
    particles: &mut Vec<Particle>,
    rng: &mut Rng,
) -> Option<AttemptMeans> {
    let backoff = policy.backoff;
    let shared =
        (!backoff.follows_previous(failures)).then(|| backoff.wait(failures, Seconds::ZERO));
    let wait_of =
        |request: &Request| shared.unwrap_or_else(|| backoff.decorrelated(request.last_drawn));

    let mut chance = Share::ALL;
    if policy.deadline.is_set() {
        for particle in particles.iter_mut() {
            particle.chance =
                chance_of_going_on(policy, particle.request, wait_of(&particle.request));
        }
        chance = resample(particles, rng)?;
    }

    let mut pauses = Seconds::ZERO;
    let mut totals = Seconds::ZERO;
    for Particle {
        request, chance, ..
    } in particles.iter_mut()
    {
        let drawn = wait_of(request).at(rng.uniform() * *chance);
        if let Decision::Retry { after } = request.fail_and_wait(policy, Seconds::ZERO, drawn) {
            pauses += after;
        }
        totals += request.waited;
    }

    let count = particles.len() as f64;
    Some(AttemptMeans {
        wait: pauses / count,
        total: totals / count,
        chance,
    })
}

fn chance_of_going_on(policy: &Policy, request: Request, wait: Wait) -> f64 {
    let goes_on_after = |drawn| {
        let mut copy = request;
        matches!(
            copy.fail_and_wait(policy, Seconds::ZERO, drawn),
            Decision::Retry { .. }
        )
    };

    if goes_on_after(wait.greatest()) {
        1.0
    } else if goes_on_after(wait.least()) {
        wait.drawn_within(policy.deadline.limit - request.waited)
    } else {
        0.0
    }
}

/// Systematic resampling. Returns the mean chance, unless the copies come from too few trials.
fn resample(particles: &mut Vec<Particle>, rng: &mut Rng) -> Option<Share> {
    let mean = particles
        .iter()
        .map(|particle| particle.chance)
        .sum::<f64>()
        / particles.len() as f64;
    if mean == 1.0 {
        return Some(Share::ALL);
    } else if mean < f64::MIN_POSITIVE {
        return None;
    }

    let mut copies = Vec::with_capacity(particles.len() + 1);
    let mut due = rng.uniform();
    for particle in particles.iter() {
        due += particle.chance / mean;
        copies.resize(due as usize, *particle);
    }
    *particles = copies;

    // Kish's effective sample size, with the copies of one origin as one sample.
    let count = particles.len() as f64;
    let families = particles.chunk_by(|a, b| a.origin == b.origin);
    let shares = families.map(|family| family.len() as f64 / count);
    let effective_origins = 1.0 / shares.map(|share| share * share).sum::<f64>();
    (effective_origins >= FEWEST_ORIGINS.min(count / 10.0)).then_some(Share(mean))
}
