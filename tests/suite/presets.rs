//! Presets against the waits and the statuses of the libraries themselves.

use crate::schedule::figure;
use crate::support::{assert_near, column, json, run};
use retrylab::Command::{Replay, Schedule};

/// A preset with further keys, and each retry's wait or range of waits in seconds; `...` if more
/// follow.
const WAITS: &[(&str, &str)] = &[
    // tenacity 9.2.1, run.
    ("tenacity", "0 0 0 0 0 0 0 0 0 0 ..."),
    ("tenacity-exponential", "1 2 4 8 16 32 64 128 256 512 ..."),
    (
        "tenacity-random-exponential",
        "0-1 0-2 0-4 0-8 0-16 0-32 0-64 0-128 0-256 0-512 ...",
    ),
    (
        "tenacity-exponential-jitter",
        "1-2 2-3 4-5 8-9 16-17 32-33 64-65 128-129 256-257 512-513 ...",
    ),
    (
        "tenacity-exponential min_delay=4 max_delay=10 attempts=7",
        "4 4 4 8 10 10",
    ),
    (
        "tenacity-random-exponential min_delay=1 max_delay=60 attempts=9",
        "1 1-2 1-4 1-8 1-16 1-32 1-60 1-60",
    ),
    (
        "tenacity-exponential-jitter max_delay=8.5 attempts=7",
        "1-2 2-3 4-5 8-8.5 8.5 8.5",
    ),
    ("tenacity-exponential deadline=10", "1 2 4 8"),
    (
        "tenacity-exponential deadline=10 deadline_rule=before-wait",
        "1 2 4",
    ),
    // urllib3 2.8.1, run.
    ("urllib3", "0 0 0 0 0 0 0 0 0 0"),
    ("urllib3 attempts=6 base_delay=0.5", "0 1 2 4 8"),
    (
        "urllib3 attempts=9 base_delay=1 max_delay=16.5 jitter_add=1",
        "0 2-3 4-5 8-9 16-16.5 16.5 16.5 16.5",
    ),
    // botocore 1.45.11 and 1.35.99, run.
    ("botocore", "0-0.05 0-0.1"),
    ("botocore-throttling", "0-1 0-2"),
    ("botocore-dynamodb", "0-0.025 0-0.05 0-0.1"),
    (
        "botocore attempts=11",
        "0-0.05 0-0.1 0-0.2 0-0.4 0-0.8 0-1.6 0-3.2 0-6.4 0-12.8 0-20",
    ),
    (
        "botocore-throttling attempts=11",
        "0-1 0-2 0-4 0-8 0-16 0-20 0-20 0-20 0-20 0-20",
    ),
    ("botocore-legacy", "0-1 0-2 0-4 0-8"),
    ("botocore-standard-1.35", "0-1 0-2"),
    (
        "botocore-standard-1.35 attempts=11",
        "0-1 0-2 0-4 0-8 0-16 0-20 0-20 0-20 0-20 0-20",
    ),
    // openai-python 3.77.0, run.
    ("openai", "0.375-0.5 0.75-1"),
    (
        "openai attempts=9",
        "0.375-0.5 0.75-1 1.5-2 3-4 6-8 6-8 6-8 6-8",
    ),
    // anthropic-python 2.25.0, run.
    ("anthropic", "0.375-0.5 0.75-1"),
    (
        "anthropic attempts=9",
        "0.375-0.5 0.75-1 1.5-2 3-4 6-8 6-8 6-8 6-8",
    ),
    // gRFC A6.
    ("grpc", "0.08-0.12 0.16-0.24 0.32-0.48"),
    (
        "grpc attempts=9 base_delay=0.25",
        "0.2-0.3 0.4-0.6 0.8-1.2 0.8-1.2",
    ),
    // Envoy's router source.
    ("envoy", "0-0.025"),
    (
        "envoy attempts=7",
        "0-0.025 0-0.05 0-0.1 0-0.2 0-0.25 0-0.25",
    ),
    (
        "envoy attempts=6 base_delay=0.1 max_delay=0.5",
        "0-0.1 0-0.2 0-0.4 0-0.5 0-0.5",
    ),
    // Temporal server 1.31.0's source.
    ("temporal", "1 2 4 8 16 32 64 100 100 100 ..."),
    (
        "temporal base_delay=2 factor=3 max_delay=60 attempts=6",
        "2 6 18 54 60",
    ),
    // backon 1.7.1, run.
    ("backon", "1 2 4"),
    (
        "backon jitter=100%-200% attempts=9",
        "1-2 2-4 4-8 8-16 16-32 32-64 60-120 60-120",
    ),
    (
        "backon base_delay=100ms attempts=unlimited deadline=10",
        "0.1 0.2 0.4 0.8 1.6 3.2",
    ),
    // cenkalti/backoff 5.0.3, run.
    (
        "cenkalti",
        "0.25-0.75 0.375-1.125 0.562-1.687 0.844-2.531 1.266-3.797 1.898-5.695 2.848-8.543 \
         4.271-12.814 6.407-19.222 9.611-28.832 ...",
    ),
    (
        "cenkalti base_delay=1 factor=2 max_delay=10 attempts=7",
        "0.5-1.5 1-3 2-6 4-12 5-15 5-15",
    ),
    // resilience4j 2.4.0's IntervalFunction, run.
    ("resilience4j", "0.5 0.5"),
    (
        "resilience4j attempts=8 backoff=exponential base_delay=1 factor=2 jitter=50% max_delay=10",
        "0.5-1.5 1-3 2-6 4-10 8-10 10 10",
    ),
    // Polly 8.7.0's source.
    ("polly", "2 2 2"),
    ("polly jitter=25%", "1.5-2.5 1.5-2.5 1.5-2.5"),
    (
        "polly backoff=exponential base_delay=1 max_delay=10 attempts=7",
        "1 2 4 8 10 10",
    ),
    // p-retry 9.0.0, run.
    ("p-retry", "1 2 4 8 16 32 64 128 256 512"),
    (
        "p-retry attempts=7 max_delay=10 jitter=100%-200%",
        "1-2 2-4 4-8 8-10 10 10",
    ),
    ("p-retry deadline=10", "1 2 4 3"),
    // The kubelet's source.
    ("kubernetes", "0 10 20 40 80 160 300 300 300 300 ..."),
    ("kubernetes-reduced", "0 1 2 4 8 16 32 60 60 60 ..."),
    (
        "kubernetes max_delay=30",
        "0 10 20 30 30 30 30 30 30 30 ...",
    ),
];

#[track_caller]
fn assert_waits(keys: &str, waits: &str, tolerance: f64) {
    let findings = run(Schedule, &format!("preset={keys}"));
    let ranges: Vec<_> = waits.trim_end_matches(" ...").split(' ').collect();

    let attempts = figure(&findings, "attempts_max");
    let listed = (ranges.len() + 1) as f64;
    if waits.ends_with("...") {
        assert!(attempts > listed, "{keys}: only {attempts} attempts");
    } else {
        assert_eq!(attempts, listed, "{keys}");
    }

    let least = column(&findings, "wait_min_s");
    let greatest = column(&findings, "wait_max_s");
    for (row, range) in (1..).zip(ranges) {
        let (low, high) = range.split_once('-').unwrap_or((range, range));
        assert_near(least[row], low.parse().unwrap(), tolerance);
        assert_near(greatest[row], high.parse().unwrap(), tolerance);
    }
}

fn is_retried(preset: &str, status: u16) -> bool {
    let findings = run(Replay, &format!("preset={preset} statuses={status},200"));
    !findings.summary["delays_s"].as_array().unwrap().is_empty()
}

#[test]
fn presets_wait_as_their_libraries_do_to_a_millisecond() {
    for (keys, waits) in WAITS {
        assert_waits(keys, waits, 1e-3);
    }
}

#[test]
fn presets_retry_the_statuses_that_their_libraries_do() {
    const TRIED: [u16; 8] = [400, 408, 409, 429, 500, 501, 503, 509];
    let families: [(&str, &[u16]); 8] = [
        ("urllib3", &[]),
        ("grpc", &[503]),
        ("envoy", &[500, 501, 503, 509]),
        ("botocore-legacy", &[429, 500, 503, 509]),
        ("botocore-standard-1.35", &[500, 503]),
        (
            "botocore botocore-throttling botocore-dynamodb",
            &[429, 500, 503],
        ),
        (
            "openai openai-legacy anthropic anthropic-legacy",
            &[408, 409, 429, 500, 501, 503, 509],
        ),
        (
            "tenacity temporal backon cenkalti resilience4j polly p-retry kubernetes",
            &TRIED,
        ),
    ];

    for (presets, expected) in families {
        for preset in presets.split(' ') {
            let mut retried = TRIED.to_vec();
            retried.retain(|status| is_retried(preset, *status));
            assert_eq!(retried, expected, "{preset}");
        }
    }
}

#[test]
fn resilience4j_falls_behind_only_by_its_rounding() {
    // It cuts each wait to whole milliseconds before it multiplies.
    assert_waits(
        "resilience4j attempts=8 backoff=exponential",
        "0.5 0.75 1.125 1.687 2.53 3.795 5.692",
        4e-3,
    );
}

#[test]
fn a_cap_that_is_a_multiple_follows_the_base() {
    assert_waits(
        "envoy attempts=6 base_delay=0.1",
        "0-0.1 0-0.2 0-0.4 0-0.8 0-1",
        0.0,
    );
}

#[test]
fn grpc_names_its_limit() {
    assert!(
        json("schedule --preset grpc --attempts 9")["notes"]
            .to_string()
            .contains("limit is 5")
    );
}
