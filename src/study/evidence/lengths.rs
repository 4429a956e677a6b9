//! The means and tails that outage lengths may have, each with its chance given the log.
//!
//! Each outage is exponential around a scale of its own, and the scales are log-normal. With no
//! spread among them lengths are exponential; with some they have a long tail. A policy's chance of
//! failure is then a mean over scales, for each of which there is theory. Lengths that are more even
//! than the exponential do less harm than it, and are counted as it.
//!
//! All lengths here are multiples of the fitted mean.

use crate::stats::normal;
use libm::{exp, log};

/// The spread of the logarithms of the scales, and its chance before the log is seen.
const TAILS: [(f64, f64); 7] = [
    (0.0, 0.45),
    (0.35, 0.11),
    (0.6, 0.12),
    (0.85, 0.12),
    (1.1, 0.10),
    (1.4, 0.06),
    (1.8, 0.04),
];
/// The means that are weighed for exponential lengths, and for each long tail.
const MEANS: [u32; 2] = [128, 40];
/// In the logarithm: the step between scales that theory is asked about, and the least and the
/// greatest of them.
const STEP: f64 = 0.7;
const REACH: [f64; 2] = [-2.8, 8.4];
/// The points to each step, where theory is interpolated.
const FINER: usize = 3;
/// A case with less chance changes no digit that is shown.
const NEGLIGIBLE: f64 = 1e-6;

#[derive(Debug, Clone)]
pub struct LengthDoubt {
    /// The exactly timed outages that the mean is as good as.
    pub timed: Option<f64>,
    pub doubts_tail: bool,
    /// The scales to ask theory about.
    pub scales: Vec<f64>,
    pub cases: Vec<LengthCase>,
}

#[derive(Debug, Clone)]
pub struct LengthCase {
    pub chance: f64,
    pub mean: f64,
    /// The share of the time in outage that falls to each finer point.
    shares: Vec<f64>,
}

/// A mean, by its logarithm, and a spread of scales.
#[derive(Clone, Copy)]
struct LengthShape {
    log_mean: f64,
    spread: f64,
}

impl LengthDoubt {
    /// `histogram` has the count from each length up to the next, if the tail is in doubt.
    pub fn new(timed: Option<f64>, histogram: Option<&[(f64, f64)]>) -> Self {
        let tails = if histogram.is_some() {
            &TAILS[..]
        } else {
            &TAILS[..1]
        };
        let mut weighed = Vec::new();
        let mut log_chances = Vec::new();
        for &(spread, prior) in tails {
            let shapes = means(timed, spread);
            let likelihood = |&(shape, chance): &(LengthShape, f64)| {
                log(chance) + shape.log_likelihood(histogram.unwrap_or_default())
            };
            log_chances.push(log(prior) + log_of_sum(shapes.iter().map(likelihood)));
            weighed.push(shapes);
        }

        // The histogram weighs the tails. It says nothing new of the mean, which is fitted to it.
        let total = log_of_sum(log_chances.iter().copied());
        let mut shapes = Vec::new();
        for (of_tail, log_chance) in weighed.into_iter().zip(log_chances) {
            let weigh = |(shape, chance)| (shape, chance * exp(log_chance - total));
            shapes.extend(of_tail.into_iter().map(weigh));
        }
        shapes.retain(|&(_, chance)| chance > NEGLIGIBLE);

        let ends = shapes.iter().flat_map(|(shape, _)| shape.reach());
        let first = (ends.clone().fold(0.0, f64::min).max(REACH[0]) / STEP).floor();
        let last = (ends.fold(0.0, f64::max).min(REACH[1]) / STEP).ceil();
        let steps = (last - first) as usize;
        let points: Vec<_> = (0..=steps * FINER)
            .map(|point| (first + point as f64 / FINER as f64) * STEP)
            .collect();

        let total: f64 = shapes.iter().map(|(_, chance)| chance).sum();
        let case = |(shape, chance): (LengthShape, f64)| LengthCase {
            chance: chance / total,
            mean: exp(shape.log_mean),
            shares: shape.time_shares(&points),
        };
        Self {
            timed,
            doubts_tail: histogram.is_some(),
            scales: points
                .iter()
                .step_by(FINER)
                .map(|&point| exp(point))
                .collect(),
            cases: shapes.into_iter().map(case).collect(),
        }
    }

    /// For each case, the mean over its scales of something whose logarithm is known at
    /// [`Self::scales`].
    pub fn mixed(&self, logs: &[f64]) -> impl Iterator<Item = f64> {
        let finer: Vec<_> = (0..=(logs.len() - 1) * FINER)
            .map(|point| exp(interpolated(logs, point)))
            .collect();

        self.cases.iter().map(move |case| {
            let terms = case.shares.iter().zip(&finer);
            terms.map(|(share, value)| share * value).sum()
        })
    }
}

/// The means that go with one spread, each with its chance: the inverse gamma distribution, which is
/// exact for exponential lengths. A long tail makes each outage tell less.
fn means(timed: Option<f64>, spread: f64) -> Vec<(LengthShape, f64)> {
    let shape = |log_mean| LengthShape { log_mean, spread };
    let Some(timed) = timed else {
        return vec![(shape(0.0), 1.0)];
    };

    let relative_variance = 2.0 * exp(spread * spread) - 1.0;
    let count = (timed / relative_variance).max(1.0);
    let least = -(3.5 / count.sqrt()).min(2.0);
    let most = 3.5 / count.sqrt() + 3.0 / count;
    let means = MEANS[usize::from(spread > 0.0)];
    let at = |step| least + (most - least) * (f64::from(step) + 0.5) / f64::from(means);
    let density = |log_mean: f64| exp(-count * (log_mean + libm::expm1(-log_mean)));

    let all = (0..means).map(at);
    let total: f64 = all.clone().map(density).sum();
    all.map(|own| (shape(own), density(own) / total)).collect()
}

impl LengthShape {
    /// Of the lengths from the histogram's first on; shorter outages may have gone unseen.
    fn log_likelihood(self, histogram: &[(f64, f64)]) -> f64 {
        let beyond: Vec<_> = histogram.iter().map(|class| self.above(class.0)).collect();
        let of_class = |(place, &(_, count)): (usize, &(f64, f64))| {
            let within = beyond[place] - beyond.get(place + 1).unwrap_or(&0.0);
            count * log((within / beyond[0]).max(1e-300))
        };
        histogram.iter().enumerate().map(of_class).sum()
    }

    /// The share of outages that last longer.
    fn above(self, length: f64) -> f64 {
        const WIDTH: f64 = 0.4;

        let median = self.log_mean - self.spread * self.spread / 2.0;
        let of_scale = |deviations: f64| exp(-length * exp(-median - self.spread * deviations));
        if self.spread == 0.0 {
            return of_scale(0.0);
        }
        let deviations = (-10..=15).map(|step| f64::from(step) * WIDTH);
        deviations
            .map(|at| of_scale(at) * normal::density(at) * WIDTH)
            .sum()
    }

    /// The middle of the scales in which time is spent, in the logarithm: long outages hold more.
    fn middle(self) -> f64 {
        self.log_mean + self.spread * self.spread / 2.0
    }

    fn reach(self) -> [f64; 2] {
        [-2.5, 4.0].map(|deviations| self.middle() + deviations * self.spread)
    }

    /// The first and the last point take all that lies beyond them.
    fn time_shares(self, points: &[f64]) -> Vec<f64> {
        let width = STEP / FINER as f64;
        let beyond = |point: f64| match self.spread {
            0.0 => ((self.middle() - point) / width).clamp(0.0, 1.0),
            spread => normal::above((point + width / 2.0 - self.middle()) / spread),
        };

        let mut left = 1.0;
        let mut shares = Vec::new();
        for &point in &points[..points.len() - 1] {
            shares.push(left - beyond(point));
            left = beyond(point);
        }
        shares.push(left);
        shares
    }
}

/// At a finer point, on the Catmull–Rom curve through the values, but never outside the nearest two.
fn interpolated(values: &[f64], point: usize) -> f64 {
    let step = point / FINER;
    let along = (point % FINER) as f64 / FINER as f64;
    let at = |place: usize| values[place.min(values.len() - 1)];
    let [before, from, to, after] = [step.saturating_sub(1), step, step + 1, step + 2].map(at);

    let bulge = (2.0 * from - before - to) * (1.0 - along) + (2.0 * to - from - after) * along;
    let curved = from + (to - from) * along + bulge * along * (1.0 - along) / 2.0;
    curved.clamp(from.min(to), from.max(to))
}

fn log_of_sum(logs: impl Iterator<Item = f64> + Clone) -> f64 {
    let greatest = logs.clone().fold(f64::NEG_INFINITY, f64::max);
    greatest + log(logs.map(|own| exp(own - greatest)).sum())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_mean_of_exponential_lengths_has_the_chi_square_distribution() {
        // Of ten lengths: scipy.stats.chi2.cdf(20 / 1.5, 20), the chance of a mean above 1.5.
        let doubt = LengthDoubt::new(Some(10.0), None);
        let above = doubt.cases.iter().filter(|case| case.mean > 1.5);
        let chance: f64 = above.map(|case| case.chance).sum();
        assert!((chance - 0.1374).abs() < 0.02, "{chance}");
    }

    #[test]
    fn mixing_gives_the_share_of_outage_time_that_outlasts_a_wait() {
        let doubt = LengthDoubt::new(None, Some(&[]));
        let outlasting = Vec::from_iter(doubt.scales.iter().map(|scale| -5.0 / scale));
        let mixed: Vec<_> = doubt.mixed(&outlasting).collect();

        // By scipy.integrate.quad, for spreads of 0, 0.85 and 1.8.
        for (case, want) in [(0, 0.006_738), (3, 0.09899), (6, 0.40861)] {
            assert!((mixed[case] / want - 1.0).abs() < 0.02, "{}", mixed[case]);
        }
    }
}
