//! `sweep`: worked cases, and its promises. Exact values come from formulas and mpmath.

use crate::support::*;
use retrylab::Command::Sweep;

const REALISTIC: &str = "failure_rate=0.1 attempts=6 base_delay=0.5 max_delay=8 jitter=full \
    latency=0.8 latency_p99=6 \
                         timeout=10 deadline=30 outage_share=0.02 outage_length=20";

fn value(keys: &str, name: &str) -> f64 {
    column(&run(Sweep, keys), name)[0]
}

fn remarks(keys: &str) -> String {
    run(Sweep, keys).remarks.join("\n")
}

#[test]
fn the_textbooks_policy() {
    let findings = run(Sweep, "failure_rate=0.4 attempts=3,4 base_delay=0.5");
    for (name, want) in [
        ("success_exact", [0.936, 0.9744]),
        ("gain_exact", [0.096, 0.0384]),
        ("success_independent", [0.936, 0.9744]),
    ] {
        column(&findings, name)
            .into_iter()
            .zip(want)
            .for_each(|(got, want)| assert_near(got, want, 1e-15));
    }
    assert_eq!(column(&findings, "worst_wait_s"), [1.5, 3.5]);
    assert_eq!(
        [
            column(&findings, "time_p50_s")[0],
            column(&findings, "time_p99_s")[0]
        ],
        [0.0, 1.5]
    );
    // Calls and waits have standard deviations of 0.753 and 0.539.
    assert_near(column(&findings, "mean_calls")[0], 1.56, 4.0 * 0.753e-3);
    assert_near(column(&findings, "mean_wait_s")[0], 0.36, 4.0 * 0.539e-3);
}

#[test]
fn exact_values_for_real_failures() {
    let outages = "failure_rate=0.01 outage_share=0.02 outage_length=20 base_delay=0.5";
    for (keys, success) in [
        (outages.to_owned(), 0.98142919),
        (format!("{outages} attempts=8 max_delay=30 jitter=full"), 0.99502064),
        ("failure_rate=0.1 outage_share=0.1 outage_length=5 outage_failure_rate=0.8 latency=0.5 \
            attempts=4 jitter=equal".into(), 0.98651269),
        ("failure_rate=0.1 latency=1 latency_p99=5 timeout=3".into(), 0.99658903),
        ("failure_rate=0.4 permanent_rate=0.05".into(), 0.8892),
        ("failure_rate=0.2 attempts=4".into(), 0.9984),
        // Attempts start at 0, 1 and 3.
        ("failure_rate=0.5 attempts=unlimited deadline=5".into(), 0.875),
        // 0.1 + 0.2 + 0.4 reaches the deadline, whatever the rounding.
        ("failure_rate=0.5 attempts=9 base_delay=0.1 deadline=0.7".into(), 0.875),
        ("failure_rate=0.3 retry_after=30 respect_retry_after=false".into(), 0.7),
    ] {
        let findings = run(Sweep, &keys);
        assert_near(column(&findings, "success_exact")[0], success, 1e-8);
        let error = (success * (1.0 - success) / 1e6_f64).sqrt();
        assert_near(column(&findings, "success_rate")[0], success, 4.0 * error);
    }
    assert_near(value(outages, "success_independent"), 0.99997354, 1e-8);
    assert_near(
        value(
            "failure_rate=0.1 latency=1 latency_p99=5 timeout=3",
            "timeout_share",
        ),
        0.05614549,
        1e-8,
    );
    assert_near(
        value("failure_rate=0.4 permanent_rate=0.05", "blocked_rate"),
        0.05,
        4.0 * 0.218e-3,
    );
}

#[test]
fn no_approximation_is_called_exact() {
    for keys in [
        REALISTIC,
        "outage_share=0.1 outage_length=5 outage_length_p99=20",
        "outage_share=0.1 outage_length=5 jitter=decorrelated",
        "outage_share=0.1 outage_length=5 latency=1 latency_p99=3",
        "failure_rate=0.5 jitter=full deadline=2",
    ] {
        assert!(
            value(&format!("{keys} trials=100"), "success_exact").is_nan(),
            "{keys}"
        );
    }
}

#[test]
fn lost_replies_duplicate_writes_unless_they_are_idempotent() {
    let duplicates = column(
        &run(
            Sweep,
            "failure_rate=0.4 lost_reply_share=0.25 idempotent=false,true",
        ),
        "duplicate_rate",
    );
    assert_near(duplicates[0], 0.112, 4.0 * 0.315e-3);
    assert_eq!(duplicates[1], 0.0);
}

#[test]
fn the_realistic_workload_matches_its_baseline() {
    let findings = run(Sweep, &format!("{REALISTIC} trials=4M"));
    for (name, want, tolerance) in [
        ("success_rate", 0.98921, 2.5e-4),
        ("mean_calls", 1.1968, 1.6e-3),
        ("time_p50_s", 0.914, 0.01),
        ("time_p99_s", 12.6, 0.13),
    ] {
        assert_near(column(&findings, name)[0], want, tolerance);
    }
}

#[test]
fn times_of_few_values_are_exact() {
    let findings = run(
        Sweep,
        "failure_rate=0.3 latency=0.1 base_delay=0.7 timeout=100 hang_share=0.5 outage_share=0.01 \
         outage_length=1",
    );
    let times = ["time_p50_s", "time_p99_s", "time_p999_s", "worst_time_s"]
        .map(|name| column(&findings, name)[0]);
    assert_eq!(times, [0.1, 202.2, 302.1, 302.1]);
}

#[test]
fn a_history_is_replayed_as_recorded() {
    let folder = tempfile::tempdir().unwrap();
    let incidents = "start,end\n2026-01-01T00:00:00Z,2026-01-01T00:00:10Z\n\
        2026-01-01T00:01:40Z,2026-01-01T00:01:40Z\n";
    std::fs::write(folder.path().join("incidents.csv"), incidents).unwrap();
    std::fs::write(
        folder.path().join("past.toml"),
        "[service]\nhistory = 'incidents.csv'\n[policy]\nattempts = [1, 3, 5]",
    )
    .unwrap();
    let findings = Sweep
        .run(&retrylab::Scenario::from_file(folder.path().join("past.toml")).unwrap())
        .unwrap();
    // Down for 10 s of 100: a request fails if it starts more than its total wait before the end of
    // that.
    for (got, want) in column(&findings, "success_rate")
        .into_iter()
        .zip([0.9, 0.93, 1.0])
    {
        assert_near(got, want, 4.0 * (want * (1.0 - want) / 1e6_f64).sqrt());
    }
}

#[test]
fn edges_work() {
    let findings = run(Sweep, "failure_rate=0,1 attempts=1,3 base_delay=0 trials=1");
    assert_eq!(column(&findings, "success_rate"), [1.0, 1.0, 0.0, 0.0]);
    assert_eq!(column(&findings, "success_exact"), [1.0, 1.0, 0.0, 0.0]);
    assert_eq!(column(&findings, "mean_calls"), [1.0, 1.0, 1.0, 3.0]);
    assert_near(column(&findings, "success_low")[0], 0.025, 1e-12);
    assert_eq!(
        value(
            "failure_rate=1 attempts=unlimited max_delay=1 trials=3",
            "mean_calls"
        ),
        100_000.0
    );
}

#[test]
fn two_thousand_doublings_saturate() {
    for service in [
        "",
        "outage_share=0.5 outage_length=1",
        "outage_share=0.5 outage_length=1 outage_length_p99=5",
        "retry_after=1 latency=1",
    ] {
        let findings = run(
            Sweep,
            &format!(
                "failure_rate=0.4,1 attempts=2000 jitter=none,full,decorrelated trials=50 {service}"
            ),
        );
        assert_eq!(column(&findings, "worst_wait_s"), [f64::INFINITY; 6]);
        assert_eq!(column(&findings, "mean_calls")[3..], [2000.0; 3]);
        for name in ["mean_wait_s", "time_p50_s", "time_p999_s"] {
            assert!(
                column(&findings, name)
                    .iter()
                    .all(|&seconds| seconds >= 0.0),
                "{name} {service}"
            );
        }
    }
    assert_eq!(
        value(
            "failure_rate=0.4 attempts=2000 max_delay=1 trials=1",
            "worst_wait_s"
        ),
        1999.0
    );
}

#[test]
fn threads_do_not_change_a_byte() {
    let flags = REALISTIC
        .split_whitespace()
        .map(|pair| format!("--{}", pair.replace('_', "-")))
        .collect::<Vec<_>>()
        .join(" ");
    for arguments in [
        "sweep --failure-rate 0.4 --jitter none,full --trials 9M".to_owned(),
        format!("sweep {flags} --trials 600k"),
        format!("task {flags} --steps 20 --trials 60k"),
        format!("recommend {flags} --target 0.98"),
    ] {
        let [one, many] =
            [1, 5].map(|threads| stdout(&format!("{arguments} --threads {threads} --format json")));
        assert_eq!(one, many);
    }
}

#[test]
fn a_row_does_not_depend_on_the_rest_of_the_grid() {
    let alone = json("sweep --failure-rate 0.3 --attempts 4 --jitter full --trials 10k");
    let among =
        json("sweep --failure-rate 0.1,0.3 --attempts 2..4 --jitter none,full --trials 10k");
    assert_eq!(alone["rows"][0], among["rows"][11]);
    assert_ne!(
        alone["rows"],
        json("sweep --failure-rate 0.3 --attempts 4 --jitter full --trials 10k --seed 8")["rows"]
    );
}

#[test]
fn each_attempt_adds_just_its_gain() {
    let mut scenarios = crate::random::Scenarios::new(3);
    for _ in 0..40 {
        let keys = format!(
            "{} {} attempts=1..7 trials=20k",
            scenarios.service(),
            scenarios.policy()
        );
        let findings = run(Sweep, &keys);
        let successes = column(&findings, "successes");
        let gains = column(&findings, "gain");
        assert!(
            (1..7).all(|row| successes[row] - successes[row - 1] == (gains[row] * 2e4).round()),
            "{keys}"
        );
    }
}

#[test]
fn a_rate_is_never_shown_as_certain_unless_it_is() {
    let screen = stdout("sweep --failure-rate 0.001 --attempts 10");
    assert!(
        screen.contains(">99.9999999999%") && screen.contains("under 0.000369%"),
        "{screen}"
    );
    assert!(value("failure_rate=0.001 attempts=1000 trials=1", "success_exact") < 1.0);
}

#[test]
fn a_thousand_correct_rows_raise_no_alarm() {
    for seed in 0..10 {
        let findings = run(
            Sweep,
            &format!("failure_rate=0.005..0.5:0.005 attempts=1..10 trials=20k seed={seed}"),
        );
        assert_eq!(
            (
                &findings.summary["rows_compared"],
                &findings.summary["agrees"]
            ),
            (&1000.into(), &true.into())
        );
    }
}

#[test]
fn intervals_cover_the_exact_value() {
    const SEEDS: u32 = 400;
    for keys in [
        "failure_rate=0.4",
        "failure_rate=0.05 outage_share=0.05 outage_length=9 jitter=full",
        "failure_rate=0.2 latency=1 latency_p99=5 timeout=2",
    ] {
        let covers = |seed: &u32| {
            let findings = run(Sweep, &format!("{keys} trials=5000 seed={seed}"));
            let [low, exact, high] = ["success_low", "success_exact", "success_high"]
                .map(|name| column(&findings, name)[0]);
            (low..=high).contains(&exact)
        };
        let coverage = (0..SEEDS).filter(covers).count() as f64 / f64::from(SEEDS);
        assert!(
            coverage >= 0.95 - 3.0 * (0.95 * 0.05 / f64::from(SEEDS)).sqrt(),
            "{coverage} for {keys}"
        );
    }
}

#[test]
fn the_summary_says_where_returns_diminish() {
    // All attempts after the second gain just under a point at 10%, and all after the fifth at 40%.
    let knees = &run(
        Sweep,
        "failure_rate=0.1,0.4,0.9 attempts=1..8 base_delay=1,2 trials=100",
    )
    .summary["diminishing_returns"];
    let attempts: Vec<_> = knees
        .as_array()
        .unwrap()
        .iter()
        .map(|knee| knee["attempts"].as_u64())
        .collect();
    assert_eq!(attempts, [Some(2), Some(5), None]);
    // Neither a gap in the list, nor gains that are small but many, may hide what is left to gain.
    for (keys, knee) in [
        ("failure_rate=0.4 attempts=1,3,10", None),
        ("outage_share=0.02 outage_length=60 attempts=1..10", Some(7)),
    ] {
        assert_eq!(
            run(Sweep, keys).summary["diminishing_returns"][0]["attempts"].as_u64(),
            knee
        );
    }
}

#[test]
fn findings_appear_only_when_they_apply() {
    assert_eq!(remarks("failure_rate=0.4"), "Simulation and theory agree.");
    for (keys, words) in [
        (
            "failure_rate=0.01 outage_share=0.02 outage_length=20 base_delay=0.5",
            "promises 99.9974%, but this policy gets 98.14%: all its attempts",
        ),
        (
            "failure_rate=0.4 attempts=8 deadline=30",
            "Attempts 6 to 8 can never start before the deadline",
        ),
        (
            "failure_rate=0.4 lost_reply_share=0.25",
            "of writes are applied twice",
        ),
        (
            "failure_rate=0.1 latency=1 latency_p99=5 timeout=3",
            "cuts off 5.61% of healthy calls",
        ),
        (
            "failure_rate=0.01 trials=1000",
            "use about 100,000,000 trials",
        ),
    ] {
        assert!(remarks(keys).contains(words), "{}", remarks(keys));
    }
}

#[test]
fn charts_follow_the_keys_that_vary() {
    let names = |keys: &str| {
        run(Sweep, &format!("{keys} trials=1000"))
            .charts
            .into_iter()
            .map(|chart| chart.name)
            .collect::<Vec<_>>()
    };
    assert_eq!(
        names("failure_rate=0.4 attempts=1..5 base_delay=1,2"),
        [
            "success",
            "failure",
            "diminishing-returns",
            "success-by-wait",
            "time"
        ]
    );
    let outages = names("outage_share=0.1 outage_length=1,10,100 attempts=3,5 deadline=10");
    assert!(
        ["promised", "success-by-outage-length", "outcomes"]
            .iter()
            .all(|name| outages.contains(&name.to_string())),
        "{outages:?}"
    );
}
