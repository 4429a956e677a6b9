//! Intervals, distributions and histograms.

pub mod across;
pub mod binomial;
pub mod estimate;
pub mod newton;
pub mod normal;
pub mod times;
pub mod two_state;
pub mod weighted;

/// Drops the noise that adding decimal fractions leaves: 46.50000000000001 becomes 46.5.
pub fn tidy(value: f64) -> f64 {
    if !(1e-7..1e8).contains(&value) {
        return value;
    }
    let scale = libm::exp10(8.0 - libm::log10(value).floor());
    let short = (value * scale).round() / scale;
    if (short - value).abs() <= 4e-12 * value {
        short
    } else {
        value
    }
}

pub fn log_odds(share: f64) -> f64 {
    libm::log(share / (1.0 - share))
}

pub fn from_log_odds(log_odds: f64) -> f64 {
    1.0 / (1.0 + libm::exp(-log_odds))
}
