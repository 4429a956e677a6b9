//! Sentences and cells claim no more than the runs show.

use super::{FRAGILE, capacity};
use crate::support::{run, stdout};
use retrylab::Command::Contention;

#[test]
fn no_measured_rate_is_shown_as_all_or_nothing() {
    for flags in [
        "--failure-rate 5% --runs 2",
        "--failure-rate 5% --runs 1",
        "--failure-rate 99.99% --runs 2",
        "--failure-rate 99.99% --runs 1",
        "--failure-rate 1% --runs 2 --timeout 0.1,1",
        "--failure-rate 1% --runs 2 --timeout 0.1",
        "--failure-rate 1% --runs 2 --incident-at 10s --incident-length 20s --target 99%",
    ] {
        let shown = stdout(&format!(
            "capacity --rate 1 --latency 0.2 --workers 5 --duration 1m {flags}"
        ));
        let without_intervals = shown.replace("to 100%", "").replace(" 0% to", "");
        assert!(
            !without_intervals
                .split_whitespace()
                .any(|word| ["0%", "100%"].contains(&word)),
            "{shown}"
        );
    }
    assert!(
        capacity(FRAGILE).charts[0]
            .title
            .ends_with("a collapse in all 6 runs")
    );
}

#[test]
fn the_noise_of_a_peak_is_not_put_down_to_the_tiers() {
    let remarks = capacity("rate=8 failure_rate=1 tiers=3 runs=3").remarks;
    assert!(remarks[0].contains("to 27 calls a request"), "{remarks:?}");
}

#[test]
fn a_chart_of_some_rows_does_not_speak_for_all() {
    let title = |keys| {
        capacity(&format!("rate=1 failure_rate=1 runs=2 {keys}"))
            .charts
            .remove(0)
            .title
    };
    assert!(title("attempts=1..7").starts_with("At worst"));
    assert!(title("attempts=1..8").starts_with("In the rows shown"));
}

#[test]
fn one_is_singular() {
    for findings in [
        run(Contention, "clients=1"),
        run(Contention, "clients=1 jitter=none,full"),
        capacity("rate=0.01 runs=1"),
        capacity("rate=1 attempts=1 failure_rate=0,0.5 runs=2"),
        capacity("rate=1 latency=1ms target=90% attempts=1,2 runs=2"),
    ] {
        for text in findings
            .charts
            .iter()
            .map(|chart| &chart.title)
            .chain([&findings.headline])
        {
            assert!(
                !text.contains(" 1 calls") && !text.contains(" 1 workers"),
                "{text}"
            );
        }
    }
}
