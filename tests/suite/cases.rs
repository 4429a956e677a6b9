//! Worked cases of one request, in every command that they apply to.
//!
//! The expected values come from formulas or from a plain simulation apart from the product.

use crate::comparison::Sample;
use crate::oracle::{self, End};
use crate::random::SIGMAS;
use crate::support::{
    assert_near, assert_refused, first_cell, json, output, run, stdout, value_of,
};
use retrylab::Command::{Capacity, Recommend, Replay, Sweep, Task};
use retrylab::{Command, Scenario};
use serde_json::{Value, json};
use std::fs;

const SIMULATORS: [Command; 4] = [Sweep, Task, Recommend, Capacity];

/// A command's row for the one policy in these keys.
fn sample(command: Command, keys: &str) -> Sample {
    if command == Capacity {
        let findings = run(Capacity, &format!("{keys} rate=200 duration=100 runs=2"));
        return Sample::of_runs(findings, false);
    }
    if command != Recommend {
        return Sample::of_trials(run(command, &format!("{keys} trials=100k")));
    }

    // What `recommend` would search is fixed at its default, as a preset would fix it.
    let fixed = match value_of(keys, "preset") {
        Some(_) => "",
        None => "attempts=3 base_delay=1 max_delay=1h jitter=none",
    };
    let goal = "target=50% max_wait=none trials=100k";
    Sample::of_trials(run(Recommend, &format!("{fixed} {keys} {goal}")))
}

#[track_caller]
fn assert_chance(command: Command, sample: &Sample, name: &str, chance: f64) {
    assert!(
        sample.is_near_chance(name, chance),
        "{command:?}: {name} is {}, not {chance}",
        sample.value(name)
    );
}

/// The oracle is held to the cases too.
#[track_caller]
fn assert_oracle_ends(keys: &str, end: End, chance: f64) {
    const TRIALS: usize = 50_000;
    let trials = oracle::trials(keys, TRIALS);
    let count = trials.iter().filter(|trial| trial.end == end).count();

    let error = (chance * (1.0 - chance) / TRIALS as f64).sqrt();
    assert_near(count as f64 / TRIALS as f64, chance, SIGMAS * error);
}

#[track_caller]
fn assert_replay(keys: &str, status: &str, attempts: u32) {
    let summary = run(Replay, keys).summary;
    assert_eq!(summary["status"], status, "{keys}");
    assert_eq!(summary["attempts"], attempts, "{keys}");
}

#[test]
fn a_call_that_timed_out_brings_no_hint() {
    const POLICY: &str = "max_retry_after=10 backoff=constant base_delay=0.1 timeout=1 attempts=6";
    const SERVICE: &str = "failure_rate=50% retry_after=30 latency=1 latency_p99=10";

    let keys = format!("{SERVICE} {POLICY}");
    assert_oracle_ends(&keys, End::Success, 0.577);
    for command in SIMULATORS {
        let sample = sample(command, &keys);
        assert_chance(command, &sample, "success_rate", 0.577);
    }

    let replies = "statuses=timeout,503,200 retry_after=30";
    let replay = run(Replay, &format!("{POLICY} {replies}"));
    assert_eq!(replay.summary["delays_s"], json!([0.1, 10.0]));
}

#[test]
fn a_failure_that_the_policy_does_not_retry_gets_one_call() {
    for policy in ["retry_on=404", "preset=urllib3"] {
        for command in SIMULATORS {
            let sample = sample(command, &format!("failure_rate=10% {policy}"));
            assert_chance(command, &sample, "success_rate", 0.9);
            assert_eq!(sample.value("mean_calls"), 1.0, "{command:?} {policy}");

            if command != Task {
                assert_chance(command, &sample, "blocked_rate", 0.1);
            }
            if command != Capacity {
                assert_near(sample.value("success_exact"), 0.9, 1e-12);
            }
        }
        assert_replay(&format!("{policy} statuses=503,200"), "blocked", 1);
    }
}

#[test]
fn urllib3_as_it_comes_does_not_reach_five_nines() {
    let arguments = "recommend --failure-rate 10% --preset urllib3 --target 99.999% --format json";
    let output = output(arguments);
    let result: Value = serde_json::from_slice(&output.stdout).unwrap();

    assert_eq!(result["summary"]["verdict"], "infeasible");
    assert_eq!(output.status.code(), Some(1));
}

#[test]
fn each_failure_is_retried_or_not_by_its_own_status() {
    const KEYS: &str = "failure_rate=40% failure_statuses=429:70%,503:30% retry_on=429";

    // A call is retried with chance 0.28, so 1 + 0.28 + 0.28² calls are made. Of them 60% succeed
    // and 12% block.
    assert_oracle_ends(KEYS, End::Success, 0.81504);
    assert_oracle_ends(KEYS, End::Blocked, 0.163008);
    for command in SIMULATORS {
        let sample = sample(command, KEYS);
        assert_chance(command, &sample, "success_rate", 0.81504);

        if command == Task {
            assert_chance(command, &sample, "handoff_rate", 0.163008 + 0.021952);
        } else {
            assert_chance(command, &sample, "blocked_rate", 0.163008);
            assert_chance(command, &sample, "exhausted_rate", 0.021952);
        }
        if command != Capacity {
            assert_near(sample.value("success_exact"), 0.81504, 1e-12);
        }
    }

    assert_replay("retry_on=429 statuses=429,429,200", "success", 3);
    assert_replay("retry_on=429 statuses=429,429,503,200", "blocked", 3);
    assert_replay("retry_on=429 statuses=429,429,429,200", "exhausted", 3);
}

#[test]
fn failure_statuses_are_failures_whose_shares_make_a_whole() {
    const SWEEP: &str = "sweep --failure-rate 10% --trials 100 --failure-statuses";

    for statuses in ["300", "599", "429:70%,503:25%,connection-error:5%"] {
        let result = json(&format!("{SWEEP} {statuses}"));
        assert_eq!(result["rows"].as_array().unwrap().len(), 1, "{statuses}");
    }
    for statuses in ["299", "600", "429:70%,503:20%", "429:70%,503:40%"] {
        assert_refused(&format!("{SWEEP} {statuses}"), &["failure_statuses"]);
    }
}

#[test]
fn a_400_that_is_retried_ends_exhausted_and_is_never_kicked() {
    for service in [
        "failure_rate=0 permanent_rate=1",
        "failure_rate=1 failure_statuses=400",
    ] {
        let keys = format!("{service} retry_on=4xx,5xx");
        assert_oracle_ends(&keys, End::Exhausted, 1.0);
        for command in [Sweep, Recommend, Capacity] {
            let sample = sample(command, &keys);
            assert_eq!(sample.value("exhausted_rate"), 1.0, "{command:?} {keys}");
            assert_eq!(sample.value("mean_calls"), 3.0, "{command:?} {keys}");
        }

        for command in [Task, Recommend] {
            let sample = sample(command, &format!("{keys} steps=2 kicks=3"));
            assert_eq!(sample.value("mean_kicks"), 0.0, "{command:?} {keys}");
            assert_eq!(sample.value("mean_calls"), 3.0, "{command:?} {keys}");
        }
    }

    let replay = "retry_on=4xx,5xx kicks=3 statuses=400,400,400,200";
    assert_replay(replay, "exhausted", 3);
}

#[test]
fn shards_keep_the_columns_that_only_some_of_them_need() {
    const GRID: &str = "--failure-rate 10% --lost-reply-share 0,50% --permanent-rate 0,1%";

    for command in [
        "sweep --trials 20k",
        "task --trials 20k",
        "capacity --rate 100 --duration 50 --runs 2",
    ] {
        let command = format!("{command} {GRID}");
        let folder = tempfile::tempdir().unwrap();
        let mut report = String::from("report");
        for shard in 1..=4 {
            let path = folder.path().join(format!("{shard}.json"));
            let result = stdout(&format!("{command} --shard {shard}/4 --format json"));
            fs::write(&path, result).unwrap();
            report += &format!(" '{}'", path.display());
        }

        let joined = json(&report);
        let whole = json(&command);
        assert_eq!(joined["rows"], whole["rows"], "{command}");
        assert_eq!(stdout(&report), stdout(&command), "{command}");
    }
}

#[test]
fn tiers_get_the_same_remarks_however_they_are_written() {
    // So many clients have tokens to spare, and the tiers multiply their retries.
    const FLEET: &str = "[service]\nlatency = 0.1\n[run]\nruns = 4\n[fleet]\nrate = 20\n\
        duration = 100\nincident_at = 10\nincident_length = 20\nclients = 1000\n";
    const PRESET: &str = "preset = 'botocore'\n";
    let capacity = |text: String| Capacity.run(&Scenario::from_toml(&text).unwrap()).unwrap();

    let counted = capacity(format!("{FLEET}tiers = 2\n[policy]\n{PRESET}"));
    let listed = capacity(format!("{FLEET}[[tier]]\n{PRESET}[[tier]]\n{PRESET}"));

    assert_eq!(counted.headline, listed.headline);
    assert_eq!(counted.remarks, listed.remarks);
}

#[test]
fn retrying_for_ever_without_a_wait_has_no_exact_value() {
    // Time stands still, so a request that starts in an outage is stopped at the limit on calls.
    const KEYS: &str = "preset=tenacity failure_rate=1% outage_share=2% outage_length=20s";
    let sweep = Sample::of_trials(run(Sweep, &format!("{KEYS} trials=2000")));

    assert!(sweep.value("success_exact").is_nan());
    assert!(sweep.value("call_limit_rate") > 0.0);
    assert_chance(Sweep, &sweep, "call_limit_rate", 0.02);
    assert_eq!(
        sweep.value("call_limit_rate"),
        sweep.value("exhausted_rate")
    );
}

#[test]
fn a_task_counts_the_trials_that_the_limit_on_calls_stopped() {
    const TRIALS: f64 = 100.0;
    const KEYS: &str = "preset=tenacity failure_rate=0 permanent_rate=50%";
    let task = run(Task, &format!("{KEYS} trials={TRIALS}"));
    let stopped = first_cell(&task, "call_limit_rate");

    assert_near(stopped, 0.5, SIGMAS * (0.25 / TRIALS).sqrt());
    assert_eq!(stopped, first_cell(&task, "handoff_rate"));
    assert_near(
        first_cell(&task, "mean_calls"),
        stopped * 100_000.0 + (1.0 - stopped),
        1e-6,
    );
}

#[test]
fn each_command_names_the_status_that_is_not_retried() {
    const KEYS: &str = "failure_rate=10% failure_statuses=500 retry_on=429 latency=0.1";

    for (command, more_keys) in [
        (Sweep, "trials=1000"),
        (Task, "steps=5 trials=1000"),
        (Recommend, "target=99% trials=1000"),
        (Capacity, "target=99% rate=20 duration=60 runs=4"),
    ] {
        let findings = run(command, &format!("{KEYS} {more_keys}"));
        let words = findings.headline + &findings.remarks.concat();
        assert!(words.contains("does not retry a 500"), "{words}");
        assert!(!words.contains("raise attempts"), "{words}");
    }

    let goal = "failure_rate=0 latency=1 latency_p99=9 timeout=2 retry_on_timeout=false target=99%";
    let summary = run(Recommend, &format!("{goal} trials=1000")).summary;
    assert_eq!(summary["binding"], "retry_on_timeout");
}

#[test]
fn the_remedy_for_an_unretried_failure_says_what_else_it_takes() {
    const UNRETRIED: &str = "failure_rate=0.4 retry_on=429 trials=1000";
    let words = |command, keys: &str| {
        let findings = run(command, keys);
        findings.headline + &findings.remarks.concat()
    };

    // Fourteen waits of at least a second are over 5 s, and retries make about 1 / 0.6 calls.
    for (goal, limit) in [
        ("attempts=15 base_delay=1 max_wait=5", "max_wait is 5s"),
        ("max_mean_calls=1.1", "max_mean_calls is 1.1"),
    ] {
        let said = words(Recommend, &format!("{UNRETRIED} target=99.9% {goal}"));
        assert!(
            said.contains("If retry_on allowed that") && said.contains(limit),
            "{said}"
        );
    }
    let said = words(
        Recommend,
        &format!("{UNRETRIED} target=99.9% attempts=15 base_delay=0"),
    );
    assert!(said.contains("it would reach 99.9%."), "{said}");

    for (attempts, is_lone) in [(1, true), (3, false)] {
        let said = words(Task, &format!("{UNRETRIED} steps=5 attempts={attempts}"));
        assert_eq!(said.contains("more than one attempt"), is_lone, "{said}");
    }

    let slow = "failure_rate=0.1 latency=1 latency_p99=5 timeout=2 retry_on_timeout=false";
    let said = words(Sweep, &format!("{slow} trials=1000"));
    assert!(said.contains("if the call is safe to repeat"), "{said}");
}

#[test]
fn the_textbook_gives_no_theory_that_is_only_the_limit_on_calls() {
    let endless = "textbook --attempts unlimited --trials 2 --failure-rate";
    assert_refused(&format!("{endless} 99.999%"), &["attempts", "100,000"]);
    assert_eq!(
        json(&format!("{endless} 100%"))["rows"][0]["success_exact"],
        0.0
    );
}

#[test]
fn the_limit_on_calls_gives_no_verdict_and_no_advice() {
    // Every outage ends, so in truth every request succeeds.
    const KEYS: &str = "failure_rate=1% outage_share=20% outage_length=1h latency=1ms \
        attempts=unlimited base_delay=0";

    let fixed = "max_delay=1 jitter=none target=99% trials=100";
    let verdict = run(Recommend, &format!("{KEYS} {fixed}")).summary;
    assert_eq!(verdict["verdict"], "inconclusive");

    let task = run(Task, &format!("{KEYS} steps=2 trials=100"));
    assert!(task.headline.contains("at least"), "{}", task.headline);
    assert!(!task.remarks.concat().contains("handed to a person"));

    let fleet = "rate=1 duration=20 runs=2 incident_at=5 incident_length=5";
    let capacity = run(
        Capacity,
        &format!("{fleet} attempts=unlimited base_delay=0"),
    );
    assert!(
        capacity.headline.contains("at least"),
        "{}",
        capacity.headline
    );
}

#[test]
fn a_search_for_a_library_knows_which_statuses_it_retries() {
    const GOAL: &str = "failure_rate=10% target=99.9% trials=1000";

    // Three attempts leave 0.1³.
    let invited = run(
        Recommend,
        &format!("{GOAL} failure_statuses=413 retry_after=1 export=urllib3"),
    );
    assert_eq!(invited.summary["policy"]["attempts"], 3);

    let fixed = run(
        Recommend,
        &format!("{GOAL} failure_statuses=501 export=botocore"),
    );
    assert!(
        fixed.headline.ends_with("botocore cannot be set to."),
        "{}",
        fixed.headline
    );
}

#[test]
fn no_simulation_pretends_to_retry_a_success() {
    for command in [
        "sweep",
        "task",
        "recommend --target 50%",
        "capacity --rate 1",
    ] {
        let arguments = format!("{command} --failure-rate 10% --retry-on 200,5xx");
        assert_refused(&arguments, &["retry_on", "replay"]);
    }
}
