//! The mean of weights that are at least 0 and may be very unequal, with an interval.
//!
//! The interval is Fay and Feuer's for weighted counts (Statistics in Medicine 16, 1997): a gamma
//! distribution with the sum's mean and variance, and for the high end one more of the greatest
//! weight. A normal interval would be too low just where a few trials carry most of the sum.
//!
//! Their variance takes the number of trials to be random too. Here it is fixed, so most of that
//! part is left out; a quarter stays, as a margin for weights that no trial has shown.

use super::normal;

#[derive(Debug, Clone, Copy, Default)]
pub struct Weights {
    pub count: u64,
    sum: f64,
    squares: f64,
    greatest: f64,
}

impl Weights {
    pub fn add(&mut self, weight: f64) {
        self.join(Self {
            count: 1,
            sum: weight,
            squares: weight * weight,
            greatest: weight,
        });
    }

    pub fn join(&mut self, other: Self) {
        self.count += other.count;
        self.sum += other.sum;
        self.squares += other.squares;
        self.greatest = self.greatest.max(other.greatest);
    }

    pub fn mean(&self) -> f64 {
        self.sum / self.count as f64
    }

    /// `None` if every weight is 0, which tells nothing of how great one can be.
    pub fn interval(&self, confidence: f64) -> Option<(f64, f64)> {
        // Wilson and Hilferty's cube gives the gamma's quantiles.
        let quantile = |sum: f64, variance: f64, z: f64| {
            let spread = variance.sqrt() / (3.0 * sum);
            let root = (1.0 - spread * spread + z * spread).max(0.0);
            sum * root * root * root / self.count as f64
        };

        let z = normal::z_for(confidence);
        let variance = self.squares - 0.75 * self.sum * self.mean();
        let more = self.greatest;
        (self.squares > 0.0).then(|| {
            (
                quantile(self.sum, variance, -z),
                quantile(self.sum + more, variance + more * more, z),
            )
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_weights_give_the_interval_of_a_poisson_count() {
        let mut weights = Weights::default();
        for trial in 0..100_000 {
            weights.add(if trial < 10 { 1e-6 } else { 0.0 });
        }

        // Garwood's limits for a count of 10, from the chi-squared distribution.
        let (low, high) = weights.interval(0.95).unwrap();
        assert!((low / 4.7954e-11 - 1.0).abs() < 2e-3 && (high / 18.390e-11 - 1.0).abs() < 2e-3);
    }
}
