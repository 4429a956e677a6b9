//! The commands against the oracle, the exact values and each other, over seeded random scenarios.

use crate::comparison::{Comparison, Quantity, Sample};
use crate::oracle::{self, End, Trial};
use crate::random::{self, Scenarios};
use crate::support::{assert_no_faults, first_cell, run, value_of};
use rayon::prelude::*;
use retrylab::Command::{Capacity, Replay, Sweep, Task};

const SUCCESS: Quantity = |trial| f64::from(trial.end == End::Success);
const GAIN: Quantity = |trial| f64::from(trial.needed_last_attempt);
const TRULY_DONE: Quantity = |trial| f64::from(trial.end == End::Success && !trial.is_fooled);
const CALL_LIMIT: Quantity = |trial| f64::from(trial.met_call_limit);

/// The means that `sweep` and `capacity` both give.
const REQUEST_MEANS: [(&str, Quantity); 6] = [
    ("success_rate", SUCCESS),
    ("blocked_rate", |trial| f64::from(trial.end == End::Blocked)),
    ("exhausted_rate", |trial| {
        f64::from(trial.end == End::Exhausted)
    }),
    ("deadline_rate", |trial| {
        f64::from(trial.end == End::Deadline)
    }),
    ("duplicate_rate", |trial| f64::from(trial.has_duplicate)),
    ("mean_calls", |trial| trial.calls),
];

const TASK_MEANS: [(&str, Quantity); 7] = [
    ("success_rate", TRULY_DONE),
    ("wrong_rate", |trial| {
        f64::from(trial.end == End::Success && trial.is_fooled)
    }),
    ("handoff_rate", |trial| f64::from(trial.end != End::Success)),
    ("call_limit_rate", CALL_LIMIT),
    ("mean_calls", |trial| trial.calls),
    ("mean_kicks", |trial| trial.kicks),
    ("mean_time_s", |trial| trial.time),
];

/// The third call that is turned away is told 1 s, which ties with `max_retry_after`.
const HINT_TIE: &str = "failure_rate=0.6 latency=0.1 retry_after=1.3 attempts=8 base_delay=0 \
    max_retry_after=1 long_retry_after=ignore";

/// What one scenario showed.
struct Checked {
    faults: Vec<String>,
    has_exact_value: bool,
}

/// Asserts that no scenario shows a fault, and that more than so many have an exact value.
#[track_caller]
fn assert_all_agree(all: &[String], check: fn(&str) -> Checked, exact_rows: usize) {
    let checked: Vec<_> = all.par_iter().map(|keys| check(keys)).collect();
    let with_exact = checked.iter().filter(|row| row.has_exact_value).count();
    let faults: Vec<_> = checked.into_iter().flat_map(|row| row.faults).collect();

    assert_no_faults(&faults);
    assert!(with_exact > exact_rows, "{with_exact} exact values");
}

/// Checks `success_theory` and its complement, and gives it. Its error is far below the noise.
fn check_exact_success(comparison: &mut Comparison, sample: &Sample, quantity: Quantity) -> f64 {
    let success = sample.value("success_theory");
    comparison.check_exact(success, sample, "success_rate", quantity);

    let sum = success + sample.value("failure_theory");
    let fault = format!("exact success and failure sum to {sum}");
    comparison.check(success.is_nan() || (sum - 1.0).abs() < 1e-9, fault);
    success
}

/// The sample's own figures stay within the bounds of `sweep`. Quantiles may be 0.8% off.
fn check_within_bounds(comparison: &mut Comparison, sample: &Sample, sweep: &Sample) {
    for (name, bound, slack) in [
        ("time_p999_s", "worst_time_s", 1.008),
        ("mean_calls", "attempts_max", 1.0),
    ] {
        let holds = sample.value(name) <= slack * sweep.value(bound) + 1e-9;
        comparison.check(holds, format!("{name} passes {bound}"));
    }
}

fn check_sweep(keys: &str) -> Checked {
    let sweep = Sample::of_trials(run(Sweep, &format!("{keys} trials=100k")));
    let mut comparison = Comparison::new(keys, 20_000);

    for (name, quantity) in REQUEST_MEANS {
        comparison.check_mean(&sweep, name, quantity);
    }
    comparison.check_mean(&sweep, "gain", GAIN);
    comparison.check_mean(&sweep, "call_limit_rate", CALL_LIMIT);
    comparison.check_mean(&sweep, "mean_wait_s", |trial| trial.waited);
    comparison.check_times(&sweep);

    let exact = check_exact_success(&mut comparison, &sweep, SUCCESS);
    comparison.check_exact(sweep.value("gain_exact"), &sweep, "gain", GAIN);

    comparison.check_bound(&sweep, "worst_wait_s", |trial| trial.waited);
    comparison.check_bound(&sweep, "worst_time_s", |trial| trial.time);
    comparison.check_bound(&sweep, "attempts_max", |trial| trial.calls);
    check_within_bounds(&mut comparison, &sweep, &sweep);

    Checked {
        faults: comparison.faults,
        has_exact_value: exact.is_finite(),
    }
}

#[test]
fn sweep_agrees_with_the_oracle_in_every_column() {
    let mut all = random::requests(1, 300);

    // Fast paths need plainer scenarios than a draw of every key often gives.
    let mut scenarios = Scenarios::new(5);
    all.extend((0..60).map(|_| scenarios.service() + &scenarios.policy()));
    all.extend(["none", "full", "decorrelated"].map(|jitter| {
        format!("failure_rate=0.6 attempts=7 latency=0.2 max_delay=9 jitter={jitter}")
    }));
    all.push("failure_rate=0.7 attempts=8 base_delay=0.5 max_delay=4x jitter=equal".into());
    all.push(HINT_TIE.into());

    assert_all_agree(&all, check_sweep, 180);
}

fn check_task(keys: &str) -> Checked {
    let task = Sample::of_trials(run(Task, &format!("{keys} trials=20k")));
    let mut comparison = Comparison::new(keys, 8000);

    for (name, quantity) in TASK_MEANS {
        comparison.check_mean(&task, name, quantity);
    }
    comparison.check_times(&task);
    let exact = check_exact_success(&mut comparison, &task, TRULY_DONE);

    Checked {
        faults: comparison.faults,
        has_exact_value: exact.is_finite(),
    }
}

#[test]
fn task_agrees_with_the_oracle_in_every_column() {
    let mut all = random::tasks(2, 150);

    // Long runs of steps in which nothing happens, which the kernel takes many at a time.
    let quiet = [
        "failure_rate=0|failure_rate=0.003|failure_rate=0.05",
        "|outage_share=0.03 outage_length=20\
         |outage_share=0.05 outage_length=9 outage_length_p99=40 outage_failure_rate=0.5",
        "steps=70|steps=150",
        "step_time=3|latency=0.5|step_time=1 latency=1 deadline=5",
        "attempts=1|attempts=3 jitter=full",
        "|kicks=2 kick_interval=10",
        "||retry_after=8 fallback_failure_rate=0.1|false_success_rate=0.002",
    ];
    let mut scenarios = Scenarios::new(6);
    all.extend((0..30).map(|_| scenarios.pick(&quiet)));
    all.push(
        "failure_rate=0.01 busy_hours=09:00-10:00 busy_failure_rate=0.3 start_time=08:00 \
         steps=12 step_time=900 deadline=9"
            .into(),
    );
    all.push(format!("{HINT_TIE} steps=4 step_time=0.3"));

    assert_all_agree(&all, check_task, 15);
}

fn check_capacity(keys: &str) -> Checked {
    let shares_timeline = ["outage_length", "history", "busy_hours"]
        .iter()
        .any(|key| value_of(keys, key).is_some());
    let fleet = if shares_timeline {
        "rate=2 duration=1 runs=2000"
    } else {
        "rate=100 duration=50 runs=4"
    };
    let capacity = Sample::of_runs(run(Capacity, &format!("{keys} {fleet}")), shares_timeline);
    let sweep = Sample::of_trials(run(Sweep, &format!("{keys} trials=30k")));
    let mut comparison = Comparison::new(keys, 10_000);

    for (name, quantity) in REQUEST_MEANS {
        comparison.check_alike([&capacity, &sweep], name, quantity);
    }
    comparison.check_mean(&capacity, "mean_time_s", |trial| trial.time);
    comparison.check_times(&capacity);
    check_within_bounds(&mut comparison, &capacity, &sweep);

    let exact = sweep.value("success_exact");
    comparison.check_exact(exact, &capacity, "success_rate", SUCCESS);

    Checked {
        faults: comparison.faults,
        has_exact_value: exact.is_finite(),
    }
}

#[test]
fn capacity_with_unlimited_workers_agrees_with_sweep() {
    let mut all = random::requests(3, 120);
    all.push(HINT_TIE.into());

    assert_all_agree(&all, check_capacity, 35);
}

/// A policy without jitter, and a service that gives each call the same reply at once, or none.
struct Steady {
    policy: String,
    service: String,
}

impl Steady {
    fn draw(scenarios: &mut Scenarios) -> Self {
        let policy = scenarios.steady_policy() + &scenarios.steady_quirks();
        let mut service = scenarios.pick(&[
            "failure_rate=1",
            "failure_statuses=503|failure_statuses=503|failure_statuses=429|failure_statuses=429\
             |failure_statuses=400|failure_statuses=408|failure_statuses=413|failure_statuses=302\
             |failure_statuses=connection-error",
            "||retry_after=0.5|retry_after=1|retry_after=2",
        ]);

        // `replay` has an item for a call that reaches its timeout, but none for a hang as such.
        if value_of(&policy, "timeout").is_some() {
            service += &scenarios.pick(&["|hang_share=1"]);
        }

        Self { policy, service }
    }

    /// What `replay` makes of the service's replies, and whether that is the oracle's trial.
    fn check_replay(&self, watchdog: &str, faults: &mut Vec<String>) -> Trial {
        let keys = format!("{} {} {watchdog}", self.service, self.policy);
        let trial = oracle::trials(&keys, 1).remove(0);

        // A call that comes early gets the time left as its hint, so the oracle supplies the list.
        // The spare item shows up a replay that goes on for longer.
        let replies = oracle::replies(&keys);
        let items: Vec<_> = replies.iter().map(ToString::to_string).collect();
        let statuses = items.join(",");
        let replay_keys = format!("{} {watchdog} statuses={statuses},200", self.policy);
        let summary = run(Replay, &replay_keys).summary;

        if summary["status"] != ending(&trial) {
            let status = &summary["status"];
            faults.push(format!("replay: {status}, not {:?}, for {keys}", trial.end));
        }
        for (name, want) in [
            ("attempts", trial.calls),
            ("kicks", trial.kicks),
            ("time_s", trial.time),
        ] {
            let got = summary[name].as_f64().expect("a number");
            if !is_same(got, want) {
                faults.push(format!("replay: {name} is {got}, not {want}, for {keys}"));
            }
        }
        trial
    }

    fn faults(&self) -> Vec<String> {
        const WATCHDOG: &str = "kicks=2 kick_interval=0.5";
        let mut faults = Vec::new();
        let request = self.check_replay("", &mut faults);
        let step = self.check_replay(WATCHDOG, &mut faults);

        let end_rate = format!("{}_rate", ending(&request));
        let of_request = |time| {
            [
                (end_rate.as_str(), 1.0),
                ("mean_calls", request.calls),
                (time, request.time),
            ]
        };
        let of_step = [
            ("mean_kicks", step.kicks),
            ("mean_calls", step.calls),
            ("mean_time_s", step.time),
        ];

        let task_keys = format!("{WATCHDOG} trials=50");
        for (command, more_keys, columns) in [
            (Sweep, "trials=50", of_request("time_p50_s")),
            (
                Capacity,
                "rate=5 duration=4 runs=2",
                of_request("mean_time_s"),
            ),
            (Task, &task_keys, of_step),
        ] {
            let keys = format!("{} {} {more_keys}", self.service, self.policy);
            let findings = run(command, &keys);
            for (name, want) in columns {
                let got = first_cell(&findings, name);
                if !is_same(got, want) {
                    faults.push(format!("{name} is {got}, not {want}, for {keys}"));
                }
            }
        }
        faults
    }
}

fn ending(trial: &Trial) -> String {
    format!("{:?}", trial.end).to_lowercase()
}

/// But for rounding, as in a sum over requests.
fn is_same(got: f64, want: f64) -> bool {
    (got - want).abs() <= 1e-6 * want.max(1.0)
}

#[test]
fn every_command_follows_replay_where_nothing_is_random() {
    let mut scenarios = Scenarios::new(7);
    let all: Vec<_> = (0..500).map(|_| Steady::draw(&mut scenarios)).collect();

    let faults: Vec<_> = all.par_iter().flat_map(Steady::faults).collect();
    assert_no_faults(&faults);
}
