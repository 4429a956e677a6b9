//! Against queueing theory, and against `sweep`.

use super::{capacity, figure};
use crate::support::{DEADLINE_RULES, assert_near, column, run};
use retrylab::Command::Sweep;

/// By the usual recurrence.
pub fn erlang_b(load: f64, workers: u32) -> f64 {
    (1..=workers).fold(1.0, |blocked, workers| {
        load * blocked / (f64::from(workers) + load * blocked)
    })
}

const EIGHT_A_SECOND: &str =
    "rate=8 attempts=1 workers=10 duration=5000s runs=16 confidence=99.99%";

#[test]
fn without_a_queue_erlang_b_is_refused_whatever_the_latency_of_that_mean() {
    assert_near(erlang_b(8.0, 10), 0.12166106, 1e-8);
    // The log-normal has σ = 1, and so a mean of e^½ times its median.
    for latency in [
        "latency=1",
        "latency=1 exponential_latency=true",
        "latency=0.60653066 latency_p99=6.2111612",
    ] {
        let findings = capacity(&format!("{EIGHT_A_SECOND} queue=0 {latency}"));
        let [low, high] = ["success_low", "success_high"].map(|name| figure(&findings, name));
        assert!(
            low < 1.0 - 0.12166106 && 1.0 - 0.12166106 < high && high - low < 0.012,
            "{latency}: {low} to {high}"
        );
        assert_near(
            figure(&findings, "shed_share"),
            1.0 - figure(&findings, "success_rate"),
            1e-12,
        );
    }
}

#[test]
fn erlang_b_holds_for_many_workers_that_are_only_sometimes_scarce() {
    let findings = capacity(
        "rate=300 latency=1 exponential_latency=true workers=330 queue=0 attempts=1 \
         duration=1000s runs=8",
    );
    assert_near(
        figure(&findings, "shed_share"),
        erlang_b(300.0, 330),
        0.0008,
    );
}

#[test]
fn with_a_queue_waits_follow_erlang_c_and_littles_law() {
    let blocked = erlang_b(8.0, 10);
    let must_wait = blocked / (1.0 - 0.8 * (1.0 - blocked));
    let findings = capacity(&format!(
        "{EIGHT_A_SECOND} latency=1 exponential_latency=true runs=48"
    ));
    let mean_wait = must_wait / (10.0 - 8.0);
    assert_near(figure(&findings, "mean_time_s"), 1.0 + mean_wait, 0.015);
    assert_near(figure(&findings, "mean_queue"), 8.0 * mean_wait, 0.12);
    let inside = figure(&findings, "mean_queue") + figure(&findings, "mean_busy_workers");
    assert_near(
        inside,
        figure(&findings, "requests") / (48.0 * 5000.0) * figure(&findings, "mean_time_s"),
        0.005,
    );
}

#[test]
fn a_bounded_queue_refuses_as_in_m_m_1_k() {
    let findings = capacity(
        "rate=9 latency=0.1 exponential_latency=true workers=1 queue=4 attempts=1 duration=5000s \
         runs=12",
    );
    assert_near(
        figure(&findings, "shed_share"),
        0.1 * 0.9_f64.powi(5) / (1.0 - 0.9_f64.powi(6)),
        0.004,
    );
}

#[test]
fn a_stray_call_still_reaches_the_service() {
    // Two exponential trips of mean 1 take 1 or less with chance 1 − 2/e.
    let findings = capacity("rate=100 network_delay=1 timeout=1 attempts=2 runs=4");
    let late = 2.0 / std::f64::consts::E;
    assert_near(figure(&findings, "success_rate"), 1.0 - late * late, 0.006);
    assert_near(figure(&findings, "mean_calls"), 1.0 + late, 0.006);
    assert_near(figure(&findings, "duplicate_rate"), late, 0.006);
}

#[test]
fn unlimited_workers_give_the_answers_of_sweep() {
    const SLOW: &str = "failure_rate=0.3 latency=1 latency_p99=5";
    let deadlines = DEADLINE_RULES.map(|rule| {
        format!("{SLOW} attempts=unlimited jitter=full deadline=4 deadline_rule={rule}")
    });
    let others = [
        "failure_rate=0.4 base_delay=0.5".into(),
        "failure_rate=0.4 permanent_rate=0.05 lost_reply_share=0.25 latency=1 failure_latency=0.2"
            .into(),
        "failure_rate=0.2 permanent_rate=0.2 preset=polly".into(),
        format!(
            "{SLOW} permanent_rate=0.3 preset=polly timeout=2 deadline=7 deadline_rule=interrupt"
        ),
        format!("{SLOW} timeout=3 hang_share=0.3 attempts=4 jitter=decorrelated max_delay=4"),
        format!("{SLOW} timeout=3 retry_after=6 retry_after_share=0.5 attempts=4"),
        format!("{SLOW} retry_after=6 respect_retry_after=false lost_reply_share=0.5 attempts=4"),
        format!("{SLOW} retry_after=6 max_retry_after=2.5 retry_after_rule=replace attempts=5"),
        format!(
            "{SLOW} retry_after=6 retry_after_share=0.5 max_retry_after=2 long_retry_after=stop"
        ),
    ];
    for keys in deadlines.iter().chain(&others) {
        let fleet = capacity(&format!("{keys} rate=100 duration=200s runs=10"));
        let sweep = run(Sweep, &format!("{keys} trials=400000"));
        for name in [
            "success_rate",
            "blocked_rate",
            "exhausted_rate",
            "deadline_rate",
            "duplicate_rate",
            "mean_calls",
        ] {
            let ours = figure(&fleet, name);
            let theirs = figure(&sweep, name);
            let deviation = if name == "mean_calls" {
                1.3
            } else {
                (theirs * (1.0 - theirs)).sqrt()
            };
            let error = deviation * f64::sqrt(1.0 / 200_000.0 + 1.0 / 400_000.0);
            assert!(
                (ours - theirs).abs() <= 4.5 * error,
                "{keys}: {name} is {ours}, not {theirs}"
            );
        }
        for name in ["time_p50_s", "time_p99_s"] {
            let ours = figure(&fleet, name);
            let theirs = figure(&sweep, name);
            assert!(
                (ours - theirs).abs() <= 0.03 * theirs,
                "{keys}: {name} is {ours}, not {theirs}"
            );
        }
    }
}

#[test]
fn outages_and_busy_hours_give_the_exact_rates_within_the_interval() {
    let busy = 1.0 - (9.0 * 0.5 + 15.0 * 0.1) / 24.0;
    for (keys, exact) in [
        (
            "failure_rate=0.01 outage_share=2% outage_length=20 base_delay=0.5 rate=0.2 \
             duration=6h",
            0.98142919,
        ),
        (
            "failure_rate=0.1 outage_share=10% outage_length=5 outage_failure_rate=0.8 \
             latency=0.5 attempts=4 jitter=equal rate=1 duration=1h",
            0.98651269,
        ),
        (
            "failure_rate=0.1 busy_hours=09:00-18:00 busy_failure_rate=0.5 attempts=1 rate=0.02 \
             duration=2d",
            busy,
        ),
    ] {
        let findings = capacity(&format!("{keys} runs=40 confidence=99.99%"));
        let low = column(&findings, "success_low")[0];
        let high = column(&findings, "success_high")[0];
        assert!(
            low < exact && exact < high && high - low < 0.012,
            "{keys}: {low} to {high}"
        );
    }
}
