//! Random values that are made in vectorised blocks and used one at a time.

use crate::model::service::LogNormal;
use crate::sim::dice::{Dice, Seed, uniform};
use crate::sim::draws::Draws;
use crate::sim::maths;
use crate::sim::simd::vectorised;

pub use crate::sim::draws::BLOCK;

#[derive(Debug, Clone, Copy)]
pub enum Shape {
    /// Strictly between 0 and 1.
    Uniform,
    /// With this mean.
    Exponential(f64),
    /// With this mean and standard deviation.
    Normal(f64, f64),
    LogNormal(LogNormal),
}

/// Values of one distribution.
pub struct Supply {
    values: [f64; BLOCK],
    used: usize,
    shape: Shape,
    /// Made on first use: most runs leave some supply untouched.
    draws: Option<Box<Draws>>,
    source: (Streams, Use),
}

impl Supply {
    #[inline(always)]
    pub fn take(&mut self) -> f64 {
        let (value, used) = match self.values.get(self.used) {
            Some(&value) => (value, self.used + 1),
            None => (self.refill(), 1),
        };
        self.used = used;
        value
    }

    /// True with this chance. It draws nothing for a chance of 0.
    #[inline(always)]
    pub fn chance(&mut self, chance: f64) -> bool {
        chance > 0.0 && self.take() < chance
    }

    /// Gives the first of the new values.
    #[cold]
    fn refill(&mut self) -> f64 {
        let draws = || Box::new(self.source.0.draws(self.source.1));
        match self.shape {
            Shape::Uniform => {
                let words = self.draws.get_or_insert_with(draws).words(BLOCK);
                vectorised!(
                    self.values
                        .iter_mut()
                        .zip(words)
                        .for_each(|(value, &bits)| *value = uniform(bits))
                );
            }
            Shape::LogNormal(shape) if shape.is_constant() => self.values.fill(shape.median),
            Shape::LogNormal(shape) => self
                .draws
                .get_or_insert_with(draws)
                .log_normals(shape, &mut self.values),
            // Vectorised, the way back from a log-normal costs far less than one normal at a time.
            Shape::Normal(mean, deviation) => {
                self.draws.get_or_insert_with(draws).log_normals(
                    LogNormal {
                        median: 1.0,
                        sigma: 1.0,
                    },
                    &mut self.values,
                );
                vectorised!(
                    self.values
                        .iter_mut()
                        .for_each(|value| *value = mean + deviation * maths::ln(*value))
                );
            }
            Shape::Exponential(mean) => {
                self.draws
                    .get_or_insert_with(draws)
                    .exponentials(&mut self.values);
                self.values.iter_mut().for_each(|value| *value *= mean);
            }
        }
        self.values[0]
    }
}

/// The independent streams of one run. Each has one use, so that a change to a fleet disturbs few draws.
#[derive(Debug, Clone, Copy)]
pub struct Streams {
    pub seed: Seed,
    pub run: u64,
}

#[derive(Debug, Clone, Copy)]
pub enum Use {
    Arrivals,
    Outages,
    Latency,
    Network,
    Failures,
    Clients,
}

impl Streams {
    pub fn supply(self, purpose: Use, shape: Shape) -> Supply {
        Supply {
            values: [0.0; BLOCK],
            used: BLOCK,
            shape,
            draws: None,
            source: (self, purpose),
        }
    }

    pub fn draws(self, purpose: Use) -> Draws {
        Draws::new(self.seed, self.index(purpose))
    }

    pub fn dice(self, purpose: Use) -> Dice {
        Dice::new(&mut self.seed.stream(self.index(purpose)))
    }

    fn index(self, purpose: Use) -> u64 {
        self.run << 8 | purpose as u64
    }
}
