//! `recommend`: worked cases, exit statuses, and its choices re-run by the oracle.

use crate::oracle::{self, End};
use crate::random::{SIGMAS, Scenarios};
use crate::support::*;
use rayon::prelude::*;
use retrylab::Command::{Recommend, Sweep};
use serde_json::{Map, Value, json};

const OUTAGES: &str = "failure_rate=0.01 outage_share=0.02 outage_length=20";

fn summary(keys: &str) -> Map<String, Value> {
    run(Recommend, keys).summary
}

#[track_caller]
fn assert_infeasible(keys: &str, binding: &str, words: &[&str]) {
    let summary = summary(keys);
    assert_eq!(
        (&summary["verdict"], &summary["binding"]),
        (&json!("infeasible"), &json!(binding)),
        "{summary:?}"
    );
    assert!(
        words
            .iter()
            .all(|words| summary["reason"].as_str().unwrap().contains(words)),
        "{summary:?}"
    );
}

#[test]
fn the_fewest_attempts_win() {
    for (keys, attempts) in [
        ("failure_rate=0.4 target=99%".to_owned(), 6),
        ("failure_rate=0.1 target=99.9%".into(), 3),
        ("failure_rate=0.2 target=96% max_mean_calls=1.2".into(), 2),
        ("failure_rate=0.1,0.4 target=99%".into(), 6),
        ("failure_rate=0 target=100%".into(), 1),
        (
            format!("{OUTAGES} target=99.9% base_delay=1 max_delay=30 jitter=none max_wait=120"),
            8,
        ),
    ] {
        let summary = summary(&keys);
        assert_eq!(
            (&summary["verdict"], &summary["policy"]["attempts"]),
            (&json!("meets"), &json!(attempts)),
            "{keys}"
        );
    }
}

#[test]
fn independent_failures_keep_the_default_base_and_get_jitter() {
    let findings = run(Recommend, "failure_rate=0.4 target=99%");
    assert_eq!(
        (
            &findings.summary["policy"]["base_delay"],
            &findings.summary["policy"]["jitter"]
        ),
        (&json!(1.0), &json!("full"))
    );
    let remarks = findings.remarks.join(" ");
    assert!(
        [
            "With 5 attempts it gets 98.98%",
            "cannot choose a delay",
            "max_wait is 1m"
        ]
        .iter()
        .all(|words| remarks.contains(words)),
        "{remarks}"
    );
    // Six attempts meet 99% up to the sixth root of 1%.
    assert_near(
        findings.summary["margin_failure_rate"].as_f64().unwrap(),
        0.01_f64.powf(1.0 / 6.0),
        1e-3,
    );
    assert_eq!(
        summary("failure_rate=0.4 target=99% max_wait=4")["policy"]["base_delay"],
        0.2
    );
}

#[test]
fn an_infeasible_goal_names_what_binds() {
    let fixed = "base_delay=0.5 max_delay=8 jitter=none";
    assert_infeasible(
        &format!("failure_rate=0.4 target=99% {fixed} max_wait=10"),
        "max_wait",
        &["6 attempts", "15.5s", "98.98%"],
    );
    assert_infeasible(
        "failure_rate=0.1 permanent_rate=0.01 target=99.9%",
        "permanent_rate",
        &["no policy passes 99%"],
    );
    assert_infeasible(
        "failure_rate=0.4 target=99% max_mean_calls=1.3",
        "max_mean_calls",
        &["1.66"],
    );
    assert_infeasible(
        &format!("failure_rate=0.4 target=99% {fixed} attempts=3"),
        "attempts",
        &["93.6%", "6 attempts"],
    );
    // Success only approaches what permanent errors leave, however close a float says it comes.
    assert_infeasible(
        "failure_rate=0.1 permanent_rate=0.001 target=99.9%",
        "permanent_rate",
        &["99.9%"],
    );
    assert_eq!(
        summary("failure_rate=0 permanent_rate=0.001 target=99.9%")["verdict"],
        "meets"
    );
    assert_infeasible(
        "outage_share=0.02 outage_length=1h target=99.9%",
        "max_wait",
        &["base delay 5s"],
    );
    assert_infeasible(
        "failure_rate=0.2 target=99% latency=10 timeout=5",
        "timeout",
        &["100% of healthy calls"],
    );
    assert_infeasible(
        "failure_rate=0.1 target=99.9% preset=temporal",
        "max_wait",
        &["without bound", "deadline"],
    );
    assert_eq!(
        summary("failure_rate=0.1 target=99.9% preset=temporal max_wait=none")["verdict"],
        "meets"
    );
    assert_infeasible(
        &format!("{OUTAGES} target=99.9% deadline=10"),
        "deadline",
        &["reachable"],
    );
}

/// Changes nothing at a failure rate of 40%, but leaves the verdict to trials.
const NO_THEORY: &str = "busy_hours=09:00-10:00 busy_failure_rate=0.4";

#[test]
fn a_close_call_is_inconclusive_until_it_gets_the_trials_that_it_asks_for() {
    // Three attempts with full jitter; the third misses the deadline with chance 1/16, which leaves
    // 93.0%.
    let keys = "failure_rate=0.4 attempts=3 base_delay=1 max_delay=2 jitter=full deadline=2.5 \
        target=92.8%";
    let keys = &format!("{keys} {NO_THEORY}");
    let unsure = summary(&format!("{keys} trials=2000"));
    assert_eq!(unsure["verdict"], "inconclusive");
    assert!(unsure["trials_needed"].as_u64().unwrap() > 2000);
    assert_eq!(summary(keys)["verdict"], "meets");
}

#[test]
fn a_verdict_rests_on_fresh_trials() {
    let keys =
        "failure_rate=0.4 attempts=3 base_delay=1 max_delay=2 jitter=full deadline=2.5 trials=50k";
    let keys = &format!("{keys} {NO_THEORY}");
    let findings = run(Recommend, &format!("{keys} target=90%"));
    assert!(column(&findings, "success_low")[0] >= 0.9);
    assert_ne!(
        column(&findings, "mean_wait_s")[0],
        column(&run(Sweep, keys), "mean_wait_s")[0]
    );
}

#[test]
fn the_exit_status_gates_a_job() {
    let status = |rate| {
        output(&format!(
            "recommend --preset openai --target 99.9% --failure-rate {rate}"
        ))
        .status
        .code()
    };
    assert_eq!([status(0.05), status(0.2)], [Some(0), Some(1)]);
    assert_refused("recommend --failure-rate 0.1", &["target"]);
}

#[test]
fn the_recorded_scenario_gives_the_same_answer() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().display();
    let first = stdout(&format!(
        "recommend --failure-rate 0.4 --target 99% --export tenacity --out {out} --format csv"
    ));
    assert_eq!(
        first,
        stdout(&format!("recommend {out}/scenario.toml --format csv"))
    );
}

#[test]
fn an_export_is_of_the_very_policy_that_was_judged() {
    for library in [
        "tenacity",
        "urllib3",
        "botocore",
        "openai",
        "anthropic",
        "grpc",
        "envoy",
        "temporal",
        "backon",
        "cenkalti",
        "resilience4j",
        "polly",
        "p-retry",
    ] {
        let findings = run(
            Recommend,
            &format!("failure_rate=0.2 target=99.5% export={library}"),
        );
        assert_eq!(findings.summary["policy"]["attempts"], 4, "{library}");
        assert!(
            !findings.listing.unwrap().text.contains("differs"),
            "{library}"
        );
    }
    assert_infeasible(
        "failure_rate=0.4 target=99% export=grpc",
        "attempts",
        &["6 attempts", "allows 5"],
    );
    assert_refused(
        "recommend --failure-rate 0.1 --target 99% --export openai --jitter decorrelated",
        &["openai", "none of these"],
    );
}

#[test]
fn a_task_may_search_its_watchdog() {
    let summary = summary(
        "steps=200 failure_rate=0.05 attempts=1 kicks=0..5 kick_interval=30,60 target=99.8%",
    );
    assert_eq!(
        (
            &summary["verdict"],
            &summary["task"]["kicks"],
            &summary["task"]["kick_interval"]
        ),
        (&json!("meets"), &json!(3), &json!(30.0))
    );
}

#[test]
fn choices_hold_for_the_oracle_and_no_fewer_attempts_would() {
    const TRIALS: usize = 20_000;
    let mut scenarios = Scenarios::new(4);
    let goals = ["target=0.9|target=0.96", "deadline=8|deadline=20"];
    let all: Vec<_> = (0..24)
        .map(|_| scenarios.service() + &scenarios.pick(&goals))
        .collect();
    let met = all.par_iter().filter(|keys| {
        let summary = summary(&format!(
            "{keys} base_delay=0.2,1 max_delay=5 jitter=full,equal attempts=1..12 trials=200k"
        ));
        let target: f64 = keys
            .split("target=")
            .nth(1)
            .unwrap()
            .split(' ')
            .next()
            .unwrap()
            .parse()
            .unwrap();
        let error = SIGMAS * (target * (1.0 - target) / TRIALS as f64).sqrt();
        let timeout = summary["policy"]["timeout"].as_f64();
        let timeout = timeout.map_or(String::new(), |seconds| format!("timeout={seconds}"));
        let success = |attempts: u64, base: f64, jitter: &str| {
            let trials = oracle::trials(
                &format!(
                    "{keys} {timeout} attempts={attempts} base_delay={base} max_delay=5 jitter={jitter}"
                ),
                TRIALS,
            );
            trials
                .iter()
                .filter(|trial| trial.end == End::Success)
                .count() as f64
                / TRIALS as f64
        };
        let policy = &summary["policy"];
        let meets = summary["verdict"] == "meets";
        let attempts = policy["attempts"].as_u64().unwrap_or(13);
        assert!(
            !meets
                || success(
                    attempts,
                    policy["base_delay"].as_f64().unwrap(),
                    policy["jitter"].as_str().unwrap()
                ) > target - error,
            "{keys}"
        );
        for (base, jitter) in [(0.2, "full"), (0.2, "equal"), (1.0, "full"), (1.0, "equal")] {
            assert!(
                attempts == 1 || success(attempts - 1, base, jitter) < target + error,
                "{keys}"
            );
        }
        meets
    });
    assert!(met.count() >= 10);
}
