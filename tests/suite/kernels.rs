//! The fast kernels against the slow oracle and the closed forms, over seeded random scenarios.

use crate::oracle::{self, End};
use crate::random::{Comparison, Scenarios};
use crate::support::run;
use rayon::prelude::*;
use retrylab::Command::{Sweep, Task};

#[test]
fn sweep_agrees_in_every_column() {
    let mut scenarios = Scenarios::new(1);
    let mut all: Vec<_> = (0..200)
        .map(|_| scenarios.service() + &scenarios.policy())
        .collect();
    // The counting kernel needs a plainer service than chance often gives.
    all.extend(["none", "full", "decorrelated"].map(|jitter| {
        format!("failure_rate=0.6 attempts=7 latency=0.2 max_delay=9 jitter={jitter}")
    }));
    let exact_rows = all.par_iter().filter(|keys| {
        let (findings, trials) = (
            run(Sweep, &format!("{keys} trials=100k")),
            oracle::trials(keys, 20_000),
        );
        let row = Comparison {
            keys,
            findings: &findings,
            trials: &trials,
        };
        for (name, end) in [
            ("success_rate", End::Success),
            ("blocked_rate", End::Blocked),
            ("exhausted_rate", End::Exhausted),
            ("deadline_rate", End::Deadline),
        ] {
            row.assert_share(name, |trial| trial.end == end);
        }
        row.assert_share("gain", |trial| {
            trial.end == End::Success && trial.calls == row.value("attempts")
        });
        row.assert_share("duplicate_rate", |trial| trial.writes > 1);
        row.assert_mean("mean_calls", |trial| trial.calls);
        row.assert_mean("mean_wait_s", |trial| trial.waited);
        row.assert_times();
        row.assert_exact("success_exact", "success_rate");
        row.assert_exact("gain_exact", "gain");
        let [wait, time, calls] =
            ["worst_wait_s", "worst_time_s", "attempts_max"].map(|name| row.value(name) + 1e-9);
        assert!(
            trials
                .iter()
                .all(|trial| trial.waited <= wait && trial.time <= time && trial.calls <= calls),
            "a bound is passed for {keys}"
        );
        row.value("success_exact").is_finite()
    });
    assert!(exact_rows.count() > 80);
}

#[test]
fn task_agrees_in_every_column() {
    let mut scenarios = Scenarios::new(2);
    let task = [
        "steps=1|steps=4|steps=12",
        "|step_time=0.3|step_time=2",
        "|kicks=1 kick_interval=1|kicks=3 kick_interval=4",
        "||bad_output_rate=0.2 reasks=2|bad_output_rate=0.05 false_success_rate=0.1|false_success_rate=0.2 verify=true reasks=1",
        "||fallback_failure_rate=0.5 fallback_latency=0.2 fallback_false_success_rate=0.1\
         |fallback_failure_rate=0.1 fallback_outage_share=0.3 fallback_outage_length=4 fallback_permanent_rate=0.2 fallback_retry_after=3",
        "||start_time=09:00",
    ];
    let mut all: Vec<_> = (0..100)
        .map(|_| scenarios.service() + &scenarios.policy() + &scenarios.pick(&task))
        .collect();
    // Long runs of steps in which nothing happens, which the kernel takes many at a time.
    let quiet = [
        "failure_rate=0|failure_rate=0.003|failure_rate=0.05",
        "|outage_share=0.03 outage_length=20|outage_share=0.05 outage_length=9 outage_length_p99=40 outage_failure_rate=0.5",
        "steps=70|steps=150",
        "step_time=3|latency=0.5|step_time=1 latency=1 deadline=5",
        "attempts=1|attempts=3 jitter=full",
        "|kicks=2 kick_interval=10",
        "||retry_after=8 fallback_failure_rate=0.1|false_success_rate=0.002",
    ];
    all.extend((0..30).map(|_| scenarios.pick(&quiet)));
    all.push("failure_rate=0.01 busy_hours=09:00-10:00 busy_failure_rate=0.3 start_time=08:00 steps=12 step_time=900 deadline=9".into());
    let exact_rows = all.par_iter().filter(|keys| {
        let (findings, trials) = (
            run(Task, &format!("{keys} trials=20k")),
            oracle::trials(keys, 8000),
        );
        let row = Comparison {
            keys,
            findings: &findings,
            trials: &trials,
        };
        row.assert_share("success_rate", |trial| {
            trial.end == End::Success && !trial.fooled
        });
        row.assert_share("wrong_rate", |trial| {
            trial.end == End::Success && trial.fooled
        });
        row.assert_share("handoff_rate", |trial| trial.end != End::Success);
        row.assert_mean("mean_calls", |trial| trial.calls);
        row.assert_mean("mean_kicks", |trial| trial.kicks);
        row.assert_mean("mean_time_s", |trial| trial.time);
        row.assert_times();
        row.assert_exact("success_exact", "success_rate");
        row.value("success_exact").is_finite()
    });
    assert!(exact_rows.count() > 15);
}
