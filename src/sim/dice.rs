//! Where every random bit comes from, and drawing one value at a time.

use crate::model::service::LogNormal;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, RngExt, SeedableRng};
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

    /// One ChaCha8 stream for each batch or run. It seeds the faster generators that the work draws from.
    pub fn stream(self, index: u64) -> ChaCha8Rng {
        let mut stream = ChaCha8Rng::from_seed(bytemuck::cast(self.0.map(u64::to_le_bytes)));
        stream.set_stream(index);
        stream
    }
}

/// Random values, one at a time.
#[derive(Debug, Clone)]
pub struct Dice(Xoshiro256PlusPlus);

/// Strictly between 0 and 1, in steps of 2⁻⁵².
#[inline(always)]
pub fn uniform(bits: u64) -> f64 {
    f64::from_bits(1.0_f64.to_bits() | bits >> 12) - (1.0 - f64::EPSILON / 2.0)
}

impl Dice {
    pub fn new(stream: &mut ChaCha8Rng) -> Self {
        Self(Xoshiro256PlusPlus::from_rng(stream))
    }

    #[inline(always)]
    pub fn bits(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// Strictly between 0 and 1.
    #[inline(always)]
    pub fn uniform(&mut self) -> f64 {
        uniform(self.bits())
    }

    /// True with this chance. It draws nothing for a chance of 0.
    #[inline(always)]
    pub fn chance(&mut self, chance: f64) -> bool {
        chance > 0.0 && self.uniform() < chance
    }

    /// Exponential with mean 1.
    #[inline(always)]
    pub fn exponential(&mut self) -> f64 {
        portable(self.0.sample(Exp1))
    }

    #[inline(always)]
    pub fn normal(&mut self) -> f64 {
        portable(self.0.sample(StandardNormal))
    }

    #[inline]
    pub fn log_normal(&mut self, shape: LogNormal) -> f64 {
        if shape.is_constant() {
            shape.median
        } else {
            shape.median * libm::exp(shape.sigma * self.normal())
        }
    }
}

/// Drops the last digits: rand_distr's tails use the platform's logarithm, which may differ in them.
#[inline(always)]
fn portable(value: f64) -> f64 {
    f64::from(value as f32)
}
