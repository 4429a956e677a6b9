//! Estimates from independent runs, within which nothing need be independent.

use statrs::distribution::{ContinuousCDF, StudentsT};

/// The ratio of two totals, each run giving a part of both: successes over requests, say.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Estimate {
    pub value: f64,
    /// Infinite for a single run.
    pub standard_error: f64,
    runs: usize,
}

/// The runs of one stratum, which are spread evenly over it.
pub struct StratumParts {
    pub weight: f64,
    /// Where runs are known to have a long tail, which a few will miss: their standard deviation, as
    /// a share of how far their mean is from that of all runs. Otherwise 0.
    pub known_spread: f64,
    pub parts: Vec<(f64, f64)>,
}

impl Estimate {
    /// From each run's numerator and denominator. `None` if the denominators are all 0.
    pub fn ratio(parts: impl ExactSizeIterator<Item = (f64, f64)> + Clone) -> Option<Self> {
        let runs = parts.len();
        let (above, below) = parts
            .clone()
            .fold((0.0, 0.0), |a, b| (a.0 + b.0, a.1 + b.1));
        let value = above / below;

        // The delta method: the ratio errs as the sum of these residuals does.
        let squares: f64 = parts
            .map(|(above, below)| (above - value * below) * (above - value * below))
            .sum();
        let standard_error = match runs {
            ..2 => f64::INFINITY,
            _ => (squares * runs as f64 / (runs - 1) as f64).sqrt() / below,
        };
        (below > 0.0).then_some(Self {
            value,
            standard_error,
            runs,
        })
    }

    /// The same for runs in strata.
    pub fn stratified(strata: &[StratumParts]) -> Option<Self> {
        if let [StratumParts { parts, .. }] = strata {
            return Self::ratio(parts.iter().copied());
        }

        let total = |side: fn(&(f64, f64)) -> f64| -> f64 {
            let mean = |parts: &[_]| parts.iter().map(side).sum::<f64>() / parts.len() as f64;
            strata.iter().map(|own| own.weight * mean(&own.parts)).sum()
        };
        let below = total(|part| part.1);
        let value = total(|part| part.0) / below;

        let mut variance = 0.0;
        let mut spread_of_variance = 0.0;
        for StratumParts {
            weight,
            known_spread,
            parts,
        } in strata
        {
            let residuals = Self::mean(parts.iter().map(|(above, below)| above - value * below))?;
            // A kind of run may lie between those that were made, such as one that trouble only
            // grazes.
            let runs = parts.len() as f64;
            let unseen = residuals.value * (0.5 / runs + known_spread / runs.sqrt());
            let own = (weight * libm::hypot(residuals.standard_error, unseen)).powi(2);
            variance += own;
            spread_of_variance += own * own / (parts.len() - 1) as f64;
        }

        // Welch and Satterthwaite's degrees of freedom. They are NaN if a stratum has one run, or
        // all runs agree.
        let freedom = variance * variance / spread_of_variance;
        (below > 0.0).then_some(Self {
            value,
            standard_error: variance.sqrt() / below,
            runs: (freedom as usize).max(1) + 1,
        })
    }

    pub fn mean(values: impl ExactSizeIterator<Item = f64> + Clone) -> Option<Self> {
        Self::ratio(values.map(|value| (value, 1.0)))
    }

    /// Whether two estimates from as many runs differ beyond chance, by Student's test.
    pub fn differs_from(&self, other: &Self, confidence: f64) -> bool {
        let error = libm::hypot(self.standard_error, other.standard_error);
        let t = students_t((self.runs + other.runs) as f64 - 2.0, confidence);
        t.is_some_and(|t| (self.value - other.value).abs() > t * error)
    }

    /// Student's interval for a quantity that is never negative. `None` for a single run.
    pub fn interval(&self, confidence: f64) -> Option<(f64, f64)> {
        let half = students_t(self.runs as f64 - 1.0, confidence)? * self.standard_error;
        Some(((self.value - half).max(0.0), self.value + half))
    }
}

/// The half-width, in standard errors, of a two-sided interval.
fn students_t(freedom: f64, confidence: f64) -> Option<f64> {
    // statrs drifts for many degrees of freedom, where Abramowitz and Stegun's series 26.7.5 is
    // accurate.
    if freedom > 300.0 {
        let z = super::normal::z_for(confidence);
        let square = z * z;
        let first = (square + 1.0) / 4.0;
        let second = ((5.0 * square + 16.0) * square + 3.0) / (96.0 * freedom);
        return Some(z * (1.0 + (first + second) / freedom));
    }

    let distribution = StudentsT::new(0.0, 1.0, freedom).ok()?;
    let quantile = distribution.inverse_cdf(0.5 + confidence / 2.0);
    // Single precision hides the last digits, in which platforms' logarithms differ.
    Some(f64::from(quantile as f32))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mean_has_students_interval() {
        // scipy.stats.t.interval(0.95, 3, 5, sem([2, 4, 5, 9]))
        let (low, high) = Estimate::mean([2.0, 4.0, 5.0, 9.0].into_iter())
            .unwrap()
            .interval(0.95)
            .unwrap();
        assert!(
            (low - 0.315566).abs() < 1e-5 && (high - 9.684434).abs() < 1e-5,
            "{low} {high}"
        );

        assert_eq!(
            Estimate::mean([2.0].into_iter()).unwrap().interval(0.95),
            None
        );
    }

    #[test]
    fn quantiles_match_scipy_on_both_sides_of_the_series() {
        for (freedom, confidence, want) in [
            (1.0, 0.999, 636.61925),
            (99.0, 0.95, 1.984217),
            (300.0, 0.9999, 3.9435416),
            (301.0, 0.9999, 3.9433636),
            (20000.0, 0.5, 0.67450202),
        ] {
            assert!(
                (students_t(freedom, confidence).unwrap() / want - 1.0).abs() < 1e-5,
                "{freedom} {confidence}"
            );
        }
    }

    #[test]
    fn strata_count_by_their_weights_and_not_by_their_runs() {
        let calm = vec![(9.0, 10.0), (11.0, 10.0)];
        let troubled = vec![(0.0, 10.0); 50];
        let estimate =
            Estimate::stratified(&[(0.99, calm), (0.01, troubled)].map(|(weight, parts)| {
                StratumParts {
                    weight,
                    known_spread: 0.0,
                    parts,
                }
            }))
            .unwrap();
        // The calm mean has a standard error of 1 in 10, and nearly all the weight.
        assert!((estimate.value - 0.99).abs() < 1e-12);
        assert!((estimate.standard_error - 0.099).abs() < 1e-4);
    }

    #[test]
    fn a_million_runs_have_the_normal_interval() {
        let estimate = Estimate::mean((0..1_000_000_u32).map(|run| f64::from(run % 2))).unwrap();
        assert!((estimate.interval(0.95).unwrap().1 - 0.5 - 1.959964 * 0.0005).abs() < 1e-8);
    }

    #[test]
    fn runs_of_different_sizes_with_one_ratio_leave_no_doubt() {
        let estimate = Estimate::ratio([(1.0, 2.0), (8.0, 16.0), (0.0, 0.0)].into_iter()).unwrap();
        assert_eq!((estimate.value, estimate.standard_error), (0.5, 0.0));
    }
}
