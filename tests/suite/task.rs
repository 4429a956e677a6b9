//! `task`: worked cases, from formulas or (marked) a plain per-trial simulation.

use crate::support::*;
use retrylab::Command::Task;

#[track_caller]
fn assert_rate(got: f64, want: f64, trials: f64, rounding: f64) {
    assert_near(
        got,
        want,
        4.0 * (want * (1.0 - want) / trials).sqrt() + rounding,
    );
}

#[test]
fn two_hundred_steps() {
    for (keys, success) in [
        ("attempts=1", 0.00003505),
        ("attempts=3", 0.97530839),
        ("attempts=1 kicks=3", 0.99875078),
    ] {
        let findings = run(
            Task,
            &format!("steps=200 failure_rate=0.05 trials=100k {keys}"),
        );
        assert_near(column(&findings, "success_exact")[0], success, 1e-8);
        assert_rate(column(&findings, "success_rate")[0], success, 1e5, 0.0);
    }
}

#[test]
fn an_outage_is_still_there_for_the_next_step_and_the_kick() {
    let findings = run(
        Task,
        "steps=200 step_time=10 failure_rate=0.01 outage_share=0.02 outage_length=120 kicks=0,3 \
         trials=100k",
    );
    for (got, simulated) in column(&findings, "success_rate")
        .into_iter()
        .zip([0.714, 0.932])
    {
        assert_rate(got, simulated, 1e5, 5e-4);
    }
    assert!(
        column(&findings, "success_exact")
            .iter()
            .all(|exact| exact.is_nan())
    );
}

#[test]
fn only_verifying_catches_a_false_success() {
    for (keys, success, wrong) in [
        ("", 0.81707281, 0.18292719),
        ("verify=true reasks=1", 0.99600719, 0.0),
    ] {
        let findings = run(
            Task,
            &format!("steps=10 failure_rate=0 false_success_rate=0.02 trials=200k {keys}"),
        );
        assert_near(column(&findings, "success_exact")[0], success, 1e-8);
        assert_rate(column(&findings, "wrong_rate")[0], wrong, 2e5, 0.0);
    }
}

#[test]
fn the_watchdog_never_kicks_after_a_refusal() {
    let findings = run(
        Task,
        "steps=5 failure_rate=0 permanent_rate=0.1 kicks=3 trials=10k",
    );
    assert_eq!(column(&findings, "mean_kicks"), [0.0]);
    assert_near(
        column(&findings, "success_exact")[0],
        0.9_f64.powi(5),
        1e-15,
    );
}

#[test]
fn each_rung_is_added_to_those_before() {
    let findings = run(
        Task,
        "steps=2 failure_rate=0.5 attempts=2 bad_output_rate=0.1 reasks=1 \
         fallback_failure_rate=0.5 kicks=1 verify=true trials=1000",
    );
    let ladder = findings.summary["ladder"].as_array().unwrap();
    let names: Vec<_> = ladder
        .iter()
        .map(|rung| rung["rung"].as_str().unwrap())
        .collect();
    assert_eq!(
        names,
        [
            "no recovery",
            "+ retries",
            "+ re-asks",
            "+ fallback",
            "+ watchdog",
            "+ verifying"
        ]
    );
    let reasked = 0.675 * 1.075;
    let fallen_back = 1.0 - (1.0 - reasked) * 0.25;
    for (rung, step) in ladder.iter().zip([
        0.45,
        0.675,
        reasked,
        fallen_back,
        fallen_back * (2.0 - fallen_back),
    ]) {
        assert_near(rung["success_exact"].as_f64().unwrap(), step * step, 1e-12);
    }
}

#[test]
fn survival_falls_geometrically() {
    let findings = run(
        Task,
        "steps=500 failure_rate=0.002 attempts=1 false_success_rate=0,0.001 trials=20k",
    );
    let plain = run(Task, "steps=500 failure_rate=0.002 attempts=1 trials=20k");
    for (findings, step) in [(findings, 0.998 * 0.999_f64), (plain, 0.998)] {
        let chart = findings
            .charts
            .iter()
            .find(|chart| chart.name == "survival")
            .unwrap();
        assert_eq!(chart.panels[0].series[0].points.len(), 51);
        for point in &chart.panels[0].series[0].points {
            assert_rate(point.y, step.powf(point.x), 2e4, 0.0);
        }
    }
}

#[test]
fn a_chance_too_small_for_a_float_is_not_called_zero() {
    assert!(
        run(Task, "failure_rate=0.05 steps=20000 attempts=1 trials=100")
            .headline
            .contains("is <1e-298%")
    );
}

#[test]
fn a_million_steps_is_the_limit() {
    let findings = run(
        Task,
        "steps=1M step_time=0.1 failure_rate=0 attempts=1 trials=2",
    );
    assert_eq!(column(&findings, "mean_calls"), [1e6]);
    assert_near(column(&findings, "time_p50_s")[0], 99_999.9, 1e-4);
    assert_refused(
        "task --failure-rate 0 --steps 1000001",
        &["steps", "1,000,000"],
    );
    assert_refused(
        "task --failure-rate 0 --fallback-latency 1s",
        &["fallback_failure_rate", "required"],
    );
}
