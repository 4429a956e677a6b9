//! `batch`, against cases that can be worked by hand.

use crate::support::{assert_near, assert_refused, column, first_cell, run};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use retrylab::Command::Batch;

#[test]
fn a_window_that_is_spent_loses_the_rest() {
    let limit = "rate_limit=15/m rate_limit_rule=window";
    let job = "requests=100 concurrency=8 latency=2 attempts=3 cost_per_call=2";
    let findings = run(Batch, &format!("{limit} {job}"));

    // 15 succeed at once. The other 85 make three calls each, which are free.
    let figures = ["success_rate", "total_calls", "finish_s", "cost"];
    assert_eq!(
        figures.map(|name| first_cell(&findings, name)),
        [0.15, 270.0, 37.0, 30.0]
    );
}

#[test]
fn without_failures_the_workers_take_turns() {
    let findings = run(Batch, "requests=100 concurrency=1,8,100,500 latency=2");
    assert_eq!(column(&findings, "finish_s"), [200.0, 26.0, 2.0, 2.0]);
}

#[test]
fn independent_failures_follow_the_geometric_formulas() {
    let keys = "requests=1000 concurrency=10 latency=1 failure_rate=30% attempts=3 runs=100";
    let findings = run(Batch, keys);

    // Four standard errors of 100,000 requests; a request's calls have a variance of 0.418.
    let lost = 0.3_f64.powi(3);
    let error = (lost * (1.0 - lost) / 1e5).sqrt();
    assert_near(
        first_cell(&findings, "success_rate"),
        1.0 - lost,
        4.0 * error,
    );
    let error = 1000.0 * (0.418_f64 / 1e5).sqrt();
    assert_near(first_cell(&findings, "total_calls"), 1390.0, 4.0 * error);
}

#[test]
fn a_server_that_loses_workers_or_serves_the_newest_first_takes_a_batch_too() {
    let job = "requests=100 concurrency=10 latency=1 workers=4";
    let findings = run(Batch, &format!("{job} queue_order=fifo,lifo"));
    assert_near(column(&findings, "finish_s")[1], 25.0, 1e-6);

    // Two workers do 20 in the first ten seconds, and four the other 80.
    let findings = run(
        Batch,
        &format!("{job} incident_at=0 incident_length=10 incident_workers_lost=50%"),
    );
    assert_eq!(first_cell(&findings, "total_calls"), 100.0);
    assert_near(first_cell(&findings, "finish_s"), 30.0, 1e-6);
}

#[test]
fn the_tabled_path_agrees_with_the_general_one() {
    let job = "requests=2000 concurrency=30 rate_limit=10/s latency=1 latency_p99=4 timeout=3";
    for more in [
        "failure_rate=10% attempts=5 jitter=full",
        "failure_rate=30% failure_latency=0.2 retry_on=503 retry_on_timeout=false",
        "outage_share=20% outage_length=2 jitter=equal max_delay=1.5",
    ] {
        // A deadline that is never reached still rules the table out.
        let findings = run(Batch, &format!("{job} {more} deadline=none,1d runs=200"));
        let [low, high] = ["success_low", "success_high"].map(|name| column(&findings, name));
        assert!(low[0] < high[1] && low[1] < high[0], "{more}");

        // A run's figures vary by under 10%, so four standard errors of a difference are 4%.
        for name in ["total_calls", "finish_s"] {
            let both = column(&findings, name);
            assert_near(both[0] / both[1], 1.0, 0.04);
        }
    }
}

#[test]
fn the_headline_names_the_quickest_that_meets_the_target_and_the_floor() {
    let keys = "requests=3000 concurrency=5,10,40 latency=1 rate_limit=10/s attempts=2";
    let findings = run(Batch, keys);

    // 40 workers end sooner, but only by losing requests.
    let finish = column(&findings, "finish_s");
    assert!(finish[2] < finish[1]);
    assert_eq!(findings.summary["quickest_row"], 1);
    assert!(findings.headline.contains("is concurrency 10"));
    assert_eq!(findings.summary["floor_s"], 299.0);
}

#[test]
fn an_outage_that_no_run_meets_still_withholds_a_pass() {
    let job = "requests=10000 concurrency=100 latency=1";
    let findings = run(Batch, &format!("{job} outage_share=0.5% outage_length=1d"));
    assert!(first_cell(&findings, "success_low") <= 0.995);
    assert!(!findings.headline.contains("That meets"));
}

#[test]
fn no_run_gets_more_in_than_the_limit_admits() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    for _ in 0..100 {
        let [rate, burst, workers, attempts] =
            [30, 40, 60, 6].map(|most| rng.random_range(1..most));
        let keys = format!(
            "requests=300 runs=1 latency=0.3 latency_p99=1 jitter=full rate_limit={rate}/s \
             rate_burst={burst} concurrency={workers} attempts={attempts}"
        );
        let findings = run(Batch, &keys);
        let [calls, limited, lost, finish] = [
            "total_calls",
            "limited_calls",
            "failed_requests",
            "finish_s",
        ]
        .map(|name| first_cell(&findings, name));

        assert_eq!(calls - limited, 300.0 - lost, "{keys}");
        assert!(
            calls - limited <= f64::from(burst) + f64::from(rate) * finish,
            "{keys}"
        );
    }
}

#[test]
fn a_job_past_the_limits_is_refused() {
    assert_refused("batch --concurrency 4", &["requests"]);
    assert_refused(
        "batch --requests 10000000000 --runs 10000",
        &["requests or runs"],
    );
}

#[test]
fn a_setting_must_do_on_every_service_listed() {
    let findings = run(
        Batch,
        "requests=1000 latency=1 concurrency=10 failure_rate=1%,20% attempts=3,8",
    );
    assert!(findings.headline.contains("failure rate 20%, attempts 8"));

    // Neither a better service nor a smaller job is a setting to choose.
    let job = "latency=1 concurrency=10 attempts=3";
    let findings = run(Batch, &format!("{job} requests=1000 failure_rate=1%,20%"));
    assert!(findings.headline.contains("The safest is failure rate 20%"));
    let findings = run(Batch, &format!("{job} requests=1000,5000"));
    assert!(findings.headline.contains("is requests 5,000"));
}
