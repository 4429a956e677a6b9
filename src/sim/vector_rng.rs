//! Random values for many trials at once. Every trial gets bits of its own.

use super::maths;
use super::rng::{Rng, Seed, Uniform, uniform};
use crate::model::latency::Latency;
use crate::model::units::Share;
use crate::model::units::greater;
use crate::simd::{bits_if, vectorised};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng as _, SeedableRng};

const GENERATORS: usize = 16;
/// The words that are made at a time.
pub const BLOCK: usize = GENERATORS * 16;

/// The generators of one batch.
#[repr(C, align(64))]
pub struct VectorRng {
    block: [u64; BLOCK],
    generators: [Xoshiro256PlusPlus; GENERATORS],
    used: usize,
    /// For the few values that are drawn one at a time.
    pub scalar: Rng,
}

impl VectorRng {
    pub fn new(seed: Seed, batch: u64) -> Self {
        let mut stream = seed.stream(batch);
        let generators = std::array::from_fn(|_| Xoshiro256PlusPlus::from_rng(&mut stream));
        Self {
            block: [0; BLOCK],
            generators,
            used: BLOCK,
            scalar: Rng::new(&mut stream),
        }
    }

    /// A generator for one trial alone, so that what it draws leaves the later trials as they are.
    pub fn fork(&mut self) -> Rng {
        Rng::from_words(self.words(4))
    }

    /// Up to `BLOCK` fresh words.
    #[inline(always)]
    pub fn words(&mut self, count: usize) -> &[u64] {
        if self.used + count > BLOCK {
            self.refill();
        }
        self.used += count;
        &self.block[self.used - count..self.used]
    }

    /// The compiler runs the generators side by side in vector lanes, at ten times ChaCha8's speed.
    #[inline(never)]
    fn refill(&mut self) {
        let (rows, _) = self.block.as_chunks_mut::<GENERATORS>();
        let generators = &mut self.generators;

        vectorised!(for lane in 0..GENERATORS {
            let mut generator = generators[lane].clone();
            for row in &mut rows[..BLOCK / GENERATORS] {
                row[lane] = generator.next_u64();
            }
            generators[lane] = generator;
        });
        self.used = 0;
    }

    /// To how many of `trials` something with this chance happens.
    ///
    /// Each trial compares its random bits with the chance's binary digits, and stops at the first
    /// that differs. That is exact for any chance, and takes two bits a trial on average.
    pub fn count(&mut self, trials: u64, chance: Share) -> u64 {
        if chance >= Share::ALL {
            return trials;
        }

        vectorised!({
            let mut undecided = trials;
            let mut hits = 0;
            let mut digits = chance.0;
            while undecided > 0 && digits > 0.0 {
                let ones = self.ones_among(undecided);
                digits *= 2.0;
                if digits >= 1.0 {
                    // The digit is 1, so a bit of 0 puts a trial below the chance.
                    hits += undecided - ones;
                    undecided = ones;
                    digits -= 1.0;
                } else {
                    undecided -= ones;
                }
            }
            hits
        })
    }

    #[inline(always)]
    fn ones_among(&mut self, bits: u64) -> u64 {
        let mut ones = u64::from((self.scalar.bits() & ((1 << (bits % 64)) - 1)).count_ones());
        let mut words = (bits / 64) as usize;
        while words > 0 {
            let block = self.words(words.min(BLOCK));
            ones += block
                .iter()
                .map(|word| u64::from(word.count_ones()))
                .sum::<u64>();
            words -= block.len();
        }
        ones
    }

    /// Sets `bit` in the mark of each trial to which something with this chance happens.
    pub fn mark(&mut self, chance: Share, marks: &mut [u8], bit: u8) {
        if !chance.is_some() {
            return;
        } else if chance >= Share::ALL {
            return vectorised!(for mark in marks.iter_mut() {
                *mark |= bit;
            });
        }

        // Sixteen bits decide all but one trial in 65,536, which draws more.
        let threshold = (chance.0 * 65_536.0) as u16;
        let rest = Share((chance.0 * 65_536.0).fract());
        vectorised!(for marks in marks.chunks_mut(BLOCK * 4) {
            let mut scalar = self.scalar.clone();
            let drawn: &[u16] = bytemuck::cast_slice(self.words(marks.len().div_ceil(4)));

            // It ends at 0 if any draw is just the threshold, and needs no branch to find that out.
            let mut nearest = u16::MAX;
            for (mark, &drawn) in marks.iter_mut().zip(drawn) {
                *mark |= bits_if(drawn < threshold, bit);
                nearest = nearest.min(drawn ^ threshold);
            }

            if nearest == 0 {
                let pairs = marks.iter_mut().zip(drawn);
                for (mark, _) in pairs.filter(|(_, drawn)| **drawn == threshold) {
                    *mark |= bits_if(scalar.chance(rest), bit);
                }
                self.scalar = scalar;
            }
        })
    }

    /// Updates each value with a uniform draw of 32 bits, strictly between 0 and 1.
    #[inline(always)]
    pub fn with_uniforms(&mut self, values: &mut [f64], update: impl Fn(f64, f64) -> f64) {
        const STEP: f64 = 1.0 / (1_u64 << 32) as f64;
        for values in values.chunks_mut(BLOCK * 2) {
            // Signed numbers convert to floats in one vector instruction.
            let drawn: &[i32] = bytemuck::cast_slice(self.words(values.len().div_ceil(2)));
            for (value, &drawn) in values.iter_mut().zip(drawn) {
                *value = update(*value, f64::from(drawn) * STEP + (0.5 + STEP / 2.0));
            }
        }
    }

    /// Fills with exponential values of mean 1.
    pub fn exponentials(&mut self, values: &mut [f64]) {
        vectorised!(for values in values.chunks_mut(BLOCK) {
            let drawn = self.words(values.len());
            for (value, &bits) in values.iter_mut().zip(drawn) {
                *value = -maths::ln(uniform(bits));
            }
        })
    }

    /// Fills with durations, by the Box–Muller method. The tails reach 7.9 standard deviations.
    pub fn latencies(&mut self, latency: &Latency, values: &mut [f64]) {
        if latency.is_constant() {
            return vectorised!(values.fill(latency.median.0));
        }

        let lowest = latency.lowest;
        vectorised!({
            let scale = -2.0 * lowest.sigma * lowest.sigma;
            let mut normals = [0.0; BLOCK * 2];
            for values in values.chunks_mut(BLOCK * 2) {
                let drawn = self.words(values.len().div_ceil(2));
                let (firsts, seconds) = normals.split_at_mut(drawn.len());
                for ((first, second), &bits) in firsts.iter_mut().zip(seconds).zip(drawn) {
                    // The top 44 bits give the radius, and the low 20 the direction.
                    let radius = (scale * maths::ln(uniform(bits >> 20 << 20 | 1 << 19))).sqrt();
                    let (east, north) = maths::direction(bits);
                    *first = radius * east;
                    *second = radius * north;
                }

                if !latency.bends().is_empty() {
                    bend(latency, &mut normals, values);
                }
                for (value, &normal) in values.iter_mut().zip(&normals) {
                    *value = lowest.time.0 * maths::exp(normal);
                }
            }
        })
    }
}

/// From normal values with the spread of the lowest segment, to the logarithms of durations over
/// that segment's time. `spare` says how many, and is overwritten.
#[inline(always)]
fn bend(latency: &Latency, normals: &mut [f64], spare: &mut [f64]) {
    let lowest = latency.lowest;
    for (deviations, normal) in spare.iter_mut().zip(&mut *normals) {
        *deviations = *normal * (1.0 / lowest.sigma);
        *normal -= lowest.sigma * lowest.deviations;
    }

    let mut sigma = lowest.sigma;
    for bend in latency.bends() {
        let turn = bend.sigma - std::mem::replace(&mut sigma, bend.sigma);
        let at = bend.deviations;
        for (normal, deviations) in normals.iter_mut().zip(&*spare) {
            *normal += turn * greater(deviations - at, 0.0);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::binomial::{Chance, p_value};
    use statrs::distribution::{ContinuousCDF, Normal};

    #[track_caller]
    fn assert_plausible(hits: u64, trials: u64, chance: f64) {
        assert!(
            p_value(hits, trials, Chance::new(chance)) > 1e-4,
            "{hits} of {trials} at {chance}"
        );
    }

    #[test]
    fn counts_have_the_right_chance_down_to_one_in_a_billion() {
        let mut rng = VectorRng::new(Seed::new(1), 0);
        for (chance, trials) in [
            (0.37, 1 << 26),
            (0.5, 1 << 26),
            (0.999, 1 << 26),
            (1e-9, 1 << 34),
        ] {
            assert_plausible(rng.count(trials, Share(chance)), trials, chance);
        }
        assert_plausible(
            (0..100_000).map(|_| rng.count(3, Share(0.2))).sum(),
            300_000,
            0.2,
        );
    }

    #[test]
    fn marks_have_the_right_chance_below_the_step_of_sixteen_bits() {
        let mut rng = VectorRng::new(Seed::new(2), 0);
        for chance in [0.37, 4e-6, 1.0 - 4e-6] {
            let mut marks = vec![0; 30_000_001];
            rng.mark(Share(chance), &mut marks, 1);
            assert_plausible(
                marks.iter().map(|&mark| u64::from(mark)).sum(),
                marks.len() as u64,
                chance,
            );
        }
    }

    #[test]
    fn log_normal_and_exponential_tails_are_right() {
        let mut rng = VectorRng::new(Seed::new(3), 0);
        let mut values = vec![0.0; 10_000_001];
        let above = |values: &[f64], limit: f64| {
            values.iter().filter(|&&value| value > limit).count() as u64
        };
        rng.latencies(&Latency::log_normal(crate::Seconds(2.0), 0.5), &mut values);
        for z in [-4.5, -2.0, -0.3, 0.0, 0.7, 1.0, 3.0, 4.5] {
            assert_plausible(
                above(&values, 2.0 * libm::exp(0.5 * z)),
                10_000_001,
                Normal::standard().sf(z),
            );
        }
        rng.exponentials(&mut values);
        for limit in [1e-5, 0.1, 1.0, 5.0, 12.0] {
            assert_plausible(above(&values, limit), 10_000_001, libm::exp(-limit));
        }
    }
}
