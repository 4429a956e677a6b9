//! One row of a sweep: measuring it, and its columns.

use crate::error::Result;
use crate::exact::bounds::{Calls, Worst, worst};
use crate::exact::request;
use crate::findings::table::{Role, Table, Unit};
use crate::model::policy::Policy;
use crate::model::service::Service;
use crate::scenario::grid::{Grid, Row};
use crate::scenario::keys::service::{HISTORY, LATENCY_P99, OUTAGE_LENGTH_P99, OUTAGE_SHARE};
use crate::sim::requests;
use crate::sim::trials::Trials;
use crate::stats::times::Times;
use crate::study::estimate::{Estimate, add_success_columns, add_time_columns};
use crate::text;

/// A policy and the service that it calls.
#[derive(Debug, Clone)]
pub struct Case {
    pub policy: Policy,
    pub service: Service,
}

#[derive(Debug, Clone, Copy)]
pub struct Measured {
    pub estimate: Estimate,
    success_independent: f64,
    gain: f64,
    gain_exact: Option<f64>,
    blocked_rate: f64,
    exhausted_rate: f64,
    deadline_rate: f64,
    duplicate_rate: f64,
    timeout_share: f64,
    mean_wait: f64,
    worst: Worst,
    attempts_max: Option<u32>,
}

impl Case {
    pub fn new(row: Row) -> Result<Self> {
        let policy = row.policy()?;
        Ok(Self {
            service: row.service(&policy)?,
            policy,
        })
    }

    pub fn worst(&self) -> Worst {
        worst(&self.policy, Calls::to(&self.service, &self.policy))
    }

    pub fn measure(&self, trials: Trials, confidence: f64) -> (Measured, Times) {
        let Self { policy, service } = self;
        let (tally, odds) = (
            requests::simulate(policy, service, trials),
            request::odds(policy, service),
        );
        let exact = odds.map(|odds| odds.success);
        let estimate = Estimate::new(
            trials.count,
            tally.successes,
            tally.calls,
            &tally.times,
            exact,
            confidence,
        );
        let measured = Measured {
            estimate,
            success_independent: request::if_independent(policy, service).value(),
            gain: estimate.rate(tally.last_successes),
            gain_exact: odds.map(|odds| odds.gain),
            blocked_rate: estimate.rate(tally.blocked),
            exhausted_rate: estimate
                .rate(trials.count - tally.successes - tally.blocked - tally.late),
            deadline_rate: estimate.rate(tally.late),
            duplicate_rate: estimate.rate(tally.duplicated),
            timeout_share: service.latency.above(policy.timeout),
            mean_wait: tally.waited / trials.count as f64,
            worst: self.worst(),
            attempts_max: request::most_attempts(policy, service),
        };
        (measured, tally.times)
    }
}

pub fn add_columns<'a>(table: &mut Table, rows: impl Iterator<Item = &'a Measured> + Clone) {
    use {Role::*, Unit::*};
    let rows = || rows.clone();
    // A column that says nothing new in any row is not worth room on a screen.
    let shown_if =
        |tells: &dyn Fn(&Measured) -> bool, role| if rows().any(tells) { role } else { Hidden };
    add_success_columns(table, rows().map(|row| &row.estimate));
    let differs = |row: &Measured| {
        row.estimate
            .exact
            .is_none_or(|exact| (exact.value() - row.success_independent).abs() > 1e-12)
    };
    table.add(
        "success_independent",
        "1−pⁿ",
        Share,
        shown_if(&differs, Main),
        rows().map(|row| row.success_independent),
    );
    let gain = if rows().any(differs) { Extra } else { Main };
    let lacks_exact = rows().any(|row| row.gain_exact.is_none());
    table.add(
        "gain",
        "last try gains",
        Observed,
        if lacks_exact { gain } else { Hidden },
        rows().map(|row| row.gain),
    );
    table.add(
        "gain_exact",
        "last try gains",
        Share,
        if lacks_exact { Hidden } else { gain },
        rows().map(|row| row.gain_exact),
    );
    let ends_otherwise = |row: &Measured| row.blocked_rate + row.deadline_rate > 0.0;
    table.add(
        "blocked_rate",
        "blocked",
        Observed,
        shown_if(&|row| row.blocked_rate > 0.0, Extra),
        rows().map(|row| row.blocked_rate),
    );
    table.add(
        "exhausted_rate",
        "exhausted",
        Observed,
        shown_if(&ends_otherwise, Extra),
        rows().map(|row| row.exhausted_rate),
    );
    table.add(
        "deadline_rate",
        "past deadline",
        Observed,
        shown_if(&|row| row.deadline_rate > 0.0, Extra),
        rows().map(|row| row.deadline_rate),
    );
    table.add(
        "duplicate_rate",
        "applied twice",
        Observed,
        shown_if(&|row| row.duplicate_rate > 0.0, Main),
        rows().map(|row| row.duplicate_rate),
    );
    table.add(
        "mean_calls",
        "mean calls",
        Plain,
        Main,
        rows().map(|row| row.estimate.mean_calls),
    );
    table.add(
        "mean_wait_s",
        "mean wait",
        Seconds,
        Extra,
        rows().map(|row| row.mean_wait),
    );
    table.add(
        "worst_wait_s",
        "worst wait",
        Seconds,
        Main,
        rows().map(|row| row.worst.wait),
    );
    table.add(
        "worst_time_s",
        "worst time",
        Seconds,
        shown_if(&|row| row.worst.time != row.worst.wait, Extra),
        rows().map(|row| row.worst.time),
    );
    add_time_columns(table, rows().map(|row| &row.estimate));
    table.add(
        "timeout_share",
        "healthy calls timed out",
        Share,
        Hidden,
        rows().map(|row| row.timeout_share),
    );
    table.add(
        "attempts_max",
        "most attempts",
        Plain,
        Hidden,
        rows().map(|row| {
            row.attempts_max
                .map_or(f64::INFINITY.into(), crate::Value::from)
        }),
    );
}

/// What the service's model takes for granted.
pub fn assumptions(grid: &Grid) -> Vec<String> {
    let is_set = |key| {
        grid.axis(key)
            .is_some_and(|axis| axis.values.iter().any(|value| *value != crate::Value::None))
    };
    let failures = match (
        is_set(&HISTORY),
        is_set(&OUTAGE_SHARE),
        is_set(&OUTAGE_LENGTH_P99),
    ) {
        (true, ..) => {
            "Each trial starts at a random moment of the recorded history, which repeats."
        }
        (_, true, true) => {
            "Outages have log-normal lengths and exponential gaps. Each trial starts at a random moment."
        }
        (_, true, false) => {
            "Outages and the gaps between them have exponential lengths. Each trial starts at a random moment."
        }
        _ => {
            "Calls fail independently: there are no outages. Real failures come in bursts, so add outage_share and outage_length."
        }
    };
    let latency = if is_set(&LATENCY_P99) {
        "Latency is log-normal, drawn afresh for each call."
    } else {
        "Latency is constant."
    };
    let first = grid.first();
    let run = format!(
        "Intervals are Clopper–Pearson at {}, from seed {}.",
        text::percent(first.confidence()),
        first.seed()
    );
    vec![
        failures.into(),
        latency.into(),
        "Retries add no load that slows the service; `retrylab capacity` models that.".into(),
        run,
    ]
}
