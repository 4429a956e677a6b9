//! Exact binomial tails and Clopper–Pearson intervals, accurate to 10¹³ trials.
//!
//! statrs's versions drift or hang from 10⁷ trials. Here the probability of one count comes from
//! Loader's saddle-point form, and a tail is summed outward from it in about √n steps.

use super::{from_log_odds, normal};
use libm::{exp, log, log1p};
use std::f64::consts::TAU;

/// A chance with its complement, each at full precision.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Chance {
    pub yes: f64,
    pub no: f64,
}

impl Chance {
    pub fn new(yes: f64) -> Self {
        Self { yes, no: 1.0 - yes }
    }

    pub fn opposite(self) -> Self {
        Self {
            yes: self.no,
            no: self.yes,
        }
    }

    /// The chance as one number, which is 1 only if the event is certain.
    pub fn value(self) -> f64 {
        match self.no {
            0.0 => 1.0,
            ..0.5 => (1.0 - self.no).min(1.0_f64.next_down()),
            _ => self.yes,
        }
    }

    fn from_log_odds(log_odds: f64) -> Self {
        Self {
            yes: from_log_odds(log_odds),
            no: from_log_odds(-log_odds),
        }
    }
}

/// The two-sided Clopper–Pearson interval for `hits` of `trials`.
pub fn interval(hits: u64, trials: u64, confidence: f64) -> (f64, f64) {
    let tail = (1.0 - confidence) / 2.0;
    (
        upper_limit(trials - hits, trials, tail).no,
        upper_limit(hits, trials, tail).value(),
    )
}

/// The chance of `hits` or fewer.
pub fn at_most(hits: u64, trials: u64, chance: Chance) -> f64 {
    let k = hits as f64;
    let n = trials as f64;
    if hits >= trials || chance.yes == 0.0 {
        1.0
    } else if chance.no == 0.0 {
        0.0
    } else if k <= n * chance.yes {
        exp(log_tail(k, n, chance).0)
    } else {
        1.0 - exp(log_tail(n - k - 1.0, n, chance.opposite()).0)
    }
}

/// The two-sided p-value of `hits`, were `chance` the truth.
pub fn p_value(hits: u64, trials: u64, chance: Chance) -> f64 {
    let tail = if hits as f64 <= trials as f64 * chance.yes && chance.yes > 0.0 {
        at_most(hits, trials, chance)
    } else {
        at_most(trials - hits, trials, chance.opposite())
    };
    (2.0 * tail).min(1.0)
}

/// The chance at which `hits` or fewer have probability `tail`.
fn upper_limit(hits: u64, trials: u64, tail: f64) -> Chance {
    if hits == trials {
        return Chance::new(1.0);
    }

    let k = hits as f64;
    let n = trials as f64;
    let spread = (1.0 / (k + 1.0) + 1.0 / (n - k)).sqrt();
    let mut log_odds = log((k + 1.0) / (n - k)) + normal::exceeded_with(tail) * spread;

    // The log of the tail is concave in the log odds, so Newton's method always converges.
    for _ in 0..100 {
        let chance = Chance::from_log_odds(log_odds);
        let (log_at_most, terms) = log_tail(k, n, chance);
        let step = (log_at_most - log(tail)) * terms / ((n - k) * chance.yes);
        log_odds += step;
        if step.abs() < 1e-6 * spread {
            break;
        }
    }

    Chance::from_log_odds(log_odds)
}

/// The log of the chance of `k` or fewer, and that chance as a multiple of the chance of `k`.
fn log_tail(k: f64, n: f64, chance: Chance) -> (f64, f64) {
    let odds = chance.no / chance.yes;
    let mut sum = 1.0;
    let mut term = 1.0;
    let mut j = k;
    while j > 0.0 && term > 1e-17 * sum {
        term *= j * odds / (n - j + 1.0);
        sum += term;
        j -= 1.0;
    }
    (log_exactly(k, n, chance) + log(sum), sum)
}

/// The log of the chance of exactly `k`, for `k` below `n`.
fn log_exactly(k: f64, n: f64, chance: Chance) -> f64 {
    if k == 0.0 {
        let log_no = if chance.yes < 0.5 {
            log1p(-chance.yes)
        } else {
            log(chance.no)
        };
        return n * log_no;
    }

    let rest = n - k;
    stirling_error(n)
        - stirling_error(k)
        - stirling_error(rest)
        - deviance(k, n * chance.yes)
        - deviance(rest, n * chance.no)
        + 0.5 * log(n / (TAU * k * rest))
}

/// ln n! less Stirling's approximation of it.
fn stirling_error(n: f64) -> f64 {
    if n < 50.0 {
        return libm::lgamma(n + 1.0) - (n + 0.5) * log(n) + n - 0.5 * log(TAU);
    }
    (1.0 / 12.0 - (1.0 / 360.0 - 1.0 / (1260.0 * n * n)) / (n * n)) / n
}

/// Loader's `bd0`, in a form that keeps its precision where the count is near the mean.
fn deviance(count: f64, mean: f64) -> f64 {
    count * log1p((count - mean) / mean) - (count - mean)
}

#[cfg(test)]
mod tests {
    use super::*;
    use statrs::distribution::{Beta, ContinuousCDF};

    fn assert_close(got: f64, want: f64, tolerance: f64) {
        assert!(
            (got - want).abs() <= tolerance * want,
            "{got} is not {want}"
        );
    }

    #[test]
    fn intervals_match_mpmath() {
        for (hits, trials, low, high) in [
            (57, 100, 0.46713374, 0.66860898),
            (88, 100, 0.79976432, 0.93643110),
            (0, 1_000_000, 0.0, 3.6888727e-6),
            (3, 1_000_000_000, 6.1867212e-10, 8.7672730e-9),
            (500, 1_000_000_000_000, 4.5712858e-10, 5.4580927e-10),
        ] {
            let got = interval(hits, trials, 0.95);
            assert_close(got.0, low, 2e-8);
            assert_close(got.1, high, 2e-8);
            let mirrored = interval(trials - hits, trials, 0.95);
            // Near 1 a float resolves no finer than this.
            assert!((1.0 - mirrored.0 - high).abs() <= 2e-8 * high + f64::EPSILON);
            assert!((1.0 - mirrored.1 - low).abs() <= 2e-8 * low + f64::EPSILON);
        }
    }

    #[test]
    fn small_intervals_are_beta_quantiles() {
        for trials in [1, 2, 7, 60, 400] {
            for hits in 0..trials {
                for confidence in [0.5, 0.95, 0.999999] {
                    let beta = Beta::new(hits as f64 + 1.0, (trials - hits) as f64).unwrap();
                    let tail = beta.sf(interval(hits, trials, confidence).1);
                    assert_close(tail, (1.0 - confidence) / 2.0, 1e-6);
                }
            }
        }
    }

    #[test]
    fn a_huge_interval_is_the_normal_one() {
        let (low, high) = interval(400_000_000_000, 1_000_000_000_000, 0.95);
        let half = 1.959963984540054 * (0.24f64 / 1e12).sqrt();
        assert_close(0.4 - low, half, 1e-5);
        assert_close(high - 0.4, half, 1e-5);
    }

    #[test]
    fn tails_match_mpmath() {
        assert_close(at_most(57, 100, Chance::new(0.6)), 0.303260, 2e-6);
        assert_close(at_most(88, 100, Chance::new(0.936)), 0.026170, 2e-5);
        assert_close(at_most(42, 100, Chance::new(0.4)), 1.0 - 0.303260, 2e-6);
    }

    #[test]
    fn an_impossible_count_has_no_support() {
        assert_eq!(p_value(1, 10, Chance::new(0.0)), 0.0);
        assert_eq!(p_value(9, 10, Chance::new(1.0)), 0.0);
        assert_eq!(p_value(0, 10, Chance::new(0.0)), 1.0);
        assert_eq!(p_value(10, 10, Chance::new(1.0)), 1.0);
    }
}
