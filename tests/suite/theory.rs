//! Numerical theory, against Storm's values, formulas and plain simulation.

use crate::random::{self, SIGMAS};
use crate::support::{assert_near, assert_no_faults, column, first_cell, json, output, run};
use rayon::prelude::*;
use retrylab::Command::Sweep;
use retrylab::rows::{RequestRow, Success};

const OUTAGES: &str = "failure_rate=1% outage_share=2% outage_length=20 attempts=8 base_delay=0.5";

fn success(keys: &str) -> Success {
    let findings = run(Sweep, &format!("trials=1 {keys}"));
    findings.rows::<RequestRow>().unwrap()[0].success
}

/// Asserts that the truth lies within the stated error, and that within this share of the value.
#[track_caller]
fn assert_theory(keys: &str, truth: f64, share: f64) {
    let success = success(keys);
    let error = success.failure_theory_error.unwrap().0;
    assert_near(success.failure_theory.unwrap().0, truth, error);
    assert!(0.0 < error && error <= share * truth, "{keys}: ±{error}");
    assert_eq!(success.success_exact, None);
}

#[test]
fn it_gives_the_values_of_storm() {
    let closed = success(OUTAGES);
    assert_near(closed.failure_theory.unwrap().0, 9.200802030e-4, 1e-13);
    assert_eq!(closed.failure_theory, closed.failure_exact);
    assert_eq!(closed.failure_theory_error.unwrap().0, 0.0);

    let jittered = format!("{OUTAGES} jitter=full deadline=30");
    assert_theory(&jittered, 7.99251e-3, 5e-4);
    let rare = format!("{jittered} outage_share=0.001% outage_length=2");
    assert_theory(&rare, 2.2123e-8, 5e-4);
}

#[test]
fn a_short_call_counts_under_a_long_deadline() {
    let keys = "failure_rate=2% outage_share=1% outage_length=1h latency=0.4 latency_p99=4 \
        timeout=10 attempts=16 base_delay=5 max_delay=2h jitter=full deadline=6h";
    assert_theory(keys, 1.1925e-4, 5e-3);
}

/// The chance that so many uniform waits of up to a second sum to less than `limit`: Irwin–Hall.
fn sum_is_below(waits: i32, limit: f64) -> f64 {
    let factorial = |n: i32| (1..=n).map(f64::from).product::<f64>();
    let term = |k: i32| {
        (-1.0_f64).powi(k) * (limit - f64::from(k)).powi(waits)
            / (factorial(k) * factorial(waits - k))
    };
    (0..=waits.min(limit as i32)).map(term).sum()
}

#[test]
fn it_keeps_its_digits_down_to_twelve_nines() {
    for (rate, deadline) in [(0.4_f64, 1.3), (0.01, 2.5), (0.01, 3.0), (0.002, 3.7)] {
        // Attempt k + 1 succeeds if k calls failed and their waits fit.
        let late = |k: i32| rate.powi(k) * (1.0 - rate) * (1.0 - sum_is_below(k, deadline));
        let truth = rate.powi(12) + (deadline as i32 + 1..12).map(late).sum::<f64>();

        for rule in ["strict", "interrupt", "before-wait", "total-wait"] {
            let keys = format!(
                "failure_rate={rate} attempts=12 backoff=constant jitter=full \
                 deadline={deadline} deadline_rule={rule}"
            );
            let success = success(&keys);
            let error = success.failure_theory_error.unwrap().0;
            assert_near(success.failure_theory.unwrap().0, truth, error);
            assert!(error <= 5e-3 * truth.max(1e-12), "{keys}: ±{error}");
        }
    }

    // A call outlasts the deadline by seven standard deviations.
    let [p99, deadline] = [2.326_347_874_f64.exp(), 7.0_f64.exp()];
    let keys = format!("failure_rate=0 latency=1 latency_p99={p99} deadline={deadline}");
    assert_theory(&keys, 1.279_812_5e-12, 5e-3);
}

#[test]
fn the_last_attempt_of_a_lenient_rule_meets_the_service_as_it_then_is() {
    // Only an outage fails a call. It is still there after t with chance s + (1 − s)·exp(−λt).
    let (share, rate): (f64, f64) = (1e-6, 0.5);
    let length = 1.0 / (rate * (1.0 - share));
    let still = |kept: f64| share * (share + (1.0 - share) * kept);
    let keys = format!(
        "failure_rate=0 outage_share={share} outage_length={length} attempts=2 base_delay=20 \
         jitter=full deadline=4"
    );

    let over_all = (1.0 - (-rate * 20.0).exp()) / (rate * 20.0);
    let in_time = (1.0 - (-rate * 4.0).exp()) / (rate * 20.0);
    let cut_short = in_time + 0.8 * (-rate * 4.0).exp();
    for (rule, kept) in [("after-failure", over_all), ("truncate", cut_short)] {
        assert_theory(&format!("{keys} deadline_rule={rule}"), still(kept), 5e-3);
    }
}

#[test]
fn a_call_before_the_hint_has_passed_is_lost() {
    // Both waits are uniform up to 4 s. The hint of 1 s bars the second call with chance 1/4, and
    // then the third too with chance 1/32.
    let rate: f64 = 1e-5;
    let again = 0.25 + 0.75 * rate;
    let truth = rate * (1.0 / 32.0 + (0.25 - 1.0 / 32.0) * rate + 0.75 * rate * again);
    let keys = format!(
        "failure_rate={rate} retry_after=1 respect_retry_after=false attempts=3 base_delay=4 \
         backoff=constant jitter=full"
    );
    assert_theory(&keys, truth, 5e-3);
}

#[test]
fn it_reaches_scenarios_of_any_scale_and_agrees_with_their_simulation() {
    const TRIALS: f64 = 200_000.0;

    let all = random::of_any_scale(1, 500);
    let simulated = |keys: &String| (keys.clone(), success(&format!("{keys} trials={TRIALS}")));
    let rows: Vec<_> = all.par_iter().map(simulated).collect();

    let mut faults = Vec::new();
    let mut numerical = 0;
    for (keys, row) in &rows {
        let (Some(failure), Some(error)) = (row.failure_theory, row.failure_theory_error) else {
            continue;
        };
        numerical += usize::from(error.0 > 0.0);

        // The one more failure keeps the test fair where next to none are expected.
        let spread = ((failure.0 * (1.0 - failure.0) + 1.0 / TRIALS) / TRIALS).sqrt();
        let is_off = (1.0 - row.success_rate.0 - failure.0).abs() > SIGMAS * spread + error.0;
        if is_off || error.0 > 5e-3 * failure.0.max(1e-12) {
            faults.push(format!("{keys}: {row:?}"));
        }
    }

    assert_no_faults(&faults);
    let without = rows.iter().filter(|(_, row)| row.no_theory.is_some());
    assert!(without.count() <= all.len() / 20 && numerical > all.len() / 2);
}

#[test]
fn a_value_does_not_depend_on_the_other_rows() {
    let keys = format!("{OUTAGES} jitter=full deadline=30 latency=0.2 latency_p99=2 trials=1");
    let together = run(Sweep, &format!("{keys} attempts=30,3,12,2"));
    let apart = [30, 3, 12, 2].map(|attempts| {
        let alone = run(Sweep, &format!("{keys} attempts={attempts}"));
        first_cell(&alone, "failure_theory")
    });
    assert_eq!(column(&together, "failure_theory"), apart);
}

#[test]
fn an_empty_cell_says_why() {
    let outages = "--outage-share 1% --outage-length 20";
    let early = "--retry-after 3 --respect-retry-after=false --jitter full --deadline 2";
    for (flags, name, words) in [
        (
            &*format!("{outages} --outage-length-p99 100"),
            "long-tailed-outages",
            "long-tailed",
        ),
        (
            &format!("{outages} --jitter decorrelated"),
            "decorrelated-jitter",
            "decorrelated",
        ),
        (
            "--history configs/incidents.csv",
            "recorded-outages",
            "recorded",
        ),
        (
            "--busy-hours 09:00-10:00 --busy-failure-rate 50%",
            "busy-hours",
            "busy hours",
        ),
        (
            &format!("{early} --deadline-rule truncate"),
            "early-calls",
            "Retry-After",
        ),
    ] {
        let command = format!("sweep --failure-rate 10% --trials 100 {flags}");
        let row = &json(&command)["rows"][0];
        assert!(row["failure_theory"].is_null() && row["no_theory"] == name);

        let notes = String::from_utf8(output(&command).stderr).unwrap();
        assert!(notes.contains("Theory gives no value") && notes.contains(words));
    }
}

#[test]
fn agreement_is_tested_against_it() {
    let findings = run(
        Sweep,
        &format!("{OUTAGES} jitter=full deadline=30 attempts=1..8"),
    );
    assert_eq!(findings.summary["rows_compared"], 8);
    assert_eq!(findings.summary["agrees"], true);
}
