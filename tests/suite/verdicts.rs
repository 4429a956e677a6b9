//! `recommend` finds the policy that exists, and judges the one that will run.

use crate::support::{assert_near, assert_refused, column, first_cell, run};
use retrylab::Command::{Recommend, Sweep};
use retrylab::rows::{PolicyRole, RecommendRow};

const PAY: &str = "failure_rate=0.5% latency=0.18 latency_p99=2.5 outage_length=45 \
    outage_every=3.5d target=99.95% deadline=3";

#[test]
fn outage_every_stands_for_a_share() {
    let failure = |keys| {
        let keys = format!("outage_length=20 attempts=4 trials=1 {keys}");
        first_cell(&run(Sweep, &keys), "failure_exact")
    };
    assert_eq!(failure("outage_every=1000"), failure("outage_share=2%"));

    let flags = "sweep --outage-length 20 --outage-every";
    assert_refused(
        &format!("{flags} 20"),
        &["outage_every", "above outage_length"],
    );
    assert_refused(&format!("{flags} 1h --outage-share 1%"), &["remove one"]);
}

#[test]
fn a_timeout_is_chosen_where_no_policy_does_without() {
    let findings = run(Recommend, PAY);
    assert_eq!(findings.summary["verdict"], "meets");
    let timeout = findings.summary["policy"]["timeout"].as_f64().unwrap();
    assert!((0.5..=1.2).contains(&timeout), "{timeout}");
    assert!(first_cell(&findings, "duplicate_rate") > 0.03);

    // A longer timeout misses the target, and so is not advised.
    let remarks = findings.remarks.concat();
    assert!(remarks.contains("applied twice") && !remarks.contains("Raise it"));
}

#[test]
fn advice_on_a_timeout_tells_the_limit_that_it_breaks_and_who_must_set_it() {
    let keys = "failure_rate=1% latency=0.2 latency_p99=5 max_p99=3 target=99.9% export=tenacity";
    let remarks = run(Recommend, keys).remarks.concat();
    assert!(remarks.contains("where max_p99 is 3s"), "{remarks}");
    assert!(remarks.contains("tenacity does not time calls out"));
}

#[test]
fn no_timeout_is_chosen_that_is_needless_or_not_the_search_s_to_choose() {
    for (keys, verdict) in [
        ("target=99%", "meets"),
        ("timeout=none", "infeasible"),
        ("preset=grpc", "infeasible"),
        ("export=grpc", "infeasible"),
        (
            "attempts=4 base_delay=0.01 max_delay=1 jitter=full",
            "infeasible",
        ),
    ] {
        let findings = run(Recommend, &format!("{PAY} {keys}"));
        assert_eq!(findings.summary["verdict"], verdict, "{keys}");
        assert!(column(&findings, "timeout_s")[0].is_nan(), "{keys}");
    }
}

#[test]
fn delays_scale_with_the_deadline() {
    for keys in [
        "outage_length=2h deadline=3d",
        "outage_length=2ms deadline=72ms",
    ] {
        let keys = format!("failure_rate=1% outage_share=1% target=99.99% {keys}");
        let findings = run(Recommend, &keys);
        assert_eq!(findings.summary["verdict"], "meets", "{keys}");
        assert!(findings.summary["policy"]["attempts"].as_u64().unwrap() <= 15);
    }
}

#[test]
fn a_timeout_that_the_library_lacks_is_not_judged() {
    let keys = "failure_rate=20% hang_share=1 latency=0.1 timeout=1 deadline=30 target=99%";
    let grpc = run(Recommend, &format!("{keys} export=grpc"));
    assert_eq!(grpc.summary["verdict"], "infeasible");
    assert_eq!(grpc.summary["binding"], "export");
    assert_near(first_cell(&grpc, "success_exact"), 0.8, 1e-12);

    let envoy = run(Recommend, &format!("{keys} export=envoy"));
    assert_eq!(envoy.summary["verdict"], "meets");

    let answered = run(Recommend, &format!("{keys} export=grpc hang_share=0"));
    assert!(answered.summary["policy"].get("timeout").is_none());

    let endless = "recommend --failure-rate 20% --hang-share 1 --timeout 1 --target 99%";
    assert_refused(&format!("{endless} --export grpc"), &["grpc", "never end"]);
}

#[test]
fn only_the_attempts_that_stand_in_for_a_deadline_are_judged() {
    // resilience4j has no deadline, and four attempts start within 12 s after the longest waits.
    let keys = "failure_rate=50% attempts=8 base_delay=1 max_delay=60 deadline=12 target=94% \
        export=resilience4j";
    let findings = run(Recommend, keys);
    assert_eq!(findings.summary["verdict"], "infeasible");
    assert_eq!(findings.summary["binding"], "export");
    assert_near(first_cell(&findings, "failure_theory"), 0.0625, 1e-12);
}

#[test]
fn runners_up_meet_the_goal_and_say_why_they_lost() {
    let keys = "failure_rate=1% outage_share=2% outage_length=20 outage_length_p99=100 \
        deadline=2m target=99.8%";
    let findings = run(Recommend, keys);
    let attempts = column(&findings, "attempts");
    let rows = findings.rows::<RecommendRow>().unwrap();

    let mut runners_up = 0;
    for (row, own) in rows.iter().zip(&attempts) {
        if row.role == PolicyRole::RunnerUp {
            let on_attempts = row.lost_on.unwrap() == retrylab::rows::LostOn::Attempts;
            assert!(row.meets && on_attempts == (*own > attempts[0]));
            runners_up += 1;
        }
    }
    assert!(runners_up > 0);
}

#[test]
fn the_margin_ends_at_the_first_outage_length_that_misses() {
    // It misses at 600, and meets the goal again at a day.
    let keys = "failure_rate=1% outage_share=2% outage_length=120 steps=2000 step_time=5 \
        attempts=1 kicks=10 target=95%";
    let margin = run(Recommend, keys).summary["margin_outage_length_s"].as_f64();
    assert!((120.0..600.0).contains(&margin.unwrap()));
}
