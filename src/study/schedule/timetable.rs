//! One policy's schedule: exact where it can be, and simulated where it cannot.

use super::row::{AttemptRow, MeanSource};
use crate::exact::bounds::WorstCase;
use crate::exact::schedule::{self, Attempt, CallRange, Spread};
use crate::model::policy::Policy;
use crate::model::units::{Seconds, Share};
use crate::scenario::value::Value;
use crate::sim::schedule::{AttemptMeans, simulate};
use serde_json::{Map, Value as Json, json};

pub struct Timetable {
    pub policy: Policy,
    pub calls: CallRange,
    pub worst: WorstCase,
    /// Never empty.
    pub rows: Vec<AttemptRow>,
    /// `None` if nothing was simulated.
    pub trials: Option<usize>,
}

impl Timetable {
    pub fn new(policy: Policy, calls: CallRange, seed: u64) -> Self {
        let attempts = schedule::attempts(&policy, schedule::listed(&policy, calls));
        let simulated = attempts
            .iter()
            .any(needs_trials)
            .then(|| simulate(&policy, attempts.len(), seed));
        let trials = simulated.as_ref().map(|simulated| simulated.trials);
        let mut means = simulated.into_iter().flat_map(|simulated| simulated.means);

        let numbered = (1..).zip(&attempts);
        let rows = numbered
            .map(|(number, attempt)| row(number, attempt, means.next(), trials))
            .collect();
        Self {
            worst: policy.worst_case(),
            policy,
            calls,
            rows,
            trials,
        }
    }

    /// Whether every attempt that can be made is listed.
    pub fn is_whole(&self) -> bool {
        self.calls.most == Some(self.rows.len() as f64)
    }

    pub fn summary(&self) -> Map<String, Json> {
        summary(self.worst, self.calls)
    }
}

fn needs_trials(attempt: &Attempt) -> bool {
    !attempt.is_certain || attempt.wait.mean.is_none() || attempt.total.mean.is_none()
}

fn row(
    number: u32,
    attempt: &Attempt,
    means: Option<AttemptMeans>,
    trials: Option<usize>,
) -> AttemptRow {
    let wait = filled(attempt.wait, means.map(|means| means.wait));
    let total = filled(attempt.total, means.map(|means| means.total));
    let chance_made = if attempt.is_certain {
        Some(Share::ALL)
    } else {
        means
            .zip(trials)
            .map(|(means, trials)| uncertain(means.chance, trials))
    };

    AttemptRow {
        attempt: number,
        wait_min: wait.least,
        wait_mean: wait.mean,
        wait_max: wait.greatest,
        total_wait_min: total.least,
        total_wait_mean: total.mean,
        total_wait_max: total.greatest,
        chance_made,
        mean_source: if needs_trials(attempt) {
            MeanSource::Simulated
        } else {
            MeanSource::Exact
        },
    }
}

/// The spread without rounding noise, and with the estimate if it has no exact mean.
fn filled(spread: Spread, estimate: Option<Seconds>) -> Spread {
    let least = spread.least.tidy();
    if spread.least == spread.greatest {
        return Spread {
            least,
            mean: Some(least),
            greatest: least,
        };
    }

    let greatest = spread.greatest.tidy().max(least);
    let mean = spread
        .mean
        .or(estimate)
        .map(|mean| mean.tidy().max(least).min(greatest));
    Spread {
        least,
        mean,
        greatest,
    }
}

/// An estimate of a chance that is known to be neither 0 nor 1.
fn uncertain(chance: Share, trials: usize) -> Share {
    Share(chance.0.clamp(f64::MIN_POSITIVE, 1.0 - 0.5 / trials as f64))
}

pub fn summary(worst: WorstCase, calls: CallRange) -> Map<String, Json> {
    let count = |calls: Option<f64>| match calls {
        Some(calls) if calls.is_finite() => Value::from(calls as u64),
        unlimited_or_unknown => unlimited_or_unknown.into(),
    };

    let figures = [
        ("worst_wait_s", worst.wait.into()),
        ("worst_time_s", worst.time.into()),
        ("attempts_min", count(calls.fewest)),
        ("attempts_max", count(calls.most)),
    ];
    figures
        .into_iter()
        .map(|(name, value)| (name.into(), json!(value)))
        .collect()
}
