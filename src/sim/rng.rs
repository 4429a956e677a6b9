//! Where every random bit comes from, and drawing one value at a time.

use crate::model::latency::Latency;
use crate::model::service::LogNormal;
use crate::model::units::{Seconds, Share};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng as _, RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::{Exp1, StandardNormal};

/// The key to a family of independent streams.
#[derive(Debug, Clone, Copy)]
pub struct Seed([u64; 4]);

impl Seed {
    pub fn new(seed: u64) -> Self {
        Self([seed, 0, 0, 0])
    }

    /// A family that shares nothing with this one, nor with that of any other `label`.
    pub fn fresh(self, label: u64) -> Self {
        Self([self.0[0], label, 1, 0])
    }

    /// One ChaCha8 stream for each batch or run. It seeds the faster generators that the work draws
    /// from.
    pub fn stream(self, index: u64) -> ChaCha8Rng {
        let mut stream = ChaCha8Rng::from_seed(bytemuck::cast(self.0.map(u64::to_le_bytes)));
        stream.set_stream(index);
        stream
    }
}

/// A source of uniform values.
pub trait Uniform {
    /// Strictly between 0 and 1.
    fn uniform(&mut self) -> f64;

    /// True with this chance. It draws nothing for a chance of 0.
    #[inline(always)]
    fn chance(&mut self, chance: Share) -> bool {
        chance.is_some() && self.uniform() < chance.0
    }
}

/// Random values, one at a time.
#[derive(Debug, Clone)]
pub struct Rng(Xoshiro256PlusPlus);

/// Strictly between 0 and 1, in steps of 2⁻⁵²: the bits fill the fraction of a float from 1 to 2.
#[inline(always)]
pub fn uniform(bits: u64) -> f64 {
    f64::from_bits(1.0_f64.to_bits() | bits >> 12) - (1.0 - f64::EPSILON / 2.0)
}

impl Uniform for Rng {
    #[inline(always)]
    fn uniform(&mut self) -> f64 {
        uniform(self.bits())
    }
}

impl Rng {
    pub fn new(stream: &mut ChaCha8Rng) -> Self {
        Self(Xoshiro256PlusPlus::from_rng(stream))
    }

    /// From four random words.
    pub fn from_words(words: &[u64]) -> Self {
        let seed = [0, 1, 2, 3].map(|index| words[index].to_le_bytes());
        Self(Xoshiro256PlusPlus::from_seed(bytemuck::cast(seed)))
    }

    #[inline(always)]
    pub fn bits(&mut self) -> u64 {
        self.0.next_u64()
    }

    #[inline(always)]
    pub fn exponential(&mut self, mean: Seconds) -> Seconds {
        mean * portable(self.0.sample(Exp1))
    }

    #[inline]
    pub fn log_normal(&mut self, shape: LogNormal) -> Seconds {
        if shape.is_constant() {
            return shape.median;
        }
        shape.median * libm::exp(shape.sigma * portable(self.0.sample(StandardNormal)))
    }

    #[inline]
    pub fn latency(&mut self, latency: &Latency) -> Seconds {
        if latency.is_constant() {
            return latency.median;
        }
        latency.at(portable(self.0.sample(StandardNormal)))
    }
}

/// Drops the last digits: rand_distr's tails use the platform's logarithm, which may differ in
/// them.
#[inline(always)]
fn portable(value: f64) -> f64 {
    f64::from(value as f32)
}
