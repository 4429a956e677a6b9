//! One policy's schedule: exact where it can be, and simulated where it cannot.

use crate::exact::bounds::{Calls, Worst, worst};
use crate::exact::schedule::{self, Attempt, Counts, Spread};
use crate::findings::table::{Role, Table, Unit};
use crate::model::policy::Policy;
use crate::scenario::value::Value;
use crate::sim::waits::simulate;
use crate::stats::tidy;
use serde_json::{Map, Value as Json, json};

pub struct Plan {
    pub policy: Policy,
    pub counts: Counts,
    pub worst: Worst,
    pub steps: Vec<Step>,
    /// 0 if nothing was simulated.
    pub trials: usize,
}

pub struct Step {
    pub wait: Spread,
    pub total: Spread,
    /// That the attempt is made; `None` if that is too rare to tell.
    pub chance: Option<f64>,
    pub is_simulated: bool,
}

impl Plan {
    pub fn new(policy: Policy, counts: Counts, seed: u64) -> Self {
        let attempts = schedule::attempts(&policy, schedule::listed(&policy, counts));
        let is_open = |attempt: &Attempt| {
            !attempt.is_certain || attempt.wait.mean.and(attempt.total.mean).is_none()
        };
        let simulated = attempts
            .iter()
            .any(is_open)
            .then(|| simulate(&policy, attempts.len(), seed));
        let steps = attempts.iter().enumerate().map(|(index, attempt)| {
            let means = simulated
                .as_ref()
                .and_then(|simulated| simulated.means.get(index));
            Step {
                wait: filled(attempt.wait, means.map(|means| means.wait)),
                total: filled(attempt.total, means.map(|means| means.total)),
                chance: match attempt.is_certain {
                    true => Some(1.0),
                    false => means
                        .zip(simulated.as_ref())
                        .map(|(means, all)| uncertain(means.chance, all.trials)),
                },
                is_simulated: is_open(attempt),
            }
        });
        let (steps, trials) = (
            steps.collect(),
            simulated.as_ref().map_or(0, |simulated| simulated.trials),
        );
        Self {
            worst: worst(&policy, Calls::ANY),
            policy,
            counts,
            steps,
            trials,
        }
    }

    pub fn is_whole(&self) -> bool {
        self.counts.most == Some(self.steps.len() as f64)
    }

    pub fn summary(&self) -> Map<String, Json> {
        summary(self.worst, self.counts)
    }
}

/// The spread without rounding noise, and with the estimate if it has no exact mean.
fn filled(spread: Spread, estimate: Option<f64>) -> Spread {
    let least = tidy(spread.least);
    if spread.least == spread.greatest {
        return Spread {
            least,
            mean: Some(least),
            greatest: least,
        };
    }
    let greatest = tidy(spread.greatest).max(least);
    Spread {
        least,
        mean: spread
            .mean
            .or(estimate)
            .map(|mean| tidy(mean).max(least).min(greatest)),
        greatest,
    }
}

/// An estimate of a chance that is known to be neither 0 nor 1.
fn uncertain(chance: f64, trials: usize) -> f64 {
    chance.clamp(f64::MIN_POSITIVE, 1.0 - 0.5 / trials as f64)
}

pub fn summary(worst: Worst, counts: Counts) -> Map<String, Json> {
    let figures = [
        ("worst_wait_s", worst.wait.into()),
        ("worst_time_s", worst.time.into()),
        ("attempts_min", count(counts.fewest)),
        ("attempts_max", count(counts.most)),
    ];
    figures
        .into_iter()
        .map(|(name, value): (_, Value)| (name.into(), json!(value)))
        .collect()
}

pub fn count(calls: Option<f64>) -> Value {
    calls.map_or(Value::None, |calls| {
        if calls.is_finite() {
            (calls as u64).into()
        } else {
            calls.into()
        }
    })
}

/// Adds the columns of results, with a row for each attempt of each plan.
pub fn add_columns(table: &mut Table, plans: &[Plan]) {
    let steps = || plans.iter().flat_map(|plan| &plan.steps);
    let shown_if = |is_shown: bool| if is_shown { Role::Main } else { Role::Hidden };
    let is_random = steps().any(|step| step.total.least != step.total.greatest);
    table.add(
        "attempt",
        "attempt",
        Unit::Plain,
        Role::Main,
        plans.iter().flat_map(|plan| 1..=plan.steps.len()),
    );
    let mut add_spread = |name: &str, label: &str, of: fn(&Step) -> Spread| {
        let mut add = |ending: &str, label: &str, role, pick: fn(Spread) -> Option<f64>| {
            table.add(
                &format!("{name}_{ending}_s"),
                label,
                Unit::Seconds,
                role,
                steps().map(of).map(pick),
            );
        };
        let mean_label = if is_random {
            format!("{label} mean")
        } else {
            label.into()
        };
        add(
            "min",
            &format!("{label} min"),
            shown_if(is_random),
            |spread| Some(spread.least),
        );
        add("mean", &mean_label, Role::Main, |spread| spread.mean);
        add(
            "max",
            &format!("{label} max"),
            shown_if(is_random),
            |spread| Some(spread.greatest),
        );
    };
    add_spread("wait", "wait", |step| step.wait);
    add_spread("total_wait", "total", |step| step.total);
    let role = shown_if(steps().any(|step| step.chance != Some(1.0)));
    table.add(
        "chance_made",
        "made",
        Unit::Share,
        role,
        steps().map(|step| step.chance),
    );
    let (exact, simulated) = (Value::from("exact"), Value::from("simulated"));
    let sources = steps().map(|step| {
        if step.is_simulated {
            simulated.clone()
        } else {
            exact.clone()
        }
    });
    table.add(
        "mean_source",
        "means",
        Unit::Plain,
        shown_if(steps().any(|step| step.is_simulated)),
        sources,
    );
}
