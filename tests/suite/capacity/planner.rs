//! A target without workers.

use super::theory::erlang_b;
use super::{FRAGILE, figure};
use crate::support::{assert_near, column};
use retrylab::Findings;

/// At the very edge, unless the keys say otherwise.
fn capacity(keys: &str) -> Findings {
    super::capacity(&format!("spare_rate=0 {keys}"))
}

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
        "failure_rate=1% outage_share=2% outage_length=60s latency=0.2 rate=10 target=98% seed=4";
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
    assert!(headline("retry_budget=none,10%").contains("99% success after the incident."));
    assert!(
        headline("incident_length=0,20s")
            .contains("99% success (in 1 row, only after the incident).")
    );
}

#[test]
fn a_plan_never_sits_at_full_utilisation() {
    for more in ["", "queue=1M", "drop_abandoned=true timeout=1m"] {
        let findings = capacity(&format!(
            "rate=2000 latency=0.1 target=99.9% duration=30s runs=2 {more}"
        ));
        assert_eq!(figure(&findings, "workers_needed"), 201.0, "{more}");
    }
}

#[test]
fn by_default_a_plan_holds_with_a_tenth_more_traffic_and_says_how_much_more() {
    let keys = format!("{FRAGILE} target=99%");
    let plan = super::capacity(&format!("{keys} workers=unlimited"));
    let [workers, margin] = ["workers_needed", "rate_margin"].map(|name| figure(&plan, name));
    assert!(margin >= 0.1 && plan.headline.contains("more traffic"));

    let rates = [44.0, 40.0 * (1.0 + margin), 40.0 * (1.1 + margin)].map(|rate| rate.to_string());
    let tried = |rate: &String| {
        meets(&capacity(&format!("{keys} workers={workers} rate={rate}"))).remove(0)
    };
    assert_eq!(rates.each_ref().map(tried), ["true", "true", "false"]);

    let checked = super::capacity(&format!("{keys} workers={},{workers}", workers - 1.0));
    assert_eq!(
        checked.table.column("missed_for").unwrap().show(0),
        "no spare rate"
    );
    let margins = column(&checked, "rate_margin");
    assert!(margins[0] < 0.1 && margins[1] >= 0.1, "{margins:?}");
}

#[test]
fn the_margin_of_a_loss_system_is_erlangs() {
    let findings =
        capacity("rate=8 latency=1 queue=0 attempts=1 target=99% workers=20 duration=1h runs=10");
    let most = (800..)
        .map(|load| f64::from(load) / 100.0)
        .find(|&load| erlang_b(load, 20) > 0.01);
    // A step is 1% of the rate, and the runs place the edge to about half of that.
    assert_near(
        8.0 * (1.0 + figure(&findings, "rate_margin")),
        most.unwrap(),
        0.3,
    );
}

#[test]
fn plans_come_in_whole_replicas_and_carry_a_lost_zone() {
    let zone = "incident_at=20s incident_length=40s incident_workers_lost=50% duration=2m";
    let keys = format!("rate=80 latency=0.1 queue=0 attempts=1 target=99.5% runs=10 {zone}");
    let findings = capacity(&format!("{keys} workers_per_replica=1,12"));

    // A third of the requests meet half of the workers, and nearly none of the others is lost.
    let half = (1..)
        .find(|&workers| erlang_b(8.0, workers) <= 0.015)
        .unwrap();
    assert_eq!(
        column(&findings, "workers_needed"),
        [f64::from(2 * half), 36.0]
    );
    assert_eq!(column(&findings, "replicas_needed")[1], 3.0);
}

#[test]
fn each_defence_is_planned_as_its_own_flag_would_plan_it() {
    let keys = format!("{FRAGILE} workers=unlimited target=99.9%");
    let plan = capacity(&keys);
    let table = &plan.extra_tables[0];
    let needs = |name: &str| {
        let names = table.column("defence").unwrap();
        let row = (0..table.len()).find(|&row| names.show(row) == name);
        table.number("workers_needed", row.unwrap())
    };

    let listed = capacity(&format!("{keys} retry_budget=none,10%"));
    let own = column(&listed, "workers_needed");
    assert_eq!(
        [needs("no defence"), needs("retry budget 10%")],
        [Some(own[0]), Some(own[1])]
    );
    assert_eq!(needs("breaker at 50%"), None);
    assert!(plan.remarks[0].starts_with("The fewest workers are"));
    assert!(listed.remarks[0].starts_with("The best plan is with retry budget 10%"));
}

#[test]
fn a_large_plan_comes_from_models_and_is_near_erlangs() {
    let findings = capacity("rate=12000 latency=0.1 queue=0 attempts=1 target=99.9% runs=2");
    let fewest = (1200..)
        .find(|&workers| erlang_b(1200.0, workers) <= 0.001)
        .unwrap();
    let excess = figure(&findings, "workers_needed") / f64::from(fewest) - 1.0;
    assert!((0.0..0.05).contains(&excess), "{excess}");
    assert!(
        findings
            .notes
            .iter()
            .any(|note| note.contains("smaller models"))
    );
}

#[test]
fn a_plan_does_not_live_off_a_limits_first_tokens() {
    let keys = "rate=50 latency=100ms rate_limit=3100/m target=99.9% runs=4";
    // The limit is 51.67 a second.
    assert_near(figure(&capacity(keys), "rate_margin"), 0.029, 0.006);

    let with_spare = super::capacity(keys);
    assert!(figure(&with_spare, "workers_needed").is_nan());
    assert!(
        with_spare
            .headline
            .contains("over the rate limit of 3100/m"),
        "{}",
        with_spare.headline
    );
}

#[test]
fn asking_for_less_spare_traffic_is_not_called_the_best_plan() {
    let findings = capacity(&format!(
        "{FRAGILE} workers=unlimited target=99% spare_rate=0,50%"
    ));
    assert!(
        findings
            .remarks
            .iter()
            .all(|remark| !remark.contains("best plan")),
        "{:?}",
        findings.remarks
    );
}
