//! Exponential outages as a two-state Markov chain.
//!
//! In a time t a share exp(−λt) of the requests keeps the service's state. The rest forgets it,
//! and finds the service down as often as it is in the long run. Every term of that is positive, so
//! the smallest chances keep their digits.

use crate::model::service::RandomOutages;
use crate::model::units::Seconds;
use libm::{exp, expm1};

/// Probability with the service up, and down.
pub type Mass = [f64; 2];
/// Probability that keeps the state, and that forgets it.
pub type Memory = [f64; 2];

#[derive(Debug, Clone, Copy)]
pub struct Drift {
    /// λ, or 0 without outages.
    pub rate: f64,
    /// The long-run shares of the two states.
    pub settled: Mass,
}

impl Drift {
    pub fn of(outages: Option<&RandomOutages>) -> Self {
        let down = outages.map_or(0.0, |outages| outages.share.0);
        Self {
            rate: outages.map_or(0.0, RandomOutages::forgetting_rate),
            settled: [1.0 - down, down],
        }
    }

    /// The same drift for a [`Memory`] in place of a [`Mass`]: it joins two times into one.
    pub fn of_memory(self) -> Self {
        Self {
            settled: [0.0, 1.0],
            ..self
        }
    }

    pub fn memory(self, time: Seconds) -> Memory {
        // Whichever is the smaller is computed, and the other is its rest.
        match time.times(self.rate).0 {
            0.0 => [1.0, 0.0],
            short @ ..0.5 => {
                let forgotten = -expm1(-short);
                [1.0 - forgotten, forgotten]
            }
            long => {
                let kept = exp(-long);
                [kept, 1.0 - kept]
            }
        }
    }

    /// The mean over times from `low` to `high`.
    pub fn mean_memory(self, low: Seconds, high: Seconds) -> Memory {
        let [kept, forgotten] = self.memory(low);
        if low == high || self.rate == 0.0 {
            return [kept, forgotten];
        }

        let width = self.rate * (high - low).0;
        let kept_within = -expm1(-width) / width;
        let forgotten_within = if width < 1e-5 {
            width / 2.0 - width * width / 6.0
        } else {
            1.0 - kept_within
        };
        [kept * kept_within, forgotten + kept * forgotten_within]
    }

    #[inline(always)]
    pub fn apply(self, mass: Mass, [kept, forgotten]: Memory) -> Mass {
        let forgetting = total(mass) * forgotten;
        [0, 1].map(|state| mass[state] * kept + forgetting * self.settled[state])
    }
}

#[inline(always)]
pub fn total([up, down]: Mass) -> f64 {
    up + down
}

#[inline(always)]
pub fn sum(a: Mass, b: Mass) -> Mass {
    [a[0] + b[0], a[1] + b[1]]
}

#[inline(always)]
pub fn scaled(mass: Mass, factor: f64) -> Mass {
    mass.map(|part| part * factor)
}

/// Each state's mass times its own factor.
#[inline(always)]
pub fn weighted(mass: Mass, factors: [f64; 2]) -> Mass {
    [mass[0] * factors[0], mass[1] * factors[1]]
}
