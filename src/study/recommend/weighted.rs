//! Weighted trials in place of plain ones, for targets that few plain trials would miss.

use crate::model::units::Share;
use crate::progress::Progress;
use crate::sim::rare;
use crate::stats::binomial::{self, Chance};
use crate::study::simulation::Simulation;
use crate::study::success::Success;
use crate::study::task::case::TaskCase;

/// Down to this chance of failure, plain trials tell more in the same time.
const RAREST_COUNTED: f64 = 5e-4;
/// A weighted trial takes about as long as so many plain ones, and is charged as that.
pub const COST: u64 = 256;
/// Fewer would say little of how unequal the weights are.
const FEWEST_TRIALS: u64 = 64;
/// Each trial walks through every step, which plain ones skip many at a time.
const MOST_STEPS: u32 = 2000;

/// A chance of success, with its interval.
#[derive(Debug, Clone, Copy)]
pub struct WeightedRate {
    pub trials: u64,
    pub success: Chance,
    pub low: Share,
    pub high: Share,
}

pub fn is_worth_it(target: Share, steps: u32) -> bool {
    target.rest().0 <= RAREST_COUNTED && steps <= MOST_STEPS
}

/// A request without end could be made to fail for a very long time. And weights need a call's
/// duration to say nothing of the service's state, and requests not to affect each other.
pub fn suits(case: &TaskCase, target: Share) -> bool {
    let policy = &case.request.policy;
    let mut services = case.task.fallback.iter().chain([&case.request.service]);
    is_worth_it(target, case.task.steps)
        && services.all(|service| service.slow_calls.is_none() && service.load.is_none())
        && (policy.attempts.is_some() || policy.deadline.is_set())
}

impl WeightedRate {
    /// Whether as many plain trials as failed could well have, were this interval right.
    pub fn explains(&self, plain: &Success) -> bool {
        binomial::at_most(plain.successes, plain.trials, Chance::new(self.low.0)) > 1e-4
    }

    /// For the price of the simulation's trials. `None` if no trial could be made to fail.
    pub fn of(case: &TaskCase, simulation: Simulation, progress: &Progress) -> Option<Self> {
        let policy = &case.request.policy;
        let trials = (simulation.trials / COST).max(FEWEST_TRIALS);
        progress.expect(trials);
        let watched = simulation.trials(trials).watched(progress);
        let weights = rare::simulate(policy, &case.request.service, &case.task, watched);

        let (least, most) = weights.interval(simulation.confidence.0)?;
        let success = |failure: f64| Chance::new(failure.min(1.0)).opposite();
        Some(Self {
            trials,
            success: success(weights.mean()),
            low: Share(success(most).value()),
            high: Share(success(least).value()),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Scenario;
    use crate::exact::theory::Solvers;
    use crate::study::sweep::case::RequestCase;
    use rayon::prelude::*;

    fn case(keys: &str) -> TaskCase {
        let pairs = keys
            .split_whitespace()
            .filter_map(|word| word.split_once('='));
        let scenario = pairs.fold(Scenario::new(), |all, (key, value)| all.with(key, value));
        TaskCase {
            request: RequestCase {
                policy: scenario.policy().unwrap(),
                service: scenario.service().unwrap(),
            },
            task: scenario.task().unwrap(),
        }
    }

    fn weighted(case: &TaskCase, trials: u64, simulation: Simulation) -> WeightedRate {
        let simulation = simulation.trials(trials * COST);
        WeightedRate::of(case, simulation, &Progress::default()).unwrap()
    }

    #[test]
    fn intervals_cover_the_theory_as_often_as_they_say() {
        const SEEDS: u64 = 200;
        let outages = "failure_rate=1% outage_share=0.001% outage_length=2 attempts=8";
        let slow = "failure_rate=0.1% latency=0.2 latency_p99=2";

        for keys in [
            &*format!("{outages} base_delay=0.5 jitter=full deadline=30"),
            &format!("{outages} base_delay=2 jitter=full outage_failure_rate=70%"),
            &format!("{outages} {slow} timeout=5 hang_share=30% jitter=equal deadline=40"),
            &format!("{slow} attempts=9 deadline=40 deadline_rule=before-wait"),
            "failure_rate=0.3% attempts=12 backoff=constant jitter=full deadline=2.5",
            "failure_rate=1% attempts=6 failure_statuses=503:99.99%,404:0.01% permanent_rate=1e-7",
            "failure_rate=1% attempts=7 jitter=full retry_after=9 retry_after_share=1% \
             respect_retry_after=false",
        ] {
            let case = case(keys);
            let truth = case.request.theory(&Solvers::keeping(0)).unwrap().success;
            let covers = |&seed: &u64| {
                let rate = weighted(&case, 2000, Simulation::new().seed(seed));
                (rate.low.0..=rate.high.0).contains(&truth.value())
            };

            // Three standard errors under 95%.
            let covered = (0..SEEDS).into_par_iter().filter(covers).count();
            assert!(truth.no < 1e-5 && covered >= 181, "{keys}: {covered}");
        }
    }

    #[test]
    fn weighted_and_plain_trials_agree_where_there_is_no_theory() {
        let long_tail = "outage_share=5% outage_length=3 outage_length_p99=20";
        let ladder = "steps=12 step_time=2 kicks=2 kick_interval=4 reasks=1 bad_output_rate=3%";

        for keys in [
            &*format!("{long_tail} attempts=6 jitter=full latency=0.4 latency_p99=4 timeout=2"),
            &format!("{long_tail} attempts=3 base_delay=30 outage_failure_rate=80%"),
            &format!("{long_tail} attempts=5 outage_share=40% jitter=decorrelated deadline=20"),
            &format!("{long_tail} attempts=2 {ladder} false_success_rate=0.1% retry_after=3"),
            &format!("{ladder} outage_share=2% outage_length=20 outage_failure_rate=60%"),
            &format!("{ladder} attempts=1 permanent_rate=5% fallback_failure_rate=30%"),
            "history=configs/requests.csv attempts=4 base_delay=3 jitter=equal",
            "history=configs/requests.csv attempts=4 base_delay=5 steps=10 step_time=30",
            "busy_hours=23:00-00:30 busy_failure_rate=70% attempts=4",
            "busy_hours=00:05-00:00 busy_failure_rate=1% failure_rate=70% attempts=4",
            "attempts=1 fallback_failure_rate=0.1% fallback_busy_hours=09:00-09:10 \
             fallback_busy_failure_rate=100%",
            // It seldom lives beyond its first steps.
            "failure_rate=90% attempts=2 steps=500 outage_share=0.01% outage_length=3",
        ] {
            let case = case(&format!("failure_rate=10% {keys}"));
            // Each interval is 3.5 standard errors wide on each side.
            let simulation = Simulation::new().confidence(0.9995);
            let rate = weighted(&case, 100_000, simulation);
            let plain = case.measure(simulation, &Progress::default()).row.success;

            assert!(rate.high.0 - rate.low.0 < 0.06 * rate.success.no, "{keys}");
            assert!(
                rate.low <= plain.success_high && plain.success_low <= rate.high,
                "{keys}"
            );
        }
    }
}
