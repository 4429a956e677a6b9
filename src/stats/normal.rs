//! The standard normal distribution.

use statrs::distribution::{ContinuousCDF, Normal};

/// The 99th percentile.
pub const Z99: f64 = 2.326_347_874_040_840_8;

pub fn density(z: f64) -> f64 {
    libm::exp(-z * z / 2.0) / std::f64::consts::TAU.sqrt()
}

/// The chance of a value above `z`.
pub fn above(z: f64) -> f64 {
    0.5 * libm::erfc(z / std::f64::consts::SQRT_2)
}

/// The value that is exceeded with the given chance.
pub fn exceeded_with(chance: f64) -> f64 {
    // Single precision hides the last digits, in which platforms' logarithms differ.
    f64::from(-Normal::standard().inverse_cdf(chance) as f32)
}

/// The half-width, in standard errors, of a two-sided interval.
pub fn z_for(confidence: f64) -> f64 {
    exceeded_with((1.0 - confidence) / 2.0)
}
