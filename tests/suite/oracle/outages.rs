//! When a service is down: the rows on outages in docs/models.md.

use super::keys::{Keys, number};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rand_distr::{Exp1, StandardNormal};
use std::ops::Range;

/// The 99th percentile of the standard normal distribution.
const Z_99: f64 = 2.326_347_874;

pub enum Outages {
    Never,
    Random(RandomOutages),
    /// Windows in seconds from the first start. The record ends with the last of them.
    Recorded {
        windows: Vec<Range<f64>>,
        span: f64,
    },
}

impl Outages {
    pub fn new(keys: &mut Keys) -> Self {
        if let Some(path) = keys.text("history") {
            return Self::read(&path);
        }
        let Some(mean) = keys.number("outage_length") else {
            return Self::Never;
        };
        let share = match keys.number("outage_every") {
            Some(every) => mean / every,
            None => keys.number("outage_share").expect("outage_share"),
        };

        // The smaller root of ln(p99 / mean) = zσ − σ²/2.
        let sigma = keys
            .number("outage_length_p99")
            .map(|p99| Z_99 - (Z_99.powi(2) - 2.0 * (p99 / mean).ln()).sqrt());
        Self::Random(RandomOutages { share, mean, sigma })
    }

    /// From an incident list with a header, and a start and an end in seconds on each line.
    fn read(path: &str) -> Self {
        let text = std::fs::read_to_string(path).expect("an incident list");
        let mut incidents = Vec::new();
        for line in text.lines().skip(1) {
            let (start, end) = line.split_once(',').expect("start,end");
            incidents.push(number(start)..number(end));
        }

        let starts = incidents.iter().map(|incident| incident.start);
        let first = starts.fold(f64::INFINITY, f64::min);
        let windows: Vec<_> = incidents
            .iter()
            .map(|incident| incident.start - first..incident.end - first)
            .collect();
        let span = windows.iter().map(|window| window.end).fold(0.0, f64::max);
        Self::Recorded { windows, span }
    }

    /// One trial's timeline, from a random moment on.
    pub fn timeline(&self, rng: &mut ChaCha8Rng) -> Timeline<'_> {
        match self {
            Self::Never => Timeline::Up,
            Self::Random(outages) => {
                let is_down = rng.random_bool(outages.share);
                let until = if is_down {
                    outages.remainder(rng)
                } else {
                    outages.gap(rng)
                };
                Timeline::Random {
                    outages,
                    is_down,
                    until,
                }
            }
            Self::Recorded { windows, span } => Timeline::Recorded {
                windows,
                span: *span,
                offset: span * rng.random::<f64>(),
            },
        }
    }
}

pub struct RandomOutages {
    share: f64,
    mean: f64,
    /// Of the logarithm, if lengths are log-normal and not exponential.
    sigma: Option<f64>,
}

impl RandomOutages {
    fn gap(&self, rng: &mut ChaCha8Rng) -> f64 {
        let mean_gap = self.mean * (1.0 - self.share) / self.share;
        mean_gap * rng.sample::<f64, _>(Exp1)
    }

    fn length(&self, rng: &mut ChaCha8Rng) -> f64 {
        match self.sigma {
            Some(sigma) => {
                let normal: f64 = rng.sample(StandardNormal);
                self.mean * (sigma * normal - sigma.powi(2) / 2.0).exp()
            }
            None => self.mean * rng.sample::<f64, _>(Exp1),
        }
    }

    /// What is left of the outage in which a random moment falls.
    fn remainder(&self, rng: &mut ChaCha8Rng) -> f64 {
        match self.sigma {
            // Weighting a log-normal by length multiplies it by e^(σ²).
            Some(sigma) => self.length(rng) * sigma.powi(2).exp() * rng.random::<f64>(),
            None => self.length(rng),
        }
    }
}

pub enum Timeline<'a> {
    Up,
    Random {
        outages: &'a RandomOutages,
        is_down: bool,
        until: f64,
    },
    Recorded {
        windows: &'a [Range<f64>],
        span: f64,
        offset: f64,
    },
}

impl Timeline<'_> {
    /// `now` must not go back from one question to the next.
    pub fn is_down(&mut self, now: f64, rng: &mut ChaCha8Rng) -> bool {
        match self {
            Self::Up => false,
            Self::Random {
                outages,
                is_down,
                until,
            } => {
                while *until <= now {
                    *is_down = !*is_down;
                    *until += if *is_down {
                        outages.length(rng)
                    } else {
                        outages.gap(rng)
                    };
                }
                *is_down
            }
            Self::Recorded {
                windows,
                span,
                offset,
            } => {
                let moment = (*offset + now) % *span;
                windows.iter().any(|window| window.contains(&moment))
            }
        }
    }
}
