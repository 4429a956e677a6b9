//! Random values that are made in vectorised blocks and used one at a time.

use crate::model::latency::Latency;
use crate::model::units::Seconds;
use crate::sim::maths;
use crate::sim::rng::{Rng, Seed, Uniform, uniform};
use crate::sim::vector_rng::{BLOCK, VectorRng};
use crate::simd::vectorised;

#[derive(Debug, Clone)]
pub enum Distribution {
    /// Strictly between 0 and 1.
    Uniform,
    Exponential {
        mean: Seconds,
    },
    Normal {
        mean: Seconds,
        deviation: Seconds,
    },
    Latency(Latency),
}

/// Values of one distribution.
pub struct SampleBuffer {
    values: [f64; BLOCK],
    used: usize,
    distribution: Distribution,
    /// Made on first use: most runs leave some buffer untouched.
    rng: Option<Box<VectorRng>>,
    streams: Streams,
    purpose: Purpose,
}

/// For a buffer of [`Distribution::Uniform`].
impl Uniform for SampleBuffer {
    #[inline(always)]
    fn uniform(&mut self) -> f64 {
        self.take()
    }
}

impl SampleBuffer {
    #[inline(always)]
    pub fn take(&mut self) -> f64 {
        let (value, used) = match self.values.get(self.used) {
            Some(&value) => (value, self.used + 1),
            None => (self.refill(), 1),
        };
        self.used = used;
        value
    }

    /// Gives the first of the new values.
    #[cold]
    fn refill(&mut self) -> f64 {
        let values = &mut self.values;
        if let Distribution::Latency(latency) = &self.distribution
            && latency.is_constant()
        {
            values.fill(latency.median.0);
            return values[0];
        }

        let rng = self
            .rng
            .get_or_insert_with(|| Box::new(self.streams.vector_rng(self.purpose)));
        match self.distribution {
            Distribution::Uniform => {
                let words = rng.words(BLOCK);
                vectorised!(for (value, &bits) in values.iter_mut().zip(words) {
                    *value = uniform(bits);
                });
            }
            Distribution::Exponential { mean } => {
                rng.exponentials(values);
                values.iter_mut().for_each(|value| *value *= mean.0);
            }
            // Vectorised, the way back from a log-normal costs far less than one normal at a time.
            Distribution::Normal { mean, deviation } => {
                rng.latencies(&Latency::log_normal(Seconds(1.0), 1.0), values);
                vectorised!(for value in values.iter_mut() {
                    *value = mean.0 + deviation.0 * maths::ln(*value);
                });
            }
            Distribution::Latency(ref latency) => rng.latencies(latency, values),
        }
        values[0]
    }
}

/// The independent streams of one run. Each has one purpose, so that a change to a fleet disturbs
/// few draws.
#[derive(Debug, Clone, Copy)]
pub struct Streams {
    pub seed: Seed,
    pub run: u64,
    station: u64,
}

#[derive(Debug, Clone, Copy)]
pub enum Purpose {
    Arrivals,
    Outages,
    Latency,
    Network,
    Failures,
    Clients,
    SlowLatency,
    FailureLatency,
    Jitter,
    Opening,
}

impl Streams {
    pub fn new(seed: Seed, run: u64) -> Self {
        Self {
            seed,
            run,
            station: 0,
        }
    }

    pub fn of_station(self, station: usize) -> Self {
        Self {
            station: station as u64,
            ..self
        }
    }

    pub fn buffer(self, purpose: Purpose, distribution: Distribution) -> SampleBuffer {
        SampleBuffer {
            values: [0.0; BLOCK],
            used: BLOCK,
            distribution,
            rng: None,
            streams: self,
            purpose,
        }
    }

    pub fn vector_rng(self, purpose: Purpose) -> VectorRng {
        VectorRng::new(self.seed, self.index(purpose))
    }

    pub fn rng(self, purpose: Purpose) -> Rng {
        Rng::new(&mut self.seed.stream(self.index(purpose)))
    }

    fn index(self, purpose: Purpose) -> u64 {
        self.station << 48 | self.run << 8 | purpose as u64
    }
}
