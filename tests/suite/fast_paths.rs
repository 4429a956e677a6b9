//! The fast paths against the reference simulator, over seeded random scenarios.

use crate::comparison::{Comparison, Quantity};
use crate::oracle::End;
use crate::random::{self, Scenarios};
use crate::support::{assert_no_faults, scenario};
use rayon::prelude::*;
use retrylab::Simulation;
use retrylab::rows::{RequestRow, TaskRow};
use std::fmt::Debug;

/// A figure of a row, and the quantity whose spread in the oracle gives its standard error.
type Figure<Row> = (&'static str, fn(&Row) -> f64, Quantity);

const OF_REQUESTS: [Figure<RequestRow>; 7] = [
    (
        "success",
        |row| row.success.success_rate.0,
        |trial| f64::from(trial.end == End::Success),
    ),
    (
        "blocked",
        |row| row.blocked_rate.0,
        |trial| f64::from(trial.end == End::Blocked),
    ),
    (
        "deadline",
        |row| row.deadline_rate.0,
        |trial| f64::from(trial.end == End::Deadline),
    ),
    (
        "gain",
        |row| row.gain.0,
        |trial| f64::from(trial.needed_last_attempt),
    ),
    (
        "duplicates",
        |row| row.duplicate_rate.0,
        |trial| f64::from(trial.has_duplicate),
    ),
    ("calls", |row| row.mean_calls, |trial| trial.calls),
    ("wait", |row| row.mean_wait.0, |trial| trial.waited),
];

const OF_TASKS: [Figure<TaskRow>; 5] = [
    (
        "handoffs",
        |row| row.handoff_rate.0,
        |trial| f64::from(trial.end != End::Success),
    ),
    (
        "wrong",
        |row| row.wrong_rate.0,
        |trial| f64::from(trial.end == End::Success && trial.is_fooled),
    ),
    ("calls", |row| row.mean_calls, |trial| trial.calls),
    ("kicks", |row| row.mean_kicks, |trial| trial.kicks),
    ("time", |row| row.mean_time.0, |trial| trial.time),
];

/// Asserts that both ways agree on every scenario, and gives the number that took a fast path.
fn compare<Row: PartialEq + Debug>(
    all: &[String],
    trials: u64,
    simulate: fn(Simulation, &str) -> Row,
    figures: &[Figure<Row>],
) -> usize {
    let check = |keys: &String| {
        let simulation = Simulation::new().trials(trials);
        let fast = simulate(simulation, keys);
        let reference = simulate(simulation.without_fast_paths(), keys);

        let mut comparison = Comparison::new(keys, trials as usize / 5);
        for &(name, figure, quantity) in figures {
            let pair = [figure(&fast), figure(&reference)].map(|value| (value, trials as f64));
            comparison.check_pair(name, pair, quantity);
        }
        // With one seed, only another path can give other digits.
        (comparison.faults, fast != reference)
    };

    let (faults, were_fast): (Vec<_>, Vec<_>) = all.par_iter().map(check).unzip();
    assert_no_faults(&faults.concat());
    were_fast.into_iter().filter(|&was_fast| was_fast).count()
}

#[test]
fn requests_end_as_in_the_reference() {
    let simulate = |simulation: Simulation, keys: &str| {
        let scenario = scenario(keys);
        simulation
            .requests(&scenario.policy().unwrap(), &scenario.service().unwrap())
            .unwrap()
    };
    let fast = compare(&random::requests(11, 200), 50_000, simulate, &OF_REQUESTS);
    assert!((100..200).contains(&fast), "{fast} took a fast path");

    // A draw of every key is seldom so plain that trials need only be counted.
    let plain = [
        "failure_rate=0.05|failure_rate=0.4|failure_rate=0.9",
        "attempts=2|attempts=5|attempts=12 max_delay=8",
        "jitter=none|jitter=full|jitter=equal|jitter=decorrelated",
        "|latency=0.3",
    ];
    let mut scenarios = Scenarios::new(12);
    let all: Vec<_> = (0..30).map(|_| scenarios.pick(&plain)).collect();
    assert_eq!(compare(&all, 50_000, simulate, &OF_REQUESTS), all.len());
}

#[test]
fn tasks_end_as_in_the_reference() {
    let simulate = |simulation: Simulation, keys: &str| {
        let scenario = scenario(keys);
        let policy = scenario.policy().unwrap();
        simulation
            .tasks(
                &policy,
                &scenario.service().unwrap(),
                &scenario.task().unwrap(),
            )
            .unwrap()
    };
    let fast = compare(&random::tasks(13, 120), 20_000, simulate, &OF_TASKS);
    assert!((60..120).contains(&fast), "{fast} took a fast path");
}
