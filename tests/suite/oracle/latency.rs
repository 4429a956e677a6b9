//! How long a call takes: "Latency" in docs/models.md.

use super::keys::{Keys, number};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use statrs::distribution::{ContinuousCDF, Normal};

#[derive(Clone)]
pub struct Latency {
    median: f64,
    /// Each percentile's normal deviate, and the logarithm of its time over the median; rising.
    points: Vec<(f64, f64)>,
}

impl Latency {
    /// With the service up, and down.
    pub fn both(keys: &mut Keys) -> [Self; 2] {
        let median = keys.number_or("latency", 0.0);
        let mut percentiles = keys.text_or("latency_percentiles", "").to_owned();
        if let Some(p99) = keys.number("latency_p99") {
            percentiles += &format!(",99%:{p99}");
        }
        let usual = Self::new(median, &percentiles);

        let in_outage = match (
            keys.number("outage_latency"),
            keys.text("outage_latency_percentiles"),
        ) {
            (Some(median), Some(percentiles)) => Self::new(median, &percentiles),
            (Some(median), None) => Self {
                median,
                ..usual.clone()
            },
            (None, _) => usual.clone(),
        };
        [usual, in_outage]
    }

    /// `failure_latency` is constant, even beside `latency_p99`, unless it has percentiles.
    pub fn of_failures(keys: &mut Keys) -> Option<Self> {
        let median = keys.number("failure_latency")?;
        Some(Self::new(
            median,
            &keys.text_or("failure_latency_percentiles", ""),
        ))
    }

    fn new(median: f64, percentiles: &str) -> Self {
        let mut points = vec![(0.0, 0.0)];
        for (share, time) in percentiles
            .split(',')
            .filter_map(|item| item.split_once(':'))
        {
            let deviate = Normal::standard().inverse_cdf(number(share));
            points.push((deviate, (number(time) / median).ln()));
        }
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        Self { median, points }
    }

    pub fn draw(&self, rng: &mut ChaCha8Rng) -> f64 {
        let [first, .., last] = self.points[..] else {
            return self.median;
        };
        let deviate: f64 = rng.sample(StandardNormal);

        let slope = |a: (f64, f64), b: (f64, f64)| (b.1 - a.1) / (b.0 - a.0);
        let tail = |end: (f64, f64)| {
            let [from, to] = if end.0.abs() < 0.5 {
                [first, last]
            } else {
                [(0.0, 0.0), end]
            };
            let steepest = if end.0.abs() > 2.3 {
                f64::INFINITY
            } else {
                2.0
            };
            (end, slope(from, to).min(steepest))
        };
        let (from, sigma) = match self.points.iter().position(|point| point.0 > deviate) {
            Some(0) => tail(first),
            Some(next) => (
                self.points[next],
                slope(self.points[next - 1], self.points[next]),
            ),
            None => tail(last),
        };
        self.median * (from.1 + sigma * (deviate - from.0)).exp()
    }
}
