//! Seeded random scenarios, as `key=value` words, that draw on every key of a request and a task.
//!
//! Most times are multiples of 0.5 or of 0.1, so that calls and waits often end just at a timeout,
//! a deadline or the end of a hint. Tenths also make those ties inexact in binary.

use crate::support::{stdout, value_of};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::Value;
use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

/// Standard errors allowed. With 10,000 comparisons, a correct product fails for one seed in 170.
pub const SIGMAS: f64 = 5.0;

/// The path of an incident list that spans a minute. Two of its incidents overlap.
static HISTORY: LazyLock<String> = LazyLock::new(|| {
    const INCIDENTS: &str = "start,end\n\
        1700000000,1700000002\n\
        1700000010,1700000015\n\
        1700000013,1700000019\n\
        1700000030,1700000031\n\
        1700000057,1700000060\n";

    // Moved into place whole, as another process of the suite may be reading it.
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let path = folder.join("incidents.csv");
    let draft = tempfile::NamedTempFile::new_in(folder).unwrap();
    fs::write(&draft, INCIDENTS).unwrap();
    draft.persist(&path).unwrap();

    // A word can hold no space, which the project's own path may have.
    let relative = path.strip_prefix(env!("CARGO_MANIFEST_DIR"));
    relative.unwrap_or(&path).display().to_string()
});

/// Scenarios for `sweep`, and with a `rate` for `capacity`.
pub fn requests(seed: u64, count: usize) -> Vec<String> {
    let mut scenarios = Scenarios::new(seed);
    (0..count).map(|_| scenarios.request()).collect()
}

/// Scenarios for `task`.
pub fn tasks(seed: u64, count: usize) -> Vec<String> {
    let mut scenarios = Scenarios::new(seed);
    (0..count).map(|_| scenarios.task()).collect()
}

/// Scenarios that theory should cover: any mix of exponential outages, uniform jitter, random
/// latency, timeouts, deadlines and hints, with times from milliseconds to days.
pub fn of_any_scale(seed: u64, count: usize) -> Vec<String> {
    let mut scenarios = Scenarios::new(seed);
    (0..count).map(|_| scenarios.of_any_scale()).collect()
}

pub struct Scenarios(ChaCha8Rng);

impl Scenarios {
    pub fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    /// One choice from each list, whose choices stand between bars and may be empty.
    pub fn pick(&mut self, lists: &[&str]) -> String {
        let mut keys = String::new();
        for list in lists {
            let choices: Vec<_> = list.split('|').collect();
            keys += choices[self.0.random_range(0..choices.len())];
            keys += " ";
        }
        keys
    }

    /// A service that suits any policy, and whose failures the default policy retries.
    pub fn service(&mut self) -> String {
        let outages = format!(
            "||||outage_share=0.1 outage_length=5\
             |outage_every=1.75 outage_length=0.7 outage_failure_rate=0.8\
             |outage_share=0.2 outage_length=3 outage_length_p99=15\
             |outage_share=0.3 outage_length=4 outage_failure_rate=0.4 outage_latency=1.5\
             |outage_share=0.2 outage_length=2 outage_failure_rate=0.1 outage_latency=0.9 \
              outage_latency_percentiles=10%:0.1,80%:1.1\
             |history={history}|history={history} outage_failure_rate=0.7",
            history = *HISTORY
        );

        self.pick(&[
            "failure_rate=0.01|failure_rate=0.2|failure_rate=0.37|failure_rate=0.6\
             |failure_rate=0.9",
            "|||permanent_rate=0.03",
            &outages,
            "|latency=0.1|latency=0.5|latency=1|latency=0.4 latency_p99=4\
             |latency=0.3 latency_percentiles=5%:0.2,80%:0.4,82%:1.8,99.5%:3",
            "|||||failure_latency=0.05|failure_latency=0.5|failure_latency=1.5\
             |failure_latency=0.05 failure_latency_percentiles=70%:0.1,72%:2.5,99%:3",
            "|||retry_after=2|retry_after=1|retry_after=1.3 retry_after_share=0.5",
            "||lost_reply_share=0.25",
            "||||||||||busy_hours=09:00-18:00 busy_failure_rate=0.6\
             |busy_hours=22:00-09:00 busy_failure_rate=0.05",
        ])
    }

    /// The usual keys of a policy, and hangs where it would end them.
    pub fn policy(&mut self) -> String {
        let keys = self.pick(&[
            "jitter=none|jitter=none|jitter=none|jitter=none|jitter=full\
             |jitter=equal|jitter=20%|jitter=75%-150%|jitter=decorrelated",
        ]);
        let keys = keys + &self.steady_policy();

        if ends_hangs(&keys) {
            keys + &self.pick(&["|hang_share=0.3"])
        } else {
            keys
        }
    }

    /// The usual keys of a policy, but for jitter.
    pub fn steady_policy(&mut self) -> String {
        let mut keys = self.pick(&[
            "base_delay=0|base_delay=0.1|base_delay=0.5|base_delay=1",
            "|||factor=1.5|factor=3|backoff=linear|backoff=constant|backoff=fibonacci",
            "|||max_delay=1.5|max_delay=2",
            "||timeout=2|timeout=1|timeout=0.5|timeout=0.8",
            "||||deadline=0.8|deadline=1.5|deadline=2|deadline=3|deadline=5",
            "|||respect_retry_after=false|retry_after_rule=replace",
            "|||||retry_on=4xx,5xx|retry_on=4xx,5xx|retry_on=429|retry_on=408,503",
        ]);

        let has_deadline = value_of(&keys, "deadline").is_some();
        if has_deadline {
            keys += &self.pick(&["||deadline_rule=interrupt|deadline_rule=before-wait\
                 |deadline_rule=after-failure|deadline_rule=truncate|deadline_rule=total-wait"]);
        }

        // Without a deadline and waits, a request could run to the limit on calls.
        let must_end = has_deadline && value_of(&keys, "base_delay") != Some("0");
        if must_end && self.0.random_bool(0.2) {
            return keys + "attempts=unlimited ";
        }
        keys + &self.pick(&["attempts=1|attempts=2|attempts=3|attempts=4|attempts=6|attempts=9"])
    }

    /// The keys that presets set for a library's quirks, but for `jitter_add`.
    pub fn steady_quirks(&mut self) -> String {
        self.pick(&[
            "||||min_delay=0.5|min_delay=0.3",
            "|||max_delay_applies=after-jitter|max_delay_applies=both",
            "||||immediate_first_retry=true",
            "||||max_retry_after=1|max_retry_after=0.5|max_retry_after=1 long_retry_after=ignore\
             |max_retry_after=1 long_retry_after=stop",
            "||retry_on_hint=503|retry_on_hint=413,429,503",
            "||||retry_on_timeout=false",
            "||||||attempts_limit=3|attempts_limit=5",
            "|||||idempotent=true",
        ])
    }

    fn failure_statuses(&mut self) -> String {
        self.pick(&[
            "|||||failure_statuses=429|failure_statuses=connection-error\
             |failure_statuses=429:70%,503:25%,connection-error:5%\
             |failure_statuses=503:50%,413:30%,408:20%\
             |failure_statuses=500:60%,404:10%,409:20%,302:10%",
        ])
    }

    /// Calls that come before a hint has passed. Keys drawn apart seldom give many of them.
    fn early_calls(&mut self) -> String {
        self.pick(&[
            "failure_rate=0.3|failure_rate=0.6",
            "retry_after=2|retry_after=3|retry_after=6 retry_after_share=0.7",
            "latency=0.5|latency=0.1|latency=1 latency_p99=5 timeout=1\
             |latency=0.5 latency_p99=4 timeout=0.5 hang_share=0.2",
            "attempts=4|attempts=8",
            "base_delay=0|base_delay=0.1|base_delay=0.5 backoff=constant|jitter=full",
            "max_retry_after=1|max_retry_after=1.5 retry_after_rule=replace\
             |max_retry_after=1 long_retry_after=ignore|respect_retry_after=false",
            "|||retry_on=500 retry_on_hint=429,503",
            "|||deadline=5|deadline=2.5 deadline_rule=truncate",
        ])
    }

    fn request(&mut self) -> String {
        if self.0.random_bool(0.15) {
            return self.early_calls() + &self.failure_statuses();
        }

        [
            self.service(),
            self.failure_statuses(),
            self.policy(),
            self.steady_quirks(),
            self.pick(&["||||||jitter_add=0.5"]),
        ]
        .concat()
    }

    /// Evenly spread over its orders of magnitude, and as often round as not.
    fn between(&mut self, least: f64, most: f64) -> f64 {
        let value = self.0.random_range(least.ln()..most.ln()).exp();
        let digits = if self.0.random_bool(0.5) { 0 } else { 3 };
        format!("{value:.digits$e}").parse().unwrap()
    }

    fn of_any_scale(&mut self) -> String {
        const DAY: f64 = 86_400.0;
        let latency = self.between(0.001, 30.0);
        let base = self.between(0.001, 600.0);
        let hint = self.between(0.1, 3600.0);
        let timeout = latency * self.between(1.0, 100.0);
        let hump = latency * self.between(2.0, 100.0);
        let deadline = self.between(latency.max(base), (3.0 * DAY).min(1e4 * latency.max(base)));

        let lists = [
            format!("failure_rate={}", self.between(1e-4, 0.6)),
            format!("attempts={}", self.between(2.0, 40.0).round()),
            format!("base_delay={base}"),
            format!("|max_delay={}", base * self.between(1.0, 1000.0)),
            format!("|timeout={timeout}"),
            format!("|deadline={deadline}|deadline={deadline}|deadline={deadline}"),
            format!(
                "|latency={latency}|{random}|{random}|{humps}",
                humps = format_args!(
                    "latency={latency} latency_percentiles=85%:{},86%:{hump},99.9%:{}",
                    latency * 1.3,
                    hump * 1.5
                ),
                random = format_args!(
                    "latency={latency} latency_p99={}",
                    latency * self.between(1.1, 50.0).max(1.1)
                )
            ),
            format!("|||failure_latency={}", self.between(0.001, 10.0)),
            format!("|||retry_after={hint}|retry_after={hint} retry_after_share=0.4"),
            format!("|||||max_retry_after={}", self.between(0.1, 600.0)),
            format!("|||||jitter_add={}", self.between(0.001, 10.0)),
        ];
        let mut keys = self.pick(&lists.each_ref().map(String::as_str));
        if self.0.random_bool(0.7) {
            let share = self.between(1e-6, 0.3);
            let length = self.between(0.01, DAY);
            keys += &format!("outage_share={share} outage_length={length} ");
            let slow = format!("||||outage_latency={hump}");
            keys += &self.pick(&["||outage_failure_rate=0.7", &slow]);
        }

        keys += &self.failure_statuses();
        keys += &self.pick(&[
            "jitter=none|jitter=full|jitter=full|jitter=equal|jitter=20%|jitter=75%-150%",
            "|||factor=1.5|factor=3|backoff=linear|backoff=constant|backoff=fibonacci",
            "|||max_delay_applies=after-jitter",
            "|||deadline_rule=interrupt|deadline_rule=before-wait|deadline_rule=after-failure\
             |deadline_rule=truncate|deadline_rule=total-wait",
            "||||respect_retry_after=false|retry_after_rule=replace",
            "||long_retry_after=ignore|long_retry_after=stop",
            "||||||permanent_rate=0.0001",
            "||||||||retry_on_timeout=false",
            "||||||immediate_first_retry=true",
        ]);
        if ends_hangs(&keys) {
            keys += &self.pick(&["||hang_share=0.3"]);
        }
        keys
    }

    fn task(&mut self) -> String {
        let mut keys = self.request() + &self.outputs();
        keys += &self.pick(&[
            "steps=1|steps=4|steps=12",
            "|step_time=0.3|step_time=1|step_time=2",
            "|reasks=1|reasks=2",
            "||verify=true",
            "|kicks=1 kick_interval=1|kicks=3 kick_interval=4|kicks=2",
            "|||start_time=09:00|start_time=08:59",
        ]);

        if self.0.random_bool(0.4) {
            let mut fallback = self.service() + &self.failure_statuses() + &self.outputs();
            if ends_hangs(&keys) {
                fallback += &self.pick(&["|hang_share=0.5"]);
            }
            for word in fallback.split_whitespace() {
                keys += &format!("fallback_{word} ");
            }
        }
        keys
    }

    fn outputs(&mut self) -> String {
        self.pick(&[
            "|||bad_output_rate=0.05|bad_output_rate=0.2",
            "|||false_success_rate=0.1|false_success_rate=0.2",
        ])
    }
}

/// Whether the policy gives up a call that never answers.
fn ends_hangs(keys: &str) -> bool {
    let rule = value_of(keys, "deadline_rule").unwrap_or("strict");
    let cuts_off = value_of(keys, "deadline").is_some() && ["strict", "interrupt"].contains(&rule);
    cuts_off || value_of(keys, "timeout").is_some()
}

#[test]
fn every_key_of_a_request_and_a_task_is_drawn() {
    let schema: Value = serde_json::from_str(&stdout("schema")).unwrap();
    let mut never_drawn = BTreeSet::new();
    for section in ["service", "fallback", "policy", "task"] {
        let prefix = if section == "fallback" {
            "fallback_"
        } else {
            ""
        };
        let keys = schema["properties"][section]["properties"].as_object();
        never_drawn.extend(keys.unwrap().keys().map(|key| format!("{prefix}{key}")));
    }

    // A preset only sets other keys.
    assert!(never_drawn.remove("preset"));
    // A limit needs a load, and rate_limit.rs has its random cases.
    for key in ["rate_limit", "rate_burst", "rate_limit_rule"] {
        assert!(never_drawn.remove(key));
    }
    for keys in tasks(1, 200) {
        never_drawn.retain(|key| value_of(&keys, key).is_none());
    }
    assert!(never_drawn.is_empty(), "never drawn: {never_drawn:?}");
}
