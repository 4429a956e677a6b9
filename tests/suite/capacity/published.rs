//! Against the figures of Marc Brooker's simulators, `retry_sim` and `simple_collapse_sim`, in
//! github.com/mbrooker/simulator_example at commit bbfe3946.

use crate::support::{assert_near, column};
use retrylab::Command::Capacity;
use retrylab::{Findings, Scenario};

fn config(name: &str, keys: &[(&str, &str)]) -> Findings {
    let scenario = Scenario::from_file(format!(
        "{}/configs/{name}.toml",
        env!("CARGO_MANIFEST_DIR")
    ))
    .unwrap();
    Capacity
        .run(
            &keys
                .iter()
                .fold(scenario, |scenario, (key, value)| scenario.with(key, value)),
        )
        .unwrap()
}

#[test]
fn retry_budgets() {
    // Success rate and load, for no retries, three retries and the token bucket.
    let published = [
        [(0.94994, 1.00000), (1.00000, 1.05252), (0.99988, 1.05241)],
        [(0.89947, 1.00000), (0.99991, 1.11042), (0.99194, 1.10190)],
        [(0.80036, 1.00000), (0.99842, 1.24815), (0.90757, 1.13468)],
        [(0.49914, 1.00000), (0.93792, 1.87395), (0.57064, 1.14160)],
        [(0.00000, 1.00000), (0.00000, 4.00000), (0.00000, 1.14305)],
    ];
    let findings = config("retry-budgets", &[("failure_rate", "5%,10%,20%,50%,100%")]);
    let success = column(&findings, "success_rate");
    let load = column(&findings, "mean_calls");
    for (rate, strategies) in published.into_iter().enumerate() {
        for ((want_success, want_load), (offset, tolerance)) in
            strategies
                .into_iter()
                .zip([(0, 0.002), (1, 0.007), (3, 0.002)])
        {
            assert_near(success[4 * rate + offset], want_success, 0.003);
            assert_near(load[4 * rate + offset], want_load, tolerance);
        }
    }
}

#[test]
fn collapse_after_a_spike() {
    // The original collapses in 1,505 and in 4 of 2,000 runs.
    let findings = config("collapse", &[("runs", "2000")]);
    let collapses = column(&findings, "collapse_rate");
    assert!(
        (0.71..=0.79).contains(&collapses[0]) && collapses[1] <= 0.005,
        "{collapses:?}"
    );
}

#[test]
fn a_collapsed_run_settles_at_three_calls_a_request() {
    let findings = config(
        "collapse",
        &[("base_delay", "0"), ("spike_factor", "3"), ("runs", "20")],
    );
    let calls = &findings.charts[0].panels[0].series[0].points;
    let late: Vec<f64> = calls
        .iter()
        .filter(|point| point.x > 60.0)
        .map(|point| point.y)
        .collect();
    assert_near(late.iter().sum::<f64>() / late.len() as f64, 120.0, 4.0);
}
