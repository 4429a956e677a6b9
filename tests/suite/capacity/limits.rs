//! Large, endless and odd fleets.

use super::{capacity, figure};
use crate::support::{assert_refused, scenario};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use retrylab::Command::Capacity;

#[test]
fn work_that_is_too_large_is_refused_with_its_size() {
    assert_refused(
        "capacity --rate 1M --duration 1d",
        &["too large", "8.6e12 calls", "rate"],
    );
    assert_refused(
        "capacity --rate 100 --failure-rate 1 --attempts unlimited",
        &["too large", "3.0e11"],
    );
    assert_refused(
        "capacity --rate 1 --failure-rate 1 --tiers 16",
        &["too large"],
    );
    assert_refused(
        "capacity --rate 1 --duration 300d --outage-share 50% --outage-length 1ms",
        &["too large"],
    );
}

#[test]
fn a_collapse_without_end_stops_at_a_bound() {
    let findings = capacity(
        "rate=10 duration=30s latency=1 workers=2 timeout=2 attempts=unlimited base_delay=0 runs=1",
    );
    assert_eq!(
        ["collapse_rate", "runs_cut_short"].map(|name| figure(&findings, name)),
        [1.0, 1.0]
    );
    assert!(figure(&findings, "unfinished_rate") > 0.9);
    assert!(
        findings.notes.iter().any(|note| note.contains("4,000,000")),
        "{:?}",
        findings.notes
    );
}

#[test]
fn reaching_the_bound_on_requests_under_way_is_no_collapse() {
    assert_refused(
        "capacity --rate 500k --duration 10s --failure-rate 1 --attempts 2 --base-delay 1h --runs 1",
        &["too large", "4,000,000 requests under way"],
    );
    let findings =
        capacity("rate=40000 latency=0.1 incident_at=1m incident_length=1m attempts=8 runs=1");
    assert_eq!(
        ["collapse_rate", "success_rate"].map(|name| figure(&findings, name)),
        [0.0, 1.0]
    );
}

#[test]
fn unlimited_attempts_end_even_when_their_waits_overflow() {
    let findings = capacity(
        "rate=1 duration=5s failure_rate=1 attempts=unlimited latency=1 workers=1 queue=1 runs=1",
    );
    assert_eq!(
        ["mean_calls", "exhausted_rate"].map(|name| figure(&findings, name)),
        [100_000.0, 1.0]
    );
}

#[test]
fn a_run_without_requests_has_no_rates() {
    assert!(figure(&capacity("rate=1e-6 duration=1s"), "success_rate").is_nan());
}

const FEATURES: [&str; 28] = [
    "workers=2",
    "queue=0",
    "queue_order=lifo",
    "concurrent_retry_budget=20% min_concurrent_retries=1",
    "incident_at=1 incident_length=4 incident_workers_lost=50%",
    "incident_at=1 incident_length=4 incident_latency_factor=3",
    "queue=3",
    "tiers=3",
    "clients=4",
    "timeout=0.3",
    "deadline=1.5",
    "retry_budget=20%",
    "token_bucket=aws",
    "breaker_threshold=40%",
    "max_queue_wait=0.1",
    "drop_abandoned=true",
    "slowdown=20ms",
    "network_delay=0.2",
    "incident_at=2 incident_length=3",
    "spike_at=0 spike_length=30",
    "latency=0",
    "exponential_latency=true",
    "base_delay=0",
    "jitter=decorrelated",
    "permanent_rate=0.2",
    "retry_after=1",
    "outage_share=0.3 outage_length=1",
    "timeout=1 hang_share=0.5",
];

proptest! {
    #![proptest_config(Config {
        cases: 150,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    })]
    #[test]
    fn every_request_is_accounted_for(features in prop::sample::subsequence(&FEATURES[..], 0..12)) {
        let keys = format!(
            "rate=10 duration=10s latency=0.2 failure_rate=0.3,0.6 runs=2 {}",
            features.join(" ")
        );
        let findings = Capacity.run(&scenario(&keys)).unwrap();
        let endings = ["success", "blocked", "exhausted", "deadline", "throttled"];
        let ended: f64 = endings
            .iter()
            .map(|ending| figure(&findings, &format!("{ending}_rate")))
            .sum();
        prop_assert!((ended - 1.0).abs() < 1e-12);
        prop_assert!(figure(&findings, "mean_calls") <= 3_f64.powf(figure(&findings, "tiers")));
        prop_assert!(figure(&findings, "mean_busy_workers") <= figure(&findings, "workers") + 1e-9);
        prop_assert!(figure(&findings, "mean_queue") <= figure(&findings, "queue") + 1e-9);
        prop_assert!(!keys.contains("deadline") || figure(&findings, "time_p999_s") <= 1.5 + 1e-9);
    }
}
