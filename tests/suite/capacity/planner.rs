//! A target without workers.

use super::theory::erlang_b;
use super::{FRAGILE, capacity, figure};
use crate::support::column;

#[test]
fn without_retries_the_answer_is_erlangs() {
    let findings = capacity("rate=8 latency=1 queue=0 attempts=1 target=99.3% duration=1h runs=10");
    let fewest = (1..).find(|&workers| erlang_b(8.0, workers) <= 0.007).map(f64::from).unwrap();
    assert_eq!(
        ["workers_needed", "workers_no_retry", "headroom"].map(|name| figure(&findings, name)),
        [fewest, fewest, 0.0]
    );
    assert_eq!(findings.summary["workers_needed"], 16);
}

#[test]
fn the_answer_is_enough_and_one_fewer_is_not() {
    for (keys, target, judged) in
        [("", 0.999, "success_after_rate"), ("tiers=2", 0.99, "success_after_rate"), ("", 0.85, "success_rate")]
    {
        let plan = capacity(&format!("{FRAGILE} workers=unlimited target={target} {keys}"));
        let workers = figure(&plan, "workers_needed");
        let tried = capacity(&format!("{FRAGILE} workers={},{workers} {keys}", workers - 1.0));
        let (success, recovered) = (column(&tried, judged), column(&tried, "recovery_rate"));
        assert_eq!([0, 1].map(|row| success[row] >= target && recovered[row] == 1.0), [false, true], "{keys} {target}");
        assert_eq!(success[1], figure(&plan, judged));
        assert!(figure(&plan, "headroom") > 0.5);
    }
}

#[test]
fn patient_clients_do_not_excuse_a_queue_that_grows_for_ever() {
    // Failures make 1.11 calls a request.
    assert_eq!(figure(&capacity("rate=50 latency=1 failure_rate=10% target=99% runs=4"), "workers_needed"), 56.0);
}

#[test]
fn a_server_that_slows_down_can_be_planned_for_although_unlimited_workers_collapse() {
    let keys = "rate=40 latency=1 slowdown=10ms timeout=3 base_delay=0 queue=10 duration=80s spike_at=20s spike_length=10s runs=4";
    assert_eq!(figure(&capacity(keys), "collapse_rate"), 1.0);
    assert!((60.0..150.0).contains(&figure(&capacity(&format!("{keys} target=90%")), "workers_needed")));
}

#[test]
fn a_target_that_no_workers_can_reach_is_said_to_be_so() {
    let findings = capacity("rate=20 latency=0.1 failure_rate=40% target=99% runs=4");
    assert!(figure(&findings, "workers_needed").is_nan());
    assert!(findings.headline.starts_with("No number of workers reaches 99%"), "{}", findings.headline);
}

#[test]
fn with_workers_the_target_is_only_checked() {
    let findings = capacity("rate=8 latency=1 queue=0 attempts=1 target=99% workers=10,20 runs=4");
    let meets = findings.table.column("meets_target").unwrap();
    assert_eq!([meets.show(0), meets.show(1)], ["false", "true"]);
}
