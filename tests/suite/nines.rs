//! Targets of many nines: what `sweep` says of them, and how `recommend` reaches them.

use crate::support::{assert_near, column, first_cell, run};
use retrylab::Command::{Recommend, Sweep};
use retrylab::Findings;
use serde_json::json;

#[track_caller]
fn assert_says(words: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| words.contains(part)), "{words}");
}

#[test]
fn a_step_of_under_a_point_is_also_told_as_a_fall_in_failures() {
    let findings = run(Sweep, "failure_rate=10% attempts=1..7");
    assert_says(
        &findings.headline,
        &["under one point", "from 1 in 100 to 1 in 10 million"],
    );
    assert!(!findings.remarks.concat().contains("stop helping"));
}

#[test]
fn a_fall_that_no_trial_saw_is_not_claimed() {
    let keys = "failure_rate=0.01% busy_hours=09:00-10:00 busy_failure_rate=0.02% trials=1000";
    let findings = run(Sweep, &format!("{keys} attempts=2..5"));
    assert_says(&findings.headline, &["too few to tell"]);
}

#[test]
fn it_says_where_more_attempts_stop_helping_and_why() {
    for (keys, attempts, cause, words) in [
        // 10⁻ⁿ falls below a ninth of 10⁻⁸ at 9.
        (
            "permanent_rate=1e-8",
            9,
            "permanent-errors",
            "refused for good",
        ),
        // Waits of 1, 2, …, 64 fit; no trial gets that far.
        ("deadline=200", 8, "deadline", "deadline of 200s"),
        (
            "failure_statuses=503:99.9%,404:0.1%",
            5,
            "not-retried",
            "404",
        ),
        (
            "outage_share=1% outage_length=1d",
            4,
            "outages",
            "inside one outage",
        ),
    ] {
        let findings = run(Sweep, &format!("failure_rate=10% attempts=1..12 {keys}"));
        let returns = &findings.summary["diminishing_returns"][0];
        assert_eq!(returns["stops_helping_at"], attempts, "{keys}");
        assert_eq!(returns["cause"], cause);
        assert_says(&findings.remarks[0], &["stop helping", words]);
    }
}

#[test]
fn a_slow_fall_is_no_floor_and_a_cause_is_one_that_matters() {
    for keys in [
        "failure_rate=1% outage_share=2% outage_length=60 max_delay=2 attempts=1..20",
        // Further attempts take failures from 38.5% down to the 30% that are refused.
        "failure_rate=90% permanent_rate=30% attempts=20..22 max_delay=1",
        "failure_rate=95% attempts=1..3 retry_after=1",
        "failure_rate=95% attempts=1..3 outage_share=0.1% outage_length=10ms",
        "failure_rate=1% latency=5 timeout=2 attempts=1..3 outage_share=0.1% outage_length=1",
    ] {
        let remarks = run(Sweep, keys).remarks.concat();
        assert!(!remarks.contains("stop helping"), "{remarks}");
    }

    // One slow call, or one hint, uses up the deadline.
    for keys in ["latency=1 latency_p99=20 base_delay=10ms", "retry_after=5m"] {
        let keys = format!("failure_rate=10% deadline=10 attempts=3,5,8 {keys}");
        let remarks = run(Sweep, &keys).remarks.concat();
        assert!(
            remarks.contains("Extend") && !remarks.contains("Shorten"),
            "{remarks}"
        );
    }
}

#[test]
fn a_longer_deadline_is_not_advised_for_calls_that_outlast_any() {
    for keys in ["hang_share=1", "timeout=1 latency=5"] {
        let keys = format!("failure_rate=1% deadline=10 attempts=1..6 {keys}");
        let remarks = run(Sweep, &keys).remarks.concat();
        assert_says(&remarks, &["stop helping"]);
        assert!(!remarks.contains("xtend the deadline"), "{remarks}");
    }
}

#[test]
fn refusals_that_use_up_the_target_leave_no_cap() {
    let keys = "failure_rate=10% permanent_rate=0.1% attempts=3,30 max_delay=1 target=99.9%";
    assert_says(&run(Sweep, keys).headline, &["No cap", "just under 99.9%"]);
}

#[test]
fn weights_pass_no_task_that_fails_early_or_in_the_busy_minute_of_its_fallback() {
    let fixed = "attempts=2 base_delay=1 max_delay=1 jitter=equal";
    for keys in [
        "failure_rate=100% steps=2000 step_time=5 outage_share=0.01% outage_length=3 target=99.95%",
        "failure_rate=30% fallback_failure_rate=0.1% fallback_busy_hours=09:00-09:01 \
         fallback_busy_failure_rate=100% target=99.99999%",
    ] {
        for seed in 1..=6 {
            let findings = run(Recommend, &format!("{fixed} {keys} seed={seed}"));
            assert_eq!(findings.summary["verdict"], "infeasible", "{keys}");
        }
    }
}

#[test]
fn a_target_names_the_least_cap_and_its_cost() {
    let findings = run(Sweep, "failure_rate=40% attempts=1..8 target=99%");
    assert_says(&findings.headline, &["is 6 attempts", "worst wait of 31s"]);

    let least = &findings.summary["least_cap"][0];
    assert_eq!(least["attempts"], 6);
    assert_near(
        least["mean_calls"].as_f64().unwrap(),
        (1.0 - 0.004096) / 0.6,
        0.005,
    );
    let meets = findings.rows::<retrylab::rows::TargetRow>().unwrap();
    let meets: Vec<_> = meets.iter().map(|row| row.meets.unwrap()).collect();
    assert_eq!(meets, [false, false, false, false, false, true, true, true]);

    let curves = run(Sweep, "failure_rate=10%,40%,90% attempts=1..8 target=99%");
    let caps = curves.summary["least_cap"].as_array().unwrap().iter();
    let caps: Vec<_> = caps.map(|curve| curve["attempts"].clone()).collect();
    assert_eq!(caps, [json!(2), json!(6), json!(null)]);
}

#[test]
fn trials_without_a_failure_do_not_meet_a_target_beyond_them() {
    let keys = "failure_rate=1% busy_hours=09:00-10:00 busy_failure_rate=2% attempts=1,9";
    let findings = run(Sweep, &format!("{keys} target=99.99999%"));
    assert_eq!(column(&findings, "success_rate")[1], 1.0);
    assert_says(&findings.headline, &["No cap listed is shown", "too close"]);
}

#[test]
fn theory_decides_seven_nines() {
    let keys = "failure_rate=1% outage_share=0.1% outage_length=5 latency=0.2 latency_p99=2 \
        timeout=5 deadline=2m target=99.99999%";
    let findings = run(Recommend, keys);
    assert_eq!(findings.summary["verdict"], "meets");

    let failures = column(&findings, "failure_theory");
    assert!(failures[0] + first_cell(&findings, "failure_theory_error") <= 1e-7);
    assert!(failures[failures.len() - 1] > 1e-7, "one attempt fewer");
}

#[test]
fn a_target_within_the_error_of_theory_is_not_met() {
    // Storm gives 7.99251e-3.
    let keys = "failure_rate=1% outage_share=2% outage_length=20 attempts=8 base_delay=0.5 \
        max_delay=60 jitter=full deadline=30";
    let verdict = |target| run(Recommend, &format!("{keys} target={target}")).summary;
    assert_eq!(verdict(0.992_007_5)["verdict"], "inconclusive");
    assert_eq!(verdict(0.992)["verdict"], "meets");
}

/// Asserts that the first row's interval is from weighted trials, narrow, and around the truth.
#[track_caller]
fn assert_weighted(findings: &Findings, failure: f64) {
    let [low, high] = ["success_high", "success_low"].map(|end| 1.0 - first_cell(findings, end));
    assert!(first_cell(findings, "weighted_trials") >= 64.0);
    assert!(low <= failure && failure <= high, "{low} to {high}");
    assert!(high < 1.5 * low, "{low} to {high}");
}

#[test]
fn weights_find_the_tail_of_rare_long_outages() {
    // Lengths have σ = 1 and a mean of 10 s. A request fails if what is left of an outage outlasts
    // its waits of 63 s: s·(Φ(σ − z) − 6.3·Φ(−z)), with z = ln 6.3 + ½, by SciPy.
    let keys = "failure_rate=0 outage_share=1e-6 outage_length=10 outage_length_p99=62.11161 \
        attempts=7 base_delay=1 max_delay=60 jitter=none max_wait=2m";
    let findings = run(Recommend, &format!("{keys} target=99.99999%"));
    assert_eq!(findings.summary["verdict"], "meets");
    assert_weighted(&findings, 2.93789e-08);

    let beyond = run(Recommend, &format!("{keys} target=99.999999%"));
    assert_eq!(beyond.summary["verdict"], "infeasible");
}

#[test]
fn weights_find_the_one_recorded_outage_that_is_too_long() {
    // One outlasts the waits of 63 s by 37 s.
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let path = folder.path().join("incidents.csv");
    let incident = |number: u64| {
        let start = 1_000_000_000 + number * 5_000_000;
        format!("{start},{}\n", start + if number == 50 { 100 } else { 20 })
    };
    let rows: String = (0..=100).map(incident).collect();
    std::fs::write(&path, format!("start,end\n{rows}")).unwrap();

    let keys = "failure_rate=0 attempts=7 base_delay=1 max_delay=60 jitter=none max_wait=2m \
        target=99.99999%";
    let scenario = crate::support::scenario(keys).with("history", path.display());
    assert_weighted(&Recommend.run(&scenario).unwrap(), 37.0 / 500_000_020.0);
}

#[test]
fn weights_find_the_outage_that_stops_a_task() {
    // One attempt fails on any outage, which a step meets with chance s·(1 − exp(−λ·step_time))
    // after one that did not.
    let keys = "failure_rate=0 outage_share=1e-9 outage_length=10 attempts=1 steps=50 step_time=5";
    let findings = run(Recommend, &format!("{keys} target=99.99999%"));
    assert_weighted(&findings, 1e-9 * (1.0 + 49.0 * (1.0 - (-0.5_f64).exp())));
}
