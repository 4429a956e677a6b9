//! A target without workers.

use super::theory::erlang_b;
use super::{FRAGILE, capacity, figure};
use crate::support::column;
use retrylab::Findings;

fn meets(findings: &Findings) -> Vec<String> {
    (0..findings.table.len())
        .map(|row| findings.table.column("meets_target").unwrap().show(row))
        .collect()
}

#[test]
fn without_retries_the_answer_is_erlangs() {
    let findings = capacity("rate=8 latency=1 queue=0 attempts=1 target=99.3% duration=1h runs=10");
    let fewest = (1..)
        .find(|&workers| erlang_b(8.0, workers) <= 0.007)
        .map(f64::from)
        .unwrap();
    assert_eq!(
        ["workers_needed", "workers_no_retry", "headroom"].map(|name| figure(&findings, name)),
        [fewest, fewest, 0.0]
    );
    assert_eq!(findings.summary["workers_needed"], 16);
}

#[test]
fn the_answer_is_enough_and_one_fewer_is_not() {
    for (keys, target, judged) in [
        ("", 0.999, "success_after_rate"),
        ("tiers=2", 0.99, "success_after_rate"),
        ("", 0.85, "success_rate"),
    ] {
        let plan = capacity(&format!(
            "{FRAGILE} workers=unlimited target={target} {keys}"
        ));
        let workers = figure(&plan, "workers_needed");
        let tried = capacity(&format!(
            "{FRAGILE} workers={},{workers} target={target} {keys}",
            workers - 1.0
        ));
        let [success, recovered, backlog] =
            [judged, "recovery_rate", "backlog_rate"].map(|name| column(&tried, name));
        let is_enough =
            |row: usize| success[row] >= target && recovered[row] == 1.0 && backlog[row] == 0.0;
        assert_eq!([0, 1].map(is_enough), [false, true], "{keys} {target}");
        assert_eq!(meets(&tried), ["false", "true"], "{keys} {target}");
        assert_eq!(
            tried.headline.contains("success after the incident"),
            judged == "success_after_rate"
        );
        assert_eq!(success[1], figure(&plan, judged));
        assert!(figure(&plan, "headroom") > 0.5);
    }
}

#[test]
fn patient_clients_do_not_excuse_a_queue_that_grows_for_ever() {
    // Failures make 1.11 calls a request.
    assert_eq!(
        figure(
            &capacity("rate=50 latency=1 failure_rate=10% target=99% runs=4"),
            "workers_needed"
        ),
        56.0
    );
    assert_eq!(
        meets(&capacity(
            "rate=50 latency=1 failure_rate=10% target=99% runs=4 workers=55,56"
        )),
        ["false", "true"]
    );
}

#[test]
fn a_server_that_slows_down_can_be_planned_for_although_unlimited_workers_collapse() {
    let keys = "rate=40 latency=1 slowdown=10ms timeout=3 base_delay=0 queue=10 duration=80s \
        spike_at=20s spike_length=10s runs=4";
    assert_eq!(figure(&capacity(keys), "collapse_rate"), 1.0);
    assert!((60.0..150.0).contains(&figure(
        &capacity(&format!("{keys} target=90%")),
        "workers_needed"
    )));
}

#[test]
fn a_target_that_no_workers_can_reach_is_said_to_be_so() {
    let findings = capacity("rate=20 latency=0.1 failure_rate=40% target=99% runs=4");
    assert!(figure(&findings, "workers_needed").is_nan());
    assert!(
        findings
            .headline
            .starts_with("No number of workers reaches 99%"),
        "{}",
        findings.headline
    );
}

#[test]
fn with_workers_the_target_is_only_checked() {
    let findings = capacity("rate=8 latency=1 queue=0 attempts=1 target=99% workers=10,20 runs=4");
    assert_eq!(meets(&findings), ["false", "true"]);
}

#[test]
fn noise_does_not_make_a_target_impossible() {
    // The exact success rate is 98.11%.
    let keys =
        "failure_rate=1% outage_share=2% outage_length=60s latency=0.2 rate=10 target=98% seed=9";
    let findings = capacity(keys);
    assert!(figure(&findings, "success_rate") < 0.98);
    assert!(
        findings.headline.starts_with("Cannot tell") && findings.headline.contains("use about"),
        "{}",
        findings.headline
    );
    let grid = capacity(&format!("{keys} failure_rate=1%,50%")).headline;
    assert!(
        grid.ends_with("In 1 row no number is enough. In 1 row the runs are too few to tell."),
        "{grid}"
    );
    assert!(capacity(&format!("{keys} workers=50")).remarks[0].contains("cannot tell"));
}

#[test]
fn a_plan_works_off_the_incidents_backlog() {
    let keys = "rate=20 latency=1 target=99% runs=20 incident_at=1m incident_length=1m";
    let plan = capacity(keys);
    // The outage leaves about 1,000 calls of extra work, and each spare worker does 180 of them in
    // the time left.
    assert!(
        (25.0..30.0).contains(&figure(&plan, "workers_needed")),
        "{}",
        plan.headline
    );
    assert!(
        plan.remarks
            .iter()
            .all(|remark| !remark.contains("backlog"))
    );
    let short = capacity(&format!("{keys} workers=21"));
    assert!(figure(&short, "recovery_s") < 5.0 && figure(&short, "final_queue") > 700.0);
    assert!(
        short.headline.ends_with("missed (backlog)."),
        "{}",
        short.headline
    );
    assert!(
        short
            .remarks
            .iter()
            .any(|remark| remark.contains("backlog") && remark.contains("set a timeout"))
    );
    assert!(
        capacity("rate=20 latency=1 workers=19 runs=2")
            .remarks
            .iter()
            .any(|remark| remark.contains("backlog"))
    );
}

#[test]
fn a_grids_headline_says_where_the_target_is_met() {
    let headline = |keys| {
        capacity(&format!(
            "{FRAGILE} workers=unlimited target=99% runs=2 {keys}"
        ))
        .headline
    };
    assert!(headline("retry_budget=none,10%").ends_with("99% success after the incident."));
    assert!(
        headline("incident_length=0,20s")
            .ends_with("99% success (in 1 row, only after the incident).")
    );
}
