//! What holds for every policy.

use super::figure;
use crate::support::{DEADLINE_RULES, column, run};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use retrylab::{Command, Findings};

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// Any combination of the keys that shape waits, as `key=value` words.
pub fn policies(attempts: &'static [&'static str]) -> impl Strategy<Value = String> {
    let choices: [(&str, &[&str]); 13] = [
        ("attempts", attempts),
        ("base_delay", &["0", "1ms", "0.3", "1", "7"]),
        (
            "backoff",
            &[
                "exponential",
                "exponential",
                "linear",
                "constant",
                "fibonacci",
            ],
        ),
        ("factor", &["1", "1.5", "2", "2", "10"]),
        ("max_delay", &["none", "0.5", "4", "60"]),
        ("min_delay", &["0", "0", "0.5"]),
        (
            "jitter",
            &[
                "none",
                "none",
                "full",
                "equal",
                "20%",
                "100%-200%",
                "decorrelated",
            ],
        ),
        ("jitter_add", &["0", "0", "1"]),
        (
            "max_delay_applies",
            &["before-jitter", "after-jitter", "both"],
        ),
        ("immediate_first_retry", &["false", "false", "true"]),
        ("timeout", &["none", "2"]),
        ("deadline", &["none", "3", "20"]),
        ("deadline_rule", &DEADLINE_RULES),
    ];
    choices
        .map(|(key, values)| select(values).prop_map(move |value| format!("{key}={value}")))
        .prop_map(|keys| keys.join(" "))
}

fn is_within(value: f64, least: f64, greatest: f64) -> bool {
    least * (1.0 - 1e-9) <= value && value <= greatest * (1.0 + 1e-9) + 1e-12
}

fn replay(keys: &str, response: &str, seed: u64) -> Findings {
    run(
        Command::Replay,
        &format!("{keys} seed={seed} statuses={}", [response; 12].join(",")),
    )
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn no_replay_leaves_the_schedule(keys in policies(&["1", "2", "5", "11"])) {
        let schedule = run(Command::Schedule, &keys);
        let [least, greatest, earliest, latest] = [
            "wait_min_s",
            "wait_max_s",
            "total_wait_min_s",
            "total_wait_max_s",
        ]
        .map(|name| column(&schedule, name));
        for seed in 0..8 {
            let trace = replay(&keys, "500", seed);
            let starts = column(&trace, "start_s");
            let waits = column(&trace, "wait_s");
            let calls = starts.len() as f64;
            prop_assert!(is_within(
                calls,
                figure(&schedule, "attempts_min"),
                figure(&schedule, "attempts_max")
            ));
            for row in 1..starts.len() {
                prop_assert!(
                    is_within(waits[row - 1], least[row], greatest[row]),
                    "wait {row}"
                );
                prop_assert!(
                    is_within(starts[row], earliest[row], latest[row]),
                    "start {row}"
                );
            }
            prop_assert!(is_within(
                figure(&trace, "time_s"),
                0.0,
                figure(&schedule, "worst_wait_s")
            ));
            let slowest = figure(&replay(&keys, "timeout", seed), "time_s");
            prop_assert!(is_within(slowest, 0.0, figure(&schedule, "worst_time_s")));
        }
    }

    #[test]
    fn sweep_waits_as_long_as_the_schedule_says(keys in policies(&["2", "5", "11"])) {
        let keys = format!("{keys} deadline=none");
        let schedule = run(Command::Schedule, &keys);
        let sweep = run(
            Command::Sweep,
            &format!("{keys} failure_rate=1 trials=4000"),
        );
        let [least, mean, greatest] = ["min", "mean", "max"].map(|name| {
            *column(&schedule, &format!("total_wait_{name}_s"))
                .last()
                .unwrap()
        });
        // No variance exceeds (greatest − mean)(mean − least).
        let error = 5.0 * ((greatest - mean) * (mean - least) / 4000.0).sqrt();
        prop_assert!(is_within(
            column(&sweep, "mean_wait_s")[0],
            mean - error,
            mean + error
        ));
        prop_assert_eq!(
            column(&sweep, "worst_wait_s")[0],
            figure(&schedule, "worst_wait_s")
        );
    }
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn nothing_is_nan_or_out_of_order_at_the_limit(keys in policies(&["100000", "unlimited"])) {
        let findings = run(Command::Schedule, &keys);
        for name in ["wait", "total_wait"] {
            let [least, greatest] =
                ["min", "max"].map(|end| column(&findings, &format!("{name}_{end}_s")));
            for row in 0..findings.table.len() {
                let mean = findings.table.number(&format!("{name}_mean_s"), row);
                let mean = mean.unwrap_or(least[row]);
                let in_order = [0.0, least[row], mean, greatest[row]].is_sorted();
                prop_assert!(in_order, "{name} {row}");
            }
        }
        let total = *column(&findings, "total_wait_max_s").last().unwrap();
        prop_assert!(is_within(total, 0.0, figure(&findings, "worst_wait_s")));
        prop_assert!(!findings.headline.contains("NaN"));
    }
}
