//! Draws that lean towards failure: short waits, which keep a request inside an outage, and long
//! waits and slow replies, which use up its deadline. A weight says how much more likely a draw
//! truly is than it was to be made.

use super::belief::Belief;
use crate::model::backoff::Wait;
use crate::model::latency::Latency;
use crate::model::policy::Policy;
use crate::model::units::Seconds;
use crate::sim::connection::Connection;
use crate::sim::maths;
use crate::sim::rng::{Rng, Uniform};
use crate::stats::normal;
use libm::log1p;

/// The shares of requests whose waits are drawn plainly, leaning short, and leaning long.
const SHARES: [f64; 3] = [0.6, 0.25, 0.15];
/// The most draws that lean short, even in a request that does.
const MOST_LEANING: f64 = 0.95;
/// In standard deviations. Slower replies are rarer than 10⁻¹⁸.
const SLOWEST: f64 = 9.0;

/// How one request draws its waits. Which way helps is not known beforehand, so each request takes
/// one, and is weighted by the mixture of all three. No weight is then above 1 / 0.6.
#[derive(Debug, Clone, Copy)]
pub struct WaitDraws {
    way: usize,
    /// The density of its draws so far, in each way.
    densities: [f64; 3],
}

impl WaitDraws {
    pub fn new(rng: &mut Rng) -> Self {
        let uniform = rng.uniform();
        Self {
            way: usize::from(uniform > SHARES[0]) + usize::from(uniform > SHARES[0] + SHARES[1]),
            densities: [1.0; 3],
        }
    }

    pub fn weight(&self) -> f64 {
        let terms = SHARES.iter().zip(self.densities);
        1.0 / terms.map(|(share, density)| share * density).sum::<f64>()
    }

    pub fn draw(
        &mut self,
        wait: Wait,
        policy: &Policy,
        connection: &Connection<Belief>,
        rng: &mut Rng,
    ) -> Seconds {
        if wait.is_fixed() {
            return wait.least();
        }

        // A long wait matters only if it is a good part of the deadline.
        let can_be_long = wait.span * 100.0 > policy.deadline.limit;
        let peak = ShortWaits::of(wait, connection);
        let place = match (self.way, peak) {
            (1, Some(peak)) => peak.draw(rng),
            (2, _) if can_be_long => rng.uniform().max(rng.uniform()).max(rng.uniform()),
            _ => rng.uniform(),
        };

        self.densities[1] *= peak.map_or(1.0, |peak| peak.density(place));
        if can_be_long {
            self.densities[2] *= 3.0 * place * place;
        }
        wait.at(place)
    }
}

/// Over the range of a wait, from 0 to 1, the next call's chance of failing is about a floor, and
/// above it a peak that falls as exp(−steepness · place). This is a density of that shape.
#[derive(Clone, Copy)]
struct ShortWaits {
    steepness: f64,
    /// The mean of that exponential.
    area: f64,
    /// The share of the density that is under the peak.
    share: f64,
}

impl ShortWaits {
    /// `None` if it is too flat to matter.
    fn of(wait: Wait, connection: &Connection<Belief>) -> Option<Self> {
        let Connection {
            service, health, ..
        } = connection;
        let steepness = wait.span.0 * health.ending_rate;
        if !(0.5..1e12).contains(&steepness) {
            return None;
        }

        let area = (1.0 - maths::exp(-steepness)) / steepness;
        let still_down = health.chances()[1] * maths::exp(-wait.low.0 * health.ending_rate);
        let peak = still_down * service.outage_failure_rate.0 * area;
        let floor = service.long_run_failure_rate().0 + f64::MIN_POSITIVE;
        Some(Self {
            steepness,
            area,
            share: (peak / (peak + floor)).min(MOST_LEANING),
        })
    }

    fn draw(self, rng: &mut Rng) -> f64 {
        if rng.uniform() >= self.share {
            return rng.uniform();
        }
        (-log1p(-rng.uniform() * self.area * self.steepness) / self.steepness).min(1.0)
    }

    fn density(self, place: f64) -> f64 {
        1.0 - self.share + self.share * maths::exp(-self.steepness * place) / self.area
    }
}

/// A latency within `patience`, as the share `in_time` of them are. The share `leaning` of the
/// draws are spread evenly over the standard deviations above the median.
pub fn draw_latency(
    latency: &Latency,
    patience: Seconds,
    in_time: f64,
    leaning: f64,
    rng: &mut Rng,
) -> (Seconds, f64) {
    let at = |deviations: f64| patience.min(latency.at(deviations));
    if latency.is_constant() {
        return (latency.median, 1.0);
    } else if in_time < 0.1 {
        return (at(-normal::exceeded_with(in_time * rng.uniform())), 1.0);
    }

    let plain = loop {
        let takes = rng.latency(latency);
        if takes <= patience {
            break takes;
        }
    };
    // Unless the timeout is far out, plain draws come near it often enough.
    if leaning == 0.0 || in_time < 0.99 {
        return (plain, 1.0);
    }

    let slowest = latency.deviations_of(patience).min(SLOWEST);
    let takes = if rng.uniform() < leaning {
        at(slowest * rng.uniform())
    } else {
        plain
    };
    let deviations = latency.deviations_of(takes);
    let leaning_density = f64::from((0.0..=slowest).contains(&deviations)) / slowest;
    let ratio = leaning_density * in_time / normal::density(deviations);
    (takes, 1.0 / (1.0 - leaning + leaning * ratio))
}
