//! `capacity`.

mod limits;
mod planner;
mod published;
mod rare;
mod systems;
mod theory;
mod wording;

use crate::support::{assert_near, assert_refused, column, json, run, stdout};
use retrylab::Command::Capacity;
use retrylab::{Findings, Scenario};

fn capacity(keys: &str) -> Findings {
    run(Capacity, keys)
}

fn from_toml(text: &str) -> Findings {
    Capacity.run(&Scenario::from_toml(text).unwrap()).unwrap()
}

/// A figure of the first row.
#[track_caller]
fn figure(findings: &Findings, name: &str) -> f64 {
    column(findings, name)[0]
}

const ALWAYS_FAILING: &str = "failure_rate=1 rate=20 duration=20s runs=2";
/// Half-used workers, with clients that time out: a long enough outage tips them over.
const FRAGILE: &str = "rate=40 latency=250ms latency_p99=600ms timeout=1s workers=20 \
    duration=160s incident_at=20s \
                       incident_length=20s jitter=full runs=6";

#[test]
fn three_tiers_of_three_attempts_make_27_calls() {
    let findings = capacity(&format!("{ALWAYS_FAILING} tiers=1..3"));
    assert_eq!(column(&findings, "mean_calls"), [3.0, 9.0, 27.0]);
    assert_eq!(column(&findings, "time_p50_s"), [3.0, 12.0, 39.0]);
}

#[test]
fn twelve_attempts_around_a_client_that_makes_three_are_36_calls() {
    let findings = from_toml(
        "service.failure_rate = 1\nfleet.rate = 1\nrun.runs = 2\n[[tier]]\nattempts = 12\n\
         [[tier]]\nattempts = 3",
    );
    assert_eq!(
        [figure(&findings, "mean_calls"), figure(&findings, "tiers")],
        [36.0, 2.0]
    );
}

#[test]
fn a_tier_that_gives_up_does_not_cancel_those_inside_it() {
    let findings = from_toml(
        "service.failure_rate = 1\nfleet.rate = 1\nrun.runs = 2\n\
         [[tier]]\nattempts = 2\ntimeout = 0.5\n[[tier]]\nattempts = 2\n[[tier]]\nattempts = 4",
    );
    assert_eq!(
        [
            figure(&findings, "mean_calls"),
            figure(&findings, "time_p999_s")
        ],
        [16.0, 2.0]
    );
}

#[test]
fn an_answer_at_the_very_timeout_is_in_time_in_every_tier() {
    let findings = capacity("rate=5 latency=0.3 timeout=0.3,0.2999 tiers=1,3 runs=2");
    assert_eq!(column(&findings, "success_rate"), [1.0, 1.0, 0.0, 0.0]);
    let retried = "service.failure_rate = 0.5\nfleet.rate = 50\nrun.runs = 4\n\
                   [[tier]]\nattempts = 1\ntimeout = 0.3\n[[tier]]\nattempts = 9\nbase_delay = 0.1";
    // The third inner attempt starts and ends at 0.1 + 0.2.
    assert_near(figure(&from_toml(retried), "success_rate"), 0.875, 0.006);
}

#[test]
fn a_ten_percent_budget_allows_1_1_calls_a_request_in_the_long_run() {
    let findings = capacity("failure_rate=1 rate=100 retry_budget=10% clients=1,10 runs=2");
    for (calls, clients) in column(&findings, "mean_calls").into_iter().zip([1.0, 10.0]) {
        // Only the full buckets at the start, of 10 tokens each, add to that.
        assert!(
            calls > 1.1 && calls < 1.1 + 1.02 * 10.0 * clients / 30_000.0,
            "{calls}"
        );
    }
}

#[test]
fn presets_bring_their_buckets() {
    let retries = |keys: &str| {
        let findings = capacity(&format!("failure_rate=1 rate=5 runs=1 {keys}"));
        figure(&findings, "calls") - figure(&findings, "requests")
    };
    assert_eq!(retries("preset=botocore"), 35.0);
    assert_eq!(retries("preset=botocore clients=3"), 105.0);
    assert_eq!(retries("preset=botocore-throttling"), 100.0);
    assert_eq!(
        retries("token_bucket=aws timeout_token_cost=10 latency=2 timeout=1"),
        50.0
    );
    assert_eq!(retries("preset=grpc max_tokens=6"), 2.0);
    // gRPC throttles only when it is configured to.
    let unthrottled = capacity(&format!("{ALWAYS_FAILING} preset=grpc"));
    assert_eq!(figure(&unthrottled, "mean_calls"), 4.0);
    assert_eq!(
        figure(
            &capacity(&format!(
                "{ALWAYS_FAILING} preset=botocore token_bucket=none"
            )),
            "mean_calls"
        ),
        3.0
    );
    let nested = from_toml(
        "service.failure_rate = 1\nfleet.rate = 5\nrun.runs = 1\n[[tier]]\nattempts = 2\n\
         [[tier]]\npreset = 'botocore'",
    );
    assert_eq!(
        figure(&nested, "calls"),
        2.0 * figure(&nested, "requests") + 35.0
    );
    let bucket = nested.table.column("tier2_token_bucket").unwrap();
    assert_eq!(
        (bucket.show(0), bucket.role),
        ("aws".into(), retrylab::findings::table::Role::Input)
    );
}

#[test]
fn the_tabled_path_gives_the_general_ones_very_figures() {
    let fleet = "rate=30 latency=0.1 latency_p99=0.5 failure_rate=20% timeout=0.6 workers=4 runs=2";
    for more in [
        "queue=100",
        "queue=2 failure_statuses=500 retry_on=500",
        "rate_limit=25/s retry_on=429 retry_on_timeout=false max_queue_wait=0.2",
    ] {
        // A deadline that is never reached still rules the table out.
        let findings = capacity(&format!("{fleet} {more} deadline=none,1d"));
        for name in [
            "success_rate",
            "blocked_rate",
            "calls",
            "mean_queue",
            "time_p99_s",
            "wasted_work_share",
        ] {
            let both = column(&findings, name);
            assert_near(both[0], both[1], 1e-6);
        }
    }
}

#[test]
fn a_breaker_opens_after_its_minimum_of_calls() {
    let breaker =
        "breaker_threshold=50% breaker_window=10 breaker_cooldown=1h breaker_min_calls=none,6,50";
    let findings = capacity(&format!(
        "failure_rate=1 attempts=1 rate=5 runs=1 {breaker}"
    ));
    assert_eq!(column(&findings, "calls"), [10.0, 6.0, 10.0]);
}

#[test]
fn envoys_minimum_of_retries_is_a_loss_system() {
    let keys = "rate=10 latency=0.1 failure_rate=1 attempts=2 base_delay=0.025 jitter=full";
    let findings = capacity(&format!("{keys} concurrent_retry_budget=20%"));
    // A retry holds one of three places for its wait and its call. Losses come in bunches, so the
    // standard error of 300,000 requests is about 0.0007.
    let refused = theory::erlang_b(10.0 * 0.1125, 3);
    assert_near(figure(&findings, "mean_calls"), 2.0 - refused, 0.003);

    // With many under way, retries are a fifth of them, and so a quarter of the first attempts.
    let busy = "rate=5000 latency=1 failure_rate=1 attempts=2 base_delay=0 duration=1m runs=1";
    let findings = capacity(&format!("{busy} concurrent_retry_budget=20%"));
    assert_near(figure(&findings, "mean_calls"), 1.25, 0.01);
}

#[test]
fn an_incident_can_take_workers_or_slow_calls_and_then_fails_none() {
    let loss = "rate=8 latency=1 queue=0 attempts=1 workers=20 duration=1h runs=10 incident_at=0 incident_length=1h";
    for (incident, load, workers) in [
        ("incident_workers_lost=50%", 8.0, 10),
        ("incident_latency_factor=2", 16.0, 20),
    ] {
        let findings = capacity(&format!("{loss} {incident}"));
        // Four standard errors of 288,000 requests whose losses come in bunches.
        assert_near(
            figure(&findings, "success_rate"),
            1.0 - theory::erlang_b(load, workers),
            0.005,
        );
    }
}

#[test]
fn last_in_first_out_has_the_same_mean_and_a_longer_tail_and_outlives_an_overload() {
    let queue = "rate=8 latency=0.1 exponential_latency=true workers=1 duration=1h runs=20";
    let findings = capacity(&format!("{queue} queue_order=fifo,lifo"));
    // M/M/1: 1 / (10 − 8), with a standard error of about 0.007.
    assert_near(column(&findings, "mean_time_s")[1], 0.5, 0.03);
    let tails = column(&findings, "time_p99_s");
    assert!(tails[1] > 1.5 * tails[0]);

    let findings = capacity(&format!("{FRAGILE} queue_order=fifo,lifo"));
    assert_eq!(column(&findings, "collapse_rate"), [1.0, 0.0]);
}

#[test]
fn an_open_breaker_makes_one_call_a_cooldown() {
    let findings = capacity(
        "failure_rate=1 attempts=1 rate=1000 duration=99s breaker_threshold=50% \
         breaker_cooldown=10s runs=1",
    );
    assert_eq!(figure(&findings, "calls"), 20.0 + 9.0);
    let findings =
        capacity("failure_rate=1 rate=100 breaker_threshold=50% breaker_stops=retries runs=1");
    assert_eq!(
        figure(&findings, "calls"),
        figure(&findings, "requests") + 19.0
    );
}

#[test]
fn a_fragile_service_collapses_and_each_defence_saves_it() {
    let findings = capacity(FRAGILE);
    assert_eq!(
        [
            figure(&findings, "collapse_rate"),
            figure(&findings, "recovery_s")
        ],
        [1.0, f64::INFINITY]
    );
    assert!(
        findings.headline.contains("collapses in all 6 runs"),
        "{}",
        findings.headline
    );
    for defence in [
        "retry_budget=10%",
        "token_bucket=aws",
        "token_bucket=grpc",
        "breaker_threshold=50%",
        "queue=20",
        "max_queue_wait=0.3",
        "workers=40",
    ] {
        let findings = capacity(&format!("{FRAGILE} {defence}"));
        assert_eq!(figure(&findings, "collapse_rate"), 0.0, "{defence}");
        assert!(figure(&findings, "recovery_s") < 10.0, "{defence}");
    }
}

#[test]
fn recovery_takes_as_long_as_the_backlog_that_has_timed_out() {
    // The spike leaves 10 · (300 − 150) calls. They drain at 150 − 100 a second, and are late until
    // 150 are left.
    let findings = capacity(
        "rate=100 latency=100ms workers=15 timeout=1.1s attempts=1 spike_at=10s spike_length=10s \
         spike_factor=3 duration=80s runs=20",
    );
    assert_near(figure(&findings, "recovery_s"), 27.0 + 1.1, 2.0);
    assert_near(
        figure(&findings, "requests") / 20.0,
        100.0 * 70.0 + 300.0 * 10.0,
        90.0,
    );
    assert!((300.0..340.0).contains(&figure(&findings, "peak_rps")));
}

#[test]
fn neither_noise_nor_the_services_own_outages_pass_for_a_collapse() {
    for keys in [
        "rate=0.2,2,200",
        "rate=20 outage_share=30% outage_length=1m",
        "rate=20 latency=100s workers=5000",
    ] {
        let findings = capacity(&format!(
            "latency=10ms workers=50 incident_at=60s incident_length=10s attempts=1 runs=12 {keys}"
        ));
        assert!(
            column(&findings, "collapse_rate")
                .iter()
                .all(|&rate| rate == 0.0),
            "{keys}"
        );
        assert!(
            column(&findings, "recovery_rate")
                .iter()
                .all(|&rate| rate == 1.0),
            "{keys}"
        );
    }
}

#[test]
fn a_row_depends_on_neither_the_grid_nor_the_shard_nor_the_threads() {
    let command = "capacity --rate 30 --duration 40s --latency 0.2 --latency-p99 1 --timeout 1 \
        --failure-rate 0.2 --runs 7";
    let whole = json(&format!("{command} --workers 8,10,12 --threads 3"));
    assert_eq!(
        whole["rows"][1],
        json(&format!("{command} --workers 10 --threads 1"))["rows"][0]
    );
    assert_eq!(
        whole["rows"][2],
        json(&format!("{command} --workers 8,10,12 --shard 3/3"))["rows"][0]
    );
    assert_eq!(
        json(&format!("{command} --shard 2/2"))["rows"],
        serde_json::json!([])
    );
    assert_ne!(
        whole["rows"][1],
        json(&format!("{command} --workers 10 --seed 8"))["rows"][0]
    );
}

#[test]
fn each_chart_appears_when_it_has_something_to_show() {
    let names = |keys: &str| -> Vec<String> {
        capacity(&format!("{FRAGILE} runs=2 {keys}"))
            .charts
            .into_iter()
            .map(|chart| chart.name)
            .collect()
    };
    assert_eq!(names(""), ["timeline", "load"]);
    assert_eq!(
        names("workers=20,40 failure_rate=0,0.1"),
        ["timeline", "collapse", "load"]
    );
    assert_eq!(
        names("workers=unlimited target=99%"),
        ["defences", "timeline", "collapse"]
    );
    assert_eq!(
        names("workers=unlimited target=99% attempts=1,2"),
        ["timeline", "workers"]
    );
}

#[test]
fn a_fitted_service_runs() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("service.toml");
    std::fs::write(&file, stdout("fit configs/requests.csv --format toml")).unwrap();
    let results = json(&format!(
        "capacity '{}' --rate 2 --timeout 30s --runs 3",
        file.display()
    ));
    assert!(results["rows"][0]["mean_calls"].as_f64() > Some(1.0));
}

#[test]
fn a_policy_flag_must_reach_a_tier() {
    let with_attempts = |tiers: &str| {
        let file = format!("service.failure_rate = 1\nrun.runs = 1\nfleet.rate = 1\n{tiers}");
        Capacity
            .run(&Scenario::from_toml(&file).unwrap().with("attempts", 5))
            .map(|found| figure(&found, "mean_calls"))
    };
    assert_eq!(
        with_attempts("[[tier]]\nattempts = 2\n[[tier]]\nbase_delay = 0").unwrap(),
        10.0
    );
    assert_eq!(
        with_attempts("fleet.tiers = 2\n[[tier]]\nattempts = 2").unwrap(),
        10.0
    );
    for tiers in [
        "[[tier]]\nattempts = 2",
        "[[tier]]\nattempts = 2\n[[tier]]\npreset = 'botocore'",
    ] {
        assert!(
            with_attempts(tiers)
                .unwrap_err()
                .to_string()
                .contains("tier 1"),
            "{tiers}"
        );
    }
}

#[test]
fn a_scenario_with_tiers_reruns_from_its_record_and_merges_from_shards() {
    assert_reruns_and_joins(
        "capacity configs/three-tiers.toml --rate 2 --runs 2 --workers 2,20 --attempts 2",
    );
}

fn assert_reruns_and_joins(command: &str) {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name).display().to_string();
    let whole = json(command);
    std::fs::write(
        path("scenario.toml"),
        toml::to_string(&whole["scenario"]).unwrap(),
    )
    .unwrap();
    assert_eq!(
        json(&format!("capacity '{}'", path("scenario.toml")))["rows"],
        whole["rows"]
    );
    for shard in ["1", "2"] {
        std::fs::write(
            path(shard),
            stdout(&format!("{command} --shard {shard}/2 --format json")),
        )
        .unwrap();
    }
    let merged = json(&format!("report '{}' '{}'", path("1"), path("2")));
    assert_eq!(
        [
            &merged["rows"],
            &merged["summary"],
            &merged["report"]["tables"]
        ],
        [
            &whole["rows"],
            &whole["summary"],
            &whole["report"]["tables"]
        ]
    );
}

#[test]
fn keys_that_cannot_work_are_refused() {
    assert_refused("capacity", &["rate", "required"]);
    for (flags, words) in [
        ("--incident-at 1m", ["incident_at", "incident_length"]),
        ("--spike-factor 5", ["spike_factor", "spike_at"]),
        (
            "--incident-at 6m --incident-length 1m",
            ["incident_at", "duration"],
        ),
        ("--bucket-size 5", ["bucket_size", "retry_budget"]),
        ("--max-tokens 5", ["max_tokens", "token_bucket"]),
        (
            "--exponential-latency --latency 1 --latency-p99 2",
            ["exponential_latency", "latency_p99"],
        ),
        ("--hang-share 10%", ["hang_share", "timeout"]),
        ("--target 99%", ["target", "latency"]),
        (
            "--target 99% --latency 1 --incident-at 4m --incident-length 1m",
            ["duration", "recovery"],
        ),
        (
            "configs/three-tiers.toml --tiers 2",
            ["tiers", "3 [[tier]]"],
        ),
        (
            "configs/three-tiers.toml --timeout 0.01",
            ["timeout", "tier 1, tier 2 and tier 3"],
        ),
    ] {
        assert_refused(&format!("capacity --rate 1 {flags}"), &words);
    }
}
