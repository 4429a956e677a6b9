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

/// The true share, if one that was counted in so many trials is too low by `errors` standard
/// errors. On the arcsine scale every share has the same error, 0 and 1 included.
pub fn share_off_by(share: f64, errors: f64, trials: f64) -> f64 {
    use std::f64::consts::FRAC_PI_2;

    let angle = libm::asin(share.sqrt());
    let moved = angle + errors / (2.0 * trials.sqrt());
    // Shares keep their order, and do not reach an end that they were not at.
    let sine = libm::sin(moved.clamp(angle / 8.0, FRAC_PI_2 - (FRAC_PI_2 - angle) / 8.0));
    sine * sine
}
