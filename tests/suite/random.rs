//! Seeded random scenarios, and comparing the product's rows with the oracle's trials.

use crate::oracle::Trial;
use crate::support::column;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use retrylab::Findings;

/// Standard errors allowed. With 3,000 comparisons, a correct product fails for one seed in 500.
pub const SIGMAS: f64 = 5.0;

pub struct Scenarios(ChaCha8Rng);

impl Scenarios {
    pub fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    /// One choice from each list, whose choices stand between bars and may be empty.
    pub fn pick(&mut self, lists: &[&str]) -> String {
        let choose = |list: &&str| {
            let choices: Vec<_> = list.split('|').collect();
            format!("{} ", choices[self.0.random_range(0..choices.len())])
        };
        lists.iter().map(choose).collect()
    }

    pub fn service(&mut self) -> String {
        self.pick(&[
            "failure_rate=0.01|failure_rate=0.2|failure_rate=0.37|failure_rate=0.9",
            "|||permanent_rate=0.03",
            "||outage_share=0.1 outage_length=5|outage_share=0.4 outage_length=0.7 outage_failure_rate=0.8\
             |outage_share=0.2 outage_length=3 outage_length_p99=15",
            "|latency=0.1|latency=0.5|latency=0.4 latency_p99=4",
            "|||failure_latency=0.05",
            "|||retry_after=2|retry_after=1.3 retry_after_share=0.5",
            "||lost_reply_share=0.25",
            "||||||busy_hours=09:00-18:00 busy_failure_rate=0.6",
        ])
    }

    pub fn policy(&mut self) -> String {
        self.pick(&[
            "attempts=1|attempts=2|attempts=4|attempts=6|attempts=9",
            "base_delay=0|base_delay=0.1|base_delay=0.5|base_delay=1",
            "||backoff=linear|backoff=constant|backoff=fibonacci",
            "|max_delay=1.5",
            "|||jitter=full|jitter=equal|jitter=20%|jitter=decorrelated",
            "|timeout=2|timeout=0.8 hang_share=0.3",
            "|||||deadline=3|deadline=0.8|deadline=3 deadline_rule=interrupt|deadline=2.5 deadline_rule=before-wait\
             |deadline=2 deadline_rule=after-failure|deadline=2 deadline_rule=truncate|deadline=1.5 deadline_rule=total-wait",
            "||respect_retry_after=false|retry_after_rule=replace",
            "||||retry_on=4xx,5xx",
        ])
    }
}

/// One row of the product beside the oracle's trials of the same scenario.
pub struct Comparison<'a> {
    pub keys: &'a str,
    pub findings: &'a Findings,
    pub trials: &'a [Trial],
}

impl Comparison<'_> {
    pub fn value(&self, name: &str) -> f64 {
        column(self.findings, name)[0]
    }

    /// The column is the mean of this quantity.
    #[track_caller]
    pub fn assert_mean(&self, name: &str, quantity: impl Fn(&Trial) -> f64) {
        let count = self.trials.len() as f64;
        let mean = self.trials.iter().map(&quantity).sum::<f64>() / count;
        let variance = self
            .trials
            .iter()
            .map(|trial| (quantity(trial) - mean).powi(2))
            .sum::<f64>()
            / count;
        // The second term covers an event so rare that the oracle saw it a few times or not at all.
        let error = (variance * (1.0 / count + 1.0 / self.value("trials"))).sqrt()
            + 2.0 * mean.max(1.0) / count;
        assert!(
            (self.value(name) - mean).abs() <= SIGMAS * error,
            "{name} is {}, not {mean}, for {}",
            self.value(name),
            self.keys
        );
    }

    #[track_caller]
    pub fn assert_share(&self, name: &str, holds: impl Fn(&Trial) -> bool) {
        self.assert_mean(name, |trial| holds(trial).into());
    }

    /// Each quantile is within 1% of the oracle's at a rank within sampling error.
    pub fn assert_times(&self) {
        let mut times: Vec<f64> = self.trials.iter().map(|trial| trial.time).collect();
        times.sort_by(f64::total_cmp);
        let count = times.len() as f64;
        for (name, share) in [
            ("time_p50_s", 0.5),
            ("time_p99_s", 0.99),
            ("time_p999_s", 0.999),
        ] {
            let error = SIGMAS
                * (share * (1.0 - share) * (1.0 / count + 1.0 / self.value("trials"))).sqrt();
            let at = |share: f64| {
                times
                    .get((share * count) as usize)
                    .copied()
                    .unwrap_or(f64::INFINITY)
            };
            let range = 0.99 * at(share - error)..=1.01 * at(share + error);
            assert!(
                range.contains(&self.value(name)),
                "{name} is {}, not in {range:?}, for {}",
                self.value(name),
                self.keys
            );
        }
    }

    /// The exact value, if there is one, is within sampling error of the product's simulation.
    pub fn assert_exact(&self, exact: &str, simulated: &str) {
        let (chance, trials) = (self.value(exact), self.value("trials"));
        let error = (chance * (1.0 - chance) / trials).sqrt() + 1.0 / trials;
        let is_near = (self.value(simulated) - chance).abs() <= SIGMAS * error;
        assert!(
            chance.is_nan() || is_near,
            "{simulated} is {}, not {chance}, for {}",
            self.value(simulated),
            self.keys
        );
    }
}
