//! Starting trials more often where they will meet a recorded outage, or the busy hours.

use crate::model::history::History;
use crate::model::units::Seconds;
use crate::sim::rng::{Rng, Uniform};

/// A distribution over a timeline that repeats.
pub struct Starts {
    /// From 0 to the timeline's span, with the chance of aiming before each.
    times: Vec<f64>,
    cumulative: Vec<f64>,
    /// A trial starts up to this long before its aim, so that any of its steps may meet that.
    lead: f64,
}

impl Starts {
    /// For trials that mostly take about `duration`.
    pub fn new(history: &History, duration: Seconds) -> Self {
        let span = history.span();
        let mut times = vec![0.0];
        times.extend(history.edges());
        times.push(span);

        // Equal parts go to any time, to any time in an outage, and to ever longer outages, which
        // may be the only ones that a policy does not outlast.
        let lengths: Vec<f64> = times.windows(2).map(|pair| pair[1] - pair[0]).collect();
        let mut chances: Vec<f64> = lengths.iter().map(|length| length / span).collect();
        for power in [1.0, 2.0, 6.0] {
            let score = |&length: &f64| libm::pow(length / span, power);
            let scores: Vec<f64> = lengths.iter().skip(1).step_by(2).map(score).collect();
            let total: f64 = scores.iter().sum();
            for (chance, score) in chances.iter_mut().skip(1).step_by(2).zip(scores) {
                *chance += score / total;
            }
        }

        let total: f64 = chances.iter().sum();
        let mut cumulative = vec![0.0];
        cumulative.extend(chances.iter().scan(0.0, |sum, chance| {
            *sum += chance / total;
            Some(*sum)
        }));

        // Even one request may fail by chance just before an outage.
        let mean_outage = history.outage_share() * span / (times.len() / 2) as f64;
        Self {
            times,
            cumulative,
            lead: duration.0.max(mean_outage / 4.0).clamp(span * 1e-9, span),
        }
    }

    /// A start from one of these, which share a span; and how much more likely it truly is than it
    /// was to be drawn.
    pub fn draw(all: &[Self], rng: &mut Rng) -> (Seconds, f64) {
        let one = &all[(rng.uniform() * all.len() as f64) as usize];
        let aim = interpolate(&one.cumulative, &one.times, rng.uniform());
        let start = (aim - one.lead * rng.uniform()).rem_euclid(one.span());

        let densities: f64 = all.iter().map(|starts| starts.density(start)).sum();
        (Seconds(start), all.len() as f64 / (densities * one.span()))
    }

    fn span(&self) -> f64 {
        self.times[self.times.len() - 1]
    }

    fn density(&self, start: f64) -> f64 {
        let span = self.span();
        let before = |time: f64| {
            (time / span).floor() + interpolate(&self.times, &self.cumulative, time % span)
        };
        (before(start + self.lead) - before(start)) / self.lead
    }
}

/// The y for an x, on the line through these rising points.
fn interpolate(xs: &[f64], ys: &[f64], x: f64) -> f64 {
    let after = xs.partition_point(|&point| point <= x);
    if after == xs.len() {
        return ys[after - 1];
    }
    let along = (x - xs[after - 1]) / (xs[after] - xs[after - 1]);
    ys[after - 1] + (ys[after] - ys[after - 1]) * along
}
