//! `schedule`: worked cases, and what must hold for every policy.

mod brute_force;
pub mod properties;

use crate::support::{assert_near, assert_refused, column, json, run, stdout};
use retrylab::{Command::Schedule, Findings};

/// A figure of the summary, where `null` is a value without bound.
pub fn figure(findings: &Findings, name: &str) -> f64 {
    findings.summary[name].as_f64().unwrap_or(f64::INFINITY)
}

fn worst(keys: &str) -> (f64, f64) {
    let findings = run(Schedule, keys);
    (
        figure(&findings, "worst_wait_s"),
        figure(&findings, "worst_time_s"),
    )
}

fn attempts(keys: &str) -> (f64, f64) {
    let findings = run(Schedule, keys);
    (
        figure(&findings, "attempts_min"),
        figure(&findings, "attempts_max"),
    )
}

fn last(findings: &Findings, name: &str) -> f64 {
    *column(findings, name).last().unwrap()
}

#[test]
fn worst_waits_are_those_worked_by_hand() {
    for (keys, wait) in [
        ("attempts=50 base_delay=0.1 max_delay=1", 46.5),
        ("attempts=4", 7.0),
        ("attempts=3", 3.0),
        ("attempts=1", 0.0),
        ("attempts=12 max_delay=60 jitter=100%", 726.0),
        (
            "attempts=12 max_delay=60 jitter=100% max_delay_applies=after-jitter",
            422.0,
        ),
        ("attempts=6 base_delay=7 jitter=full", 217.0),
        ("attempts=6 backoff=linear", 15.0),
        ("attempts=7 backoff=fibonacci", 20.0),
        ("attempts=4 jitter=decorrelated", 39.0),
    ] {
        assert_eq!(worst(keys).0, wait, "{keys}");
    }
    assert_eq!(
        last(
            &run(Schedule, "attempts=12 max_delay=60 jitter=100%"),
            "wait_max_s"
        ),
        120.0
    );
    assert_eq!(
        last(
            &run(
                Schedule,
                "attempts=12 max_delay=60 jitter=100% max_delay_applies=both"
            ),
            "wait_max_s"
        ),
        60.0
    );
    assert_eq!(
        last(
            &run(Schedule, "attempts=6 base_delay=7 jitter=full"),
            "total_wait_mean_s"
        ),
        108.5
    );
}

#[test]
fn the_worst_time_counts_calls_of_every_length() {
    assert_eq!(worst("timeout=3 base_delay=2 deadline=5").1, 5.0);
    assert_eq!(worst("base_delay=0.5 timeout=30"), (1.5, 91.5));
    assert_eq!(worst("attempts=3").1, f64::INFINITY);
    assert!(stdout("schedule").contains("inf"));
}

#[test]
fn a_deadline_limits_the_attempts() {
    let starts = |keys| column(&run(Schedule, keys), "total_wait_max_s");
    assert_eq!(starts("attempts=unlimited deadline=5"), [0.0, 1.0, 3.0]);
    assert_eq!(
        starts("preset=tenacity-exponential deadline=5"),
        [0.0, 1.0, 3.0, 7.0]
    );
    assert_eq!(
        attempts("attempts=unlimited deadline=3"),
        (2.0, 2.0),
        "a tie is too late"
    );
    assert_eq!(
        attempts("attempts=unlimited deadline=1 backoff=constant base_delay=0.1"),
        (10.0, 10.0)
    );
    assert_eq!(
        attempts("attempts=unlimited deadline=10 jitter=equal"),
        (4.0, 5.0)
    );
    assert_eq!(
        attempts("attempts=unlimited deadline=10 jitter=full"),
        (4.0, f64::INFINITY)
    );
}

#[test]
fn attempts_beyond_those_listed_are_counted() {
    let keys =
        "attempts=unlimited deadline=5m backoff=constant base_delay=1ms timeout=1 deadline_rule";
    for (rule, count) in [
        ("strict", 300_000.0),
        ("truncate", 300_001.0),
        ("total-wait", 300_001.0),
    ] {
        assert_eq!(
            attempts(&format!("{keys}={rule}")),
            (count, count),
            "{rule}"
        );
    }
    assert_near(worst(&format!("{keys}=total-wait")).1, 300_301.0, 1.0);
}

#[test]
fn a_policy_without_end_lists_its_first_attempts() {
    let result = json("schedule --attempts unlimited --max-delay 1m --timeout 5s");
    assert_eq!(result["rows"].as_array().unwrap().len(), 20);
    for name in [
        "worst_wait_s",
        "worst_time_s",
        "attempts_min",
        "attempts_max",
    ] {
        assert!(result["summary"].get(name).unwrap().is_null(), "{name}");
    }
    assert_eq!(worst("preset=tenacity deadline=9 timeout=1"), (0.0, 10.0));
    // Waits near 0 can use no time, so neither rule ever has to stop.
    let endless = "attempts=unlimited jitter=full deadline=10 timeout=1";
    assert_eq!(
        worst(&format!("{endless} deadline_rule=total-wait")),
        (10.0, f64::INFINITY)
    );
    assert_eq!(
        worst(&format!(
            "{endless} deadline_rule=after-failure backoff=linear"
        ))
        .0,
        f64::INFINITY
    );
    assert_eq!(
        worst(&format!(
            "{endless} deadline_rule=after-failure max_delay=20"
        )),
        (30.0, 31.0)
    );
}

#[test]
fn a_wait_that_is_cut_at_the_cap_has_an_exact_mean() {
    // Uniform on 8..16, cut to 10: a quarter averages 9, and the rest is 10.
    let findings = run(
        Schedule,
        "preset=p-retry attempts=5 max_delay=10 jitter=100%-200%",
    );
    assert_eq!(last(&findings, "wait_mean_s"), 9.75);
    assert!(
        findings
            .remarks
            .iter()
            .any(|remark| remark.contains("exactly 10s with chance 75%"))
    );
    assert!(
        run(Schedule, "attempts=12 max_delay=10 jitter=full timeout=1")
            .remarks
            .is_empty()
    );
}

#[test]
fn decorrelated_means_are_exact_until_the_cap_is_in_reach() {
    let findings = run(Schedule, "attempts=12 max_delay=60 jitter=decorrelated");
    assert_eq!(column(&findings, "wait_mean_s")[..4], [0.0, 2.0, 3.5, 5.75]);
    let source = |row| findings.table.column("mean_source").unwrap().show(row);
    assert_eq!([source(3), source(4)], ["exact", "simulated"]);
    // 120/179.
    assert!(
        findings
            .remarks
            .iter()
            .any(|remark| remark.contains("exactly 60s with chance 67.04%"))
    );
}

#[test]
fn means_under_a_deadline_follow_the_uniform_simplex() {
    // k waits, each uniform on 0..1, sum to less than 1 with chance 1/k!, and then each has mean
    // 1/(k+1).
    let findings = run(
        Schedule,
        "attempts=60 backoff=constant jitter=full deadline=1",
    );
    let [chances, waits, totals] =
        ["chance_made", "wait_mean_s", "total_wait_mean_s"].map(|name| column(&findings, name));
    let mut chance = 1.0;
    let known = chances.iter().take_while(|chance| !chance.is_nan()).count();
    assert!(
        (12..30).contains(&known),
        "{known} attempts have an estimate"
    );
    assert!(waits[known..].iter().all(|wait| wait.is_nan()));
    for row in 2..known {
        // Few of the requests that make attempt k/2 can make attempt k: about one in 2^k / √k.
        let k = row as f64;
        let error = 4.0 * (k.exp2() / k.sqrt() / 50_000.0).sqrt();
        chance /= k;
        assert_near((chances[row] / chance).ln(), 0.0, error);
        assert_near((waits[row] * (k + 1.0)).ln(), 0.0, error / 2.0);
        assert_near(totals[row] * (k + 1.0) / k, 1.0, error / k);
    }
}

#[test]
fn lists_are_compared_side_by_side() {
    let result = json("schedule --preset openai,botocore,grpc");
    assert_eq!(result["rows"].as_array().unwrap().len(), 3 + 3 + 4);
    let each = result["summary"]["policies"]
        .as_array()
        .unwrap()
        .iter()
        .map(|policy| policy["worst_wait_s"].as_f64());
    assert!(each.eq([1.5, 0.15, 0.84].map(Some)));
    assert_eq!(result["summary"]["worst_wait_s"], 1.5);
    assert!(stdout("schedule --preset openai,botocore,grpc").contains("Side by side"));
}

#[test]
fn a_policy_gives_the_same_rows_in_any_grid() {
    let keys = "attempts=9 max_delay=20 jitter";
    let alone = column(
        &run(Schedule, &format!("{keys}=decorrelated")),
        "total_wait_mean_s",
    );
    assert_eq!(
        column(
            &run(Schedule, &format!("{keys}=full,decorrelated")),
            "total_wait_mean_s"
        )[9..],
        alone
    );
}

#[test]
fn a_long_schedule_is_abridged_for_people_and_whole_in_csv() {
    assert!(
        stdout("schedule --attempts 5000 --max-delay 1m")
            .lines()
            .count()
            < 100
    );
    assert_eq!(
        stdout("schedule --attempts 5000 --max-delay 1m --format csv")
            .lines()
            .count(),
        5001
    );
}

#[test]
fn too_many_attempts_are_refused() {
    assert_refused("schedule --attempts 100001", &["attempts", "100,000"]);
    assert_refused("schedule --attempts 1..100000", &["1,000,000", "shorten"]);
}
