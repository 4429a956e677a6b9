//! The keys that a command reports as unused or refuses, and that such a report is true.

use super::command::{Answer, Subcommand};
use crate::random;
use crate::support::{assert_no_faults, assert_refused, first_cell, run, value_of};
use rayon::prelude::*;
use retrylab::Command::Capacity;
use std::path::Path;

const FLEET: &str = "failure_rate=0.3 latency=0.5 timeout=1 rate=20 duration=20 runs=2";
const SHEDDING: [&str; 3] = ["drop_abandoned=true", "queue=0", "max_queue_wait=0.1"];

#[track_caller]
fn answer(command: &Subcommand, keys: &str) -> Answer {
    match command.run(keys, Path::new(env!("CARGO_MANIFEST_DIR"))) {
        Ok(answer) => answer,
        Err(message) => panic!("{} {keys}: {message}", command.name),
    }
}

fn key_of(word: &str) -> &str {
    word.split_once('=').expect("key=value").0
}

/// Each word, added to the context, is reported as unused and changes no result.
#[track_caller]
fn assert_unused(name: &str, context: &str, words: &[&str]) {
    let command = Subcommand::new(name);
    let without = answer(&command, context);

    for word in words {
        let key = key_of(word);
        let with = answer(&command, &format!("{context} {word}"));
        assert!(with.mentions_as_unused(key), "{name}: no note on {key}");
        assert!(!without.mentions_as_unused(key), "{name}: {key} not given");
        assert_eq!(with.results, without.results, "{name} {word}");
    }
}

#[test]
fn schedule_uses_no_key_about_replies() {
    let words = [
        "retry_on=404",
        "retry_on_hint=413",
        "retry_on_timeout=false",
        "idempotent=true",
        "respect_retry_after=false",
        "retry_after_rule=replace",
        "max_retry_after=5",
        "long_retry_after=stop",
    ];
    assert_unused("schedule", "attempts=4 timeout=2", &words);
}

#[test]
fn task_uses_no_key_about_writes() {
    let words = ["lost_reply_share=0.5", "idempotent=true"];
    assert_unused("task", "failure_rate=0.3 steps=3 trials=1000", &words);
}

#[test]
fn statuses_and_hints_need_an_answer() {
    let status = ["failure_statuses=404"];
    assert_unused(
        "sweep",
        "failure_rate=0.3 hang_share=1 timeout=1 trials=1000",
        &status,
    );
    assert_unused(
        "capacity",
        "latency=0.1 workers=1 queue=0 rate=9 duration=9 runs=2",
        &status,
    );

    let unanswered = "failure_rate=0.3 failure_statuses=connection-error trials=1000";
    assert_unused("sweep", unanswered, &["retry_after=5"]);
}

#[test]
fn unlimited_workers_shed_nothing() {
    assert_unused("capacity", FLEET, &SHEDDING);
    assert_unused("capacity", &format!("{FLEET} workers=unlimited"), &SHEDDING);
}

#[test]
fn a_fleet_that_is_limited_or_planned_uses_the_keys_that_shed() {
    let capacity = Subcommand::new("capacity");
    for limit in ["workers=5", "target=0.9"] {
        for word in SHEDDING {
            let answer = answer(&capacity, &format!("{FLEET} {limit} {word}"));
            let unused = answer.unused_keys(&capacity);
            assert!(!unused.contains(&key_of(word)), "{limit} {word}");
        }
    }
}

#[test]
fn a_call_that_is_shed_carries_the_hint() {
    const FULL: &str =
        "failure_rate=0 latency=1 workers=2 queue=0 attempts=2 rate=20 duration=20 runs=2";

    // Most first calls are shed at once. The wait follows, and a call that takes 0 or 1 s.
    for (hint, wait) in [("", 1.0), ("retry_after=30", 30.0)] {
        let findings = run(Capacity, &format!("{FULL} {hint}"));
        let median = first_cell(&findings, "time_p50_s");
        let range = 0.99 * wait..=1.01 * (wait + 1.0);
        assert!(range.contains(&median), "{hint}: {median}");
    }
}

#[test]
fn a_request_log_has_no_use_for_an_end_column() {
    assert_unused("fit", "file=configs/requests.csv", &["end_column=time"]);
}

#[test]
fn tiers_are_refused_by_commands_that_have_one_layer() {
    for command in ["schedule", "sweep --failure-rate 10%"] {
        let arguments = format!("{command} configs/three-tiers.toml");
        assert_refused(&arguments, &["tier", "capacity"]);
    }
}

/// Whether leaving out the keys reported as unused keeps the results. None if there are none.
fn is_same_without_unused(command: &Subcommand, keys: &str) -> Option<bool> {
    let with = answer(command, keys);
    let mut unused = with.unused_keys(command);
    unused.retain(|key| value_of(keys, key).is_some());
    if unused.is_empty() {
        return None;
    }

    let kept: Vec<_> = keys
        .split_whitespace()
        .filter(|word| !unused.contains(&key_of(word)))
        .collect();
    Some(answer(command, &kept.join(" ")).results == with.results)
}

#[test]
fn a_key_that_is_reported_as_unused_can_be_left_out() {
    let mut checked = 0;
    let mut faults = Vec::new();
    for (name, scenarios, more_keys) in [
        ("schedule", random::requests(10, 30), ""),
        ("replay", random::tasks(11, 30), "statuses=503,429:2,200"),
        ("sweep", random::requests(12, 40), "trials=500"),
        ("task", random::tasks(13, 40), "trials=200"),
        (
            "capacity",
            random::requests(14, 30),
            "rate=10 duration=10 runs=2 queue=0 drop_abandoned=true",
        ),
    ] {
        let command = Subcommand::new(name);
        let verdicts: Vec<_> = scenarios
            .par_iter()
            .map(|keys| is_same_without_unused(&command, &format!("{keys} {more_keys}")))
            .collect();

        checked += verdicts.iter().flatten().count();
        for (keys, verdict) in scenarios.iter().zip(verdicts) {
            if verdict == Some(false) {
                faults.push(format!("{name} {keys} {more_keys}"));
            }
        }
    }

    assert_no_faults(&faults);
    assert!(checked > 50, "only {checked} scenarios had unused keys");
}
