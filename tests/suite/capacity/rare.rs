//! Trouble that few runs would meet by chance.

use super::{capacity, figure};
use crate::support::assert_near;

/// Of 40 seeds, those whose interval holds the truth.
fn intervals_that_hold(keys: &str, truth: f64) -> usize {
    let holds = |seed: &u32| {
        let findings = capacity(&format!("{keys} seed={seed}"));
        (figure(&findings, "success_low")..=figure(&findings, "success_high")).contains(&truth)
    };
    (0..40).filter(holds).count()
}

#[test]
fn intervals_hold_the_long_run_truth() {
    let single = "rate=5 attempts=1 runs=20";
    for (keys, failure) in [
        (
            "rate=5 runs=20 busy_hours=09:00-10:00 busy_failure_rate=50%".into(),
            0.125 / 24.0,
        ),
        (
            format!("{single} failure_rate=50% busy_hours=00:00-23:30 busy_failure_rate=0"),
            0.5 / 48.0,
        ),
        (
            format!("{single} outage_share=0.1% outage_length=30m"),
            0.001,
        ),
        (
            format!("{single} outage_share=0.01% outage_length=10s"),
            0.0001,
        ),
        (
            format!("{single} outage_share=1% outage_length=20s outage_length_p99=200s runs=10"),
            0.01,
        ),
        (
            format!("{single} outage_share=0.1% outage_length=2m outage_length_p99=20m"),
            0.001,
        ),
        (
            format!(
                "{single} outage_share=0.1% outage_length=1h busy_hours=23:00-01:00 busy_failure_rate=1%"
            ),
            0.001 + 0.999 * 0.01 / 12.0,
        ),
    ] {
        // With 95% intervals, under 35 of 40 has a chance of 1.4%.
        let held = intervals_that_hold(&keys, 1.0 - failure);
        assert!(held >= 35, "{keys}: {held}");
    }
}

#[test]
fn one_services_long_busy_hours_do_not_hide_anothers_short_ones() {
    let text = "services.a = { busy_hours = '08:00-20:00', busy_failure_rate = 0 }
        services.b = { busy_hours = '03:00-03:30', busy_failure_rate = 0.9 }
        call = [{ to = 'a' }, { from = 'a', to = 'b' }]
        policy.attempts = 1
        fleet.rate = 5
        run.runs = 20";
    let holds = |seed: &u32| {
        let findings = super::from_toml(&format!("{text}\nrun.seed = {seed}"));
        (figure(&findings, "success_low")..=figure(&findings, "success_high"))
            .contains(&(1.0 - 0.9 / 48.0))
    };
    assert!((0..40).filter(holds).count() >= 35);
}

#[test]
fn a_recorded_outage_is_met_too() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("incidents.csv");
    let rows = "start,end\n2025-01-01T00:00:00Z,2025-01-01T01:00:00Z\n2025-03-01T00:00:00Z,2025-03-01T01:00:00Z\n";
    std::fs::write(&file, rows).unwrap();

    let keys = format!("attempts=1 history={}", file.display());
    let truth = figure(
        &crate::support::run(retrylab::Command::Sweep, &keys),
        "success_exact",
    );
    assert!(intervals_that_hold(&format!("{keys} rate=5 runs=20"), truth) >= 35);
}

#[test]
fn no_workers_beat_an_outage_that_no_run_would_meet() {
    for runs in [1, 100] {
        let keys = format!(
            "rate=20 latency=0.1 outage_share=0.1% outage_length=30m target=99.99% runs={runs}"
        );
        let findings = capacity(&keys);
        assert!(figure(&findings, "workers_needed").is_nan());
        assert!(figure(&findings, "success_low") < 0.999);
    }
}

#[test]
fn times_and_calls_are_weighted_as_successes_are() {
    let findings = capacity("rate=20 latency=0.1 outage_share=0.5% outage_length=1d runs=20");
    assert_near(figure(&findings, "mean_calls"), 1.0 + 2.0 * 0.005, 0.0005);
    assert_eq!(
        ["time_p99_s", "time_p999_s"].map(|name| figure(&findings, name)),
        [0.1, 3.3]
    );
}
